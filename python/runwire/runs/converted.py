"""Takes the source events back out of a converted stream, so that it sums up as its sources do."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import msgspec

from runwire.catalog import built_in_names, load_catalog
from runwire.input.detection import Router
from runwire.input.formats import Format, candidates
from runwire.input.items import BadRecord, Pause
from runwire.input.stream import Event
from runwire.producers import COMMON, CONVERTER

_MAX_WITHOUT_ORIGIN = 1000
"""After as many events of a session, its origins are taken to have been removed."""
_NO_ORIGIN = msgspec.Raw()

Item = Event | BadRecord | Pause


class _Process(msgspec.Struct):
    provider: str = ""


class _Payload(msgspec.Struct):
    origin: msgspec.Raw = _NO_ORIGIN
    starts_file: Any = False
    lost_event: Any = False
    empty_file: Any = False


class _Converted(msgspec.Struct):
    app: str
    session_id: str
    process: _Process
    payload: _Payload


_decode = msgspec.json.Decoder(_Converted).decode


class Unwrapper:
    def __init__(self) -> None:
        self._file = 0
        self._routers: dict[str, Router] = {}
        self._held: dict[str, list[Event] | None] = {}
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
            if type(item) is Event and item.format.catalog.name == COMMON:
                yield from self._unwrap(item)
            else:
                self.is_converted &= type(item) is not Event
                yield item
        self.is_converted = False
        for held in self._held.values():
            yield from held or ()

    def _unwrap(self, event: Event) -> Iterator[Item]:
        try:
            outer = _decode(event.text)
        except msgspec.ValidationError:
            outer = None
        if not outer or outer.app != CONVERTER or outer.process.provider not in built_in_names():
            self.is_converted = False
            yield event
            return
        payload, session = outer.payload, outer.session_id
        if payload.empty_file is True:
            self.empty_files.append(event.line)
            return
        held = self._held.setdefault(session, [])
        if payload.lost_event is True:
            yield BadRecord(event.line, "not-json", "a damaged line was lost here in converting")
        elif payload.origin and bytes(payload.origin).startswith(b"{"):
            self._held[session] = None
            self.is_converted = True
            self._file += payload.starts_file is True
            text = bytes(payload.origin)
            format = self._router(outer.process.provider).route(text)
            yield Event(format, event.line, text, text, channel=session)
        elif held is not None:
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
