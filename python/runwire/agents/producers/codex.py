"""Codex. A leg is one turn."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar

from msgspec import UNSET

from runwire.agents import facts
from runwire.agents.facts import USAGE, Fact, LegEnd, Totals, Usage, ended
from runwire.agents.producers.base import TRACE, Fields, Producer, Scalar, blocks_text, text, whole
from runwire.agents.reasons import cause

_TOOLS: dict[str, Callable[["CodexItem"], tuple[str, object]]] = {
    "command_execution": lambda item: (item.type, {"command": item.command}),
    "file_change": lambda item: (item.type, {"changes": item.changes}),
    "mcp_tool_call": lambda item: (f"{text(item.server)}.{text(item.tool)}", item.arguments),
    "collab_tool_call": lambda item: (text(item.tool), {"prompt": item.prompt or None}),
    "web_search": lambda item: (item.type, {"query": item.query}),
}
"""By the type of an item, the name and arguments of its call."""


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


class CodexTokens(Fields):
    input_tokens: Any = None
    cached_input_tokens: Any = None
    cache_write_input_tokens: Any = None
    output_tokens: Any = None


class CodexThreadStarted(Fields):
    pass


class CodexTurnStarted(Fields):
    pass


class CodexTurnCompleted(Fields):
    usage: CodexTokens | Scalar = None


class CodexTurnFailed(Fields):
    error: CodexFailure | Scalar = None


class CodexError(CodexFailure):
    pass


class CodexItemStarted(Fields):
    item: CodexItem


class CodexItemCompleted(Fields):
    item: CodexItem


class CodexProducer(Producer):
    EVENTS: ClassVar = {
        "thread.started": CodexThreadStarted,
        "turn.started": CodexTurnStarted,
        "turn.completed": CodexTurnCompleted,
        "turn.failed": CodexTurnFailed,
        "error": CodexError,
        "item.started": CodexItemStarted,
        "item.completed": CodexItemCompleted,
    }
    NOT_REPORTED = frozenset({"compactions"})
    PROVIDER = "openai"

    def __init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        self._has_turn = self._has_ended = self._has_work = self._has_agents = False
        self._calls: set[str] = set()
        self._answered: set[str] = set()
        self._answer = 0
        """A hash of the latest message."""

    def facts(self, event: Any) -> Iterator[Fact]:
        is_work = (
            isinstance(event, (CodexItemStarted, CodexItemCompleted)) and event.item.type != "error"
        )
        if type(event) is CodexTurnStarted:
            starts_leg = self._has_turn or self._has_ended
        else:
            starts_leg = type(event) is CodexThreadStarted or (is_work and self._has_ended)
        if starts_leg:
            self._reset()  # Item ids start again.
            yield facts.LegStart()
        self._has_work |= is_work
        match event:
            case CodexItemCompleted():
                yield from self._completed(event.item)
            case CodexItemStarted():
                if event.item.type in _TOOLS:
                    yield from self._call(event.item)
            case CodexTurnStarted():
                self._has_turn = True
                yield facts.TurnStart()
            case CodexTurnCompleted():
                usage = self._usage(event.usage)
                if self._has_work and usage.running.figures:
                    yield facts.Identity((usage.running.tokens, len(self._calls), self._answer))
                if self.detail is TRACE and isinstance(event.usage, CodexTokens):
                    written = whole(event.usage.cache_write_input_tokens)
                    yield facts.CacheWrites(written, whole(event.usage.input_tokens))
                yield usage
                yield facts.TurnEnd()
                yield LegEnd("succeeded", is_final=False, needs_usage=not self._has_work)
                self._has_ended = True
            case CodexTurnFailed():
                message = text(getattr(event.error, "message", event.error))
                yield facts.TurnEnd(message)
                yield ended("failed", cause(message))
                self._has_ended = True
            case CodexError():  # Often only a retry. If it is final, `turn.failed` follows.
                said = text(event.message)
                yield facts.AgentWarning(said, is_retry=said.startswith("Reconnecting"))

    def _usage(self, usage: object) -> Usage:
        running = Totals()
        if isinstance(usage, CodexTokens):
            running = Totals.of(
                input_tokens=usage.input_tokens,
                cached_tokens=usage.cached_input_tokens,
                output_tokens=usage.output_tokens,
            ).unless_zero()
            running = running.of_model(None, whole(usage.cache_write_input_tokens))
        # A sub-agent has a thread of its own, of which this stream shows nothing.
        hidden = (*USAGE, "tool_calls", "tool_failures", "denials") if self._has_agents else ()
        unanswered = ["tool_failures"] if self._calls - self._answered else []
        return Usage(Totals(lower_bound=frozenset([*hidden, *unanswered])), running)

    def _call(self, item: CodexItem) -> list[Fact]:
        if (call := text(item.id)) in self._calls:
            return []
        self._calls.add(call)
        self._has_agents |= item.type == "collab_tool_call"
        return [facts.ToolCall(call, *_TOOLS[item.type](item))]

    def _completed(self, item: CodexItem) -> Iterator[Fact]:
        call = text(item.id)
        if item.type in ("agent_message", "reasoning"):
            said = text(item.text)
            self._answer = hash(said)
            if self.detail:
                yield facts.Text(said, is_reasoning=item.type == "reasoning")
                if item.type == "agent_message":
                    yield facts.Answer(said)
        elif item.type == "error":
            yield facts.AgentWarning(text(item.message))
        elif item.type in _TOOLS and call not in self._answered:
            yield from self._call(item)
            self._answered.add(call)
            if item.status == "declined":
                yield facts.Denial(item.type, call)
            # A command that still runs at the end of its turn is `completed`, with no exit code.
            has_failed = item.status in ("failed", "declined") or item.exit_code is None
            yield facts.ToolResult(call, has_failed, _output(item) if self.detail else "")


def _output(item: CodexItem) -> str:
    if isinstance(item.error, CodexFailure):
        return text(item.error.message)
    if isinstance(item.result, CodexOutput) and isinstance(item.result.content, list):
        return blocks_text(item.result.content)
    return text(item.aggregated_output)
