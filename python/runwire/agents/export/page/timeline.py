"""Lays a run's requests, calls, failures and sub-agents out in lanes."""

from bisect import bisect_left
from collections.abc import Mapping
from typing import NamedTuple

from runwire.agents.trace.clock import MILLISECOND, Interval, intervals
from runwire.agents.trace.spans import Agent, Call, Notice, Reply, Span
from runwire.agents.trace.traced_runs import TracedRun
from runwire.agents.usage import display
from runwire.text.wording import counted

WIDTH = 1000
_NARROWEST = 2
_LONG_PAUSE = 120_000 * MILLISECOND
_PAUSE_WIDTH = 0.01


class Bar(NamedTuple):
    x: float
    width: float
    style: str
    link: str
    title: str


class Lane(NamedTuple):
    name: str
    depth: int
    link: str | None
    bars: list[Bar]


class Timeline(NamedTuple):
    lanes: list[Lane]
    pauses: list[tuple[float, str]]
    """Where time in which nothing happened is left out, and how much."""
    length: str | None
    """None where it shows order only."""
    has_made_up_times: bool


def timeline(traced: TracedRun, links: Mapping[Span, str]) -> Timeline | None:
    tree = traced.tree
    spans = [span for _, span in tree.root.walk()]
    drawn: list[Span] = [span for span in spans if _is_drawn(span)]
    if not drawn:
        return None
    if tree.has_times:
        placed = intervals(tree, 0, traced.summary.duration_ms)
    else:
        placed = {span: Interval(span.first, span.last + 1, True) for span in drawn}
    axis = _Axis([placed[span] for span in drawn])

    def bars(agent: Agent, *kinds: type) -> list[Bar]:
        steps = [step for step in agent.steps if type(step) in kinds and _is_drawn(step)]
        return _bars([(step, placed[step]) for step in steps], axis, links)

    lanes = [Lane("Model", 0, None, bars(tree.root, Reply, Notice))]
    lanes.append(Lane("Tools", 0, None, bars(tree.root, Call)))
    for agent in (span for span in spans if isinstance(span, Agent)):
        lanes.append(Lane(agent.name, agent.depth, links[agent], bars(agent, Reply, Call, Notice)))
    return Timeline(
        [lane for lane in lanes if lane.bars],
        [(axis.x(start), _took(end - start)) for start, end in axis.pauses],
        _took(axis.end - axis.start) if tree.has_times else None,
        any(placed[span].is_made_up for span in drawn),
    )


def _is_drawn(span: Span) -> bool:
    return isinstance(span, Reply | Call) or (isinstance(span, Notice) and span.has_failed)


class _Axis:
    """A session can rest for days, which would leave its work too thin to see."""

    def __init__(self, busy: list[Interval]) -> None:
        times = sorted((each.start, each.end) for each in busy)
        self.start = self.end = times[0][0]
        self.pauses: list[tuple[int, int]] = []
        for start, end in times:
            if start - self.end > _LONG_PAUSE:
                self.pauses.append((self.end, start))
            self.end = max(self.end, end)
        working = self.end - self.start - sum(end - start for start, end in self.pauses)
        kept = min(_LONG_PAUSE, max(1, working * min(_PAUSE_WIDTH, 1 / (len(self.pauses) + 1))))
        self._skipped = [0.0]
        for start, end in self.pauses:
            self._skipped.append(self._skipped[-1] + end - start - kept)
        self._length = max(1, working + kept * len(self.pauses))

    def x(self, time: int) -> float:
        skipped = self._skipped[bisect_left(self.pauses, time, key=lambda pause: pause[0])]
        return round((time - self.start - skipped) / self._length * (WIDTH - _NARROWEST), 1)


def _bars(steps: list[tuple[Span, Interval]], axis: _Axis, links: Mapping[Span, str]) -> list[Bar]:
    """Steps that would be drawn on top of each other become one bar. Failures are drawn last."""
    cells: dict[tuple[bool, float, float], list[tuple[Span, float, float]]] = {}
    for step, when in steps:
        left, right = axis.x(when.start), axis.x(when.end)
        cell = (step.has_failed, left // _NARROWEST, (right - left) // _NARROWEST)
        cells.setdefault(cell, []).append((step, left, max(_NARROWEST, round(right - left, 1))))
    bars = []
    for cell in sorted(cells, key=lambda cell: (cell[0], -cell[2])):
        (step, left, width), *others = cells[cell]
        style = "failed" if step.has_failed else type(step).__name__.lower()
        more = f", and {counted(len(others), 'more step')}" if others else ""
        bars.append(Bar(left, width, style, links[step], _title(step) + more))
    return bars


def _title(step: Span) -> str:
    if isinstance(step, Notice):
        return display.one_line(f"{step.kind}: {step.text}", 80)
    what = f"{step.name} {step.gist[:200]}" if isinstance(step, Call) else "Request"
    return f"{display.one_line(what, 80)} {display.brief_duration(step.duration_ms)}".strip()


def _took(nanoseconds: int) -> str:
    return display.brief_duration(nanoseconds / MILLISECOND)
