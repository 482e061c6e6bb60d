import json

import pytest
from msgspec.structs import replace

import runwire
from runwire.bindings.plan.planner import plan_bindings
from runwire.catalog import built_in_names
from runwire_generator import infer
from runwire_generator.lint import lint
from runwire_generator.targets import docs
from tests.support import ROOT, copy_catalog, example, jsonl, valid_streams


def fail(error):
    raise error


def contents(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_text() for p in folder.rglob("*") if p.is_file()
    }


def assert_covers(folder, *streams):
    assert plan_bindings(runwire.load_catalog(folder)).remarks == []
    for stream in streams:
        assert {f.rule for f in runwire.validate(stream, folder, events_only=True)} <= {
            "unknown-value"
        }


@pytest.fixture
def stream(tmp_path):
    def write(events):
        (tmp_path / "stream.jsonl").write_bytes(jsonl(events))
        return str(tmp_path / "stream.jsonl")

    return write


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [name for name in built_in_names() if "keys" not in runwire.load_catalog(name).manifest]
)
def test_drafts_known_formats_from_their_streams_alone(tmp_path, name):
    streams = [str(path) for _, path in valid_streams(name) if ".lean." not in path.name]
    infer.draft(streams, tmp_path / "c", fail)
    assert_covers(tmp_path / "c", *streams)
    assert lint(tmp_path / "c") == []
    drafted, real = (runwire.load_catalog(c).main_envelope for c in (tmp_path / "c", name))
    assert (drafted.kind, drafted.payload) == (real.kind, real.payload)


def test_keeps_no_text_and_makes_maps_of_data_keys(tmp_path, stream):
    events = [
        {
            "op": op,
            "prompt": "PRIVATE words",
            "files": {"/home/PRIVATE/a.py": 1, "PRIVATE": 2},
            "calls": {f"call_{n}7PRIVATE4": {"ms": n}},
            "users": {name: {"role": "PRIVATE"} for name in ("PRIVATEa", "PRIVATEb", "PRIVATEc")},
            "PRIVATE/at/top": 1,
            op: True,
        }
        for n, op in enumerate(["open", "close"] * 3)
    ]
    infer.draft([path := stream(events)], tmp_path / "c", fail)
    assert "PRIVATE" not in str(contents(tmp_path / "c"))
    assert_covers(tmp_path / "c", path)
    assert runwire.load_catalog(tmp_path / "c").main_envelope.kind == ("op",)


def test_awkward_names_still_generate_and_stay_inside_the_folder(tmp_path, stream):
    kinds = ["a.b", "a_b", "a/../../b", "unknown", "event"]
    events = [
        {
            "type": kind,
            "x-y": 1,
            "x_y": [{"type": "p", "a": 1}, {"type": "P", "b": None}],
            kind[0]: 1,
        }
        for kind in kinds
    ]
    infer.draft([path := stream(events)], tmp_path / "c", fail)
    assert_covers(tmp_path / "c", path)
    assert set(runwire.load_catalog(tmp_path / "c").kinds) == set(kinds)


@pytest.mark.parametrize(
    "text", ["10.20.30.40", "kqzVbnWtrxLpGhds", "\u660e\u65e5\u8f9e\u3081\u307e"]
)
def test_data_is_no_field_no_kind_and_no_tag(tmp_path, stream, text):
    event = {"type": "a", "by": {text: 1}, "parts": [{"type": text, "x": 1}, {"type": "b"}]}
    errors = []
    infer.draft([stream([event, {"type": text}])], tmp_path / "c", errors.append, "type", "")
    written = {name: json.loads(data) for name, data in contents(tmp_path / "c").items()}
    assert text not in f"{written} {errors}"
    assert written["kinds/a.json"]["properties"]["by"]["additionalProperties"] == {
        "type": "integer"
    }
    assert [error.line for error in errors] == [2]


def test_file_names_can_live_on_windows_and_macos(tmp_path, stream):
    kinds = ["Start", "start", "START", "aux", "con.opened", "NUL"]
    infer.draft([stream({"type": kind} for kind in kinds[1:])], tmp_path / "c", fail, "type")
    catalog = runwire.load_catalog(tmp_path / "c")
    infer.extend(catalog, [stream([{"type": kinds[0]}])], tmp_path / "c", fail)
    catalog = runwire.load_catalog(tmp_path / "c")
    assert set(catalog.kinds) == set(kinds)
    for names in (contents(tmp_path / "c"), docs.render([replace(catalog, name="aux")])):
        assert len({name.lower() for name in names}) == len(names)
        stems = {step.split(".")[0].lower() for name in names for step in name.split("/")}
        assert stems.isdisjoint({"aux", "con", "nul"})


