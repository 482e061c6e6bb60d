"""Checks a stream that is handed over piece by piece, as in a proxy or a test.

`open_stream` pulls blocks from a source, and here they are pushed. All that follows is the same.
"""

from collections.abc import Iterable
from functools import cache
from importlib import import_module

from runwire.catalog import CatalogLike, built_in_names, load_catalog
from runwire.errors import DetectionError, RunwireError
from runwire.input import sources
from runwire.input.blocks import MAX_LINE_BYTES, Block
from runwire.input.detection import Detector
from runwire.input.formats import built_in_manifests
from runwire.input.stream import Stream, line_buffer
from runwire.validation.checker import StreamChecker
from runwire.validation.findings import Finding, Report
from runwire.validation.options import Options, as_names

_PATH = "<stream>"
_IMPORTED_ON_DEMAND = (
    "difflib",
    "encodings.utf_16",
    "hashlib",
    "runwire.validation.explain.explainer",
    "runwire.validation.framing_checker",
)
"""A command starts sooner without these, but to import one is to read files."""


@cache
def _read_ahead(*, detects: bool) -> None:
    """Read all that a stream may call for, once in a process."""
    for module in _IMPORTED_ON_DEMAND:
        import_module(module)
    if detects:
        built_in_manifests()
        for name in built_in_names():
            load_catalog(name)


class Checker:
    """Checks one stream as its bytes pass. Once made, it reads, writes and waits for nothing.

    Each finding is returned once, by the call that first shows it. Without a catalog, the first
    events tell the format, and `feed` or `close` raises `DetectionError` if they do not.
    """

    def __init__(
        self,
        catalog: CatalogLike | None = None,
        *,
        events_only: bool = False,
        one_way: bool = False,
        one_response: bool = False,
        ignore: Iterable[str] = (),
        require: Iterable[str] = (),
        every_occurrence: bool = False,
        max_line_bytes: int = MAX_LINE_BYTES,
    ) -> None:
        self._options = Options(
            events_only=events_only,
            one_way=one_way,
            one_response=one_response,
            ignore=as_names(ignore),
            require=as_names(require),
            every_occurrence=every_occurrence,
            max_line_bytes=max_line_bytes,
        )
        loaded = None if catalog is None else load_catalog(catalog)
        _read_ahead(detects=loaded is None)
        self._recode = sources.Utf8Recoder()
        self._lines = line_buffer(loaded, max_line_bytes)
        self._detector = Detector(_PATH, loaded, max_line_bytes)
        self._stream: Stream | None = None
        """None until the format is known."""
        self._checker = StreamChecker(_PATH, None, self._options)
        self._found: list[Finding] = []
        self._is_closed = False
        self._failure: DetectionError | None = None

    def feed(self, chunk: bytes | bytearray | memoryview) -> list[Finding]:
        """Take the next bytes, which may end anywhere, and return the findings that they show."""
        if self._failure:
            raise DetectionError(*self._failure.args)
        if self._is_closed:
            raise RunwireError("this Checker is closed; make one for each stream")
        if not isinstance(chunk, bytes | bytearray | memoryview):
            raise TypeError(f"feed takes bytes, not {type(chunk).__name__}")
        for start in range(0, len(chunk), sources.CHUNK_BYTES):
            if text := self._recode(bytes(chunk[start : start + sources.CHUNK_BYTES])):
                self._take(self._lines.feed(text))
        return self._take_found()

    def close(self) -> list[Finding]:
        """End the stream, and return the findings that only its end shows."""
        if self._is_closed:
            return []
        self._is_closed = True
        self._take(self._lines.split(filter(None, [self._recode.undecided])))
        stream = self._stream or self._begin()
        for item in stream.last_items(self._checker.fast_path):
            self._checker.feed(item)
        self._checker.finish()
        return self._take_found()

    def report(self) -> Report:
        """Return all that is known so far, with the number of events and of repeats."""
        return self._checker.report()

    def _take(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            if self._stream:
                for item in self._stream.items_in(block, self._checker.fast_path):
                    self._checker.feed(item)
                continue
            self._detector.feed(block)
            if self._detector.is_done:
                self._begin()

    def _begin(self) -> Stream:
        try:
            router, held = self._detector.finish()
        except DetectionError as error:
            self._failure, self._is_closed = error, True
            raise
        self._checker = StreamChecker(
            _PATH, router, self._options, self._found.append, is_live=True
        )
        self._stream = Stream(_PATH, iter(()), router, self._options.max_line_bytes)
        self._take(held)
        return self._stream

    def _take_found(self) -> list[Finding]:
        found = self._found.copy()
        self._found.clear()
        return found
