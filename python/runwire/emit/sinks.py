"""The sink protocol, and the sinks that need no more than a few lines."""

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


class Sink(Protocol):
    """Anything that can be called with an entry. An emitter makes one call at a time, in order."""

    def __call__(self, entry: Entry, /) -> object: ...


class FanOut:
    """Calls every sink, then raises all their failures as one `ExceptionGroup`."""

    def __init__(self, *sinks: Sink) -> None:
        self.sinks = sinks

    def __call__(self, entry: Entry, /) -> None:
        failures = []
        for sink in self.sinks:
            try:
                sink(entry)
            except Exception as error:
                failures.append(error)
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
            if hasattr(self._stream, "buffer"):  # JSON Lines is UTF-8, whatever the locale says.
                self._stream.flush()
                this_thread.deliveries += 1
                self._stream.buffer.write(line)
            else:
                text = line.decode()
                this_thread.deliveries += 1
                self._stream.write(text)
            self._stream.flush()

    def after_fork(self) -> None:
        self._make_lock()

    def _make_lock(self) -> None:
        self._lock = threading.RLock()
        forks.wait_for(self._lock)  # Else a child would hold a copy of a buffered line.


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
