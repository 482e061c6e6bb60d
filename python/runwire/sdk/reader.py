"""Reads decoded events from JSON Lines or server-sent events."""

import re
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from typing import Any, Generic, TypeAlias

from runwire.bindings.codec import ABSENT, DecodeError, parse
from runwire.order.tables import SENTINEL
from runwire.sdk.description import ServerFraming, StatedKeepAlives
from runwire.sdk.frames import FrameSplitter, RawEvent, StreamFormat
from runwire.sdk.protocol import EventProtocol, EventT

Chunk: TypeAlias = bytes | bytearray | memoryview | str

MAX_EVENT_BYTES = 64 << 20
_CHUNK_BYTES = 1 << 16
_USUAL_KEEP_ALIVE = re.compile(r"\bping\b|heartbeat|keep-?alive|^(?:done|end|close)$", re.ASCII)
_EMPTY_OBJECT = re.compile(rb"\{\s*\}")


class ReadError(DecodeError):
    """Why a part of a stream is no event. `line` counts from 1; a map's key is `*`."""

    line = 0

    def __str__(self) -> str:
        return f"line {self.line}: {super().__str__()}"


class EventReader(Generic[EventT]):
    """Yields the events of one stream to `for` or `async for`. A subclass names the protocol."""

    protocol: EventProtocol[EventT]

    def __init__(
        self,
        source: Chunk | Iterable[Chunk] | AsyncIterable[Chunk],
        *,
        format: StreamFormat | None = None,
        on_error: Callable[[ReadError], object] | None = None,
        max_bytes: int = MAX_EVENT_BYTES,
    ) -> None:
        """A bad event raises `ReadError`. With `on_error` it goes there, and reading goes on."""
        self._framing = self.protocol.envelopes[0].framing
        check_format(format, self._framing)
        if max_bytes < 1:
            raise ValueError("max_bytes must be at least 1")
        self.saw_sentinel = False
        """Whether the stream has ended with the catalog's sentinel."""
        self._source: Any = [source] if isinstance(source, Chunk) else source
        self._splitter = FrameSplitter(format if self._framing else "jsonl", max_bytes)
        self._on_error, self._max_bytes = on_error, max_bytes
        # Kept, so that a loop that was left can be taken up again.
        self._events = self._read()
        self._async_events: AsyncIterator[EventT] | None = None

    def __iter__(self) -> Iterator[EventT]:
        return self._events

    def __aiter__(self) -> AsyncIterator[EventT]:
        self._async_events = self._async_events or self._read_async()
        return self._async_events

    def _read(self) -> Iterator[EventT]:
        for chunk in _chunks(self._source):
            yield from self._decoded(self._splitter.feed(_as_bytes(chunk)))
            if self.saw_sentinel:
                return
        yield from self._decoded(self._splitter.finish())

    async def _read_async(self) -> AsyncIterator[EventT]:
        async for chunk in _async_chunks(self._source):
            for event in self._decoded(self._splitter.feed(_as_bytes(chunk))):
                yield event
            if self.saw_sentinel:
                return
        for event in self._decoded(self._splitter.finish()):
            yield event

    def _decoded(self, frames: Iterable[RawEvent]) -> Iterator[EventT]:
        for frame in frames:
            try:
                value = self._value(frame)
                if self.saw_sentinel:
                    return
                if value is ABSENT:
                    continue
                event = self.protocol.event_from(value)
            except DecodeError as cause:
                error = ReadError(cause.message, cause.masked_pointer, cause.code)
                error.line = frame.line
                if self._on_error is None:
                    raise error from None
                self._on_error(error)
            else:
                yield event

    def _value(self, frame: RawEvent) -> Any:
        """Return the parsed event, or ABSENT for a frame that is none."""
        if frame.lacks_line_ends:
            raise DecodeError("the stream has no line ends: pass its chunks, not stripped lines")
        if frame.data is None:
            raise DecodeError(f"the event is longer than {self._max_bytes:,} bytes")
        framing = self._framing
        if frame.name is None or framing is None:
            return parse(frame.data)
        if frame.data.strip() == (framing.sentinel or SENTINEL).encode():
            self.saw_sentinel = framing.sentinel is not None
            return ABSENT
        return _server_sent_value(framing, frame.name.decode(errors="replace"), frame.data)


def check_format(format: str | None, framing: ServerFraming | None) -> None:
    if format not in (None, "jsonl", "sse"):
        raise ValueError('format must be "jsonl" or "sse"')
    if format == "sse" and framing is None:
        raise ValueError('the catalog has no "framing", so its events are not server-sent')


def is_skipped(framing: ServerFraming, name: str, data: bytes) -> bool:
    """Tell whether a server-sent event says nothing. One of a listed kind always does."""
    if (name or "message") in framing.data_forms:
        return False
    text = data.strip()
    if not data or (not text and framing.data_form == "json"):
        return True
    return _is_keep_alive(framing.keep_alives, name, text)


def _is_keep_alive(stated: StatedKeepAlives, name: str, text: bytes) -> bool:
    is_usual = bool(name and _USUAL_KEEP_ALIVE.search(name))
    if _EMPTY_OBJECT.fullmatch(text):
        return is_usual or name in stated.names
    if is_usual and text == name.encode():
        return True
    # An object with members is an event all the same, and unnamed text may be a torn one.
    is_stated = (name and name in stated.names) or text.decode(errors="replace") in stated.data
    return bool(is_stated) and not isinstance(_json_or_text(text), dict)


def _server_sent_value(framing: ServerFraming, name: str, data: bytes) -> Any:
    if is_skipped(framing, name, data):
        return ABSENT
    if framing.naming != "kind":
        if framing.data_form == "text":
            return data.decode(errors="replace")
        return parse(data) if framing.data_form == "json" else _json_or_text(data)
    form = framing.data_forms.get(name or "message")
    if form is None and not name:
        raise DecodeError('the event has no "event:" line, and so no kind')
    if form == "text" and not data.lstrip().startswith(b'"'):
        value = data.decode(errors="replace")
    else:
        value = parse(data) if form == "json" else _json_or_text(data)
    return {"event": name or "message", "data": value}


def _json_or_text(data: bytes) -> Any:
    try:
        return parse(data)
    except DecodeError:
        return data.decode(errors="replace")


def _as_bytes(chunk: Chunk) -> bytes:
    if not isinstance(chunk, Chunk):
        raise TypeError(f"expected chunks of bytes or text, got {type(chunk).__name__}")
    return chunk.encode(errors="surrogatepass") if isinstance(chunk, str) else bytes(chunk)


def _chunks(source: Any) -> Iterator[Chunk]:
    """Iterating over a file would hold a whole line, whatever the limit."""
    read = getattr(source, "read1", None) or getattr(source, "readline", None)
    if read is None:
        yield from source
        return
    while chunk := read(_CHUNK_BYTES):
        yield chunk


async def _async_chunks(source: Any) -> AsyncIterator[Chunk]:
    if hasattr(source, "readexactly"):  # Iterating over a stream of asyncio fails on long lines.
        while chunk := await source.read(_CHUNK_BYTES):
            yield chunk
    elif isinstance(source, AsyncIterable):
        async for chunk in source:
            yield chunk
    else:
        for chunk in _chunks(source):
            yield chunk
