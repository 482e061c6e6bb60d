"""Adds up the legs of a run, so that a counter which goes on from leg to leg counts once."""

from collections.abc import Mapping
from typing import TypeAlias

from runwire.runs.legs import Leg
from runwire.runs.totals import NOTHING, TOKENS, USAGE, Totals

Readings: TypeAlias = Mapping[tuple[float, ...], Totals]
"""The counters of other runs, which a fork may have gone on from, by their token counts."""


class Meter:
    """Takes legs in the order in which they happened."""

    def __init__(self, readings: Readings | None = None) -> None:
        self._readings = readings or {}
        self._settled = self._counter = NOTHING
        self._uncovered = NOTHING
        """What legs without a counter have used since the last with one."""
        self.has_grown = False
        """Whether the latest leg used any tokens."""

    @property
    def totals(self) -> Totals:
        return self._settled + self._uncovered

    def add(self, leg: Leg) -> None:
        own, running = leg.totals, leg.usage.running
        used = Totals({name: value for name, value in own.figures.items() if name in USAGE})
        others = {name: value for name, value in own.figures.items() if name not in USAGE}
        unstated = [n for n in USAGE if n not in used.figures and n not in running.figures]
        self._settled += Totals(others, own.estimated, own.lower_bound.union(unstated))
        self.has_grown = any(used.tokens)
        if not running.figures:
            self._uncovered += used
            return
        share = self._share(running, leg.usage.growth)
        self.has_grown |= any(share.tokens)
        self._settled += share + used
        self._counter = running

    def _share(self, running: Totals, growth: Totals) -> Totals:
        """Return what a reading adds, with what earlier legs used that it cannot hold."""
        before, uncovered = self._counter, self._uncovered
        self._uncovered = NOTHING
        is_exact = bool(growth.figures) and growth.lower_bound.isdisjoint(TOKENS)
        earlier = running - growth  # At most this much of the reading is not this leg's.
        if not any(running.tokens):  # A counter of cost alone goes on unless it falls.
            goes_on = running.figures.get("cost_usd", 0) >= before.figures.get("cost_usd", 0)
            return (running - before if goes_on else running) + uncovered
        if running.tokens == before.tokens:
            return running - before + uncovered

        if before.figures and earlier.covers(before):
            base = before
        elif growth.figures and any(earlier.tokens) and earlier.tokens in self._readings:
            base = self._readings[earlier.tokens]
        elif is_exact and any(earlier.tokens):  # It goes on from something outside the input.
            return (growth + uncovered).marked(estimated=USAGE)
        else:
            base = NOTHING
        share = running - base
        if not earlier.covers(base + uncovered):
            share += uncovered
        is_only = not before.figures and not uncovered.figures
        is_explained = is_exact or (bool(growth.figures) and earlier.tokens == base.tokens)
        return share if is_only or is_explained else share.marked(estimated=TOKENS)
