"""Spells out what some schemas allow as cases: each of one JSON type, with no union left.

`{"required": ["id"], "oneOf": [A, B, {"type": "null"}]}` has three: A with `id`, B with `id`, and
null. Unlike shapes and the alternatives of bindings, cases lose nothing: whatever is no type,
value, field or item stays on as a limit. `diff`, samples and the reference read schemas so.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from runwire.documents import keywords
from runwire.documents.nodes import (
    ALL_TYPES,
    SchemaNode,
    allowed_types,
    declared_names,
    flatten,
    listed_values,
    required_names,
)
from runwire.documents.origins import Origin
from runwire.documents.validators import matcher
from runwire.model import members, unions
from runwire.model.alternatives import width
from runwire.model.structural import tells_types

Nodes: TypeAlias = tuple[SchemaNode, ...]
"""The schemas that all apply to one value. With none, it can be anything."""

NOWHERE = Origin("")
NOTHING: Nodes = (SchemaNode(NOWHERE, {"type": []}),)
_ANYTHING = SchemaNode(NOWHERE, {})
_MOST_OPTIONS = 2000
"""A union that would multiply out to more than this stays a limit."""
_NO_LIMITS = {"prefixItems", "patternProperties", "then", "else"}


@dataclass(frozen=True, eq=False)
class Case:
    type: str
    flat: Sequence[SchemaNode]
    trail: tuple[SchemaNode, ...] = ()
    """The branches that were taken to get here."""
    is_exclusive: bool = False
    """It is of a `oneOf`, so a value must not fit another as well."""
    is_meant: bool = True
    """False for the types that pass only because a schema with `properties` has no `type`."""
    is_any: bool = False
    """It is one of the types of a schema that says nothing of types."""

    @property
    def origin(self) -> Origin:
        own = (node.origin for node in self.flat if node.asserting)
        return next(own, self.flat[0].origin)

    @cached_property
    def is_unknown(self) -> bool:
        """Whether this is the branch that `x-extensible` adds, which no writer writes."""
        return any(keywords.UNKNOWN_VARIANT in node.schema for node in self.flat)

    @cached_property
    def values(self) -> list[Any] | None:
        """The values that are listed, in a closed list or an open one."""
        own, is_closed = listed_values(self.flat, self.type)
        return own if own or is_closed else None

    @cached_property
    def is_closed_list(self) -> bool:
        return any("enum" in node.schema or "const" in node.schema for node in self.flat)

    @cached_property
    def limits(self) -> list[tuple[str, SchemaNode]]:
        """Each other keyword, as a schema of its own."""
        known = keywords.CONSTRAINTS[self.type]
        return [
            (keyword, _alone(node, keyword))
            for node in self.flat
            for keyword in node.schema
            if keyword in known and keyword not in _NO_LIMITS
        ]

    @cached_property
    def fields(self) -> dict[str, Nodes]:
        return {n: self._member(n) for n in declared_names(self.flat) | self.required}

    @cached_property
    def required(self) -> dict[str, None]:
        return required_names(self.flat)

    @cached_property
    def constants(self) -> dict[str, frozenset[str]]:
        """The fields that can hold only some listed tags."""
        found = ((name, _tags(nodes)) for name, nodes in self.fields.items())
        return {name: values for name, values in found if values}

    @cached_property
    def patterns(self) -> dict[str, Nodes]:
        found: dict[str, Nodes] = {}
        for node in self.flat:
            for pattern, schema in node.schema.get("patternProperties", {}).items():
                found[pattern] = (*found.get(pattern, ()), schema)
        return found

    @cached_property
    def rest(self) -> Nodes:
        """What applies to a member that is no field, and that no pattern matches."""
        for keyword in ("additionalProperties", "unevaluatedProperties"):
            if found := tuple(p.child(keyword) for p in self.flat if keyword in p.schema):
                return found
        return ()

    @cached_property
    def is_closed(self) -> bool:
        return not allowed_types(self.rest)

    @cached_property
    def is_map(self) -> bool:
        """Whether it declares members beyond its fields. `additionalProperties: true` does not."""
        is_typed = any(node.asserting for node in self.rest)
        has_keys = self.patterns or any("properties" in node.schema for node in self.flat)
        return not self.is_closed and (is_typed or not has_keys)

    @property
    def has_only_fields(self) -> bool:
        """Whether no map, pattern or condition lets a writer write other members."""
        is_conditional = any(keyword in keywords.IN_PLACE for keyword, _ in self.limits)
        return not (self.is_map or self.patterns or is_conditional)

    @cached_property
    def items(self) -> members.Items:
        return members.items(self.flat)

    def member(self, name: str) -> Nodes:
        return self.fields[name] if name in self.fields else self._member(name) or self.rest

    def item(self, index: int) -> Nodes:
        prefix, _, rest = self.items
        return (*prefix[index],) if index < len(prefix) else NOTHING if rest is None else (*rest,)

    def apart_from(self, dropped: SchemaNode) -> Nodes:
        """Return its schemas, but for one of its limits."""
        return tuple(
            without(node, *dropped.schema) if dropped.whole is node else node for node in self.flat
        )

    def _member(self, name: str) -> Nodes:
        declared: list[SchemaNode] = []
        others: list[SchemaNode] = []
        for node in self.flat:
            own = [node.fields[name]] if name in node.fields else []
            if patterns := node.schema.get("patternProperties"):
                own += (schema for pattern, schema in patterns.items() if matcher(pattern)(name))
            declared += own
            if not own and "additionalProperties" in node.schema:
                others.append(node.child("additionalProperties"))
        # What says something goes first, so that they have the origin of their own schema.
        return (*sorted(declared, key=lambda node: not node.schema), *others)


def cases_of(nodes: Nodes) -> list[Case]:
    memo = (nodes[0] if nodes else _ANYTHING).memo
    if ("cases", nodes) not in memo:
        found: dict[object, Case] = {}
        for each in _split(nodes or (_ANYTHING,), (), False, _MOST_OPTIONS):
            found.setdefault((each.type, frozenset(p for p in each.flat if p.asserting)), each)
        memo["cases", nodes] = list(found.values())
    known: list[Case] = memo["cases", nodes]
    return known


def written_cases(nodes: Nodes) -> list[Case]:
    """Return the cases that a writer who keeps to the schema uses."""
    return [each for each in cases_of(nodes) if each.is_meant and not each.is_unknown]


def as_node(nodes: Sequence[SchemaNode]) -> SchemaNode:
    return SchemaNode(
        nodes[0].origin if nodes else NOWHERE, {"allOf": list(nodes)} if nodes else {}
    )


def note(nodes: Sequence[SchemaNode], keyword: str) -> SchemaNode | None:
    """Return the nearest schema with an annotation, through references but not into unions."""
    return next((node for node in flatten(nodes) if keyword in node.schema), None)


def is_deprecated(nodes: Sequence[SchemaNode]) -> bool:
    found = note(nodes, "deprecated")
    return bool(found and found.schema["deprecated"] is True)


def _split(
    given: Sequence[SchemaNode], trail: tuple[SchemaNode, ...], is_exclusive: bool, room: float
) -> Iterator[Case]:
    flat = flatten(given)
    types = allowed_types(flat)
    found = [union for union in unions.unions_in(flat) if tells_types(*union)] if types else []
    for owner, keyword in found:
        branches = owner.branches(keyword)
        if sum(map(width, branches)) > max(room, 4 * len(branches) * (not trail)):
            continue
        beside = [without(node, keyword) if node is owner else node for node in flat]
        # Unions beside this one multiply with it. Those inside its branches only add up.
        left = room / len(branches) if found[1:] else room
        for branch in branches:
            yield from _split(
                [branch, *beside], (*trail, branch), is_exclusive or keyword == "oneOf", left
            )
        return
    yield from _by_type(flat, types, trail, is_exclusive)


def _by_type(
    flat: list[SchemaNode], types: set[str], trail: tuple[SchemaNode, ...], is_exclusive: bool
) -> Iterator[Case]:
    meant, is_any = types, False
    if types == ALL_TYPES:
        used = {keyword for node in flat for keyword in node.schema}
        meant = {name for name, signs in keywords.IMPLYING.items() if used & signs}
        meant, is_any = meant or types, not meant
    for name in keywords.TYPES:
        if name in types and not (name == "integer" and "number" in types):
            each = Case(name, flat, trail, is_exclusive, name in meant, is_any)
            is_merged = name == "object" and flat[1:]
            if not is_merged or all(_is_possible(each.fields[n]) for n in each.required):
                yield each


def _is_possible(nodes: Nodes) -> bool:
    return bool(allowed_types(flatten(nodes) if nodes[1:] else nodes))


def _tags(nodes: Nodes) -> frozenset[str]:
    lists = (found for node in nodes if (found := unions.tags(node, ())) is not None)
    first = next(lists, None)
    is_all = first and allowed_types(nodes) <= {"string", "integer", "boolean"}
    return frozenset(first).intersection(*lists) if first and is_all else frozenset()


def without(node: SchemaNode, *dropped: str) -> SchemaNode:
    """Give the same node each time, so that a recursive type comes round to what was seen."""
    if ("without", dropped) not in node.memo:
        node.memo["without", dropped] = node.without(*dropped)
    found: SchemaNode = node.memo["without", dropped]
    return found


def _alone(node: SchemaNode, keyword: str) -> SchemaNode:
    if ("alone", keyword) not in node.memo:
        company = {"if": ("then", "else"), "contains": ("minContains", "maxContains")}
        names = (keyword, *company.get(keyword, ()))
        alone = SchemaNode(node.origin, {k: node.schema[k] for k in names if k in node.schema})
        alone.whole, node.memo["alone", keyword] = node, alone
    found: SchemaNode = node.memo["alone", keyword]
    return found
