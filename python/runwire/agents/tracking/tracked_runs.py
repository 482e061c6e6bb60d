"""Sums up runs while they are read, in a time that does not grow with them.

`settle` compares every row with all others, since any may be a copy. A stream that an agent is
writing has no copies, so each run keeps a sum, and only its latest rows are looked at again. Once
there is a sign of a copy, such as a repeated turn or a second session log, all is left to `settle`.
"""

from collections import deque
from collections.abc import Hashable, Iterable
from dataclasses import replace
from datetime import datetime

from runwire.agents.facts import CUT_OFF, LegEnd
from runwire.agents.reading.files import LegReader
from runwire.agents.reading.ledger import Leg
from runwire.agents.reading.sums import Totals, sum_of
from runwire.agents.usage.accounts import Account
from runwire.agents.usage.condensing import Condenser
from runwire.agents.usage.durations import elapsed_in
from runwire.agents.usage.families import Families
from runwire.agents.usage.log_accounts import account_of_log
from runwire.agents.usage.meter import has_tokens
from runwire.agents.usage.prices import Prices
from runwire.agents.usage.results import Figures, RunSummary
from runwire.agents.usage.running import RunningUsage
from runwire.agents.usage.settlement import settle
from runwire.agents.usage.stream_accounts import Elsewhere, ending, first_models
from runwire.agents.usage.summary import Summary, run_summary

_MOST_UNFINISHED = 8
"""How many legs can wait for the results of their calls, which may come in a later one."""


class TrackedRuns:
    """Follows the ledger of a reader. It must be told of each leg that changes."""

    def __init__(self, reader: LegReader, prices: Prices) -> None:
        self._reader, self._prices = reader, prices
        self._elsewhere = Elsewhere()
        self._runs: dict[Hashable, _TrackedRun] = {}
        self._summaries: dict[Hashable, RunSummary] = {}
        self._totals: dict[Hashable, Totals] = {}
        self.changed: set[Leg] = set()
        self._legs_seen = 0
        self._may_have_copies = False

    def runs(self) -> list[RunSummary]:
        if self._catch_up():
            return list(self._summaries.values())
        return Summary(self._reader, self._prices).runs()

    def total(self) -> Figures:
        if self._catch_up():
            return Figures(**sum_of(self._totals.values()).stated_figures())
        return Summary(self._reader, self._prices).total()

    def end_of(self, leg: Leg) -> LegEnd:
        """Return how the run of a leg has ended so far."""
        if self._catch_up():
            return LegEnd(self._summaries[leg.run_key].outcome, self._summaries[leg.run_key].reason)
        return settle(self._reader.legs, self._prices)[leg.run_key].end

    def _catch_up(self) -> bool:
        """Sum up the runs that have changed, and tell whether that could be done."""
        new_legs = self._reader.legs[self._legs_seen :]
        self._legs_seen += len(new_legs)
        changed = [*new_legs, *self.changed]
        self.changed.clear()
        if self._may_have_copies or not all(map(self._take, new_legs)):
            self._may_have_copies = True
            return False
        for leg in changed:
            self._elsewhere.note_reading(leg)
        for key in dict.fromkeys(leg.run_key for leg in changed):
            if self._runs[key].repeats_itself():
                self._may_have_copies = True
                return False
            self._summaries[key], self._totals[key] = self._runs[key].summed_up()
        return True

    def _take(self, leg: Leg) -> bool:
        """Add a leg to its run, unless it could be a piece or a copy of another."""
        first = self._reader.legs[0]
        if leg is not first:
            is_elsewhere = (leg.path, leg.part) != (first.path, first.part)
            if first.has_ids or leg.has_ids or is_elsewhere or not leg.has_start:
                return False
        if leg.run_key in self._runs:
            self._runs[leg.run_key].add(leg)
        else:
            self._runs[leg.run_key] = _TrackedRun(leg, self._prices, self._elsewhere)
            self._elsewhere.catalogs[leg.catalog] += 1
        return bool(leg.catalog)


class _TrackedRun:
    """One run: a sum of the legs that are over, and the latest legs themselves."""

    def __init__(self, first: Leg, prices: Prices, elsewhere: Elsewhere) -> None:
        self._first, self._prices, self._elsewhere = first, prices, elsewhere
        self._recent = deque([Condenser(first, prices)])
        self._over: RunningUsage | None = None
        self._models: set[str | None] = set()
        self._started: datetime | None = None
        self._project: str | None = None
        self._unchecked = deque([first])
        self._marks: set[Hashable] = set()
        """What a copy of any checked leg would have too."""
        self._latest_start: datetime | None = None

    def add(self, leg: Leg) -> None:
        self._recent.append(Condenser(leg, self._prices))
        self._unchecked.append(leg)

    def repeats_itself(self) -> bool:
        """Tell whether a leg looks like an earlier one, or began before it."""
        while True:
            leg = self._unchecked[0]
            marks = [leg.fingerprint, *leg.identities]
            goes_back = leg.earliest and self._latest_start and leg.earliest < self._latest_start
            if goes_back or not self._marks.isdisjoint(marks):
                return True
            if len(self._unchecked) == 1:
                return False
            self._marks.update(marks)
            self._latest_start = leg.earliest or self._latest_start
            self._unchecked.popleft()

    def summed_up(self) -> tuple[RunSummary, Totals]:
        account, totals = self._of_log() if self._first.has_ids else self._of_stream()
        models = self._models.union(account.models)
        for each in self._recent:
            models |= each.models
            totals.lower_bound |= each.lower_bound
        summary = replace(
            run_summary(account, totals),
            models=tuple(sorted(filter(None, models))),
            project=account.leg.project or self._project or account.project,
        )
        return summary, totals

    def _of_log(self) -> tuple[Account, Totals]:
        leg = self._recent[0].condensed()
        account = account_of_log([leg], [leg], Families({leg.run_key: [leg]}))
        return account, account.totals()

    def _of_stream(self) -> tuple[Account, Totals]:
        self._retire_legs()
        legs = [each.condensed() for each in self._recent]
        running = self._over.branch() if self._over else self._begin(legs)
        shares = list(map(running.add, legs))
        started = min(filter(None, [self._started, elapsed_in(legs).started]), default=None)
        parts = [share.rows for share in shares]
        account = Account(self._first, legs, parts, legs[-1], CUT_OFF, started, 0, 0, 0)
        account.end = ending(legs[-1], has_tokens=has_tokens(parts[-1].requests))
        return account, running.totals()

    def _retire_legs(self) -> None:
        """Add the legs that nothing will change any more to the sum."""
        while len(self._recent) > 1:
            leg = self._recent[0].leg
            waits = not all(call.has_ended for call in self._recent[0].condensed().calls)
            if waits and len(self._recent) <= _MOST_UNFINISHED:
                return
            self._over = self._over or self._begin([each.leg for each in self._recent])
            self._prices.price(leg.requests)
            share = self._over.add(leg)
            self._models.update(leg.models, (each.model for each in share.rows.requests))
            self._started = self._started or elapsed_in([leg]).started
            self._project = self._project or leg.project
            self._recent.popleft()

    def _begin(self, legs: Iterable[Leg]) -> RunningUsage:
        return RunningUsage.begin(
            self._prices, self._elsewhere, first_models(list(legs), self._prices)
        )
