"""Drafts a catalog for a format that has none."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, islice
from pathlib import Path

from runwire import pointers
from runwire.catalog.manifest import catalog_name
from runwire.catalog.server_framing import DATA_FIELD, NAME_FIELD
from runwire.documents.drafts import DIALECT
from runwire.documents.files import MANIFEST
from runwire.documents.keywords import JsonSchema
from runwire.errors import OnError, RunwireError
from runwire.input.blocks import MAX_LINE_BYTES
from runwire.paths import resolved
from runwire_generator.infer import fields
from runwire_generator.infer.observing import Observed, is_kind, observe
from runwire_generator.infer.sketch import DESCRIPTION, Sketch
from runwire_generator.infer.workspace import Workspace, refuse_occupied, refuse_too_many

_SAMPLE_EVENTS = 2000
_RESPONSE_KEYS = ("result", "error")
"""A response of JSON-RPC has no method, and one of these is its kind."""


def draft(
    streams: Sequence[str],
    out: Path,
    on_error: OnError,
    kind_field: str | None = None,
    payload_field: str | None = None,
    max_line_bytes: int = MAX_LINE_BYTES,
) -> list[Path]:
    """Write a new catalog, and return its files. An empty `payload_field` means a flat format."""
    refuse_occupied(out)
    observed = observe(streams, None, on_error, max_line_bytes)
    first = list(islice(observed, _SAMPLE_EVENTS))
    settings: JsonSchema = {}
    if payload_field is None and _is_name_the_kind(first, kind_field):
        first = [each.with_name_as_kind() for each in first]
        observed = map(Observed.with_name_as_kind, observed)
        kind_field, payload_field = NAME_FIELD, DATA_FIELD
        settings["framing"] = {"event": "kind"}
    sample = [each.value for each in first]
    is_json_rpc = (
        kind_field in (None, "method") and not payload_field and fields.is_json_rpc(sample)
    )
    if is_json_rpc:
        kind_field, payload_field = "method", ""
    kind_field, payload_field = _roles(sample, kind_field, payload_field)

    outer = Sketch(is_event=True)
    kinds: dict[str, Sketch] = defaultdict(lambda: Sketch(is_event=True))
    always_has_payload = True
    for each in chain(first, observed):
        members = dict(each.value)
        kind = members.pop(kind_field, None)
        if is_json_rpc and kind is None:
            kind = next((key for key in _RESPONSE_KEYS if key in members), None)
            if kind:
                settings.setdefault("keys", {})[kind] = kind
        if not is_kind(kind):
            on_error(each.error(pointers.join([kind_field]), "the kind is missing, or is no name"))
            continue
        sketch = kinds[kind]
        refuse_too_many(len(kinds))
        if not payload_field:
            sketch.add(members)
            continue
        always_has_payload &= payload_field in members
        if payload_field in members:
            sketch.add(members.pop(payload_field))
        outer.add(members)

    schemas = {kind: sketch.schema() for kind, sketch in kinds.items()}
    envelope = outer.schema() if payload_field else _lift_common(list(schemas.values()))
    own: JsonSchema = {kind_field: {"description": "The kind.", "type": "string"}}
    required = [] if "keys" in settings else [kind_field]
    required += envelope.get("required", ())
    envelope["properties"] = own | envelope["properties"]
    if payload_field:
        envelope["properties"][payload_field] = {"description": "What the kind describes."}
        if always_has_payload:
            required.append(payload_field)

    workspace = Workspace({})
    workspace.create(MANIFEST, _manifest(out, kind_field, payload_field, envelope) | settings)
    workspace.create(
        "envelope.json",
        {"$schema": DIALECT, "description": DESCRIPTION, **envelope, "required": required},
    )
    for kind, schema in schemas.items():
        workspace.add_kind(kind, schema, kinds[kind].count)
    return workspace.save(out)


def _is_name_the_kind(sample: list[Observed], kind_field: str | None) -> bool:
    """Tell whether these are server-sent events whose kind is only in their `event:` line."""
    if not (sample and all(is_kind(each.name) for each in sample)):
        return False
    if kind_field:
        return kind_field == NAME_FIELD and all(NAME_FIELD not in each.value for each in sample)
    try:
        fields.kind_field([each.value for each in sample])
    except RunwireError:
        return True
    return False


def _roles(
    sample: list[fields.Event], kind: str | None, payload: str | None
) -> tuple[str, str | None]:
    """Return the fields that hold the kind and the payload: as given, or else as they seem."""
    if not sample:
        raise RunwireError("the streams hold no JSON objects")
    kind = kind or fields.kind_field(sample)
    if payload is None:
        payload = fields.payload_field(sample, kind)
    if not any(is_kind(event.get(kind)) for event in sample):
        raise RunwireError(f'no event has a kind in a top-level field "{kind}"')
    if payload and (payload == kind or all(payload not in event for event in sample)):
        raise RunwireError(f'no event has a payload in a top-level field "{payload}"')
    return kind, payload


def _lift_common(kinds: list[JsonSchema]) -> JsonSchema:
    """Take the fields that every kind of a flat format always has, alike, out of the kinds."""
    candidates = kinds[0].get("required", ()) if len(kinds) > 1 else ()
    common = {
        name: kinds[0]["properties"][name]
        for name in candidates
        if all(
            name in k.get("required", ()) and k["properties"][name] == kinds[0]["properties"][name]
            for k in kinds
        )
    }
    for kind in kinds:
        kind["properties"] = {k: v for k, v in kind["properties"].items() if k not in common}
        if required := [name for name in kind.pop("required", ()) if name not in common]:
            kind["required"] = required
    return {"type": "object", "properties": common, "required": list(common)}


def _manifest(out: Path, kind: str, payload: str | None, envelope: JsonSchema) -> JsonSchema:
    times = (name for name, field in envelope["properties"].items() if "format" in field)
    entry = {"kind": kind, "payload": payload, "time": next(times, None)}
    return {
        "format": 1,
        "name": catalog_name(resolved(out).name),
        "version": "0.1",
        "description": DESCRIPTION,
        "envelopes": {"full" if payload else "flat": {k: v for k, v in entry.items() if v}},
    }
