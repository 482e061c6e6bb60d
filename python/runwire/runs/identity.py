"""Decides which run each event is of, and has the run's producer say what the event means.

An event without a run id is of the latest run in its format and channel. Runs with one id are
one run, in however many files they are.
"""

from collections.abc import Hashable, Iterable, Iterator
from itertools import count
from typing import Any, NamedTuple

from runwire.errors import LineError
from runwire.producers import producer_of
from runwire.producers.base import Producer, Unreadable
from runwire.runs.facts import Fact, Start, ToolCall, ToolResult
from runwire.runs.intake import Entry, Intake, Lost
from runwire.runs.legs import Leg

_MAX_HELD = 100


class Run:
    def __init__(self, catalog: str, id: str | None) -> None:
        self.catalog, self.id = catalog, id
        self.legs: list[Leg] = []


class Step(NamedTuple):
    """An event with what it means. The facts are in the run's legs by now."""

    run: Run
    entry: Entry | Lost | None
    """None for what became known at the end of the file."""
    time: Any
    facts: list[Fact]
    leg: Leg
    subagent: str | None = None


class Runs:
    def __init__(
        self, intake: Intake, *, keeps_calls: bool = False, tells_story: bool = False
    ) -> None:
        self.intake, self.keeps_calls, self.tells_story = intake, keeps_calls, tells_story
        self._by_key: dict[Hashable, Run] = {}
        self._parts = count()
        self._open: set[_File] = set()

    def __iter__(self) -> Iterator[Run]:
        return iter(self._by_key.values())

    def read(self, path: str, entries: Iterable[Entry | Lost]) -> Iterator[Step]:
        """Interpret the events of one file."""
        file = _File(self, path, next(self._parts))
        self._open.add(file)
        for entry in entries:
            yield from file.take(entry)
        self._open.remove(file)
        yield from file.finish()

    @property
    def all_ended(self) -> bool:
        """Whether the files being read have runs, and nothing more is expected of any."""
        readings = [reading for file in self._open for reading in file.readings.values()]
        return bool(readings) and all(r.leg.end and not r.producer.expects_more for r in readings)

    def run(self, catalog: str, id: str | None, part: int) -> Run:
        key = (catalog, part if id is None else id)
        if key not in self._by_key:
            self._by_key[key] = Run(catalog, id)
        return self._by_key[key]


class _Reading:
    """One run, as far as one file has it."""

    def __init__(self, run: Run, producer: Producer, path: str, part: int) -> None:
        self.run, self.producer = run, producer
        self.leg = Leg(path, part, producer.UNSAID)
        run.legs.append(self.leg)

    def apply(self, facts: list[Fact], line: int) -> None:
        for fact in facts:
            if type(fact) is Start and self.leg.has_begun and not self.producer.HAS_IDS:
                self.leg = Leg(self.leg.path, self.leg.part, self.producer.UNSAID)
                self.run.legs.append(self.leg)
            self.leg.add(fact, line)


class _File:
    def __init__(self, runs: Runs, path: str, part: int) -> None:
        self._runs, self._path, self._part = runs, path, part
        self.readings: dict[tuple[str, str | None], _Reading] = {}
        self._latest_of: dict[tuple[str, Hashable], _Reading] = {}
        self._latest: _Reading | None = None
        self._held: list[Entry] = []
        """Events that mean nothing by themselves, and come before the run that they are of."""

    def take(self, entry: Entry | Lost) -> Iterator[Step]:
        if isinstance(entry, Lost):
            if self._latest:
                self._latest.leg.lose(entry.line)
                yield Step(self._latest.run, entry, None, [], self._latest.leg)
            return
        catalog = entry.event.format.catalog.name
        if (producer := producer_of(catalog)).HAS_IDS:
            is_first = (catalog, entry.event.channel) not in self._latest_of
            run = producer.run_of(self._path, entry.kind, entry.run, entry.event.text, is_first)
            entry = entry._replace(run=run)
        reading = self._known(catalog, entry)
        if self._held and self._held[0].event.format.catalog.name != catalog:
            yield from self._release(None)
        if reading is None and self._leads_in(catalog, entry) and len(self._held) < _MAX_HELD:
            self._held.append(entry)
            return
        reading = reading or self._begin(catalog, entry.run)
        if self._held:
            yield from self._release(reading)
        yield self._step(reading, entry)

    def finish(self) -> Iterator[Step]:
        yield from self._release(None)
        for reading in self.readings.values():
            facts = list(reading.producer.finish())
            reading.apply(facts, reading.leg.line)
            if reading.producer.HAS_IDS:
                reading.leg.enter(facts, None)
            yield Step(reading.run, None, None, facts, reading.leg)

    def _known(self, catalog: str, entry: Entry) -> _Reading | None:
        if entry.run is None:
            return self._latest_of.get((catalog, entry.event.channel))
        return self.readings.get((catalog, entry.run))

    def _leads_in(self, catalog: str, entry: Entry) -> bool:
        producer = producer_of(catalog)
        return entry.kind in producer.PRELUDE or (
            entry.run is None and entry.kind not in producer.EVENTS
        )

    def _begin(self, catalog: str, id: str | None) -> _Reading:
        if (catalog, id) not in self.readings:  # Several channels can lack an id.
            run = self._runs.run(catalog, id, self._part)
            producer = producer_of(catalog)()
            producer.tells_story = self._runs.tells_story
            self.readings[catalog, id] = _Reading(run, producer, self._path, self._part)
        return self.readings[catalog, id]

    def _release(self, following: _Reading | None) -> Iterator[Step]:
        held, self._held = self._held, []
        for entry in held:
            catalog = entry.event.format.catalog.name
            self._mention_if_stray(entry)
            reading = following or self._known(catalog, entry) or self._begin(catalog, entry.run)
            yield self._step(reading, entry)

    def _mention_if_stray(self, entry: Entry) -> None:
        """An unknown kind inside a run is drift. Outside one, it may be another program's."""
        catalog, envelope = entry.event.format
        if (
            entry.run is None
            and entry.kind not in envelope.records
            and "logs" not in catalog.manifest
        ):
            what = "of an unknown kind, outside any run"
            self._runs.intake.pass_over(self._path, entry.event.line, what)

    def _step(self, reading: _Reading, entry: Entry) -> Step:
        self._latest = self._latest_of[reading.run.catalog, entry.event.channel] = reading
        event, time = entry.event, entry.time
        facts: list[Fact] = []
        subagent = None
        has_ids = reading.producer.HAS_IDS
        if reading.leg.end and not has_ids:
            self._mention_if_stray(entry)
        try:
            decoded = reading.producer.decode(entry.kind, event.text)
        except Unreadable as unreadable:
            self._runs.intake.on_error(LineError(self._path, event.line, *unreadable.args))
            reading.leg.lose(event.line)
        else:
            if decoded is not None:
                facts = list(reading.producer.facts(decoded))
                time = reading.producer.time_of(decoded, time)
                subagent = reading.producer.agent_of(decoded)
                reading.apply(facts, event.line)
        if has_ids:
            reading.leg.enter(facts, time)
            reading.leg.line = reading.leg.line if reading.leg.end else event.line
        else:
            reading.leg.note(event.line, event.text, time)
            if self._runs.keeps_calls:
                reading.leg.enter((f for f in facts if isinstance(f, ToolCall | ToolResult)), time)
        return Step(reading.run, entry, time, facts, reading.leg, subagent)
