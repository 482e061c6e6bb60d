"""Settles the runs whose rows have no ids, as in most streams. Take two files without times:

    a.jsonl    counter 100                failed
    b.jsonl    counter 250, growth 150    succeeded

b goes on from a, so the run succeeded, with rows of 100 and 150 tokens. If b stated no growth,
either could be the last. The most severe outcome then stands: the run failed, and its 250 tokens
are an estimate.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from runwire.agents.facts import NO_MODEL_CALL, LegEnd
from runwire.agents.figures import COUNTS, DURATION, EVERY_FIGURE, TOKENS, FigureSet, Usage
from runwire.agents.moments import milliseconds_between
from runwire.agents.reading.ledger import CUT_OFF, Leg, NoticeItem, Rows, Runs
from runwire.agents.usage.accounts import Account
from runwire.agents.usage.copies import history, tails
from runwire.agents.usage.logged_streams import severity
from runwire.agents.usage.meter import Meter
from runwire.agents.usage.prices import Prices
from runwire.agents.usage.sums import Totals


class Elsewhere:
    """What all the streams together show, for the sake of each."""

    def __init__(self) -> None:
        self.readings: dict[tuple[int, int, int], Usage] = {}
        self.first_in: dict[tuple[int, int, int], Hashable] = {}
        """By its token counts, the key of the first run that has a reading."""
        self.open_calls: dict[str, set[str]] = {}
        """For each catalog with a leg that was cut off, the calls that such legs were in."""
        self.catalogs: Counter[str] = Counter()
        """How many runs each has."""

    def note_reading(self, leg: Leg) -> None:
        if (counter := leg.counter).stated:
            self.readings[counter.tokens] = counter
            self.first_in.setdefault(counter.tokens, leg.run_key)


class LegShare(Struct, gc=False):
    """What one leg adds to the account of its run."""

    rows: Rows
    replaces: int
    """The requests of this many of the latest legs go, as its own take them in."""
    stated: FigureSet
    lower_bound: FigureSet
    estimated: FigureSet
    has_tokens: bool


def accounts_of_streams(runs: Runs, prices: Prices) -> Iterator[tuple[Hashable, Account]]:
    """A run that is only the tail of another is left out."""
    if copied := tails([leg for legs in runs.values() for leg in legs]):
        kept = {key: [leg for leg in legs if leg not in copied] for key, legs in runs.items()}
        runs = {key: legs for key, legs in kept.items() if legs}
    elsewhere = _elsewhere(runs)
    for key, legs in runs.items():
        yield key, _of_stream(legs, elsewhere, prices)


def _elsewhere(runs: Runs) -> Elsewhere:
    found = Elsewhere()
    for legs in runs.values():
        found.catalogs[legs[0].catalog] += 1
        for leg in legs:
            found.note_reading(leg)
            if leg.end is None:
                calls = found.open_calls.setdefault(leg.catalog, set())
                calls.update(call.id for call in leg.calls if not call.has_ended)
    return found


def _of_stream(every_leg: list[Leg], elsewhere: Elsewhere, prices: Prices) -> Account:
    legs, last = history(every_leg)
    started = min([leg.earliest for leg in every_leg if leg.earliest], default=None)
    account = Account(every_leg[0], legs, [], last[-1], CUT_OFF, started, 0, 0, 0)
    meter = Meter(elsewhere.readings, first_models(legs, prices))
    with_usage: list[Rows] = []
    idle = set()  # By fingerprint, as the last leg can be a copy.
    for leg in legs:
        share = share_of(leg, meter, elsewhere, prices, started)
        for _ in range(share.replaces):
            with_usage.pop().requests = []
        with_usage.append(share.rows)
        account.parts.append(share.rows)
        account.stated |= share.stated
        account.lower_bound |= share.lower_bound
        account.estimated |= share.estimated
        if leg.end and leg.end.needs_usage and not share.has_tokens:
            idle.add(leg.fingerprint)
    # Where it is not known which leg came last, the worst decides.
    for leg in last:
        end = ending(leg, has_tokens=not idle or leg.fingerprint not in idle)
        if leg is last[0] or severity(end) >= severity(account.end):
            account.leg, account.end = leg, end
    return account


def share_of(
    leg: Leg, meter: Meter, elsewhere: Elsewhere, prices: Prices, started: datetime | None = None
) -> LegShare:
    """Have the meter of a run, which began at `started`, take its next leg."""
    key = leg.run_key
    metered = meter.add(leg, elsewhere.first_in.get(leg.counter.tokens, key) != key)
    prices.price(metered.requests)
    # A total does not say when within its leg anything was used.
    began = leg.earliest or started
    rows = Rows(metered.requests, leg.calls, leg.notices + _stated_rows(leg), began, began)
    for request in leg.requests:
        if request.at:
            rows.include(request.at, request.at)
    stated = metered.stated | (COUNTS & ~_not_reported(leg))
    lower_bound = metered.lower_bound | _lost_figures(leg)
    share = LegShare(
        rows, metered.replaces, stated, lower_bound, metered.estimated, metered.has_tokens
    )
    if not leg.has_start:
        _doubt_headless(leg, share, elsewhere)
    return share


def _doubt_headless(leg: Leg, share: LegShare, elsewhere: Elsewhere) -> None:
    """After a rotation, a leg tells again of what came before, and may not say whose it is."""
    if (open_calls := elsewhere.open_calls.get(leg.catalog)) is not None:
        share.rows.calls = [
            replace(call, tool=None) if call.has_ended and call.id in open_calls else call
            for call in leg.calls
        ]
        durations = [row for row in _stated_rows(leg) if row.figure == DURATION]
        share.rows.notices = leg.notices + durations
        share.lower_bound |= COUNTS
    if leg.run_id is None and elsewhere.catalogs[leg.catalog] > 1:
        share.estimated |= TOKENS  # Its total may hold what another run has too.


def first_models(legs: Iterable[Leg], prices: Prices) -> tuple[str, ...]:
    """Return the models that a stream's legs are taken to use, until one names its own."""
    for leg in legs:
        if leg.models:
            return leg.models
    is_named = any(leg.counter.by_model or (leg.total and leg.total.own.by_model) for leg in legs)
    return (prices.default_model,) if prices.default_model and not is_named else ()


