"""Keeps a thread's writes apart when one interrupts another.

Python runs a signal handler between any two steps of the main thread, so an `emit` there may find
another half done. It cannot wait for that one, which goes on only once the handler has returned.
So it leaves its work in a queue, and the interrupted call does that work on its way out, also when
the handler raises. A sink that emits is in the same position.
"""

import threading
from collections import deque
from collections.abc import Callable, Hashable
from typing import TypeVar

from runwire.emit import forks

T = TypeVar("T")


class _ThisThread(threading.local):
    """The write that a thread is in the middle of, and the jobs that wait for it."""

    def __init__(self) -> None:
        self.promised: dict[Hashable, int] | None = None
        """What is in use, and the last number promised for each run. None while not writing."""
        self.waiting: deque[Callable[[], object]] = deque()
        self.deliveries = 0
        """Goes up just before a sink lets an event out, with no step between at which a handler
        could run. If a write fails and this has not moved, its number can be used again."""

    def after_fork(self) -> None:
        self.promised = None
        self.waiting.clear()


this_thread = _ThisThread()
forks.watch(this_thread)


def undisturbed(job: Callable[[], T], promised: dict[Hashable, int]) -> T:
    """Do a job, and then those that were put off meanwhile."""
    try:
        this_thread.promised = promised
        return job()
    finally:
        try:
            if this_thread.waiting:
                _catch_up()
        finally:
            this_thread.promised = None
        if this_thread.waiting:  # Put off just as the last one ended.
            undisturbed(_catch_up, {})


def soon(job: Callable[[], object]) -> None:
    """Do a job now or, if this call interrupts a write, right after that."""
    if this_thread.promised is None:
        undisturbed(job, {})
    else:
        this_thread.waiting.append(job)


def _catch_up() -> None:
    """Do every waiting job, then raise the first failure."""
    failure = None
    while this_thread.waiting:
        try:
            this_thread.waiting.popleft()()
        except BaseException as error:
            failure = failure or error
    if failure:
        raise failure
