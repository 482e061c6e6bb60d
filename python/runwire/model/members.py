"""What the schemas of an object say of its members, and those of an array of its items.

    {"properties": {"method": {...}},                    method   a field
     "if": {...},
     "then": {"properties": {"card": Card}},             card     a conditional field
     "patternProperties": {"^x-": {...}}}                x-trace  no field, but a pattern's

Each function takes flat nodes, as `flatten` gives them.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from runwire.documents import keywords
from runwire.documents.nodes import (
    ANYTHING,
    Nodes,
    SchemaNode,
    allowed_types,
    as_node,
    declared_names,
    field_nodes,
    flatten,
    per_node,
    reachable,
    required_names,
    rest_nodes,
)
from runwire.documents.validators import matcher
from runwire.model import unions
from runwire.model.structural import is_shaping

REST_KEYWORDS = ("additionalProperties", "patternProperties")
GATHERED = "x-runwire-gathered"
"""Marks a union of what several conditions say of one field."""
_CONDITIONAL = ("then", "else", "dependentSchemas")
_HOLDS_CONDITIONS = frozenset([*_CONDITIONAL, *keywords.UNIONS])
_MATCH_ANY_KEY = ("", ".*", "^.*", "^")


class Field(NamedTuple):
    """A member that an object's schemas name, with the nodes that give it its type."""

    nodes: Sequence[SchemaNode]
    required: bool
    is_conditional: bool = False
    """Only a condition declares it, so a value that does not fit the nodes can be valid."""


class Filling(NamedTuple):
    """The fields that a condition gives to a member which is otherwise free-form."""

    test: SchemaNode
    """What the object must fit for this to apply."""
    node: SchemaNode


class Items(NamedTuple):
    """The items of an array: those at fixed places, as in a tuple, and the rest."""

    prefix: list[list[SchemaNode]]
    least: int
    """How many of the prefix are required."""
    rest: list[SchemaNode] | None
    """None if there can be no further items."""


def applying(flat: Sequence[SchemaNode], name: str) -> Nodes:
    """Return the nodes that always apply to a member: as a field, by a pattern, or as another."""
    declared: list[SchemaNode] = []
    others: list[SchemaNode] = []
    for node in flat:
        schema = node.schema
        count = len(declared)
        if name in schema.get("properties", ()):
            declared.append(schema["properties"][name])
        if "patternProperties" in schema:
            patterns = schema["patternProperties"].items()
            declared += (each for pattern, each in patterns if matcher(pattern)(name))
        if len(declared) == count and "additionalProperties" in schema:
            others.append(schema["additionalProperties"])
    if len(declared) > 1:  # What says something goes first, as the first gives the origin.
        declared.sort(key=lambda node: not node.schema)
    return (*declared, *others)


def conditions(owner: SchemaNode) -> list[SchemaNode]:
    """Return the schemas inside one that may apply to the same object. Its unions count too."""
    if _HOLDS_CONDITIONS.isdisjoint(owner.schema):
        return []
    starts = list(owner.children(_CONDITIONAL))
    for union in unions.unions_in([owner]):
        starts += unions.object_branches(*union)
    return reachable(starts, keywords.ADDING)


def typed_fields(flat: Sequence[SchemaNode]) -> dict[str, Field]:
    """Return the fields of an object, with those that only a condition declares."""
    required = required_names(flat)
    names = declared_names(flat) | required
    found = {name: Field(field_nodes(flat, name), name in required) for name in names}
    added: dict[str, list[SchemaNode]] = {}
    owners: dict[str, SchemaNode] = {}
    for owner in flat:
        for condition in conditions(owner):
            for name, node in condition.fields.items():
                if node.types and (name not in found or _fills_in(node, found[name])):
                    added.setdefault(name, []).append(node)
                    owners.setdefault(name, owner)
    for name, declared in added.items():
        known = found.get(name)
        union = _any_of(owners[name], name, (*declared,), known is not None)
        if known:
            found[name] = known._replace(nodes=[*known.nodes, union])
        else:
            found[name] = Field([union, *rest_nodes(flat)], False, is_conditional=True)
    if added:
        for name in _tested_names(flat):
            found.setdefault(name, Field([ANYTHING], False, is_conditional=True))
    return found


