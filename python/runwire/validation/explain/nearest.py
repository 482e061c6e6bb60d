"""Picks the branches of a union that a value comes nearest to, so that one fault can be named."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from runwire.documents import keywords
from runwire.documents.keywords import json_type
from runwire.documents.nodes import (
    SchemaNode,
    allowed_types,
    allowed_values,
    field_nodes,
    flatten,
    item_nodes,
    rest_nodes,
)
from runwire.model import unions

_DEEPEST = 4
_MOST_MEMBERS = 200
_WRONG_CONSTANT = 100
"""A field with another constant all but rules a branch out. A missing field counts as 1."""


class Outline(NamedTuple):
    """What some nodes demand of a value itself."""

    flat: list[SchemaNode]
    types: set[str]
    values: list[Any] | None
    fields: frozenset[str]
    required: tuple[str, ...]
    unions: list[list[SchemaNode]]
    lists_its_fields: bool


@lru_cache(maxsize=4096)
def outline(*given: SchemaNode) -> Outline:
    flat = flatten(given)
    fields = frozenset(name for node in flat for name in node.fields)
    found = [owner.branches(keyword) for owner, keyword in unions.unions_in(flat)]
    has_rest = any(node.types for node in rest_nodes(flat)) or any(
        "patternProperties" in node.schema for node in flat
    )
    return Outline(
        flat,
        allowed_types(flat),
        allowed_values(flat),
        fields,
        tuple(dict.fromkeys(name for node in flat for name in node.schema.get("required", ()))),
        found,
        bool(fields) and not has_rest,
    )


def alternatives(branches: Sequence[SchemaNode]) -> list[SchemaNode]:
    """Replace each branch that is only a union by the branches of that."""
    found, pending, seen = [], list(branches), set(branches)
    for branch in pending:
        inner = outline(branch)
        is_bare = all(node.asserting <= {*keywords.UNIONS, "type"} for node in inner.flat)
        if (
            is_bare
            and len(inner.unions) == 1
            and all(b.types <= inner.types for b in inner.unions[0])
        ):
            pending += [each for each in inner.unions[0] if each not in seen]
            seen.update(inner.unions[0])
        else:
            found.append(branch)
    return found


def nearest(branches: list[SchemaNode], value: Any) -> list[SchemaNode]:
    """Look at the value itself, and deeper only for as long as several branches tie."""
    for depth in range(1, _DEEPEST + 1):
        if len(branches) < 2:
            break
        distances = [_distance((branch,), value, depth) for branch in branches]
        least = min(distances)
        # A deeper look can still turn a small lead round, but not a wrong constant.
        margin = 1 if depth == 1 else 0
        branches = [b for b, d in zip(branches, distances, strict=True) if d <= least + margin]
    return branches


def _distance(given: tuple[SchemaNode, ...], value: Any, depth: int) -> float:
    demands = outline(*given)
    if demands.values is not None and value not in demands.values:
        return _WRONG_CONSTANT if len(demands.values) == 1 else 1.5
    if json_type(value) not in demands.types:
        return 1
    if not depth:
        return 0
    distance = sum(min(_distance((b,), value, depth) for b in union) for union in demands.unions)
    if isinstance(value, dict):
        distance += sum(name not in value for name in demands.required)
        for name, member in islice(value.items(), _MOST_MEMBERS):
            if applying := field_nodes(demands.flat, name):
                distance += _of_member(tuple(applying), member, depth)
            elif demands.lists_its_fields and not demands.unions:
                distance += 1.25
    elif isinstance(value, list) and (items := tuple(item_nodes(demands.flat))):
        distance += sum(_of_member(items, item, depth) for item in value[:_MOST_MEMBERS])
    return distance


def _of_member(given: tuple[SchemaNode, ...], member: Any, depth: int) -> float:
    """A member that is there but faulty counts for less than one that is missing or strange."""
    distance = _distance(given, member, depth - 1)
    if distance >= _WRONG_CONSTANT:
        return max(distance / 10, 10) if isinstance(member, dict | list) else _WRONG_CONSTANT
    if not distance and outline(*given).values == [member]:
        return -2  # The right constant is the best sign of what was meant.
    return distance / (abs(distance) + 1)
