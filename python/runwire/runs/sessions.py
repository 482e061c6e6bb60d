"""Settles the runs whose requests and calls have ids: each counts once, across all files."""

from collections.abc import Hashable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from runwire.runs.facts import NO_MODEL_CALL, End
from runwire.runs.ledger import Item, Ledger, Spent
from runwire.runs.legs import CUT_OFF, Leg
from runwire.runs.readings import Run
from runwire.runs.totals import FIGURES

_EARLIEST = datetime.min.replace(tzinfo=UTC)

Owners = dict[tuple[str, Hashable], Run]
"""The run of each file, by its catalog and identity."""


class Session(NamedTuple):
    legs: list[Leg]
    """One for each file, those of its sub-agents too."""
    decisive: Leg
    end: End
    items: list[Item]
    lower_bound: frozenset[str]
    is_estimate: bool


def sessions(runs: Sequence[Run]) -> dict[Run, Session]:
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
    ledgers: dict[Run, Ledger] = {}
    counted_in: dict[Hashable, Ledger] = {}
    for run in sorted(legs_of, key=lambda run: _age(run, legs_of[run])):
        ledgers[run] = own = Ledger()
        family = _first_ancestor(run, legs_of, owners)
        for key, item in (entry for leg in legs_of[run] for entry in leg.ledger.items.items()):
            # Only a provider's id for a request is unique. Others recur in unrelated sessions.
            if key[0] is Spent and isinstance(key[1], str):
                ledger = counted_in.setdefault((run.catalog, key), own)
            else:
                in_family, in_time = (
                    (run.catalog, key, family),
                    (run.catalog, key, item.time or family),
                )
                ledger = counted_in.get(in_family) or counted_in.get(in_time) or own
                counted_in[in_family] = counted_in[in_time] = ledger
            ledger.put(key, item)
    return {run: _session(run, legs_of[run], ledger, owners) for run, ledger in ledgers.items()}


def _session(run: Run, legs: list[Leg], ledger: Ledger, owners: Owners) -> Session:
    # A sub-agent's file neither starts nor ends a run.
    decisive = max(legs, key=lambda leg: (leg.has_begun, leg.latest or _EARLIEST, leg.has_ended))
    found = {key for leg in legs for key in leg.identities}
    gaps = (gap for leg in legs for gap in leg.ledger.gaps if gap.unless not in found)
    short = {name for gap in gaps for name in gap.figures}
    if not decisive.has_ended or any(leg.is_damaged for leg in legs):
        short.update(FIGURES)
    end = decisive.end or CUT_OFF
    if end.outcome == "succeeded" and not ledger.items and decisive.ledger.items:
        end = NO_MODEL_CALL  # Its success is a copy too.
    lacks_parent = any(
        (run.catalog, key) not in owners for leg in legs for key in leg.ledger.replays
    )
    return Session(legs, decisive, end, list(ledger.items.values()), frozenset(short), lacks_parent)


def _first_ancestor(run: Run, legs_of: dict[Run, list[Leg]], owners: Owners) -> Hashable:
    """Return what a session shares with all that were forked from it, or it from."""
    seen = {run}
    while replayed := min(
        (key for leg in legs_of[run] for key in leg.ledger.replays), default=None
    ):
        if (parent := owners.get((run.catalog, replayed))) is None:
            return replayed
        if parent in seen:
            break
        seen.add(run := parent)
    return run


def _parents(runs: Sequence[Run]) -> dict[Run, Run]:
    """A run that never starts belongs to the one that has a file with its id, or waits for one."""
    owners: dict[Hashable, Run] = {}
    for run in runs:
        for leg in run.legs:
            keys = [*leg.identities, *(gap.unless for gap in leg.ledger.gaps)]
            owners |= {(run.catalog, key): run for key in keys if key and key != run.id}
    orphans = (run for run in runs if not any(leg.has_begun for leg in run.legs))
    return {run: owners[run.catalog, run.id] for run in orphans if (run.catalog, run.id) in owners}


def _age(run: Run, legs: Sequence[Leg]) -> tuple[datetime, datetime, str]:
    """A copy keeps the times of its original, and then goes on."""
    first = min(filter(None, (leg.earliest for leg in legs)), default=_EARLIEST)
    return first, max(leg.latest or _EARLIEST for leg in legs), run.id or ""
