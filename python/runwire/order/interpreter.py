"""Runs the tables of the order rules. It needs only the standard library.

For each event, `push` looks up the actions of its kind. Each reads a key, and `step` looks up the
cell for the state of the instance with that key. Take `start delta* stop`, keyed by `/id`:

    {"type": "start", "id": 1}    no instance 1; the cell begins one, in state 1
    {"type": "delta", "id": 2}    no instance 2; the cell reports `unopened`, and guesses one
    {"type": "stop", "id": 2}     passes, thanks to the guess
    the end of the input          instance 1 is not complete: `unclosed`

Two things keep one fault from giving many findings. An instance that has had a finding is
silenced, and so is the beginning of its children. And a run that may lack events gets no finding
but `missing-end`, until it reopens.

The caller tells runs apart, and keeps a `RunInstances` for each. Findings gather in `violations`,
unless a subclass takes them in `report`.
"""

from collections.abc import Iterable, Sequence
from io import StringIO
from typing import Any, NamedTuple

from runwire.order.instances import Instance, InstanceKey, RunInstances
from runwire.order.matching import Matcher, Quote, SchemaError
from runwire.order.messages import cell_message, one_of, scope_phrase
from runwire.order.tables import Action, Cell, JoinCheck, OrderTables, StateRow
from runwire.order.values import (
    FieldReader,
    Subject,
    begins_json,
    fits_any,
    is_among,
    is_json,
    read_first,
    read_key,
    subjects_of,
)

MAX_INSTANCES = 250_000
"""That one run remembers at a time."""
MAX_JOINED_LENGTH = 1 << 24
"""Characters of joined text that are held at a time, for all runs."""

_WARNING = 2


class Violation(NamedTuple):
    """A broken rule."""

    rule: str
    level: int
    scope: int
    line: int
    kind: str | None
    message: str
    pointer: str = ""


