"""Finds which session logs are sub-agents or forks of which, by the identities in their files."""

from collections.abc import Hashable
from datetime import datetime
from typing import NamedTuple

from runwire.agents.moments import EARLIEST
from runwire.agents.reading.ledger import Leg, Runs


class Age(NamedTuple):
    """Sorts an original before its copies, which keep its times and then go on."""

    first: datetime
    replayed_sessions: int
    last: datetime
    run_id: str


def age_of(legs: list[Leg]) -> Age:
    first = min(filter(None, (leg.earliest for leg in legs)), default=EARLIEST)
    last = max(leg.latest or EARLIEST for leg in legs)
    replayed = max((len(leg.replays) for leg in legs if leg.has_begun), default=0)
    return Age(first, replayed, last, legs[0].run_id or "")


class Families:
    """Some sessions, each with the files of its sub-agents."""

    def __init__(self, runs: Runs) -> None:
        self.sessions = runs
        """By the key of each run, its legs. The first is its own."""
        if parents := _parents(runs):
            self.sessions = {key: [*legs] for key, legs in runs.items() if key not in parents}
            for key in parents:
                self.sessions.setdefault(_root(key, parents), []).extend(runs[key])
        self._owners = {
            (leg.catalog, identity): key
            for key, legs in self.sessions.items()
            for leg in legs
            for identity in leg.identities
        }

    def lacks_parent(self, leg: Leg) -> bool:
        """Tell whether a file replays one that was not read."""
        return any((leg.catalog, identity) not in self._owners for identity in leg.replays)

    def first_ancestor(self, key: Hashable) -> Hashable:
        """Return what a session shares with all that were forked from it, or it from."""
        seen = {key}
        while True:
            legs = self.sessions[key]
            replayed = min((identity for leg in legs for identity in leg.replays), default=None)
            if replayed is None:
                return key
            if (parent := self._owners.get((legs[0].catalog, replayed))) is None:
                return legs[0].catalog, replayed
            if parent in seen:
                return key
            seen.add(key := parent)


def _parents(runs: Runs) -> dict[Hashable, Hashable]:
    """A run that never starts belongs to the one that has a file with its id, or waits for one."""
    claimants = [leg for legs in runs.values() for leg in legs if leg.identities or leg.gaps]
    # The last claim stands. A fork only replays that its parent waited for a sub-agent.
    claimants.sort(key=lambda leg: len(leg.replays), reverse=True)
    claims = [(leg, gap.unless) for leg in claimants for gap in leg.gaps]
    claims += [(leg, identity) for leg in claimants for identity in leg.identities]
    owners: dict[Hashable, Hashable] = {
        (leg.catalog, id): leg.run_key for leg, id in claims if id and id != leg.run_id
    }
    return {
        key: owner
        for key, owner in owners.items()
        if key in runs and not any(leg.has_begun for leg in runs[key])
    }


def _root(key: Hashable, parents: dict[Hashable, Hashable]) -> Hashable:
    seen = {key}
    while key in parents and parents[key] not in seen:
        seen.add(key := parents[key])
    return key
