"""Makes one function for each kind and state of the run, so that an event costs one lookup.

A kind that can do nothing in a state has no function there. That is so for one that no scope
names, and for one that only goes on inside a run. `shortcuts` writes the actions of the others.
"""

from collections.abc import Callable
from textwrap import indent
from typing import Any, TypeAlias

from runwire import pointers
from runwire.catalog import Catalog, Envelope
from runwire.order.instances import MAX_KEPT_LENGTH
from runwire.order.interpreter import actions_of
from runwire.order.tables import Action
from runwire.validation.order.header_fields import HeaderFields
from runwire.validation.order.runs import RunState
from runwire.validation.order.shortcuts import INDENT, ShortcutWriter

Step: TypeAlias = Callable[[Any, RunState, Any, Any, int], None]
"""What an event does. Takes the order checker, the run, the header, its kind and its line."""

_MAX_REMEMBERED_KINDS = 10_000


class StepTables:
    """What all streams of one envelope share of its stream rules."""

    def __init__(self, catalog: Catalog, envelope: Envelope, one_way: bool) -> None:
        self.rules = rules = envelope.rules
        self.tables = tables = rules.one_way_tables if one_way else rules.tables
        self.headers = HeaderFields(catalog, envelope, tables)
        self.numbers_all = bool(rules.sequence and not rules.sequence.kinds)
        states = 1 if tables.run_scope is None else len(tables.scopes[tables.run_scope].rows)
        self.by_state: list[dict[Any, Step | None]] = [{} for _ in range(states)]
        """By state and kind, the functions that `step` has made so far."""
        self._writer = ShortcutWriter(tables, self.headers.attributes)
        self._functions: dict[str, Step] = {}

    def step(self, state: int, kind: Any) -> Step | None:
        known = self.by_state[state]
        if kind in known:
            return known[kind]
        step = self._new_step(state, kind)
        if len(known) < _MAX_REMEMBERED_KINDS and len(str(kind)) <= MAX_KEPT_LENGTH:
            known[kind] = step
        return step

    def _new_step(self, state: int, kind: Any) -> Step | None:
        if kind in self.headers.tails:
            return self._by_whole_kind
        actions = list(actions_of(self.tables, kind))
        # Only at the front is the run sure to be still in this state.
        while actions and self._leaves_run_alone(actions[0], state):
            del actions[0]
        # Numbers are checked once the event has had its chance to reopen the run.
        opening = sum(a.scope == self.tables.run_scope and not a.can_end for a in actions)
        statements = [
            *self._writer.sources(actions[:opening]),
            *self._number_statements(kind),
            *self._writer.sources(actions[opening:]),
        ]
        return self._function(statements) if statements else None

    def _by_whole_kind(self, checker: Any, run: RunState, event: Any, head: str, line: int) -> None:
        kind = f"{head}/{self.headers.tails[head](event)}"
        if step := self.step(run.state, kind):
            step(checker, run, event, kind, line)

    def _leaves_run_alone(self, action: Action, state: int) -> bool:
        return action.scope == self.tables.run_scope and state in self._writer.idle_states(action)

    def _number_statements(self, kind: Any) -> list[str]:
        statements, sequence, numbered = [], self.rules.sequence, None
        if sequence and kind in sequence.kinds:
            statements.append("checker.renumber(run, event, line)")
            numbered = pointers.join(sequence.field)
        if kind in self.rules.kinds:
            for index, counter in enumerate(self.rules.counters):
                value = f"{self._writer.named(self.headers.counters[index])}(event)"
                is_checked = counter.pointer != numbered  # Else the sequence has reported a fall.
                statements.append(f"checker.count(run, {index}, {value}, kind, line, {is_checked})")
        return statements

    def _function(self, statements: list[str]) -> Step:
        body = indent("\n".join(["instances = run.instances", *statements]), INDENT)
        if body not in self._functions:
            made: dict[str, Step] = {}
            exec(
                f"def step(checker, run, event, kind, line):\n{body}", self._writer.namespace, made
            )
            self._functions[body] = made["step"]
        return self._functions[body]
