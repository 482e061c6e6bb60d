"""OpenAI's Chat Completions. The first choice is the reply, and the last usage is that of all.

Nothing marks the last chunk: usage, and even text, can follow the `finish_reason`. So the end is
stated there, and stated again if a later chunk changes it.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Any, ClassVar

from msgspec import Struct, field

from runwire.agents import facts
from runwire.agents.facts import Fact, LegEnd, ended
from runwire.agents.moments import from_unix_time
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
from runwire.agents.producers.calls import describe_custom
from runwire.agents.producers.tools import arguments_of

_SUCCESSES = (
    "stop",
    "tool_calls",
    "function_call",
    "end_turn",
    "stop_sequence",
    "eos",
    "eos_token",
)
_FINISH_REASONS = {
    **dict.fromkeys(_SUCCESSES, model_apis.SUCCEEDED),
    **dict.fromkeys(("length", "max_tokens", "model_length"), model_apis.AT_OUTPUT_LIMIT),
    "content_filter": model_apis.REFUSED,
    "error": ended("failed", "API error"),
}
_CUT_OFF = ended("incomplete", "cut off")
_MISNAMED = ("", "chat.completion", "chat.completion.done")
"""What some servers put in a chunk's `object`."""


class ChatDelta(Fields):
    role: Any = None
    content: Any = None
    reasoning: Any = None
    reasoning_content: Any = None
    refusal: Any = None
    tool_calls: Any = None
    function_call: Any = None


class ChatChoice(Fields):
    index: int | None = 0
    delta: ChatDelta | None = None
    finish_reason: str | None = None
    error: Any = None


class ChatChunk(EventFields):
    id: Any = None
    model: Any = None
    created: Any = None
    choices: list[ChatChoice] | None = None
    usage: Any = None
    x_groq: Any = None
    service_tier: Any = None
    error: Any = None
    begins_reply: Any = field(default=False, name="runwire: begins a reply")
    """`ChatRuns` sets it."""


class ChatRuns:
    """Finds where each reply begins, without the `[DONE]` that a recording may lack.

    A reply begins with a `role`. But some servers repeat that in every chunk, and some change the
    id in every chunk, so neither is enough alone.
    """

    def __init__(self) -> None:
        self._id: object = None
        self._has_begun = self._has_ended = self._had_role = self._ids_vary = False

    def run_of(self, chunk: ChatChunk) -> str | None:
        choice = next((each for each in chunk.choices or () if not each.index), None)
        chunk.begins_reply = False
        if choice is None:
            self._has_ended |= bool(chunk.error)
            return None
        if self._begins_reply(chunk, choice):
            chunk.begins_reply = self._has_begun = True
            self._has_ended = self._ids_vary = False
        elif chunk.id != self._id:
            self._ids_vary = True
        self._id, self._had_role = chunk.id, bool(choice.delta and choice.delta.role)
        self._has_ended |= bool(choice.finish_reason or chunk.error)
        return model_apis.run_of_reply(chunk.id) if chunk.begins_reply else None

    def _begins_reply(self, chunk: ChatChunk, choice: ChatChoice) -> bool:
        if not self._has_begun:
            return True
        if not ((delta := choice.delta) and delta.role):
            return False
        if (choice.finish_reason or chunk.usage) and not (delta.content or delta.tool_calls):
            return False  # It only closes the reply.
        has_new_id = chunk.id != self._id
        if self._has_ended:
            return has_new_id or not self._had_role
        return has_new_id and not (self._had_role or self._ids_vary)


class _StreamedCall(Struct):
    """A call whose arguments are still coming."""

    id: str
    name: str = ""
    arguments: list[Any] = []

    @property
    def fact(self) -> Fact:
        is_text = all(isinstance(part, str) for part in self.arguments)
        input = arguments_of("".join(self.arguments).strip()) if is_text else self.arguments[-1]
        return describe_custom(facts.ToolCall(self.id, self.name, input))


