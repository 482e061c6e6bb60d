"""Lists the spans of a run as the rows of its transcript."""

from bisect import bisect_right
from collections import defaultdict
from typing import NamedTuple

import msgspec

from runwire.agents.trace.spans import Agent, Call, Notice, Reply, Span


class TranscriptRow(NamedTuple):
    id: str
    number: int
    kind: str
    depth: int
    span: Span

    @property
    def is_failure(self) -> bool:
        """A sub-agent's failure has a row of its own."""
        return self.span.has_failed and not isinstance(self.span, Agent)

    @property
    def arguments(self) -> list[tuple[str, str]]:
        assert isinstance(self.span, Call)
        given, edits = self.span.arguments, self.span.edits
        members = given if isinstance(given, dict) else {"": given}
        shown = {text for edit in edits for text in (edit.path, edit.old, edit.new)}
        texts = ((name, _text(value)) for name, value in members.items() if value is not None)
        return [(name, text) for name, text in texts if text not in shown]


class Transcript:
    """The rows of one run, and the links by which charts and findings lead to them."""

    def __init__(self, root: Agent, prefix: str) -> None:
        self.rows: list[TranscriptRow] = []
        self.links: dict[Span, str] = {}
        """The row of each span. A reply of which nothing is known leads to what it said."""
        self.last_failure: TranscriptRow | None = None
        self._by_file: dict[str, list[tuple[int, str]]] = defaultdict(list)
        for agent, span in root.walk():
            number = len(self.rows) + 1
            if isinstance(span, Reply) and agent is root:
                self.last_failure = None
            self.links[span] = id = f"{prefix}-{number}"
            if isinstance(span, Reply) and not span.request:
                continue
            depth = span.depth if isinstance(span, Agent) else agent.depth
            self.rows.append(
                row := TranscriptRow(id, number, type(span).__name__.lower(), depth, span)
            )
            self._by_file[span.path].append((span.line, id))
            if isinstance(span, Notice) and span.kind == "failure" and agent is root:
                self.last_failure = row
        for places in self._by_file.values():
            places.sort(key=lambda place: place[0])
        self.failures = [row for row in self.rows if row.is_failure]

    def link_to(self, path: str, line: int) -> str | None:
        """Return the last row that begins at or before a line."""
        places = self._by_file.get(path, [])
        at = bisect_right(places, line, key=lambda place: place[0])
        return places[at - 1][1] if at else None


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    return msgspec.json.format(msgspec.json.encode(value), indent=2).decode()
