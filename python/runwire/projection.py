"""Moves an event into another envelope of its catalog, through that envelope's filter."""

from collections.abc import Mapping
from typing import Any

from runwire.catalog import Catalog, Envelope


def project(
    catalog: Catalog, source: Envelope, target: Envelope, event: Mapping[str, Any]
) -> dict[str, Any] | None:
    """Return the event with the fields that the target declares, or None if it is filtered out."""
    renamed = {
        target.kind_field: source.kind_field,
        target.payload_field: source.payload_field,
        target.time_field: source.time_field,
    }
    origins = {name: renamed.get(name) or name for name in target.record.fields}
    moved = {name: event[origin] for name, origin in origins.items() if origin in event}
    kind = catalog.kind_of(source, event) or ""
    if target.filter is None or any(selector.matches(kind, moved) for selector in target.filter):
        return moved
    return None
