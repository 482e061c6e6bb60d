"""Names the files of a redacted folder. A path can hold a user's name, and often holds an id.

    projects/-home-ann-shop/UUID/subagents/agent-a43b1b.jsonl.gz
    projects/PSEUDONYM/PSEUDONYM/subagents/agent-PSEUDONYM.jsonl

What marks the place of a session log stays, and an id gets the pseudonym that it has in events.
"""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from runwire.input import logs
from runwire.input.sources import STDIN
from runwire.redaction.pseudonyms import Pseudonyms

_SUFFIX = re.compile(r"(\.jsonl\.record|\.jsonl|\.ndjson|\.sse|\.json)?(?:\.gz|\.zst)?\Z")
_DATE_OR_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d-\d\d(?:-\d\d)?-", re.ASCII)


def redacted_paths(files: Sequence[str], pseudonyms: Pseudonyms) -> Iterator[Path]:
    """Yield a relative path for each file, from the folder that holds them all."""
    paths = [Path(os.path.abspath("stdin" if file == STDIN else file)) for file in files]  # noqa: PTH100
    homes = [logs.home_of(str(path)) for path in paths]
    tops = [home.folder if home else path.parent for home, path in zip(homes, paths, strict=True)]
    top = os.path.commonpath(tops)
    taken: set[Path] = set()
    for path, home in zip(paths, homes, strict=True):
        words = logs.words_of_places(home.catalog) if home else set()
        found = _SUFFIX.search(path.name)
        assert found
        # In a folder, other files than these would be skipped.
        suffix = found[1] if found[1] in (".ndjson", ".sse") or (home and found[1]) else ".jsonl"
        steps = [*path.parent.relative_to(top).parts, path.name[: found.start()]]
        *folders, stem = (_step(step, words, pseudonyms) for step in steps)
        while (new := Path(*folders, stem + suffix)) in taken:
            stem = pseudonyms.name(stem)
        taken.add(new)
        yield new


def _step(name: str, words: set[str], pseudonyms: Pseudonyms) -> str:
    if name in words or (words and name.isdecimal() and len(name) <= 4):
        return name
    first, hyphen, rest = name.partition("-")
    if first in words and rest:
        time = found[0] if (found := _DATE_OR_TIME.match(rest)) else ""
        return first + hyphen + time + pseudonyms.of(rest[len(time) :])
    return pseudonyms.of(name) if "\\" not in name and name.strip(".~") else pseudonyms.name(name)
