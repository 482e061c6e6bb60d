"""Seeded changes to random schemas, and a test of whether a writer would write a value.

Nothing here uses runwire's model of a schema, so it can judge that model.
"""

import copy
import json
import random
import re
from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from jsonschema import Draft202012Validator

from tests import random_schemas

Schema = dict[str, Any]
UNIONS = ("oneOf", "anyOf")
_BY_KEY = ("properties", "patternProperties", "dependentSchemas", "definitions")
_BY_INDEX = ("allOf", "prefixItems", *UNIONS)
_SINGLE = ("items", "additionalProperties", "unevaluatedProperties", "contains", "not")
_SINGLE += ("if", "then", "else")
_IMPLIED_TYPES = {
    dict: {"properties", "required", "patternProperties"}
    | {"additionalProperties", "unevaluatedProperties"},
    list: {"items", "prefixItems"},
    str: {"x-extensible-enum"},
}


def versions(dice: random.Random) -> tuple[Schema, Schema]:
    """Return a schema before and after a change or two."""
    first = json.loads(json.dumps(random_schemas.document(dice, 2020)))
    second = copy.deepcopy(first)
    for _ in range(dice.choice([1, 1, 1, 2])):
        _change(dice, second)
    return (first, second) if dice.random() < 0.5 else (second, first)


def _subschemas(schema: Any) -> Iterator[Schema]:
    if not isinstance(schema, dict):
        return
    yield schema
    inner = [schema[keyword] for keyword in _SINGLE if keyword in schema]
    inner += [each for keyword in _BY_INDEX for each in schema.get(keyword, ())]
    inner += [each for keyword in _BY_KEY for each in schema.get(keyword, {}).values()]
    for each in inner:
        yield from _subschemas(each)


def _fresh(dice: random.Random) -> Schema:
    """Return a schema without references, which could make a loop."""
    pool = _subschemas(json.loads(json.dumps(random_schemas.document(dice, 2020))))
    usable = [each for each in pool if not re.search(r"\$ref|\$schema", json.dumps(each))]
    return dice.choice(usable or [{}])


def _change(dice: random.Random, document: Schema) -> None:
    schemas = list(_subschemas(document["allOf"][0])) * 3 + list(_subschemas(document))[1:]
    unions = [(each, keyword) for each in schemas for keyword in UNIONS if keyword in each]
    if unions and dice.random() < 0.5:
        _change_union(dice, *dice.choice(unions))
    elif schemas:
        _change_keywords(dice, dice.choice(schemas))


def _change_union(dice: random.Random, owner: Schema, keyword: str) -> None:
    branches = owner[keyword]
    action = dice.choice(["swap", "add", "duplicate", "vary", "remove", "edit"])
    if action == "swap":
        owner["anyOf" if keyword == "oneOf" else "oneOf"] = owner.pop(keyword)
    elif action == "add":
        branches.append(_fresh(dice))
    elif action == "remove" and len(branches) > 1:
        branches.remove(dice.choice(branches))
    else:
        branch = dice.choice(branches)
        if action != "edit":
            branch = copy.deepcopy(branch)
            branches.append(branch)
        if action != "duplicate" and isinstance(branch, dict):
            _change_keywords(dice, branch)


def _change_keywords(dice: random.Random, schema: Schema) -> None:
    action = dice.choice(["drop", "drop", "merge", "replace", "field", "required", "close"])
    name = dice.choice(random_schemas.NAMES)
    if action == "drop" and schema:
        del schema[dice.choice(list(schema))]
    elif action == "field":
        fields = schema.setdefault("properties", {})
        if fields.pop(name, None) is None:
            fields[name] = _fresh(dice)
    elif action == "required":
        schema["required"] = sorted(set(schema.get("required", ())) ^ {name})
    elif action == "close":
        schema[dice.choice(["additionalProperties", "unevaluatedProperties"])] = False
    else:
        if action == "replace":
            schema.clear()
        schema.update(_fresh(dice))