class OpenaiChatProducer(Producer):
    EVENTS: ClassVar = dict.fromkeys(
        ["chat.completion.chunk", "bare_chunk", "error", *_MISNAMED], ChatChunk
    )
    NOT_REPORTED = model_apis.NOT_IN_A_REPLY
    RUN_NAMER = ChatRuns
    LISTS_REQUESTS = True
    PROVIDER = "openai"

    @classmethod
    def leads_in(cls, kind: str, run: str | None) -> bool:
        """Azure first sends a chunk without an `object`, an id or a choice."""
        return (run is None and kind == "") or super().leads_in(kind, run)

    def __init__(self) -> None:
        self._begin()
        self._has_request = True

    def _begin(self) -> None:
        self._id = self._model = self._tier = self._finish_reason = ""
        self._created: datetime | None = None
        self._usage: object = None
        self._has_request = self._has_failed = self._is_refusal = False
        """The first is whether the latest usage has been stated."""
        self._end: LegEnd | None = None
        self._is_finished: dict[int, bool] = {}
        """By the index of each choice."""
        self._calls: dict[object, _StreamedCall] = {}
        self._call_ids: set[str] = set()

    def facts(self, chunk: ChatChunk) -> Iterator[Fact]:
        if chunk.begins_reply:
            yield from self._start(chunk)
        if not self._model and (model := text(chunk.model)):
            self._model = model
            yield facts.RunContext(model)
        self._tier = text(chunk.service_tier) or self._tier
        if usage := chunk.usage or member(chunk.x_groq, "usage"):
            self._usage, self._has_request = usage, False
        error = chunk.error
        for choice in chunk.choices or ():
            index, error = choice.index or 0, error or choice.error
            self._is_finished[index] = self._is_finished.get(index) or bool(choice.finish_reason)
            if index == 0:
                self._finish_reason = choice.finish_reason or self._finish_reason
                if choice.delta:
                    yield from self._delta(choice.delta)
        if error or self._finish_reason or self._has_failed:
            yield from self._conclude(error)

    def finish(self) -> Iterator[Fact]:
        """State what is left of the reply."""
        yield from self._whole_calls()
        if not self._has_request:
            yield self._request()

    def _start(self, chunk: ChatChunk) -> Iterator[Fact]:
        yield from self.finish()
        self._begin()
        self._id, self._created = text(chunk.id), from_unix_time(chunk.created)
        yield facts.LegStart(at=self._created)
        if id := model_apis.run_of_reply(self._id):
            yield facts.Identity(id)

    def _conclude(self, error: object) -> Iterator[Fact]:
        yield from self._whole_calls()
        if (self._usage or error) and not self._has_request:
            yield self._request()
        if self._has_failed:
            return
        if error:
            self._has_failed = True
            yield from model_apis.failure(error)
            return
        end = _FINISH_REASONS.get(self._finish_reason.lower(), model_apis.STOPPED_EARLY)
        if self._is_refusal:
            end = model_apis.REFUSED
        if not all(self._is_finished.values()):
            if self._end is None:
                return
            end = _CUT_OFF
        if end is not self._end:
            self._end = end
            if self.detail is TRACE:
                yield facts.ReplyEnd(self._finish_reason)
            yield end

    def _request(self) -> Fact:
        self._has_request = True
        request = model_apis.openai_request(
            self._id or "#1",
            self._model or None,
            self._usage,
            ("prompt_tokens", "completion_tokens"),
            self._tier,
        )
        request.stated_id, request.at, request.is_timed = self._id or None, self._created, False
        return request

    def _delta(self, delta: ChatDelta) -> Iterator[Fact]:
        if text(delta.refusal):
            self._is_refusal = True
        if self.detail:
            if thought := text(delta.reasoning_content) or text(delta.reasoning):
                yield facts.Text(thought, is_reasoning=True, is_fragment=True)
            if said := blocks_text(delta.content) or text(delta.refusal):
                yield facts.Text(said, is_fragment=True)
        for fragment in as_list(delta.tool_calls):
            index, id = member(fragment, "index"), text(member(fragment, "id"))
            yield from self._fragment(repr(index), id, member(fragment, "function"))
        if delta.function_call:
            yield from self._fragment("function_call", "", delta.function_call)

    def _fragment(self, index: str, id: str, function: object) -> Iterator[Fact]:
        name, call = text(member(function, "name")), self._calls.get(index)
        if call and name and id not in ("", call.id):  # Two calls share the index.
            yield self._calls.pop(index).fact
            call = None
        if call is None:
            if self._finish_reason and (id in self._call_ids or not (id or name)):
                return  # It repeats or trails a call that has been stated.
            call = self._calls[index] = _StreamedCall(id or f"#{len(self._call_ids)}")
            self._call_ids.add(call.id)
        call.name = call.name or name
        if self.detail and (part := member(function, "arguments")) is not None:
            call.arguments.append(part)

    def _whole_calls(self) -> Iterator[Fact]:
        calls, self._calls = self._calls.values(), {}
        return (call.fact for call in calls)
