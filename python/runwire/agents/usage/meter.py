"""Adds up the legs of a run, so that a counter which goes on from leg to leg counts once.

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

from collections.abc import Mapping
from typing import TypeAlias

from msgspec import Struct

from runwire.agents.facts import NOTHING, TOKENS, USAGE, Totals
from runwire.agents.reading.legs import Leg

Counters: TypeAlias = Mapping[tuple[float, ...], Totals]
"""The counters of other runs, which a fork may have gone on from, by their token counts."""

_USAGE = frozenset(USAGE)


class Meter(Struct):
    """A run's totals so far. It takes legs in the order in which they happened."""

    _readings: Counters = {}
    _settled: Totals = NOTHING
    _counter: Totals = NOTHING
    """The latest reading."""
    _uncovered: Totals = NOTHING
    """What legs without a counter have used since the last with one."""
    _before_cut: Totals | None = None
    """The same without the latest leg, if that was cut off."""
    has_grown: bool = False
    """Whether the latest leg used any tokens."""

    @property
    def totals(self) -> Totals:
        return self._settled + self._uncovered

    def add(self, leg: Leg, cost: Totals, *, may_be_inherited: bool = False) -> None:
        """`cost` is the price of what the leg states no cost for.

        With `may_be_inherited`, another run has the very reading that this leg has.
        """
        own, running = leg.totals, leg.usage.running
        if cost is not NOTHING:
            own += cost
        others = {**own.figures}
        usage = {name: others.pop(name) for name in USAGE if name in others}
        used = Totals(usage, by_model=own.by_model)
        unstated = _USAGE.difference(used.figures, running.figures)
        self._settled += Totals(others, own.estimated, own.lower_bound | unstated)
        self.has_grown = any(used.tokens)
        if self._before_cut and not leg.has_start and (running.figures or leg.has_ended):
            self._uncovered = self._before_cut  # A rotated log: this is the rest of that leg.
        self._before_cut = None if leg.has_ended else self._uncovered
        if not running.figures:
            self._uncovered += used
            return
        share = self._share(leg, may_be_inherited)
        self.has_grown |= any(share.tokens)
        self._settled += share + used
        self._counter = running

    def _share(self, leg: Leg, may_be_inherited: bool) -> Totals:
        """Return what a reading adds, with what earlier legs used that it cannot hold."""
        running, growth, is_distinct = leg.usage.running, leg.usage.growth, bool(leg.identities)
        before, uncovered = self._counter, self._uncovered
        self._uncovered = NOTHING
        is_exact = bool(growth.figures) and growth.lower_bound.isdisjoint(TOKENS)
        earlier = running - growth  # At most this much of the reading is not this leg's.
        if not any(running.tokens):
            return _cost_share(running, before) + uncovered
        is_all_own = is_distinct and bool(growth.figures) and not any(earlier.tokens)
        if running.tokens == before.tokens and not is_all_own:  # An idle leg repeats the reading.
            return running - before + uncovered

        is_known = earlier.tokens in self._readings and (may_be_inherited or any(growth.tokens))
        if before.figures and earlier.covers(before):  # It goes on from this run's last reading.
            base = before
        elif growth.figures and any(earlier.tokens) and is_known:  # From another that was read.
            base = self._readings[earlier.tokens]
        elif is_exact and any(earlier.tokens):  # From something outside the input.
            return (growth + uncovered).marked(estimated=USAGE)
        else:  # It started again.
            base = NOTHING
        share = running - base
        if not earlier.covers(base + uncovered):  # It has no room for the legs without a counter.
            share += uncovered
        is_only = not before.figures and not uncovered.figures
        is_explained = is_exact or (bool(growth.figures) and earlier.tokens == base.tokens)
        return share if is_only or is_explained else share.marked(estimated=TOKENS)


def _cost_share(running: Totals, before: Totals) -> Totals:
    """A counter of cost alone began again if it falls, and may have even if it rises."""
    now = running.figures.get("cost_usd", 0)
    then = before.figures.get("cost_usd", 0)
    if now < then or not then:
        return running
    return (running - before).marked(lower_bound=["cost_usd"])
