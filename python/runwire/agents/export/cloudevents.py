"""Wraps each event, whole, in a CloudEvent."""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import quote

import msgspec
from msgspec import Raw

from runwire.agents.export.ids import Ids
from runwire.agents.producers import known_producer
from runwire.agents.reading.intake import Entries, Intake, fields_of
from runwire.agents.reading.run_finder import RunFinder, Stretch
from runwire.documents.validators import is_time
from runwire.input.batches import Events, Item, compacted

_NONCHARACTERS = "".join(chr(plane << 16 | low) for plane in range(17) for low in (0xFFFE, 0xFFFF))
_FORBIDDEN = re.compile(f"[\\x00-\\x1f\\x7f-\\x9f\\ufdd0-\\ufdef{_NONCHARACTERS}]")
"""No attribute may hold these. In an HTTP header, a newline would start another header."""
_JSON = "application/json"
_encode_lines = msgspec.json.Encoder().encode_lines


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
        finder: RunFinder[str] = RunFinder(path)
        for entries in self._intake.entries(path, self._ids.begin_file(items)):
            if not isinstance(entries, Entries):
                continue
            producer = known_producer(entries.events.format.catalog)
            if producer and producer.RUN_NAMER:
                entries.fields = fields_of(entries.events)
            entries.compacted = compacted(entries.events.originals)
            for stretch in finder.take(entries, producer, _source):
                yield _encode_lines(self._wrapped(stretch))
        for stretch in finder.release(_source):
            yield _encode_lines(self._wrapped(stretch))

    def finish(self) -> Iterator[bytes]:
        return iter(())

    def _wrapped(self, stretch: Stretch[str]) -> Iterator[_CloudEvent]:
        entries, source, own = stretch.entries, stretch.run, slice(stretch.start, stretch.end)
        catalog = entries.events.format.catalog.name
        rows = zip(entries.compacted[own], entries.values[own], entries.times[own], strict=True)
        for text, header, time in rows:
            self._ids.absorb(text)
            type, time = _type(catalog, header.kind), time if is_time(time) else None
            yield _CloudEvent("1.0", self._ids.new(), source, type, time, _JSON, Raw(text))


def _source(events: Events, run: str | None) -> str:
    catalog = events.format.catalog.name
    return f"/{catalog}" if run is None else f"/{catalog}/{quote(run, safe='')}"


@lru_cache(maxsize=256)
def _type(catalog: str, kind: str | None) -> str:
    name = ".".join(filter(None, ("runwire", catalog, kind)))
    return name if name.isprintable() else _FORBIDDEN.sub(lambda found: quote(found[0]), name)
