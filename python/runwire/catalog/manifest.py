"""Reads a manifest, and what it says of each envelope."""

import json
import re
from collections.abc import Container, Mapping
from functools import cache, partial
from typing import Any

import jsonschema_rs

from runwire import pointers
from runwire.catalog.catalog import Version
from runwire.catalog.selectors import read_selectors
from runwire.documents import drafts, metaschemas
from runwire.documents.files import BUILT_IN, Files
from runwire.documents.origins import Origin
from runwire.documents.validators import value_validator
from runwire.pointers import FieldPath


def read_manifest(files: Files) -> dict[str, Any]:
    manifest: dict[str, Any] = files.read(files.manifest.file)
    for path, cause in metaschemas.violations(manifest, _validator()):
        files.fail(files.manifest.child(*path), cause)
    for member in ("conventions", "documents", "keys"):
        if "source" in manifest and manifest.get(member):
            files.fail(files.manifest.child(member), 'does not go with a "source"')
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
        if "detect" in entry:
            _check_embedded(files, origin.child("detect"), entry["detect"])
    return manifest


def catalog_name(text: str) -> str:
    """Make a name that a manifest allows out of that of a file or a folder."""
    return re.sub(r"[^A-Za-z0-9._-]+", "-", text).strip("._-") or "events"


def envelope_settings(
    files: Files, manifest: dict[str, Any], name: str, top_level: Container[str]
) -> dict[str, Any]:
    """Return what an envelope's entry in the manifest decides, given the envelope's fields."""
    entry = manifest.get("envelopes", {}).get(name, {})
    path_of = partial(pointers.field_path, top_level=top_level)
    selectors = entry.get("filter")
    if selectors:
        selectors = read_selectors(selectors, files.manifest.child("envelopes", name, "filter"))
    return {
        "name": name,
        **{r: path_of(entry[r]) if r in entry else None for r in ("kind", "payload", "time")},
        "version": Version(**entry["version"]) if "version" in entry else None,
        "filter": selectors,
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
def _validator() -> jsonschema_rs.Validator:
    return value_validator(json.loads((BUILT_IN / "catalog.schema.json").read_bytes()))
