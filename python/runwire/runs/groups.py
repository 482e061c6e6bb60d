"""Splits what runs used by day, model, tool and the like."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Literal, TypeAlias

from runwire.runs.accounts import Account
from runwire.runs.ledger import Call, Item, Spent, totals_of
from runwire.runs.periods import Period
from runwire.runs.totals import COUNTS, Totals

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
        spent = (item for item in account.items if isinstance(item, Spent))
        yield from _added(((item.request.model, item) for item in spent), account, ())
    elif account.is_itemised and account.items:
        dated = ((_date(by, item.time or account.started, period), item) for item in account.items)
        yield from _added(dated, account, tuple(n for n in COUNTS if n in account.totals.figures))
    else:
        yield _date(by, account.started, period), account.totals


def _added(
    keyed: Iterator[tuple[str | None, Item]], account: Account, counted: tuple[str, ...]
) -> Iterator[tuple[str | None, Totals]]:
    groups = defaultdict(list)
    for key, item in keyed:
        groups[key].append(item)
    for key, items in groups.items():
        yield (
            key,
            totals_of(items, counted).marked(
                lower_bound=account.short, estimated=account.totals.estimated
            ),
        )


def _by_tool(account: Account) -> Iterator[tuple[str | None, Totals]]:
    calls = [item for item in account.items if isinstance(item, Call)]
    times: dict[str | None, Totals] = defaultdict(Totals)
    for call in calls:
        short = ["duration_ms"] * (call.duration_ms is None)
        times[call.tool] += Totals.of(duration_ms=call.duration_ms).marked(lower_bound=short)
    for tool, totals in _added(((call.tool, call) for call in calls), account, ()):
        yield tool, totals + times[tool]


def _date(by: By, moment: datetime | None, period: Period) -> str | None:
    """A week goes by its Monday."""
    if moment is None:
        return None
    day = period.day_of(moment)
    if by == "week":
        day -= timedelta(days=day.weekday())
    return day.isoformat()[: 7 if by == "month" else None]
