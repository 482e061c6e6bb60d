"""The Agent Client Protocol. A session is a run, and its last turn decides the outcome.

To load a session, an agent replays its earlier turns as updates. They are no new work, and are
left out. A recording of the agent's side alone does not show the `session/load`. There a session
that begins with the user's words may be a replay, so its facts are held until a response tells:

    user_message_chunk, agent_message_chunk    held
    result without a stopReason                they were a replay, and are dropped
    agent_message_chunk, result end_turn       the turn
"""

from collections.abc import Iterator
from typing import Any, ClassVar

from runwire.agents import facts
from runwire.agents.facts import Fact, ended
from runwire.agents.figures import (
    COMPACTIONS,
    INPUT,
    NOTHING,
    OUTPUT,
    TOKENS,
    WARNINGS,
    Usage,
    count,
)
from runwire.agents.producers.acp_calls import AcpCalls
from runwire.agents.producers.acp_connection import (
    OF_AGENT,
    OF_CLIENT,
    OPENINGS,
    PERMISSION,
    PROMPT,
    RESPONSES,
    SET_UP,
    UPDATE,
    AcpConnection,
    AcpMessage,
)
from runwire.agents.producers.base import (
    TRACE,
    EventFields,
    Producer,
    as_list,
    blocks_text,
    member,
    text,
    whole,
)
from runwire.agents.reasons import cause

_STOP_REASONS = {
    "end_turn": ended("succeeded"),
    "max_tokens": ended("incomplete", "output limit"),
    "max_turn_requests": ended("failed", "turn limit"),
    "refusal": ended("failed", "refusal"),
    "cancelled": ended("cancelled", "interrupted"),
}
_STOPPED_EARLY = ended("incomplete", "stopped early")
_CHUNKS = ("agent_message_chunk", "agent_thought_chunk")
_CALLS = ("tool_call", "tool_call_update")
_METHOD_NOT_FOUND = -32601


