"""Applies the stream rules to the headers of events, run by run.

The interpreter runs the scopes. This adds what only `validate` knows: which run an event is of,
which lines were bad, sequence numbers that come late, and what of a stream may be quoted.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, cast

from runwire import pointers
from runwire.catalog.catalog import run_id
from runwire.catalog.rules import Severities, Severity
from runwire.input.run_index import RunIndex
from runwire.order.instances import Instance, InstanceKey, RunInstances
from runwire.order.interpreter import Interpreter, Violation, actions_of
from runwire.order.scopes import SENTINEL
from runwire.order.tables import LEVELS
from runwire.text.names import is_name
from runwire.text.quoting import quote
from runwire.validation.event_checks import case_error
from runwire.validation.findings import Collector
from runwire.validation.order.numbering import Numbering
from runwire.validation.order.runs import RunState
from runwire.validation.order.steps import StepTables

_ONE_WAY_HINT = "; if this is one direction of a connection, use --one-way"
_OF_VALUES = ("mismatch", "bad-join", "order-limit")
"""Rules that the lack of a direction does not explain."""
_MAX_BAD_JOINS = 100


def _with_other_type(key: InstanceKey) -> InstanceKey | None:
    """Return a key with `"2"` for a 2 at its end, or the other way round."""
    last = key[-1] if len(key) > 1 else None
    if type(last) is str and last.isdecimal():
        return (*key[:-1], int(last))
    return (*key[:-1], str(last)) if type(last) is int else None


class OrderChecker(Interpreter):
    """Applies the stream rules to the headers of one format's events."""

    def __init__(self, steps: StepTables, findings: Collector | None) -> None:
        """Without `findings`, it only keeps track of the runs."""
        super().__init__(
            steps.tables, steps.headers.readers, quote, partial(case_error, steps.rules)
        )
        self._steps = steps
        self._rules = steps.rules
        self._findings = findings
        self.channel: Hashable = None
        """That of the events which come next."""
        self.on_next_run: Callable[[int], None] | None = None
        """Is told the line at which a run that was over begins anew."""
        self._is_two_way = False
        """The stream has shown that it has both directions."""
        self._index: RunIndex[RunState] = RunIndex()
        self._losses = 0
        self._is_finishing = False
        sequence = steps.rules.sequence
        self._first_number = sequence.first if sequence else 1
        self._may_restart = bool(sequence and sequence.may_restart)
        has_gaps = not sequence or "sequence-gap" not in sequence.severities
        self._numbering = Numbering(self._report_number, self._first_number, has_gaps=has_gaps)

    def feed(self, headers: list[Any], lines: Sequence[int]) -> None:
        """Take one or more events, with their lines. This loop is the hot path."""
        run = self._enter(headers[0], latest := lines[0])
        stated = headers[0].run
        numbers_all, by_state = self._steps.numbers_all, self._steps.by_state
        for line, header in zip(lines, headers, strict=False):
            if header.run != stated and header.run is not None:
                run.leave(latest)
                run = self._enter(header, line)
                stated = header.run
            if numbers_all:
                if header.number == run.next:
                    run.next += 1
                else:
                    self.renumber(run, header, line)
            kind = header.kind
            try:
                step = by_state[run.state][kind]
            except KeyError:
                step = self._steps.step(run.state, kind)
            if step:
                step(self, run, header, kind, line)
            latest = line
        run.line = line

    def feed_sentinel(self, line: int) -> None:
        """Take a server-sent `[DONE]`, which is an event only if a scope names it."""
        if self._rules.names_sentinel:
            header = self._steps.headers.decoder.decode(b"{}")
            header.kind = SENTINEL
            self.feed([header], [line])

    def lose(self, header: Any = None, line: int = 0) -> None:
        """Take note of a bad line. Of its header, if it has one, only an end is believed."""
        self._losses += 1
        if header is None or not (run := self._index.find(run_id(header.run), self.channel)):
            return
        kind = self._steps.headers.kind_of(header)
        for action in actions_of(self.tables, kind):
            if action.scope == self.tables.run_scope and action.can_end:
                run.may_lack_events = True
                self.apply(run, action, header, kind, line)

    @property
    def all_ended(self) -> bool:
        runs = [run for run in self._index.runs if self._is_real(run)]
        return bool(runs) and all(map(self.has_ended, runs))

    @property
    def all_complete(self) -> bool:
        return any(map(self._is_real, self._index.runs)) and not self.unended_lines()

    def unended_lines(self) -> list[int]:
        """Return the latest line of each run that has not ended, and may not stop where it is."""
        return [r.line for r in self._index.runs if not self._may_stop(r) and self._is_real(r)]

    def _may_stop(self, run: RunState) -> bool:
        if self.has_ended(run):
            return True
        if self.tables.run_scope is None or not run.state or not self._rules.can_end:
            return False
        return self.tables.scopes[self.tables.run_scope].rows[run.state].is_complete

    def pause(self) -> None:
        self._numbering.settle(self.has_ended)

    def interrupt(self) -> None:
        self._numbering.settle(lambda run: True)

    def finish(self) -> None:
        self.interrupt()
        self._is_finishing = True
        for run in self._index.runs:
            # After a bad line, whatever is missing may have been on it.
            if run.losses == self._losses:
                self.end(run, run.line, needs_end=self._is_real(run))
        self._is_finishing = False
        for violation in sorted(self.violations, key=lambda each: each.line):
            self.report(violation)
        self.violations.clear()

    # The interpreter calls these five.

    def is_ignored(self, rule: str, pointer: str) -> bool:
        return self._findings is not None and self._findings.ignored.covers(rule, pointer)

    def report(self, violation: Violation) -> None:
        if self._is_finishing:  # Repeats fold into the first, so they are put in order.
            self.violations.append(violation)
            return
        rule, level, index, line, kind, message, pointer = violation
        scope = self.tables.scopes[index]
        if scope.is_duplex and rule not in _OF_VALUES and not self._is_two_way:
            message += _ONE_WAY_HINT
        if rule == "after-end" and kind == SENTINEL:
            message += f', and this protocol has no "data: {SENTINEL}" after that; leave it out'
        # These have many causes in one scope, and each deserves its own finding.
        cause = message if rule in ("out-of-order", "bad-join", "order-limit") else None
        severity = cast(Severity, LEVELS[level])
        self._add(rule, severity, scope.name, line, kind, message, pointer, (index, cause))

    def reopen(self, run: RunInstances) -> None:
        assert isinstance(run, RunState)
        run.counts = run.bad_joins = None
        if not self._steps.numbers_all:
            self._numbering.restart(run)
        elif not self._may_restart:
            return  # The numbers carry over, and with them any doubt.
        super().reopen(run)

    def _replace(self, run: RunInstances, old: Instance, new: Instance, rule: str | None) -> None:
        is_next_run = old.key[0] == self.tables.run_scope and not rule
        if is_next_run and self.on_next_run and self._findings:
            self.on_next_run(new.line)
        super()._replace(run, old, new, rule)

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
        assert isinstance(run, RunState)
        key = instance.key
        level = self.tables.scopes[key[0]].levels[rule]
        # Two scopes may join the same text, to hold it to a strict and a mild demand.
        if rule == "bad-join" and run.bad_joins and level < run.bad_joins.get(key[1:], 0):
            return False
        if rule == "unopened" and _with_other_type(key) in run.instances:
            self._is_two_way = True
            own, other = ("string", "number") if type(key[-1]) is str else ("number", "string")
            message += f"; this is a {own}, and an open one has it as a {other}"
        is_reported = super()._report(run, instance, parent, rule, kind, line, message, pointer)
        if is_reported and rule == "bad-join" and len(run.bad_joins or ()) < _MAX_BAD_JOINS:
            run.bad_joins = (run.bad_joins or {}) | {key[1:]: level}
        return is_reported

    # The step tables call these two.

    def renumber(self, run: RunState, header: Any, line: int) -> None:
        if type(header.number) not in (int, float):
            return
        if self._may_restart and header.number == self._first_number and self.has_ended(run):
            self._numbering.restart(run)
        # Where only some kinds are numbered, the next of them can come long after a bad line.
        follows_loss = run.after_loss == line if self._steps.numbers_all else run.may_lack_events
        kind = self._steps.headers.kind_of(header)
        self._numbering.take(run, int(header.number), line, kind, follows_loss=follows_loss)

    def count(
        self, run: RunState, index: int, value: Any, kind: str, line: int, is_checked: bool
    ) -> None:
        if type(value) in (int, float):
            run.counts = run.counts or {}
            previous, run.counts[index] = run.counts.get(index, value), value
            if is_checked and value < previous:
                counter = self._rules.counters[index]
                message = f"falls from {quote(previous)} to {quote(value)}"
                self._report_of_run(
                    counter.severities, "sequence-order", line, kind, message, counter.pointer
                )

    def _enter(self, header: Any, line: int) -> RunState:
        id = header.run if type(header.run) is str else run_id(header.run)
        if (run := self._index.find(id, self.channel)) is None:
            run = self._index.add(RunState(id, self._first_number), id, self.channel)
            run.line = line
            if self._losses and self._is_first_event(header):
                run.losses = self._losses
        if run.losses != self._losses:
            run.losses, run.may_lack_events, run.after_loss = self._losses, True, line
        self._index.hear(run, self.channel)
        return run

    def _is_first_event(self, header: Any) -> bool:
        if self._steps.numbers_all:
            return bool(header.number == self._first_number)
        return self._steps.headers.kind_of(header) in self._rules.starts

    def _is_real(self, run: RunState) -> bool:
        """Tell a run from odd lines beside one: they need no start, and have another id or none."""
        if run.state != 0 or len(self._index) == 1:
            return True
        return run.id is not None and self._rules.ids_prove_runs

    def _report_number(self, rule: str, line: int, kind: str, message: str) -> None:
        if sequence := self._rules.sequence:
            pointer = pointers.join(sequence.field)
            self._report_of_run(sequence.severities, rule, line, kind, message, pointer)

    def _report_of_run(
        self, severities: Severities, rule: str, line: int, kind: str, message: str, pointer: str
    ) -> None:
        if severity := severities.get(rule):
            self._add(rule, severity, "run", line, kind, message, pointer, None)

    def _add(
        self,
        rule: str,
        severity: Severity,
        scope: str,
        line: int,
        kind: object,
        message: str,
        pointer: str,
        group: Hashable,
    ) -> None:
        if self._findings is None:
            return
        is_shown = isinstance(kind, str) and (kind in self.tables.by_kind or is_name(kind))
        self._findings.add(
            rule,
            line,
            message,
            group=(pointer, group),
            kind=str(kind) if is_shown else None,
            pointer=pointer,
            severity=severity,
            scope=scope,
        )
