"""Moves events into the `lean` envelope of their catalog."""

from collections.abc import Iterator

from runwire.bindings import codec
from runwire.catalog.projection import project
from runwire.errors import RunwireError
from runwire.input import syntax
from runwire.input.items import BadRecord, Pause
from runwire.input.stream import Event
from runwire.runs.intake import Entry, Intake


class Lean:
    def __init__(self, intake: Intake) -> None:
        self._intake = intake

    def lines(self, path: str, items: Iterator[Event | BadRecord | Pause]) -> Iterator[bytes]:
        for entry in self._intake.entries(path, items):
            if not isinstance(entry, Entry):
                continue
            catalog, envelope = entry.event.format
            if "lean" not in catalog.envelopes:
                raise RunwireError(f'cannot convert to lean: "{catalog.name}" has no lean envelope')
            value = syntax.parse(entry.event.original)
            if event := project(catalog, envelope, catalog.envelopes["lean"], value):
                yield codec.dump(event)

    def finish(self) -> Iterator[bytes]:
        return iter(())
