"""Settles the runs whose rows have no ids, as in most streams. Take two files without times:

    a.jsonl    counter 100                failed
    b.jsonl    counter 250, growth 150    succeeded

b goes on from a, so the run succeeded, with rows of 100 and 150 tokens. If b stated no growth,
either could be the last. The most severe outcome then stands: the run failed, and its 250 tokens
are an estimate.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from datetime import datetime
from typing import TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from runwire.agents.facts import CUT_OFF, NO_MODEL_CALL, LegEnd
from runwire.agents.figures import COUNTS, DURATION, EVERY_FIGURE, TOKENS, USAGE, FigureSet, Usage
from runwire.agents.reading.items import NoticeItem
from runwire.agents.reading.ledger import Leg, Rows, Runs
from runwire.agents.reading.sums import Totals
from runwire.agents.usage.accounts import Account
from runwire.agents.usage.copies import history
from runwire.agents.usage.durations import elapsed_in
from runwire.agents.usage.meter import Meter, has_tokens
from runwire.agents.usage.overlaps import overlaps_in
from runwire.agents.usage.prices import Prices

_Stated: TypeAlias = Mapping[FigureSet, float | None]
"""The duration and the counts in a total."""


class Elsewhere:
    """What all the streams together show, for the sake of each."""

    def __init__(self) -> None:
        self.readings: dict[tuple[int, int], Usage] = {}
        self.reached_by: dict[tuple[int, int], Hashable] = {}
        """By a reading's `inputs`, the key of the run that came to it. A fork can repeat it."""
        self.open_calls: dict[str, set[str]] = {}
        """For each catalog with a leg that was cut off, the calls that such legs were in."""
        self.catalogs: Counter[str] = Counter()
        """How many runs each has."""
        self.trimmed: dict[Leg, Leg] = {}
        """The legs that begin with the end of another, each without that."""
        self.continued: set[Leg] = set()
        """The legs whose outcome is left to one of those, which is known to go on from them."""

    def note_reading(self, leg: Leg) -> None:
        if leg.total and (counter := leg.total.running).stated:
            self.readings[inputs := counter.inputs] = counter
            if leg.total.growth.has_tokens or inputs not in self.reached_by:
                self.reached_by[inputs] = leg.run_key

    def had_reading(self, leg: Leg) -> bool:
        """Tell whether another run had the very reading that a leg has."""
        return self.reached_by.get(leg.counter.inputs, leg.run_key) != leg.run_key


class LegShare(Struct, gc=False):
    """What one leg adds to the account of its run."""

    rows: Rows
    replaces: int
    """The requests of this many of the latest legs go, as its own take them in."""
    stated: FigureSet
    lower_bound: FigureSet
    estimated: FigureSet
    has_earlier_usage: bool


def accounts_of_streams(runs: Runs, prices: Prices) -> Iterator[tuple[Hashable, Account]]:
    """A run that is only a piece of another is left out."""
    overlaps = overlaps_in([leg for legs in runs.values() for leg in legs])
    runs = overlaps.joined(runs)
    elsewhere = _elsewhere(runs)
    elsewhere.trimmed, elsewhere.continued = overlaps.trimmed, overlaps.continued()
    for key, legs in runs.items():
        account = _of_stream(legs, elsewhere, prices)
        account.repeats = overlaps.repeats
        yield key, account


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
    legs = last = every_leg
    if len(every_leg) > 1:
        legs, last = history(every_leg, elsewhere.trimmed)
        last = [leg for leg in last if leg not in elsewhere.continued] or last
    started = elapsed_in(every_leg).started
    parts: list[Rows] = []
    account = Account(every_leg[0], legs, parts, last[-1], CUT_OFF, started, 0, 0, 0)
    meter = Meter(elsewhere.readings, first_models(legs, prices))
    with_usage: list[Rows] = []
    idle = set()  # By fingerprint, as the last leg can be a copy.
    for leg in legs:
        share = share_of(leg, meter, elsewhere, prices, started)
        if share.replaces:
            for rows in with_usage[-share.replaces :]:
                rows.requests = []
            del with_usage[-share.replaces :]
        if not leg.has_start and leg.total and (leg.total.others or {}).get(DURATION):
            _drop_durations_of_pieces(legs, parts)
        with_usage.append(share.rows)
        parts.append(share.rows)
        account.stated |= share.stated
        account.lower_bound |= share.lower_bound
        account.estimated |= share.estimated
        lacks_time = started and not leg.earliest and has_tokens(share.rows.requests)
        account.has_undated_usage |= share.has_earlier_usage or bool(lacks_time)
        if leg.end and leg.end.needs_usage and not has_tokens(share.rows.requests):
            idle.add(leg.fingerprint)
    if len(legs) > 1:
        account.estimated |= _may_count_twice(legs, parts)
    # Where it is not known which leg came last, the worst decides.
    for leg in last:
        end = ending(leg, has_tokens=not idle or leg.fingerprint not in idle)
        if leg is last[0] or end.severity >= account.end.severity:
            account.leg, account.end = leg, end
    return account


