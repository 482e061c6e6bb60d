"""Spoils a valid stream in one place: an event, a line, or the framing.

Each rule has a function that yields streams which are likely to have just that fault. The caller
keeps the first in which `validate` finds that and nothing else.
"""

from collections.abc import Callable, Iterator
from random import Random
from typing import Any

from runwire import pointers
from runwire.catalog import Catalog, Envelope
from runwire.catalog.server_framing import NAME_FIELD
from runwire.input.blocks import MAX_LINE_BYTES
from runwire.input.syntax import MAX_DEPTH
from runwire.samples.edits import REMOVED, Steps, parts_of, replaced
from runwire.samples.kinds import MadeEvent
from runwire.samples.wire import Frame, WireFormat, compact, frame_of, text_of
from runwire.validation.event_checks import EventChecks

_UNLISTED = "unlisted"
_MAX_CHANGES = 3000
"""That are tried in the events of one stream."""

_Changes = Callable[[Any], Iterator[tuple[Steps, Any]]]
"""From a part of an event to changes inside it: a path from there, and a new value."""


def _wrong_value(part: Any) -> Iterator[tuple[Steps, Any]]:
    for name, member in part.items() if isinstance(part, dict) else ():
        yield (name,), 42 if isinstance(member, str) else "text"
        yield (name,), REMOVED
    yield from _further_field(part)
    yield (), {} if isinstance(part, list) else [None]


def _further_field(part: Any) -> Iterator[tuple[Steps, Any]]:
    if isinstance(part, dict):
        yield (_UNLISTED,), True


def _other_text(text: str) -> _Changes:
    return lambda part: iter([((), text)] if isinstance(part, str) else [])


_EVENT_CHANGES: dict[str, _Changes] = {
    "schema": _wrong_value,
    "payload-convention": _wrong_value,
    "unknown-field": _further_field,
    "unknown-value": _other_text(_UNLISTED),
    "unknown-kind": _other_text(_UNLISTED),
    "unsupported-version": _other_text("999"),
}


