"""Finds the files of a catalog and reads them, within the reach that a reference has."""

import json
import math
import os
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, NoReturn
from urllib.parse import unquote

import msgspec

from runwire.documents.origins import BrokenCatalog, Origin
from runwire.errors import CatalogError
from runwire.lazy import cached_property
from runwire.paths import entries_under
from runwire.text.wording import suggestion

_PACKAGE = Path(__file__).resolve().parent.parent
BUILT_IN = _PACKAGE / "schema" if (_PACKAGE / "schema").is_dir() else _PACKAGE.parents[1] / "schema"
MANIFEST = "catalog.json"
MANIFESTS = (MANIFEST, "catalog.yaml", "catalog.yml")
YAML_SUFFIXES = (".yaml", ".yml")
SUFFIXES = (".json", *YAML_SUFFIXES)
MAX_FILE_BYTES = 64 << 20
MAX_SEARCHED = 20_000
"""Files and folders that are looked through for an `$id`, under each root."""


@cache
def built_in_names() -> list[str]:
    return sorted(folder.name for folder in BUILT_IN.iterdir() if (folder / MANIFEST).is_file())


class Location(NamedTuple):
    """Where a catalog starts: at its manifest, or at a schema."""

    folder: Path
    file: str = MANIFEST
    fragment: str = ""

    @property
    def is_manifest(self) -> bool:
        return self.file in MANIFESTS and not self.fragment

    def __str__(self) -> str:
        return f"{self.folder / self.file}{'#' if self.fragment else ''}{self.fragment}"


def locate(catalog: str | os.PathLike[str]) -> Location:
    """Find a catalog by name or by path. `./name` reaches a path that a built-in name hides."""
    if isinstance(catalog, str) and catalog in built_in_names():
        return Location(BUILT_IN / catalog)
    name = os.fspath(catalog)
    path, fragment = split_fragment(Path(), name)
    if path.is_dir() and not fragment:
        if not (manifest := manifest_in(path)):
            names = " or ".join(MANIFESTS[:2])
            raise CatalogError(f"{path}: has no {names}; name the schema's file instead")
        return Location(path, manifest)
    if path.exists() and not path.is_dir():
        return Location(path.parent, path.name, fragment)
    hint = suggestion(name, built_in_names()) or "; `runwire catalogs` lists the built-in ones"
    if "://" in name:
        hint = "; runwire never reads from the network, so download the schema first"
    raise CatalogError(f"{name}: no such catalog, file or folder{hint}")


def manifest_in(folder: Path) -> str | None:
    """Return the name of a folder's manifest."""
    found = [name for name in MANIFESTS if os.path.isfile(folder / name)]  # noqa: PTH113
    if len(found) > 1:
        raise CatalogError(f"{folder}: has both {' and '.join(found)}; keep one of them")
    return found[0] if found else None


def split_fragment(folder: Path, name: str) -> tuple[Path, str]:
    """Split `path#fragment`, at the first `#` that is no part of the path."""
    for index, character in enumerate(name):
        if character == "#" and index and os.path.isfile(folder / name[:index]):  # noqa: PTH113
            return folder / name[:index], name[index + 1 :]
    return folder / name, ""


