"""Reads streams whole, and gives each run with its summary, its answer and its span tree."""

import heapq
from array import array
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from datetime import datetime
from hashlib import blake2b
from itertools import chain, dropwhile, pairwise, takewhile
from typing import NamedTuple
from zlib import crc32

from msgspec.structs import replace

from runwire.agents import facts
from runwire.agents.facts import Fact, Request
from runwire.agents.moments import EARLIEST
from runwire.agents.producers import producer_of
from runwire.agents.producers.base import Detail
from runwire.agents.reading.ledger import Leg, Repeat
from runwire.agents.reading.streams import StreamReader
from runwire.agents.trace.answers import Answers
from runwire.agents.trace.located import LocatedFact, located_facts
from runwire.agents.trace.spans import Agent, Reply, Tree
from runwire.agents.trace.tree import TreeBuilder
from runwire.agents.usage.accounts import Account
from runwire.agents.usage.prices import Prices
from runwire.agents.usage.results import RunSummary
from runwire.agents.usage.summary import Summary
from runwire.catalog import CatalogLike
from runwire.errors import OnError
from runwire.input.sources import Source

_WORK = (facts.Prompt, facts.Text, facts.ToolCall, facts.ToolResult)
_ENDING = (facts.AgentWarning, facts.TurnEnd, facts.LegEnd)


class TracedRun(NamedTuple):
    """All that the page and a trace show of one run."""

    summary: RunSummary
    tree: Tree
    answer: str | None
    producer: str | None
    """The catalog of the events. In a converted stream it is that of their source."""
    digest: bytes
    """Of its events, however they were saved."""
    places: list[tuple[str, int]]
    """Where each of its legs begins."""
    rows: list[Request]
    """Those of its requests and totals, which add up to its summary."""


class _LegRecord:
    """The facts of one leg, kept until it is known which legs count and in what order."""

    def __init__(self) -> None:
        self.located: list[LocatedFact] = []
        self.checksums = array("I")
        """A CRC-32 of each event."""
        self.line = 0


class RunTracer:
    """Takes any number of streams, and then builds a tree for each of their runs."""

    def __init__(
        self,
        catalog: CatalogLike | None,
        on_error: OnError | None,
        max_line_bytes: int,
        prices: Prices,
        *,
        keeps_text: bool = True,
        checks_types: bool = False,
    ) -> None:
        self._reader = StreamReader(
            catalog,
            on_error,
            Detail.TRACE,
            checks_types=checks_types,
            max_line_bytes=max_line_bytes,
        )
        self._reader.compacts = True
        self._prices, self._keeps_text = prices, keeps_text
        self._answers = Answers()
        self._records: dict[Leg, _LegRecord] = defaultdict(_LegRecord)

    def add(self, source: Source) -> None:
        leg = record = None
        for step in self._reader.steps_of(source):
            if record is None or step.leg is not leg:
                record = self._records[leg := step.leg]
            if step.text:
                record.checksums.append(crc32(step.text))
                record.line = record.line or step.line
            if not step.facts:
                continue
            if self._keeps_text:
                self._answers.take(step)
            else:
                _drop_bulk(step.facts)
            record.located += located_facts(step)

    def traced_runs(self) -> Iterator[TracedRun]:
        """Settle the runs now, and build each tree when it is asked for."""
        summary = Summary(self._reader, self._prices).warn()
        return map(self._traced, summary.runs(), summary.accounts)

    def _traced(self, summary: RunSummary, account: Account) -> TracedRun:
        if not (catalog := account.first.catalog):
            return TracedRun(summary, Tree(Agent()), None, None, b"", [(summary.path, 0)], [])
        records = [self._records.pop(leg) for leg in account.legs]
        digest = b"".join(
            sorted({blake2b(each.checksums, digest_size=16).digest() for each in records})
        )
        places = [(leg.path, each.line) for leg, each in zip(account.legs, records, strict=True)]
        for leg, record in zip(account.legs, records, strict=True):
            if account.repeats and leg in account.repeats:
                record.located = _after(account.repeats[leg], record.located)
        builder = TreeBuilder(producer_of(catalog), describes_calls=self._keeps_text)
        # Of a stream and its log only one gives the steps, and the other may tell of the failure.
        other = self._records.get(account.leg) if account.end.outcome != "succeeded" else None
        tree = _tree(builder, account, records, _failure(other.located) if other else [])
        answer = self._answers.of(account) if self._keeps_text else None
        return TracedRun(summary, tree, answer, catalog, digest, places, [*account.requests])


def _drop_bulk(found: list[Fact]) -> None:
    """Let go of what takes the memory, and does not shape the tree."""
    for fact in found:
        if type(fact) is facts.Text or type(fact) is facts.Answer:
            fact.content = fact.content[:1]
        elif type(fact) is facts.ToolResult:
            fact.output = ""


def _after(repeat: Repeat, leg: list[LocatedFact]) -> list[LocatedFact]:
    """Leave out what a piece repeats of another."""
    if (until := repeat.time) is None:
        return [located for located in leg if located.line > repeat.line]
    return list(dropwhile(lambda located: (located.time or EARLIEST) < until, leg))


def _failure(leg: list[LocatedFact]) -> list[LocatedFact]:
    """Return how a leg ended, with the warnings that came after its last step."""
    last = takewhile(lambda located: not isinstance(located.fact, _WORK), reversed(leg))
    return [located for located in last if isinstance(located.fact, _ENDING)][::-1]


def _tree(
    builder: TreeBuilder, account: Account, records: list[_LegRecord], failure: list[LocatedFact]
) -> Tree:
    spent = {request.id: request for request in account.requests if not request.is_total}
    if account.first.has_ids:
        files = (_timed(_own(record.located, spent)) for record in records)
        in_order: Iterable[LocatedFact] = (
            t for _, t in heapq.merge(*files, key=lambda pair: pair[0])
        )
    else:
        in_order = chain.from_iterable(record.located for record in records)
    for located in chain(in_order, failure):
        builder.take(located)
    tree = builder.finish()
    if spent:
        for _, span in tree.root.walk():
            if isinstance(span, Reply) and span.request and (item := spent.get(span.request.id)):
                span.request, span.cost = item, item.cost
    return tree


def _timed(file: Iterable[LocatedFact]) -> Iterator[tuple[datetime, LocatedFact]]:
    latest = EARLIEST
    for located in file:
        latest = max(latest, located.time or latest)
        yield latest, located


def _own(file: list[LocatedFact], requests: Collection[Hashable]) -> Iterator[LocatedFact]:
    """Leave out what was copied from another session: it is in that one's tree."""

    def is_copy(fact: Fact) -> bool:
        return type(fact) is facts.Copy or (type(fact) is Request and fact.id not in requests)

    starts = [index for index, located in enumerate(file) if type(located.fact) is facts.Prompt]
    exchanges = []
    for start, end in pairwise([0, *starts, len(file)]):
        kept = [located for located in file[start:end] if not is_copy(located.fact)]
        is_own = len(kept) == end - start or any(type(each.fact) is Request for each in kept)
        exchanges.append(kept if is_own else [])
    if starts and not exchanges[1]:  # What the first copied line tells before its prompt is as old.
        copied_at = file[starts[0]].time
        began = next((exchange[0].time for exchange in exchanges[1:] if exchange), None)
        exchanges[0] = [
            replace(located, time=began) if located.time == copied_at else located
            for located in exchanges[0]
        ]
    return chain.from_iterable(exchanges)
