"""Loads a folder into a `Catalog`."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from msgspec.structs import replace

from runwire.catalog.compiler import Compiler
from runwire.catalog.files import BUILT_IN, MANIFEST, Files, find_folder
from runwire.catalog.model import Catalog, Envelope, Kind, Version
from runwire.catalog.shapes import Origin, Record, Scalar, Shape, resolve
from runwire.catalog.stream_rules import read_rules, read_selectors
from runwire.errors import CatalogError

CatalogLike: TypeAlias = Catalog | str | os.PathLike[str]


def load_catalog(catalog: CatalogLike) -> Catalog:
    """Load a built-in catalog by name, or any catalog by the path of its folder."""
    if isinstance(catalog, Catalog):
        return catalog
    folder = find_folder(catalog if isinstance(catalog, str) else Path(catalog))
    if folder.resolve().parent == BUILT_IN:
        return _load_built_in(folder.resolve())
    try:
        return _load(folder)
    except RecursionError:
        raise CatalogError(f"{folder}: its schemas or references nest too deeply") from None


def _load(folder: Path) -> Catalog:
    files = Files(folder)
    manifest = files.manifest()
    for index, lookalike in enumerate(manifest.get("lookalikes", ())):
        origin = Origin(MANIFEST).child("lookalikes", index, "detect")
        files.check_embedded(origin, lookalike["detect"])

    compiler = Compiler(files)
    for _, file in files.under("types"):
        compiler.declare(file)
    kinds = {
        name: Kind(name, replace(compiler.compile(file), implied=False))
        for name, file in files.under("kinds")
    }
    records = {
        name: compiler.compile(entry.get("schema", "envelope.json"))
        for name, entry in manifest["envelopes"].items()
    }
    types = compiler.types()

    splits = manifest.get("split", {})
    for name in kinds.keys() & splits.keys():
        files.fail(kinds[name].shape.origin, f"a split kind has its files under kinds/{name}/")
    catalog = Catalog(
        name=manifest["name"],
        version=manifest["version"],
        description=manifest.get("description", ""),
        folder=folder,
        manifest=manifest,
        envelopes={
            name: _envelope(files, manifest, name, resolve(shape, types), types)
            for name, shape in records.items()
        },
        kinds=kinds,
        types=types,
        splits=splits,
        conventions=manifest.get("conventions", False),
    )
    catalog.events(catalog.main_envelope)  # Fails now if a kind does not fit its envelope.
    return catalog


_load_built_in = cache(_load)


def _envelope(
    files: Files, manifest: dict[str, Any], name: str, shape: Shape, types: Mapping[str, Shape]
) -> Envelope:
    entry = manifest["envelopes"][name]
    origin = Origin(MANIFEST).child("envelopes", name)
    if not isinstance(shape, Record):
        files.fail(shape.origin, 'an envelope must have "type": "object"')
    if "detect" in entry:
        files.check_embedded(origin.child("detect"), entry["detect"])

    version = Version(**entry["version"]) if "version" in entry else None
    named = {role: entry.get(role) for role in ("kind", "payload", "time")}
    for role, field in {**named, "version": version and version.field}.items():
        if field is not None and field not in shape.fields:
            files.fail(origin.child(role), f'{shape.origin.file} has no field "{field}"')

    fields = dict(shape.fields)
    for role, field in {"kind": named["kind"], "version": version and version.field}.items():
        if field is None:
            continue
        declared = resolve(fields[field], types)
        if not isinstance(declared, Scalar) or declared.type != "string":
            files.fail(fields[field].origin, f'the {role} field must have "type": "string"')
        if version and role == "version":
            constraints = {**declared.constraints, "pattern": version.pattern}
            fields[field] = replace(declared, constraints=constraints)

    required = tuple(dict.fromkeys((*shape.required, entry["kind"])))
    return Envelope(
        name=name,
        record=replace(shape, fields=fields, required=required, implied=False),
        kind_field=entry["kind"],
        payload_field=named["payload"],
        time_field=named["time"],
        version=version,
        filter=read_selectors(entry["filter"], origin.child("filter"))
        if "filter" in entry
        else None,
        rules=read_rules(manifest.get("stream", {}), name),
    )
