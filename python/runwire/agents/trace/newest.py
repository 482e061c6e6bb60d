"""Finds the files of the session that this user's agents wrote to last."""

import os
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from runwire.agents.producers.base import Detail
from runwire.agents.reading.streams import StreamReader
from runwire.agents.trace.located import located_facts
from runwire.errors import SourceError
from runwire.input import logs
from runwire.input.folders import Search
from runwire.input.stream import open_stream


class _Head(NamedTuple):
    """What the start of a log says."""

    catalog: str
    run: str | None
    subagent: str | None
    began: datetime | None


class NewestSession:
    """Picks a session once, and can be asked again for its files as sub-agents add some."""

    def __init__(self) -> None:
        self._heads: dict[str, _Head] = {}
        self._catalog: str | None = None
        self._ids: set[str | None] = set()
        """Of the session and its sub-agents, as one of those may be named as another's parent."""

    def files(self) -> list[str]:
        """Return its files as they are now. The session stays the one that was found first."""
        changed = {}
        search = Search()
        paths = search.local()
        if not self._catalog:  # Only the first time.
            search.warn()
        for path in paths:
            with suppress(OSError):
                changed[path] = os.path.getmtime(path)  # noqa: PTH204
        recent: dict[str, _Head] = {}
        began = float("-inf")
        for path in sorted(changed, key=changed.__getitem__, reverse=True):
            if changed[path] < began:  # No file of the session was last written before it began.
                break
            if self._catalog and logs.catalog_of(path) not in (None, self._catalog):
                continue
            if (head := self._head(path)) and self._catalog in (None, head.catalog):
                recent[path] = head
                if not self._catalog:
                    self._catalog, self._ids = head.catalog, {head.run}
                if self._is_related(head) and not head.subagent and head.began:
                    began = min(head.began.timestamp(), changed[path])
        # Twice, for the sub-agents of those that the first pass finds.
        oldest_first = list(reversed(recent.items()))
        found = [path for path, head in oldest_first + oldest_first if self._is_related(head)]
        if not found:
            raise SourceError("no session log has an event yet")
        return list(dict.fromkeys(found))

    def _is_related(self, head: _Head) -> bool:
        ids = {head.run, head.subagent or head.run}
        if is_related := not self._ids.isdisjoint(ids):
            self._ids |= ids
        return is_related

    def _head(self, path: str) -> _Head | None:
        if path not in self._heads:
            with suppress(SourceError), open_stream(path) as stream:
                for step in StreamReader(None, lambda _: None, Detail.TRACE).steps(stream):
                    if located := located_facts(step):
                        self._heads[path] = _Head(
                            step.leg.catalog, step.leg.run_id, step.subagent, located[0].time
                        )
                        break
        return self._heads.get(path)
