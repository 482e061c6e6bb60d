"""Splits what some schemas allow into alternatives, each of one JSON type and with no union left.

`{"required": ["id"], "oneOf": [A, B, {"type": "null"}]}` has three: A with `id`, B with `id`, and
null. Only what bears on types is read, so together they may allow more than the schemas, but never
less. That is why a binding takes every valid document.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import NamedTuple

from runwire.documents import keywords
from runwire.documents.nodes import (
    ALL_TYPES,
    SchemaNode,
    allowed_types,
    declared_names,
    flatten,
    reachable,
)
from runwire.model import members, unions
from runwire.model.structural import is_shaping, shapes_by_itself, tells_types, type_source

_MOST_COMBINATIONS = 32
_MOST_VARIANTS = 1000
"""Past these a union is not multiplied out, and the fields of its branches become optional."""
_STRUCTURE = ("$ref", "properties", "items", "prefixItems", *members.REST_KEYWORDS)

Decided = frozenset[tuple[SchemaNode, str]]


class Place(NamedTuple):
    """The schemas that apply to a value, without those that add nothing to its type."""

    nodes: tuple[SchemaNode, ...]
    types: frozenset[str]


@dataclass(frozen=True, eq=False)
class Alternative:
    type: str
    """A JSON type, or `any`."""
    flat: Sequence[SchemaNode]
    via: tuple[Place, ...]
    """The place that was split, and then each definition that a branch only refers to."""
    trail: tuple[SchemaNode, ...] = ()
    """The branches taken since the last of those."""
    decided: Decided = frozenset()
    is_implied: bool = False
    """No schema states the type, so values of other types are valid too."""

    @cached_property
    def shaping(self) -> list[SchemaNode]:
        return [node for node in self.flat if shapes_by_itself(node)]

    @cached_property
    def identity(self) -> tuple[str, frozenset[SchemaNode]]:
        return self.type, frozenset(self.shaping or self.flat[:1])

    @cached_property
    def fields(self) -> dict[str, members.Field]:
        return members.fields(self.shaping, self.decided)

    @cached_property
    def node(self) -> SchemaNode:
        """All of its schemas in one, without the unions that it is a branch of."""
        own = (
            p.without(*(k for owner, k in self.decided if owner is p)) if self.decided else p
            for p in self.flat
        )
        return SchemaNode(self.flat[0].origin, {"allOf": list(own)})


class Splitter:
    def __init__(
        self, original: Callable[[SchemaNode], SchemaNode], joined: Collection[str]
    ) -> None:
        """`joined` are the fields of a flat envelope, which even a closed kind has."""
        self._original, self._joined = original, joined
        self._known: dict[Place, list[Alternative]] = {}

    def place(self, given: Sequence[SchemaNode], types: frozenset[str] = ALL_TYPES) -> Place:
        found = list(dict.fromkeys(self._original(type_source(node)) for node in given))
        kept = list(filter(is_shaping, found))
        if kept[1:]:
            included = {each for node in kept for each in _brought_in(node)}
            kept = [node for node in kept if node not in included]
        kept = kept or [node for node in found if node.types != ALL_TYPES][:1] or found[:1]
        return Place(tuple(kept), types.intersection(*(node.types for node in given)))

    def split(self, at: Place) -> list[Alternative]:
        if at not in self._known:
            found: dict[object, Alternative] = {}
            for each in self._split(at, at.nodes, at.types, frozenset(), ()):
                # Where one branch states the type and its twin does not, the looser one counts.
                if found.setdefault(each.identity, each).is_implied < each.is_implied:
                    found[each.identity] = each
            self._known[at] = list(found.values())
        return self._known[at]

    def split_whole(self, at: Place) -> list[Alternative]:
        """Return the alternatives of a place as its schemas have them, wherever it is used."""
        return self.split(self.place(at.nodes))

    def _split(
        self,
        at: Place,
        given: Sequence[SchemaNode],
        types: frozenset[str],
        decided: Decided,
        trail: tuple[SchemaNode, ...],
    ) -> Iterator[Alternative]:
        flat = flatten(given)
        types = types.intersection(allowed_types(flat))
        union = _next_union(flat, types, decided) if types else None
        if union is None:
            plain = Alternative("any", flat, (at,), trail, decided)
            yield from _by_type(plain, types, self._joined)
            return
        owner, keyword = union
        branches = _branches(owner, keyword)
        if keyword == "oneOf" and sum(map(_is_only_of_objects, branches)) > 1:
            types &= {"object"}  # Any other value would match all of those.
        beside = [node.without(keyword) if node is owner else node for node in flat]
        beside = [] if keyword == "if" else list(filter(shapes_by_itself, beside))
        for branch in branches:
            if not decided and all(_adds_nothing(node, branch) for node in beside):
                yield from self._of_branch(at, owner, branch, types)
            else:
                yield from self._split(
                    at, [branch, *given], types, decided | {union}, (*trail, branch)
                )

    def _of_branch(
        self, at: Place, owner: SchemaNode, branch: SchemaNode, types: frozenset[str]
    ) -> Iterator[Alternative]:
        is_inline = type_source(branch) is branch and members.GATHERED not in owner.schema
        for each in self.split(self.place([branch], types)):
            is_own = is_inline and not each.via[1:]
            trail = (branch, *each.trail) if is_own else each.trail
            yield replace(each, via=(at, *each.via[is_inline:]), trail=trail)


def _brought_in(node: SchemaNode) -> list[SchemaNode]:
    return reachable(node.conjuncts, ("$ref", "allOf"))


def _branches(owner: SchemaNode, keyword: str) -> list[SchemaNode]:
    return [*owner.children(("then", "else"))] if keyword == "if" else owner.branches(keyword)


def _next_union(
    flat: list[SchemaNode], types: frozenset[str], decided: Decided
) -> tuple[SchemaNode, str] | None:
    found = [union for union in unions.unions_in(flat) if tells_types(*union)]
    shaping = list(filter(shapes_by_itself, flat))
    if not found:
        is_switch = len(shaping) == 1 and _is_type_switch(shaping[0])
        return (shaping[0], "if") if is_switch and not decided else None
    found = [u for u in found if u not in decided and not _only_constrains(*u, flat, types)]
    is_alone = not decided and len(found) == len(shaping) == 1 and not shaping[0].fields
    so_far = prod(len(_branches(*union)) for union in decided)
    for union in found:
        count = sum(map(width, union[0].branches(union[1])))
        is_nested = not decided or union[0] in flatten(_chosen(flat, decided))
        if is_alone or count * so_far <= (_MOST_VARIANTS if is_nested else _MOST_COMBINATIONS):
            return union
    return None


def _chosen(flat: list[SchemaNode], decided: Decided) -> Iterable[SchemaNode]:
    return (branch for union in decided for branch in _branches(*union) if branch.own in flat)


def width(node: SchemaNode) -> int:
    """Count the alternatives that multiplying out would give."""
    if "width" not in node.memo:
        found = (u for u in unions.unions_in(flatten([node])) if tells_types(*u))
        node.memo["width"] = prod(sum(map(width, owner.branches(k))) for owner, k in found)
    return int(node.memo["width"])


def _is_type_switch(node: SchemaNode) -> bool:
    """Tell whether `then` and `else` say all that is said, and for more than objects."""
    sides = _branches(node, "if")
    return (
        "if" in node.schema
        and len(sides) == 2
        and not shapes_by_itself(node.without("then", "else"))
        and all(side.types != ALL_TYPES for side in sides)
        and any(side.types != {"object"} for side in sides)
    )


def _only_constrains(
    owner: SchemaNode, keyword: str, flat: list[SchemaNode], types: frozenset[str]
) -> bool:
    """Tell whether a union just says which of an object's known fields go together."""
    known = declared_names(flat).keys()
    branches = owner.branches(keyword)
    if not known or any(b.types != ALL_TYPES and b.types & types - {"object"} for b in branches):
        return False
    for node in reachable(branches, keywords.IN_PLACE):
        if keywords.UNKNOWN_VARIANT in node.schema or not node.fields.keys() <= known:
            return False
        if any(k in field.schema for field in node.fields.values() for k in _STRUCTURE):
            return False
    return unions.find_tag(owner, keyword) is None


