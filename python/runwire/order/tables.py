"""The order rules of a catalog as plain data: tuples, strings, numbers and booleans.

A scope has a row for each state, and a column for each name in its expression. For
`start delta* stop`, with the next state and the rule of each cell:

    state     start                    delta                  stop
    0         1, begins                1, unopened, begins    2, unopened, begins
    1         1, already-open, begins  1                      2
    2, ended  1, begins                2, unopened            2, unopened

Every cell is filled, so recovery from a fault is decided here and not by an interpreter. Scopes,
states, columns and fields go by their index. This module needs only the standard library.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

JsonScalar: TypeAlias = str | int | float | bool | None
JsonDemand: TypeAlias = Literal["whole", "prefix"]
"""Joined text must be one JSON value, or at least the start of one."""

LEVELS = ("none", "note", "warning", "error")
"""The name of each level of severity."""
SENTINEL = "[DONE]"
"""The kind of the server-sent event that has this text as its data."""


class FieldRef(NamedTuple):
    """A place that the rules read, in an event or in an item of one of its arrays."""

    arrays: tuple[int, ...]
    """The fields of the arrays that enclose it, outermost first."""
    path: tuple[str, ...]
    pointer: str
    """From the top of the event, with `*` for an item."""


class ValueTest(NamedTuple):
    """One entry of a selector's `where`."""

    field: int
    values: tuple[JsonScalar, ...]
    is_negated: bool


class KeyField(NamedTuple):
    field: int
    is_optional: bool


class MatchCheck(NamedTuple):
    """One entry of a scope's `match`, as one selector's events have it."""

    fields: tuple[int, ...]
    """The first that is there counts."""
    opener_fields: tuple[int, ...]
    cases: Mapping[str, tuple[JsonScalar, ...] | str] | None
    """By the opener's value, the allowed values or a reference to a schema."""
    is_compared: bool
    inherited_scope: int | None
    inherited_key: tuple[KeyField, ...]
    is_always_there: bool
    """Absent counts as null and is compared, as the field is required or tells the event's kind."""


class JoinCheck(NamedTuple):
    """A scope's `join`, as one selector's events have it."""

    parts: tuple[int, ...]
    equals: tuple[int, ...]


class Action(NamedTuple):
    """A selector: which events or items it takes, and the column that they go to."""

    scope: int
    column: int
    each: tuple[int, ...] = ()
    where: tuple[ValueTest, ...] = ()
    key: tuple[KeyField, ...] = ()
    matches: tuple[MatchCheck, ...] = ()
    join: JoinCheck | None = None
    pointer: str = ""
    """Where a finding about the key points."""
    name: str = ""
    """What findings call the event, if its kind does not tell it."""
    can_end: bool = False
    is_tentative: bool = False
    """It is left out where it would break a rule, as its event is drift."""


class Cell(NamedTuple):
    """What an event does to an instance."""

    state: int
    rule: str | None = None
    begins: bool = False
    """A new instance takes the place of the present one, if there is one."""
    stacks: bool = False
    """The present instance stays open beneath the new one."""
    aborts: bool = False
    repeats: bool = False
    """The rule is reported every time, and not once for the instance."""
    due_children: tuple[int, ...] = ()
    """The scopes whose instances must now be complete."""


class StateRow(NamedTuple):
    cells: tuple[Cell, ...]
    expected: tuple[str, ...]
    """What may come next, in the words of a finding."""
    is_complete: bool
    has_ended: bool
    is_final: bool
    """Nothing can follow. A state inside an abort has ended, but need not be final."""
    awaited: tuple[str, ...] = ()
    """Those of the scope's `words` that would take an incomplete instance further."""


class ScopeTable(NamedTuple):
    name: str
    columns: tuple[str, ...]
    rows: tuple[StateRow, ...]
    """Row 0 is for an instance that has not begun."""
    levels: Mapping[str, int]
    """By rule, an index into `LEVELS`."""
    ending: tuple[str, ...]
    """What makes an instance complete, in the words of a finding."""
    in_parent: Action | None
    """What its beginning is to its parent."""
    key_length: int
    first_number: int | None
    is_kept: bool
    """An instance is remembered after its end."""
    overlaps: bool
    needs_no_end: bool
    """An instance may stop anywhere, joins no text, and is alone with its key."""
    joined_json: JsonDemand | None
    is_duplex: bool


class PatternAction(NamedTuple):
    """An action for kinds that the catalog does not list."""

    patterns: tuple[str, ...]
    """Kinds in which `*` is any text. Without any, it takes all events, even those of no kind."""
    action: Action


class OrderTables(NamedTuple):
    scopes: tuple[ScopeTable, ...]
    run_scope: int | None
    fields: tuple[FieldRef, ...]
    by_kind: Mapping[str, tuple[Action, ...]]
    """For every listed kind, its actions in the order in which they apply."""
    by_pattern: tuple[PatternAction, ...]

    def one_way(self) -> "OrderTables":
        """Return the tables for one direction of a connection, without the duplex scopes."""
        duplex = {index for index, scope in enumerate(self.scopes) if scope.is_duplex}
        return self._replace(
            run_scope=None if self.run_scope in duplex else self.run_scope,
            by_kind={
                kind: tuple(action for action in actions if action.scope not in duplex)
                for kind, actions in self.by_kind.items()
            },
            by_pattern=tuple(each for each in self.by_pattern if each.action.scope not in duplex),
        )
