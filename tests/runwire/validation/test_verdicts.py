"""Holds the fast path and the explanations to python-jsonschema."""

import copy
import json
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

import runwire
from runwire.catalog import built_in_names
from runwire.catalog.forms import closed_form, open_form
from runwire_generator.reference_validator import reference_validator
from runwire_generator.samples import example_events, sample
from tests.support import AWKWARD, jsonl, write_catalog

NAMES = st.sampled_from(["a", "b", "type", "text", "index", "x"])
VALUES = st.recursive(
    st.sampled_from(
        [None, True, 0, 1, -1, 1.0, 2.5, 2**64, "", "a", "text", "2026-01-01T00:00:00Z"]
    ),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=5,
)


@cache
def setting(name):
    catalog = runwire.load_catalog(name)
    envelope = catalog.main_envelope
    events = [e for kind in catalog.kinds for e in example_events(catalog, envelope, kind)]
    events += [sample(catalog, catalog.event(envelope, kind), full=True) for kind in catalog.kinds]
    forms = (form(catalog, catalog.events(envelope)) for form in (open_form, closed_form))
    return catalog, events, *map(reference_validator, forms)


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


@pytest.mark.parametrize(
    "name", [*built_in_names(), AWKWARD], ids=lambda name: getattr(name, "name", name)
)
@given(data=st.data())
def test_mutated_examples(name, data):
    catalog, events, open_oracle, closed_oracle = setting(name)
    original = data.draw(st.sampled_from(events))
    event = copy.deepcopy(original)
    parent, key = data.draw(st.sampled_from(list(slots(event))))
    action = data.draw(st.sampled_from(["replace", "remove", "add"]))
    if action == "remove":
        del parent[key]
    else:
        parent[data.draw(NAMES) if action == "add" and isinstance(parent, dict) else key] = (
            data.draw(VALUES)
        )
    report = runwire.validate(jsonl([original, event]), catalog, events_only=True)
    assert report.ok == open_oracle.is_valid(event)
    assert (not report.findings) == closed_oracle.is_valid(event)


INTEGER, STRING = {"type": "integer"}, {"type": "string"}
TAGGED = [
    {"properties": {"type": {"const": tag}, "a": INTEGER}, "required": ["type"]}
    for tag in ("a", "text")
]
SCHEMAS = [
    {"properties": {"a": INTEGER}, "required": ["b"]},
    {"items": INTEGER, "minItems": 1, "uniqueItems": True},
    {"type": "array", "prefixItems": [STRING], "items": INTEGER},
    {"type": "array", "contains": STRING},
    {"type": ["object", "null"], "properties": {"a": INTEGER}, "additionalProperties": STRING},
    {
        "type": "object",
        "patternProperties": {"^t": STRING},
        "properties": {"a": {}},
        "additionalProperties": False,
    },
    {
        "allOf": [
            {"properties": {"a": {}}, "additionalProperties": False},
            {"properties": {"b": {}}},
        ]
    },
    {"type": "object", "allOf": [{"properties": {"a": INTEGER}}], "unevaluatedProperties": False},
    {
        "type": "object",
        "anyOf": [{"properties": {"a": INTEGER}}, {"properties": {"b": {}}}],
        "unevaluatedProperties": False,
    },
    {"if": {"required": ["a"]}, "then": {"properties": {"b": STRING}}, "else": {"type": "object"}},
    {"oneOf": [{"type": "number"}, INTEGER]},
    {"oneOf": TAGGED},
    {"anyOf": TAGGED},
    {"type": "object", "oneOf": TAGGED, "required": ["a"]},
    {"anyOf": [STRING, {"type": "array", "items": {"$ref": "#/properties/x"}}]},
    {"not": {"$ref": "#/properties/y"}},
    {"allOf": [{"minimum": 1}, {"minimum": 0, "maximum": 2}], "type": "number"},
    {"enum": [1, "a", None, [], {"a": 1}]},
    {"const": 1, "type": "number"},
    {"dependentRequired": {"a": ["b"]}, "propertyNames": {"maxLength": 1}},
    {"type": "object", "properties": {"a": False}},
]


@pytest.fixture(scope="module")
def keyword_catalog(tmp_path_factory):
    kinds = {
        str(n): {"properties": {"x": s, "y": {"properties": {"a": INTEGER}}}}
        for n, s in enumerate(SCHEMAS)
    }
    return runwire.load_catalog(write_catalog(tmp_path_factory.mktemp("keywords"), kinds))


@pytest.mark.parametrize("kind", range(len(SCHEMAS)))
@given(value=VALUES)
def test_users_keywords_mean_what_the_standard_says(keyword_catalog, kind, value):
    source = json.loads((keyword_catalog.folder / f"kinds/{kind}.json").read_bytes())
    report = runwire.validate(jsonl([{"type": str(kind), "x": value}]), keyword_catalog)
    assert report.ok == reference_validator(source).is_valid({"x": value})
