"""Sums up the runs in a ledger: each with how it ended, or by groups, or row by row."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, filterfalse
from typing import TYPE_CHECKING, Literal, TypeAlias

from runwire.agents.facts import Outcome
from runwire.agents.moments import as_text
from runwire.agents.producers import COMMON
from runwire.agents.reading.files import LegReader
from runwire.agents.reading.sums import Totals, sum_of
from runwire.agents.usage.accounts import Account
from runwire.agents.usage.groups import By, Grouping
from runwire.agents.usage.periods import Period
from runwire.agents.usage.prices import Prices
from runwire.agents.usage.results import Figures, RunSummary, UsageReport, made
from runwire.agents.usage.settlement import settle
from runwire.errors import StreamWarning
from runwire.input import logs
from runwire.lazy import cached_property
from runwire.text.wording import counted

if TYPE_CHECKING:
    from runwire.agents.usage.rows import CallRow, RequestRow

Table: TypeAlias = Literal["runs", "requests", "calls"]

_UNSTATED = vars(Figures())


class Summary:
    """The runs of some streams, as far as those have been read."""

    def __init__(self, reader: LegReader, prices: Prices, period: Period | None = None) -> None:
        self._reader, self._prices, self._period = reader, prices, period or Period()
        settled = settle(reader.legs, self._prices, self._period)
        accounts = list(dict.fromkeys(settled.values()))
        self.undated = 0
        """How many runs are left out of the period only because they state no time."""
        if self._period.has_bounds:
            accounts = list(self._in_period(accounts))
        # Logs in which nothing happened are left out, unless there is nothing else.
        self.accounts = list(filterfalse(_is_idle, accounts)) or accounts

    def _in_period(self, accounts: list[Account]) -> Iterator[Account]:
        for account in accounts:
            if not account.first.catalog:  # An empty file must not pass a gate.
                yield account
            elif within := account.within(self._period):
                yield within
            elif not (account.started or account.first.has_ids):
                self.undated += 1

    def warn(self) -> "Summary":
        """Say what was skipped or could not be priced, once all has been read."""
        self._reader.intake.finish()
        parts = (part for account in self.accounts for part in account.parts)
        self._prices.warn(chain.from_iterable(part.requests for part in parts if not part.overview))
        if self.undated:
            message = f"left {counted(self.undated, 'run')} without any time out of the period"
            warnings.warn(message, StreamWarning, stacklevel=2)
        return self

    @cached_property
    def _totals(self) -> list[Totals]:
        return list(map(Account.totals, self.accounts))

    def runs(self) -> list[RunSummary]:
        """Return one for each of the accounts."""
        return list(map(run_summary, self.accounts, self._totals))

    def outcomes(self) -> Counter[Outcome]:
        return Counter([account.end.outcome for account in self.accounts])

    def total(self) -> Figures:
        return Figures(**sum_of(self._totals).stated_figures())

    def report(self, by: Sequence[By]) -> UsageReport:
        grouping = Grouping(by, self._period)
        for account in self.accounts:
            grouping.add(account)
        return grouping.report(self.outcomes())

    def rows(self, table: Table) -> Iterator["RunSummary | RequestRow | CallRow"]:
        from runwire.agents.usage.rows import RowOfRun, call_rows, request_rows

        if table == "runs":
            yield from self.runs()
            return
        for account in self.accounts:
            path, id = account.leg.path, account.first.run_id
            run = RowOfRun(path=path, catalog=_catalog_of(account), run_id=id)
            if table == "requests":
                yield from request_rows(run, account)
            else:
                yield from call_rows(run, account, with_content=self._reader.keeps_content)


def _is_idle(account: Account) -> bool:
    leg = account.leg
    if not leg.catalog:
        return logs.catalog_of(leg.path) is not None
    has_no_work = not (leg.has_begun or leg.is_damaged) and account.is_empty
    return has_no_work and logs.are_kept(leg.catalog)


def _catalog_of(account: Account) -> str | None:
    """Return the catalog that a run was found in."""
    return COMMON if account.first.is_converted else account.first.catalog or None


def run_summary(account: Account, totals: Totals) -> RunSummary:
    fields = _UNSTATED | totals.stated_figures()
    fields["path"], fields["line"] = account.leg.path, account.leg.line
    fields["catalog"], fields["run_id"] = _catalog_of(account), account.first.run_id
    fields["outcome"], fields["reason"] = account.end.outcome, account.end.reason
    fields["started"] = account.started and as_text(account.started)
    fields["models"], fields["project"] = account.models, account.project
    return made(RunSummary, fields)
