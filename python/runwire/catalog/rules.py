"""What a catalog demands of the order of its events."""

from collections.abc import Mapping

from msgspec import Struct

from runwire.documents.nodes import SchemaNode
from runwire.lazy import cached_property
from runwire.order.compiler import compile_scopes
from runwire.order.scopes import SENTINEL, OrderScope, Selector, Severities, Severity
from runwire.order.tables import Action, OrderTables
from runwire.pointers import FieldPath

__all__ = ["Counter", "Selector", "Sequence", "Severities", "Severity", "StreamRules"]


class Sequence(Struct, frozen=True):
    """A field that numbers the events of a run, or those of some kinds."""

    field: FieldPath
    kinds: tuple[str, ...]
    severities: Severities
    first: int = 1
    may_restart: bool = False
    """A run that reopens may count from `first` again, even if all its events are numbered."""


class Counter(Struct, frozen=True):
    """A number that never falls within a run."""

    pointer: str
    severities: Severities


class StreamRules(Struct, frozen=True, eq=False, dict=True, kw_only=True):
    """All the rules on the order of events, as they apply to one envelope."""

    run: FieldPath | None
    sequence: Sequence | None = None
    counters: tuple[Counter, ...] = ()
    scopes: tuple[OrderScope, ...] = ()
    kinds: tuple[str, ...] = ()
    keys: Mapping[str, str] = {}
    """The kinds that a member tells, each with that member."""
    lists_all_kinds: bool = True
    """False where the schema takes any kind, and `kinds` has only those that the rules name."""
    schemas: Mapping[str, SchemaNode] = {}
    """Those that `cases` refer to, by reference."""
    ids_prove_runs: bool = False
    """An id needs an end even if none of its events has begun a run."""

    @property
    def are_any(self) -> bool:
        return bool(self.sequence or self.counters or self.scopes)

    @cached_property
    def tables(self) -> OrderTables:
        return compile_scopes(
            self.scopes, self.kinds, lists_all_kinds=self.lists_all_kinds, keys=self.keys
        )

    @cached_property
    def one_way_tables(self) -> OrderTables:
        """For a recording of one direction."""
        return self.tables.one_way()

    @property
    def names_sentinel(self) -> bool:
        """Whether a server-sent `[DONE]` is an event."""
        return SENTINEL in self.tables.by_kind

    @cached_property
    def starts(self) -> tuple[str, ...]:
        """The kinds that can begin a run."""
        starts = []
        for kind, action in self._plain_run_actions():
            cell = self.tables.scopes[action.scope].rows[0].cells[action.column]
            if cell.begins and not cell.rule and not action.can_end:
                starts.append(kind)
        return tuple(dict.fromkeys(starts))

    @cached_property
    def ends(self) -> tuple[str, ...]:
        """The kinds that can end a run."""
        return tuple(dict.fromkeys(kind for kind, a in self._plain_run_actions() if a.can_end))

    @property
    def can_end(self) -> bool:
        """Whether anything ends a run, be it by a condition on an event and not by its kind."""
        index = self.tables.run_scope
        return index is not None and any(row.has_ended for row in self.tables.scopes[index].rows)

    def _plain_run_actions(self) -> list[tuple[str, Action]]:
        """Return what kinds do to the run whatever their events hold."""
        return [
            (kind, action)
            for kind, actions in self.tables.by_kind.items()
            for action in actions
            if action.scope == self.tables.run_scope and not action.where and not action.each
        ]