class _Applied(NamedTuple):
    schema: Schema
    is_conditional: bool


class Writer:
    """Keeps to a schema as docs/evolving.md defines it: it writes only what is declared."""

    def __init__(self, document: Schema) -> None:
        self._document = document
        checker = Draft202012Validator.FORMAT_CHECKER
        self._validator = Draft202012Validator(document, format_checker=checker)

    def accepts(self, value: Any) -> bool:
        return bool(self._validator.is_valid(value))

    def writes(self, value: Any) -> bool:
        return self.accepts(value) and self._is_declared(value, [self._document])

    def _fits(self, value: Any, schema: Any) -> bool:
        return bool(self._validator.evolve(schema=schema).is_valid(value))

    def _readings(self, value: Any, schema: Any, is_conditional: bool) -> list[list[_Applied]]:
        """List the schemas that apply to a value, for each choice of one branch in each union."""
        if not isinstance(schema, dict):
            return [[]]
        always = list(schema.get("allOf", ()))
        if "$ref" in schema:
            always.append(self._document["definitions"][schema["$ref"].rpartition("/")[2]])
        conditional = []
        if "if" in schema:
            conditional.append(schema.get("then" if self._fits(value, schema["if"]) else "else"))
        if isinstance(value, dict):
            conditional += [s for n, s in schema.get("dependentSchemas", {}).items() if n in value]
        factors = [self._readings(value, each, is_conditional) for each in always]
        factors += [self._readings(value, each, True) for each in conditional]
        for keyword in UNIONS:
            if keyword in schema:
                fitting = [each for each in schema[keyword] if self._fits(value, each)]
                factors.append(
                    [r for each in fitting for r in self._readings(value, each, is_conditional)]
                )
        own = _Applied(schema, is_conditional)
        return [[own, *(a for part in parts for a in part)] for parts in product(*factors)]

    def _is_declared(self, value: Any, schemas: list[Any]) -> bool:
        readings = self._readings(value, {"allOf": schemas}, False)
        return any(self._is_declared_by(value, reading) for reading in readings)

    def _is_declared_by(self, value: Any, reading: list[_Applied]) -> bool:
        schemas = [each.schema for each in reading]
        stated = {key for each in reading if not each.is_conditional for key in each.schema}
        implied = tuple(type for type, signs in _IMPLIED_TYPES.items() if stated & signs)
        if implied and not stated & {"type", "enum", "const"} and not isinstance(value, implied):
            return False
        if isinstance(value, dict):
            return all(self._has_member(schemas, *member) for member in value.items())
        if isinstance(value, list):
            return all(self._is_declared(v, _of_item(schemas, n)) for n, v in enumerate(value))
        known = [each for schema in schemas for each in schema.get("x-extensible-enum", ())]
        return not (known and isinstance(value, str)) or value in known

    def _has_member(self, schemas: list[Schema], name: str, value: Any) -> bool:
        declared, others = [], []
        for schema in schemas:
            own = [s for p, s in schema.get("patternProperties", {}).items() if re.search(p, name)]
            own += [s for n, s in schema.get("properties", {}).items() if n == name]
            declared += own
            if not own and "additionalProperties" in schema:
                others.append(schema["additionalProperties"])
        if not (declared or others):
            others = [s["unevaluatedProperties"] for s in schemas if "unevaluatedProperties" in s]
        is_required = any(name in schema.get("required", ()) for schema in schemas)
        has_keys = any("properties" in s or "patternProperties" in s for s in schemas)
        is_map = not has_keys or any(each not in (True, {}) for each in others)
        is_named = bool(declared) or is_required or is_map
        return is_named and self._is_declared(value, declared + others)


def _of_item(schemas: list[Schema], index: int) -> list[Any]:
    prefixes = [(schema, schema.get("prefixItems", [])) for schema in schemas]
    return [p[index] if index < len(p) else s.get("items", True) for s, p in prefixes]
