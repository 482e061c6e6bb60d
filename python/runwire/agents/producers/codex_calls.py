"""Tells what the calls of a Codex rollout did, in the vocabulary of `calls`.

A script (`exec`) is a program that calls tools. Its text is not read, as only the events that
follow show what it ran. A slow command is answered before it ends, and a later call has its code:

    exec_command   make test        Process running with session ID 7
    write_stdin    session_id 7     Process exited with code 2
"""

from collections.abc import Iterator

from runwire.agents.facts import CallDetail, Category, Fact, FileEdit, ToolCall, ToolResult
from runwire.agents.producers.base import member, text
from runwire.agents.producers.calls import command_of, describe, exit_code_of
from runwire.agents.producers.codex_outputs import running_session, stated_exit_code
from runwire.agents.producers.tools import arguments_of
from runwire.agents.project_paths import in_project

SCRIPTS = ("exec", "js_repl", "wait")
"""The tools that run a script, or let one go on."""
_PARTS: dict[str, Category] = {
    **dict.fromkeys(("CommandExecution", "exec_command_end"), "shell"),
    **dict.fromkeys(("FileChange", "patch_apply_end"), "edit"),
    "CollabAgentToolCall": "agent",
}
"""By the type of an item or an event."""


class CodexCalls:
    """The calls of one file."""

    def __init__(self) -> None:
        self.project: str | None = None
        self.folder: str | None = None
        """Where the latest turn works."""
        self._commands: set[str] = set()
        """The calls of a shell."""
        self._sessions: dict[str, str] = {}
        """By session, the call whose command still runs there."""
        self._polls: dict[str, str] = {}
        """By call, the session that it asks after."""

    def described(self, call: ToolCall) -> ToolCall:
        arguments = arguments_of(call.input)
        if call.name == "wait" and member(arguments, "ids"):  # As `wait_agent` was once named.
            call.category = "agent"
        elif call.name not in SCRIPTS:
            describe(call, self.project, self.folder)
        if call.category == "shell":
            self._commands.add(call.id)
        if call.name == "write_stdin":
            self._polls[call.id] = str(member(arguments, "session_id"))
        return call

    def detail(
        self,
        call: str,
        type: str,
        *,
        is_part: bool,
        command: object,
        changes: object,
        exit_code: object,
        has_succeeded: bool,
    ) -> CallDetail:
        """Say what an event adds to a call: the one that it ends, or one that it is a part of."""
        changed = changes if isinstance(changes, dict) else {}
        paths = (each for path in changed for each in (path, member(changed[path], "move_path")))
        detail = CallDetail(
            call,
            edits=tuple(_edit(*each, has_succeeded) for each in changed.items()),
            category=_PARTS.get(type, "other"),
            paths=in_project(paths, self.project, self.folder),
            exit_code=exit_code_of(exit_code),
        )
        if is_part:
            detail.command = command_of(command)
            detail.gist = detail.command or ""
        return detail

    def with_exit_code(self, call: str, result: ToolResult) -> Iterator[Fact]:
        if call in self._commands:
            result.exit_code = stated_exit_code(result.output)
            polled = self._polls.pop(call, None)
            if polled is None and (session := running_session(result.output)):
                self._sessions[session] = call
            elif polled in self._sessions and result.exit_code is not None:
                yield CallDetail(self._sessions.pop(polled), exit_code=result.exit_code)
        yield result


def _edit(path: str, change: object, is_applied: bool) -> FileEdit:
    diff, target = text(member(change, "unified_diff")), text(member(change, "move_path"))
    if diff or target:
        diff = diff.removesuffix(f"\n\nMoved to: {target}")
        return FileEdit(path, diff=diff, is_applied=is_applied, moved_to=target)
    content, is_gone = text(member(change, "content")), member(change, "type") == "delete"
    old, new = (content, "") if is_gone else ("", content)
    return FileEdit(path, old, new, is_applied=is_applied, is_deletion=is_gone)
