"""Checks a stream that is handed over piece by piece, as in a proxy or a test."""

from collections.abc import Iterable
from importlib import import_module

from runwire.catalog import CatalogLike, load_catalog
from runwire.input.blocks import MAX_LINE_BYTES
from runwire.input.pushed import PATH, PushedStream, load_built_in_catalogs
from runwire.input.stream import Stream
from runwire.validation.checker import StreamChecker
from runwire.validation.findings import Finding, Report
from runwire.validation.options import Options, as_names

_IMPORTED_ON_DEMAND = (
    "difflib",
    "encodings.utf_16",
    "hashlib",
    "runwire.validation.explain.explainer",
    "runwire.validation.framing_checker",
)
"""A command starts sooner without these, but to import one is to read files."""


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
        for module in _IMPORTED_ON_DEMAND:
            import_module(module)
        if loaded is None:
            load_built_in_catalogs()
        self._pushed = PushedStream(loaded, max_line_bytes, "Checker")
        self._checker = StreamChecker(PATH, None, self._options)
        self._has_begun = False
        self._found: list[Finding] = []

    def feed(self, chunk: bytes | bytearray | memoryview) -> list[Finding]:
        """Take the next bytes, which may end anywhere, and return the findings that they show."""
        for stream in self._pushed.feed(chunk):
            self._check(stream)
        return self._take_found()

    def close(self) -> list[Finding]:
        """End the stream, and return the findings that only its end shows."""
        if not self._pushed.is_closed:
            self._check(self._pushed.close())
            self._checker.finish()
        return self._take_found()

    def report(self) -> Report:
        """Return all that is known so far, with the number of events and of repeats."""
        return self._checker.report()

    def _check(self, stream: Stream) -> None:
        if not self._has_begun:
            self._has_begun = True
            self._checker = StreamChecker(
                PATH, stream.router, self._options, self._found.append, is_live=True
            )
        for item in stream.items(self._checker.fast_path):
            self._checker.feed(item)

    def _take_found(self) -> list[Finding]:
        found = self._found.copy()
        self._found.clear()
        return found
