"""The sink protocol, and the sinks that need no more than a few lines."""

import io
import select
import threading
from typing import Any, NamedTuple, Protocol, TextIO

from runwire.emit import forks
from runwire.emit.interruptions import this_thread


class Entry(NamedTuple):
    """An event on its way to a sink."""

    event: Any
    """The generated dataclass. It shares nothing with what the caller passed in."""
    line: bytes
    """The event in UTF-8, with its newline."""
    kind: str
    starts_run: bool = False
    terminal: bool = False
    """It ends a run, so it is synced to disk and never dropped."""


class Sink(Protocol):
    """Anything that can be called with an entry. An emitter makes one call at a time, in order."""

    def __call__(self, entry: Entry, /) -> object: ...


class FanOut:
    """Calls every sink, then raises all their failures as one `ExceptionGroup`."""

    def __init__(self, *sinks: Sink) -> None:
        self.sinks = sinks

    def __call__(self, entry: Entry, /) -> None:
        failures, stop = [], None
        for sink in self.sinks:
            try:
                sink(entry)
            except Exception as error:
                failures.append(error)
            except BaseException as error:  # A signal handler is ending the program.
                stop = stop or error
        if stop:
            raise stop
        if failures:
            raise ExceptionGroup(f"{len(failures)} of {len(self.sinks)} sinks failed", failures)


class StreamSink:
    """Writes to a text stream, such as standard output, and flushes each line."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._make_lock()
        forks.watch(self)

    def __call__(self, entry: Entry, /) -> None:
        self.write(entry.line)

    def write(self, line: bytes) -> None:
        with self._lock:
            try:
                self._stream.flush()
            except RuntimeError:  # A signal handler has interrupted the program's own print.
                line = b"\n" + line
            buffer: Any = getattr(self._stream, "buffer", None)
            if isinstance(raw := getattr(buffer, "raw", buffer), io.RawIOBase):
                return _write_whole(raw, line)
            # JSON Lines is UTF-8, whatever the locale says.
            data: Any = line if buffer else line.decode()
            this_thread.deliveries += 1
            (buffer or self._stream).write(data)
            self._stream.flush()

    def after_fork(self) -> None:
        self._make_lock()

    def _make_lock(self) -> None:
        self._lock = threading.RLock()
        forks.wait_for(self._lock)  # Else a child would hold a copy of a buffered line.


def _write_whole(raw: io.RawIOBase, line: bytes) -> None:
    """Finish the line even if a signal handler raises while a full pipe holds it up."""
    counts: list[Any] = []

    def write_rest() -> None:
        while (done := sum(counts)) < len(line):
            # One call both writes and records, so that no handler can come between the two.
            counts.extend(filter(None, map(raw.write, [memoryview(line)[done:]])))
            if sum(counts) == done:
                select.select([], [raw], [])  # Another program has made the pipe non-blocking.

    try:
        this_thread.deliveries += 1
        write_rest()
    finally:
        write_rest()


class MemorySink:
    """Keeps everything, for tests."""

    def __init__(self) -> None:
        self.entries: list[Entry] = []

    def __call__(self, entry: Entry, /) -> None:
        this_thread.deliveries += 1
        self.entries.append(entry)

    @property
    def events(self) -> list[Any]:
        return [entry.event for entry in self.entries]

    @property
    def content(self) -> bytes:
        """The stream as a file would hold it. `runwire.validate` and `runwire.read` take this."""
        return b"".join(entry.line for entry in self.entries)
