"""Reads the headers of events for `summary` and `convert`, and deals with what is no event."""

import warnings
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from runwire import pointers
from runwire.catalog.model import run_id
from runwire.catalog.unions import tag_name
from runwire.errors import LineError, OnError, StreamWarning, raise_error
from runwire.input import syntax
from runwire.input.formats import Format
from runwire.input.headers import Layout
from runwire.input.items import BadRecord, Pause
from runwire.input.stream import Event
from runwire.validation.events import EventChecks
from runwire.wording import counted, quote_version


class Entry(NamedTuple):
    event: Event
    kind: str
    run: str | None
    """The id that the event itself states."""
    time: Any


class Lost(NamedTuple):
    """A line that may have been an event. It has been reported."""

    line: int


class Intake:
    """Serves all the files of one job."""

    def __init__(self, on_error: OnError | None, *, checks_types: bool) -> None:
        """With `checks_types`, an event that `read` would refuse is reported, and kept."""
        self.on_error = on_error or raise_error
        self._checks_types = checks_types
        self._passed_over: dict[str, tuple[str, int]] = {}

    def entries(
        self, path: str, items: Iterable[Event | BadRecord | Pause]
    ) -> Iterator[Entry | Lost]:
        format = None
        for item in items:
            if type(item) is Event:
                if item.format is not format:
                    headers = _headers(format := item.format)
                try:
                    entry = headers.entry(item)
                except _Refused as refused:
                    self.on_error(LineError(path, item.line, *refused.args))
                    yield Lost(item.line)
                    continue
                if entry is None:
                    self.pass_over(path, item.line)
                    continue
                if self._checks_types and not headers.is_valid(item.text):
                    self._check_types(path, item)
                yield entry
            elif isinstance(item, BadRecord) and item.is_noise:
                self.pass_over(path, item.line)
            elif isinstance(item, BadRecord):
                self.on_error(item.error(path))
                yield Lost(item.line)

    def pass_over(self, path: str, line: int, what: str = "with noise, such as log text") -> None:
        first, count = self._passed_over.get(what, (f"{path}:{line}", 0))
        self._passed_over[what] = first, count + 1

    def finish(self) -> None:
        for what, (first, count) in self._passed_over.items():
            message = (
                f"{counted(count, 'line')} {what}, first at {first}; `runwire validate` has more"
            )
            warnings.warn(message, StreamWarning, stacklevel=3)

    def _check_types(self, path: str, event: Event) -> None:
        from runwire.bindings.codec import DecodeError
        from runwire.bindings.reading import decoder, line_error

        try:
            decoder(event.format)(event.text)
        except DecodeError as refusal:
            self.on_error(line_error(path, event.line, refusal))


class _Refused(Exception):
    """Has a pointer and a message."""


class _Headers:
    def __init__(self, format: Format) -> None:
        self._catalog, self._envelope = catalog, envelope = format
        self._version = version = envelope.version
        layout = Layout(
            kind=envelope.kind,
            run=envelope.rules.run,
            time=envelope.time,
            version=(version.field,) if version else None,
        )
        self._tails = {head: layout.getter(field) for head, field in catalog.splits.items()}
        self._decoder = layout.decoder()
        self._checks = EventChecks(catalog, envelope)

    def is_valid(self, text: bytes) -> bool:
        return self._checks.is_valid(text)

    def entry(self, event: Event) -> Entry | None:
        """Return None for an object that is no event at all, such as a line of a JSON log."""
        header = self._decode(event.text)
        version, stated = self._version, header.version
        if version and stated != version.current and not version.supports(stated):
            pointer = pointers.join([version.field])
            raise _Refused(pointer, f"version {quote_version(stated)} is not supported")
        kind = header.kind
        if type(kind) is not str:
            kind = self._other_kind(header, event.text)
        elif kind in self._tails and isinstance(tail := self._tails[kind](header), str):
            kind = f"{kind}/{tail}"
        return None if kind is None else Entry(event, kind, run_id(header.run), header.time)

    def _decode(self, text: bytes) -> Any:
        try:
            return self._decoder.decode(text)
        except msgspec.ValidationError:  # It is no object, or has a number too large to hold.
            value = syntax.parse(text)
            return self._decoder.decode(
                msgspec.json.encode(value if isinstance(value, dict) else {})
            )

    def _other_kind(self, header: Any, text: bytes) -> str | None:
        envelope = self._envelope
        if tag_name(header.kind) in envelope.records:
            return tag_name(header.kind)
        if envelope.may_lack_tag:
            return self._catalog.kind_of(envelope, syntax.parse(text)) or ""
        if header.kind is None and header.run is None:
            return None
        raise _Refused(pointers.join(envelope.kind or ()), "the kind is missing, or is no string")


_headers = lru_cache(maxsize=32)(_Headers)
