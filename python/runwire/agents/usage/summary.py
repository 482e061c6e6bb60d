"""Sums up each run of some streams: how it ended, and what it used."""

import warnings
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias, get_args

from runwire import workers
from runwire.agents.facts import FIGURES, NOTHING, Outcome, Totals, marks
from runwire.agents.producers import COMMON, interpretable
from runwire.agents.producers.base import Detail
from runwire.agents.reading.converted import Unwrapper
from runwire.agents.reading.identity import Runs
from runwire.agents.reading.intake import Intake
from runwire.agents.reading.run_reader import ReaderStep, Run
from runwire.agents.usage.accounts import Account, accounts
from runwire.agents.usage.groups import By, Keys, Shares, shown_tool
from runwire.agents.usage.logged_streams import counted_once
from runwire.agents.usage.periods import Period
from runwire.agents.usage.prices import Prices
from runwire.agents.usage.sums import Sum, stated_figures
from runwire.bindings.codec import Timestamp
from runwire.catalog import CatalogLike
from runwire.errors import LineError, OnError, SourceError, StreamWarning
from runwire.input import logs, sources
from runwire.input.batches import Item
from runwire.input.blocks import MAX_LINE_BYTES
from runwire.input.sources import Source
from runwire.input.stream import Stream, open_stream
from runwire.text.wording import counted

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from runwire.agents.usage.rows import CallRow, RequestRow

Table: TypeAlias = Literal["runs", "requests", "calls"]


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
        prices: Prices | None = None,
        keeps_calls: bool = False,
        detail: Detail = Detail.FIGURES,
        checks_types: bool = False,
        max_line_bytes: int = MAX_LINE_BYTES,
    ) -> None:
        self.max_line_bytes = max_line_bytes
        self.catalog, self._period = interpretable(catalog), period or Period()
        self.prices, self._keeps_calls = prices or Prices(), keeps_calls
        # Whoever names a catalog of their own wants events held to it.
        if self.catalog and not self.catalog.is_built_in:
            checks_types = True
        intake = Intake(
            on_error, checks_types=checks_types, is_for_figures=detail is Detail.FIGURES
        )
        self._runs = Runs(intake, detail, keeps_calls=keeps_calls)
        self._rows: dict[Run | RunSummary, str | None] = {}
        """Each run with the catalog that it was found in, and each file without any."""
        self.undated = 0
        """How many runs are left out of the period only because they state no time."""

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
        *,
        uses_cache: bool = False,
    ) -> Iterator[SourceError]:
        """Add files, and yield the error of each that cannot be read."""
        are_shareable = all(map(workers.is_shareable, files))
        paths = [path for file in files if (path := sources.path_of(file))]
        if uses_cache and are_shareable and not self.catalog and any(map(logs.home_of, paths)):
            for result in self._cached_or_read(paths, executor, on_progress):
                yield from self._take(result)
        elif executor and are_shareable:
            catalog = workers.reference_to(self.catalog)
            task = partial(_read_together, catalog, self._keeps_calls, self.max_line_bytes)
            for result in workers.in_groups(executor, task, files, on_progress):
                yield from self._take(result)
        else:
            for file in files:
                try:
                    self.add(file, on_progress)
                except SourceError as error:
                    yield error

    def _cached_or_read(
        self,
        files: list[str],
        executor: "Executor | None",
        on_progress: Callable[[int], None] | None,
    ) -> Iterator[_WorkerResult]:
        """Yield a result for each file, in order."""
        import pickle

        from runwire.agents.usage.cache import LogCache

        cache = LogCache(files, self.max_line_bytes)
        task = partial(_read_each, self.max_line_bytes)
        # A result serves once, as its legs become part of a run, and a file can be found twice.
        kept = [(file, cache.results.pop(file, None)) for file in files]
        unread = [file for file, result in kept if result is None]
        fresh = chain.from_iterable(workers.in_groups(executor, task, unread, on_progress))
        for file, result in kept:
            if result is not None:
                yield result
                continue
            pickled, errors = next(fresh)
            if not errors:
                cache.put(file, pickled)
            yield pickle.loads(pickled)._replace(errors=errors)
        cache.save()

    def _take(self, result: _WorkerResult) -> Iterator[SourceError]:
        rows, errors, skipped = result
        intake = self._runs.intake
        ours = self._runs.adopt(row for row in rows if isinstance(row, Run))
        for row, catalog in rows.items():
            self._rows.setdefault(ours[row] if isinstance(row, Run) else row, catalog)
        for what, (place, count) in skipped.items():
            intake.skip(place, what, count)
        for problem in errors:
            if isinstance(problem, SourceError):
                yield problem
            else:
                intake.on_error(problem)
        if not self.prices.is_prepared and any(run.has_ids for run in ours):
            self.prices.prepare()

    def result(self, errors: list[LineError | SourceError]) -> _WorkerResult:
        """Return what has been read, for another to take in."""
        return _WorkerResult(self._rows, errors, self._runs.intake.skipped)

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
        if self.undated:
            message = f"left {counted(self.undated, 'run')} without any time out of the period"
            warnings.warn(message, StreamWarning, stacklevel=2)
        return settled

    @property
    def all_ended(self) -> bool:
        return self._runs.all_ended

    def so_far(self) -> dict[Run, Account]:
        """Settle the runs as if the input ended here."""
        period = self._period
        every = counted_once(accounts(self._runs, period, self.prices), period)
        found = {run: account for run, account in every.items() if account.falls_in(period)}
        left_out = (account for run, account in every.items() if run not in found)
        self.undated = sum(not (each.started or each.is_itemised) for each in left_out)
        return found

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

    def outcomes(self) -> Counter[Outcome]:
        rows, accounts = self._shown, self._accounts
        return Counter(accounts[r].end.outcome if isinstance(r, Run) else r.outcome for r in rows)

    def total(self) -> Figures:
        parts = (self._accounts[r].totals if isinstance(r, Run) else NOTHING for r in self._shown)
        return Figures(**stated_figures(Sum(parts).totals))

    def report(self, by: Sequence[By]) -> UsageReport:
        sums: dict[Keys, Sum] = defaultdict(Sum)
        outcomes: dict[Keys, Counter[Outcome]] = defaultdict(Counter)
        for run in (row for row in self._shown if isinstance(row, Run)):
            account = self._accounts[run]
            for keys, totals in Shares(by, run.catalog, account, self._period):
                sums[keys].add(totals)
                outcomes[keys][account.end.outcome] += 1

        def place(keys: Keys) -> list[tuple[object, ...]]:
            """The busiest tools come first, and what has no key last."""
            calls = sums[keys].totals.figures.get("tool_calls", 0)
            named = zip(by, keys, strict=True)
            return [(-calls if name == "tool" else 0, key is None, key) for name, key in named]

        groups = [
            _group(
                dict(zip(by, keys, strict=True)), outcomes[keys], stated_figures(sums[keys].totals)
            )
            for keys in sorted(sums, key=place)
        ]
        return UsageReport(groups, _group({}, self.outcomes(), vars(total(groups))))

    def rows(self, table: Table) -> Iterator["RunSummary | RequestRow | CallRow"]:
        from runwire.agents.usage.rows import RowOfRun, call_rows, request_rows

        if table == "runs":
            yield from self.finish()
            return
        for run in (row for row in self._shown if isinstance(row, Run)):
            account = self._accounts[run]
            own = RowOfRun(path=account.leg.path, catalog=self._rows[run], run_id=run.id)
            yield from (request_rows if table == "requests" else call_rows)(own, account)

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


