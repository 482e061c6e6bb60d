"""`readOnly` and `writeOnly` fields are optional in OpenAPI 3.0."""

import itertools
import json
import random

import pytest
from jsonschema import Draft4Validator

import runwire
from runwire.bindings.codec import dump
from tests.support import cli, jsonl, record, verdicts, write_json

INTEGER = {"type": "integer"}
READ, WRITE = INTEGER | {"readOnly": True}, INTEGER | {"writeOnly": True}
HEADS = {
    "2.0": {"swagger": "2.0"},
    "3.0": {"openapi": "3.0.3"},
    "3.1": {"openapi": "3.1.0"},
    "plain": {},
}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


SHARED = {
    "Id": READ,
    "Plain": INTEGER,
    "Stored": record(id=READ),
    "HasId": {"required": ["id"]},
}


@pytest.fixture
def api(tmp_path):
    def write(event, version="3.0", **others):
        schemas = {"Event": event, **SHARED, **others}
        file = write_json(
            tmp_path / "a.json", HEADS[version] | {"components": {"schemas": schemas}}
        )
        return f"{file}#/components/schemas/Event"

    return write


def tagged(name, required=(), **fields):
    return record(["type", *required], type={"enum": [name]}, **fields)


@pytest.mark.parametrize(
    ("version", "expected"),
    [
        ("3.0", [True, True, False, False]),
        ("2.0", [True, False, False, False]),
        ("3.1", [False] * 4),
        ("plain", [False] * 4),
    ],
)
def test_which_markers_count(api, version, expected):
    catalog = api(record("rwn", r=READ, w=WRITE, n=INTEGER | {"readOnly": False}), version)
    events = [{"w": 1, "n": 1}, {"r": 1, "n": 1}, {"r": 1, "w": 1}, {"r": "", "w": 1, "n": 1}]
    assert verdicts(catalog, events) == expected


@pytest.mark.parametrize(
    "event",
    [
        record(["id"], id=ref("Id")),
        record(["id"], id={"allOf": [ref("Id")]}),
        record(["id"], id={"allOf": [ref("Id")], "nullable": True}),
        record(["id"], id={"allOf": [ref("Plain"), {"writeOnly": True}]}),
        record(["id"], id={**ref("Plain"), "readOnly": True}),
        {"allOf": [ref("Stored")], "required": ["id"]},
        {"allOf": [ref("Stored"), ref("HasId")]},
        {"allOf": [ref("HasId"), ref("Stored")], "nullable": True},
        {"allOf": [ref("Stored"), {"anyOf": [ref("HasId"), {"required": ["other"]}]}]},
        {**record(id=READ), "oneOf": [ref("HasId"), {"required": ["other"]}]},
        {"required": ["id"], "anyOf": [ref("Stored"), record(id=WRITE)]},
    ],
)
def test_the_marker_and_the_requirement_may_be_apart(api, event):
    assert verdicts(api(event), [{}, {"id": 1}, {"id": ""}]) == [True, True, False]


def test_two_schemas_of_one_nested_field(api):
    parts = [record(all={"items": ref(name)}) for name in ("Stored", "HasId")]
    events = [{"all": [{}]}, {"all": [{"id": ""}]}]
    assert verdicts(api({"allOf": parts}), events) == [True, False]


def test_a_recursive_schema(api):
    catalog = api(record(["id", "n"], id=READ, n=INTEGER, next=ref("Event")))
    assert verdicts(catalog, [{"n": 1, "next": {"n": 2}}, {"n": 1, "next": {}}]) == [True, False]


@pytest.mark.parametrize("order", [1, -1])
def test_a_shared_schema_stays_as_it_is_for_its_other_users(api, tmp_path, order):
    fields = [("loose", {"allOf": [ref("Stored"), ref("Base")]}), ("strict", ref("Base"))]
    catalog = api(record(**dict(fields[::order])), Base=record(["id"], id=INTEGER))
    good = [{"loose": {}}, {"strict": {"id": 1}}]
    assert verdicts(catalog, [*good, {"strict": {}}]) == [True, True, False]
    assert [json.loads(dump(event)) for event in runwire.read(jsonl(good), catalog)] == good


def test_a_branch_without_the_marker_still_requires_the_field(api):
    catalog = api({"required": ["id"], "oneOf": [tagged("a", id=READ), tagged("b", id=INTEGER)]})
    events = [{"type": "a"}, {"type": "b", "id": 1}, {"type": "b"}]
    assert verdicts(catalog, events) == [True, True, False]
    assert list(runwire.load_catalog(catalog).kinds) == ["a", "b"]


def test_one_of_refuses_only_what_fits_two_branches_as_written(api):
    branches = [record(["id"], id=READ), record(["name"], name=INTEGER)]
    catalog = api({"oneOf": branches})
    good = [{}, {"id": 1}, {"name": 1}]
    assert verdicts(catalog, [*good, {"id": 1, "name": 1}]) == [True, True, True, False]
    assert [json.loads(dump(event)) for event in runwire.read(jsonl(good), catalog)] == good
    assert cli("diff", catalog, catalog).returncode == 0


def test_a_test_for_the_field_is_left_alone(api):
    catalog = api({**record(id=READ), "not": ref("HasId")})
    assert verdicts(catalog, [{}, {"id": 1}]) == [True, False]


def random_schema(rng, depth):
    names = rng.sample("abc", rng.randrange(3))
    schema = {"properties": {name: rng.choice([INTEGER, READ, WRITE]) for name in names}}
    if rng.random() < 0.6:
        schema["required"] = rng.sample("abc", rng.randrange(1, 3))
    if depth > 0 and rng.random() < 0.7:
        keyword = rng.choice(["allOf", "anyOf", "oneOf"])
        schema[keyword] = [random_schema(rng, depth - 1) for _ in range(2)]
    return schema


@pytest.mark.parametrize("seed", range(100))
def test_only_the_absence_of_a_marked_field_is_newly_valid(api, seed):
    schema = {"type": "object", **random_schema(random.Random(seed), 2)}
    text = json.dumps(schema)
    marked = {n for n in "abc" for m in (READ, WRITE) if f'"{n}": {json.dumps(m)}' in text}
    subsets = [names for size in range(4) for names in itertools.combinations("abc", size)]
    events = [dict.fromkeys(names, 1) for names in subsets]
    for event, is_valid in zip(events, verdicts(api(schema), events), strict=True):
        as_written = Draft4Validator(schema).is_valid(event)
        if as_written or marked <= event.keys():
            assert is_valid == as_written, event
