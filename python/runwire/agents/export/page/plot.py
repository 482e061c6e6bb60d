"""Plots the cost of each request, and how large its context was."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from runwire.agents.export.page.transcript import TranscriptRow
from runwire.agents.trace.spans import Notice, Reply

WIDTH, HEIGHT = 1000, 100
_MAX_COLUMNS = 125


class Column(NamedTuple):
    """Its shapes are SVG paths."""

    shape: str
    pale_shape: str
    is_subagent: bool
    link: str
    title: str


class PlotMarker(NamedTuple):
    """A compaction or a retry. `x` is in percent of the width."""

    x: float
    kind: str
    link: str


class Plot(NamedTuple):
    columns: list[Column]
    marks: list[PlotMarker]
    requests: int
    peak: str


class _Value(NamedTuple):
    """What is plotted for one request."""

    row: TranscriptRow
    amount: float
    label: str
    pale_amount: float = 0
    remark: str = ""


def plots(rows: Sequence[TranscriptRow]) -> tuple[Plot | None, Plot | None]:
    """Return that of the costs, and that of the sizes."""
    costs: list[_Value] = []
    sizes: list[_Value] = []
    notices: list[tuple[int, str, str]] = []
    for row in sorted(rows, key=lambda row: row.span.first):
        if isinstance(span := row.span, Reply) and span.request:
            input, cached = span.request.input, min(span.request.cached, span.request.input)
            costs.append(_Value(row, row.cost or 0, row.shown_cost or "no price"))
            sizes.append(_Value(row, input, f"{input:,} tokens", cached, f", {cached:,} cached"))
        elif isinstance(span, Notice) and span.kind in ("compaction", "retry"):
            notices.append((len(sizes), span.kind, row.id))
    return _plot(costs, []), _plot(sizes, notices)


def _plot(values: list[_Value], notices: list[tuple[int, str, str]]) -> Plot | None:
    """Of many requests, each column shows the largest of its share."""
    peak = max(values, key=lambda value: value.amount, default=None)
    if not (peak and peak.amount):
        return None
    share = math.ceil(len(values) / _MAX_COLUMNS)
    pitch = WIDTH / max(len(values), 8)
    columns = []
    for start in range(0, len(values), share):
        among = values[start : start + share]
        value, width = max(among, key=lambda value: value.amount), pitch * len(among)
        base = f"M{start * pitch + width * 0.1:.1f} {HEIGHT}h{width * 0.8:.1f}"
        height = max(1, HEIGHT * value.amount / peak.amount)
        pale_height = HEIGHT * value.pale_amount / peak.amount
        columns.append(
            Column(
                f"{base}v-{height:.1f}h-{width * 0.8:.1f}z",
                f"{base}v-{pale_height:.1f}h-{width * 0.8:.1f}z" if pale_height else "",
                value.row.depth > 0,
                value.row.id,
                f"Step {value.row.number}: {value.label}{value.remark}",
            )
        )
    marks = {
        (before // share, kind): PlotMarker(round(before * pitch / WIDTH * 100, 2), kind, link)
        for before, kind, link in reversed(notices)
    }
    return Plot(columns, list(marks.values()), len(values), peak.label)
