"""Makes up one run, by a random walk through the order rules.

Each step picks a move, has its event drafted, and pushes that into a copy of the run. The step is
taken only if the interpreter of `validate` reports nothing. For `start block* stop`:

    begin     start                      a move that begins the run
    wander    open 0, delta 0, open 1    any move that does not end it; new kinds are preferred
    finish    close 1, close 0, stop     moves that bring instances nearer to complete

A walk can get stuck, as rules may depend on each other in ways that no single table shows. It then
goes back some steps, and finishes from there.

To break a rule, one step is taken for which the interpreter reports just that rule. The interpreter
recovers from it, so the walk goes on as before.
"""

from collections.abc import Iterable, Iterator, Mapping
from random import Random
from typing import Any, NamedTuple

from runwire import pointers
from runwire.catalog import Catalog, Envelope
from runwire.order.instances import Instance, InstanceKey, RunInstances
from runwire.order.interpreter import Violation, actions_of
from runwire.order.scopes import SENTINEL
from runwire.order.tables import LEVELS
from runwire.pointers import FieldPath
from runwire.samples.drafts import Drafter
from runwire.samples.joining import has_spoilt_json, unfinished_json
from runwire.samples.moves import Move, MoveFinder
from runwire.samples.plausible import PlausibleScalars
from runwire.samples.sampler import NO_VALUE
from runwire.samples.trials import TrialInterpreter
from runwire.samples.values import Demand

_MAX_TRIES = 24
"""Drafts for one step."""
_MAX_FINISHING_STEPS = 400
_MAX_WANDERING_STEPS = 150
_OF_NUMBERS = ("sequence-gap", "sequence-order")
_SHOWN_LATER = ("unclosed", "bad-join")
"""Rules whose fault shows at an event that is in order itself."""


class MadeEvent(NamedTuple):
    """One event of a sample. The sentinel has the kind `[DONE]`, and no value."""

    kind: str
    value: Any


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
    """The latest value of each counter."""
    openers: Mapping[InstanceKey, Any] = {}
    fault: PlantedFault | None = None
    has_bad_json: bool = False
    """Some joined text is spoilt, which shows only when its instance is over."""


