"""Reads `catalog.json`, and what it says of each envelope."""

import json
import re
from collections.abc import Container, Mapping
from functools import cache, partial
from typing import Any

import jsonschema_rs

from runwire import pointers
from runwire.catalog.catalog import Version
from runwire.catalog.stream_rules import read_rules, read_selectors
from runwire.documents import drafts, metaschemas
from runwire.documents.files import BUILT_IN, MANIFEST, Files
from runwire.documents.origins import Origin
from runwire.documents.validators import value_validator
from runwire.pointers import FieldPath

ORIGIN = Origin(MANIFEST)


def read_manifest(files: Files) -> dict[str, Any]:
    manifest: dict[str, Any] = files.read(MANIFEST)
    for path, cause in metaschemas.violations(manifest, _validator()):
        files.fail(ORIGIN.child(*path), cause)
    for member in ("conventions", "documents", "keys"):
        if "source" in manifest and manifest.get(member):
            files.fail(ORIGIN.child(member), 'does not go with a "source"')
    entries = {
        ORIGIN.child(member, name): entry
        for member in ("envelopes", "documents")
        for name, entry in manifest.get(member, {}).items()
    }
    for index, lookalike in enumerate(manifest.get("lookalikes", ())):
        entries[ORIGIN.child("lookalikes", index)] = lookalike
    for origin, entry in entries.items():
        if "source" in manifest and "schema" in entry:
            files.fail(origin.child("schema"), 'does not go with a "source"')
        if "detect" in entry:
            _check_embedded(files, origin.child("detect"), entry["detect"])
    return manifest


def catalog_name(text: str) -> str:
    """Make a name that a manifest allows out of that of a file or a folder."""
    return re.sub(r"[^A-Za-z0-9._-]+", "-", text).strip("._-") or "events"


def envelope_settings(
    manifest: dict[str, Any], name: str, top_level: Container[str]
) -> dict[str, Any]:
    """Return the members of an `Envelope` that the manifest decides, given its fields."""
    entry = manifest.get("envelopes", {}).get(name, {})
    path_of = partial(_field_path, top_level)
    selectors = entry.get("filter")
    if selectors:
        selectors = read_selectors(selectors, ORIGIN.child("envelopes", name, "filter"))
    return {
        "name": name,
        **{r: path_of(entry[r]) if r in entry else None for r in ("kind", "payload", "time")},
        "version": Version(**entry["version"]) if "version" in entry else None,
        "filter": selectors,
        "rules": read_rules(manifest.get("stream", {}), name, path_of),
    }


def splits_of(manifest: Mapping[str, Any]) -> dict[str, FieldPath]:
    """Only a pointer below the top level is read as one, as a name can start with a slash."""
    return {
        kind: _field_path((), text) if text.count("/") > 1 else (text,)
        for kind, text in manifest.get("split", {}).items()
    }


def _field_path(top_level: Container[str], text: str) -> FieldPath:
    """Read a field's name, or a pointer. A field can have a name that looks like a pointer."""
    return tuple(pointers.split(text)) if text[:1] == "/" and text not in top_level else (text,)


def _check_embedded(files: Files, origin: Origin, schema: Any) -> None:
    for path, cause in metaschemas.schema_violations(schema, drafts.LATEST):
        files.fail(origin.child(*path), cause)
    try:
        value_validator(schema)
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        files.fail(origin, str(error).splitlines()[0])


@cache
def _validator() -> jsonschema_rs.Validator:
    return value_validator(json.loads((BUILT_IN / "catalog.schema.json").read_bytes()))
