"""What all producers share.

A producer declares a struct for each kind that it reads, with only the fields that it needs. A
field that decides an outcome, or holds others, has its true type, and a fault in it makes the event
unreadable. Any other is `Any`, so that a fault there loses only that field.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, ClassVar, TypeAlias

import msgspec

from runwire.input import syntax
from runwire.runs.facts import Fact

Scalar: TypeAlias = str | int | float | bool | None
"""In a union with an optional object or array: what may stand there by mistake."""


class Fields(msgspec.Struct, gc=False):
    pass


class Unreadable(Exception):
    """Has a pointer and a message."""


class Producer:
    """Says what the events of one run, in one file, mean."""

    EVENTS: ClassVar[Mapping[str, type[Fields]]]
    """By kind."""
    UNSAID: ClassVar[frozenset[str]] = frozenset()
    """The counts of a summary for which the format has no event."""
    PRELUDE: ClassVar[frozenset[str]] = frozenset()
    """Kinds that can come before a run with an id that is not the run's."""

    def facts(self, event: Any) -> Iterable[Fact]:
        """Yield what an event means, the main point last."""
        raise NotImplementedError

    def finish(self) -> Iterable[Fact]:
        """Yield what is known only once the file has ended."""
        return ()

    def time_of(self, event: Any, stamped: Any) -> Any:
        """Return the time of an event, given the one in its envelope."""
        return stamped

    def decode(self, kind: str, text: bytes) -> Fields | None:
        """Return the fields that are read of an event, or None if its kind means nothing."""
        if (fields := self.EVENTS.get(kind)) is None:
            return None
        try:
            event: Fields = _decoder(fields).decode(text)
        except msgspec.ValidationError:
            try:  # A number that is too large to hold need not lose the event.
                event = msgspec.convert(syntax.parse(text), fields)
            except msgspec.ValidationError as error:
                raise Unreadable("", f"a {kind} event cannot be read: {error}") from None
        return event


_decoder = cache(msgspec.json.Decoder)


def text(value: object) -> str:
    return value if isinstance(value, str) else ""
