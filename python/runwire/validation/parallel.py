"""Validates many files, in this process or on any executor, with the same result."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeAlias

from runwire.catalog import CatalogLike, load_catalog
from runwire.catalog.files import Location
from runwire.catalog.loader import load
from runwire.errors import RunwireError, SourceError
from runwire.input import sources
from runwire.input.sources import Source
from runwire.validation.findings import Report
from runwire.validation.options import Options
from runwire.validation.streams import check_stream

if TYPE_CHECKING:
    from concurrent.futures import Executor

Result: TypeAlias = Report | SourceError

PARALLEL_BYTES = 16 << 20
"""Below this much input, starting workers costs more than it saves."""
_TASK_BYTES = 4 << 20
_TASK_FILES = 128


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
    files = sources.expand([paths] if isinstance(paths, str | os.PathLike) else paths)
    if executor is None:
        yield from _check_each(files, loaded, options, on_progress)
        return
    reference: str | Location | None = None
    if loaded:
        absolute = loaded.location._replace(folder=loaded.folder.absolute())
        reference = loaded.name if loaded.is_built_in else absolute
    tasks = [
        (executor.submit(_check_task, group, reference, options), size)
        for group, size in _groups(files)
    ]
    try:
        while tasks:
            future, size = tasks.pop(0)
            yield from future.result()
            if on_progress:
                on_progress(size)
    except GeneratorExit:
        # Not on Ctrl+C too: a process pool whose workers are then killed trips over cancelled
        # futures, and prints a traceback.
        for future, _ in tasks:
            future.cancel()
        raise


def _groups(files: list[Source]) -> Iterator[tuple[list[Source], int]]:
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


def _check_task(
    files: list[Source], catalog: str | Location | None, options: Options
) -> list[Result]:
    # The parent has shown the catalog's warnings already.
    loaded = load(catalog)[0] if isinstance(catalog, Location) else catalog
    return list(_check_each(files, loaded, options, None))


def _check_each(
    files: list[Source],
    catalog: CatalogLike | None,
    options: Options,
    on_progress: Callable[[int], None] | None,
) -> Iterator[Result]:
    loaded = None if catalog is None else load_catalog(catalog)
    for file in files:
        try:
            yield check_stream(file, loaded, options, on_progress)
        except SourceError as error:
            yield error


@contextmanager
def local_workers(files: Sequence[Source], jobs: int | None) -> Iterator["Executor | None"]:
    """Give a pool of processes for these files, or None where one process does better."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    jobs = min(jobs or cores or 1, len(files))
    if sys.platform == "win32":
        jobs = min(jobs, 61)  # It cannot wait for more.
    if jobs < 2 or not _is_large(files) or not all(map(_is_shareable, files)):
        yield None
        return

    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import active_children

    others = set(active_children())
    pool = ProcessPoolExecutor(jobs, initializer=_bind_to_parent)
    try:
        yield pool
    except BrokenProcessPool:
        raise RunwireError("a worker died, perhaps for want of memory; try --jobs 1") from None
    except BaseException:
        for worker in set(active_children()) - others:
            worker.kill()  # Or it would first finish a file of any size.
        raise
    finally:
        pool.shutdown()


def _is_large(files: Sequence[Source]) -> bool:
    total = 0
    return any((total := total + sources.size_of(file)) >= PARALLEL_BYTES for file in files)


def _is_shareable(file: Any) -> bool:
    """A worker cannot read the parent's standard input or pipes. A missing file does no harm."""
    return file != sources.STDIN and not os.fspath(file).startswith(("/dev/", "/proc/"))


def _bind_to_parent() -> None:
    from multiprocessing import parent_process

    def exit_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
