"""Has workers test the blocks of one large file, ahead of the process that validates it.

That process still reads every block in order, and makes every finding. It only skips the schema's
test of a block that a worker found clean, which it knows by its place and its checksum. A block
that no worker saw, as in a compressed file, is tested as always.
"""

import os
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

from runwire import workers
from runwire.input import sources
from runwire.input.blocks import MAX_LINE_BYTES, LineBuffer
from runwire.input.formats import Format
from runwire.input.sources import CHUNK_BYTES
from runwire.validation.format_checker import compiled

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

RANGE_BYTES = 32 * CHUNK_BYTES
_RANGES_AHEAD = 64
_MOST_MISSES = 4
"""After as many faulty blocks in a row, a worker leaves the rest of its range."""

Checksums = dict[int, int]
"""Of clean blocks, by the end of the chunk that completes each."""


class _Test(NamedTuple):
    job: bytes
    """A worker keeps a test for one job only, since a catalog may be edited between two."""
    catalog: workers.CatalogReference
    envelope: str


class Lookahead:
    """Hands ranges of a file to workers, and tells which blocks they found clean."""

    def __init__(
        self, executor: "Executor", path: str, on_progress: Callable[[int], None] | None
    ) -> None:
        self._executor, self._path, self._on_progress = executor, path, on_progress
        self._starts = deque(range(0, sources.size_of(path), RANGE_BYTES))
        self._tasks: deque[tuple[int, Future[Checksums]]] = deque()
        self._clean: Checksums = {}
        self._format: Format | None = None
        self._position = 0
        self._job = os.urandom(8)

    def advance(self, size: int) -> None:
        self._position += size
        if self._on_progress:
            self._on_progress(size)

    def is_clean(self, format: Format, block: bytes) -> bool:
        self._format = first = self._format or format
        while self._starts and len(self._tasks) < _RANGES_AHEAD:
            reference, start = workers.reference_to(first.catalog), self._starts.popleft()
            task = partial(
                _clean_blocks, _Test(self._job, reference, first.envelope.name), self._path, start
            )
            self._tasks.append((start, self._executor.submit(task)))
        while self._tasks and self._tasks[0][0] < self._position:
            self._clean = self._tasks.popleft()[1].result()
        known = self._clean.get(self._position)
        return format == first and known is not None and known == crc32(block)


def _clean_blocks(test: _Test, path: str, start: int) -> Checksums:
    is_clean, found, misses = _compile(test), Checksums(), 0
    lines = LineBuffer(MAX_LINE_BYTES, splits_arrays=False)
    with suppress(OSError), open(path, "rb") as file:  # noqa: PTH123
        if start:  # The line that is under way where the range begins.
            file.seek(start - CHUNK_BYTES)
            deque(lines.feed(file.read(CHUNK_BYTES)), maxlen=0)
        while file.tell() < start + RANGE_BYTES and misses < _MOST_MISSES:
            misses += 1
            for block in lines.feed(file.read(CHUNK_BYTES)):
                if isinstance(block, bytes) and is_clean(block):
                    found[file.tell()], misses = crc32(block), 0
    return found


@lru_cache(maxsize=1)
def _compile(test: _Test) -> Callable[[bytes], bool]:
    catalog = workers.catalog_at(test.catalog)
    assert catalog
    envelope = catalog.envelopes.get(test.envelope) or catalog.documents[test.envelope]
    return compiled(Format(catalog, envelope)).is_clean_block
