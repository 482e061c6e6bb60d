"""`summary` from Python: runs, groups and rows."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from datetime import tzinfo
from typing import TYPE_CHECKING, Any, get_args

from runwire.agents.reading.streams import StreamReader
from runwire.agents.usage.groups import By, checked, units_in
from runwire.agents.usage.many_files import read_files
from runwire.agents.usage.periods import Period, When
from runwire.agents.usage.prices import prices_of
from runwire.agents.usage.results import RunSummary, UsageReport
from runwire.agents.usage.summary import Summary, Table
from runwire.catalog import CatalogLike
from runwire.errors import OnError, RunwireError
from runwire.input import folders
from runwire.input.blocks import MAX_LINE_BYTES
from runwire.input.sources import Sources

if TYPE_CHECKING:
    from concurrent.futures import Executor


def summarize(
    source: Sources | None = None,
    catalog: CatalogLike | None = None,
    *,
    on_error: OnError | None = None,
    local: bool = False,
    since: When = None,
    until: When = None,
    timezone: tzinfo | str | None = None,
    executor: "Executor | None" = None,
    max_line_bytes: int = MAX_LINE_BYTES,
    prices: str | os.PathLike[str] | None = None,
    model: str | None = None,
    cache: bool = True,
) -> list[RunSummary]:
    """Sum up each run of a stream, a folder, a list of paths or, with `local`, session logs.

    A damaged line raises `LineError`, unless `on_error` is given: then the rest is summed up.
    Noise between the events gives a `StreamWarning`. A stream without events is one incomplete run.

    - `since`, `until` and `timezone`: count only what falls within these days or times.
    - `prices`: a file of your own rates.
    - `model`: the model of a stream that names none.
    - `cache`: keep what is read from the logs of an agent's home for the next time.
    - `executor`: its workers open the files and the catalog themselves, by the same paths.
    """
    period, rates = Period(since, until, timezone), prices_of(prices, model)
    reader = StreamReader(catalog, on_error, max_line_bytes=max_line_bytes)
    _read(reader, source, local, executor, cache)
    return Summary(reader, rates, period).warn().runs()


def summarize_by(
    by: By | Sequence[By],
    source: Sources | None = None,
    catalog: CatalogLike | None = None,
    *,
    on_error: OnError | None = None,
    local: bool = False,
    since: When = None,
    until: When = None,
    timezone: tzinfo | str | None = None,
    executor: "Executor | None" = None,
    max_line_bytes: int = MAX_LINE_BYTES,
    prices: str | os.PathLike[str] | None = None,
    model: str | None = None,
    cache: bool = True,
) -> UsageReport:
    """Add up the same runs by day, week, month, model, project, agent, tool, outcome or several."""
    names = checked(by)
    period = Period(since, until, timezone, units=units_in(names))
    rates = prices_of(prices, model)
    reader = StreamReader(catalog, on_error, max_line_bytes=max_line_bytes)
    _read(reader, source, local, executor, cache)
    return Summary(reader, rates, period).warn().report(names)


def summarize_rows(
    table: Table,
    source: Sources | None = None,
    catalog: CatalogLike | None = None,
    *,
    on_error: OnError | None = None,
    local: bool = False,
    since: When = None,
    until: When = None,
    timezone: tzinfo | str | None = None,
    executor: "Executor | None" = None,
    max_line_bytes: int = MAX_LINE_BYTES,
    prices: str | os.PathLike[str] | None = None,
    model: str | None = None,
    cache: bool = True,
    content: bool = False,
) -> list[Any]:
    """Return a `RunSummary` for each of the same runs, or a `RequestRow` or `CallRow` for each.

    With `content`, each call is a `CallContentRow`, which has its command and its paths.
    """
    if content and table != "calls":
        raise RunwireError(f"content=True is for the rows of calls, not of {table!r}")
    if table not in get_args(Table):
        raise RunwireError(f"no rows of {table!r}; give one of {', '.join(get_args(Table))}")
    period, rates = Period(since, until, timezone), prices_of(prices, model)
    reader = StreamReader(catalog, on_error, max_line_bytes=max_line_bytes)
    if content:
        reader.keep_content()
    _read(reader, source, local, executor, cache)
    return [*Summary(reader, rates, period).warn().rows(table)]


def _read(
    reader: StreamReader,
    source: Sources | None,
    local: bool,
    executor: "Executor | None",
    cache: bool,
) -> None:
    if source is None and not local:
        raise RunwireError("no input: give a source, or local=True")
    files = [] if source is None else list(folders.streams_of(source, reader.catalog))
    files += folders.expand([], local=local)
    are_named = source is not None and files == folders.each_of(source)
    uses_cache = cache and not are_named
    for failure in read_files(
        reader, files, lambda _: nullcontext(executor), uses_cache=uses_cache
    ):
        raise failure
