"""OpenAI's Responses API. An item counts once: when it is done or, failing that, at the end."""

from collections.abc import Iterator
from typing import Any, ClassVar

from runwire.agents import facts
from runwire.agents.facts import Category, Fact, LegEnd, ended
from runwire.agents.moments import from_unix_time
from runwire.agents.producers import model_apis
from runwire.agents.producers.base import (
    TRACE,
    EventFields,
    Fields,
    Producer,
    as_list,
    member,
    text,
)
from runwire.agents.producers.calls import describe, describe_custom, exit_code_of
from runwire.agents.producers.tools import arguments_of

_CREATED = "response.created"
_ENDS = ("response.completed", "response.incomplete", "response.failed")
_THOUGHTS = ("response.reasoning_summary_text.delta", "response.reasoning_text.delta")
_CATEGORIES: dict[str, Category] = {
    "shell_call": "shell",
    "local_shell_call": "shell",
    "apply_patch_call": "edit",
    "file_search_call": "search",
    "web_search_call": "web",
}
_OF_APPLICATION = ("function_call", "custom_tool_call")
_INPUTS = ("arguments", "input", "action", "operation", "queries", "code")


class ResponsesBody(Fields):
    id: Any = None
    model: Any = None
    status: Any = None
    created_at: Any = None
    completed_at: Any = None
    output: Any = None
    usage: Any = None
    error: Any = None
    incomplete_details: Any = None
    service_tier: Any = None


class ResponsesEvent(EventFields):
    response: ResponsesBody | None = None
    output_index: int | None = None
    item: Any = None
    delta: Any = None
    error: Any = None
    code: Any = None
    message: Any = None


class ResponsesRuns:
    """Each `response.created` begins a run."""

    def run_of(self, event: ResponsesEvent) -> str | None:
        if event.kind != _CREATED or event.response is None:
            return None
        return model_apis.run_of_reply(event.response.id)


