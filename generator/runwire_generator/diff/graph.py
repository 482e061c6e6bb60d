"""The graph that a comparison makes: pairs in both catalogs, and the edits found at each."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from runwire.documents.origins import Origin
from runwire.model.options import Case, Nodes
from runwire_generator.diff.changes import OLD_STREAMS

Suspects: TypeAlias = Callable[[], Iterable[Any] | None]
"""Gives values that the writer may have at a pair and the reader may refuse there.

None means that there is no such value. Values that break nothing leave the edit undecided.
"""


class SchemaEdit(NamedTuple):
    what: str
    origin: Origin
    message: str
    suspects: dict[str, Suspects] = {}  # noqa: RUF012
    """By the name of a break."""
    breaks_bindings: bool = False
    field: str | None = None
    """The member of the pair that it is about."""
    why: tuple[str, str] | None = None
    """A break, and what to say if the edit turns out to be one."""
    needs_witness: bool = False
    """It is only a consequence of other edits, and is reported only if it is shown to break."""


@dataclass(eq=False)
class SchemaPair:
    """A value in both catalogs, or one case of it."""

    old: Nodes | Case
    new: Nodes | Case
    edits: list[SchemaEdit] = field(default_factory=list)
    inner: list["PairLink"] = field(default_factory=list)
    is_compared: bool = False

    def sides(self, whom: str) -> tuple[Any, Any]:
        """Return the writer's view, and the reader's."""
        return (self.old, self.new) if whom == OLD_STREAMS else (self.new, self.old)

    @property
    def origin(self) -> Origin | None:
        if isinstance(self.new, Case):
            return self.new.origin
        return self.new[0].origin if self.new else None


class PairLink(NamedTuple):
    outer: SchemaPair
    inner: SchemaPair
    how: str
    """case, condition, field, key (of a map), item or custom."""
    key: str | int = ""

    @property
    def tokens(self) -> list[str]:
        """What it adds to a pointer into an event."""
        if self.how in ("case", "condition"):
            return []
        is_any = self.how == "key" or (self.how == "item" and self.key == "")
        return ["*" if is_any else str(self.key)]
