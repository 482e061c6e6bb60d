"""Validates many files, in this process or on any executor, with the same result."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from runwire import workers
from runwire.catalog import Catalog, CatalogLike, load_catalog
from runwire.errors import SourceError
from runwire.input import folders, sources
from runwire.input.sources import Source
from runwire.validation.findings import Report
from runwire.validation.options import Options
from runwire.validation.streams import check_stream

if TYPE_CHECKING:
    from concurrent.futures import Executor

Result: TypeAlias = Report | SourceError


def validate_many(
    paths: Iterable[str | os.PathLike[str]],
    catalog: CatalogLike | None = None,
    *,
    options: Options | None = None,
    executor: "Executor | None" = None,
    on_progress: Callable[[int], None] | None = None,
) -> Iterator[Result]:
    """Yield a report for each file, in order, or the error that kept it from being read.

    An executor's workers open the files and the catalog themselves, by the same paths.
    """
    options = options or Options()
    loaded = None if catalog is None else load_catalog(catalog)
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    files = folders.expand(given, loaded)
    if executor is None or (
        len(files) == 1 and sources.size_of(files[0]) >= workers.PARALLEL_BYTES
    ):
        yield from _check_each(files, loaded, options, on_progress, executor)
        return
    task = partial(_check_task, workers.reference_to(loaded), options)
    for results in workers.in_groups(executor, task, files, on_progress):
        yield from results


def _check_task(
    catalog: workers.CatalogReference, options: Options, files: list[Source]
) -> list[Result]:
    return list(_check_each(files, workers.catalog_at(catalog), options, None, None))


def _check_each(
    files: Sequence[Source],
    catalog: Catalog | None,
    options: Options,
    on_progress: Callable[[int], None] | None,
    executor: "Executor | None",
) -> Iterator[Result]:
    for file in files:
        try:
            yield check_stream(file, catalog, options, on_progress, executor)
        except SourceError as error:
            yield error
