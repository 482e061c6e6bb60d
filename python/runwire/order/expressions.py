"""Turns an expression, such as `start (delta | note)* stop`, into a deterministic automaton.

This is Glushkov's construction. Each name in the text is a position: start is 1, delta 2, note 3
and stop 4, and 0 stands before them all. Parsing notes which positions can follow each: 0 has {1},
and 1, 2 and 3 have {2, 3, 4}. A state is a set of positions that the names so far can have led to.
`minimized` then merges the states that no continuation tells apart, here those of 1, 2 and 3.
"""

import re
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import NamedTuple

MAX_NAMES = 200
MAX_STATES = 250
MAX_NESTING = 50

_TOKEN = r"'[^']*'|[()|?*+]|[^\s()|?*+'][^\s()|?*+]*|'"
_REPEATS = ("?", "*", "+")


class ExpressionError(ValueError):
    """An expression is malformed, or too large."""


class Automaton(NamedTuple):
    """State 0 is the first, and no name leads back to it."""

    moves: tuple[dict[str, int], ...]
    """For each state, the next one by name."""
    complete: frozenset[int]
    names: tuple[str, ...]
    """In the order of the text."""


@lru_cache(maxsize=64)  # Each envelope of a catalog reads the same scopes.
def automaton_of(expression: str) -> Automaton:
    parser = _ExpressionParser(expression)
    whole = parser.parse()
    parser.followers[0] = set(whole.first)
    last = whole.last | {0} if whole.can_be_empty else whole.last

    states = [frozenset({0})]
    moves = []
    for state in states:  # The list grows.
        by_name: dict[str, set[int]] = {}
        for position in sorted(set().union(*(parser.followers[each] for each in state))):
            by_name.setdefault(parser.names[position], set()).add(position)
        targets = {name: frozenset(positions) for name, positions in by_name.items()}
        states += [target for target in targets.values() if target not in states]
        if len(states) > MAX_STATES:
            raise ExpressionError(f"needs more than {MAX_STATES} states; split it into scopes")
        moves.append({name: states.index(target) for name, target in targets.items()})
    complete = frozenset(index for index, state in enumerate(states) if state & last)
    return Automaton(tuple(moves), complete, tuple(dict.fromkeys(parser.names[1:])))


def minimized(automaton: Automaton, marks: Sequence[Hashable]) -> Automaton:
    """Merge states that allow the same, but not state 0, nor two with different marks."""
    moves, complete, names = automaton
    groups = _numbered([(s == 0, s in complete, marks[s]) for s in range(len(moves))])
    while True:
        targets = [frozenset((name, groups[to]) for name, to in move.items()) for move in moves]
        finer = _numbered(list(zip(groups, targets, strict=True)))
        if finer == groups:
            break
        groups = finer
    merged: dict[int, dict[str, int]] = {}
    for group, move in zip(groups, moves, strict=True):
        merged.setdefault(group, {name: groups[to] for name, to in move.items()})
    return Automaton(tuple(merged.values()), frozenset(groups[s] for s in complete), names)


def _numbered(values: Sequence[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(value, len(numbers)) for value in values]


class _Fragment(NamedTuple):
    """A part of an expression, with the positions that it can begin and end with."""

    can_be_empty: bool
    first: frozenset[int]
    last: frozenset[int]


class _ExpressionParser:
    def __init__(self, expression: str) -> None:
        self.names = [""]
        """By position."""
        self.followers: list[set[int]] = [set()]
        self._tokens: list[str] = ["", *reversed(re.findall(_TOKEN, expression))]
        """The next one is last. The empty string stands for the end."""

    def parse(self) -> _Fragment:
        whole = self._choice(0)
        if self._tokens[-1]:
            raise ExpressionError('has a ")" that closes nothing')
        return whole

    def _choice(self, depth: int) -> _Fragment:
        if depth > MAX_NESTING:
            raise ExpressionError(f"nests more than {MAX_NESTING} levels deep")
        can_be_empty, first, last = self._sequence(depth)
        while self._tokens[-1] == "|":
            self._tokens.pop()
            other = self._sequence(depth)
            can_be_empty |= other.can_be_empty
            first, last = first | other.first, last | other.last
        return _Fragment(can_be_empty, first, last)

    def _sequence(self, depth: int) -> _Fragment:
        left = self._repeated(depth)
        while self._tokens[-1] not in ("", "|", ")"):
            right = self._repeated(depth)
            self._link(left, right)
            left = _Fragment(
                left.can_be_empty and right.can_be_empty,
                left.first | right.first if left.can_be_empty else left.first,
                left.last | right.last if right.can_be_empty else right.last,
            )
        return left

    def _repeated(self, depth: int) -> _Fragment:
        fragment = self._single(depth)
        if self._tokens[-1] not in _REPEATS:
            return fragment
        operator = self._tokens.pop()
        if operator != "?":
            self._link(fragment, fragment)
        return fragment._replace(can_be_empty=fragment.can_be_empty or operator != "+")

    def _single(self, depth: int) -> _Fragment:
        token = self._tokens.pop()
        if token == "(":
            inner = self._choice(depth + 1)
            if self._tokens.pop() != ")":
                raise ExpressionError('has a "(" that is never closed')
            return inner
        if token == "'":
            raise ExpressionError("has a quote that is never closed")
        if token in ("", "|", ")", *_REPEATS):
            raise ExpressionError(
                "lacks a name " + (f'before "{token}"' if token else "at its end")
            )
        if len(self.names) > MAX_NAMES:
            raise ExpressionError(f"has more than {MAX_NAMES} names; group kinds under `events`")
        position = frozenset({len(self.names)})
        self.names.append(token[1:-1] if token.startswith("'") else token)
        self.followers.append(set())
        return _Fragment(False, position, position)

    def _link(self, left: _Fragment, right: _Fragment) -> None:
        for position in left.last:
            self.followers[position] |= right.first
