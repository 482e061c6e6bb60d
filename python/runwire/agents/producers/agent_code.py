"""agent-code. A leg is one session."""

from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any, ClassVar

from runwire.agents import facts
from runwire.agents.facts import Fact, LegEnd
from runwire.agents.figures import INPUT, OUTPUT, Usage, count
from runwire.agents.producers.base import EventFields, Producer, text
from runwire.agents.producers.calls import describe
from runwire.agents.reasons import cause

_CANCELLED = LegEnd("cancelled", "interrupted")
# The exit code is 0 after each of these, so only the warning tells.
STOPS = {
    "Cancelled": _CANCELLED,
    "Agent stopped after": LegEnd("failed", "turn limit"),
    "Cost budget exhausted": LegEnd("failed", "budget"),
    "Token budget exhausted": LegEnd("failed", "budget"),
}
_CANCELLED_OUTPUTS = ("Operation cancelled", "(cancelled)")
FALLBACK = "Falling back from"
_VETO = "Blocked by pre-tool-use hook"


class AgentCodeSessionStart(EventFields):
    model: Any = None
    timestamp: Any = None
    cwd: Any = None


class AgentCodeInTurn(EventFields):
    turn: Any = None


class AgentCodeTextDelta(AgentCodeInTurn):
    content: Any = None


class AgentCodeThinking(AgentCodeInTurn):
    content: Any = None


class AgentCodeToolCall(AgentCodeInTurn):
    tool: Any = None
    input: Any = None


class AgentCodeToolResult(AgentCodeInTurn):
    tool: Any = None
    output: Any = None
    is_error: Any = None


class AgentCodeDenied(AgentCodeInTurn):
    tool: Any = None


class AgentCodeWarned(AgentCodeInTurn, kw_only=True):
    message: str


class AgentCodeError(AgentCodeInTurn):
    message: Any = None


class AgentCodeCompact(AgentCodeInTurn):
    freed_tokens: Any = None


class AgentCodeTurnComplete(AgentCodeInTurn):
    input_tokens: Any = None
    output_tokens: Any = None
    cost_usd: Any = None


class AgentCodeSessionEnd(EventFields):
    exit_code: int | float
    total_cost_usd: Any = None


