"""Follows the tool calls of an ACP session, whose fields any update can replace.

An agent announces a call while the model still writes its input. So the call is stated only once
it shows what it does, or has begun:

    tool_call         pending      kind execute
    tool_call_update  in_progress  rawInput {"command": "make"}    ToolCall, a shell with `make`
    tool_call_update  completed                                    ToolResult
"""

from collections.abc import Iterator
from typing import Any

from runwire.agents import facts
from runwire.agents.facts import Fact
from runwire.agents.producers.base import as_list, blocks_text, member, text
from runwire.agents.producers.calls import category_of_acp_kind, describe, exit_code_of
from runwire.agents.project_paths import in_project

_ENDED = ("completed", "failed")


class AcpCalls:
    """Each call starts and ends once, however often it is updated."""

    def __init__(self) -> None:
        self.project: str | None = None
        self.count = 0
        self._open: dict[str, dict[str, Any]] = {}
        """By id, the latest value of each field."""
        self._unstated: dict[str, None] = {}
        self._stated: dict[str, facts.ToolCall] = {}
        """Each open call is in one of these two."""
        self._ended: set[str] = set()

    def update(self, stated: object, *, is_due: bool = False) -> Iterator[Fact]:
        """With `is_due`, nothing more is to be learnt before the call runs."""
        if not isinstance(stated, dict) or not (id := text(stated.get("toolCallId"))):
            return
        if id in self._ended:
            if stated.get("sessionUpdate") != "tool_call":
                return
            self._ended.remove(id)  # A model can give the same id again.
        if id not in self._open:
            self._open[id], self._unstated[id] = {}, None
            self.count += 1
        call = self._open[id]
        call |= {name: value for name, value in stated.items() if value not in (None, [])}
        has_ended = call.get("status") in _ENDED
        if id in self._unstated and (is_due or has_ended or self._is_clear(id)):
            yield self._state(id)
        if has_ended:
            yield from self._end(id)

    def unstated(self) -> Iterator[Fact]:
        """State the calls that are still waiting."""
        return map(self._state, list(self._unstated))

    def name_of(self, id: str) -> str:
        return _name(self._open.get(id, {}))

    def _described(self, id: str) -> facts.ToolCall:
        """Return a call as far as it is known."""
        call = self._open[id]
        fact = facts.ToolCall(id, _name(call), call.get("rawInput"))
        diffs = _contents(call, "diff")
        category = "edit" if diffs else category_of_acp_kind(call.get("kind"))
        describe(fact, self.project, category=category or "other")
        if category in ("read", "edit", "search"):  # A shell's `locations` are only where it runs.
            named = [member(each, "path") for each in as_list(call.get("locations")) + diffs]
            fact.paths = in_project([*named, *(fact.paths or ())], self.project)
        return fact

    def _is_clear(self, id: str) -> bool:
        fact = self._described(id)
        if fact.category in ("shell", "read", "edit"):
            return bool(fact.command or fact.paths)
        return bool(fact.input) or self._open[id].get("status") == "in_progress"

    def _state(self, id: str) -> Fact:
        del self._unstated[id]
        self._stated[id] = self._described(id)
        return self._stated[id]

    def _end(self, id: str) -> Iterator[Fact]:
        stated, final, call = self._stated.pop(id), self._described(id), self._open.pop(id)
        self._ended.add(id)
        edits = tuple(map(_edit, _contents(call, "diff")))
        command = None if stated.command else final.command
        if edits or command or final.paths != stated.paths:
            yield facts.CallDetail(
                id, edits=edits, category=final.category, command=command, paths=final.paths
            )
        output = blocks_text([member(each, "content") for each in _contents(call, "content")])
        code = _exit_code(call)
        has_failed = call["status"] == "failed" or bool(code)
        yield facts.ToolResult(
            id, has_failed, output or text(call.get("rawOutput")), exit_code=code
        )


def _name(call: dict[str, Any]) -> str:
    """A `title` is no name: it quotes the command or the path."""
    return text(call.get("name")) or text(call.get("kind")) or "other"


def _contents(call: dict[str, Any], type: str) -> list[Any]:
    return [each for each in as_list(call.get("content")) if member(each, "type") == type]


def _edit(diff: object) -> facts.FileEdit:
    path, old, new = (text(member(diff, name)) for name in ("path", "oldText", "newText"))
    return facts.FileEdit(path, old, new)


def _exit_code(call: dict[str, Any]) -> int | None:
    """The protocol has no place for it, so each agent has its own."""
    stated = (
        member(call, "rawOutput", "exit_code"),
        member(call, "rawOutput", "metadata", "exit"),
        member(call, "_meta", "terminal_exit", "exit_code"),
    )
    return next((code for code in map(exit_code_of, stated) if code is not None), None)
