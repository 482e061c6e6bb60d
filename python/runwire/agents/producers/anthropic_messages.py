"""Anthropic's Messages API. A later count replaces an earlier one, so usage is stated last.

Whoever follows the reply also gets the counts of its start, as lower bounds.
"""

from collections.abc import Iterator
from typing import Any, ClassVar

from runwire.agents import facts
from runwire.agents.facts import Category, Fact, Request, ended
from runwire.agents.figures import COMPACTIONS, OUTPUT
from runwire.agents.producers import model_apis
from runwire.agents.producers.base import (
    TRACE,
    EventFields,
    Fields,
    Producer,
    as_list,
    blocks_text,
    member,
    text,
)
from runwire.agents.producers.calls import describe, describe_custom, exit_code_of
from runwire.agents.producers.claude_log_usage import request_of, usage_in
from runwire.agents.producers.requests import request_from
from runwire.agents.producers.tools import arguments_of

_STOP_REASONS = {
    **dict.fromkeys(("end_turn", "stop_sequence", "tool_use"), model_apis.SUCCEEDED),
    "max_tokens": model_apis.AT_OUTPUT_LIMIT,
    "model_context_window_exceeded": model_apis.AT_OUTPUT_LIMIT,
    "refusal": model_apis.REFUSED,
    "server_timeout": ended("failed", "timeout"),
    "schema_enforcement_failed": ended("failed", "output retries"),
}
_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use")
_SERVER_TOOLS: dict[str, Category] = {
    "web_search": "web",
    "web_fetch": "web",
    "bash_code_execution": "shell",
}
_EDITORS = ("text_editor_code_execution", "str_replace_based_edit_tool", "str_replace_editor")
_COUNTED_APART = ("compaction", "advisor_message")
"""The entries of `usage.iterations` that the reply's own counts leave out."""


class AnthropicDelta(Fields):
    text: Any = None
    thinking: Any = None
    partial_json: Any = None
    stop_reason: str | None = None


class AnthropicEvent(EventFields):
    message: Any = None
    index: int | None = None
    content_block: Any = None
    delta: AnthropicDelta | None = None
    usage: Any = None
    error: Any = None


class AnthropicRuns:
    """Each `message_start` begins a run."""

    def run_of(self, event: AnthropicEvent) -> str | None:
        if event.kind != "message_start":
            return None
        return model_apis.run_of_reply(member(event.message, "id"))


