"""The common envelope. Its payloads are opaque, so each is read only where it follows the custom.

A converted stream comes here only if its origins were taken out: else those are read in its place.
"""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, get_args

from runwire.agents import facts
from runwire.agents.facts import NOTHING, USAGE, Fact, LegEnd, Outcome, Totals
from runwire.agents.producers import CONVERTER, producer_of
from runwire.agents.producers.base import (
    TRACE,
    Fields,
    Producer,
    Scalar,
    added,
    member,
    text,
    whole,
)
from runwire.agents.reasons import cause, restated
from runwire.catalog import built_in_names

_CANCELLED = LegEnd("cancelled", "interrupted")
_UNFINISHED = LegEnd("incomplete", "unfinished turn")
_STOP_REASONS = {
    "cancelled": _CANCELLED,
    "refusal": LegEnd("failed", "refusal"),
    "max_turn_requests": LegEnd("failed", "turn limit"),
    "turn_limit": LegEnd("failed", "turn limit"),
    "error": LegEnd("failed", "error"),
    "max_tokens": LegEnd("incomplete", "output limit"),
}
_STARTS = ("session.ready", "process.started")
_READ = (
    *(*_STARTS, "process.exited", "interrupt.requested"),
    *("turn.started", "turn.completed", "turn.failed"),
    *("agent.delta", "agent.tool_use", "agent.tool_result"),
    *("agent.permission_denied", "agent.permission_resolved"),
    *("runwire.usage", "runwire.warning", "runwire.compaction", "runwire.passthrough"),
)


class CommonProcess(Fields):
    provider: Any = None


class CommonEvent(Fields):
    kind: str
    id: Any = None
    app: Any = None
    turn_id: Any = None
    process: CommonProcess | Scalar = None
    payload: Any = None


