"""An append-only JSON Lines file that survives crashes, full disks and second writers."""

import codecs
import io
import os
import stat
import threading
from contextlib import suppress
from pathlib import Path
from typing import Self

from runwire.emit.sequencer import Sequencer
from runwire.emit.sinks import Entry
from runwire.errors import SinkError
from runwire.input import syntax


class NothingWritten(OSError):
    """A write failed before its first byte, so the event's number can be used again."""


class FileSink:
    """Appends to a file, which it creates for its owner alone and locks against other sinks.

    Each event is one unbuffered write. A terminal event is on disk before the call returns.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        import fcntl  # POSIX only; the other sinks work anywhere.

        self.path = Path(path)
        self.sequencer = Sequencer()
        """Shared by the emitters on this file that are not given one."""
        self._lock = threading.RLock()
        self._pid = os.getpid()
        self._may_be_torn = True
        self._scanned: set[tuple[str, str]] = set()
        self._file = io.FileIO(path, "a+", opener=lambda name, flags: os.open(name, flags, 0o600))
        try:
            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise SinkError(f"{path}: another writer has this file open") from None
            self._is_regular = stat.S_ISREG(os.fstat(self._file.fileno()).st_mode)
            self._refuse_other_encodings()
            self._close_torn_line()
            self._sync_folder()
        except BaseException:
            self._file.close()
            raise

    def __call__(self, entry: Entry, /) -> None:
        with self._lock:
            if self._file.closed:
                raise SinkError(f"{self.path}: the sink is closed")
            if os.getpid() != self._pid:  # A fork inherits the lock, and would repeat numbers.
                raise SinkError(f"{self.path}: the sink belongs to the process that opened it")
            done = 0
            try:
                if self._may_be_torn:
                    self._close_torn_line()
                self._may_be_torn = True
                while done < len(entry.line):
                    done += self._file.write(entry.line[done:])
            except OSError as error:
                failure = OSError if done else NothingWritten
                raise failure(error.errno, error.strerror, str(self.path)) from None
            self._may_be_torn = False
            if entry.terminal and self._is_regular:
                os.fsync(self._file.fileno())

    def recall(self, run_field: str, number_field: str) -> None:
        """Bring `sequencer` up to the highest number that the file holds for each run."""
        with self.sequencer.lock, self._lock:
            if (run_field, number_field) in self._scanned or not self._is_regular:
                return
            with open(self._file.fileno(), "rb", closefd=False) as lines:
                lines.seek(0)
                for line in lines:
                    with suppress(syntax.BadLine):
                        event = (
                            syntax.parse(found.text) if (found := syntax.object_line(line)) else {}
                        )
                        run, number = event.get(run_field), event.get(number_field)
                        if isinstance(run, str) and isinstance(number, int | float):
                            self.sequencer.resume(run, int(number))
            self._scanned.add((run_field, number_field))

    def close(self) -> None:
        with self._lock:
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _refuse_other_encodings(self) -> None:
        marks = (b"\x1f\x8b", codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        if self._is_regular and os.pread(self._file.fileno(), 2, 0) in marks:
            raise SinkError(f"{self.path}: cannot append to a gzip or UTF-16 file")

    def _close_torn_line(self) -> None:
        size = os.fstat(self._file.fileno()).st_size
        if size and os.pread(self._file.fileno(), 1, size - 1) != b"\n":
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