class Walker:
    """Makes the runs of one stream."""

    def __init__(self, catalog: Catalog, envelope: Envelope, random: Random) -> None:
        self._rules, self._tables = envelope.rules, envelope.rules.tables
        self._random = random
        self._scalars = PlausibleScalars(random)
        self._drafter = Drafter(catalog, envelope, random, self._scalars)
        self._finder = MoveFinder(self._tables)
        self._interpreter = TrialInterpreter(envelope.rules)
        self._kinds = self._drafter.kinds.names
        self._rule: str | None = None
        self.obstacle = "no event that fits its schema was found"
        """Why the latest step was refused."""

    def walk(
        self, previous: Progress | None, *, turn: int, rule: str | None = None, length: int = 0
    ) -> Progress | None:
        """Return a whole run, with one fault if given a `rule`. `turn` picks its way to end."""
        self._rule = rule
        self._scalars.begin_run()
        trail = [self._begin(self._after(previous))]
        length = length or min(6 + len(self._kinds) * 3 // 2, _MAX_WANDERING_STEPS)
        for _ in range(length):
            if (step := self._wander(trail[-1])) is None:
                break
            trail.append(step)
        while trail:
            finished = self._finish(trail[-1], turn)
            if finished and finished.events:
                return finished if rule is None or finished.fault else None
            del trail[len(trail) * 2 // 3 :]
        return None

    def _after(self, previous: Progress | None) -> Progress:
        sequence = self._rules.sequence
        start = Progress(RunInstances(), sequence.first if sequence else 0)
        if previous is None or self._rules.run:
            return start
        # Without an id, runs share their numbers unless a start sets those back.
        start.run.numbers = previous.run.numbers
        has_start = self._tables.run_scope is not None
        if not (sequence and has_start and (sequence.may_restart or sequence.kinds)):
            start = start._replace(number=previous.number)
        return start if has_start else start._replace(counts=previous.counts)

    # The three phases

    def _begin(self, start: Progress) -> Progress:
        index = self._tables.run_scope
        if self._rule == "missing-start":
            return self._break(start) or start
        if index is None:
            moves = list(self._wandering_moves(start))
        else:
            moves = self._moves_onward(start.run, index, None)
        without_id = None
        for move in self._tries(moves):
            step = self._step(start, move)
            if step and not self._interpreter.has_ended(step.run):
                if step.run_id is not None or self._rules.run is None:
                    return step
                without_id = without_id or step
        return without_id or start

    def _wander(self, now: Progress) -> Progress | None:
        if self._random.random() < 0.3 and now.events and (broken := self._break(now)):
            return broken
        names_ahead, hasty = max(self._finder.names_ahead(now.run), 1), None
        for move in self._tries(self._wandering_moves(now), keep_order=True):
            step = self._step(now, move)
            if step is None or self._interpreter.has_ended(step.run):
                continue
            # A step that rules much out, such as the last but one, can wait.
            if self._random.random() < (self._finder.names_ahead(step.run) / names_ahead) ** 6:
                return step
            hasty = hasty or step
        return hasty

    def _finish(self, now: Progress, turn: int) -> Progress | None:
        for _ in range(_MAX_FINISHING_STEPS):
            if self._is_due(now) and (broken := self._break(now) or self._break_by_end(now)):
                now = broken
                if now.fault and now.fault.position == len(now.events):
                    return now
            step = next(filter(None, self._finishing_steps(now, turn)), None)
            if step is None:
                violations = self._violations_at_end(now)
                if violations:
                    self.obstacle = violations[0].message
                return None if violations else now
            now = step
        return None

    # Which moves to try

    def _wandering_moves(self, now: Progress) -> Iterator[Move]:
        """Kinds that have yet to come go first, and those that go on with the last instance."""
        seen = [event.kind for event in now.events]
        is_started = self._tables.run_scope is not None and bool(seen)

        def lateness(kind: str) -> float:
            return self._random.random() * (1 + 3 * seen.count(kind))

        for kind in sorted(self._kinds, key=lateness):
            if is_started and kind == seen[0] and kind in self._rules.starts:
                continue
            moves = list(self._finder.moves(now.run, kind))
            moves = [move for move in moves if not self._restarts(now.run, move)]
            actions = actions_of(self._tables, kind)
            if any(action.scope != self._tables.run_scope for action in actions):
                # The run takes most kinds, so its moves say little of what can come.
                own = [m for m in moves if m.action and m.action.scope != self._tables.run_scope]
                moves = own if own and self._random.random() < 0.8 else moves
            if moves:
                yield self._random.choice(moves)

    def _restarts(self, run: RunInstances, move: Move) -> bool:
        action = move.action
        instance = run.instances.get((action.scope, *move.key)) if action else None
        if action is None or instance is None:
            return False
        return self._tables.scopes[action.scope].rows[instance.state].cells[action.column].begins

    def _finishing_steps(self, now: Progress, turn: int) -> Iterator[Progress | None]:
        """Try to complete the newest instance first, so that children go before their parents."""
        index = self._tables.run_scope
        inner = [each for each in now.run.instances.values() if each.key[0] != index]
        if self._is_due(now) and self._rule == "unclosed":
            spared = next(filter(self._can_be_unclosed, reversed(inner)), None)
            inner = [each for each in inner if each is not spared]
        for instance in sorted(inner, key=lambda each: (-each.line, -each.key[0])):
            moves = self._moves_onward(now.run, instance.key[0], instance)
            for move in self._tries(moves, most=8):
                step = self._step(now, move)
                if step and not self._interpreter.has_ended(step.run):
                    yield step
        if index is not None and self._finder.distance(index, now.run.state):
            own = now.run.instances.get((index,))
            moves = self._moves_onward(now.run, index, own)
            aborts = self._aborting_moves(now.run, index)
            endings = list(dict.fromkeys(move.kind for move in (*moves, *aborts)))
            if endings:
                chosen = endings[turn % len(endings)]
                for move in self._tries([m for m in (*moves, *aborts) if m.kind == chosen], most=4):
                    yield self._step(now, move)
            yield from (self._step(now, move) for move in self._tries(moves))
            yield from (self._step(now, move) for move in self._tries(aborts))

    def _can_be_unclosed(self, instance: Instance) -> bool:
        scope = self._tables.scopes[instance.key[0]]
        return bool(scope.levels["unclosed"]) and not scope.rows[instance.state].is_complete

    def _moves_onward(self, run: RunInstances, scope: int, instance: Instance | None) -> list[Move]:
        """Return the moves that take an instance nearer to complete, or that begin one."""
        state, distance = instance.state if instance else 0, self._finder.distance
        columns = [
            column
            for column, cell in enumerate(self._tables.scopes[scope].rows[state].cells)
            if not (cell.rule or cell.aborts)
            and cell.begins == (instance is None)
            and (instance is None or distance(scope, cell.state) < distance(scope, state))
        ]
        key = instance.key[1:] if instance else ()
        found = []
        for kind, actions in self._tables.by_kind.items():
            for action in actions:
                if action.scope == scope:
                    if action.column in columns:
                        found.append(Move(kind, action, key))
                elif self._column_in(scope, action.scope) in columns:
                    found += [
                        Move(kind, action, target.key)
                        for target in self._finder.targets(run, action)
                        if not (target.instance or target.cell.rule)
                        and target.key[: len(key)] == key
                    ]
        return found

    def _column_in(self, ancestor: int, scope: int) -> int | None:
        """Return the name that the beginning of a scope is to one that it is in."""
        while in_parent := self._tables.scopes[scope].in_parent:
            if in_parent.scope == ancestor:
                return in_parent.column
            scope = in_parent.scope
        return None

    def _aborting_moves(self, run: RunInstances, index: int) -> list[Move]:
        cells = self._tables.scopes[index].rows[run.state].cells
        return [
            Move(kind, action)
            for kind in self._kinds
            for action in actions_of(self._tables, kind)
            if action.scope == index and cells[action.column].aborts
        ]

    def _tries(
        self, moves: Iterable[Move], *, most: int = _MAX_TRIES, keep_order: bool = False
    ) -> Iterator[Move]:
        """A draft is random, so a move that failed is worth trying again."""
        if not keep_order:
            moves = list(moves)
            self._random.shuffle(moves)
        tried = []
        for move in moves:
            yield move
            tried.append(move)
        yield from (tried * 3)[: max(0, most - len(tried))]

    # Faults

    def _is_due(self, now: Progress) -> bool:
        return self._rule is not None and now.fault is None

    def _break(self, now: Progress) -> Progress | None:
        """Try to take the step that has the fault."""
        if not self._is_due(now) or now.has_bad_json or self._rule == "missing-end":
            return None
        moves = [move for kind in self._kinds for move in self._breaking_moves(now.run, kind)]
        for move in self._random.sample(moves, min(len(moves), 8)):
            if step := self._step(now, move, is_faulty=True):
                return step
        return self._break_numbering(now) if self._rule in _OF_NUMBERS else None

    def _breaking_moves(self, run: RunInstances, kind: str) -> Iterator[Move]:
        rule, scopes = self._rule, self._tables.scopes
        assert rule
        for move in self._finder.moves(run, kind, rule):
            if move.action and scopes[move.action.scope].levels[rule]:
                yield move
        for move in self._finder.moves(run, kind):
            if (action := move.action) is None:
                continue
            scope, instance = scopes[action.scope], run.instances.get((action.scope, *move.key))
            if rule == "unclosed":
                is_apt = bool(instance and instance.children) and action.can_end
            elif rule in _OF_NUMBERS:
                is_apt = scope.first_number is not None and not instance and bool(move.key)
                is_apt = is_apt and type(move.key[-1]) is int
            elif rule == "mismatch":
                is_apt = bool(instance and action.matches)
            else:
                is_apt = rule == "bad-join" and action.join is not None
            if is_apt and (rule == "unclosed" or scope.levels[rule]):
                yield move

    def _break_numbering(self, now: Progress) -> Progress | None:
        rule, sequence = self._rule, self._rules.sequence
        assert rule
        skewed = []
        if sequence and rule in sequence.severities and now.number > sequence.first:
            number = now.number + (1 if rule == "sequence-gap" else -1)
            skewed.append((now._replace(number=number), sequence.field, sequence.severities))
        for pointer, severities in ((c.pointer, c.severities) for c in self._rules.counters):
            if rule == "sequence-order" and rule in severities and pointer in now.counts:
                counts = {**now.counts, pointer: now.counts[pointer] - 2}
                skewed.append(
                    (now._replace(counts=counts), (*pointers.split(pointer),), severities)
                )
        for before, path, severities in skewed:
            for move in self._tries(self._wandering_moves(now), keep_order=True):
                if before.number != now.number and not self._is_numbered(move.kind):
                    continue
                step = self._step(before, move)
                if step and pointers.field_at(step.events[len(now.events)].value, path) is not None:
                    fault = PlantedFault(rule, severities[rule], "run", len(now.events))
                    return step._replace(fault=fault)
        return None

    def _break_by_end(self, now: Progress) -> Progress | None:
        violations = self._violations_at_end(now)
        if now.events and [each.rule for each in violations] == [self._rule]:
            return now._replace(fault=self._planted(violations[0], len(now.events)))
        return None

    def _planted(self, violation: Violation, position: int) -> PlantedFault:
        scope = self._rules.scopes[violation.scope]
        cases = [case for match in scope.matches for case in (match.cases or {}).values()]
        needs_schema = violation.rule == "mismatch" and any(isinstance(c, str) for c in cases)
        severity = LEVELS[violation.level]
        return PlantedFault(violation.rule, severity, scope.name, position, needs_schema)

    # One step

    def _step(self, now: Progress, move: Move, *, is_faulty: bool = False) -> Progress | None:
        """Take a move and, if that begins some JSON, the further ones that finish it."""
        step = self._push(now, move, is_faulty)
        while step and (instance := unfinished_json(step.run)):
            assert instance.text
            before, length = step, instance.text.tell()
            moves = [
                each
                for each in self._finder.moves(before.run, move.kind)
                if each.action and (each.action.scope, *each.key) == instance.key
            ]
            pushed = (self._push(before, each, False) for each in self._tries(moves, most=4))
            step = next((s for s in pushed if s and _joined_length(s, instance.key) > length), None)
        return step

    def _push(self, now: Progress, move: Move, is_faulty: bool) -> Progress | None:
        event = None
        if move.kind != SENTINEL:
            fault = self._rule if is_faulty else None
            event = self._drafter.event(now.run, move, self._stamps(now, move), now.openers, fault)
            if event is NO_VALUE:
                return None
        position = len(now.events)
        run = self._interpreter.begin_trial(now.run)
        self._interpreter.push(run, move.kind, event, position)
        violations = self._interpreter.violations
        if violations:
            is_wanted = is_faulty or (self._is_due(now) and self._rule in _SHOWN_LATER)
            if not is_wanted or [each.rule for each in violations] != [self._rule]:
                self.obstacle = violations[0].message
                return None
        elif is_faulty:
            if self._rule != "bad-join" or not has_spoilt_json(run):
                return None
            now = now._replace(has_bad_json=True)
        step = self._counted(now, move.kind, event)
        if step is None:
            return None
        self._scalars.note(event)
        begun = {key: event for key, each in run.instances.items() if each.line == position}
        return step._replace(
            run=run,
            events=(*now.events, MadeEvent(move.kind, event)),
            openers={**now.openers, **begun},
            fault=self._planted(violations[0], position) if violations else now.fault,
        )

    def _stamps(self, now: Progress, move: Move) -> dict[FieldPath, Demand]:
        """Return the run's id and numbers, for an event that has fields for them."""
        values = {
            (*pointers.split(c.pointer),): now.counts.get(c.pointer) for c in self._rules.counters
        }
        if self._rules.run:
            values[self._rules.run] = now.run_id
        if self._rules.sequence and self._is_numbered(move.kind):
            values[self._rules.sequence.field] = now.number
        stamps = {
            path: Demand(among=(value,), if_declared=True)
            for path, value in values.items()
            if value is not None
        }
        if self._rules.run:
            stamps.setdefault(self._rules.run, Demand(is_new=True, if_declared=True))
        if self._rules.sequence:
            latest = max(now.number - 1, self._rules.sequence.first)
            stamps.setdefault(self._rules.sequence.field, Demand(among=(latest,), if_declared=True))
        return stamps

    def _counted(self, now: Progress, kind: str, event: Any) -> Progress | None:
        """Take an event's id and numbers, unless its schema or a key has forced wrong ones."""
        if kind == SENTINEL:
            return now
        run_id = pointers.field_at(event, self._rules.run)
        if run_id is not None:
            if now.events and now.run_id != run_id:  # An id that comes late begins another run.
                return None
            now = now._replace(run_id=run_id)
        if self._rules.sequence and self._is_numbered(kind):
            number = pointers.field_at(event, self._rules.sequence.field)
            if number is not None:
                if number != now.number:
                    return None
                now = now._replace(number=number + 1)
        for counter in self._rules.counters:
            count = pointers.lookup(event, counter.pointer)
            if type(count) in (int, float):
                if count < now.counts.get(counter.pointer, count):
                    return None
                now = now._replace(counts={**now.counts, counter.pointer: count})
        return now

    def _is_numbered(self, kind: str) -> bool:
        sequence = self._rules.sequence
        return sequence is not None and (not sequence.kinds or kind in sequence.kinds)

    def _violations_at_end(self, now: Progress) -> list[Violation]:
        self._interpreter.end(self._interpreter.begin_trial(now.run), len(now.events))
        return self._interpreter.violations


def _joined_length(progress: Progress, key: InstanceKey) -> int:
    instance = progress.run.instances.get(key)
    return instance.text.tell() if instance and instance.text else 0
