"""Wraps each event, whole, in a CloudEvent."""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import quote

import msgspec
from msgspec import Raw

from runwire.agents.export.ids import Ids
from runwire.agents.reading.intake import Entries, Intake
from runwire.documents.validators import is_time
from runwire.input.batches import Item

_NONCHARACTERS = "".join(chr(plane << 16 | low) for plane in range(17) for low in (0xFFFE, 0xFFFF))
_FORBIDDEN = re.compile(f"[\\x00-\\x1f\\x7f-\\x9f\\ufdd0-\\ufdef{_NONCHARACTERS}]")
"""No attribute may hold these. In an HTTP header, a newline would start another header."""
_JSON = "application/json"
_encode = msgspec.json.Encoder().encode


class _CloudEvent(msgspec.Struct, omit_defaults=True, gc=False):
    specversion: str
    id: str
    source: str
    type: str
    time: str | None = None
    datacontenttype: str = ""
    data: Raw | None = None


class CloudEvents:
    """The exporter for `cloudevents`."""

    def __init__(self, intake: Intake) -> None:
        self._intake = intake
        self._ids = Ids()

    def lines(self, path: str, items: Iterator[Item]) -> Iterator[bytes]:
        runs: dict[str, str] = {}
        for entries in self._intake.entries(path, self._ids.begin_file(items)):
            if not isinstance(entries, Entries):
                continue
            catalog, texts = entries.events.format.catalog.name, entries.events.compacted()
            rows = zip(texts, entries.kinds, entries.runs, entries.times, strict=True)
            for text, kind, run, time in rows:
                self._ids.absorb(text)
                if run is not None:
                    runs[catalog] = run
                source, type = _source(catalog, runs.get(catalog)), _type(catalog, kind)
                time = time if is_time(time) else None
                yield _encode(
                    _CloudEvent("1.0", self._ids.new(), source, type, time, _JSON, Raw(text))
                )

    def finish(self) -> Iterator[bytes]:
        return iter(())


@lru_cache(maxsize=256)
def _source(catalog: str, run: str | None) -> str:
    return f"/{catalog}" if run is None else f"/{catalog}/{quote(run, safe='')}"


@lru_cache(maxsize=256)
def _type(catalog: str, kind: str | None) -> str:
    name = ".".join(filter(None, ("runwire", catalog, kind)))
    return name if name.isprintable() else _FORBIDDEN.sub(lambda found: quote(found[0]), name)
