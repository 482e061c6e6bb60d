"""Paths as people have them: with links that loop, folders of any depth, and on any system."""

import errno
import os
import re
import sys
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path

MAX_FOLDER_DEPTH = 200
_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9]) *(\.|$)", re.IGNORECASE)
_name_of = itemgetter(0)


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
    return sorted(_walk(os.fspath(root), "", set()), key=_name_of)


def entries_through_links(root: str) -> list[os.DirEntry[str]]:
    """Like `entries_under`, but a link to a folder is entered. No folder is listed twice.

    A link to a folder above the root is a loop that would take in all around it, so it is listed
    as it is.
    """
    real_root = Path(os.path.realpath(root))
    seen = {os.path.realpath(root)}
    found = []
    trees = [("", root)]
    for prefix, tree in trees:
        for name, entry in sorted(_walk(tree, prefix, seen), key=_name_of):
            if not (entry.is_symlink() and os.path.isdir(entry)):  # noqa: PTH112
                found.append((name, entry))
            elif os.path.realpath(entry) in seen:
                continue
            elif real_root.is_relative_to(os.path.realpath(entry)):
                found.append((name, entry))
            else:
                seen.add(os.path.realpath(entry))
                trees.append((f"{name}/", entry.path))
    return [entry for _, entry in sorted(found, key=_name_of)]


def is_device_name(name: str) -> bool:
    """Tell whether Windows takes a file name for a device, as it does `aux.json`."""
    return bool(_DEVICE.match(name))


def _walk(root: str, root_prefix: str, seen: set[str]) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Enter the folders whose real paths have not been seen, and add them to those."""
    folders = [(root_prefix, root, os.path.realpath(root))]
    for prefix, folder, real_folder in folders:
        if prefix.count("/") > MAX_FOLDER_DEPTH:
            raise OSError(errno.ELOOP, f"folders nest more than {MAX_FOLDER_DEPTH} deep", root)
        for entry in list(os.scandir(folder)):
            if not entry.is_dir(follow_symlinks=False):
                yield prefix + entry.name, entry
            elif (real := _real_path(entry, real_folder)) not in seen:
                seen.add(real)
                folders.append((f"{prefix}{entry.name}/", entry.path, real))


def _real_path(folder: os.DirEntry[str], real_parent: str) -> str:
    """It is no symbolic link, but on Windows it can be a junction."""
    if sys.platform == "win32":
        return os.path.realpath(folder)
    return f"{real_parent.rstrip('/')}/{folder.name}"
