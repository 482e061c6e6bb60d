"""Puts the legs of a stream in order, and finds those that are only copies of others.

Two legs are copies if they have the same fingerprint, or if they share an `Identity` and do
not disagree on how they ended. The fullest stands for both. Files are then ordered by their times
or, without any, by their token counters:

    c.jsonl    leg C at 10:10
    a.jsonl    leg A at 10:00, leg B at 10:05
    b.jsonl    the first half of leg A

The history is A, B, C, and C is last. Without times, a file is known not to be last only if another
goes on from its counter, so several may be. So it is where times go back within a file: either it
was joined in the wrong order, or a clock was set back.
"""

from collections import defaultdict
from collections.abc import Container, Hashable, Sequence
from datetime import datetime
from typing import NamedTuple

from runwire.agents.figures import NOTHING
from runwire.agents.reading.ledger import Leg


class History(NamedTuple):
    """The legs of a run without their copies."""

    legs: list[Leg]
    """Each once, in the order in which they happened."""
    last: list[Leg]
    """The last leg. There are several where nothing says which file came last."""


class _Fullness(NamedTuple):
    """Of two copies, the greater is the better."""

    has_ended: bool
    events: int


class _CounterOrder(NamedTuple):
    """Orders files that have no times."""

    first_reading: tuple[float, ...]
    """A counter only rises. Empty for a file without one, which so comes first."""
    is_idle: bool
    """An idle turn repeats the reading of the turn before it."""
    is_piece: bool
    """It goes on from a leg that has the start."""
    checksums: bytearray
    """Breaks ties, so that the order of the arguments does not matter."""


def history(legs: list[Leg], overlapping: Container[Leg]) -> History:
    """An `overlapping` leg goes on from another, and is no copy though they share an identity."""
    original_of = _originals(legs, overlapping)
    parts = _distinct_parts(legs, original_of)
    starts = [next(filter(None, (leg.earliest for leg in part)), None) for part in parts]
    times = [start for start in starts if start]
    continued = _continued(legs, original_of)
    if len(times) == len(parts):
        latest = max(times)
        last = [part for part, start in zip(parts, times, strict=True) if start == latest]
        last += [part for part in _after_in_file(last, parts, legs) if part[-1] not in continued]
        order = [(time, part[0].is_piece) for part, time in zip(parts, times, strict=True)]
        parts = [parts[n] for n in sorted(range(len(parts)), key=order.__getitem__)]
    else:
        parts.sort(key=_by_counter)
        last = [part for part in parts[:-1] if part[-1] not in continued]
        last.append(parts[-1])
    in_order = dict.fromkeys(original_of[leg] for part in parts for leg in part)
    return History(list(in_order), [part[-1] for part in last])


def _continued(legs: list[Leg], original_of: dict[Leg, Leg]) -> set[Leg]:
    """Return those from whose counter another leg goes on."""
    going_on: dict[Hashable, set[Leg]] = defaultdict(set)
    for leg in legs:
        if leg.total and leg.total.growth.stated:
            going_on[(leg.total.running - leg.total.growth).tokens].add(original_of[leg])
    return {
        leg
        for leg in legs
        if leg.counter.has_tokens and not going_on[leg.counter.tokens] <= {original_of[leg]}
    }


def _after_in_file(
    latest: list[list[Leg]], parts: list[list[Leg]], legs: list[Leg]
) -> list[list[Leg]]:
    """Return the parts that end the files of the latest, though their times are earlier."""
    last_legs = {leg.part: leg for leg in legs}
    ends = {last_legs[part[-1].part] for part in latest} - {part[-1] for part in latest}
    return [part for part in parts if part[-1] in ends]


def _distinct_parts(legs: Sequence[Leg], original_of: dict[Leg, Leg]) -> list[list[Leg]]:
    """Return the legs of each file that has something new, the longest file first."""
    parts: list[list[Leg]] = []
    seen: set[Leg] = set()
    wholes: set[tuple[Leg, ...]] = set()
    for part in sorted(_in_sequence(legs), key=lambda p: (len(p), _fullness(p[-1])), reverse=True):
        originals = tuple(map(original_of.__getitem__, part))
        # A turn that fails as an earlier one did, and has no mark of its own, only looks like it.
        if originals not in wholes and not (seen.issuperset(originals) and _is_marked(part[-1])):
            parts.append(part)
            seen.update(originals)
            wholes.add(originals)
    return parts


def _in_sequence(legs: Sequence[Leg]) -> list[list[Leg]]:
    """Group legs by file. Where time goes back in one, it may have been joined from several."""
    by_file: dict[int, list[list[Leg]]] = defaultdict(list)
    latest: dict[int, datetime | None] = {}
    for leg in legs:
        parts, began, before = by_file[leg.part], leg.earliest, latest.get(leg.part)
        if not parts or (began and before and began < before and not _goes_on(leg, parts[-1][-1])):
            parts.append([])
        parts[-1].append(leg)
        latest[leg.part] = began or before
    return [part for parts in by_file.values() for part in parts]


def _goes_on(leg: Leg, before: Leg) -> bool:
    """Tell whether a leg's counter shows that it followed another."""
    if not (leg.total and leg.total.growth.has_tokens and before.counter.has_tokens):
        return False
    return (leg.total.running - leg.total.growth).tokens == before.counter.tokens


def _is_marked(leg: Leg) -> bool:
    """Tell whether a leg has anything that another would not have by chance."""
    return bool(leg.earliest or leg.identities or leg.counter.stated)


def _by_counter(part: list[Leg]) -> _CounterOrder:
    readings = [leg.counter.tokens for leg in part if leg.counter.stated]
    end = part[0].end
    is_idle = bool(end and end.needs_usage)
    return _CounterOrder(
        readings[0] if readings else (), is_idle, part[0].is_piece, part[0].checksums
    )


def _fullness(leg: Leg) -> _Fullness:
    return _Fullness(leg.has_ended, leg.events)


def _originals(legs: Sequence[Leg], overlapping: Container[Leg]) -> dict[Leg, Leg]:
    """Map each leg to the fullest copy of it. Two that both ended must agree on how."""
    by_key: dict[Hashable, Leg] = {}
    original_of = {}
    for leg in sorted(legs, key=_fullness, reverse=True):
        ending, identities = _ending(leg), [] if leg in overlapping else leg.identities
        strict = [leg.fingerprint, *((key, ending) for key in identities)]
        keys = strict if leg.has_ended else strict + identities
        original_of[leg] = next((by_key[key] for key in keys if key in by_key), leg)
        for key in strict + identities:
            by_key.setdefault(key, original_of[leg])
    return original_of


def _ending(leg: Leg) -> Hashable:
    end = leg.end and (leg.end.outcome, leg.end.reason, leg.end.needs_usage)
    return end, (leg.total.own if leg.total else NOTHING).tokens, leg.counter.tokens
