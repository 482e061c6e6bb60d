"""Claude Code. A leg is one turn: from `system/init`, or any work after a result, to a result.

While a background task runs, the program holds results back. The task's end then starts a turn with
an `init` of its own, in the same process and so in the same leg:

    init, work, task_notification, init, work, result    one leg
    result                                               a second, which repeats the counter
"""

import json
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any

from runwire.agents import facts
from runwire.agents.facts import Fact, LegEnd, Outcome, Total, ended
from runwire.agents.figures import DURATION, EVERY_FIGURE, count
from runwire.agents.model_names import without_window
from runwire.agents.producers import claude_code_events as e
from runwire.agents.producers.base import TRACE, Producer, as_list, text
from runwire.agents.producers.claude_messages import (
    CALLS,
    GO_ON,
    ClaudeCalls,
    blocks_of,
    change_in,
    said_in,
    words_of,
)
from runwire.agents.producers.claude_turns import ClaudeTurn, StreamedMessages
from runwire.agents.producers.claude_usage import has_room_for, tokens_of, total_of
from runwire.agents.reasons import cause

_STOPS: dict[str | None, tuple[Outcome, str]] = {
    "aborted_streaming": ("cancelled", "interrupted"),
    "aborted_tools": ("cancelled", "interrupted"),
    "max_turns": ("failed", "turn limit"),
    "error_max_turns": ("failed", "turn limit"),
    "budget_exhausted": ("failed", "budget"),
    "error_max_budget_usd": ("failed", "budget"),
    "error_max_structured_output_retries": ("failed", "output retries"),
    "hook_stopped": ("failed", "hook"),
    "stop_hook_prevented": ("failed", "hook"),
    "prompt_too_long": ("failed", "context limit"),
    "model_context_window_exceeded": ("failed", "context limit"),
    "refusal": ("failed", "refusal"),
    "max_tokens": ("incomplete", "output limit"),
}
"""By `terminal_reason`, `subtype` or `stop_reason`."""
_NO_PROVIDER = ("", "customEndpoint")
_WORK = (
    e.ClaudeUser,
    e.ClaudeStreamEvent,
    e.ClaudeResult,
    e.ClaudeRetry,
    e.ClaudeCompacted,
    e.ClaudeActivity,
)


