"""An append-only JSON Lines file that survives crashes, full disks and second writers."""

import codecs
import io
import os
import stat
import threading
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from runwire import file_lock
from runwire.emit import forks
from runwire.emit.interruptions import soon, this_thread
from runwire.emit.sequencer import Sequencer
from runwire.emit.sinks import Entry
from runwire.errors import SinkError
from runwire.input import syntax

_OTHER_ENCODINGS = (b"\x1f\x8b", b"\x28\xb5\x2f\xfd", codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class FileSink:
    """Appends to a file, which it creates for its owner alone and locks against other sinks.

    Each event is one unbuffered write. A terminal event is on disk before the call returns.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self.sequencer = Sequencer()
        """Shared by the emitters on this file that are not given one."""
        self._lock = threading.RLock()
        self._is_inherited = False
        self._may_be_torn = True
        self._scanned: set[tuple[str, str]] = set()
        self._file = io.FileIO(path, "a+", opener=lambda name, flags: os.open(name, flags, 0o600))
        self._closing = ExitStack()
        self._closing.enter_context(self._file)
        forks.watch(self)
        try:
            self._is_regular = stat.S_ISREG(os.fstat(self._file.fileno()).st_mode)
            if self._is_regular:
                self._closing.callback(file_lock.lock(self._file.fileno(), self.path))
                if self._read_at(0, 4).startswith(_OTHER_ENCODINGS):
                    raise SinkError(f"{path}: cannot append to a gzip, zstd or UTF-16 file")
                self._close_torn_line()
                self._sync_folder()
        except BaseException:
            self._closing.close()
            raise

    def __call__(self, entry: Entry, /) -> None:
        with self._lock:
            self._refuse_if_closed()
            deliveries, done = this_thread.deliveries, 0
            try:
                if self._may_be_torn:
                    self._close_torn_line()
                self._may_be_torn = True
                this_thread.deliveries += 1
                done = self._file.write(entry.line)
                while done < len(entry.line):
                    done += self._file.write(entry.line[done:])
            except OSError as error:
                if error.errno is None:  # From a signal handler, such as one that ends a timeout.
                    raise
                if not done:
                    this_thread.deliveries = deliveries
                raise OSError(error.errno, error.strerror, str(self.path)) from None
            self._may_be_torn = False
            if entry.terminal and self._is_regular:
                os.fsync(self._file.fileno())

    def recall(self, run_field: str, number_field: str) -> None:
        """Bring `sequencer` up to the highest number that the file holds for each run."""
        with self.sequencer.lock, self._lock:
            if (run_field, number_field) not in self._scanned and self._is_regular:
                self._refuse_if_closed()
                self._scan(run_field, number_field)

    def close(self) -> None:
        soon(self._close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def after_fork(self) -> None:
        """Let go of the file. Unlocking it would unlock it for the parent too."""
        self._lock = threading.RLock()
        self._is_inherited = True
        self._closing.pop_all()
        self._file.close()

    def _close(self) -> None:
        with self._lock:
            self._closing.close()

    def _refuse_if_closed(self) -> None:
        if self._is_inherited:
            raise SinkError(f"{self.path}: the sink belongs to the process that opened it")
        if self._file.closed:
            raise SinkError(f"{self.path}: the sink is closed")

    def _scan(self, run_field: str, number_field: str) -> None:
        with open(self._file.fileno(), "rb", closefd=False) as lines:
            lines.seek(0)
            for line in lines:
                with suppress(syntax.BadLine):
                    event = syntax.parse(found.text) if (found := syntax.object_line(line)) else {}
                    run, number = event.get(run_field), event.get(number_field)
                    if isinstance(run, str) and isinstance(number, int | float):
                        self.sequencer.resume(run, int(number))
        self._scanned.add((run_field, number_field))

    def _read_at(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)  # Writes go to the end wherever this points.
        return self._file.read(size)

    def _close_torn_line(self) -> None:
        size = os.fstat(self._file.fileno()).st_size if self._is_regular else 0
        if size and self._read_at(size - 1, 1) != b"\n":
            self._file.write(b"\n")
        self._may_be_torn = False

    def _sync_folder(self) -> None:
        """Make the name of a new file durable. Not every file system can."""
        with suppress(OSError):
            folder = os.open(self.path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)
