import json

import pytest

import runwire
from tests.protocols import write_protocol
from tests.support import cli, record, verdicts, write_json

STRICT = record(["id", "usage"], id={"type": "string"}, usage={"type": "object"})
LOOSEN = [
    {"op": "test", "path": "/required/1", "value": "usage"},
    {"op": "remove", "path": "/required/1"},
    {"op": "replace", "path": "/properties/usage/type", "value": ["object", "null"]},
]


@pytest.mark.parametrize("patch", [LOOSEN, "fixes.json"])
def test_a_patch_changes_the_verdicts_and_not_the_file(tmp_path, patch):
    write_json(tmp_path / "fixes.json", LOOSEN)
    write_protocol(tmp_path, STRICT, patch=patch)
    events = [{"id": "a"}, {"id": "a", "usage": None}, {"usage": {}}]
    assert verdicts(tmp_path, events) == [True, True, False]
    assert json.loads((tmp_path / "events.json").read_bytes()) == STRICT


def test_a_patch_changes_one_of_the_places_that_yaml_shares(tmp_path):
    (tmp_path / "api.yaml").write_text("properties: {a: &t {type: string}, b: *t}")
    patch = [{"op": "replace", "path": "/properties/a/type", "value": "null"}]
    write_protocol(tmp_path, {}, source="api.yaml", patch=patch)
    assert verdicts(tmp_path, [{"a": None}, {"b": None}]) == [True, False]


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        ([{"op": "remove", "path": "/properties/usge/type"}], "no /properties/usge; did you mean"),
        ([*LOOSEN, LOOSEN[1]], "#/patch/3: does not apply to events.json: there is no /required/1"),
        ([{"op": "test", "path": "/type", "value": "array"}], "/type has another value"),
        ([{"op": "add", "path": "/required/9", "value": 1}], "cannot put a value"),
        ([{"op": "add", "path": "/type/x", "value": 1}], "cannot put a value"),
        ([{"op": "remove", "path": "/type/0"}], "there is no /type/0"),
        ([{"op": "move", "from": "/nowhere", "path": "/x"}], "there is no /nowhere"),
        ([{"op": "remove", "path": ""}], "#/patch/0"),
        ([{"op": "replace", "path": "/type"}], "value"),
        ([{"op": "remove", "path": "type"}], "#/patch/0/path"),
        ([{"op": "replace", "path": "/type", "value": 3}], "events.json#/type"),
        ("absent.json", 'no file "absent.json"'),
        ("events.json", "array"),
    ],
)
def test_a_patch_that_does_not_apply_is_an_error(tmp_path, patch, cause):
    with pytest.raises(runwire.CatalogError) as refusal:
        runwire.load_catalog(write_protocol(tmp_path, STRICT, patch=patch))
    assert cause in str(refusal.value)


def test_a_patch_cannot_double_a_schema_for_ever(tmp_path, monkeypatch):
    monkeypatch.setattr("runwire.documents.patching.MAX_COPIED_BYTES", 1 << 16)
    patch = [{"op": "copy", "from": "/properties", "path": f"/properties/{n}"} for n in range(99)]
    with pytest.raises(runwire.CatalogError, match="copies more than"):
        runwire.load_catalog(write_protocol(tmp_path, STRICT, patch=patch))


def test_other_commands_see_the_patched_schema(tmp_path):
    old, new = (
        write_protocol(tmp_path / "a", STRICT),
        write_protocol(tmp_path / "b", STRICT, patch=LOOSEN),
    )
    assert "field-optional" in cli("diff", old, new).stdout
    done = cli("infer", "--extend", new, "--out", new, input='{"id": "a", "more": 1}\n')
    assert done.returncode == 2 and "has a patch" in done.stderr
