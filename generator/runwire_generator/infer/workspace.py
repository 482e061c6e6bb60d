"""A catalog in the making. It reaches its folder only once it loads."""

import json
import re
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import quote

from runwire import pointers
from runwire.catalog import Catalog, load_catalog
from runwire.catalog.drafts import DIALECT
from runwire.catalog.keywords import Schema
from runwire.catalog.origins import Origin
from runwire.errors import RunwireError
from runwire.paths import is_device_name, resolved
from runwire.wording import counted
from runwire_generator import samples
from runwire_generator.files import refuse_links, replace_all
from runwire_generator.json_layout import layout

MAX_KINDS = 1000


class Workspace:
    def __init__(self, files: dict[str, bytes]) -> None:
        self.files = dict(files)
        self._original = files
        self._documents: dict[str, Any] = {}
        self._new_kinds: dict[str, str] = {}

    def create(self, file: str, document: Schema) -> None:
        self._documents[file] = document

    def edit(self, origin: Origin) -> Schema:
        """Return a schema to change in place. Only files that are edited get rewritten."""
        if origin.file not in self._documents:
            self._documents[origin.file] = json.loads(self.files[origin.file])
        schema: Schema = pointers.lookup(self._documents[origin.file], origin.pointer)
        return schema

    def add_kind(self, kind: str, schema: Schema, count: int, *, is_split: bool = False) -> None:
        self._new_kinds[kind] = file = self._file_for(quote(kind, safe="/" if is_split else ""))
        description = f"Inferred from {counted(count, 'event')}." if count else "Has no payload."
        self.create(file, {"$schema": DIALECT, "description": description, **schema})

    def save(self, folder: Path) -> list[Path]:
        """Write the catalog, and return the files that differ from what it began with."""
        catalog = self._load()
        for kind, file in self._new_kinds.items():
            example = samples.sample(catalog, catalog.kinds[kind].shape, full=True)
            self._documents[file]["examples"] = [example]
        self._write(folder)
        return [
            folder / file for file, data in self.files.items() if data != self._original.get(file)
        ]

    def _file_for(self, name: str) -> str:
        """Percent-encode letters until the file can live on Windows and macOS too."""
        taken = {file.lower() for file in (*self.files, *self._documents)}
        folder, slash, rest = name.rpartition("/")
        letters = re.findall("%..|.", rest)
        for index, letter in enumerate(letters):
            stem = "".join(letters)
            if (
                not is_device_name(stem)
                and f"kinds/{folder}{slash}{stem}.json".lower() not in taken
            ):
                break
            letters[index] = letter if letter.startswith("%") else f"%{ord(letter):02X}"
        return f"kinds/{folder}{slash}{''.join(letters)}.json"

    def _load(self) -> Catalog:
        with tempfile.TemporaryDirectory() as folder:
            self._write(Path(folder))
            return load_catalog(Path(folder))

    def _write(self, folder: Path) -> None:
        self.files |= {file: f"{layout(doc)}\n".encode() for file, doc in self._documents.items()}
        changed = {
            file: data
            for file, data in self.files.items()
            if not (folder / file).is_file() or (folder / file).read_bytes() != data
        }
        for file in changed:
            refuse_links(folder, file)
        replace_all({folder / file: data for file, data in changed.items()})


def refuse_occupied(folder: Path) -> None:
    if resolved(folder).exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise RunwireError(f"{folder}: already exists; give --out a new or empty folder")


def refuse_too_many(count: int) -> None:
    if count > MAX_KINDS:
        raise RunwireError(f"over {MAX_KINDS:,} new kinds: the kind field seems to hold data")
