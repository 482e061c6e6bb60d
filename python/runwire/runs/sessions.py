"""Settles the runs whose requests and calls have ids: each counts once, across all files."""

from collections.abc import Hashable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from runwire.runs.identity import Run
from runwire.runs.ledger import Item, Ledger
from runwire.runs.legs import Leg
from runwire.runs.totals import FIGURES

_EARLIEST = datetime.min.replace(tzinfo=UTC)


class Session(NamedTuple):
    legs: list[Leg]
    """One for each file, those of its sub-agents too."""
    decisive: Leg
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

    known = {key for run in runs for leg in run.legs for key in leg.identities}
    settled = {}
    counted: set[Hashable] = set()
    for run in sorted(legs_of, key=lambda run: _age(run, legs_of[run])):
        legs, whole = legs_of[run], Ledger()
        for leg in legs:
            whole.gaps |= leg.ledger.gaps
            for key, item in leg.ledger.items.items():
                if (run.catalog, key) not in counted:
                    whole.put(key, item)
        counted.update((run.catalog, key) for key in whole.items)
        # A sub-agent's file neither starts nor ends a run.
        decisive = max(
            legs, key=lambda leg: (leg.has_begun, leg.latest or _EARLIEST, leg.has_ended)
        )
        found = {key for leg in legs for key in leg.identities}
        short = {name for gap in whole.gaps if gap.unless not in found for name in gap.figures}
        if not decisive.has_ended or any(leg.is_damaged for leg in legs):
            short.update(FIGURES)
        replays = {key for leg in legs for key in leg.ledger.replays}
        settled[run] = Session(
            legs, decisive, list(whole.items.values()), frozenset(short), not known >= replays
        )
    return settled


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
