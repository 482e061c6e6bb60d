"""Adds up rows of the ledger. Every figure that runwire shows comes from here."""

from collections.abc import Collection, Iterable
from typing import Any

from msgspec import Struct

from runwire.agents.facts import Request
from runwire.agents.figures import (
    CALLS,
    COST,
    DURATION,
    EVERY_FIGURE,
    FAILURES,
    FIGURES_BY_NAME,
    TOKENS,
    FigureSet,
    names_of,
)
from runwire.agents.reading.items import CallItem, NoticeItem

_NAMES = {figure: name for name, figure in FIGURES_BY_NAME.items()}
_DIGITS = 12
"""Adding and subtracting doubles leaves noise beyond these."""


class Totals(Struct, array_like=True, gc=False):
    """The figures of some rows, a run, or many runs."""

    stated: FigureSet = 0
    """The others are 0 only because nothing says what they are."""
    lower_bound: FigureSet = 0
    estimated: FigureSet = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0.0
    duration_ms: int | float = 0
    tool_calls: int = 0
    tool_failures: int = 0
    denials: int = 0
    warnings: int = 0
    compactions: int = 0

    def add_requests(self, requests: Iterable[Request]) -> None:
        """A figure that only some of them have is a lower bound."""
        input = cached = output = stated = lower_bound = 0
        cost, stated_by_all = 0.0, TOKENS
        for request in requests:
            input += request.input
            cached += request.cached
            output += request.output
            stated |= request.stated
            stated_by_all &= request.stated
            lower_bound |= request.lower_bound
            if request.cost is not None:
                cost += request.cost
                stated |= COST
            elif request.pricing != "included":
                lower_bound |= COST
        self.input_tokens += input
        self.cached_tokens += cached
        self.output_tokens += output
        self.cost_usd += cost
        self.stated |= stated
        self.lower_bound |= lower_bound | (TOKENS & ~stated_by_all)

    def add_calls(self, calls: Collection[CallItem]) -> None:
        self.stated |= CALLS | FAILURES
        self.tool_calls += len(calls)
        for call in calls:
            if call.tool is None:
                self.tool_calls -= 1
                self.lower_bound |= CALLS
            if call.has_failed:
                self.tool_failures += 1
            elif not call.has_ended:
                self.lower_bound |= FAILURES

    def add_notices(self, notices: Iterable[NoticeItem]) -> None:
        for notice in notices:
            self.add_amount(notice.figure, notice.amount)

    def add_amount(self, figure: FigureSet, amount: float) -> None:
        self.stated |= figure
        setattr(self, _NAMES[figure], self.amount_of(figure) + amount)

    def amount_of(self, figure: FigureSet) -> float:
        amount: float = getattr(self, _NAMES[figure])
        return amount

    def add(self, run: "Totals") -> None:
        """A figure that only some runs state is a lower bound."""
        self.add_figures(run)
        self.lower_bound |= EVERY_FIGURE & ~run.stated
        self.estimated |= run.estimated & run.stated

    def add_figures(self, other: "Totals") -> None:
        self.stated |= other.stated
        self.lower_bound |= other.lower_bound
        self.input_tokens += other.input_tokens
        self.cached_tokens += other.cached_tokens
        self.output_tokens += other.output_tokens
        self.cost_usd += other.cost_usd
        self.duration_ms += other.duration_ms
        self.tool_calls += other.tool_calls
        self.tool_failures += other.tool_failures
        self.denials += other.denials
        self.warnings += other.warnings
        self.compactions += other.compactions

    def stated_figures(self) -> dict[str, Any]:
        """Return the fields of `Figures` that say something.

        A cost is always an estimate, as no stream is a bill.
        """
        stated, figures = self.stated, {}
        for name in names_of(stated):
            figures[name] = getattr(self, name)
        if stated & COST:
            figures["cost_usd"] = round(self.cost_usd, _DIGITS)
        if stated & DURATION:
            figures["duration_ms"] = round(self.duration_ms, _DIGITS)
        if estimated := (self.estimated | COST) & stated:
            figures["estimated"] = names_of(estimated)
        if lower_bound := self.lower_bound & stated:
            figures["lower_bound"] = names_of(lower_bound)
        return figures


def sum_of(runs: Iterable[Totals]) -> Totals:
    whole = Totals()
    for run in runs:
        whole.add(run)
    return whole
