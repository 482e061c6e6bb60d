"""A catalog in the making. It reaches its folder only once it loads."""

import json
import re
import tempfile
from collections.abc import Mapping
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any
from urllib.parse import quote

from runwire import pointers
from runwire.catalog import Catalog
from runwire.catalog.loader import load
from runwire.documents.drafts import DIALECT
from runwire.documents.files import Location
from runwire.documents.keywords import JsonSchema
from runwire.documents.origins import Origin
from runwire.errors import RunwireError
from runwire.paths import is_device_name, resolved
from runwire.replacing import replace_all
from runwire.samples.sampler import NO_VALUE, Sampler
from runwire.text.wording import counted
from runwire_generator.files import refuse_links
from runwire_generator.json_layout import layout

MAX_KINDS = 1000


class Workspace:
    """The files of a catalog in memory, with the edits made to them."""

    def __init__(self, files: dict[str, bytes], location: Location | None = None) -> None:
        self._start = location or Location(Path())
        self.files = dict(files)
        self._original = files
        self._documents: dict[str, Any] = {}
        self._new_kinds: dict[str, str] = {}

    def create(self, file: str, document: JsonSchema) -> None:
        self._documents[file] = document

    def edit(self, origin: Origin) -> JsonSchema:
        """Return a schema to change in place. Only files that are edited get rewritten."""
        if origin.file not in self._documents:
            self._documents[origin.file] = json.loads(self.files[origin.file])
        schema: JsonSchema = pointers.lookup(self._documents[origin.file], origin.pointer)
        return schema

    def add_kind(
        self, kind: str, schema: JsonSchema, count: int, *, is_split: bool = False
    ) -> None:
        self._new_kinds[kind] = file = self._file_for(quote(kind, safe="/" if is_split else ""))
        description = f"Inferred from {counted(count, 'event')}." if count else "Has no payload."
        self.create(file, {"$schema": DIALECT, "description": description, **schema})

    def save(self, folder: Path, renamed: Mapping[str, str] | None = None) -> list[Path]:
        """Write the catalog, and return the files that differ from what it began with."""
        catalog = self._load()
        for kind, file in self._new_kinds.items():
            example = Sampler().one(catalog.kinds[kind].nodes, full=True)
            self._documents[file]["examples"] = [] if example is NO_VALUE else [example]
        names = {file: (renamed or {}).get(file, file) for file in (*self.files, *self._documents)}
        self._write(folder, names)
        changed = (file for file, data in self.files.items() if data != self._original.get(file))
        return [folder / names[file] for file in changed]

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
            self._write(Path(folder), {})
            return load(self._start._replace(folder=Path(folder)))[0]

    def _write(self, folder: Path, names: Mapping[str, str]) -> None:
        self.files |= {file: self._text(file).encode() for file in self._documents}
        paths = {names.get(file, file): data for file, data in self.files.items()}
        changed = {
            file: data
            for file, data in paths.items()
            if not (folder / file).is_file() or (folder / file).read_bytes() != data
        }
        for file in changed:
            refuse_links(folder, file)
        replace_all({folder / file: [data] for file, data in changed.items()})

    def _text(self, file: str) -> str:
        """A file that a program wrote keeps its layout, so that only the additions show."""
        document, before = self._documents[file], self._original.get(file, b"")
        if not before:
            return f"{layout(document)}\n"
        for indent, is_ascii in product(("  ", "    ", "\t"), (False, True)):
            dumps = partial(json.dumps, indent=indent, ensure_ascii=is_ascii)
            if dumps(json.loads(before)).encode(errors="replace") == before.rstrip():
                return f"{dumps(document)}\n"
        return f"{layout(document)}\n"


def refuse_occupied(folder: Path) -> None:
    if resolved(folder).exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise RunwireError(f"{folder}: already exists; give --out a new or empty folder")


def refuse_too_many(count: int) -> None:
    if count > MAX_KINDS:
        raise RunwireError(f"over {MAX_KINDS:,} new kinds: the kind field seems to hold data")
