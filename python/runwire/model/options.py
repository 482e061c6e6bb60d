"""Spells out what some schemas allow as options: each of one JSON type, with no union left.

`{"required": ["id"], "oneOf": [A, B, {"type": "null"}]}` has three: A with `id`, B with `id`, and
null. Unlike shapes and the alternatives of bindings, options lose nothing: whatever is no type,
value, field or item stays on as a limit. `diff`, samples and the reference read schemas so.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from runwire.documents import keywords, parts
from runwire.documents.origins import Origin
from runwire.documents.parts import ALL_TYPES, Part
from runwire.documents.validators import matcher
from runwire.model import members, unions
from runwire.model.alternatives import width
from runwire.model.structural import tells_types

Node: TypeAlias = tuple[Part, ...]
"""The schemas that all apply to one value. With none, it can be anything."""

NOWHERE = Origin("")
NOTHING: Node = (Part(NOWHERE, {"type": []}),)
_ANYTHING = Part(NOWHERE, {})
_MOST_OPTIONS = 2000
"""A union that would multiply out to more than this stays a limit."""
_NO_LIMITS = {"prefixItems", "patternProperties", "then", "else"}


@dataclass(frozen=True, eq=False)
class Option:
    type: str
    flat: Sequence[Part]
    trail: tuple[Part, ...] = ()
    """The branches that were taken to get here."""
    is_exclusive: bool = False
    """It is of a `oneOf`, so a value must not fit another as well."""
    is_meant: bool = True
    """False for the types that pass only because a schema with `properties` has no `type`."""
    is_any: bool = False
    """It is one of the types of a schema that says nothing of types."""

    @property
    def origin(self) -> Origin:
        own = (part.origin for part in self.flat if part.asserting)
        return next(own, self.flat[0].origin)

    @cached_property
    def is_unknown(self) -> bool:
        """Whether this is the branch that `x-extensible` adds, which no writer writes."""
        return any(keywords.UNKNOWN_VARIANT in part.schema for part in self.flat)

    @cached_property
    def values(self) -> list[Any] | None:
        """The values that are listed, in a closed list or an open one."""
        own, is_closed = parts.listed_values(self.flat, self.type)
        return own if own or is_closed else None

    @cached_property
    def is_closed_list(self) -> bool:
        return any("enum" in part.schema or "const" in part.schema for part in self.flat)

    @cached_property
    def limits(self) -> list[tuple[str, Part]]:
        """Each other keyword, as a schema of its own."""
        known = keywords.CONSTRAINTS[self.type]
        return [
            (keyword, _alone(part, keyword))
            for part in self.flat
            for keyword in part.schema
            if keyword in known and keyword not in _NO_LIMITS
        ]

    @cached_property
    def fields(self) -> dict[str, Node]:
        return {n: self._member(n) for n in parts.declared_names(self.flat) | self.required}

    @cached_property
    def required(self) -> dict[str, None]:
        return parts.required_names(self.flat)

    @cached_property
    def constants(self) -> dict[str, frozenset[str]]:
        """The fields that can hold only some listed tags."""
        found = ((name, _tags(node)) for name, node in self.fields.items())
        return {name: values for name, values in found if values}

    @cached_property
    def patterns(self) -> dict[str, Node]:
        found: dict[str, Node] = {}
        for part in self.flat:
            for pattern, schema in part.schema.get("patternProperties", {}).items():
                found[pattern] = (*found.get(pattern, ()), schema)
        return found

    @cached_property
    def rest(self) -> Node:
        """What applies to a member that is no field, and that no pattern matches."""
        for keyword in ("additionalProperties", "unevaluatedProperties"):
            if found := tuple(p.child(keyword) for p in self.flat if keyword in p.schema):
                return found
        return ()

    @cached_property
    def is_closed(self) -> bool:
        return not parts.allowed_types(self.rest)

    @cached_property
    def is_map(self) -> bool:
        """Whether it declares members beyond its fields. `additionalProperties: true` does not."""
        is_typed = any(part.asserting for part in self.rest)
        has_keys = self.patterns or any("properties" in part.schema for part in self.flat)
        return not self.is_closed and (is_typed or not has_keys)

    @property
    def has_only_fields(self) -> bool:
        """Whether no map, pattern or condition lets a writer write other members."""
        is_conditional = any(keyword in keywords.IN_PLACE for keyword, _ in self.limits)
        return not (self.is_map or self.patterns or is_conditional)

    @cached_property
    def items(self) -> members.Items:
        return members.items(self.flat)

    def member(self, name: str) -> Node:
        return self.fields[name] if name in self.fields else self._member(name) or self.rest

    def item(self, index: int) -> Node:
        prefix, _, rest = self.items
        return (*prefix[index],) if index < len(prefix) else NOTHING if rest is None else (*rest,)

    def apart_from(self, dropped: Part) -> Node:
        """Return its schemas, but for one of its limits."""
        return tuple(
            without(part, *dropped.schema) if dropped.whole is part else part for part in self.flat
        )

    def _member(self, name: str) -> Node:
        declared: list[Part] = []
        others: list[Part] = []
        for part in self.flat:
            own = [part.fields[name]] if name in part.fields else []
            if patterns := part.schema.get("patternProperties"):
                own += (schema for pattern, schema in patterns.items() if matcher(pattern)(name))
            declared += own
            if not own and "additionalProperties" in part.schema:
                others.append(part.child("additionalProperties"))
        # What says something goes first, so that a node has the origin of its own schema.
        return (*sorted(declared, key=lambda part: not part.schema), *others)


def options(node: Node) -> list[Option]:
    memo = (node[0] if node else _ANYTHING).memo
    if ("options", node) not in memo:
        found: dict[object, Option] = {}
        for each in _split(node or (_ANYTHING,), (), False, _MOST_OPTIONS):
            found.setdefault((each.type, frozenset(p for p in each.flat if p.asserting)), each)
        memo["options", node] = list(found.values())
    known: list[Option] = memo["options", node]
    return known


def written(node: Node) -> list[Option]:
    """Return the options that a writer who keeps to the schema uses."""
    return [each for each in options(node) if each.is_meant and not each.is_unknown]


def as_part(node: Sequence[Part]) -> Part:
    return Part(node[0].origin if node else NOWHERE, {"allOf": list(node)} if node else {})


def note(node: Sequence[Part], keyword: str) -> Part | None:
    """Return the nearest schema with an annotation, through references but not into unions."""
    return next((part for part in parts.flatten(node) if keyword in part.schema), None)


def is_deprecated(node: Sequence[Part]) -> bool:
    found = note(node, "deprecated")
    return bool(found and found.schema["deprecated"] is True)


def _split(
    given: Sequence[Part], trail: tuple[Part, ...], is_exclusive: bool, room: float
) -> Iterator[Option]:
    flat = parts.flatten(given)
    types = parts.allowed_types(flat)
    found = [union for union in unions.unions_in(flat) if tells_types(*union)] if types else []
    for owner, keyword in found:
        branches = owner.branches(keyword)
        if sum(map(width, branches)) > max(room, 4 * len(branches) * (not trail)):
            continue
        beside = [without(part, keyword) if part is owner else part for part in flat]
        # Unions beside this one multiply with it. Those inside its branches only add up.
        left = room / len(branches) if found[1:] else room
        for branch in branches:
            yield from _split(
                [branch, *beside], (*trail, branch), is_exclusive or keyword == "oneOf", left
            )
        return
    yield from _by_type(flat, types, trail, is_exclusive)


def _by_type(
    flat: list[Part], types: set[str], trail: tuple[Part, ...], is_exclusive: bool
) -> Iterator[Option]:
    meant, is_any = types, False
    if types == ALL_TYPES:
        used = {keyword for part in flat for keyword in part.schema}
        meant = {name for name, signs in keywords.IMPLYING.items() if used & signs}
        meant, is_any = meant or types, not meant
    for name in keywords.TYPES:
        if name in types and not (name == "integer" and "number" in types):
            each = Option(name, flat, trail, is_exclusive, name in meant, is_any)
            is_merged = name == "object" and flat[1:]
            if not is_merged or all(_is_possible(each.fields[n]) for n in each.required):
                yield each


def _is_possible(node: Node) -> bool:
    return bool(parts.allowed_types(parts.flatten(node) if node[1:] else node))


def _tags(node: Node) -> frozenset[str]:
    lists = (found for part in node if (found := unions.tags(part, ())) is not None)
    first = next(lists, None)
    is_all = first and parts.allowed_types(node) <= {"string", "integer", "boolean"}
    return frozenset(first).intersection(*lists) if first and is_all else frozenset()


def without(part: Part, *dropped: str) -> Part:
    """Give the same part each time, so that a recursive type comes round to what was seen."""
    if ("without", dropped) not in part.memo:
        part.memo["without", dropped] = part.without(*dropped)
    found: Part = part.memo["without", dropped]
    return found


def _alone(part: Part, keyword: str) -> Part:
    if ("alone", keyword) not in part.memo:
        company = {"if": ("then", "else"), "contains": ("minContains", "maxContains")}
        names = (keyword, *company.get(keyword, ()))
        alone = Part(part.origin, {k: part.schema[k] for k in names if k in part.schema})
        alone.whole, part.memo["alone", keyword] = part, alone
    found: Part = part.memo["alone", keyword]
    return found
