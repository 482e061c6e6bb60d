"""Finds the logs that programs keep on disk, by what the built-in catalogs say of them."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from runwire.errors import SourceError
from runwire.input.formats import built_in_manifests
from runwire.wording import listed


def _settings() -> dict[str, Mapping[str, Any]]:
    return {each["name"]: each["logs"] for each in built_in_manifests() if "logs" in each}


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    return {catalog: re.compile(each["files"]) for catalog, each in _settings().items()}


def _whole(path: str) -> str:
    return os.path.abspath(path).replace(os.sep, "/")  # noqa: PTH100


def _match(path: str) -> tuple[str, str] | None:
    """Return the catalog of a log, and the home that it is in."""
    whole = _whole(path)
    for catalog, pattern in _patterns().items():
        if found := pattern.search(whole):
            return catalog, whole[: found.start() + 1]
    return None


def catalog_of(path: str) -> str | None:
    """Name the catalog of a file that is where a program keeps its logs."""
    return found[0] if (found := _match(path)) else None


def are_kept(catalog: str) -> bool:
    """Tell whether a catalog is of logs on disk, and not of a stream."""
    return catalog in _patterns()


def among(files: Sequence[str], suffixes: tuple[str, ...]) -> list[str]:
    """Keep the logs and, outside the homes that those are in, the files with these suffixes."""
    logs = {file: found[1] for file in files if (found := _match(file))}
    homes = tuple(set(logs.values()))
    return [
        file
        for file in files
        # While a log is being compressed, it is there twice.
        if (file in logs and not (file.endswith(".zst") and file[:-4] in logs))
        or (file.lower().endswith(suffixes) and not (homes and _whole(file).startswith(homes)))
    ]


def local_folders() -> list[str]:
    """Return the folders in which this user's logs would be."""
    settings = _settings().values()
    folders = (
        home / name for each in settings for home in _homes(each) for name in each["folders"]
    )
    return list({os.path.realpath(folder): str(folder) for folder in folders}.values())


def _homes(settings: Mapping[str, Any]) -> Iterator[Path]:
    moved = os.environ.get(settings["variable"])
    for home in [Path(moved, settings.get("below", ""))] if moved else settings["homes"]:
        yield Path(os.path.expanduser(home))  # noqa: PTH111


def none_found(folders: Sequence[str]) -> SourceError:
    return SourceError(f"found no session logs in {listed(folders)}")
