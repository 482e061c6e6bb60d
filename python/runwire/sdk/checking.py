"""Applies the stream rules of one envelope to decoded events.

The interpreter runs the scopes. This adds runs, sequence numbers and counters. An event goes to the
run that it names, or else to the latest. Where a run's numbers go 1, 2, 4, the third event gets
`sequence-gap`, and the run may then lack events, so its scopes report nothing until it begins anew.
"""

import json
from typing import Any, NamedTuple

from runwire.bindings.codec import DecodeError
from runwire.order.instances import RunInstances
from runwire.order.interpreter import Interpreter, Violation, actions_of
from runwire.order.tables import LEVELS
from runwire.sdk.description import SequenceRule
from runwire.sdk.fields import field_at
from runwire.sdk.protocol import EventProtocol
from runwire.sdk.runs import VerifiedRun, run_id


class OrderFinding(NamedTuple):
    """A broken rule. It quotes no text of the stream."""

    rule: str
    severity: str
    """`error`, `warning` or `note`."""
    scope: str
    message: str
    position: int
    """Of the event that it is about, from 1. For `unclosed`, that is the opening one."""
    pointer: str = ""

    def __str__(self) -> str:
        return f"event {self.position}: {self.severity} {self.rule}: {self.message}"


class EnvelopeChecker(Interpreter):
    """Adds what it finds to a list that its owner empties."""

    def __init__(
        self,
        protocol: EventProtocol[Any],
        index: int,
        findings: list[OrderFinding],
        *,
        one_way: bool,
    ) -> None:
        self.envelope = envelope = protocol.envelopes[index]
        tables = envelope.order.one_way() if one_way else envelope.order
        super().__init__(tables, protocol.field_readers[index], _quote, self._case_error)
        self._protocol, self._findings = protocol, findings
        self._first_number = envelope.sequence.first if envelope.sequence else 1
        self._runs: dict[str | None, VerifiedRun] = {}
        self._latest: str | None = None

    def take(self, event: Any, kind: str | None, position: int) -> None:
        self._latest = self._run_id(event)
        run = self._runs.get(self._latest)
        if run is None:
            run = self._runs[self._latest] = VerifiedRun(self._first_number)
        run.position = position
        sequence = self.envelope.sequence
        if sequence and not sequence.kinds:
            self._check_number(run, sequence, event)
        actions = actions_of(self.tables, kind)
        # Other numbers are checked once the event has had its chance to reopen the run.
        opening = sum(a.scope == self.tables.run_scope and not a.can_end for a in actions)
        for action in actions[:opening]:
            self.apply(run, action, event, kind, position)
        is_numbered = sequence is not None and kind in sequence.kinds
        if sequence and is_numbered:
            self._check_number(run, sequence, event)
        if kind in self.tables.by_kind:
            self._check_counters(run, event, is_numbered=is_numbered)
        for action in actions[opening:]:
            self.apply(run, action, event, kind, position)

    def finish(self) -> None:
        for name, run in self._runs.items():
            is_proven = name is not None and self.envelope.ids_prove_runs
            # Odd events beside a run, which need no start, need no end either.
            is_real = run.state != 0 or len(self._runs) == 1 or is_proven
            self.end(run, run.position, needs_end=is_real)

    def due_number(self, event: Any, kind: str | None) -> int | None:
        """Return the sequence number that an event should have, if it is numbered."""
        sequence = self.envelope.sequence
        if sequence is None or (sequence.kinds and kind not in sequence.kinds):
            return None
        run = self._runs.get(self._run_id(event))
        if run is None:
            return sequence.first
        may_restart = bool(sequence.kinds) or (sequence.may_restart and self.has_ended(run))
        return sequence.first if may_restart and self._reopens(run, kind) else run.next

    def restore(self, earlier: "EnvelopeChecker", *, all_runs: bool) -> None:
        """Go back to the state of another. Without `all_runs`, only the latest run differs."""
        for name in list(self._runs) if all_runs else [self._latest]:
            if name in earlier._runs:
                self._runs[name] = earlier._runs[name].copied()
            else:
                self._runs.pop(name, None)
        self._latest, self._joined_length = earlier._latest, earlier._joined_length

    def report(self, violation: Violation) -> None:
        rule, level, scope, position, _, message, pointer = violation
        name = self.tables.scopes[scope].name
        self._findings.append(OrderFinding(rule, LEVELS[level], name, message, position, pointer))

    def reopen(self, run: RunInstances) -> None:
        assert isinstance(run, VerifiedRun)
        run.counts = {}
        sequence = self.envelope.sequence
        if sequence is None or sequence.kinds:
            run.next, run.fallen = self._first_number, None
        elif not sequence.may_restart:
            return  # The numbers carry over, and with them any doubt.
        super().reopen(run)

    def _run_id(self, event: Any) -> str | None:
        stated = run_id(field_at(event, self.envelope.run)) if self.envelope.run else None
        return self._latest if stated is None else stated

    def _reopens(self, run: VerifiedRun, kind: str | None) -> bool:
        index = self.tables.run_scope
        if index is None or run.state == 0:
            return False
        cells = self.tables.scopes[index].rows[run.state].cells
        return any(
            action.scope == index and not action.where and cells[action.column].begins
            for action in actions_of(self.tables, kind)
        )

    def _check_number(self, run: VerifiedRun, sequence: SequenceRule, event: Any) -> None:
        stated = field_at(event, sequence.field)
        if type(stated) not in (int, float):
            return
        number, pointer = int(stated), sequence.pointer
        if sequence.may_restart and number == sequence.first and self.has_ended(run):
            run.next, run.fallen = sequence.first, None
        expected = run.next
        if number < expected and (expected != sequence.first or run.fallen):
            run.may_lack_events = True
            # Events that count on from one that fell are the same fault.
            if run.fallen != (number - 1, expected):
                message = f"{_quote(number)} follows {_quote(expected - 1)}"
                self._report_of_run(run, "sequence-order", sequence.order_level, message, pointer)
            run.fallen = (number, expected)
            return
        run.next = number + 1
        if number < expected:  # A count that starts below the first number.
            run.fallen = (number, run.next)
        elif number > expected and sequence.gap_level:
            run.may_lack_events = True
            message = f"the number is {_quote(number)}: expected {_quote(expected)}"
            self._report_of_run(run, "sequence-gap", sequence.gap_level, message, pointer)

    def _check_counters(self, run: VerifiedRun, event: Any, *, is_numbered: bool) -> None:
        for index, counter in enumerate(self.envelope.counters):
            value = field_at(event, counter.field)
            if type(value) not in (int, float):
                continue
            previous, run.counts[index] = run.counts.get(index, value), value
            if value < previous and not (is_numbered and counter.is_sequence):
                message = f"falls from {_quote(previous)} to {_quote(value)}"
                self._report_of_run(run, "sequence-order", counter.level, message, counter.pointer)

    def _report_of_run(
        self, run: VerifiedRun, rule: str, level: int, message: str, pointer: str
    ) -> None:
        if level:
            finding = OrderFinding(rule, LEVELS[level], "run", message, run.position, pointer)
            self._findings.append(finding)

    def _case_error(self, reference: str, value: Any) -> tuple[str, str] | None:
        name = self._protocol.description.case_types.get(reference)
        if name is not None:
            try:
                self._protocol.from_value_by_name(name, value)
            except DecodeError as error:  # Its pointer is left out, as a map's keys are free text.
                return f"does not decode as {name}: {error.message}", ""
        return None


def _quote(value: str | float) -> str:
    return "(text withheld)" if isinstance(value, str) else json.dumps(value)[:24]
