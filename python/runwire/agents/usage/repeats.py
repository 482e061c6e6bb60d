"""Counts each row that has an id once, across all files.

A fork or a resumed session begins with a copy of its parent's log. A row that several sessions have
goes to the oldest. With input tokens in brackets:

    session A               r1 (100), r2 (200)
    session B, A's fork     r1 (100), r2 (200), r4 (50)

A used 300 tokens and B used 50.
"""

from array import array
from collections.abc import Hashable
from itertools import chain, compress, islice
from operator import attrgetter, eq
from typing import Any, NamedTuple

from msgspec.structs import replace

from runwire.agents.facts import Request
from runwire.agents.ids import looks_random
from runwire.agents.moments import EARLIEST
from runwire.agents.reading.items import CallItem
from runwire.agents.reading.ledger import Leg, Rows
from runwire.agents.usage.families import Families, age_of
from runwire.agents.usage.replays import replayed_requests

_id_of = attrgetter("id")


def own_rows(families: Families, trimmed: dict[Leg, Rows]) -> dict[Leg, Rows]:
    """Return the rows that count, for each leg of which not all may. Some are `trimmed` already."""
    every_leg = list(chain.from_iterable(families.sessions.values()))
    for leg in (suspects := _may_share_ids(every_leg)):
        leg.unpack()
    replayed, repeated = replayed_requests(every_leg), _repeated_ids(suspects)
    if not (replayed or repeated):
        return trimmed
    shared = {leg for leg in suspects if not repeated.isdisjoint(map(_id_of, leg))} | {*replayed}
    overlapping = [key for key, legs in families.sessions.items() if not shared.isdisjoint(legs)]
    own = dict(trimmed)
    originals = _Originals()
    for key in sorted(overlapping, key=lambda key: age_of(families.sessions[key])):
        family = families.first_ancestor(key)
        legs = filter(shared.__contains__, families.sessions[key])
        for leg in sorted(legs, key=replayed.__contains__):  # An original before its replay.
            rows = trimmed.get(leg, leg)
            if leg in replayed:
                rows = _without(rows, replayed[leg])
            own[leg] = Rows(earliest=leg.earliest, latest=leg.latest)
            has_copies = leg in replayed or not repeated.isdisjoint(map(_id_of, leg.requests))
            has_copies = has_copies or bool(leg.replays) or leg in trimmed
            origin = _Origin(leg.catalog, family, has_copies, own[leg])
            for table, kept in zip(rows.tables, own[leg].tables, strict=True):
                for row in table:
                    if row.id in repeated:
                        originals.enter(row, kept, origin)
                    else:
                        kept.append(row)
    return own


def _may_share_ids(legs: list[Leg]) -> list[Leg]:
    """Rule most legs out by checksums, which takes no look at their rows."""
    checksums = [array("I", leg.id_checksums) for leg in legs]
    seen: set[int] = set()
    doubtful: set[int] = set()
    for each in checksums:
        known = len(seen)
        seen.update(each)
        if len(seen) < known + len(each):
            doubtful.update(each)
    return [leg for leg, each in zip(legs, checksums, strict=True) if not doubtful.isdisjoint(each)]


def _repeated_ids(legs: list[Leg]) -> set[str]:
    repeated: set[str] = set()
    for table in ("requests", "calls", "notices"):
        # Equal ones become neighbours. To count them takes several times the memory.
        ids = sorted(map(_id_of, chain.from_iterable(map(attrgetter(table), legs))))
        repeated.update(compress(ids, map(eq, ids, islice(ids, 1, None))))
    return repeated


def _without(rows: Rows, replayed: set[str]) -> Rows:
    """Take out replayed requests, and the notices among them, which have no id to be known by."""
    times = (request.at or EARLIEST for request in rows.requests if request.id in replayed)
    end = max(times, default=EARLIEST)
    return Rows(
        [request for request in rows.requests if request.id not in replayed],
        rows.calls,
        [notice for notice in rows.notices if not notice.at or notice.at > end],
    )


class _Origin(NamedTuple):
    """What is known of the file that a row is in."""

    catalog: str
    family: Hashable
    has_copies: bool
    """Those may have the time of the copying."""
    rows: Rows
    """Those of it that count."""


class _Originals:
    """Knows where each row that has copies is counted."""

    def __init__(self) -> None:
        self._places: dict[Hashable, tuple[Rows, list[Any], int]] = {}

    def enter(self, row: Any, table: list[Any], origin: _Origin) -> None:
        """Add a row to one of its file's tables, unless it is a copy."""
        key = (origin.catalog, type(row).__name__, row.id)
        new = (origin.rows, table, len(table))
        if type(row) is Request and row.is_id_unique:
            place = self._places.setdefault(key, new)
        else:  # Such an id can recur in unrelated sessions, and even within one.
            in_family, in_time = (key, origin.family), (key, row.at or origin.family)
            kin = self._places.get(in_family)
            if kin and (kin[0] is origin.rows or not (origin.has_copies or looks_random(row.id))):
                kin = None
            place = self._places[in_time] = self._places.get(in_time) or kin or new
            if place is new:
                self._places.setdefault(in_family, new)
        if place is new:
            table.append(row)
            return
        rows, table, index = place
        table[index] = merged = _merged(table[index], row)
        if merged.at:
            rows.include(merged.at, merged.at)


def _merged(known: Any, other: Any) -> Any:
    """A copy may have a later state than its original, but its time is only that of the copying."""
    if type(other) is CallItem and other.tool is None and known.tool is not None:
        # It is only the result, in the next piece of the log.
        other = replace(other, tool=known.tool, at=known.at, ended_at=other.at)
    if not (known.at and other.at) or known.at == other.at:
        return other if other.outdates(known) else known
    original, copy = (known, other) if known.at < other.at else (other, known)
    return original if original.outdates(copy) else replace(copy, at=original.at)
