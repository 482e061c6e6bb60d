import json
import shutil
import subprocess
from itertools import pairwise

import pytest

from runwire import validate
from runwire.catalog import event_schema, load_catalog
from runwire_generator.diff import diff
from tests.generator.diff import productize_history as history
from tests.reference_validator import reference_validator
from tests.support import cli, copy_catalog, edit_json, jsonl, record, write_catalog, write_json

STRING, INTEGER = {"type": "string"}, {"type": "integer"}
STREAMS, READERS, BINDINGS = "old-streams", "old-readers", "bindings"


def changes(old, new):
    """Diff two folders, and confirm each witness with the schemas that users can print."""
    old, new = load_catalog(old), load_catalog(new)
    found = diff(old, new)
    for change in found:
        for whom, witness in change.witnesses.items():
            if change.has_stream_witnesses:
                verdicts = [validate(jsonl(witness), c).ok for c in (old, new)]
            else:
                judges = (reference_validator(event_schema(c)) for c in (old, new))
                verdicts = [judge.is_valid(witness) for judge in judges]
            assert verdicts == ([True, False] if whom == STREAMS else [False, True])
    return found


def schema_of(fields):
    forms = {
        "#": INTEGER,
        "*": {"type": "array", "items": STRING},
        "%": {"type": "array", "items": {"type": "object"}},
    }
    marked = {field.rstrip("#*%!"): field for field in fields.split()}
    properties = {name: forms.get(field.rstrip("!")[-1], STRING) for name, field in marked.items()}
    return record([name for name, field in marked.items() if "!" in field], **properties)


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    root = tmp_path_factory.mktemp("history")
    folder = copy_catalog("productize", root / "v0.2.2")
    edit_json(folder / "catalog.json", lambda m: m["stream"].pop("scopes"))  # Of later kinds.
    (folder / "kinds/task.scheduler_updated.json").unlink()
    for version, (kinds, fields) in history.AFTER_PRODUCTIZE.items():
        folder = shutil.copytree(folder, root / version)
        for kind, payload in kinds.items():
            shared = folder / f"types/{payload}.json"
            if payload in history.SHARED and not shared.exists():
                shared.write_text(json.dumps(schema_of(history.SHARED[payload])))
            schema = (
                {"$ref": f"../types/{payload}.json"}
                if payload in history.SHARED
                else schema_of(payload)
            )
            (folder / f"kinds/{kind}.json").write_text(json.dumps(schema))
        for file, names in fields.items():
            edit_json(
                folder / f"{file}.json",
                lambda s, n=names: s["properties"].update(schema_of(n)["properties"]),
            )
    folder = root / "v0.2.2"
    for earlier, (kinds, fields) in zip(
        ["v0.2.0", "v0.1.11", "v0.1.10"], reversed(history.BEFORE_PRODUCTIZE.values()), strict=True
    ):
        folder = shutil.copytree(folder, root / earlier)
        for kind in kinds:
            (folder / f"kinds/{kind}.json").unlink()
        for file, names in fields.items():
            edit_json(
                folder / f"{file}.json",
                lambda s, n=names: [s["properties"].pop(x) for x in n.split()],
            )
    return root


STEPS = history.BEFORE_PRODUCTIZE | history.AFTER_PRODUCTIZE


def test_history_has_the_published_kind_counts(releases):
    counts = [len(load_catalog(releases / version).kinds) for version in ["v0.1.10", *STEPS]]
    assert counts == [33, 40, 51, 52, 60, 63, 77, 82, 85]


@pytest.mark.parametrize(("old", "new"), list(pairwise(["v0.1.10", *STEPS])))
@pytest.mark.slow
def test_real_steps_only_add_and_break_bindings_when_reversed(releases, old, new):
    kinds, fields = STEPS[new]
    places = [f"kind-WHAT:{kind}" for kind in kinds]
    for file, names in fields.items():
        places += [
            f"field-WHAT:{file.removeprefix('kinds/')}/{name}"
            for name in schema_of(names)["properties"]
        ]
    forward = {c.id: c.breaks for c in changes(releases / old, releases / new)}
    assert forward == {place.replace("WHAT", "added"): [] for place in places}
    backward = {
        c.id: c.breaks
        for c in changes(releases / new, releases / old)
        if not c.id.startswith("type-")
    }
    assert backward == {place.replace("WHAT", "removed"): [BINDINGS] for place in places}