def _drop_durations_of_pieces(legs: list[Leg], parts: list[Rows]) -> None:
    """The rest of a leg that was cut off states how long all of it took."""
    for index in reversed(range(len(parts))):
        if legs[index].has_ended:
            return
        parts[index].notices = [row for row in parts[index].notices if row.figure != DURATION]
        if legs[index].has_start:
            return


def _may_count_twice(legs: list[Leg], parts: list[Rows]) -> FigureSet:
    """What has neither a start nor an end may be from the middle of a leg that has both."""
    figures = 0
    if any(leg.has_start and leg.has_ended for leg in legs):
        for leg, part in zip(legs, parts, strict=True):
            if not leg.has_begun:
                figures |= TOKENS if part.requests else 0
                figures |= COUNTS if leg.calls or leg.notices else 0
    return figures


def share_of(
    leg: Leg, meter: Meter, elsewhere: Elsewhere, prices: Prices, started: datetime | None = None
) -> LegShare:
    """Have the meter of a run, which began at `started`, take its next leg."""
    leg = elsewhere.trimmed.get(leg, leg)
    metered = meter.add(leg, elsewhere.had_reading)
    prices.price(metered.requests)
    # A total does not say when within its leg anything was used.
    began = leg.earliest or started
    rows = Rows(metered.requests, leg.calls, leg.notices, began, leg.latest or began)
    not_reported = leg.not_reported | (leg.total.not_reported if leg.total else 0)
    share = LegShare(
        rows,
        metered.replaces,
        metered.stated | (COUNTS & ~not_reported),
        metered.lower_bound | _lost_figures(leg, not_reported),
        metered.estimated,
        metered.has_earlier_usage,
    )
    stated = leg.total.others if leg.total else None
    if stated or leg.earliest:
        rows.notices = leg.notices + _duration_rows(leg, stated or {}, share)
    if stated and (leg.has_start or leg.catalog not in elsewhere.open_calls):
        rows.notices += _unlisted_rows(leg, stated)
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
        share.lower_bound |= COUNTS
    if leg.run_id is None and elsewhere.catalogs[leg.catalog] > 1:
        share.estimated |= TOKENS | DURATION  # Its total may hold what another run has too.
        if not leg.has_ended and not leg.earliest:
            share.estimated |= COUNTS  # Nothing would show that it is the middle of another.


def first_models(legs: Iterable[Leg], prices: Prices) -> tuple[str, ...]:
    """Return the models that a stream's legs are taken to use, until one names its own."""
    for leg in legs:
        if leg.models:
            return leg.models
    if not prices.default_model:
        return ()
    is_named = any(leg.counter.by_model or (leg.total and leg.total.own.by_model) for leg in legs)
    return () if is_named else (prices.default_model,)


def _duration_rows(leg: Leg, stated: _Stated, share: LegShare) -> list[NoticeItem]:
    """Return one for the time that a leg states or shows. The share gets its marks."""
    if (duration := stated.get(DURATION)) is None:
        elapsed = elapsed_in([leg])
        share.estimated |= elapsed.estimated
        if leg.earliest and elapsed.duration_ms is None:
            share.lower_bound |= DURATION
        if (duration := elapsed.duration_ms) is None or leg.earliest == leg.latest:
            return []
    return [NoticeItem("", leg.earliest, DURATION, duration)]


def _unlisted_rows(leg: Leg, stated: _Stated) -> list[NoticeItem]:
    """Return rows for the counts that only a leg's total shows."""
    if stated.keys() <= {DURATION}:
        return []
    listed = Totals()
    leg.add_to(listed)
    return [
        NoticeItem("", leg.earliest, figure, max(0, amount - listed.amount_of(figure)))
        for figure, amount in stated.items()
        if figure != DURATION and amount is not None
    ]


def _lost_figures(leg: Leg, not_reported: FigureSet) -> FigureSet:
    """Return the figures that may be too low for what a stream's leg lacks."""
    if not leg.has_ended:  # What a process did after its last event is lost with it.
        return EVERY_FIGURE
    lost = COUNTS if leg.is_damaged else not_reported
    for gap in leg.gaps:
        lost |= gap.figures
    if leg.total is None and (leg.is_damaged or not leg.has_start):
        lost |= USAGE  # Nothing makes up for a request that is missing.
    unstated = 0 if leg.has_start else COUNTS | DURATION
    if leg.total and leg.total.others:
        for figure, amount in leg.total.others.items():
            if amount is None:
                lost |= figure
            unstated &= ~figure
    return lost | unstated


def ending(leg: Leg, *, has_tokens: bool) -> LegEnd:
    if leg.end and leg.end.needs_usage and not has_tokens:
        return NO_MODEL_CALL
    return leg.end or CUT_OFF
