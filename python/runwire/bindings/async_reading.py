"""Reads an asyncio stream, or an async iterable, as typed events."""

import inspect
from collections.abc import AsyncIterable, AsyncIterator
from typing import Any

from runwire.bindings.reading import typed_events
from runwire.catalog import CatalogLike, load_catalog
from runwire.errors import OnError, raise_error
from runwire.input import sources, syntax
from runwire.input.blocks import MAX_LINE_BYTES
from runwire.input.pushed import PushedStream


def aread(
    source: AsyncIterable[bytes] | AsyncIterable[str],
    catalog: CatalogLike | None = None,
    *,
    on_error: OnError | None = None,
    max_line_bytes: int = MAX_LINE_BYTES,
) -> AsyncIterator[Any]:
    """Yield the events of an `asyncio.StreamReader` or an async iterable, as `read` does.

    Bytes are chunks, which may end anywhere. Each string is a line.
    """
    if not isinstance(source, AsyncIterable):
        what = type(source).__name__
        raise TypeError(f"aread takes an asyncio stream or an async iterable, not {what}; use read")
    pushed = PushedStream(
        None if catalog is None else load_catalog(catalog), max_line_bytes, "aread"
    )
    has_read = inspect.iscoroutinefunction(getattr(source, "read", None))
    return _events(_reads(source) if has_read else _items(source), pushed, on_error or raise_error)


async def _events(
    chunks: AsyncIterator[bytes], pushed: PushedStream, on_error: OnError
) -> AsyncIterator[Any]:
    async for chunk in chunks:
        for stream in pushed.feed(chunk):
            for event in typed_events(stream, on_error):
                yield event
    for event in typed_events(pushed.close(), on_error):
        yield event


async def _reads(source: Any) -> AsyncIterator[bytes]:
    """To iterate over an asyncio stream is to have it refuse lines of over 64 KiB."""
    while chunk := await source.read(sources.CHUNK_BYTES):
        yield chunk.encode(errors="surrogatepass") if isinstance(chunk, str) else chunk


async def _items(source: AsyncIterable[bytes | str]) -> AsyncIterator[bytes]:
    """A chunk that is one whole event, such as a message from a queue, needs no newline."""
    is_at_line_start, has_added_newline = True, False
    async for item in source:
        if isinstance(item, str):
            yield sources.as_line(item)
            continue
        if not isinstance(item, bytes | bytearray | memoryview):
            raise TypeError(f"aread takes bytes or lines, not {type(item).__name__}")
        if not (chunk := bytes(item)):
            continue
        if has_added_newline:
            chunk = chunk.removeprefix(b"\r").removeprefix(b"\n")
        has_added_newline = is_at_line_start and _is_bare_event(chunk)
        is_at_line_start = has_added_newline or not chunk or chunk.endswith(b"\n")
        yield chunk + b"\n" if has_added_newline else chunk


def _is_bare_event(chunk: bytes) -> bool:
    return chunk.startswith(b"{") and chunk.endswith(b"}") and syntax.is_object(chunk)
