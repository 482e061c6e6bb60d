"""Writes events as JSON Lines, or as server-sent events in a catalog's framing."""

import json
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from runwire import pointers
from runwire.catalog import Envelope
from runwire.catalog.server_framing import DATA_FIELD, NAME_FIELD
from runwire.model.unions import tag_name
from runwire.order.scopes import SENTINEL
from runwire.samples.walk import MadeEvent

WireFormat: TypeAlias = Literal["jsonl", "sse"]


class Frame(NamedTuple):
    """One event as it is sent. JSON Lines have only the data."""

    data: str
    name: str | None = None

    def text(self, format: WireFormat) -> str:
        if format == "jsonl":
            return f"{self.data}\n"
        lines = [] if self.name is None else [f"event: {self.name}"]
        lines += [f"data: {line}" for line in self.data.split("\n")]
        return "\n".join(lines) + "\n\n"


def compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def frames_of(
    envelope: Envelope, runs: Sequence[Sequence[MadeEvent]], format: WireFormat
) -> list[Frame]:
    framing, rules = envelope.framing, envelope.rules
    frames = []
    for run, following in zip(runs, [*runs[1:], None], strict=True):
        frames += [
            frame_of(envelope, e, format) for e in run if e.kind != SENTINEL or format == "sse"
        ]
        if format == "sse" and framing and framing.sentinel and run[-1].kind != SENTINEL:
            # Only the start of a run may follow a sentinel, unless a scope places that.
            if following is None or rules.names_sentinel or following[0].kind in rules.starts:
                frames.append(frame_of(envelope, MadeEvent(SENTINEL, None), format))
    return frames


def frame_of(envelope: Envelope, event: MadeEvent, format: WireFormat) -> Frame:
    framing = envelope.framing
    if event.kind == SENTINEL:
        return Frame((framing and framing.sentinel) or SENTINEL, framing and framing.sentinel_name)
    if format == "jsonl" or framing is None or framing.naming == "any":
        return Frame(compact(event.value))
    if framing.naming == "kind":
        data = event.value.get(DATA_FIELD, {})
        is_plain = isinstance(data, str) and data[:1].isalpha() and " " in data.strip()
        return Frame(data if is_plain else compact(data), event.value.get(NAME_FIELD))
    stated = tag_name(pointers.field_at(event.value, envelope.kind))
    return Frame(compact(event.value), stated or envelope.rules.keys.get(event.kind, event.kind))
