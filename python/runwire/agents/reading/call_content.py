"""Gathers what one call did, from all the facts about it.

Most calls say it all as they are made. A Codex script says nothing, and then does several things:

    ToolCall      exec
    CallDetail    shell    make lint    exit code 0
    CallDetail    edit     src/a.py
    CallDetail    shell    make test    exit code 2

That is an edit of `src/a.py`, with two lines of commands and the exit code 2. An edit outranks any
other category, so that a policy on edits misses none.
"""

from msgspec import Struct

from runwire.agents.facts import CallDetail, Category, ToolCall, ToolResult
from runwire.agents.project_paths import in_project


class CallContent(Struct, array_like=True, gc=False):
    """It holds the user's text, so the ledger has it only where that was asked for."""

    project: str | None
    """That of the call's own file, to which its paths are relative."""
    category: Category | None = None
    commands: list[str] = []
    paths: dict[str, None] = {}
    exit_code: int | None = None
    """The first that is not 0."""

    @property
    def command(self) -> str | None:
        return "\n".join(self.commands) or None

    def paths_in(self, project: str | None) -> tuple[str, ...] | None:
        """A sub-agent can begin in another folder than its run did."""
        if self.project and project and project != self.project:
            return in_project(self.paths, project, self.project)
        return tuple(self.paths) or None

    def add(self, fact: ToolCall | CallDetail | ToolResult) -> None:
        if not isinstance(fact, ToolResult):
            if fact.category == "edit" or self.category in (None, "other"):
                self.category = fact.category or self.category
            if fact.command:
                self.commands.append(fact.command)
            if fact.paths:
                self.paths.update(dict.fromkeys(fact.paths))
        if not isinstance(fact, ToolCall) and fact.exit_code is not None:
            self.exit_code = self.exit_code or fact.exit_code
