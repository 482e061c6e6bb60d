"""Settles the ledger: which rows count for which run, and how each run ended.

Nothing is final before the last file, as any can continue, repeat or fork a run. What shows a copy
depends on the evidence that a format gives:

    Rows with ids, as in session logs     `families` joins sub-agents to their sessions, and
                                          `repeats` gives each row to the oldest that has it.
    Rows without, as in most streams      `copies` drops whole legs and orders the rest, and
                                          `meter` turns their totals and counters into rows.

Either way a run ends as an `Account` of priced rows. Take two files of one run, without times:

    a.jsonl    counter 100                failed
    b.jsonl    counter 250, growth 150    succeeded

b goes on from a, so the run succeeded, with rows of 100 and 150 tokens. If b stated no growth,
either could be the last. The most severe outcome then stands: the run failed, and its 250 tokens
are an estimate.
"""

from collections.abc import Hashable, Iterable, Iterator
from datetime import datetime
from typing import TypeAlias

from runwire.agents.facts import NO_MODEL_CALL, LegEnd
from runwire.agents.figures import COUNTS, DURATION, EVERY_FIGURE, TOKENS, FigureSet, Usage
from runwire.agents.moments import EARLIEST, milliseconds_between
from runwire.agents.reading.ledger import CUT_OFF, Leg, NoticeItem, Rows
from runwire.agents.usage.accounts import Account
from runwire.agents.usage.copies import history, tails
from runwire.agents.usage.families import Families
from runwire.agents.usage.logged_streams import join_logged_streams, severity
from runwire.agents.usage.meter import Counters, Meter
from runwire.agents.usage.prices import Prices
from runwire.agents.usage.repeats import own_rows
from runwire.agents.usage.sums import Totals

_Runs: TypeAlias = dict[Hashable, list[Leg]]


def settle(
    legs: list[Leg], prices: Prices, *, needs_times: bool = False
) -> dict[Hashable, Account]:
    """Return the runs by their keys, in the order of reading. The legs only gain their prices.

    A stream and its own log share one account. With `needs_times`, that has the log's rows.
    """
    runs: _Runs = {}
    for leg in legs:
        runs.setdefault(leg.run_key, []).append(leg)
        prices.price(leg.requests)
    logs = {key: own for key, own in runs.items() if own[0].has_ids}
    streams = {key: own for key, own in runs.items() if key not in logs}
    accounts = dict(_of_logs(logs)) | dict(_of_streams(streams, prices))
    if logs and streams:
        join_logged_streams(accounts, needs_times)
    return {key: accounts[key] for key in runs if key in accounts}


def _of_logs(runs: _Runs) -> Iterator[tuple[Hashable, Account]]:
    families = Families(runs)
    own = own_rows(families)
    for key, legs in families.sessions.items():
        yield key, _of_log(legs, [own.get(leg, leg) for leg in legs], families)


def _of_log(legs: list[Leg], parts: list[Rows], families: Families) -> Account:
    decisive = max(legs, key=_recency) if len(legs) > 1 else legs[0]
    end = decisive.end or CUT_OFF
    lower_bound = 0 if decisive.has_ended else EVERY_FIGURE
    estimated, unfinished = 0, None
    first, last = decisive.earliest, decisive.latest
    found = {identity for leg in legs for identity in leg.identities}
    for leg in legs:
        for gap in leg.gaps:
            if gap.unless not in found:
                lower_bound |= gap.figures
                unfinished = unfinished or gap.end
        if leg.replays and families.lacks_parent(leg):
            estimated = TOKENS  # It may repeat requests of that one.
        if leg.is_damaged:
            lower_bound = EVERY_FIGURE
        if leg is not decisive and leg.earliest and leg.latest:
            first, last = (
                min(leg.earliest, first or leg.earliest),
                max(leg.latest, last or EARLIEST),
            )
    stated = COUNTS & ~decisive.not_reported
    account = Account(legs[0], legs, parts, decisive, end, first, stated, lower_bound, estimated)
    if first and last:
        account.duration_ms = milliseconds_between(first, last)
    if end.outcome == "succeeded":
        is_copy = parts != legs and account.is_empty and not decisive.is_empty
        account.end = NO_MODEL_CALL if is_copy else unfinished or end
    return account


def _recency(leg: Leg) -> tuple[bool, datetime, bool]:
    """The leg with the greatest decides the outcome. A sub-agent's has not begun."""
    return leg.has_begun, leg.latest or EARLIEST, leg.has_ended


def _of_streams(runs: _Runs, prices: Prices) -> Iterator[tuple[Hashable, Account]]:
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
    meter = Meter(readings, models_of(legs, prices))
    with_usage: list[Rows] = []
    idle = set()  # By fingerprint, as the last leg can be a copy.
    for leg in legs:
        metered = meter.add(leg, leg in inherited)
        prices.price(metered.requests)
        for _ in range(metered.replaces):
            with_usage.pop().requests = []
        # A total does not say when within its leg anything was used.
        began = leg.earliest or started
        part = Rows(metered.requests, leg.calls, leg.notices + stated_rows(leg), began, began)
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


def models_of(legs: Iterable[Leg], prices: Prices) -> tuple[str, ...]:
    """Return the models that a stream's legs are taken to use, until one names its own."""
    for leg in legs:
        if leg.models:
            return leg.models
    is_named = any(leg.counter.by_model or (leg.total and leg.total.own.by_model) for leg in legs)
    return (prices.default_model,) if prices.default_model and not is_named else ()


def stated_rows(leg: Leg) -> list[NoticeItem]:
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