class ClaudeCodeProducer(Producer):
    EVENTS = e.EVENTS
    # A resumed session's start-up hooks run under a fresh id.
    PRELUDE = frozenset(f"system/hook_{step}" for step in ("started", "progress", "response"))
    TIME_FIELDS = (("timestamp",), ("written_at",))
    LISTS_REQUESTS = True
    PROVIDER = "anthropic"

    def __init__(self) -> None:
        self._turn = ClaudeTurn()
        self._messages = StreamedMessages()
        self._calls = ClaudeCalls()
        self._denied: set[str] = set()
        self._agents: set[str] = set()
        """The tasks of sub-agents that are at work."""
        self._settled: set[str] = set()
        """The messages that the latest result has counted."""
        self._was_reset = False
        self._is_timed = False
        """Whether the times of the latest turn's events stand for the duration that it states."""
        self._task_calls: dict[str, str | None] = {}
        """By task, the call that started it, or None for that of a sub-agent."""
        self._unheard = 0
        """How many background tasks have ended since the main agent could last hear of one."""
        self._follows_cut_turn = False
        """Whether a turn since the latest result has had none of its own."""

    def facts(self, event: Any) -> Iterable[Fact]:
        if not self._turn.end:  # Nearly all events are these two, within a turn.
            if event.kind == "assistant":
                return self._assistant(event)
            if event.kind == "user":
                return self._results(event)
        return self._any_facts(event)

    def _any_facts(self, event: Any) -> Iterator[Fact]:
        if self._turn.end and self._is_work(event):
            yield from self._next_turn()
        match event:
            case e.ClaudeStreamEvent(event=e.ClaudeStep() as step):
                if isinstance(step.message, e.ClaudeReply) and not self._messages.of_turn:
                    yield from _identity(step.message, event.uuid)
                yield from self._stream(step, text(event.parent_tool_use_id), event.written_at)
            case e.ClaudeAssistant():
                yield from self._assistant(event)
            case e.ClaudeUser():
                yield from self._results(event)
            case e.ClaudeInit():
                yield from self._init(event)
            case e.ClaudeResult():
                yield from self._result(event)
            case e.ClaudeReset():
                self._was_reset = True
            case e.ClaudeTaskStarted():
                yield from self._task_started(event)
            case e.ClaudeTaskEnded():
                self._unheard += self._wakes_agent(event)
                yield from self._agent_ended(text(event.task_id), event.status)
            case e.ClaudeTaskUpdated(patch={"status": "completed" | "failed" | "killed" as status}):
                yield from self._agent_ended(text(event.task_id), status)
            case _:
                yield from self._aside(event)

    def finish(self) -> Iterator[Fact]:
        yield from self._unreported()
        if self._turn.end and self._turn.end.outcome == "succeeded":
            if self._agents:
                yield facts.SUBAGENT_RUNNING
            elif self._turn.has_queued:
                yield ended("incomplete", "queued turn")

    def times_of(self, events: list[Any], stamped: list[Any]) -> list[Any]:
        return [
            getattr(event, "timestamp", None) or getattr(event, "written_at", None)
            for event in events
        ]

    @property
    def expects_more(self) -> bool:
        return bool(self._agents) or self._turn.has_queued

    def agent_of(self, event: Any) -> str | None:
        return text(getattr(event, "parent_tool_use_id", None)) or None

    def _init(self, event: e.ClaudeInit) -> Iterator[Fact]:
        turn = self._turn
        is_woken = self._unheard > 0 and not turn.end and not turn.open
        self._unheard = max(0, self._unheard - 1)
        if not is_woken and (turn.has_init or turn.end or self._messages.of_turn):
            if not turn.end:  # The process was killed, and its sub-agents with it.
                self._agents.clear()
            yield from self._next_turn()
        elif is_woken:
            turn.before_waking, turn.woke_at = self._messages.of_turn.copy(), event.written_at
        elif not turn.has_begun:
            yield facts.LegStart()
        self._turn.has_init = True
        self._turn.has_begun |= not is_woken
        self._calls.project = text(event.cwd) or self._calls.project
        yield facts.RunContext(without_window(text(event.model)) or None, text(event.cwd) or None)
        yield facts.TurnStart()

    def _task_started(self, event: e.ClaudeTaskStarted) -> Iterator[Fact]:
        task, call = text(event.task_id), text(event.tool_use_id)
        self._task_calls[task] = None if call in self._turn.inner_calls else call
        if event.subagent_type or "agent" in text(event.task_type):
            self._agents.add(task)
            if call:
                yield facts.Spawn(call, call, text(event.subagent_type))

    def _wakes_agent(self, event: e.ClaudeTaskEnded) -> bool:
        """A task can have begun in an earlier piece. One of a dead process does not complete."""
        if (task := text(event.task_id)) not in self._task_calls:
            return bool(event.status == "completed" or self._messages.of_turn)
        call = self._task_calls.pop(task)
        return call is not None and call not in self._turn.open

    def _is_work(self, event: Any) -> bool:
        match event:
            case e.ClaudeAssistant():
                has_call = any(b.type == "tool_use" for b in blocks_of(event.message.content))
                return has_call or text(event.message.id) not in self._settled
            case e.ClaudeHookStarted():
                return bool(event.hook_event in ("SessionStart", "UserPromptSubmit"))
            case e.ClaudeStatus():
                return event.status is not None
            case e.ClaudeState(state="running" | "requires_action"):
                return True
            case e.ClaudeControlRequest(request={"subtype": "can_use_tool"}):
                return True
        return isinstance(event, _WORK)

    def _next_turn(self) -> Iterator[Fact]:
        yield from self._unreported()
        self._messages.clear()
        self._turn = ClaudeTurn()
        self._turn.has_begun = True
        yield facts.LegStart()

    def _unreported(self) -> Iterator[Fact]:
        """The requests of a turn without a result are all that shows its usage."""
        messages = self._messages.of_turn
        if not self._turn.end:
            self._follows_cut_turn = True
            if self.detail is not TRACE:  # There, each was told as it came.
                yield from (message.request for message in messages)

    def _assistant(self, event: e.ClaudeAssistant) -> list[Fact]:
        turn, message = self._turn, event.message
        if event.error:
            turn.error = event.error
            warning = facts.AgentWarning(words_of(message.content) or text(event.error))
            is_cut = event.error == "max_output_tokens"
            return [facts.Continuation(), warning] if is_cut else [warning]
        if event.supersedes:  # Another model answers in place of one that refused.
            turn.open.clear()
        key = id = text(message.id)
        found: list[Fact] = []
        if not turn.end:
            if not self._messages.of_turn:
                found = _identity(message, event.uuid)
            agent = text(event.parent_tool_use_id) if event.parent_tool_use_id else ""
            time = event.timestamp or event.written_at
            streamed = self._messages.note(message, id, agent, time, event.request_id)
            key = streamed.key
            if self.detail is TRACE and isinstance(message.usage, e.ClaudeTokens):
                found.append(streamed.request)
        if self.detail is TRACE and text(message.stop_reason):
            found.append(facts.ReplyEnd(message.stop_reason, key))
        for block in blocks_of(message.content):
            if block.type not in CALLS:
                if said := said_in(block, self.detail):
                    found.append(said)
            elif turn.is_new_call(call := text(block.id), (id, event.uuid)):
                found.append(asked := self._calls.call_in(block, self.detail))
                if event.parent_tool_use_id:
                    turn.inner_calls.add(call)
                elif block.type == "tool_use":
                    turn.open[call] = asked.name
        return found

    def _results(self, event: e.ClaudeUser) -> list[Fact]:
        turn, content = self._turn, event.message.content
        found: list[Fact] = []
        if self.detail is TRACE and not event.is_synthetic and (said := words_of(content)):
            found.append(facts.Prompt(said))
        if self.detail and event.is_synthetic and words_of(content).startswith(GO_ON):
            found.append(facts.Continuation())
        for block in blocks_of(content):
            if (
                block.type == "tool_result"
                and (call := text(block.tool_use_id)) not in turn.answered
            ):
                turn.answered.add(call)
                self._messages.results += 1
                if turn.open.pop(call, None) is not None:
                    self._unheard = 0  # The news comes with the result.
                found.append(self._calls.result_in(block, self.detail))
                if self.detail is TRACE:
                    found += change_in(event.tool_use_result, call)
        return found

    def _stream(self, step: e.ClaudeStep, agent: str, time: object) -> Iterator[Fact]:
        turn = self._turn
        if step.type == "message_start" and isinstance(step.message, e.ClaudeReply):
            streamed = self._messages.note(
                step.message, text(step.message.id), agent, time, is_start=True
            )
            turn.streaming[agent] = streamed
        elif step.type == "message_delta" and agent in turn.streaming:
            streamed = turn.streaming[agent]
            streamed.usages.append(step.usage)
            streamed.is_final |= isinstance(step.usage, e.ClaudeTokens)
        else:
            return
        if self.detail is TRACE:
            if isinstance(streamed.usages[-1], e.ClaudeTokens):
                yield streamed.request
            if stop := text(getattr(step.delta, "stop_reason", None)):
                yield facts.ReplyEnd(stop, streamed.key)

    def _agent_ended(self, task: str, status: object) -> Iterator[Fact]:
        if task not in self._agents:
            return
        self._agents.remove(task)
        end = self._turn.end
        if end and end.outcome == "succeeded" and status != "completed":
            self._turn.end = ended("incomplete", "sub-agent stopped")
            yield self._turn.end

    def _aside(self, event: Any) -> Iterator[Fact]:
        match event:
            case e.ClaudePermissionDenied():
                yield from self._denial(event)
            case e.ClaudeCompacted(compact_metadata=sizes):
                self._turn.has_compacted = True
                if text(event.uuid):  # A turn that only compacts has no reply to be known by.
                    yield facts.Identity(event.uuid)
                before = count(getattr(sizes, "pre_tokens", None))
                after = count(getattr(sizes, "post_tokens", None))
                is_known = before is not None and after is not None
                yield facts.Compaction(count((before or 0) - (after or 0)) if is_known else None)
            case e.ClaudeRetry():
                yield facts.AgentWarning(
                    f"API call failed and is retried: {text(event.error)}", is_retry=True
                )
            case e.ClaudeNotice(level="warning"):
                yield facts.AgentWarning(text(event.content))
            case e.ClaudeFallback():
                self._turn.open.clear()
                yield facts.AgentWarning(text(event.content))
            case e.ClaudeRateLimit(rate_limit_info=e.ClaudeLimit(status="rejected")):
                yield facts.AgentWarning("blocked by a rate limit")

    def _denial(self, denied: e.ClaudeDenied | e.ClaudePermissionDenied) -> Iterator[Fact]:
        call = text(denied.tool_use_id)
        if call not in self._denied:  # The result lists those that had an event of their own too.
            self._denied.add(call)
            yield facts.Denial(text(denied.tool_name), call)

    def _result(self, event: e.ClaudeResult) -> Iterator[Fact]:
        turn = self._turn
        for denied in as_list(event.permission_denials):
            if isinstance(denied, e.ClaudeDenied):
                yield from self._denial(denied)
        if text(event.uuid):
            yield facts.Identity(event.uuid)
        if self.detail is TRACE:
            yield from _for_traces(event, turn)
        messages = self._messages.of_turn
        total = total_of(
            event,
            messages,
            follows_cut_turn=self._follows_cut_turn,
            was_reset=self._was_reset,
            has_start=turn.has_begun,
        )
        total.last_reply = messages[-1].id if messages else ""
        if turn.before_waking and not has_room_for(total, messages):
            # It was killed as the task ended, and the next `init` was that of another process.
            total.own = total.own.marked(lower_bound=EVERY_FIGURE)
            yield total
            yield from (message.request for message in turn.before_waking)
        else:
            self._drop_partial_duration(total)
            yield total
        self._was_reset = self._follows_cut_turn = False
        self._settled = set(map(attrgetter("id"), messages))
        self._messages.clear()
        turn.end = _ending(event, turn, has_messages=bool(messages))
        turn.has_queued = bool(count(event.queued_turn_count))
        said = text(event.result) or "; ".join(map(text, as_list(event.errors)))
        if event.structured_output is not None:
            yield facts.Answer(json.dumps(event.structured_output, ensure_ascii=False))
        elif said and not event.is_error:
            yield facts.Answer(said)
        needs_no_model = event.local_command and turn.end.reason == facts.NO_MODEL_CALL.reason
        if turn.end.outcome == "succeeded" or needs_no_model:  # Such as `/clear`.
            yield facts.TurnEnd()
        else:
            yield facts.TurnEnd(said if event.is_error and said else turn.end.reason)
        yield turn.end

    def _drop_partial_duration(self, total: Total) -> None:
        """No result counts the wait for a background task, so there the times tell the duration."""
        if self._turn.before_waking:
            self._is_timed = any(message.time for message in self._turn.before_waking)
        elif self._turn.has_init or self._messages.of_turn:  # Else the result was held back.
            self._is_timed = bool(self._turn.woke_at)
        if self._is_timed and total.others:
            total.others.pop(DURATION, None)


