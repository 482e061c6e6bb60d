"""Moves an event into another envelope of its catalog, through that envelope's filter."""

from collections.abc import Mapping
from typing import Any

from runwire import pointers
from runwire.catalog.model import Catalog, Envelope


def project(
    catalog: Catalog, source: Envelope, target: Envelope, event: Mapping[str, Any]
) -> dict[str, Any] | None:
    """Return the event with the fields that the target declares, or None if it is filtered out."""
    moved = {name: event[name] for name in target.record.fields if name in event}
    roles = (target.kind, source.kind), (target.payload, source.payload), (target.time, source.time)
    for to, origin in roles:
        if to and origin and (value := pointers.field_at(event, origin)) is not None:
            moved = pointers.with_field(moved, to, value)
    moved = {name: moved[name] for name in target.record.fields if name in moved}
    kind = catalog.kind_of(source, event) or ""
    if target.filter is None or any(selector.matches(kind, moved) for selector in target.filter):
        return moved
    return None
