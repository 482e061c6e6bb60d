"""Decides which files of a folder are streams, and says how many are not.

    runs/a.jsonl                      read, by its name
    runs/b.json                       read if its content is a stream
    runs/notes.txt                    skipped
    runs/projects/shop/UUID.jsonl     read: it has the place of a session log, so runs/ is a home
    runs/history.jsonl                skipped: in a home, the program is known to keep this file
    runs/c.jsonl                      read, unless its format is unknown, as it is in a home

A file that is skipped is counted in one `StreamWarning`, so that no gate passes in silence.
"""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cache
from itertools import chain, islice
from typing import Any, NamedTuple, TypeVar

from runwire.catalog import Catalog
from runwire.errors import DetectionError, SourceError, StreamWarning
from runwire.input import logs, sources, syntax
from runwire.input.detection import has_known_kind
from runwire.input.formats import candidates, outline, producer_names
from runwire.input.items import BadRecord, Lines
from runwire.input.logs import Home
from runwire.input.sources import Source, Sources
from runwire.input.stream import open_stream
from runwire.paths import entries_through_links
from runwire.text.patterns import on_first_use
from runwire.text.wording import counted, listed

AnySource = TypeVar("AnySource", bound=Source)

_COMPRESSED = ("", ".gz", ".zst")
_STREAM_SUFFIXES = tuple(a + b for a in (".jsonl", ".ndjson", ".sse") for b in _COMPRESSED)
_JSON_SUFFIXES = tuple(".json" + suffix for suffix in _COMPRESSED)
_OBJECTS_TO_JUDGE_BY = 20
_SIGN_OF_A_LINE = on_first_use(r"[{\n]|: ")
_OBJECT_START = on_first_use(rb'\{\s*"[^"]+"\s*:')


class Search:
    """Finds the streams of one job, and remembers the files that it skips."""

    def __init__(self, catalog: Catalog | None = None, *, takes_any_format: bool = False) -> None:
        self._catalog, self._takes_any_format = catalog, takes_any_format
        self._skipped: list[str] = []

    def expand(self, given: Iterable[AnySource]) -> list[AnySource | str]:
        """Replace each folder by the streams in it, at any depth, in order of name."""
        found: list[AnySource | str] = []
        for source in given:
            path = sources.path_of(source)
            if path is None or not os.path.isdir(path):  # noqa: PTH112
                found.append(source)
            else:
                found += self._streams_in(path)
        return found

    def local(self) -> list[str]:
        """Return the session logs of this user."""
        folders = logs.local_folders()
        found = []
        for folder in filter(os.path.isdir, folders):
            found += self._logs_in(folder, folders[folder])
        if not found:
            raise SourceError(f"found no session logs in {listed(folders)}")
        return found

    def warn(self) -> None:
        if self._skipped:
            message = (
                f"skipped {counted(len(self._skipped), 'file')} not known to be a stream, "
                f"first {self._skipped[0]}; name a file to have it read"
            )
            warnings.warn(message, StreamWarning, stacklevel=5)

    def _streams_in(self, folder: str) -> list[str]:
        files, skipped = _files_in(folder)
        files, places = _with_places(files)
        logs_by_home: dict[Home, list[str]] = {}
        for file, home in places.items():
            logs_by_home.setdefault(home, []).append(file)

        @cache
        def is_home(home: Home) -> bool:
            return any(_detected(log) == home.catalog for log in logs_by_home[home])

        found: list[str] = []
        for file in files:
            if file in places:
                is_stream = _is_log(file)
            else:
                homes = [home for home in logs_by_home if home.contains(file) and is_home(home)]
                is_stream = self._is_stream(file, homes)
            (found if is_stream else skipped).append(file)
        if not found:
            others = f", and no stream among its {counted(len(skipped), 'other file')}"
            message = f"no .jsonl or .ndjson files in this folder{others if skipped else ''}"
            raise SourceError(f"{folder}: {message}")
        # Of all that is skipped, JSON is the likeliest to be a stream after all.
        self._skipped += sorted(skipped, key=lambda file: (not _may_be_json(file), file))
        return found

    def _logs_in(self, folder: str, home: Home) -> list[str]:
        """Nobody has named this folder, so a file counts as skipped only if it could be a log."""
        files, places = _with_places(_files_in(folder)[0])
        found: list[str] = []
        for file in files:
            if file in places:
                (found if _is_log(file) else self._skipped).append(file)
            elif file.lower().endswith(_STREAM_SUFFIXES) and not home.has_as_no_log(file):
                (found if _detected(file) == home.catalog else self._skipped).append(file)
        return found

    def _is_stream(self, file: str, homes: Sequence[Home]) -> bool:
        if not _may_be_json(file) or any(home.has_as_no_log(file) for home in homes):
            return False
        is_named_so = file.lower().endswith(_STREAM_SUFFIXES)
        if is_named_so and not homes:
            return True
        start = _start_of(file)
        if any(map(self._is_known_event, start.objects)):
            return True
        if is_named_so:  # A stream that is empty or damaged is one that a gate must see.
            return not start.objects or self._takes_any_format or _detected(file) is not None
        if homes:
            return False
        if start.layout is _Layout.ARRAY:
            return self._takes_any_format and len(start.objects) > 1
        return start.layout in (_Layout.LINES, _Layout.BROKEN)

    def _is_known_event(self, text: bytes) -> bool:
        if self._catalog and has_known_kind(self._catalog, syntax.parse(text)):
            return True
        claim = candidates(self._catalog).claimant(text)
        return claim is not None and (bool(self._catalog) or claim.catalog in producer_names())


