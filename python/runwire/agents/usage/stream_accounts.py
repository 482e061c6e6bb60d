"""Settles the runs whose rows have no ids, as in most streams. Take two files without times:

    a.jsonl    counter 100                failed
    b.jsonl    counter 250, growth 150    succeeded

b goes on from a, so the run succeeded, with rows of 100 and 150 tokens. If b stated no growth,
either could be the last. The most severe outcome then stands: the run failed, and its 250 tokens
are an estimate.
"""

from collections.abc import Hashable, Iterable, Iterator

from runwire.agents.facts import NO_MODEL_CALL, LegEnd
from runwire.agents.figures import COUNTS, DURATION, EVERY_FIGURE, FigureSet, Usage
from runwire.agents.moments import milliseconds_between
from runwire.agents.reading.ledger import CUT_OFF, Leg, NoticeItem, Rows, Runs
from runwire.agents.usage.accounts import Account
from runwire.agents.usage.copies import history, tails
from runwire.agents.usage.logged_streams import severity
from runwire.agents.usage.meter import Counters, Meter
from runwire.agents.usage.prices import Prices
from runwire.agents.usage.sums import Totals


def accounts_of_streams(runs: Runs, prices: Prices) -> Iterator[tuple[Hashable, Account]]:
    """A run that is only the tail of another is left out."""
    copied = tails([leg for legs in runs.values() for leg in legs])
    readings: dict[tuple[int, int, int], Usage] = {}
    first_in: dict[tuple[int, int, int], Hashable] = {}
    for key, legs in runs.items():
        for leg in legs:
            if (counter := leg.counter).stated:
                readings[counter.tokens] = counter
                first_in.setdefault(counter.tokens, key)
    for key, legs in runs.items():
        if own := [leg for leg in legs if leg not in copied] if copied else legs:
            inherited = {leg for leg in own if first_in.get(leg.counter.tokens, key) != key}
            yield key, _of_stream(own, readings, inherited, prices)


def _of_stream(
    every_leg: list[Leg], readings: Counters, inherited: set[Leg], prices: Prices
) -> Account:
    """`inherited` are the legs whose very reading an earlier run has."""
    legs, last = history(every_leg)
    started = min([leg.earliest for leg in every_leg if leg.earliest], default=None)
    account = Account(every_leg[0], legs, [], last[-1], CUT_OFF, started, 0, 0, 0)
    meter = Meter(readings, _first_models(legs, prices))
    with_usage: list[Rows] = []
    idle = set()  # By fingerprint, as the last leg can be a copy.
    for leg in legs:
        metered = meter.add(leg, leg in inherited)
        prices.price(metered.requests)
        for _ in range(metered.replaces):
            with_usage.pop().requests = []
        # A total does not say when within its leg anything was used.
        began = leg.earliest or started
        part = Rows(metered.requests, leg.calls, leg.notices + _stated_rows(leg), began, began)
        with_usage.append(part)
        account.parts.append(part)
        account.stated |= metered.stated | (COUNTS & ~_not_reported(leg))
        account.lower_bound |= metered.lower_bound | lost_figures(leg)
        account.estimated |= metered.estimated
        if leg.end and leg.end.needs_usage and not metered.has_tokens:
            idle.add(leg.fingerprint)
    # Where it is not known which leg came last, the worst decides.
    for leg in last:
        end = ending(leg, has_tokens=not idle or leg.fingerprint not in idle)
        if leg is last[0] or severity(end) >= severity(account.end):
            account.leg, account.end = leg, end
    return account


def _first_models(legs: Iterable[Leg], prices: Prices) -> tuple[str, ...]:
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
    if (duration := duration_of(leg)) is not None:
        rows.append(NoticeItem("", leg.earliest, DURATION, duration))
    if stated.keys() - {DURATION}:
        listed = Totals()
        listed.add_rows(leg)
        for figure, amount in stated.items():
            if figure != DURATION and amount is not None:
                unlisted = max(0, amount - listed.amount_of(figure))
                rows.append(NoticeItem("", leg.earliest, figure, unlisted))
    return rows


def duration_of(leg: Leg) -> float | None:
    if leg.total and leg.total.others and (stated := leg.total.others.get(DURATION)) is not None:
        return stated
    if leg.earliest and leg.latest and leg.earliest < leg.latest:
        return milliseconds_between(leg.earliest, leg.latest)
    return None


def _not_reported(leg: Leg) -> FigureSet:
    return leg.not_reported | leg.total.not_reported if leg.total else leg.not_reported


def lost_figures(leg: Leg) -> FigureSet:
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
