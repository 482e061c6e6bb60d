"""Declares the classes that keep the variants which a union does not list."""

from collections.abc import Iterator, Mapping, Sequence

from runwire.bindings.plan import naming
from runwire.bindings.plan.declarations import (
    JSON,
    STRING,
    Doc,
    Enum,
    Member,
    Struct,
    Type,
    Union,
    Value,
    resolved,
)
from runwire.bindings.plan.naming import Name, Rank
from runwire.documents.origins import Origin
from runwire.model import tags
from runwire.model.cases import Case
from runwire.pointers import FieldPath


def unknown_event(head: str, prefix: str = "") -> tuple[Name, Doc]:
    """Describe the class for unknown parts of a split kind or, without one, unknown kinds."""
    text = f"{prefix}Unknown{naming.pascal(head) if head else ''}Event"
    what = f'A "{head}" event' if head else "An event"
    return naming.fixed(text), Doc(f"{what} of a kind that the catalog does not list.")


def unknown(union: Union, known: Sequence[Case], tag: FieldPath, head: str = "") -> Struct:
    if union.preferred_name.rank == Rank.FIXED:
        name, doc = unknown_event(head)
    else:
        text, longer, _, source = union.preferred_name.child(head) if head else union.preferred_name
        name = Name(f"Unknown{text}", f"Unknown{longer}", Rank.DERIVED, source)
        doc = Doc(f"A variant of {text} that the catalog does not list.")
    values = (value for each in known for value in tags.confined(each, tag).values())
    type = STRING if all(isinstance(value, str) for value in values) else JSON
    struct = _holding(tag, type, name, union.origin)
    struct.doc = doc
    return struct


def _holding(tag: FieldPath, type: Type, name: Name, origin: Origin) -> Struct:
    if len(tag) > 1:
        type = _holding(tag[1:], type, name.child(tag[0]), origin)
    member = Member(
        wire=tag[0], type=type, doc=Doc("" if len(tag) > 1 else "Its tag."), is_tag=True
    )
    return Struct(preferred_name=name, origin=origin, members=[member], open_tag=tag)


def unknown_parts(
    union: Union, known: Sequence[Case], tag: FieldPath, splits: Mapping[str, FieldPath]
) -> Iterator[Struct]:
    """Where variants share a tag and differ in a second, that one can be unknown too."""
    by_head: dict[str, list[Case]] = {}
    if len(tag) > 1:
        return
    for each in known:
        for value in tags.confined(each, tag).values():
            if value and isinstance(value, str):
                by_head.setdefault(value, []).append(each)
    for head, alike in by_head.items():
        second = splits.get(head) or tags.find_among(alike)
        if second and second != tag and all(tags.confined(each, second) for each in alike):
            struct = unknown(union, alike, second, head)
            struct.members.insert(0, Member(wire=tag[0], type=STRING, constant=head, is_tag=True))
            yield struct


def suggest_tag(struct: Struct, wire: str, values: Sequence[str]) -> None:
    """Give a field the values that a `discriminator` maps to its struct.

    Any other value is valid too, so they are an enum and no constant: they only sway the choice.
    """
    member = struct.member(wire)
    if not values or member is None or member.constant is not None:
        return
    declared = resolved(member.type)
    is_listed = isinstance(declared, Enum) and declared.base == "string"
    if (declared == STRING or is_listed) and not member.is_suggested:
        member.is_suggested = True
        member.type = Enum(
            preferred_name=struct.preferred_name.child(wire)._replace(rank=Rank.MINOR),
            origin=struct.origin.child("properties", wire),
            base="string",
            values=[Value(value, value, Doc()) for value in values],
            is_open=False,
            is_inline=True,
        )
