"""Cuts chunks of a stream into the texts of events. It does no I/O.

A chunk may end anywhere, so the start of a line is held until its end comes:

    b'event: a\\r'         ends a line
    b'\\ndata: {"n"'       the LF belongs to that CR; the rest is held
    b': 1}\\n\\n'           gives RawEvent(line=2, name=b"a", data=b'{"n": 1}')

What passes the size limit is reported at once, and dropped up to the end of its event.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

StreamFormat: TypeAlias = Literal["jsonl", "sse"]

_BOM = b"\xef\xbb\xbf"
_SERVER_SENT_LINE = re.compile(rb"(?:data|event|id|retry)(?::|$)|:")
_JOINED_LINES = re.compile(rb"(?:event|id|retry)?:.*data:")
_LINE_OVERHEAD = len(_BOM + b"data: ")


class RawEvent(NamedTuple):
    line: int
    name: bytes | None
    """None in JSON Lines, and empty for a server-sent event without a name."""
    data: bytes | None
    """None if it is too long."""
    lacks_line_ends: bool = False


class FrameSplitter:
    """Without a format, the first line that is not blank tells it."""

    def __init__(self, format: StreamFormat | None, max_bytes: int) -> None:
        self._format, self._max_bytes = format, max_bytes
        self._held = bytearray()
        self._follows_cr = False
        self._skips_line = False
        self._line = 1
        # The server-sent event at hand.
        self._name = b""
        self._data = bytearray()
        self._data_line = 0
        self._skips_event = False

    def feed(self, chunk: bytes) -> Iterator[RawEvent]:
        if not chunk:
            return
        rest = chunk.removeprefix(b"\n") if self._follows_cr else chunk
        self._follows_cr = chunk.endswith(b"\r")
        for piece in rest.splitlines(keepends=True):
            text = piece.rstrip(b"\r\n")
            if not self._skips_line:
                room = self._max_bytes + _LINE_OVERHEAD - len(self._held)
                self._held += text[:room]
                if len(text) > room:
                    yield from self._skip_line()
            if len(text) < len(piece):
                yield from self._end_line()

    def finish(self) -> Iterator[RawEvent]:
        """The last line needs no newline, and the last event no blank line."""
        # Lines that came without their ends would pass for one event without data.
        if self._line == 1 and _JOINED_LINES.match(self._held):
            yield RawEvent(1, None, b"", lacks_line_ends=True)
            return
        yield from self._end_line()
        yield from self._end_event()

    def _take_line(self) -> bytes:
        line = bytes(self._held)
        self._held.clear()
        if self._line == 1:
            line = line.removeprefix(_BOM)
        if self._format is None and line.strip():
            self._format = "sse" if _SERVER_SENT_LINE.match(line) else "jsonl"
        return line

    def _skip_line(self) -> Iterator[RawEvent]:
        self._skips_line = True
        is_comment = self._take_line().startswith(b":")
        if self._format != "sse":
            yield RawEvent(self._line, None, None)
        elif not is_comment:
            yield from self._skip_event()

    def _skip_event(self) -> Iterator[RawEvent]:
        if not self._skips_event:
            self._skips_event = True
            self._data.clear()
            yield RawEvent(self._data_line or self._line, self._name, None)

    def _end_line(self) -> Iterator[RawEvent]:
        line = self._take_line()
        if self._skips_line:
            self._skips_line = False
        elif self._format == "sse":
            yield from self._take_field(line) if line else self._end_event()
        elif line.strip():
            yield RawEvent(self._line, None, line if len(line) <= self._max_bytes else None)
        self._line += 1

    def _take_field(self, line: bytes) -> Iterator[RawEvent]:
        field, _, value = line.partition(b":")
        value = value.removeprefix(b" ")
        if field == b"event":
            self._name = value
        elif field == b"data" and not self._skips_event:
            self._data += b"\n" + value if self._data_line else value
            self._data_line = self._data_line or self._line
            if len(self._data) > self._max_bytes:
                yield from self._skip_event()

    def _end_event(self) -> Iterator[RawEvent]:
        if self._data_line and not self._skips_event:
            yield RawEvent(self._data_line, self._name, bytes(self._data))
        self._name, self._data_line, self._skips_event = b"", 0, False
        self._data.clear()
