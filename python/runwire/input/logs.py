"""Finds the logs that programs keep on disk, by what the built-in catalogs say of them."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from runwire.input.formats import built_in_manifests


def _settings() -> dict[str, Mapping[str, Any]]:
    return {each["name"]: each["logs"] for each in built_in_manifests() if "logs" in each}


@cache
def _patterns(setting: str) -> dict[str, re.Pattern[str]]:
    settings = _settings().items()
    return {catalog: re.compile(each[setting]) for catalog, each in settings if setting in each}


def _whole(path: str) -> str:
    return os.path.abspath(path).replace(os.sep, "/")  # noqa: PTH100


class Home(NamedTuple):
    """A folder that has a program's logs, in the subfolders where the program keeps them."""

    catalog: str
    folder: str
    """Absolute, with `/` between names and at its end."""

    def contains(self, path: str) -> bool:
        return _whole(path).startswith(self.folder)

    def has_as_no_log(self, path: str) -> bool:
        """Tell whether a file in it is one that the program keeps for something else."""
        pattern = _patterns("others").get(self.catalog)
        return bool(pattern and pattern.match(_whole(path), len(self.folder) - 1))


def home_of(path: str) -> Home | None:
    """Return the home in which a file has the place of a log. Its content has the last word."""
    whole = _whole(path)
    for catalog, pattern in _patterns("files").items():
        if found := pattern.search(whole):
            return _home(catalog, whole[: found.start() + 1])
    return None


_home = lru_cache(maxsize=64)(Home)
"""Thousands of logs share one."""


def catalog_of(path: str) -> str | None:
    """Name the catalog of a file that is where a program keeps its logs."""
    home = home_of(path)
    return home.catalog if home else None


def words_of_places(catalog: str) -> set[str]:
    """Return the words that the paths of a catalog's logs are known by."""
    return set(re.findall("[a-z_]{3,}", _settings()[catalog]["files"]))


def are_kept(catalog: str) -> bool:
    """Tell whether a catalog is of logs on disk, and not of a stream."""
    return catalog in _patterns("files")


def local_folders() -> dict[str, Home]:
    """Return the folders in which this user's logs would be, each with its home."""
    by_real_path = {}
    for catalog, settings in _settings().items():
        for path in _homes(settings):
            home = Home(catalog, _whole(str(path)).rstrip("/") + "/")
            for name in settings["folders"]:
                by_real_path[os.path.realpath(path / name)] = str(path / name), home
    return dict(by_real_path.values())


def _homes(settings: Mapping[str, Any]) -> Iterator[Path]:
    moved = os.environ.get(settings["variable"])
    for home in [Path(moved, settings.get("below", ""))] if moved else settings["homes"]:
        yield Path(os.path.expanduser(home))  # noqa: PTH111
