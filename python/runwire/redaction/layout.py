"""Redacts a stream line for line, so that its form and its faults stay where they were.

A block of JSON Lines is parsed and written whole. Of any other, `lines` takes off the leads, and
the contents are searched as one text. Each object in it is an event, on however many lines it
stands, and all between them is noise. So arrays and indented documents need no code of their own:

    [                   noise
      {                 an event, up to its closing brace
        "type": "a"
      },                the comma is noise
      {"type": "b       no JSON, so it is noise too
"""

from contextlib import suppress
from typing import Any

import msgspec

from runwire.catalog.server_framing import DATA_FIELD
from runwire.input import syntax
from runwire.input.blocks import ARRAY, Block, Fragment, Unreadable
from runwire.input.detection import Router
from runwire.input.formats import Format
from runwire.input.framing import OBJECT
from runwire.input.server_data import DataReader
from runwire.redaction import documents
from runwire.redaction.events import EventRedactor, Job
from runwire.redaction.lines import CutLine, LineCutter
from runwire.redaction.noise import redact_noise
from runwire.redaction.places import Places

_decode_lines = msgspec.json.Decoder().decode_lines
_encode_lines = msgspec.json.Encoder().encode_lines


class StreamRedactor:
    """Is fed the blocks of one stream. Without a router, its format is not known."""

    def __init__(self, job: Job, router: Router | None, limit: int) -> None:
        self._job, self._router, self._limit = job, router, limit
        self._by_format: dict[Format | None, EventRedactor] = {}
        format = router.format if router else None
        framing = format.envelope.framing if format else None
        self._types = format.envelope.schema.types if format else OBJECT
        self._data_reader = DataReader(format)
        self._name_is_kind = bool(framing and framing.naming == "kind")
        self._safe_data = {self._data_reader.sentinel, b"[DONE]"}
        if framing and framing.keepalives:
            self._safe_data.update(map(str.encode, framing.keepalives.data))
        takes_text = bool(framing and framing.takes_text)
        gathers_data = self._name_is_kind or takes_text or self._types != OBJECT
        self._cutter = LineCutter(self._places, limit, gathers_data)
        self._is_mid_line = False
        self._held = self._waiting = 0
        """The size of the object that has not ended, and of what has come since it was tried."""

    def feed(self, block: Block) -> bytes:
        lines = self._cutter.lines
        match block:
            case bytes() if not self._cutter.is_holding and (whole := self._json_lines(block)):
                return whole
            case bytes():
                for line in block.split(b"\n")[:-1]:
                    self._add(line, b"\n")
                self._waiting += len(block)
            case Fragment(text):
                self._add(text, b"")
                self._waiting += len(text)
            case Unreadable(rule="line-too-long"):
                lines.append(CutLine(b"x" * (self._limit + 1), b"", b"\n"))
                return self._written(is_final=True)
            case Unreadable():  # Compressed data is cut off.
                lines.append(CutLine(b'{"', b"", b""))
        # To try a large object again after each block would be quadratic.
        return self._written(is_final=False) if self._waiting >= self._held else b""

    def finish(self) -> bytes:
        self._cutter.finish()
        return self._written(is_final=True)

    def _add(self, line: bytes, end: bytes) -> None:
        lines = self._cutter.lines
        if not self._is_mid_line:
            self._cutter.add(line, end)
        elif lines:
            lines[-1].content, lines[-1].end = lines[-1].content + line, end
        else:
            lines.append(CutLine(b"", line, end))
        self._is_mid_line = not end

    def _json_lines(self, block: bytes) -> bytes | None:
        if self._is_mid_line:
            return None
        is_plain = self._router.are_all_current if self._router else syntax.are_objects
        events = syntax.decoded_if(is_plain, _decode_lines, block)
        return _encode_lines(self._redactor().redact(events)) if events else None

    def _redactor(self) -> EventRedactor:
        format = self._router.format if self._router else None
        if format not in self._by_format:
            self._by_format[format] = EventRedactor(self._job, format)
        return self._by_format[format]

    def _places(self) -> Places:
        return self._redactor().places

    def _written(self, *, is_final: bool) -> bytes:
        """Take the lines that are ready off the queue."""
        lines = self._cutter.lines
        text = b"\n".join([line.content for line in lines])
        pieces: list[bytes] = []
        rest = b""
        at = end = 0
        for line in lines:
            start, end = end, end + len(line.content) + 1
            if line is self._cutter.gathering and not is_final:
                break
            if at == start and (whole := self._whole_line(line)) is not None:
                pieces.append(whole)
                at = end - 1
            at = self._search(text, at, end - 1, line, pieces, is_final)
            if at < end - 1:
                rest = text[at : end - 1]
                break
            if at == end - 1:
                pieces.append(b"\n")
                at = end
        *contents, begun = b"".join(pieces).split(b"\n")
        written = [b"%b%b%b" % (a.lead, b, a.end) for a, b in zip(lines, contents, strict=False)]
        del lines[: len(contents)]
        if lines and lines[0] is not self._cutter.gathering:
            written += (lines[0].lead, begun)
            lines[0].lead, lines[0].content = b"", rest
        self._held, self._waiting = max(0, len(text) - at), 0
        return b"".join(written)

    def _search(
        self, text: bytes, at: int, end: int, line: CutLine, pieces: list[bytes], is_final: bool
    ) -> int:
        """Go on to the end of a line, or past it. Stop short at an object that is yet to end."""
        while at < end:
            opening = documents.OPENING.search(text, at, end)
            start = opening.start() if opening else end
            pieces.append(redact_noise(text[at:start], self._places()))
            if not opening:
                return end
            stop, may_go_on = documents.extent(text, start)
            if may_go_on and not is_final and len(text) - start <= self._limit:
                return start
            at = stop or documents.end_by_brackets(text, start, end)
            event = self._event(text[start:at], line) if stop else None
            pieces.append(event or redact_noise(text[start:at], self._places()))
        return at

    def _whole_line(self, line: CutLine) -> bytes | None:
        """Redact a line whose content needs no search, or is an event other than an object."""
        if line.gathered:
            return self._data(line, b"\n".join(line.gathered))
        content = line.content
        if not content or syntax.is_object(content):
            return content and self._event(content, line)
        if line.is_data:
            return self._keep_alive(line, content)
        is_array_of_events = "array" not in self._types and ARRAY.match(content)
        if self._types == OBJECT or is_array_of_events:
            return None
        return self._event(content, line)

    def _keep_alive(self, line: CutLine, data: bytes) -> bytes | None:
        if data.strip() == self._data_reader.sentinel:
            self._redactor().take_sentinel(line.channel)
        if data.strip() in self._safe_data:
            return data
        if data.strip() == line.name:
            return self._places().event_name(line.name)
        return None

    def _event(self, text: bytes, line: CutLine) -> bytes | None:
        """Return None if the text is no JSON that runwire reads."""
        try:
            found = syntax.object_line(text, any_value=True)
        except syntax.BadLine:
            return None
        if not found:
            return None
        if self._router and text.lstrip().startswith(b"{"):
            self._router.route(found.text)
        (event,) = self._redactor().redact([syntax.parse(found.text)], line.channel)
        return documents.respelt(text, event, found.had_lone_surrogate)

    def _data(self, line: CutLine, data: bytes) -> bytes:
        """Redact all the data of a server-sent event, as one line."""
        one_line = data.replace(b"\n", b"\t")
        if data.strip() in self._safe_data:
            return self._keep_alive(line, one_line) or one_line
        with suppress(syntax.BadLine):
            text = self._data_reader.event_text(line.name, data)
            if text is None and (said := self._keep_alive(line, one_line)):
                return said
            if text and (found := syntax.object_line(text, any_value=True)):
                event = syntax.parse(found.text)
                is_text = self._data_in(event) == data.decode(errors="replace")
                value = self._data_in(self._redactor().redact([event], line.channel)[0])
                if is_text:
                    return str(value).encode().replace(b"\n", b" ")
                return documents.respelt(one_line, value, found.had_lone_surrogate)
        return redact_noise(one_line, self._places())

    def _data_in(self, event: Any) -> Any:
        return event[DATA_FIELD] if self._name_is_kind else event
