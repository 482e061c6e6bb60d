"""Wraps each event, whole, in a CloudEvent."""

from collections.abc import Iterator
from urllib.parse import quote

import msgspec

from runwire.catalog.validators import is_time
from runwire.export.ids import Ids, compact
from runwire.input.items import BadRecord, Pause
from runwire.input.stream import Event
from runwire.runs.intake import Entry, Intake


class CloudEvents:
    def __init__(self, intake: Intake) -> None:
        self._intake = intake
        self._ids = Ids()

    def lines(self, path: str, items: Iterator[Event | BadRecord | Pause]) -> Iterator[bytes]:
        sources: dict[str, str] = {}
        for entry in self._intake.entries(path, self._ids.begin_file(items)):
            if not isinstance(entry, Entry):
                continue
            catalog, text = entry.event.format.catalog.name, compact(entry.event)
            self._ids.absorb(text)
            if entry.run is not None:
                sources[catalog] = f"/{catalog}/{quote(entry.run, safe='')}"
            yield msgspec.json.encode(
                {
                    "specversion": "1.0",
                    "id": self._ids.new(),
                    "source": sources.get(catalog) or f"/{catalog}",
                    "type": ".".join(filter(None, ("runwire", catalog, entry.kind))),
                    **({"time": entry.time} if is_time(entry.time) else {}),
                    "datacontenttype": "application/json",
                    "data": msgspec.Raw(text),
                }
            )

    def finish(self) -> Iterator[bytes]:
        return iter(())
