"""Reads a file as it grows, and goes on with the file that takes its name, as `tail -F` does.

A log is rotated by renaming it and making a new one. Once the new one has content it is the current
file, but the old one stays open, since a writer uses that until it is told to reopen. So each file
has its own unfinished line, and a `FileBoundary` says whose lines come next:

    run.jsonl.1    {"n": 1}⏎ {"n":             ...and a second later:  2}⏎
    run.jsonl      {"n": 3}⏎
    yields         {"n": 1}, FileBoundary(1), {"n": 3}, FileBoundary(0), {"n": 2}

Had run.jsonl begun with ` 2}⏎`, the rotation itself would have split the line. Then the new file
takes over the unfinished line of the old one.
"""

import io
import os
import stat
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, suppress

from runwire.input.blocks import Block, LineBuffer, continues, ends_event
from runwire.input.compression import is_compressed
from runwire.input.items import FileBoundary
from runwire.input.sources import CHUNK_BYTES, Utf8Recoder

_POLL_SECONDS = 0.1
_DELETED_SECONDS = 2
"""How long a deleted file may take to come back."""
_TORN_SECONDS = 5
"""How long the last line of a rotated file may stay unfinished."""
MOST_ROTATED = 16
_WITNESS_BYTES = 1 << 14


def can_grow(file: io.BufferedIOBase) -> bool:
    try:
        return stat.S_ISREG(os.fstat(file.fileno()).st_mode) and not is_compressed(file)
    except OSError:  # It is only in memory.
        return False


def follow(
    file: io.BufferedIOBase, path: str | None, new_buffer: Callable[[], LineBuffer]
) -> Iterator[Block]:
    """Yield the lines of a file, and of each that takes its path, for ever.

    Raises OSError if what was read has changed, or if the file is gone for good.
    """
    first = _GrowingFile(io.FileIO(file.fileno(), closefd=False), 0, new_buffer(), file.tell())
    with closing(_Follower(first, path, new_buffer)) as follower:
        try:
            yield from follower.blocks()
        except KeyboardInterrupt:
            yield from follower.torn_lines()
            raise


class _GrowingFile:
    """One of the files that have had the followed path, and how far it has been read."""

    def __init__(self, file: io.FileIO, number: int, lines: LineBuffer, start: int = 0) -> None:
        self.file, self.number, self.lines = file, number, lines
        self.recode = Utf8Recoder()
        self.last_growth = time.monotonic()
        self._start = self._end = start
        self._head = self._tail = b""

    @property
    def status(self) -> os.stat_result:
        return os.fstat(self.file.fileno())

    @property
    def is_intact(self) -> bool:
        """Its size cannot show that it was emptied and refilled, so both ends are read again."""
        head = self._read_at(self._start, len(self._head))
        tail = self._read_at(self._end - len(self._tail), len(self._tail))
        return head == self._head and tail == self._tail

    def read(self) -> bytes | None:
        """Return the next chunk, which is empty at the end, or None if the file was rewritten."""
        chunk = self._read_at(self._end, CHUNK_BYTES)
        if not self.is_intact:
            return None
        if chunk:
            self._head += chunk[: _WITNESS_BYTES - len(self._head)]
            self._tail = (self._tail + chunk)[-_WITNESS_BYTES:]
            self._end += len(chunk)
            self.last_growth = time.monotonic()
        return chunk

    def first_line(self) -> bytes:
        with open(self.file.fileno(), "rb", closefd=False) as reader:
            reader.seek(0)
            # In UTF-16, a newline has one more byte.
            return Utf8Recoder()(reader.readline(self.lines.limit) + reader.read(1))

    def _read_at(self, offset: int, size: int) -> bytes:
        self.file.seek(offset)
        return self.file.read(size)


