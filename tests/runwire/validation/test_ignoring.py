import pytest

import runwire
from tests.support import jsonl, record, write_json

TEXT = {"type": "string"}
ITEMS = {"type": "array", "items": record(a=TEXT)}
SCHEMA = record(a=TEXT, items=ITEMS, map={"additionalProperties": TEXT}, inner=record(a=TEXT))
EVENT = {"a": 1, "items": [{"a": 1}, {"a": 1}], "map": {"x": 1, "y": 1}, "inner": {"a": 1, "z": 1}}
ALL = {"/a", "/items/0/a", "/items/1/a", "/map/x", "/map/y", "/inner/a", "/inner/z"}


@pytest.mark.parametrize(
    ("entry", "silenced"),
    [
        ("schema:/a", {"/a"}),
        ("schema:/items/0/a", {"/items/0/a", "/items/1/a"}),
        ("schema:/items/*/a", {"/items/0/a", "/items/1/a"}),
        ("schema:/map/x", {"/map/x"}),
        ("schema:/map/*", {"/map/x", "/map/y"}),
        ("schema:/inner", set()),
        ("schema:", set()),
        ("schema:/inner/z", set()),
        ("unknown-field:/inner/z", {"/inner/z"}),
    ],
)
def test_one_place_is_silenced(tmp_path, entry, silenced):
    schema = write_json(tmp_path / "e.json", SCHEMA)
    report = runwire.validate(jsonl([EVENT]), schema, ignore=entry, every_occurrence=True)
    assert {finding.pointer for finding in report} == ALL - silenced


def test_a_key_that_is_a_number_is_no_index(tmp_path):
    schema = write_json(tmp_path / "e.json", SCHEMA)
    data = jsonl([{"map": {"404": 1, "500": 1, "Any text": 1}}])
    report = runwire.validate(data, schema, ignore="schema:/map/404", every_occurrence=True)
    assert {finding.pointer for finding in report} == {"/map/500", "/map/*"}


def test_a_silenced_place_hides_no_repeat_elsewhere(tmp_path):
    schema = write_json(tmp_path / "e.json", SCHEMA)
    [finding] = runwire.validate(jsonl([{"map": EVENT["map"]}] * 2), schema, ignore="schema:/map/x")
    assert (finding.pointer, finding.count) == ("/map/y", 2)


@pytest.mark.parametrize(
    ("entry", "hint"), [("shema:/a", 'did you mean "schema"'), ("schema:a", '"schema:/a"')]
)
def test_a_wrong_entry_is_refused(entry, hint):
    with pytest.raises(runwire.RunwireError, match=hint):
        runwire.validate(b"", ignore=entry)
