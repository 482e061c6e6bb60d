"""The cases for a reader: the same few events, framed in each way that a sender may choose."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from runwire.catalog import Catalog, Envelope, event_schema
from runwire.catalog.server_framing import DEFAULT_NAME
from runwire.documents.validators import value_validator
from runwire.errors import CatalogError
from runwire.order.scopes import SENTINEL
from runwire.samples.edits import parts_of, replaced
from runwire.samples.kinds import MadeEvent
from runwire.samples.streams import StreamSearch
from runwire.samples.wire import Frame, WireFormat, frame_of
from runwire.text.wording import shorten
from runwire_generator.conformance.runner import first_difference

_EVENTS = 4
_BOM = "\ufeff"
_WIDE_TEXT = "caf\u00e9 \u65e5\u672c \U0001f600 \u2028\u0085 data: end"
"""Characters of two, three and four bytes, and some that only look like the end of a line."""
_BAD_EVENTS = {"is cut off": '{"a": [1', "is not JSON": "{oops}"}


class ReaderCase(NamedTuple):
    """Some bytes, and the events in them. None stands for a bad one."""

    name: str
    format: WireFormat
    text: str
    expected: Sequence[Any]

    @property
    def lines(self) -> Sequence[str]:
        return (f"{self.format} {self.text.encode().hex()}",)

    def problem(self, answers: Sequence[str]) -> str | None:
        verdict, _, rest = answers[0].partition(" ")
        try:
            events = json.loads(rest)
        except (ValueError, RecursionError):
            events = None
        if verdict != "ok" or not isinstance(events, list):
            return f'expected "ok" and a list of events, got: {shorten(answers[0], 200)}'
        if len(events) != len(self.expected):
            return f"read {len(events)} events: expected {len(self.expected)}"
        difference = first_difference(list(self.expected), events)
        return None if difference is None else f"the events differ at {difference}"


def reader_cases(catalog: Catalog) -> list[ReaderCase]:
    envelope = catalog.main_envelope
    search = StreamSearch(catalog, "sse" if envelope.framing else "jsonl", 0)
    if (stream := search.find(None)) is None:
        raise CatalogError(f"cannot make up a stream of {catalog.name}: {search.obstacle}")
    (run,) = stream.runs
    events = [event for event in run.events * _EVENTS if event.kind != SENTINEL][:_EVENTS]
    wide = _with_wide_text(catalog, envelope, run.events)
    cases = list(_cases("jsonl", envelope, events, wide))
    if envelope.framing:
        cases += _cases("sse", envelope, events, wide)
    return [case._replace(name=f"{case.format} {case.name}") for case in cases]


def _cases(
    format: WireFormat, envelope: Envelope, events: list[MadeEvent], wide: MadeEvent | None
) -> Iterator[ReaderCase]:
    frames = [frame_of(envelope, event, format) for event in events]
    texts = [frame.text(format) for frame in frames]
    values, plain = [event.value for event in events], "".join(texts)
    variants = {
        "as usual": plain,
        "with a BOM": _BOM + plain,
        "with CRLF": plain.replace("\n", "\r\n"),
        "with blank lines": "\n" + "\n\n".join(texts) + "\n",
    }
    if format == "jsonl":
        variants["without a last newline"] = plain[:-1]
    else:
        variants |= _server_sent_variants(envelope, frames)
    for name, text in variants.items():
        yield ReaderCase(name, format, text, values)
    yield ReaderCase("that is empty", format, "", [])
    if wide:
        text = frame_of(envelope, wide, format).text(format)
        yield ReaderCase("with multi-byte characters", format, text + plain, [wide.value, *values])
    # Data that is not JSON may be a string: if the framing says so, or the name is the kind.
    if format == "sse" and envelope.framing and envelope.framing.takes_text:
        return
    carrier = next((frame for frame in frames if frame.data.startswith("{")), None)
    for name, data in _BAD_EVENTS.items() if carrier else ():
        text = "".join([*texts[:2], Frame(data, carrier and carrier.name).text(format), *texts[2:]])
        expected = [*values[:2], None, *values[2:]]
        yield ReaderCase(f"with an event in the middle that {name}", format, text, expected)


def _server_sent_variants(envelope: Envelope, frames: list[Frame]) -> dict[str, str]:
    texts = [frame.text("sse") for frame in frames]
    plain = "".join(texts)
    spread = "".join(_on_several_lines(frame).text("sse") for frame in frames)
    variants = {
        "with CR": plain.replace("\n", "\r") + ": end\r",
        "with comments": "".join(f": ping\n\n:\n{text[:-1]}: data: 1\n\n" for text in texts),
        "with ids and retry": "".join(f"id: {n}\nretry: 500\n{t}" for n, t in enumerate(texts)),
        "without spaces": ("\n" + plain)
        .replace("\ndata: ", "\ndata:")
        .replace("\nevent: ", "\nevent:"),
        "with data on several lines": spread,
        "with data on several lines, and CRLF": spread.replace("\n", "\r\n"),
    }
    if keep_alives := "".join(frame.text("sse") for frame in _keep_alives(envelope)):
        variants["with keep-alives"] = keep_alives + keep_alives.join(texts)
    if envelope.framing and envelope.framing.sentinel:
        sentinel = frame_of(envelope, MadeEvent(SENTINEL, None), "sse")
        variants["with the sentinel"] = plain + sentinel.text("sse")
    return variants


def _keep_alives(envelope: Envelope) -> Iterator[Frame]:
    """Yield those that the catalog says its clients survive."""
    framing = envelope.framing
    if framing is None or (stated := framing.keepalives) is None:
        return
    for name in stated.names:
        if not (framing.naming == "kind" and name in envelope.kinds):
            yield Frame("still here", name)
    if not (framing.naming == "kind" and DEFAULT_NAME in envelope.kinds):
        yield from (Frame(data) for data in stated.data if not data.startswith("{"))


def _on_several_lines(frame: Frame) -> Frame:
    if not frame.data.startswith("{"):
        return frame
    return frame._replace(data=json.dumps(json.loads(frame.data), indent=1, ensure_ascii=False))


def _with_wide_text(
    catalog: Catalog, envelope: Envelope, events: Sequence[MadeEvent]
) -> MadeEvent | None:
    """Return one of some events, with wide characters in a string that may hold any."""
    is_valid = value_validator(event_schema(catalog, envelope)).is_valid
    for kind, value in events:
        for path, part in parts_of(value):
            changed = replaced(value, path, _WIDE_TEXT)
            if (
                isinstance(part, str)
                and is_valid(changed)
                and catalog.kind_of(envelope, changed) == kind
            ):
                return MadeEvent(kind, changed)
    return None
