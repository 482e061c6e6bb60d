"""Fills the table of one scope: what each name does in each state, allowed or not.

The states of `order` come first, and those of `abort` after them. Where the expression does not
allow a name, `_RowBuilder.cell` picks the rule and the state to go on from. In `open delta* done
close`, a `close` after `delta` is `out-of-order`, and leads to where `close` would have led: the
likeliest cause is that `done` was lost, and one finding is enough for that.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence

from runwire.order.expressions import Automaton, minimized
from runwire.order.scopes import OrderScope
from runwire.order.tables import Cell, StateRow


def rows_of(
    scope: OrderScope,
    children: Mapping[str, int],
    words: Callable[[Iterable[str]], tuple[str, ...]],
) -> tuple[tuple[str, ...], tuple[StateRow, ...]]:
    """Return the columns and rows. `words` says what findings call some names."""
    if not isinstance(scope.order, Automaton):
        return tuple(scope.events), scope.order
    builder = _RowBuilder(scope, scope.order, children)
    rows = (
        StateRow(
            cells=tuple(builder.cell(state, name) for name in builder.columns),
            expected=words(builder.expected[state]),
            is_complete=state in builder.complete,
            has_ended=state in builder.ended,
            is_final=state in builder.ended and not builder.moves[state],
        )
        for state in range(len(builder.moves))
    )
    return builder.columns, tuple(rows)


class _RowBuilder:
    def __init__(self, scope: OrderScope, order: Automaton, children: Mapping[str, int]) -> None:
        self._scope, self._children = scope, children
        order = minimized(order, _open_children(order.moves, children))
        self.moves = [dict(move) for move in order.moves]
        self.expected = [list(move) for move in order.moves]
        self.complete = set(order.complete)
        self._first_abort = len(self.moves)
        # A child's name stands for its beginning, so its parent cannot end there.
        holding = _open_children(self.moves, children)
        begun = range(1, self._first_abort)
        self.ended = {state for state in begun if not self.moves[state] and not holding[state]}
        unnamed = [name for name in children if name not in order.names]
        for state in set(begun) - self.ended:
            self.moves[state].update(dict.fromkeys(unnamed, state))
        self._continuing = {name for state in begun for name in self.moves[state]}

        self._aborts: dict[str, int] = {}
        if scope.abort:
            self._add_abort(minimized(scope.abort, _open_children(scope.abort.moves, children)))
        abort_names = scope.abort.names if scope.abort else ()
        names = (*order.names, *abort_names, *children, *scope.leading, *scope.trailing)
        self.columns = tuple(dict.fromkeys(names))
        self._holding = _open_children(self.moves, children)
        self._nearest = [_nearest_moves(self.moves, state) for state in range(len(self.moves))]

    def cell(self, state: int, name: str) -> Cell:
        scope, openers = self._scope, self.moves[0]
        if name in self.moves[state]:
            return self._move(state, self.moves[state][name])
        if name in self._aborts and state < self._first_abort:
            return Cell(self._aborts[name], begins=state == 0, aborts=True)
        if state == 0:
            return self._before_beginning(name)
        if state in self.ended and name in scope.trailing:
            return Cell(state)
        if name in openers and state in self.complete:
            return Cell(openers[name], "reused" if scope.is_once else None, begins=True)
        if name in openers and name not in self._continuing:
            if scope.overlaps:
                return Cell(openers[name], begins=True, stacks=True)
            return Cell(openers[name], "already-open", begins=True)
        if state in self.ended:
            return Cell(state, "after-end" if scope.is_run else "unopened")
        return self._move(state, self._nearest[state].get(name, state), "out-of-order")

    def _before_beginning(self, name: str) -> Cell:
        # A name that `order` never takes belongs to the middle of an abort, if there is one.
        guess = self._nearest[0].get(name, self._first_abort if self._aborts else 1)
        if name not in self._scope.leading:
            return Cell(guess, "missing-start" if self._scope.is_run else "unopened", begins=True)
        ends = name in self._nearest[0] and guess in self.ended
        return Cell(guess, begins=True) if ends else Cell(0)

    def _move(self, state: int, target: int, rule: str | None = None) -> Cell:
        if state == 0:
            return Cell(target, begins=True)
        due = self._holding[state] - self._holding[target]
        return Cell(target, rule, due_children=tuple(sorted(self._children[name] for name in due)))

    def _add_abort(self, abort: Automaton) -> None:
        offset = self._first_abort - 1  # Its state 0 is every state of `order`.
        self._aborts, *moves = ({n: to + offset for n, to in m.items()} for m in abort.moves)
        self.moves += moves
        self.expected += map(list, moves)
        self.complete |= {state + offset for state in abort.complete if state}
        self.ended |= set(range(self._first_abort, len(self.moves)))


def _nearest_moves(moves: Sequence[Mapping[str, int]], start: int) -> dict[str, int]:
    """For each name that can still come, return where it leads from its nearest place."""
    nearest: dict[str, int] = {}
    states, seen = [start], {start}
    for state in states:  # The list grows.
        for name, target in moves[state].items():
            nearest.setdefault(name, target)
            if target not in seen:
                seen.add(target)
                states.append(target)
    return nearest


def _open_children(
    moves: Sequence[Mapping[str, int]], children: Mapping[str, int]
) -> list[frozenset[str]]:
    """For each state, return the children that may be open: just begun, or able to begin later."""
    if not children:
        return [frozenset()] * len(moves)
    holding = [children.keys() & _nearest_moves(moves, state) for state in range(len(moves))]
    for move in moves:
        for name in children.keys() & move.keys():
            holding[move[name]].add(name)
    return list(map(frozenset, holding))
