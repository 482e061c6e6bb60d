"""Names what is inside a declaration: fields, enum values and the options of a choice."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache

from runwire.bindings.plan import naming
from runwire.bindings.plan.declarations import (
    Declaration,
    Enum,
    ListOf,
    MapOf,
    Member,
    Option,
    Struct,
    Type,
    Wrapper,
)
from runwire.bindings.plan.naming import Rank

Style = Callable[[str], str]


def field_names(struct: Struct, style: Style, joint: str = "_") -> dict[Member, str]:
    inherited = field_names(struct.base, style, joint) if struct.base else {}
    preferred_names = [field_wish(m.wire, m.given_name, style) for m in struct.members]
    names = naming.settled(preferred_names, inherited.values(), joint)
    return inherited | dict(zip(struct.members, names, strict=True))


@lru_cache(maxsize=4096)
def field_wish(wire: str, given: str | None, style: Style) -> naming.Name:
    return naming.preferred(given or wire, Rank.GIVEN if given else Rank.DERIVED, style)


def value_names(enum: Enum, style: Style, taken: Collection[str] = ()) -> list[str]:
    return naming.settled(
        [naming.preferred(v.label, Rank.DERIVED, style) for v in enum.values], taken
    )


def option_names(
    owner: str, options: Sequence[Option], style: Style = naming.exported
) -> list[str]:
    """Name an option by its JSON type, unless it shares that with another."""
    counts = Counter(option.json_type for option in options)
    labels = (
        naming.pascal(type) if counts[type] == 1 else short_name(owner, each)
        for type, each in options
    )
    return unique(map(style, labels))


def short_name(owner: str, type: Type) -> str:
    """Name a type within its owner: `SourceFile` in `Source`, or `PingEvent` in `Event`."""
    if isinstance(type, Declaration):
        short = type.name.removeprefix(owner)
        short = type.name.removesuffix(owner) if short == type.name else short
        return short if short[:1].isupper() else type.name
    if isinstance(type, Wrapper):
        suffix = {ListOf: "List", MapOf: "Map"}.get(type.__class__, "")
        return short_name(owner, type.inner) + suffix
    return naming.pascal(type.name)


def unique(labels: Iterable[str]) -> list[str]:
    return naming.settled([naming.Name(each, each, Rank.DERIVED, each) for each in labels])
