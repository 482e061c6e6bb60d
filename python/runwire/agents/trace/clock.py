"""Gives every span of a tree a start and an end, in nanoseconds, and says which are made up.

Each fact has a tick: its place in the order of facts. A missing time lies between the nearest known
ones, by its tick. If tick 2 was at 10:00:00 and tick 10 at 10:00:08, a span from tick 4 to tick 6
is given 10:00:02 to 10:00:04. Beyond the known times a tick takes a millisecond, or as long as it
must for the run to last the duration that it states.
"""

from bisect import bisect_left
from datetime import UTC, datetime, timedelta
from itertools import filterfalse
from operator import attrgetter

from msgspec import Struct

from runwire.agents.trace.spans import Agent, Call, Span, Tree

MILLISECOND = 1_000_000
_DAY = 86_400_000 * MILLISECOND
_YEAR = 365 * _DAY
_MICROSECOND = timedelta(microseconds=1)
_EPOCH = datetime.fromtimestamp(0, UTC)
_start, _end, _is_made_up = map(attrgetter, ("start", "end", "is_made_up"))


class Interval(Struct, gc=False):
    """When a span began and ended, in nanoseconds since 1970."""

    start: int
    end: int
    is_made_up: bool


def intervals(tree: Tree, saved: int, duration_ms: float | None) -> dict[Span, Interval]:
    """A run without times ends when it was `saved`, and takes as long as it says that it did."""
    clock = _Clock(tree, saved, duration_ms)
    found: dict[Span, Interval] = {}
    whole = _fill(tree.root, clock, found)
    found[tree.root] = _around([whole, *clock.stated])
    return found


def _fill(agent: Agent, clock: "_Clock", found: dict[Span, Interval]) -> Interval:
    """Find the intervals below an agent, and return its own, which takes them all in."""
    parts = [clock.of(agent)]
    for step in agent.steps:
        found[step] = own = _fill(step, clock, found) if type(step) is Agent else clock.of(step)
        parts.append(own)
        if type(step) is Call:
            for inner in step.agents:
                found[inner] = own = _fill(inner, clock, found)
                parts.append(own)
    return _around(parts)


def _around(parts: list[Interval]) -> Interval:
    start, end = min(map(_start, parts)), max(map(_end, parts))
    known = list(filterfalse(_is_made_up, parts))
    is_known = start in map(_start, known) and end in map(_end, known)
    return Interval(start, end, not is_known)


class _Clock:
    """Turns the ticks of one tree into times."""

    def __init__(self, tree: Tree, saved: int, duration_ms: float | None) -> None:
        self._ticks = list(tree.times)
        self._times = [_nanoseconds(time) for time in tree.times.values()]
        self._pace: float = MILLISECOND
        root = tree.root
        known = max(self._times, default=0) - min(self._times, default=0)
        untimed = root.last - root.first - (self._ticks[-1] - self._ticks[0] if self._ticks else 0)
        is_stretched = untimed and known < (duration_ms or 0) * MILLISECOND < _YEAR
        if is_stretched and duration_ms:
            self._pace = (duration_ms * MILLISECOND - known) / max(1, untimed)
        elif not tree.has_times and self._times and 0 < saved - self._times[0] < _DAY:
            # After longer than that, the file was copied or checked out, and not written.
            self._ticks, self._times = [self._ticks[0], root.last], [self._times[0], saved]
        if not self._times:
            self._ticks, self._times = [root.last], [saved]
        ends = Interval(self._at(root.first), self._at(root.last), True)
        self.stated = [ends] if is_stretched else []
        """The whole of the time that the run says that it took, if its steps show less."""

    def of(self, span: Span) -> Interval:
        start = _nanoseconds(span.start) if span.start else self._at(span.first)
        end = _nanoseconds(span.end) if span.end else self._at(span.last)
        if span.end and not span.start:
            start = min(start, end)
        return Interval(start, end if end > start else start, not (span.start and span.end))

    def _at(self, tick: int) -> int:
        ticks, times = self._ticks, self._times
        if tick <= ticks[0]:
            return times[0] + round((tick - ticks[0]) * self._pace)
        if tick > ticks[-1]:
            return times[-1] + round((tick - ticks[-1]) * self._pace)
        after = bisect_left(ticks, tick)
        gone = (times[after] - times[after - 1]) * (tick - ticks[after - 1])
        return times[after - 1] + gone // (ticks[after] - ticks[after - 1])


def _nanoseconds(time: datetime) -> int:
    return (time - _EPOCH) // _MICROSECOND * 1000
