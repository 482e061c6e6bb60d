"""Reads many files into the ledger: in workers where there are some, and through the cache."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, TypeAlias, cast

from runwire import workers
from runwire.agents.reading.streams import StreamReader
from runwire.agents.usage.file_results import FileResult, packed, unpacked
from runwire.agents.usage.prices import Prices
from runwire.errors import LineError, SourceError
from runwire.input.logs import home_of
from runwire.input.sources import Source

if TYPE_CHECKING:
    from concurrent.futures import Executor

_Errors: TypeAlias = list[LineError | SourceError]
ExecutorFor: TypeAlias = "Callable[[Sequence[Source]], AbstractContextManager[Executor | None]]"
"""Is given the files that have to be read. Those in the cache need no workers."""


def read_files(
    reader: StreamReader,
    files: Sequence[Source],
    executor_for: ExecutorFor = lambda _: nullcontext(),
    on_progress: Callable[[int], None] | None = None,
    *,
    uses_cache: bool = False,
) -> Generator[SourceError, None, None]:
    """Add files, and yield the error of each that cannot be read."""
    if not all(map(workers.is_shareable, files)):
        yield from _read_here(reader, files, on_progress)
        return
    paths, cache = list(map(os.fspath, cast(Sequence[str], files))), None
    if uses_cache and not (reader.catalog or reader.keeps_content) and any(map(home_of, paths)):
        from runwire.agents.usage.cache import LogCache

        cache = LogCache(paths, reader.max_line_bytes, unpacked)
    # A result serves once, as its legs become part of a run, and a file can be found twice.
    kept = [cache.results.pop(path, None) if cache else None for path in paths]
    unread = [path for path, result in zip(paths, kept, strict=True) if result is None]
    with executor_for(unread) as executor:
        if not (executor or cache):
            yield from _read_here(reader, paths, on_progress)
            return
        catalog = workers.reference_to(reader.catalog)
        task = partial(_read_each, catalog, reader.max_line_bytes, reader.keeps_content)
        fresh = chain.from_iterable(workers.in_groups(executor, task, unread, on_progress))
        for path, result in zip(paths, kept, strict=True):
            if result:
                result.add_to(reader, path)
                continue
            content, errors = next(fresh)
            unpacked(content).add_to(reader, path)
            if errors:
                yield from _report(reader, errors)
            elif cache:
                cache.put(path, content)
    if cache:
        cache.save()


def _read_here(
    reader: StreamReader, files: Sequence[Source], on_progress: Callable[[int], None] | None
) -> Iterator[SourceError]:
    for file in files:
        try:
            reader.add(file, on_progress)
        except SourceError as error:
            yield error


def _report(reader: StreamReader, errors: _Errors) -> Iterator[SourceError]:
    for error in errors:
        if isinstance(error, SourceError):
            yield error
        else:
            reader.intake.on_error(error)


def _read_each(
    catalog: workers.CatalogReference, limit: int, keeps_content: bool, files: Sequence[Source]
) -> list[tuple[bytes, _Errors]]:
    """Read some files in a worker. Only the parent sees all, and so can settle runs."""
    errors: _Errors = []
    reader = StreamReader(workers.catalog_at(catalog), errors.append, max_line_bytes=limit)
    if keeps_content:
        reader.keep_content()
    found, list_prices = [], Prices()
    for file in files:
        errors += _read_here(reader, [file], None)
        found.append((packed(FileResult.taken_from(reader, list_prices)), errors.copy()))
        errors.clear()
    return found
