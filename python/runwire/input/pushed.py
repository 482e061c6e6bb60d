"""Takes a stream that is handed over piece by piece, as by a proxy or an event loop.

`open_stream` pulls blocks from a source, and here they are pushed. All that follows is the same:

    for stream in pushed.feed(chunk):
        for item in stream.items():    # Those that the chunk completes.
            ...
"""

from collections.abc import Iterable, Iterator
from functools import cache

from runwire.catalog import Catalog, built_in_names, load_catalog
from runwire.errors import DetectionError, RunwireError
from runwire.input import sources
from runwire.input.blocks import Block
from runwire.input.detection import Detector
from runwire.input.formats import built_in_manifests
from runwire.input.stream import Stream, line_buffer

PATH = "<stream>"


@cache
def load_built_in_catalogs() -> None:
    """Read all that detection may call for, so that it need not wait for files."""
    built_in_manifests()
    for name in built_in_names():
        load_catalog(name)


class PushedStream:
    """Holds the first bytes until they tell the format, or raises `DetectionError`."""

    def __init__(self, catalog: Catalog | None, limit: int, owner: str) -> None:
        """`owner` is what the user knows this as."""
        self._limit, self._owner = limit, owner
        self._recode = sources.Utf8Recoder()
        self._lines = line_buffer(catalog, limit)
        self._detector = Detector(PATH, catalog, limit)
        self._stream: Stream | None = None
        self._failure: DetectionError | None = None
        self.is_closed = False

    def feed(self, chunk: bytes | bytearray | memoryview) -> Iterator[Stream]:
        """Yield the stream each time that it has new items, which must be taken at once."""
        if self._failure:
            raise DetectionError(*self._failure.args)
        if self.is_closed:
            raise RunwireError(f"this {self._owner} is closed; make one for each stream")
        if not isinstance(chunk, bytes | bytearray | memoryview):
            raise TypeError(f"feed takes bytes, not {type(chunk).__name__}")
        for start in range(0, len(chunk), sources.CHUNK_BYTES):
            text = self._recode(bytes(chunk[start : start + sources.CHUNK_BYTES]))
            if text and (blocks := list(self._lines.feed(text))):
                self._take(blocks)
                if self._stream:
                    yield self._stream

    def close(self) -> Stream:
        """Return the stream, with its last items still to be taken."""
        self.is_closed = True
        self._take(self._lines.split(filter(None, [self._recode.undecided])))
        stream = self._stream or self._begin()
        stream.goes_on = False
        return stream

    def _take(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            if self._stream:
                self._stream.push(block)
                continue
            self._detector.feed(block)
            if self._detector.is_done:
                self._begin()

    def _begin(self) -> Stream:
        try:
            router, held = self._detector.finish()
        except DetectionError as error:
            self._failure, self.is_closed = error, True
            raise
        self._stream = Stream(PATH, held, router, self._limit)
        self._stream.goes_on = True
        return self._stream