def test_extending_writes_through_no_link(tmp_path, stream):
    infer.draft([stream([{"type": "a"}])], folder := tmp_path / "c", fail, "type")
    (folder / "kinds/a.json").rename(folder / "shared.json")
    (folder / "kinds/a.json").symlink_to("../shared.json")
    before, newer = contents(folder), [stream([{"type": "a", "size": 1}])]
    with pytest.raises(runwire.RunwireError, match="is a link"):
        infer.extend(runwire.load_catalog(folder), newer, folder, fail)
    infer.extend(runwire.load_catalog(folder), newer, tmp_path / "copy", fail)
    assert contents(folder) == before
    assert_covers(tmp_path / "copy", *newer)


def test_deep_values_and_endless_fields_stay_bounded(tmp_path, stream):
    deep = json.loads('{"a":[' * 60 + "]}" * 60)
    names = (f"f{'abcdefghijklmnopqrstuvwxyz'[n % 26]}{'z' * (n // 26)}" for n in range(600))
    infer.draft(
        [path := stream([{"type": "k", "deep": deep, name: 1} for name in names])],
        tmp_path / "c",
        fail,
    )
    assert_covers(tmp_path / "c", path)
    assert len(runwire.load_catalog(tmp_path / "c").kinds["k"].nodes[0].fields) == 200


def test_asks_where_it_cannot_tell_and_never_overwrites(tmp_path, stream):
    path = stream([{"a": "x", "b": "y"}] * 4)
    with pytest.raises(runwire.RunwireError, match="--kind-field"):
        infer.draft([path], tmp_path / "c", fail)
    infer.draft([path], tmp_path / "c", fail, kind_field="b")
    with pytest.raises(runwire.RunwireError, match="already exists"):
        infer.draft([path], tmp_path / "c", fail, kind_field="b")


@pytest.mark.parametrize("values", [False, True])
def test_extend_changes_only_the_files_concerned(tmp_path, stream, values):
    events = example("productize")
    events[0]["payload"]["ide"] = "kiro"
    events[1] |= {"kind": "job.paused", "payload": {"index": 0, "why": "PRIVATE"}}
    events[3]["payload"]["update"]["message_id"] = "PRIVATE"
    events[4]["trace"] = {"span": "PRIVATE"}
    infer.extend(
        runwire.load_catalog("productize"),
        [path := stream(events)],
        tmp_path / "c",
        fail,
        values=values,
    )
    before, after = contents(ROOT / "schema/productize"), contents(tmp_path / "c")
    changed = {"envelope.json", "kinds/job.paused.json", "types/session_update.json"}
    assert {name for name in after if after[name] != before.get(name)} == changed | (
        {"types/ide.json"} if values else set()
    )
    assert "PRIVATE" not in str(after)
    assert ("kiro" in str(after)) == values
    assert_covers(tmp_path / "c", path)
    assert lint(tmp_path / "c") == []


def test_extend_in_place_adds_split_kinds_and_variants(tmp_path, stream):
    folder = copy_catalog("claude-code", tmp_path / "c")
    events = example("claude-code")
    events[1]["message"]["content"] = [{"type": "fallback", "to": "m"}]
    events.append({"type": "system", "subtype": "nap", "seconds": 1, "session_id": "s"})
    written = infer.extend(runwire.load_catalog(folder), [path := stream(events)], folder, fail)
    assert sorted(written) == [folder / "kinds/system/nap.json", folder / "types/block.json"]
    assert runwire.validate(path, folder, events_only=True).findings == []


def test_extend_copies_a_built_in_type_that_must_change(tmp_path, stream):
    events = [
        json.loads(line) for line in (ROOT / "tests/conformance/kinds/productize-exec.jsonl").open()
    ]
    events[-1]["update"]["message_id"] = "m"
    infer.extend(
        runwire.load_catalog("productize-exec"), [path := stream(events)], tmp_path / "c", fail
    )
    assert_covers(tmp_path / "c", path)
    assert lint(tmp_path / "c") == []
