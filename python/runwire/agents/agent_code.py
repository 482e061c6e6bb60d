"""agent-code."""

from collections import defaultdict, deque
from collections.abc import Iterator

from runwire.agents import facts
from runwire.agents.facts import Fact, Interpreter, Totals
from runwire.events import agent_code as e

# The exit code is 0 after each of these, so only the warning tells.
_STOPS = {
    "Cancelled": facts.run_ended("cancelled"),
    "Agent stopped after": facts.run_ended("failed", "turn limit"),
    "Cost budget exhausted": facts.run_ended("failed", "budget"),
    "Token budget exhausted": facts.run_ended("failed", "budget"),
}


class Run(Interpreter):
    def __init__(self) -> None:
        self._turn = 0
        self._calls = 0
        self._waiting: dict[tuple[str, int], deque[str]] = defaultdict(deque)
        """Calls have no id, so results take those of the same tool and turn in order."""
        self._final: e.TurnCompleteEvent | None = None
        self._stop: Fact | None = None

    def facts(self, event: e.Event) -> Iterator[Fact]:
        turn = getattr(event, "turn", 0)
        if turn > self._turn:  # Before 0.18 nothing else marks a new turn.
            if self._turn and not self._final:
                yield facts.turn_completed()
            self._turn = turn
            yield facts.turn_started()
        match event:
            case e.SessionStartEvent():
                self._turn, self._final, self._stop = 0, None, None
                yield facts.run_started()
            case e.TextDeltaEvent():
                yield facts.text(event.content)
            case e.ThinkingEvent():
                yield facts.reasoning(event.content)
            case e.ToolCallEvent():
                self._calls += 1
                self._waiting[event.tool, turn].append(f"call_{self._calls}")
                yield facts.tool_call(f"call_{self._calls}", event.tool, event.input)
            case e.PermissionDeniedEvent():
                yield facts.denial(event.tool, next(iter(self._waiting[event.tool, turn]), None))
            case e.ToolResultEvent():
                waiting = self._waiting[event.tool, turn]
                call = waiting.popleft() if waiting else ""
                yield facts.tool_result(call, event.is_error, event.output)
            case e.WarningEvent() | e.ErrorEvent():
                stops = (stop for start, stop in _STOPS.items() if event.message.startswith(start))
                self._stop = next(stops, self._stop)
                yield facts.warning(event.message)
            case e.CompactEvent():
                yield facts.compaction(event.freed_tokens)
            case e.TurnCompleteEvent():
                self._final = event
                yield facts.usage(self._totals(event.cost_usd).marked(lower_bound=["cost_usd"]))
                yield facts.turn_completed()
            case e.SessionEndEvent():
                yield facts.usage(self._totals(event.total_cost_usd))
                yield self._ending(event.exit_code)

    def time_of(self, event: e.Event, stamped: str | None) -> str | None:
        return event.timestamp if isinstance(event, e.SessionStartEvent) else None

    def _totals(self, cost: float) -> Totals:
        final = self._final
        if final is None:
            return Totals(cost_usd=cost).marked(estimated=["cost_usd"])
        # `turn_complete` covers the last model call only, and says nothing of the cache.
        partial = ["input_tokens", "output_tokens"] if final.turn > 1 else ["input_tokens"]
        has_no_price = not cost and final.input_tokens > 0
        return Totals(
            final.input_tokens, None, final.output_tokens, None if has_no_price else cost
        ).marked(estimated=["cost_usd"], lower_bound=partial)

    def _ending(self, exit_code: int) -> Fact:
        if exit_code:
            return facts.run_ended("failed", f"exit code {exit_code}")
        if self._final:
            return facts.run_ended("succeeded")
        return self._stop or facts.run_ended("failed", "no final answer")
