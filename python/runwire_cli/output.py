"""Writes files that hold a stream's text, which only their owner may read."""

import io
import os
import stat
import sys
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from runwire.errors import RunwireError
from runwire.input.sources import STDIN
from runwire.paths import resolved
from runwire.replacing import replace_all


def refuse_own_input(files: list[str], out: Path | None) -> None:
    if out is not None and not out.is_file():
        return
    target = out.stat() if out else os.fstat(sys.stdout.fileno())
    for file in files:
        source = os.fstat(sys.stdin.fileno()) if file == STDIN else Path(file).stat()
        if stat.S_ISREG(target.st_mode) and os.path.samestat(source, target):
            raise RunwireError(f"{out or 'standard output'}: is the input; write to another file")


def write_privately(out: Path, lines: Iterable[bytes]) -> None:
    """Replace a file once its new content is whole."""
    if out.exists() and not out.is_file():
        with out.open("wb") as device:
            device.writelines(lines)
        return
    out = resolved(out)
    if not out.parent.is_dir():
        raise RunwireError(f"{out.parent}: no such folder")
    replace_all({out: lines}, mode=0o600)


class Tee(io.RawIOBase):
    """Reads a file, and at once writes the same bytes to another, if there is one."""

    def __init__(self, source: io.FileIO, copy: Path | None, name: str = "") -> None:
        self.name, self._source = name, source
        self._lock = threading.Lock()
        self._copy = copy and open(copy, "wb", opener=_open_privately)  # noqa: SIM115

    def readable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._source.fileno()

    def readinto(self, buffer: Any) -> int:
        with self._lock:
            size = self._source.readinto(buffer) or 0
            try:
                if self._copy:
                    self._copy.write(buffer[:size])
                    self._copy.flush()
            except OSError as error:
                copy, self._copy = self._copy, None
                raise RunwireError(f"{copy and copy.name}: {error.strerror}") from None
            return size

    def drain(self) -> None:
        buffer = bytearray(1 << 16)
        while self.readinto(buffer):
            pass


def _open_privately(path: str, flags: int) -> int:
    descriptor = os.open(path, flags, 0o600)
    if stat.S_ISREG(os.fstat(descriptor).st_mode):
        Path(path).chmod(0o600)
    return descriptor
