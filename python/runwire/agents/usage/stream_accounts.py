"""Settles the runs whose rows have no ids, as in most streams. Take two files without times:

    a.jsonl    counter 100                failed
    b.jsonl    counter 250, growth 150    succeeded

b goes on from a, so the run succeeded, with rows of 100 and 150 tokens. If b stated no growth,
either could be the last. The most severe outcome then stands: the run failed, and its 250 tokens
are an estimate.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from runwire.agents.facts import NO_MODEL_CALL, LegEnd
from runwire.agents.figures import COUNTS, DURATION, EVERY_FIGURE, TOKENS, USAGE, FigureSet, Usage
from runwire.agents.moments import milliseconds_between
from runwire.agents.reading.ledger import CUT_OFF, Leg, NoticeItem, Rows, Runs
from runwire.agents.usage.accounts import Account
from runwire.agents.usage.copies import history, tails
from runwire.agents.usage.logged_streams import severity
from runwire.agents.usage.meter import Counters, Meter
from runwire.agents.usage.prices import Prices
from runwire.agents.usage.sums import Totals


class _Elsewhere(NamedTuple):
    """What all the streams together show, for the sake of each."""

    readings: Counters
    first_in: dict[tuple[int, int, int], Hashable]
    """By its token counts, the key of the first run that has a reading."""
    open_calls: dict[str, set[str]]
    """For each catalog with a leg that was cut off, the calls that such legs were in."""
    catalogs: Counter[str]
    """How many runs each has."""


def accounts_of_streams(runs: Runs, prices: Prices) -> Iterator[tuple[Hashable, Account]]:
    """A run that is only the tail of another is left out."""
    if copied := tails([leg for legs in runs.values() for leg in legs]):
        kept = {key: [leg for leg in legs if leg not in copied] for key, legs in runs.items()}
        runs = {key: legs for key, legs in kept.items() if legs}
    elsewhere = _elsewhere(runs)
    for key, legs in runs.items():
        yield key, _of_stream(key, legs, elsewhere, prices)


def _elsewhere(runs: Runs) -> _Elsewhere:
    readings: dict[tuple[int, int, int], Usage] = {}
    found = _Elsewhere(readings, {}, {}, Counter(legs[0].catalog for legs in runs.values()))
    for key, legs in runs.items():
        for leg in legs:
            if (counter := leg.counter).stated:
                readings[counter.tokens] = counter
                found.first_in.setdefault(counter.tokens, key)
            if leg.end is None:
                calls = found.open_calls.setdefault(leg.catalog, set())
                calls.update(call.id for call in leg.calls if not call.has_ended)
    return found


def _of_stream(
    key: Hashable, every_leg: list[Leg], elsewhere: _Elsewhere, prices: Prices
) -> Account:
    legs, last = history(every_leg)
    started = min([leg.earliest for leg in every_leg if leg.earliest], default=None)
    account = Account(every_leg[0], legs, [], last[-1], CUT_OFF, started, 0, 0, 0)
    meter = Meter(elsewhere.readings, _first_models(legs, prices))
    with_usage: list[Rows] = []
    idle = set()  # By fingerprint, as the last leg can be a copy.
    for leg in legs:
        metered = meter.add(leg, elsewhere.first_in.get(leg.counter.tokens, key) != key)
        prices.price(metered.requests)
        for _ in range(metered.replaces):
            with_usage.pop().requests = []
        # A total does not say when within its leg anything was used.
        began = leg.earliest or started
        part = Rows(metered.requests, leg.calls, leg.notices + _stated_rows(leg), began, began)
        for request in leg.requests:
            if request.at:
                part.include(request.at, request.at)
        if not leg.has_start:
            _doubt_headless(leg, part, account, elsewhere)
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


def _doubt_headless(leg: Leg, part: Rows, account: Account, elsewhere: _Elsewhere) -> None:
    """After a rotation, a leg tells again of what came before, and may not say whose it is."""
    if (open_calls := elsewhere.open_calls.get(leg.catalog)) is not None:
        part.calls = [
            replace(call, tool=None) if call.has_ended and call.id in open_calls else call
            for call in leg.calls
        ]
        part.notices = leg.notices + [row for row in _stated_rows(leg) if row.figure == DURATION]
        account.lower_bound |= COUNTS
    if leg.run_id is None and elsewhere.catalogs[leg.catalog] > 1:
        account.estimated |= TOKENS  # Its total may hold what another run has too.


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
    if leg.total is None and (leg.is_damaged or not leg.has_start):
        lost |= USAGE  # Nothing makes up for a request that is missing.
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
