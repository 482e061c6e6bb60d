"""What a user can choose about validation."""

from dataclasses import dataclass

from runwire.errors import RunwireError
from runwire.input.blocks import MAX_LINE_BYTES
from runwire.text.wording import suggestion
from runwire.validation.rules import RULES


@dataclass(frozen=True, kw_only=True)
class Options:
    """What to check in a stream, and how much of it to list."""

    events_only: bool = False
    """Leave out the stream rules."""
    one_way: bool = False
    """The stream is one direction of a connection: leave out the scopes that need both."""
    ignore: tuple[str, ...] = ()
    require: tuple[str, ...] = ()
    """Kinds that must occur."""
    every_occurrence: bool = False
    max_line_bytes: int = MAX_LINE_BYTES

    def __post_init__(self) -> None:
        for rule in self.ignore:
            if rule not in RULES:
                raise RunwireError(f'there is no rule "{rule}"{suggestion(rule, RULES)}')
