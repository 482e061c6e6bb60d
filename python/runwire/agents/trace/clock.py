"""Gives the spans of a tree a start and an end, in nanoseconds, and says which are made up.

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

from runwire.agents.trace.spans import Agent, Call, Span, Tree, Words

MILLISECOND = 1_000_000
_YEAR = 365 * 86_400_000 * MILLISECOND
_MICROSECOND, _DAY = timedelta(microseconds=1), timedelta(days=1)
_EPOCH = datetime.fromtimestamp(0, UTC)
_start, _end, _is_made_up = map(attrgetter, ("start", "end", "is_made_up"))


class Interval(Struct, gc=False):
    """When a span began and ended, in nanoseconds since 1970."""

    start: int
    end: int
    is_made_up: bool


def intervals(tree: Tree, saved: int, duration_ms: float | None) -> dict[Span, Interval]:
    """A run without times ends when it was `saved`, and takes as long as it says that it did.

    Words get none, as they are drawn nowhere.
    """
    clock = _Clock(tree, saved, duration_ms)
    found: dict[Span, Interval] = {}
    whole = _fill(tree.root, clock, found)
    found[tree.root] = _around([whole, *clock.stated]) if clock.stated else whole
    return found


def _fill(agent: Agent, clock: "_Clock", found: dict[Span, Interval]) -> Interval:
    """Find the intervals below an agent, and return its own, which takes them all in."""
    parts = [clock.of(agent)]
    for step in agent.steps:
        if type(step) is Words:
            continue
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
        ticks, times, root = list(tree.times), list(tree.times.values()), tree.root
        self._ticks, self._times = ticks, times
        self._pace: float = MILLISECOND
        known = _nanoseconds(max(times)) - _nanoseconds(min(times)) if times else 0
        untimed = root.last - root.first - (ticks[-1] - ticks[0] if ticks else 0)
        is_stretched = untimed and known < (duration_ms or 0) * MILLISECOND < _YEAR
        saved_at = _EPOCH + saved // 1000 * _MICROSECOND
        if is_stretched and duration_ms:
            self._pace = (duration_ms * MILLISECOND - known) / max(1, untimed)
        elif times and not known and times[0] < saved_at < times[0] + _DAY:
            # After longer than that, the file was copied or checked out, and not written.
            self._ticks, self._times = [ticks[0], root.last], [times[0], saved_at]
        if not times:
            self._ticks, self._times = [root.last], [saved_at]
        self._first, self._last = _nanoseconds(self._times[0]), _nanoseconds(self._times[-1])
        self.stated = []
        """The whole of the time that the run says that it took, if its steps show less."""
        if is_stretched:
            self.stated.append(Interval(self._at(root.first), self._at(root.last), True))

    def of(self, span: Span) -> Interval:
        start = self._at(span.first) if span.start is None else _nanoseconds(span.start)
        if span.end is None:
            end = self._at(span.last)
            return Interval(start, end if end > start else start, True)
        end = _nanoseconds(span.end)
        if span.start is None:
            return Interval(min(start, end), end, True)
        return Interval(start, end if end > start else start, False)

    def _at(self, tick: int) -> int:
        ticks = self._ticks
        if tick <= ticks[0]:
            return self._first + round((tick - ticks[0]) * self._pace)
        if tick > ticks[-1]:
            return self._last + round((tick - ticks[-1]) * self._pace)
        after = bisect_left(ticks, tick)
        start, end = map(_nanoseconds, self._times[after - 1 : after + 1])
        return start + (end - start) * (tick - ticks[after - 1]) // (
            ticks[after] - ticks[after - 1]
        )


def _nanoseconds(time: datetime) -> int:
    since = time - _EPOCH
    return (since.days * 86_400 + since.seconds) * 1_000_000_000 + since.microseconds * 1000
