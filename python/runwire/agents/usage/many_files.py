"""Reads many files into the ledger: in workers where there are some, and through the cache."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from sys import intern
from typing import TYPE_CHECKING, TypeAlias

from msgspec import Struct, msgpack

from runwire import workers
from runwire.agents.reading.ledger import Leg
from runwire.agents.reading.streams import StreamReader
from runwire.agents.usage.groups import shown_tool
from runwire.agents.usage.prices import Prices
from runwire.errors import LineError, SourceError
from runwire.input import logs, sources
from runwire.input.sources import Source

if TYPE_CHECKING:
    from concurrent.futures import Executor

_Errors: TypeAlias = list[LineError | SourceError]


class _FileResult(Struct, array_like=True):
    """What one file adds to the ledger. It has no text by default, and never the file's path."""

    legs: list[Leg]
    skipped: dict[str, tuple[int, int]]
    """For each sort of line, the first and their number."""


_encode, _decode = msgpack.Encoder().encode, msgpack.Decoder(_FileResult).decode


def _unpacked(packed: bytes) -> _FileResult:
    """All rows are kept to the end, so they share the few names that they repeat."""
    result = _decode(packed)
    for leg in result.legs:
        leg.catalog, leg.project = intern(leg.catalog), leg.project and intern(leg.project)
        for request in leg.requests:
            request.model = request.model and intern(request.model)
        for call in leg.calls:
            call.tool = call.tool and intern(call.tool)
    return result


def read_files(
    reader: StreamReader,
    files: Sequence[Source],
    executor: "Executor | None" = None,
    on_progress: Callable[[int], None] | None = None,
    *,
    uses_cache: bool = False,
) -> Iterator[SourceError]:
    """Add files, and yield the error of each that cannot be read."""
    are_shareable = all(map(workers.is_shareable, files))
    paths = list(map(sources.name_of, files))
    uses_cache = uses_cache and not (reader.catalog or reader.keeps_content)
    uses_cache = uses_cache and any(map(logs.home_of, paths))
    if are_shareable and (executor or uses_cache):
        for path, result, errors in _results(reader, paths, executor, on_progress, uses_cache):
            _take(reader, path, result)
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
) -> Iterator[tuple[str, _FileResult, _Errors]]:
    """Yield a result for each file, in order."""
    from runwire.agents.usage.cache import LogCache

    cache = LogCache(paths if uses_cache else [], reader.max_line_bytes, _unpacked)
    # A result serves once, as its legs become part of a run, and a file can be found twice.
    kept = [(path, cache.results.pop(path, None)) for path in paths]
    unread = [path for path, result in kept if result is None]
    catalog = workers.reference_to(reader.catalog)
    task = partial(_read_each, catalog, reader.max_line_bytes, reader.keeps_content)
    fresh = chain.from_iterable(workers.in_groups(executor, task, unread, on_progress))
    list_prices = Prices()
    for path, result in kept:
        errors: _Errors = []
        if result is None:
            packed, errors = next(fresh)
            result = _unpacked(packed)
            for leg in result.legs:  # Now, while the workers are busy, and for the cache to keep.
                list_prices.price(leg.requests)
            if uses_cache and not errors:
                cache.put(path, _encode(result))
        yield path, result, errors
    cache.save()


def _take(reader: StreamReader, path: str, result: _FileResult) -> None:
    for leg in result.legs:
        leg.path = path
    reader.adopt(result.legs)
    for what, (line, count) in result.skipped.items():
        reader.intake.skip(path, line, what, count)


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
        legs, skipped = reader.hand_over(), reader.intake.skipped
        for leg in legs:
            leg.path = ""  # It need not be UTF-8.
            for call in leg.calls:
                call.tool = call.tool and (shown_tool(call.tool) or "")
        lines = {what: (line, count) for what, (_, line, count) in skipped.items()}
        found.append((_encode(_FileResult(legs, lines)), errors.copy()))
        errors.clear()
        skipped.clear()
    return found
