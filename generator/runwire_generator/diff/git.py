"""Loads a catalog as it was at a Git revision."""

import os
import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path
from urllib.parse import unquote

from runwire import pointers
from runwire.catalog import Catalog
from runwire.catalog.loader import load
from runwire.documents.files import MANIFESTS, SUFFIXES, Files, Location
from runwire.documents.origins import BrokenCatalog
from runwire.errors import CatalogError


def catalog_at(catalog: Catalog, revision: str) -> Catalog | None:
    """Return None if it did not exist yet."""
    read = (name for name in catalog.files.read_so_far if not catalog.files.is_borrowed(name))
    folders = {".", *(os.fspath(Path(name).parent) for name in read if name.startswith("../"))}
    try:
        return _copied(catalog, revision, *folders)
    except BrokenCatalog:  # It may have referred to folders that it no longer reads.
        try:
            return _copied(catalog, revision, ":/")
        except BrokenCatalog as broken:
            raise CatalogError(f"{revision}:{broken.origin}: {broken.message}") from None


def _copied(catalog: Catalog, revision: str, *folders: str) -> Catalog | None:
    """Load from a copy of the JSON and YAML files in some folders."""
    folder, file, fragment = catalog.location

    def git(*arguments: str, lines: bytes | None = None) -> bytes:
        command = ["git", "-C", os.fspath(folder), *arguments]
        done = subprocess.run(command, input=lines, capture_output=True, check=False)
        if done.returncode:
            cause = os.fsdecode(done.stderr).strip().partition("\n")[0].removeprefix("fatal: ")
            raise CatalogError(f"{catalog.location}: cannot read it at {revision}: {cause}")
        return done.stdout

    inside = os.fsdecode(git("rev-parse", "--show-prefix")).removesuffix("\n")
    listing = git("ls-tree", "-rz", "--full-name", "--end-of-options", revision, *folders)
    entries = (os.fsdecode(entry).split("\t", 1) for entry in listing.split(b"\0")[:-1])
    blobs = {
        name: info.split()[2]
        for info, name in entries
        if info.split()[1] == "blob" and ".." not in Path(name).parts
        if name.lower().endswith(SUFFIXES) or name == inside + file
    }
    if catalog.location.is_manifest:  # It may have been rewritten as YAML since, or as JSON.
        file = next((name for name in MANIFESTS if inside + name in blobs), file)
    if inside + file not in blobs:
        return None
    contents = git("cat-file", "--batch=%(objectsize)", lines="\n".join(blobs.values()).encode())
    with tempfile.TemporaryDirectory() as copy, chdir(copy):
        start = 0
        for name in blobs:
            body = contents.index(b"\n", start) + 1
            end = body + int(contents[start:body])
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(contents[body:end])
            start = end + 1
        if fragment and _lacks(Files(Path(inside), file).read(file), fragment):
            return None
        return load(Location(Path(inside), file, fragment))[0]


def _lacks(document: object, fragment: str) -> bool:
    is_pointer = "/" in fragment
    return is_pointer and pointers.lookup(document, "/" + unquote(fragment).lstrip("/")) is None
