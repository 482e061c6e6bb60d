"""What each run used, item by item where that is known, within a period and with prices."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from runwire.producers import producer_of
from runwire.runs.facts import End
from runwire.runs.ledger import Item, Spent, totals_of
from runwire.runs.legs import Leg
from runwire.runs.periods import Period
from runwire.runs.prices import Prices
from runwire.runs.readings import Run
from runwire.runs.sessions import Session, sessions
from runwire.runs.settlement import Settlement, settle
from runwire.runs.totals import COUNTS, TOKENS, Totals


class Account(NamedTuple):
    totals: Totals
    end: End
    leg: Leg
    """The one that decided the outcome."""
    legs: list[Leg]
    """Each once. Those of a stream are in the order in which they happened."""
    started: datetime | None
    models: tuple[str, ...]
    project: str | None
    items: list[Item]
    is_itemised: bool
    """Whether its items are all that it used. Otherwise they are only its calls."""
    short: frozenset[str]
    """The figures that may be too low in any part of it."""


def accounts(runs: Iterable[Run], period: Period, prices: Prices) -> dict[Run, Account]:
    runs = list(runs)
    itemised = [run for run in runs if run.has_ids]
    found = {
        run: _of_session(run, each, period, prices) for run, each in sessions(itemised).items()
    }
    others = settle(run for run in runs if not run.has_ids)
    found |= {run: _of_stream(run, each, prices) for run, each in others.items()}
    return {
        run: account
        for run, account in found.items()
        if account.started in period or (account.is_itemised and account.items)
    }


def _of_session(run: Run, session: Session, period: Period, prices: Prices) -> Account:
    items = [item for item in session.items if item.time in period]
    spent = [item for item in items if isinstance(item, Spent)]
    for item in spent:
        if item.cost is None:
            item.cost = prices.of(item.request, item.time)
    counted = (name for name in COUNTS if name not in producer_of(run.catalog).UNSAID)
    totals = totals_of(items, counted).marked(
        lower_bound=session.lower_bound, estimated=TOKENS * session.is_estimate
    )
    times = [time for leg in session.legs for time in (leg.earliest, leg.latest) if time]
    inside = [time for time in (*times, *(item.time for item in items)) if time and time in period]
    if inside:
        totals += Totals.of(duration_ms=round((max(inside) - min(inside)).total_seconds() * 1000))
    leg = session.decisive
    return Account(
        totals,
        session.end,
        leg,
        session.legs,
        min(times, default=None),
        tuple(sorted({item.request.model for item in spent if item.request.model})),
        next(_projects([leg, *session.legs]), None),
        items,
        is_itemised=True,
        short=session.lower_bound,
    )


def _of_stream(run: Run, settlement: Settlement, prices: Prices) -> Account:
    totals, end, leg, legs = settlement
    started = min(filter(None, (each.began for each in run.legs)), default=None)
    unpriced = [total for each in legs for total in each.unpriced]
    named = {model for each in run.legs for model in each.models}
    models = tuple(sorted(named.union(total.model for total in unpriced if total.model)))
    is_short = "input_tokens" in totals.lower_bound
    is_short |= not all(each.unpriced for each in legs)
    if unpriced:  # The meter took the lack of a stated cost for a gap.
        totals = Totals(totals.figures, totals.estimated, totals.lower_bound - {"cost_usd"})
    for total in unpriced:
        cost = prices.of(total, started, has_tiers=False)
        short = ["cost_usd"] if is_short or cost is None else []
        totals += Totals.of(cost_usd=cost).marked(estimated=["cost_usd"], lower_bound=short)
    calls = [item for each in legs for item in each.ledger.items.values()]
    project = next(_projects(run.legs), None)
    return Account(
        totals, end, leg, legs, started, models, project, calls, False, totals.lower_bound
    )


def _projects(legs: Iterable[Leg]) -> Iterator[str]:
    return (leg.project for leg in legs if leg.project)
