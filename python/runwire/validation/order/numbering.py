"""Follows the sequence numbers of runs, and tells a late event from a lost one.

Numbers that a run skips make a gap. An event that turns up inside it was late, however late, so
what is left of a gap is reported only when the run can get no more events.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from operator import attrgetter

from msgspec import Struct

from runwire.text.quoting import quote
from runwire.validation.order.runs import RunState


class _Gap(Struct, gc=False):
    line: int
    kind: str
    first: int
    last: int
    arrived: set[int] | None = None
    """Late numbers above `first`. That moves up instead, if they come in order."""

    def fill(self, number: int) -> None:
        self.arrived = self.arrived or set()
        self.arrived.add(number)
        while self.first in self.arrived:
            self.arrived.remove(self.first)
            self.first += 1

    def missing(self) -> Iterator[tuple[int, int]]:
        first = self.first
        for number in [*sorted(self.arrived or ()), self.last + 1]:
            if first < number:
                yield first, number - 1
            first = number + 1


class Numbering:
    """Finds gaps and falls in the sequence numbers of runs."""

    def __init__(
        self, report: Callable[[str, int, str, str], None], first: int, *, has_gaps: bool
    ) -> None:
        """`report` takes a rule, a line, a kind and a message. With `has_gaps`, gaps are normal."""
        self._report = report
        self._first = first
        self._has_gaps = has_gaps
        self._gaps: dict[RunState, list[_Gap]] = {}
        """In the order of their numbers."""

    def take(self, run: RunState, number: int, line: int, kind: str, *, follows_loss: bool) -> None:
        expected = run.next
        if number < expected and (expected != self._first or run.fallen):
            self._take_fallen(run, number, line, kind)
            return
        run.next = number + 1
        if number < expected:  # A count that starts below the first number.
            run.fallen = (number, run.next)
        elif number > expected and not self._has_gaps:
            run.may_lack_events = True
            if not follows_loss:
                self._gaps.setdefault(run, []).append(_Gap(line, kind, expected, number - 1))

    def settle(self, is_over: Callable[[RunState], bool]) -> None:
        """Report the gaps of the runs that are over."""
        self._report_gaps(
            [gap for run in [*filter(is_over, self._gaps)] for gap in self._gaps.pop(run)]
        )

    def restart(self, run: RunState) -> None:
        self._report_gaps(self._gaps.pop(run, []))
        run.next, run.fallen = self._first, None

    def _take_fallen(self, run: RunState, number: int, line: int, kind: str) -> None:
        run.may_lack_events = True
        gaps = self._gaps.get(run, [])
        index = bisect_right(gaps, number, key=attrgetter("first")) - 1
        if index >= 0 and number <= gaps[index].last:
            gaps[index].fill(number)
            if gaps[index].first > gaps[index].last:
                del gaps[index]
        # Events that count on from one that fell are the same fault.
        counts_on, run.fallen = run.fallen == (number - 1, run.next), (number, run.next)
        if not counts_on:
            message = f"{quote(number)} follows {quote(run.next - 1)}"
            self._report("sequence-order", line, kind, message)

    def _report_gaps(self, gaps: list[_Gap]) -> None:
        for gap in sorted(gaps, key=attrgetter("line")):
            for first, last in gap.missing():
                what = (
                    f"{quote(first)} is"
                    if first == last
                    else f"{quote(first)} to {quote(last)} are"
                )
                self._report("sequence-gap", gap.line, gap.kind, f"{what} missing")
