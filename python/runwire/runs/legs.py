"""Tallies the facts of one leg of a run."""

from array import array
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from datetime import datetime
from functools import cached_property
from zlib import crc32

from runwire.bindings.codec import Timestamp
from runwire.catalog.validators import is_time
from runwire.runs import facts
from runwire.runs.facts import End, Fact, Usage
from runwire.runs.ledger import MARKS, Ledger
from runwire.runs.totals import COUNTS, FIGURES, Totals

CUT_OFF = End("incomplete", "cut off")
DAMAGED = End("incomplete", "damaged event")

_NO_USAGE = Usage()
_COUNTED: dict[type, str] = {facts.ToolCall: "tool_calls", **MARKS}
_IDLE = {facts.Text, facts.Request, facts.Prompt}
"""The commonest facts, which a leg has no use for."""


class Leg:
    def __init__(self, path: str, part: int, unsaid: Collection[str]) -> None:
        self.path, self.part = path, part
        """Legs of one part came from one file, in their true order."""
        self.has_begun = self.has_start = False
        self.end: End | None = None
        self.line = 0
        """That of its end or, without one, its last."""
        self.usage = _NO_USAGE
        self.identities: list[Hashable] = []
        self.checksums = array("I")
        """One for each event, to know a copy by."""
        self.models: tuple[str, ...] = ()
        self.unpriced: tuple[facts.ModelTotal, ...] = ()
        self.project: str | None = None
        self.earliest: datetime | None = None
        self.latest: datetime | None = None
        self._unsaid = unsaid
        self.is_damaged = False
        self._counts: dict[str, int] = defaultdict(int)
        self._first_time: object = None
        self._last_time: object = None

    def note(self, line: int, compact: bytes, time: object) -> None:
        """Take note of an event, whatever it means."""
        self.checksums.append(crc32(compact))
        if self.end is None:
            self.line = line
        if time and self._first_time:
            self._last_time = time
        self._first_time = self._first_time or time

    def note_logged(self, line: int, found: list[Fact], time: object) -> None:
        """Take note of an event of a format whose requests and calls have ids."""
        if found or time:
            self.enter(found, time)
        if self.end is None:
            self.line = line

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger()

    def enter(self, found: Iterable[Fact], time: object) -> None:
        """Put the facts of an event in the ledger."""
        moment = self._within(time) or self.latest
        for fact in found:
            self.ledger.add(fact, (fact.at and self._within(fact.at)) or moment)

    def _within(self, time: object) -> datetime | None:
        if moment := moment_of(time):
            if self.latest is None or moment > self.latest:
                self.latest = moment
            if self.earliest is None or moment < self.earliest:
                self.earliest = moment
        return moment

    def add(self, fact: Fact, line: int) -> None:
        if type(fact) in _IDLE:
            return
        if name := _COUNTED.get(type(fact)):
            self._counts[name] += 1
        elif isinstance(fact, facts.ToolResult):
            self._counts["tool_results"] += 1
            self._counts["tool_failures"] += fact.is_error
        elif isinstance(fact, (facts.Start, End)):
            self.has_begun, self.line = True, line
            self.has_start |= isinstance(fact, facts.Start)
            self.end = fact if isinstance(fact, End) else None
        elif isinstance(fact, Usage):
            self.usage = fact
        elif isinstance(fact, facts.ModelTotal):
            self.unpriced += (fact,)
        elif isinstance(fact, facts.Context):
            self.models += (fact.model,) if fact.model and fact.model not in self.models else ()
            self.project = self.project or fact.project
        elif isinstance(fact, facts.Identity):
            self.identities.append(fact.key)

    def lose(self, line: int) -> None:
        """Take note of a line that may have been an event of this leg, or the start of another."""
        self.is_damaged = True
        if self.end and self.end.outcome == "succeeded" and not self.end.is_final:
            self.end, self.line = DAMAGED, line

    @property
    def has_ended(self) -> bool:
        return self.end not in (None, DAMAGED)

    @property
    def began(self) -> datetime | None:
        return moment_of(self._first_time)

    @property
    def totals(self) -> Totals:
        """Return its own figures: all but what only a running counter shows."""
        own, unsaid = self.usage.own, self.usage.unsaid.union(self._unsaid)
        figures: dict[str, float] = {n: self._counts[n] for n in COUNTS if n not in unsaid}
        first, last = self.began, moment_of(self._last_time)
        if first and last:
            figures["duration_ms"] = max(0, round((last - first).total_seconds() * 1000))
        totals = Totals(figures | dict(own.figures), own.estimated, own.lower_bound)
        # What a process did after its last event is lost with it.
        if not self.has_ended:
            return totals.marked(lower_bound=FIGURES)
        short = set(COUNTS if self.is_damaged else unsaid)
        if not self.has_start:
            short.update(figures.keys() - own.figures.keys())
        if self._counts["tool_results"] > totals.figures.get("tool_calls", 0):
            short.add("tool_calls")
        return totals.marked(lower_bound=short)


def moment_of(time: object) -> datetime | None:
    # The years 0, 1 and 9999 are valid in RFC 3339, but Python cannot put them in every zone.
    if not (isinstance(time, str) and "0002" <= time < "9999" and is_time(time)):
        return None
    try:
        return datetime.fromisoformat(time)
    except ValueError:  # A leap second, or lower case.
        return Timestamp(time).datetime
