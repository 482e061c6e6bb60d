"""Gives each fact of an event the place and time that a span needs."""

from datetime import datetime

from msgspec import Struct

from runwire.agents.facts import Fact
from runwire.agents.reading.run_reader import ReaderStep


class LocatedFact(Struct, gc=False):
    """A fact with who said it, when and where."""

    fact: Fact
    subagent: str | None
    time: datetime | None
    path: str
    line: int


def located_facts(step: ReaderStep) -> list[LocatedFact]:
    time, path, located = step.at and usable_time(step.at), step.leg.path, []
    for fact in step.facts:
        own = time if fact.at is None else usable_time(fact.at) or time
        located.append(LocatedFact(fact, step.subagent, own, path, step.line))
    return located


def usable_time(moment: datetime | None) -> datetime | None:
    """A clock that was never set is no time, and a trace can hold none past the year 2262."""
    return moment if moment and 1970 < moment.year < 2262 else None
