"""A change in a base is listed once, and only a change to the code breaks bindings."""

import random

import pytest

from runwire_generator import targets
from runwire_generator.diff import diff
from tests.generator.diff.random_changes import versions
from tests.generator.diff.test_diff import BINDINGS, INTEGER, STRING, changes
from tests.generator.diff.test_soundness import SEEDS, load
from tests.generator.diff.test_unions import A, B, files, kind
from tests.support import record, write_catalog, write_json

KINDS = [f"k{number}" for number in range(28)]
BASE = record(["id"], id=STRING)
TO_BASE = {"$ref": "#/$defs/Base"}


def catalog(folder, sharing, base):
    own = {name: kind(name, **{name: STRING}) for name in KINDS}
    if sharing == "envelope":
        write_catalog(folder, {name: record(**{name: STRING}) for name in KINDS})
        fields = base["properties"] | {"type": STRING}
        write_json(folder / "envelope.json", base | {"properties": fields})
        return folder
    if sharing == "beside":
        return write_json(folder / "e.json", base | {"oneOf": list(own.values())})
    definitions = {
        "allOf": {name: {"allOf": [TO_BASE, each]} for name, each in own.items()},
        "$ref": {name: TO_BASE | each for name, each in own.items()},
        "declared again": {name: TO_BASE | kind(name, id={"minLength": 1}) for name in KINDS},
    }[sharing]
    branches = [{"$ref": f"#/$defs/{name}"} for name in KINDS]
    return write_json(folder / "e.json", {"oneOf": branches, "$defs": definitions | {"Base": base}})


@pytest.mark.parametrize("sharing", ["allOf", "$ref", "declared again", "beside", "envelope"])
@pytest.mark.parametrize(
    "edited",
    [
        record(["id", "at"], id=STRING, at=STRING),
        record(id=STRING),
        record(["id"], id=INTEGER),
        record(["id"], id=STRING | {"maxLength": 3}),
        record(["id"], id=STRING | {"default": "x"}),
        BASE | {"deprecated": True},
        BASE | {"unevaluatedProperties": False},
    ],
)
@pytest.mark.slow
def test_a_change_in_a_base_is_listed_once(tmp_path, sharing, edited):
    old, new = catalog(tmp_path / "old", sharing, BASE), catalog(tmp_path / "new", sharing, edited)
    for found in (changes(old, new), changes(new, old)):
        assert [sorted(change.kinds) for change in found] == [sorted(KINDS)]


def test_a_renamed_message_breaks_nothing(tmp_path):
    def document(key):
        messages = {key: {"payload": {"$ref": "#/components/schemas/A"}}, "other": {"payload": B}}
        channels = {"c": {"messages": messages}}
        return {"asyncapi": "3.0.0", "channels": channels, "components": {"schemas": {"A": A}}}

    found = changes(*files(tmp_path, document("first"), document("second")))
    assert found and not any(change.breaks or change.why for change in found)


def test_each_change_is_judged_by_its_own_code(tmp_path):
    old = record(map={"type": "object"}, n=STRING)
    new = record(map={"type": "object", "patternProperties": {"^x": {}}}, n=INTEGER)
    found = changes(*files(tmp_path, old, new))
    assert {c.pointer: BINDINGS in c.breaks for c in found} == {"/map": False, "/n": True}


@pytest.mark.filterwarnings("ignore:.*demands nothing")
@pytest.mark.parametrize("seed", SEEDS)
def test_the_same_code_is_no_break(tmp_path, seed):
    catalogs = load(tmp_path, *versions(random.Random(seed)))
    if any(BINDINGS in change.breaks for change in diff(*catalogs)):
        package = targets.Package("events", is_standalone=False)
        assert any(
            len({str(targets.render(language, each, package)[0]) for each in catalogs}) == 2
            for language in ("python", "pydantic", "typescript", "go", "rust")
        )
