"""Reads streams whole, and gives each run with its summary, its answer and its span tree."""

import hashlib
import heapq
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from datetime import UTC, datetime
from itertools import chain, starmap
from typing import NamedTuple

from msgspec.structs import replace

from runwire.agents import facts
from runwire.agents.facts import Fact, Request
from runwire.agents.producers import producer_of
from runwire.agents.producers.base import Detail
from runwire.agents.reading.legs import Leg
from runwire.agents.reading.readings import Step
from runwire.agents.trace.answers import Answers
from runwire.agents.trace.spans import Agent, Reply, Tree
from runwire.agents.trace.tree import Told, TreeBuilder, told_in
from runwire.agents.usage.accounts import Account
from runwire.agents.usage.summary import RunSummary, Summarizer
from runwire.catalog import CatalogLike
from runwire.errors import OnError
from runwire.input.sources import Source
from runwire.input.stream import open_stream

_EARLIEST = datetime.min.replace(tzinfo=UTC)


class Story(NamedTuple):
    summary: RunSummary
    tree: Tree
    answer: str | None
    producer: str | None
    """The catalog of the events. In a converted stream it is that of their source."""
    digest: bytes
    """Of its events, however they were saved."""
    places: list[tuple[str, int]]
    """Where each of its legs begins."""


class _Record:
    """What one leg told."""

    def __init__(self) -> None:
        self.told: list[Told] = []
        self.digest = hashlib.blake2b(digest_size=16)
        self.catalog, self.line = "", 0


class Storyteller:
    def __init__(
        self,
        catalog: CatalogLike | None,
        on_error: OnError | None,
        max_line_bytes: int,
        *,
        keeps_text: bool = True,
        checks_types: bool = False,
    ) -> None:
        self._summarizer = Summarizer(
            catalog,
            on_error,
            detail=Detail.STORY,
            checks_types=checks_types,
            max_line_bytes=max_line_bytes,
        )
        self._keeps_text = keeps_text
        self._answers = Answers()
        self._records: dict[Leg, _Record] = defaultdict(_Record)

    def add(self, source: Source) -> None:
        summarizer = self._summarizer
        with open_stream(
            source, summarizer.catalog, max_line_bytes=summarizer.max_line_bytes
        ) as stream:
            for step in summarizer.steps(stream):
                self._take(step)

    def stories(self) -> Iterator[Story]:
        """Settle the runs now, and build each tree when it is asked for."""
        return starmap(self._story, self._summarizer.results())

    def _story(self, summary: RunSummary, account: Account | None) -> Story:
        if account is None:
            return Story(summary, Tree(Agent()), None, None, b"", [(summary.path, 0)])
        catalog = self._records[account.leg].catalog
        records = [self._records.pop(leg) for leg in account.legs]
        digest = b"".join(sorted({record.digest.digest() for record in records}))
        places = [(leg.path, each.line) for leg, each in zip(account.legs, records, strict=True)]
        builder = TreeBuilder(producer_of(catalog), describes_calls=self._keeps_text)
        tree = _tree(builder, account, records)
        return Story(summary, tree, self._answers.of(account), catalog, digest, places)

    def _take(self, step: Step) -> None:
        record = self._records[step.leg]
        record.catalog = step.run.catalog
        if step.text:
            record.digest.update(step.text)
            record.line = record.line or step.line
        if self._keeps_text:
            self._answers.take(step)
        else:
            step.facts = list(map(_without_bulk, step.facts))
        record.told += told_in(step)


def _without_bulk(fact: Fact) -> Fact:
    """Let go of what takes the memory, and does not shape the tree."""
    if type(fact) is facts.Text or type(fact) is facts.Answer:
        return replace(fact, content=fact.content[:1])
    return replace(fact, output="") if type(fact) is facts.ToolResult else fact


def _tree(builder: TreeBuilder, account: Account, records: list[_Record]) -> Tree:
    spent = account.ledger.requests
    if account.is_itemised:
        files = (_timed(_own(record.told, spent)) for record in records)
        facts_told: Iterable[Told] = (t for _, t in heapq.merge(*files, key=lambda pair: pair[0]))
    else:
        facts_told = chain.from_iterable(record.told for record in records)
    for told in facts_told:
        builder.take(told)
    tree = builder.finish()
    for _, span in tree.root.walk() if spent else ():
        if isinstance(span, Reply) and span.request and (item := spent.get(span.request.id)):
            span.request, span.cost = item.applied_to(span.request), item.cost
    return tree


def _timed(file: Iterable[Told]) -> Iterator[tuple[datetime, Told]]:
    latest = _EARLIEST
    for told in file:
        latest = max(latest, told.time or latest)
        yield latest, told


def _own(file: list[Told], requests: Collection[Hashable]) -> Iterator[Told]:
    """Leave out what was copied from another session: it is in that one's tree."""

    def is_copy(fact: Fact) -> bool:
        return type(fact) is facts.Copy or (type(fact) is Request and fact.id not in requests)

    starts = [index for index, told in enumerate(file) if type(told.fact) is facts.Prompt]
    for start, end in zip([0, *starts], [*starts, len(file)], strict=True):
        exchange = file[start:end]
        kept = [told for told in exchange if not is_copy(told.fact)]
        if len(kept) == len(exchange) or any(type(told.fact) is Request for told in kept):
            yield from kept
