"""A sink that hands events to subscribers, none of which can hold the producer up."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from runwire.emit.sinks import Entry


class Subscription:
    """A bounded queue of entries. Iterate over it with `for` or `async for`.

    When it is full, a new entry is dropped and counted. A terminal entry is not: it takes the
    place of the newest entry that is not terminal.
    """

    def __init__(
        self, capacity: int, wait: float, on_close: Callable[["Subscription"], None]
    ) -> None:
        self.dropped = 0
        self._capacity = capacity
        self._wait = wait
        self._on_close = on_close
        self._queue: deque[Entry] = deque()
        self._changed = threading.Condition()
        self._waiters: set[asyncio.Future[None]] = set()
        self._has_ended = False
        self._deadline: float | None = None

    def get(self, timeout: float | None = None) -> Entry | None:
        """Return the next entry, or None at the end. Raises `TimeoutError`."""
        limit = None if timeout is None else time.monotonic() + timeout
        with self._changed:
            while not self._queue and not self._is_over():
                if limit is not None and time.monotonic() >= limit:
                    raise TimeoutError
                self._changed.wait(_seconds_until(limit, self._deadline))
            return self._queue.popleft() if self._queue else None

    def wind_down(self) -> None:
        """Take no more entries, but for a terminal one that comes within the wait."""
        with self._changed:
            if self._deadline is None:
                self._deadline = time.monotonic() + self._wait
            self._wake()

    def close(self) -> None:
        """Unsubscribe. What is queued can still be read."""
        self._on_close(self)
        with self._changed:
            self._deadline = time.monotonic()
            self._wake()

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
        while True:
            with self._changed:
                if self._queue:
                    return self._queue.popleft()
                if self._is_over():
                    raise StopAsyncIteration
                waiter = asyncio.get_running_loop().create_future()
                self._waiters.add(waiter)
            try:
                await asyncio.wait([waiter], timeout=_seconds_until(self._deadline))
            finally:
                with self._changed:
                    self._waiters.discard(waiter)

    def offer(self, entry: Entry) -> None:
        with self._changed:
            if self._is_over():
                return
            if entry.starts_run or entry.terminal:
                self._has_ended = entry.terminal
            is_full = len(self._queue) >= self._capacity
            if not entry.terminal and (is_full or self._deadline is not None):
                self.dropped += 1
                return
            if is_full:
                newest_first = range(len(self._queue) - 1, -1, -1)
                del self._queue[next((i for i in newest_first if not self._queue[i].terminal), 0)]
                self.dropped += 1
            self._queue.append(entry)
            self._wake()

    def _is_over(self) -> bool:
        deadline = self._deadline
        return deadline is not None and (self._has_ended or time.monotonic() >= deadline)

    def _wake(self) -> None:
        self._changed.notify_all()
        while self._waiters:
            waiter = self._waiters.pop()
            with suppress(RuntimeError):  # Its loop has closed.
                waiter.get_loop().call_soon_threadsafe(waiter.set_result, None)


class Bus:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._subscriptions: list[Subscription] = []
        self._is_closed = False

    def __call__(self, entry: Entry, /) -> None:
        with self._lock:
            for subscription in self._subscriptions:
                subscription.offer(entry)

    def subscribe(self, capacity: int = 256, *, wait: float = 0) -> Subscription:
        """Subscribe to later events. After the bus closes, wait so long for a terminal one."""
        if capacity < 1:
            raise ValueError("capacity must be at least 1")
        subscription = Subscription(capacity, wait, self._remove)
        with self._lock:
            self._subscriptions.append(subscription)
            if self._is_closed:
                subscription.wind_down()
        return subscription

    def close(self) -> None:
        """End every subscription, once it has been read to its end."""
        with self._lock:
            self._is_closed = True
            for subscription in self._subscriptions:
                subscription.wind_down()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _remove(self, subscription: Subscription) -> None:
        with self._lock, suppress(ValueError):
            self._subscriptions.remove(subscription)


def _seconds_until(*moments: float | None) -> float | None:
    return min((m - time.monotonic() for m in moments if m is not None), default=None)
