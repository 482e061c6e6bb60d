"""Checks the events that one format has in a stream: each alone, and then their order."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any, TypeAlias

from runwire.catalog.rules import Severity
from runwire.catalog.server_framing import read_framing
from runwire.input import syntax
from runwire.input.formats import Format
from runwire.input.items import FramingFault, Sentinel
from runwire.lazy import cached_property
from runwire.text.names import is_name
from runwire.validation.closed_form import NO_DRIFT
from runwire.validation.event_checks import EventChecks
from runwire.validation.explain.faults import Fault
from runwire.validation.findings import Collector
from runwire.validation.learning import Learner
from runwire.validation.options import Options
from runwire.validation.order.order_checker import OrderChecker
from runwire.validation.order.steps import StepTables

if TYPE_CHECKING:
    from runwire.validation.framing_checker import FramingChecker

IsOwn: TypeAlias = Callable[[bytes], bool]
"""Tells whether a line is of this format."""

MAX_EXPLAINED_CONTAINERS = 6_000_000
"""Explaining a line builds its objects and arrays, at up to 250 bytes each."""
_BYTES_BEFORE_CLOSING = 1 << 15
"""For less input, explaining each event is quicker than building the closed form of every kind."""
_FOREIGN = ("unsupported-version", "unknown-field", "unknown-kind")


class _Compiled(EventChecks):
    """What every stream of one format shares."""

    def __init__(self, format: Format) -> None:
        super().__init__(*format)
        self.steps = cache(partial(StepTables, *format))
        """By whether the stream is one way."""
        self._bytes_tested = 0

    def are_clean(self, array: bytes) -> bool:
        """False only means that the events have to be judged one by one."""
        self._bytes_tested += len(array)
        return self._bytes_tested > _BYTES_BEFORE_CLOSING and self._are_clean(array)

    @cached_property
    def _are_clean(self) -> Callable[[bytes], bool]:
        return self.are_clean_with(NO_DRIFT)

    def is_clean_block(self, block: bytes) -> bool:
        try:
            return self.are_clean(syntax.as_array(block))
        except ValueError:
            return False


compiled = lru_cache(maxsize=32)(_Compiled)


def _refused_kind(faults: list[Fault]) -> Fault | None:
    """Return the note on an unknown kind, if there is an error for the same value."""
    for note in faults:
        is_note = note.rule == "unknown-kind" and not note.is_error
        if is_note and any(fault.is_error and fault.place == note.place for fault in faults):
            return note
    return None


class FormatChecker:
    """Takes whole blocks that pass the closed form, and judges other events one by one."""

    def __init__(
        self, format: Format, options: Options, findings: Collector, required: dict[str, None]
    ) -> None:
        """`required` holds the kinds that have yet to occur."""
        self._catalog, self._envelope = format
        envelope = format.envelope
        self._findings, self._required = findings, required
        self._compiled = compiled(format)
        self._are_clean: Callable[[bytes], bool] = self._compiled.are_clean
        self._learner = None if options.every_occurrence else Learner()
        self._was_invalid = False
        self.events = 0
        self.lacks_known_kind = envelope.needs_known_kind
        self.refused_kinds = 0
        """How many events have had an error for an unknown kind, which needs no other finding."""
        framing = envelope.framing
        if options.one_response and not framing:
            framing = read_framing({}, envelope.name)
        needs_kinds = required or self.lacks_known_kind or framing
        self._reads_headers = bool(envelope.rules.are_any or needs_kinds)
        steps = self._compiled.steps(options.one_way)
        self._headers = steps.headers
        self._decoder = steps.headers.decoder
        self._shows_kinds = envelope.kind is not None or len(envelope.kinds) > 1
        # Runs are tracked even without stream rules, to tell when they have all ended.
        self.order = OrderChecker(steps, None if options.events_only else findings)
        self.framing: FramingChecker | None = None
        if framing:
            from runwire.validation import framing_checker

            self.framing = framing_checker.FramingChecker(
                envelope,
                framing,
                findings,
                steps.headers.kind_of,
                keys=self._catalog.manifest.get("keys", {}),
                options=options,
            )
            self.order.on_next_run = self.framing.take_next_run

    def headers_if_clean(self, block: bytes, is_known_clean: bool) -> list[Any] | None:
        """Check a whole block in two calls, which build no objects but the headers."""
        decode_lines: syntax.DecodeLines = (
            self._decoder.decode_lines if self._reads_headers else syntax.skip_lines
        )
        with suppress(ValueError):
            if is_known_clean or self._are_clean(syntax.as_array(block)):
                headers = decode_lines(block)
                if self._reads_headers:
                    self._headers.name_kinds(headers, block)
                return headers
        return None

    def take(self, headers: list[Any], lines: Sequence[int], names: list[bytes] | None) -> None:
        """Pass on the headers of events that take part in the stream rules."""
        self.events += len(headers)
        if headers and self._reads_headers:
            self._note_kinds(headers)
            if self.framing:
                self.framing.take(headers, lines, names)
            self.order.feed(headers, lines)

    def lose(self, header: Any = None, line: int = 0) -> None:
        """Take note of a line that may have been any event."""
        if self.framing:
            self.framing.lose()
        self.order.lose(header, line)

    def take_sentinel(self, sentinel: Sentinel) -> None:
        if self.framing:
            self.framing.take_sentinel(sentinel)
        self.order.feed_sentinel(sentinel.line)

    def take_fault(self, fault: FramingFault, *, is_live: bool) -> None:
        is_error = self.framing and self.framing.take_fault(fault, is_live=is_live)
        if is_error and fault.rule == "stray-line":  # What the run then lacks may have been there.
            self.lose()

    def check(
        self,
        texts: list[bytes],
        lines: list[int],
        names: list[bytes] | None,
        start: int,
        is_own: IsOwn,
    ) -> int:
        """Check events one by one from `start`. Returns where one of another format stands."""
        headers: list[Any] = []

        def take_until(end: int) -> None:
            own = slice(end - len(headers), end)
            self.take(headers, lines[own], names and names[own])
            headers.clear()

        for index in range(start, len(texts)):
            text = texts[index]
            header = self._header(text)
            passes = self._judge(text, lines[index], is_own)
            if passes and header is not None:
                headers.append(header)
                continue
            if headers:
                take_until(index)
            if passes is None:
                return index
            self.events += 1
            if self._reads_headers:
                if header and (self._required or self.lacks_known_kind):
                    self._note_kinds([header])
                self.lose(header, lines[index])
        take_until(len(texts))
        return len(texts)

    def _judge(self, text: bytes, line: int, is_own: IsOwn) -> bool | None:
        """Report the faults of an event, and tell whether it takes part in the stream rules.

        It does if it is valid, or its errors are all ignored. None means another format's event.
        """
        # Faults come in runs, so after one the verdict goes first, and spares the other test.
        if self._was_invalid and not self._compiled.is_valid(text):
            is_valid = False
        elif self._is_clean(text):
            self._was_invalid = False
            return True
        else:
            is_valid = self._compiled.is_valid(text)
        self._was_invalid = not is_valid
        return self._explain(text, line, is_valid, is_own)

    def _explain(self, text: bytes, line: int, is_valid: bool, is_own: IsOwn) -> bool | None:
        if (
            len(text) > MAX_EXPLAINED_CONTAINERS
            and syntax.brackets(text) > MAX_EXPLAINED_CONTAINERS
        ):
            if not is_valid:
                message = "the event is invalid, and has too many objects and arrays to say where"
                self._findings.add("schema", line, message)
            return is_valid or self._findings.ignored.covers("schema", "")
        event = syntax.parse(text)
        faults = self._compiled.faults(event, is_valid=is_valid)
        # Only some faults hint at another format, and asking takes time.
        may_be_foreign = any(f.is_missing or f.tag_depth or f.rule in _FOREIGN for f in faults)
        if may_be_foreign and not is_own(text):
            return None
        shown = [fault for fault in faults if not self._is_ignored(fault)]
        if not is_valid and (refused := _refused_kind(shown)):
            shown.remove(refused)
            self.refused_kinds += 1
        self._report(shown, event, line)
        if not is_valid:
            return not any(fault.is_error for fault in shown)
        if self._findings.omitted["note"]:  # Each further one must be counted.
            return True
        if self._learner and (drift := self._learner.learn(faults)):
            self._are_clean = self._compiled.are_clean_with(drift)
        return True

    def _is_ignored(self, fault: Fault) -> bool:
        ignored = self._findings.ignored
        if fault.rule in ignored.places:  # Only then is its pointer worth writing.
            return ignored.covers(fault.rule, fault.pointer, fault.place[::-1])
        return fault.rule in ignored.rules

    def _is_clean(self, text: bytes) -> bool:
        try:
            return self._are_clean(b"[%b]" % text)
        except ValueError:  # Inside an array, it is one level too deep.
            return False

    def _header(self, text: bytes) -> Any:
        """Decode a header. An event that need not state its kind has the first that it fits."""
        try:
            header = self._decoder.decode(text)
        except ValueError:
            if text.lstrip().startswith(b"{"):  # A number in the header is too large to hold.
                return None
            header = self._decoder.decode(b"{}")
        if self._reads_headers:
            self._headers.name_kind(header, text)
        return header

    def _note_kinds(self, headers: list[Any]) -> None:
        for header in headers:
            if not self._required and not self.lacks_known_kind:
                return
            kind = self._headers.kind_of(header)
            if isinstance(kind, str):
                self._required.pop(kind, None)
                self._required.pop(header.kind, None)
                self.lacks_known_kind &= kind not in self._catalog.kinds

    def _report(self, faults: list[Fault], event: Any, line: int) -> None:
        for fault in faults:
            severity: Severity = "error" if fault.is_error else "note"
            group = self._group(fault, event)
            if self._findings.wants(fault.rule, group, severity):
                self._findings.add(
                    fault.rule,
                    line,
                    fault.message,
                    group=group,
                    kind=self._shown_kind(event),
                    pointer=fault.pointer,
                    path=fault.place[::-1],
                    severity=severity,
                )

    def _shown_kind(self, event: Any) -> str | None:
        kind = self._catalog.kind_of(self._envelope, event) if self._shows_kinds else None
        return kind if kind is None or kind in self._catalog.kinds or is_name(kind) else None

    def _group(self, fault: Fault, event: Any) -> tuple[Any, ...]:
        """Return what repeats of a fault share. One in the envelope is the same for all kinds."""
        names = [step for step in fault.steps if type(step) is str]
        if payload := self._envelope.payload:
            in_envelope = tuple(names[: -len(payload) - 1 : -1]) != payload
        else:
            in_envelope = bool(names) and names[-1] in self._envelope.shared.fields
        name = None if fault.name is None else fault.quoted_name
        return (None if in_envelope else self._shown_kind(event), fault.problem, name, *names)
