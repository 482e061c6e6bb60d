"""A case: the values of one JSON type that a schema allows, with no union left to choose in.

For the object case of `{"properties": {"n": N}, "required": ["n"], "maxProperties": 3}`:

    fields    {"n": (N,)}
    required  "n"
    others    UNKNOWN, so that any other member is drift
    limits    maxProperties

A case loses nothing: a keyword that is no type, value, field or item stays on as a limit.
"""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from runwire.documents import keywords
from runwire.documents.nodes import (
    NOTHING,
    Nodes,
    SchemaNode,
    allowed_types,
    as_node,
    declared_names,
    flatten,
    listed_values,
    per_node,
    reachable,
    required_names,
    without,
)
from runwire.documents.origins import Origin
from runwire.documents.validators import matcher
from runwire.lazy import cached_property
from runwire.model import members, unions
from runwire.model.structural import Structure, shapes_by_itself
from runwire.pointers import FieldPath

_LIMITS = {
    type: frozenset(known) - {"prefixItems", "patternProperties", "then", "else"}
    for type, known in keywords.CONSTRAINTS.items()
}
_COMPANIONS = {"if": ("then", "else"), "contains": ("minContains", "maxContains")}
_OTHERS_KEYWORDS = ("additionalProperties", "unevaluatedProperties")


class Turn(NamedTuple):
    """The branch that a case takes at one union."""

    owner: SchemaNode
    keyword: str
    """`oneOf`, `anyOf`, or `if` where `then` and `else` are of different types."""
    branch: SchemaNode


class Others(Enum):
    """What an object's schemas say of a member that they do not name."""

    FORBIDDEN = auto()
    """The object is closed."""
    EXPECTED = auto()
    """It is a map, or free-form."""
    UNKNOWN = auto()
    """It is an open record, and the member is drift."""


