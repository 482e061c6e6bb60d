"""Tells sinks and sequencers that they now live in a forked child.

A child inherits their descriptors, and their locks as some other thread left them.
"""

from __future__ import annotations

import os
import threading
from typing import Protocol
from weakref import WeakValueDictionary

_PATIENCE_SECONDS = 1
"""A write to a full pipe may never end, and must not hold a fork up for good."""


class Inheritable(Protocol):
    def after_fork(self) -> None:
        """Runs in the child, while that has one thread."""


_watched: WeakValueDictionary[int, Inheritable] = WeakValueDictionary()
_awaited: WeakValueDictionary[int, threading.RLock] = WeakValueDictionary()
_held: dict[int, list[threading.RLock]] = {}
"""For each thread that is forking, the locks that it took."""


def watch(inheritable: Inheritable) -> None:
    _watched[id(inheritable)] = inheritable


def wait_for(lock: threading.RLock) -> None:
    """Let forks wait until a lock is free."""
    _awaited[id(lock)] = lock


def _before() -> None:
    locks = (reference() for reference in _awaited.valuerefs())
    _held[threading.get_ident()] = [
        lock for lock in locks if lock and lock.acquire(timeout=_PATIENCE_SECONDS)
    ]


def _in_parent() -> None:
    for lock in _held.pop(threading.get_ident(), []):
        lock.release()


def _in_child() -> None:
    _held.clear()
    _awaited.clear()
    for inheritable in list(_watched.values()):
        inheritable.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before, after_in_parent=_in_parent, after_in_child=_in_child)
