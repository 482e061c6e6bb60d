"""Writes the types of a plan as Python annotations, for generated source and for `dynamic`."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import MISSING
from typing import NamedTuple, TypeAlias

from runwire.bindings.codec import ABSENT
from runwire.bindings.plan.declarations import (
    JSON,
    Alias,
    Choice,
    Customary,
    Declaration,
    Enum,
    EventGroup,
    ListOf,
    Loose,
    MapOf,
    Member,
    Nullable,
    Primitive,
    Struct,
    Tuple,
    Type,
    Union,
    unwrapped,
)

RESERVED = ("ClosedObject", "OtherJson")
_PRIMITIVES = {
    **{"string": "str", "timestamp": "Timestamp", "integer": "int", "unsigned": "int"},
    **{"number": "float", "boolean": "bool", "null": "None", "json": "Json"},
}
_BESIDE = {Nullable: "None", Customary: "Json", Loose: "OtherJson"}


class Subscript(NamedTuple):
    head: str
    arguments: tuple["Hint", ...]


class Quoted(NamedTuple):
    hint: "Hint"


Hint: TypeAlias = tuple[str | Subscript | Quoted, ...]
"""The members of a union."""


def literal(value: object) -> str:
    """Write a value as a formatter would: in double quotes, unless that takes more escapes."""
    if not isinstance(value, str):
        return repr(value)
    inside = "".join(c if c.isprintable() and c != "\\" else repr(c)[1:-1] for c in value)
    quote = "'" if value.count('"') > value.count("'") else '"'
    return quote + inside.replace(quote, f"\\{quote}") + quote


def literal_type(values: Iterable[object]) -> Subscript:
    return Subscript("Literal", tuple((literal(value),) for value in values))


def union(*hints: Hint) -> Hint:
    """Join hints, with all literals in one, and None at the end."""
    members = dict.fromkeys(each for hint in hints for each in hint)
    literals = [each for each in members if isinstance(each, Subscript) and each.head == "Literal"]
    merged = Subscript("Literal", tuple(value for each in literals for value in each.arguments))
    joined = dict.fromkeys(merged if each in literals else each for each in members)
    return tuple(sorted(joined, key=lambda each: each == "None"))


def text_of(hint: Hint) -> str:
    return " | ".join(map(_text, hint))


def _text(each: str | Subscript | Quoted) -> str:
    if isinstance(each, Subscript):
        return f"{each.head}[{', '.join(map(text_of, each.arguments))}]"
    return literal(text_of(each.hint)) if isinstance(each, Quoted) else each


def names_in(hint: Hint) -> Iterator[str]:
    for each in hint:
        if isinstance(each, Subscript):
            yield each.head
            yield from (name for argument in each.arguments for name in names_in(argument))
        else:
            yield from names_in(each.hint) if isinstance(each, Quoted) else [each]


def hint_of(type: Type, later: Collection[Declaration] = ()) -> Hint:
    """`later` are aliases that have no value yet, and so go in quotes."""
    match type:
        case Primitive(name=name, only=only):
            return (_PRIMITIVES[name] if only is None else literal_type([only]),)
        case Enum(is_inline=True):
            return value_of(type)
        case Declaration(name=name):
            return (name,)
        case ListOf(inner=inner):
            return (Subscript("list", (_inside(inner, later),)),)
        case MapOf(inner=inner):
            return (Subscript("dict", (("str",), _inside(inner, later))),)
    return union(hint_of(type.inner, later), (_BESIDE[type.__class__],))


def _inside(type: Type, later: Collection[Declaration]) -> Hint:
    return (Quoted(hint_of(type)),) if unwrapped(type) in later else hint_of(type)


def value_of(alias: Declaration, later: Collection[Declaration] = ()) -> Hint:
    """Return what a declaration other than a struct stands for."""
    match alias:
        case Enum(values=values, base=base, is_open=is_open):
            literal = literal_type(each.value for each in values)
            return (literal, _PRIMITIVES[base]) if is_open else (literal,)
        case Union(variants=variants):
            return tuple(variant.name for variant in variants)
        case Choice(options=options):
            return union(*(hint_of(option.type, later) for option in options))
        case Tuple(least=least, rest=rest):
            items = [_inside(item, later) for item in alias.items]
            more: list[Hint] = (
                [(Subscript("*tuple", (_inside(rest, later), ("...",))),)] if rest else []
            )
            forms = [*(items[:count] for count in range(least, len(items))), items + more]
            return tuple(Subscript("tuple", tuple(form) or (("()",),)) for form in forms[::-1])
    assert isinstance(alias, Alias)
    return hint_of(alias.type, later)


def member_hint(member: Member) -> Hint:
    own = hint_of(member.type) if member.constant is None else (literal_type([member.constant]),)
    return union(own, () if member.required else ("Absent" if member.can_be_null else "None",))


def field_default(member: Member) -> object:
    """Return what a field holds unless it is set, or `MISSING` if it must be set."""
    if member.constant is not None:
        return member.constant
    if member.required:
        return MISSING
    return ABSENT if member.can_be_null else None


def extra_hint(struct: Struct) -> Hint | None:
    return None if struct.rest == JSON else hint_of(MapOf(struct.rest))


def event_hint(group: EventGroup) -> Hint:
    return union(value_of(group.union), *(hint_of(option.type) for option in group.others))
