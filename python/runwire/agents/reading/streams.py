"""Reads whole streams into the ledger, and a converted one as the streams that went into it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from runwire.agents.figures import COUNTS
from runwire.agents.producers import interpretable
from runwire.agents.producers.base import Detail
from runwire.agents.reading.converted import Unwrapper
from runwire.agents.reading.files import FileReader, LegReader
from runwire.agents.reading.intake import Intake
from runwire.agents.reading.ledger import NO_EVENTS, Leg
from runwire.agents.reading.run_reader import ReaderStep
from runwire.catalog import CatalogLike
from runwire.errors import OnError
from runwire.input.batches import Item
from runwire.input.blocks import MAX_LINE_BYTES
from runwire.input.sources import Source
from runwire.input.stream import Stream, open_stream


class StreamReader(LegReader):
    """Takes any number of streams."""

    def __init__(
        self,
        catalog: CatalogLike | None,
        on_error: OnError | None,
        detail: Detail = Detail.FIGURES,
        *,
        checks_types: bool = False,
        max_line_bytes: int = MAX_LINE_BYTES,
    ) -> None:
        self.catalog, self.max_line_bytes = interpretable(catalog), max_line_bytes
        # Whoever names a catalog of their own wants events held to it.
        if self.catalog and not self.catalog.is_built_in:
            checks_types = True
        super().__init__(Intake(on_error, checks_types=checks_types), detail)

    def add(self, source: Source, on_progress: Callable[[int], None] | None = None) -> None:
        with open_stream(
            source, self.catalog, max_line_bytes=self.max_line_bytes, on_progress=on_progress
        ) as stream:
            deque(self.steps(stream), maxlen=0)

    def steps_of(self, source: Source) -> Iterator[ReaderStep]:
        with open_stream(source, self.catalog, max_line_bytes=self.max_line_bytes) as stream:
            yield from self.steps(stream)

    def steps(
        self, stream: Stream, through: Callable[[Iterator[Item]], Iterator[Item]] = iter
    ) -> Iterator[ReaderStep]:
        """Add the events of a stream, and yield what each means. All pass `through` first."""
        steps = StreamSteps(self, stream)
        return chain(steps.take(through(self.intake.events(stream))), steps.finish())


class StreamSteps:
    """Adds the events of one stream to the ledger, at once or piece by piece."""

    def __init__(self, job: LegReader, stream: Stream) -> None:
        self._job, self._stream = job, stream
        self._unwrapper = Unwrapper()
        self._file: FileReader | None = None
        self._number: int | None = None
        """Which of the files that went into the stream that is."""
        self._has_runs = False

    def take(self, items: Iterable[Item]) -> Iterator[ReaderStep]:
        return chain.from_iterable(self._files(self._unwrapper.files(items)))

    def finish(self) -> Iterator[ReaderStep]:
        yield from chain.from_iterable(self._files(self._unwrapper.rest()))
        yield from self._finish_file()
        no_runs = [] if self._has_runs else [max(1, self._stream.last_line)]
        for line in self._unwrapper.empty_files or no_runs:
            empty = Leg(path=self._stream.path, part=self._job.new_part(), not_reported=COUNTS)
            empty.end, empty.line = NO_EVENTS, line
            self._job.legs.append(empty)

    def _files(self, files: Iterable[tuple[int, Iterable[Item]]]) -> Iterator[Iterator[ReaderStep]]:
        path = self._stream.path
        for number, items in files:
            if number != self._number or self._file is None:
                yield self._finish_file()
                self._file, self._number = FileReader(self._job, path), number
            yield self._file.take(self._job.intake.entries(path, items))

    def _finish_file(self) -> Iterator[ReaderStep]:
        if self._file:
            yield from self._file.finish()
            self._has_runs |= bool(self._file.readers)