class Interpreter:
    """Applies the tables to the events of one stream."""

    def __init__(
        self,
        tables: OrderTables,
        readers: Sequence[FieldReader],
        quote: Quote,
        schema_error: SchemaError,
    ) -> None:
        """`readers` has one entry for each of the tables' fields."""
        self.tables = tables
        self.violations: list[Violation] = []
        self._readers = readers
        self._quote = quote
        self._matcher = Matcher(tables, readers, quote, schema_error)
        self._scopes = tables.scopes
        self._run_scope = tables.run_scope
        self._joined_length = 0

    def report(self, violation: Violation) -> None:
        self.violations.append(violation)

    def is_ignored(self, rule: str, pointer: str) -> bool:
        """A finding that nobody will see must not silence those that follow it."""
        return False

    def reopen(self, run: RunInstances) -> None:
        """A run begins anew, so what was lost before does no more harm."""
        if run.may_lack_events:
            self._forget_all(run, run.outermost())
            run.may_lack_events = False

    def has_ended(self, run: RunInstances) -> bool:
        index = self._run_scope
        return index is not None and self._scopes[index].rows[run.state].has_ended

    def push(self, run: RunInstances, kind: str | None, event: Any, line: int) -> None:
        for action in actions_of(self.tables, kind):
            self.apply(run, action, event, kind, line)

    def apply(
        self, run: RunInstances, action: Action, event: Any, kind: str | None, line: int
    ) -> None:
        for subject in subjects_of(self._readers, action, event):
            self.apply_to(run, action, subject, kind, line)

    def apply_to(
        self, run: RunInstances, action: Action, subject: Subject, kind: str | None, line: int
    ) -> None:
        for field, values, is_negated in action.where:
            if is_among(self._readers[field](subject), values) == is_negated:
                return
        if key := read_key(self._readers, action.scope, action.key, subject):
            self.step(run, action, key, subject, kind, line)

    def end(self, run: RunInstances, line: int, *, needs_end: bool = True) -> None:
        """The input is over. `line` is that of the run's latest event."""
        if self._run_scope is not None:
            scope = self._scopes[self._run_scope]
            if not scope.rows[run.state].is_complete:
                if needs_end and (level := scope.levels["missing-end"]):
                    text = f"the run has no end: expected {one_of(scope.ending)}"
                    self.report(Violation("missing-end", level, self._run_scope, line, None, text))
                return
            own = run.instances.get((self._run_scope,))
            if own and len(run.instances) == 1 and not own.text:  # As in most runs.
                return
        self._demand_complete(run, None, run.outermost(), None, line)

    def step(
        self,
        run: RunInstances,
        action: Action,
        key: InstanceKey,
        subject: Subject,
        kind: str | None,
        line: int,
    ) -> Instance | None:
        """Move the instance with a key. Returns it, unless the event is skipped."""
        scope = self._scopes[key[0]]
        instance = run.instances.get(key)
        matches = action.matches
        if matches and instance and instance.below:
            instance = self._matcher.choose(run, instance, action, subject)
        row = scope.rows[instance.state if instance else 0]
        cell = row.cells[action.column]
        state, rule, begins, _, aborts, repeats, due_children = cell
        if rule and action.is_tentative:
            return None

        if begins:
            instance = self._begin(run, instance, row, cell, action, key, kind, line)
            if instance is None:
                return None
            if matches and instance.values is not None:
                instance.values = self._matcher.opening_values(run, action, subject)
        elif instance is None:
            return None
        elif rule:
            self._report_cell(run, instance, None, row, rule, action, kind, line)
            if repeats:
                instance.silence = 0
            if row.has_ended:
                return None
        elif matches and (mismatch := self._matcher.mismatch(run, instance, action, subject)):
            self._report(run, instance, None, "mismatch", kind, line, *mismatch)
        if action.join:
            self._join(run, instance, action.join, subject, kind, line)

        instance.state = state
        if aborts:
            self._forget_all(run, instance.children or ())
            self._take_text(instance)
        if scope.rows[state].is_final:
            if instance.children or instance.text:
                self._settle(run, instance, kind, line)
            is_remembered = scope.is_kept or (instance.silence and not scope.overlaps)
            if instance.below or not is_remembered:
                run.remove(instance)
        elif due_children and instance.children:
            due = [child for child in instance.children if child.key[0] in due_children]
            self._demand_complete(run, instance, due, kind, line)
            # One that was reported is kept, so that its late end passes.
            self._forget_all(run, [child for child in due if not child.silence])
        if key[0] == self._run_scope:
            run.state = state
        return instance

    def _begin(
        self,
        run: RunInstances,
        old: Instance | None,
        row: StateRow,
        cell: Cell,
        action: Action,
        key: InstanceKey,
        kind: str | None,
        line: int,
    ) -> Instance | None:
        scope, rule = self._scopes[key[0]], cell.rule
        if rule == "unopened" and (not scope.levels[rule] or self.has_ended(run)):
            return None
        if len(run.instances) + run.stacked >= MAX_INSTANCES:
            self._give_up(run, key[0], kind, line)
            return None
        parent = None
        if in_parent := scope.in_parent:
            length = self._scopes[in_parent.scope].key_length
            parent_key = (in_parent.scope, *key[1 : 1 + length])
            if action.is_tentative:
                in_parent = in_parent._replace(is_tentative=True)
            parent = self.step(run, in_parent, parent_key, (), kind, line)
            if parent is None:
                return None
            old = run.instances.get(key)  # A parent that begins anew forgets its children.

        instance = Instance(key, parent, kind, line)
        if old and cell.stacks:
            instance.below = old
            run.stacked += 1
        elif old:
            self._replace(run, old, instance, rule)
        if rule:
            is_reported = self._report_cell(run, instance, parent, row, rule, action, kind, line)
            if rule == "unopened" and not is_reported:
                return None
            if rule in ("unopened", "missing-start"):
                instance.values = None
                run.may_lack_events |= rule == "missing-start"
        if scope.first_number is not None and type(key[-1]) is int:
            self._count(run, instance, scope.first_number, action, is_checked=not rule)
        run.instances[key] = instance
        if parent:
            parent.children = parent.children or {}
            parent.children[instance] = None
        return instance

    def _replace(self, run: RunInstances, old: Instance, new: Instance, rule: str | None) -> None:
        is_run = old.key[0] == self._run_scope
        if rule or (old.values is None and not is_run):
            new.silence = old.silence
        else:
            self._settle(run, old, new.kind, new.line)
        self._forget_all(run, [old])
        if is_run and rule != "already-open":
            self.reopen(run)
        if older := run.instances.get(old.key):
            new.below = older
            run.stacked += 1

    def _count(
        self, run: RunInstances, instance: Instance, first: int, action: Action, *, is_checked: bool
    ) -> None:
        index, number, parent = instance.key[0], instance.key[-1], instance.parent
        holder = parent or run
        holder.numbers = holder.numbers or {}
        due, holder.numbers[index] = holder.numbers.get(index, first), number + 1
        if is_checked and number != due:
            rule = "sequence-gap" if number > due else "sequence-order"
            text = f"{self._this(index)} has the number {self._quote(number)}: "
            text += f"expected {self._quote(due)}"
            kind, line = instance.kind, instance.line
            if (
                self._report(run, instance, parent, rule, kind, line, text, action.pointer)
                and parent
            ):
                parent.silence = max(parent.silence, instance.silence)

    def _settle(self, run: RunInstances, instance: Instance, kind: str | None, line: int) -> None:
        """An instance is over: check its children and its joined text, and let go of both."""
        if instance.children and (children := self._without_finished(run, instance)):
            self._demand_complete(run, instance, children, kind, line)
            self._forget_all(run, children)
        text, demand = self._take_text(instance), self._scopes[instance.key[0]].joined_json
        if text and demand and not (is_json if demand == "whole" else begins_json)(text):
            message = f"the joined parts of {self._this(instance.key[0])} are not JSON"
            self._report(run, instance, None, "bad-join", kind, line, message)

    def _without_finished(self, run: RunInstances, parent: Instance) -> list[Instance]:
        """Forget the children that leave nothing to check, as most do, and return the others."""
        instances, scopes, left = run.instances, self._scopes, []
        for child in parent.children or ():
            key = child.key
            if scopes[key[0]].needs_no_end and not child.children:
                del instances[key]
            else:
                left.append(child)
        parent.children = dict.fromkeys(left)
        return left

    def _demand_complete(
        self,
        run: RunInstances,
        parent: Instance | None,
        instances: list[Instance],
        kind: str | None,
        line: int,
    ) -> None:
        silence = 0
        for each in instances:
            row = self._scopes[each.key[0]].rows[each.state]
            if row.is_complete:
                if each.children or each.text:
                    self._settle(run, each, kind, line)
                continue
            lack = f"never gets {one_of(row.awaited)}" if row.awaited else "is never closed"
            message = f"{self._this(each.key[0])} {lack}"
            if self._report(run, each, parent, "unclosed", each.kind, each.line, message):
                silence = max(silence, each.silence)
            else:
                self._demand_complete(run, each, list(each.children or ()), kind, line)
        if parent:  # Only now, so that every sibling gets its finding.
            parent.silence = max(parent.silence, silence)

    def _forget_all(self, run: RunInstances, instances: Iterable[Instance]) -> None:
        for instance in reversed(list(instances)):  # The newest of a key is the quickest to remove.
            if instance.children:
                self._forget_all(run, instance.children)
            if instance.text:
                self._take_text(instance)
            run.remove(instance)

    def _give_up(self, run: RunInstances, scope: int, kind: str | None, line: int) -> None:
        if not run.may_lack_events:
            text = f"the run has over {MAX_INSTANCES:,} keys, so its order is no longer checked"
            self.report(Violation("order-limit", _WARNING, scope, line, kind, text))
        run.may_lack_events = True
        self._forget_all(run, [i for i in run.outermost() if i.key[0] != self._run_scope])
        for own in run.outermost():
            self._forget_all(run, own.children or ())

    def _join(
        self,
        run: RunInstances,
        instance: Instance,
        join: JoinCheck,
        subject: Subject,
        kind: str | None,
        line: int,
    ) -> None:
        part = read_first(self._readers, join.parts, subject)
        if isinstance(part, str):
            self.add_part(instance, part, kind, line)
        text, index = instance.text, instance.key[0]
        if text and not text.closed:
            whole = read_first(self._readers, join.equals, subject)
            # Lengths first, as `getvalue` copies all the text.
            if isinstance(whole, str) and (len(whole) != text.tell() or whole != text.getvalue()):
                message = f"this differs from the joined parts of its {self._scopes[index].name}"
                self._report(run, instance, None, "bad-join", kind, line, message)

    def add_part(self, instance: Instance, part: str, kind: str | None, line: int) -> None:
        instance.text = text = instance.text or StringIO(newline="")
        if text.closed:
            return
        self._joined_length += text.write(part)
        if self._joined_length > MAX_JOINED_LENGTH:
            self._joined_length -= text.tell()
            text.close()
            index = instance.key[0]
            message = f"the joined parts of {self._this(index)} are too long to check"
            self.report(Violation("order-limit", _WARNING, index, line, kind, message))

    def _take_text(self, instance: Instance) -> str:
        text, instance.text = instance.text, None
        if text is None or text.closed:
            return ""
        self._joined_length -= text.tell()
        return text.getvalue()

    def _report_cell(
        self,
        run: RunInstances,
        instance: Instance,
        parent: Instance | None,
        row: StateRow,
        rule: str,
        action: Action,
        kind: str | None,
        line: int,
    ) -> bool:
        event = action.name or (kind if kind in self.tables.by_kind else None)
        message = cell_message(rule, self._this(action.scope), row, event)
        return self._report(run, instance, parent, rule, kind, line, message, action.pointer)

    def _report(
        self,
        run: RunInstances,
        instance: Instance,
        parent: Instance | None,
        rule: str,
        kind: str | None,
        line: int,
        message: str,
        pointer: str = "",
    ) -> bool:
        """Report a broken rule, unless the instance or the given parent is silenced."""
        level = self._scopes[instance.key[0]].levels[rule]
        if run.may_lack_events or level <= max(instance.silence, parent.silence if parent else 0):
            return False
        if self.is_ignored(rule, pointer):
            return False
        instance.silence = level
        self.report(Violation(rule, level, instance.key[0], line, kind, message, pointer))
        return True

    def _this(self, scope: int) -> str:
        return scope_phrase(self.tables, scope)


def actions_of(tables: OrderTables, kind: str | None) -> Sequence[Action]:
    if kind is not None and kind in tables.by_kind:
        return tables.by_kind[kind]
    return [
        action
        for patterns, action in tables.by_pattern
        if not patterns or (kind is not None and fits_any(patterns, kind))
    ]