def expand(
    given: Iterable[AnySource], catalog: Catalog | None = None, *, local: bool = False
) -> list[AnySource | str]:
    """Return the streams that some sources stand for, and warn of the files that are skipped."""
    search = Search(catalog)
    found = [*search.expand(given), *(search.local() if local else ())]
    search.warn()
    return found


def streams_of(given: Sources, catalog: Catalog | None) -> Iterable[Source]:
    """Return the streams that the `source` of a public function stands for.

    An iterator is looked into only once the result is, as its first line may be long in coming.
    """
    if isinstance(given, Iterator) and not hasattr(given, "read"):
        return _streams_of_iterator(given, catalog)
    return expand(each_of(given), catalog)


def each_of(given: Sources) -> list[Source]:
    """Return the paths in a list of them, or else the one source."""
    items: Any = given
    is_list = isinstance(given, list | tuple | set | frozenset)
    if is_list and items and (isinstance(next(iter(items)), os.PathLike) or _are_paths(items)):
        return list(items if isinstance(given, Sequence) else sorted(items, key=str))
    return [items]


def _streams_of_iterator(given: Iterator[Any], catalog: Catalog | None) -> Iterator[Source]:
    with sources.opened(given):
        first = list(islice(given, 1))
    if first and isinstance(first[0], os.PathLike):
        yield from expand(chain(first, given), catalog)
    else:
        yield chain(first, given)


def _are_paths(items: Iterable[object]) -> bool:
    """Strings are lines, unless each is a file, a folder, or plainly meant as a stream's name."""
    return all(
        isinstance(item, os.PathLike)
        or (isinstance(item, str) and (_is_stream_name(item) or os.path.lexists(item)))
        for item in items
    )


def _is_stream_name(text: str) -> bool:
    return _may_be_json(text) and not _SIGN_OF_A_LINE.search(text)


def _files_in(folder: str) -> tuple[list[str], list[str]]:
    """Return the files, and what cannot be read as one: a named pipe could block for ever."""
    files: list[str] = []
    others: list[str] = []
    try:
        for entry in entries_through_links(folder):
            # A broken link stays, so that it fails to open if it is named as a stream.
            is_broken = entry.is_symlink() and not os.path.exists(entry)  # noqa: PTH110
            (files if is_broken or entry.is_file() else others).append(entry.path)
    except OSError as error:
        raise SourceError(f"{error.filename}: {error.strerror}") from None
    return files, others


def _with_places(files: list[str]) -> tuple[list[str], dict[str, Home]]:
    """Return the files again, and the home of each that has the place of a log."""
    places = {file: home for file in files if (home := logs.home_of(file))}
    # While a log is being compressed, it is there twice.
    copies = {f"{file}.zst" for file in places}
    return [file for file in files if file not in copies], places


def _may_be_json(file: str) -> bool:
    return file.lower().endswith(_STREAM_SUFFIXES + _JSON_SUFFIXES)


def _is_log(file: str) -> bool:
    """Judge a file that has the place of one. JSON Lines are judged when they are opened."""
    return not file.endswith(".json") or _detected(file) is not None


def _detected(file: str) -> str | None:
    """Name the agent whose catalog a file is in. A protocol's traffic among logs is no log."""
    try:
        with open_stream(file) as stream:
            name = stream.router.format.catalog.name if stream.router else None
            return name if name in producer_names() else None
    except DetectionError:
        return None
    except SourceError:  # Whoever reads it will say why it cannot be read.
        return logs.catalog_of(file)


class _Layout(Enum):
    DOCUMENT = auto()
    """At most one JSON value, or text that is not JSON."""
    ARRAY = auto()
    LINES = auto()
    """Several objects, one after the other."""
    BROKEN = auto()
    """It is cut off, or cannot be read."""


class _Start(NamedTuple):
    objects: list[bytes]
    layout: _Layout


def _start_of(file: str) -> _Start:
    objects: list[bytes] = []
    rules: set[str] = set()
    try:
        with open_stream(file, detects=False) as stream:
            for item in stream.items():
                if isinstance(item, Lines):
                    objects += map(outline, item.texts[:_OBJECTS_TO_JUDGE_BY])
                elif isinstance(item, BadRecord) and (not objects or item.rule != "not-json"):
                    rules.add(item.rule)
                if len(objects) >= _OBJECTS_TO_JUDGE_BY or "line-too-long" in rules:
                    break
    except SourceError:
        return _Start(objects, _Layout.BROKEN)
    if stream.is_array:
        return _Start(objects, _Layout.ARRAY)
    if "not-json" in rules:  # Such as a file of settings with comments, which has objects inside.
        return _Start(objects, _Layout.DOCUMENT)
    if len(objects) > 1:
        return _Start(objects, _Layout.LINES)
    is_broken = not rules.isdisjoint({"truncated-line", "line-too-long"})
    return _Start(objects, _Layout.BROKEN if is_broken else _Layout.DOCUMENT)


def has_events(file: str) -> bool:
    """Tell whether a file holds a stream in any form and format, or may hold a damaged one."""
    if os.path.splitext(file)[0].lower().endswith(_STREAM_SUFFIXES):  # noqa: PTH122
        return sources.size_of(file) > 0  # Such as run.jsonl.xz, which cannot be looked into.
    start = _start_of(file)
    if start.objects or start.layout is _Layout.BROKEN:
        return True
    with sources.opened(file) as content:  # It may have its events behind an unknown prefix.
        return bool(_OBJECT_START.search(next(sources.chunks(content), b"")))
