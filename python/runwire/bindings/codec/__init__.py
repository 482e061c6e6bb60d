"""Lossless JSON for event classes, driven by their annotations. It needs no package.

An optional field that is absent reads as None. Where null is a value of its own, the
field reads as ABSENT instead. Members that no field names are kept in `extra`.
"""

from __future__ import annotations

import json
from datetime import datetime
from functools import cache
from typing import Any

from ._fitting import Reader
from ._layouts import Scope, is_record, layout_of, tag_name
from ._parsing import TOO_DEEP, exact_number, parse
from ._readers import reader_of, refuse
from ._values import (
    ABSENT,
    Absent,
    ClosedObject,
    DecodeError,
    Json,
    OtherJson,
    Record,
    Timestamp,
)

__all__ = [
    "ABSENT",
    "Absent",
    "ClosedObject",
    "DecodeError",
    "Json",
    "OtherJson",
    "Reader",
    "Record",
    "Timestamp",
    "dump",
    "event_reader",
    "exact_number",
    "is_record",
    "member",
    "members",
    "parse",
    "tag_name",
]


def event_reader(*envelopes: Any, module: str = __name__) -> Reader:
    """Return a reader of parsed lines, given a union of events for each envelope.

    Names in quotes are looked up in `module`.
    """
    scope = Scope.of(module)
    unions = [scope.alternatives(union) for union in envelopes]
    readers = [reader_of(union, scope) for union in unions]
    if len(unions) > 1:
        return _by_envelope(unions, [each.for_objects() for each in readers])
    read_object, read_other = readers[0].for_objects(), readers[0].read

    def read(value: Any) -> Any:
        try:
            return read_object(value) if type(value) is dict else read_other(value)
        except RecursionError:
            raise DecodeError(TOO_DEEP) from None

    return read


def _by_envelope(unions: list[tuple[Any, ...]], readers: list[Reader]) -> Reader:
    """Take the first envelope whose required members are there, or else its tag."""
    layouts = [layout_of(union[-1]) for union in unions]
    required = [[m.wire for m in each.members if m.is_required] for each in layouts]
    by_members = list(zip(required, readers, strict=True))
    by_tag = [(each.tag[0], read) for each, read in zip(layouts, readers, strict=True)]

    def choose_by_tag(value: Any) -> Reader:
        return next((each for tag, each in by_tag if tag in value), readers[0])

    def read(value: Any) -> Any:
        if type(value) is not dict:
            refuse("an object", value)
        try:
            for names, read_event in by_members:
                for name in names:
                    if name not in value:
                        break
                else:
                    return read_event(value)
            return choose_by_tag(value)(value)
        except RecursionError:
            raise DecodeError(TOO_DEEP) from None

    return read


def dump(value: Any) -> bytes:
    """Write records, JSON values and datetimes as UTF-8, without any newline."""
    # A lone surrogate becomes the escape that it was read from.
    return _dump(value).encode(errors="backslashreplace")


def members(record: Any) -> dict[str, Any]:
    """Return a record's members as they go on the wire. Inner records stay records."""
    if not isinstance(record, Record):
        return _members_of_model(record)
    cls: type = type(record)
    found = {}
    for name, wire, unset in _written(cls):
        if (value := getattr(record, name)) is not unset:
            found[wire] = value
    for name, value in record.extra.items():
        found.setdefault(name, value)
    return found


def member(value: Any, wire: str) -> Any:
    """Return one member of a record or a parsed object. ABSENT if there is none."""
    if isinstance(value, dict):
        return value.get(wire, ABSENT)
    if not isinstance(value, Record):
        return value.__member__(wire) if is_record(type(value)) else ABSENT
    cls: type = type(value)
    if place := _by_wire(cls).get(wire):
        name, unset = place
        if (held := getattr(value, name)) is not unset:
            return held
    return value.extra.get(wire, ABSENT)


@cache
def _by_wire(cls: type) -> dict[str, tuple[str, object]]:
    return {wire: (name, unset) for name, wire, unset in _written(cls)}


def _members_of_model(model: Any) -> dict[str, Any]:
    if not is_record(type(model)):
        raise TypeError(f"{type(model).__name__} is not a JSON value")
    found: dict[str, Any] = model.__members__()
    return found


@cache
def _written(cls: type) -> list[tuple[str, str, object]]:
    """For each member, its two names and the value that leaves it out."""
    return [
        (m.name, m.wire, None if m.unset is None else ABSENT)
        for m in layout_of(cls).members
    ]


def _as_json(value: Any) -> Any:
    return Timestamp.of(value) if isinstance(value, datetime) else members(value)


_dump = json.JSONEncoder(
    ensure_ascii=False,
    check_circular=False,
    allow_nan=False,
    separators=(",", ":"),
    default=_as_json,
).encode
