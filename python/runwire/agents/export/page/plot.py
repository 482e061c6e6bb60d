"""Plots how large the context was at each request."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from runwire.agents.trace.spans import Agent, Notice, Reply, Span

WIDTH, HEIGHT = 1000, 100
_MAX_COLUMNS = 250


class Column(NamedTuple):
    x: float
    width: float
    height: float
    cached_height: float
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
    peak: int


def plot(root: Agent, links: Mapping[Span, str]) -> Plot | None:
    """Of many requests, each column shows the largest of its share."""
    sizes: list[tuple[int, int, bool, Span]] = []
    notices: list[tuple[int, Notice]] = []
    for agent, span in sorted(root.walk(), key=lambda pair: pair[1].first):
        if isinstance(span, Reply) and span.request and span.request.input:
            sizes.append((span.request.input, span.request.cached, agent is not root, span))
        elif isinstance(span, Notice) and span.kind in ("compaction", "retry"):
            notices.append((len(sizes), span))
    if not sizes:
        return None
    peak = max(size[0] for size in sizes)
    share = math.ceil(len(sizes) / _MAX_COLUMNS)
    pitch = WIDTH / max(len(sizes), 8)
    columns = []
    for start in range(0, len(sizes), share):
        among = range(start, min(len(sizes), start + share))
        index = max(among, key=lambda each: sizes[each][0])
        input, cached, is_subagent, span = sizes[index]
        width = pitch * len(among)
        columns.append(
            Column(
                round(start * pitch + width * 0.1, 1),
                round(width * 0.8, 1),
                round(max(1, HEIGHT * input / peak), 1),
                round(HEIGHT * min(cached, input) / peak, 1),
                is_subagent,
                links[span],
                f"Request {index + 1:,}: {input:,} tokens, {cached:,} of them cached",
            )
        )
    marks = {
        (before // share, notice.kind): PlotMarker(
            round(before * pitch / WIDTH * 100, 2), notice.kind, links[notice]
        )
        for before, notice in reversed(notices)
    }
    return Plot(columns, list(marks.values()), len(sizes), peak)
