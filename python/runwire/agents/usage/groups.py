"""Splits what runs used by day, model, tool and the like."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Literal, TypeAlias

from msgspec.structs import replace

from runwire.agents.facts import COUNTS, Totals
from runwire.agents.reading.ledger import Ledger
from runwire.agents.usage.accounts import Account
from runwire.agents.usage.periods import Period
from runwire.text.names import is_tool_name

By: TypeAlias = Literal["day", "week", "month", "model", "project", "agent", "tool"]


def shares(
    by: By, agent: str, account: Account, period: Period
) -> Iterator[tuple[str | None, Totals]]:
    """Yield the parts of a run by their keys. The key is None where the run does not say."""
    if by in ("agent", "project"):
        yield agent if by == "agent" else account.project, account.totals
    elif by == "tool":
        yield from _by_tool(account)
    elif by == "model" and not account.is_itemised:
        yield account.models[0] if len(account.models) == 1 else None, account.totals
    elif by == "model":
        spent = Ledger(account.ledger.requests).split(lambda item: item.model)
        yield from _added(spent, account, ())
    elif account.is_itemised and account.ledger:
        yield from _by_date(by, account, period)
    else:
        yield _date(by, account.started, period), account.totals


def _added(
    parts: dict[str | None, Ledger], account: Account, counted: tuple[str, ...]
) -> Iterator[tuple[str | None, Totals]]:
    estimated = account.totals.estimated
    for key, part in parts.items():
        yield key, part.totals(counted).marked(lower_bound=account.lower_bound, estimated=estimated)


def _by_date(by: By, account: Account, period: Period) -> Iterator[tuple[str | None, Totals]]:
    totals, (first, last) = account.totals, account.extent or (None, None)
    if (key := _date(by, first, period)) == _date(by, last, period):
        figures = {name: value for name, value in totals.figures.items() if name != "duration_ms"}
        yield key, replace(totals, figures=figures)
    else:
        parts = account.ledger.split(lambda item: _date(by, item.time or account.started, period))
        yield from _added(parts, account, tuple(n for n in COUNTS if n in totals.figures))


def _by_tool(account: Account) -> Iterator[tuple[str | None, Totals]]:
    calls = Ledger(calls=account.ledger.calls).split(lambda call: _shown_tool(call.tool))
    for tool, totals in _added(calls, account, ()):
        durations = [call.duration_ms for call in calls[tool].calls.values()]
        known = [each for each in durations if each is not None]
        time = Totals.of(duration_ms=sum(known) if known else None)
        lower_bound = ["duration_ms"] if None in durations else []
        yield tool, totals + time.marked(lower_bound=lower_bound)


@lru_cache(maxsize=1024)
def _shown_tool(name: str | None) -> str | None:
    """A model can put any text where a tool's name belongs."""
    return name if name and is_tool_name(name) else None


def _date(by: By, moment: datetime | None, period: Period) -> str | None:
    return _name(by, period.day_of(moment)) if moment else None


@lru_cache(maxsize=1024)
def _name(by: By, day: date) -> str:
    """A week goes by its Monday."""
    if by == "week":
        day -= timedelta(days=day.weekday())
    return day.isoformat()[: 7 if by == "month" else None]
