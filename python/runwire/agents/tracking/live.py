"""Reads streams as they are written, and says what has happened since it was last asked.

Each source has a thread, since a read can block for ever and a view must go on ticking. The
threads only read. Everything else happens under one lock, which a thread lets go while it waits.
"""

import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from typing import NamedTuple

from runwire.agents.moments import EARLIEST
from runwire.agents.producers import producer_of
from runwire.agents.producers.base import Detail
from runwire.agents.reading.ledger import Leg
from runwire.agents.reading.run_reader import ReaderStep
from runwire.agents.reading.streams import StreamReader
from runwire.agents.trace.located import LocatedFact, located_facts
from runwire.agents.trace.spans import Agent, Span
from runwire.agents.trace.tree import TreeBuilder
from runwire.agents.tracking.tracked_runs import TrackedRuns
from runwire.agents.usage.prices import Prices
from runwire.agents.usage.results import Figures, RunSummary
from runwire.agents.usage.summary import Summary
from runwire.catalog import CatalogLike
from runwire.errors import OnError
from runwire.input.batches import Item
from runwire.input.items import Pause
from runwire.input.sources import Source
from runwire.input.stream import open_stream

_BATCH = 2000
"""With this many facts waiting, a lone reader waits for the view."""
_CATCH_UP_SECONDS = 2


class SpanChange(NamedTuple):
    """A span that is new or has changed, with its agent."""

    agent: Agent
    span: Span


class Live:
    """Follows some sources. `read` adds one, and a view polls `changes` and `figures`."""

    def __init__(
        self,
        catalog: CatalogLike | None,
        on_error: OnError,
        max_line_bytes: int,
        prices: Prices,
    ) -> None:
        self._reader = StreamReader(catalog, on_error, Detail.TRACE, max_line_bytes=max_line_bytes)
        self._prices = prices
        self._runs = TrackedRuns(self._reader, self._prices)
        self.last_heard = time.monotonic()
        self._turn = threading.Condition()
        self._waiting: list[tuple[datetime, ReaderStep, LocatedFact]] = []
        self._builders: dict[Hashable, TreeBuilder] = {}
        self._readers = self._busy = 0
        self.is_stopped = False
        self._error: BaseException | None = None
        self._is_one_session = False
        self.knows_format = False
        self.states_ends = True
        """Whether each producer so far has an event that ends a run."""

    def read(
        self,
        source: Source,
        *,
        follow: Callable[[str], object] | None = None,
        is_of_session: bool = False,
    ) -> None:
        """Start to read a pipe to its end or, with `follow`, a file as it grows."""
        with self._turn:
            self._is_one_session = is_of_session
            self._readers += 1
            self._busy += 1
        threading.Thread(target=self._read, args=(source, follow), daemon=True).start()

    def check_format(self, path: str) -> None:
        """Raise `DetectionError` if a followed file, were it to end here, would be refused."""
        with open_stream(path, self._reader.catalog, max_line_bytes=self._reader.max_line_bytes):
            pass

    def stop(self) -> None:
        """Take the followed files to end where they are now."""
        self.is_stopped = True

    @property
    def is_over(self) -> bool:
        with self._turn:
            return not (self._readers or self._waiting or self._error)

    @property
    def is_at_rest(self) -> bool:
        with self._turn:
            return not (self._busy or self._waiting)

    @property
    def all_ended(self) -> bool:
        with self._turn:
            return self._reader.all_ended

    def changes(self, timeout: float) -> Iterator[SpanChange]:
        """Wait that long at most, and yield each span that is new or has changed."""
        with self._turn:
            # Files that are read together are merged by time, so all must have been caught up on.
            is_catching_up = self._is_one_session and self._busy
            self._turn.wait_for(self._is_ready, _CATCH_UP_SECONDS if is_catching_up else timeout)
            waiting, self._waiting = self._waiting, []
            self._turn.notify_all()
            if not waiting and (error := self._error):
                self._error = None
                raise error
        if self._is_one_session:
            waiting.sort(key=lambda each: each[0])
        for _, step, located in waiting:
            agent, span = self._builder(step.leg).take(located)
            if span:
                yield SpanChange(agent, span)

    def figures(self) -> Figures:
        """Add up all runs so far."""
        with self._turn:
            return self._runs.total()

    def runs(self) -> list[RunSummary]:
        """Sum up each run, at the end."""
        with self._turn:
            return Summary(self._reader, self._prices).warn().runs()

    def _is_ready(self) -> bool:
        if self._is_one_session and self._busy:
            return False
        is_full = len(self._waiting) >= (1 if self._is_one_session else _BATCH)
        return is_full or not self._readers or bool(self._error)

    def _builder(self, leg: Leg) -> TreeBuilder:
        key = leg.catalog if self._is_one_session else leg.run_key
        if key not in self._builders:
            producer = producer_of(leg.catalog)
            if not producer.STATES_END:
                self.states_ends = False
            self._builders[key] = TreeBuilder(producer)
        return self._builders[key]

    def _read(self, source: Source, follow: Callable[[str], object] | None) -> None:
        with ExitStack() as stack:
            try:
                catalog, limit = self._reader.catalog, self._reader.max_line_bytes
                stream = stack.enter_context(
                    open_stream(
                        source, catalog, follow=follow, tells_idle=True, max_line_bytes=limit
                    )
                )
                self.knows_format = True
                unlocked = partial(self._unlocked, is_followed=bool(follow))
                with self._turn:
                    self._queue(self._reader.steps(stream, through=unlocked))
            except BaseException as error:  # It is raised again in the thread that asks.
                self._error = error
            with self._turn:
                self._readers -= 1
                self._busy -= 1
                self._turn.notify_all()

    def _queue(self, steps: Iterable[ReaderStep]) -> None:
        latest = EARLIEST
        for step in steps:
            self._runs.changed.add(step.leg)
            for located in located_facts(step):
                latest = max(latest, located.time or latest)
                self._waiting.append((latest, step, located))
            if len(self._waiting) >= _BATCH and not self._is_one_session:
                self._turn.notify_all()
                self._turn.wait_for(lambda: not self._waiting)

    def _unlocked(self, items: Iterator[Item], is_followed: bool) -> Iterator[Item]:
        """Let go of the lock while waiting for each item, and keep count of the busy readers."""
        is_busy = True
        try:
            while is_busy or not (is_followed and self.is_stopped):
                self._turn.release()
                try:
                    item = next(items, None)
                finally:
                    self._turn.acquire()
                if item is None:
                    return
                if is_busy == isinstance(item, Pause):
                    is_busy = not is_busy
                    self._busy += 1 if is_busy else -1
                    self._turn.notify_all()
                if is_busy:
                    self.last_heard = time.monotonic()
                yield item
        finally:
            if not is_busy:  # `_read` takes one off for every reader that ends.
                self._busy += 1
