"""Gathers the edits of a run by file."""

from collections.abc import Iterable
from typing import NamedTuple

from runwire.agents.export.page.diffs import Diff
from runwire.agents.export.page.transcript import TranscriptRow
from runwire.agents.trace.spans import Call


class Edit(NamedTuple):
    row: TranscriptRow
    diff: Diff


class ChangedFile(NamedTuple):
    path: str
    edits: list[Edit]

    @property
    def added(self) -> int:
        return sum(edit.diff.added for edit in self.edits)

    @property
    def removed(self) -> int:
        return sum(edit.diff.removed for edit in self.edits)


class Changes(NamedTuple):
    files: list[ChangedFile]
    failed: list[Edit]
    """With those that were denied, or have no result."""


def changes(rows: Iterable[TranscriptRow]) -> Changes:
    by_path: dict[str, list[Edit]] = {}
    failed = []
    # The rows of a sub-agent stand together, though others may have edited between them.
    for row in sorted((row for row in rows if row.diffs), key=lambda row: row.span.first):
        assert isinstance(row.span, Call)
        for diff in row.diffs:
            if row.span.status == "succeeded" or diff.is_applied:
                by_path.setdefault(diff.path, []).append(Edit(row, diff))
            else:
                failed.append(Edit(row, diff))
    return Changes([ChangedFile(path, by_path[path]) for path in sorted(by_path)], failed)
