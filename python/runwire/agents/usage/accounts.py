"""What each run used, item by item where that is known, within a period and with prices."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from runwire.agents.facts import COUNTS, TOKENS, USAGE, LegEnd, Totals
from runwire.agents.reading.ledger import Ledger
from runwire.agents.reading.legs import Leg
from runwire.agents.reading.moments import milliseconds_between
from runwire.agents.reading.run_reader import Run
from runwire.agents.usage.models import priced_anew, split_by_model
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
    by_model: dict[str | None, Totals] = {}
    """If it is not itemised, the usage of each model. They add up to `totals`."""
    extent: tuple[datetime, datetime] | None = None
    """If it is itemised, the first and last of its times in the period."""

    def falls_in(self, period: Period) -> bool:
        return self.started in period or (self.is_itemised and bool(self.ledger))

    def usage_by_model(self) -> Iterator[tuple[str | None, Totals]]:
        """Yield those shares, each with the marks of the whole."""
        estimated, lower_bound = self.totals.estimated, self.totals.lower_bound
        for model, share in self.by_model.items():
            figures = {name: share.figures[name] for name in USAGE if name in share.figures}
            yield model, Totals(figures, estimated, lower_bound)


def accounts(runs: Iterable[Run], period: Period, prices: Prices) -> dict[Run, Account]:
    """The totals of a log are those within the period."""
    runs = list(runs)
    logged = sessions([run for run in runs if run.has_ids])
    streamed = settle((run for run in runs if not run.has_ids), prices).items()
    found = {run: _of_session(each, period, prices) for run, each in logged}
    for run, each in streamed:
        found[run] = _of_stream(run, each, prices)
    return found


def _of_session(session: Session, period: Period, prices: Prices) -> Account:
    ledger, leg = session.ledger, session.decisive
    bounds = [time for each in session.legs for time in (each.earliest, each.latest) if time]
    times = bounds + [item.time for item in ledger if item.time]
    if period.has_bounds:
        ledger = ledger.split(lambda item: item.time in period)[True]
        times = [time for time in times if time in period]
    models = set()
    for spent in ledger.requests.values():
        spent.model = spent.model or prices.default_model
        models.add(spent.model or "")
        if spent.cost is None or prices.overrides(spent.model):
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
    models.update(totals.by_model or ())
    named = tuple(sorted(filter(None, models)))
    if not named and prices.default_model:
        named = (prices.default_model,)
    by_model = split_by_model(totals, named)
    if prices.are_users and not all(leg.unpriced for leg in legs):
        totals, by_model = priced_anew(totals, by_model, prices, started)
    calls = [call for leg in legs for call in leg.ledger.calls.values()]
    return Account(
        totals,
        settlement.end,
        settlement.leg,
        legs,
        started,
        named,
        project,
        Ledger(calls=dict(enumerate(calls))) if calls else _NO_CALLS,
        is_itemised=False,
        lower_bound=totals.lower_bound,
        by_model=by_model,
    )
