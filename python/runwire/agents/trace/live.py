"""Reads streams as they are written, and says what has happened since it was last asked.

Each source has a thread, since a read can block for ever and a view must go on ticking. The
threads only read. Everything else happens under one lock, which a thread lets go while it waits.
"""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import partial
from typing import NamedTuple

from runwire.agents.facts import NOTHING, USAGE, Request, Totals
from runwire.agents.producers import producer_of
from runwire.agents.producers.base import Detail
from runwire.agents.reading.legs import Leg
from runwire.agents.reading.moments import EARLIEST
from runwire.agents.reading.run_reader import ReaderStep, Run
from runwire.agents.trace.spans import Agent, Reply, Span
from runwire.agents.trace.tree import LocatedFact, TreeBuilder, located_facts
from runwire.agents.usage.prices import Prices
from runwire.agents.usage.summary import Figures, Summarizer
from runwire.agents.usage.sums import stated_figures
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

    def __init__(self, catalog: CatalogLike | None, on_error: OnError, max_line_bytes: int) -> None:
        self.summarizer = Summarizer(
            catalog, on_error, detail=Detail.TRACE, max_line_bytes=max_line_bytes
        )
        self.last_heard = time.monotonic()
        self._turn = threading.Condition()
        self._waiting: list[tuple[datetime, ReaderStep, LocatedFact]] = []
        self._builders: dict[Run | str, TreeBuilder] = {}
        self._unsettled: dict[Leg, dict[Reply, None]] = {}
        """The requests of the legs whose totals will come only with their end."""
        self._readers = self._busy = 0
        self.is_stopped = False
        self._prices = Prices()
        self._error: BaseException | None = None
        self._is_one_session = False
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
            return self.summarizer.all_ended

    @contextmanager
    def paused(self) -> Iterator[None]:
        with self._turn:
            yield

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
            agent, span = self._builder(step.run).take(located)
            if isinstance(span, Reply) and not step.run.has_ids:
                self._unsettled.setdefault(step.leg, {})[span] = None
            if span:
                yield SpanChange(agent, span)

    def figures(self) -> Figures:
        """Add up all runs so far."""
        with self._turn:
            settled = [account.totals for account in self.summarizer.so_far().values()]
            self._unsettled = {
                leg: replies
                for leg, replies in self._unsettled.items()
                if not (leg.usage.own.figures or leg.usage.running.figures)
            }
            requests = (r.request for each in self._unsettled.values() for r in each if r.request)
            totals = sum([*settled, *map(self._spent, requests)], NOTHING)
        return Figures(**stated_figures(totals))

    def _spent(self, request: Request) -> Totals:
        return Totals.of(
            input_tokens=request.input,
            cached_tokens=request.cached,
            output_tokens=request.output,
            cost_usd=self._prices.of(request, None),
        ).marked(estimated=["cost_usd"], lower_bound=USAGE)

    def _is_ready(self) -> bool:
        if self._is_one_session and self._busy:
            return False
        is_full = len(self._waiting) >= (1 if self._is_one_session else _BATCH)
        return is_full or not self._readers or bool(self._error)

    def _builder(self, run: Run) -> TreeBuilder:
        key = run.catalog if self._is_one_session else run
        if key not in self._builders:
            producer = producer_of(run.catalog)
            if not producer.STATES_END:
                self.states_ends = False
            self._builders[key] = TreeBuilder(producer)
        return self._builders[key]

    def _read(self, source: Source, follow: Callable[[str], object] | None) -> None:
        with ExitStack() as stack:
            try:
                catalog, limit = self.summarizer.catalog, self.summarizer.max_line_bytes
                stream = stack.enter_context(
                    open_stream(
                        source, catalog, follow=follow, tells_idle=True, max_line_bytes=limit
                    )
                )
                unlocked = partial(self._unlocked, is_followed=bool(follow))
                with self._turn:
                    self._queue(self.summarizer.steps(stream, through=unlocked))
            except BaseException as error:  # It is raised again in the thread that asks.
                self._error = error
            with self._turn:
                self._readers -= 1
                self._busy -= 1
                self._turn.notify_all()

    def _queue(self, steps: Iterable[ReaderStep]) -> None:
        latest = EARLIEST
        for step in steps:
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
