"""Follows the sequence numbers of runs, and tells a late event from a lost one."""

from collections import deque
from collections.abc import Callable

from msgspec import Struct

from runwire.validation.runs import Run
from runwire.wording import quote

REORDER_WINDOW = 256
"""A skipped number that turns up within this many lines was late, not lost."""


class _Gap(Struct):
    run: Run
    line: int
    kind: str
    missing: set[int]
    latest_filled: int = -1


class Numbering:
    def __init__(self, report: Callable[[str, int, str, str], None], *, has_gaps: bool) -> None:
        """`report` takes a rule, a line, a kind and a message. With `has_gaps`, gaps are normal."""
        self._report = report
        self._has_gaps = has_gaps
        self._gaps: deque[_Gap] = deque()

    def take(self, run: Run, number: int, line: int, kind: str, *, follows_loss: bool) -> None:
        expected = run.next
        is_first = expected == 1 and not run.highest
        if number < expected and not is_first:
            self._take_fallen(run, number, line, kind)
            return
        run.next = number + 1
        if self._has_gaps or number <= expected or number == run.highest + 1:
            return
        run.lapsed = True
        if follows_loss:
            return
        if number - expected > REORDER_WINDOW:
            self._report_gap(line, kind, expected, number - 1)
        else:
            self._gaps.append(_Gap(run, line, kind, set(range(expected, number))))

    def settle(self, line: int | None = None) -> None:
        """Report the gaps that, at this line or at the end, no late event can fill any more."""
        while self._gaps and (line is None or self._gaps[0].line < line - REORDER_WINDOW):
            gap = self._gaps.popleft()
            if gap.missing:
                self._report_gap(gap.line, gap.kind, min(gap.missing), max(gap.missing))

    def _take_fallen(self, run: Run, number: int, line: int, kind: str) -> None:
        run.lapsed = True
        message = f"{quote(number)} follows {quote(run.next - 1)}"
        self.settle(line)
        gap = next((g for g in self._gaps if g.run is run and number in g.missing), None)
        if gap is None:  # The count went back: follow it, or every later line would fail.
            run.highest, run.next = max(run.highest, run.next - 1), number + 1
        else:
            gap.missing.remove(number)
            continues_late_ones, gap.latest_filled = gap.latest_filled == number - 1, number
            if continues_late_ones:
                return
        self._report("sequence-order", line, kind, message)

    def _report_gap(self, line: int, kind: str, first: int, last: int) -> None:
        missing = f"{quote(first)} is" if first == last else f"{quote(first)} to {quote(last)} are"
        self._report("sequence-gap", line, kind, f"{missing} missing")
