"""Sums up each run of some streams: how it ended, and what it used."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

from runwire import workers
from runwire.agents.facts import FIGURES, NOTHING, Outcome, Totals, marks
from runwire.agents.producers import COMMON, interpretable
from runwire.agents.producers.base import Detail
from runwire.agents.reading.converted import Unwrapper
from runwire.agents.reading.identity import Runs
from runwire.agents.reading.intake import Intake
from runwire.agents.reading.run_reader import ReaderStep, Run
from runwire.agents.usage.accounts import Account, accounts
from runwire.agents.usage.groups import By, shares
from runwire.agents.usage.periods import Period, When
from runwire.agents.usage.prices import Prices
from runwire.agents.usage.sums import Sum, rounded
from runwire.bindings.codec import Timestamp
from runwire.catalog import CatalogLike
from runwire.errors import LineError, OnError, RunwireError, SourceError
from runwire.input import folders, logs
from runwire.input.batches import Item
from runwire.input.blocks import MAX_LINE_BYTES
from runwire.input.sources import Source
from runwire.input.stream import Stream, open_stream

if TYPE_CHECKING:
    from concurrent.futures import Executor


@dataclass(frozen=True, kw_only=True)
class Figures:
    """What was used. A figure is None where the stream does not say."""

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
    """How one run ended, and what it used."""

    path: str
    """The file that decided the outcome."""
    line: int
    """The line of that file that did."""
    catalog: str | None
    run_id: str | None
    outcome: Outcome
    reason: str | None = None
    started: str | None = None
    """In RFC 3339, in UTC."""
    models: tuple[str, ...] = ()
    project: str | None = None
    """The folder that it worked in."""


@dataclass(frozen=True, kw_only=True)
class Group(Figures):
    """What runs used on one day, with one model, or under another key."""

    key: str | None
    """None for what does not say its day, model, project or tool."""
    runs: int


@dataclass(frozen=True)
class UsageReport:
    """The groups of `summarize_by`, and their total."""

    groups: list[Group]
    total: Group


def summarize(
    source: Source | None = None,
    catalog: CatalogLike | None = None,
    *,
    on_error: OnError | None = None,
    local: bool = False,
    since: When = None,
    until: When = None,
    timezone: tzinfo | str | None = None,
    executor: "Executor | None" = None,
    max_line_bytes: int = MAX_LINE_BYTES,
) -> list[RunSummary]:
    """Sum up each run of a stream, a folder or, with `local`, this user's session logs.

    A damaged line raises `LineError`, unless `on_error` is given: then the rest is summed up.
    Noise between the events gives a `StreamWarning`. A stream without events is one incomplete run.
    An executor's workers open the files and the catalog themselves, by the same paths.
    """
    period = Period(since, until, timezone)
    summarizer = Summarizer(catalog, on_error, period, max_line_bytes=max_line_bytes)
    return _fed(summarizer, source, local, executor).finish()


def summarize_by(
    by: By,
    source: Source | None = None,
    catalog: CatalogLike | None = None,
    *,
    on_error: OnError | None = None,
    local: bool = False,
    since: When = None,
    until: When = None,
    timezone: tzinfo | str | None = None,
    executor: "Executor | None" = None,
    max_line_bytes: int = MAX_LINE_BYTES,
) -> UsageReport:
    """Add up what the same runs used by day, week, month, model, project, agent or tool."""
    if by not in get_args(By):
        raise RunwireError(f"cannot group by {by!r}; give one of {', '.join(get_args(By))}")
    period = Period(since, until, timezone)
    summarizer = Summarizer(catalog, on_error, period, by=by, max_line_bytes=max_line_bytes)
    return _fed(summarizer, source, local, executor).report()


def _fed(
    summarizer: "Summarizer", source: Source | None, local: bool, executor: "Executor | None"
) -> "Summarizer":
    if source is None and not local:
        raise RunwireError("no input: give a source, or local=True")
    files = folders.expand([] if source is None else [source], summarizer.catalog, local=local)
    for failure in summarizer.add_all(files, executor):
        raise failure
    return summarizer


class _WorkerResult(NamedTuple):
    """What a worker read, for the parent to take in as if it had read that itself."""

    rows: dict[Run | RunSummary, str | None]
    errors: list[LineError | SourceError]
    skipped: dict[str, tuple[str, int]]


class Summarizer:
    """Takes any number of streams, and then settles their runs together.

    Nothing is final before the last stream, as any file can continue or repeat a run.
    """

    def __init__(
        self,
        catalog: CatalogLike | None,
        on_error: OnError | None,
        period: Period | None = None,
        *,
        by: By | None = None,
        is_priced: bool = True,
        detail: Detail = Detail.FIGURES,
        checks_types: bool = False,
        max_line_bytes: int = MAX_LINE_BYTES,
    ) -> None:
        self.max_line_bytes = max_line_bytes
        self.catalog, self._period, self._by = interpretable(catalog), period or Period(), by
        self.prices = Prices(are_wanted=is_priced)
        # Whoever names a catalog of their own wants events held to it.
        if self.catalog and not self.catalog.is_built_in:
            checks_types = True
        intake = Intake(
            on_error, checks_types=checks_types, is_for_figures=detail is Detail.FIGURES
        )
        self._runs = Runs(intake, detail, keeps_calls=by == "tool")
        self._rows: dict[Run | RunSummary, str | None] = {}
        """Each run with the catalog that it was found in, and each file without any."""

    def add(self, source: Source, on_progress: Callable[[int], None] | None = None) -> None:
        with open_stream(
            source, self.catalog, max_line_bytes=self.max_line_bytes, on_progress=on_progress
        ) as stream:
            deque(self.steps(stream), maxlen=0)

    def add_all(
        self,
        files: Sequence[Source],
        executor: "Executor | None" = None,
        on_progress: Callable[[int], None] | None = None,
    ) -> Iterator[SourceError]:
        """Add files, and yield the error of each that cannot be read."""
        if executor is None or not all(map(workers.is_shareable, files)):
            for file in files:
                try:
                    self.add(file, on_progress)
                except SourceError as error:
                    yield error
            return
        intake = self._runs.intake
        task = partial(
            Summarizer._read_in_worker,
            workers.reference_to(self.catalog),
            self._by,
            self.max_line_bytes,
        )
        for rows, errors, skipped in workers.in_groups(executor, task, files, on_progress):
            ours = self._runs.adopt(row for row in rows if isinstance(row, Run))
            if any(run.has_ids for run in ours):
                self.prices.prepare()
            for row, catalog in rows.items():
                self._rows.setdefault(ours[row] if isinstance(row, Run) else row, catalog)
            for what, (place, count) in skipped.items():
                intake.skip(place, what, count)
            for problem in errors:
                if isinstance(problem, SourceError):
                    yield problem
                else:
                    intake.on_error(problem)

    @staticmethod
    def _read_in_worker(
        catalog: workers.CatalogReference, by: By | None, limit: int, files: list[Source]
    ) -> _WorkerResult:
        """Read some files in a worker. Only the parent sees all, and so can settle runs."""
        errors: list[LineError | SourceError] = []
        own = Summarizer(workers.catalog_at(catalog), errors.append, by=by, max_line_bytes=limit)
        for failure in own.add_all(files):
            errors.append(failure)
        return _WorkerResult(own._rows, errors, own._runs.intake.skipped)

    def steps(
        self, stream: Stream, through: Callable[[Iterator[Item]], Iterator[Item]] = iter
    ) -> Iterator[ReaderStep]:
        """Add the events of a stream, and yield what each means. All pass `through` first."""
        has_runs = False
        unwrapper = Unwrapper()
        for items in unwrapper.files(through(self._runs.intake.events(stream))):
            entries = self._runs.intake.entries(stream.path, items)
            for step in self._runs.read(stream.path, entries):
                has_runs = True
                if step.run not in self._rows:
                    self._rows[step.run] = COMMON if unwrapper.is_converted else step.run.catalog
                yield step
        empty_files = unwrapper.empty_files
        if not has_runs and not empty_files:
            empty_files = [max(1, stream.last_line)]
        for line in empty_files:
            empty = RunSummary(
                path=stream.path,
                line=line,
                catalog=None,
                run_id=None,
                outcome="incomplete",
                reason="no events",
            )
            self._rows[empty] = None

    @cached_property
    def _accounts(self) -> dict[Run, Account]:
        self._runs.intake.finish()
        settled = self.so_far()
        self.prices.warn()
        return settled

    @property
    def all_ended(self) -> bool:
        return self._runs.all_ended

    def so_far(self) -> dict[Run, Account]:
        """Settle the runs as if the input ended here."""
        return accounts(self._runs, self._period, self.prices)

    @cached_property
    def _shown(self) -> list[Run | RunSummary]:
        """Leave out the logs in which nothing happened, unless there is nothing else."""

        def is_idle(row: Run | RunSummary) -> bool:
            if isinstance(row, RunSummary):
                return logs.catalog_of(row.path) is not None
            account = self._accounts[row]
            is_empty = not (account.ledger or account.leg.has_begun or account.leg.is_damaged)
            return is_empty and logs.are_kept(row.catalog)

        known = self._accounts
        rows = [row for row in self._rows if isinstance(row, RunSummary) or row in known]
        return [row for row in rows if not is_idle(row)] or rows

    def finish(self) -> list[RunSummary]:
        return [self._summary(row) if isinstance(row, Run) else row for row in self._shown]

    def results(self) -> list[tuple[RunSummary, Account | None]]:
        """Finish, and give each summary with what it was made from."""
        found = (self._accounts[row] if isinstance(row, Run) else None for row in self._shown)
        return list(zip(self.finish(), found, strict=True))

    def outcomes(self) -> set[Outcome]:
        rows = self._shown
        return {self._accounts[r].end.outcome if isinstance(r, Run) else r.outcome for r in rows}

    def total(self) -> Figures:
        parts = (self._accounts[r].totals if isinstance(r, Run) else NOTHING for r in self._shown)
        return Figures(**stated_figures(Sum(parts).totals))

    def report(self) -> UsageReport:
        assert self._by
        sums: dict[str | None, Sum] = defaultdict(Sum)
        for run in (row for row in self._shown if isinstance(row, Run)):
            for key, totals in shares(self._by, run.catalog, self._accounts[run], self._period):
                sums[key].add(totals)
        keys = sorted(sums, key=lambda key: (key is None, key))
        groups = [Group(key=k, runs=sums[k].count, **stated_figures(sums[k].totals)) for k in keys]
        if self._by == "tool":
            groups.sort(key=lambda group: -(group.tool_calls or 0))
        return UsageReport(groups, Group(key=None, runs=len(self._shown), **vars(total(groups))))

    def _summary(self, run: Run) -> RunSummary:
        account = self._accounts[run]
        return RunSummary(
            path=account.leg.path,
            line=account.leg.line,
            catalog=self._rows[run],
            run_id=run.id,
            outcome=account.end.outcome,
            reason=account.end.reason,
            started=str(Timestamp.of(account.started)) if account.started else None,
            models=account.models,
            project=account.project,
            **stated_figures(account.totals),
        )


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


def total(runs: Sequence[Figures]) -> Figures:
    """Add up runs. A figure that only some of them state is a lower bound."""
    parts = [
        Totals(
            {name: value for name in FIGURES if (value := getattr(run, name)) is not None},
            marks(*run.estimated),
            marks(*run.lower_bound),
        )
        for run in runs
    ]
    return Figures(**stated_figures(Sum(parts).totals))
