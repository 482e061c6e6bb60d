"""Turns what the legs of a stream state into rows, so that a running counter counts once.

A producer may report a running counter in place of what each leg used. The next process either goes
on from that counter or starts it again, and only the leg's stated growth shows which. After a first
leg that ends at 100 tokens, a second gives these totals, where `~` marks an estimate:

    Counter   Growth   Total
    250       150      250     250 - 150 is the first reading, so the counter went on
    150       150      250     all of it is this leg's, so the counter started again
    250       none     ~250    it rose, so it probably went on
    80        none     ~180    it fell, so it probably started again

A fork inherits the counter of another run. If its first leg reads 250 and grew by 150, it used 150.
That is exact if another run in the input has a reading of 100, and otherwise an estimate.
"""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from runwire.agents.facts import Request, Total
from runwire.agents.figures import COST, NOTHING, TOKENS, USAGE, FigureSet, Usage
from runwire.agents.reading.ledger import Leg
from runwire.agents.usage.models import rows_of

Counters: TypeAlias = Mapping[tuple[int, int], Usage]
"""The counters of other runs, which a fork may have gone on from, by their `inputs`."""

_NO_TOTAL = Total()


class Metered(Struct, gc=False):
    """What one leg used."""

    requests: list[Request]
    replaces: int
    """Its counter takes in the usage of this many of the latest legs, whose requests so go."""
    stated: FigureSet
    """Where it has no rows, the figures that it shows to be 0."""
    lower_bound: FigureSet
    """Beyond what its rows say of themselves."""
    estimated: FigureSet
    has_earlier_usage: bool = False
    """Its counter rose by more than the leg used, as after a process whose stream is missing."""


def has_tokens(requests: list[Request]) -> bool:
    return any(each.input or each.cached or each.output for each in requests)


class Meter(Struct, gc=False):
    """Takes the legs of one run, in the order in which they happened."""

    _readings: Counters
    _models: tuple[str, ...]
    """Those of the latest leg that named any."""
    _counter: Usage = NOTHING
    """The latest reading."""
    _pending: int = 0
    """How many legs without a counter there have been since the last with one."""
    _uncovered: Usage = NOTHING
    """What those have used."""
    _before_cut: Usage | None = None
    """The same without the latest of them, if that was cut off."""
    _pieces: int = 0
    """How many legs the one that was cut off is in, as its log was rotated."""
    _latest: datetime | None = None
    """When the latest leg ended."""

    def add(self, leg: Leg, had_reading: Callable[[Leg], bool]) -> Metered:
        """`had_reading` tells whether another run had the very reading that a leg has."""
        total = leg.total or _NO_TOTAL
        used, running = total.own, total.running
        listed = list(filter(_may_have_usage, leg.requests))
        before_cut, self._before_cut, replaces = self._before_cut, None, 0
        goes_on = before_cut is not None and not leg.has_start
        covers_leg = running.stated or (leg.has_ended and leg.total)
        if before_cut is not None and goes_on and covers_leg:
            # A rotated log: this is the rest of that leg, and its total is that of all its pieces.
            replaces = self._pieces
            self._uncovered, self._pending = before_cut, self._pending - replaces
        if running.stated:
            share, covers_pending = self._share(leg, total, had_reading)
            used += share
            replaces += self._pending if covers_pending else 0
            self._counter, self._uncovered, self._pending = running, NOTHING, 0
        else:
            if not leg.has_ended:
                self._before_cut = before_cut if goes_on else self._uncovered
                self._pieces = self._pieces + 1 if goes_on else 1
            self._uncovered += sum(map(_usage_of, listed), used)
            self._pending += 1
        self._models, self._latest = leg.models or self._models, leg.latest
        if leg.is_piece and len(self._models) == 1:  # Only the start may have named it.
            listed = [_of_model(each, self._models[0]) for each in listed]
        if rows := rows_of(used, total, self._models, leg.earliest):
            metered = Metered(rows + listed, replaces, 0, used.lower_bound & ~USAGE, used.estimated)
            metered.has_earlier_usage = _is_exact(total.growth) and used.input > total.growth.input
            return metered
        # An idle leg shows that it used nothing, which has no cost either.
        unknown = 0 if listed or used.stated & TOKENS else USAGE & ~used.stated
        return Metered(listed, replaces, used.stated, used.lower_bound | unknown, used.estimated)

    def _share(
        self, leg: Leg, total: Total, had_reading: Callable[[Leg], bool]
    ) -> tuple[Usage, bool]:
        """Return what a reading adds, and whether that holds the legs without a counter too."""
        running, growth, before = total.running, total.growth, self._counter
        if not running.has_tokens:
            return _cost_share(running, before), False
        if self._uncovered.stated and self._has_room_for_uncovered(leg, total):
            growth = (growth - self._uncovered).marked(lower_bound=TOKENS)
        is_first = not (before.stated or self._uncovered.stated)
        if is_first and not growth.stated:
            return running, False
        is_exact = _is_exact(growth)
        earlier = running - growth  # At most this much of the reading is not this leg's.
        is_all_own = bool(leg.identities and growth.stated) and not earlier.has_tokens
        if running.tokens == before.tokens and not is_all_own:  # An idle leg repeats the reading.
            return running - before, False

        is_known = earlier.inputs in self._readings and (growth.has_tokens or had_reading(leg))
        if before.stated and earlier.covers(before):  # It goes on from this run's last reading.
            base = before
        elif growth.stated and earlier.has_tokens and is_known:  # From another that was read.
            base = self._readings[earlier.inputs]
        elif is_exact and earlier.has_tokens:  # From something outside the input.
            return growth.marked(estimated=USAGE), False
        else:  # It started again.
            base = NOTHING
        is_explained = is_exact or (bool(growth.stated) and earlier.tokens == base.tokens)
        share = (running - base).marked(estimated=0 if is_first or is_explained else TOKENS)
        return share, earlier.covers(base + self._uncovered)

    def _has_room_for_uncovered(self, leg: Leg, total: Total) -> bool:
        """Tell whether the legs without a counter may be of the same process as this one.

        One that begins before they end can repeat their events, so its own explain nothing.
        """
        overlaps = leg.earliest and self._latest and leg.earliest <= self._latest
        room = total.growth if overlaps and total.unexplained.stated else total.unexplained
        return bool(room.stated) and room.covers(self._uncovered)


def _is_exact(growth: Usage) -> bool:
    return bool(growth.stated) and not growth.lower_bound & TOKENS


def _may_have_usage(request: Request) -> bool:
    return bool(request.input or request.output or not request.stated)


def _of_model(request: Request, model: str) -> Request:
    return request if request.model else replace(request, model=model)


def _usage_of(request: Request) -> Usage:
    return Usage(request.input, request.cached, request.output, stated=TOKENS)


def _cost_share(running: Usage, before: Usage) -> Usage:
    """A counter of cost alone began again if it falls, and may have even if it rises."""
    if running.cost < before.cost or not before.cost:
        return running
    return (running - before).marked(lower_bound=COST)
