"""What each run used, item by item where that is known, within a period and with prices."""

from collections.abc import Iterable
from datetime import datetime
from functools import cache
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from runwire.agents.facts import COUNTS, TOKENS, LegEnd, Totals
from runwire.agents.reading.ledger import Ledger
from runwire.agents.reading.legs import Leg
from runwire.agents.reading.moments import milliseconds_between
from runwire.agents.reading.run_reader import Run
from runwire.agents.usage.periods import Period
from runwire.agents.usage.prices import Prices
from runwire.agents.usage.sessions import Session, sessions
from runwire.agents.usage.settlement import Settlement, settle

_NO_CALLS = Ledger()


class Account(Struct, gc=False):
    """What one run came to. Streams and session logs are settled apart, and both end as this."""

    totals: Totals
    end: LegEnd
    leg: Leg
    """The one that decided the outcome."""
    legs: list[Leg]
    """Each once. Those of a stream are in the order in which they happened."""
    started: datetime | None
    models: tuple[str, ...]
    project: str | None
    ledger: Ledger
    is_itemised: bool
    """Whether its ledger has all that it used. Otherwise that has only its calls."""
    lower_bound: frozenset[str]
    """The figures that may be too low in any part of it."""
    extent: tuple[datetime, datetime] | None = None
    """If it is itemised, the first and last of its times in the period."""


def accounts(runs: Iterable[Run], period: Period, prices: Prices) -> dict[Run, Account]:
    runs = list(runs)
    logged = sessions([run for run in runs if run.has_ids])
    streamed = settle(run for run in runs if not run.has_ids).items()
    found = chain(
        ((run, _of_session(each, period, prices)) for run, each in logged),
        ((run, _of_stream(run, each, prices)) for run, each in streamed),
    )
    return {
        run: account
        for run, account in found
        if account.started in period or (account.is_itemised and account.ledger)
    }


def _of_session(session: Session, period: Period, prices: Prices) -> Account:
    ledger, leg = session.ledger, session.decisive
    bounds = [time for each in session.legs for time in (each.earliest, each.latest) if time]
    times = bounds + [item.time for item in ledger if item.time]
    if period.has_bounds:
        ledger = ledger.split(lambda item: item.time in period)[True]
        times = [time for time in times if time in period]
    models = set()
    for spent in ledger.requests.values():
        models.add(spent.model or "")
        if spent.cost is None:
            spent.cost, spent.is_underpriced = prices.quote(spent, spent.time)
    totals = ledger.totals(_counted(leg.not_reported)).marked(
        lower_bound=session.lower_bound, estimated=TOKENS if session.is_estimate else ()
    )
    extent = (min(times), max(times)) if times else None
    if extent:
        duration = milliseconds_between(*extent)
        totals = replace(totals, figures={**totals.figures, "duration_ms": duration})
    return Account(
        totals,
        session.end,
        leg,
        session.legs,
        min(bounds, default=None),
        tuple(sorted(filter(None, models))),
        leg.project or next((each.project for each in session.legs if each.project), None),
        ledger,
        is_itemised=True,
        lower_bound=session.lower_bound,
        extent=extent,
    )


@cache
def _counted(not_reported: frozenset[str]) -> list[str]:
    return [name for name in COUNTS if name not in not_reported]


def _of_stream(run: Run, settlement: Settlement, prices: Prices) -> Account:
    totals, legs = settlement.totals, settlement.legs
    starts: list[datetime] = []
    models: set[str | None] = set()
    project = None
    for leg in run.legs:
        starts += filter(None, [leg.began])
        models.update(leg.models)
        project = project or leg.project
    started = min(starts) if starts else None
    if unpriced := [total for leg in legs for total in leg.unpriced]:
        models.update(total.model for total in unpriced)
        is_lower_bound = "input_tokens" in totals.lower_bound or not all(
            leg.unpriced for leg in legs
        )
        costs = [prices.of(total, started, has_tiers=False) for total in unpriced]
        totals = _with_costs(totals, costs, is_lower_bound=is_lower_bound)
    calls = [call for leg in legs for call in leg.ledger.calls.values()]
    return Account(
        totals,
        settlement.end,
        settlement.leg,
        legs,
        started,
        tuple(sorted(filter(None, models))),
        project,
        Ledger(calls=dict(enumerate(calls))) if calls else _NO_CALLS,
        is_itemised=False,
        lower_bound=totals.lower_bound,
    )


def _with_costs(totals: Totals, costs: list[float | None], *, is_lower_bound: bool) -> Totals:
    known = [cost for cost in costs if cost is not None]
    # The meter took the lack of a stated cost for a gap.
    totals = replace(totals, lower_bound=totals.lower_bound - {"cost_usd"})
    lower_bound = ["cost_usd"] if is_lower_bound or None in costs else []
    cost = Totals.of(cost_usd=sum(known) if known else None)
    return totals + cost.marked(estimated=["cost_usd"], lower_bound=lower_bound)
