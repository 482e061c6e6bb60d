"""Reads from the order tables what can happen next in a run.

A move is a selector's action with the key of the instance that it goes to. In a scope
`open delta* close` with `from: 0`, while block 0 is open, the moves that break no rule are `delta`
and `close` with the key 0, and `open` with the key 1.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from runwire.order.instances import Instance, RunInstances
from runwire.order.interpreter import actions_of
from runwire.order.scopes import SENTINEL
from runwire.order.tables import Action, Cell, OrderTables, ScopeTable
from runwire.samples.plausible import is_lasting

NEW: Any = object()
"""A part of a key that is yet to be made up."""
_UNREACHABLE = 1_000


class Move(NamedTuple):
    """What the next event is meant to do. Without an action, it need not go to any scope."""

    kind: str
    action: Action | None = None
    key: tuple[Any, ...] = ()


class MoveTarget(NamedTuple):
    """An instance that an action can go to."""

    key: tuple[Any, ...]
    instance: Instance | None
    """None if it has yet to begin."""
    cell: Cell


class MoveFinder:
    """Knows the tables, and nothing of events."""

    def __init__(self, tables: OrderTables, kinds: Iterable[str]) -> None:
        self._tables = tables
        names = dict.fromkeys([*tables.by_kind, *kinds])
        self._actions = [(kind, action) for kind in names for action in actions_of(tables, kind)]
        self._distances = [_distances(scope) for scope in tables.scopes]

    def moves(self, run: RunInstances, kind: str, rule: str | None = None) -> Iterator[Move]:
        """Yield the moves of a kind whose cell has this rule."""
        actions = actions_of(self._tables, kind)
        if rule is None and all(action.where or action.each for action in actions):
            yield Move(kind)
        for action in actions:
            for target in self.targets(run, action):
                if target.cell.rule == rule:
                    yield Move(kind, action, target.key)

    def onward(self, run: RunInstances, scope: int, instance: Instance | None) -> list[Move]:
        """Return the moves that take an instance nearer to complete, or else that begin one."""
        state = instance.state if instance else 0
        columns = [
            column
            for column, cell in enumerate(self._tables.scopes[scope].rows[state].cells)
            if not (cell.rule or cell.aborts)
            and cell.begins == (instance is None)
            and (instance is None or self.distance(scope, cell.state) < self.distance(scope, state))
        ]
        key = instance.key[1:] if instance else ()
        found = []
        for kind, action in self._actions:
            if action.scope == scope:
                if action.column in columns:
                    found.append(Move(kind, action, key))
            elif self._column_in(scope, action.scope) in columns:
                found += [
                    Move(kind, action, target.key)
                    for target in self.targets(run, action)
                    if not (target.instance or target.cell.rule) and target.key[: len(key)] == key
                ]
        return found

    def aborts(self, run: RunInstances) -> list[Move]:
        return [move for move, cell in self._of_run(run) if cell.aborts]

    def last_moves(self, run: RunInstances, run_scope: int) -> list[Move]:
        """Return the moves that end a run without an abort, as the `b` of `a b?` does."""
        rows = self._tables.scopes[run_scope].rows
        return [
            move
            for move, cell in self._of_run(run)
            if rows[cell.state].has_ended and not (cell.aborts or cell.begins)
        ]

    def outside_run(self, run: RunInstances, run_scope: int) -> list[Move]:
        """Return the `leading` or `trailing` moves of a run, whose names it has nowhere else."""
        rows = self._tables.scopes[run_scope].rows
        inside = [row for row in rows[1:] if not row.has_ended]
        return [
            move
            for move, cell in self._of_run(run)
            if move.action
            and cell == Cell(run.state)
            and all(row.cells[move.action.column].rule for row in inside)
        ]

    def can_begin_anew(self, run: RunInstances) -> bool:
        return any(cell.begins for _, cell in self._of_run(run))

    def _of_run(self, run: RunInstances) -> Iterator[tuple[Move, Cell]]:
        """Yield the moves of the scope `run` that break no rule, but for the sentinel."""
        for kind, action in self._actions:
            if action.scope == self._tables.run_scope and kind != SENTINEL:
                cell = self._tables.scopes[action.scope].rows[run.state].cells[action.column]
                if not cell.rule:
                    yield Move(kind, action), cell

    def can_go_on(self, run: RunInstances, action: Action) -> bool:
        """Tell whether an action can take an event with no finding, and not end the run."""
        scope = self._tables.scopes[action.scope]
        is_run = action.scope == self._tables.run_scope
        return any(
            not (cell.rule and scope.levels[cell.rule])
            and not (is_run and scope.rows[cell.state].has_ended)
            for _, _, cell in self.targets(run, action)
        )

    def depth(self, scope: int) -> int:
        """Count the scopes that one is in."""
        in_parent = self._tables.scopes[scope].in_parent
        return self.depth(in_parent.scope) + 1 if in_parent else 0

    def targets(self, run: RunInstances, action: Action) -> Iterator[MoveTarget]:
        rows = self._tables.scopes[action.scope].rows
        for instance in self.instances(run, action.scope):
            yield MoveTarget(instance.key[1:], instance, rows[instance.state].cells[action.column])
        for key in self._new_keys(run, action.scope):
            yield MoveTarget(key, None, rows[0].cells[action.column])

    def instances(self, run: RunInstances, scope: int) -> list[Instance]:
        return [instance for key, instance in run.instances.items() if key[0] == scope]

    def distance(self, scope: int, state: int) -> int:
        """Return how many names an instance needs to be complete."""
        return self._distances[scope][state]

    def names_ahead(self, run: RunInstances) -> int:
        """Count the names that the scope `run` still allows, now or later."""
        if self._tables.run_scope is None:
            return 1
        rows = self._tables.scopes[self._tables.run_scope].rows
        states, columns = [run.state], set()
        for state in states:  # The list grows.
            for column, cell in enumerate(rows[state].cells):
                if not (cell.rule or cell.aborts or rows[state].has_ended):
                    columns.add(column)
                    if cell.state not in states:
                        states.append(cell.state)
        return len(columns)

    def _column_in(self, ancestor: int, scope: int) -> int | None:
        """Return the name that the beginning of a scope is to one that it is in."""
        while in_parent := self._tables.scopes[scope].in_parent:
            if in_parent.scope == ancestor:
                return in_parent.column
            scope = in_parent.scope
        return None

    def _new_keys(self, run: RunInstances, index: int) -> Iterator[tuple[Any, ...]]:
        scope = self._tables.scopes[index]
        parents: list[tuple[tuple[Any, ...], Instance | RunInstances | None]] = [((), run)]
        if scope.in_parent:
            outer = scope.in_parent.scope
            parents = [(each.key[1:], each) for each in self.instances(run, outer)]
            parents = parents or [(key, None) for key in self._new_keys(run, outer)]
        for prefix, parent in parents:
            key = [*prefix, *[NEW] * (scope.key_length - len(prefix))]
            if scope.first_number is not None and len(key) > len(prefix):
                numbers = (parent.numbers if parent else None) or {}
                key[-1] = numbers.get(index, scope.first_number)
            if (index, *key) not in run.instances:
                yield tuple(key)


def introduces(tables: OrderTables, action: Action) -> bool:
    """Tell an action that only waits for an id, a name or the like, which a first event has."""
    tests = [(tables.fields[test.field].path, test) for test in action.where]
    return bool(tests) and all(
        path and is_lasting(path[-1]) and test.is_negated and None in test.values
        for path, test in tests
    )


def _distances(scope: ScopeTable) -> list[int]:
    distances = [0 if row.is_complete else _UNREACHABLE for row in scope.rows]
    has_changed = True
    while has_changed:
        has_changed = False
        for state, row in enumerate(scope.rows):
            for cell in row.cells:
                is_regular = not (cell.rule or cell.aborts or (cell.begins and state))
                if is_regular and distances[cell.state] + 1 < distances[state]:
                    distances[state], has_changed = distances[cell.state] + 1, True
    return distances
