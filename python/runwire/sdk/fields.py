"""Reads the fields of decoded events by their names on the wire."""

from typing import Any

from runwire.bindings.codec import ABSENT, dump, is_record, member, parse
from runwire.order.tables import OrderTables
from runwire.order.values import FieldReader
from runwire.sdk.description import Steps


def field_at(value: Any, steps: Steps) -> Any:
    """Return None for a field that is absent or null."""
    for step in steps:
        if isinstance(value, list | tuple):
            is_there = step.isdecimal() and int(step) < len(value)
            value = value[int(step)] if is_there else None
        else:
            value = member(value, step)
    return None if value is ABSENT else value


def plain(value: Any) -> Any:
    """Return a decoded value as parsed JSON."""
    if value is None or isinstance(value, str | int | float):
        return value
    return parse(dump(value))


def is_decoded(value: Any) -> bool:
    return is_record(type(value))


def field_readers(tables: OrderTables) -> list[FieldReader]:
    """Return the interpreter's readers. The items of an array that it walks stay as they are."""
    actions = [action for listed in tables.by_kind.values() for action in listed]
    actions += [each.action for each in tables.by_pattern]
    matches = [match for action in actions for match in action.matches]
    compared = {field for match in matches for field in (*match.fields, *match.opener_fields)}
    return [
        _reader(len(field.arrays), field.path, is_compared=index in compared)
        for index, field in enumerate(tables.fields)
    ]


def _reader(depth: int, steps: Steps, *, is_compared: bool) -> FieldReader:
    def read(subject: tuple[Any, ...]) -> Any:
        value = field_at(subject[depth], steps)
        if is_compared:
            return plain(value)
        return list(value) if isinstance(value, tuple) else value

    return read
