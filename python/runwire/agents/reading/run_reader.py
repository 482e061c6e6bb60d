"""Has a run's producer say what its events mean, and has that tallied."""

from array import array
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import repeat
from typing import Any
from zlib import crc32

from msgspec import Struct

from runwire.agents.facts import Fact
from runwire.agents.moments import Moments, moments_of
from runwire.agents.producers.base import Detail, EventFields, Producer
from runwire.agents.reading.decoding import RefusedEvent
from runwire.agents.reading.intake import Entries, Intake
from runwire.agents.reading.ledger import CHECKED_EVENTS, CHECKSUM_BYTES, Leg
from runwire.agents.reading.tally import Tally
from runwire.errors import LineError
from runwire.input.batches import Events

_SPACING = b" \t\r\n"
"""It depends only on how a file was saved. That it goes from strings too does no harm."""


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
    """It is empty for a lost line, and for what became known at the end of the file."""
    original: bytes = b""
    is_lost: bool = False
    kind: str = ""


class RunReader:
    """Reads one run, as far as one file has it, into the legs of a tally."""

    def __init__(self, producer: Producer, tally: Tally, intake: Intake, detail: Detail) -> None:
        self.producer = producer
        self.producer.detail = detail
        self.tally, self._intake = tally, intake
        self._latest: datetime | None = None

    def steps(self, entries: Entries, start: int, end: int) -> Iterator[ReaderStep]:
        """Interpret some events. There are steps only if more than figures is wanted."""
        producer, tally, leg = self.producer, self.tally, self.tally.leg
        facts_of, take, has_steps = producer.facts, tally.take, bool(producer.detail)
        events, lines = entries.values[start:end], entries.events.lines
        times = producer.times_of(events, entries.times[start:end])
        moments = moments_of(times) if any(times) else None
        each_time = moments.each if moments else repeat(None)
        has_ids, latest, noted = leg.has_ids, self._latest, start
        found: Any
        for index, event, at in zip(range(start, end), events, each_time, strict=False):
            latest = at or latest
            if not isinstance(event, EventFields):
                self._pass_over(entries, index)
                found = ()
            elif found := facts_of(event):
                found = list(found) if has_steps else found
                take(found, lines[index], latest if has_ids else at)  # A log's row needs its day.
                if tally.leg is not leg:
                    before = moments and moments.part(noted - start, index - start)
                    _note(leg, entries.events, noted, index, before)
                    leg, noted = tally.leg, index
            if has_steps:
                if at:  # Whoever takes the step may ask for the leg's figures so far.
                    leg.include(at, at)
                agent = producer.agent_of(event) if isinstance(event, EventFields) else None
                text, original = entries.compacted[index], entries.events.originals[index]
                time = times[index - start]
                yield ReaderStep(
                    leg, lines[index], found, at, time, agent, text, original, kind=event.kind
                )
        self._latest = latest
        _note(leg, entries.events, noted, end, moments and moments.part(noted - start, end - start))

    def finish(self) -> ReaderStep:
        found, leg = list(self.producer.finish()), self.tally.leg
        if found:
            self.tally.take(found, leg.line, self._latest if leg.has_ids else None)
        return ReaderStep(leg, leg.line, found)

    def _pass_over(self, entries: Entries, index: int) -> None:
        leg, event = self.tally.leg, entries.values[index]
        if type(event) is RefusedEvent:
            line = entries.events.lines[index]
            self._intake.on_error(LineError(leg.path, line, "", event.refusal))
            self.tally.lose(line)
        elif leg.end:
            self._intake.mention_if_stray(leg.path, entries, index)


def _note(leg: Leg, events: Events, start: int, end: int, moments: Moments | None) -> None:
    """A leg takes note of many events at once, whatever they mean."""
    if start == end:
        return
    if leg.end is None:
        leg.line = events.lines[end - 1]
    if moments and moments.earliest and moments.latest:
        leg.include(moments.earliest, moments.latest)
    if leg.has_ids:
        return
    leg.events += end - start
    if not leg.is_piece:
        leg.checksums += _checksums(events.originals[max(start, end - CHECKED_EVENTS) : end])
        del leg.checksums[: -CHECKED_EVENTS * CHECKSUM_BYTES]
    else:
        leg.checksums += _checksums(events.originals[start:end])
        leg.lines += events.lines[start:end]


def _checksums(texts: Iterable[bytes]) -> bytes:
    return array("I", [crc32(text.translate(None, _SPACING)) for text in texts]).tobytes()
