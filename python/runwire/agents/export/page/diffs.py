"""Shows an edit as a diff."""

from collections import Counter
from collections.abc import Callable, Iterable
from difflib import SequenceMatcher
from itertools import groupby, pairwise
from typing import NamedTuple

from runwire.agents.facts import FileEdit

_CONTEXT = 3
_ALWAYS_COMPARED = 250_000
"""Texts with so few pairs of lines are matched whatever has changed."""
_MAX_EFFORT = 1_000_000
"""Matching longer texts with more changes takes too long, so all their lines show as changed."""
_STYLES = {"+": "add", "-": "remove", "@": "hunk"}


class Diff(NamedTuple):
    """What one call did to one file."""

    path: str
    stretches: list[tuple[str, str]]
    """Lines that have one style, with that style. Empty where the stream only names the file."""
    added: int = 0
    removed: int = 0
    is_applied: bool = False
    remark: str = ""
    """That the file was deleted or moved."""


def diffs(edits: Iterable[FileEdit], shown_path: Callable[[str], str]) -> tuple[Diff, ...]:
    """Return a diff for each file that a call's edits change."""
    by_file: dict[tuple[str, bool], Diff] = {}
    for edit in edits:
        for found in _diffs_of(edit, shown_path):
            earlier = by_file.setdefault((found.path, found.is_applied), found)
            if earlier is not found:
                by_file[found.path, found.is_applied] = _joined(earlier, found)
    return tuple(by_file.values())


def _diffs_of(edit: FileEdit, shown_path: Callable[[str], str]) -> list[Diff]:
    path = shown_path(edit.path)
    if not edit.moved_to:
        return [_diff(edit, path, "Deleted" if edit.is_deletion else "")]
    target = shown_path(edit.moved_to)
    left = Diff(path, [], is_applied=edit.is_applied, remark=f"Moved to {target}")
    return [left, _diff(edit, target, f"Moved from {path}")]


def _joined(earlier: Diff, later: Diff) -> Diff:
    earlier.stretches.extend([("hunk", "@@"), *later.stretches] if later.stretches else [])
    added, removed = earlier.added + later.added, earlier.removed + later.removed
    return earlier._replace(added=added, removed=removed, remark=later.remark)


def _diff(edit: FileEdit, path: str, remark: str) -> Diff:
    lines = _lines(edit.diff) if edit.diff is not None else _compared(edit.old, edit.new)
    styles = [_STYLES.get(line[:1], "same") for line in lines]
    if edit.diff is not None:
        hunk = styles.index("hunk") if "hunk" in styles else 0
        if hunk >= 2 and lines[hunk - 2].startswith("--- ") and lines[hunk - 1].startswith("+++ "):
            lines, styles = lines[hunk:], styles[hunk:]  # The header only names the file again.
    by_style = groupby(zip(styles, lines, strict=True), key=lambda pair: pair[0])
    stretches = [(style, "\n".join(line for _, line in pairs)) for style, pairs in by_style]
    added, removed = styles.count("add"), styles.count("remove")
    return Diff(path, stretches, added, removed, edit.is_applied, remark)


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
    if len(old) * len(new) > _ALWAYS_COMPARED and _effort(old, new) > _MAX_EFFORT:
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


def _effort(old: list[str], new: list[str]) -> int:
    """`SequenceMatcher` may go through all pairs of equal lines once for each change."""
    counts, neighbours = Counter(new), set(pairwise(new))
    changes = sum(pair not in neighbours for pair in pairwise(old))
    return sum(1 + counts[line] for line in old) * (1 + changes)


def _alike(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(old), len(new)))
