"""What a summary gives its users: the figures of runs, and of groups of them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from runwire.agents.facts import Outcome
from runwire.agents.figures import FIGURES_BY_NAME, figures_named
from runwire.agents.reading.sums import Totals, sum_of

Result = TypeVar("Result")


@dataclass(frozen=True, kw_only=True)
class Figures:
    """What was used. A figure is None where the stream does not say."""

    duration_ms: float | None = None
    """As the producer states it, or else from the first time to the last."""
    input_tokens: int | None = None
    """The whole input, cached tokens included."""
    cached_tokens: int | None = None
    """The part of the input that was served from the cache."""
    output_tokens: int | None = None
    cost_usd: float | None = None
    """An estimate: the producer's own, or a list price."""
    tool_calls: int | None = None
    tool_failures: int | None = None
    denials: int | None = None
    """Calls that were not permitted."""
    warnings: int | None = None
    compactions: int | None = None
    """How often the context was shrunk."""
    estimated: tuple[str, ...] = ()
    """The names of the figures that are estimates."""
    lower_bound: tuple[str, ...] = ()
    """The names of the figures that may be too low."""


@dataclass(frozen=True, kw_only=True)
class RunSummary(Figures):
    """How one run ended, and what it used."""

    path: str
    """The file that decided the outcome."""
    line: int
    """The line in that file."""
    catalog: str | None
    run_id: str | None
    outcome: Outcome
    reason: str | None = None
    """Why it did not succeed, in runwire's words, such as `rate limit`."""
    started: str | None = None
    """In RFC 3339, in UTC."""
    models: tuple[str, ...] = ()
    project: str | None = None
    """The folder that it worked in."""


@dataclass(frozen=True, kw_only=True)
class Group(Figures):
    """What runs used on one day, with one model, or under another key."""

    key: str | None
    """None for what does not say its day, model, project or tool. Several are joined by " / "."""
    runs: int
    keys: dict[str, str | None] = field(default_factory=dict, hash=False)
    """The same, by each thing that is grouped by."""
    outcomes: dict[Outcome, int] = field(default_factory=dict, hash=False)
    """How many of its runs ended in each way."""


@dataclass(frozen=True)
class UsageReport:
    """The groups of `summarize_by`, and their total."""

    groups: list[Group]
    total: Group


def made(cls: type[Result], fields: dict[str, Any]) -> Result:
    """Make a result of all its fields, as the `__init__` of a frozen class is too slow for rows."""
    result = object.__new__(cls)
    vars(result).update(fields)
    return result


def total(runs: Iterable[Figures]) -> Figures:
    """Add up runs. A figure that only some of them state is a lower bound."""
    return Figures(**sum_of(map(_totals, runs)).stated_figures())


def _totals(run: Figures) -> Totals:
    totals = Totals(0, figures_named(run.lower_bound), figures_named(run.estimated))
    for name, figure in FIGURES_BY_NAME.items():
        if (amount := getattr(run, name)) is not None:
            totals.add_amount(figure, amount)
    return totals
