"""How figures and a stream's text read, in a table, in the live view and on the page."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat
from operator import attrgetter
from typing import TYPE_CHECKING

from runwire.text.wording import shorten

if TYPE_CHECKING:
    from runwire.agents.usage.results import Figures

_SECOND, _MINUTE, _HOUR = 1e3, 60e3, 3600e3
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")


def figure(figures: Figures, name: str) -> str:
    """Write a figure with `~` before an estimate, and `+` after a lower bound."""
    return _figure(name, getattr(figures, name), figures.estimated, figures.lower_bound)


def column(rows: Sequence[Figures], name: str) -> list[str]:
    """Write one figure of each."""
    members = (map(attrgetter(each), rows) for each in (name, "estimated", "lower_bound"))
    return list(map(_figure, repeat(name), *members))


@lru_cache(maxsize=256, typed=True)  # Most cells of a long table recur.
def _figure(
    name: str, value: float | None, estimated: tuple[str, ...], lower_bound: tuple[str, ...]
) -> str:
    if value is None:
        return "-"
    if name == "duration_ms":
        text = duration(value)
    elif name == "cost_usd":
        text = dollars(value)
    else:
        text = f"{value:,}" if value < 1e8 else f"{value / 1e6:,.0f}M"
    before = "~" if name in estimated else ""
    after = "+" if name in lower_bound else ""
    return before + text + after


def duration(ms: float) -> str:
    if ms < 2 * _MINUTE:
        return f"{ms / _SECOND:,.1f}s"
    if ms < 2 * _HOUR:
        return f"{ms / _MINUTE:,.1f}m"
    return f"{ms / _HOUR:,.1f}h"


def brief_duration(ms: float | None) -> str:
    if ms is None:
        return ""
    return f"{ms:.0f}ms" if ms < 999.5 else duration(ms)


def dollars(amount: float) -> str:
    return f"${amount:,.{4 if amount < 100 else 2}f}"


def without_colours(text: str) -> str:
    return _COLOUR.sub("", text) if "\x1b" in text else text


def one_line(text: str, width: int) -> str:
    """A path keeps its end, which tells the most."""
    line = " ".join(without_colours(text.lstrip()[: 8 * width]).split())
    is_path = len(line) > width and "/" in line and " " not in line
    return f"...{line[3 - width :]}" if is_path else shorten(line, width)
