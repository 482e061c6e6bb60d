"""Productize, full and lean. Each attempt's session is a turn, in the lane of its job."""

from collections.abc import Iterator

from runwire.agents import facts
from runwire.agents.acp_updates import Updates, tokens
from runwire.agents.facts import Fact, Interpreter, Totals
from runwire.events import productize as e


class Run(Interpreter):
    UNSAID = frozenset({"denials", "compactions"})

    def __init__(self) -> None:
        self._updates = Updates()
        self._earlier = Totals()
        """Of the turns before the latest resume."""
        self._jobs: dict[int | None, Totals] = {}
        self._is_running = False

    def facts(self, event: e.Event) -> Iterator[Fact]:
        match payload := event.payload:
            case e.RunStartedPayload():
                self._earlier, self._jobs, self._is_running = self._totals(), {}, True
                yield facts.run_started()
            case e.SessionStartedPayload():
                yield facts.turn_started(payload.index)
            case e.SessionUpdatePayload():
                yield from self._updates.facts(payload.update, payload.index)
            case e.SessionCompletedPayload():
                yield from self._set_usage(payload.index, tokens(payload.usage))
                yield facts.turn_completed(payload.index)
            case e.SessionFailedPayload():
                yield from self._set_usage(payload.index, tokens(payload.usage))
                yield facts.turn_failed(payload.error or "", payload.index)
            case e.UsageUpdatedPayload():
                so_far = self._jobs.get(payload.index, Totals())
                yield from self._set_usage(payload.index, so_far + tokens(payload.usage))
            case e.UsageAggregatedPayload():
                yield from self._set_usage(None, tokens(payload.usage))
            case e.ToolCallStartedPayload(tool_call_id=call, index=job):
                yield from self._updates.started(call, payload.name, payload.input, job)
            case e.ToolCallUpdatedPayload(tool_call_id=call, index=job):
                yield from self._updates.moved_on(call, payload.state, "", job)
            case e.ToolCallFailedPayload(tool_call_id=call, index=job):
                yield from self._updates.moved_on(call, "failed", payload.error or "", job)
            case e.JobRetryScheduledPayload():
                yield facts.warning(payload.reason or event.kind, payload.index)
            case e.ExtensionFailedPayload() | e.ProviderCallFailedPayload():
                yield facts.warning(payload.error or event.kind)
            case e.RunCompletedPayload():
                yield from self._end(payload.duration_ms, facts.run_ended("succeeded"))
            case e.RunFailedPayload():
                yield from self._end(payload.duration_ms, facts.run_ended("failed"))
            case e.RunCrashedPayload():
                yield from self._end(payload.duration_ms, facts.run_ended("failed", "crashed"))
            case e.RunCancelledPayload():
                yield from self._end(payload.duration_ms, facts.run_ended("cancelled"))

    def finish(self) -> Iterator[Fact]:
        if self._is_running and self._totals().figures:
            yield facts.usage(self._totals().marked(lower_bound=Totals.FIGURES))

    def _totals(self) -> Totals:
        # The key None holds the run's own total, which covers every job.
        jobs = [self._jobs[None]] if None in self._jobs else self._jobs.values()
        return sum(jobs, self._earlier)

    def _set_usage(self, job: int | None, used: Totals) -> Iterator[Fact]:
        if used.figures:
            self._jobs[job] = used
            yield facts.usage(self._totals())

    def _end(self, duration_ms: int | None, ending: Fact) -> Iterator[Fact]:
        self._is_running = False
        if duration_ms:
            self._earlier += Totals(duration_ms=duration_ms)
            yield facts.usage(self._totals())
        yield ending
