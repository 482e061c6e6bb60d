"""Finds the requests that a file only replays, where they have nothing but counts to go by.

Equal counts alone prove nothing: two sub-agents with one task may well use the same. A replay opens
its file, and has one of these as evidence:

    The file was forked from the thread that has those counts, or from one of its forks.
    It is a sub-agent of that thread, and does not put them in another turn.
    An older file replays the same missing thread, and has them in the same turn.
    It is no sub-agent, and an older file has them at the very same time.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from datetime import datetime
from itertools import chain
from operator import attrgetter
from typing import NamedTuple, TypeAlias

from runwire.agents.facts import CountedId, Request
from runwire.agents.moments import EARLIEST
from runwire.agents.reading.ledger import Leg

_Seen: TypeAlias = set[tuple[Hashable, str | None]]
"""Counts, each with its turn and also with None, which stands for any."""


class _Log(NamedTuple):
    """A file, and where it came from."""

    leg: Leg
    counted: list[tuple[CountedId, Request]]
    thread: Hashable
    parent: str | None
    """The thread that it was forked from, or is a sub-agent of."""
    is_subagent: bool


def replayed_requests(legs: Sequence[Leg]) -> dict[Leg, set[str]]:
    """Return the ids of the requests that are another file's, for each file that has some."""
    if not any(map(attrgetter("counted_id"), chain.from_iterable(map(_requests_of, legs)))):
        return {}
    logs = list(map(_log, legs))
    counted = [log for log in logs if log.counted]
    lineage = _Lineage(logs)
    of_missing: dict[str, _Seen] = defaultdict(set)
    timed: set[tuple[Hashable, datetime | None]] = set()
    replayed = {}
    for log in sorted(counted, key=lineage.seniority):
        inherited = [lineage.seen(thread) for thread in lineage.ancestors(log)]
        missing = lineage.missing_origin(log)
        guessed = of_missing[missing] if missing else set()
        copies: set[str] = set()
        for id, request in log.counted:
            key = (id.counts, None if log.leg.replays else id.turn)
            if (
                any(key in seen for seen in inherited)
                or (id.counts, id.turn) in guessed
                or (request.at and not log.is_subagent and (id.counts, request.at) in timed)
            ):
                copies.add(request.id)
            elif not lineage.has_gaps(log):
                break  # Its own work has begun.
        if copies:
            replayed[log.leg] = copies
        if missing:
            guessed.update(_keys(log))
        timed.update((id.counts, request.at) for id, request in log.counted)
    return replayed


def _requests_of(leg: Leg) -> list[Request]:
    """Return those that may lack an id."""
    return [] if leg.overview else leg.requests


def _log(leg: Leg) -> _Log:
    counted = [(request.counted_id, request) for request in _requests_of(leg) if request.counted_id]
    thread = leg.identities[0] if leg.identities else None
    is_subagent = thread is not None and thread != leg.run_id
    parent = next(iter(leg.replays), leg.run_id if is_subagent else None)
    return _Log(leg, counted, thread, parent, is_subagent)


def _keys(log: _Log) -> Iterator[tuple[Hashable, str | None]]:
    return ((id.counts, turn) for id, _ in log.counted for turn in (id.turn, None))


class _Lineage:
    """Which thread came from which."""

    def __init__(self, logs: list[_Log]) -> None:
        self._logs: dict[Hashable, list[_Log]] = defaultdict(list)
        for log in logs:
            self._logs[log.thread].append(log)
        self._seen: dict[str, _Seen] = {}

    def ancestors(self, log: _Log) -> list[str]:
        """Return those whose files were read, the nearest first."""
        found: dict[str, None] = {}
        parent = log.parent
        while parent and parent in self._logs and parent not in found:
            found[parent] = None
            parent = self._logs[parent][0].parent
        # Where threads name each other, none is known to be the original.
        return [] if log.thread in found else list(found)

    def missing_origin(self, log: _Log) -> str | None:
        """Return the thread without a file that a log, or its first ancestor, says it replays."""
        ancestors = self.ancestors(log)
        first = self._logs[ancestors[-1]][0] if ancestors else log
        return first.parent if first.leg.replays and first.parent not in self._logs else None

    def seniority(self, log: _Log) -> tuple[bool, int, datetime, datetime, str]:
        """Sort an original before its copies, in whatever order the files were given."""
        first, last = log.leg.earliest or EARLIEST, log.leg.latest or EARLIEST
        return log.thread is None, len(self.ancestors(log)), first, last, str(log.thread)

    def seen(self, thread: str) -> _Seen:
        if thread not in self._seen:
            self._seen[thread] = {key for log in self._logs[thread] for key in _keys(log)}
        return self._seen[thread]

    def has_gaps(self, log: _Log) -> bool:
        """Tell whether a replay can hold a request that its original has lost."""
        logs = (each for thread in self.ancestors(log) for each in self._logs[thread])
        return any(each.leg.is_damaged for each in logs)