def _read_together(
    catalog: workers.CatalogReference, keeps_calls: bool, limit: int, files: Sequence[Source]
) -> _WorkerResult:
    """Read some files in a worker. Only the parent sees all, and so can settle runs."""
    errors: list[LineError | SourceError] = []
    own = Summarizer(
        workers.catalog_at(catalog), errors.append, keeps_calls=keeps_calls, max_line_bytes=limit
    )
    for failure in own.add_all(files):
        errors.append(failure)
    return own.result(errors)


def _read_each(
    limit: int, files: Sequence[Source]
) -> list[tuple[bytes, list[LineError | SourceError]]]:
    """Return the result of each file in the form for the cache, and its errors."""
    import pickle

    found = []
    for file in files:
        # What is kept must serve any later job, and so has a stream's calls.
        result = _read_together(None, True, limit, [file])
        for leg in (leg for row in result.rows if isinstance(row, Run) for leg in row.legs):
            for call in leg.ledger.calls.values():
                call.tool = call.tool and (shown_tool(call.tool) or "")
        found.append((pickle.dumps(result._replace(errors=[])), result.errors))
    return found


def _group(
    keys: dict[str, str | None], outcomes: Counter[Outcome], figures: dict[str, Any]
) -> Group:
    is_known = any(keys.values())
    return Group(
        key=" / ".join(key or "-" for key in keys.values()) if is_known else None,
        runs=outcomes.total(),
        keys=keys,
        outcomes={outcome: outcomes[outcome] for outcome in get_args(Outcome)},
        **figures,
    )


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