def _stated_rows(leg: Leg) -> list[NoticeItem]:
    """Return rows for a leg's duration, and for the counts that only its total shows."""
    stated = (leg.total and leg.total.others) or {}
    rows = []
    if (duration := _duration_of(leg)) is not None:
        rows.append(NoticeItem("", leg.earliest, DURATION, duration))
    if stated.keys() - {DURATION}:
        listed = Totals()
        listed.add_rows(leg)
        for figure, amount in stated.items():
            if figure != DURATION and amount is not None:
                unlisted = max(0, amount - listed.amount_of(figure))
                rows.append(NoticeItem("", leg.earliest, figure, unlisted))
    return rows


def _duration_of(leg: Leg) -> float | None:
    if leg.total and leg.total.others and (stated := leg.total.others.get(DURATION)) is not None:
        return stated
    if leg.earliest and leg.latest and leg.earliest < leg.latest:
        return milliseconds_between(leg.earliest, leg.latest)
    return None


def _not_reported(leg: Leg) -> FigureSet:
    return leg.not_reported | leg.total.not_reported if leg.total else leg.not_reported


def _lost_figures(leg: Leg) -> FigureSet:
    """Return the figures that may be too low for what a stream's leg lacks."""
    if not leg.has_ended:  # What a process did after its last event is lost with it.
        return EVERY_FIGURE
    lost = COUNTS if leg.is_damaged else _not_reported(leg)
    unstated = 0 if leg.has_start else COUNTS | DURATION
    for figure, amount in (leg.total.others or {}).items() if leg.total else ():
        if amount is None:
            lost |= figure
        unstated &= ~figure
    return lost | unstated


def ending(leg: Leg, *, has_tokens: bool) -> LegEnd:
    if leg.end and leg.end.needs_usage and not has_tokens:
        return NO_MODEL_CALL
    return leg.end or CUT_OFF
