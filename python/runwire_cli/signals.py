"""What Ctrl+C and SIGTERM do while a command has something to lose."""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_GRACE_SECONDS = 3
"""How long an agent that got the same signal may take to write its last events."""


class StopRequest:
    """Notes a signal in place of acting on it, so that the input can end in good order."""

    def __init__(self) -> None:
        self.signal: int | None = None
        self._deadline = float("inf")

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._deadline

    def note(self, number: int, _frame: object) -> None:
        """A second signal ends the grace. One that comes well after that ends the command."""
        now = time.monotonic()
        if now > self._deadline + _GRACE_SECONDS:
            raise KeyboardInterrupt
        if self.signal is None:
            self.signal, self._deadline = number, now + _GRACE_SECONDS
        else:
            self._deadline = min(self._deadline, now)

    def exit_code(self, otherwise: int) -> int:
        """As a shell reports a program that the signal has ended."""
        return otherwise if self.signal is None else 128 + self.signal


@contextmanager
def stop_requests() -> Iterator[StopRequest]:
    request = StopRequest()
    # A script's background job has SIGINT ignored, and is as likely to be sent SIGTERM.
    with _handling(signal.SIGINT, request.note), _handling(signal.SIGTERM, request.note):
        yield request


@contextmanager
def exiting_on_sigterm() -> Iterator[None]:
    """Have SIGTERM unwind the stack, so that half-written files are removed."""
    with _handling(signal.SIGTERM, lambda number, _: sys.exit(128 + number)):
        yield


@contextmanager
def _handling(number: int, handler: Callable[[int, object], None]) -> Iterator[None]:
    earlier = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, earlier)
