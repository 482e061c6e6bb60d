"""Codex. A leg is one turn."""

from collections.abc import Callable
from typing import Any, ClassVar
from zlib import crc32

from msgspec import UNSET
from msgspec.structs import replace

from runwire.agents import facts
from runwire.agents.facts import Fact, LegEnd, ended
from runwire.agents.figures import CALLS, COMPACTIONS, DENIALS, FAILURES, NOTHING, USAGE, Usage
from runwire.agents.producers.base import (
    EventFields,
    Fields,
    Producer,
    Scalar,
    blocks_text,
    text,
    whole,
)
from runwire.agents.producers.calls import describe, exit_code_of, is_search, without_shell
from runwire.agents.reasons import cause

_TOOLS: dict[str, Callable[["CodexItem"], tuple[str, object]]] = {
    "command_execution": lambda item: (item.type, {"command": item.command}),
    "file_change": lambda item: (item.type, {"changes": item.changes}),
    "mcp_tool_call": lambda item: (f"{text(item.server)}.{text(item.tool)}", item.arguments),
    "collab_tool_call": lambda item: (text(item.tool), {"prompt": item.prompt or None}),
    "web_search": lambda item: (item.type, {"query": item.query}),
}
"""By the type of an item, the name and arguments of its call."""
_WITH_AGENTS = NOTHING.marked(lower_bound=USAGE | CALLS | FAILURES | DENIALS)
"""A sub-agent has a thread of its own, of which the stream shows nothing."""
_SUCCESS = ended("succeeded")
_IDLE = LegEnd("succeeded", is_final=False, needs_usage=True)


class CodexFailure(Fields):
    message: Any = None


class CodexOutput(Fields):
    content: Any = None


class CodexItem(Fields):
    type: str
    id: Any = None
    status: Any = None
    text: Any = None
    message: Any = None
    command: Any = None
    aggregated_output: Any = None
    exit_code: Any = UNSET
    changes: Any = None
    server: Any = None
    tool: Any = None
    arguments: Any = None
    result: CodexOutput | list[Any] | Scalar = None
    error: CodexFailure | Scalar = None
    prompt: Any = None
    query: Any = None
    action: Any = None


class CodexTokens(Fields):
    input_tokens: Any = None
    cached_input_tokens: Any = None
    cache_write_input_tokens: Any = None
    output_tokens: Any = None


class CodexEvent(EventFields):
    usage: CodexTokens | Scalar = None
    error: CodexFailure | list[Any] | Scalar = None
    message: Any = None


class CodexItemEvent(EventFields):
    item: CodexItem


class CodexProducer(Producer):
    EVENTS: ClassVar = {
        **dict.fromkeys(["thread.started", "turn.started", "error"], CodexEvent),
        **dict.fromkeys(["turn.completed", "turn.failed"], CodexEvent),
        **dict.fromkeys(["item.started", "item.completed"], CodexItemEvent),
    }
    NOT_REPORTED = COMPACTIONS
    PROVIDER = "openai"

    def __init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        self._has_turn = self._has_ended = self._has_work = self._has_agents = False
        self._is_answered: dict[str, bool] = {}
        """By call."""
        self._searches = 0
        self._said = 0
        """The checksum of the latest message."""

    def facts(self, event: Any) -> list[Fact]:
        match event.kind:
            case "item.completed" | "item.started":
                return self._item(event.item, event.kind == "item.completed")
            case "thread.started":
                return self._next_leg()
            case "turn.started":
                found = self._next_leg() if self._has_turn or self._has_ended else []
                self._has_turn = True
                return [*found, facts.TurnStart()] if self.detail else found
            case "turn.completed":
                return self._completed(event.usage)
            case "turn.failed":
                self._has_ended = True
                message = text(getattr(event.error, "message", event.error))
                return [facts.TurnEnd(message), ended("failed", cause(message))]
        # An `error` is often only a retry. If it is final, `turn.failed` follows.
        said = text(event.message)
        return [facts.AgentWarning(said, is_retry=said.startswith("Reconnecting"))]

    def _next_leg(self) -> list[Fact]:
        self._reset()  # Item ids start again.
        return [facts.LegStart()]

    def _completed(self, usage: object) -> list[Fact]:
        self._has_ended = True
        running = NOTHING
        if type(usage) is CodexTokens:
            counts = usage.input_tokens, usage.cached_input_tokens, usage.output_tokens
            running = Usage.of(*counts, None, whole(usage.cache_write_input_tokens))
        found: list[Fact] = []
        if self._has_work and running.stated:
            used = f"{running.input} {running.cached} {running.output}"
            found.append(facts.Identity(f"{used} {len(self._is_answered)} {self._said}"))
        own = _WITH_AGENTS if self._has_agents else NOTHING
        if self._searches:
            own = replace(own, searches=self._searches)
        found.append(facts.Total(own, running))
        if self.detail:
            found.append(facts.TurnEnd())
        return [*found, _SUCCESS if self._has_work else _IDLE]

    def _item(self, item: CodexItem, is_completed: bool) -> list[Fact]:
        if item.type == "error":
            return [facts.AgentWarning(text(item.message))] if is_completed else []
        found = self._next_leg() if self._has_ended else []
        self._has_work = True
        if item.type in _TOOLS:
            call = text(item.id)
            if (is_answered := self._is_answered.get(call)) is None:
                self._is_answered[call] = False
                self._has_agents |= item.type == "collab_tool_call"
                name, arguments = _TOOLS[item.type](item)
                asked = facts.ToolCall(call, name, arguments)
                found.append(_described(asked, item.type) if self.detail else asked)
            if is_completed and not is_answered:
                self._is_answered[call] = True
                if item.type == "web_search" and is_search(item.action):
                    self._searches += 1
                if item.status == "declined":
                    found.append(facts.Denial(item.type, call))
                elif item.status == "failed" and _may_be_refused(item):
                    found.append(facts.MissingFigures(DENIALS))
                # A command that outlasts its turn is `completed`, with no exit code.
                has_failed = item.status in ("failed", "declined") or item.exit_code is None
                found.append(result := facts.ToolResult(call, has_failed, ""))
                if self.detail:
                    result.output = _output(item)
                    if item.status != "declined":  # It never ran, whatever code it is given.
                        result.exit_code = exit_code_of(item.exit_code)
        elif is_completed and item.type in ("agent_message", "reasoning"):
            said = text(item.text)
            self._said = crc32(said.encode())
            if self.detail:
                found.append(facts.Text(said, item.type == "reasoning"))
                if item.type == "agent_message":
                    found.append(facts.Answer(said))
        return found


def _may_be_refused(failed: CodexItem) -> bool:
    """A patch that was refused looks like any that failed, and a command only lacks its code."""
    is_command = failed.type == "command_execution"
    return failed.type == "file_change" or (is_command and type(failed.exit_code) is not int)


def _described(call: facts.ToolCall, type: str) -> facts.ToolCall:
    """The stream does not name its project."""
    describe(call, None, category="agent" if type == "collab_tool_call" else None)
    if call.command:
        call.command = without_shell(call.command)
    return call


def _output(item: CodexItem) -> str:
    if isinstance(item.error, CodexFailure):
        return text(item.error.message)
    if isinstance(item.result, CodexOutput) and isinstance(item.result.content, list):
        return blocks_text(item.result.content)
    return text(item.aggregated_output)