class Spoiler:
    """Holds a valid stream."""

    def __init__(
        self,
        catalog: Catalog,
        envelope: Envelope,
        frames: list[Frame],
        format: WireFormat,
        random: Random,
    ) -> None:
        self._envelope, self._frames, self._format = envelope, frames, format
        self._checks = EventChecks(catalog, envelope)
        # The first line also has to tell the form of the stream, so it is the last choice.
        later = [index for index, frame in enumerate(frames) if index and frame.event]
        self._indexes = [*random.sample(later, len(later)), 0]

    def streams(self, rule: str) -> Iterator[str]:
        if rule in _EVENT_CHANGES:
            return self._with_changed_event(rule)
        return (_SPOILERS | _FRAMING_SPOILERS)[rule](self)

    def _with_changed_event(self, rule: str) -> Iterator[str]:
        changes_left = _MAX_CHANGES
        for index in self._indexes:
            kind, value = self._event(index)
            for path, part in parts_of(value):
                changes = list(_EVENT_CHANGES[rule](part))
                changes_left -= len(changes)
                if changes_left < 0:
                    return
                for inner, new in changes:
                    changed = replaced(value, (*path, *inner), new)
                    is_valid = self._checks.is_valid(compact(changed).encode())
                    if [f.rule for f in self._checks.faults(changed, is_valid=is_valid)] == [rule]:
                        yield from self._with_event(index, MadeEvent(kind, changed), rule)

    def _with_event(self, index: int, event: MadeEvent, rule: str) -> Iterator[str]:
        framing = self._envelope.framing
        if framing and framing.naming == "kind" and self._format == "sse":
            has_name = isinstance(pointers.field_at(event.value, (NAME_FIELD,)), str)
            if not has_name:
                return
        frame = frame_of(self._envelope, event, self._format)
        if rule == "unknown-kind":  # The order may need the event that it was made from.
            yield self._with(index, frame, self._frames[index])
        yield self._with(index, frame)

    def lone_surrogate(self) -> Iterator[str]:
        for index in self._indexes:
            kind, value = self._event(index)
            texts = [(path, part) for path, part in parts_of(value) if isinstance(part, str)]
            for path, text in texts[-2:]:  # The first ones are tags and keys.
                event = MadeEvent(kind, replaced(value, path, text + "\ud83d"))
                frame = frame_of(self._envelope, event, self._format)
                escaped = frame.data.encode(errors="backslashreplace").decode()
                if (frame.name or "").isprintable():
                    yield self._with(index, frame._replace(data=escaped))

    def not_json(self) -> Iterator[str]:
        return self._with_data("{not json}")

    def too_deep(self) -> Iterator[str]:
        return self._with_data('{"a":' * (MAX_DEPTH + 1) + "1" + "}" * (MAX_DEPTH + 1))

    def line_too_long(self) -> Iterator[str]:
        yield next(self._with_data('{"a":"' + "a" * MAX_LINE_BYTES + '"}'))

    def truncated_line(self) -> Iterator[str]:
        last = max(self._indexes)
        frame = self._frames[last]
        cut = frame._replace(data=frame.data[: len(frame.data) * 2 // 3])
        yield text_of([*self._frames[:last], cut], self._format).rstrip("\n")

    def empty_stream(self) -> Iterator[str]:
        yield ""

    def other_form(self) -> Iterator[str]:
        yield compact([frame.event.value for frame in self._frames if frame.event]) + "\n"

    def missing_name(self) -> Iterator[str]:
        return (self._with(i, self._frames[i]._replace(name=None)) for i in self._indexes)

    def wrong_name(self) -> Iterator[str]:
        return (self._with(i, self._frames[i]._replace(name=_UNLISTED)) for i in self._indexes)

    def missing_blank_line(self) -> Iterator[str]:
        for index in self._indexes:
            before, after = self._frames[: index + 1], self._frames[index + 1 :]
            if after:
                yield text_of(before, "sse")[:-1] + text_of(after, "sse")

    def stray_line(self) -> Iterator[str]:
        for index in self._indexes:
            before, after = self._frames[:index], self._frames[index:]
            stray = 'error: {"message": "The request timed out."}\n\n'
            yield text_of(before, "sse") + stray + text_of(after, "sse")

    def missing_sentinel(self) -> Iterator[str]:
        yield text_of(self._frames[:-1], "sse")

    def after_sentinel(self) -> Iterator[str]:
        sentinel = self._frames[-1]
        return (self._with(i, sentinel, self._frames[i]) for i in sorted(self._indexes)[::-1])

    def bad_keepalive(self) -> Iterator[str]:
        for index in self._indexes:
            before, after = self._frames[:index], self._frames[index:]
            for keepalive in ("data: \n\n", "event: heartbeat\ndata: heartbeat\n\n"):
                yield text_of(before, "sse") + keepalive + text_of(after, "sse")

    def _with_data(self, data: str) -> Iterator[str]:
        for index in self._indexes:
            frame = self._frames[index]
            yield self._with(index, frame, frame._replace(data=data))

    def _with(self, index: int, *frames: Frame) -> str:
        """Return the stream with some frames in place of one."""
        return text_of([*self._frames[:index], *frames, *self._frames[index + 1 :]], self._format)

    def _event(self, index: int) -> MadeEvent:
        event = self._frames[index].event
        assert event
        return event


_SPOILERS: dict[str, Callable[[Spoiler], Iterator[str]]] = {
    "not-json": Spoiler.not_json,
    "truncated-line": Spoiler.truncated_line,
    "line-too-long": Spoiler.line_too_long,
    "too-deep": Spoiler.too_deep,
    "empty-stream": Spoiler.empty_stream,
    "lone-surrogate": Spoiler.lone_surrogate,
    "other-form": Spoiler.other_form,
}
_FRAMING_SPOILERS: dict[str, Callable[[Spoiler], Iterator[str]]] = {
    "missing-name": Spoiler.missing_name,
    "wrong-name": Spoiler.wrong_name,
    "missing-blank-line": Spoiler.missing_blank_line,
    "stray-line": Spoiler.stray_line,
    "missing-sentinel": Spoiler.missing_sentinel,
    "after-sentinel": Spoiler.after_sentinel,
    "bad-keepalive": Spoiler.bad_keepalive,
}


def spoilable_rules(envelope: Envelope, format: WireFormat) -> list[str]:
    """Return the rules that spoiling may break in a stream of this format."""
    framing = envelope.framing
    framed = []
    if framing and format == "sse":
        framed = [
            rule
            for rule in framing.rules
            if rule in framing.severities and rule in _FRAMING_SPOILERS
        ]
    return [*_EVENT_CHANGES, *_SPOILERS, *framed]
