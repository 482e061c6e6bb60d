"""Adds one event to a run, if the order rules allow it. A walk is made of such steps."""

from collections.abc import Iterable, Iterator, Mapping
from random import Random
from typing import Any, NamedTuple

from runwire import pointers
from runwire.catalog import Catalog, Envelope
from runwire.order.instances import InstanceKey, RunInstances
from runwire.order.interpreter import Violation
from runwire.order.scopes import SENTINEL
from runwire.order.tables import LEVELS
from runwire.pointers import FieldPath
from runwire.samples.drafts import Drafter, RunSoFar
from runwire.samples.joining import has_spoilt_json, unfinished_json
from runwire.samples.kinds import MadeEvent
from runwire.samples.moves import Move
from runwire.samples.sampler import NO_VALUE
from runwire.samples.trials import TrialInterpreter
from runwire.samples.values import Demand

_SHOWN_LATER = ("unclosed", "bad-join")
"""Rules whose fault can show at an event that is in order itself."""


class PlantedFault(NamedTuple):
    """The finding that a run was made to have."""

    rule: str
    severity: str
    scope: str
    position: int
    """The index of the event that shows it, or the number of events if only the end does."""
    needs_schema: bool = False
    """It may take a JSON Schema validator to find it."""


class Progress(NamedTuple):
    """A run so far. A step makes a new one, so going back costs nothing."""

    run: RunInstances
    number: int
    """The next sequence number."""
    events: tuple[MadeEvent, ...] = ()
    run_id: Any = None
    counts: Mapping[str, Any] = {}
    """The latest value of each counter, by its pointer."""
    openers: Mapping[InstanceKey, MadeEvent] = {}
    rule_to_break: str | None = None
    """None again once it is broken."""
    has_spoilt_json: bool = False
    """Some joined text is no JSON, which shows only when its instance is over."""
    fault: PlantedFault | None = None

    @property
    def ends_at_fault(self) -> bool:
        return self.fault is not None and self.fault.position == len(self.events)


