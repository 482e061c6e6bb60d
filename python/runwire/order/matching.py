"""Compares later events with the opening one. This module needs only the standard library."""

import json
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from runwire.order.instances import Instance, RunInstances, comparable
from runwire.order.messages import one_of, scope_phrase
from runwire.order.tables import Action, MatchCheck, OrderTables
from runwire.order.values import FieldReader, Subject, case_name, is_among, read_first, read_key

Quote: TypeAlias = Callable[[str | int | float], str]
"""Shows a value of the stream in a message, or withholds it."""
SchemaError: TypeAlias = Callable[[str, Any], tuple[str, str] | None]
"""From a reference of `cases` and a value that breaks its schema, to a message and a pointer."""

_ABSENT = object()
"""A value that an event lacks. One that it inherits can be None instead."""


class Matcher:
    """Applies the `match` of scopes."""

    def __init__(
        self,
        tables: OrderTables,
        readers: Sequence[FieldReader],
        quote: Quote,
        schema_error: SchemaError,
    ) -> None:
        self._tables, self._readers = tables, readers
        self._quote, self._schema_error = quote, schema_error

    def opening_values(
        self, run: RunInstances, action: Action, subject: Subject
    ) -> tuple[Any, ...]:
        values = (self._value(run, match, match.opener_fields, subject) for match in action.matches)
        return tuple(None if value is _ABSENT else comparable(value) for value in values)

    def mismatch(
        self, run: RunInstances, instance: Instance, action: Action, subject: Subject
    ) -> tuple[str, str] | None:
        """Return a message and a pointer for the first `match` that an event breaks."""
        for match, opener in zip(action.matches, instance.values or (), strict=False):
            value = self._value(run, match, match.fields, subject) if match.is_compared else _ABSENT
            if value is _ABSENT:
                if not (match.is_compared and match.is_always_there):
                    continue
                value = None
            if match.cases is None:
                if comparable(value) != opener:
                    this = scope_phrase(self._tables, action.scope)
                    now, before = self._shown(value), self._shown(opener)
                    text = f"is {now}, but {this} began with {before}"
                    if now == before:  # Both are withheld.
                        text = f"differs from what {this} began with"
                    return text, self._pointer(match, subject)
                continue
            name = case_name(opener)
            allowed = None if name is None else match.cases.get(name)
            if isinstance(allowed, str):
                if error := self._schema_error(allowed, value):
                    text, inside = error
                    return f'for "{name}": {text}', self._pointer(match, subject) + inside
            elif allowed is not None and not is_among(value, allowed):
                expected = one_of(map(json.dumps, allowed)) or "none"
                text = f'{self._shown(value)} does not go with "{name}": expected {expected}'
                return text, self._pointer(match, subject)
        return None

    def choose(
        self, run: RunInstances, newest: Instance, action: Action, subject: Subject
    ) -> Instance:
        """Of two open instances, take the older if only that one matches, and put it on top."""
        older = newest.below
        assert older
        fits_newest = not self.mismatch(run, newest, action, subject)
        if fits_newest or self.mismatch(run, older, action, subject):
            return newest
        newest.below, older.below = older.below, newest
        run.instances[older.key] = older
        return older

    def _value(
        self, run: RunInstances, match: MatchCheck, fields: Sequence[int], subject: Subject
    ) -> Any:
        if (value := read_first(self._readers, fields, subject)) is not None:
            return value
        if match.inherited_scope is not None:
            key = read_key(self._readers, match.inherited_scope, match.inherited_key, subject)
            if key and (other := run.instances.get(key)) and other.values:
                return other.values[0]
        return _ABSENT

    def _pointer(self, match: MatchCheck, subject: Subject) -> str:
        """Return where the value stands or, if it is inherited, where it would."""
        there = (f for f in match.fields if self._readers[f](subject) is not None)
        return self._tables.fields[next(there, match.fields[0])].pointer if match.fields else ""

    def _shown(self, value: Any) -> str:
        value = comparable(value)
        if isinstance(value, tuple):
            return case_name(value) or "(value withheld)"
        return "none" if value is None else self._quote(value)
