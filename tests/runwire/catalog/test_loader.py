import json

import pytest
from jsonschema import Draft202012Validator

import runwire
from runwire.catalog import built_in_names, event_schema
from tests.reference_validator import reference_validator
from tests.support import (
    copy_catalog,
    edit_json,
    jsonl,
    record,
    rules,
    valid_streams,
    write_catalog,
)


def test_kind_counts_match_the_producers():
    kinds = {name: runwire.load_catalog(name).kinds for name in built_in_names()}
    assert len(kinds["productize"]) == 53
    assert len([kind for kind in kinds["runtime-events"] if not kind.startswith("runwire.")]) == 32
    assert len(kinds["agent-code"]) == 12


@pytest.mark.parametrize("name", built_in_names())
def test_printed_schema_is_standard_and_self_contained(name):
    schema = event_schema(runwire.load_catalog(name))
    Draft202012Validator.check_schema(schema)
    validator = reference_validator(schema)
    for _, path in valid_streams(name):
        assert all(
            validator.is_valid(json.loads(line)) for line in [*path.open("rb")][:15] if line.strip()
        )
    assert not validator.is_valid({})


@pytest.mark.parametrize(
    ("field", "words"),
    [
        ({"type": "strnig"}, "kinds/a.json#/properties/x/type"),
        ({"pattern": "("}, "kinds/a.json#/properties/x/pattern"),
        ({"x-extensible-enum": "a"}, "kinds/a.json#/properties/x/x-extensible-enum"),
        ({"$ref": "../types/none.json"}, "x/$ref: .* does not exist"),
        ({"$ref": "#/$defs/none"}, "does not point at a schema"),
        ({"$ref": "http://127.0.0.1/x.json"}, "outside this catalog"),
        ({"$ref": "../../elsewhere.json"}, "outside this catalog"),
        ({"$ref": "/elsewhere.json"}, "outside this catalog"),
        ({"$ref": "#/properties/x"}, "reference cycle"),
        ({"anyOf": [{"not": {"$ref": "#/properties/x"}}]}, "reference cycle"),
    ],
)
def test_broken_schema_names_file_and_pointer(tmp_path, field, words):
    (tmp_path / "elsewhere.json").write_text("{}")
    with pytest.raises(runwire.CatalogError, match=words.replace("$", r"\$")):
        runwire.load_catalog(write_catalog(tmp_path / "c", {"a": record(x=field)}))


def test_broken_manifest_names_its_pointer(tmp_path):
    folder = write_catalog(
        tmp_path, {"a": record()}, stream={"lifecycle": {"report": {"after-end": "fatal"}}}
    )
    with pytest.raises(
        runwire.CatalogError, match=r"catalog\.json#/stream/lifecycle/report/after-end"
    ):
        runwire.load_catalog(folder)


def test_link_out_of_the_catalog_is_refused(tmp_path):
    folder = write_catalog(tmp_path / "c", {"a": record()})
    (tmp_path / "other.json").write_text("{}")
    (folder / "kinds/b.json").symlink_to(tmp_path / "other.json")
    with pytest.raises(runwire.CatalogError, match="outside the catalog"):
        runwire.load_catalog(folder)


def test_copy_reaches_built_in_types_and_may_have_a_byte_order_mark(tmp_path):
    folder = copy_catalog("productize-exec", tmp_path / "mine")
    manifest = folder / "catalog.json"
    manifest.write_text(manifest.read_text(), encoding="utf-8-sig")
    assert (
        "../productize/types/session_update.json" in runwire.load_catalog(folder).files.read_so_far
    )


def test_fields_beside_a_reference_are_merged(tmp_path):
    folder = copy_catalog("productize", tmp_path / "mine")
    edit_json(
        folder / "kinds/run.failed.json",
        lambda s: s.update(record(["code"], code={"type": "integer"})),
    )
    event = {"schema_version": "1.0", "run_id": "r", "seq": 1, "ts": "2026-01-01T00:00:00Z"}
    events = [
        {**event, "kind": "run.failed", "payload": p} for p in ({"error": "x", "code": 1}, {})
    ]
    assert rules(runwire.validate(jsonl(events), folder, events_only=True)) == [("schema", 2)]


def test_a_union_in_an_envelope_multiplies_no_kind(tmp_path):
    folder = write_catalog(tmp_path, {"k": record(n={"type": "integer"})})
    either = [record([name], **{name: {"type": "string"}}) for name in ("host", "pod")]
    edit_json(folder / "envelope.json", lambda envelope: envelope.update(oneOf=either))
    events = [{"type": "k", "host": ""}, {"type": "k", "pod": "", "m": 1}, {"type": "u", "pod": ""}]
    classes = [type(event).__name__ for event in runwire.read(jsonl(events), folder)]
    assert classes == ["KEvent", "KEvent", "UnknownEvent"]
    assert rules(runwire.validate(jsonl(events), folder)) == [
        ("unknown-field", 2),
        ("unknown-kind", 3),
    ]
