"""Applies the stream rules to the headers of events, run by run."""

from collections.abc import Hashable, Sequence
from typing import Any

from runwire import pointers
from runwire.catalog.catalog import run_id
from runwire.catalog.rules import Pair, Selector, Severities
from runwire.input.run_index import RunIndex
from runwire.text.names import is_name
from runwire.text.quoting import quote
from runwire.text.wording import listed
from runwire.validation.findings import Collector
from runwire.validation.order.numbering import Numbering
from runwire.validation.order.runs import RunState
from runwire.validation.order.steps import StepTables

Key = tuple[Any, ...]


class OrderChecker:
    """Applies the stream rules to the headers of one format's events."""

    def __init__(self, tables: StepTables, findings: Collector) -> None:
        self._tables = tables
        self._rules = rules = tables.rules
        self._findings = findings
        self.channel: Hashable = None
        """That of the events which come next."""
        self._index: RunIndex[RunState] = RunIndex()
        self._losses = 0
        has_gaps = not rules.sequence or "sequence-gap" not in rules.sequence.severities
        self._numbering = Numbering(self._report_number, has_gaps=has_gaps)

    def feed(self, headers: list[Any], lines: Sequence[int]) -> None:
        """Take one or more events, with their lines. This loop is the hot path."""
        run = self._enter(headers[0], latest := lines[0])
        stated = headers[0].run
        numbers_all = self._tables.numbers_all
        for line, header in zip(lines, headers, strict=False):
            if header.run != stated and header.run is not None:
                run.line = latest
                run = self._enter(header, line)
                stated = header.run
            if numbers_all:
                if header.number == run.next:
                    run.next += 1
                else:
                    self.renumber(run, header, line)
            if step := run.steps.get(header.kind):
                step(self, run, header, line)
            latest = line
        run.line = line

    def lose(self, header: Any = None) -> None:
        """Take note of a bad line. Of its header, if it has one, only an end is believed."""
        self._losses += 1
        is_end = header is not None and self._tables.kind_of(header) in self._rules.lifecycle.end
        if is_end and (run := self._index.find(run_id(header.run), self.channel)):
            self.end(run)

    @property
    def all_ended(self) -> bool:
        runs = [run for run in self._index.runs if self._is_real(run)]
        return bool(runs) and all(run.ended for run in runs)

    def unended_lines(self) -> list[int]:
        """Return the latest line of each run that has not ended."""
        return [run.line for run in self._index.runs if not run.ended and self._is_real(run)]

    def pause(self) -> None:
        self._numbering.settle(lambda run: run.ended)

    def interrupt(self) -> None:
        self._numbering.settle(lambda run: True)

    def finish(self) -> None:
        self.interrupt()
        life = self._rules.lifecycle
        unclosed = []
        for run in sorted(self._index.runs, key=lambda run: run.line):
            if run.losses != self._losses:
                continue  # Whatever is missing may have been on a bad line.
            if life.end and not run.ended:
                if self._is_real(run):
                    message = f"the run has no end: expected {listed(life.end)}"
                    self._report(life.severities, "missing-end", run.line, None, message)
            elif not run.may_lack_events:
                unclosed += [(*o, key[0]) for key, openings in run.open.items() for o in openings]
        for line, kind, index in sorted(unclosed):
            pair = self._rules.pairs[index]
            message = f"this {pair.name} is never closed"
            self._report(pair.severities, "unclosed", line, kind, message, group=index)

    # The step tables call the methods from here to `close`.

    def renumber(self, run: RunState, header: Any, line: int) -> None:
        if type(header.number) in (int, float):
            # Where only some kinds are numbered, the next of them can come long after a bad line.
            follows_loss = (
                run.after_loss == line if self._tables.numbers_all else run.may_lack_events
            )
            kind = self._tables.kind_of(header)
            self._numbering.take(run, int(header.number), line, kind, follows_loss=follows_loss)

    def count(self, run: RunState, index: int, value: Any, header: Any, line: int) -> None:
        if type(value) in (int, float):
            previous, run.counts[index] = run.counts.get(index, value), value
            if value < previous:
                counter, kind = self._rules.counters[index], self._tables.kind_of(header)
                message = f"falls from {quote(previous)} to {quote(value)}"
                self._report(
                    counter.severities, "sequence-order", line, kind, message, counter.pointer
                )

    def start(self, run: RunState, header: Any, line: int) -> None:
        if run.ended:
            run.counts.clear()
            if not self._tables.numbers_all:  # Nothing carries over, so earlier losses do no harm.
                if run.may_lack_events:
                    run.open.clear()
                run.may_lack_events = False
                self._numbering.restart(run)
        run.steps, run.ended = self._tables.during, False

    def end(self, run: RunState) -> None:
        run.steps, run.ended = self._tables.after, True
        for key in run.may_stay_open or ():
            run.open.pop(key, None)
        run.may_stay_open = None
        if not run.open:
            run.open.clear()  # Frees its table, so that ended runs cost little memory.

    def before_start(self, run: RunState, header: Any, line: int) -> None:
        if not run.may_lack_events:
            life, kind = self._rules.lifecycle, self._tables.kind_of(header)
            message = f"the run has not started: expected {listed(life.start)} first"
            self._report(life.severities, "missing-start", line, kind, message)
        run.steps, run.may_lack_events = self._tables.during, True

    def after_end(self, run: RunState, header: Any, line: int) -> None:
        if not run.may_lack_events:
            life, kind = self._rules.lifecycle, self._tables.kind_of(header)
            self._report(life.severities, "after-end", line, kind, "the run has ended")

    def open(self, run: RunState, key: Key, pair: Pair, selector: Selector, line: int) -> None:
        if pair.close and key in run.open:
            run.open[key].append((line, selector.kind))
        elif None not in key:
            run.open[key] = [(line, selector.kind)]
            if "unclosed" not in pair.severities:
                run.may_stay_open = run.may_stay_open or set()
                run.may_stay_open.add(key)

    def use(self, run: RunState, key: Key, pair: Pair, selector: Selector, line: int) -> None:
        """Take a use of something that is not open, and open it: one finding is enough."""
        if self._report_unopened(run, key, pair, selector, line):
            self.open(run, key, pair, selector, line)

    def close(self, run: RunState, key: Key, pair: Pair, selector: Selector, line: int) -> None:
        openings = run.open.get(key)
        if openings is None:
            self._report_unopened(run, key, pair, selector, line)
        elif len(openings) == 1:
            del run.open[key]
            if run.may_stay_open:
                run.may_stay_open.discard(key)
        else:
            openings.pop()

    def _enter(self, header: Any, line: int) -> RunState:
        id = run_id(header.run)
        if (run := self._index.find(id, self.channel)) is None:
            tables = self._tables
            run = self._index.add(RunState(id, tables.before), id, self.channel)
            is_start = tables.kind_of(header) in self._rules.lifecycle.start
            if header.number == 1 if tables.numbers_all else is_start:
                run.losses = self._losses
        if run.losses != self._losses:
            run.losses, run.may_lack_events, run.after_loss = self._losses, True, line
        self._index.hear(run, self.channel)
        return run

    def _is_real(self, run: RunState) -> bool:
        """Tell a run from odd lines beside one: they need no start, and have another id or none."""
        if run.steps is not self._tables.before or len(self._index) == 1:
            return True
        return run.id is not None and not self._rules.lifecycle.inside

    def _report_unopened(
        self, run: RunState, key: Key, pair: Pair, selector: Selector, line: int
    ) -> bool:
        if run.may_lack_events or run.ended or None in key or "unopened" not in pair.severities:
            return False
        openers = dict.fromkeys(s.kind for s in pair.open if s.kind != selector.kind)
        message = f"this {pair.name} is not open"
        if openers:
            message += f": expected {listed(openers)} first"
        pointer = selector.each or (selector.key[-1] if selector.key else "")
        self._report(pair.severities, "unopened", line, selector.kind, message, pointer, pair.name)
        return True

    def _report_number(self, rule: str, line: int, kind: str, message: str) -> None:
        if sequence := self._rules.sequence:
            pointer = pointers.join(sequence.field)
            self._report(sequence.severities, rule, line, kind, message, pointer)

    def _report(
        self,
        severities: Severities,
        rule: str,
        line: int,
        kind: str | None,
        message: str,
        pointer: str = "",
        group: Hashable = None,
    ) -> None:
        if severity := severities.get(rule):
            shown = kind if kind and is_name(kind) else None
            self._findings.add(
                rule,
                line,
                message,
                group=(pointer, group),
                kind=shown,
                pointer=pointer,
                severity=severity,
            )
