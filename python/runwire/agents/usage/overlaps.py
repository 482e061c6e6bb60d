"""Finds what the pieces of one stream repeat of each other, as after `tail` or a reconnect.

A piece is a leg without its start. It keeps a checksum of every event. Any other leg keeps those of
its last few, which shows where it ends within a piece:

    a.jsonl    start 1 2 3 4
    b.jsonl            3 4 5 end    repeats a up to its line 2, so its rows count from line 3
    c.jsonl              4 5 end    is all within b, so it is a copy

A piece from the middle of a leg has no end in common with it, and is known by its calls or times.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import chain

from msgspec import Struct
from msgspec.structs import replace

from runwire.agents.figures import USAGE
from runwire.agents.ids import looks_random
from runwire.agents.reading.items import CallItem
from runwire.agents.reading.ledger import CHECKED_EVENTS, CHECKSUM_BYTES, Leg, Repeat, Runs

_MOST_COMPARED = 16
"""Of many legs that end with the same events, a few will do."""
_FEWEST_SHARED = 2
"""One event, such as the start of a turn, can be the last of any run."""


class Overlaps(Struct):
    """What some pieces share with other legs."""

    copies: set[Leg] = set()
    """Those that have nothing of their own."""
    trimmed: dict[Leg, Leg] = {}
    """Those that begin with the end of another leg, each as it is without that."""
    repeats: dict[Leg, Repeat] = {}
    """The same, each with where that is over."""
    follows: dict[Leg, Leg] = {}
    """Those that share too much with that leg to go on from any other, each with it."""

    def joined(self, runs: Runs) -> Runs:
        """Drop the copies, and move each run without an id to the one whose end it repeats."""
        if self.copies:
            kept = {k: [leg for leg in legs if leg not in self.copies] for k, legs in runs.items()}
            runs = {key: legs for key, legs in kept.items() if legs}
        if not self.follows:
            return runs
        followers: dict[Hashable, list[Hashable]] = defaultdict(list)
        for piece, before in self.follows.items():
            if piece.run_id is None and piece.run_key != before.run_key:
                followers[before.run_key].append(piece.run_key)
        moving = set(chain.from_iterable(followers.values()))
        left, joined = dict(runs), {}
        for first in sorted(runs, key=moving.__contains__):
            legs, keys = [], [first]
            for key in keys:  # It grows, as a piece has followers of its own.
                if key in left:
                    legs += left.pop(key)
                    keys += followers[key]
            if legs:
                joined[first] = legs
        return joined

    def continued(self) -> set[Leg]:
        """Return the legs whose outcome can be left to a piece that goes on from them."""
        return {
            before
            for piece, before in self.follows.items()
            if _knows_last_trouble(piece, self.repeats[piece].line, before)
        }


def overlaps_in(legs: Sequence[Leg]) -> Overlaps:
    found = Overlaps()
    pieces = [leg for leg in legs if leg.is_piece and leg.events]
    if not pieces or len(legs) == 1:
        return found
    ends, middles = _Ends(legs), _Middles(legs)
    # The longest goes first, so that it stays and those within it go.
    for piece in sorted(pieces, key=lambda leg: leg.events, reverse=True):
        repeated: list[tuple[int, Leg]] = []
        for count, other in ends.within(piece):
            if piece in found.copies or other in found.copies:
                continue
            if other.events <= count:
                if other.is_piece and _is_distinctive(other):
                    found.copies.add(other)
            elif (count == piece.events or other.has_ended) and _is_distinctive(piece):
                found.copies.add(piece)
            elif not other.has_ended:
                repeated.append((count, other))
        if repeated:
            count, other = repeated[-1]
            found.trimmed[piece] = _after(piece, count, other)
            found.repeats[piece] = Repeat(line=piece.lines[count - 1])
            rivals = {leg.run_key for shared, leg in repeated if shared == count} - {other.run_key}
            if count >= _FEWEST_SHARED and not rivals:
                found.follows[piece] = other
        elif middles.include(piece):
            found.copies.add(piece)
    return found


def _knows_last_trouble(piece: Leg, last_line: int, before: Leg) -> bool:
    """Tell whether the lines that a piece repeats have all that went wrong after the last call.

    A warning or a failed call can be all that shows why a run then stops, with exit code 0.
    """
    call = before.calls[-1] if before.calls else None
    notices = [notice for notice in before.notices if not call or notice.line >= call.line]
    if len(notices) > sum(notice.line <= last_line for notice in piece.notices):
        return False
    repeats_failure = any(each.has_failed and each.ended_line <= last_line for each in piece.calls)
    return repeats_failure or not (call and call.has_failed)


def _is_distinctive(piece: Leg) -> bool:
    """Tell whether a piece has anything that another leg would not have by chance."""
    has_usage = piece.total and (piece.total.own.stated or piece.counter.stated)
    return bool(piece.events > 1 or piece.earliest or piece.identities or has_usage)


def _after(piece: Leg, count: int, before: Leg) -> Leg:
    """Return a piece without its first events, which are the last of the leg `before`."""
    last_line = piece.lines[count - 1]
    calls = []
    for call in piece.calls:
        if call.line > last_line:
            calls.append(call)
        elif call.ended_line > last_line:
            calls.append(replace(call, tool=None))  # Only its result is new.
    # The total of a piece that ends takes the place of the other leg's. Any other would add to it.
    total = piece.total if piece.has_ended else None
    if total and piece.has_start:  # It is a sum of turns, of which the other leg may have some.
        total = replace(total, own=total.own.marked(estimated=USAGE))
    known = {request.id for request in before.requests if request.is_id_unique}
    earliest = piece.earliest
    if earliest and piece.latest and before.latest:  # The time that they share counts once too.
        earliest = min(max(earliest, before.latest), piece.latest)
    return replace(
        piece,
        earliest=earliest,
        requests=[
            each for each in piece.requests if each.line > last_line and each.id not in known
        ],
        calls=calls,
        notices=[notice for notice in piece.notices if notice.line > last_line],
        total=total,
    )


class _Ends:
    """Knows each leg by the checksums of its last event, of its last two, and so on."""

    def __init__(self, legs: Sequence[Leg]) -> None:
        self._legs: dict[tuple[str, bytes], list[Leg]] = defaultdict(list)
        for leg in legs:
            for count in range(1, min(leg.events, CHECKED_EVENTS) + 1):
                self._legs[leg.catalog, bytes(leg.checksums[-count * CHECKSUM_BYTES :])].append(leg)

    def within(self, piece: Leg) -> Iterator[tuple[int, Leg]]:
        """Yield each leg that ends within a piece, and with which of its events, from 1."""
        checksums = bytes(piece.checksums)
        for count in range(1, piece.events + 1):
            end = count * CHECKSUM_BYTES
            latest = checksums[max(0, end - CHECKED_EVENTS * CHECKSUM_BYTES) : end]
            for other in self._legs.get((piece.catalog, latest), [])[:_MOST_COMPARED]:
                is_of_another_run = piece.run_id and other.run_id not in (None, piece.run_id)
                if other is not piece and not is_of_another_run:
                    yield count, other


class _Middles:
    """Knows the calls and the times of the legs that have their start."""

    def __init__(self, legs: Sequence[Leg]) -> None:
        self._calls: set[Hashable] = set()
        self._legs: dict[Hashable, list[Leg]] = defaultdict(list)
        for leg in legs:
            if not leg.is_piece:
                self._calls.update(map(_evidence_of, leg.calls))
                self._legs[leg.run_key].append(leg)
        self._calls.discard(None)

    def include(self, piece: Leg) -> bool:
        if piece.end:  # It can be the rest of a leg, or its end in another spelling.
            return any(_ends_alike(piece, leg) for leg in self._legs[piece.run_key])
        asked = [_evidence_of(call) for call in piece.calls if call.tool is not None]
        if asked and self._calls.issuperset(asked):
            return True
        if not (piece.earliest and piece.latest):
            return False
        return any(
            leg.earliest <= piece.earliest and piece.latest < leg.latest
            for leg in self._legs[piece.run_key]
            if leg.earliest and leg.latest
        )


def _ends_alike(piece: Leg, leg: Leg) -> bool:
    if not (piece.earliest and leg.earliest):
        return False
    return leg.earliest <= piece.earliest and (leg.latest, leg.end) == (piece.latest, piece.end)


def _evidence_of(call: CallItem) -> Hashable:
    """Return what only a copy of a call has too. An id such as `item_1` alone proves nothing."""
    return (call.id, call.at) if call.at or looks_random(call.id) else None
