import pytest

import runwire
from tests.support import cli, outside, record, rules, write_json

SSE, JSONL, TEXT = "text/event-stream", "application/jsonl", {"type": "string"}
KINDS = [record(["type"], type={"const": name}, n={"type": "integer"}) for name in "ab"]
EVENT = {"$ref": "#/components/schemas/Event"}
IN_DATA = {**TEXT, "contentMediaType": "application/json", "contentSchema": EVENT}
ITEM = record(["data"], data=IN_DATA, event=TEXT, id=TEXT)
STREAM = b'data: {"type": "a"}\n\ndata: {"type": "b", "n": "x"}\n\n'


def operation(content):
    return {"get": {"responses": {"200": {"content": content}}}}


def document(paths, **components):
    schemas = {"Event": {"oneOf": KINDS}, "Item": ITEM}
    return {"openapi": "3.2.0", "paths": paths, "components": {"schemas": schemas, **components}}


@pytest.mark.parametrize(
    "content",
    [
        {SSE: {"itemSchema": ITEM}},
        {SSE: {"itemSchema": {"$ref": "#/components/schemas/Item"}}},
        {SSE: {"itemSchema": {"allOf": [record(data=TEXT), ITEM]}}},
        {SSE: {"schema": EVENT}},
        {SSE: {"schema": ITEM}},
        {SSE: {"schema": record(data=EVENT, id=TEXT)}},
        {f"{SSE}; charset=utf-8": {"schema": {"type": "array", "items": ITEM}}},
        {JSONL: {"itemSchema": EVENT}},
        {JSONL: {"schema": {"type": "array", "items": EVENT}}},
        {"application/x-ndjson": {"schema": EVENT}, "application/json": {"schema": TEXT}},
        {JSONL: {"itemSchema": EVENT}, SSE: {"itemSchema": ITEM}},
    ],
)
def test_the_only_streaming_response_needs_no_pointer(tmp_path, content):
    catalog = runwire.load_catalog(
        write_json(tmp_path / "a.json", document({"/e": operation(content)}))
    )
    assert list(catalog.kinds) == ["a", "b"]
    assert rules(runwire.validate(STREAM, catalog, ignore="other-form")) == [("schema", 3)]


def test_references_lead_to_a_response_and_the_document_knows_its_address(tmp_path):
    own = {"$ref": "https://example.com/api#/components/schemas/Event"}
    paths = {"/e": {"post": {"responses": {"200": {"$ref": "#/components/responses/R"}}}}}
    api = document(paths, responses={"R": {"content": {SSE: {"schema": own}}}})
    path = write_json(tmp_path / "a.json", {**api, "$self": "https://example.com/api"})
    found = rules(runwire.validate(STREAM.replace(b"\n\n", b"\n", 1), path))
    assert found == [("missing-blank-line", 1), ("schema", 2)]


def test_several_are_listed_and_each_pointer_works(tmp_path):
    paths = {
        "/e/{id}": operation({SSE: {"itemSchema": ITEM}}),
        "/same": operation({SSE: {"itemSchema": ITEM}}) | {"post": 3},
        "/f%20": operation({JSONL: {"schema": KINDS[0]}, SSE: {"schema": KINDS[1]}}),
    }
    path = write_json(tmp_path / "a.json", document(paths))
    with pytest.raises(runwire.CatalogError, match="streaming responses") as refusal:
        runwire.load_catalog(path)
    listed = str(refusal.value).rpartition(" of ")[2].split(", ")
    assert listed[0] == "#/paths/~1e~1{id}/get"
    assert [len(runwire.load_catalog(f"{path}{each}").kinds) for each in listed] == [2, 2, 1, 1]
    inner = "/responses/200/content/text~1event-stream/itemSchema"
    assert list(runwire.load_catalog(f"{path}{listed[1]}{inner}").kinds) == ["a", "b"]


def test_names_that_the_branches_fix_are_the_kinds(tmp_path):
    item = {
        "allOf": [record(["data", "event", "id"], data=TEXT, event=TEXT, id=TEXT)],
        "oneOf": [
            {"properties": {"event": {"const": "text"}}},
            {"properties": {"event": {"const": "short"}, "data": {**TEXT, "maxLength": 2}}},
            {"properties": {"event": {"const": "json"}, "data": {"contentSchema": KINDS[0]}}},
        ],
    }
    path = write_json(tmp_path / "a.json", document({"/e": operation({SSE: {"itemSchema": item}})}))
    events = [("text", "hi {"), ("short", "12"), ("json", '{"type": "a"}'), ("short", "123")]
    events += [("json", '{"type": "b"}')]
    stream = "".join(f"event: {name}\ndata: {data}\n\n" for name, data in events).encode()
    found = [(each.line, each.kind, each.pointer) for each in runwire.validate(stream, path)]
    assert found == [(11, "short", "/data"), (14, "json", "/data/type")]
    for command in (("docs", path), ("generate", path, "--lang", "typescript")):
        assert cli(*command, "--out", tmp_path / command[0]).returncode == 0


@pytest.mark.parametrize("path", outside("protocols/fastapi/*.sse"), ids=lambda path: path.name)
def test_what_fastapi_writes(path):
    report = runwire.validate(path, path.with_name("openapi.json"))
    assert rules(report) == ([] if path.stem == "good" else [("schema", 3)])


@pytest.mark.filterwarnings("ignore::runwire.CatalogWarning")
@pytest.mark.parametrize("content", [{"itemSchema": record(["data"], data=TEXT)}, {"schema": TEXT}])
def test_data_that_is_only_said_to_be_text_need_not_be_json(tmp_path, content):
    write_json(path := tmp_path / "api.json", document({"/a": operation({SSE: content})}))
    report = runwire.validate(b'data: hello\n\ndata: {"a": 1}\n\ndata: {oops\n\n', path)
    assert (report.events, report.findings) == (3, [])
