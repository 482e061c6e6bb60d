"""What a diff reports."""

from dataclasses import dataclass, field
from typing import Any

OLD_STREAMS = "old-streams"
OLD_READERS = "old-readers"
BINDINGS = "bindings"


@dataclass
class Change:
    id: str
    message: str
    kinds: list[str] = field(default_factory=list)
    pointer: str = ""
    """Into an event. `*` stands for any item or key."""
    breaks: list[str] = field(default_factory=list)
    witnesses: dict[str, Any] = field(default_factory=dict)
    """For each break on the wire, an event that one side accepts and the other rejects."""

    @property
    def undecided(self) -> list[str]:
        """The breaks that are assumed, because they could be neither shown nor ruled out."""
        return [name for name in self.breaks if name != BINDINGS and name not in self.witnesses]
