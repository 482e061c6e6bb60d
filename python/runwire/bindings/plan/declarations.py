"""The types that bindings declare, in terms that every target language has.

Declarations refer to each other directly, so recursive types make a graph with cycles.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from runwire.bindings.plan.naming import Name
from runwire.documents.origins import Origin
from runwire.lazy import cached_property
from runwire.pointers import FieldPath


class Doc(NamedTuple):
    """The comment of a type, a field or a value."""

    text: str = ""
    default: str | None = None
    """As JSON."""
    is_deprecated: bool = False


@dataclass(frozen=True)
class Primitive:
    """A type that needs no declaration in any language."""

    name: str
    """string, timestamp, integer, unsigned, number, boolean, null or json."""
    only: int | None = None
    """The one integer or boolean that is valid. Strings have an `Enum` for that."""


@dataclass(frozen=True)
class Wrapper:
    """A type that is made from one other."""

    inner: Type


class ListOf(Wrapper):
    """An array whose items all have the inner type."""


class MapOf(Wrapper):
    """An object whose members all have the inner type."""


class Nullable(Wrapper):
    """The inner type, or null."""


class Customary(Wrapper):
    """The inner type where the value fits it, and raw JSON where it does not."""


class Loose(Wrapper):
    """The inner type where the value has its JSON type, and raw JSON where it has another."""


JSON = Primitive("json")
NULL = Primitive("null")
STRING = Primitive("string")


@dataclass(eq=False, kw_only=True)
class Member:
    """A field of a struct. `wire` is its name in JSON."""

    wire: str
    type: Type
    required: bool = True
    doc: Doc = field(default_factory=Doc)
    given_name: str | None = None
    """Its `x-name`."""
    constant: str | None = None
    """A value that nobody has to set. If the member is not required, it can be left out."""
    is_tag: bool = False
    """It gives an event its kind, or holds the tag of an unknown variant."""
    is_suggested: bool = False
    """Its type lists the values that a `discriminator` maps to its struct. Others are valid."""
    is_lenient: bool = False
    """It has its type only under a condition. A value that does not fit stays an extra member."""

    @property
    def can_be_null(self) -> bool:
        return isinstance(self.type, Nullable | Customary | Loose) or self.type in (JSON, NULL)


@dataclass(eq=False, kw_only=True, repr=False)
class Declaration:
    """A type that has a name in generated code."""

    preferred_name: Name
    name: str = ""
    """Set once all declarations are known, as two may prefer one name."""
    doc: Doc = field(default_factory=Doc)
    origin: Origin

    def uses(self) -> list[Type]:
        return []


Type: TypeAlias = Primitive | Wrapper | Declaration


@dataclass(eq=False, kw_only=True, repr=False)
class Struct(Declaration):
    """An object with known fields: a class, an interface or a struct."""

    members: list[Member] = field(default_factory=list)
    base: Struct | None = None
    """A struct whose members this one has too."""
    rest: Type = JSON
    """The type of the members that it does not name."""
    is_closed: bool = False
    """Other members are invalid. They are kept, but count against it among variants."""
    open_tag: FieldPath | None = None
    """For the struct that takes the unknown variants of a union, the tag."""
    payload_of: str | None = None

    @property
    def all_members(self) -> list[Member]:
        return [*self.base.all_members, *self.members] if self.base else self.members

    def member(self, wire: str) -> Member | None:
        return next((member for member in self.all_members if member.wire == wire), None)

    def uses(self) -> list[Type]:
        return [*filter(None, [self.base]), *(member.type for member in self.members), self.rest]


@dataclass(eq=False, kw_only=True, repr=False)
class Tuple(Declaration):
    """An array whose items have a type for each place."""

    items: list[Type] = field(default_factory=list)
    least: int = 0
    """How many of the items are required."""
    rest: Type | None = None

    def uses(self) -> list[Type]:
        return [*self.items, *filter(None, [self.rest])]


class Value(NamedTuple):
    """One value of an enum, with the words that name its constant."""

    value: str | int
    label: str
    doc: Doc


@dataclass(eq=False, kw_only=True, repr=False)
class Enum(Declaration):
    """Listed strings or integers. An open one takes others too."""

    base: str
    """string or integer."""
    values: list[Value]
    is_open: bool
    is_inline: bool
    """It has no name or comments of its own, so a language that can may spell it out in place."""


@dataclass(eq=False, kw_only=True, repr=False)
class Alias(Declaration):
    """Another name for a type."""

    type: Type = JSON

    def uses(self) -> list[Type]:
        return [self.type]


class Option(NamedTuple):
    """One of the types of a `Choice`."""

    json_type: str
    type: Type


@dataclass(eq=False, kw_only=True, repr=False)
class Choice(Declaration):
    """One of several types. Among those of one JSON type, the first that fits."""

    options: list[Option] = field(default_factory=list)

    def uses(self) -> list[Type]:
        return [option.type for option in self.options]


@dataclass(eq=False, kw_only=True, repr=False)
class Union(Declaration):
    """One of several structs: by a tag if the last has an open one, else the first that fits."""

    variants: list[Struct] = field(default_factory=list)
    is_open: bool = False
    """Unknown variants are valid. They are kept in either case."""

    def uses(self) -> list[Type]:
        return [*self.variants]


@dataclass(frozen=True)
class EventGroup:
    """The events of one envelope."""

    union: Union
    others: list[Option]
    """Those that are no objects."""
    kind: FieldPath
    """Empty where there is no tag."""
    required: tuple[str, ...]
    by_kind: Mapping[str, list[Struct]]


class Remark(NamedTuple):
    """What the user should know about a place, such as that it has no type."""

    origin: Origin
    rule: str
    """The lint rule that reports it."""
    message: str


@dataclass(frozen=True)
class Plan:
    """All that a target needs to write the bindings of a catalog."""

    catalog: str
    description: str
    types: list[Declaration]
    """What events are made of. Each follows those that it uses, unless they are recursive."""
    events: list[Declaration]
    """The declarations of whole events, but for those that a type uses."""
    groups: list[EventGroup]
    remarks: list[Remark]
    case_types: Mapping[str, Declaration] = field(default_factory=dict)
    """By reference, the types of the schemas that order rules name. Plain JSON is left out."""

    @property
    def declarations(self) -> list[Declaration]:
        return [*self.types, *self.events]

    @cached_property
    def by_origin(self) -> dict[Origin, str]:
        """The name of each type that has one in every language. An outer one wins."""
        return {d.origin: d.name for d in self.types if not is_inline_enum(d)}


def unwrapped(type: Type) -> Type:
    return unwrapped(type.inner) if isinstance(type, Wrapper) else type


def tightened(type: Type) -> Type:
    """Take away the wrapper that lets a value be raw JSON instead."""
    return type.inner if isinstance(type, Customary | Loose) else type


def is_inline_enum(type: Type) -> bool:
    return isinstance(type, Enum) and type.is_inline


def resolved(type: Type) -> Type:
    return resolved(type.type) if isinstance(type, Alias) else type


def used_by(declaration: Declaration) -> Iterator[Declaration]:
    return (type for type in map(unwrapped, declaration.uses()) if isinstance(type, Declaration))


def json_type_of(type: Type) -> str:
    """Name the JSON type of what a `Loose` wraps."""
    match resolved(type):
        case Choice(options=options):
            return options[0].json_type
        case ListOf() | Tuple():
            return "array"
        case Enum(base=name) | Primitive(name=name):
            return {"timestamp": "string", "unsigned": "integer"}.get(name, name)
    return "object"
