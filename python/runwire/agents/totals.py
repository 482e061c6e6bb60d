"""Figures that know how far they can be trusted."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from operator import ge
from typing import Any

from msgspec import Struct

TOKENS = ("input_tokens", "cached_tokens", "output_tokens")
USAGE = (*TOKENS, "cost_usd")
COUNTS = ("tool_calls", "tool_failures", "denials", "warnings", "compactions")
FIGURES = (*USAGE, "duration_ms", *COUNTS)

_LARGEST = 10**18
_NUMERAL = re.compile(r"[0-9]+(\.[0-9]+)?")


class Totals(Struct, frozen=True, gc=False):
    figures: dict[str, float] = {}
    """By a name in `FIGURES`, and never changed. What the stream does not say is left out."""
    estimated: frozenset[str] = frozenset()
    lower_bound: frozenset[str] = frozenset()

    @classmethod
    def of(cls, **stated: object) -> "Totals":
        """Keep what is a count. A figure that is stated, but is none, leaves the total short."""
        figures, faulty = {}, []
        for name, value in stated.items():
            if (number := count(value)) is not None:
                figures[name] = number
            elif value is not None:
                faulty.append(name)
        return cls(figures, lower_bound=marks(*faulty))

    def __add__(self, other: "Totals") -> "Totals":
        if self.figures and other.figures:
            figures = {**self.figures}
            for name, value in other.figures.items():
                figures[name] = figures.get(name, 0) + value
        else:
            figures = self.figures or other.figures
        return Totals(
            figures,
            _joined(self.estimated, other.estimated),
            _joined(self.lower_bound, other.lower_bound),
        )

    def __sub__(self, other: "Totals") -> "Totals":
        if not other.figures:
            return self
        figures = {n: max(0, value - other.figures.get(n, 0)) for n, value in self.figures.items()}
        return Totals(figures, self.estimated, self.lower_bound)

    def marked(self, *, estimated: Iterable[str] = (), lower_bound: Iterable[str] = ()) -> "Totals":
        return Totals(
            self.figures,
            _joined(self.estimated, frozenset(estimated)) if estimated else self.estimated,
            _joined(self.lower_bound, frozenset(lower_bound)) if lower_bound else self.lower_bound,
        )

    @property
    def tokens(self) -> tuple[float, ...]:
        get = self.figures.get
        return get("input_tokens", 0), get("cached_tokens", 0), get("output_tokens", 0)

    def covers(self, other: "Totals") -> bool:
        """Tell whether no token count is below the other's."""
        return all(map(ge, self.tokens, other.tokens))

    def unless_zero(self) -> "Totals":
        """No model call uses no tokens at all, so zeros throughout stand for "no count"."""
        return self if any(self.tokens) else NOTHING


NOTHING = Totals()


@cache
def marks(*names: str) -> frozenset[str]:
    """Return a shared set of figures: even an empty one takes 200 bytes, and runs keep several."""
    return frozenset(names)


@cache
def _joined(some: frozenset[str], more: frozenset[str]) -> frozenset[str]:
    return some | more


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
            short = lower_bound | (self._figures.keys() - stated)
            whole = whole.marked(estimated=estimated.intersection(stated), lower_bound=short)
        return whole


def rounded(figures: Mapping[str, float]) -> dict[str, Any]:
    """Take off what adding and subtracting doubles leaves in the last digits."""
    return {n: round(value, 12) if type(value) is float else value for n, value in figures.items()}


def count(value: object) -> float | None:
    if type(value) is int:
        return value if 0 <= value < _LARGEST else None
    if value is None:
        return None
    if isinstance(value, str) and _NUMERAL.fullmatch(value):  # Protobuf's JSON quotes integers.
        value = float(value)
    if isinstance(value, bool) or not isinstance(value, (int, float)) or not 0 <= value < _LARGEST:
        return None
    return int(value) if value == int(value) else value


def added(*values: object) -> object:
    """Add up the parts of a count that are stated. Where one is no count, the sum is none."""
    total = None
    for value in values:
        if (number := count(value)) is not None:
            total = number if total is None else total + number
        elif value is not None:
            return values
    return total
