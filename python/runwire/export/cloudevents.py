"""Wraps each event, whole, in a CloudEvent."""

import re
from collections.abc import Iterator
from urllib.parse import quote

import msgspec

from runwire.catalog.validators import is_time
from runwire.export.ids import Ids, compact
from runwire.input.items import BadRecord, Pause
from runwire.input.stream import Event
from runwire.runs.intake import Entry, Intake

_NONCHARACTERS = "".join(chr(plane << 16 | low) for plane in range(17) for low in (0xFFFE, 0xFFFF))
_FORBIDDEN = re.compile(f"[\\x00-\\x1f\\x7f-\\x9f\\ufdd0-\\ufdef{_NONCHARACTERS}]")
"""No attribute may hold these. In an HTTP header, a newline would start another header."""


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
                    "type": _type(catalog, entry.kind),
                    **({"time": entry.time} if is_time(entry.time) else {}),
                    "datacontenttype": "application/json",
                    "data": msgspec.Raw(text),
                }
            )

    def finish(self) -> Iterator[bytes]:
        return iter(())


def _type(catalog: str, kind: str | None) -> str:
    name = ".".join(filter(None, ("runwire", catalog, kind)))
    return name if name.isprintable() else _FORBIDDEN.sub(lambda found: quote(found[0]), name)