def test_latest_compozy_to_productize(releases):
    ids = [change.id for change in changes(releases / "v0.2.15", releases / "v0.2.2")]
    assert sum(id.startswith("kind-removed") for id in ids) == 33
    assert sum(id.startswith("field-removed") for id in ids) == 4
    assert changes("productize", "productize") == []


def variants(*tags, **more):
    return {"oneOf": [record(["t"], t={"const": tag}) for tag in tags], **more}


def enum(keyword, *values):
    return {**STRING, keyword: list(values)}


@pytest.mark.parametrize(
    ("old", "new", "breaks"),
    [
        (STRING, INTEGER, [STREAMS, READERS, BINDINGS]),
        (INTEGER, {"type": "number"}, [READERS, BINDINGS]),
        (STRING, {"type": ["string", "null"]}, [READERS, BINDINGS]),
        ({}, STRING, [STREAMS, BINDINGS]),
        ({**INTEGER, "maximum": 100}, {**INTEGER, "maximum": 99}, [STREAMS]),
        (
            {"type": "number", "minimum": 0.25},
            {"type": "number", "exclusiveMinimum": 0.25},
            [STREAMS],
        ),
        ({**STRING, "maxLength": 300}, {**STRING, "maxLength": 500}, [READERS]),
        ({**STRING, "pattern": "^id-[0-9]+$"}, {**STRING, "pattern": "^id-[0-9]{1,3}$"}, [STREAMS]),
        (STRING, {**STRING, "format": "date-time"}, [STREAMS, BINDINGS]),
        ({"type": "integer"}, {"type": "integer", "format": "uint64"}, [BINDINGS]),
        (enum("enum", "a", "b"), enum("enum", "a", "b", "c"), [READERS]),
        (enum("enum", "a", "b", "c"), enum("enum", "a", "b"), [STREAMS, BINDINGS]),
        (enum("x-extensible-enum", "a"), enum("x-extensible-enum", "a", "b"), []),
        (STRING, enum("enum", "text", "b"), [STREAMS, BINDINGS]),
        ({"type": "array"}, {"type": "array", "minItems": 1}, [STREAMS]),
        (
            {"type": "array", "items": STRING},
            {"type": "array", "items": STRING, "uniqueItems": True},
            [STREAMS],
        ),
        (
            {"type": "array", "items": record(y=INTEGER)},
            {"type": "array", "items": record(y=STRING)},
            [STREAMS, READERS, BINDINGS],
        ),
        (
            {"type": "object", "additionalProperties": INTEGER},
            {"type": "object", "additionalProperties": {**INTEGER, "minimum": 0}},
            [STREAMS],
        ),
        (record(), record(y=STRING), []),
        (record(), record(["y"], y=STRING), [STREAMS]),
        (record(["y"], y=STRING), record(), [READERS, BINDINGS]),
        (record(y=STRING), record(["y"], y=STRING), [STREAMS, BINDINGS]),
        (record(y=STRING), record(y={**STRING, "x-name": "z"}), [BINDINGS]),
        (
            {**record(), "additionalProperties": False},
            {**record(y=STRING), "additionalProperties": False},
            [READERS],
        ),
        (variants("a", "b"), variants("a", "b", "c"), [READERS]),
        (variants("a", "b", "c"), variants("a", "b"), [STREAMS, BINDINGS]),
        (variants("a", **{"x-extensible": True}), variants("a", "b", **{"x-extensible": True}), []),
    ],
)
def test_one_edit_is_one_change_with_witnesses(tmp_path, old, new, breaks):
    folders = [
        write_catalog(tmp_path / str(n), {"k": record(x=field)})
        for n, field in enumerate([old, new])
    ]
    [change] = changes(*folders)
    assert (change.breaks, change.undecided) == (breaks, [])


def test_renamed_optional_field_breaks_only_bindings(tmp_path):
    folders = [write_catalog(tmp_path / name, {"k": record(**{name: STRING})}) for name in "ab"]
    assert {c.id: c.breaks for c in changes(*folders)} == {
        "field-removed:k/a": [BINDINGS],
        "field-added:k/b": [],
    }


def test_what_cannot_be_decided_breaks_and_says_so(tmp_path):
    patterns = ["^(?=a)a+$", "^(?=a+)a+$"]
    folders = [
        write_catalog(tmp_path / str(n), {"k": record(x={**STRING, "pattern": p})})
        for n, p in enumerate(patterns)
    ]
    done = cli("diff", *folders)
    assert done.returncode == 1
    assert "cannot be decided" in done.stdout