def fillings(flat: Sequence[SchemaNode]) -> dict[str, list[Filling]]:
    """Return those of each field, as for `data` in `if type is "a" then data is A`."""
    declared = declared_names(flat)
    found: dict[str, list[Filling]] = {}
    for test, outcome in _outcomes(flat, ()):
        for name, node in outcome.fields.items():
            if name in declared and _fills_in(node, Field(field_nodes(flat, name), False)):
                found.setdefault(name, []).append(Filling(test, node))
    return found


def _outcomes(flat: Sequence[SchemaNode], tests: Nodes) -> Iterator[tuple[SchemaNode, SchemaNode]]:
    """Yield what is in each `then` and `else`, after the test that leads to it."""
    for owner in flat:
        for keyword in ("then", "else"):
            if "if" in owner.schema and keyword in owner.schema:
                own = owner.child("if")
                way = (*tests, own if keyword == "then" else SchemaNode(own.origin, {"not": own}))
                test, inside = as_node(way), flatten([owner.child(keyword)])
                yield from ((test, node) for node in inside)
                yield from _outcomes(inside, way)


def _tested_names(flat: Sequence[SchemaNode]) -> list[str]:
    """Return the fields that an `if` asks about. It says nothing of what else they can be."""
    tests = flatten(node.child("if") for node in flat if "if" in node.schema)
    return [name for node in tests for name in node.fields]


def given_name(field: Sequence[SchemaNode]) -> str | None:
    """Return the `x-name` of a field. At the root of a file, one names a class instead."""
    return field[0].schema.get("x-name") if field and field[0].origin.pointer else None


def _fills_in(conditional: SchemaNode, field: Field) -> bool:
    """Tell whether a condition gives fields to an object that has none otherwise."""
    has_fields = any(node.fields for node in flatten([conditional]))
    return has_fields and not any(map(is_shaping, field.nodes))


@per_node
def _any_of(owner: SchemaNode, name: str, declared: Nodes, or_anything: bool) -> SchemaNode:
    """Return one node for the same branches each time, or a recursive type would never close."""
    if len(declared) == 1 and not or_anything:
        return declared[0]
    origin = owner.origin.child("properties", name)
    branches = [*declared, SchemaNode(origin, {})] if or_anything else [*declared]
    return SchemaNode(origin, {"anyOf": branches, GATHERED: True})


def typed_rest(flat: Sequence[SchemaNode]) -> list[SchemaNode]:
    """Return nodes that every member which is no field fits, whatever its key."""
    found = rest_nodes(flat)
    found += [patterned_rest(node) for node in flat if "patternProperties" in node.schema]
    return found or _unevaluated(flat, "unevaluatedProperties")


@per_node
def patterned_rest(node: SchemaNode) -> SchemaNode:
    """Any of the patterns' schemas may apply to a member, as not every language can match keys."""
    origin, patterns = node.origin.child("patternProperties"), node.schema["patternProperties"]
    branches = [*patterns.values()]
    if patterns.keys().isdisjoint(_MATCH_ANY_KEY):
        branches.append(node.schema.get("additionalProperties", SchemaNode(origin, {})))
    return SchemaNode(origin, {"anyOf": branches})


def _unevaluated(flat: Sequence[SchemaNode], keyword: str) -> list[SchemaNode]:
    """Return what applies to the rest, unless it depends on the value what is evaluated."""
    limits = [node.child(keyword) for node in flat if keyword in node.schema]
    if len(limits) != 1:
        return []
    varying = ("if", "dependentSchemas", "contains", *keywords.UNIONS)
    return [] if any(k in node.whole.schema for node in flat for k in varying) else limits


def items(flat: Sequence[SchemaNode]) -> Items:
    def at(index: int) -> list[SchemaNode]:
        lists = (
            node.branches("prefixItems")[index:] or [*node.children(["items"])] for node in flat
        )
        return [each[0] for each in lists if each]

    length = max((len(node.branches("prefixItems")) for node in flat), default=0)
    most = min(
        (node.schema["maxItems"] for node in flat if "maxItems" in node.schema), default=None
    )
    prefix: list[list[SchemaNode]] = []
    while len(prefix) < length and len(prefix) != most and allowed_types(at(len(prefix))):
        prefix.append(at(len(prefix)))
    further = at(len(prefix)) or _unevaluated(flat, "unevaluatedItems")
    least = int(max((node.schema.get("minItems", 0) for node in flat), default=0))
    is_full = len(prefix) == most or not allowed_types(further)
    return Items(prefix, min(least, len(prefix)), None if is_full else further)
