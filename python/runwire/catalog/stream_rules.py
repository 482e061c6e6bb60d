"""Reads the stream rules and filters of a manifest."""

from collections.abc import Callable
from typing import Any

from runwire.catalog.rules import (
    Counter,
    Lifecycle,
    Pair,
    Selector,
    Sequence,
    Severities,
    StreamRules,
)
from runwire.documents.files import MANIFEST
from runwire.documents.origins import Origin
from runwire.pointers import FieldPath

_ORIGIN = Origin(MANIFEST, "/stream")


def read_rules(
    stream: dict[str, Any], envelope: str, path_of: Callable[[str], FieldPath]
) -> StreamRules:
    """Return the rules as they apply to one envelope."""

    def severities(rule: dict[str, Any]) -> Severities:
        chosen = {
            name: value.get(envelope) if isinstance(value, dict) else value
            for name, value in rule.get("report", {}).items()
        }
        return {name: severity for name, severity in chosen.items() if severity}

    def pair(name: str, rule: dict[str, Any]) -> Pair:
        opening, inside, closing = (
            read_selectors(rule.get(role, ()), _ORIGIN.child("pairs", name, role), rule.get("key"))
            for role in ("open", "inside", "close")
        )
        return Pair(name, opening, inside, closing, severities(rule))

    sequence = None
    if rule := stream.get("sequence"):
        sequence = Sequence(path_of(rule["field"]), tuple(rule.get("kinds", ())), severities(rule))
    lifecycle = stream.get("lifecycle", {})
    start, end, inside, trailing = (
        tuple(lifecycle.get(role, ())) for role in ("start", "end", "inside", "trailing")
    )
    return StreamRules(
        run=path_of(stream["run"]) if "run" in stream else None,
        sequence=sequence,
        counters=tuple(Counter(r["pointer"], severities(r)) for r in stream.get("counters", ())),
        lifecycle=Lifecycle(start, end, inside, trailing, severities(lifecycle)),
        pairs=tuple(pair(name, rule) for name, rule in stream.get("pairs", {}).items()),
    )


def read_selectors(
    entries: list[Any], origin: Origin, key: list[str] | None = None
) -> tuple[Selector, ...]:
    """Read a list in which a bare kind is short for a selector with nothing else."""
    full: list[dict[str, Any]] = [
        {"kind": entry} if isinstance(entry, str) else entry for entry in entries
    ]
    return tuple(
        Selector(
            kind=entry["kind"],
            where={pointer: tuple(values) for pointer, values in entry.get("where", {}).items()},
            key=tuple(entry.get("key", key or ())),
            each=entry.get("each"),
            origin=origin.child(index),
        )
        for index, entry in enumerate(full)
    )
