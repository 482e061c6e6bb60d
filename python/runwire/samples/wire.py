"""Writes events as JSON Lines, or as server-sent events in a catalog's framing."""

import json
import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from runwire import pointers
from runwire.catalog import Envelope
from runwire.catalog.server_framing import DATA_FIELD, NAME_FIELD
from runwire.model.unions import tag_name
from runwire.order.scopes import SENTINEL
from runwire.samples.kinds import MadeEvent
from runwire.samples.steps import Progress

WireFormat: TypeAlias = Literal["jsonl", "sse"]
FORMATS = ("jsonl", "sse")
_PLAIN_TEXT = r"(?!true$|false$|null$)[A-Za-z][\w .°/-]*[\w.]"


class Frame(NamedTuple):
    """One event as it is sent. JSON Lines have only the data."""

    data: str
    name: str | None = None
    event: MadeEvent | None = None
    """None for the sentinel."""

    def text(self, format: WireFormat) -> str:
        if format == "jsonl":
            return f"{self.data}\n"
        lines = [] if self.name is None else [f"event: {self.name}"]
        lines += [f"data: {line}" for line in self.data.split("\n")]
        return "\n".join(lines) + "\n\n"


def compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def text_of(frames: Sequence[Frame], format: WireFormat) -> str:
    return "".join(frame.text(format) for frame in frames)


def frames_of(envelope: Envelope, runs: Sequence[Progress], format: WireFormat) -> list[Frame]:
    frames = []
    for run, following in zip(runs, [*runs[1:], None], strict=True):
        events = list(run.events)
        if format == "jsonl":
            events = [event for event in events if event.kind != SENTINEL]
        elif _needs_sentinel(envelope, run, following):
            events.append(MadeEvent(SENTINEL, None))
        frames += [frame_of(envelope, event, format) for event in events]
    return frames


def _needs_sentinel(envelope: Envelope, run: Progress, following: Progress | None) -> bool:
    if not (envelope.framing and envelope.framing.sentinel) or run.events[-1].kind == SENTINEL:
        return False
    if envelope.rules.names_sentinel:  # It is an event, which must not hide a fault at the end.
        return not run.ends_at_fault
    return following is None or following.events[0].kind in envelope.rules.starts


def frame_of(envelope: Envelope, event: MadeEvent, format: WireFormat) -> Frame:
    framing = envelope.framing
    if event.kind == SENTINEL:
        if framing is None:
            return Frame(SENTINEL)
        return Frame(framing.sentinel or SENTINEL, framing.sentinel_name)
    if format == "sse" and framing and framing.takes_text and isinstance(event.value, str):
        is_bare = envelope.schema.types == {"string"} or re.fullmatch(_PLAIN_TEXT, event.value)
        return Frame(event.value if is_bare else compact(event.value), None, event)
    if format == "jsonl" or framing is None or framing.naming == "any":
        return Frame(compact(event.value), None, event)
    if framing.naming == "kind":
        data = event.value.get(DATA_FIELD, {})
        # A string is sent bare, unless it could be taken for JSON or lose something on the way.
        is_plain = isinstance(data, str) and re.fullmatch(_PLAIN_TEXT, data)
        return Frame(data if is_plain else compact(data), event.value.get(NAME_FIELD), event)
    stated = tag_name(pointers.field_at(event.value, envelope.kind))
    return Frame(
        compact(event.value), stated or envelope.rules.keys.get(event.kind, event.kind), event
    )
