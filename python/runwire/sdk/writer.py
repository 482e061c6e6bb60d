"""Frames events, and refuses those that would break the order of the stream.

A verifier changes as it checks, so the writer has two. An event goes to the trial one first, and to
the other once it is written. After a refusal the trial one is restored from the other, so only a
refusal costs a copy.
"""

import io
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, Protocol, Self

from runwire.bindings.codec import DecodeError, dump
from runwire.order.tables import SENTINEL
from runwire.sdk.checking import OrderFinding
from runwire.sdk.description import EnvelopeDescription, ServerFraming, Steps
from runwire.sdk.fields import plain
from runwire.sdk.frames import StreamFormat
from runwire.sdk.protocol import EventT, find_kind, stated_tag
from runwire.sdk.reader import check_format, is_skipped
from runwire.sdk.verifier import StreamVerifier


class OrderError(ValueError):
    """An event, or the end of the stream, would break a rule. Nothing was written."""

    def __init__(self, findings: Sequence[OrderFinding]) -> None:
        super().__init__(findings)
        self.findings = list(findings)

    def __str__(self) -> str:
        return "; ".join(map(str, self.findings))


class Writable(Protocol):
    def write(self, data: Any, /) -> object: ...


class EventWriter(Generic[EventT]):
    """Writes one stream. A generated subclass names the verifier."""

    verifier: type[StreamVerifier[EventT]]

    def __init__(
        self,
        file: Writable | None = None,
        *,
        format: StreamFormat | None = None,
        one_way: bool = False,
        on_warning: Callable[[OrderFinding], object] | None = None,
    ) -> None:
        """Without a file, send the bytes that `write` and `close` return yourself."""
        self._trial, self._written = self.verifier(one_way=one_way), self.verifier(one_way=one_way)
        self._protocol = self._written.protocol
        framing = self._protocol.envelopes[0].framing
        check_format(format, framing)
        self._framing = None if format == "jsonl" else framing
        self._file, self._on_warning = file, on_warning
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *details: object) -> None:
        if error_type is None:  # A stream that failed must not look whole.
            self.close()

    def write(self, event: EventT | Mapping[str, Any], *, kind: str | None = None) -> bytes:
        """Write an event with its sequence number, and return its bytes. The event is not changed.

        `kind` fills in the tag of a mapping. Raises `OrderError` or `DecodeError`, and then has
        written nothing.
        """
        if self._is_closed:
            raise ValueError("the writer is closed")
        value, decoded = self._completed(event, kind)
        if self._framing:
            frame = _server_sent(self._framing, self._protocol.envelope_of(decoded), value, decoded)
        else:
            frame = dump(value) + b"\n"
        self._send(frame, self._trial.push(decoded))
        self._warn(self._written.push(decoded))
        return frame

    def close(self) -> bytes:
        """End the stream with its sentinel, if it has one. The file stays open.

        Raises `OrderError` if the stream may not end here, and the writer then stays open too.
        """
        if self._is_closed:
            return b""
        framing, frame = self._framing, b""
        if framing and framing.sentinel is not None:
            frame = _frame(framing.sentinel_name, framing.sentinel.encode())
        findings = self._trial.end(sentinel=bool(frame))
        self._send(frame, findings)
        self._is_closed = True
        self._warn(findings)
        return frame

    def _completed(self, event: Any, kind: str | None) -> tuple[Any, EventT]:
        """Return an event with its tag and number, as JSON and as a reader will decode it."""
        value = plain(dict(event) if isinstance(event, Mapping) else event)
        envelope = self._protocol.envelope_of(event)
        if kind is not None:
            if kind not in envelope.kinds.tags:
                raise ValueError("the catalog lists no such kind")
            for steps, tag in envelope.kinds.tags[kind]:
                _set_field(value, steps, tag)
        is_parsed = kind is not None or isinstance(event, Mapping)
        number = self._written.due_number(value if is_parsed else event)
        if envelope.sequence and number is not None:
            _set_field(value, envelope.sequence.field, number)
        return value, self._protocol.event_from(value)

    def _send(self, frame: bytes, findings: list[OrderFinding]) -> None:
        try:
            if errors := [each for each in findings if each.severity == "error"]:
                raise OrderError(errors)
            if self._file is not None and frame:
                self._file.write(frame.decode() if isinstance(self._file, io.TextIOBase) else frame)
                if flush := getattr(self._file, "flush", None):
                    flush()
        except BaseException:
            self._trial.undo(self._written)
            raise

    def _warn(self, findings: list[OrderFinding]) -> None:
        if self._on_warning:
            for finding in findings:
                self._on_warning(finding)


def _set_field(value: Any, steps: Steps, new: Any) -> None:
    """Something on the way that is no object is left for the decoder to refuse."""
    for step in steps[:-1]:
        value = value.setdefault(step, {}) if isinstance(value, dict) else None
    if isinstance(value, dict):
        value[steps[-1]] = new


def _server_sent(
    framing: ServerFraming, envelope: EnvelopeDescription, value: Any, event: Any
) -> bytes:
    if framing.data_form == "text":
        return _frame(None, _bare_text(value, framing))
    if framing.naming in ("any", "optional"):
        return _frame(None, dump(value))
    name = stated_tag(envelope.kinds, event)
    if name is None:  # It goes by the member that tells its kind, such as `error`.
        kind = find_kind(envelope.kinds, event)
        name = next((key for key, told in envelope.kinds.keys if told == kind), kind)
    if framing.naming == "required":
        return _frame(name, dump(value))
    data = value.get("data")
    is_text = framing.data_forms.get(name or "") == "text" and isinstance(data, str)
    if is_text and _survives_as_text(data, framing) and not data.lstrip().startswith('"'):
        return _frame(name, data.encode(errors="replace"))
    return _frame(name, dump(data))


def _bare_text(text: str, framing: ServerFraming) -> bytes:
    """Where all data is text, there are no quotes to fall back on."""
    data = text.encode(errors="replace")
    if not _survives_as_text(text, framing) or is_skipped(framing, "", data):
        raise DecodeError("a reader would not get this text back from a server-sent event")
    return data


def _survives_as_text(text: str, framing: ServerFraming) -> bool:
    return text.strip() != (framing.sentinel or SENTINEL) and "\r" not in text


def _frame(name: str | None, data: bytes) -> bytes:
    if name and ("\n" in name or "\r" in name):
        raise ValueError('a kind with a line break cannot stand in an "event:" line')
    head = f"event: {name}\n".encode(errors="replace") if name else b""
    return head + b"data: " + data.replace(b"\n", b"\ndata: ") + b"\n\n"
