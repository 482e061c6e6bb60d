"""Decides whether the runs of a summary are within the user's limits, and says why not."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from runwire.agents.usage.display import figure
from runwire.text.wording import counted

if TYPE_CHECKING:
    from runwire.agents.facts import Outcome
    from runwire.agents.usage.results import Figures

_HOW_TO_PRICE = "name a model that has a price with --model, or give its rates with --prices"


class SummaryGate(NamedTuple):
    """What the options demand."""

    needs_success: bool
    max_cost: float | None
    max_denials: int | None
    accepts_lower_bound: bool

    @property
    def is_set(self) -> bool:
        return self.needs_success or self.max_cost is not None or self.max_denials is not None

    def unmet_outcomes(self, outcomes: Mapping[Outcome, int]) -> Iterator[str]:
        runs = sum(outcomes.values())
        others = runs - outcomes.get("succeeded", 0)
        if self.needs_success and not runs:
            yield "--fail-unless-succeeded: there is no run"
        elif self.needs_success and others:
            yield f"--fail-unless-succeeded: {others:,} of {counted(runs, 'run')} did not succeed"

    def breaches(self, total: Figures) -> Iterator[str]:
        """Say why each figure is not known to be within its limit."""
        for option, name, limit in (
            ("--max-cost", "cost_usd", self.max_cost),
            ("--max-denials", "denials", self.max_denials),
        ):
            if limit is not None and (cause := self._breach(total, name, limit)):
                yield f"{option} {limit:g}: {cause}"

    def _breach(self, total: Figures, name: str, limit: float) -> str | None:
        value = getattr(total, name)
        if value is None and name == "cost_usd" and total.input_tokens is not None:
            return f"the input does not state a cost; {_HOW_TO_PRICE}"
        if value is None:
            return "the input does not state this figure"
        if not value <= limit:
            return f"the total is {figure(total, name)}"
        if name not in total.lower_bound or self.accepts_lower_bound:
            return None
        hint = "add --accept-lower-bound to go by that"
        if name == "cost_usd" and "input_tokens" not in total.lower_bound:
            hint = f"{_HOW_TO_PRICE}, or {hint}"
        return f"the input does not state the whole figure, only {figure(total, name)}; {hint}"
