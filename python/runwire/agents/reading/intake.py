"""Decodes events for `summary` and `convert`, and deals with what is no event."""

import warnings
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import msgspec

from runwire.agents.producers import known_producer
from runwire.agents.producers.base import EventFields
from runwire.agents.reading.decoding import FieldDecoder, HeaderDecoder, NoEvent
from runwire.errors import LineError, OnError, StreamWarning, raise_error
from runwire.input import syntax
from runwire.input.batches import Events, Item
from runwire.input.formats import Format
from runwire.input.items import BadRecord
from runwire.input.stream import Stream
from runwire.text.wording import counted

if TYPE_CHECKING:
    from runwire.validation.event_checks import EventChecks

Wanted: TypeAlias = Literal["fields", "headers", "headers and times"]
"""What to decode: what a producer reads, or just the envelope, perhaps with times outside it."""

_NOISE = "with noise, such as log text"


class Entries(msgspec.Struct):
    """Events, and what was decoded of each."""

    events: Events
    values: list[Any]
    """Each has its `kind`."""
    runs: list[Any]
    """The ids that the events themselves state."""
    times: list[Any]
    compacted: list[bytes] = []
    """The events without their spacing, once that is of any use."""
    fields: list[Any] = []
    """Where `values` are only headers, and a `RunNamer` needs more: what the producer reads."""


class LostLine(NamedTuple):
    """A line that may have been an event. It has been reported."""

    line: int


class Intake:
    """Turns events into `Entries`, and reports or counts the other lines of one job's files."""

    def __init__(
        self,
        on_error: OnError | None,
        wanted: Wanted = "fields",
        *,
        checks_types: bool,
        is_wrapping: bool = False,
    ) -> None:
        """With `checks_types`, an event that `read` would refuse is reported, and kept.

        With `is_wrapping` too, one is refused that could not be read again two levels further down.
        """
        self.on_error = on_error or raise_error
        self._wanted, self._checks_types, self._is_wrapping = wanted, checks_types, is_wrapping
        self.skipped: dict[str, tuple[str, int, int]] = {}
        """For each sort of line, the path and line of the first, and their number."""

    def events(self, stream: Stream) -> Iterator[Item]:
        """Yield the events of a stream, which are decoded on the way."""
        return stream.events(lambda format: _decoder(format, self._wanted).decode_lines)

    def entries(self, path: str, items: Iterable[Item]) -> Iterator[Entries | LostLine]:
        for item in items:
            if isinstance(item, Events):
                yield from self._entries(path, item)
            elif isinstance(item, BadRecord) and item.is_noise:
                self.skip(path, item.line)
            elif isinstance(item, BadRecord):
                self.on_error(item.error(path))
                yield LostLine(item.line)

    def _entries(self, path: str, events: Events) -> Iterator[Entries | LostLine]:
        """Keep events together, but for those of which something has to be said."""
        decoder = _decoder(events.format, self._wanted)
        are_sound = not self._checks_types or _are_sound(events)
        if are_sound and (decoded := decoder.together(events)):
            yield _entries(decoder, events, decoded)
            return
        values: list[Any] = []
        for index, (line, text) in enumerate(zip(events.lines, events.texts, strict=True)):
            try:
                if self._is_wrapping and not are_sound:
                    _refuse_deep(text)
                value, refusal = decoder.decode(text), None
            except NoEvent as refused:
                value, refusal = None, LineError(path, line, *refused.args)
            is_faulty = not are_sound and value and not _checks(events.format).is_valid(text)
            if values and (is_faulty or not value):
                yield _entries(decoder, events.part(index - len(values), index), values)
                values = []
            if refusal:
                self.on_error(refusal)
                yield LostLine(line)
            elif not value:
                self.skip(path, line)
            else:
                if is_faulty:
                    self._check_types(path, events.part(index, index + 1))
                values.append(value)
        if values:
            end = len(events.texts)
            yield _entries(decoder, events.part(end - len(values), end), values)

    def mention_if_stray(self, path: str, entries: Entries, index: int) -> None:
        """An unknown kind inside a run is drift. Outside one, it may be another program's."""
        catalog, envelope = entries.events.format
        event = entries.values[index]
        is_unknown = event.kind not in envelope.kinds and not isinstance(event, EventFields)
        if is_unknown and entries.runs[index] is None and "logs" not in catalog.manifest:
            self.skip(path, entries.events.lines[index], "of an unknown kind, outside any run")

    def skip(self, path: str, line: int, what: str = _NOISE, count: int = 1) -> None:
        path, line, before = self.skipped.get(what, (path, line, 0))
        self.skipped[what] = path, line, before + count

    def finish(self) -> None:
        for what, (path, line, count) in self.skipped.items():
            lines = f"{counted(count, 'line')} {what}, first at {path}:{line}"
            warnings.warn(f"{lines}; `runwire validate` has more", StreamWarning, stacklevel=3)

    def _check_types(self, path: str, event: Events) -> None:
        from runwire.bindings.codec import DecodeError
        from runwire.bindings.reading import decoder, line_error

        try:
            decoder(event.format)(event.texts[0])
        except DecodeError as refusal:
            self.on_error(line_error(path, event.lines[0], refusal))


def fields_of(events: Events) -> list[Any]:
    """Decode for their producer some events whose headers have been decoded."""
    return list(map(_decoder(events.format, "fields").decode, events.texts))


def _entries(decoder: HeaderDecoder, events: Events, values: list[Any]) -> Entries:
    return Entries(events, values, decoder.runs_of(values), decoder.times_of(values))


def _refuse_deep(text: bytes) -> None:
    if syntax.brackets(text) > syntax.MAX_DEPTH - 2 and not syntax.is_object(b'{"":[%b]}' % text):
        raise NoEvent("", "the event nests too deep to be converted")


def _are_sound(events: Events) -> bool:
    """Tell whether all are valid, and leave room for two more levels."""
    try:
        return _checks(events.format).are_valid_in_two_arrays(b"[[%b]]" % b",".join(events.texts))
    except ValueError:
        return False


@lru_cache(maxsize=32)
def _decoder(format: Format, wanted: Wanted) -> HeaderDecoder:
    if wanted == "fields":
        producer = known_producer(format.catalog)
        assert producer, "`interpretable` has refused such a catalog"
        return FieldDecoder(format, producer)
    return HeaderDecoder(format, finds_times=wanted == "headers and times")


@lru_cache(maxsize=32)
def _checks(format: Format) -> "EventChecks":
    from runwire.validation.event_checks import EventChecks  # A summary starts sooner without it.

    return EventChecks(*format)