@pytest.mark.parametrize(
    ("catalog", "file", "edit", "id", "kinds", "breaks"),
    [
        (
            "productize",
            "types/usage.json",
            lambda s: s["properties"].update(cache_reads=STRING),
            "retyped:types/usage/cache_reads",
            5,
            [STREAMS, READERS, BINDINGS],
        ),
        (
            "productize",
            "types/diff_block.json",
            lambda s: s["required"].append("new_text"),
            "field-required:types/diff_block/new_text",
            1,
            [STREAMS, BINDINGS],
        ),
        (
            "productize",
            "kinds/run.failed.json",
            lambda s: s.update(properties={"why": STRING}),
            "field-added:run.failed/why",
            1,
            [],
        ),
        (
            "productize",
            "lean.json",
            lambda s: s["required"].remove("seq"),
            "field-optional:lean/seq",
            53,
            [READERS, BINDINGS],
        ),
        (
            "productize",
            "types/command.json",
            lambda s: s.update({"x-name": "Verb"}),
            "renamed:types/command",
            1,
            [BINDINGS],
        ),
        (
            "productize",
            "catalog.json",
            lambda s: s["stream"]["scopes"]["run"]["report"].update({"missing-end": "error"}),
            "rule-changed:stream/scopes/run",
            0,
            [STREAMS],
        ),
        (
            "productize",
            "catalog.json",
            lambda s: s["stream"]["scopes"].pop("running job"),
            "rule-removed:stream/scopes/running-job",
            0,
            [],
        ),
        (
            "productize",
            "catalog.json",
            lambda s: s["envelopes"].pop("lean"),
            "envelope-removed:envelopes/lean",
            1,
            [STREAMS, BINDINGS],
        ),
        (
            "claude-code",
            "types/text_block.json",
            lambda s: s["properties"]["text"].update(minLength=1),
            "limits-changed:types/text_block/text",
            3,
            [STREAMS],
        ),
        (
            "runtime-events",
            "kinds/process.started.json",
            lambda s: s["properties"].update(pid=STRING),
            "retyped:process.started/pid",
            1,
            [BINDINGS],
        ),
    ],
)
def test_shared_parts_are_reported_once(tmp_path, catalog, file, edit, id, kinds, breaks):
    edit_json(copy_catalog(catalog, tmp_path / "new") / file, edit)
    [change] = changes(catalog, tmp_path / "new")
    assert (change.id, len(change.kinds), change.breaks) == (id, kinds, breaks)
    assert not (change.kinds and change.undecided)


def test_against_git_with_formats_and_approval(tmp_path):
    folder = write_catalog(tmp_path / "schema", {"k": record(x=STRING)})
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "m"]):
        subprocess.run(["git", *command], cwd=tmp_path, check=True)
    write_catalog(folder, {"k": record(x=INTEGER), "new": record()})
    done = cli("diff", folder, "--against", "HEAD", "--format", "json")
    first = json.loads(done.stdout)["changes"][0]
    assert (done.returncode, first["kind"], first["pointer"], first["witness"]) == (
        1,
        "k",
        "/x",
        {"type": "k", "x": "text"},
    )
    done = cli("diff", folder, "--against", "HEAD", "--allow", first["id"], "--format", "markdown")
    assert done.returncode == 0
    assert done.stdout.index("### Breaking") < done.stdout.index("### Added")
    assert cli("diff", folder, "--against", "no-such-ref").returncode == 2


def test_enum_values_are_quoted_as_written(tmp_path):
    sides = [("a", "on or off", "b"), ("a", "read or write", "c")]
    folders = [
        write_catalog(tmp_path / str(n), {"k": record(x=enum("enum", *values))})
        for n, values in enumerate(sides)
    ]
    [change] = changes(*folders)
    assert change.message == (
        '"x" gains the values "read or write" and "c"; loses the values "on or off" and "b"'
    )


def test_a_file_against_git_follows_references_out_of_its_folder(tmp_path):
    write_json(tmp_path / "common/size.json", INTEGER)
    event = {"$defs": {"E": record(["x"], x={"$ref": "../common/size.json"})}}
    write_json(tmp_path / "api/events.json", event)
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.com"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "m"]):
        subprocess.run(["git", *command], cwd=tmp_path, check=True)
    write_json(tmp_path / "common/size.json", {**INTEGER, "minimum": 1})
    arguments = ("api/events.json#/$defs/E", "--against", "HEAD", "--format", "json")
    [change] = json.loads(cli("diff", *arguments, cwd=tmp_path).stdout)["changes"]
    assert (change["breaks"], change["witness"]) == ([STREAMS], {"x": 0})
