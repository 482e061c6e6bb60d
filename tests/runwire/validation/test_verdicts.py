"""Holds every verdict to python-jsonschema's on the documents that the user wrote."""

import copy
import json
import os
import random
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

import runwire
from runwire.bindings.codec import dump
from runwire.catalog import built_in_names, event_schema
from runwire.samples.events import example_events, made_up_event
from runwire.samples.sampler import Sampler
from runwire.validation import learning
from tests import oracle, random_schemas
from tests.support import AWKWARD, jsonl, record, verdicts, write_catalog, write_json

NAMES = st.sampled_from(["a", "b", "type", "text", "index", "x"])
VALUES = st.recursive(
    st.sampled_from(
        [None, True, 0, 1, -1, 1.0, 2.5, 2**64, "", "a", "text", "2026-01-01T00:00:00Z"]
    ),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=5,
)
SEEDS = range(int(os.environ.get("RUNWIRE_SEEDS", "60")))
INTEGER, STRING = {"type": "integer"}, {"type": "string"}


@cache
def setting(name):
    catalog = runwire.load_catalog(name)
    envelope = catalog.main_envelope
    events = [e for kind in catalog.kinds for e in example_events(catalog, envelope, kind)]
    events += [
        made_up_event(catalog, envelope, kind, Sampler(), full=True) for kind in catalog.kinds
    ]
    return catalog, events, oracle.of_folder(catalog.folder)


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


@pytest.mark.parametrize(
    "name", [*built_in_names(), AWKWARD], ids=lambda name: getattr(name, "name", name)
)
@given(data=st.data())
@pytest.mark.slow
def test_mutated_examples(name, data):
    catalog, events, is_valid = setting(name)
    original = data.draw(st.sampled_from(events))
    event = copy.deepcopy(original)
    parent, key = data.draw(st.sampled_from(list(slots(event))))
    action = data.draw(st.sampled_from(["replace", "remove", "add"]))
    if action == "remove":
        del parent[key]
    else:
        key = data.draw(NAMES) if action == "add" and isinstance(parent, dict) else key
        parent[key] = data.draw(VALUES)
    report = runwire.validate(jsonl([original, event]), catalog, events_only=True)
    assert report.ok == is_valid(event)


def drawn(seed, draft):
    dice = random.Random(f"{seed} {draft}")
    schema = random_schemas.document(dice, draft)
    values = [random_schemas.value(dice, schema, schema) for _ in range(60)]
    return schema, values, list(map(oracle.of_schema(schema), values))


def assert_verdicts_after_learning(catalog, events, expected):
    """Each valid event teaches its drift. Then an invalid one must fail all the same."""
    valid = [json.dumps(event) for event, fits in zip(events, expected, strict=True) if fits]
    options = {"events_only": True, "ignore": "no-known-kinds"}
    assert not valid or runwire.validate(valid * 2, catalog, **options).ok
    invalid = [json.dumps(event) for event, fits in zip(events, expected, strict=True) if not fits]
    for line in invalid[:4]:
        report = runwire.validate([*valid, line], catalog, **options)
        assert {f.line for f in report if f.severity == "error"} == {len(valid) + 1}, line


@pytest.fixture
def learns_at_once(monkeypatch):
    monkeypatch.setattr(learning, "FIRST_REBUILD", 1)


@pytest.mark.filterwarnings("ignore:.*demands nothing")
@pytest.mark.parametrize("draft", random_schemas.DRAFTS)
@pytest.mark.slow
def test_random_schemas_as_files(tmp_path, learns_at_once, draft):
    valid = total = 0
    for seed in SEEDS:
        schema, values, expected = drawn(seed, draft)
        catalog = runwire.load_catalog(write_json(tmp_path / "schema.json", schema))
        assert verdicts(catalog, values) == expected, seed
        assert list(map(oracle.of_schema(event_schema(catalog)), values)) == expected, seed
        assert_verdicts_after_learning(catalog, values, expected)
        kept = [value for value, fits in zip(values, expected, strict=True) if fits]
        assert [json.loads(dump(e)) for e in runwire.read(jsonl(kept), catalog)] == kept, seed
        valid, total = valid + len(kept), total + len(values)
    assert 0.2 < valid / total < 0.8


