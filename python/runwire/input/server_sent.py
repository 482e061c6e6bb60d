"""Collects the lines of a server-sent event, by the parsing rules of the WHATWG's HTML standard.

    : a comment                 ignored, as are `id`, `retry` and any unknown field
    event: update               the event's name, until the next blank line
    data: {"type":              its data, in any number of lines
    data:  "update"}
                                a blank line ends it

Two things that the standard drops are kept: an event whose blank line never comes, and one that
runs into the next.
"""

from typing import NamedTuple

from runwire.text.patterns import on_first_use

_FIELD = on_first_use(rb"(data|event|id|retry|)(?:: ?|$)")
_KEEP_ALIVE = on_first_use(rb"\bping\b|heartbeat|keep-?alive|^(?:done|end|close)$")
_EMPTY_OBJECT = on_first_use(rb"\{\s*\}")
_SENTINEL = b"[DONE]"
_LINE_BREAK = b"\t"
"""Stands for the newline between two lines of data. JSON allows and forbids it in the same places,
and it keeps the event on one line."""


class FieldLine(NamedTuple):
    name: bytes
    """Empty for a comment."""
    value: bytes


def known_field(line: bytes) -> FieldLine | None:
    found = _FIELD.match(line)
    return FieldLine(found[1], line[found.end() :]) if found else None


def is_empty_object(data: bytes | bytearray) -> bool:
    return bool(_EMPTY_OBJECT.fullmatch(data))


class EventBuffer:
    """The event that is being collected. It never holds more data than the limit."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.name = b""
        self.data = bytearray()
        self.line = 0
        """That of its first `data` field, or 0 while it has none."""
        self.is_too_long = False

    @property
    def has_data(self) -> bool:
        return self.line > 0

    def add_line(self, value: bytes, line: int) -> None:
        if self.has_data:
            self.extend_line(_LINE_BREAK)
        else:
            self.line = line
        self.extend_line(value)

    def extend_line(self, text: bytes) -> None:
        if len(self.data) + len(text) > self._limit:
            self.give_up()
        if not self.is_too_long:
            self.data += text

    def give_up(self) -> None:
        """Drop the event's data, also what is still to come."""
        self.is_too_long, self.data = True, bytearray()

    def take(self) -> bytes | None:
        """End the event. Return its data, unless that says nothing, as a ping's `{}` does."""
        data, name = bytes(self.data).strip(), self.name
        self.name, self.data, self.line, self.is_too_long = b"", bytearray(), 0, False
        is_keep_alive = _KEEP_ALIVE.search(name) and (data == name or is_empty_object(data))
        return None if is_keep_alive or data in (b"", _SENTINEL) else data
