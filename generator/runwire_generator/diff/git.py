"""Loads a catalog as it was at a Git revision."""

import os
import subprocess
import tempfile
from pathlib import Path

from runwire.catalog import Catalog, load_catalog
from runwire.catalog.files import MANIFEST, BrokenCatalog
from runwire.errors import CatalogError


def catalog_at(folder: Path, revision: str) -> Catalog:
    def git(*arguments: str) -> bytes:
        done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True, check=False)
        if done.returncode:
            cause = os.fsdecode(done.stderr).strip().partition("\n")[0].removeprefix("fatal: ")
            raise CatalogError(f"{folder}: cannot read it at {revision}: {cause}")
        return done.stdout

    listing = git("ls-tree", "-rz", "--end-of-options", revision, ".").split(b"\0")[:-1]
    entries = (os.fsdecode(entry).split("\t", 1) for entry in listing)
    blobs = {name: info.split()[2] for info, name in entries if name.endswith(".json")}
    if MANIFEST not in blobs:
        raise CatalogError(f"{folder}: there is no catalog here at {revision}")
    with tempfile.TemporaryDirectory() as copy:
        for name, blob in blobs.items():
            if ".." not in Path(name).parts:
                Path(copy, name).parent.mkdir(parents=True, exist_ok=True)
                Path(copy, name).write_bytes(git("cat-file", "blob", blob))
        try:
            return load_catalog(Path(copy))
        except BrokenCatalog as broken:
            raise CatalogError(f"{revision}:{broken.origin}: {broken.message}") from None
