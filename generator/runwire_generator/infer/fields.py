"""Tells which field of an unknown format holds the kind, and which the payload."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from runwire.bindings.plan.naming import words
from runwire.errors import RunwireError
from runwire_generator.infer.observing import is_kind
from runwire_generator.infer.sketch import is_draftable

Event = dict[str, Any]

_KIND_WORDS = {"type", "kind", "event", "ev", "evt"}
_PAYLOAD_NAMES = {"payload", "data", "body", "details", "params", "properties"}


def kind_field(events: Sequence[Event]) -> str:
    """Pick a field by its name or, failing that, by how well it predicts the other fields."""
    counts = Counter(name for event in events for name in event if is_kind(event[name]))
    usual = [
        name for name, count in counts.items() if count >= 0.9 * len(events) and is_draftable(name)
    ]
    usual = [name for name in usual if "id" not in words(name)]
    named = [name for name in usual if set(words(name)[-1:]) & _KIND_WORDS]
    if len(named) == 1:
        return named[0]
    repeating = [
        n for n in usual if len({str(event.get(n)) for event in events}) <= len(events) / 2
    ]
    scores = sorted(((_predicted(events, name), name) for name in named or repeating), reverse=True)
    runner_up = max(_predicted(events, None), scores[1][0] if len(scores) > 1 else 0)
    if scores and scores[0][0] > runner_up:
        return scores[0][1]
    hint = f" (perhaps {' or '.join(named or repeating)})" if scores else ""
    raise RunwireError(f"cannot tell which field holds the kind; name it with --kind-field{hint}")


def is_json_rpc(events: Sequence[Event]) -> bool:
    has_call = any(is_kind(event.get("method")) for event in events)
    return has_call and all("jsonrpc" in event for event in events)


def _predicted(events: Sequence[Event], field: str | None) -> int:
    """Count the events whose fields are the commonest ones for their value of `field`."""
    outlines: dict[str, Counter[frozenset[Any]]] = defaultdict(Counter)
    for event in events:
        inner = ((k, name) for k, v in event.items() if isinstance(v, dict) for name in v)
        outlines[str(event.get(field or ""))][frozenset([*event, *inner])] += 1
    return sum(max(counts.values()) for counts in outlines.values())


def payload_field(events: Sequence[Event], kind: str) -> str | None:
    """Find the one object that differs by kind while all beside it stays. None means flat."""
    counts = Counter(name for event in events for name in event if isinstance(event[name], dict))
    usual = [name for name, count in counts.items() if count >= len(events) / 2]
    fields_of: dict[str, set[str]] = defaultdict(set)
    for event in events:
        fields_of[str(event.get(kind))].update(event)
    named = [name for name in usual if name in _PAYLOAD_NAMES]
    if len(named) == 1:
        return named[0]
    is_uniform = len({frozenset(names - {*usual}) for names in fields_of.values()}) == 1
    return (
        usual[0]
        if len(usual) == 1 and is_uniform and len(fields_of) > 1 and is_draftable(usual[0])
        else None
    )
