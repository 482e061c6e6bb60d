"""Puts the legs of a run in order, and finds those that are only copies of others."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from datetime import datetime
from typing import NamedTuple

from runwire.agents.facts import NOTHING
from runwire.agents.reading.legs import Leg


class History(NamedTuple):
    legs: list[Leg]
    """Each once, in the order in which they happened."""
    last: list[Leg]
    """The last leg. There are several where nothing says which file came last."""


def history(legs: Sequence[Leg]) -> History:
    if len(legs) == 1:
        return History(list(legs), list(legs))
    original_of = _originals(legs)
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


def tails(legs: Sequence[Leg]) -> set[Leg]:
    """Return the legs that have no start, and are the end of another. They may lack its run id."""
    headless = [leg for leg in legs if not leg.has_start and _is_marked(leg)]
    by_last: dict[bytes, list[Leg]] = defaultdict(list)
    for leg in legs if headless else ():
        if leg.has_start:
            by_last[leg.checksums[-1:].tobytes()].append(leg)
    return {
        leg
        for leg in headless
        for whole in by_last[leg.checksums[-1:].tobytes()]
        if whole.checksums[-len(leg.checksums) :] == leg.checksums
    }


def _in_sequence(legs: Sequence[Leg]) -> list[list[Leg]]:
    """Group legs by file. Where time goes back in one, it was joined from several."""
    by_file: dict[int, list[list[Leg]]] = defaultdict(list)
    latest: dict[int, datetime | None] = {}
    for leg in legs:
        began, before = leg.began, latest.get(leg.part)
        if not by_file[leg.part] or (began and before and began < before):
            by_file[leg.part].append([])
        by_file[leg.part][-1].append(leg)
        latest[leg.part] = began or before
    return [part for parts in by_file.values() for part in parts]


def _is_marked(leg: Leg) -> bool:
    """Tell whether a leg has anything that another would not have by chance."""
    return bool(leg.began or leg.identities or leg.usage.running.figures)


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
