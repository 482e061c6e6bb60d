"""Follows the tool calls of an ACP session, whose fields any update can replace.

An agent announces a call while the model still writes its input. So the call is stated only once
it shows what it does, or has begun:

    tool_call         pending      kind execute
    tool_call_update  in_progress  rawInput {"command": "make"}    ToolCall, a shell with `make`
    tool_call_update  completed                                    ToolResult
"""

import shlex
from collections.abc import Iterator
from typing import Any

from runwire.agents import facts
from runwire.agents.facts import Category, Fact
from runwire.agents.producers.base import as_list, blocks_text, member, text
from runwire.agents.project_paths import in_project

_CATEGORIES: dict[str, Category] = {
    "execute": "shell",
    "read": "read",
    **dict.fromkeys(("edit", "delete", "move"), "edit"),
    "search": "search",
    "fetch": "web",
    **dict.fromkeys(("think", "switch_mode", "other"), "other"),
}
_ENDED = ("completed", "failed")


class AcpCalls:
    """Each call starts and ends once, however often it is updated."""

    def __init__(self) -> None:
        self.project: str | None = None
        self.count = 0
        self._open: dict[str, dict[str, Any]] = {}
        """By id, the latest value of each field."""
        self._unstated: dict[str, None] = {}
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
        if id in self._unstated and (is_due or call.get("status") in _ENDED or _is_clear(call)):
            yield self._call(id)
        if call.get("status") in _ENDED:
            yield from self._end(id)

    def unstated(self) -> Iterator[Fact]:
        """State the calls that are still waiting."""
        return map(self._call, list(self._unstated))

    def name_of(self, id: str) -> str:
        return _name(self._open.get(id, {}))

    def _call(self, id: str) -> Fact:
        del self._unstated[id]
        call = self._open[id]
        category = _CATEGORIES.get(text(call.get("kind")))
        fact = facts.ToolCall(id, _name(call), call.get("rawInput"), category)
        if category == "shell":  # Its `locations` are only where it runs.
            fact.command = _command(call)
        else:
            fact.paths = in_project(_paths(call), self.project)
        return fact

    def _end(self, id: str) -> Iterator[Fact]:
        call = self._open.pop(id)
        self._ended.add(id)
        if edits := tuple(map(_edit, _contents(call, "diff"))):
            yield facts.CallDetail(id, edits=edits)
        output = blocks_text([member(each, "content") for each in _contents(call, "content")])
        code = _exit_code(call)
        has_failed = call["status"] == "failed" or bool(code)
        yield facts.ToolResult(
            id, has_failed, output or text(call.get("rawOutput")), exit_code=code
        )


def _name(call: dict[str, Any]) -> str:
    """A `title` is no name: it quotes the command or the path."""
    return text(call.get("name")) or text(call.get("kind")) or "other"


def _is_clear(call: dict[str, Any]) -> bool:
    category = _CATEGORIES.get(text(call.get("kind")))
    if category == "shell":
        return _command(call) is not None
    if category in ("read", "edit"):
        return bool(_paths(call))
    return bool(call.get("rawInput")) or call.get("status") == "in_progress"


def _command(call: dict[str, Any]) -> str | None:
    stated = member(call, "rawInput", "command")
    return (shlex.join(map(text, stated)) if isinstance(stated, list) else text(stated)) or None


def _paths(call: dict[str, Any]) -> list[object]:
    places = as_list(call.get("locations")) + _contents(call, "diff")
    return [member(each, "path") for each in places]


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
    return next((code for code in stated if type(code) is int), None)
