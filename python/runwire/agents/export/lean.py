"""Moves events into the `lean` envelope of their catalog."""

from collections.abc import Iterator

import msgspec

from runwire.agents.reading.intake import Entries, Intake
from runwire.bindings import codec
from runwire.catalog.projection import projection
from runwire.errors import RunwireError
from runwire.input import syntax
from runwire.input.batches import Item


class Lean:
    """The exporter for `lean`."""

    def __init__(self, intake: Intake) -> None:
        self._intake = intake

    def lines(self, path: str, items: Iterator[Item]) -> Iterator[bytes]:
        for entries in self._intake.entries(path, items):
            if not isinstance(entries, Entries):
                continue
            events = entries.events
            catalog, envelope = events.format
            if "lean" not in catalog.envelopes:
                raise RunwireError(f'cannot convert to lean: "{catalog.name}" has no lean envelope')
            project = projection(envelope, catalog.envelopes["lean"])
            # msgspec is quicker, and refuses half a surrogate pair.
            dump = msgspec.json.encode if events.originals == events.texts else codec.dump
            for header, text in zip(entries.values, events.originals, strict=True):
                if event := project(header.kind, syntax.parse(text)):
                    yield dump(event) + b"\n"

    def finish(self) -> Iterator[bytes]:
        return iter(())
