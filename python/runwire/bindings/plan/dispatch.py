"""Works out which variants of a union to try for each tag.

If A and B both have the tag `"a"`, and C takes any, then `"a"` tries A, B and C in turn. Any other
tag tries C, and then the struct for unknown variants, which a union with a tag always has last.

The Python codec does the same from annotations, at run time. The other targets get a table.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from runwire.bindings.plan.declarations import (
    Choice,
    Enum,
    Loose,
    Nullable,
    Primitive,
    Struct,
    Type,
    resolved,
)
from runwire.model.unions import tag_name
from runwire.pointers import FieldPath

Selection: TypeAlias = list["Struct | Dispatch"]
"""The first of these that fits."""


@dataclass(frozen=True)
class Dispatch:
    """A choice by the value of a tag."""

    tag: FieldPath
    listed: dict[str, Selection]
    unlisted: Selection
    absent: Selection
    """Also for a value that cannot be a tag, such as null."""


def selection(variants: Sequence[Struct]) -> Selection:
    if len(variants) < 2 or not (tag := variants[-1].open_tag):
        return [*variants]
    *known, unknown = variants
    groups: dict[str | None, list[Struct]] = {}
    free: Selection = []
    for struct in known:
        if (found := tags_of(struct, tag)) is None:
            free.append(struct)
        for name in found or ():
            groups.setdefault(name, []).append(struct)
    absent = [*groups.pop(None, []), *free] or [unknown]
    listed = {str(name): [*selection(group), *free] for name, group in groups.items()}
    return [Dispatch(tag, listed, [*free, unknown], absent)]


def tags_of(type: Type, path: FieldPath) -> list[str | None] | None:
    """List the tags that a type can have at a path, where None is no tag. None if it is any."""
    match resolved(type):
        case Nullable(inner=inner):
            return _joined([tags_of(inner, path), [None]])
        case Loose(inner=inner) if path:
            return _joined([tags_of(inner, path), [None]])
        case Choice(options=options) if not path:
            return _joined([tags_of(option.type, path) for option in options])
        case Struct() as struct if path:
            member = struct.member(path[0])
            if member is None or member.is_lenient:
                return [None] if struct.is_closed and not member else None
            is_constant = member.constant is not None and len(path) == 1
            own = [member.constant] if is_constant else tags_of(member.type, path[1:])
            return _joined([own, [] if member.required else [None]])
        case Enum(values=values, is_open=False) if not path:
            return [tag_name(each.value) for each in values]
        case Primitive(name="null") if not path:
            return [None]
        case Primitive(only=int(only)) if not path:
            return [tag_name(only)]
    return None


def _joined(lists: list[list[str | None] | None]) -> list[str | None] | None:
    return None if None in lists else list(dict.fromkeys(n for each in lists for n in each or ()))
