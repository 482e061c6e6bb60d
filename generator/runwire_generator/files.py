"""Writes files so that a failure leaves the old ones whole, and nothing goes through a link."""

import os
from collections.abc import Mapping
from pathlib import Path

from runwire.errors import RunwireError


def first_link(folder: Path, name: str) -> Path | None:
    """Return a link on the way from a folder to a file in it. The folder may be one itself."""
    steps = Path(name).parts
    ways = (folder.joinpath(*steps[:count]) for count in range(1, len(steps) + 1))
    return next(filter(Path.is_symlink, ways), None)


def refuse_links(folder: Path, name: str) -> None:
    if link := first_link(folder, name):
        raise RunwireError(f"{link}: is a link, which runwire will not write through or replace")


def not_ours(path: Path) -> RunwireError:
    return RunwireError(f"{path}: will not overwrite a file that runwire did not generate")


def replace_all(contents: Mapping[Path, bytes]) -> None:
    """Write each file beside its place, and move them in once all are whole."""
    staged: dict[Path, Path] = {}
    try:
        for index, (path, data) in enumerate(contents.items()):
            path.parent.mkdir(parents=True, exist_ok=True)
            with (beside := path.with_name(f".runwire.{os.getpid()}.{index}.new")).open(
                "xb"
            ) as file:
                staged[path] = beside
                file.write(data)
        for path, beside in staged.items():
            beside.replace(path)
    finally:
        for beside in staged.values():
            beside.unlink(missing_ok=True)