class AcpProducer(Producer):
    EVENTS: ClassVar = dict.fromkeys([*OF_CLIENT, *OF_AGENT, *RESPONSES, UPDATE], AcpMessage)
    NOT_REPORTED = WARNINGS | COMPACTIONS
    RUN_NAMER = AcpConnection

    @classmethod
    def struct_of(cls, kind: str) -> type[EventFields] | None:
        return cls.EVENTS.get(UPDATE if kind.startswith(f"{UPDATE}/") else kind)

    @classmethod
    def leads_in(cls, kind: str, run: str | None) -> bool:
        return run is None

    def __init__(self) -> None:
        self._calls = AcpCalls()
        self._model: str | None = None
        self._is_in_turn = self._has_worked = self._is_loading = self._cannot_replay = False
        self._held: list[Fact] | None = None
        """What may be a replay."""
        self._calls_before_turn = 0
        self._message: object = None
        """The id of the message whose text came last, while nothing else has followed."""
        self._used = self._cost = NOTHING
        """The tokens of all turns, and the session's counter of cost."""
        self._context_tokens = 0

    def agent_of(self, message: AcpMessage) -> str | None:
        return text(message.subagent) or None

    def facts(self, message: AcpMessage) -> Iterator[Fact]:
        if message.kind == UPDATE and not self._is_loading:
            found = list(self._update(message, member(message.params, "update")))
            if self._held is None:
                yield from found
            else:
                self._held += found
        elif message.kind in RESPONSES:
            yield from self._response(message)
        elif message.kind == PROMPT and not message.subagent:
            yield from self._abandon_turn()
            yield from self._work()
            yield facts.Prompt(blocks_text(member(message.params, "prompt")))
        elif message.kind == PERMISSION:
            yield from self._release()
            yield from self._work()
            yield from self._calls.update(member(message.params, "toolCall"), is_due=True)
        elif message.kind == "session/load":
            self._is_loading = True

    def finish(self) -> Iterator[Fact]:
        yield from self._release()
        yield from self._calls.unstated()
        if not self._has_worked:
            yield facts.WorkStart()
            yield facts.NO_MODEL_CALL

    def _work(self) -> Iterator[Fact]:
        if not self._is_in_turn:
            self._is_in_turn = self._has_worked = True
            self._calls_before_turn, self._message = self._calls.count, None
            yield facts.WorkStart()
            yield facts.RunContext(self._model, self._calls.project)
            yield facts.TurnStart()

    def _abandon_turn(self) -> Iterator[Fact]:
        """A prompt has come in the middle of a turn."""
        yield from self._calls.unstated()
        self._is_in_turn = False

    def _release(self) -> list[Fact]:
        held, self._held = self._held or [], None
        return held

    def _update(self, message: AcpMessage, update: object) -> Iterator[Fact]:
        kind = member(update, "sessionUpdate")
        # With both sides, only a prompt begins a turn. An agent may also speak between turns.
        if (kind in _CHUNKS or kind == "tool_call") and not message.has_both_sides:
            yield from self._work()
        if kind in _CHUNKS:
            yield from self._chunk(update, is_reasoning=kind == "agent_thought_chunk")
        elif kind in _CALLS:
            self._message = None
            yield from self._calls.update(update)
        elif kind == "user_message_chunk" and not message.has_both_sides:
            if not (self._has_worked or self._cannot_replay) and self._held is None:
                self._held = []
        elif kind == "usage_update" and not message.subagent:
            self._context_tokens = whole(member(update, "used"))
            amount, currency = (member(update, "cost", name) for name in ("amount", "currency"))
            if currency == "USD" and count(amount):  # Agents write 0 for a price that they lack.
                self._cost = Usage.of(cost=amount)
                yield self._total()
        elif kind == "config_option_update" and not message.subagent:
            self._model = _model_in(update) or self._model
        elif kind == "subagent_update":
            yield facts.Spawn(text(member(update, "sessionId")), None)

    def _chunk(self, update: object, *, is_reasoning: bool) -> Iterator[Fact]:
        if not (self.detail and (said := text(member(update, "content", "text")))):
            return
        id = None if is_reasoning else member(update, "messageId")
        if id and self._message and id != self._message:
            said = f"\n\n{said}"
        self._message = id
        yield facts.Text(said, is_reasoning, is_fragment=True)

    def _response(self, response: AcpMessage) -> Iterator[Fact]:
        request, result = response.request, response.result
        method = request.kind if request else None
        if method == PERMISSION:
            yield from self._permission(request.params, result)
        elif response.subagent:
            return
        elif stop_reason := text(member(result, "stopReason")):
            yield from self._end_turn(member(result, "usage"))
            if self.detail is TRACE:
                yield facts.ReplyEnd(stop_reason)
            yield facts.TurnEnd()
            yield _STOP_REASONS.get(stop_reason, _STOPPED_EARLY)
        elif response.kind == "error":
            self._is_loading &= method != "session/load"
            yield from self._error(response, method)
        elif method not in OF_AGENT:
            self._settings(response, method)

    def _settings(self, response: AcpMessage, method: str | None) -> None:
        params = response.request.params if response.request else None
        self._model = _model_in(response.result) or text(member(params, "modelId")) or self._model
        if method in OPENINGS:
            self._is_loading = False
            self._calls.project = text(member(params, "cwd")) or None
        if member(response.result, "sessionId"):
            self._cannot_replay = True
        if self._held is not None:  # It was a replay.
            self._held, self._calls, self._cost = None, AcpCalls(), NOTHING
            self._is_in_turn, self._has_worked, self._cannot_replay = False, False, True

    def _error(self, response: AcpMessage, method: str | None) -> Iterator[Fact]:
        """Only the failure of a prompt, or of what it needs, is the run's."""
        if response.has_both_sides:
            is_fatal = method == PROMPT or (method in SET_UP and not self._has_worked)
        else:
            is_fatal = member(response.error, "code") != _METHOD_NOT_FOUND
        if is_fatal:
            message = text(member(response.error, "message"))
            yield from self._end_turn(None)
            yield facts.TurnEnd(message)
            details = member(response.error, "data", "details")
            yield ended("failed", cause(message, details))

    def _permission(self, asked: object, result: object) -> Iterator[Fact]:
        chosen, call = (
            member(result, "outcome", "optionId"),
            member(asked, "toolCall", "toolCallId"),
        )
        for option in as_list(member(asked, "options")):
            is_refusal = text(member(option, "kind")).startswith("reject")
            if is_refusal and chosen is not None and member(option, "optionId") == chosen:
                yield facts.Denial(self._calls.name_of(text(call)), text(call) or None)

    def _end_turn(self, usage: object) -> Iterator[Fact]:
        yield from self._release()
        yield from self._work()
        yield from self._calls.unstated()
        self._is_in_turn = False
        used = _tokens(usage)
        has_calls = self._calls.count > self._calls_before_turn
        # A turn with calls has several requests. Some agents count only the last.
        if not used.stated or (has_calls and used.input <= self._context_tokens):
            used = used.marked(lower_bound=TOKENS)
        self._used += used.of_model(self._model)
        yield self._total()

    def _total(self) -> Fact:
        return facts.Total(self._used, self._cost, has_list_price=True)


def _model_in(settings: object) -> str:
    options = as_list(member(settings, "configOptions"))
    chosen = (
        member(each, "currentValue") for each in options if member(each, "category") == "model"
    )
    return text(next(chosen, None)) or text(member(settings, "models", "currentModelId"))


def _tokens(usage: Any) -> Usage:
    """Agents differ on whether the cache is part of the input, and thinking of the output."""
    names = ("input", "output", "thought", "cachedRead", "cachedWrite", "total")
    input, output, thought, read, written, total = (
        whole(member(usage, f"{n}Tokens")) for n in names
    )
    cache = read + written
    readings = [(input + cache, output + thought), (input + cache, output)]
    if cache <= input:
        readings += [(input, output + thought), (input, output)]
    fitting = [reading for reading in readings if sum(reading) == total]
    input, output = (fitting or readings)[0]
    used = Usage.of(input, read, output, cache_write=written)
    return (
        used
        if fitting
        else used.marked(estimated=(INPUT if cache else 0) | (OUTPUT if thought else 0))
    )
