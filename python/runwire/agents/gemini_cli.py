"""Gemini CLI."""

from collections.abc import Iterator

from runwire.agents import facts
from runwire.agents.facts import Fact, Interpreter, Totals
from runwire.events import gemini_cli as e


class Run(Interpreter):
    UNSAID = frozenset({"compactions"})

    def __init__(self) -> None:
        self._totals = Totals()
        self._tools: dict[str, str] = {}
        self._is_running = self._hit_turn_limit = False

    def facts(self, event: e.Event) -> Iterator[Fact]:
        match event:
            case e.InitEvent():
                self._note_lost_process()
                self._is_running, self._hit_turn_limit = True, False
                yield facts.turn_started()
            case e.MessageEvent(role="assistant"):
                yield facts.text(event.content)
            case e.ToolUseEvent():
                self._tools[event.tool_id] = event.tool_name
                yield facts.tool_call(event.tool_id, event.tool_name, event.parameters)
            case e.ToolResultEvent(error=error):
                tool = self._tools.pop(event.tool_id, "")
                if error and error.type == "policy_violation":
                    yield facts.denial(tool, event.tool_id)
                output = event.output or (error.message if error else "")
                yield facts.tool_result(event.tool_id, event.status == "error", output)
            case e.ErrorEvent():
                # The turn limit has no code, and `status: success` can follow it.
                self._hit_turn_limit |= event.message.startswith("Maximum session turns")
                yield facts.warning(event.message)
            case e.ResultEvent():
                yield from self._result(event)

    def finish(self) -> Iterator[Fact]:
        self._note_lost_process()
        if self._is_running and self._totals.figures:
            yield facts.usage(self._totals)

    def _note_lost_process(self) -> None:
        if self._is_running:
            self._totals = self._totals.marked(lower_bound=Totals.FIGURES)

    def _result(self, event: e.ResultEvent) -> Iterator[Fact]:
        self._is_running = False
        if stats := event.stats:  # Each process counts from zero.
            # Thinking is in the total alone, and a thrown error reports no duration.
            has_thinking = stats.total_tokens > stats.input_tokens + stats.output_tokens
            self._totals += Totals(
                stats.input_tokens,
                stats.cached,
                stats.output_tokens,
                None,
                stats.duration_ms or None,
            ).marked(lower_bound=["output_tokens"] if has_thinking else ())
            yield facts.usage(self._totals)

        error_type = event.error.type if event.error else None
        hit_turn_limit = self._hit_turn_limit or error_type == "FatalTurnLimitedError"
        if event.status == "success" and not hit_turn_limit:
            yield facts.turn_completed()
            yield facts.run_ended("succeeded")
            return
        yield facts.turn_failed(event.error.message if event.error else "the run did not finish")
        if error_type == "FatalCancellationError":
            yield facts.run_ended("cancelled")
        else:
            yield facts.run_ended("failed", "turn limit" if hit_turn_limit else None)
