"""Gemini CLI. A leg is one process, and each counts from zero."""

from collections.abc import Iterator
from typing import Any, ClassVar

import msgspec

from runwire.agents import facts
from runwire.agents.facts import NOTHING, TOKENS, Fact, LegEnd, Totals, count
from runwire.agents.producers.base import (
    Fields,
    Producer,
    Scalar,
    added,
    as_list,
    member,
    text,
    whole,
)
from runwire.agents.reasons import cause

_HOOK = LegEnd("failed", "hook")
_NO_ANSWER = LegEnd("incomplete", "no answer")
_LOOP = LegEnd("failed", "loop")
_TURN_LIMIT = LegEnd("failed", "turn limit")
# These stops have no code, and `status: success` follows them.
_STOPS = {
    "Loop detected": _LOOP,
    "Maximum session turns": _TURN_LIMIT,
    "Agent execution stopped": _HOOK,
    "Agent execution blocked": _HOOK,
}
_COUNTS = ("input_tokens", "cached", "output_tokens", "total_tokens")
_FATAL = {
    "FatalTurnLimitedError": _TURN_LIMIT,
    "FatalCancellationError": LegEnd("cancelled", "interrupted"),
    "FatalAuthenticationError": LegEnd("failed", "authentication"),
}


class GeminiFailure(Fields):
    type: Any = None
    message: Any = None


class GeminiStats(Fields):
    total_tokens: Any = None
    input_tokens: Any = None
    cached: Any = None
    output_tokens: Any = None
    duration_ms: Any = None
    tool_calls: Any = None
    models: Any = None


class GeminiInit(Fields):
    model: Any = None
    timestamp: Any = None


class GeminiMessage(Fields):
    role: Any = None
    content: Any = None


class GeminiToolUse(Fields):
    tool_id: Any = None
    tool_name: Any = None
    parameters: Any = None


class GeminiToolResult(Fields):
    tool_id: Any = None
    status: Any = None
    output: Any = None
    error: GeminiFailure | Scalar = None


class GeminiError(Fields):
    severity: Any = None
    message: Any = None


class GeminiResult(Fields):
    status: str
    error: GeminiFailure | Scalar = None
    stats: GeminiStats | Scalar = None


class GeminiModelTokens(Fields):
    prompt: Any = None
    cached: Any = None
    candidates: Any = None
    thoughts: Any = None


class GeminiModel(Fields):
    tokens: GeminiModelTokens | Scalar = None


class GeminiTools(Fields, rename="camel"):
    total_calls: Any = None
    total_fail: Any = None
    total_decisions: Any = None


class GeminiDocumentStats(Fields):
    models: dict[str, GeminiModel | Scalar] | Scalar = None
    tools: GeminiTools | Scalar = None


class GeminiDocument(Fields):
    response: Any = None
    error: GeminiFailure | Scalar = None
    warnings: Any = None
    stats: GeminiDocumentStats | Scalar = None


