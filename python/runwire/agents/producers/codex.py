"""Codex. A leg is one turn."""

from collections.abc import Callable, Iterator
from typing import Any, ClassVar

from msgspec import UNSET

from runwire.agents import facts
from runwire.agents.facts import USAGE, End, Fact, Totals, Usage, ended
from runwire.agents.producers.base import Fields, Producer, Scalar, blocks_text, text
from runwire.agents.reasons import cause

_TOOLS: dict[str, Callable[["Item"], tuple[str, object]]] = {
    "command_execution": lambda item: (item.type, {"command": item.command}),
    "file_change": lambda item: (item.type, {"changes": item.changes}),
    "mcp_tool_call": lambda item: (f"{text(item.server)}.{text(item.tool)}", item.arguments),
    "collab_tool_call": lambda item: (text(item.tool), {"prompt": item.prompt or None}),
    "web_search": lambda item: (item.type, {"query": item.query}),
}
"""By the type of an item, the name and arguments of its call."""


class Failure(Fields):
    message: Any = None


class Output(Fields):
    content: Any = None


class Item(Fields):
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
    result: Output | list[Any] | Scalar = None
    error: Failure | Scalar = None
    prompt: Any = None
    query: Any = None


class Tokens(Fields):
    input_tokens: Any = None
    cached_input_tokens: Any = None
    output_tokens: Any = None


class ThreadStarted(Fields):
    pass


class TurnStarted(Fields):
    pass


class TurnCompleted(Fields):
    usage: Tokens | Scalar = None


class TurnFailed(Fields):
    error: Failure | Scalar = None


class Error(Failure):
    pass


class ItemStarted(Fields):
    item: Item


class ItemCompleted(Fields):
    item: Item


class Reader(Producer):
    EVENTS: ClassVar = {
        "thread.started": ThreadStarted,
        "turn.started": TurnStarted,
        "turn.completed": TurnCompleted,
        "turn.failed": TurnFailed,
        "error": Error,
        "item.started": ItemStarted,
        "item.completed": ItemCompleted,
    }
    UNSAID = frozenset({"compactions"})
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
        is_work = isinstance(event, (ItemStarted, ItemCompleted)) and event.item.type != "error"
        if type(event) is TurnStarted:
            starts_leg = self._has_turn or self._has_ended
        else:
            starts_leg = type(event) is ThreadStarted or (is_work and self._has_ended)
        if starts_leg:
            self._reset()  # Item ids start again.
            yield facts.Start()
        self._has_work |= is_work
        match event:
            case ItemCompleted():
                yield from self._completed(event.item)
            case ItemStarted():
                yield from self._call(event.item) if event.item.type in _TOOLS else ()
            case TurnStarted():
                self._has_turn = True
                yield facts.TurnStart()
            case TurnCompleted():
                usage = self._usage(event.usage)
                if self._has_work and usage.running.figures:
                    yield facts.Identity((usage.running.tokens, len(self._calls), self._answer))
                yield usage
                yield facts.TurnEnd()
                yield End("succeeded", is_final=False, needs_usage=not self._has_work)
                self._has_ended = True
            case TurnFailed():
                message = text(getattr(event.error, "message", event.error))
                yield facts.TurnEnd(message)
                yield ended("failed", cause(message))
                self._has_ended = True
            case Error():  # Often only a retry. If it is final, `turn.failed` follows.
                said = text(event.message)
                yield facts.Problem(said, is_retry=said.startswith("Reconnecting"))

    def _usage(self, usage: object) -> Usage:
        running = Totals()
        if isinstance(usage, Tokens):
            running = Totals.of(
                input_tokens=usage.input_tokens,
                cached_tokens=usage.cached_input_tokens,
                output_tokens=usage.output_tokens,
            ).unless_zero()
        # A sub-agent has a thread of its own, of which this stream shows nothing.
        hidden = (*USAGE, "tool_calls", "tool_failures", "denials") if self._has_agents else ()
        unanswered = ["tool_failures"] if self._calls - self._answered else []
        return Usage(Totals(lower_bound=frozenset([*hidden, *unanswered])), running)

    def _call(self, item: Item) -> list[Fact]:
        if (call := text(item.id)) in self._calls:
            return []
        self._calls.add(call)
        self._has_agents |= item.type == "collab_tool_call"
        return [facts.ToolCall(call, *_TOOLS[item.type](item))]

    def _completed(self, item: Item) -> Iterator[Fact]:
        call = text(item.id)
        if item.type in ("agent_message", "reasoning"):
            self._answer = hash(said := text(item.text))
            if self.detail:
                yield facts.Text(said, is_reasoning=item.type == "reasoning")
                yield from [facts.Answer(said)] if item.type == "agent_message" else ()
        elif item.type == "error":
            yield facts.Problem(text(item.message))
        elif item.type in _TOOLS and call not in self._answered:
            yield from self._call(item)
            self._answered.add(call)
            if item.status == "declined":
                yield facts.Denial(item.type, call)
            # A command that still runs at the end of its turn is `completed`, with no exit code.
            has_failed = item.status in ("failed", "declined") or item.exit_code is None
            yield facts.ToolResult(call, has_failed, _output(item) if self.detail else "")


def _output(item: Item) -> str:
    if isinstance(item.error, Failure):
        return text(item.error.message)
    if isinstance(item.result, Output) and isinstance(item.result.content, list):
        return blocks_text(item.result.content)
    return text(item.aggregated_output)
