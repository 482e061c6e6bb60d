"""Reads files into the ledger, with a `RunReader` for each run of each file."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from runwire.agents.producers import producer_of
from runwire.agents.producers.base import Detail
from runwire.agents.reading.converted import Origins
from runwire.agents.reading.intake import Entries, Intake, LostLine
from runwire.agents.reading.ledger import Leg
from runwire.agents.reading.run_finder import RunFinder, Stretch
from runwire.agents.reading.run_reader import ReaderStep, RunReader
from runwire.agents.reading.tally import ContentTally, Tally
from runwire.input.batches import Events, compacted


class LegReader:
    """Has the legs of all the files of one job, in the order in which they began."""

    def __init__(self, intake: Intake, detail: Detail) -> None:
        self.intake, self.detail = intake, detail
        self.compacts = False
        """Whether the `text` of a step is compact, for whoever writes or hashes it."""
        self.tally_class = Tally
        self.legs: list[Leg] = []
        self._parts = 0
        self.open_files: set[FileReader] = set()

    def keep_content(self) -> None:
        """Have each row of a call keep its category, command, paths and exit code."""
        self.detail, self.tally_class = max(self.detail, Detail.TEXT), ContentTally

    @property
    def keeps_content(self) -> bool:
        return self.tally_class is ContentTally

    @property
    def all_ended(self) -> bool:
        """Whether the files being read have runs, and nothing more is expected of any."""
        readers = [reader for file in self.open_files for reader in file.readers]
        return bool(readers) and all(
            reader.tally.end and not reader.producer.expects_more for reader in readers
        )

    def new_part(self) -> int:
        """Return a number for the legs that are known to be in order: those of one file."""
        self._parts += 1
        return self._parts

    def hand_over(self) -> list[Leg]:
        """Return the legs so far, for another reader to adopt, and begin anew."""
        legs, self.legs, self._parts = self.legs, [], 0
        return legs

    def adopt(self, legs: Sequence[Leg]) -> None:
        """Take in the legs of a file that was read elsewhere, as if it came next."""
        before = self._parts
        for leg in legs:
            leg.part += before
            if leg.part > self._parts:
                self._parts = leg.part
        self.legs += legs


class FileReader:
    """Sends the events of one file to a reader for each run in it."""

    def __init__(self, job: LegReader, path: str) -> None:
        self._job, self._path, self._part = job, path, job.new_part()
        self.readers: list[RunReader] = []
        self._finder: RunFinder[RunReader] = RunFinder(path)
        self._latest: RunReader | None = None
        job.open_files.add(self)

    def take(self, entries: Iterable[Entries | LostLine]) -> Iterator[ReaderStep]:
        """Interpret the next events."""
        return chain.from_iterable(self._stretches(entries))

    def finish(self) -> Iterator[ReaderStep]:
        self._job.open_files.remove(self)
        for stretch in self._finder.release(self._begin):
            yield from self._steps(stretch)
        yield from map(RunReader.finish, self.readers)

    def _stretches(self, entries: Iterable[Entries | LostLine]) -> Iterator[Iterable[ReaderStep]]:
        for each in entries:
            if type(each) is Entries:
                if self._job.compacts:
                    each.compacted = compacted(each.events.originals)
                producer = producer_of(each.events.format.catalog)
                yield from map(self._steps, self._finder.take(each, producer, self._begin))
            elif isinstance(each, LostLine) and self._latest:
                self._latest.tally.lose(each.line)
                yield [ReaderStep(self._latest.tally.leg, each.line, [], is_lost=True)]

    def _begin(self, events: Events, id: str | None) -> RunReader:
        job, catalog = self._job, events.format.catalog.name
        producer = producer_of(events.format.catalog)
        leg = Leg(
            path=self._path,
            # Nothing ties a service without an id to another, so it counts as a file of its own.
            part=job.new_part() if id is None and events.channel else self._part,
            catalog=catalog,
            run_id=id,
            has_ids=producer.HAS_IDS,
            not_reported=producer.NOT_REPORTED,
            is_converted=type(events) is Origins,
        )
        reader = RunReader(producer(), job.tally_class(leg, job.legs), job.intake, job.detail)
        self.readers.append(reader)
        return reader

    def _steps(self, stretch: Stretch[RunReader]) -> Iterator[ReaderStep]:
        if stretch.was_held:
            self._job.intake.mention_if_stray(self._path, stretch.entries, stretch.start)
        self._latest = stretch.run
        return stretch.run.steps(stretch.entries, stretch.start, stretch.end)