class Case(Struct, frozen=True, eq=False, dict=True, kw_only=True):
    """Made by `splitting`. It is a struct, as defining dataclasses slows start-up."""

    type: str
    """A JSON type, or `any` where the schemas say nothing of types."""
    given: Nodes
    """The schemas that it is a case of."""
    turns: tuple[Turn, ...] = ()
    """The way from those to this case."""
    common: Nodes = ()
    """What it has from branches that differ only in limits, and so were not told apart."""
    is_implied: bool = False
    """No schema states the type, so values of other types are valid too."""
    is_meant: bool = True
    """False for those other types, in `Schema.every_case`."""
    is_any: bool = False
    """There, it is one of the types that `any` stands for."""

    type_nodes: Nodes
    """Those of `flat` that give it its type. Bindings read these, and so ignore limits."""
    via: tuple[Structure, ...]
    """For names: what was split, and then each definition that a branch only refers to."""
    inline_trail: Nodes = ()
    """For names: the branches taken since the last of those."""

    @cached_property
    def flat(self) -> list[SchemaNode]:
        """All the schemas that apply, without the unions at which it has taken a turn."""
        flat = flatten([*self.common, *self.given])
        for turn in self.turns:
            flat = flatten([turn.branch, *flat])
        return without_turns(flat, self.turns)

    @cached_property
    def shaping(self) -> list[SchemaNode]:
        """Those of `type_nodes` that say more than a JSON type."""
        return [node for node in self.type_nodes if shapes_by_itself(node.whole)]

    @cached_property
    def identity(self) -> tuple[str, frozenset[SchemaNode]]:
        """Cases with the same identity differ only in limits."""
        nodes = self.shaping or self.type_nodes[:1]
        return self.type, frozenset(node.whole for node in nodes)

    @cached_property
    def type_node(self) -> SchemaNode:
        """`type_nodes` as one schema."""
        return SchemaNode(self.type_nodes[0].origin, {"allOf": list(self.type_nodes)})

    @cached_property
    def alone(self) -> SchemaNode:
        """`flat` as one schema, but for `unevaluatedProperties`, which needs its neighbours."""
        return as_node([node.without(*keywords.UNEVALUATED) for node in self.flat])

    @property
    def origin(self) -> Origin:
        own = (node.origin for node in self.flat if node.asserting)
        return next(own, self.flat[0].origin)

    @property
    def trail(self) -> Nodes:
        return tuple(turn.branch for turn in self.turns)

    @property
    def is_exclusive(self) -> bool:
        """Whether it is of a `oneOf`, so that a value must not fit another case as well."""
        return any(turn.keyword == "oneOf" for turn in self.turns)

    @cached_property
    def open_tag(self) -> FieldPath | None:
        """The tag, if this is the branch that `x-extensible` adds."""
        marks = (node.schema.get(keywords.UNKNOWN_VARIANT) for node in self.type_nodes)
        return next(filter(None, marks), None)

    @property
    def is_unknown(self) -> bool:
        """Whether it stands for variants that are yet to come, which no writer writes."""
        return self.open_tag is not None

    @cached_property
    def limits(self) -> list[tuple[str, SchemaNode]]:
        """Each other keyword, as a schema of its own."""
        known = _LIMITS[self.type]
        return [(k, _alone(node, k)) for node in self.flat for k in node.schema if k in known]

    def narrowed_by(self, node: SchemaNode) -> "Case":
        return replace(self, given=(*self.given, node))

    def apart_from(self, limit: SchemaNode) -> Nodes:
        """Return its schemas, but for one of its limits."""
        return tuple(
            without(node, *limit.schema) if limit.whole is node else node for node in self.flat
        )

    # Scalars

    @cached_property
    def values(self) -> list[Any] | None:
        """The values that are listed, in a closed list or an open one."""
        own, is_closed = listed_values(self.flat, self.type)
        return own if own or is_closed else None

    @cached_property
    def is_closed_list(self) -> bool:
        return any("enum" in node.schema or "const" in node.schema for node in self.flat)

    # Arrays

    @cached_property
    def items(self) -> members.Items:
        return members.items(self.flat)

    def item(self, index: int) -> Nodes:
        prefix, _, rest = self.items
        if index < len(prefix):
            return (*prefix[index],)
        return NOTHING if rest is None else (*rest,)

    # Objects

    @cached_property
    def required(self) -> dict[str, None]:
        return required_names(self.flat)

    @cached_property
    def fields(self) -> dict[str, Nodes]:
        """The members that it declares or requires, each with all that applies to it."""
        flat = self.flat
        return {name: members.applying(flat, name) for name in declared_names(flat) | self.required}

    @cached_property
    def typed_fields(self) -> dict[str, members.Field]:
        """The same, with what conditions add, and with only the nodes that give a type."""
        return members.typed_fields(self.shaping)

    @cached_property
    def conditional_fields(self) -> dict[str, Nodes]:
        """The members that only a condition declares, each with what it is then."""
        if not self._conditions:
            return {}
        found = self.typed_fields.items()
        return {name: (field.nodes[0],) for name, field in found if field.is_conditional}

    @cached_property
    def fillings(self) -> dict[str, list[members.Filling]]:
        """By free-form field, what conditions make of it."""
        return members.fillings(self.flat) if self.type == "object" and self._conditions else {}

    @cached_property
    def patterns(self) -> dict[str, Nodes]:
        found: dict[str, Nodes] = {}
        for node in self.flat:
            for pattern, schema in node.schema.get("patternProperties", {}).items():
                found[pattern] = (*found.get(pattern, ()), schema)
        return found

    @cached_property
    def conditional_patterns(self) -> list[str]:
        return [p for node in self._conditions for p in node.schema.get("patternProperties", ())]

    @cached_property
    def rest(self) -> Nodes:
        """What applies to a member that is no field, and that no pattern matches."""
        for keyword in _OTHERS_KEYWORDS:
            if found := tuple(node.child(keyword) for node in self.flat if keyword in node.schema):
                return found
        return ()

    @cached_property
    def others(self) -> Others:
        """This is the one place that tells closed objects, open records and maps apart."""
        if not allowed_types(self.rest):
            return Others.FORBIDDEN
        if any(node.asserting for node in self.rest):
            return Others.EXPECTED
        deciding = _deciding([*self.flat, *self._conditions])
        rests = (node.schema.get(keyword) for node in deciding for keyword in _OTHERS_KEYWORDS)
        if any(rest and rest.types for rest in rests):
            return Others.EXPECTED
        listing = (node for node in deciding if keywords.WAY not in node.schema)
        has_fields = any("properties" in node.schema for node in listing)
        return Others.UNKNOWN if has_fields else Others.EXPECTED

    @property
    def is_closed(self) -> bool:
        return self.others is Others.FORBIDDEN

    @property
    def is_map(self) -> bool:
        """Whether it declares members beyond its fields. `additionalProperties: true` does not."""
        is_typed = any(node.asserting for node in self.rest)
        has_keys = self.patterns or any("properties" in node.schema for node in self.flat)
        return self.others is Others.EXPECTED and (is_typed or not has_keys)

    @property
    def has_only_fields(self) -> bool:
        """Whether no map, pattern or condition lets a writer write other members."""
        is_conditional = any(keyword in keywords.IN_PLACE for keyword, _ in self.limits)
        return not (self.is_map or self.patterns or is_conditional)

    def gives_way_to(self, earlier: "Case") -> bool:
        """Tell whether a value that fits both is of the earlier one, as in `Record | dict`."""
        is_free = self.type == "object" and self.others is Others.EXPECTED and not self.fields
        return is_free and earlier.others is Others.UNKNOWN and bool(earlier.required)

    def declares(self, name: str) -> bool:
        """Tell whether a member is a field or matches a pattern, if only under a condition."""
        if name in self.fields or name in self.conditional_fields:
            return True
        return any(matcher(each)(name) for each in (*self.patterns, *self.conditional_patterns))

    def member(self, name: str) -> Nodes:
        """Return what always applies to a member."""
        found = self.fields[name] if name in self.fields else members.applying(self.flat, name)
        if found or not self.rest:
            return found
        # A condition may evaluate it, and so keep `unevaluatedProperties` away.
        is_conditional = any(name in node.fields for node in self._conditions) or any(
            matcher(pattern)(name) for pattern in self.conditional_patterns
        )
        return () if is_conditional else self.rest

    @cached_property
    def constants(self) -> dict[str, frozenset[str]]:
        """The fields that can hold only some listed tags."""
        found = ((name, unions.only_tags(nodes)) for name, nodes in self.fields.items())
        return {name: values for name, values in found if values}

    @cached_property
    def _conditions(self) -> list[SchemaNode]:
        return [each for node in self.flat for each in members.conditions(node)]


def without_turns(flat: Iterable[SchemaNode], turns: Sequence[Turn]) -> list[SchemaNode]:
    """Take the unions out at which a turn was taken. An `if` stays, as a limit."""
    taken: dict[SchemaNode, tuple[str, ...]] = {}
    for owner, keyword, _ in turns:
        if keyword != "if":
            taken[owner] = (*taken.get(owner, ()), keyword)
    return [without(node, *taken[node]) if node in taken else node for node in flat]


def _deciding(nodes: list[SchemaNode]) -> list[SchemaNode]:
    """In a folder, a kind says whether other members are expected, and its envelope does not."""
    for node in nodes:
        if keywords.KIND in node.schema:
            own = _origins_in_place(node.schema[keywords.KIND])
            return [each for each in nodes if each.origin in own]
    return nodes


@per_node
def _origins_in_place(node: SchemaNode) -> set[Origin]:
    return {each.origin for each in reachable([node], keywords.ADDING)}


@per_node
def _alone(node: SchemaNode, keyword: str) -> SchemaNode:
    names = (keyword, *_COMPANIONS.get(keyword, ()))
    alone = SchemaNode(node.origin, {k: node.schema[k] for k in names if k in node.schema})
    alone.whole = node
    return alone
