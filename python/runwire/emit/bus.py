"""A sink that hands events to subscribers, none of which can hold the producer up."""

import threading
from contextlib import suppress
from typing import Self

from runwire.emit import forks
from runwire.emit.interruptions import soon
from runwire.emit.sinks import Entry
from runwire.emit.subscription import Subscription
from runwire.errors import SinkError


class Bus:
    """Offers each entry to the bounded queue of every subscription."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        """Keeps the emitters of different runs apart."""
        self._subscriptions: list[Subscription] = []
        self._is_closed = self._is_inherited = False
        forks.watch(self)

    def __call__(self, entry: Entry, /) -> None:
        if self._is_inherited:
            raise SinkError("the bus belongs to the process that made it")
        with self._lock:
            for subscription in self._subscriptions.copy():
                subscription.offer(entry)

    def subscribe(self, capacity: int = 256, *, wait: float = 0) -> Subscription:
        """Subscribe to later events. After the bus closes, wait so long for a terminal one."""
        if capacity < 1:
            raise ValueError("capacity must be at least 1")
        subscription = Subscription(capacity, wait, self._remove)
        self._subscriptions.append(subscription)
        if self._is_closed:
            subscription.wind_down()
        return subscription

    def close(self) -> None:
        """End every subscription, once it has been read to its end."""
        soon(self._close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def after_fork(self) -> None:
        self._lock = threading.RLock()
        self._is_closed = self._is_inherited = True
        for subscription in self._subscriptions.copy():
            subscription.abandon()

    def _close(self) -> None:
        with self._lock:
            self._is_closed = True
            for subscription in self._subscriptions.copy():
                subscription.wind_down()

    def _remove(self, subscription: Subscription) -> None:
        with suppress(ValueError):
            self._subscriptions.remove(subscription)