class Files:
    """Reads the files of one catalog, each once, and refuses those out of its reach.

    A file goes by its path from the catalog's folder, with `/` between the names. For the catalog
    `api/events.json`, `types/id.json` is `api/types/id.json`.
    """

    def __init__(self, folder: Path, source: str | None = None, manifest: str = MANIFEST) -> None:
        self.folder = folder
        self.manifest = Origin(manifest)
        self.is_built_in = folder.parent == BUILT_IN and source is None
        self.source = source
        """The file with the schema of whole events. None for a folder with `kinds/`."""
        self.patched_places: list[tuple[str, Origin]] = []
        """Each pointer into the source that a patch has written to, with that operation."""
        self._contents: dict[str, Any] = {}

    def fail(self, origin: Origin, message: str) -> NoReturn:
        if origin.file == self.source:
            for pointer, operation in reversed(self.patched_places):
                if f"{origin.pointer}/".startswith(f"{pointer}/"):
                    message = f"puts a bad value at {origin}: {message}"
                    raise BrokenCatalog(self.place(operation), operation, message)
        raise BrokenCatalog(self.place(origin), origin, message)

    def place(self, origin: Origin) -> str:
        """Write an origin with a path that the user can open."""
        return str(Origin(os.path.normpath(self.path(origin.file)), origin.pointer))

    def path(self, file: str) -> Path:
        return BUILT_IN / file.removeprefix("../") if self.is_borrowed(file) else self.folder / file

    def name_of(self, path: Path) -> str:
        real = Path(os.path.realpath(path.parent), path.name)
        return Path(os.path.relpath(real, self.folder.resolve())).as_posix()

    def is_borrowed(self, file: str) -> bool:
        """Tell whether a file is a built-in catalog's, which seem to lie beside every folder."""
        if not file.startswith("../") or file.split("/")[1] not in built_in_names():
            return False
        return self.source is None or self.is_built_in or not (self.folder / file).exists()

    def reaches(self, file: str) -> bool:
        """Tell whether a file may be read. A schema must not show any file on the machine."""
        if self.is_built_in or file in (self.manifest.file, self.source) or self.is_borrowed(file):
            return True
        real = Path(os.path.realpath(self.path(file)))
        return any(real.is_relative_to(root) for root in self._roots)

    def exists(self, file: str) -> bool:
        return file in self._contents or os.path.isfile(self.path(file))  # noqa: PTH113

    def under(self, subfolder: str) -> Iterator[tuple[str, str]]:
        """Yield the name and file of each schema in a subfolder."""
        root = self.folder / subfolder
        try:
            names = [name for name, _ in entries_under(root)] if root.is_dir() else []
        except OSError as error:
            raise CatalogError(f"{error.filename}: {error.strerror}") from None
        for steps in sorted(name.split("/") for name in names if name.endswith(".json")):
            if not steps[-1].startswith("."):
                name = "/".join(steps)
                yield unquote(name.removesuffix(".json")), f"{subfolder}/{name}"

    def mentioning(self, text: str) -> Iterator[str]:
        """Yield the JSON and YAML files within reach that hold a text, nearest first."""
        for file in self._searched:
            try:
                with self.path(file).open("rb") as opened:
                    is_mentioned = text.encode() in opened.read(MAX_FILE_BYTES)
            except OSError:
                continue
            if is_mentioned and self.reaches(file):
                yield file

    @property
    def read_so_far(self) -> list[str]:
        return list(self._contents)

    def read(self, file: str) -> Any:
        if file not in self._contents:
            self._contents[file] = self._parse(file)
        return self._contents[file]

    def replace(self, file: str, content: Any) -> None:
        """Let a file read as other content from now on."""
        self._contents[file] = content

    def _parse(self, file: str) -> Any:
        if not self.reaches(file):
            self.fail(Origin(file), "is a link to a file outside the catalog")
        is_yaml = file.lower().endswith(YAML_SUFFIXES)
        # A repeated key would drop a rule. In a schema, it may be someone else's to fix.
        is_manifest = file == self.manifest.file and self.source is None
        try:
            with self.path(file).open("rb") as opened:
                is_large = os.fstat(opened.fileno()).st_size > MAX_FILE_BYTES
                data = b"" if is_large else opened.read()
            if is_large:
                self.fail(Origin(file), f"is larger than {MAX_FILE_BYTES >> 20} MiB")
            if is_yaml:
                from runwire.documents.yaml_text import parse_yaml

                return parse_yaml(data, unique_keys=is_manifest)
            # Our own files need none of the care that `_parse_json` takes.
            return msgspec.json.decode(data) if self.is_built_in else _parse_json(data, is_manifest)
        except OSError as error:
            self.fail(Origin(file), error.strerror or str(error))
        except (ValueError, RecursionError) as error:
            self.fail(Origin(file), f"not {'YAML' if is_yaml else 'JSON'}: {error}")

    @cached_property
    def _roots(self) -> list[Path]:
        source = self.path(self.source or self.manifest.file)
        folders = (self.folder, source.parent, Path())
        return list(dict.fromkeys(Path(os.path.realpath(folder)) for folder in folders))

    @cached_property
    def _searched(self) -> list[str]:
        paths = (path for root in self._roots for path in islice(_walk(root), MAX_SEARCHED))
        schemas = (path for path in paths if path.suffix.lower() in SUFFIXES and path.is_file())
        return list(dict.fromkeys(map(self.name_of, schemas)))


def _walk(root: Path) -> Iterator[Path]:
    """Yield what lies under a folder, level by level, but for hidden and installed things."""
    folders = [root]
    for folder in folders:
        try:
            entries = sorted(folder.iterdir(), key=lambda path: path.name)
        except OSError:
            continue
        for path in entries:
            if not path.name.startswith(".") and path.name not in ("node_modules", "site-packages"):
                yield path
                if not path.is_symlink() and path.is_dir():
                    folders.append(path)


def _parse_json(data: bytes, unique_keys: bool) -> Any:
    to_object = _without_repeats if unique_keys else None
    document = json.loads(
        data, parse_constant=_finite, parse_float=_finite, object_pairs_hook=to_object
    )
    if not re.search(rb"\\u[dD][89a-fA-F]", data):
        return document
    # Half a surrogate pair becomes U+FFFD, as it does in a stream.
    units = json.dumps(document, ensure_ascii=False).encode("utf-16", "surrogatepass")
    return json.loads(units.decode("utf-16", "replace"))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f'the key "{key}" comes twice')
        members[key] = value
    return members


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is no number that a double can hold")
    return number
