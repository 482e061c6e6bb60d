"""What is remembered of one run."""

from typing import Any

from runwire.order.instances import RunInstances

_SMALL_DICT_BYTES = 256


class RunState(RunInstances):
    """The instances of a run's scopes, with its numbers and what it may have lost."""

    __slots__ = ("after_loss", "bad_joins", "counts", "fallen", "id", "line", "losses", "next")

    def __init__(self, id: str | None, first_number: int) -> None:
        RunInstances.__init__(self)
        self.id = id
        self.line = 0
        """Of the latest event. Brought up to date when another run takes its turn."""
        self.next = first_number
        """One more than the highest sequence number."""
        self.fallen: tuple[int, int] | None = None
        """The latest number that came below `next`, and what `next` was then."""
        self.losses = 0
        """How many lines of the stream had been lost at this run's latest event."""
        self.after_loss = 0
        """The line of its first event since the latest loss, where a gap needs no report."""
        self.counts: dict[int, Any] | None = None
        self.bad_joins: dict[tuple[Any, ...], int] | None = None
        """By the values of a key, the level at which its joined text was reported."""

    def leave(self, line: int) -> None:
        """Another run takes its turn."""
        self.line = line
        # A dictionary never shrinks, and ended runs have to cost little memory.
        if self.instances.__sizeof__() > _SMALL_DICT_BYTES and len(self.instances) < 5:
            self.instances = dict(self.instances.items())
