"""Tallies the facts of one leg of a run.

In a stream, requests and calls have no ids that hold across files. A leg then only counts its
facts, and keeps the latest `Usage` and a checksum of each event:

    LegStart
    ToolCall, ToolResult             tool_calls 1
    ToolCall, ToolResult (error)     tool_calls 2, tool_failures 1
    Usage (own input: 120)           input_tokens 120
    LegEnd

Without the `LegEnd` the figures are the same, but all are lower bounds: the process may have gone
on unrecorded. Where there are ids, as in session logs, a file is one leg, and the facts go into its
`Ledger` instead.
"""

from array import array
from collections.abc import Hashable, Iterable, Sequence
from datetime import datetime
from sys import intern
from zlib import crc32

from msgspec import Struct, field

from runwire.agents import facts
from runwire.agents.facts import COUNTS, FIGURES, Fact, LegEnd, LegStart, ToolResult, Totals, Usage
from runwire.agents.reading.ledger import ENTERED, NOTICES, Ledger
from runwire.agents.reading.moments import milliseconds_between, moment_of, moments_among

CUT_OFF = LegEnd("incomplete", "cut off")
DAMAGED = LegEnd("incomplete", "damaged event")

_NO_USAGE = Usage()
_NO_CHECKSUMS = array("I")
"""Shared until a leg has some, as thousands of session logs never do."""
_COUNTED: dict[type, str] = {facts.ToolCall: "tool_calls", ToolResult: "tool_results", **NOTICES}
IDLE = {facts.Text, facts.Request, facts.Prompt, facts.Answer, facts.TurnStart, facts.TurnEnd}
"""The commonest facts, which a leg has no use for."""


class Leg(Struct, eq=False, gc=False):
    """A stretch of a run in one file: the work of one process or prompt, or a whole log."""

    path: str
    part: int
    """Legs of one part came from one file, in their true order."""
    not_reported: frozenset[str]
    """The counts for which its format has no event."""
    has_begun: bool = False
    has_start: bool = False
    is_damaged: bool = False
    end: LegEnd | None = None
    line: int = 0
    """That of its end or, without one, its last."""
    identities: list[Hashable] = []
    project: str | None = None
    ledger: Ledger = field(default_factory=Ledger)

    # Where requests and calls have ids:
    earliest: datetime | None = None
    latest: datetime | None = None
    gaps: dict[facts.MissingFigures, None] = {}
    replays: dict[str, None] = {}

    # Where they have none:
    usage: Usage = _NO_USAGE
    counts: dict[str, int] = {}
    checksums: "array[int]" = field(default_factory=lambda: _NO_CHECKSUMS)
    """One for each event, to know a copy by."""
    models: tuple[str, ...] = ()
    unpriced: tuple[facts.ModelTotal, ...] = ()
    first_time: object = None
    last_time: object = None

    def note(self, line: int, texts: Iterable[bytes], times: Sequence[object]) -> None:
        """Take note of the compact events up to a line, whatever they mean."""
        self.checksums = self.checksums or array("I")
        self.checksums.extend(map(crc32, texts))
        if self.end is None:
            self.line = line
        stated = list(filter(None, times))
        if stated and not self.first_time:
            self.first_time = stated.pop(0)
        if stated:
            self.last_time = stated[-1]

    def note_logged(self, line: int, times: Iterable[object]) -> None:
        """The same for a format whose requests and calls have ids."""
        if self.end is None:
            self.line = line
        self._include(moments_among(times))

    def enter(self, found: Iterable[Fact], line: int, moment: datetime | None) -> None:
        """Take the facts of an event of such a format."""
        for fact in found:
            if fact.at and (own := moment_of(fact.at)):
                self._include([own])
            else:
                own = moment
            if type(fact) in ENTERED:
                self.ledger.add(fact, own)
            elif type(fact) not in IDLE:
                self.add(fact, line)

    def _include(self, moments: list[datetime]) -> None:
        if moments:
            moments += filter(None, (self.earliest, self.latest))
            self.earliest, self.latest = min(moments), max(moments)

    def add(self, fact: Fact, line: int) -> None:
        if name := _COUNTED.get(type(fact)):
            self.counts[name] = self.counts.get(name, 0) + 1
            if type(fact) is ToolResult and fact.is_error:
                self.counts["tool_failures"] = self.counts.get("tool_failures", 0) + 1
        elif type(fact) is LegStart:
            self.has_begun, self.has_start, self.line, self.end = True, True, line, None
        elif type(fact) is LegEnd:
            self.has_begun, self.line, self.end = True, line, fact
        elif type(fact) is Usage:
            self.usage = fact
        elif type(fact) is facts.RunContext:
            if fact.model and fact.model not in self.models:
                self.models += (fact.model,)
            self.project = self.project or (fact.project and intern(fact.project))
        elif type(fact) is facts.Identity:
            self.identities.append(fact.key)
        elif type(fact) is facts.ModelTotal:
            self.unpriced += (fact,)
        elif type(fact) is facts.MissingFigures:
            self.gaps[fact] = None
        elif type(fact) is facts.Replay:
            self.replays[fact.of] = None

    def lose(self, line: int) -> None:
        """Take note of a line that may have been an event of this leg, or the start of another."""
        self.is_damaged = True
        if self.end and self.end.outcome == "succeeded" and not self.end.is_final:
            self.end, self.line = DAMAGED, line

    @property
    def has_ended(self) -> bool:
        return self.end is not None and self.end != DAMAGED

    @property
    def began(self) -> datetime | None:
        return moment_of(self.first_time) if self.first_time else None

    @property
    def totals(self) -> Totals:
        """Return its own figures: all but what only a running counter shows."""
        own, not_reported = self.usage.own, self.usage.not_reported | self.not_reported
        figures: dict[str, float] = {
            n: self.counts.get(n, 0) for n in COUNTS if n not in not_reported
        }
        if self.last_time and "duration_ms" not in own.figures:
            first, last = self.began, moment_of(self.last_time)
            if first and last:
                figures["duration_ms"] = milliseconds_between(first, last)
        totals = Totals(figures | own.figures, own.estimated, own.lower_bound, own.by_model)
        # What a process did after its last event is lost with it.
        if not self.has_ended:
            return totals.marked(lower_bound=FIGURES)
        lower_bound = set(COUNTS if self.is_damaged else not_reported)
        if not self.has_start:
            lower_bound.update(figures.keys() - own.figures.keys())
        if self.counts.get("tool_results", 0) > totals.figures.get("tool_calls", 0):
            lower_bound.add("tool_calls")
        return totals.marked(lower_bound=lower_bound)
