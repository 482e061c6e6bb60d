"""Takes the source events back out of a converted stream, so that it sums up as its sources do.

`convert` keeps each source event as `payload.origin` of one event that it writes. The others that
it derives from the same event add nothing, and are dropped here:

    session.ready     origin: thread.started    read as that Codex event
    runwire.usage     no origin                 dropped
    turn.completed    origin: turn.completed    read as that Codex event

A user may have removed the origins. So a session's events are held until one has an origin, and if
none has, they are read as they are.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import msgspec

from runwire.agents.producers import COMMON, CONVERTER
from runwire.catalog import load_catalog
from runwire.input.batches import Events, Item
from runwire.input.detection import Router
from runwire.input.formats import Format, candidates, producer_names
from runwire.input.items import BadRecord, stretches
from runwire.text.patterns import on_first_use

_MAX_WITHOUT_ORIGIN = 1000
"""After as many events of a session, its origins are taken to have been removed."""
_LOST = "a damaged line was lost here in converting"
_MADE_UP_ID = on_first_use("ses_[0-9a-f]{32}")
"""What `convert` calls a run that has no id."""
_NO_ORIGIN = msgspec.Raw()


class _ConvertedProcess(msgspec.Struct):
    provider: str = ""


class _ConvertedPayload(msgspec.Struct):
    origin: msgspec.Raw = _NO_ORIGIN
    starts_file: Any = False
    lost_event: Any = False
    empty_file: Any = False

    @property
    def is_remark(self) -> bool:
        return self.empty_file is True or self.lost_event is True


class _ConvertedEvent(msgspec.Struct):
    app: str
    session_id: str
    process: _ConvertedProcess
    payload: _ConvertedPayload


class Origins(Events):
    """Events that were taken out of a converted stream."""

    run: str | None = None
    """The id that was found for them then, which a file's name can have decided."""


class _Batch(msgspec.Struct):
    """Consecutive source events, which are passed on as one batch."""

    source: tuple[Format, str]
    """Their format and session."""
    lines: list[int] = []
    texts: list[bytes] = []

    @property
    def events(self) -> Events:
        format, session = self.source
        run = None if _MADE_UP_ID.fullmatch(session) else session
        return Origins(format, self.lines, self.texts, self.texts, session, run=run)


_decode = msgspec.json.Decoder(_ConvertedEvent).decode


def _converted(text: bytes) -> _ConvertedEvent | None:
    try:
        outer = _decode(text)
    except msgspec.ValidationError:
        return None
    return outer if outer.app == CONVERTER and outer.process.provider in producer_names() else None


class Unwrapper:
    """Replaces the converted events of one stream by their origins."""

    def __init__(self) -> None:
        self._file = 0
        self._routers: dict[str, Router] = {}
        self._held: dict[str, list[Item] | None] = {}
        """By session, its events until one has an origin. Then None."""
        self.empty_files: list[int] = []
        """The lines that stand for a source without events."""

    def files(self, items: Iterable[Item]) -> Iterator[tuple[int, Iterable[Item]]]:
        """Yield the next items, by the number of their source. Any other stream is one file."""
        return groupby(self._unwrapped(items), lambda _: self._file)

    def rest(self) -> Iterator[tuple[int, Iterable[Item]]]:
        """The same for what is still held at the end of the stream."""
        return ((self._file, held) for held in self._held.values() if held)

    def _unwrapped(self, items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            if type(item) is Events and item.format.catalog.name == COMMON:
                yield from self._unwrap(item)
            else:
                yield item

    def _unwrap(self, events: Events) -> Iterator[Item]:
        outers = list(map(_converted, events.texts))
        for is_foreign, start, end in stretches(outer is None for outer in outers):
            part = events.part(start, end)
            if is_foreign:
                yield part
            else:
                yield from self._origins(part, filter(None, outers[start:end]))

    def _origins(self, events: Events, outers: Iterable[_ConvertedEvent]) -> Iterator[Item]:
        """Origins go on together, until their format, session or file changes."""
        origins: _Batch | None = None
        for index, outer in enumerate(outers):
            payload, session = outer.payload, outer.session_id
            if not payload.is_remark and (text := bytes(payload.origin)).startswith(b"{"):
                source = self._router(outer.process.provider).route(text), session
                if origins is None or origins.source != source or payload.starts_file is True:
                    if origins:
                        yield origins.events
                    origins = _Batch(source)
                    self._held[session] = None
                    if payload.starts_file is True:
                        self._file += 1
                origins.lines.append(events.lines[index])
                origins.texts.append(text)
            elif payload.is_remark or self._held.get(session, ()) is not None:
                # Any other event was only derived from an origin, and so adds nothing.
                if origins:
                    yield origins.events
                origins = None
                yield from self._other(outer, events.part(index, index + 1))
        if origins:
            yield origins.events

    def _other(self, outer: _ConvertedEvent, event: Events) -> Iterator[Item]:
        if outer.payload.empty_file is True:
            self.empty_files.append(event.lines[0])
        elif outer.payload.lost_event is True:
            if outer.payload.starts_file is True:
                self._file += 1
            lost = BadRecord(event.lines[0], "not-json", _LOST)
            if held := self._held.get(outer.session_id):
                held.append(lost)
            else:
                yield lost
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
