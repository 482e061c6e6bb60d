"""Paths as people have them: with links that loop, folders of any depth, and on any system."""

import errno
import os
import re
from collections.abc import Iterator
from pathlib import Path

MAX_FOLDER_DEPTH = 200
_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9]) *(\.|$)", re.IGNORECASE)


def resolved(path: Path) -> Path:
    """Like `Path.resolve`, which on a loop raises a RuntimeError or, in later Pythons, nothing."""
    real = Path(os.path.realpath(path))
    try:
        real.stat()
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise OSError(errno.ELOOP, "a link leads round in a loop", os.fspath(path)) from None
    return real


def entries_under(root: str | os.PathLike[str]) -> list[tuple[str, os.DirEntry[str]]]:
    """List all but the folders under a folder, each with its path from there. Raises OSError.

    They come in the order of that text, with `/` between names, so that it is the same on every
    system. A link to a folder is listed and not entered, as it can loop.
    """
    return sorted(_walk(os.fspath(root)), key=lambda found: found[0])


def is_device_name(name: str) -> bool:
    """Tell whether Windows takes a file name for a device, as it does `aux.json`."""
    return bool(_DEVICE.match(name))


def _walk(root: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    folders = [("", root)]
    for prefix, folder in folders:
        if prefix.count("/") > MAX_FOLDER_DEPTH:
            raise OSError(errno.ELOOP, f"folders nest more than {MAX_FOLDER_DEPTH} deep", root)
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                folders.append((f"{prefix}{entry.name}/", entry.path))
            else:
                yield prefix + entry.name, entry