class AgentCodeProducer(Producer):
    EVENTS: ClassVar = {
        "session_start": AgentCodeSessionStart,
        "turn_start": AgentCodeInTurn,
        "text_delta": AgentCodeTextDelta,
        "thinking": AgentCodeThinking,
        "tool_call": AgentCodeToolCall,
        "tool_result": AgentCodeToolResult,
        "permission_denied": AgentCodeDenied,
        "warning": AgentCodeWarned,
        "error": AgentCodeError,
        "compact": AgentCodeCompact,
        "turn_complete": AgentCodeTurnComplete,
        "session_end": AgentCodeSessionEnd,
    }
    TIME_FIELDS = (("timestamp",),)

    def __init__(self) -> None:
        self._calls = 0
        self._project: str | None = None
        self._reset()

    def _reset(self) -> None:
        self._turn: float = 0
        self._waiting: dict[str, deque[str]] = defaultdict(deque)
        """Calls have no id, so results take those of the same tool and turn in order."""
        self._unsure: set[str] = set()
        self._final: AgentCodeTurnComplete | None = None
        self._stop: LegEnd | None = None
        self._has_start = self._has_text = self._has_ended = self._has_fallen_back = False
        self._said: list[str] = []
        """The text since the last call or error. At the output limit it goes on in a new turn."""

    def facts(self, event: Any) -> Iterator[Fact]:
        if isinstance(event, AgentCodeSessionStart) or self._has_ended:
            self._reset()
            yield facts.LegStart()
        turn = count(event.turn) if isinstance(event, AgentCodeInTurn) else None
        if turn and turn > self._turn:  # Before 0.18 nothing else marks a new turn.
            if self._turn and not self._final:
                yield facts.TurnEnd()
            self._turn, self._final, self._has_text = turn, None, False
            self._waiting.clear()
            if self._stop not in STOPS.values():  # It was retried.
                self._stop = None
            if self._said:
                yield facts.Continuation()
            yield facts.TurnStart()
        match event:
            case AgentCodeSessionStart():
                self._has_start = True
                yield facts.Identity(text(event.timestamp))
                self._project = text(event.cwd) or None
                yield facts.RunContext(text(event.model) or None, self._project)
            case AgentCodeTextDelta():
                self._has_text = True
                self._said.append(text(event.content))
                if self._stop is _CANCELLED:
                    self._stop = None
                yield facts.Text(text(event.content), is_fragment=True)
            case AgentCodeThinking():
                yield facts.Text(text(event.content), is_reasoning=True, is_fragment=True)
            case AgentCodeToolCall():
                self._calls += 1
                self._said.clear()
                self._waiting[text(event.tool)].append(f"call_{self._calls}")
                call = facts.ToolCall(f"call_{self._calls}", text(event.tool), event.input)
                yield describe(call, self._project) if self.detail else call
            case AgentCodeDenied():
                yield self._denial(text(event.tool))
            case AgentCodeToolResult():
                yield from self._result(event)
            case AgentCodeWarned() | AgentCodeError():
                message = text(event.message)
                self._has_fallen_back |= message.startswith(FALLBACK)
                stops = (stop for start, stop in STOPS.items() if message.startswith(start))
                failure = LegEnd("failed", cause(message, default="API error"))
                if isinstance(event, AgentCodeError):
                    self._said.clear()
                self._stop = next(
                    stops, failure if isinstance(event, AgentCodeError) else self._stop
                )
                yield facts.AgentWarning(message, is_retry="retry" in message.lower())
            case AgentCodeCompact():
                yield facts.Compaction(count(event.freed_tokens))
            case AgentCodeTurnComplete():
                self._final = event
                yield facts.Answer("".join(self._said))
                self._said.clear()
                # It has the price of the configured model, whichever one has answered.
                yield facts.Total(self._usage(None if self._has_fallen_back else event.cost_usd))
                yield facts.TurnEnd(self._stop.reason if self._stop else None)
            case AgentCodeSessionEnd():
                self._has_ended = True
                yield facts.Total(self._usage(event.total_cost_usd))
                yield self._ending(event.exit_code)

    def times_of(self, events: list[Any], stamped: list[Any]) -> list[Any]:
        return [getattr(event, "timestamp", None) for event in events]

    def _result(self, event: AgentCodeToolResult) -> Iterator[Fact]:
        waiting, output = self._waiting[text(event.tool)], text(event.output)
        is_error = event.is_error is True
        if is_error and output.startswith(_VETO):
            # Vetoed calls are answered first, and nothing says which of several this was.
            if len(waiting) > 1:
                self._unsure.update(waiting)
            yield self._denial(text(event.tool))
        if is_error and output.strip() in _CANCELLED_OUTPUTS:  # An empty last turn follows.
            self._stop = _CANCELLED
        call = waiting.popleft() if waiting else None
        if call in self._unsure:
            yield facts.ToolResult(None, is_error, output, likely_id=call)
        else:
            yield facts.ToolResult(call, is_error, output)

    def _denial(self, tool: str) -> Fact:
        call = next(iter(self._waiting[tool]), None)
        return facts.Denial(tool, None if call in self._unsure else call)

    def _usage(self, cost: object) -> Usage:
        """A cost of 0 stands for an unknown price."""
        final = self._final
        if final is None:
            return Usage.of(cost=cost or None)
        used = Usage.of(input=final.input_tokens, output=final.output_tokens, cost=cost or None)
        # `turn_complete` covers the last model call only, and says nothing of the cache.
        return used.marked(lower_bound=INPUT | OUTPUT if self._turn > 1 else INPUT)

    def _ending(self, exit_code: float) -> LegEnd:
        if self._stop:
            return self._stop
        if exit_code:
            return LegEnd("failed", f"exit code {exit_code:g}")
        if not (self._has_start or self._turn):  # Only the lines before this one could tell.
            return facts.CUT_OFF
        if not self._final:
            return LegEnd("failed", "no final answer")
        return LegEnd("succeeded", needs_usage=not self._has_text)
