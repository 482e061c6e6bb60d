"""Writes what calls did into the payloads of the common envelope.

A call that does not say what it does is held in the `outbox` until its result. What is learnt of
a call whose event has been written goes into a `runwire.call_detail`.
"""

from collections.abc import Hashable
from typing import Any

from msgspec import Struct

from runwire.agents.facts import CallDetail, ToolCall, ToolResult
from runwire.agents.reading.call_content import CallContent

PREVIEW_LENGTH = 200


class OpenCall(Struct, gc=False):
    """A call that has no result yet."""

    content: CallContent
    project: str | None
    """That of its run."""
    tool_use: dict[str, Any]
    is_held: bool = True
    """Its event has not been written, so `tool_use` can still change."""

    def release(self) -> None:
        if self.is_held:
            _describe(self.tool_use, self.content, self.project)
            self.is_held = False


class CallPayloads:
    """Has the open calls of one run."""

    def __init__(self) -> None:
        self.project: str | None = None
        """That of the run, once it is known."""
        self._open: dict[tuple[Hashable, str], OpenCall] = {}
        self._held: dict[tuple[Hashable, str], OpenCall] = {}
        """Those of them that are held, from the turn at hand."""

    def opened(self, fact: ToolCall, project: str | None) -> OpenCall:
        """`project` is that of the call's own file."""
        tool_use = {"id": fact.id, "name": fact.name, "input": fact.input}
        call = OpenCall(CallContent(project), self.project, tool_use)
        call.content.add(fact)
        if fact.category or not fact.name:
            call.release()
        else:
            self._held[fact.agent, fact.id] = call
        self._open[fact.agent, fact.id] = call
        return call

    def release_all(self) -> None:
        """A call whose turn is over gets no result, or not soon."""
        while self._held:
            self._held.popitem()[1].release()

    def detail(self, fact: CallDetail, project: str | None) -> dict[str, Any] | None:
        """Return the payload of a `runwire.call_detail`, unless the call's own events tell all."""
        exit_code, is_news = fact.exit_code, bool(fact.command or fact.paths)
        if call := self._open.get((fact.agent, fact.id)):
            content = call.content
            before = content.category, len(content.commands), len(content.paths)
            content.add(fact)
            if call.is_held:
                return None
            exit_code = None  # Its result will have that.
            is_news = before != (content.category, len(content.commands), len(content.paths))
        if not is_news and exit_code is None:
            return None
        part = CallContent(project)
        part.add(fact)
        return _describe({"id": fact.id}, part, self.project) | {"exit_code": exit_code}

    def result(self, fact: ToolResult) -> dict[str, Any]:
        exit_code, key = fact.exit_code, (fact.agent, fact.id or fact.likely_id)
        if call := self._open.pop(key, None):
            if exit_code is not None:
                call.content.add(fact)
            exit_code = call.content.exit_code
            if self._held.pop(key, None):
                call.release()
        result = {
            "id": fact.id,
            "is_error": fact.is_error,
            "content_preview": fact.output[:PREVIEW_LENGTH],
            "exit_code": exit_code,
        }
        if fact.id is None:
            del result["id"]
        return result


def _describe(members: dict[str, Any], content: CallContent, project: str | None) -> dict[str, Any]:
    members["category"], members["command"] = content.category, content.command
    members["paths"] = content.paths_in(project) if content.paths else None
    return members
