"""Decides which run each event of one file is of.

An event that comes before its run is known, and cannot begin one, is held until the run appears:

    a.jsonl:1    system/hook_started, session X    held, as a start-up hook has an id of its own
    a.jsonl:2    system/init, session S            begins run S, which takes line 1 too
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from itertools import compress
from operator import ne
from typing import Generic, TypeAlias, TypeVar

from msgspec import Struct

from runwire.agents.producers.base import EventFields, Producer, RunNamer
from runwire.agents.reading.converted import Origins
from runwire.agents.reading.intake import Entries
from runwire.catalog.catalog import run_id
from runwire.input.batches import Events
from runwire.input.run_index import RunIndex

_MAX_HELD = 100

Run = TypeVar("Run")
Begin: TypeAlias = Callable[[Events, str | None], Run]
"""Makes what stands for a run, given its first events and its id."""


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
        self._namers: dict[tuple[str, Hashable], RunNamer] = {}
        self._latest_kinds: dict[type[Producer], str | None] = {}

    def take(
        self, entries: Entries, producer: type[Producer] | None, begin: Begin[Run]
    ) -> Iterator[Stretch[Run]]:
        """Without a producer, only the envelope names a run, and no event is held."""
        events, values, channel = entries.events, entries.values, entries.events.channel
        catalog = events.format.catalog.name
        index = self._indexes[catalog]
        if self._held and self._held[0][0].events.format.catalog.name != catalog:
            yield from self.release(begin)
        if producer and producer.HAS_IDS:
            self._find_ids(entries, producer)
        elif producer and producer.RUN_NAMER:
            # In a converted stream the channel is the run, and the namer needs the whole file.
            key = catalog, None if type(events) is Origins else channel
            run_of = self._namers.setdefault(key, producer.RUN_NAMER()).run_of
            read = entries.fields or values
            entries.runs = [run_of(e) if isinstance(e, EventFields) else None for e in read]
        start, end, ids, count = 0, 0, entries.runs, len(values)
        changes = compress(range(1, count), map(ne, ids, ids[1:]))  # Where another id begins.
        while start < count:
            if type(id := ids[start]) is not str and id is not None:
                id = ids[start] = run_id(id)
            if (known := index.find(id, channel)) is None:
                if (
                    producer
                    and len(self._held) < _MAX_HELD
                    and producer.leads_in(values[start].kind, id)
                ):
                    self._held.append((entries, start))
                    start += 1
                    continue
                known = index.add((id, begin(events, id)), id, channel)
            if self._held:
                yield from self.release(begin, known)
            while end <= start or (end < count and ids[end] in (None, known[0])):
                end = next(changes, count)
            index.hear(known, channel)
            yield Stretch(known[1], entries, start, end)
            start = end

    def _find_ids(self, entries: Entries, producer: type[Producer]) -> None:
        """Put the producer's word in place of the ids that the envelopes state."""
        events = entries.events
        whole = events.run if type(events) is Origins else producer.run_of_file(self._path)
        if whole is not None:
            entries.runs = [whole] * len(entries.runs)
        elif producer.RUN_KINDS:
            after = self._latest_kinds.get(producer)
            for index, event in enumerate(entries.values):
                if event.kind in producer.RUN_KINDS:
                    stated, line = run_id(entries.runs[index]), events.texts[index]
                    entries.runs[index] = producer.run_of(self._path, stated, line, after)
                if getattr(event, "is_read", False):
                    after = event.kind
            self._latest_kinds[producer] = after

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
