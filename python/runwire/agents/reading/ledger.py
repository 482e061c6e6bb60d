"""The ledger that every producer fills: the legs of runs, each with its rows.

    Leg  a.jsonl, run S, succeeded
      requests   r1  10:00:02  model M  1,000 in, 40 out
                 r2  10:00:09  model M  1,200 in, 10 out
      calls      c1  10:00:02  Bash     failed at 10:00:07
      notices        10:00:07  1 denial
      total      none, so the requests stand

A leg holds what one file says, and by default no text. Whether its rows are copies of others, and
what its total comes to, is settled in `usage` once all files have been read.
"""

from array import array
from collections.abc import Callable, Hashable, Iterable, Iterator
from datetime import datetime
from itertools import chain, groupby, pairwise
from operator import attrgetter
from typing import Any, TypeAlias, TypeVar
from zlib import crc32

from msgspec import Struct, field

from runwire.agents.facts import LegEnd, LogProgress, MissingFigures, Request, Total
from runwire.agents.figures import NOTHING, FigureSet, Usage
from runwire.agents.moments import JITTER, Moments, milliseconds_between
from runwire.agents.reading.items import CallItem, NoticeItem, Row
from runwire.agents.reading.sums import Totals

Key = TypeVar("Key")

DAMAGED = LegEnd("incomplete", "damaged event")
NO_EVENTS = LegEnd("incomplete", "no events")
CHECKED_EVENTS, CHECKSUM_BYTES = 8, 4
_id_of = attrgetter("id")


class Overview(Struct, array_like=True, gc=False):
    """Stands in for some rows of a log, in which every request has an id and a cost."""

    totals: Totals
    models: tuple[str | None, ...]
    id_checksums: bytes
    requests: bytes
    calls: bytes
    notices: bytes
    """The three tables, in MessagePack."""


class Rows(Struct, array_like=True, eq=False, gc=False):
    """Some rows of the ledger, and the time within which they all count."""

    requests: list[Request] = []
    calls: list[CallItem] = []
    notices: list[NoticeItem] = []
    earliest: datetime | None = None
    latest: datetime | None = None
    overview: Overview | None = None
    """Only while the rows are packed. See `usage/packed_legs`."""

    @property
    def is_empty(self) -> bool:
        return not (self.overview or self.requests or self.calls or self.notices)

    @property
    def id_checksums(self) -> bytes:
        """A CRC-32 of the id of each row."""
        if self.overview:
            return self.overview.id_checksums
        return array("I", map(crc32, map(str.encode, map(_id_of, self)))).tobytes()

    @property
    def tables(self) -> tuple[list[Any], list[Any], list[Any]]:
        return self.requests, self.calls, self.notices

    def __iter__(self) -> Iterator[Row]:
        return chain(self.requests, self.calls, self.notices)

    def add_to(self, totals: Totals) -> None:
        if self.overview:
            totals.add_figures(self.overview.totals)
            return
        if self.requests:
            totals.add_requests(self.requests)
        if self.calls:
            totals.add_calls(self.calls)
        if self.notices:
            totals.add_notices(self.notices)

    def unpack(self) -> None:
        """Hold the rows themselves, so that they can be changed."""

    def include(self, earliest: datetime, latest: datetime) -> None:
        """Widen their time to take in another."""
        if self.earliest is None or earliest < self.earliest:
            self.earliest = earliest
        if self.latest is None or latest > self.latest:
            self.latest = latest

    def split(self, key_of: Callable[[datetime | None], Key]) -> "dict[Key, Rows]":
        """Share out the rows by their times."""
        parts: dict[Key, Rows] = {}
        for index, table in enumerate(self.tables):
            for key, rows in groupby(table, lambda row: key_of(row.at or self.earliest)):
                if key not in parts:
                    parts[key] = Rows()
                parts[key].tables[index].extend(rows)
        return parts


def input_of(parts: Iterable[Rows]) -> int:
    return sum(request.input for part in parts for request in part.requests)


class Leg(Rows, kw_only=True):
    """A stretch of a run in one file: the work of one process or prompt, or a whole log."""

    path: str
    part: int
    """Legs of one part came from one file, in their true order."""
    catalog: str = ""
    """Empty for a file without events."""
    run_id: str | None = None
    has_ids: bool = False
    """Whether its rows have ids that their copies in other files share."""
    not_reported: FigureSet = 0
    """The counts for which its format has no event."""
    is_converted: bool = False
    """Its events were the origins in a converted stream."""

    has_start: bool = False
    is_piece: bool = True
    """Its file may have begun in the middle of it."""
    end: LegEnd | None = None
    line: int = 0
    """That of its end or, without one, its last."""
    is_damaged: bool = False
    has_lost_head: bool = False
    project: str | None = None
    models: tuple[str, ...] = ()
    """Those that it names outside its usage."""
    total: Total | None = None
    first_time: datetime | None = None
    last_time: datetime | None = None
    """Those of its events, in the order of the file."""
    setback_ms: int = 0
    """By how much their times step back in all, as when a clock is reset."""
    times: set[datetime] | None = None
    """A log without a run id has those of all its events, as it may overlap another."""

    identities: list[str] = []
    gaps: list[MissingFigures] = []
    replays: tuple[str, ...] = ()
    first_copy: datetime | None = None
    """The time of the first event that says that it was copied from another session."""
    last_turn_began: datetime | None = None
    has_request_in_last_turn: bool = False
    progress: LogProgress | None = None
    events: int = 0
    checksums: bytearray = field(default_factory=bytearray)
    """Where rows have no ids: how many events it has, and a CRC-32 of each of the last few."""
    lines: list[int] = []
    """A piece has the checksum and the line of every event, as it may overlap another leg."""

    def note_times(self, moments: Moments) -> None:
        """Take note of the times of its next events."""
        stated, before = moments.stated, self.last_time
        if not stated:
            return
        self.include(moments.in_order[0], moments.in_order[-1])
        if self.run_id is None and self.has_ids:
            self.times = self.times or set()
            self.times.update(stated)
        if stated != moments.in_order or (before and before > stated[0]):
            for earlier, later in pairwise([before or stated[0], *stated]):
                if later < earlier and earlier - later > JITTER:
                    self.setback_ms += milliseconds_between(later, earlier)
        self.first_time, self.last_time = self.first_time or stated[0], stated[-1]

    @property
    def fingerprint(self) -> Hashable:
        """What a whole copy of it has too."""
        return self.events, len(self.calls), bytes(self.checksums)

    @property
    def run_key(self) -> Hashable:
        """Legs with one id are one run, in however many files they are."""
        return self.catalog, self.part if self.run_id is None else self.run_id

    @property
    def counter(self) -> Usage:
        """The reading of a running counter at its end, where its producer has one."""
        return self.total.running if self.total else NOTHING

    @property
    def has_begun(self) -> bool:
        """False for a sub-agent's file, which neither starts nor ends a run."""
        return self.has_start or self.end is not None

    @property
    def has_ended(self) -> bool:
        return self.end is not None and self.end.reason != DAMAGED.reason


class Repeat(Struct, gc=False):
    """How far a leg only repeats another: up to and with a line, or until a time."""

    line: int = 0
    time: datetime | None = None


Runs: TypeAlias = dict[Hashable, list[Leg]]
"""Legs by their `run_key`, in the order of reading."""
