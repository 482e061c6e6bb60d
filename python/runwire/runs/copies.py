"""Puts the legs of a run in order, and finds those that are only copies of others."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from runwire.runs.legs import Leg
from runwire.runs.totals import NOTHING


class History(NamedTuple):
    legs: list[Leg]
    """Each once, in the order in which they happened."""
    last: list[Leg]
    """The last leg. There are several where nothing says which file came last."""


def history(legs: Sequence[Leg]) -> History:
    original_of = _originals(legs)
    by_part: dict[int, list[Leg]] = defaultdict(list)
    for leg in legs:
        by_part[leg.part].append(leg)

    parts: list[list[Leg]] = []
    seen: set[Leg] = set()
    for part in sorted(by_part.values(), key=lambda p: (len(p), _fullness(p[-1])), reverse=True):
        if not seen.issuperset(map(original_of.__getitem__, part)):  # Or it is all a copy.
            parts.append(part)
            seen.update(map(original_of.__getitem__, part))

    starts = [next(filter(None, (leg.began for leg in part)), None) for part in parts]
    if times := [start for start in starts if start and None not in starts]:
        latest = max(times)
        last = [part for part, start in zip(parts, times, strict=True) if start == latest]
        parts = [parts[n] for n in sorted(range(len(parts)), key=times.__getitem__)]
    else:
        parts.sort(key=_by_counter)
        usages = [leg.usage for leg in legs if leg.usage.growth.figures]
        continued = {(usage.running - usage.growth).tokens for usage in usages} - {NOTHING.tokens}
        last = [part for part in parts[:-1] if part[-1].usage.running.tokens not in continued]
        last.append(parts[-1])
    in_order = dict.fromkeys(original_of[leg] for part in parts for leg in part)
    return History(list(in_order), [part[-1] for part in last])


def _by_counter(part: list[Leg]) -> tuple[object, ...]:
    """Order files that have no times. A counter only rises, and an idle turn keeps it."""
    readings = [leg.usage.running.tokens for leg in part if leg.usage.running.figures]
    end = part[0].end
    return readings[:1], bool(end and end.needs_usage), part[0].checksums


def _fullness(leg: Leg) -> tuple[bool, int]:
    return leg.has_ended, len(leg.checksums)


def _originals(legs: Sequence[Leg]) -> dict[Leg, Leg]:
    """Map each leg to the fullest copy of it. Two that both ended must agree on how."""
    by_key: dict[Hashable, Leg] = {}
    original_of = {}
    for leg in sorted(legs, key=_fullness, reverse=True):
        ending = (leg.end, leg.usage.own.tokens, leg.usage.running.tokens)
        strict = [leg.checksums.tobytes(), *((key, ending) for key in leg.identities)]
        keys = strict if leg.has_ended else strict + leg.identities
        original_of[leg] = next((by_key[key] for key in keys if key in by_key), leg)
        for key in strict + leg.identities:
            by_key.setdefault(key, original_of[leg])
    return original_of