class RuntimeEventsProducer(Producer):
    EVENTS: ClassVar = dict.fromkeys(_READ, CommonEvent)

    def __init__(self) -> None:
        self._not_reported = frozenset({"warnings", "compactions"})
        self._reset()

    def _reset(self) -> None:
        self._used = self._stated = NOTHING
        self._turns = self._counted_turns = self._written = 0
        self._last_turn = facts.NO_MODEL_CALL
        self._has_begun = self._has_ended = self._was_stopped = False
        self._calls: set[str] = set()
        self._open_calls: set[str] = set()
        self._failed_calls: set[str] = set()

    def facts(self, event: CommonEvent) -> Iterator[Fact]:
        payload: Mapping[str, Any] = event.payload if isinstance(event.payload, dict) else {}
        source = text(getattr(event.process, "provider", None)) if event.app == CONVERTER else ""
        if source in built_in_names():
            self._not_reported = producer_of(source).NOT_REPORTED
        elif event.kind.startswith("runwire."):
            self._not_reported = frozenset()
        is_start = event.kind in (*_STARTS, "turn.started")
        if is_start and (self._has_ended or not self._has_begun):
            self._reset()
            self._has_begun = True
            yield facts.LegStart()
            yield facts.Identity(text(event.id))
        if is_start:
            self._was_stopped = False
        if event.kind.startswith("agent."):
            yield from self._of_agent(event, payload)
        else:
            yield from self._of_run(event, payload)

    def finish(self) -> Iterator[Fact]:
        yield self._usage()

    def time_of(self, event: CommonEvent, stamped: Any) -> Any:
        return (
            None if isinstance(event.payload, dict) and "time_source" in event.payload else stamped
        )

    def _of_run(self, event: CommonEvent, payload: Mapping[str, Any]) -> Iterator[Fact]:
        match event.kind:
            case "turn.started":
                self._turns += 1
                self._last_turn = _UNFINISHED
                yield facts.TurnStart()
            case "turn.completed":
                if event.turn_id or self._last_turn is _UNFINISHED:
                    self._last_turn = _STOP_REASONS.get(
                        text(payload.get("stop_reason")), LegEnd("succeeded")
                    )
                self._count(payload.get("usage"))
                yield from self._for_traces(payload)
                if said := text(payload.get("text")):
                    yield facts.Answer(said)
            case "turn.failed":
                yield facts.TurnEnd(text(payload.get("error")))
                was_interrupted = payload.get("reason") == "interrupted"
                self._last_turn = (
                    _CANCELLED if was_interrupted else LegEnd("failed", cause(payload.get("error")))
                )
                self._count(payload.get("usage"))
                yield from self._for_traces(payload)
            case "interrupt.requested":
                self._was_stopped |= payload.get("reason") != "turn_cancel"
            case "runwire.warning":
                yield facts.AgentWarning(text(payload.get("message")))
            case "runwire.compaction":
                yield facts.Compaction(None)
            case "runwire.usage":
                figures = Totals.of(**{name: payload.get(name) for name in (*USAGE, "duration_ms")})
                marks = {mark: _names(payload.get(mark)) for mark in ("estimated", "lower_bound")}
                self._stated = figures.marked(**marks)
            case "process.exited":
                self._has_ended = True
                yield self._usage()
                yield self._ending(event.payload)

    def _of_agent(self, event: CommonEvent, payload: Mapping[str, Any]) -> Iterator[Fact]:
        # Most runtimes nest a call or a result. ACP ones write it flat, and often several times.
        nested = payload.get(event.kind.removeprefix("agent."))
        part = nested if isinstance(nested, dict) else payload
        call = text(part.get("id" if part is nested else "tool_call_id")) or text(event.id)
        call = f"{text(event.turn_id)} {call}"
        has_failed = part.get("is_error") is True or part.get("status") == "failed"
        status = part.get("status")
        has_completed = status == "completed" or (part is nested and status is None)
        if event.kind == "agent.delta":
            yield _delta(payload)
        elif event.kind == "agent.tool_use" and call not in self._calls:
            self._calls.add(call)
            self._open_calls.add(call)
            name = text(_first(part, "name", "tool", "kind"))
            yield facts.ToolCall(call, name, _first(part, "input", "raw_input", "args"))
        elif event.kind == "agent.tool_result":
            is_new_failure = has_failed and call not in self._failed_calls
            if is_new_failure or (has_completed and call in self._open_calls):
                self._open_calls.discard(call)
                if has_failed:
                    self._failed_calls.add(call)
                output = text(_first(part, "content_preview", "result"))
                yield facts.ToolResult(call, has_failed, output)
        elif event.kind == "agent.permission_denied" or (
            event.kind == "agent.permission_resolved" and payload.get("allowed") is False
        ):
            yield facts.Denial(text(payload.get("action")), None)

    def _count(self, usage: object) -> None:
        if not isinstance(usage, dict):
            return
        read = _first(usage, "CacheReadTokens", "cachedReadTokens")
        written = _first(usage, "CacheCreationTokens", "cachedWriteTokens")
        cache = added(read, written)
        self._written += whole(written)
        fresh = _first(usage, "InputTokens", "inputTokens")
        used = Totals.of(
            input_tokens=None if fresh is None else added(fresh, cache),
            cached_tokens=read,
            output_tokens=_first(usage, "OutputTokens", "outputTokens"),
        ).unless_zero() + Totals.of(cost_usd=usage.get("CostUSD") or None)
        # Providers differ on whether the cache counts are part of the input.
        self._used += used.marked(estimated=["cost_usd", *(["input_tokens"] if cache else [])])
        if used.figures:
            self._counted_turns += 1

    def _for_traces(self, turn: Mapping[str, Any]) -> Iterator[Fact]:
        if self.detail is TRACE:
            if stop := text(turn.get("stop_reason") or member(turn.get("usage"), "StopReason")):
                yield facts.ReplyEnd(stop)
            yield facts.CacheWrites(self._written, int(self._used.tokens[0]))

    def _usage(self) -> Fact:
        used = self._used.marked(lower_bound=USAGE if self._counted_turns < self._turns else ())
        if not self._stated.figures:
            return facts.Usage(used, not_reported=self._not_reported)
        return facts.Usage(running=self._stated, not_reported=self._not_reported)

    def _ending(self, exit: object) -> LegEnd:
        exit = {} if exit is None else exit
        if not isinstance(exit, dict) or type(exit.get("exit_code", 0)) not in (int, float):
            return LegEnd("incomplete", "damaged event")
        outcome: Any = exit.get("outcome")
        reason = text(exit.get("reason"))
        if outcome in get_args(Outcome):  # The converter's own.
            return LegEnd(outcome, None if outcome == "succeeded" else restated(reason))
        is_broken = outcome in ("disconnected", "malformed_stream")
        has_failed = exit.get("exit_code") or exit.get("error") or is_broken
        was_cut_short = self._was_stopped and (has_failed or self._last_turn.outcome != "succeeded")
        if was_cut_short or outcome == "canceled":
            return _CANCELLED
        if has_failed and self._last_turn.outcome != "failed":
            return LegEnd("failed", cause(exit.get("error"), default="exit status"))
        return self._last_turn


def _delta(payload: Mapping[str, Any]) -> Fact:
    thinking, phase = payload.get("thinking"), text(payload.get("phase"))
    said = text(payload.get("content")) or text(member(thinking, "Thinking"))
    return facts.Text(said, bool(thinking) or phase == "thought", is_fragment=True, reply=phase)


def _first(members: Mapping[str, Any], *names: str) -> object:
    return next((members[name] for name in names if name in members), None)


def _names(value: object) -> list[str]:
    return list(map(text, value)) if isinstance(value, list) else []
