"""Reads many files into the ledger: in workers where there are some, and through the cache."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, TypeAlias

from runwire import workers
from runwire.agents.reading.streams import StreamReader
from runwire.agents.usage.file_results import FileResult, packed, unpacked
from runwire.agents.usage.prices import Prices
from runwire.errors import LineError, SourceError
from runwire.input import logs, sources
from runwire.input.sources import Source

if TYPE_CHECKING:
    from concurrent.futures import Executor

_Errors: TypeAlias = list[LineError | SourceError]


def read_files(
    reader: StreamReader,
    files: Sequence[Source],
    executor: "Executor | None" = None,
    on_progress: Callable[[int], None] | None = None,
    *,
    uses_cache: bool = False,
) -> Iterator[SourceError]:
    """Add files, and yield the error of each that cannot be read."""
    paths = list(map(sources.name_of, files))
    uses_cache = uses_cache and not (reader.catalog or reader.keeps_content)
    uses_cache = uses_cache and any(map(logs.home_of, paths))
    if (executor or uses_cache) and all(map(workers.is_shareable, files)):
        for path, result, errors in _results(reader, paths, executor, on_progress, uses_cache):
            result.add_to(reader, path)
            for error in errors:
                if isinstance(error, SourceError):
                    yield error
                else:
                    reader.intake.on_error(error)
        return
    for file in files:
        try:
            reader.add(file, on_progress)
        except SourceError as error:
            yield error


def _results(
    reader: StreamReader,
    paths: list[str],
    executor: "Executor | None",
    on_progress: Callable[[int], None] | None,
    uses_cache: bool,
) -> Iterator[tuple[str, FileResult, _Errors]]:
    """Yield a result for each file, in order."""
    from runwire.agents.usage.cache import LogCache

    cache = LogCache(paths if uses_cache else [], reader.max_line_bytes, unpacked)
    # A result serves once, as its legs become part of a run, and a file can be found twice.
    kept = [cache.results.pop(path, None) for path in paths]
    unread = [path for path, result in zip(paths, kept, strict=True) if result is None]
    catalog = workers.reference_to(reader.catalog)
    task = partial(_read_each, catalog, reader.max_line_bytes, reader.keeps_content)
    fresh = chain.from_iterable(workers.in_groups(executor, task, unread, on_progress))
    list_prices = Prices()
    for path, result in zip(paths, kept, strict=True):
        errors: _Errors = []
        if result is None:
            content, errors = next(fresh)
            result = unpacked(content)
            for leg in result.legs:  # Now, while the workers are busy, and for the cache to keep.
                list_prices.price(leg.requests)
            if uses_cache and not errors:
                cache.put(path, packed(result))
        yield path, result, errors
    cache.save()


def _read_each(
    catalog: workers.CatalogReference, limit: int, keeps_content: bool, files: Sequence[Source]
) -> list[tuple[bytes, _Errors]]:
    """Read some files in a worker. Only the parent sees all, and so can settle runs."""
    errors: _Errors = []
    reader = StreamReader(workers.catalog_at(catalog), errors.append, max_line_bytes=limit)
    if keeps_content:
        reader.keep_content()
    found = []
    for file in files:
        try:
            reader.add(file)
        except SourceError as error:
            errors.append(error)
        found.append((packed(FileResult.taken_from(reader)), errors.copy()))
        errors.clear()
    return found