class GeminiCliProducer(Producer):
    EVENTS: ClassVar = {
        "init": GeminiInit,
        "message": GeminiMessage,
        "tool_use": GeminiToolUse,
        "tool_result": GeminiToolResult,
        "error": GeminiError,
        "result": GeminiResult,
        "document": GeminiDocument,
    }
    NOT_REPORTED = frozenset({"compactions"})
    PROVIDER = "gcp.gemini"

    def __init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        self._model: str | None = None
        self._calls = 0
        self._open: dict[str, str] = {}
        self._stop: LegEnd | None = None
        self._has_answer = self._has_ended = False

    def facts(self, event: Any) -> Iterator[Fact]:
        if isinstance(event, (GeminiInit, GeminiDocument)) or (
            self._has_ended and not isinstance(event, GeminiError)
        ):
            self._reset()
            yield facts.LegStart()
        match event:
            case GeminiInit():
                yield facts.Identity(text(event.timestamp))
                # With `auto`, a router picks the model for each request.
                self._model = None if text(event.model).startswith("auto") else text(event.model)
                yield facts.RunContext(self._model or None)
                yield facts.TurnStart()
            case GeminiMessage(role="assistant"):
                if text(event.content).strip():
                    self._has_answer = True
                    if self._stop is _HOOK:  # A hook can also send the agent back to work.
                        self._stop = None
                yield facts.Text(text(event.content), is_fragment=True)
            case GeminiMessage(role="user"):
                yield facts.Prompt(text(event.content))
            case GeminiToolUse() if (call := text(event.tool_id)) not in self._open:
                self._open[call], self._has_answer = text(event.tool_name), False
                self._calls += 1
                yield facts.ToolCall(call, self._open[call], event.parameters)
            case GeminiToolResult():
                yield from self._tool_result(event)
            case GeminiError():
                self._stop = self._stop or _stop(text(event.message), event.severity)
                yield facts.AgentWarning(text(event.message))
            case GeminiResult():
                yield from self._result(event)
            case GeminiDocument():
                yield from self._document(event)

    def _tool_result(self, event: GeminiToolResult) -> Iterator[Fact]:
        call = text(event.tool_id)
        tool = self._open.pop(call, "")
        error = event.error if isinstance(event.error, GeminiFailure) else GeminiFailure()
        self._has_answer = False
        if error.type == "policy_violation":
            yield facts.Denial(tool, call)
        elif error.type == "stop_execution":
            self._stop = _HOOK
        output = text(event.output) or text(error.message)
        yield facts.ToolResult(call, event.status == "error", output)

    def _result(self, event: GeminiResult) -> Iterator[Fact]:
        stats = event.stats if isinstance(event.stats, GeminiStats) else GeminiStats()
        used = Totals.of(
            input_tokens=stats.input_tokens,
            cached_tokens=stats.cached,
            output_tokens=stats.output_tokens,
        ).unless_zero()
        input, _, output = used.tokens
        if (count(stats.total_tokens) or 0) > input + output:  # Thinking is in the total alone.
            used = used.marked(lower_bound=["output_tokens"])
        if (count(stats.tool_calls) or 0) > self._calls:  # Those of sub-agents have no events.
            hidden = ("tool_failures", "denials")
            used += Totals.of(tool_calls=stats.tool_calls).marked(lower_bound=hidden)
        used += Totals.of(duration_ms=stats.duration_ms or None)  # It is 0 after a thrown error.
        by_model = stats.models if isinstance(stats.models, dict) else {}
        for model, counts in (by_model or {self._model: msgspec.structs.asdict(stats)}).items():
            input, cached, output, total = (whole(member(counts, name)) for name in _COUNTS)
            if model and input:
                yield facts.ModelTotal(None, model, input, cached, max(output, total - input))
                share = Totals.of(input_tokens=input, cached_tokens=cached, output_tokens=output)
                used += Totals(by_model={model: share})
        yield from self._end(used, event.error or event.status != "success")

    def _document(self, event: GeminiDocument) -> Iterator[Fact]:
        stats = (
            event.stats if isinstance(event.stats, GeminiDocumentStats) else GeminiDocumentStats()
        )
        models = stats.models if isinstance(stats.models, dict) else {}
        used = NOTHING
        for name, model in models.items():
            share = _tokens(getattr(model, "tokens", None))
            used += share.of_model(name)
            input, cached, output = map(int, share.tokens)
            if input:
                yield facts.ModelTotal(None, name, input, cached, output)
        tools = stats.tools if isinstance(stats.tools, GeminiTools) else GeminiTools()
        decisions = tools.total_decisions if isinstance(tools.total_decisions, dict) else {}
        counts = Totals.of(
            tool_calls=tools.total_calls,
            tool_failures=tools.total_fail,
            denials=decisions.get("reject"),
        )
        yield facts.TurnStart()
        for warning in map(text, as_list(event.warnings)):
            self._stop = self._stop or _stop(warning, "warning")
            yield facts.AgentWarning(warning)
        self._has_answer = bool(text(event.response).strip())
        if self._has_answer:
            yield facts.Text(event.response)
        if not self._has_answer and not event.error:
            self._stop = self._stop or _NO_ANSWER
        not_reported = frozenset(["tool_calls", "tool_failures", "denials"] - counts.figures.keys())
        yield from self._end(used.unless_zero() + counts, event.error, not_reported)

    def _end(
        self, used: Totals, failure: object, not_reported: frozenset[str] = frozenset()
    ) -> Iterator[Fact]:
        error = failure if isinstance(failure, GeminiFailure) else GeminiFailure(message=failure)
        end = _FATAL.get(text(error.type)) or self._stop
        if failure and not end:
            end = LegEnd("failed", cause(error.message, error.type))
        elif not end and self._open:
            end = LegEnd("incomplete", "unanswered call")
        elif not end and not self._has_answer:  # As when a hook stops the agent.
            end = _NO_ANSWER if self._calls or any(used.tokens) else facts.NO_MODEL_CALL
        end = end or LegEnd("succeeded")
        self._has_ended = True
        # The replies that show a loop are cut off, and not counted.
        yield facts.Usage(
            used.marked(lower_bound=TOKENS if end is _LOOP else ()), not_reported=not_reported
        )
        yield facts.TurnEnd(end.reason and (text(error.message) or end.reason))
        yield end


def _stop(message: str, severity: object) -> LegEnd | None:
    stop = next((end for start, end in _STOPS.items() if message.startswith(start)), None)
    return stop or (LegEnd("failed", cause(message)) if severity == "error" else None)


def _tokens(tokens: object) -> Totals:
    if not isinstance(tokens, GeminiModelTokens):
        return NOTHING
    output = added(tokens.candidates, tokens.thoughts)
    return Totals.of(input_tokens=tokens.prompt, cached_tokens=tokens.cached, output_tokens=output)
