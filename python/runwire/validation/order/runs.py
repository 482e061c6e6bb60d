"""What is remembered of one run."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from msgspec import Struct, field

Action: TypeAlias = Callable[[Any, "RunState", Any, int], None]
"""What an event does to a run. Takes the order checker, the run, the header and the line."""


class RunState(Struct, eq=False):
    """What the stream rules remember of one run."""

    id: str | None
    steps: Mapping[Any, Action]
    """By kind, for where the run stands: before its start, inside it, or after its end."""
    ended: bool = False
    line: int = 0
    """Of the latest event. Brought up to date when another run takes its turn."""
    next: int = 1
    """One more than the highest sequence number."""
    fallen: tuple[int, int] | None = None
    """The latest number that came below `next`, and what `next` was then."""
    losses: int = 0
    """How many lines of the stream had been lost at this run's latest event."""
    after_loss: int = 0
    """The line of its first event since the latest loss, where a gap needs no report."""
    may_lack_events: bool = False
    """Something may be lost, so a missing start or opening proves nothing."""
    open: dict[tuple[Any, ...], list[tuple[int, str]]] = field(default_factory=dict)
    """By the index of a pair and its key, the line and kind of each opening."""
    may_stay_open: set[tuple[Any, ...]] | None = None
    """The keys in `open` that need no closing, and are forgotten when the run ends."""
    counts: dict[int, Any] = field(default_factory=dict)
