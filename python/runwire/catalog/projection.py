"""Moves an event into another envelope of its catalog, through that envelope's filter."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from runwire import pointers
from runwire.catalog.catalog import Envelope
from runwire.catalog.rules import Selector

Projection: TypeAlias = Callable[[str, Mapping[str, Any]], dict[str, Any] | None]
"""From a kind and its event to the fields that the target declares. None is filtered out."""


def projection(source: Envelope, target: Envelope) -> Projection:
    names = list(target.shared.fields)
    roles = (target.kind, source.kind), (target.payload, source.payload), (target.time, source.time)
    moves = [(to, origin) for to, origin in roles if to and origin and to != origin]
    selectors: dict[str, list[Selector]] = defaultdict(list)
    for selector in target.filter or ():
        for kind in selector.kinds:
            selectors[kind].append(selector)

    def project(kind: str, event: Mapping[str, Any]) -> dict[str, Any] | None:
        if target.filter is not None and kind not in selectors:
            return None
        moved = event
        for to, origin in moves:
            if (value := pointers.field_at(event, origin)) is not None:
                moved = pointers.with_field(moved, to, value)
        kept = {name: moved[name] for name in names if name in moved}
        for selector in selectors.get(kind, ()):
            if selector.conditions_hold(kept):
                return kept
        return kept if target.filter is None else None

    return project
