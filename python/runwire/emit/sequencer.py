"""Numbers the events of each run or session."""

import threading

from runwire.emit import forks


class Sequencer:
    """Counts from 1 for each session. Emitters that write one session must share one."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        """Held from numbering an event to writing it, which keeps the two in one order."""
        self._last: dict[str, int] = {}
        forks.watch(self)

    def next(self, session: str) -> int:
        with self.lock:
            self._last[session] = number = self.last(session) + 1
            return number

    def last(self, session: str) -> int:
        """Return the latest number given out, or 0."""
        return self._last.get(session, 0)

    def resume(self, session: str, last: int) -> None:
        """Go on after `last`, unless the count is already past it."""
        with self.lock:
            self._last[session] = max(last, self.last(session))

    def give_back(self, session: str, number: int) -> None:
        """Return the latest number, which nothing was written with."""
        with self.lock:
            if self.last(session) == number:
                self._last[session] = number - 1

    def forget(self, session: str) -> None:
        """Drop the count of a session that is over."""
        with self.lock:
            self._last.pop(session, None)

    def after_fork(self) -> None:
        self.lock = threading.RLock()
