"""Reads and compares the values in events. This module needs only the standard library.

The interpreter never looks into an event itself. It has a `FieldReader` for each field of the
tables, and hands that a `Subject`. For `/choices/*/index` the subject is `(event, choice)`.
`json_reader` reads parsed JSON, and whoever holds events in another form brings their own.
"""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from runwire.order.instances import InstanceKey, comparable
from runwire.order.tables import Action, FieldRef, JsonScalar, KeyField

Subject: TypeAlias = tuple[Any, ...]
"""An event, and then the item at hand of each array that a selector goes through."""
FieldReader: TypeAlias = Callable[[Subject], Any]
"""Returns None for a field that is absent or null, and a list for an array."""

_TOKEN = r""""(?:[^"\\]++|\\.)*+["\\]?|[a-z]++|\S"""
"""A string, which may be cut off, a word, or any other sign."""


def json_reader(field: FieldRef) -> FieldReader:
    depth = len(field.arrays)

    def read(subject: Subject) -> Any:
        value = subject[depth]
        for step in field.path:
            if isinstance(value, dict):
                value = value.get(step)
            elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
                value = value[int(step)]
            else:
                return None
        return value

    return read


def subjects_of(readers: Sequence[FieldReader], action: Action, event: Any) -> list[Subject]:
    """Return the event alone or, for an action with `each`, with each of its items."""
    subjects: list[Subject] = [(event,)]
    for field in action.each:
        arrays = [(subject, readers[field](subject)) for subject in subjects]
        subjects = [(*s, item) for s, array in arrays if isinstance(array, list) for item in array]
    return subjects


def read_key(
    readers: Sequence[FieldReader], scope: int, fields: Iterable[KeyField], subject: Subject
) -> InstanceKey | None:
    """Return None if a part that the key needs is absent, or is no scalar."""
    key = [scope]
    for field, is_optional in fields:
        value = readers[field](subject)
        if not (is_optional if value is None else isinstance(value, str | int | float)):
            return None
        key.append(comparable(value))
    return tuple(key)


def read_first(readers: Sequence[FieldReader], fields: Iterable[int], subject: Subject) -> Any:
    for field in fields:
        if (value := readers[field](subject)) is not None:
            return value
    return None


def is_among(value: Any, values: Sequence[JsonScalar]) -> bool:
    if isinstance(value, int | float):  # Python takes `true` for 1.
        return comparable(value) in map(comparable, values)
    return value in values


def fits_any(patterns: Iterable[str], kind: str) -> bool:
    return any(_fits(pattern, kind) for pattern in patterns)


def _fits(pattern: str, kind: str) -> bool:
    """The earliest place for the text between two stars is never a wrong one."""
    first, *middle, last = pattern.split("*")
    start = len(first)
    for text in middle:
        start = kind.find(text, start)
        if start < 0:
            return False
        start += len(text)
    return kind.startswith(first) and kind.endswith(last, start)


def case_name(opener: Any) -> str | None:
    """Return the entry of `cases` for a comparable value. Entries are text, even for numbers."""
    if isinstance(opener, tuple):
        return opener[0] if isinstance(opener[0], str) else None
    return opener if opener is None or isinstance(opener, str) else json.dumps(opener)


def is_json(text: str) -> bool:
    def refuse(constant: str) -> None:
        raise ValueError(constant)

    try:
        json.loads(text, parse_int=str, parse_constant=refuse)
    except ValueError:
        return False
    except RecursionError:  # Too deep to tell.
        pass
    return True


def begins_json(text: str) -> bool:
    """Tell whether more text could make this one JSON value, by trying the shortest such."""
    if is_json(text):
        return True
    closing, last = [], ""
    for token in re.finditer(_TOKEN, text, re.DOTALL):
        last = token[0]
        if last in ("{", "["):
            closing.append("}" if last == "{" else "]")
        elif last in ("}", "]") and closing:
            closing.pop()
    # The last token may need: the rest of a string or an escape, a digit, or the rest of a word.
    words = [word[len(last) :] for word in ("true", "false", "null") if word.startswith(last)]
    ends = ['0000"', 'n"'] if last.startswith('"') else ["0", *words]
    # Then an object may lack a value, or a whole member after its comma.
    return any(
        is_json(text + end + filler + "".join(reversed(closing)))
        for end in ("", *ends)
        for filler in ("", ":0", "0", '"":0')
    )
