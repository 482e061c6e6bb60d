"""Reads a file as it grows, and goes on with the file that takes its name, as `tail -F` does.

A log is rotated by renaming it and making a new one. Its writer goes on with the old file until it
is told to reopen, so the old one is left only once the new one has content.
"""

import io
import os
import stat
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress

_POLL_SECONDS = 0.1
_PATIENCE_SECONDS = 2
"""How long a deleted file may take to come back."""
_WITNESS_BYTES = 1 << 14


def can_grow(file: io.BufferedIOBase) -> bool:
    try:
        return stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    except OSError:  # It is only in memory.
        return False


def follow(file: io.BufferedIOBase, path: str | None, size: int) -> Iterator[Iterator[bytes]]:
    """Yield the chunks of a file, then of each that takes its path. An empty one is a pause.

    Raises OSError if what was read has changed, or if the file is gone for good.
    """
    first = io.FileIO(file.fileno(), closefd=False)
    with closing(_Rotation(first, path)) as rotation:
        yield _chunks(first, file.tell(), size, rotation)
        while True:
            yield _chunks(rotation.advance(), 0, size, rotation)


class _Rotation:
    """The file that is being read, and those that have had its path since."""

    def __init__(self, file: io.FileIO, path: str | None) -> None:
        self._files = deque([file])
        self._path = path and os.path.abspath(path)  # noqa: PTH100
        self._last_seen = time.monotonic()

    def has_moved_on(self) -> bool:
        """Tell whether the writer has gone on to another file."""
        with suppress(FileNotFoundError):
            if self._path and self._is_new(os.stat(self._path)):  # noqa: PTH116
                self._files.append(io.FileIO(self._path))  # At once, as it too may be renamed.
        return any(os.fstat(later.fileno()).st_size for later in list(self._files)[1:])

    def refuse_deleted(self) -> None:
        if os.fstat(self._files[-1].fileno()).st_nlink:
            self._last_seen = time.monotonic()
        elif time.monotonic() - self._last_seen > _PATIENCE_SECONDS:
            raise OSError("the file was deleted while it was being followed")

    def advance(self) -> io.FileIO:
        self._files.popleft().close()
        return self._files[0]

    def close(self) -> None:
        for file in self._files:
            file.close()

    def _is_new(self, found: os.stat_result) -> bool:
        is_open = any(os.path.samestat(found, os.fstat(file.fileno())) for file in self._files)
        return stat.S_ISREG(found.st_mode) and not is_open


def _chunks(file: io.FileIO, start: int, size: int, rotation: _Rotation) -> Iterator[bytes]:
    # Its size cannot show that a file was emptied and refilled, so both ends are read again.
    head = tail = b""
    end, is_last_look = start, False
    while True:
        has_moved_on = rotation.has_moved_on()
        chunk = _read_at(file, end, size)
        if (
            _read_at(file, start, len(head)) + _read_at(file, end - len(tail), len(tail))
            != head + tail
        ):
            raise OSError("the file shrank or was rewritten while it was being followed")
        if chunk:
            head += chunk[: _WITNESS_BYTES - len(head)]
            tail = (tail + chunk)[-_WITNESS_BYTES:]
            end, is_last_look = end + len(chunk), False
            yield chunk
            continue
        if is_last_look:
            return
        is_last_look = has_moved_on  # Another of its writers may be a moment behind.
        if not has_moved_on:
            yield b""
            rotation.refuse_deleted()
        time.sleep(_POLL_SECONDS)


def _read_at(file: io.FileIO, offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(size)
