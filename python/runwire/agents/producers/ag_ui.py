"""AG-UI. Messages and calls come in fragments, and those of several can alternate."""

from collections.abc import Iterator
from typing import Any, ClassVar

from msgspec import Struct

from runwire.agents import facts
from runwire.agents.facts import Fact, ended
from runwire.agents.figures import COMPACTIONS, DENIALS, FAILURES, NOTHING, WARNINGS, Usage
from runwire.agents.moments import unix_time_as_text
from runwire.agents.producers.base import (
    EventFields,
    Producer,
    as_list,
    blocks_text,
    member,
    text,
    whole,
)
from runwire.agents.producers.calls import describe_custom
from runwire.agents.producers.message_texts import MessageTexts
from runwire.agents.producers.tools import arguments_of
from runwire.agents.reasons import cause

_OUTCOMES = {
    "success": ended("succeeded"),
    "cancelled": ended("cancelled", "interrupted"),
}
_AWAITS_USER = ended("incomplete", "stopped early")
_TEXTS = ("TEXT_MESSAGE_START", "TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_CHUNK")
_THOUGHTS = (
    "REASONING_MESSAGE_CONTENT",
    "REASONING_MESSAGE_CHUNK",
    "THINKING_TEXT_MESSAGE_CONTENT",
)
_CALLS = ("TOOL_CALL_START", "TOOL_CALL_ARGS", "TOOL_CALL_CHUNK")


class AgUiEvent(EventFields, rename="camel"):
    timestamp: Any = None
    run_id: Any = None
    subagent_run_id: Any = None
    message_id: Any = None
    role: Any = None
    delta: Any = None
    tool_call_id: Any = None
    tool_call_name: Any = None
    parent_tool_call_id: Any = None
    content: Any = None
    name: Any = None
    input: Any = None
    messages: Any = None
    result: Any = None
    outcome: dict[str, Any] | str | None = None
    usage: Any = None
    message: Any = None
    code: Any = None


class AgUiRuns:
    """Only the first and last events of a run have its id."""

    def run_of(self, event: AgUiEvent) -> str | None:
        return text(event.run_id) or None if event.kind == "RUN_STARTED" else None


class _AgUiCall(Struct):
    """A call whose arguments are still coming."""

    name: str
    arguments: list[str] = []


