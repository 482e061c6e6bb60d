"""The graph that a comparison makes: pairs of schemas, their links, and the edits at each."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeAlias

from runwire.documents.nodes import Nodes
from runwire.documents.origins import Origin
from runwire.model.cases import Case
from runwire_generator.diff.changes import OLD_STREAMS

Suspects: TypeAlias = Callable[[], Iterable[Any] | None]
"""Gives values that the writer may write at a pair and the reader may refuse there.

None means that there is no such value. If none of the values turns out to be a witness, or the
list is empty, the edit is undecided.
"""
LinkType: TypeAlias = Literal["case", "condition", "field", "key", "item", "convention"]


class SchemaEdit(NamedTuple):
    """One difference at one pair. Those with the same id and message become one `Change`."""

    what: str
    """The first word of the id, such as `field-added`."""
    origin: Origin
    message: str
    suspects: Mapping[str, Suspects] = {}
    """By the name of a break on the wire. A break that is missing cannot happen."""
    breaks_bindings: bool = False
    """It can, if the generated code differs there."""
    field: str | None = None
    """The member of the pair that it is about."""
    notes: Mapping[str, str] = {}
    """By the name of a break, what to say if the edit turns out to be one."""
    only_if_breaking: bool = False
    """It is a side effect that other edits may have, so it is not worth a line when safe."""


@dataclass(eq=False)
class SchemaPair:
    """The old and the new schema of one value, or of one case of it."""

    old: Nodes | Case
    new: Nodes | Case
    edits: list[SchemaEdit] = field(default_factory=list)
    inner: list["PairLink"] = field(default_factory=list)
    is_compared: bool = False

    def sides(self, whom: str) -> tuple[Any, Any]:
        """Return the writer's side, and the reader's."""
        return (self.old, self.new) if whom == OLD_STREAMS else (self.new, self.old)

    @property
    def origin(self) -> Origin | None:
        if isinstance(self.new, Case):
            return self.new.origin
        return self.new[0].origin if self.new else None


class PairLink(NamedTuple):
    """Leads from a pair to one inside it, as from an object to one of its fields."""

    outer: SchemaPair
    inner: SchemaPair
    how: LinkType
    key: str | int = ""
    """The field's name, the pattern of a map's keys, or the index in a tuple."""

    @property
    def tokens(self) -> list[str]:
        """What it adds to a pointer into an event."""
        if self.how in ("case", "condition"):
            return []
        is_any = self.how == "key" or (self.how == "item" and self.key == "")
        return ["*" if is_any else str(self.key)]


class EventRoot(NamedTuple):
    """What is known of a pair of whole events."""

    kinds: tuple[str, ...]
    envelope: str
    examples: Mapping[str, list[Any]] = {}
    """For each break, events of the writer's to start from."""
