"""What a user can choose about validation."""

from collections.abc import Iterable
from dataclasses import dataclass

from runwire.input.blocks import MAX_LINE_BYTES
from runwire.validation.ignoring import Ignored


@dataclass(frozen=True, kw_only=True)
class Options:
    """What to check in a stream, and how much of it to list."""

    events_only: bool = False
    """Leave out the stream rules."""
    one_way: bool = False
    """The stream is one direction of a connection: leave out the scopes that need both."""
    one_response: bool = False
    """The stream is the body of one HTTP response: server-sent events, with one run."""
    ignore: tuple[str, ...] = ()
    """Each is `RULE` or `RULE:POINTER`."""
    require: tuple[str, ...] = ()
    """Kinds that must occur."""
    every_occurrence: bool = False
    """List each repeat of a fault, in place of counting them."""
    max_line_bytes: int = MAX_LINE_BYTES

    def __post_init__(self) -> None:
        Ignored(self.ignore)  # Refuses a wrong entry before any stream is read.


def as_names(given: Iterable[str]) -> tuple[str, ...]:
    """One name may stand alone."""
    return (given,) if isinstance(given, str) else tuple(given)
