"""A field gets a drift note exactly when Python bindings put it in the `extra` of an open record.

Each random schema comes with a way to make events for it. Its objects say in their description
whether they are open, which is how the test knows that without asking the model.
"""

import dataclasses
import json
import os
import random

import pytest

import runwire
from runwire_generator import infer
from tests import oracle
from tests.support import jsonl, write_json

SEEDS = range(int(os.environ.get("RUNWIRE_SEEDS", "40")))
STRANGERS = ["color", "weight"]
TAG_VALUES = [["a", "b", "c", "d"], [1, 2, 3, 4], [True, False]]


class Maker:
    """Each method returns a schema, and a function that makes a value for it."""

    def __init__(self, dice):
        self.dice, self.definitions = dice, {}

    def any(self, depth):
        makers = [self.record, self.record, self.union, self.union, self.array, self.tuple]
        makers += [self.map, self.nullable, self.reference, self.told_by_field]
        return self.dice.choice(makers)(depth - 1) if depth > 0 else self.scalar()

    def scalar(self):
        type, value = self.dice.choice([("string", "x"), ("integer", 1), ("boolean", True)])
        return {"type": type}, lambda: value

    def record(self, depth, sorts=("open", "open", "open", "closed", "free")):
        dice = self.dice
        names = dice.sample(["size", "name", "body", "list"], dice.randint(1, 2))
        members = {name: self.any(depth) for name in names}
        sort = dice.choice(sorts)
        required = names[: dice.randint(0, 1)]
        schema = {"type": "object", "description": sort, "required": required}
        schema["properties"] = {name: member[0] for name, member in members.items()}
        if sort != "open":
            schema["additionalProperties"] = sort == "free"
        if dice.random() < 0.2:
            schema["patternProperties"] = {"^x-": {"type": "integer"}}
            members["x-trace"] = None, lambda: 7
        if sort == "open" and dice.random() < 0.25:
            members["note"] = self.any(depth)
            then = {"properties": {"note": members["note"][0]}}
            conditions = [{"if": {"required": names[:1]}, "then": then}]
            schema |= dice.choice([*conditions, {"dependentSchemas": {names[0]: then}}])

        def make():
            kept = [name for name in members if name in required or dice.random() < 0.7]
            strangers = [name for name in STRANGERS if sort != "closed" and dice.random() < 0.25]
            return {name: members[name][1]() for name in kept} | dict.fromkeys(strangers, 0)

        return schema, make

    def union(self, depth):
        dice = self.dice
        values = list(dice.choice(TAG_VALUES))
        groups = [values[:1], values[1:]] if dice.random() < 0.4 else [[v] for v in values[:3]]
        is_optional, has_base = dice.random() < 0.4, dice.random() < 0.3
        branches, makers = [], []
        for group in groups:
            schema, make = self.record(depth, ("open",) if has_base else ("open", "closed", "free"))
            schema["properties"]["via"] = {"enum": group} if len(group) > 1 else {"const": group[0]}
            if not is_optional:
                schema["required"] = [*schema["required"], "via"]
            branches.append(self.defined(schema) if dice.random() < 0.5 else schema)
            makers.append(lambda make=make, group=group: make() | {"via": dice.choice(group)})
        union = {dice.choice(["oneOf", "anyOf"]): branches}
        if not has_base:
            return union, lambda: dice.choice(makers)()
        base = {"type": "object", "properties": {"id": {"type": "integer"}}}
        union = dice.choice([union | base, {"allOf": [self.defined(base), union]}])
        return union, lambda: dice.choice(makers)() | {"id": 1}

    def told_by_field(self, depth):
        branches, makers = [], []
        for key in ("left", "right"):
            schema, make = self.record(depth)
            schema["properties"][key] = {"type": "integer"}
            schema["required"] = [*schema["required"], key]
            branches.append(schema)
            makers.append(lambda make=make, key=key: make() | {key: 1})
        return {"oneOf": branches}, lambda: self.dice.choice(makers)()

    def array(self, depth):
        schema, make = self.any(depth)
        return {"type": "array", "items": schema}, lambda: [make(), make()]

    def tuple(self, depth):
        (first, make_first), (second, make_second) = self.any(depth), self.any(depth)
        schema = {"type": "array", "prefixItems": [first, second]}
        return schema, lambda: [make_first(), make_second()]

    def map(self, depth):
        schema, make = self.any(depth)
        return {"type": "object", "additionalProperties": schema}, lambda: {"key": make()}

    def nullable(self, depth):
        schema, make = self.record(depth)
        return {"anyOf": [schema, {"type": "null"}]}, lambda: self.dice.choice([make(), None])

    def reference(self, depth):
        schema, make = self.any(depth + 1)
        return self.defined(schema), make

    def defined(self, schema):
        self.definitions[name := f"d{len(self.definitions)}"] = schema
        return {"$ref": f"#/$defs/{name}"}


def in_extra(decoded, value, path=""):
    """Yield the pointers of what open records have in `extra`, and no pattern declares."""
    if dataclasses.is_dataclass(decoded):
        if type(decoded).__doc__ == "open":
            yield from (f"{path}/{name}" for name in decoded.extra if not name.startswith("x-"))
        for field in dataclasses.fields(decoded):
            if (wire := field.metadata.get("wire")) in value:
                yield from in_extra(getattr(decoded, field.name), value[wire], f"{path}/{wire}")
    elif isinstance(decoded, list | tuple):
        for index, item in enumerate(decoded):
            yield from in_extra(item, value[index], f"{path}/{index}")
    elif isinstance(decoded, dict):
        for name, member in decoded.items():
            yield from in_extra(member, value[name], f"{path}/{name}")


def notes(events, catalog):
    report = runwire.validate(jsonl(events), catalog, every_occurrence=True)
    assert {finding.rule for finding in report} <= {"unknown-field"}
    return {(finding.line, finding.pointer) for finding in report}


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_drift_is_what_bindings_put_in_extra(tmp_path, seed):
    maker = Maker(dice := random.Random(seed))
    schema, make = dice.choice([maker.record, maker.union])(3)
    document = schema | {"$defs": maker.definitions}
    file = write_json(tmp_path / "events.json", document)
    events = [make() for _ in range(25)]
    assert all(map(oracle.of_schema(document), events))
    catalog = runwire.load_catalog(file)
    decoded = zip(runwire.read(jsonl(events), catalog), events, strict=True)
    expected = {(n, at) for n, pair in enumerate(decoded, 1) for at in in_extra(*pair)}
    assert notes(events, catalog) == expected

    # `infer --extend` adds a field for each of those notes, and changes nothing if there is none.
    (stream := tmp_path / "events.jsonl").write_bytes(jsonl(events))
    infer.extend(catalog, [str(stream)], file, pytest.fail)
    assert notes(events, file) == set()
    assert (json.loads(file.read_bytes()) != document) == bool(expected)
