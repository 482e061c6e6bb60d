"""The schema of one kind's whole events, and events made of the kind's examples."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from runwire import pointers
from runwire.catalog import Catalog, Envelope
from runwire.documents.nodes import SchemaNode, at_path, examples_of
from runwire.samples.sampler import Sampler


def example_events(catalog: Catalog, envelope: Envelope, kind: str) -> list[dict[str, Any]]:
    """Put each example of a kind in an envelope."""
    events = [wrap(catalog, envelope, kind, body) for body in catalog.kinds[kind].examples]
    # Several kinds can share a branch of a union, and with it its examples.
    return [e for e in events if not catalog.has_source or catalog.kind_of(envelope, e) == kind]


def made_up_event(
    catalog: Catalog,
    envelope: Envelope,
    kind: str,
    sampler: Sampler,
    *,
    full: bool = False,
    demands: Sequence[SchemaNode] = (),
) -> Any:
    """Return an event that has its tag, even where that is optional, or else `NO_VALUE`."""
    nodes = catalog.event(envelope, kind)
    anything = SchemaNode(envelope.schema.origin, {})
    demands = [
        *demands,
        *(at_path(p, anything, required=True) for p in catalog.tags(envelope, kind)),
    ]
    if catalog.conventions and envelope.body:
        demands.append(at_path(envelope.body, catalog.kinds[kind].nodes[0], required=False))
    if version := envelope.version:
        current = SchemaNode(anything.origin, {"const": version.current})
        demands.append(at_path((version.field,), current, required=False))
    event = sampler.one((*nodes, *demands), full=full)
    tags = [path[0] for path in catalog.tags(envelope, kind)] if isinstance(event, dict) else []
    return {**dict.fromkeys(tags), **event} if tags else event


def wrap(catalog: Catalog, envelope: Envelope, kind: str, body: Any) -> Any:
    event = {} if catalog.has_source else envelope_members(envelope)
    if kind in catalog.kinds and catalog.kinds[kind].key:
        event = {name: value for name, value in event.items() if (name,) != envelope.kind}
    for path, tag in catalog.tags(envelope, kind).items():
        event = pointers.with_field(event, path, tag)
    if envelope.body:
        return pointers.with_field(event, envelope.body, body)
    return _overlaid(event, body)


def _overlaid(base: Any, value: Any) -> Any:
    if not isinstance(base, dict) or not isinstance(value, dict):
        return value
    return base | {name: _overlaid(base.get(name), member) for name, member in value.items()}


@lru_cache(maxsize=32)
def envelope_members(envelope: Envelope) -> dict[str, Any]:
    made_up = Sampler().one((envelope.written,))
    members = made_up if isinstance(made_up, dict) else {}
    for example in examples_of(envelope.written)[:1]:
        members = {**example, **{k: v for k, v in members.items() if k not in example}}
    version = envelope.version
    return {**members, version.field: version.current} if version else members
