"""Decides where each server-sent event ends, and reports what a client would read otherwise.

event: a
data: {"n": 1}      an event. It is whole, so it need not wait for its blank line
data: {"n": 2}      another, and a `missing-blank-line` on the line before

data: [DONE]        the sentinel
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

from runwire.input import syntax
from runwire.input.blocks import too_long
from runwire.input.formats import Format
from runwire.input.items import BadRecord, FramingFault, Sentinel
from runwire.input.server_data import DataReader
from runwire.input.server_sent import EventBuffer, FieldLine, is_empty_object


class EventData(NamedTuple):
    """What should be an event, and has yet to be parsed."""

    text: bytes
    line: int
    name: bytes | None
    """None if it is not known, as in a log."""


Found: TypeAlias = EventData | Sentinel | BadRecord | FramingFault


class ServerEventReader:
    """Takes the fields of one stream's server-sent events, and yields what each completes."""

    def __init__(self, limit: int, format: Format | None) -> None:
        self._limit = limit
        self.event = EventBuffer(limit)
        self.data_reader = DataReader(format)
        self.is_from_log = False
        """A log mixes services and drops blank lines, so it does not show how events were sent."""
        self._unterminated = 0
        """The line of the latest event, until a blank line comes."""

    @property
    def is_between_events(self) -> bool:
        """Whether the stream is as it was sent, and its latest event has had its blank line."""
        return not (self.is_from_log or self.event.name or self._unterminated)

    def take_field(
        self, field: FieldLine, line: int, is_event: Callable[[bytes], bool]
    ) -> Iterator[Found]:
        """`is_event` finds the next event after one that was too long to see its end."""
        event = self.event
        starts_next = field.name == b"data" or (field.name == b"event" and bool(event.name))
        if starts_next and event.is_whole:
            yield from self.end_event()
        if field.name == b"event":
            event.name = field.value
        if field.name != b"data":
            return
        if event.is_too_long and is_event(field.value):
            yield from self.end_event()
        is_first = not event.has_data
        event.add_line(field.value, line)
        is_sentinel = field.value == self.data_reader.sentinel
        event.is_whole = is_first and (is_sentinel or syntax.is_object(field.value))
        # Some leave out the blank line, so wait for it only if a name may still come, and would
        # matter. It can make `{}` a ping.
        awaits_name = self.data_reader.needs_names and not (event.name or self.is_from_log)
        if event.is_whole and not (awaits_name or is_empty_object(field.value)):
            yield from self.end_event()

    def take_blank_line(self) -> Iterator[Found]:
        yield from self.end_event()
        self._unterminated = 0

    def end_event(self) -> Iterator[Found]:
        if (event := self.event.take()) is None:
            return
        name, data, line = event
        if data is None:
            yield BadRecord(line, *too_long(self._limit))
            return
        if data.strip() and not self.is_from_log:
            if self._unterminated:
                message = "no blank line ends the event, so a client joins it to the next"
                yield FramingFault(self._unterminated, "missing-blank-line", message)
            self._unterminated = line
        known_name = None if self.is_from_log else name
        try:
            if data.strip() == self.data_reader.sentinel:
                yield Sentinel(line, known_name)
            elif text := self.data_reader.event_text(name, data):
                yield EventData(text, line, known_name)
            elif not (self.is_from_log or self.data_reader.is_survived(name, data)):
                message = 'a client fails on this keep-alive; send a comment, such as ": ping"'
                yield FramingFault(line, "bad-keepalive", message)
        except syntax.BadLine as bad:
            yield BadRecord(line, bad.rule, bad.message, bad.detail)

    def finish(self, last_event: int) -> Iterator[Found]:
        """End the input, after `end_event`. `last_event` is the line of its last, in any form."""
        line, self._unterminated = self._unterminated, 0
        if line and line == last_event:
            message = "no blank line ends the last event, so a client drops it"
            yield FramingFault(line, "missing-blank-line", message, may_be_from_saving=True)
