"""Joins a log that has lost its head, as after `tail`, to the log that it overlaps.

Such a piece names no run, and the ids of its rows can depend on what it has lost. But its times are
those of the original, to the millisecond:

    a.jsonl    head  r1 10:00:01.120  r2 10:00:04.871
    b.jsonl                           r2 10:00:04.871  r3 10:00:09.502    joins a, and adds r3
    c.jsonl          r1 10:00:01.120                                      is within a, so a copy
"""

from collections.abc import Hashable
from datetime import datetime
from typing import Any

from msgspec import Struct

from runwire.agents.facts import Request
from runwire.agents.ids import looks_random
from runwire.agents.moments import EARLIEST
from runwire.agents.reading.items import Row
from runwire.agents.reading.ledger import Leg, Rows, Runs

_MOST_COMPARED = 16
"""Of many logs that have one time, a few will do."""


class JoinedPiece(Struct):
    """A piece that goes on from another log."""

    rows: Rows
    """Without those that only their time shows to be repeats. Those with the same id stay."""
    repeats_until: datetime


def join_pieces(runs: Runs) -> dict[Leg, JoinedPiece]:
    """Move each piece to its run, or drop it as a copy. Return those that were moved."""
    pieces = [legs[0] for legs in runs.values() if legs[0].run_id is None and legs[0].earliest]
    if not pieces:
        return {}
    catalogs = {piece.catalog for piece in pieces}
    logs = _Logs()
    for legs in runs.values():
        if legs[0].catalog in catalogs and legs[0].run_id is not None:
            for leg in legs:
                logs.add(leg, legs)
    joined = {}
    pieces.sort(key=lambda piece: piece.latest or EARLIEST, reverse=True)
    for piece in sorted(pieces, key=lambda piece: piece.earliest or EARLIEST):
        run = runs[piece.run_key]
        if found := logs.overlapped_by(piece):
            other, run = found
            del runs[piece.run_key]
            assert piece.latest and other.latest
            if piece.latest < other.latest or (piece.latest == other.latest and other.has_ended):
                continue
            run.append(piece)
            joined[piece] = JoinedPiece(_new_rows(piece, other, other.latest), other.latest)
        logs.add(piece, run)
    return joined


class _Logs:
    """Knows logs by their times."""

    def __init__(self) -> None:
        self._by_time: dict[tuple[str, datetime], list[Leg]] = {}
        self._runs: dict[Leg, list[Leg]] = {}

    def add(self, leg: Leg, run: list[Leg]) -> None:
        self._runs[leg] = run
        for time in _times_of(leg):
            self._by_time.setdefault((leg.catalog, time), []).append(leg)

    def overlapped_by(self, piece: Leg) -> tuple[Leg, list[Leg]] | None:
        """Return the log that a piece begins within, with its run."""
        times = _times_of(piece)
        sharing = (self._by_time.get((piece.catalog, time), ()) for time in sorted(times))
        for other in dict.fromkeys(leg for legs in sharing for leg in legs[:_MOST_COMPARED]):
            if _fits(piece, other) and _is_tied(piece, other, times):
                return other, self._runs[other]
        return None


def _fits(piece: Leg, other: Leg) -> bool:
    """Tell whether a log has each request and call of a piece, as far as the log goes."""
    assert piece.earliest and other.earliest and other.latest
    known = set(map(_trait_of, other))
    rows: list[Row] = [*piece.requests, *(call for call in piece.calls if call.tool is not None)]
    for row in rows:
        is_due = row.at and (row.at < other.latest or (row.at == other.latest and other.has_ended))
        if is_due and _trait_of(row) not in known:
            return False
    return other.earliest <= piece.earliest


def _is_tied(piece: Leg, other: Leg, times: set[datetime]) -> bool:
    """Two sessions can well share a time that is in whole seconds."""
    if any(time.microsecond for time in times & _times_of(other)):
        return True
    known = {(row.id, row.at) for row in other if looks_random(row.id)}
    return any((row.id, row.at) in known for row in piece)


def _trait_of(row: Row) -> Hashable:
    if type(row) is Request:
        return row.at, row.input, row.output
    return row.at, row.id


def _times_of(leg: Leg) -> set[datetime]:
    ends = (call.ended_at for call in leg.calls)
    return set(filter(None, (leg.latest, *(leg.times or ()), *(row.at for row in leg), *ends)))


def _new_rows(piece: Leg, other: Leg, until: datetime) -> Rows:
    def new(table: list[Any], others: list[Any]) -> list[Any]:
        ids, times = {row.id for row in others}, {row.at for row in others} - {until}
        return [row for row in table if row.id in ids or (row.at and row.at not in times)]

    requests, calls, notices = map(new, piece.tables, other.tables)
    return Rows(requests, calls, notices, piece.earliest, piece.latest)
