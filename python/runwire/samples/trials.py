"""Runs the order rules on copies of a run, so that a search can try an event and take it back."""

import json
from collections.abc import Iterator
from functools import partial
from io import StringIO
from typing import Any

from runwire.catalog.rules import StreamRules
from runwire.order.instances import Instance, RunInstances, comparable
from runwire.order.interpreter import Interpreter
from runwire.order.values import json_reader
from runwire.validation.event_checks import case_error


class TrialInterpreter(Interpreter):
    """The interpreter that `validate` uses, for events that are parsed JSON."""

    def __init__(self, rules: StreamRules) -> None:
        self.readers = list(map(json_reader, rules.tables.fields))
        super().__init__(rules.tables, self.readers, json.dumps, partial(case_error, rules))

    def begin_trial(self, run: RunInstances) -> RunInstances:
        """Forget the last trial, and return a copy of a run to push events into."""
        self.violations, self._joined_length = [], 0
        return _copied(run)


def stated_value(remembered: Any) -> Any:
    """Turn the interpreter's stand-in for a boolean back into that."""
    return next((each for each in (True, False) if comparable(each) == remembered), remembered)


def all_instances(run: RunInstances) -> Iterator[Instance]:
    for newest in run.instances.values():
        instance: Instance | None = newest
        while instance:
            yield instance
            instance = instance.below


def _copied(run: RunInstances) -> RunInstances:
    copies = {each: Instance(each.key, None, each.kind, each.line) for each in all_instances(run)}
    for each, copy in copies.items():
        copy.state, copy.silence, copy.values = each.state, each.silence, each.values
        copy.parent = each.parent and copies[each.parent]
        copy.below = each.below and copies[each.below]
        copy.children = each.children and {copies[child]: None for child in each.children}
        copy.numbers = each.numbers and dict(each.numbers)
        if each.text:
            copy.text = StringIO(newline="")
            copy.text.write(each.text.getvalue())
    other = RunInstances()
    other.instances = {key: copies[each] for key, each in run.instances.items()}
    other.stacked, other.state, other.may_lack_events = run.stacked, run.state, run.may_lack_events
    other.numbers = run.numbers and dict(run.numbers)
    return other
