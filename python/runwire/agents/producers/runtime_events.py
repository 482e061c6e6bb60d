"""The common envelope. Its payloads are opaque, so each is read only where it follows the custom.

A converted stream comes here only if its origins were taken out: else those are read in its place.
"""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, get_args

from runwire.agents import facts
from runwire.agents.facts import Category, Fact, LegEnd, Outcome
from runwire.agents.figures import (
    COMPACTIONS,
    COUNTS,
    DURATION,
    INPUT,
    NOTHING,
    USAGE,
    WARNINGS,
    FigureSet,
    Usage,
    count,
    figures_named,
    names_of,
)
from runwire.agents.producers import CONVERTER, producer_of
from runwire.agents.producers.base import (
    TRACE,
    EventFields,
    Fields,
    Producer,
    Scalar,
    added,
    as_list,
    member,
    text,
    whole,
)
from runwire.agents.producers.calls import category_of_acp_kind, describe, exit_code_of
from runwire.agents.reasons import cause, restated
from runwire.input.formats import producer_names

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
    "runwire.call_detail",
)


class CommonProcess(Fields):
    provider: Any = None


class CommonEvent(EventFields):
    id: Any = None
    app: Any = None
    turn_id: Any = None
    process: CommonProcess | Scalar = None
    payload: Any = None


