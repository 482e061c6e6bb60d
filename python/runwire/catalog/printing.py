"""The schema that `runwire schema` prints."""

from runwire.catalog.catalog import Catalog, Envelope
from runwire.documents.bundle import bundled
from runwire.documents.drafts import DIALECT
from runwire.documents.keywords import JsonSchema
from runwire.documents.nodes import SchemaNode


def event_schema(catalog: Catalog, envelope: Envelope | None = None) -> JsonSchema:
    """Return the schema that decides verdicts, with descriptions, for one envelope or for any."""
    first, *others = [e.schema for e in ([envelope] if envelope else catalog.envelopes.values())]
    root = SchemaNode(first.origin, {"anyOf": [first, *others]}) if others else first
    about = {"title": catalog.name, "description": catalog.description}
    body = bundled(root, described=True)
    return {"$schema": DIALECT, **about, **{k: v for k, v in body.items() if k not in about}}
