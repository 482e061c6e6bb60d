"""Holds server-sent events to the `framing` of their catalog: names, blank lines, the sentinel."""

from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import Any

from runwire.catalog import Envelope
from runwire.catalog.rules import Severity
from runwire.catalog.server_framing import DEFAULT_NAME, Framing
from runwire.input.items import FramingFault, Sentinel
from runwire.text.names import is_name
from runwire.text.quoting import quote
from runwire.validation.findings import Collector
from runwire.validation.options import Options

_stated_kind = attrgetter("kind")


class FramingChecker:
    """Is told of one format's events, in the order of the stream."""

    def __init__(
        self,
        envelope: Envelope,
        framing: Framing,
        findings: Collector,
        kind_of: Callable[[Any], Any],
        *,
        keys: Mapping[str, str],
        options: Options,
    ) -> None:
        """`kind_of` gives the kind of a header, with the part that splits it.

        `keys` has the kinds that a member tells, each with that member.
        """
        self._keys = keys
        self._envelope, self._framing = envelope, framing
        self._findings, self._kind_of = findings, kind_of
        # A scope that names the sentinel says where it belongs.
        is_placed = envelope.rules.names_sentinel
        is_whole_stream = not options.events_only
        self._is_one_response = options.one_response
        self._places_sentinel = is_whole_stream and bool(framing.sentinel) and not is_placed
        self._follows_sentinel = False
        self._latest_line = 0
        """That of the latest server-sent event, unless the sentinel has come since."""
        self._latest_header: Any = None
        self._is_past_sentinel = False
        """No event has come since the sentinel, so a client has stopped reading."""
        self._first_line = 0
        self._spaced_line: int | None = 0
        """That of the latest event, while all are plain lines with a blank one between."""

    def take(self, headers: list[Any], lines: Sequence[int], names: Sequence[bytes] | None) -> None:
        """Take one or more events. They have no `names` if they were not server-sent."""
        if not self._first_line:
            self._first_line = lines[0]
            if names is None and self._is_one_response:
                self._refuse_form('the response has no "data:" before its events')
        if names is not None:
            self._spaced_line = None
        elif self._spaced_line is not None:
            self._follow_spacing(lines)
        self._latest_header, self._is_past_sentinel = headers[-1], False
        if self._follows_sentinel or (names is None and self._latest_line):
            self._check_first(headers[0], lines[0])
        self._follows_sentinel = False
        self._latest_line = 0 if names is None else lines[-1]
        if names is None or self._framing.naming in ("any", "kind"):
            return
        # Many events have few different pairs of name and kind, and mostly all are right.
        pairs = set(zip(names, map(_stated_kind, headers), strict=True))
        if not all(self._fits(name, kind) for name, kind in pairs):
            for header, line, name in zip(headers, lines, names, strict=True):
                self._check_name(name, header, line)

    def take_sentinel(self, sentinel: Sentinel) -> None:
        self._follows_sentinel, self._latest_line = self._places_sentinel, 0
        self._is_past_sentinel = self._framing.sentinel is not None
        naming, expected = self._framing.naming, self._framing.sentinel_name
        if sentinel.name is None or naming == "any":
            return
        name = sentinel.name.decode(errors="replace")
        if name in ("", DEFAULT_NAME):
            if expected not in (None, DEFAULT_NAME) and naming != "optional":
                message = f'the sentinel has no name: expected "event: {expected}"'
                self._add("missing-name", sentinel.line, message)
        elif name != expected and (expected or naming == "required"):
            message = f"the sentinel has the name {quote(name)}: expected "
            message += f'"{expected}"' if expected else "none, as a client would parse it as JSON"
            self._add("wrong-name", sentinel.line, message)

    def lose(self) -> None:
        """A bad line may have been the start of another stream."""
        self._follows_sentinel, self._spaced_line = False, None

    def take_form(self) -> None:
        """The events are not plain lines."""
        self._spaced_line = None

    def take_next_run(self, line: int) -> None:
        """A file of server-sent events can hold several responses, but a response has one run."""
        severity = self._framing.severities.get("second-run")
        if severity and self._is_one_response and self._latest_line:
            message = "another run begins here, which one response cannot have"
            self._findings.add("second-run", line, message, severity=severity)

    def take_fault(self, fault: FramingFault, *, is_live: bool) -> bool:
        """Report a fault, and tell whether it is an error. A live stream was never saved."""
        severity = self._framing.severities.get(fault.rule)
        if not severity or (fault.rule == "bad-keepalive" and self._is_past_sentinel):
            return False
        if fault.rule == "byte-order-mark" and not self._is_one_response:  # An editor may add one.
            return False
        if severity == "error" and fault.may_be_from_saving:
            header = self._latest_header
            is_loss = is_live and (header is None or not self._says_nothing(header))
            severity = "error" if is_loss else "warning"
        rule, message = fault.rule, fault.message
        self._findings.add(rule, fault.line, message, group=message, severity=severity)
        return severity == "error" and not self._findings.ignored.covers(rule, "")

    def finish(self) -> None:
        if self._spaced_line and self._spaced_line > self._first_line and not self._is_one_response:
            message = 'a blank line follows each event, but none has "data:"'
            self._refuse_form(message, "warning")
        if self._places_sentinel and self._latest_line:
            message = f'the stream does not end with "data: {self._framing.sentinel}"'
            self._add("missing-sentinel", self._latest_line, message)

    def _follow_spacing(self, lines: Sequence[int]) -> None:
        first = self._spaced_line + 2 if self._spaced_line else lines[0]
        is_spaced = list(lines) == list(range(first, first + 2 * len(lines), 2))
        self._spaced_line = lines[-1] if is_spaced else None

    def _refuse_form(self, cause: str, severity: Severity = "error") -> None:
        message = f"{cause}, so a client sees no event"
        self._findings.add("not-server-sent", self._first_line, message, severity=severity)

    def _says_nothing(self, header: Any) -> bool:
        """Tell whether a client loses nothing with an event: a keep-alive, or an unknown kind."""
        kind, keepalives = self._kind_of(header), self._framing.keepalives
        if keepalives and kind in keepalives.names:
            return True
        if not (isinstance(kind, str) and self._envelope.rules.lists_all_kinds):
            return False
        return kind not in self._envelope.kinds and header.kind not in self._envelope.splits

    def _is_skipped_keepalive(self, name: bytes, header: Any) -> bool:
        if (keepalives := self._framing.keepalives) is None:
            return False
        text = name.decode(errors="replace")
        is_skipped = text in keepalives.names if name else keepalives.may_be_unnamed
        return is_skipped and self._says_nothing(header)

    def _check_first(self, header: Any, line: int) -> None:
        """A file can hold several responses, so the start of a run begins a stream of its own."""
        kind = self._kind_of(header)
        if kind in self._envelope.rules.starts:
            return
        if self._follows_sentinel:
            message = "the event follows the sentinel, where a client stops reading"
            self._add("after-sentinel", line, message, kind)
        else:
            self._add("stray-line", line, 'the event has no "data:", so a client drops it', kind)

    def _fits(self, name: bytes, kind: object) -> bool:
        text = name.decode(errors="replace") or DEFAULT_NAME
        may_be_unnamed = self._framing.naming == "optional"
        return (
            text == kind or not isinstance(kind, str) or (may_be_unnamed and text == DEFAULT_NAME)
        )

    def _check_name(self, name: bytes, header: Any, line: int) -> None:
        kind = self._kind_of(header)
        if self._fits(name, header.kind) or self._fits(name, kind):
            return
        # An event that states no kind may go by the member that tells it, such as `error`.
        stated = self._keys.get(header.kind, header.kind)
        if self._fits(name, stated) or self._is_skipped_keepalive(name, header):
            return
        expected = f'"{stated}"' if kind in self._envelope.kinds else quote(stated)
        if name:
            shown = quote(name.decode(errors="replace"))
            self._add("wrong-name", line, f'"event:" says {shown}: expected {expected}', kind)
        else:
            self._add("missing-name", line, f'there is no "event:" line: expected {expected}', kind)

    def _add(self, rule: str, line: int, message: str, kind: object = None) -> None:
        is_shown = isinstance(kind, str) and (kind in self._envelope.kinds or is_name(kind))
        if severity := self._framing.severities.get(rule):
            shown = str(kind) if is_shown else None
            self._findings.add(rule, line, message, kind=shown, severity=severity)