class RuntimeEventsProducer(Producer):
    EVENTS: ClassVar = dict.fromkeys(_READ, CommonEvent)

    def __init__(self) -> None:
        self._not_reported = WARNINGS | COMPACTIONS
        self._duration: float = 0
        """That of the whole run so far, as the converter states it."""
        self._reset()

    def _reset(self) -> None:
        self._used = self._stated = NOTHING
        self._duration_before = self._duration
        self._turns = self._counted_turns = 0
        self._last_turn = facts.NO_MODEL_CALL
        self._has_begun = self._has_ended = self._was_stopped = False
        self._calls: set[str] = set()
        self._latest_calls: dict[str, str] = {}
        """By its stated id, what each call goes by here."""
        self._open_calls: set[str] = set()
        self._failed_calls: set[str] = set()

    def facts(self, event: CommonEvent) -> Iterator[Fact]:
        payload: Mapping[str, Any] = event.payload if isinstance(event.payload, dict) else {}
        source = text(getattr(event.process, "provider", None)) if event.app == CONVERTER else ""
        if source in producer_names():
            self._not_reported = producer_of(source).NOT_REPORTED
        elif event.kind.startswith("runwire."):
            self._not_reported = 0
        is_start = event.kind in (*_STARTS, "turn.started")
        if is_start and (self._has_ended or not self._has_begun):
            self._reset()
            self._has_begun = True
            yield facts.LegStart(is_inferred=event.kind not in _STARTS)
            yield facts.Identity(text(event.id))
        elif event.kind in _STARTS and not self._turns:  # A copy may begin with either.
            yield facts.Identity(text(event.id))
        if is_start:
            self._was_stopped = False
        if event.kind.startswith("agent."):
            yield from self._of_agent(event, payload)
        else:
            yield from self._of_run(event, payload)

    def finish(self) -> Iterator[Fact]:
        yield self._total()

    def times_of(self, events: list[Any], stamped: list[Any]) -> list[Any]:
        """`convert` made up those that have a source, as its envelope needs a time."""
        sources = (member(getattr(event, "payload", None), "time_source") for event in events)
        return [None if source else time for source, time in zip(sources, stamped, strict=True)]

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
                yield self._total()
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
                yield self._total()
                yield from self._for_traces(payload)
            case "interrupt.requested":
                self._was_stopped |= payload.get("reason") != "turn_cancel"
            case "runwire.warning":
                yield facts.AgentWarning(text(payload.get("message")))
            case "runwire.call_detail" if call := self._latest_calls.get(text(payload.get("id"))):
                detail = facts.CallDetail(call, exit_code=exit_code_of(payload.get("exit_code")))
                detail.category, detail.command, detail.paths = _stated_content(payload)
                yield detail
            case "runwire.compaction":
                yield facts.Compaction(None)
            case "runwire.usage":
                input, cached, output, cost = map(payload.get, names_of(USAGE))
                self._stated = Usage.of(input, cached, output, cost).marked(
                    lower_bound=_figures_named(payload.get("lower_bound")),
                    estimated=_figures_named(payload.get("estimated")),
                )
                if payload.get("counts_are_partial") is True:
                    self._stated = self._stated.marked(lower_bound=COUNTS)
                request = payload.get("request")
                if member(request, "model") and member(request, "subagent") is None:
                    yield facts.RunContext(text(member(request, "model")))
                self._duration = count(payload.get("duration_ms")) or self._duration
                yield self._total()
            case "process.exited":
                self._has_ended = True
                yield self._total()
                yield self._ending(event.payload)

    def _of_agent(self, event: CommonEvent, payload: Mapping[str, Any]) -> Iterator[Fact]:
        # Most runtimes nest a call or a result. ACP ones write it flat, and often several times.
        nested = payload.get(event.kind.removeprefix("agent."))
        part = nested if isinstance(nested, dict) else payload
        id = text(part.get("id" if part is nested else "tool_call_id")) or text(event.id)
        call = f"{text(event.turn_id)} {id}"
        has_failed = part.get("is_error") is True or part.get("status") == "failed"
        status = part.get("status")
        has_completed = status == "completed" or (part is nested and status is None)
        if event.kind == "agent.delta":
            yield _delta(payload)
        elif event.kind == "agent.tool_use" and call not in self._calls:
            self._calls.add(call)
            self._open_calls.add(call)
            name = text(_first(part, "name", "tool", "kind"))
            asked = facts.ToolCall(call, name, _first(part, "input", "raw_input", "args"))
            if self.detail:
                self._latest_calls[id] = call
                if "category" in part:
                    asked.category, asked.command, asked.paths = _stated_content(part)
                else:
                    describe(asked, None, category=category_of_acp_kind(part.get("kind")))
            yield asked
        elif event.kind == "agent.tool_result":
            is_new_failure = has_failed and call not in self._failed_calls
            if is_new_failure or (has_completed and call in self._open_calls):
                self._open_calls.discard(call)
                if has_failed:
                    self._failed_calls.add(call)
                output = text(_first(part, "content_preview", "result"))
                result = facts.ToolResult(call, has_failed, output)
                if self.detail:
                    result.exit_code = exit_code_of(part.get("exit_code"))
                yield result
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
        fresh = _first(usage, "InputTokens", "inputTokens")
        used = Usage.of(
            input=None if fresh is None else added(fresh, cache),
            cached=read,
            output=_first(usage, "OutputTokens", "outputTokens"),
            cost=usage.get("CostUSD") or None,
            cache_write=whole(written),
        )
        # Providers differ on whether the cache counts are part of the input.
        self._used += used.marked(estimated=INPUT if cache else 0)
        if used.stated:
            self._counted_turns += 1

    def _for_traces(self, turn: Mapping[str, Any]) -> Iterator[Fact]:
        stop = text(turn.get("stop_reason") or member(turn.get("usage"), "StopReason"))
        if stop and self.detail is TRACE:
            yield facts.ReplyEnd(stop)

    def _total(self) -> Fact:
        total = facts.Total(not_reported=self._not_reported)
        if self._duration > self._duration_before:
            total.others = {DURATION: self._duration - self._duration_before}
        if self._stated.stated:
            total.running = self._stated
        else:
            lacks_turns = self._counted_turns < self._turns
            total.own = self._used.marked(lower_bound=USAGE if lacks_turns else 0)
        return total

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


def _stated_content(
    call: Mapping[str, Any],
) -> tuple[Category | None, str | None, tuple[str, ...] | None]:
    """Return the category, command and paths that `convert` gave a call."""
    category = call.get("category")
    return (
        category if category in get_args(Category) else None,
        text(call.get("command")) or None,
        tuple(filter(text, as_list(call.get("paths")))) or None,
    )


def _first(members: Mapping[str, Any], *names: str) -> object:
    return next((members[name] for name in names if name in members), None)


def _figures_named(names: object) -> FigureSet:
    return figures_named(map(text, as_list(names)))
