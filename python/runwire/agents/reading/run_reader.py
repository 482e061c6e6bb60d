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
from runwire.agents.producers.base import Detail, Producer
from runwire.agents.reading.decoding import RefusedEvent
from runwire.agents.reading.intake import Entries, Intake
from runwire.agents.reading.ledger import CHECKED_EVENTS, CHECKSUM_BYTES, Leg
from runwire.agents.reading.tally import Tally
from runwire.errors import LineError
from runwire.input.batches import compacted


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
    kind: str = ""
    is_lost: bool = False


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
        originals = entries.events.originals
        texts = entries.compacted or entries.events.texts
        times = producer.times_of(events, entries.times[start:end])
        moments = moments_of(times) if any(times) else None
        each_time = moments.each if moments else repeat(None)
        has_ids, latest, noted = leg.has_ids, self._latest, start
        found: Any
        for index, event, at in zip(range(start, end), events, each_time, strict=False):
            if at is not None:
                latest = at
            if not (is_read := getattr(event, "is_read", False)):
                self._pass_over(entries, index)
                found = ()
            elif found := facts_of(event):
                if has_steps and type(found) is not list:
                    found = list(found)
                take(found, lines[index], latest if has_ids else at)  # A log's row needs its day.
                if tally.leg is not leg:
                    before = moments and moments.part(noted - start, index - start)
                    _note(leg, entries, noted, index, before)
                    leg, noted = tally.leg, index
            if has_steps:
                if at is not None:  # Whoever takes the step may ask for the leg's figures so far.
                    leg.include(at, at)
                yield ReaderStep(
                    leg,
                    lines[index],
                    found,
                    at,
                    times[index - start],
                    producer.agent_of(event) if is_read else None,
                    texts[index],
                    originals[index],
                    event.kind,
                )
        self._latest = latest
        _note(leg, entries, noted, end, moments and moments.part(noted - start, end - start))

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


def _note(leg: Leg, entries: Entries, start: int, end: int, moments: Moments | None) -> None:
    """A leg takes note of many events at once, whatever they mean."""
    if start == end:
        return
    events = entries.events
    if leg.end is None:
        leg.line = events.lines[end - 1]
    if moments:
        leg.note_times(moments)
    if leg.has_ids:
        return
    leg.events += end - start
    checked = slice(start if leg.is_piece else max(start, end - CHECKED_EVENTS), end)
    texts = entries.compacted[checked] or compacted(events.originals[checked])
    leg.checksums += array("I", map(crc32, texts)).tobytes()
    if leg.is_piece:
        leg.lines += events.lines[start:end]
    else:
        del leg.checksums[: -CHECKED_EVENTS * CHECKSUM_BYTES]
