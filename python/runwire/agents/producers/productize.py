"""Productize, full and lean. A leg runs from `run.started`; each attempt's session is a turn."""

from collections.abc import Hashable, Iterable, Iterator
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


class ProductizeSessionStarted(ProductizeOfJob):
    pass


class ProductizeSessionUpdate(ProductizeOfJob):
    update: AcpUpdate | Scalar = None


class ProductizeSessionCompleted(ProductizeOfJob):
    usage: AcpTokens | Scalar = None


class ProductizeSessionFailed(ProductizeOfJob):
    usage: AcpTokens | Scalar = None
    error: Any = None


class ProductizeUsageUpdated(ProductizeOfJob):
    usage: AcpTokens | Scalar = None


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
    "session.started": ProductizeSessionStarted,
    "session.update": ProductizeSessionUpdate,
    "session.completed": ProductizeSessionCompleted,
    "session.failed": ProductizeSessionFailed,
    "usage.updated": ProductizeUsageUpdated,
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
        if event.kind != "session.update":
            return self._other_facts(event if event.kind == "run.started" else event.payload)
        payload = event.payload
        update = payload.update
        # Most events are pieces of text, which figures do not need.
        if type(update) is AcpUpdate and (update.tool_call_id or self.detail):
            return self._updates.facts(update, payload.index, self.detail)
        return ()

    def _other_facts(self, payload: Any) -> Iterator[Fact]:
        is_work = isinstance(payload, (ProductizeJobStarted, ProductizeSessionStarted))
        if isinstance(payload, ProductizeRunStarted) or (is_work and self._end):
            self._reset()
            yield facts.LegStart()
        match payload:
            case ProductizeRunStarted(payload=settings):
                if count(payload.seq):
                    yield facts.Identity(str(count(payload.seq)))
                if project := text(getattr(settings, "workspace_root", None)):
                    self._project = self._updates.project = project
                    yield facts.RunContext(project=project)
            case ProductizeJobStarted() if text(payload.model):
                yield facts.RunContext(payload.model)
            case ProductizeSessionStarted():
                yield self._updates.begin_session(payload.index)
            case ProductizeSessionCompleted() | ProductizeSessionFailed():
                yield from self._set_usage(payload.index, tokens(payload.usage))
                error = (
                    text(payload.error) if isinstance(payload, ProductizeSessionFailed) else None
                )
                yield facts.TurnEnd(error, agent=payload.index)
            case ProductizeUsageUpdated():
                so_far = self._jobs.get(payload.index, NOTHING)
                yield from self._set_usage(payload.index, so_far + tokens(payload.usage))
            case ProductizeUsageAggregated() if (used := tokens(payload.usage)).stated:
                self._of_run = used
                yield self._total()
            case ProductizeCallStarted(tool_call_id=str(call), index=job):
                yield from self._updates.started(
                    call, payload.name, payload.input, job, self.detail
                )
            case ProductizeCallUpdated(tool_call_id=str(call), index=job):
                yield from self._updates.given_input(call, payload.input, job)
                yield from self._updates.moved_on(call, payload.state, "", job)
            case ProductizeCallFailed(tool_call_id=str(call), index=job):
                yield from self._updates.moved_on(call, "failed", text(payload.error), job)
            case ProductizeRetry():
                said = text(payload.reason) or "a job is retried"
                yield facts.AgentWarning(said, is_retry=True, agent=payload.index)
            case ProductizeMishap():
                yield facts.AgentWarning(text(payload.error) or "an extension or a provider failed")
            case ProductizeEnded():
                yield from self._ended(payload)

    def _total(self) -> Fact:
        """The run's own total, where there is one, covers every job."""
        used = self._of_run if self._of_run.stated else self._of_jobs
        return facts.Total(used, others=stated_counts({DURATION: self._duration}))

    def _set_usage(self, job: Hashable, used: Usage) -> Iterator[Fact]:
        if used.stated:
            self._of_jobs = self._of_jobs - self._jobs.get(job, NOTHING) + used
            self._jobs[job] = used
            yield self._total()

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
