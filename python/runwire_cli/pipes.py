"""Reads input that cannot be read again, so that none of it is lost when a command is stopped."""

import io
import os
import select
import stat
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from runwire.errors import RunwireError
from runwire.input.following import MOST_ROTATED
from runwire.input.sources import STDIN, Source, name_of
from runwire_cli.output import Output, open_output
from runwire_cli.signals import StopRequest, stop_requests

_POLL_SECONDS = 0.1
_PIPE_BYTES = 1 << 20
"""The most that a pipe holds."""


def write_from(
    files: Sequence[str],
    produce: Callable[[Sequence[Source]], Iterable[bytes]],
    out: Path,
    *,
    force: bool,
    is_ours: Callable[[Path], bool],
) -> StopRequest:
    """Write what is made of some files. If one is a pipe, a signal only ends the input."""
    pipes = set(filter(_is_pipe, files))
    with ExitStack() as stack:
        output = stack.enter_context(
            open_output(out, files, is_live=bool(pipes), force=force, is_ours=is_ours)
        )
        stop = stack.enter_context(stop_requests()) if pipes else StopRequest()
        sources: list[Source] = [
            stack.enter_context(io.BufferedReader(_Stoppable(file, stop)))
            if file in pipes
            else file
            for file in files
        ]
        output.write(produce(sources))
    return stop


def _is_pipe(file: str) -> bool:
    """A terminal or a socket counts as one too."""
    if file == STDIN and sys.stdin is None:
        return False
    with suppress(OSError):  # Whoever opens it will say what is wrong.
        return not stat.S_ISREG(os.stat(0 if file == STDIN else file).st_mode)  # noqa: PTH116
    return False


class _Stoppable(io.RawIOBase):
    """A pipe that ends when a stop is due, after what it holds then."""

    def __init__(self, file: str, stop: StopRequest) -> None:
        self.name, self._stop = name_of(file), stop
        self._left_after_stop = _PIPE_BYTES
        if file == STDIN:
            self._pipe = io.FileIO(0, closefd=False)
        else:
            self._pipe = io.FileIO(file, opener=_open_without_waiting)

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._pipe.fileno()

    def close(self) -> None:
        self._pipe.close()
        super().close()

    def readinto(self, buffer: Any) -> int:
        while self._left_after_stop > 0:
            is_due = self._stop.is_due
            has_data = self._has_data(0 if is_due else _POLL_SECONDS)
            size = self._pipe.readinto(buffer) if has_data else None
            if size is not None:
                self._left_after_stop -= size if is_due else 0
                return size
            if is_due:
                self._left_after_stop = 0
        return 0

    def _has_data(self, timeout: float) -> bool:
        if sys.platform == "win32":  # It cannot wait on a pipe, and Ctrl+C ends the writer.
            return True
        return bool(select.select([self._pipe], [], [], timeout)[0])


def _open_without_waiting(path: str, flags: int) -> int:
    """A named pipe would not open until it has a writer."""
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


class Tee(io.RawIOBase):
    """Reads a file, and at once writes the same bytes to an output, if there is one."""

    def __init__(self, source: io.FileIO, copy: Output | None, name: str = "") -> None:
        self.name, self._source, self._copy = name, source, copy
        self._lock = threading.Lock()

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._source.fileno()

    def readinto(self, buffer: Any) -> int:
        with self._lock:
            size = self._source.readinto(buffer) or 0
            try:
                if self._copy and size:
                    self._copy.write([bytes(buffer[:size])])
            except OSError as error:  # As an OSError, it would be blamed on the input.
                self._copy = None
                raise RunwireError(f"{error.filename}: {error.strerror}") from None
            return size

    def drain(self) -> None:
        buffer = bytearray(1 << 16)
        while self.readinto(buffer):
            pass


class FollowingCopy:
    """Copies a growing file, and each that takes its name."""

    def __init__(self, path: str, copy: Output) -> None:
        self._path, self._copy = path, copy
        self._files = [Tee(io.FileIO(path), copy)]

    def catch_up(self) -> None:
        with suppress(FileNotFoundError):
            if not os.path.samestat(Path(self._path).stat(), os.fstat(self._files[-1].fileno())):
                self._files.append(Tee(io.FileIO(self._path), self._copy))
        del self._files[: -MOST_ROTATED - 1]
        for file in self._files:
            file.drain()
