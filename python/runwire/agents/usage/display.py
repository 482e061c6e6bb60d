"""How figures and a stream's text read, in a table, in the live view and on the page."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from runwire.text.wording import shorten

if TYPE_CHECKING:
    from runwire.agents.usage.results import Figures

_SECOND, _MINUTE, _HOUR = 1e3, 60e3, 3600e3
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")


def figure(figures: Figures, name: str) -> str:
    """Write a figure with `~` before an estimate, and `+` after a lower bound."""
    value = getattr(figures, name)
    if value is None:
        return "-"
    if name == "duration_ms":
        text = duration(value)
    elif name == "cost_usd":
        text = dollars(value)
    else:
        text = f"{value:,}" if value < 1e8 else f"{value / 1e6:,.0f}M"
    before = "~" if name in figures.estimated else ""
    after = "+" if name in figures.lower_bound else ""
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
