"""Packs spans into lines, each of which a collector takes as the body of one request."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from msgspec import DecodeError, Raw, json

from runwire.agents.export import otlp_json
from runwire.agents.export.otlp_json import OtlpSpan

MAX_REQUEST_BYTES = 20 << 20
"""What a collector takes by default."""
_OPENING, _CLOSING = b'{"resourceSpans":[', b"]}\n"
_SHORTEST_JSON = 1024
"""Nested values can add up to any size, so below this length JSON is cut like other text."""


def pieces(traces: Iterable[tuple[str, list[OtlpSpan]]]) -> Iterator[bytes]:
    """Yield at least one line, in pieces, so that no whole line is held.

    A trace is split only if it is too large for a line of its own.
    """
    room, size = MAX_REQUEST_BYTES - len(_OPENING + _CLOSING), 0
    yield _OPENING
    for service, spans in traces:
        for part in _parts(service, spans, room):
            if size and size + len(part) > room:
                yield _CLOSING
                yield _OPENING
                size = 0
            yield b"," + part if size else part
            size += len(part) + 1
    yield _CLOSING


def _parts(service: str, spans: list[OtlpSpan], room: int) -> Iterator[bytes]:
    if len(whole := otlp_json.resource_spans(service, spans)) <= room:
        yield whole
        return
    del whole
    room -= len(otlp_json.resource_spans(service, []))
    for batch in _batches((_fitted(span, room) for span in spans), room):
        yield otlp_json.resource_spans(service, list(map(Raw, batch)))


def _batches(items: Iterable[bytes], room: int) -> Iterator[list[bytes]]:
    """Group items so that each group fits, with a comma between every two."""
    batch: list[bytes] = []
    size = 0
    for item in items:
        if batch and size + len(item) > room:
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += len(item) + 1
    yield batch


def _fitted(span: OtlpSpan, room: int) -> bytes:
    """A span cannot be split, so its longest texts and lists are halved until it fits."""
    encoded = json.encode(span)
    if len(encoded) <= room:
        return encoded
    members = json.decode(encoded)
    length = min(room, _longest(members))
    members["attributes"] += json.decode(
        json.encode(otlp_json.attributes({"runwire.truncated": True}))
    )
    while len(encoded) > room:
        length //= 2
        members = _cut(members, length)
        if dropped := len(span.events or ()) - len(members.get("events", ())):
            members["droppedEventsCount"] = dropped
        encoded = json.encode(members)
    return encoded


def _longest(value: Any) -> int:
    if isinstance(value, dict | list):
        inside = value.values() if isinstance(value, dict) else value
        return max([len(value), *map(_longest, inside)])
    return len(value) if isinstance(value, str) else 0


def _cut(value: Any, length: int) -> Any:
    if isinstance(value, dict):
        return {name: _cut(member, length) for name, member in islice(value.items(), length)}
    if isinstance(value, list):
        return [_cut(item, length) for item in value[:length]]
    if not isinstance(value, str) or len(value) <= length:
        return value
    if length >= _SHORTEST_JSON and value.startswith(("[", "{")):
        with suppress(DecodeError, RecursionError):  # Backends parse messages and arguments.
            return json.encode(_cut(json.decode(value), length)).decode()
    return value[:length]
