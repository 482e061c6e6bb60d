"""Makes up one run, by a random walk through the order rules.

Each step picks a move, has its event drafted, and pushes that into a copy of the run. The step is
taken only if the interpreter of `validate` reports nothing. For `start block* stop`:

    begin     start                      a move that begins the run
    wander    open 0, delta 0, open 1    any move that does not end it; new kinds are preferred
    finish    close 1, close 0, stop     moves that bring instances nearer to complete

A walk can get stuck, as scopes may depend on each other in ways that no single table shows. It then
goes back some steps, and finishes from there.

To break a rule, one step is taken for which the interpreter reports just that rule. The interpreter
recovers from it, so the walk goes on as before.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import chain
from random import Random

from runwire.catalog import Catalog, Envelope
from runwire.order.instances import Instance, RunInstances
from runwire.order.interpreter import actions_of
from runwire.samples.moves import Move, introduces
from runwire.samples.order_faults import RuleBreaker
from runwire.samples.plausible import is_failure, place_in_run
from runwire.samples.steps import Progress, Stepper

_TRIES = 12
"""Drafts for one step, unless there are more moves to choose from."""
_LIFETIME = 6
"""Events after which an instance may be completed, just to have fewer open."""
_MAX_WANDERING_STEPS = 250
_MAX_FINISHING_STEPS = 400


class Walker:
    """Makes the runs of one stream."""

    def __init__(
        self, catalog: Catalog, envelope: Envelope, random: Random, *, has_sentinel: bool
    ) -> None:
        """`has_sentinel` says whether one is sent after each run."""
        self._has_sentinel = has_sentinel
        self._rules, self._tables, self._random = envelope.rules, envelope.rules.tables, random
        self._run_scope = self._tables.run_scope
        self.stepper = Stepper(catalog, envelope, random)
        self._finder = self.stepper.finder
        self._sure_actions = self.stepper.drafter.sure_actions
        self._breaker = RuleBreaker(envelope.rules, self.stepper, random)
        self._kinds: dict[str, list[str]] = {"first": [], "middle": [], "last": []}
        """By their place in a run. Where no rule says it, the name may."""
        for kind in self.stepper.drafter.kinds.names:
            is_free = self._run_scope is None and not actions_of(self._tables, kind)
            self._kinds[place_in_run(kind) if is_free else "middle"].append(kind)

    def walk(
        self, previous: Progress | None, *, turn: int, rule: str | None = None, is_short: bool
    ) -> Progress | None:
        """Return a whole run, with one fault if given a `rule`. `turn` picks its way to end."""
        self.stepper.drafter.scalars.begin_run()
        start = self._after(previous)._replace(rule_to_break=rule)
        trail = [self._begin(start if previous else self._outside_run(start))]
        length = min(8 + 2 * len(self._kinds["middle"]), 12 if is_short else _MAX_WANDERING_STEPS)
        for _ in range(length):
            if step := self._wander(trail[-1]):
                trail.append(step)
        if rule == "missing-end":
            return next(filter(None, map(self.stepper.end, reversed(trail))), None)
        # A shorter run that succeeds is better than a long one that can only fail.
        for may_fail in [True] if rule else [False, True]:
            rest = trail.copy()
            while rest:
                if finished := self._finish(rest[-1], turn, may_fail):
                    return finished if rule else self._outside_run(finished)
                del rest[len(rest) * 2 // 3 :]
        return None

    def _after(self, previous: Progress | None) -> Progress:
        sequence = self._rules.sequence
        start = Progress(RunInstances(), sequence.first if sequence else 0)
        if previous is None or (self._rules.run and previous.run_id is not None):
            return start
        lacks_sentinel = self._rules.names_sentinel and not self._has_sentinel
        if lacks_sentinel and not self._finder.can_begin_anew(previous.run):  # So the run goes on.
            return previous._replace(events=(), fault=None)
        # Without an id, runs share their numbers unless a start sets those back.
        start.run.numbers = previous.run.numbers
        has_start = self._run_scope is not None
        if not (sequence and has_start and (sequence.may_restart or sequence.kinds)):
            start = start._replace(number=previous.number)
        return start if has_start else start._replace(counts=previous.counts)

    def _outside_run(self, now: Progress) -> Progress:
        """Perhaps add an event that may come only before a run, or only after it."""
        if self._run_scope is None or now.rule_to_break:
            return now
        moves = self._finder.outside_run(now.run, self._run_scope)
        if not moves or self._random.random() < 0.3:
            return now
        return next(self.stepper.steps(now, self._shuffled(moves), _TRIES), now)

    def _begin(self, start: Progress) -> Progress:
        if start.run.state:
            return start
        if start.rule_to_break == "missing-start":
            return self._breaker.faulty_step(start) or start
        if self._run_scope is not None:
            moves = self._shuffled(self._finder.onward(start.run, self._run_scope, None))
        else:
            moves = self._shuffled([Move(kind) for kind in self._kinds["first"]])
            moves += self._wandering_moves(start)
        without_id = None
        for step in self.stepper.steps(start, moves, _TRIES):
            if not self.stepper.has_ended(step):
                if step.run_id is not None or self._rules.run is None:
                    return step
                without_id = without_id or step
        return without_id or start

    def _wander(self, now: Progress) -> Progress | None:
        if now.events and self._random.random() < 0.3 and (step := self._breaker.faulty_step(now)):
            return step
        # In a real stream, few things are open at a time.
        stale = [each for each in self._incomplete(now) if each.line < len(now.events) - _LIFETIME]
        is_crowded = self._random.random() < 0.15 * len(stale)
        if is_crowded and (step := next(self._completing_steps(now, stale), None)):
            return step
        names_ahead, hasty = max(self._finder.names_ahead(now.run), 1), None
        for step in self.stepper.steps(now, self._wandering_moves(now), _TRIES):
            if self.stepper.has_ended(step):
                continue
            # A step that rules much out, such as the last but one, can wait.
            if self._random.random() < (self._finder.names_ahead(step.run) / names_ahead) ** 6:
                return step
            hasty = hasty or step
        return hasty

    def _wandering_moves(self, now: Progress) -> Iterator[Move]:
        """Yield a move for each kind that can come, those that have been rare first."""
        counts = Counter(event.kind for event in now.events)

        def lateness(kind: str) -> float:
            # The deeper a kind's scope, the fewer chances it gets, so it takes them.
            depth = max(
                (self._finder.depth(a.scope) for a in actions_of(self._tables, kind)), default=0
            )
            weight = (
                (1 + 4 * counts[kind]) * (3 if is_failure(kind) else 1) / 5 ** max(depth - 1, 0)
            )
            return self._random.random() * float(weight)

        for kind in sorted(self._kinds["middle"], key=lateness):
            if not self._can_come(now, kind):
                continue
            possible = self._finder.moves(now.run, kind)
            moves = [
                self._without_needless_key(move)
                for move in possible
                if self._is_usual(now, move) and self.stepper.drafter.suits(now.run, move)
            ]
            if self.stepper.drafter.lacks_keys(kind):
                moves.append(Move(kind))
            # The run takes most kinds, so its moves say little of what can come.
            inner = [move for move in moves if move.action and move.action.scope != self._run_scope]
            is_inner = any(a.scope != self._run_scope for a in self._sure_actions(kind))
            if is_inner or (inner and self._random.random() < 0.8):
                moves = inner
            # A second start is odd, and a stream of pings dull.
            is_spent = counts[kind] and (kind in self._rules.starts or not self._is_ruled(kind))
            if moves and not (is_spent and self._tables.scopes and self._random.random() < 0.9):
                yield self._random.choice(moves)

    def _can_come(self, now: Progress, kind: str) -> bool:
        """Rule out, without a draft, a kind that would break a rule or end the run."""
        return all(self._finder.can_go_on(now.run, action) for action in self._sure_actions(kind))

    def _is_usual(self, now: Progress, move: Move) -> bool:
        """It is allowed, but odd, to use a key again, or to complete what has only just begun."""
        action = move.action
        instance = now.run.instances.get((action.scope, *move.key)) if action else None
        if action is None or instance is None:
            return True
        cell = self._tables.scopes[action.scope].rows[instance.state].cells[action.column]
        if cell.begins or introduces(self._tables, action):
            return False
        before, after = (
            self._finder.distance(action.scope, s) for s in (instance.state, cell.state)
        )
        is_early = after < before and instance.line > len(now.events) - _LIFETIME
        return not is_early or self._random.random() < 0.25

    def _without_needless_key(self, move: Move) -> Move:
        """A pattern begins instances for the kinds that require its key, if there are any.

        In JSON-RPC, `*` opens a request for any method with an id, but a notification gets none.
        """
        action = move.action
        if action is None or action in self._sure_actions(move.kind):
            return move
        if all(each != action._replace(is_tentative=True) for _, each in self._tables.by_pattern):
            return move
        if self._tables.scopes[action.scope].rows[0].cells[action.column].rule:
            return move  # It goes on with an instance.
        is_for_others = any(action in self._sure_actions(kind) for kind in self._kinds["middle"])
        return Move(move.kind) if is_for_others else move

    def _is_ruled(self, kind: str) -> bool:
        """Where the run has scopes inside it, only their kinds count."""
        actions = actions_of(self._tables, kind)
        if len(self._tables.scopes) == 1:
            return bool(actions)
        inner = [action for action in actions if action.scope != self._run_scope]
        return not all(self.stepper.drafter.lacks_key(kind, action) for action in inner)

    def _finish(self, now: Progress, turn: int, may_fail: bool) -> Progress | None:
        for _ in range(_MAX_FINISHING_STEPS):
            now = self._breaker.faulty_step(now) or now
            steps = chain(
                self._completing_steps(now, self._incomplete(now)),
                self._endings(now, turn, may_fail),
            )
            step = next(steps, None)
            if step is None:
                break
            now = step
        last = sorted(self._kinds["last"], key=is_failure)
        moves = [Move(kind) for kind in _rotated(last, turn)]
        return self.stepper.end(next(self.stepper.steps(now, moves, _TRIES), now))

    def _incomplete(self, now: Progress) -> list[Instance]:
        """Return the instances inside the run that lack something, children before parents."""
        found = [
            each
            for each in now.run.instances.values()
            if each.key[0] != self._run_scope and self._finder.distance(each.key[0], each.state)
        ]
        found.sort(key=lambda each: (-each.line, -each.key[0]))
        if now.rule_to_break == "unclosed":
            scopes = self._tables.scopes
            spared = next((each for each in found if scopes[each.key[0]].levels["unclosed"]), None)
            return [each for each in found if each is not spared]
        return found

    def _completing_steps(self, now: Progress, instances: list[Instance]) -> Iterator[Progress]:
        for instance in instances:
            moves = self._finder.onward(now.run, instance.key[0], instance)
            if not self.stepper.has_ended(now):
                moves = [move for move in moves if self._can_come(now, move.kind)]
            moves.sort(key=lambda move: self._random.random() * (4 if is_failure(move.kind) else 1))
            for step in self.stepper.steps(now, moves, 4):
                if self.stepper.has_ended(step) == self.stepper.has_ended(now):
                    yield step

    def _endings(self, now: Progress, turn: int, may_fail: bool) -> Iterator[Progress]:
        """Yield steps that take the run itself towards its end. Turn 0 has the usual one.

        Unless it `may_fail`, a failure does not stand in for the ending whose turn it is.
        """
        scope = self._run_scope
        if scope is None:
            return
        is_complete = not self._finder.distance(scope, now.run.state)
        if is_complete and (self.stepper.has_ended(now) or turn % 3 == 0):
            return
        # A complete run can still get an optional last event or be aborted, and now and then it is.
        if is_complete and turn % 3 == 1:
            moves = self._finder.last_moves(now.run, scope)
        else:
            moves = self._finder.onward(now.run, scope, now.run.instances.get((scope,)))
            moves += self._finder.aborts(now.run)
        kinds = sorted(dict.fromkeys(move.kind for move in moves), key=is_failure)
        kinds = kinds[::-1] if is_complete else _rotated(kinds, turn)
        if kinds and not (may_fail or is_failure(kinds[0])):
            kinds = [kind for kind in kinds if not is_failure(kind)]
        for kind in kinds:
            chosen = self._shuffled([move for move in moves if move.kind == kind])
            yield from self.stepper.steps(now, chosen, _TRIES // 2)

    def _shuffled(self, moves: list[Move]) -> list[Move]:
        return self._random.sample(moves, len(moves))


def _rotated(kinds: list[str], turn: int) -> list[str]:
    start = turn % len(kinds) if kinds else 0
    return kinds[start:] + kinds[:start]
