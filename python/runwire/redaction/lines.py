"""Takes each line apart into its lead, which is redacted here, and content that may be an event.

    agent-1  | data: {"type": "start"}
    `-----lead------'`---content-----'

It removes what `input/framing` does, in the same order, but keeps a safe form of each.
"""

import codecs
from collections.abc import Callable

from msgspec import Struct

from runwire.input import noise, server_sent, syntax
from runwire.input.partial_lines import PartialLines
from runwire.input.prefixes import RUNNER_MARKS, split_prefix
from runwire.redaction.noise import redact_noise, redact_prefix
from runwire.redaction.places import Places

_RESET = b"\x1b[0m"
"""Stands for all the terminal escapes of a line, which can hold a title or a link."""


class CutLine(Struct, gc=False):
    """A line, or a part of one that a lone CR ends."""

    lead: bytes
    content: bytes
    end: bytes
    channel: bytes = b""
    is_data: bool = False
    """Of a server-sent event."""
    name: bytes = b""
    """That of its server-sent event."""
    gathered: list[bytes] | None = None
    """All the data of the event, where that has to be read as a whole."""


class LineCutter:
    """Is fed the lines of one stream, and queues them in `lines`."""

    def __init__(self, places: Callable[[], Places], limit: int, gathers_data: bool) -> None:
        """`gathers_data` is for formats in which data other than an object is an event."""
        self.lines: list[CutLine] = []
        self.gathering: CutLine | None = None
        """The first line of data of an event that has not ended."""
        self._places, self._gathers_data = places, gathers_data
        self._partial_lines = PartialLines(limit)
        self._limit = limit
        self._name = b""
        self._lacks_newline = False

    @property
    def is_holding(self) -> bool:
        return bool(self.lines) or self._partial_lines.is_holding

    def add(self, line: bytes, end: bytes) -> None:
        self._lacks_newline = not end
        joined = self._partial_lines.feed(line, 0)
        if joined and joined.text is not None:
            self._add_whole(joined.text, end)
            return
        # A partial record stays empty, as the last one gets the content of all.
        record = b" ".join(line.rstrip(b"\r").split(b" ", 3)[:3])
        lead = redact_prefix(record, self._places())
        if joined:  # Together they are over the limit.
            lead += b" " + b"x" * (self._limit + 1)
        self.lines.append(CutLine(lead, b"", end))

    def finish(self) -> None:
        """A line whose last record never came goes into one more partial record."""
        for joined in self._partial_lines.finish():
            if self._lacks_newline:
                self.lines.append(CutLine(b"", b"", b"\n"))
                self._lacks_newline = False
            first = len(self.lines)
            self._add_whole(joined.text or b"", b"\n")
            self.lines[first].lead = self.lines[first].lead.replace(b" F ", b" P ", 1)
        self.gathering = None

    def _add_whole(self, line: bytes, end: bytes) -> None:
        lead = codecs.BOM_UTF8 if line.startswith(codecs.BOM_UTF8) else b""
        marked = line[len(lead) :]
        text = noise.without_escapes(marked)
        if len(text) != len(marked):
            lead += _RESET
        stripped = text.rstrip(b"\r")
        *ended, last = stripped.split(b"\r")
        for each in ended:
            self._add_part(lead, each, b"\r")
            lead = b""
        self._add_part(lead, last, text[len(stripped) :] + end)
        if text.endswith(b"\r\r"):
            self._end_event()

    def _add_part(self, lead: bytes, text: bytes, end: bytes) -> None:
        line = CutLine(lead, text, end)
        self.lines.append(line)
        if not text.startswith(b"{") and (split := split_prefix(text)):
            line.channel, line.content = split
            line.lead += redact_prefix(text[: len(text) - len(line.content)], self._places())
            for mark in filter(line.content.startswith, RUNNER_MARKS):
                line.lead += mark + redact_noise(line.content[len(mark) :], self._places())
                line.content = b""
                return
        if not line.content:
            self._end_event()
        elif field := server_sent.known_field(line.content):
            self._take_field(line, field)

    def _end_event(self) -> None:
        self._name, self.gathering = b"", None

    def _take_field(self, line: CutLine, field: server_sent.FieldLine) -> None:
        opening, line.content = line.content[: len(line.content) - len(field.value)], b""
        first = self.gathering
        starts_next = field.name == b"data" or (field.name == b"event" and self._name)
        if starts_next and first and first.gathered and _is_whole(first.gathered):
            self._end_event()  # It lacks its blank line.
            first = None
        if field.name == b"event":
            self._name = field.value
            if first:
                first.name = field.value
            line.lead += opening + self._places().event_name(field.value)
        elif field.name != b"data":
            line.lead += opening + redact_noise(field.value, self._places())
        elif first and first.gathered:  # The first line gets the data of all.
            first.gathered.append(field.value)
            line.lead += b":"
        else:
            line.lead += opening
            line.content, line.is_data, line.name = field.value, True, self._name
            if self._gathers_data:
                line.content, line.gathered, self.gathering = b"", [field.value], line


def _is_whole(data: list[bytes]) -> bool:
    return len(data) == 1 and syntax.is_object(data[0])
