"""Follows an agent's stream that is handed over piece by piece, as in a service."""

import os
from collections.abc import Iterable
from functools import cache
from importlib import import_module

from runwire.agents.facts import LegEnd, Request
from runwire.agents.producers import producer_of
from runwire.agents.producers.base import Detail
from runwire.agents.reading.ledger import Leg
from runwire.agents.reading.run_reader import ReaderStep
from runwire.agents.reading.streams import StreamReader, StreamSteps
from runwire.agents.tracking.reporter import Reporter
from runwire.agents.tracking.tracked_runs import TrackedRuns
from runwire.agents.usage.prices import Prices, prices_of
from runwire.agents.usage.results import RunSummary
from runwire.agents.usage.summary import Summary
from runwire.catalog import CatalogLike
from runwire.facts import TrackedFact
from runwire.input.blocks import MAX_LINE_BYTES
from runwire.input.formats import producer_names
from runwire.input.pushed import PushedStream, load_built_in_catalogs
from runwire.input.stream import Stream


@cache
def _read_ahead() -> None:
    """Read all that a stream may call for, once in a process."""
    import_module("encodings.utf_16")
    Prices().price([Request("", "gpt-4o", 1, 0, 1)])  # The table loads with its first price.
    load_built_in_catalogs()
    for name in producer_names():
        producer_of(name)


class Tracker:
    """Follows one stream as its bytes pass. Once made, it reads, writes and waits for nothing.

    Without a catalog, the first events tell the format, and `feed` or `close` raises
    `DetectionError` if they do not. `prices` and `model` are those of `summarize`.
    """

    def __init__(
        self,
        catalog: CatalogLike | None = None,
        *,
        prices: str | os.PathLike[str] | None = None,
        model: str | None = None,
        max_line_bytes: int = MAX_LINE_BYTES,
    ) -> None:
        _read_ahead()
        self._prices = prices_of(prices, model)
        self._reporter = Reporter(self._prices, self._end_of)
        self._reader = StreamReader(
            catalog, self._reporter.damage, Detail.TRACE, max_line_bytes=max_line_bytes
        )
        self._pushed = PushedStream(self._reader.catalog, max_line_bytes, "Tracker")
        self._steps: StreamSteps | None = None
        self._runs = TrackedRuns(self._reader, self._prices)
        self._settled: list[RunSummary] | None = None

    def feed(self, chunk: bytes | bytearray | memoryview) -> list[TrackedFact]:
        """Take the next bytes, which may end anywhere, and return the facts that they complete."""
        for stream in self._pushed.feed(chunk):
            self._read(stream)
        return self._take_found()

    def close(self) -> list[TrackedFact]:
        """End the stream, and return the facts that only its end shows."""
        if not self._pushed.is_closed:
            steps = self._read(self._pushed.close())
            self._reporter.end_input()
            self._report(steps.finish())
            self._settled = Summary(self._reader, self._prices).runs()
        return self._take_found()

    def runs(self) -> list[RunSummary]:
        """Sum up each run so far. After `close`, this is what `summarize` gives."""
        return self._runs.runs() if self._settled is None else self._settled.copy()

    def _read(self, stream: Stream) -> StreamSteps:
        steps = self._steps = self._steps or StreamSteps(self._reader, stream)
        self._report(steps.take(self._reader.intake.events(stream)))
        return steps

    def _report(self, steps: Iterable[ReaderStep]) -> None:
        for step in steps:
            if step.facts:
                self._reporter.take(step)
            self._runs.changed.add(step.leg)

    def _end_of(self, leg: Leg) -> LegEnd:
        self._runs.changed.add(leg)
        return self._runs.end_of(leg)

    def _take_found(self) -> list[TrackedFact]:
        found, self._reporter.found = self._reporter.found, []
        return found
