"""Sums up each run of a stream: how it ended, and what it used."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from runwire.agents import interpretable
from runwire.agents.facts import Outcome, Totals
from runwire.agents.runs import Meaning, Run, meanings
from runwire.bindings.codec import Timestamp
from runwire.catalog import CatalogLike
from runwire.lines import sources
from runwire.lines.sources import Source
from runwire.reading import OnError, read_lines
from runwire.wording import is_name

COUNTS = ("tool_calls", "tool_failures", "denials", "warnings", "compactions")
FIGURES = (*Totals.FIGURES, *COUNTS)

_COUNTED = {
    "agent.tool_use": "tool_calls",
    "agent.permission_denied": "denials",
    "runwire.warning": "warnings",
    "runwire.compaction": "compactions",
}


@dataclass(frozen=True, kw_only=True)
class Figures:
    """None is what the stream does not say."""

    duration_ms: float | None = None
    input_tokens: int | None = None
    """The whole input, cached tokens included."""
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    tool_calls: int | None = None
    tool_failures: int | None = None
    denials: int | None = None
    warnings: int | None = None
    compactions: int | None = None
    estimated: tuple[str, ...] = ()
    """The names of the figures that are estimates."""
    lower_bound: tuple[str, ...] = ()
    """The names of the figures that may be too low."""


@dataclass(frozen=True, kw_only=True)
class RunSummary(Figures):
    path: str
    catalog: str | None
    run_id: str | None
    outcome: Outcome
    reason: str | None = None


def summarize(
    source: Source, catalog: CatalogLike | None = None, *, on_error: OnError | None = None
) -> list[RunSummary]:
    """Sum up each run of a stream or a folder. A stream without events is one incomplete run.

    A bad line raises `LineError`, unless `on_error` is given: then the rest is summed up.
    """
    loaded = interpretable(catalog)
    summaries = []
    for stream in sources.expand([source]):
        path = sources.name_of(stream)
        tallies: dict[Run, _Tally] = defaultdict(_Tally)
        for meaning in meanings(read_lines(stream, loaded, on_error)):
            tallies[meaning.run].add(meaning)
        summaries += [tally.summary(path, run) for run, tally in tallies.items()] or [
            RunSummary(
                path=path, catalog=None, run_id=None, outcome="incomplete", reason="no events"
            )
        ]
    return summaries


def total(runs: Sequence[RunSummary]) -> Figures:
    """Add up runs. A figure that only some of them state is a lower bound."""
    stated = {
        name: [v for run in runs if (v := getattr(run, name)) is not None] for name in FIGURES
    }
    figures: dict[str, Any] = {name: sum(values) for name, values in stated.items() if values}
    estimated = {name for run in runs for name in run.estimated}
    identities = [(run.catalog, run.run_id) for run in runs if run.run_id]
    if len(set(identities)) < len(identities):  # A resumed run's totals may repeat earlier ones.
        estimated.update(Totals.FIGURES)
    lower_bound = {name for run in runs for name in run.lower_bound}
    lower_bound.update(name for name in figures if len(stated[name]) < len(runs))
    return Figures(
        **figures, estimated=_among(estimated, figures), lower_bound=_among(lower_bound, figures)
    )


def _among(names: Iterable[str], figures: dict[str, Any]) -> tuple[str, ...]:
    return tuple(name for name in FIGURES if name in names and name in figures)


class _Tally:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._usage: dict[str, Any] = {}
        self._ending: dict[str, Any] = {}
        self._first_time: str | None = None
        self._last_time: str | None = None

    def add(self, meaning: Meaning) -> None:
        if meaning.time and self._first_time:
            self._last_time = meaning.time
        self._first_time = self._first_time or meaning.time
        for kind, payload, _ in meaning.facts:
            if kind in _COUNTED:
                self._counts[_COUNTED[kind]] += 1
            elif kind == "agent.tool_result":
                self._counts["tool_failures"] += bool(
                    payload.get("tool_result", {}).get("is_error")
                )
            elif kind == "runwire.usage":
                self._usage = payload
            elif kind == "process.exited":
                self._ending = payload
            elif kind in ("session.ready", "turn.started"):
                self._ending = {}

    def summary(self, path: str, run: Run) -> RunSummary:
        outcome, reason = self._ending.get("outcome", ""), self._ending.get("reason")
        figures = {name: self._usage[name] for name in Totals.FIGURES if name in self._usage}
        figures |= {
            name: self._counts[name] for name in COUNTS if name not in run.interpreter.unsaid()
        }
        lower_bound = set(self._usage.get("lower_bound", ()))
        if "duration_ms" not in figures and (span := self._span()) is not None:
            figures["duration_ms"] = span
            lower_bound.update([] if outcome else ["duration_ms"])
        return RunSummary(
            path=path,
            catalog=run.catalog,
            run_id=run.id,
            outcome=outcome if outcome in get_args(Outcome) else "incomplete",
            reason=reason if reason and is_name(reason) else None,
            **figures,
            estimated=_among(self._usage.get("estimated", ()), figures),
            lower_bound=_among(lower_bound, figures),
        )

    def _span(self) -> int | None:
        if not self._first_time or not self._last_time:
            return None
        try:
            elapsed = Timestamp(self._last_time).datetime - Timestamp(self._first_time).datetime
        except ValueError:  # The year 0 is valid in RFC 3339, but not in Python.
            return None
        return max(0, round(elapsed.total_seconds() * 1000))
