"""Words changes as lines, as JSON, or as a changelog."""

import json
from collections.abc import Collection, Iterator
from typing import Any

from runwire.wording import counted, listed, printable, printable_json
from runwire_generator import markdown
from runwire_generator.diff.changes import Change

_NAMED_KINDS = 12


def sentence(change: Change) -> str:
    """Say what changed, in which kinds, and what could not be decided."""
    text = change.message
    if change.kinds and not change.id.startswith(("kind-", "envelope-")):
        rest = len(change.kinds) - _NAMED_KINDS
        kinds = change.kinds[:_NAMED_KINDS] + [counted(rest, "more kind")] * (rest > 0)
        text += f" in {listed(kinds, 'and')}"
    if change.undecided:
        text += f"; {listed(change.undecided, 'and')} cannot be decided, which counts as breaking"
    return text


def as_text(changes: list[Change], allowed: Collection[str]) -> Iterator[str]:
    for change in changes:
        verdict = f"breaks {', '.join(change.breaks)}" if change.breaks else "safe"
        verdict += ", allowed" if change.breaks and change.id in allowed else ""
        yield printable(f"{change.id}: {sentence(change)} [{verdict}]")
        for whom, witness in change.witnesses.items():
            text = printable_json(json.dumps(witness, separators=(",", ":")))
            yield f"    witness for {whom}: {text}"
    breaking = [change for change in changes if change.breaks]
    approved = sum(change.id in allowed for change in breaking)
    tail = f", {approved} of them allowed" if approved else ""
    yield f"{counted(len(changes), 'change')}, {len(breaking)} breaking{tail}"


def as_json(changes: list[Change], allowed: Collection[str]) -> dict[str, Any]:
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
                "allowed": change.id in allowed,
            }
            for change in changes
        ]
    }


def as_markdown(changes: list[Change], title: str) -> Iterator[str]:
    yield f"## {markdown.text(title)}"
    sections: dict[str, list[Change]] = {"Breaking": [], "Added": [], "Changed": []}
    for change in changes:
        is_addition = change.id.partition(":")[0].endswith("-added")
        sections["Breaking" if change.breaks else "Added" if is_addition else "Changed"].append(
            change
        )
    for heading, members in sections.items():
        yield from ["", f"### {heading}", ""] if members else ()
        for change in members:
            text = sentence(change)
            place = f" ({markdown.code(change.pointer)})" if change.pointer else ""
            breaks = f" Breaks {listed(change.breaks, 'and')}." if change.breaks else ""
            text = text.replace("the ", "The ", 1) if text.startswith("the ") else text
            yield printable(f"- {markdown.text(text)}{place}.{breaks}")
    yield from () if changes else ["", "No changes."]
