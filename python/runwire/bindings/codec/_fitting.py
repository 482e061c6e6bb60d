"""Chooses among variants that no tag tells apart.

A reader keeps what a closed list or object does not allow, but counts a doubt for it.
The variant with the fewest doubts wins: among those, the one that lists most of the
members present at every depth, and then the first. Each choice is remembered while an
outer one is open, as trying nested unions again would take exponential time.

Given `{"a": 1, "b": 2}`, a closed variant with only `a` has one doubt, and loses to one
with `a` and `b`. If no variant reads it at all, the error is the deepest or, among
those, the one whose code ranks highest.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from copy import copy
from types import NoneType
from typing import Any, NamedTuple, TypeAlias

from ._layouts import layout_of
from ._values import DecodeError, ErrorCode, Record

Reader: TypeAlias = Callable[[Any], Any]

_RANKS: dict[ErrorCode, int] = {"wrong-constant": 0, "missing-field": 1, "other": 2}
"""For variants that fail equally deep. A wrong constant all but rules one out."""
_SCALARS = frozenset((str, int, float, bool, NoneType))

_Counts: TypeAlias = dict[int, tuple[int, Any]]


class _Memory(NamedTuple):
    """What is remembered until the outermost choice is made."""

    outcomes: dict[tuple[Reader, int], tuple[int, Any]]
    """By a choice and the id of a value, the doubts and the result or error."""
    unlisted: _Counts
    """By the id of a result, its count and itself, so that the id stays its own."""


class _Trial(threading.local):
    """The doubts of the variant being tried, and the choices that are remembered."""

    doubts = 0
    memory: _Memory | None = None


trial = _Trial()


def first_fit(readers: Sequence[Reader]) -> Reader:
    if len(readers) == 1:
        return readers[0]

    def read(value: Any) -> Any:
        before, outer = trial.doubts, trial.memory
        trial.memory = memory = outer or _Memory({}, {})
        outcomes = memory.outcomes
        try:
            if (key := (read, id(value))) not in outcomes:
                outcomes[key] = _best(readers, value, memory.unlisted)
        finally:
            trial.memory = outer
        doubts, result = outcomes[key]
        trial.doubts = before + doubts
        if isinstance(result, DecodeError):
            raise copy(result)
        return result

    return read


def _best(readers: Sequence[Reader], value: Any, counts: _Counts) -> tuple[int, Any]:
    fits: list[tuple[int, int, Any]] = []
    errors = []
    for read in readers:
        trial.doubts = 0
        try:
            result = read(value)
        except DecodeError as error:
            errors.append(error.with_traceback(None))
            continue
        unlisted = _count_unlisted(result, counts)
        if not trial.doubts and not unlisted:
            return 0, result
        fits.append((trial.doubts, unlisted, result))
    if fits:
        doubts, _, result = min(fits, key=lambda fit: fit[:2])
        return doubts, result
    return 0, max(errors, key=_progress)


def _count_unlisted(result: Any, counts: _Counts) -> int:
    """Count the members that no field took. Maps and plain JSON have no fields."""
    if id(result) in counts:
        return counts[id(result)][0]
    count, parts = 0, result
    if type(result) is dict:
        count, parts = len(result), result.values()
    elif isinstance(result, Record):
        cls: type = type(result)
        fields = layout_of(cls).members
        count = len(result.extra)
        parts = [*result.extra.values(), *[getattr(result, f.name) for f in fields]]
    elif hasattr(result, "model_extra"):
        count = len(result.model_extra)
        parts = [*result.model_extra.values(), *vars(result).values()]
    elif type(result) not in (list, tuple):
        return 0
    for part in parts:
        if type(part) not in _SCALARS:
            count += _count_unlisted(part, counts)
    counts[id(result)] = count, result
    return count


def _progress(error: DecodeError) -> tuple[int, int]:
    """The variant that got furthest is likeliest to be the one that was meant."""
    depth = error.pointer.count("/")
    return depth, _RANKS[error.code]


def attempt(read: Reader, value: Any, otherwise: Any) -> Any:
    """Read a value that is valid whether or not it fits."""
    before = trial.doubts
    try:
        return read(value)
    except DecodeError:
        return otherwise
    finally:
        trial.doubts = before
