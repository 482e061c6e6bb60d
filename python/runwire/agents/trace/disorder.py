"""Finds the times of an agent's steps that cannot be right, as they run backwards.

As many as possible are kept in order, and the rest count as unknown:

    10:00  10:01  05:02  10:03  10:04       05:02 is unknown
    10:00  05:01  05:02  05:03  05:04       10:00 is unknown

Where two clocks take turns, the kept times can leap from one to the other. A wrong time then lies
within the leap, and so neither end of the leap is trusted:

    05:00  10:01  05:02  10:03  10:04       05:02 is unknown, and so are 05:00 and 10:01
"""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from datetime import datetime
from itertools import accumulate, pairwise

from runwire.agents.moments import JITTER


def wrong_times(times: Sequence[datetime], typed: Collection[datetime]) -> set[datetime]:
    """`times` are in the order of the steps, and all differ.

    `typed` are those of prompts. One can wait in a queue, so it is no sign of another clock.
    """
    pairs = zip(times, accumulate(times, max), strict=True)
    if all(latest - time <= JITTER for time, latest in pairs):
        return set()
    kept = _longest_rise(times)
    wrong: set[datetime] = set()
    for index, time in enumerate(times):
        after = bisect_left(kept, index)
        is_early = after > 0 and times[kept[after - 1]] - time > JITTER
        is_late = after < len(kept) and time - times[kept[after]] > JITTER
        if is_early or is_late:
            wrong.add(time)
    of_another_clock = sorted(wrong.difference(typed))
    for start, end in pairwise(times[index] for index in kept):
        if bisect_right(of_another_clock, start) < bisect_left(of_another_clock, end):
            wrong.update((start, end))
    return wrong


def _longest_rise(times: Sequence[datetime]) -> list[int]:
    """Return the indexes of a longest increasing subsequence."""
    ends: list[int] = []  # For each length, the index of the earliest time that ends such a rise.
    before: list[int | None] = []
    for index, time in enumerate(times):
        length = bisect_left(ends, time, key=times.__getitem__)
        before.append(ends[length - 1] if length else None)
        ends[length : length + 1] = [index]
    rise = [ends[-1]]
    while (earlier := before[rise[-1]]) is not None:
        rise.append(earlier)
    return rise[::-1]
