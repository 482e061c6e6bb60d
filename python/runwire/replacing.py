"""Writes files so that a failure leaves the old ones whole."""

import os
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path


def replace_all(contents: Mapping[Path, Iterable[bytes]], mode: int = 0o666) -> None:
    """Write each file beside its place, and move them in once all are whole."""
    staged: dict[Path, Path] = {}
    try:
        for path, pieces in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            beside = path.with_name(f".runwire.{os.urandom(8).hex()}.new")
            with open(beside, "xb", opener=partial(os.open, mode=mode)) as file:
                staged[path] = beside
                file.writelines(pieces)
        for path, beside in staged.items():
            beside.replace(path)
    finally:
        for beside in staged.values():
            beside.unlink(missing_ok=True)
