"""A schema can have branches that are no kind. No tool may lose sight of them."""

import pytest

import runwire
from runwire_generator.diff import diff
from tests.support import cli, record, write_json

TAGGED = [record(["type"], type={"const": name}) for name in "ab"]
ERROR = record(["err"], err={"type": "string"})


@pytest.mark.parametrize(
    ("before", "after", "breaks"),
    [
        ([ERROR], [ERROR], []),
        ([], [ERROR], [["old-readers"]]),
        ([{"type": "null"}], [], [["old-streams", "bindings"]]),
        (
            [ERROR],
            [record(["err"], err={"type": "integer"})],
            [["old-streams", "old-readers", "bindings"]],
        ),
    ],
)
def test_diff(tmp_path, before, after, breaks):
    old, new = (
        runwire.load_catalog(write_json(tmp_path / name / "e.json", {"oneOf": TAGGED + others}))
        for name, others in {"old": before, "new": after}.items()
    )
    assert [change.breaks for change in diff(old, new)] == breaks


def test_diff_of_one_kind_in_files_of_two_names(tmp_path):
    old, new = (runwire.load_catalog(write_json(tmp_path / f"v{n}.json", ERROR)) for n in (1, 2))
    assert diff(old, new) == []


def test_a_shared_tag_beside_them_is_still_the_kind(tmp_path):
    twin = record(["type", "z"], type={"const": "b"})
    schema = write_json(tmp_path / "e.json", {"oneOf": [*TAGGED, twin, ERROR]})
    assert list(runwire.load_catalog(schema).kinds) == ["a", "b"]


def test_a_tag_deep_in_one_branch_is_no_kind(tmp_path):
    branches = [record(params=TAGGED[0]), ERROR, record(["id"])]
    assert list(
        runwire.load_catalog(write_json(tmp_path / "e.json", {"anyOf": branches})).kinds
    ) == ["e"]


def test_bindings_have_a_class_for_them(tmp_path):
    schema = write_json(tmp_path / "e.json", {"oneOf": [*TAGGED, ERROR]})
    (event,) = runwire.read(['{"err": "no"}'], schema)
    assert event.err == "no"


def test_lint_finds_a_misspelt_kind_field(tmp_path):
    write_json(tmp_path / "e.json", {"oneOf": TAGGED})
    manifest = {
        "name": "t",
        "version": "1",
        "source": "e.json",
        "envelopes": {"m": {"kind": "typ"}},
    }
    write_json(tmp_path / "catalog.json", manifest)
    assert "the schema has no field /typ" in cli("lint", tmp_path).stdout