class _Follower:
    def __init__(
        self, first: _GrowingFile, path: str | None, new_buffer: Callable[[], LineBuffer]
    ) -> None:
        self._path = path and os.path.abspath(path)  # noqa: PTH100
        self._new_buffer = new_buffer
        self._rotated: list[_GrowingFile] = []
        self._current = first
        self._newer: deque[_GrowingFile] = deque()
        self._last_yielded = first
        self._last_seen = time.monotonic()

    def blocks(self) -> Iterator[Block]:
        is_last_look = False
        while True:
            self._open_replacement()
            has_moved_on = any(file.status.st_size for file in self._newer)
            yield from self._late_lines()
            chunk = self._current.read()
            if chunk is None:
                raise OSError("the file shrank or was rewritten while it was being followed")
            if chunk:
                is_last_look = False
                yield from self._lines_of(self._current, chunk)
                continue
            if is_last_look:
                yield from self._from(self._current, self._current.lines.end_whole_event())
                if self._advance():
                    is_last_look = False
                    continue
            # One more look keeps the order where a writer is only a moment behind.
            is_last_look = has_moved_on
            if not has_moved_on and not any(file.lines.is_mid_line for file in self._rotated):
                yield from self._from(self._current, self._current.lines.feed(b""))
            self._refuse_deleted()
            time.sleep(_POLL_SECONDS)

    def torn_lines(self) -> Iterator[Block]:
        """Stop waiting for the last lines of rotated files."""
        for file in self._rotated:
            yield from self._from(file, file.lines.end())

    def close(self) -> None:
        for each in (*self._rotated, self._current, *self._newer):
            each.file.close()

    def _lines_of(self, file: _GrowingFile, chunk: bytes) -> Iterator[Block]:
        if text := file.recode(chunk):
            yield from self._from(file, file.lines.feed(text))

    def _from(self, file: _GrowingFile, blocks: Iterator[Block]) -> Iterator[Block]:
        for block in blocks:
            if file is not self._last_yielded:
                self._last_yielded = file
                yield FileBoundary(file.number)
            yield block

    def _late_lines(self) -> Iterator[Block]:
        """Yield what rotated files have gained, and let go of those that can gain no more."""
        for file in list(self._rotated):
            while chunk := file.read():
                yield from self._lines_of(file, chunk)
            is_quiet = time.monotonic() - file.last_growth > _TORN_SECONDS
            is_deleted = not file.status.st_nlink
            is_over = chunk is None or (is_deleted and is_quiet)
            is_over = is_over or len(self._rotated) > MOST_ROTATED
            if is_over or is_deleted or is_quiet:
                yield from self._from(file, file.lines.end())
            else:
                yield from self._from(file, file.lines.end_whole_event())
            if is_over:
                self._rotated.remove(file)
                file.file.close()

    def _advance(self) -> bool:
        """Make the next file the current one, unless it is too early to tell how it begins."""
        old, new = self._current, self._newer[0]
        unfinished = old.lines.unfinished_line + old.recode.undecided
        if unfinished or old.lines.is_mid_line:
            line, newline, _ = new.first_line().partition(b"\n")
            is_whole = newline or ends_event(unfinished + line) or ends_event(line)
            may_go_on = len(self._newer) == 1 and len(line) < new.lines.limit
            if may_go_on and not is_whole:
                return False
            if continues(unfinished, line):
                old.lines, new.lines = new.lines, old.lines
                new.recode = old.recode
        old.last_growth = time.monotonic()
        self._rotated.append(old)
        self._current = self._newer.popleft()
        return True

    def _open_replacement(self) -> None:
        """Open a new file at the path at once, as it too may be renamed before its turn."""
        if not self._path:
            return
        known = [*self._rotated, self._current, *self._newer]
        with suppress(FileNotFoundError):
            found = os.stat(self._path)  # noqa: PTH116
            is_open = any(os.path.samestat(found, file.status) for file in known)
            if stat.S_ISREG(found.st_mode) and not is_open:
                number = known[-1].number + 1
                self._newer.append(_GrowingFile(io.FileIO(self._path), number, self._new_buffer()))

    def _refuse_deleted(self) -> None:
        newest = self._newer[-1] if self._newer else self._current
        if newest.status.st_nlink:
            self._last_seen = time.monotonic()
        elif time.monotonic() - self._last_seen > _DELETED_SECONDS:
            raise OSError("the file was deleted while it was being followed")