def _identity(first: e.ClaudeReply, uuid: object) -> list[Fact]:
    """Know a turn by its first reply. A gateway can give them all one id."""
    size = tokens_of(first.usage).input
    return [facts.Identity(f"{first.id} {text(uuid)} {size}")] if text(first.id) else []


def _ending(result: e.ClaudeResult, turn: ClaudeTurn, *, has_messages: bool) -> LegEnd:
    for stated in (result.terminal_reason, result.subtype, result.stop_reason):
        if stated in _STOPS and not (stated == "max_tokens" and result.is_error):
            return ended(*_STOPS[stated])
    if result.startup_failure_reason:
        return ended("failed", "start-up")
    if result.is_error or result.subtype != "success" or result.terminal_reason == "api_error":
        errors = as_list(result.errors)
        said = (turn.error, result.api_error_status, result.result if result.is_error else None)
        is_of_api = result.subtype == "success"
        return ended("failed", cause(*said, *errors, default="API error" if is_of_api else "error"))
    if result.terminal_reason not in (None, "completed"):
        return ended("incomplete", "stopped early")
    # With a schema for its answer, a run ends on the call that delivers the answer.
    is_structured = result.structured_output is not None
    unanswered = set(turn.open.values()) - ({"StructuredOutput"} if is_structured else set())
    if unanswered or (result.stop_reason in ("tool_use", "pause_turn") and not is_structured):
        return ended("incomplete", "unanswered call")
    is_idle = result.num_turns == 0 or not (
        result.result or is_structured or tokens_of(result.usage).has_tokens
    )
    if is_idle and not (has_messages or turn.has_compacted):
        return ended("incomplete", "no model call")
    match result.subagent_stats:
        case {"killed": {"system": killed}} if count(killed):
            return ended("incomplete", "sub-agent stopped")
    return ended("succeeded")


def _for_traces(result: e.ClaudeResult, turn: ClaudeTurn) -> Iterator[Fact]:
    if turn.error == "max_output_tokens":
        yield facts.ReplyEnd(turn.error)
    elif result.stop_reason and (not result.is_error or result.stop_reason in _STOPS):
        yield facts.ReplyEnd(result.stop_reason)  # After an API error it is that of no real reply.
    stated = result.by_model if isinstance(result.by_model, dict) else {}
    for name, model in stated.items():
        if isinstance(model, e.ClaudeModelTokens) and text(model.provider) not in _NO_PROVIDER:
            yield facts.ModelProvider(model.provider, without_window(name))
