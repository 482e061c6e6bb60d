"""Takes the source events back out of a converted stream, so that it sums up as its sources do."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import msgspec

from runwire.catalog import built_in_names, load_catalog
from runwire.input.detection import Router
from runwire.input.events import Events, Item
from runwire.input.formats import Format, candidates
from runwire.input.items import BadRecord
from runwire.producers import COMMON, CONVERTER

_MAX_WITHOUT_ORIGIN = 1000
"""After as many events of a session, its origins are taken to have been removed."""
_NO_ORIGIN = msgspec.Raw()


class _Process(msgspec.Struct):
    provider: str = ""


class _Payload(msgspec.Struct):
    origin: msgspec.Raw = _NO_ORIGIN
    starts_file: Any = False
    lost_event: Any = False
    empty_file: Any = False

    @property
    def is_remark(self) -> bool:
        return self.empty_file is True or self.lost_event is True

    @property
    def is_origin(self) -> bool:
        return not self.is_remark and bytes(self.origin).startswith(b"{")


class _Converted(msgspec.Struct):
    app: str
    session_id: str
    process: _Process
    payload: _Payload


_decode = msgspec.json.Decoder(_Converted).decode


def _converted(text: bytes) -> _Converted | None:
    try:
        outer = _decode(text)
    except msgspec.ValidationError:
        return None
    return outer if outer.app == CONVERTER and outer.process.provider in built_in_names() else None


class Unwrapper:
    def __init__(self) -> None:
        self._file = 0
        self._routers: dict[str, Router] = {}
        self._held: dict[str, list[Events] | None] = {}
        """By session, its events until one has an origin. Then None."""
        self.empty_files: list[int] = []
        """The lines that stand for a source without events."""
        self.is_converted = False
        """Whether the latest event is an origin."""

    def files(self, items: Iterable[Item]) -> Iterator[Iterator[Item]]:
        """Yield the items of each file that went into a stream. Any other stream is one file."""
        return (group for _, group in groupby(self._unwrapped(items), lambda _: self._file))

    def _unwrapped(self, items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            if type(item) is Events and item.format.catalog.name == COMMON:
                yield from self._unwrap(item)
            else:
                self.is_converted &= type(item) is not Events
                yield item
        self.is_converted = False
        for held in self._held.values():
            yield from held or ()

    def _unwrap(self, events: Events) -> Iterator[Item]:
        origins: Events | None = None  # They go on together, until anything else has to be said.
        for index, line in enumerate(events.lines):
            outer = _converted(events.texts[index])
            text = bytes(outer.payload.origin) if outer and outer.payload.is_origin else None
            if not (outer and text):
                if not (outer and self._has_origins(outer)):
                    yield from [origins] if origins else ()
                    origins = None
                    yield from self._other(outer, events.part(index, index + 1))
                continue
            format, session = self._router(outer.process.provider).route(text), outer.session_id
            starts_file = outer.payload.starts_file is True
            if origins and (starts_file or (origins.format, origins.channel) != (format, session)):
                yield origins
                origins = None
            if origins is None:
                self._held[session], self.is_converted = None, True
                self._file += starts_file
                lines: list[int] = []
                origins = Events(format, lines, texts := list[bytes](), texts, session)
            lines.append(line)
            texts.append(text)
        yield from [origins] if origins else ()

    def _has_origins(self, outer: _Converted) -> bool:
        """Tell whether an event was only derived from an origin, and so adds nothing."""
        return not outer.payload.is_remark and self._held.get(outer.session_id, ()) is None

    def _other(self, outer: _Converted | None, event: Events) -> Iterator[Item]:
        if outer is None:
            self.is_converted = False
            yield event
        elif outer.payload.empty_file is True:
            self.empty_files.append(event.lines[0])
        elif outer.payload.lost_event is True:
            yield BadRecord(
                event.lines[0], "not-json", "a damaged line was lost here in converting"
            )
        elif (held := self._held.setdefault(outer.session_id, [])) is not None:
            held.append(event)
            if len(held) >= _MAX_WITHOUT_ORIGIN:
                yield from held
                held.clear()

    def _router(self, name: str) -> Router:
        if name not in self._routers:
            catalog = load_catalog(name)
            self._routers[name] = Router(
                candidates(catalog), Format(catalog, catalog.main_envelope)
            )
        return self._routers[name]
