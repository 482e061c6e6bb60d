"""Opens the file of an `--out` or a `--save`, so that nothing of the user's is lost.

| The path leads to                   | What happens                                            |
|-------------------------------------|---------------------------------------------------------|
| An input                            | Refused                                                 |
| An open descriptor, or `-`          | Written to as it is, so `>>` still appends              |
| A device or a named pipe            | Written to as it is                                     |
| A file that another writer has open | Refused                                                 |
| A stream that runwire did not make  | Refused, unless forced, or the new content begins so    |
| Any other file, or none             | Replaced once whole or, for live input, written at once |

The files hold a stream's text, so only their owner may read them.
"""

import io
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from runwire import file_lock
from runwire.errors import RunwireError
from runwire.input.folders import has_events
from runwire.input.sources import STDIN
from runwire.paths import resolved
from runwire.replacing import replacement
from runwire_cli.signals import exiting_on_sigterm

STDOUT = Path("-")
_PRIVATE = 0o600
_BUFFER_BYTES = 1 << 16


class Output:
    """An open output, whose errors name it."""

    def __init__(self, path: Path, file: BinaryIO, is_live: bool) -> None:
        self._path, self._file, self._is_live = path, file, is_live

    def write(self, pieces: Iterable[bytes]) -> None:
        try:
            if self._is_live:
                for piece in pieces:
                    self._file.write(piece)
                    self._file.flush()
            else:
                self._file.writelines(pieces)
                self._file.flush()
        except OSError as error:
            name = "standard output" if self._path == STDOUT else os.fspath(self._path)
            raise OSError(error.errno, error.strerror, name) from None


class _OutputInPlace(Output):
    """Keeps the old content until there is new content, as the input may yet be refused."""

    def __init__(self, path: Path, file: BinaryIO, lock: ExitStack) -> None:
        super().__init__(path, file, is_live=True)
        self._lock = lock
        self._has_begun = False

    def write(self, pieces: Iterable[bytes]) -> None:
        for piece in pieces:
            self.begin()
            super().write([piece])

    def begin(self) -> None:
        if self._has_begun:
            return
        self._has_begun = True
        if self._path.stat().st_size:
            # Not truncated, as the pipe may come from this very file: `cat x | runwire ... x`.
            real = resolved(self._path)
            self._lock.close()
            real.unlink()
            self._file = self._lock.enter_context(_locked(self._path))
        self._path.chmod(_PRIVATE)


class _OutputThatExtends(Output):
    """Replaces a stream only by one that begins with it, as when a conversion is run again."""

    def __init__(self, path: Path, file: BinaryIO, old: BinaryIO) -> None:
        super().__init__(path, file, is_live=False)
        self._old = old

    def write(self, pieces: Iterable[bytes]) -> None:
        super().write(map(self._compared, pieces))

    def refuse_remainder(self) -> None:
        if self._old.read(1):
            raise _not_ours(self._path)

    def _compared(self, piece: bytes) -> bytes:
        if not piece.startswith(self._old.read(len(piece))):
            raise _not_ours(self._path)
        return piece


@contextmanager
def open_output(
    path: Path,
    inputs: Sequence[str],
    *,
    is_live: bool,
    force: bool,
    is_ours: Callable[[Path], bool] = lambda _: False,
) -> Iterator[Output]:
    """`is_live` says that the input cannot be read again. `is_ours` knows an earlier output."""
    descriptor = descriptor_of(path)
    _refuse_input(path, descriptor, inputs)
    if descriptor is not None or (path.exists() and not path.is_file()):
        target = path if descriptor is None else os.dup(descriptor)
        with open(target, "wb", _BUFFER_BYTES) as device:  # noqa: PTH123
            yield Output(path, device, is_live)
        return

    with exiting_on_sigterm(), ExitStack() as lock:
        file = lock.enter_context(_locked(path))
        is_precious = not force and not is_ours(path) and has_events(os.fspath(path))
        if is_live and is_precious:
            raise _not_ours(path)
        if is_live:
            in_place = _OutputInPlace(path, file, lock)
            yield in_place
            in_place.begin()
            return
        with replacement(resolved(path), _PRIVATE) as new:
            if is_precious:
                extending = _OutputThatExtends(path, new, old=file)
                yield extending
                extending.refuse_remainder()
            else:
                yield Output(path, new, is_live)
            if not file_lock.HAS_ADVISORY_LOCKS:
                file.close()  # Windows replaces no open file.


def descriptor_of(path: Path) -> int | None:
    """Return the open descriptor that a path names, as `/dev/stdout` and `/dev/fd/3` do."""
    if path == STDOUT:
        return sys.stdout.fileno()
    if not path.exists():
        return None
    if path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
        return int(path.name)
    for descriptor in (sys.stdout.fileno(), sys.stderr.fileno()):
        if os.path.samestat(path.stat(), os.fstat(descriptor)):
            return descriptor
    return None


def _refuse_input(path: Path, descriptor: int | None, inputs: Sequence[str]) -> None:
    if descriptor is None and not path.exists():
        return
    target = path.stat() if descriptor is None else os.fstat(descriptor)
    if not stat.S_ISREG(target.st_mode):
        return
    for file in inputs:
        source = os.fstat(0) if file == STDIN else Path(file).stat()
        if os.path.samestat(source, target):
            name = "standard output" if path == STDOUT else path
            raise RunwireError(f"{name}: is the input; write to another file")


@contextmanager
def _locked(path: Path) -> Iterator[BinaryIO]:
    """Open a file as its only writer. One that is made for this goes again if it stays empty."""
    real = resolved(path)
    if not real.parent.is_dir():
        raise RunwireError(f"{path.parent}: no such folder")
    is_new = not real.exists()
    with ExitStack() as stack:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0), _PRIVATE)
        file = stack.enter_context(io.BufferedRandom(io.FileIO(descriptor, "r+")))
        stack.callback(file_lock.lock(descriptor, path))
        if not os.path.samestat(os.fstat(descriptor), real.stat()):  # Replaced a moment ago.
            raise file_lock.taken(path)
        try:
            yield file
        except BaseException:
            if is_new and not real.stat().st_size:
                real.unlink()
            raise


def _not_ours(path: Path) -> RunwireError:
    return RunwireError(
        f"{path}: holds a stream that runwire did not make; "
        "name another file, or replace it with --force"
    )
