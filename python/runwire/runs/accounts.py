"""What each run used, item by item where that is known, within a period and with prices."""

import warnings
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from runwire.errors import StreamWarning
from runwire.producers import producer_of
from runwire.runs import prices
from runwire.runs.facts import End
from runwire.runs.identity import Run
from runwire.runs.ledger import Item, Spent, totals_of
from runwire.runs.legs import Leg
from runwire.runs.periods import Period
from runwire.runs.sessions import Session, sessions
from runwire.runs.settlement import Settlement, settle
from runwire.runs.totals import COUNTS, TOKENS, Totals
from runwire.wording import listed, printable, shorten


class Account(NamedTuple):
    totals: Totals
    end: End
    leg: Leg
    """The one that decided the outcome."""
    started: datetime | None
    models: tuple[str, ...]
    project: str | None
    items: list[Item]
    is_itemised: bool
    """Whether its items are all that it used. Otherwise they are only its calls."""
    short: frozenset[str]
    """The figures that may be too low in any part of it."""


def accounts(runs: Iterable[Run], period: Period) -> dict[Run, Account]:
    runs = list(runs)
    itemised = [run for run in runs if producer_of(run.catalog).HAS_IDS]
    unknown: set[str] = set()
    found = {
        run: _of_session(run, each, period, unknown) for run, each in sessions(itemised).items()
    }
    others = settle(run for run in runs if not producer_of(run.catalog).HAS_IDS)
    found |= {run: _of_stream(run, each, unknown) for run, each in others.items()}
    if unknown:
        names = listed((printable(shorten(name, 80)) for name in sorted(unknown)), "and")
        warnings.warn(f"no price is known for {names}", StreamWarning, stacklevel=3)
    return {
        run: account
        for run, account in found.items()
        if account.started in period or (account.is_itemised and account.items)
    }


def _of_session(run: Run, session: Session, period: Period, unknown: set[str]) -> Account:
    items = [item for item in session.items if item.time in period]
    spent = [item for item in items if isinstance(item, Spent)]
    for item in spent:
        if item.cost is None:
            item.cost = prices.price(item.request, item.time)
            unknown.update([item.request.model] if item.request.model and item.cost is None else ())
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
        min(times, default=None),
        tuple(sorted({item.request.model for item in spent if item.request.model})),
        next(_projects([leg, *session.legs]), None),
        items,
        is_itemised=True,
        short=session.lower_bound,
    )


def _of_stream(run: Run, settlement: Settlement, unknown: set[str]) -> Account:
    totals, end, leg, _ = settlement
    started = min(filter(None, (each.began for each in run.legs)), default=None)
    unpriced = [total for each in settlement.legs for total in each.unpriced]
    named = {model for each in run.legs for model in each.models}
    models = tuple(sorted(named.union(total.model for total in unpriced if total.model)))
    is_short = "input_tokens" in totals.lower_bound
    is_short |= not all(each.unpriced for each in settlement.legs)
    if unpriced:  # The meter took the lack of a stated cost for a gap.
        totals = Totals(totals.figures, totals.estimated, totals.lower_bound - {"cost_usd"})
    for total in unpriced:
        cost = prices.price(total, started, has_tiers=False)
        unknown.update([total.model] if total.model and cost is None else ())
        short = ["cost_usd"] if is_short or cost is None else []
        totals += Totals.of(cost_usd=cost).marked(estimated=["cost_usd"], lower_bound=short)
    calls = [item for each in settlement.legs for item in each.ledger.items.values()]
    project = next(_projects(run.legs), None)
    return Account(totals, end, leg, started, models, project, calls, False, totals.lower_bound)


def _projects(legs: Iterable[Leg]) -> Iterator[str]:
    return (leg.project for leg in legs if leg.project)
