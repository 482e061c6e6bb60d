"""Reads the headers of events for `summary` and `convert`, and deals with what is no event."""

import warnings
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from itertools import repeat
from types import NoneType
from typing import Any, NamedTuple

import msgspec

from runwire import pointers
from runwire.agents.producers import producer_of
from runwire.agents.reading.event_times import EventTimes
from runwire.catalog.catalog import run_id
from runwire.errors import LineError, OnError, StreamWarning, raise_error
from runwire.input import syntax
from runwire.input.batches import Events, Item
from runwire.input.formats import Format
from runwire.input.headers import HeaderLayout
from runwire.input.items import BadRecord
from runwire.input.stream import Stream
from runwire.model.unions import tag_name
from runwire.text.wording import counted
from runwire.validation.event_checks import EventChecks

_NOISE = "with noise, such as log text"


class Entries(msgspec.Struct):
    """Events, and what the envelope of each says."""

    events: Events
    kinds: list[str]
    runs: list[str | None]
    """The ids that the events themselves state."""
    times: list[Any]
    are_needed: list[bool] | None = None
    """False for an event that need not be read. None if all must be."""
    compacted: list[bytes] = []
    """The events without their spacing, once that is of any use."""


class LostLine(NamedTuple):
    """A line that may have been an event. It has been reported."""

    line: int


class Intake:
    """Turns events into `Entries`, and reports or counts the other lines of one job's files."""

    def __init__(
        self,
        on_error: OnError | None,
        *,
        checks_types: bool,
        is_wrapping: bool = False,
        is_for_figures: bool = False,
        finds_times: bool = False,
    ) -> None:
        """With `checks_types`, an event that `read` would refuse is reported, and kept.

        With `is_wrapping` too, one is refused that could not be read again two levels further down.
        With `finds_times`, times outside the envelope are read too, where no producer will do that.
        """
        self.on_error = on_error or raise_error
        self._checks_types, self._is_wrapping = checks_types, is_wrapping
        self._headers = partial(_headers, is_for_figures=is_for_figures, finds_times=finds_times)
        self.skipped: dict[str, tuple[str, int]] = {}
        """For each sort of line, the place of the first, and their number."""

    def events(self, stream: Stream) -> Iterator[Item]:
        """Yield the events of a stream, with their headers decoded on the way."""
        return stream.events(lambda format: self._headers(format).decode_lines)

    def entries(self, path: str, items: Iterable[Item]) -> Iterator[Entries | LostLine]:
        for item in items:
            if type(item) is Events:
                yield from self._entries(path, item)
            elif isinstance(item, BadRecord) and item.is_noise:
                self.skip(f"{path}:{item.line}")
            elif isinstance(item, BadRecord):
                self.on_error(item.error(path))
                yield LostLine(item.line)

    def _entries(self, path: str, events: Events) -> Iterator[Entries | LostLine]:
        """Keep events together, but for those of which something has to be said."""
        reader = self._headers(events.format)
        are_sound = not self._checks_types or reader.are_sound(events)
        if are_sound and (entries := reader.if_plain(events)):
            yield entries
            return
        headers: list[Any] = []
        for index, (line, text) in enumerate(zip(events.lines, events.texts, strict=True)):
            try:
                if self._is_wrapping and not are_sound:
                    _refuse_deep(text)
                header, refusal = reader.of_one(text), None
            except _Refused as refused:
                header, refusal = None, LineError(path, line, *refused.args)
            is_faulty = not are_sound and header and not reader.is_valid(text)
            if headers and (is_faulty or not header):
                yield reader.entries(events.part(index - len(headers), index), headers)
                headers = []
            if refusal:
                self.on_error(refusal)
                yield LostLine(line)
            elif not header:
                self.skip(f"{path}:{line}")
            else:
                if is_faulty:
                    self._check_types(path, events.part(index, index + 1))
                headers.append(header)
        if headers:
            end = len(events.texts)
            yield reader.entries(events.part(end - len(headers), end), headers)

    def skip(self, place: str, what: str = _NOISE, count: int = 1) -> None:
        first, before = self.skipped.get(what, (place, 0))
        self.skipped[what] = first, before + count

    def finish(self) -> None:
        for what, (first, count) in self.skipped.items():
            message = (
                f"{counted(count, 'line')} {what}, first at {first}; `runwire validate` has more"
            )
            warnings.warn(message, StreamWarning, stacklevel=3)

    def _check_types(self, path: str, event: Events) -> None:
        from runwire.bindings.codec import DecodeError
        from runwire.bindings.reading import decoder, line_error

        try:
            decoder(event.format)(event.texts[0])
        except DecodeError as refusal:
            self.on_error(line_error(path, event.lines[0], refusal))


