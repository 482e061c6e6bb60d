"""The figures of a run, and amounts of usage that know which of their figures to trust.

A set of figures is an integer with a bit for each, since every request and run has several:

    lower_bound = TOKENS | COST
    names_of(lower_bound & ~CACHED) == ("input_tokens", "output_tokens", "cost_usd")
"""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import TypeAlias

from msgspec import Struct
from msgspec.structs import replace

FigureSet: TypeAlias = int

INPUT, CACHED, OUTPUT, COST, DURATION = 1, 2, 4, 8, 16
CALLS, FAILURES, DENIALS, WARNINGS, COMPACTIONS = 32, 64, 128, 256, 512

TOKENS = INPUT | CACHED | OUTPUT
USAGE = TOKENS | COST
COUNTS = CALLS | FAILURES | DENIALS | WARNINGS | COMPACTIONS
EVERY_FIGURE = USAGE | DURATION | COUNTS
OF_SUBAGENT = USAGE | COUNTS
"""The figures that a sub-agent adds to."""

FIGURES_BY_NAME = {
    "input_tokens": INPUT,
    "cached_tokens": CACHED,
    "output_tokens": OUTPUT,
    "cost_usd": COST,
    "duration_ms": DURATION,
    "tool_calls": CALLS,
    "tool_failures": FAILURES,
    "denials": DENIALS,
    "warnings": WARNINGS,
    "compactions": COMPACTIONS,
}

TOO_LARGE = 2**53
"""No count reaches this. From here on, JSON's readers do not agree on an integer."""
_NUMERAL = re.compile(r"[0-9]+(\.[0-9]+)?")


@cache
def names_of(figures: FigureSet) -> tuple[str, ...]:
    return tuple(name for name, figure in FIGURES_BY_NAME.items() if figures & figure)


def figures_named(names: Iterable[str]) -> FigureSet:
    """Any other name is passed over."""
    return sum({FIGURES_BY_NAME.get(name, 0) for name in names})


def count(value: object) -> float | None:
    """Return a value as a number that can be added up, or None if it is negative or no number."""
    if type(value) is int:
        return value if 0 <= value < TOO_LARGE else None
    if value is None:
        return None
    if isinstance(value, str) and _NUMERAL.fullmatch(value):  # Protobuf's JSON quotes integers.
        value = float(value)
    if isinstance(value, bool) or not isinstance(value, (int, float)) or not 0 <= value < TOO_LARGE:
        return None
    return int(value) if value == int(value) else value


class Usage(Struct, frozen=True, array_like=True, gc=False):
    """Tokens and their cost, as a producer states them in a total."""

    input: int = 0
    """The whole input, with what was read from the cache or written to it."""
    cached: int = 0
    output: int = 0
    cost: float = 0
    stated: FigureSet = 0
    """The others are 0 only because the stream does not say."""
    lower_bound: FigureSet = 0
    estimated: FigureSet = 0
    cache_write: int = 0
    hidden_output: int = 0
    """Thinking that is paid for, and that the producer leaves out of its output."""
    by_model: "dict[str, Usage] | None" = None
    """As much of it as is known to be of a model."""
    cache_write_1h: int = 0
    searches: int = 0

    @classmethod
    def of(
        cls,
        input: object = None,
        cached: object = None,
        output: object = None,
        cost: object = None,
        cache_write: int = 0,
    ) -> "Usage":
        """Keep the values that are counts. Any other but None makes its figure a lower bound.

        No model call uses no tokens at all, so zeros throughout stand for "no count".
        """
        stated = faulty = 0
        amounts: list[float] = []
        for figure, value in ((INPUT, input), (CACHED, cached), (OUTPUT, output), (COST, cost)):
            amount = None if value is None else count(value)
            amounts.append(amount or 0)
            if amount is not None:
                stated |= figure
            elif value is not None:
                faulty |= figure
        input, cached, output, cost = amounts
        if not (input or cached or output):
            stated &= ~TOKENS
        return cls(int(input), int(cached), int(output), cost, stated, faulty, 0, cache_write)

    @property
    def tokens(self) -> tuple[int, int, int]:
        return self.input, self.cached, self.output

    @property
    def inputs(self) -> tuple[int, int]:
        """The counts that are known as soon as a reply begins."""
        return self.input, self.cached

    @property
    def has_tokens(self) -> bool:
        return bool(self.input or self.cached or self.output)

    def covers(self, other: "Usage") -> bool:
        """Tell whether no token count is below the other's."""
        return (
            self.input >= other.input
            and self.cached >= other.cached
            and self.output >= other.output
        )

    def __add__(self, other: "Usage") -> "Usage":
        if other is NOTHING or self is NOTHING:
            return other if self is NOTHING else self
        return Usage(
            self.input + other.input,
            self.cached + other.cached,
            self.output + other.output,
            self.cost + other.cost,
            self.stated | other.stated,
            self.lower_bound | other.lower_bound,
            self.estimated | other.estimated,
            self.cache_write + other.cache_write,
            self.hidden_output + other.hidden_output,
            _added(self.by_model or {}, other.by_model) if other.by_model else self.by_model,
            self.cache_write_1h + other.cache_write_1h,
            self.searches + other.searches,
        )

    def __sub__(self, other: "Usage") -> "Usage":
        """No amount goes below 0, and the marks stay."""
        if not other.stated:
            return self
        by_model = self.by_model
        if by_model and (taken := other.by_model):
            by_model = {name: own - taken.get(name, NOTHING) for name, own in by_model.items()}
        return replace(
            self,
            input=max(0, self.input - other.input),
            cached=max(0, self.cached - other.cached),
            output=max(0, self.output - other.output),
            cost=max(0, self.cost - other.cost),
            cache_write=max(0, self.cache_write - other.cache_write),
            hidden_output=max(0, self.hidden_output - other.hidden_output),
            by_model=by_model,
            cache_write_1h=max(0, self.cache_write_1h - other.cache_write_1h),
            searches=max(0, self.searches - other.searches),
        )

    def of_model(self, model: str | None) -> "Usage":
        """Return the same usage, as that of one model."""
        return replace(self, by_model={model: self}) if model and self.stated else self

    def marked(self, *, lower_bound: FigureSet = 0, estimated: FigureSet = 0) -> "Usage":
        if not (lower_bound or estimated):
            return self
        return replace(
            self, lower_bound=self.lower_bound | lower_bound, estimated=self.estimated | estimated
        )


NOTHING = Usage()


def _added(some: Mapping[str, Usage], more: Mapping[str, Usage]) -> dict[str, Usage]:
    return {**some, **{name: some.get(name, NOTHING) + share for name, share in more.items()}}
