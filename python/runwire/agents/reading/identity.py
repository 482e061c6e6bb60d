"""Gathers the runs of all files.

Within a file, `RunFinder` finds the run of each event. Runs with one id are one run, in however
many files they are, with a `RunReader` for each file.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import count

from runwire.agents.producers import producer_of
from runwire.agents.producers.base import Detail
from runwire.agents.reading.intake import Entries, Intake, LostLine
from runwire.agents.reading.run_finder import RunFinder, Stretch
from runwire.agents.reading.run_reader import ReaderStep, Run, RunReader, mention_if_stray
from runwire.input.batches import Events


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
        self._finder: RunFinder[RunReader] = RunFinder(path)
        self._latest: RunReader | None = None

    def lose(self, line: int) -> Iterator[ReaderStep]:
        if self._latest:
            self._latest.leg.lose(line)
            yield ReaderStep(self._latest.run, self._latest.leg, line, [], is_lost=True)

    def take(self, entries: Entries) -> Iterator[ReaderStep]:
        producer = producer_of(entries.events.format.catalog.name)
        if self._runs.detail or not producer.HAS_IDS:  # For steps, or for checksums.
            entries.compacted = entries.events.compacted()
        for stretch in self._finder.take(entries, producer, self._begin):
            yield from self._steps(stretch)

    def finish(self) -> Iterator[ReaderStep]:
        for stretch in self._finder.release(self._begin):
            yield from self._steps(stretch)
        yield from (reader.finish() for reader in self.readers)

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
        return reader

    def _steps(self, stretch: Stretch[RunReader]) -> Iterator[ReaderStep]:
        if stretch.was_held:
            mention_if_stray(self._runs.intake, self._path, stretch.entries, stretch.start)
        self._latest = stretch.run
        return stretch.run.steps(stretch.entries, stretch.start, stretch.end)
