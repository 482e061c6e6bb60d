"""Writes what calls did into the payloads of the common envelope.

A Codex script shows what it does only as it runs. So that its `agent.tool_use` can say that, the
event is held back until the script's result, and all later events with it:

    ToolCall      exec              agent.tool_use         held, and then: edit, src/a.py
    CallDetail    edit src/a.py     runwire.passthrough    held
    ToolResult                      agent.tool_result

What is learnt of a call whose event has been written goes into a `runwire.call_detail`.
"""

from collections import deque
from collections.abc import Hashable, Iterator
from typing import Any

from msgspec import Struct, json

from runwire.agents.facts import CallDetail, ToolCall, ToolResult
from runwire.agents.reading.call_content import CallContent
from runwire.errors import RunwireError

PREVIEW_LENGTH = 200
_MOST_HELD = 200
"""A script that has no result after as many events is waited for no longer."""


class OpenCall(Struct):
    """A call that has no result yet."""

    content: CallContent
    project: str | None
    """That of its run."""
    tool_use: dict[str, Any]
    is_held: bool = True
    """Its event has not been written, so `tool_use` can still change."""

    def release(self) -> None:
        if self.is_held:
            self.tool_use |= _stated(self.content, self.project)
            self.is_held = False


class HeldEvent(Struct):
    """The event of a call, which is encoded only once that is no longer held."""

    event: object
    call: OpenCall


class CallPayloads:
    """Has the open calls of one run."""

    def __init__(self) -> None:
        self.project: str | None = None
        """That of the run, once it is known."""
        self._open: dict[tuple[Hashable, str], OpenCall] = {}

    def opened(self, fact: ToolCall, project: str | None) -> OpenCall:
        """`project` is that of the call's own file."""
        tool_use = {"id": fact.id, "name": fact.name, "input": fact.input}
        call = OpenCall(CallContent(project), self.project, tool_use)
        call.content.add(fact)
        if fact.category or not fact.name:
            call.release()
        self._open[fact.agent, fact.id] = call
        return call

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
        return {"id": fact.id, **_stated(part, self.project), "exit_code": exit_code}

    def result(self, fact: ToolResult) -> dict[str, Any]:
        exit_code = fact.exit_code
        if call := self._open.pop((fact.agent, fact.id or fact.likely_id), None):
            call.content.add(fact)
            exit_code = call.content.exit_code
            call.release()
        return {
            **({} if fact.id is None else {"id": fact.id}),
            "is_error": fact.is_error,
            "content_preview": fact.output[:PREVIEW_LENGTH],
            "exit_code": exit_code,
        }


def _stated(content: CallContent, project: str | None) -> dict[str, Any]:
    paths = content.paths_in(project)
    return {"category": content.category, "command": content.command, "paths": paths}


def in_order(lines: Iterator[bytes | HeldEvent]) -> Iterator[bytes]:
    """Pass on the lines of a file, each as soon as no event before it is held."""
    waiting: deque[bytes | HeldEvent] = deque()
    try:
        for line in lines:
            if not waiting and isinstance(line, bytes):
                yield line
                continue
            waiting.append(line)
            while waiting and (len(waiting) > _MOST_HELD or not _is_held(waiting[0])):
                yield _encoded(waiting.popleft())
    except RunwireError:  # What came before a damaged line is still converted.
        yield from map(_encoded, waiting)
        raise
    yield from map(_encoded, waiting)


def _is_held(line: bytes | HeldEvent) -> bool:
    return isinstance(line, HeldEvent) and line.call.is_held


def _encoded(line: bytes | HeldEvent) -> bytes:
    if isinstance(line, bytes):
        return line
    line.call.release()
    return json.encode(line.event)
