"""Reads a manifest, and what it says of each envelope."""

import json
import re
from collections.abc import Container, Mapping
from functools import cache, partial
from typing import Any

import jsonschema_rs

from runwire import pointers
from runwire.catalog.catalog import Version
from runwire.catalog.manifest_faults import cause_of
from runwire.catalog.selectors import read_selectors
from runwire.catalog.server_framing import DATA_FIELD, NAME_FIELD, read_framing
from runwire.documents import drafts, metaschemas
from runwire.documents.files import BUILT_IN, Files
from runwire.documents.origins import Origin
from runwire.documents.validators import value_validator
from runwire.pointers import FieldPath


def read_manifest(files: Files) -> dict[str, Any]:
    manifest: dict[str, Any] = files.read(files.manifest.file)
    for path, cause in metaschemas.violations(manifest, _validator(), partial(cause_of, _schema())):
        files.fail(files.manifest.child(*path), cause)
    for member in ("conventions", "documents"):
        if "source" in manifest and manifest.get(member):
            files.fail(files.manifest.child(member), 'does not go with a "source"')
    if "patch" in manifest and "source" not in manifest:
        files.fail(files.manifest.child("patch"), 'needs a "source" to apply to')
    entries = {
        files.manifest.child(member, name): entry
        for member in ("envelopes", "documents")
        for name, entry in manifest.get(member, {}).items()
    }
    for index, lookalike in enumerate(manifest.get("lookalikes", ())):
        entries[files.manifest.child("lookalikes", index)] = lookalike
    for origin, entry in entries.items():
        if "source" in manifest and "schema" in entry:
            files.fail(origin.child("schema"), 'does not go with a "source"')
        for member in ("detect", "fallback"):
            if member in entry:
                _check_embedded(files, origin.child(member), entry[member])
    return manifest


def apply_patch(files: Files, written: Any) -> None:
    """Change the source as a manifest's `patch` says, before anything else reads it."""
    from runwire.documents.patching import PatchError, patched

    assert files.source
    origin, operations = files.manifest.child("patch"), written
    if isinstance(written, str):
        file = files.name_of(files.folder / written)
        if not files.exists(file) or not files.reaches(file):
            files.fail(origin, f'there is no file "{written}" in this catalog')
        origin, operations = Origin(file), files.read(file)
        for path, cause in metaschemas.violations(operations, _validator("operations")):
            files.fail(origin.child(*path), cause)
    try:
        files.replace(files.source, patched(files.read(files.source), operations))
    except PatchError as error:
        files.fail(origin.child(error.index), f"does not apply to {files.source}: {error}")
    for index, operation in enumerate(operations):
        if operation["op"] not in ("remove", "test"):
            files.patched_places.append((operation["path"], origin.child(index)))


def catalog_name(text: str) -> str:
    """Make a name that a manifest allows out of that of a file or a folder."""
    return re.sub(r"[^A-Za-z0-9._-]+", "-", text).strip("._-") or "events"


def envelope_settings(
    files: Files, manifest: dict[str, Any], name: str, top_level: Container[str]
) -> dict[str, Any]:
    """Return what an envelope's entry in the manifest decides, given the envelope's fields."""
    entry = manifest.get("envelopes", {}).get(name, {})
    path_of = partial(pointers.field_path, top_level=top_level)
    framing = read_framing(manifest["framing"], name) if "framing" in manifest else None
    if framing and framing.naming == "kind":
        for role, field in (("kind", NAME_FIELD), ("payload", DATA_FIELD)):
            if path_of(entry.get(role, field if files.source else "")) != (field,):
                message = f'makes the name the kind, so the envelope needs "{role}": "{field}"'
                files.fail(files.manifest.child("framing", "event"), message)
        entry = {**entry, "kind": NAME_FIELD}
    selectors = entry.get("filter")
    if selectors:
        selectors = read_selectors(selectors, files.manifest.child("envelopes", name, "filter"))
    return {
        "name": name,
        **{r: path_of(entry[r]) if r in entry else None for r in ("kind", "payload", "time")},
        "version": Version(**entry["version"]) if "version" in entry else None,
        "filter": selectors,
        "framing": framing,
    }


def splits_of(manifest: Mapping[str, Any]) -> dict[str, FieldPath]:
    """Only a pointer below the top level is read as one, as a name can start with a slash."""
    return {
        kind: pointers.field_path(text) if text.count("/") > 1 else (text,)
        for kind, text in manifest.get("split", {}).items()
    }


def _check_embedded(files: Files, origin: Origin, schema: Any) -> None:
    for path, cause in metaschemas.schema_violations(schema, drafts.LATEST):
        files.fail(origin.child(*path), cause)
    try:
        value_validator(schema)
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        files.fail(origin, str(error).splitlines()[0])


@cache
def _schema() -> Any:
    return json.loads((BUILT_IN / "catalog.schema.json").read_bytes())


@cache
def _validator(definition: str | None = None) -> jsonschema_rs.Validator:
    """Return that of a manifest, or of one part of it."""
    schema = _schema()
    if definition:
        schema = {"$defs": schema["$defs"], "$ref": f"#/$defs/{definition}"}
    return value_validator(schema)
