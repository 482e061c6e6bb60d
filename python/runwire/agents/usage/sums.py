"""Adds up the figures of many runs, and states them as a summary has them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from runwire.agents.facts import FIGURES, Totals


class Sum:
    """Adds up runs. A figure that only some of them state is a lower bound."""

    def __init__(self, parts: Iterable[Totals] = ()) -> None:
        self.count = 0
        self._figures: dict[str, float] = defaultdict(int)
        self._sorts: set[tuple[tuple[str, ...], frozenset[str], frozenset[str]]] = set()
        """What the parts state, and how they mark it. Most are alike in that."""
        for part in parts:
            self.add(part)

    def add(self, part: Totals) -> None:
        self.count += 1
        for name, value in part.figures.items():
            self._figures[name] += value
        self._sorts.add((tuple(part.figures), part.estimated, part.lower_bound))

    @property
    def totals(self) -> Totals:
        whole = Totals(dict(self._figures))
        for stated, estimated, lower_bound in self._sorts:
            lower_bound = lower_bound | (self._figures.keys() - stated)
            whole = whole.marked(estimated=estimated.intersection(stated), lower_bound=lower_bound)
        return whole


def rounded(figures: Mapping[str, float]) -> dict[str, Any]:
    """Take off what adding and subtracting doubles leaves in the last digits."""
    return {n: round(value, 12) if type(value) is float else value for n, value in figures.items()}


def stated_figures(totals: Totals) -> dict[str, Any]:
    figures = rounded(totals.figures)
    return figures | _named_marks(tuple(figures), totals.estimated, totals.lower_bound)


@cache
def _named_marks(
    stated: tuple[str, ...], estimated: frozenset[str], lower_bound: frozenset[str]
) -> dict[str, tuple[str, ...]]:
    marked = {"estimated": estimated, "lower_bound": lower_bound}
    shown = [name for name in FIGURES if name in stated]
    return {mark: tuple(filter(names.__contains__, shown)) for mark, names in marked.items()}
