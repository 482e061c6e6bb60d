"""JSON pointers (RFC 6901)."""

from collections.abc import Container, Iterable, Mapping
from functools import lru_cache
from typing import Any, TypeAlias

FieldPath: TypeAlias = tuple[str, ...]
"""The names that lead to a field: `("context", "type")` for `/context/type`."""


def as_fragment(pointer: str) -> str:
    """Write a pointer as a user would give it after a file's name, where `%` begins an escape."""
    return "#" + pointer.replace("%", "%25")


def join(tokens: Iterable[str | int]) -> str:
    return "".join([f"/{str(token).replace('~', '~0').replace('/', '~1')}" for token in tokens])


def split(pointer: str) -> list[str]:
    return [token.replace("~1", "/").replace("~0", "~") for token in pointer.split("/")[1:]]


_tokens = lru_cache(maxsize=256)(split)


def lookup(document: Any, pointer: str) -> Any:
    """Return the value at `pointer`, or None where there is none."""
    try:
        for token in _tokens(pointer):
            document = document[int(token) if isinstance(document, list) else token]
    except (LookupError, TypeError, ValueError):
        return None
    return document


def field_at(value: Any, path: FieldPath | None) -> Any:
    """Return a field of an object, or None where there is no such field or no path."""
    if path is None:
        return None
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def with_field(members: Mapping[str, Any], path: FieldPath, value: Any) -> dict[str, Any]:
    """Return a copy of an object in which a field has this value."""
    name, rest = path[0], path[1:]
    if rest:
        inner = members.get(name)
        value = with_field(inner if isinstance(inner, dict) else {}, rest, value)
    return {**members, name: value}


def field_path(text: str, top_level: Container[str] = ()) -> FieldPath:
    """Read a field's name, or a pointer. A field can have a name that looks like a pointer."""
    return tuple(split(text)) if text[:1] == "/" and text not in top_level else (text,)


def label(path: FieldPath) -> str:
    """Write a path as a manifest does: a name at the top level, and else a pointer."""
    return path[0] if len(path) == 1 else join(path)
