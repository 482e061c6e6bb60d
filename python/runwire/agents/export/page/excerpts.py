"""Fits long texts and edits to the page: folded at first, and cut only with a mark."""

from difflib import SequenceMatcher
from typing import NamedTuple

from runwire.agents.facts import FileEdit

MAX_CHARACTERS = 200_000
_SHOWN_LINES = 14
_SHOWN_CHARACTERS = 1500
_CONTEXT = 3
_MAX_COMPARED = 250_000
"""Pairs of lines. Matching more takes too long, so all of them show as changed."""
_STYLES = {"+": "add", "-": "remove", "@": "hunk"}


class Excerpt(NamedTuple):
    """A text as the page has it: `head` is shown, and the rest is behind a fold."""

    head: str
    folded: str = ""
    cut: int = 0
    """How many characters are missing between `folded` and `tail`."""
    tail: str = ""

    @property
    def size(self) -> int:
        return len(self.folded) + self.cut + len(self.tail)


def excerpt(text: str) -> Excerpt:
    text = text.rstrip("\r\n")
    lines = text[:_SHOWN_CHARACTERS].split("\n")
    if len(text) <= _SHOWN_CHARACTERS and len(lines) <= _SHOWN_LINES * 3 // 2:
        return Excerpt(text)
    # Folding at the end of a line keeps words whole, for the eye and for the search.
    head = "\n".join(lines[: min(_SHOWN_LINES, len(lines) - 1)]) or lines[0].rsplit(" ", 1)[0]
    rest = text[len(head) :].removeprefix("\n")
    if len(rest) <= MAX_CHARACTERS:
        return Excerpt(head, rest)
    half = MAX_CHARACTERS // 2
    return Excerpt(head, rest[:half], len(rest) - 2 * half, rest[-half:])


def diff(edit: FileEdit) -> list[tuple[str, str]]:
    """Return stretches of lines, each with its style."""
    lines = _lines(edit.diff) if edit.diff is not None else _compared(edit.old, edit.new)
    stretches: list[tuple[str, list[str]]] = []
    for line in lines:
        style = _STYLES.get(line[:1], "same")
        if not stretches or stretches[-1][0] != style:
            stretches.append((style, []))
        stretches[-1][1].append(line)
    return [(style, "\n".join(stretch)) for style, stretch in stretches]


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
