"""Spreads work on files over an executor, and gives the results in the order of the files."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from runwire.catalog import Catalog, load_catalog
from runwire.catalog.loader import load
from runwire.documents.files import Location
from runwire.errors import RunwireError
from runwire.input import sources
from runwire.input.sources import Source

if TYPE_CHECKING:
    from concurrent.futures import Executor

T = TypeVar("T")
CatalogReference: TypeAlias = str | Location | None
"""What a worker loads a catalog by."""

PARALLEL_BYTES = 16 << 20
"""Below this much input, starting workers costs more than it saves."""
_TASK_BYTES = 4 << 20
_TASK_FILES = 128


def reference_to(catalog: Catalog | None) -> CatalogReference:
    if catalog is None:
        return None
    if catalog.is_built_in:
        return catalog.name
    return catalog.location._replace(folder=catalog.folder.absolute())


def catalog_at(reference: CatalogReference) -> Catalog | None:
    if isinstance(reference, Location):
        return load(reference)[0]  # The parent has shown its warnings already.
    return None if reference is None else load_catalog(reference)


def in_groups(
    executor: "Executor | None",
    task: Callable[[list[Source]], T],
    files: Sequence[Source],
    on_progress: Callable[[int], None] | None,
) -> Iterator[T]:
    """Run a task on each group of files. Without an executor, it runs here."""
    if executor is None:
        for group, size in _groups(files):
            yield task(group)
            if on_progress:
                on_progress(size)
        return
    tasks = deque((executor.submit(task, group), size) for group, size in _groups(files))
    try:
        while tasks:
            future, size = tasks.popleft()
            yield future.result()
            if on_progress:
                on_progress(size)
    finally:
        for future, _ in tasks:
            future.cancel()


def _groups(files: Sequence[Source]) -> Iterator[tuple[list[Source], int]]:
    """Bundle small files, so that a task is worth sending."""
    group: list[Source] = []
    size = 0
    for file in files:
        group.append(file)
        size += sources.size_of(file)
        if size >= _TASK_BYTES or len(group) >= _TASK_FILES:
            yield group, size
            group, size = [], 0
    if group:
        yield group, size


@contextmanager
def local_workers(
    files: Sequence[Source], jobs: int | None, *, splits_files: bool = False
) -> Iterator["Executor | None"]:
    """Give a pool of processes for these files, or None where one process does better."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    jobs = jobs or cores or 1
    if not splits_files:
        jobs = min(jobs, len(files))
    if sys.platform == "win32":
        jobs = min(jobs, 61)  # It cannot wait for more.
    if jobs < 2 or not _is_large(files) or not all(map(is_shareable, files)):
        yield None
        return

    from concurrent.futures.process import BrokenProcessPool

    from runwire.worker_pool import WorkerPool

    # With one file, the parent is as busy as a worker.
    pool = WorkerPool(jobs if len(files) > 1 else jobs - 1)
    try:
        yield pool
    except BrokenProcessPool:
        raise RunwireError("a worker died, perhaps for want of memory; try --jobs 1") from None
    except BaseException:
        pool.interrupt()  # Or each worker would first finish a file of any size.
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _is_large(files: Sequence[Source]) -> bool:
    total = 0
    for file in files:
        total += sources.size_of(file)
        if total >= PARALLEL_BYTES:
            return True
    return False


def is_shareable(file: Source) -> bool:
    """A worker cannot read the parent's standard input or pipes. A missing file does no harm."""
    path = sources.path_of(file)
    return path is not None and not path.startswith(("/dev/", "/proc/"))
