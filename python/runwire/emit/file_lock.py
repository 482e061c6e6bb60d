"""Keeps a second writer away from a file, but no reader."""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path

from runwire.errors import SinkError
from runwire.paths import resolved


def lock(file: io.FileIO, path: Path) -> Callable[[], None]:
    """Lock an open file until its process ends, or the function that this returns is called."""
    import filelock  # Slow to import, and no other sink needs it.

    refusal = SinkError(f"{path}: another writer has this file open")
    if filelock.has_fcntl:
        if not filelock.lock_descriptor(file.fileno(), blocking=False):
            raise refusal
        return partial(filelock.unlock_descriptor, file.fileno())

    # On Windows a lock keeps readers out too, so it goes on a file beside this one.
    beside = filelock.FileLock(f"{resolved(path)}.lock", blocking=False, thread_local=False)
    try:
        beside.acquire()
    except filelock.Timeout:
        raise refusal from None
    return beside.release