@pytest.mark.slow
def test_random_schemas_in_a_folder(tmp_path, learns_at_once):
    for seed in SEEDS:
        schema, values, expected = drawn(seed, 2020)
        kinds = {"k": record(v={"$ref": "../types/t.json"})}
        catalog = runwire.load_catalog(write_catalog(tmp_path, kinds, {"t": schema}))
        events = [{"type": "k", "v": value} for value in values]
        assert verdicts(catalog, events) == expected, seed
        assert_verdicts_after_learning(catalog, events, expected)


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({**STRING, "x-extensible-enum": ["a"], "maxLength": 3}, "new", "longer"),
        ({**INTEGER, "x-extensible-enum": [1], "minimum": 0}, 2, -2),
        ({"additionalProperties": STRING, "unevaluatedProperties": False}, {"a": ""}, {"a": 1}),
        ({"$ref": "../types/shut.json", **record(b=STRING)}, {"a": ""}, {"b": ""}),
        ({"items": STRING, "required": ["a"]}, [""], [1]),
        ({"allOf": [{"prefixItems": [STRING]}, {"items": {"maxLength": 1}}]}, ["x"], ["xx"]),
        ({"dependencies": {"a": ["b"]}, "maxProperties": 1}, {"a": 1}, {"a": 1, "b": 1}),
    ],
)
@pytest.mark.filterwarnings("ignore::runwire.CatalogWarning")
def test_keywords_that_no_shape_can_say(tmp_path, schema, good, bad):
    types = {"shut": {**record(a=STRING), "unevaluatedProperties": False}}
    folder = write_catalog(tmp_path, {"k": record(v=schema)}, types)
    assert verdicts(folder, [{"type": "k", "v": v} for v in (good, bad)]) == [True, False]


def test_a_learnt_string_does_not_switch_off_the_variant_of_that_name(tmp_path, learns_at_once):
    tool = record(["type"], type={"const": "tool"}, name=STRING)
    choice = {"x-extensible": True, "oneOf": [{**STRING, "x-extensible-enum": ["auto"]}, tool]}
    catalog = runwire.load_catalog(write_catalog(tmp_path, {"k": record(v=choice)}))
    values = ["tool", {"type": "new", "name": 5}, {"type": "tool", "name": 5}]
    events = [{"type": "k", "v": value} for value in values]
    assert_verdicts_after_learning(catalog, events, [True, True, False])


@pytest.mark.parametrize("closed", ["envelope", "kind", "type"])
@pytest.mark.parametrize("keyword", ["additionalProperties", "unevaluatedProperties"])
def test_a_flat_event_is_closed_if_either_half_is(tmp_path, closed, keyword):
    def half(name, schema):
        return {**schema, keyword: False} if name == closed else schema

    own = record(size=INTEGER, id=INTEGER)
    kinds = {"k": {"$ref": "../types/t.json"} if closed == "type" else half("kind", own)}
    folder = write_catalog(tmp_path, kinds, {"t": half("type", own)})
    write_json(
        folder / "envelope.json", half("envelope", record(type=STRING, at=STRING, id=STRING))
    )
    events = [
        {"type": "k", "at": "now", "size": 1, "id": 1},
        {"type": "k", "other": 1},
        {"type": "k", "id": "the kind's declaration wins"},
        {"type": "new", "other": 1},
    ]
    assert verdicts(folder, events) == [True, False, False, True]
    assert list(map(oracle.of_schema(event_schema(runwire.load_catalog(folder))), events)) == [
        True,
        False,
        False,
        True,
    ]
    [finding] = runwire.validate(jsonl(events[:2]), folder)
    assert (finding.pointer, finding.message) == ("/other", 'the field "other" is not allowed')
