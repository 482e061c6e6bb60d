"""The types that bindings declare, in terms that every target language has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from runwire.catalog.origins import Origin


@dataclass(frozen=True)
class Primitive:
    name: str
    """string, timestamp, integer, unsigned, number, boolean, null or json."""
    known: tuple[str, ...] = field(default=(), compare=False)
    """Strings to suggest. Any other is kept too."""


@dataclass(frozen=True)
class Named:
    name: str


@dataclass(frozen=True)
class Wrapper:
    inner: "Type"


class ListOf(Wrapper):
    pass


class MapOf(Wrapper):
    pass


class Nullable(Wrapper):
    pass


class Customary(Wrapper):
    """The inner type where the value fits it, and raw JSON where it does not."""


Type: TypeAlias = Primitive | Named | Wrapper

JSON = Primitive("json")
NULL = Primitive("null")


@dataclass(frozen=True)
class Member:
    wire: str
    label: str
    """What its name in a language is derived from."""
    type: Type
    required: bool
    description: str
    origin: Origin
    constant: str | None = None
    is_tag: bool = False
    """It gives an event its kind, or holds the tag of an unknown variant."""

    @property
    def can_be_null(self) -> bool:
        return isinstance(self.type, Nullable | Customary) or self.type in (JSON, NULL)


@dataclass(frozen=True)
class Declaration:
    name: str
    description: str
    origin: Origin


@dataclass(frozen=True)
class Struct(Declaration):
    members: tuple[Member, ...]
    base: str | None = None
    """A struct whose members this one has too."""
    payload_of: str | None = None
    event_of: str | None = None

    @property
    def open_tag(self) -> str | None:
        """For the struct that takes the unknown variants of a union, the tag."""
        return next((m.wire for m in self.members if m.is_tag and m.constant is None), None)


@dataclass(frozen=True)
class Alias(Declaration):
    type: Type


@dataclass(frozen=True)
class Choice(Declaration):
    options: Mapping[str, Type]
    """By JSON type."""


@dataclass(frozen=True)
class Tagged(Declaration):
    variants: tuple[str, ...]
    """Structs. One with an open tag follows those that it is the fallback for."""


@dataclass(frozen=True)
class Dispatch:
    """How a tag picks a struct. The variants of a split kind are a dispatch of their own."""

    tag: str
    variants: Mapping[str, "str | Dispatch"]
    fallback: str


@dataclass(frozen=True)
class EventGroup:
    """The events of one envelope."""

    union: Tagged
    kind_field: str
    """Empty where there is one kind, and no tag."""
    required: tuple[str, ...]
    structs: tuple[Struct, ...]


@dataclass(frozen=True)
class Plan:
    catalog: str
    description: str
    types: tuple[Declaration, ...]
    """Shared types and payloads. Each follows those that it uses, unless they are recursive."""
    groups: tuple[EventGroup, ...]
    by_name: Mapping[str, Declaration]
    by_origin: Mapping[Origin, str]
    """The name of each shape that has a declaration of its own."""

    def struct(self, name: str) -> Struct:
        declaration = self.by_name[name]
        assert isinstance(declaration, Struct)
        return declaration

    def members(self, struct: Struct) -> tuple[Member, ...]:
        """Return the members of a struct, with those of its base."""
        return (*(self.members(self.struct(struct.base)) if struct.base else ()), *struct.members)

    def dispatch(self, union: Tagged) -> Dispatch | str:
        """Return how to pick a variant, or the one struct of a union that has no tag."""
        has_tag = self.struct(union.variants[-1]).open_tag is not None
        return self._dispatch(union.variants) if has_tag else union.variants[0]

    def _dispatch(self, names: Sequence[str]) -> Dispatch:
        *known, fallback = map(self.struct, names)
        tag = fallback.open_tag or ""
        groups: dict[str, list[str]] = {}
        for struct in known:
            constant = next(m.constant for m in self.members(struct) if m.wire == tag)
            groups.setdefault(constant or "", []).append(struct.name)
        variants = {
            value: self._dispatch(group) if group[1:] else group[0]
            for value, group in groups.items()
        }
        return Dispatch(tag, variants, fallback.name)
