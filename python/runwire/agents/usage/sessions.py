"""Settles the runs whose requests and calls have ids: each counts once, across all files.

A fork or a resumed session begins with a copy of its parent's log, and a sub-agent has a file of
its own. Sub-agents are folded into their session, and an item that several sessions have goes to
the oldest. With input tokens in brackets:

    session A               r1 (100), r2 (200)
    a sub-agent of A        r3 (30)
    session B, A's fork     r1 (100), r2 (200), r4 (50)

A used 330 tokens and B used 50. If A names a sub-agent whose file is missing, its 300 tokens are a
lower bound.
"""

from collections.abc import Hashable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from runwire.agents.facts import FIGURES, NO_MODEL_CALL, LegEnd, marks
from runwire.agents.reading.ledger import ItemTable, Ledger, RequestItem, put
from runwire.agents.reading.legs import CUT_OFF, Leg
from runwire.agents.reading.moments import EARLIEST
from runwire.agents.reading.run_reader import Run
from runwire.agents.usage.replays import replayed_requests

Owners = dict[tuple[str, Hashable], Run]
"""The run of each file, by its catalog and identity."""


class Session(Struct, gc=False):
    """A run with its sub-agents, and without what it copied from other sessions."""

    legs: list[Leg]
    """One for each file, those of its sub-agents too."""
    decisive: Leg
    """The one that decided the outcome."""
    end: LegEnd
    ledger: Ledger
    lower_bound: frozenset[str]
    is_estimate: bool
    """It may repeat requests of a session whose file is missing."""


class _Recency(NamedTuple):
    """The leg with the greatest decides the outcome."""

    has_begun: bool
    """False for a sub-agent's file, which neither starts nor ends a run."""
    latest: datetime
    has_ended: bool


class Age(NamedTuple):
    """Sorts an original before its copies, which keep its times and then go on."""

    first: datetime
    last: datetime
    run_id: str


def sessions(runs: Sequence[Run]) -> Iterator[tuple[Run, Session]]:
    """Fold each sub-agent into its session, and count what was copied where it was first."""
    legs_of: dict[Run, list[Leg]] = {}
    parents = _parents(runs)
    for run in runs:
        root, seen = run, {run}
        while (parent := parents.get(root)) and parent not in seen:
            root = parent
            seen.add(root)
        legs_of.setdefault(root, []).extend(run.legs)

    owners = {
        (run.catalog, key): run
        for run, legs in legs_of.items()
        for leg in legs
        for key in leg.identities
    }
    ledgers = _ledgers(legs_of, owners, replayed_requests(runs))
    for run, legs in legs_of.items():
        yield run, _session(run, legs, ledgers.get(run, legs[0].ledger), owners)


def _ledgers(
    legs_of: dict[Run, list[Leg]], owners: Owners, replayed: dict[Leg, set[Hashable]]
) -> dict[Run, Ledger]:
    """Give each item to the oldest session that has it.

    Most sessions are one file that shares no id. They are left out, and keep that file's ledger.
    """
    repeated = _repeated_ids([leg.ledger for legs in legs_of.values() for leg in legs])
    ledgers: dict[Run, Ledger] = {}
    overlapping = (
        run
        for run, legs in legs_of.items()
        if len(legs) > 1
        or legs[0] in replayed
        or not all(map(repeated.isdisjoint, legs[0].ledger.tables))
    )
    counted_in: dict[object, ItemTable] = {}
    for run in sorted(overlapping, key=lambda run: age_of(run, legs_of[run])):
        ledgers[run] = Ledger()
        family = _first_ancestor(run, legs_of, owners)
        for leg in legs_of[run]:
            ledger = _without(leg.ledger, replayed[leg]) if leg in replayed else leg.ledger
            for own, table in zip(ledgers[run].tables, ledger.tables, strict=True):
                _share_out(table, own, repeated, counted_in, (run.catalog, family))
    return ledgers


def _without(ledger: Ledger, ids: set[Hashable]) -> Ledger:
    """Take out replayed requests, and the notices among them, which have no id to be known by."""
    requests = {id: item for id, item in ledger.requests.items() if id not in ids}
    end = max(ledger.requests[id].time or EARLIEST for id in ids)
    notices = {id: item for id, item in ledger.notices.items() if not item.time or item.time > end}
    return replace(ledger, requests=requests, notices=notices)


