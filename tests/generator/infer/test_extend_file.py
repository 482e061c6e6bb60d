import json

import pytest

import runwire
from tests.support import cli, jsonl, outside, record, stream_id, write_json

CLOSED = {"additionalProperties": False}
STARTED = record(["type"], type={"const": "started"}, job=record(id={"type": "string"}) | CLOSED)
STOPPED = record(["type"], type={"const": "stopped"})
INLINE = {"oneOf": [STARTED | CLOSED, STOPPED]}
BY_REFERENCE = {
    "properties": {"type": {"enum": ["started", "stopped"]}},
    "oneOf": [{"$ref": "#/$defs/Started"}, {"$ref": "#/$defs/Stopped"}],
    "discriminator": {"propertyName": "type", "mapping": {}},
    "$defs": {"Started": STARTED, "Stopped": STOPPED},
}
NEWER = [
    {"type": "started", "job": {"id": "a", "size": 1}, "region": "a secret place"},
    {"type": "job.paused", "until": 5},
]


@pytest.mark.parametrize("schema", [INLINE, BY_REFERENCE])
@pytest.mark.parametrize(("out", "result"), [("e.json",) * 2, ("new.json",) * 2, ("d", "d/e.json")])
def test_new_kinds_and_fields_are_added(tmp_path, schema, out, result):
    (tmp_path / "e.json").write_text(json.dumps(schema, indent=4))
    (tmp_path / "s.jsonl").write_bytes(jsonl(NEWER))
    done = cli("infer", "s.jsonl", "--extend", "e.json", "--out", out, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, f"wrote {result}\n")
    text = (tmp_path / result).read_text()
    assert text.startswith('{\n    "') and "secret" not in text
    assert ("JobPaused" in text) == (schema is BY_REFERENCE)
    assert list(runwire.validate(jsonl(NEWER), tmp_path / result)) == []


def test_an_event_with_a_fault_adds_nothing(tmp_path):
    schema = write_json(tmp_path / "e.json", INLINE)
    faulty = jsonl([{"type": "started", "job": {"id": 1}, "region": "x"}]).decode()
    assert cli("infer", "--extend", schema, "--out", schema, input=faulty).returncode == 1
    assert json.loads(schema.read_text()) == INLINE


@pytest.mark.parametrize(
    "folder", [*outside("schemas/zod"), *outside("schemas/pydantic")], ids=stream_id
)
def test_schemas_that_tools_wrote(tmp_path, folder):
    first = json.loads((folder / "good.jsonl").read_text().splitlines()[0])
    newer = jsonl([first | {"region": "eu"}, {"type": "job.paused"}])
    out = tmp_path / "e.json"
    assert (
        cli(
            "infer", "--extend", folder / "schema.json", "--out", out, input=newer.decode()
        ).returncode
        == 0
    )
    assert list(runwire.validate(newer, out)) == []


def test_a_closed_object_beside_the_union_learns_the_fields_of_a_new_kind(tmp_path):
    branches = [record(["type"], type={"const": tag}) for tag in "ab"]
    root = record(["type"], type={"type": "string"}) | CLOSED | {"oneOf": branches}
    schema = write_json(tmp_path / "e.json", root)
    stream = jsonl([{"type": "c", "size": 1}])
    assert cli("infer", "--extend", schema, "--out", schema, input=stream.decode()).returncode == 0
    assert list(runwire.validate(stream, schema)) == []
