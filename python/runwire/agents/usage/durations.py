"""Tells how long some legs took by the times of their events, which can run backwards.

    Times in the file                 Took
    10:00  10:01  10:04               4 min
    10:00  10:03  10:01  10:04        4 min     a prompt that was queued has the time of its typing
    10:00  05:02  10:04               ~4 min    from the first to the last, as the earliest is stray
    10:00  05:01  05:04               unknown   it ends before it begins

Times that step back by more than they span give an estimate too, as when a log repeats its history.
If a call then ends before it begins, two clocks take turns, and the duration is unknown.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from operator import itemgetter

from msgspec import Struct

from runwire.agents.figures import DURATION, FigureSet
from runwire.agents.moments import JITTER, milliseconds_between
from runwire.agents.reading.items import CallItem
from runwire.agents.reading.ledger import Leg, Rows

_LONGEST_START = timedelta(minutes=1)
"""How long a sub-agent may take to write its first line."""


class Elapsed(Struct, gc=False):
    """When some legs began, and how long they took."""

    started: datetime | None = None
    duration_ms: int | None = None
    estimated: FigureSet = 0


def elapsed_in(legs: Sequence[Leg]) -> Elapsed:
    started = ended = None
    estimated, is_known = 0, True
    if len(legs) > 1 and len(kept := _on_one_clock(legs)) < len(legs):
        legs, estimated = kept, DURATION
    for leg in legs:
        start, end = leg.earliest, leg.latest
        if start is None or end is None:
            continue
        if leg.setback_ms and (first := leg.first_time) and (last := leg.last_time):
            swings = leg.setback_ms > milliseconds_between(start, end)
            is_known &= first <= last and not (swings and any(map(_runs_backwards, leg.calls)))
            if swings or first - start > JITTER or end - last > JITTER:
                start, end, estimated = first, last, DURATION
        if started is None or start < started:
            started = start
        if ended is None or end > ended:
            ended = end
    if started and ended and is_known:
        return Elapsed(started, milliseconds_between(started, ended), estimated)
    return Elapsed(started)


def after_copies(whole: Elapsed, legs: Sequence[Leg], parts: Sequence[Rows]) -> Elapsed | None:
    """Return the time from a fork's first own row on, if it began with copies of older events.

    `parts` are its own rows. The copies in a replay have the time of the fork, and do no harm.
    """
    copied = [leg.first_copy for leg in legs if leg.first_copy and leg.has_begun]
    if parts != legs and not any(leg.replays for leg in legs):
        copied += _times_of(legs)
    if not (copied and whole.started and whole.duration_ms and whole.started <= min(copied)):
        return None
    own = min(_times_of(parts), default=None)
    if own is None:
        return Elapsed(whole.started, 0)
    if own <= min(copied):
        return None
    return Elapsed(own, max(0, whole.duration_ms - milliseconds_between(whole.started, own)))


def _times_of(parts: Sequence[Rows]) -> list[datetime]:
    return [row.at for part in parts for row in part if row.at]


def _runs_backwards(call: CallItem) -> bool:
    return bool(call.at and call.ended_at) and call.duration_ms is None


def _on_one_clock(legs: Sequence[Leg]) -> list[Leg]:
    """Leave out the sub-agents that were at work far from the time of all others in their run."""
    timed = [(leg.earliest, leg.latest, leg) for leg in legs if leg.earliest and leg.latest]
    own = [(start, end) for start, end, leg in timed if leg.has_begun]
    if not own:
        return list(legs)
    first, last = min(start for start, _ in own), max(end for _, end in own)
    apart = set()
    for start, end, leg in sorted(timed, key=itemgetter(0)):
        if first - end > _LONGEST_START or start - last > _LONGEST_START:
            apart.add(leg)
        else:
            last = max(last, end)
    return [leg for leg in legs if leg not in apart]