class Stepper:
    """Takes the steps of one stream."""

    def __init__(self, catalog: Catalog, envelope: Envelope, random: Random) -> None:
        self._rules, self._random = envelope.rules, random
        self.drafter = Drafter(catalog, envelope, random)
        self.finder = self.drafter.finder
        self._interpreter = TrialInterpreter(envelope.rules)
        self.obstacle = "no event was found that fits the schema"
        """Why the latest step was refused."""

    def steps(self, now: Progress, moves: Iterable[Move], tries: int) -> Iterator[Progress]:
        """Yield the steps that moves allow. A draft is random, so each move gets several tries."""
        tried = []
        for move in moves:
            tried.append(move)
            if step := self.step(now, move):
                yield step
        for move in (tried * tries)[: max(0, tries - len(tried))]:
            if step := self.step(now, move):
                yield step

    def step(self, now: Progress, move: Move, *, is_faulty: bool = False) -> Progress | None:
        """Take a move and, if that begins some JSON, the further ones that finish it."""
        step = self._push(now, move, is_faulty)
        while step and (instance := unfinished_json(step.run)):
            before, key = step, instance.key
            moves = [
                each
                for each in self.finder.moves(before.run, move.kind)
                if each.action and (each.action.scope, *each.key) == key
            ]
            length = _joined_length(before, key)
            pushed = (self._push(before, each, False) for each in moves * 2)
            step = next((s for s in pushed if s and _joined_length(s, key) > length), None)
        return step

    def end(self, now: Progress) -> Progress | None:
        """End the input. That must show no fault, but for the one that is still to come."""
        self._interpreter.end(self._interpreter.begin_trial(now.run), len(now.events))
        violations = self._interpreter.violations
        if not now.events or not self._are_just(violations, now.rule_to_break):
            return None
        return self._with_fault(now, violations[0]) if violations else now

    def has_ended(self, now: Progress) -> bool:
        return self._interpreter.has_ended(now.run)

    def is_numbered(self, kind: str) -> bool:
        sequence = self._rules.sequence
        return sequence is not None and (not sequence.kinds or kind in sequence.kinds)

    def _push(self, now: Progress, move: Move, is_faulty: bool) -> Progress | None:
        rule, value = now.rule_to_break if is_faulty else None, None
        if move.kind != SENTINEL:
            history = RunSoFar(now.events, now.openers)
            value = self.drafter.event(now.run, move, self._stamps(now, move), history, rule)
            if value is NO_VALUE:
                return None
        event, position = MadeEvent(move.kind, value), len(now.events)
        run = self._interpreter.begin_trial(now.run)
        self._interpreter.push(run, move.kind, value, position)
        violations = self._interpreter.violations
        if violations and now.rule_to_break in _SHOWN_LATER:
            rule = now.rule_to_break
        if rule == "bad-join" and not violations and has_spoilt_json(run):
            now = now._replace(has_spoilt_json=True)
        elif not self._are_just(violations, rule):
            return None
        step = self._counted(self._with_fault(now, violations[0]) if violations else now, event)
        if step is None:
            return None
        self.drafter.scalars.note(value)
        begun = {key: event for key, each in run.instances.items() if each.line == position}
        return step._replace(run=run, events=(*now.events, event), openers={**now.openers, **begun})

    def _are_just(self, violations: list[Violation], rule: str | None) -> bool:
        if violations:
            self.obstacle = violations[0].message
        return [each.rule for each in violations] == ([rule] if rule else [])

    def _with_fault(self, now: Progress, violation: Violation) -> Progress:
        scope = self._rules.scopes[violation.scope]
        cases = [case for match in scope.matches for case in (match.cases or {}).values()]
        needs_schema = violation.rule == "mismatch" and any(isinstance(c, str) for c in cases)
        severity = LEVELS[violation.level]
        fault = PlantedFault(violation.rule, severity, scope.name, len(now.events), needs_schema)
        return now._replace(fault=fault, rule_to_break=None)

    def _stamps(self, now: Progress, move: Move) -> dict[FieldPath, Demand]:
        """Return the run's id and numbers, for an event that has fields for them."""
        rules = self._rules
        values = {tuple(pointers.split(pointer)): count for pointer, count in now.counts.items()}
        if rules.run and now.run_id is not None:
            values[rules.run] = now.run_id
        if sequence := rules.sequence:
            # An event that is not counted tells under which number it comes.
            latest = values.get(sequence.field, max(now.number - 1, sequence.first))
            values[sequence.field] = now.number if self.is_numbered(move.kind) else latest
        stamps = {path: Demand(among=(value,), if_declared=True) for path, value in values.items()}
        if rules.run:
            stamps.setdefault(rules.run, Demand(is_new=True, if_declared=True))
        return stamps

    def _counted(self, now: Progress, event: MadeEvent) -> Progress | None:
        """Take an event's id and numbers, unless its schema or a key has forced wrong ones."""
        run_id = pointers.field_at(event.value, self._rules.run)
        if run_id is not None:
            if now.events and now.run_id != run_id:  # An id that comes late begins another run.
                return None
            now = now._replace(run_id=run_id)
        if self._rules.sequence and self.is_numbered(event.kind):
            number = pointers.field_at(event.value, self._rules.sequence.field)
            if number is not None:
                if number != now.number:
                    self.obstacle = f"the schema refuses the sequence number {now.number}"
                    return None
                now = now._replace(number=now.number + 1)
        for counter in self._rules.counters:
            count = pointers.lookup(event.value, counter.pointer)
            if type(count) in (int, float):
                if count < now.counts.get(counter.pointer, count):
                    return None
                now = now._replace(counts={**now.counts, counter.pointer: count})
        return now


def _joined_length(progress: Progress, key: InstanceKey) -> int:
    instance = progress.run.instances.get(key)
    return instance.text.tell() if instance and instance.text else 0
