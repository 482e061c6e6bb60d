"""Has a run's producer say what its events mean, and has that tallied."""

from array import array
from collections.abc import Iterator
from datetime import datetime
from itertools import repeat
from typing import Any
from zlib import crc32

from msgspec import Struct

from runwire.agents.facts import Fact
from runwire.agents.moments import Moments, moments_of
from runwire.agents.producers import producer_of
from runwire.agents.producers.base import Detail, EventFields
from runwire.agents.reading.decoding import RefusedEvent
from runwire.agents.reading.intake import Entries, Intake
from runwire.agents.reading.ledger import CHECKED_EVENTS, CHECKSUM_BYTES, Leg
from runwire.agents.reading.tally import Tally
from runwire.errors import LineError
from runwire.input.batches import compact


class ReaderStep(Struct, gc=False):
    """An event with what it means. The facts are in the leg by now."""

    leg: Leg
    line: int
    facts: list[Fact]
    at: datetime | None = None
    time: Any = None
    """The same, as the event states it."""
    subagent: str | None = None
    text: bytes = b""
    """Compact. It is empty for a lost line, and for what became known at the end of the file."""
    original: bytes = b""
    is_lost: bool = False


class RunReader:
    """Reads one run, as far as one file has it, and adds its legs to `legs`."""

    def __init__(self, first: Leg, legs: list[Leg], intake: Intake, detail: Detail) -> None:
        self.producer = producer_of(first.catalog)()
        self.producer.detail = detail
        self.tally = Tally(first, self._begin_leg)
        self._legs, self._intake = legs, intake
        legs.append(first)
        self._latest: datetime | None = None

    def steps(self, entries: Entries, start: int, end: int) -> Iterator[ReaderStep]:
        """Interpret some events. There are steps only if more than figures is wanted."""
        producer, take = self.producer, self.tally.take
        facts_of, has_steps = producer.facts, bool(producer.detail)
        events, lines = entries.values[start:end], entries.events.lines[start:end]
        times = producer.times_of(events, entries.times[start:end])
        self._entries, self._start, self._noted = entries, start, start
        self._moments = moments = moments_of(times) if any(times) else None
        each_time = moments.each if moments else repeat(None)
        has_ids, latest = self.tally.leg.has_ids, self._latest
        for self._index, event, line, at in zip(
            range(start, end), events, lines, each_time, strict=False
        ):
            latest = at or latest
            if not isinstance(event, EventFields):
                self._pass_over(event, line)
                found: Any = ()
            elif found := facts_of(event):
                if has_steps:
                    found = list(found)
                take(found, line, latest if has_ids else at)  # Each row of a log needs its day.
            if has_steps:
                yield self._step(event, line, found, at, times[self._index - start])
        self._latest = latest
        self._note(end)

    def finish(self) -> ReaderStep:
        found, leg = list(self.producer.finish()), self.tally.leg
        if found:
            self.tally.take(found, leg.line, None)
        return ReaderStep(leg, leg.line, found)

    def _step(
        self, event: Any, line: int, found: Any, at: datetime | None, time: Any
    ) -> ReaderStep:
        entries, index = self._entries, self._index
        subagent = self.producer.agent_of(event) if isinstance(event, EventFields) else None
        text, original = entries.compacted[index], entries.events.originals[index]
        return ReaderStep(self.tally.leg, line, found, at, time, subagent, text, original)

    def _pass_over(self, event: Any, line: int) -> None:
        leg = self.tally.leg
        if type(event) is RefusedEvent:
            self._intake.on_error(LineError(leg.path, line, "", event.message))
            self.tally.lose(line)
        elif leg.end:
            self._intake.mention_if_stray(leg.path, self._entries, self._index)

    def _begin_leg(self) -> Leg:
        self._note(self._index)
        last = self.tally.leg
        leg = Leg(
            path=last.path,
            part=last.part,
            catalog=last.catalog,
            run_id=last.run_id,
            not_reported=last.not_reported,
            is_converted=last.is_converted,
        )
        self._legs.append(leg)
        return leg

    def _note(self, end: int) -> None:
        """A leg takes note of many events at once, whatever they mean."""
        start, self._noted = self._noted, end
        if start == end:
            return
        leg, events = self.tally.leg, self._entries.events
        if leg.end is None:
            leg.line = events.lines[end - 1]
        if moments := self._moments:
            if end - start < len(moments.each):
                moments = Moments.of(moments.each[start - self._start : end - self._start])
            if moments.earliest and moments.latest:
                self.tally.include(moments.earliest, moments.latest)
        if not leg.has_ids:
            leg.events += end - start
            last = events.originals[max(start, end - CHECKED_EVENTS) : end]
            leg.checksums += array("I", map(crc32, map(compact, last)))
            del leg.checksums[: -CHECKED_EVENTS * CHECKSUM_BYTES]
