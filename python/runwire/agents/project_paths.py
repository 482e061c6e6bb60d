r"""Spells the paths of calls one way, so that a policy can compare them as text.

In the project `/home/me/app`:

    /home/me/app/src/a.py    src/a.py
    ./src/../setup.py        setup.py
    /home/me/app             .
    ../other/b.py            /home/me/other/b.py    outside the project, so it is absolute

The stream may be from another machine, so no file is looked at and no link is followed. A Windows
path gets forward slashes: in `C:\app`, `c:\app\src\a.py` is `src/a.py`.
"""

import ntpath
import posixpath
import re
from collections.abc import Iterable
from functools import lru_cache

_is_of_windows = re.compile(r"[A-Za-z]:[\\/]|\\\\").match


def in_project(
    stated: Iterable[object], project: str | None, *folders: str | None
) -> tuple[str, ...] | None:
    """Return each path once, relative to the project, or None if none is stated.

    A relative path starts from the project or, for a call made elsewhere, where `folders` lead.
    Where the project is not known, an absolute path stays absolute.
    """
    steps = tuple(filter(None, folders))
    root = project if project and (project.startswith("/") or _is_of_windows(project)) else ""
    paths = {_relative(path, root, steps): None for path in stated if path and type(path) is str}
    return tuple(paths) or None


def one_in_project(path: str, project: str | None) -> str:
    """As `in_project`, for a single path. An empty one stays empty."""
    return (in_project([path], project) or ("",))[0]


@lru_cache(maxsize=512)  # An agent comes back to the same few files.
def _relative(path: str, project: str, folders: tuple[str, ...]) -> str:
    is_of_windows = any(map(_is_of_windows, (project, *folders, path)))
    system = ntpath if is_of_windows else posixpath
    if path == "~" or path.startswith(("~/", "~" + system.sep)):
        return path  # Tools take it for the home folder, which no stream names.
    whole: str = system.normpath(system.join(project, *folders, path)).replace(system.sep, "/")
    if not project:
        return whole
    root = system.normpath(project).replace(system.sep, "/").rstrip("/") + "/"
    if system.normcase(f"{whole}/"[: len(root)]) != system.normcase(root):
        return whole
    return whole[len(root) :] or "."