def _is_only_of_objects(branch: SchemaNode) -> bool:
    return all(node.asserting <= keywords.IMPLYING["object"] for node in flatten([branch]))


def _adds_nothing(beside: SchemaNode, branch: SchemaNode) -> bool:
    """Tell whether a branch restates what stands beside its union, as in much OpenAPI."""
    if shapes_by_itself(beside.without("properties", "required")):
        return False
    own = members.fields(flatten([branch]), ())
    return all(
        name in own and own[name].nodes and not own[name].is_conditional and not is_shaping(node)
        for name, node in beside.fields.items()
    ) and all(name in own and own[name].required for name in beside.schema.get("required", ()))


def _by_type(
    plain: Alternative, types: frozenset[str], joined: Collection[str]
) -> Iterator[Alternative]:
    names = [name for name in keywords.TYPES if name in types]
    if types == ALL_TYPES:
        used = {keyword for node in plain.flat for keyword in node.schema}
        used |= {"properties"} if plain.fields else set()  # A condition may be all that has any.
        names = [name for name, signs in keywords.IMPLYING.items() if used & signs] or ["any"]
    elif "number" in types and "integer" in types:
        names.remove("integer")
    for name in names:
        each = replace(plain, type=name, is_implied=types == ALL_TYPES)
        if name != "object" or _is_possible(each, joined):
            yield each
        elif each.is_implied:
            yield plain


def _is_possible(record: Alternative, joined: Collection[str]) -> bool:
    required = (f.nodes for name, f in record.fields.items() if f.required and name not in joined)
    return all(allowed_types(flatten(given)) for given in required)
