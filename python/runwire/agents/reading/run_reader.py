"""Has a run's producer say what its events mean, and tallies that in the run's legs."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import compress
from typing import Any

from msgspec import Struct, ValidationError, json

from runwire.agents.facts import Fact, LegEnd, LegStart, ToolCall, ToolResult, Usage
from runwire.agents.producers import producer_of
from runwire.agents.producers.base import Detail, Fields
from runwire.agents.reading.intake import Entries, Intake
from runwire.agents.reading.legs import IDLE, Leg
from runwire.agents.reading.moments import moment_of
from runwire.errors import LineError
from runwire.input import syntax


class Run(Struct, eq=False, gc=False):
    """One session of an agent, with its legs from all files, in the order of reading."""

    catalog: str
    id: str | None
    legs: list[Leg] = []

    @property
    def has_ids(self) -> bool:
        """Whether its requests and calls have ids, by which copies are known."""
        return producer_of(self.catalog).HAS_IDS


class ReaderStep(Struct, gc=False):
    """An event with what it means. The facts are in the run's leg by now."""

    run: Run
    leg: Leg
    line: int
    facts: list[Fact]
    time: Any = None
    subagent: str | None = None
    text: bytes = b""
    """Compact. It is empty for a lost line, and for what became known at the end of the file."""
    original: bytes = b""
    is_lost: bool = False


class RunReader:
    """Reads one run, as far as one file has it."""

    def __init__(
        self, run: Run, path: str, part: int, intake: Intake, detail: Detail, keeps_calls: bool
    ) -> None:
        self.run, self._intake, self._keeps_calls = run, intake, keeps_calls
        self.producer = producer_of(run.catalog)()
        self.producer.detail = detail
        self.leg = Leg(path, part, self.producer.NOT_REPORTED)
        run.legs.append(self.leg)
        self._is_announced = False
        self._noted = 0

    def steps(self, entries: Entries, start: int, end: int) -> Iterator[ReaderStep]:
        """Interpret some events. This loop is where `summary` and `convert` spend their time."""
        producer, events, times = self.producer, entries.events, entries.times
        decoders, has_ids = _decoders(self.run.catalog), producer.HAS_IDS
        facts_of, time_of, yields_each = producer.facts, producer.time_of, bool(producer.detail)
        if not (yields_each or self._is_announced):
            self._is_announced = True
            yield ReaderStep(self.run, self.leg, events.lines[start], [])
        self._noted = start
        indexes: Iterable[int] = range(start, end)
        if entries.are_needed:
            indexes = compress(indexes, entries.are_needed[start:end])
        for index in indexes:
            line, text, kind = events.lines[index], events.texts[index], entries.kinds[index]
            event = None
            if decode := decoders.get(kind):
                try:
                    event = decode(text)
                except ValidationError:
                    event = self._salvaged(kind, text, line)
            elif self.leg.end and not has_ids:
                mention_if_stray(self._intake, self.leg.path, entries, index)
            if event is None:
                facts = []
            else:
                facts = [*facts_of(event)]
                times[index] = time_of(event, times[index])
            if has_ids and facts:
                if (moment := moment_of(times[index])) is None:
                    self._note(entries, index)
                self.leg.enter(facts, line, moment or self.leg.latest)
            else:
                for fact in facts:
                    if type(fact) is LegStart or type(fact) is LegEnd:
                        self._note(entries, index)
                    if type(fact) not in IDLE:
                        self._add(fact, line, times[index])
            if yields_each:
                if facts and not has_ids and Usage in map(type, facts):
                    self._note(entries, index + 1)  # Its reader will ask for the totals so far.
                subagent = None if event is None else producer.agent_of(event)
                text, original = entries.compacted[index], events.originals[index]
                yield ReaderStep(
                    self.run, self.leg, line, facts, times[index], subagent, text, original
                )
        self._note(entries, end)

    def finish(self) -> ReaderStep:
        facts = list(self.producer.finish())
        if self.producer.HAS_IDS:
            self.leg.enter(facts, self.leg.line, self.leg.latest)
        else:
            for fact in facts:
                self._add(fact, self.leg.line, None)
        return ReaderStep(self.run, self.leg, self.leg.line, facts)

    def _salvaged(self, kind: str, text: bytes, line: int) -> Fields | None:
        """A number that is too large to hold need not lose the event."""
        try:
            return _decoders(self.run.catalog)[kind](json.encode(syntax.parse(text)))
        except ValidationError as error:
            message = f"the {kind} event cannot be read: {error}"
        self._intake.on_error(LineError(self.leg.path, line, "", message))
        self.leg.lose(line)
        return None

    def _note(self, entries: Entries, end: int) -> None:
        """A leg takes note of many events at once, as most mean nothing to it."""
        if self._noted >= end:
            return
        own, line, self._noted = slice(self._noted, end), entries.events.lines[end - 1], end
        if self.producer.HAS_IDS:
            self.leg.note_logged(line, entries.times[own])
        else:
            self.leg.note(line, entries.compacted[own], entries.times[own])

    def _add(self, fact: Fact, line: int, time: object) -> None:
        if type(fact) is LegStart and self.leg.has_begun:
            self.leg = Leg(self.leg.path, self.leg.part, self.leg.not_reported)
            self.run.legs.append(self.leg)
        self.leg.add(fact, line)
        if self._keeps_calls and isinstance(fact, (ToolCall, ToolResult)):
            self.leg.ledger.add(fact, moment_of(fact.at or time))


def mention_if_stray(intake: Intake, path: str, entries: Entries, index: int) -> None:
    """An unknown kind inside a run is drift. Outside one, it may be another program's."""
    catalog, envelope = entries.events.format
    is_unknown = entries.runs[index] is None and entries.kinds[index] not in envelope.kinds
    if is_unknown and "logs" not in catalog.manifest:
        place = f"{path}:{entries.events.lines[index]}"
        intake.skip(place, "of an unknown kind, outside any run")


@cache
def _decoders(catalog: str) -> dict[str, Callable[[bytes], Fields]]:
    return {kind: json.Decoder(read).decode for kind, read in producer_of(catalog).EVENTS.items()}
