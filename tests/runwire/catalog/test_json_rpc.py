import shutil

import pytest

import runwire
from runwire.documents.yaml_text import parse_yaml
from tests.protocols import found, write_protocol
from tests.support import cli, jsonl, outside, record, write_json

SHARED = {"jsonrpc": {"const": "2.0"}, "id": {"type": "integer"}}
SCHEMA = {
    "anyOf": [
        record(["method", "id"], method={"const": "add"}, **SHARED),
        record(["method", "id"], method={"const": "name"}, **SHARED),
        record(["method"], method={"const": "log/line"}, level={"enum": ["a", "b"]}, **SHARED),
        record(["result", "id"], result={}, **SHARED),
        record(["error", "id"], error=record(["code"], code={"type": "integer"}), **SHARED),
    ],
    "$defs": {"Sum": record(["sum"], sum={"type": "integer"}), "Name": {"type": "string"}},
}
REQUEST = {
    "key": "/id",
    "overlap": True,
    "duplex": True,
    "order": "call (result | error)",
    "events": {"call": "*"},
    "match": {
        "field": "/result",
        "opener": "/method",
        "cases": {"add": "#/$defs/Sum", "name": "events.json#/$defs/Name"},
    },
}
ADD, NAME = {"id": 1, "method": "add"}, {"id": 1, "method": "name"}
SUM = {"id": 1, "result": {"sum": 3}}


@pytest.fixture
def catalog(tmp_path):
    return write_protocol(tmp_path, SCHEMA, stream={"scopes": {"request": REQUEST}})


def test_responses_have_kinds_without_a_manifest(tmp_path):
    loaded = runwire.load_catalog(write_json(tmp_path / "rpc.json", SCHEMA))
    assert list(loaded.kinds) == ["add", "name", "log/line", "result", "error"]
    [finding] = runwire.validate(jsonl([{"id": 1, "error": {"code": "x"}}]), loaded)
    assert (finding.kind, finding.pointer) == ("error", "/error/code")


@pytest.mark.parametrize(
    ("stream", "expected"),
    [
        ([ADD, {"method": "log/line"}, SUM], ""),
        ([ADD, {"id": 1, "error": {"code": 1}}], ""),
        ([ADD, NAME, SUM, {"id": 1, "result": "Ada"}], ""),
        ([ADD, {"id": 1, "result": {"sum": "3"}}], "mismatch@2"),
        ([ADD, {"id": 1, "result": None}], "mismatch@2"),
        ([NAME, SUM], "mismatch@2"),
        ([ADD, SUM, SUM], "unopened@3"),
        ([ADD], "unclosed@1"),
        ([ADD, SUM] * 3000 + [NAME, SUM], "mismatch@6002"),
    ],
    ids=range(9),
)
def test_a_response_is_held_to_its_request(catalog, stream, expected):
    assert found(stream, catalog) == expected


def test_one_way(catalog):
    command, stream = ("validate", "--catalog", catalog), jsonl([SUM]).decode()
    assert "--one-way" in cli(*command, input=stream).stdout
    assert cli(*command, "--one-way", input=stream).returncode == 0


def test_keys_tell_kinds_where_nothing_is_a_tag(tmp_path):
    scopes = {"run": {"order": "chunk+", "abort": "failure"}}
    keys = {"failure": "error", "chunk": "choices"}
    write_protocol(tmp_path, record(error={}, choices={}), keys=keys, stream={"scopes": scopes})
    chunk = {"choices": []}
    assert found([chunk, {}, {**chunk, "error": None}, {"error": 1}], tmp_path) == "after-end@4"


def test_a_method_with_a_slash_can_be_split(tmp_path):
    scopes = {"run": {"order": "log/line/a log/line/b"}}
    write_protocol(tmp_path, SCHEMA, split={"log/line": "level"}, stream={"scopes": scopes})
    loaded = runwire.load_catalog(tmp_path)
    tags = loaded.tags(loaded.main_envelope, "log/line/b")
    assert tags == {("method",): "log/line", ("level",): "b"}
    assert found([{"method": "log/line", "level": "b"}], loaded) == "missing-start@1"


def test_bindings_and_the_reference_have_the_responses(catalog, tmp_path):
    assert cli("generate", catalog, "--lang", "python", "--out", tmp_path / "rpc").returncode == 0
    assert cli("docs", catalog, "--out", tmp_path / "docs").returncode == 0
    pages = "".join(page.read_text() for page in (tmp_path / "docs/t/kinds").iterdir())
    assert "`result`" in pages and "code" in pages
    assert [event.id for event in runwire.read(jsonl([ADD, SUM]), catalog)] == [1, 1]


@pytest.mark.parametrize("path", outside("protocols/acp/*.*json*"), ids=lambda path: path.name)
def test_recordings_of_a_real_protocol(tmp_path, path):
    shutil.copy(*outside("outside/acp/schema-1.7.0.json"), tmp_path / "acp.json")
    stream = parse_yaml((path.parent.parent / "rules/acp.yaml").read_bytes())
    write_protocol(
        tmp_path, source="acp.json", stream=stream, envelopes={"main": {"kind": "method"}}
    )
    report = runwire.validate(path, tmp_path, one_way=path.suffix == ".ndjson")
    # The published schema does not tie `params` to the method.
    assert report.ok == (not path.name.startswith("bad-") or path.stem == "bad-params")
