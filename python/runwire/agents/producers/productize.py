"""Productize, full and lean. A leg runs from `run.started`; each attempt's session is a turn."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, ClassVar

from msgspec import defstruct, field

from runwire.agents import facts
from runwire.agents.facts import Fact, LegEnd
from runwire.agents.figures import COMPACTIONS, DENIALS, DURATION, NOTHING, Usage, count
from runwire.agents.producers.acp_updates import (
    AcpTokens,
    AcpUpdate,
    AcpUpdateReader,
    failure,
    tokens,
)
from runwire.agents.producers.base import EventFields, Fields, Producer, Scalar, stated_counts, text


class ProductizeSettings(Fields):
    workspace_root: Any = None


class ProductizeRunStarted(EventFields):
    seq: Any = None
    payload: ProductizeSettings | list[Any] | Scalar = None


class ProductizeJobStarted(Fields):
    model: Any = None


class ProductizeOfJob(Fields):
    index: Scalar = None


class ProductizeSessionUpdate(ProductizeOfJob):
    update: AcpUpdate | Scalar = None


class ProductizeUsage(ProductizeOfJob):
    usage: AcpTokens | Scalar = None


class ProductizeSessionFailed(ProductizeUsage):
    error: Any = None


class ProductizeUsageAggregated(Fields):
    usage: AcpTokens | Scalar = None


class ProductizeCallStarted(ProductizeOfJob):
    tool_call_id: Any = None
    name: Any = None
    input: Any = None


class ProductizeCallUpdated(ProductizeOfJob):
    tool_call_id: Any = None
    state: Any = None
    input: Any = None


class ProductizeCallFailed(ProductizeOfJob):
    tool_call_id: Any = None
    error: Any = None


class ProductizeRetry(ProductizeOfJob):
    reason: Any = None


class ProductizeMishap(Fields):
    error: Any = None


class ProductizeEnded(Fields):
    duration_ms: Any = None


class ProductizeCompleted(ProductizeEnded):
    jobs_failed: int | float | None = None
    jobs_canceled: int | float | None = None


class ProductizeFailed(ProductizeEnded):
    error: Any = None


class ProductizeCrashed(ProductizeEnded):
    pass


class ProductizeCancelled(ProductizeEnded):
    pass


_PAYLOADS: dict[str, Any] = {
    "job.started": ProductizeJobStarted,
    "session.started": ProductizeOfJob,
    "session.update": ProductizeSessionUpdate,
    "session.completed": ProductizeUsage,
    "session.failed": ProductizeSessionFailed,
    "usage.updated": ProductizeUsage,
    "usage.aggregated": ProductizeUsageAggregated,
    "tool_call.started": ProductizeCallStarted,
    "tool_call.updated": ProductizeCallUpdated,
    "tool_call.failed": ProductizeCallFailed,
    "job.retry_scheduled": ProductizeRetry,
    "extension.failed": ProductizeMishap,
    "provider.call_failed": ProductizeMishap,
    "run.completed": ProductizeCompleted,
    "run.failed": ProductizeFailed,
    "run.crashed": ProductizeCrashed,
    "run.cancelled": ProductizeCancelled,
}


def _event(payload: Any) -> Any:
    member = ("payload", payload, field(default_factory=payload))
    return defstruct(payload.__name__, [member], bases=(EventFields,))


class ProductizeProducer(Producer):
    EVENTS: ClassVar = {"run.started": ProductizeRunStarted} | {
        k: _event(p) for k, p in _PAYLOADS.items()
    }
    NOT_REPORTED = DENIALS | COMPACTIONS

    def __init__(self) -> None:
        self._project: str | None = None
        self._reset()

    def _reset(self) -> None:
        self._updates = AcpUpdateReader()
        self._updates.project = self._project
        self._jobs: dict[Hashable, Usage] = {}
        self._of_jobs = self._of_run = NOTHING
        self._duration: object = None
        self._end: LegEnd | None = None

    def facts(self, event: Any) -> Iterable[Fact]:
        payload = event.payload
        if type(payload) is not ProductizeSessionUpdate:
            return _READERS[event.kind](self, event if event.kind == "run.started" else payload)
        update = payload.update
        # Most events are pieces of text, which figures do not need.
        if type(update) is AcpUpdate and (update.tool_call_id or self.detail):
            return self._updates.facts(update, payload.index, self.detail)
        return ()

    def _next_leg(self) -> Fact:
        self._reset()
        return facts.LegStart()

    def _run_started(self, event: ProductizeRunStarted) -> Iterator[Fact]:
        yield self._next_leg()
        if count(event.seq):
            yield facts.Identity(str(count(event.seq)))
        if project := text(getattr(event.payload, "workspace_root", None)):
            self._project = self._updates.project = project
            yield facts.RunContext(project=project)

    def _job_started(self, payload: ProductizeJobStarted) -> Iterator[Fact]:
        if self._end:
            yield self._next_leg()
        if text(payload.model):
            yield facts.RunContext(payload.model)

    def _session_started(self, payload: ProductizeOfJob) -> Iterator[Fact]:
        if self._end:
            yield self._next_leg()
        yield self._updates.begin_session(payload.index)

    def _session_completed(self, payload: ProductizeUsage) -> list[Fact]:
        total = self._set_usage(payload.index, tokens(payload.usage))
        return [*total, facts.TurnEnd(agent=payload.index)]

    def _session_failed(self, payload: ProductizeSessionFailed) -> list[Fact]:
        total = self._set_usage(payload.index, tokens(payload.usage))
        return [*total, facts.TurnEnd(text(payload.error), agent=payload.index)]

    def _usage_updated(self, payload: ProductizeUsage) -> list[Fact]:
        so_far = self._jobs.get(payload.index, NOTHING)
        return self._set_usage(payload.index, so_far + tokens(payload.usage))

    def _usage_aggregated(self, payload: ProductizeUsageAggregated) -> Iterator[Fact]:
        if (used := tokens(payload.usage)).stated:
            self._of_run = used
            yield self._total()

    def _call_started(self, payload: ProductizeCallStarted) -> Iterator[Fact]:
        call, job = payload.tool_call_id, payload.index
        if isinstance(call, str):
            yield from self._updates.started(call, payload.name, payload.input, job, self.detail)

    def _call_updated(self, payload: ProductizeCallUpdated) -> Iterator[Fact]:
        if isinstance(call := payload.tool_call_id, str):
            yield from self._updates.given_input(call, payload.input, payload.index)
            yield from self._updates.moved_on(call, payload.state, "", payload.index)

    def _call_failed(self, payload: ProductizeCallFailed) -> Iterator[Fact]:
        if isinstance(call := payload.tool_call_id, str):
            yield from self._updates.moved_on(call, "failed", text(payload.error), payload.index)

    def _retry(self, payload: ProductizeRetry) -> list[Fact]:
        said = text(payload.reason) or "a job is retried"
        return [facts.AgentWarning(said, is_retry=True, agent=payload.index)]

    def _mishap(self, payload: ProductizeMishap) -> list[Fact]:
        return [facts.AgentWarning(text(payload.error) or "an extension or a provider failed")]

    def _total(self) -> Fact:
        """The run's own total, where there is one, covers every job."""
        used = self._of_run if self._of_run.stated else self._of_jobs
        return facts.Total(used, others=stated_counts({DURATION: self._duration}))

    def _set_usage(self, job: Hashable, used: Usage) -> list[Fact]:
        if not used.stated:
            return []
        self._of_jobs = self._of_jobs - self._jobs.get(job, NOTHING) + used
        self._jobs[job] = used
        return [self._total()]

    def _ended(self, payload: ProductizeEnded) -> Iterator[Fact]:
        end = _ending(payload)
        # The daemon writes a second terminal event. That counts only if it takes back a success.
        if self._end and (self._end.outcome != "succeeded" or end.outcome == "succeeded"):
            return
        self._end = end
        if payload.duration_ms:
            self._duration = payload.duration_ms
            yield self._total()
        if isinstance(payload, ProductizeFailed) and end.outcome == "failed":
            yield facts.TurnEnd(text(payload.error))
        yield end


