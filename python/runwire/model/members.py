"""What the schemas of an object say of its members, and those of an array of its items."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from runwire.documents import keywords
from runwire.documents.nodes import (
    SchemaNode,
    allowed_types,
    declared_names,
    field_nodes,
    flatten,
    reachable,
    required_names,
    rest_nodes,
)
from runwire.model import unions
from runwire.model.structural import is_shaping

REST_KEYWORDS = ("additionalProperties", "patternProperties")
GATHERED = "x-runwire-gathered"
"""Marks a union of what several conditions say of one field."""
_CONDITIONAL = ("then", "else", "dependentSchemas")
_MATCH_ANY_KEY = ("", ".*", "^.*", "^")


class Field(NamedTuple):
    nodes: Sequence[SchemaNode]
    required: bool
    is_conditional: bool = False


class Items(NamedTuple):
    prefix: list[list[SchemaNode]]
    least: int
    rest: list[SchemaNode] | None
    """None if there can be no further items."""


def fields(
    flat: Sequence[SchemaNode], decided: Collection[tuple[SchemaNode, str]] = ()
) -> dict[str, Field]:
    """Return the fields of an object. A union that is not `decided` counts as a condition."""
    required = required_names(flat)
    names = declared_names(flat) | required
    found = {name: Field(field_nodes(flat, name), name in required) for name in names}
    added: dict[str, list[SchemaNode]] = {}
    owners: dict[str, SchemaNode] = {}
    for owner in flat:
        for condition in _conditions(owner, decided):
            for name, node in condition.fields.items():
                if node.types and (name not in found or _fills_in(node, found[name])):
                    added.setdefault(name, []).append(node)
                    owners.setdefault(name, owner)
    for name, declared in added.items():
        known = found.get(name)
        union = _any_of(owners[name], name, declared, or_anything=known is not None)
        if known:
            found[name] = known._replace(nodes=[*known.nodes, union])
        else:
            found[name] = Field([union, *rest_nodes(flat)], False, is_conditional=True)
    return found


def given_name(field: Sequence[SchemaNode]) -> str | None:
    """Return the `x-name` of a field. At the root of a file, one names a class instead."""
    return field[0].schema.get("x-name") if field and field[0].origin.pointer else None


def _conditions(owner: SchemaNode, decided: Collection[tuple[SchemaNode, str]]) -> list[SchemaNode]:
    starts = list(owner.children(_CONDITIONAL))
    for union in unions.unions_in([owner]):
        starts += () if union in decided else unions.object_branches(*union)
    return reachable(starts, keywords.ADDING)


def _fills_in(conditional: SchemaNode, field: Field) -> bool:
    """Tell whether a condition gives fields to an object that has none otherwise."""
    has_fields = any(node.fields for node in flatten([conditional]))
    return has_fields and not any(map(is_shaping, field.nodes))


def _any_of(
    owner: SchemaNode, name: str, declared: list[SchemaNode], *, or_anything: bool
) -> SchemaNode:
    """Return one node for the same branches each time, or a recursive type would never close."""
    if not declared[1:] and not or_anything:
        return declared[0]
    origin = owner.origin.child("properties", name)
    branches = [*declared, *[SchemaNode(origin, {})] * or_anything]
    new = SchemaNode(origin, {"anyOf": branches, GATHERED: True})
    union: SchemaNode = owner.memo.setdefault((GATHERED, or_anything, *declared), new)
    return union


def rest(flat: Sequence[SchemaNode]) -> list[SchemaNode]:
    """Return the nodes that apply to every member which is no field."""
    found = rest_nodes(flat)
    found += [patterned_rest(node) for node in flat if "patternProperties" in node.schema]
    return found or _unevaluated(flat, "unevaluatedProperties")


def patterned_rest(node: SchemaNode) -> SchemaNode:
    """Any of the patterns' schemas may apply to a member, as not every language can match keys."""
    if "rest" not in node.memo:
        origin, patterns = node.origin.child("patternProperties"), node.schema["patternProperties"]
        branches = [*patterns.values()]
        if patterns.keys().isdisjoint(_MATCH_ANY_KEY):
            branches.append(node.schema.get("additionalProperties", SchemaNode(origin, {})))
        node.memo["rest"] = SchemaNode(origin, {"anyOf": branches})
    found: SchemaNode = node.memo["rest"]
    return found


def _unevaluated(flat: Sequence[SchemaNode], keyword: str) -> list[SchemaNode]:
    """Return what applies to the rest, unless it depends on the value what is evaluated."""
    limits = [node.child(keyword) for node in flat if keyword in node.schema]
    varying = ("if", "dependentSchemas", "contains", *keywords.UNIONS)
    return [] if limits[1:] or any(k in node.schema for node in flat for k in varying) else limits


def is_closed(flat: Sequence[SchemaNode]) -> bool:
    """Tell whether an object can have no member but its fields."""
    limits = rest(flat)
    if not limits and not any("if" in node.schema for node in flat):
        limits = [
            node.child(k) for node in flat for k in node.schema if k == "unevaluatedProperties"
        ]
    return not allowed_types(limits)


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
