"""Checks one stream. It does no I/O: it is fed what the stream yields, and told when that ends."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from runwire.input import logs
from runwire.input.detection import Router
from runwire.input.formats import Format
from runwire.input.forms import SERVER_SENT
from runwire.input.framing import Item
from runwire.input.items import (
    BadRecord,
    DecodedBlock,
    Form,
    FramingFault,
    Lines,
    Pause,
    Sentinel,
    by_channel,
)
from runwire.text.wording import suggestion
from runwire.validation.findings import Collector, Finding, Report
from runwire.validation.format_checker import FormatChecker
from runwire.validation.options import Options

if TYPE_CHECKING:
    from runwire.validation.lookahead import Lookahead


class StreamChecker:
    """Checks one stream, with a `FormatChecker` for each format in it."""

    def __init__(
        self,
        path: str,
        router: Router | None,
        options: Options,
        on_finding: Callable[[Finding], None] | None = None,
        *,
        is_live: bool = False,
    ) -> None:
        """Without a router there is no format, and lines can only be checked to be JSON.

        `is_live` says that the bytes come as they were sent, and were never saved.
        """
        self._is_live = is_live or options.one_response
        self._path, self._router, self._options = path, router, options
        self._findings = Collector(
            path, ignore=options.ignore, every=options.every_occurrence, on_finding=on_finding
        )
        self._required = dict.fromkeys(options.require)
        self._formats: dict[Format, FormatChecker] = {}
        self._unchecked = self._last_line = 0
        if router:
            self._checker(router.format)

    @property
    def all_ended(self) -> bool:
        """Whether there are runs, and each has ended."""
        orders = [each.order for each in self._formats.values() if each.events]
        return bool(orders) and all(order.all_ended for order in orders)

    @property
    def all_complete(self) -> bool:
        """Whether there are runs, and each may stop where it is."""
        orders = [each.order for each in self._formats.values() if each.events]
        return bool(orders) and all(order.all_complete for order in orders)

    def fast_path(self, block: bytes, lookahead: "Lookahead | None" = None) -> list[Any] | None:
        if self._router is None:
            return None
        format = self._router.format
        is_known_clean = bool(lookahead and lookahead.is_clean(format, block))
        return self._checker(format).headers_if_clean(block, is_known_clean)

    def feed(self, item: Item | DecodedBlock) -> None:
        match item:
            case DecodedBlock() if self._router:
                self._last_line = item.numbers[-1]
                for channel, start, end in by_channel(item.channels, len(item.values)):
                    checker = self._checker(self._router.format)
                    checker.order.channel = channel
                    names = item.names and item.names[start:end]
                    checker.take(item.values[start:end], item.numbers[start:end], names)
            case Lines():
                self._last_line = item.numbers[-1]
                self._lines(item)
            case BadRecord():
                self._last_line = max(self._last_line, item.line)
                message = item.message + item.detail
                self._findings.add(item.rule, item.line, message, group=item.message)
                if not item.is_noise:
                    for each in self._formats.values():
                        each.lose()
            case Sentinel() if self._router:
                self._checker(self._router.format).take_sentinel(item)
                if self._router.format.envelope.rules.names_sentinel:
                    self._last_line = item.line
            case FramingFault() if self._router:
                self._checker(self._router.format).take_fault(item, is_live=self._is_live)
            case Form():
                self._form(item)
            case Pause():
                for each in self._formats.values():
                    each.order.pause()

    def demand_end(self) -> None:
        """Report the runs that have not ended, whatever their catalog makes of that."""
        lines = [line for each in self._formats.values() for line in each.order.unended_lines()]
        for line in sorted(lines) or [self._last_line or 1]:
            message = f"following stopped before {'the' if lines else 'any'} run ended"
            self._findings.add("missing-end", line, message, severity="error")

    def interrupt(self) -> None:
        """Stop in the middle of a live stream, whose runs may well go on."""
        for each in self._formats.values():
            each.order.interrupt()
        self._check_kinds()

    def finish(self) -> None:
        # A session's log is empty when it has just begun.
        if not self._last_line and not logs.catalog_of(self._path):
            self._findings.add("empty-stream", 1, "the stream is empty")
        for each in self._formats.values():
            each.order.finish()
            if each.framing:
                each.framing.finish()
        self._check_kinds()

    def report(self) -> Report:
        first = next(iter(self._formats), None)
        return Report(
            self._path,
            first and first.catalog.name,
            first and first.envelope.name,
            self._unchecked + sum(each.events for each in self._formats.values()),
            self._findings.findings(),
            dict(self._findings.omitted),
            tuple(dict.fromkeys(format.catalog.name for format in self._formats)),
        )

    def _form(self, form: Form) -> None:
        """A catalog's document may be indented, and a framing expects server-sent events."""
        if self._router:
            catalog, envelope = self._router.format
            if framing := self._checker(self._router.format).framing:
                framing.take_form()
            if (framing and form.name == SERVER_SENT) or envelope.name in catalog.documents:
                return
        self._findings.add("other-form", form.line, f"read as {form.name}")

    def _checker(self, format: Format) -> FormatChecker:
        if format not in self._formats:
            checker = FormatChecker(format, self._options, self._findings, self._required)
            self._formats[format] = checker
        return self._formats[format]

    def _lines(self, lines: Lines) -> None:
        for index in lines.originals:
            message = "a string holds half a surrogate pair, perhaps a cut emoji"
            self._findings.add("lone-surrogate", lines.numbers[index], message)
        router = self._router
        if router is None:
            self._unchecked += len(lines.texts)
            return

        def is_own(text: bytes) -> bool:
            return router.format == router.route(text)

        for channel, start, end in by_channel(lines.channels, len(lines.texts)):
            texts, numbers, done = lines.texts[start:end], lines.numbers[start:end], 0
            names = lines.names and lines.names[start:end]
            while done < len(texts):
                checker = self._checker(router.format)
                checker.order.channel = channel
                done = checker.check(texts, numbers, names, done, is_own)

    def _check_kinds(self) -> None:
        for (catalog, _), each in self._formats.items():
            if each.lacks_known_kind and each.events > each.refused_kinds:
                message = f'no event has a kind that "{catalog.name}" knows'
                self._findings.add("no-known-kinds", 1, message)
        known = {kind for catalog, _ in self._formats for kind in catalog.kinds}
        if not self._formats:
            return
        for kind in self._required:
            message = f'no "{kind}" event occurs{"" if kind in known else suggestion(kind, known)}'
            self._findings.add("missing-kind", self._last_line or 1, message, group=kind, kind=kind)
