"""Reads whole streams into the ledger, and a converted one as the streams that went into it."""

from collections import deque
from collections.abc import Callable, Iterator

from runwire.agents.figures import COUNTS
from runwire.agents.producers import interpretable
from runwire.agents.producers.base import Detail
from runwire.agents.reading.converted import Unwrapper
from runwire.agents.reading.files import LegReader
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
        has_runs = False
        unwrapper = Unwrapper()
        for items in unwrapper.files(through(self.intake.events(stream))):
            for step in self.read(stream.path, self.intake.entries(stream.path, items)):
                has_runs = True
                yield step
        empty_files = unwrapper.empty_files or ([] if has_runs else [max(1, stream.last_line)])
        for line in empty_files:
            empty = Leg(path=stream.path, part=self.new_part(), not_reported=COUNTS)
            empty.end, empty.line = NO_EVENTS, line
            self.legs.append(empty)
