"""Loads a folder or a schema's file into a `Catalog`."""

import os
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from runwire import pointers
from runwire.catalog.catalog import Catalog
from runwire.catalog.fact_reader import FactReader
from runwire.catalog.folders import Folder
from runwire.catalog.manifest import apply_patch, catalog_name, read_manifest, splits_of
from runwire.catalog.sources import EventSchema
from runwire.documents.files import (
    BUILT_IN,
    Files,
    Location,
    built_in_names,
    locate,
    manifest_in,
    split_fragment,
)
from runwire.documents.linker import Linker
from runwire.documents.nodes import flatten
from runwire.documents.origins import Origin
from runwire.documents.resolver import Documents
from runwire.errors import CatalogError, CatalogWarning
from runwire.text.wording import counted

CatalogLike: TypeAlias = Catalog | str | os.PathLike[str]


def load_catalog(catalog: CatalogLike) -> Catalog:
    """Load a built-in catalog by name, a folder, or a schema's file with an optional `#/pointer`.

    A keyword that has no effect, such as one of another draft, gives a `CatalogWarning`.
    """
    if isinstance(catalog, Catalog):
        return catalog
    if catalog in built_in_names():
        return _load_built_in(os.fspath(catalog))
    location = locate(catalog)
    folder = location.folder if location.folder.parent == BUILT_IN else location.folder.resolve()
    if location.is_manifest and folder.parent == BUILT_IN:
        return _load_built_in(folder.name)
    loaded, linker = load(location)
    for doubt in _doubts(loaded, linker):
        warnings.warn(doubt, CatalogWarning, stacklevel=2)
    return loaded


def load(location: Location) -> tuple[Catalog, Linker]:
    """Load a catalog without warnings, and return with it what was read."""
    try:
        return _load(location)
    except RecursionError:
        raise CatalogError(f"{location}: its schemas or references nest too deeply") from None


def load_from_memory(manifest: dict[str, Any], schema: dict[str, Any]) -> Catalog:
    """Load a manifest with a schema as its source. Neither may refer to a file."""
    files = Files(Path(), "events.json")
    files.replace(files.manifest.file, {**manifest, "source": files.source})
    files.replace("events.json", schema)
    return _linked(Location(files.folder), files, read_manifest(files), "")[0]


@cache
def _load_built_in(name: str) -> Catalog:
    return load(Location(BUILT_IN / name))[0]


def _load(location: Location) -> tuple[Catalog, Linker]:
    files, fragment = Files(location.folder, location.file), location.fragment
    manifest: dict[str, Any] = {}
    if location.is_manifest:
        files = Files(location.folder, manifest=manifest_in(location.folder) or location.file)
        manifest = files.read(location.file) if files.is_built_in else read_manifest(files)
    if "source" in manifest:
        path, fragment = split_fragment(location.folder, manifest["source"])
        if not os.path.isfile(path):  # noqa: PTH113
            files.fail(files.manifest.child("source"), f'there is no file "{manifest["source"]}"')
        files.source = files.name_of(path)
        if "patch" in manifest:
            apply_patch(files, manifest["patch"])
    return _linked(location, files, manifest, fragment)


def _linked(
    location: Location, files: Files, manifest: dict[str, Any], fragment: str
) -> tuple[Catalog, Linker]:
    linker = Linker(Documents(files, are_sound=files.is_built_in))  # Their tests have checked them.
    content: Folder | EventSchema
    if files.source is None:
        content, about = Folder(linker, manifest), manifest
    else:
        content = EventSchema(linker, manifest, files.source, fragment)
        about = _about(content, files.read(files.source)) | manifest
    catalog = Catalog(
        name=about["name"],
        version=about["version"],
        description=about.get("description", ""),
        kinds=content.kinds,
        location=location,
        files=files,
        manifest=manifest,
        envelopes=content.envelopes,
        documents=content.documents if isinstance(content, Folder) else {},
        types=content.types if isinstance(content, Folder) else (),
        splits=splits_of(manifest),
        conventions=manifest.get("conventions", False),
        facts=FactReader(files, content.kinds).read(manifest),
    )
    return catalog, linker


def _about(source: EventSchema, document: Any) -> dict[str, str]:
    """Make up for a manifest from what a schema says of itself."""
    flat = flatten([source.stated])
    texts = [node.schema.get(key) for key in ("description", "title") for node in flat]
    texts += [pointers.lookup(document, f"/info/{key}") for key in ("description", "title")]
    version = pointers.lookup(document, "/info/version")
    stem = source.stated.origin.stem.removesuffix(".schema")
    return {
        "name": catalog_name(stem),
        "version": str(version) if isinstance(version, str | int | float) else "",
        "description": next((text for text in texts if isinstance(text, str) and text), ""),
    }


def _doubts(catalog: Catalog, linker: Linker) -> Iterator[str]:
    files = catalog.files
    by_message: dict[str, list[Origin]] = {}
    for origin, message in sorted(linker.ignored.items()):
        by_message.setdefault(message, []).append(origin)
    for message, (first, *others) in by_message.items():
        more = f" (and in {counted(len(others), 'more place')})" if others else ""
        yield f"{files.place(first)}: {message}{more}"

    root = catalog.main_envelope.schema
    if files.source and not any(node.asserting for node in flatten([root])):
        from runwire.documents import api_documents

        likely = api_documents.likely_pointers(files.read(files.source))
        hint = f"; to use one of its schemas, add a pointer such as {likely}" if likely else ""
        yield f"{files.place(root.origin)}: demands nothing, so every event is valid{hint}"
