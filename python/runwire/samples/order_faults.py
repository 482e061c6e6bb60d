"""Finds the one step of a run that breaks a rule on order, values or numbers."""

from collections.abc import Iterator
from random import Random

from runwire import pointers
from runwire.catalog.rules import Severities, StreamRules
from runwire.order.compiler import possible_rules
from runwire.order.instances import RunInstances
from runwire.order.scopes import SCOPE_RULES
from runwire.pointers import FieldPath
from runwire.samples.moves import Move
from runwire.samples.steps import PlantedFault, Progress, Stepper

_MAX_MOVES = 8
"""That are tried at one place in a run."""
_OF_NUMBERS = ("sequence-gap", "sequence-order")


def order_rules(rules: StreamRules) -> list[str]:
    """Return the rules on order, values and numbers that are switched on."""
    found = {
        rule
        for scope, table in zip(rules.scopes, rules.tables.scopes, strict=True)
        for rule in possible_rules(scope, table)
        if rule in scope.severities
    }
    found.update(rules.sequence.severities if rules.sequence else ())
    found.update(rule for counter in rules.counters for rule in counter.severities)
    return [rule for rule in SCOPE_RULES if rule in found]


class RuleBreaker:
    """Serves one stream."""

    def __init__(self, rules: StreamRules, stepper: Stepper, random: Random) -> None:
        self._rules, self._stepper, self._random = rules, stepper, random
        self._kinds = stepper.drafter.kinds.names

    def faulty_step(self, now: Progress) -> Progress | None:
        """Return the run with an event that breaks its `rule_to_break`, if one can come here."""
        rule = now.rule_to_break
        if rule is None or now.has_spoilt_json:
            return None
        moves = [move for kind in self._kinds for move in self._moves(now.run, kind, rule)]
        for move in self._some(moves):
            if step := self._stepper.step(now, move, is_faulty=True):
                return step
        return self._misnumbered(now, rule) if rule in _OF_NUMBERS else None

    def _moves(self, run: RunInstances, kind: str, rule: str) -> Iterator[Move]:
        """Yield the moves whose cell has a rule, and those whose values can break it."""
        finder, scopes = self._stepper.finder, self._rules.tables.scopes
        for move in finder.moves(run, kind, rule):
            if move.action and scopes[move.action.scope].levels[rule]:
                yield move
        for move in finder.moves(run, kind):
            if (action := move.action) is None:
                continue
            scope, instance = scopes[action.scope], run.instances.get((action.scope, *move.key))
            if rule == "unclosed":  # It is a rule of the children.
                if instance and instance.children and action.can_end:
                    yield move
            elif not scope.levels[rule]:
                continue
            elif rule in _OF_NUMBERS:
                is_counted = scope.first_number is not None and move.key != ()
                if is_counted and instance is None and type(move.key[-1]) is int:
                    yield move
            elif rule == "mismatch":
                if instance and action.matches:
                    yield move
            elif rule == "bad-join" and action.join:
                yield move

    def _misnumbered(self, now: Progress, rule: str) -> Progress | None:
        """Take a usual step, but from a run that is wrong about its numbers."""
        stepper, position = self._stepper, len(now.events)
        for skewed, path, severities in self._skewed(now, rule):
            kinds = self._kinds
            if skewed.number != now.number:
                kinds = [kind for kind in kinds if stepper.is_numbered(kind)]
            moves = [move for kind in kinds for move in stepper.finder.moves(now.run, kind)]
            for step in stepper.steps(skewed, self._some(moves), _MAX_MOVES):
                if pointers.field_at(step.events[position].value, path) is not None:
                    fault = PlantedFault(rule, severities[rule], "run", position)
                    return step._replace(fault=fault, rule_to_break=None)
        return None

    def _skewed(self, now: Progress, rule: str) -> Iterator[tuple[Progress, FieldPath, Severities]]:
        sequence = self._rules.sequence
        if sequence and rule in sequence.severities and now.number > sequence.first:
            number = now.number + (1 if rule == "sequence-gap" else -1)
            yield now._replace(number=number), sequence.field, sequence.severities
        for counter in self._rules.counters:
            pointer = counter.pointer
            if rule == "sequence-order" and rule in counter.severities and pointer in now.counts:
                fallen = now._replace(counts={**now.counts, pointer: now.counts[pointer] - 1})
                yield fallen, tuple(pointers.split(pointer)), counter.severities

    def _some(self, moves: list[Move]) -> list[Move]:
        return self._random.sample(moves, min(len(moves), _MAX_MOVES))
