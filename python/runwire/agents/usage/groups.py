"""Splits what runs used by day, model, tool and the like."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Literal, TypeAlias, get_args

from runwire.agents.facts import Outcome, Request
from runwire.agents.figures import CALLS, DURATION, EVERY_FIGURE, FAILURES
from runwire.agents.reading.items import CallItem
from runwire.agents.reading.ledger import Rows
from runwire.agents.reading.sums import Totals, sum_of
from runwire.agents.usage.accounts import Account
from runwire.agents.usage.periods import UNITS, Period
from runwire.agents.usage.results import Group, UsageReport
from runwire.errors import RunwireError
from runwire.text.names import is_tool_name

By: TypeAlias = Literal["day", "week", "month", "model", "project", "agent", "tool", "outcome"]
Keys: TypeAlias = tuple[str | None, ...]
"""A value for each thing that is grouped by. It is None where the run does not say."""

_QUARTER_SECONDS = 15 * 60


def checked(by: By | Sequence[By]) -> tuple[By, ...]:
    """Return the things to group by, each once."""
    names = tuple(dict.fromkeys([by] if isinstance(by, str) else by))
    for name in names or [None]:
        if name not in get_args(By):
            raise RunwireError(f"cannot group by {name!r}; give one of {', '.join(get_args(By))}")
    if "model" in names and "tool" in names:
        raise RunwireError("cannot group by both model and tool, as a call states no model")
    return names


def units_in(by: Sequence[By]) -> tuple[By, ...]:
    return tuple(name for name in by if name in UNITS)


class Grouping:
    """Shares out the rows of runs among groups."""

    def __init__(self, by: Sequence[By], period: Period) -> None:
        self._by, self._period = by, period
        self._dates = units_in(by)
        self._dates_by_quarter: dict[float | None, Keys] = {None: (None,) * len(self._dates)}
        self._totals: dict[Keys, Totals] = defaultdict(Totals)
        self._outcomes: dict[Keys, Counter[Outcome]] = defaultdict(Counter)
        self._lower_bound = 0
        """What the total may lack for the runs that are in no group."""

    def add(self, account: Account) -> None:
        by_date = self._by_date(account) if account.first.catalog else {}
        is_in_group = False
        for dates, parts in by_date.items():
            for name, totals in self._shares(account, parts):
                is_in_group = True
                keys = dates
                if len(dates) < len(self._by):
                    keys = tuple([self._key(by, account, dates, name) for by in self._by])
                self._totals[keys].add(totals)
                self._outcomes[keys][account.end.outcome] += 1
        if not is_in_group:
            self._lower_bound |= account.lower_bound | (EVERY_FIGURE & ~account.totals().stated)

    def report(self, outcomes: Counter[Outcome]) -> UsageReport:
        """`outcomes` are those of all runs, each of which can be in several groups."""
        groups = [
            _group(dict(zip(self._by, keys, strict=True)), self._outcomes[keys], self._totals[keys])
            for keys in sorted(self._totals, key=self._place)
        ]
        whole = sum_of(self._totals.values())
        whole.lower_bound |= self._lower_bound
        return UsageReport(groups, _group({}, outcomes, whole))

    def _place(self, keys: Keys) -> list[tuple[object, ...]]:
        """The busiest tools come first, and what has no key last."""
        calls, named = self._totals[keys].tool_calls, zip(self._by, keys, strict=True)
        return [(-calls if by == "tool" else 0, key is None, key) for by, key in named]

    def _key(self, by: By, account: Account, dates: Keys, model_or_tool: str | None) -> str | None:
        if by in UNITS:
            return dates[self._dates.index(by)]
        if by == "agent":
            return account.first.catalog
        if by == "project":
            return account.project
        if by == "outcome":
            return account.end.outcome
        return model_or_tool

    def _by_date(self, account: Account) -> Mapping[Keys, Sequence[Rows]]:
        """A run also falls on the day when it went wrong. With no other, it falls on its start."""
        if not self._dates:
            return {(): account.parts}
        found: dict[Keys, list[Rows]] = {}
        for part in account.parts:
            if part.is_empty:
                continue
            dates = self._dates_of(part.earliest or account.started)
            if part.latest is None or dates == self._dates_of(part.latest):
                found.setdefault(dates, []).append(part)
                continue
            for dates, rows in part.split(self._dates_of).items():
                found.setdefault(dates, []).append(rows)
        if (end := account.rowless_end) and end in self._period:
            found.setdefault(self._dates_of(end), [])
        return found or {self._dates_of(account.started): []}

    def _dates_of(self, moment: datetime | None) -> Keys:
        """Asking a zone is slow, and since 2012 every day has begun on a quarter of an hour."""
        quarter = moment.timestamp() // _QUARTER_SECONDS if moment else None
        if moment and quarter not in self._dates_by_quarter:
            self._dates_by_quarter[quarter] = self._period.dates_of(moment, self._dates)
        return self._dates_by_quarter[quarter]

    def _shares(
        self, account: Account, parts: Sequence[Rows]
    ) -> Iterable[tuple[str | None, Totals]]:
        if "tool" in self._by:
            return _by_tool(account, parts)
        if "model" in self._by:
            return _by_model(account, parts)
        # The duration of a log falls on no one day.
        return [(None, account.totals_at_a_time(parts) if self._dates else account.totals())]


def _by_model(account: Account, parts: Sequence[Rows]) -> Iterator[tuple[str | None, Totals]]:
    by_model: dict[str | None, list[Request]] = defaultdict(list)
    for part in parts:
        for request in part.requests:
            by_model[request.model].append(request)
    if len(by_model) <= 1 and not account.first.has_ids:  # All of such a stream is that model's.
        models = [*by_model] or account.models
        yield models[0] if len(models) == 1 else None, account.totals_at_a_time(parts)
        return
    for model, requests in by_model.items():
        totals = Totals(0, account.lower_bound, account.estimated)
        totals.add_requests(requests)
        yield model, totals


def _by_tool(account: Account, parts: Sequence[Rows]) -> Iterator[tuple[str | None, Totals]]:
    by_tool: dict[str | None, list[CallItem]] = defaultdict(list)
    for part in parts:
        for call in part.calls:
            by_tool[shown_tool(call.tool)].append(call)
    # A total can count calls that have no events, such as those of a sub-agent.
    unlisted = [row for part in parts for row in part.notices if row.figure & (CALLS | FAILURES)]
    if any(row.amount for row in unlisted):
        by_tool.setdefault(None, [])
    for tool, calls in by_tool.items():
        totals = Totals(0, account.lower_bound, account.estimated)
        totals.add_calls(calls)
        if tool is None:
            totals.add_notices(unlisted)
        durations = [call.duration_ms for call in calls]
        if known := [each for each in durations if each is not None]:
            totals.add_amount(DURATION, sum(known))
        if len(known) < max(len(calls), totals.tool_calls):
            totals.lower_bound |= DURATION
        yield tool, totals


def _group(keys: dict[str, str | None], outcomes: Counter[Outcome], totals: Totals) -> Group:
    is_known = any(keys.values())
    return Group(
        key=" / ".join(key or "-" for key in keys.values()) if is_known else None,
        runs=outcomes.total(),
        keys=keys,
        outcomes={outcome: outcomes[outcome] for outcome in get_args(Outcome)},
        **totals.stated_figures(),
    )


@lru_cache(maxsize=1024)
def shown_tool(name: str | None) -> str | None:
    """A model can put any text where a tool's name belongs."""
    return name if name and is_tool_name(name) else None
