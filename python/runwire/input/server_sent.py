"""Collects the lines of a server-sent event, by the parsing rules of the WHATWG's HTML standard.

    : a comment                 ignored, as are `id`, `retry` and any unknown field
    event: update               the event's name, until the next blank line
    data: {"type":              its data, in any number of lines
    data:  "update"}
                                a blank line ends it

Two things that the standard drops are kept: an event whose blank line never comes, and one that
runs into the next.

Nearly all events are *plain*: one line of data, which is an object, and then a blank line.
`stretches_of` cuts a whole block of those in one step.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, repeat
from typing import NamedTuple

from runwire.text.patterns import on_first_use

_FIELD = on_first_use(rb"(data|event|id|retry|)(?:: ?|$)")
_EMPTY_OBJECT = on_first_use(rb"\{\s*\}")
_IGNORED_LINE = rb"(?:id|retry|):.*\n"
_PIECE = on_first_use(
    rb"((?:\n|%(ignored)b)*+(?:"
    rb'(?:event: ?+(.*+)\n(?:%(ignored)b)*+|)data: ?(\{ *".*\})\n(?=\n|(?:%(ignored)b)++\n)'
    rb"|(?:.+\n)*+\n?))" % {b"ignored": _IGNORED_LINE}
)
"""A plain event up to the end of its data, or any other lines up to a blank one.

The groups are the whole piece, the name, and the data, which is empty for other lines.
"""


class FieldLine(NamedTuple):
    name: bytes
    """Empty for a comment."""
    value: bytes


def known_field(line: bytes) -> FieldLine | None:
    found = _FIELD.match(line)
    return FieldLine(found[1], line[found.end() :]) if found else None


def is_empty_object(data: bytes | bytearray) -> bool:
    return bool(_EMPTY_OBJECT.fullmatch(data))


class ServerLines(NamedTuple):
    """Plain events in a row or, without any `data`, lines that have to be read one by one."""

    pieces: Sequence[bytes]
    """Joined, they are its lines."""
    names: Sequence[bytes] = ()
    data: Sequence[bytes] = ()

    def line_numbers(self, before: int) -> list[int]:
        """Return the line of each event's data, given how many lines came before the stretch."""
        counts = map(bytes.count, self.pieces, repeat(b"\n"))
        return list(accumulate(counts, initial=before))[1:]


def stretches_of(block: bytes) -> Iterator[ServerLines]:
    """Cut whole lines that begin between two events."""
    lines = block.replace(b"\r\n", b"\n") if b"\r" in block else block
    if b"\r" in lines:
        yield ServerLines([block])
        return
    pieces, names, data = zip(*_PIECE.findall(lines), strict=True)
    start = 0
    while start < len(pieces):
        end = data.index(b"", start)  # The last match is empty, so there always is one.
        if start < end:
            yield ServerLines(pieces[start:end], names[start:end], data[start:end])
        yield ServerLines([pieces[end]])
        start = end + 1


class ServerEvent(NamedTuple):
    name: bytes
    data: bytes | None
    """None if it is over the limit."""
    line: int
    """That of its first `data` field."""


class EventBuffer:
    """The event that is being collected. It never holds more data than the limit."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.name = b""
        self.data = bytearray()
        self.line = 0
        """That of its first `data` field, or 0 while it has none."""
        self.is_too_long = False
        self.is_whole = False
        """Its only line of data is all that an event needs, so another would begin the next."""

    @property
    def has_data(self) -> bool:
        return self.line > 0

    def add_line(self, value: bytes, line: int) -> None:
        if self.has_data:
            self.extend_line(b"\n")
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

    def take(self) -> ServerEvent | None:
        """End the event, and return it if it has data."""
        event = ServerEvent(self.name, None if self.is_too_long else bytes(self.data), self.line)
        self.name, self.data, self.line = b"", bytearray(), 0
        self.is_too_long = self.is_whole = False
        return event if event.line else None
