"""Decides which run each event of one file is of.

An event that comes before its run is known, and cannot begin one, is held until the run appears:

    a.jsonl:1    system/hook_started, session X    held, as a start-up hook has an id of its own
    a.jsonl:2    system/init, session S            begins run S, which takes line 1 too
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import repeat, takewhile
from typing import Generic, TypeAlias, TypeVar

from msgspec import Struct

from runwire.agents.producers.base import Producer
from runwire.agents.reading.intake import Entries
from runwire.input.batches import Events
from runwire.input.run_index import RunIndex

_MAX_HELD = 100

Run = TypeVar("Run")
Begin: TypeAlias = Callable[[Events, str | None], Run]
"""Makes what stands for a run, given its first events and its id."""


class FoundRun(str):
    """As a channel, the id that was found for some events before. A file's name can decide it."""


class Stretch(Struct, Generic[Run], gc=False):
    """Consecutive events of one run."""

    run: Run
    entries: Entries
    start: int
    end: int
    was_held: bool = False


class RunFinder(Generic[Run]):
    """Splits the events of a file, in their order, among its runs."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._indexes: dict[str, RunIndex[tuple[str | None, Run]]] = defaultdict(RunIndex)
        """By catalog, each run with its id."""
        self._held: list[tuple[Entries, int]] = []

    def take(
        self, entries: Entries, producer: type[Producer] | None, begin: Begin[Run]
    ) -> Iterator[Stretch[Run]]:
        """Without a producer, only the envelope names a run, and no event is held."""
        events, kinds, stated = entries.events, entries.kinds, entries.runs
        catalog = events.format.catalog.name
        index, run_of = self._indexes[catalog], None
        if producer and producer.HAS_IDS and type(events.channel) is FoundRun:
            entries.runs = [str(events.channel)] * len(kinds)
        elif producer and producer.HAS_IDS:
            run_of = partial(producer.run_of, self._path)
            entries.runs = list(map(run_of, kinds, stated, events.texts, repeat(False)))
        if self._held and self._held[0][0].events.format.catalog.name != catalog:
            yield from self.release(begin)
        start, ids = 0, entries.runs
        while start < len(kinds):
            if run_of and not index.find(None, events.channel):
                ids[start] = run_of(kinds[start], stated[start], events.texts[start], True)
            id, kind = ids[start], kinds[start]
            known = index.find(id, events.channel)
            leads_in = producer and (
                kind in producer.PRELUDE or (id is None and kind not in producer.EVENTS)
            )
            if known is None and leads_in and len(self._held) < _MAX_HELD:
                self._held.append((entries, start))
                start += 1
                continue
            known = known or index.add((id, begin(events, id)), id, events.channel)
            if self._held:
                yield from self.release(begin, known)
            own = (known[0], None)
            following = map(ids.__getitem__, range(start, len(ids)))
            end = start + len(list(takewhile(own.__contains__, following)))
            index.hear(known, events.channel)
            yield Stretch(known[1], entries, start, end)
            start = end

    def release(
        self, begin: Begin[Run], following: tuple[str | None, Run] | None = None
    ) -> Iterator[Stretch[Run]]:
        """Yield the held events: as those of the run that follows, or else by their own ids."""
        held, self._held = self._held, []
        for entries, at in held:
            events, id = entries.events, entries.runs[at]
            index = self._indexes[events.format.catalog.name]
            known = following or index.find(id, events.channel)
            known = known or index.add((id, begin(events, id)), id, events.channel)
            index.hear(known, events.channel)
            yield Stretch(known[1], entries, at, at + 1, was_held=True)
