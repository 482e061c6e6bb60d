"""Chooses among variants that no tag tells apart.

A reader keeps what a closed list or object does not allow, but counts a doubt for it.
The variant with the fewest doubts wins: among those, the one that lists most of the
members present, and then the first. Each choice is remembered while an outer one is
open, as trying nested unions again would take exponential time.

Given `{"a": 1, "b": 2}`, a closed variant with only `a` has one doubt, and loses to one
with `a` and `b`. If no variant reads it at all, the error is the deepest or, among
those, the one whose code ranks highest.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from copy import copy
from typing import Any, TypeAlias

from ._values import DecodeError, ErrorCode, Record

Reader: TypeAlias = Callable[[Any], Any]

_RANKS: dict[ErrorCode, int] = {"wrong-constant": 0, "missing-field": 1, "other": 2}
"""For variants that fail equally deep. A wrong constant all but rules one out."""


class _Trial(threading.local):
    """The doubts of the variant being tried, and the choices that are remembered."""

    doubts = 0
    outcomes: dict[tuple[Reader, int], tuple[int, Any]] | None = None


trial = _Trial()


def first_fit(readers: Sequence[Reader]) -> Reader:
    if len(readers) == 1:
        return readers[0]

    def read(value: Any) -> Any:
        before, outer = trial.doubts, trial.outcomes
        trial.outcomes = outcomes = {} if outer is None else outer
        try:
            if (key := (read, id(value))) not in outcomes:
                outcomes[key] = _best(readers, value)
        finally:
            trial.outcomes = outer
        doubts, result = outcomes[key]
        trial.doubts = before + doubts
        if isinstance(result, DecodeError):
            raise copy(result)
        return result

    return read


def _best(readers: Sequence[Reader], value: Any) -> tuple[int, Any]:
    fits: list[tuple[int, int, Any]] = []
    errors = []
    for read in readers:
        trial.doubts = 0
        try:
            result = read(value)
        except DecodeError as error:
            errors.append(error.with_traceback(None))
            continue
        unlisted = _count_unlisted(value, result)
        if not trial.doubts and not unlisted:
            return 0, result
        fits.append((trial.doubts, unlisted, result))
    if fits:
        doubts, _, result = min(fits, key=lambda fit: fit[:2])
        return doubts, result
    return 0, max(errors, key=_progress)


def _count_unlisted(value: Any, result: Any) -> int:
    """Count the members of an object that no field took. A map has no fields."""
    if type(value) is not dict:
        return 0
    if isinstance(result, Record):
        return len(result.extra)
    return len(getattr(result, "model_extra", value) or ())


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
