"""Makes copies of a JSON value with one thing changed."""

from collections.abc import Iterator
from typing import Any, TypeAlias

Steps: TypeAlias = tuple[str | int, ...]
"""The names and indexes that lead to a part of a value."""

REMOVED: Any = object()
"""In place of a new value, takes a member away."""


def parts_of(value: Any, path: Steps = ()) -> Iterator[tuple[Steps, Any]]:
    """Yield a value and all inside it, each with its path."""
    yield path, value
    if isinstance(value, dict):
        for name, member in value.items():
            yield from parts_of(member, (*path, name))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from parts_of(item, (*path, index))


def replaced(document: Any, path: Steps, value: Any) -> Any:
    if not path:
        return value
    changed = document.copy()
    step, *rest = path
    if value is REMOVED and not rest:
        del changed[step]
    else:
        changed[step] = replaced(document[step] if rest else None, tuple(rest), value)
    return changed