class _Refused(Exception):
    """Has a pointer and a message."""


def _refuse_deep(text: bytes) -> None:
    if syntax.brackets(text) > syntax.MAX_DEPTH - 2 and not syntax.is_object(b'{"":[%b]}' % text):
        raise _Refused("", "the event nests too deep to be converted")


class _Headers:
    """Decodes just the kind, run, time and version of one format's events."""

    def __init__(self, format: Format, is_for_figures: bool, finds_times: bool) -> None:
        self._catalog, self._envelope = catalog, envelope = format
        self._version = version = envelope.version
        layout = HeaderLayout(
            kind=envelope.kind,
            run=envelope.rules.run,
            time=envelope.time,
            version=(version.field,) if version else None,
        )
        self._tails = {head: layout.getter(field) for head, field in catalog.splits.items()}
        needs = producer_of(catalog.name).FIGURES_NEED if is_for_figures else {}
        self._needs = [(kind, layout.column(field), test) for kind, (field, test) in needs.items()]
        self._times = EventTimes(catalog, layout) if finds_times else None
        self._decoder = layout.decoder()
        self.decode_lines = self._decoder.decode_lines
        self._checks = EventChecks(catalog, envelope)

    def is_valid(self, text: bytes) -> bool:
        return self._checks.is_valid(text)

    def are_sound(self, events: Events) -> bool:
        """Tell whether all are valid, and leave room for two more levels."""
        try:
            return self._checks.are_valid_in_two_arrays(b"[[%b]]" % b",".join(events.texts))
        except ValueError:
            return False

    def if_plain(self, events: Events) -> Entries | None:
        """Read all at once, unless one has an odd kind or version, or is no object."""
        try:
            headers = events.decoded or list(map(self._decoder.decode, events.texts))
        except msgspec.ValidationError:
            return None
        version = self._version
        if {type(header.kind) for header in headers} != {str} or (
            version and [header.version for header in headers].count(version.current) < len(headers)
        ):
            return None
        return self.entries(events, headers)

    def of_one(self, text: bytes) -> Any:
        """Return a header with a kind, or None for no event, such as a line of a JSON log."""
        header = self._decode(text)
        if self._version and (refusal := self._version.refusal(header.version)):
            raise _Refused(pointers.join([self._version.field]), refusal)
        if type(header.kind) is not str:
            header.kind = self._other_kind(header, text)
        return None if header.kind is None else header

    def entries(self, events: Events, headers: list[Any]) -> Entries:
        kinds = [header.kind for header in headers]
        if self._tails:  # A second tag splits some kinds, as in `system/init`.
            for index in [n for n, kind in enumerate(kinds) if kind in self._tails]:
                if isinstance(tail := self._tails[kinds[index]](headers[index]), str):
                    kinds[index] += f"/{tail}"
        runs = [header.run for header in headers]
        if not {*map(type, runs)} <= {str, NoneType}:
            runs = list(map(run_id, runs))
        entries = Entries(events, kinds, runs, [header.time for header in headers])
        if self._times:
            entries.times = self._times.of(headers, entries.times)
        for kind, values_in, test in self._needs:
            rows = zip(entries.are_needed or repeat(True), kinds, values_in(headers), strict=False)
            entries.are_needed = [was and (k != kind or test(value)) for was, k, value in rows]
        return entries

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
        if tag_name(header.kind) in envelope.kinds:
            return tag_name(header.kind)
        if envelope.may_lack_tag:
            return self._catalog.kind_of(envelope, syntax.parse(text)) or ""
        if header.kind is None and header.run is None:
            return None
        raise _Refused(pointers.join(envelope.kind or ()), "the kind is missing, or is no string")


_headers = lru_cache(maxsize=32)(_Headers)
