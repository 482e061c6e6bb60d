"""Gives every span of a tree a start and an end, in nanoseconds, and says which are made up.

A missing time lies between the nearest known ones, by its place in the order of facts.
"""

from bisect import bisect_left
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from runwire.runs.spans import Agent, Call, Span, Tree

MILLISECOND = 1_000_000
_DAY = 86_400_000 * MILLISECOND
_YEAR = 365 * _DAY
_EPOCH = datetime.fromtimestamp(0, UTC)


class Interval(NamedTuple):
    start: int
    end: int
    is_made_up: bool


def intervals(tree: Tree, saved: int, duration_ms: float | None) -> dict[Span, Interval]:
    """A run without times ends when it was `saved`, and takes as long as it says that it did."""
    clock = _Clock(tree, saved, duration_ms)
    found: dict[Span, Interval] = {}
    for span in reversed([tree.root, *(span for _, span in tree.root.walk())]):
        if isinstance(span, Agent):
            inner = [agent for s in span.steps if isinstance(s, Call) for agent in s.agents]
            found[span] = _around([clock.of(span), *(found[s] for s in (*span.steps, *inner))])
        else:
            found[span] = clock.of(span)
    found[tree.root] = _around([found[tree.root], *clock.stated])
    return found


def _around(parts: list[Interval]) -> Interval:
    first = min(parts, key=lambda part: (part.start, part.is_made_up))
    last = max(parts, key=lambda part: (part.end, not part.is_made_up))
    return Interval(first.start, last.end, first.is_made_up or last.is_made_up)


class _Clock:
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
        return Interval(start, max(start, end), not (span.start and span.end))

    def _at(self, tick: int) -> int:
        ticks, times = self._ticks, self._times
        after = bisect_left(ticks, tick)
        if after in (0, len(ticks)):
            nearest = 0 if after == 0 else -1
            return times[nearest] + round((tick - ticks[nearest]) * self._pace)
        gone = (times[after] - times[after - 1]) * (tick - ticks[after - 1])
        return times[after - 1] + gone // (ticks[after] - ticks[after - 1])


def _nanoseconds(time: datetime) -> int:
    return (time - _EPOCH) // timedelta(microseconds=1) * 1000