class OpenaiResponsesProducer(Producer):
    EVENTS: ClassVar = dict.fromkeys(
        [
            *(_CREATED, *_ENDS, "error", "bare_error"),
            *("response.output_item.added", "response.output_item.done"),
            *("response.output_text.delta", "response.refusal.delta", *_THOUGHTS),
        ],
        ResponsesEvent,
    )
    NOT_REPORTED = model_apis.NOT_IN_A_REPLY
    RUN_NAMER = ResponsesRuns
    LISTS_REQUESTS = True
    PROVIDER = "openai"

    def __init__(self) -> None:
        self._begin(None)

    def _begin(self, model: object) -> None:
        self._model = text(model) or None
        self._has_failed = self._is_refusal = False
        self._open: dict[int | None, Any] = {}
        """By index, the items that are not done."""
        self._with_text: set[int | None] = set()
        self._calls: set[str] = set()

    def facts(self, event: ResponsesEvent) -> Iterator[Fact]:
        kind, index = event.kind, event.output_index
        if kind == "response.output_text.delta":
            self._with_text.add(index)
            if self.detail:
                yield facts.Text(text(event.delta), is_fragment=True)
        elif kind in _THOUGHTS or kind == "response.refusal.delta":
            self._is_refusal |= kind not in _THOUGHTS
            if self.detail:
                yield facts.Text(text(event.delta), kind in _THOUGHTS, is_fragment=True)
        elif kind == "response.output_item.added":
            self._open[index] = event.item
        elif kind == "response.output_item.done":
            self._open.pop(index, None)
            yield from self._item(event.item, has_been_said=index in self._with_text)
            if member(event.item, "type") == "message":
                self._with_text.add(index)
        elif kind == _CREATED:
            yield from self.finish()
            yield from self._start(event.response or ResponsesBody())
        elif kind in _ENDS:
            yield from self._end(kind.removeprefix("response."), event.response or ResponsesBody())
        else:
            yield from self._failure(event.error or {"code": event.code, "message": event.message})

    def finish(self) -> Iterator[Fact]:
        """State the calls that were never done."""
        items, self._open = self._open.values(), {}
        for item in items:
            yield from self._item(item, has_been_said=True)

    def _start(self, response: ResponsesBody) -> Iterator[Fact]:
        self._begin(response.model)
        yield facts.LegStart(at=from_unix_time(response.created_at))
        yield facts.RunContext(self._model)
        if id := model_apis.run_of_reply(response.id):
            yield facts.Identity(id)

    def _end(self, status: str, response: ResponsesBody) -> Iterator[Fact]:
        output = as_list(response.output)
        for item in output:
            yield from self._item(item, has_been_said=bool(self._with_text))
        yield from self.finish()
        request = model_apis.openai_request(
            text(response.id) or "#1",
            text(response.model) or self._model,
            response.usage,
            ("input_tokens", "output_tokens"),
            response.service_tier,
        )
        request.stated_id = text(response.id) or None
        request.at = from_unix_time(response.completed_at) or from_unix_time(response.created_at)
        yield request
        if response.status in ("incomplete", "failed", "cancelled"):
            status = response.status  # A gateway may call every last event `completed`.
        if status == "failed" or self._has_failed:
            yield from self._failure(response.error)
            return
        reason = text(member(response.incomplete_details, "reason"))
        if self.detail is TRACE:
            yield facts.ReplyEnd(reason or ("tool_calls" if self._calls else "stop"), request.id)
        if self.detail and (answer := _answer(output)):
            yield facts.Answer(answer)
        yield self._ending(status, reason)

    def _ending(self, status: str, reason: str) -> LegEnd:
        if status == "cancelled":
            return ended("cancelled", "interrupted")
        if status == "incomplete":
            is_limit = reason in ("max_output_tokens", "max_tokens")
            return model_apis.AT_OUTPUT_LIMIT if is_limit else model_apis.STOPPED_EARLY
        return model_apis.REFUSED if self._is_refusal else model_apis.SUCCEEDED

    def _failure(self, error: object) -> Iterator[Fact]:
        """`response.failed` may follow an `error`, which has said why."""
        yield from self.finish()
        if not self._has_failed:
            self._has_failed = True
            yield from model_apis.failure(error)

    def _item(self, item: object, *, has_been_said: bool) -> Iterator[Fact]:
        type = text(member(item, "type"))
        id = text(member(item, "call_id")) or text(member(item, "id"))
        if type == "message":
            parts = as_list(member(item, "content"))
            self._is_refusal |= any(member(part, "type") == "refusal" for part in parts)
            if self.detail and not has_been_said and (said := _text_of(item)):
                yield facts.Text(said, is_fragment=True)
        elif type.endswith("_call") and id not in self._calls:
            self._calls.add(id)
            yield _call(id, type, item)
            status = member(item, "status")
            # Only a call that the client has to answer has a `call_id`.
            if not member(item, "call_id") and status not in ("in_progress", "incomplete"):
                has_failed = status == "failed" or bool(member(item, "error"))
                yield facts.ToolResult(id, has_failed, text(member(item, "output")))
        elif type.endswith("_output") and id in self._calls and f"{id} ended" not in self._calls:
            self._calls.add(f"{id} ended")
            yield _result(id, as_list(member(item, "output")))


def _call(id: str, type: str, item: object) -> Fact:
    inputs = (member(item, name) for name in _INPUTS)
    input = arguments_of(next((each for each in inputs if each is not None), None))
    name = text(member(item, "name")) or type.removesuffix("_call")
    call = facts.ToolCall(id, name, input)
    if type in _OF_APPLICATION:
        return describe_custom(call)
    describe(call, None, category=_CATEGORIES.get(type, "other"))
    if type == "shell_call":
        call.command = "\n".join(map(text, as_list(member(input, "commands")))) or None
    return call


def _result(id: str, commands: list[Any]) -> Fact:
    """The first command that failed stands for all."""
    outcomes = [member(command, "outcome") for command in commands]
    stated = (exit_code_of(member(each, "exit_code")) for each in outcomes)
    codes = [code for code in stated if code is not None]
    code = next(filter(None, codes), 0) if codes else None
    has_failed = bool(code) or any(member(each, "type") == "timeout" for each in outcomes)
    output = "".join(text(member(command, "stdout")) for command in commands)
    return facts.ToolResult(id, has_failed, output, exit_code=code)


def _text_of(message: object) -> str:
    parts = as_list(member(message, "content"))
    return "".join(text(member(p, "text")) for p in parts if member(p, "type") == "output_text")


def _answer(output: list[Any]) -> str:
    """Return the text after the last call, without what the model marks as commentary."""
    parts: list[str] = []
    for item in output:
        if text(member(item, "type")).endswith("_call"):
            parts.clear()
        elif member(item, "type") == "message" and member(item, "phase") != "commentary":
            parts.append(_text_of(item))
    return "".join(parts)
