"""Knows an error that keeps coming, so that its lines can be counted without being explained.

Say every event has `seq` as a string. After many such lines, a closed form is built in which `seq`
must be a string. An invalid line that passes it can have no fault but that one. Each kind can have
one such error, and verdicts never depend on it.
"""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from runwire.validation.closed_form import Drift
from runwire.validation.explain.faults import Fault, Key
from runwire.validation.learning import Learner


class Repeat(NamedTuple):
    group: Hashable
    """That of its finding."""
    may_be_foreign: bool
    """A line with it may be of another format."""


class Repeats:
    def __init__(self, test_with: Callable[[Drift], Callable[[bytes], bool]]) -> None:
        self._test_with = test_with
        self._test: Callable[[bytes], bool] | None = None
        self._learner = Learner()
        self._first: dict[Hashable, Repeat] = {}
        self._proven: dict[Hashable, Repeat] = {}
        """Those that the test has excused on a line which was also explained."""

    def find(self, kind: Hashable, text: bytes) -> Repeat | None:
        """Return the only error of an invalid line, if it is a known one."""
        repeat = self._proven.get(kind)
        return repeat if repeat and self._test and self._test(text) else None

    def learn(self, kind: Hashable, text: bytes, faults: list[Fault], repeat: Repeat) -> None:
        """Take the faults of a line that has just one error."""
        if self._first.setdefault(kind, repeat) != repeat:
            return
        if self._test and self._test(text):
            self._proven[kind] = repeat
        elif drift := self._learner.learn(faults):
            self._test = self._test_with(drift)


def sole_error(faults: list[Fault]) -> Fault | None:
    """Return a line's only error, if that can be excused, and cannot occur twice in a line."""
    errors = [fault for fault in faults if fault.is_error]
    if len(errors) != 1 or errors[0].excuse is None:
        return None
    steps = list(map(type, errors[0].steps))
    return errors[0] if steps[:1] == [str] and int not in steps and Key not in steps else None
