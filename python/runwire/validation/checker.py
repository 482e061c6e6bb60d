"""Checks one stream. It does no I/O: it is fed lines, and told when the input ends."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import msgspec

from runwire.catalog.closed_form import NO_DRIFT
from runwire.catalog.model import Severity
from runwire.errors import RunwireError
from runwire.lines import syntax
from runwire.lines.detection import Format
from runwire.lines.framing import MAX_LINE_BYTES, lines_of
from runwire.validation.events import EventChecks
from runwire.validation.faults import Fault
from runwire.validation.findings import Collector, Finding, Report
from runwire.validation.learning import Learner
from runwire.validation.order import OrderChecker
from runwire.validation.rules import RULES
from runwire.validation.steps import StepTables
from runwire.wording import is_name, quote, suggestion

MAX_EXPLAINED_CONTAINERS = 6_000_000
"""Explaining a line builds its objects and arrays, at up to 250 bytes each."""
_NO_HEADERS = msgspec.json.Decoder(msgspec.Raw)
_LARGE_BLOCK = 1 << 20
"""A larger block is mostly one line, which should not be copied and parsed a second time."""


@dataclass(frozen=True, kw_only=True)
class Options:
    events_only: bool = False
    """Leave out the stream rules."""
    ignore: tuple[str, ...] = ()
    require: tuple[str, ...] = ()
    """Kinds that must occur."""
    every_occurrence: bool = False
    max_line_bytes: int = MAX_LINE_BYTES

    def __post_init__(self) -> None:
        for rule in self.ignore:
            if rule not in RULES:
                raise RunwireError(f'there is no rule "{rule}"{suggestion(rule, RULES)}')


class _Compiled(EventChecks):
    """What every stream of one format shares."""

    def __init__(self, format: Format) -> None:
        super().__init__(*format)
        self.are_clean = self.are_clean_with(NO_DRIFT)
        self.tables = StepTables(*format)


_compile = lru_cache(maxsize=32)(_Compiled)


class LineChecker:
    """Checks that lines are JSON objects, which is all there is to check without a catalog."""

    def __init__(
        self, path: str, options: Options, on_finding: Callable[[Finding], None] | None = None
    ) -> None:
        self._path = path
        self._names: tuple[str | None, str | None] = (None, None)
        self._findings = Collector(
            path, ignore=options.ignore, every=options.every_occurrence, on_finding=on_finding
        )
        self._lines = self._events = self._bad_lines = 0
        self._takes_any_value = False

    @property
    def all_ended(self) -> bool:
        """Whether there are runs, and each has ended."""
        return False

    def feed(self, block: bytes) -> None:
        for line in lines_of(block):
            self._lines += 1
            self._events += self._object(line, self._lines) is not None

    def pause(self) -> None:
        """Report what was held back, as no more input is at hand."""

    def interrupt(self) -> None:
        """Stop in the middle of a live stream, whose runs may well go on."""

    def finish(self) -> None:
        if not self._events and not self._bad_lines:
            self._findings.add("empty-stream", 1, "the stream is empty")

    def report(self) -> Report:
        findings = self._findings
        return Report(
            self._path, *self._names, self._events, findings.findings(), dict(findings.omitted)
        )

    def _object(self, line: bytes, number: int) -> bytes | None:
        try:
            found = syntax.object_line(line, any_value=self._takes_any_value)
        except syntax.BadLine as bad:
            self._bad_lines += 1
            self._findings.add(bad.rule, number, str(bad), group=bad.message)
            return None
        if found and found.had_lone_surrogate:
            message = "a string holds half a surrogate pair, perhaps a cut emoji"
            self._findings.add("lone-surrogate", number, message)
        return found.text if found else None


class Checker(LineChecker):
    def __init__(
        self,
        path: str,
        format: Format,
        options: Options,
        on_finding: Callable[[Finding], None] | None = None,
    ) -> None:
        super().__init__(path, options, on_finding)
        self._catalog, self._envelope = format
        self._names = (self._catalog.name, self._envelope.name)
        self._compiled = _compile(format)
        self._are_clean = self._compiled.are_clean
        self._learner = None if options.every_occurrence else Learner()
        self._required = dict.fromkeys(options.require)
        self._takes_any_value = self._envelope.takes_any_value
        self._lacks_known_kind = not self._catalog.has_source and not self._envelope.payload
        self._reads_headers = bool(
            self._envelope.rules.are_any or self._required or self._lacks_known_kind
        )
        self._decoder: msgspec.json.Decoder[Any] = (
            self._compiled.tables.decoder if self._reads_headers else _NO_HEADERS
        )
        self._shows_kinds = self._envelope.kind is not None or len(self._catalog.kinds) > 1
        self._infers_kinds = self._reads_headers and self._envelope.may_lack_tag
        # Runs are tracked even without stream rules, to tell when they have all ended.
        order_findings = Collector(path, ignore=RULES) if options.events_only else self._findings
        self._order = OrderChecker(self._compiled.tables, order_findings)

    @property
    def all_ended(self) -> bool:
        return self._order.all_ended

    def feed(self, block: bytes) -> None:
        self._flush(self._headers_if_clean(block) or self._headers_line_by_line(block))

    def pause(self) -> None:
        self._order.settle()

    def interrupt(self) -> None:
        self.pause()
        self._check_kinds()

    def finish(self) -> None:
        super().finish()
        self._order.finish()
        self._check_kinds()

    def _check_kinds(self) -> None:
        if self._lacks_known_kind and self._events:
            message = f'no event has a kind that "{self._catalog.name}" knows'
            self._findings.add("no-known-kinds", 1, message)
        for kind in self._required:
            hint = "" if kind in self._catalog.kinds else suggestion(kind, self._catalog.kinds)
            message = f'no "{kind}" event occurs{hint}'
            self._findings.add("missing-kind", self._lines or 1, message, group=kind, kind=kind)

    def _headers_if_clean(self, block: bytes) -> list[Any] | None:
        """Check a whole block in two calls, which build no objects but the headers.

        The block is judged as an array, with commas for its newlines, and decoded with the
        newlines in place. Both succeed only if each line is exactly one event.
        """
        if len(block) > _LARGE_BLOCK or not block.endswith(b"\n"):
            return None
        try:
            if self._are_clean(b"".join((b"[", memoryview(block.replace(b"\n", b","))[:-1], b"]"))):
                headers = self._decoder.decode_lines(block)
                if not self._infers_kinds or all(each.kind is not None for each in headers):
                    return headers
        except ValueError:
            pass
        return None

    def _headers_line_by_line(self, block: bytes) -> list[Any]:
        """Check each line by itself. Returns the headers of the good lines at the block's end."""
        decode = self._header if self._infers_kinds else self._decoder.decode
        headers: list[Any] = []
        for line in lines_of(block):
            try:
                is_clean, header = self._are_clean(b"[%b]" % line), decode(line)
            except ValueError:
                is_clean, header = False, None
            if is_clean:
                headers.append(header)
            else:
                self._examine(line, header, headers)
        return headers

    def _header(self, line: bytes) -> Any:
        """Decode a header. An event that need not state its kind has the first that it fits."""
        is_object = line.lstrip().startswith(b"{")
        header = self._decoder.decode(line if is_object else b"{}")
        if header.kind is None and self._infers_kinds:
            header.kind = self._catalog.kind_of(self._envelope, msgspec.json.decode(line))
        return header

    def _flush(self, headers: list[Any]) -> None:
        """Pass on the headers of the good lines since the last flush."""
        if headers:
            if self._reads_headers:
                self._note_kinds(headers)
                self._order.feed(headers, self._lines + 1)
            self._lines += len(headers)
            self._events += len(headers)
            headers.clear()

    def _note_kinds(self, headers: list[Any]) -> None:
        for header in headers:
            if not self._required and not self._lacks_known_kind:
                return
            kind = self._compiled.tables.kind_of(header)
            if isinstance(kind, str):
                self._required.pop(kind, None)
                self._required.pop(header.kind, None)
                self._lacks_known_kind &= kind not in self._catalog.kinds

    def _examine(self, line: bytes, header: Any, headers: list[Any]) -> None:
        """Check a line that is blank, broken, invalid or drifting. With a header, it is JSON."""
        number = self._lines + len(headers) + 1
        bad_lines = self._bad_lines
        is_object = header is not None and line.startswith(b"{")
        text = line if is_object else self._object(line, number)
        if text is None:
            header = None
        else:
            if header is None:
                with suppress(ValueError):  # A number too large to hold, in a field of the header.
                    header = self._header(text) if self._reads_headers else text
            if self._explain(text, number) and header is not None:
                headers.append(header)
                return
            self._events += 1
        self._flush(headers)
        self._lines += 1
        if not self._reads_headers:
            return
        if header is not None:
            self._note_kinds([header])
        if text is not None or self._bad_lines > bad_lines:
            self._order.lose(header)

    def _explain(self, text: bytes, number: int) -> bool:
        """Report the faults of an event, and tell whether it is valid all the same."""
        if (
            len(text) > MAX_EXPLAINED_CONTAINERS
            and syntax.brackets(text) > MAX_EXPLAINED_CONTAINERS
        ):
            is_valid = self._compiled.is_valid(text)
            if not is_valid:
                message = "the event is invalid, and has too many objects and arrays to say where"
                self._findings.add("schema", number, message)
            return is_valid

        event = syntax.parse(text)
        faults = self._compiled.faults(text, event)
        kind = self._catalog.kind_of(self._envelope, event) if self._shows_kinds else None
        shown = kind if kind is None or kind in self._catalog.kinds or is_name(kind) else None
        is_valid = True
        for fault in faults:
            is_valid &= not fault.is_error
            severity: Severity = "error" if fault.is_error else "note"
            group = self._group(fault, shown)
            if self._findings.wants(fault.rule, group, severity):
                self._findings.add(
                    fault.rule,
                    number,
                    fault.message,
                    group=group,
                    kind=shown,
                    pointer=fault.pointer,
                    severity=severity,
                )
        if is_valid and self._learner and not self._findings.omitted["note"]:
            drift = self._learner.learn(faults)
            if drift:
                self._are_clean = self._compiled.are_clean_with(drift)
        return is_valid

    def _group(self, fault: Fault, kind: str | None) -> tuple[Any, ...]:
        """Return what repeats of a fault share. One in the envelope is the same for all kinds."""
        names = [step for step in fault.steps if type(step) is str]
        if payload := self._envelope.payload:
            in_envelope = tuple(names[: -len(payload) - 1 : -1]) != payload
        else:
            in_envelope = bool(names) and names[-1] in self._envelope.record.fields
        name = None if fault.name is None else quote(fault.name)
        return (None if in_envelope else kind, fault.problem, name, *names)
