"""What a catalog demands of the order of its events."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

from msgspec import Struct

from runwire import pointers
from runwire.documents.origins import Origin
from runwire.pointers import FieldPath

Severity: TypeAlias = Literal["error", "warning", "note"]
Severities: TypeAlias = Mapping[str, Severity]
"""The severity of each rule that is switched on, by rule id."""


class Selector(Struct, frozen=True):
    """Picks events of a kind or, with `each`, items of an array in them."""

    kind: str
    where: Mapping[str, tuple[Any, ...]]
    key: tuple[str, ...]
    each: str | None
    origin: Origin

    def matches(self, kind: str, event: Any) -> bool:
        for pointer, values in self.where.items():
            if pointers.lookup(event, pointer) not in values:
                return False
        return kind == self.kind


class Sequence(Struct, frozen=True):
    """A field that numbers the events of a run, or those of some kinds, from 1."""

    field: FieldPath
    kinds: tuple[str, ...]
    severities: Severities


class Counter(Struct, frozen=True):
    """A number that never falls within a run."""

    pointer: str
    severities: Severities


class Lifecycle(Struct, frozen=True):
    """The kinds that start a run, end it, or belong between or after those."""

    start: tuple[str, ...]
    end: tuple[str, ...]
    inside: tuple[str, ...]
    """Kinds that must come after a start."""
    trailing: tuple[str, ...]
    """Kinds that may come after an end."""
    severities: Severities


class Pair(Struct, frozen=True):
    """Events that open and close one thing, such as a tool call, matched by a key."""

    name: str
    open: tuple[Selector, ...]
    inside: tuple[Selector, ...]
    close: tuple[Selector, ...]
    severities: Severities

    @property
    def selectors(self) -> tuple[Selector, ...]:
        return (*self.open, *self.inside, *self.close)


class StreamRules(Struct, frozen=True):
    """All the rules on the order of events, as they apply to one envelope."""

    run: FieldPath | None
    sequence: Sequence | None
    counters: tuple[Counter, ...]
    lifecycle: Lifecycle
    pairs: tuple[Pair, ...]

    @property
    def are_any(self) -> bool:
        life = self.lifecycle
        return bool(self.sequence or self.counters or self.pairs or life.start or life.end)

    @property
    def starts(self) -> tuple[str, ...]:
        """The kinds that can begin a run."""
        return self.lifecycle.start

    @property
    def ends(self) -> tuple[str, ...]:
        """The kinds that can end a run."""
        return self.lifecycle.end
