"""A pool of processes that can be stopped in mid-task, and whose workers end with their parent.

A worker is interrupted, not killed. One that dies while it sends a result leaves the pool waiting
for the rest, and a broken pool prints a traceback for each future that was cancelled.
"""

import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import active_children, parent_process
from typing import Any, TypeVar

T = TypeVar("T")


class WorkerPool(ProcessPoolExecutor):
    """Ctrl+C reaches only the parent, which then calls `interrupt`."""

    def __init__(self, workers: int) -> None:
        self._others = set(active_children())
        super().__init__(workers, initializer=_start_worker)

    def submit(self, task: Callable[..., T], /, *arguments: Any, **named: Any) -> Future[T]:
        return super().submit(_run, task, *arguments, **named)

    def interrupt(self) -> None:
        """Make every task fail at once, those that have yet to start too."""
        for worker in set(active_children()) - self._others:
            if sys.platform == "win32":
                worker.kill()
            elif worker.pid:
                with suppress(ProcessLookupError):
                    os.kill(worker.pid, signal.SIGUSR1)


_is_in_task = _is_interrupted = False
"""The state of this process, if it is a worker."""


def _run(task: Callable[..., T], /, *arguments: Any, **named: Any) -> T:
    global _is_in_task
    _is_in_task = True
    try:
        if _is_interrupted:
            raise KeyboardInterrupt
        return task(*arguments, **named)
    finally:
        _is_in_task = False


def _on_interrupt(*_: object) -> None:
    global _is_interrupted
    _is_interrupted = True
    if _is_in_task:
        raise KeyboardInterrupt


def _start_worker() -> None:
    def exit_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform != "win32":
        signal.signal(signal.SIGUSR1, _on_interrupt)
    threading.Thread(target=exit_with_parent, daemon=True).start()
