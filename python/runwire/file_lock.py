"""Keeps a second writer away from a file, but no reader."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from runwire.errors import SinkError
from runwire.paths import resolved

HAS_ADVISORY_LOCKS = sys.platform != "win32"


def lock(descriptor: int, path: Path) -> Callable[[], None]:
    """Lock an open file until its process ends, or the function that this returns is called."""
    if HAS_ADVISORY_LOCKS:
        import fcntl

        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise taken(path) from None
        return partial(fcntl.flock, descriptor, fcntl.LOCK_UN)

    import filelock

    # On Windows a lock keeps readers out too, so it goes on a file beside this one.
    beside = filelock.FileLock(f"{resolved(path)}.lock", blocking=False, thread_local=False)
    try:
        beside.acquire()
    except filelock.Timeout:
        raise taken(path) from None
    return beside.release


def taken(path: Path) -> SinkError:
    return SinkError(f"{path}: another writer has this file open")