class AgUiProducer(Producer):
    EVENTS: ClassVar = dict.fromkeys(
        [
            *("RUN_STARTED", "RUN_FINISHED", "RUN_ERROR", "SUBAGENT_STARTED", "SUBAGENT_ERROR"),
            *(*_TEXTS, *_THOUGHTS, *_CALLS, "TOOL_CALL_END", "TOOL_CALL_RESULT"),
            "MESSAGES_SNAPSHOT",
        ],
        AgUiEvent,
    )
    NOT_REPORTED = FAILURES | DENIALS | WARNINGS | COMPACTIONS
    RUN_NAMER = AgUiRuns
    TIME_FIELDS = (("timestamp",),)

    def __init__(self) -> None:
        self._begin()

    def _begin(self) -> None:
        self._has_failed = False
        self._calls: dict[str, _AgUiCall] = {}
        self._chunked_call: str | None = None
        """It has no end of its own, and a chunk without an id goes on with it."""
        self._message: str | None = None
        """The latest that had text."""
        self._of_others: set[str] = set()
        """The messages that are not the assistant's."""
        self._texts = MessageTexts()
        self._in_snapshot = ""

    def times_of(self, events: list[Any], stamped: list[Any]) -> list[Any]:
        return [unix_time_as_text(getattr(event, "timestamp", None)) for event in events]

    def agent_of(self, event: AgUiEvent) -> str | None:
        is_own = event.kind not in ("SUBAGENT_STARTED", "RUN_STARTED", "RUN_FINISHED", "RUN_ERROR")
        return text(event.subagent_run_id) or None if is_own else None

    def facts(self, event: AgUiEvent) -> Iterator[Fact]:
        kind, call = event.kind, text(event.tool_call_id)
        if self._chunked_call and (
            kind != "TOOL_CALL_CHUNK" or call not in ("", self._chunked_call)
        ):
            yield from self._whole_call(self._chunked_call)
            self._chunked_call = None
        if kind in _TEXTS:
            if self.detail:
                yield from self._text(event)
        elif kind in _THOUGHTS:
            if self.detail and (thought := text(event.delta)):
                self._texts.interrupt()
                yield facts.Text(thought, is_reasoning=True, is_fragment=True)
        elif kind in _CALLS:
            self._go_on_with_call(event, call)
        elif kind == "TOOL_CALL_END":
            yield from self._whole_call(call)
        elif kind == "TOOL_CALL_RESULT":
            yield from self._whole_call(call)
            if not event.subagent_run_id:
                self._texts.note_result()
            yield facts.ToolResult(call or None, False, blocks_text(event.content))
        else:
            yield from self._of_run(event)

    def finish(self) -> Iterator[Fact]:
        """State the calls that never ended."""
        for call in list(self._calls):
            yield from self._whole_call(call)

    def _of_run(self, event: AgUiEvent) -> Iterator[Fact]:
        match event.kind:
            case "RUN_STARTED":
                yield from self.finish()
                self._begin()
                yield facts.LegStart()
                if prompt := _last_message(member(event.input, "messages"), "user"):
                    yield facts.Prompt(prompt)
            case "MESSAGES_SNAPSHOT" if not event.subagent_run_id:
                self._in_snapshot = _last_message(event.messages, "assistant")
            case "SUBAGENT_STARTED":
                parent = text(event.parent_tool_call_id) or None
                yield from self._whole_call(parent or "")
                yield facts.Spawn(text(event.subagent_run_id), parent, text(event.name))
            case "SUBAGENT_ERROR":
                yield facts.TurnEnd(text(event.message))
            case "RUN_FINISHED" | "RUN_ERROR" if not self._has_failed:
                yield from self.finish()
                if (used := _usage(event.usage)).stated:
                    yield facts.Total(used, has_list_price=bool(used.input and used.output))
                yield from self._end(event)

    def _end(self, event: AgUiEvent) -> Iterator[Fact]:
        if event.kind == "RUN_ERROR":
            self._has_failed = True
            yield facts.TurnEnd(text(event.message))
            yield ended("failed", cause(text(event.code).replace("_", " "), event.message))
            return
        if answer := self._texts.answer or self._in_snapshot or text(event.result):
            yield facts.Answer(answer)
        outcome = text(event.outcome) or text(member(event.outcome, "type")) or "success"
        yield _OUTCOMES.get(outcome, _AWAITS_USER)

    def _text(self, event: AgUiEvent) -> Iterator[Fact]:
        message = text(event.message_id) or self._message or ""
        if event.role not in (None, "assistant"):
            self._of_others.add(message)
        said = text(event.delta)
        if said or event.kind == "TEXT_MESSAGE_CHUNK":
            self._message = message
        if said and message not in self._of_others:
            yield self._texts.fragment(message, said, is_answer=not event.subagent_run_id)

    def _go_on_with_call(self, event: AgUiEvent, id: str) -> None:
        if event.kind == "TOOL_CALL_CHUNK":
            id = self._chunked_call = id or self._chunked_call or ""
        if id not in self._calls and (name := text(event.tool_call_name)):
            self._calls[id] = _AgUiCall(name)
            self._texts.interrupt()
            if not event.subagent_run_id:
                self._texts.drop_answer()
                self._in_snapshot = ""
        if self.detail and id in self._calls:
            self._calls[id].arguments.append(text(event.delta))

    def _whole_call(self, id: str) -> Iterator[Fact]:
        if call := self._calls.pop(id, None):
            input = arguments_of("".join(call.arguments).strip())
            yield describe_custom(facts.ToolCall(id, call.name, input))


def _last_message(messages: object, role: str) -> str:
    """Return the text of the last message, if it has this role and calls no tool."""
    last = (as_list(messages) or [None])[-1]
    is_wanted = member(last, "role") == role and not member(last, "toolCalls")
    return blocks_text(member(last, "content")) if is_wanted else ""


def _usage(by_model: object) -> Usage:
    """Cached tokens are part of the input here, and reasoning is part of the output."""
    total = NOTHING
    for entry in as_list(by_model):
        counts = (member(entry, f"{name}Tokens") for name in ("input", "cachedInput", "output"))
        input, cached, output = counts
        written = whole(member(entry, "cacheWriteInputTokens"))
        used = Usage.of(input, cached, output, cache_write=written)
        total += used.of_model(text(member(entry, "model")))
    return total
