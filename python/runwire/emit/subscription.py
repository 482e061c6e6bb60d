"""A bounded queue from a bus to one subscriber.

A reader takes no lock. If it did, a signal handler that emits could interrupt the reader's thread
and wait for a producer that in turn waits for the reader. Every change to what the two share is
one call into a built-in container, which no thread and no handler can interrupt.
"""

import asyncio
import itertools
import queue
import time
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Self

from runwire.emit.interruptions import this_thread
from runwire.emit.sinks import Entry


class Subscription:
    """Iterate over it with `for` or `async for`.

    When it is full, a new entry is dropped and counted. A terminal entry is not: it takes the
    place of the newest entry that is not terminal or, if there is none, goes past the capacity.
    """

    def __init__(
        self, capacity: int, wait: float, on_close: Callable[["Subscription"], None]
    ) -> None:
        self.dropped: int = 0
        """How many entries were lost because it was full."""
        self._capacity = capacity
        self._wait = wait
        self._on_close = on_close
        self._serials = itertools.count()
        self._entries: OrderedDict[int, Entry] = OrderedDict()
        self._expendable: deque[int] = deque(maxlen=capacity)
        """The serials of the latest entries that are not terminal, read or not."""
        self._wakers: set[Callable[[], object]] = set()
        self._has_ended = False
        self._deadline: float | None = None

    def get(self, timeout: float | None = None) -> Entry | None:
        """Return the next entry, or None at the end. Raises `TimeoutError`."""
        if entry := self._take():
            return entry
        limit = None if timeout is None else time.monotonic() + timeout
        changes: queue.SimpleQueue[None] = queue.SimpleQueue()
        with self._woken_by(partial(changes.put, None)):
            while True:
                is_over = self._is_over()  # First, as the last entry comes before the end.
                if (entry := self._take()) or is_over:
                    return entry
                if limit is not None and time.monotonic() >= limit:
                    raise TimeoutError
                with suppress(queue.Empty):
                    changes.get(timeout=_seconds_until(limit, self._deadline))

    def wind_down(self) -> None:
        """Take no more entries, but for a terminal one that comes within the wait."""
        if self._deadline is None:
            self._deadline = time.monotonic() + self._wait
        self._wake()

    def close(self) -> None:
        """Unsubscribe. What is queued can still be read."""
        self._on_close(self)
        self._deadline = time.monotonic()
        self._wake()

    def abandon(self) -> None:
        """End in a forked child. The entries and the waiting readers are the parent's."""
        self._entries.clear()
        self._wakers.clear()
        self.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Entry:
        if entry := self.get():
            return entry
        raise StopIteration

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Entry:
        if entry := self._take():
            return entry
        changed = asyncio.Event()
        with self._woken_by(partial(asyncio.get_running_loop().call_soon_threadsafe, changed.set)):
            while True:
                changed.clear()
                is_over = self._is_over()
                if entry := self._take():
                    return entry
                if is_over:
                    raise StopAsyncIteration
                with suppress(TimeoutError):
                    async with asyncio.timeout(_seconds_until(self._deadline)):
                        await changed.wait()

    def offer(self, entry: Entry) -> None:
        """Queue or drop an entry. The bus makes one call at a time."""
        if self._is_over():
            return
        if entry.starts_run:
            self._has_ended = False
        is_full = len(self._entries) >= self._capacity
        if not entry.terminal and (is_full or self._deadline is not None):
            self.dropped += 1
            return
        if is_full and self._expendable:
            with suppress(KeyError):  # It has been read, and so has every other.
                del self._entries[self._expendable.pop()]
                self.dropped += 1
        serial = next(self._serials)
        this_thread.deliveries += 1
        self._entries[serial] = entry
        if entry.terminal:
            self._has_ended = True
        else:
            self._expendable.append(serial)
        self._wake()

    def _take(self) -> Entry | None:
        try:
            return self._entries.popitem(last=False)[1]
        except KeyError:
            return None

    def _is_over(self) -> bool:
        deadline = self._deadline
        return deadline is not None and (self._has_ended or time.monotonic() >= deadline)

    @contextmanager
    def _woken_by(self, waker: Callable[[], object]) -> Iterator[None]:
        try:
            self._wakers.add(waker)
            yield
        finally:
            self._wakers.discard(waker)

    def _wake(self) -> None:
        for waker in self._wakers.copy():
            with suppress(RuntimeError):  # Its loop has closed.
                waker()


def _seconds_until(*moments: float | None) -> float | None:
    return min((max(0, m - time.monotonic()) for m in moments if m is not None), default=None)
