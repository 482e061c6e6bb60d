"""Writes changes as lines, as JSON, as annotations or as a changelog."""

import json
import os
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from runwire.catalog import Catalog
from runwire.text.escaping import annotation, printable, printable_json
from runwire.text.wording import counted, listed
from runwire_generator import markdown
from runwire_generator.diff.changes import Change
from runwire_generator.diff.line_index import LineIndex

_NAMED_KINDS = 12
_LONGEST_WITNESS = 1000


class Gate(NamedTuple):
    """Which changes give exit code 1: those with one of these breaks, unless they are allowed."""

    breaks: frozenset[str]
    allowed: frozenset[str]

    def fails(self, change: Change) -> bool:
        return change.id not in self.allowed and not self.breaks.isdisjoint(change.breaks)


def sentence(change: Change, *, says_why: bool = True) -> str:
    """Say what changed, in which kinds, and what could not be decided."""
    text = change.message
    if change.kinds and not change.id.startswith(("kind-", "envelope-")):
        rest = len(change.kinds) - _NAMED_KINDS
        kinds = change.kinds[:_NAMED_KINDS]
        if rest > 0:
            kinds.append(counted(rest, "more kind"))
        text += f" in {listed(kinds, 'and')}"
    if change.against:
        text += f", since {listed(change.against, 'and')}"
    if change.undecided:
        text += f"; {listed(change.undecided, 'and')} cannot be decided, which counts as breaking"
    return f"{text}; {change.why}" if change.why and says_why else text


def as_text(changes: list[Change], gate: Gate) -> Iterator[str]:
    for change in changes:
        said = sentence(change, says_why=False)
        yield printable(f"{change.id}: {said} [{_verdict(change, gate)}]")
        if change.why:
            yield f"    note: {change.why}"
        for whom, witness in change.witnesses.items():
            text = printable_json(json.dumps(witness, separators=(",", ":")))
            if len(text) > _LONGEST_WITNESS:
                what = "a stream" if change.has_stream_witnesses else "an event"
                text = f"{what} of {len(text):,} bytes, which --format json has"
            yield f"    witness for {whom}: {text}"
    yield _totals(changes, gate)


def as_annotations(changes: list[Change], gate: Gate, new: Catalog) -> Iterator[str]:
    """GitHub shows only the first ten of each level, so the most severe come first."""
    lines = cache(LineIndex)
    for change in changes:
        level = "error" if gate.fails(change) else "warning" if change.breaks else "notice"
        path = new.files.path(change.origin.file)
        line = lines(path).of(change.origin.pointer) if path.is_file() else 1
        message = f"{sentence(change)} [{_verdict(change, gate)}]"
        yield annotation(level, os.path.relpath(path), line, change.id, message)
    yield _totals(changes, gate)


def _verdict(change: Change, gate: Gate) -> str:
    if not change.breaks:
        return "safe"
    text = f"breaks {', '.join(change.breaks)}"
    return f"{text}, allowed" if change.id in gate.allowed else text


def _totals(changes: list[Change], gate: Gate) -> str:
    breaking = [change for change in changes if change.breaks]
    approved = sum(change.id in gate.allowed for change in breaking)
    ignored = len(breaking) - approved - sum(map(gate.fails, breaking))
    text = f"{counted(len(changes), 'change')}, {len(breaking):,} breaking"
    text += f", {approved:,} of them allowed" if approved else ""
    return text + (f", {ignored:,} not counted by --fail-on" if ignored else "")


def as_json(changes: list[Change], gate: Gate) -> dict[str, Any]:
    return {
        "changes": [
            {
                "id": change.id,
                "kind": change.kinds[0] if len(change.kinds) == 1 else None,
                "pointer": change.pointer,
                "message": sentence(change),
                "breaks": change.breaks,
                "witness": next(iter(change.witnesses.values()), None),
                "kinds": change.kinds,
                "witnesses": change.witnesses,
                "undecided": change.undecided,
                "allowed": change.id in gate.allowed,
                **({"against": change.against} if change.against else {}),
            }
            for change in changes
        ]
    }


def as_markdown(changes: list[Change], title: str) -> Iterator[str]:
    yield f"## {markdown.text(title)}"
    sections: dict[str, list[Change]] = {"Breaking": [], "Added": [], "Changed": []}
    for change in changes:
        is_addition = change.id.partition(":")[0].endswith("-added")
        heading = "Breaking" if change.breaks else "Added" if is_addition else "Changed"
        sections[heading].append(change)
    for heading, members in sections.items():
        if members:
            yield from ["", f"### {heading}", ""]
        for change in members:
            text = sentence(change)
            place = f" ({markdown.code(change.pointer)})" if change.pointer else ""
            breaks = f" Breaks {listed(change.breaks, 'and')}." if change.breaks else ""
            text = text.replace("the ", "The ", 1) if text.startswith("the ") else text
            yield printable(f"- {markdown.text(text)}{place}.{breaks}")
    if not changes:
        yield from ["", "No changes."]
