"""Settles the runs whose requests and calls have ids: each counts once, across all files."""

from collections.abc import Hashable, Iterator, Sequence
from datetime import UTC, datetime

from msgspec import Struct

from runwire.agents.facts import FIGURES, NO_MODEL_CALL, LegEnd, marks
from runwire.agents.reading.ledger import ItemTable, Ledger, RequestItem, put
from runwire.agents.reading.legs import CUT_OFF, Leg
from runwire.agents.reading.run_reader import Run

_EARLIEST = datetime.min.replace(tzinfo=UTC)

Owners = dict[tuple[str, Hashable], Run]
"""The run of each file, by its catalog and identity."""


class Session(Struct, gc=False):
    legs: list[Leg]
    """One for each file, those of its sub-agents too."""
    decisive: Leg
    end: LegEnd
    ledger: Ledger
    lower_bound: frozenset[str]
    is_estimate: bool


def sessions(runs: Sequence[Run]) -> Iterator[tuple[Run, Session]]:
    """Fold each sub-agent into its session, and count what was copied where it was first."""
    legs_of: dict[Run, list[Leg]] = {}
    parents = _parents(runs)
    for run in runs:
        root, seen = run, {run}
        while (parent := parents.get(root)) and parent not in seen:
            seen.add(root := parent)
        legs_of.setdefault(root, []).extend(run.legs)

    owners = {
        (run.catalog, key): run
        for run, legs in legs_of.items()
        for leg in legs
        for key in leg.identities
    }
    ledgers = _ledgers(legs_of, owners)
    for run, legs in legs_of.items():
        yield run, _session(run, legs, ledgers.get(run, legs[0].ledger), owners)


def _ledgers(legs_of: dict[Run, list[Leg]], owners: Owners) -> dict[Run, Ledger]:
    """Give each item to the oldest session that has it.

    Most sessions are one file that shares no id. They are left out, and keep that file's ledger.
    """
    repeated = _repeated_ids([leg.ledger for legs in legs_of.values() for leg in legs])
    ledgers: dict[Run, Ledger] = {}
    overlapping = (
        run
        for run, legs in legs_of.items()
        if len(legs) > 1 or not all(map(repeated.isdisjoint, legs[0].ledger.tables))
    )
    counted_in: dict[object, ItemTable] = {}
    for run in sorted(overlapping, key=lambda run: age_of(run, legs_of[run])):
        ledgers[run] = Ledger()
        family = _first_ancestor(run, legs_of, owners)
        for leg in legs_of[run]:
            for own, table in zip(ledgers[run].tables, leg.ledger.tables, strict=True):
                _share_out(table, own, repeated, counted_in, (run.catalog, family))
    return ledgers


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
        put(first, id, item)


def _session(run: Run, legs: list[Leg], ledger: Ledger, owners: Owners) -> Session:
    # A sub-agent's file neither starts nor ends a run.
    decisive = max(legs, key=lambda leg: (leg.has_begun, leg.latest or _EARLIEST, leg.has_ended))
    found = {key for leg in legs for key in leg.identities}
    lower_bound: set[str] = set()
    lacks_parent = False
    for leg in legs:
        for gap in leg.gaps:
            lower_bound.update(() if gap.unless in found else gap.figures)
        for key in leg.replays:
            lacks_parent |= (run.catalog, key) not in owners
        if leg.is_damaged or not decisive.has_ended:
            lower_bound.update(FIGURES)
    end = decisive.end or CUT_OFF
    if end.outcome == "succeeded" and not ledger and decisive.ledger:
        end = NO_MODEL_CALL  # Its success is a copy too.
    return Session(legs, decisive, end, ledger, marks(*lower_bound), lacks_parent)


def _first_ancestor(run: Run, legs_of: dict[Run, list[Leg]], owners: Owners) -> Hashable:
    """Return what a session shares with all that were forked from it, or it from."""
    seen = {run}
    while replayed := min((key for leg in legs_of[run] for key in leg.replays), default=None):
        if (parent := owners.get((run.catalog, replayed))) is None:
            return replayed
        if parent in seen:
            break
        seen.add(run := parent)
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


def age_of(run: Run, legs: Sequence[Leg]) -> tuple[datetime, datetime, str]:
    """A copy keeps the times of its original, and then goes on."""
    first = min(filter(None, (leg.earliest for leg in legs)), default=_EARLIEST)
    return first, max(leg.latest or _EARLIEST for leg in legs), run.id or ""
