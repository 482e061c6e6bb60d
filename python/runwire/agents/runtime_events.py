"""The common envelope, as its own producers write it and as `convert` does."""

from collections.abc import Iterator

from runwire.agents import facts, interpreter
from runwire.agents.facts import TOKENS, Fact, Interpreter, Outcome, Totals
from runwire.bindings import codec
from runwire.catalog import built_in_names
from runwire.events import runtime_events as e

CONVERTER = "runwire"
"""The `app` of converted events. Their `process.provider` is the catalog of the source."""


class Run(Interpreter):
    UNSAID = frozenset({"warnings", "compactions"})

    def __init__(self) -> None:
        self._unsaid = self.UNSAID
        self._totals = Totals()
        self._turns = self._counted_turns = 0
        self._last_turn: Outcome = "succeeded"
        self._was_stopped = False
        self._failed_calls: set[str] = set()

    def facts(self, event: e.Event) -> Iterator[Fact]:
        source = (event.app == CONVERTER and event.process and event.process.provider) or ""
        is_converted = source in built_in_names()
        if (is_converted or event.kind.startswith("runwire.")) and isinstance(
            event.payload, e.Record
        ):
            self._unsaid = interpreter(source).UNSAID if is_converted else frozenset()
            yield Fact(event.kind, codec.parse(codec.dump(event.payload)))
        else:
            yield from self._native(event)

    def finish(self) -> Iterator[Fact]:
        if 0 < self._counted_turns < self._turns:
            yield facts.usage(self._totals.marked(lower_bound=Totals.FIGURES))

    def time_of(self, event: e.Event, stamped: str | None) -> str | None:
        return None if getattr(event.payload, "time_source", None) else stamped

    def unsaid(self) -> frozenset[str]:
        return self._unsaid

    def _native(self, event: e.Event) -> Iterator[Fact]:
        """Go by the kind, and use the payload only where it follows its convention."""
        payload = event.payload
        match event:
            case e.SessionReadyEvent() | e.ProcessStartedEvent():
                self._was_stopped = False
                yield facts.run_started()
            case e.TurnStartedEvent():
                self._turns += 1
                self._last_turn, self._was_stopped = "incomplete", False
                yield facts.turn_started()
            case e.TurnCompletedEvent():
                if event.turn_id or self._last_turn == "incomplete":
                    was_cancelled = getattr(payload, "stop_reason", None) == "cancelled"
                    self._last_turn = "cancelled" if was_cancelled else "succeeded"
                yield from self._usage(getattr(payload, "usage", None))
            case e.TurnFailedEvent():
                was_interrupted = getattr(payload, "reason", None) == "interrupted"
                self._last_turn = "cancelled" if was_interrupted else "failed"
                yield from self._usage(getattr(payload, "usage", None))
            case e.AgentToolUseEvent():
                yield Fact(event.kind, {})
            case e.AgentToolResultEvent(payload=e.AgentToolResultPayload() as result):
                yield from self._failure(result, event.id)
            case e.AgentPermissionDeniedEvent():
                yield facts.denial("", None)
            case e.AgentPermissionResolvedEvent() if getattr(payload, "allowed", None) is False:
                yield facts.denial("", None)
            case e.InterruptRequestedEvent():
                self._was_stopped |= getattr(payload, "reason", None) != "turn_cancel"
            case e.ProcessExitedEvent():
                yield facts.run_ended(self._outcome(payload or e.ProcessExitedPayload()))

    def _failure(self, payload: e.AgentToolResultPayload, event_id: str) -> Iterator[Fact]:
        """Count a failed call once, though ACP can write several results for it."""
        nested = payload.tool_result
        result = nested or payload
        call = nested.id if nested else payload.tool_call_id or event_id
        if (result.is_error or result.status == "failed") and call not in self._failed_calls:
            self._failed_calls.add(call)
            yield facts.tool_result(call, True, "")

    def _usage(self, usage: object) -> Iterator[Fact]:
        if not isinstance(usage, e.Usage):
            return
        counts = {
            name: value
            for name, value in codec.members(usage).items()
            if type(value) in (int, float)
        }

        def count(*names: str) -> int | None:
            return next((int(counts[name]) for name in names if name in counts), None)

        fresh = count("InputTokens", "inputTokens")
        read = count("CacheReadTokens", "cachedReadTokens")
        cache = (read or 0) + (count("CacheCreationTokens", "cachedWriteTokens") or 0)
        whole = None if fresh is None else fresh + cache
        used = Totals(whole, read, count("OutputTokens", "outputTokens"), usage.cost_usd)
        # Providers differ on whether the cache counts are part of the input.
        self._totals += used.marked(estimated=["cost_usd", *(TOKENS[:1] if cache else ())])
        self._counted_turns += 1
        yield facts.usage(self._totals)

    def _outcome(self, exit: object) -> Outcome:
        if not isinstance(exit, e.ProcessExitedPayload):  # Whatever it says cannot be read.
            return "incomplete"
        is_broken = exit.outcome in ("disconnected", "malformed_stream", "failed")
        has_failed = exit.exit_code or exit.error or is_broken
        was_cut_short = self._was_stopped and (has_failed or self._last_turn != "succeeded")
        if was_cut_short or exit.outcome in ("canceled", "cancelled"):
            return "cancelled"
        return "failed" if has_failed else self._last_turn
