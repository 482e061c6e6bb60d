"""Gemini CLI. A leg is one process, and each counts from zero."""

from collections.abc import Iterator
from typing import Any, ClassVar

from msgspec.structs import asdict, replace

from runwire.agents import facts
from runwire.agents.facts import Fact, LegEnd, Total
from runwire.agents.figures import (
    CALLS,
    COMPACTIONS,
    DENIALS,
    DURATION,
    FAILURES,
    NOTHING,
    OUTPUT,
    TOKENS,
    Usage,
    count,
)
from runwire.agents.producers.base import (
    EventFields,
    Fields,
    Producer,
    Scalar,
    added,
    as_list,
    member,
    stated_counts,
    text,
    whole,
)
from runwire.agents.producers.calls import describe
from runwire.agents.producers.gemini_denials import of_missing_tool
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


class GeminiInit(EventFields):
    model: Any = None
    timestamp: Any = None


class GeminiMessage(EventFields):
    role: Any = None
    content: Any = None


class GeminiToolUse(EventFields):
    tool_id: Any = None
    tool_name: Any = None
    parameters: Any = None


class GeminiToolResult(EventFields):
    tool_id: Any = None
    status: Any = None
    output: Any = None
    error: GeminiFailure | Scalar = None


class GeminiError(EventFields):
    severity: Any = None
    message: Any = None


class GeminiResult(EventFields):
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


class GeminiDocument(EventFields):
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
    NOT_REPORTED = COMPACTIONS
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
                asked = facts.ToolCall(call, self._open[call], event.parameters)
                yield describe(asked, None) if self.detail else asked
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
        elif error.type == "tool_not_registered":
            yield of_missing_tool(tool, call)
        elif error.type == "stop_execution":
            self._stop = _HOOK
        output = text(event.output) or text(error.message)
        yield facts.ToolResult(call, event.status == "error", output)

    def _result(self, event: GeminiResult) -> Iterator[Fact]:
        stats = event.stats if isinstance(event.stats, GeminiStats) else GeminiStats()
        used = Usage.of(stats.input_tokens, stats.cached, stats.output_tokens)
        others = stated_counts({DURATION: stats.duration_ms or None})  # 0 after a thrown error.
        if (count(stats.tool_calls) or 0) > self._calls:  # Those of sub-agents have no events.
            others[CALLS] = count(stats.tool_calls)
            used = used.marked(lower_bound=FAILURES | DENIALS)
        stated = stats.models if isinstance(stats.models, dict) else {}
        by_model = {}
        for model, counts in (stated or {self._model: asdict(stats)}).items():
            input, cached, output, total = (whole(member(counts, name)) for name in _COUNTS)
            if model and input:
                thinking = max(0, total - input - output)
                by_model[model] = replace(Usage.of(input, cached, output), hidden_output=thinking)
        hidden_output = sum(share.hidden_output for share in by_model.values())
        used = replace(used, hidden_output=hidden_output, by_model=by_model)
        if whole(stats.total_tokens) > used.input + used.output + hidden_output:
            used = used.marked(lower_bound=OUTPUT)  # Thinking is in the total alone.
        yield from self._end(Total(used, others=others), event.error or event.status != "success")

    def _document(self, event: GeminiDocument) -> Iterator[Fact]:
        stats = (
            event.stats if isinstance(event.stats, GeminiDocumentStats) else GeminiDocumentStats()
        )
        models = stats.models if isinstance(stats.models, dict) else {}
        used = NOTHING
        for name, model in models.items():
            used += _tokens(getattr(model, "tokens", None)).of_model(name)
        tools = stats.tools if isinstance(stats.tools, GeminiTools) else GeminiTools()
        decisions = tools.total_decisions if isinstance(tools.total_decisions, dict) else {}
        counts = stated_counts(
            {CALLS: tools.total_calls, FAILURES: tools.total_fail, DENIALS: decisions.get("reject")}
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
        not_reported = sum(each for each in (CALLS, FAILURES, DENIALS) if counts.get(each) is None)
        yield from self._end(Total(used, others=counts, not_reported=not_reported), event.error)

    def _end(self, total: Total, failure: object) -> Iterator[Fact]:
        error = failure if isinstance(failure, GeminiFailure) else GeminiFailure(message=failure)
        end = _FATAL.get(text(error.type)) or self._stop
        if failure and not end:
            end = LegEnd("failed", cause(error.message, error.type))
        elif not end and self._open:
            end = LegEnd("incomplete", "unanswered call")
        elif not end and not self._has_answer:  # As when a hook stops the agent.
            end = _NO_ANSWER if self._calls or total.own.has_tokens else facts.NO_MODEL_CALL
        end = end or LegEnd("succeeded")
        self._has_ended = True
        # The replies that show a loop are cut off, and not counted.
        used = total.own.marked(lower_bound=TOKENS if end is _LOOP else 0)
        yield replace(total, own=used, has_list_price=True)
        yield facts.TurnEnd(end.reason and (text(error.message) or end.reason))
        yield end


def _stop(message: str, severity: object) -> LegEnd | None:
    stop = next((end for start, end in _STOPS.items() if message.startswith(start)), None)
    return stop or (LegEnd("failed", cause(message)) if severity == "error" else None)


def _tokens(tokens: object) -> Usage:
    if not isinstance(tokens, GeminiModelTokens):
        return NOTHING
    output = added(tokens.candidates, tokens.thoughts)
    return Usage.of(tokens.prompt, tokens.cached, output)
