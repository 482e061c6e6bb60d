"""Has a run's producer say what its events mean, and tallies that in the run's legs."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from msgspec import Struct, ValidationError, convert, json

from runwire.errors import LineError
from runwire.input import syntax
from runwire.producers import producer_of
from runwire.producers.base import Detail, Fields
from runwire.runs.facts import Fact, Start, ToolCall, ToolResult
from runwire.runs.intake import Entries, Intake
from runwire.runs.legs import Leg, moment_of


class Run:
    def __init__(self, catalog: str, id: str | None) -> None:
        self.catalog, self.id = catalog, id
        self.legs: list[Leg] = []

    @property
    def has_ids(self) -> bool:
        """Whether its requests and calls have ids, by which copies are known."""
        return producer_of(self.catalog).HAS_IDS


class Step(Struct, gc=False):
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


class Reading:
    """One run, as far as one file has it."""

    def __init__(
        self, run: Run, path: str, part: int, intake: Intake, detail: Detail, keeps_calls: bool
    ) -> None:
        self.run, self._intake, self._keeps_calls = run, intake, keeps_calls
        self.producer = producer_of(run.catalog)()
        self.producer.detail = detail
        self.leg = Leg(path, part, self.producer.UNSAID)
        run.legs.append(self.leg)
        self._is_announced = False

    def steps(self, entries: Entries, start: int, end: int) -> Iterator[Step]:
        """Interpret some events. This loop is where `summary` and `convert` spend their time."""
        producer, events = self.producer, entries.events.part(start, end)
        decoders, has_ids = _decoders(self.run.catalog), producer.HAS_IDS
        tells_each = producer.detail > Detail.FIGURES
        compacted = events.compacted() if tells_each or not has_ids else events.texts
        if not (tells_each or self._is_announced):
            self._is_announced = True
            yield Step(self.run, self.leg, events.lines[0], [])
        rows = (
            events.lines,
            events.texts,
            compacted,
            entries.kinds[start:end],
            entries.times[start:end],
        )
        for index, (line, text, compact, kind, time) in enumerate(zip(*rows, strict=True)):
            event = None
            if decode := decoders.get(kind):
                try:
                    event = decode(text)
                except ValidationError:
                    event = self._salvaged(kind, text, line)
            elif self.leg.end and not has_ids:
                mention_if_stray(self._intake, self.leg.path, entries, start + index)
            if event is None:
                facts = []
            else:
                facts = [*producer.facts(event)]
                time = producer.time_of(event, time)
                if facts:
                    self._apply(facts, line, time)
            if has_ids:
                self.leg.note_logged(line, facts, time)
            else:
                self.leg.note(line, compact, time)
            if tells_each:
                subagent = None if event is None else producer.agent_of(event)
                original = events.originals[index]
                yield Step(self.run, self.leg, line, facts, time, subagent, compact, original)

    def finish(self) -> Step:
        facts = list(self.producer.finish())
        self._apply(facts, self.leg.line, None)
        if self.producer.HAS_IDS:
            self.leg.enter(facts, None)
        return Step(self.run, self.leg, self.leg.line, facts)

    def _salvaged(self, kind: str, text: bytes, line: int) -> Fields | None:
        """A number that is too large to hold need not lose the event."""
        try:
            return convert(syntax.parse(text), self.producer.EVENTS[kind])
        except ValidationError as error:
            message = f"a {kind} event cannot be read: {error}"
        self._intake.on_error(LineError(self.leg.path, line, "", message))
        self.leg.lose(line)
        return None

    def _apply(self, facts: list[Fact], line: int, time: object) -> None:
        has_ids = self.producer.HAS_IDS
        for fact in facts:
            if type(fact) is Start and self.leg.has_begun and not has_ids:
                self.leg = Leg(self.leg.path, self.leg.part, self.producer.UNSAID)
                self.run.legs.append(self.leg)
            self.leg.add(fact, line)
        if self._keeps_calls and not has_ids:
            for fact in (each for each in facts if isinstance(each, ToolCall | ToolResult)):
                self.leg.ledger.add(fact, moment_of(fact.at or time))


def mention_if_stray(intake: Intake, path: str, entries: Entries, index: int) -> None:
    """An unknown kind inside a run is drift. Outside one, it may be another program's."""
    catalog, envelope = entries.events.format
    is_unknown = entries.runs[index] is None and entries.kinds[index] not in envelope.records
    if is_unknown and "logs" not in catalog.manifest:
        place = f"{path}:{entries.events.lines[index]}"
        intake.pass_over(place, "of an unknown kind, outside any run")


@cache
def _decoders(catalog: str) -> dict[str, Callable[[bytes], Fields]]:
    return {kind: json.Decoder(read).decode for kind, read in producer_of(catalog).EVENTS.items()}
