"""Sums up each run of some streams: how it ended, and what it used."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from runwire.catalog import CatalogLike
from runwire.errors import OnError
from runwire.input import sources
from runwire.input.sources import Source
from runwire.input.stream import open_stream
from runwire.producers import COMMON, interpretable
from runwire.runs.converted import Unwrapper
from runwire.runs.facts import Outcome
from runwire.runs.identity import Run, Runs
from runwire.runs.intake import Intake
from runwire.runs.settlement import settle
from runwire.runs.totals import FIGURES, rounded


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
    """The file that decided the outcome."""
    line: int
    """The line of that file that did."""
    catalog: str | None
    run_id: str | None
    outcome: Outcome
    reason: str | None = None


def summarize(
    source: Source, catalog: CatalogLike | None = None, *, on_error: OnError | None = None
) -> list[RunSummary]:
    """Sum up each run of a stream or a folder. A stream without events is one incomplete run.

    A damaged line raises `LineError`, unless `on_error` is given: then the rest is summed up.
    Noise between the events gives a `StreamWarning`.
    """
    summarizer = Summarizer(catalog, on_error)
    for stream in sources.expand([source]):
        summarizer.add(stream)
    return summarizer.finish()


class Summarizer:
    def __init__(self, catalog: CatalogLike | None, on_error: OnError | None) -> None:
        self._catalog = interpretable(catalog)
        # Whoever names a catalog of their own wants events held to it.
        is_own = bool(self._catalog and not self._catalog.is_built_in)
        self._runs = Runs(Intake(on_error, checks_types=is_own))
        self._rows: dict[Run | RunSummary, str | None] = {}
        """Each run with the catalog that it was found in, and each file without any."""

    def add(self, source: Source) -> None:
        has_runs = False
        with open_stream(source, self._catalog) as stream:
            unwrapper = Unwrapper()
            for items in unwrapper.files(stream.events()):
                entries = self._runs.intake.entries(stream.path, items)
                for step in self._runs.read(stream.path, entries):
                    has_runs = True
                    if step.run not in self._rows:
                        self._rows[step.run] = (
                            COMMON if unwrapper.is_converted else step.run.catalog
                        )
        for line in unwrapper.empty_files or ([] if has_runs else [max(1, stream.last_line)]):
            empty = RunSummary(
                path=stream.path,
                line=line,
                catalog=None,
                run_id=None,
                outcome="incomplete",
                reason="no events",
            )
            self._rows[empty] = None

    def finish(self) -> list[RunSummary]:
        self._runs.intake.finish()
        settled = settle(self._runs)
        summaries = []
        for row, catalog in self._rows.items():
            if isinstance(row, Run):
                if row not in settled:
                    continue
                totals, end, leg = settled[row]
                figures = rounded(totals.figures)
                row = RunSummary(
                    path=leg.path,
                    line=leg.line,
                    catalog=catalog,
                    run_id=row.id,
                    outcome=end.outcome,
                    reason=end.reason,
                    **figures,
                    estimated=_among(totals.estimated, figures),
                    lower_bound=_among(totals.lower_bound, figures),
                )
            summaries.append(row)
        return summaries


def total(runs: Sequence[RunSummary]) -> Figures:
    """Add up runs. A figure that only some of them state is a lower bound."""
    stated = {
        name: [v for run in runs if (v := getattr(run, name)) is not None] for name in FIGURES
    }
    figures = rounded({name: sum(values) for name, values in stated.items() if values})
    estimated = {name for run in runs for name in run.estimated}
    lower_bound = {name for run in runs for name in run.lower_bound}
    lower_bound.update(name for name in figures if len(stated[name]) < len(runs))
    return Figures(
        **figures, estimated=_among(estimated, figures), lower_bound=_among(lower_bound, figures)
    )


def _among(names: Iterable[str], figures: dict[str, Any]) -> tuple[str, ...]:
    return tuple(name for name in FIGURES if name in names and name in figures)