def _repeated_ids(ledgers: list[Ledger]) -> set[Hashable]:
    repeated: set[Hashable] = set()
    for index in range(len(Ledger().tables)):
        seen: set[Hashable] = set()
        for ledger in ledgers:
            if table := ledger.tables[index]:
                repeated |= seen.intersection(table)
                seen.update(table)
    return repeated


def _share_out(
    table: ItemTable,
    own: ItemTable,
    repeated: set[Hashable],
    counted_in: dict[object, ItemTable],
    origin: tuple[str, Hashable],
) -> None:
    """Put each item of a file in its session's own table, or in the one that has its original."""
    catalog, family = origin
    for id, item in table.items():
        if id not in repeated:
            own[id] = item
            continue
        key = (catalog, type(item), id)
        # Only a provider's id for a request is unique. Others recur in unrelated sessions.
        if type(item) is RequestItem and isinstance(id, str):
            first = counted_in.setdefault(key, own)
        else:
            in_family, in_time = (key, family), (key, item.time or family)
            first = counted_in.get(in_family) or counted_in.get(in_time) or own
            counted_in[in_family] = counted_in[in_time] = first
        _put_copy(first, id, item)


def _put_copy(table: ItemTable, id: Hashable, item: Any) -> None:
    """A copy may have a later state than its original, but its time is only that of the copying."""
    known = table.get(id)
    if known is None or not (known.time and item.time) or known.time == item.time:
        put(table, id, item)
        return
    original, copy = (known, item) if known.time < item.time else (item, known)
    table[id] = original if original.outdates(copy) else replace(copy, time=original.time)


def _session(run: Run, legs: list[Leg], ledger: Ledger, owners: Owners) -> Session:
    decisive = max(legs, key=_recency) if len(legs) > 1 else legs[0]
    found = {key for leg in legs for key in leg.identities}
    lower_bound: set[str] = set()
    lacks_parent = False
    unfinished = None
    for leg in legs:
        for gap in leg.gaps:
            if gap.unless not in found:
                lower_bound.update(gap.figures)
                unfinished = unfinished or gap.end
        for key in leg.replays:
            if (run.catalog, key) not in owners:
                lacks_parent = True
        if leg.is_damaged or not decisive.has_ended:
            lower_bound.update(FIGURES)
    end = decisive.end or CUT_OFF
    if end.outcome == "succeeded" and not ledger and decisive.ledger:
        end = NO_MODEL_CALL  # Its success is a copy too.
    if end.outcome == "succeeded" and unfinished:
        end = unfinished
    return Session(legs, decisive, end, ledger, marks(*lower_bound), lacks_parent)


def _recency(leg: Leg) -> _Recency:
    return _Recency(leg.has_begun, leg.latest or EARLIEST, leg.has_ended)


def _first_ancestor(run: Run, legs_of: dict[Run, list[Leg]], owners: Owners) -> Hashable:
    """Return what a session shares with all that were forked from it, or it from."""
    seen = {run}
    while replayed := min((key for leg in legs_of[run] for key in leg.replays), default=None):
        if (parent := owners.get((run.catalog, replayed))) is None:
            return replayed
        if parent in seen:
            break
        run = parent
        seen.add(run)
    return run


def _parents(runs: Sequence[Run]) -> dict[Run, Run]:
    """A run that never starts belongs to the one that has a file with its id, or waits for one."""
    owners = {
        (run.catalog, key): run
        for run in runs
        for leg in run.legs
        if leg.identities or leg.gaps
        for key in (*leg.identities, *(gap.unless for gap in leg.gaps))
        if key and key != run.id
    }
    awaited = (run for run in runs if (run.catalog, run.id) in owners)
    orphans = (run for run in awaited if not any(leg.has_begun for leg in run.legs))
    return {run: owners[run.catalog, run.id] for run in orphans}


def age_of(run: Run, legs: Sequence[Leg]) -> Age:
    first = min(filter(None, (leg.earliest for leg in legs)), default=EARLIEST)
    last = max(leg.latest or EARLIEST for leg in legs)
    return Age(first, last, run.id or "")
