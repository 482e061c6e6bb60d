"""Redacts whole sources."""

import io
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain, tee

from runwire.catalog import Catalog, CatalogLike, load_catalog
from runwire.errors import DetectionError, SourceError, StreamWarning
from runwire.input import logs
from runwire.input.blocks import MAX_LINE_BYTES, Block, Fragment
from runwire.input.detection import Router, detect
from runwire.input.folders import streams_of
from runwire.input.sources import Source, Sources
from runwire.input.stream import open_stream
from runwire.redaction.events import Job
from runwire.redaction.layout import StreamRedactor


def redact(
    source: Sources,
    catalog: CatalogLike | None = None,
    *,
    max_line_bytes: int = MAX_LINE_BYTES,
) -> Iterator[bytes]:
    """Yield the lines of a stream, in UTF-8 and with their ends, with only what is safe to share.

    Several files come one after the other. Each call has its own key, so the ids of two calls
    never match. No bad line raises an error: it is redacted, and stays as bad as it was.
    """
    loaded = None if catalog is None else load_catalog(catalog)
    files = streams_of(source, loaded)
    return _lines(one_after_another(files, loaded, max_line_bytes, Job()))


def _lines(pieces: Iterable[bytes]) -> Iterator[bytes]:
    begun: list[bytes] = []
    for line in chain.from_iterable(map(io.BytesIO, pieces)):
        begun.append(line)
        if line.endswith(b"\n"):
            yield b"".join(begun)
            begun.clear()
    if begun:
        yield b"".join(begun)


def one_after_another(
    files: Iterable[Source], catalog: Catalog | None, limit: int, job: Job
) -> Iterator[bytes]:
    last = b"\n"
    for file in files:
        if not last.endswith(b"\n"):
            yield (last := b"\n")
        for piece in redacted(file, catalog, limit, job):
            yield (last := piece)


def redacted(source: Source, catalog: Catalog | None, limit: int, job: Job) -> Iterator[bytes]:
    """Yield one stream in pieces, as it is read."""
    with open_stream(source, catalog, detects=False, max_line_bytes=limit) as stream:
        router, blocks = _detected(stream.path, stream.content, catalog, limit)
        redactor = StreamRedactor(job, router, limit)
        yield from filter(None, map(redactor.feed, blocks))
        if last := redactor.finish():
            yield last


def _detected(
    path: str, content: Iterator[Block], catalog: Catalog | None, limit: int
) -> tuple[Router | None, Iterator[Block]]:
    ahead, blocks = tee(content)
    expected = None if catalog else logs.catalog_of(path)
    try:
        return detect(path, ahead, catalog, limit, expected)
    except DetectionError:
        first = next(blocks)
    text = first.text if isinstance(first, Fragment) else first
    if isinstance(text, bytes) and b"\0" in text and b'{"' not in text:
        raise SourceError(f"{path}: found no JSON, only binary data")
    message = f"{path}: the format is not known, so most keys are replaced too; --catalog names one"
    warnings.warn(message, StreamWarning, stacklevel=2)
    return None, chain([first], blocks)
