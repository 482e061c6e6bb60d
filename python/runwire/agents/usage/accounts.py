"""What a run came to: its outcome, and the rows of the ledger that count for it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from runwire.agents.facts import LegEnd, Request
from runwire.agents.figures import DURATION, USAGE, FigureSet
from runwire.agents.moments import milliseconds_between
from runwire.agents.reading.ledger import Leg, Repeat, Rows
from runwire.agents.reading.sums import Totals
from runwire.agents.usage.periods import Period

_requests_of, _model_of, _project_of = map(attrgetter, ("requests", "model", "project"))


class Account(Struct, eq=False, gc=False):
    """A run, without what it only copied."""

    first: Leg
    """The one that names it. It was read first, and is no sub-agent's."""
    legs: list[Leg]
    """Each once. Those of a stream are in the order in which they happened."""
    parts: Sequence[Rows]
    """The rows of each leg that count."""
    leg: Leg
    """The one that decided the outcome."""
    end: LegEnd
    started: datetime | None
    stated: FigureSet
    """The figures that are 0 where no row adds to them."""
    lower_bound: FigureSet
    """The figures that may be too low in any part of it."""
    estimated: FigureSet
    duration_ms: int | None = None
    """That of a session log. The legs of a stream have theirs in rows."""
    repeats: Mapping[Leg, Repeat] | None = None
    """It has those of its legs that begin with the end of another."""
    has_undated_usage: bool = False
    """Some of it has the time of another leg, which matters only to days and periods."""

    @property
    def requests(self) -> Iterator[Request]:
        return chain.from_iterable(map(_requests_of, self.parts))

    @property
    def is_empty(self) -> bool:
        return all(part.is_empty for part in self.parts)

    @property
    def models(self) -> tuple[str, ...]:
        names: set[str | None] = set()
        for part in self.parts:
            names.update(part.overview.models if part.overview else map(_model_of, part.requests))
        for leg in self.legs:
            names.update(leg.models)
        return tuple(sorted(filter(None, names)))

    @property
    def project(self) -> str | None:
        return self.leg.project or next(filter(None, map(_project_of, self.legs)), None)

    @property
    def rowless_end(self) -> datetime | None:
        """When its last turn went wrong, if that has no request to place it on a day."""
        leg = self.leg
        if self.end.outcome == "succeeded" or not leg.has_start or leg.has_request_in_last_turn:
            return None
        return leg.latest if leg.has_ids else leg.earliest

    def totals(self) -> Totals:
        totals = self.totals_of(self.parts)
        if self.duration_ms is not None:
            totals.add_amount(DURATION, self.duration_ms)
        return totals

    def totals_of(self, parts: Iterable[Rows]) -> Totals:
        """Add up some of its rows."""
        totals = Totals(self.stated, self.lower_bound, self.estimated)
        for part in parts:
            part.add_to(totals)
        return totals

    def totals_at_a_time(self, parts: Iterable[Rows]) -> Totals:
        """The same for the rows of a day or a period. If those have no request, it used nothing.

        In a stream that is a lower bound, as a total counts at the start of its leg.
        """
        totals = self.totals_of(parts)
        if not totals.stated & USAGE:
            totals.stated |= self.totals().stated & USAGE
            totals.lower_bound |= 0 if self.first.has_ids else USAGE
        return totals

    def is_cut_by(self, period: Period) -> bool:
        return period.cuts([time for part in self.parts for time in (part.earliest, part.latest)])

    def within(self, period: Period) -> "Account | None":
        """Return the part of it that falls in a period, if any does."""
        parts, times = [], []
        for part in self.parts:
            ends = [end for end in (part.earliest, part.latest) if end and end in period]
            if len(ends) < 2:
                if not period.overlaps(part.earliest, part.latest):
                    continue
                part = part.split(period.__contains__).get(True, Rows())
                ends += filter(None, (row.at for row in part))
                part.earliest, part.latest = min(ends, default=None), max(ends, default=None)
            parts.append(part)
            times += ends
        kept = replace(self, parts=parts, duration_ms=None)
        if self._lasts_within(period):  # Only what a fork copied can be outside.
            kept.duration_ms = self.duration_ms
        elif times and self.duration_ms is not None:
            kept.duration_ms = min(self.duration_ms, milliseconds_between(min(times), max(times)))
        # Only a run without rows goes by its start, which in a fork is that of its parent.
        time = self.rowless_end or (self.started if self.is_empty else None)
        if kept.is_empty and time not in period:
            return None
        if not any(part.overview or part.requests for part in parts):
            nothing = self.totals_at_a_time([])
            kept.stated, kept.lower_bound = nothing.stated, nothing.lower_bound
        return kept

    def _lasts_within(self, period: Period) -> bool:
        return self.started in period and all(part.latest in period for part in self.parts)
