"""Fills the outlines of a witness in, so that `validate` shows the break on it.

The search finds `{"type": "delta", "id": 1}`, which has only what the rules read. The witness is
`{"type": "delta", "id": "1", "text": "text"}`, which the schema accepts too.
"""

import json
from collections.abc import Sequence
from typing import Any

from runwire import pointers, validate
from runwire.catalog import Catalog, Envelope
from runwire.documents.nodes import NOWHERE, SchemaNode
from runwire.order.scopes import SENTINEL
from runwire.samples.events import made_up_event
from runwire.samples.sampler import NO_VALUE, Sampler
from runwire_generator.diff.outlines import EventOutline


def whole_stream(
    outlines: Sequence[EventOutline], writer: Catalog, envelope: Envelope, reader: Catalog
) -> list[Any]:
    """Return events that one catalog accepts and another refuses or, failing that, the outlines."""
    sampler, sequence = Sampler(), envelope.rules.sequence
    number = sequence.first if sequence else 0
    events = []
    for kind, members in outlines:
        if kind == SENTINEL:
            events.append(members)
            continue
        if sequence and (not sequence.kinds or kind in sequence.kinds):
            members, number = pointers.with_field(members, sequence.field, number), number + 1
        made = (
            made_up_event(writer, envelope, kind, sampler, demands=[_having(members, ids_as_text)])
            for ids_as_text in (False, True)
        )
        events.append(next((event for event in made if event is not NO_VALUE), members))
    is_shown = _passes(events, writer) and not _passes(events, reader)
    return events if is_shown else [outline.members for outline in outlines]


def _having(value: Any, ids_as_text: bool) -> SchemaNode:
    """Return a schema for what has all that an outline has. With `ids_as_text`, 1 may be `"1"`."""
    schema: dict[str, Any]
    if isinstance(value, dict):
        fields = {name: _having(member, ids_as_text) for name, member in value.items()}
        schema = {"type": "object", "properties": fields, "required": list(fields)}
    elif isinstance(value, list):
        schema = {
            "type": "array",
            "items": _having(value[0], ids_as_text),
            "minItems": 1,
            "maxItems": 1,
        }
    else:
        schema = {"enum": [value, str(value)] if ids_as_text and type(value) is int else [value]}
    return SchemaNode(NOWHERE, schema)


def _passes(events: list[Any], catalog: Catalog) -> bool:
    lines = [f"data: {SENTINEL}\n\n" if each == SENTINEL else json.dumps(each) for each in events]
    return validate(lines, catalog).ok