_READERS: dict[str, Callable[[ProductizeProducer, Any], Iterable[Fact]]] = {
    "run.started": ProductizeProducer._run_started,
    "job.started": ProductizeProducer._job_started,
    "session.started": ProductizeProducer._session_started,
    "session.completed": ProductizeProducer._session_completed,
    "session.failed": ProductizeProducer._session_failed,
    "usage.updated": ProductizeProducer._usage_updated,
    "usage.aggregated": ProductizeProducer._usage_aggregated,
    "tool_call.started": ProductizeProducer._call_started,
    "tool_call.updated": ProductizeProducer._call_updated,
    "tool_call.failed": ProductizeProducer._call_failed,
    "job.retry_scheduled": ProductizeProducer._retry,
    "extension.failed": ProductizeProducer._mishap,
    "provider.call_failed": ProductizeProducer._mishap,
    "run.completed": ProductizeProducer._ended,
    "run.failed": ProductizeProducer._ended,
    "run.crashed": ProductizeProducer._ended,
    "run.cancelled": ProductizeProducer._ended,
}


def _ending(payload: ProductizeEnded) -> LegEnd:
    match payload:
        case ProductizeCompleted() if payload.jobs_failed:
            return LegEnd("failed", "job failed")
        case ProductizeCompleted() if not payload.jobs_canceled:
            return LegEnd("succeeded")
        case ProductizeFailed():
            return failure(payload.error)
        case ProductizeCrashed():
            return LegEnd("failed", "crashed")
    return LegEnd("cancelled", "interrupted")
