"""What a diff reports."""

from dataclasses import dataclass, field
from typing import Any

from runwire.documents.origins import Origin

OLD_STREAMS = "old-streams"
OLD_READERS = "old-readers"
BINDINGS = "bindings"
ON_THE_WIRE = (OLD_STREAMS, OLD_READERS)
BREAKS = (*ON_THE_WIRE, BINDINGS)
"""The most severe comes first."""

CLOSED_UNION = (
    "the old union is closed; a new kind is safe where the union is x-extensible, "
    "in a folder with kinds/, and with --lenient-readers"
)


@dataclass
class Change:
    """One line of a report: what changed, in which kinds, and whom it breaks."""

    id: str
    message: str
    origin: Origin
    """The nearest schema in the new catalog."""
    kinds: list[str] = field(default_factory=list)
    pointer: str = ""
    """Into an event. `*` stands for any item or key."""
    breaks: list[str] = field(default_factory=list)
    witnesses: dict[str, Any] = field(default_factory=dict)
    """For each break on the wire, an event that one side accepts and the other rejects."""
    has_stream_witnesses: bool = False
    """Each witness is a list of events, as the change is one of their order."""
    why: str = ""
    """What makes a verdict less surprising."""
    against: list[str] = field(default_factory=list)
    """The revisions since which it is a change."""

    @property
    def undecided(self) -> list[str]:
        """The breaks that are assumed, because they could be neither shown nor ruled out."""
        return [name for name in self.breaks if name != BINDINGS and name not in self.witnesses]


def change_id(what: str, origin: Origin) -> str:
    file, pointer = origin
    stem = file.removesuffix(".json").removeprefix("kinds/").removeprefix("../")
    return f"{what}:{stem}{pointer.replace('/properties/', '/')}"