class AnthropicMessagesProducer(Producer):
    EVENTS: ClassVar = dict.fromkeys(
        [
            *("message_start", "message_delta", "message_stop", "error", "bare_error"),
            *("content_block_start", "content_block_delta", "content_block_stop"),
        ],
        AnthropicEvent,
    )
    NOT_REPORTED = model_apis.NOT_IN_A_REPLY & ~COMPACTIONS
    RUN_NAMER = AnthropicRuns
    LISTS_REQUESTS = True
    PROVIDER = "anthropic"

    def __init__(self) -> None:
        self._begin(None)

    def _begin(self, message: object) -> None:
        self._id = text(member(message, "id")) or None
        self._model = text(member(message, "model")) or None
        self._stop_reason = text(member(message, "stop_reason"))
        self._usage: dict[str, Any] = {}
        self._has_failed = False
        self._calls: dict[int | None, tuple[Any, list[str]]] = {}
        """By index, the block of each call whose input is still coming, and that input so far."""
        self._count(member(message, "usage"))

    def facts(self, event: AnthropicEvent) -> Iterator[Fact]:
        match event.kind:
            case "content_block_delta" if self.detail and (delta := event.delta):
                yield from _said(delta.text, delta.thinking)
                if event.index in self._calls:
                    self._calls[event.index][1].append(text(delta.partial_json))
            case "content_block_start":
                yield from self._stop_block(event.index)
                yield from self._start_block(event.index, event.content_block)
            case "content_block_stop":
                yield from self._stop_block(event.index)
            case "message_start":
                yield from self.finish()
                self._begin(event.message)
                yield facts.LegStart()
                yield facts.RunContext(self._model)
                if id := model_apis.run_of_reply(self._id):
                    yield facts.Identity(id)
                if self._usage:
                    early = self._request(self._usage, "")
                    early.lower_bound |= OUTPUT
                    yield early
                for block in as_list(member(event.message, "content")):
                    yield from self._start_block(None, block)
                    yield from self._stop_block(None)
            case "message_delta":
                self._stop_reason = (event.delta and event.delta.stop_reason) or self._stop_reason
                self._count(event.usage)
            case "message_stop" if not self._has_failed:
                yield from self.finish()
                if self.detail is TRACE and self._stop_reason:
                    yield facts.ReplyEnd(self._stop_reason)
                yield _STOP_REASONS.get(self._stop_reason, model_apis.STOPPED_EARLY)
            case "error" | "bare_error" if not self._has_failed:
                self._has_failed = True
                yield from self.finish()
                yield from model_apis.failure(event.error)

    def finish(self) -> Iterator[Fact]:
        """State what is left of the reply."""
        for index in list(self._calls):
            yield from self._stop_block(index)
        usage, self._usage = self._usage, {}
        if not usage:
            return
        request = self._request(usage, "")
        if not self._stop_reason:  # The output is still that of `message_start`.
            request.lower_bound |= OUTPUT
        yield request
        for index, step in enumerate(as_list(usage.get("iterations"))):
            if member(step, "type") in _COUNTED_APART:
                yield self._request(step, f"/{index}")

    def _count(self, usage: object) -> None:
        if isinstance(usage, dict):
            self._usage |= {name: value for name, value in usage.items() if value is not None}

    def _request(self, usage: dict[str, Any], part: str) -> Request:
        id, model = f"{self._id or '#1'}{part}", text(usage.get("model")) or self._model
        counts = usage_in(usage)
        assert counts
        request = request_of(counts, id, model)
        if not (request.input or request.output):
            request = request_from(id, model)
        request.stated_id = self._id
        return request

    def _start_block(self, index: int | None, block: object) -> Iterator[Fact]:
        type = text(member(block, "type"))
        if type in _CALLS:
            self._calls[index] = block, []
        elif type.endswith("_tool_result"):
            yield _result(block)
        elif type == "compaction":
            yield facts.Compaction(None)
        elif self.detail:
            yield from _said(member(block, "text"), member(block, "thinking"))

    def _stop_block(self, index: int | None) -> Iterator[Fact]:
        if index in self._calls:
            block, parts = self._calls.pop(index)
            yield _call(block, arguments_of("".join(parts).strip()) or member(block, "input"))


def _said(said: object, thought: object) -> Iterator[Fact]:
    """Blocks of text have nothing between them: a citation splits one sentence into several."""
    if text(said):
        yield facts.Text(text(said), is_fragment=True)
    if text(thought):
        yield facts.Text(text(thought), is_reasoning=True, is_fragment=True)


def _call(block: object, input: object) -> Fact:
    name = text(member(block, "name"))
    call = facts.ToolCall(text(member(block, "id")), name, input)
    if name in _EDITORS:
        is_read = member(input, "command") == "view"
        return describe(call, None, category="read" if is_read else "edit")
    if member(block, "type") == "tool_use":
        return describe_custom(call)
    is_of_server = member(block, "type") == "server_tool_use"
    return describe(
        call, None, category=_SERVER_TOOLS.get(name, "other") if is_of_server else "other"
    )


def _result(block: object) -> Fact:
    content = member(block, "content")
    code, error = exit_code_of(member(content, "return_code")), text(member(content, "error_code"))
    is_error = member(block, "is_error") is True or text(member(content, "type")).endswith("_error")
    return facts.ToolResult(
        text(member(block, "tool_use_id")) or None,
        is_error or bool(code),
        error or text(member(content, "stdout")) or blocks_text(content),
        exit_code=code,
    )
