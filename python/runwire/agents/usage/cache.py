"""Keeps what was read from each session log, so that one which has not changed is not read again.

One SQLite file has a row for each log:

    path    stamp                                     checksum    result
    ...     the log's size, times and inode, and      of result   its legs, in MessagePack
            the builds of runwire and of the prices

A result has ids, counts, times, list prices, and the names of models, tools and folders. It has no
text. The cache is only ever a short cut: whatever goes wrong with it, the log is read.
"""

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Generic, TypeVar
from zlib import crc32

import platformdirs

from runwire.input import logs
from runwire.input.formats import built_in_manifests
from runwire.paths import entries_under

Result = TypeVar("Result")

_TABLE = "CREATE TABLE IF NOT EXISTS logs (path BLOB PRIMARY KEY, stamp TEXT, checksum INT, result)"
_SECONDS_TO_WAIT = 1
_MOST_UNSAVED_BYTES = 1 << 18
_FAULTS = (OSError, RuntimeError, sqlite3.Error, TypeError, ValueError)


class LogCache(Generic[Result]):
    """Has the results of some files that are still good, and stores new ones with `save`."""

    def __init__(
        self, files: Sequence[str], settings: object, decode: Callable[[bytes], Result]
    ) -> None:
        """`settings` are the options that change how a file is read."""
        self._decode = decode
        build = f"{_build()} {settings}"
        # They are taken before any log is read, so one that grows meanwhile is read again.
        self._stamps = {file: stamp for file in files if (stamp := _stamp(file, build))}
        self._new: list[tuple[bytes, str, int, bytes]] = []
        self._new_bytes = 0
        self._gone: list[tuple[bytes]] = []
        self.results: dict[str, Result] = {}
        """By file."""
        if self._stamps:
            self._load()

    def put(self, file: str, result: bytes) -> None:
        """Keep the result of a log. Any other file is read each time."""
        if (stamp := self._stamps.pop(file, None)) and logs.home_of(file):
            self._new.append((_key(file), stamp, crc32(result), result))
            self._new_bytes += len(result)
        if self._new_bytes > _MOST_UNSAVED_BYTES:
            self.save()

    def save(self) -> None:
        if self._new or self._gone:
            with suppress(*_FAULTS), self._database() as database:
                database.execute("PRAGMA secure_delete = ON")
                database.execute("PRAGMA synchronous = OFF")  # A crash costs only the cache.
                database.executemany("DELETE FROM logs WHERE path = ?", self._gone)
                database.executemany("REPLACE INTO logs VALUES (?, ?, ?, ?)", self._new)
                database.commit()
        self._new, self._gone, self._new_bytes = [], [], 0

    def _load(self) -> None:
        wanted = {_key(file): file for file in self._stamps}
        with suppress(*_FAULTS), self._database() as database:
            for key, stamp, checksum, result in database.execute("SELECT * FROM logs"):
                if (file := wanted.get(key)) is None:
                    if not os.path.exists(key):  # noqa: PTH110
                        self._gone.append((key,))
                elif stamp == self._stamps[file] and checksum == crc32(result):
                    self.results[file] = self._decode(result)

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        file = platformdirs.user_cache_path("runwire", appauthor=False) / "logs.sqlite3"
        if not file.is_absolute():
            raise OSError("the user has no home folder")
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        os.close(os.open(file, os.O_CREAT | os.O_RDONLY, 0o600))
        try:
            with closing(sqlite3.connect(file, _SECONDS_TO_WAIT)) as database:
                database.execute("PRAGMA cache_size = 50")  # In pages. Few are read twice.
                database.execute(_TABLE)
                yield database
        except _FAULTS as error:
            is_busy = getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
            if not is_busy:  # It is damaged, and the next use begins it anew.
                file.unlink(missing_ok=True)
            raise


def _key(file: str) -> bytes:
    return os.fsencode(file if file.startswith("/") else os.path.abspath(file))  # noqa: PTH100


def _stamp(file: str, build: str) -> str | None:
    try:
        stat = os.stat(file)  # noqa: PTH116
    except OSError:
        return None
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino} {build}"


def _build() -> int:
    """Tell installations apart. Those from git share one version number."""
    specs = filter(None, map(find_spec, ("runwire", "genai_prices")))
    entries = (each for spec in specs for each in entries_under(Path(spec.origin or "").parent))
    modules = (entry for name, entry in entries if name.endswith(".py"))
    states = [(entry.path, entry.stat().st_size, entry.stat().st_mtime_ns) for entry in modules]
    facts = [manifest.get("facts") for manifest in built_in_manifests()]
    return crc32(ascii((states, facts)).encode())
