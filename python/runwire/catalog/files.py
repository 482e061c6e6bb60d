"""The files of a catalog, and how far a `$ref` may reach from them."""

import json
import posixpath
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import unquote, urlsplit

import jsonschema_rs

from runwire import pointers
from runwire.catalog.shapes import Origin
from runwire.errors import CatalogError
from runwire.wording import shorten, suggestion

_PACKAGE = Path(__file__).resolve().parent.parent
BUILT_IN = _PACKAGE / "schema" if (_PACKAGE / "schema").is_dir() else _PACKAGE.parents[1] / "schema"
MANIFEST = "catalog.json"
DIALECT = "https://json-schema.org/draft/2020-12/schema"


@cache
def built_in_names() -> list[str]:
    return sorted(path.parent.name for path in BUILT_IN.glob(f"*/{MANIFEST}"))


def find_folder(catalog: str | Path) -> Path:
    """Find a catalog by path or by name. `./name` reaches a folder that a built-in name hides."""
    if isinstance(catalog, str) and catalog in built_in_names():
        return BUILT_IN / catalog
    path = Path(catalog)
    folder = path.parent if path.name == MANIFEST else path
    if (folder / MANIFEST).is_file():
        return folder
    if folder.is_dir():
        raise CatalogError(f"{folder}: not a catalog: it has no {MANIFEST}")
    hint = suggestion(str(catalog), built_in_names()) or "; `runwire catalogs` lists the names"
    raise CatalogError(f"{catalog}: no such catalog or folder{hint}")


def located(folder: Path, origin: Origin) -> str:
    """Write an origin as a path that the user can open, and a pointer."""
    return str(Origin(str(file_path(folder, origin.file)), origin.pointer))


def file_path(folder: Path, file: str) -> Path:
    return BUILT_IN / file.removeprefix("../") if file.startswith("../") else folder / file


class BrokenCatalog(CatalogError):
    def __init__(self, folder: Path, origin: Origin, message: str) -> None:
        super().__init__(folder, origin, message)
        self.folder, self.origin, self.message = folder, origin, message

    def __str__(self) -> str:
        return f"{located(self.folder, self.origin)}: {self.message}"


class Files:
    """Reads each file once, and checks it before anything relies on its form."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._real_folder = None if folder.parent == BUILT_IN else folder.resolve()
        self._schemas: dict[str, Any] = {}

    def fail(self, origin: Origin, message: str) -> NoReturn:
        raise BrokenCatalog(self.folder, origin, message)

    def under(self, subfolder: str) -> Iterator[tuple[str, str]]:
        """Yield the name and file of each schema in a subfolder."""
        for path in sorted((self.folder / subfolder).rglob("[!.]*.json")):
            file = path.relative_to(self.folder).as_posix()
            yield unquote(file.removeprefix(f"{subfolder}/").removesuffix(".json")), file

    def read(self, file: str) -> Any:
        path = file_path(self.folder, file)
        try:
            if (
                self._real_folder
                and not file.startswith("../")
                and not path.resolve().is_relative_to(self._real_folder)
            ):
                self.fail(Origin(file), "is a link to a file outside the catalog")
            return json.loads(path.read_bytes(), parse_constant=_refuse_constant)
        except OSError as error:
            self.fail(Origin(file), error.strerror or str(error))
        except (ValueError, RecursionError) as error:
            self.fail(Origin(file), f"not JSON: {error}")

    def manifest(self) -> dict[str, Any]:
        manifest: dict[str, Any] = self.read(MANIFEST)
        self._check(MANIFEST, manifest, _manifest_validator())
        return manifest

    def schema(self, origin: Origin) -> Any:
        if origin.file not in self._schemas:
            document = self.read(origin.file)
            if isinstance(document, dict) and document.get("$schema", DIALECT) not in (
                DIALECT,
                f"{DIALECT}#",
            ):
                self.fail(Origin(origin.file, "/$schema"), f"must be {DIALECT}")
            self._check(origin.file, document, _metaschema_validator())
            self._schemas[origin.file] = document
        return pointers.lookup(self._schemas[origin.file], origin.pointer)

    def check_embedded(self, origin: Origin, schema: Any) -> None:
        """Check a schema that stands inside the manifest."""
        self._check(origin.file, schema, _metaschema_validator(), origin.pointer)
        try:
            jsonschema_rs.Draft202012Validator(schema, offline=True)
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            self.fail(origin, str(error).splitlines()[0])

    def target(self, origin: Origin, reference: str) -> Origin:
        """Find what the `$ref` of the schema at `origin` refers to."""
        here = origin.child("$ref")
        address, _, fragment = reference.partition("#")
        file = origin.file
        if address:
            file = posixpath.normpath(posixpath.join(posixpath.dirname(file), unquote(address)))
        if urlsplit(address.replace("//", "/")).scheme or not _is_reachable(file):
            self.fail(here, f'"{reference}" is outside this catalog and the built-in ones')
        if file not in self._schemas and not file_path(self.folder, file).is_file():
            self.fail(here, f'"{reference}" names a file that does not exist')
        target = Origin(file, unquote(fragment))
        if fragment[:1] not in ("", "/") or not isinstance(self.schema(target), dict | bool):
            self.fail(here, f'"{reference}" does not point at a schema')
        if target.pointer:
            self._check(file, self.schema(target), _metaschema_validator(), target.pointer)
        return target

    def _check(
        self, file: str, document: Any, validator: jsonschema_rs.Validator, pointer: str = ""
    ) -> None:
        try:
            validator.validate(document)
        except jsonschema_rs.ValidationError as error:
            self.fail(Origin(file, pointer).child(*error.instance_path), _describe(error))
        except ValueError as error:
            self.fail(Origin(file, pointer), str(error))


def _is_reachable(file: str) -> bool:
    if file.startswith("../"):
        return file.split("/")[1] in built_in_names()
    return not file.startswith("/") and "\\" not in file and "\0" not in file


def _describe(error: jsonschema_rs.ValidationError) -> str:
    if error.kind.name in ("anyOf", "oneOf"):
        return f"{shorten(json.dumps(error.instance), 60)} is not allowed here"
    return shorten(error.message, 200)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


@cache
def _manifest_validator() -> jsonschema_rs.Validator:
    schema = json.loads((BUILT_IN / "catalog.schema.json").read_bytes())
    return jsonschema_rs.Draft202012Validator(schema, validate_formats=True, offline=True)


@cache
def _metaschema_validator() -> jsonschema_rs.Validator:
    # A dynamic anchor extends the metaschema at every depth: here, by our own keywords.
    schema = {
        "$id": "urn:runwire:metaschema",
        "$dynamicAnchor": "meta",
        "$ref": DIALECT,
        "properties": {
            "x-extensible": {"type": "boolean"},
            "x-extensible-enum": {"type": "array", "items": {"type": ["string", "integer"]}},
            "x-name": {"type": "string", "minLength": 1},
            "pattern": {"format": "regex"},
        },
    }
    return jsonschema_rs.Draft202012Validator(schema, validate_formats=True, offline=True)
