"""Shows an edit as a diff."""

from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from runwire.agents.facts import FileEdit

_CONTEXT = 3
_MAX_COMPARED = 250_000
"""Pairs of lines. Matching more takes too long, so all of them show as changed."""
_STYLES = {"+": "add", "-": "remove", "@": "hunk"}


class Diff(NamedTuple):
    """What one call did to one file."""

    path: str
    stretches: list[tuple[str, str]]
    """Lines that have one style, with that style. Empty where the stream only names the file."""
    added: int = 0
    removed: int = 0
    is_applied: bool = False


def diff(edit: FileEdit, path: str) -> Diff:
    lines = _lines(edit.diff) if edit.diff is not None else _compared(edit.old, edit.new)
    styles = [_STYLES.get(line[:1], "same") for line in lines]
    if edit.diff is not None:
        hunk = styles.index("hunk") if "hunk" in styles else 0
        if hunk >= 2 and lines[hunk - 2].startswith("--- ") and lines[hunk - 1].startswith("+++ "):
            lines, styles = lines[hunk:], styles[hunk:]  # The header only names the file again.
    by_style = groupby(zip(styles, lines, strict=True), key=lambda pair: pair[0])
    stretches = [(style, "\n".join(line for _, line in pairs)) for style, pairs in by_style]
    return Diff(path, stretches, styles.count("add"), styles.count("remove"), edit.is_applied)


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _compared(before: str, after: str) -> list[str]:
    old, new = _lines(before), _lines(after)
    if before and after and before.endswith("\n") != after.endswith("\n"):
        old, new = before.split("\n"), after.split("\n")
    head = _alike(old, new)
    tail = _alike(old[head:][::-1], new[head:][::-1])
    start, end = max(0, head - _CONTEXT), max(0, tail - _CONTEXT)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if len(old) * len(new) > _MAX_COMPARED:
        return [*(f"-{line}" for line in old), *(f"+{line}" for line in new)]
    lines: list[str] = []
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT):
        if lines:
            lines.append("@@")
        for change, old_from, old_to, new_from, new_to in group:
            if change == "equal":
                lines += (f" {line}" for line in old[old_from:old_to])
            else:
                lines += (f"-{line}" for line in old[old_from:old_to])
                lines += (f"+{line}" for line in new[new_from:new_to])
    return lines


def _alike(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(old), len(new)))
