"""Decides which run each event is of.

Within a file, `RunIndex` finds it. Runs with one id are one run, in however many files they are.
An event that comes before its run is known, and cannot begin one, is held until the run appears:

    a.jsonl:1    system/hook_started, session X    held, as a start-up hook has an id of its own
    a.jsonl:2    system/init, session S            begins run S, which takes line 1 too
    b.jsonl:1    system/init, session S            the same run, with a `RunReader` for this file
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import partial
from itertools import count, repeat, takewhile

from runwire.agents.producers import producer_of
from runwire.agents.producers.base import Detail
from runwire.agents.reading.intake import Entries, Intake, LostLine
from runwire.agents.reading.run_reader import ReaderStep, Run, RunReader, mention_if_stray
from runwire.input.batches import Events
from runwire.input.run_index import RunIndex

_MAX_HELD = 100


class Runs:
    """All the runs of one job, by their catalog and id."""

    def __init__(self, intake: Intake, detail: Detail, *, keeps_calls: bool = False) -> None:
        self.intake, self.detail, self.keeps_calls = intake, detail, keeps_calls
        self._by_key: dict[Hashable, Run] = {}
        self._parts = count()
        self._open: set[_File] = set()

    def __iter__(self) -> Iterator[Run]:
        return iter(self._by_key.values())

    def read(self, path: str, entries: Iterable[Entries | LostLine]) -> Iterator[ReaderStep]:
        """Interpret the events of one file. For figures alone, a run has only its first step."""
        file = _File(self, path, self.new_part())
        self._open.add(file)
        for each in entries:
            if isinstance(each, LostLine):
                yield from file.lose(each.line)
            else:
                yield from file.take(each)
        self._open.remove(file)
        yield from file.finish()

    @property
    def all_ended(self) -> bool:
        """Whether the files being read have runs, and nothing more is expected of any."""
        readers = [reader for file in self._open for reader in file.readers]
        return bool(readers) and all(r.leg.end and not r.producer.expects_more for r in readers)

    def new_part(self) -> int:
        """Return a number for the legs that are known to be in order: those of one file."""
        return next(self._parts)

    def run(self, catalog: str, id: str | None, part: int) -> Run:
        key = (catalog, part if id is None else id)
        if key not in self._by_key:
            self._by_key[key] = Run(catalog, id)
        return self._by_key[key]

    def adopt(self, others: Iterable[Run]) -> dict[Run, Run]:
        """Take in runs that were read elsewhere, as if their files came next. Returns ours."""
        legs = sorted(((leg, run) for run in others for leg in run.legs), key=lambda e: e[0].part)
        parts: dict[int, int] = defaultdict(self.new_part)
        ours = {}
        for leg, run in legs:
            leg.part = parts[leg.part]
            ours[run] = self.run(run.catalog, run.id, leg.part)
            ours[run].legs.append(leg)
        return ours


class _File:
    """Sends the events of one file to a reader for each run in it."""

    def __init__(self, runs: Runs, path: str, part: int) -> None:
        self._runs, self._path, self._part = runs, path, part
        self.readers: list[RunReader] = []
        self._indexes: dict[str, RunIndex[RunReader]] = defaultdict(RunIndex)
        """By catalog."""
        self._latest: RunReader | None = None
        self._held: list[tuple[Entries, int]] = []
        """Events that mean nothing by themselves, and come before the run that they are of."""

    def lose(self, line: int) -> Iterator[ReaderStep]:
        if self._latest:
            self._latest.leg.lose(line)
            yield ReaderStep(self._latest.run, self._latest.leg, line, [], is_lost=True)

    def take(self, entries: Entries) -> Iterator[ReaderStep]:
        events, kinds, stated = entries.events, entries.kinds, entries.runs
        catalog = events.format.catalog.name
        if (producer := producer_of(catalog)).HAS_IDS:
            run_of = partial(producer.run_of, self._path)
            entries.runs = list(map(run_of, kinds, stated, events.texts, repeat(False)))
        if self._runs.detail or not producer.HAS_IDS:  # For steps, or for checksums.
            entries.compacted = events.compacted()
        if self._held and self._held[0][0].events.format.catalog.name != catalog:
            yield from self._release(None)
        start, runs = 0, entries.runs
        while start < len(kinds):
            if producer.HAS_IDS and not self._known(events, None):
                runs[start] = run_of(kinds[start], stated[start], events.texts[start], True)
            run, kind = runs[start], kinds[start]
            reader = self._known(events, run)
            leads_in = kind in producer.PRELUDE or (run is None and kind not in producer.EVENTS)
            if reader is None and leads_in and len(self._held) < _MAX_HELD:
                self._held.append((entries, start))
                start += 1
                continue
            reader = reader or self._begin(events, run)
            if self._held:
                yield from self._release(reader)
            own = (reader.run.id, None)
            following = map(runs.__getitem__, range(start, len(runs)))
            end = start + len(list(takewhile(own.__contains__, following)))
            yield from self._steps(reader, entries, start, end)
            start = end

    def finish(self) -> Iterator[ReaderStep]:
        yield from self._release(None)
        yield from (reader.finish() for reader in self.readers)

    def _known(self, events: Events, run: str | None) -> RunReader | None:
        return self._indexes[events.format.catalog.name].find(run, events.channel)

    def _begin(self, events: Events, id: str | None) -> RunReader:
        runs, catalog = self._runs, events.format.catalog.name
        # Nothing ties a service without an id to another, so it counts as a file of its own.
        part = runs.new_part() if id is None and events.channel else self._part
        reader = RunReader(
            runs.run(catalog, id, part),
            self._path,
            part,
            runs.intake,
            runs.detail,
            runs.keeps_calls,
        )
        self.readers.append(reader)
        return self._indexes[catalog].add(reader, id, events.channel)

    def _release(self, following: RunReader | None) -> Iterator[ReaderStep]:
        held, self._held = self._held, []
        for entries, index in held:
            events, run = entries.events, entries.runs[index]
            mention_if_stray(self._runs.intake, self._path, entries, index)
            reader = following or self._known(events, run)
            reader = reader or self._begin(events, run)
            yield from self._steps(reader, entries, index, index + 1)

    def _steps(
        self, reader: RunReader, entries: Entries, start: int, end: int
    ) -> Iterator[ReaderStep]:
        self._latest = reader
        self._indexes[reader.run.catalog].hear(reader, entries.events.channel)
        return reader.steps(entries, start, end)
