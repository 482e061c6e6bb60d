"""Productize, full and lean. A leg runs from `run.started`; each attempt's session is a turn."""

from collections.abc import Hashable, Iterable, Iterator
from functools import partial
from operator import is_not
from typing import Any, ClassVar

from msgspec import defstruct, field

from runwire.agents import facts
from runwire.agents.facts import NOTHING, End, Fact, Totals, count
from runwire.agents.producers.acp_updates import Tokens, Update, Updates, failure, tokens
from runwire.agents.producers.base import Fields, Producer, Scalar, text


class RunStarted(Fields):
    seq: Any = None


class JobStarted(Fields):
    model: Any = None


class OfJob(Fields):
    index: Scalar = None


class SessionStarted(OfJob):
    pass


class SessionUpdate(OfJob):
    update: Update | Scalar = None


class SessionCompleted(OfJob):
    usage: Tokens | Scalar = None


class SessionFailed(OfJob):
    usage: Tokens | Scalar = None
    error: Any = None


class UsageUpdated(OfJob):
    usage: Tokens | Scalar = None


class UsageAggregated(Fields):
    usage: Tokens | Scalar = None


class CallStarted(OfJob):
    tool_call_id: Any = None
    name: Any = None
    input: Any = None


class CallUpdated(OfJob):
    tool_call_id: Any = None
    state: Any = None


class CallFailed(OfJob):
    tool_call_id: Any = None
    error: Any = None


class Retry(OfJob):
    reason: Any = None


class Mishap(Fields):
    error: Any = None


class Ended(Fields):
    duration_ms: Any = None


class Completed(Ended):
    jobs_failed: int | float | None = None
    jobs_canceled: int | float | None = None


class Failed(Ended):
    error: Any = None


class Crashed(Ended):
    pass


class Cancelled(Ended):
    pass


_PAYLOADS: dict[str, Any] = {
    "job.started": JobStarted,
    "session.started": SessionStarted,
    "session.update": SessionUpdate,
    "session.completed": SessionCompleted,
    "session.failed": SessionFailed,
    "usage.updated": UsageUpdated,
    "usage.aggregated": UsageAggregated,
    "tool_call.started": CallStarted,
    "tool_call.updated": CallUpdated,
    "tool_call.failed": CallFailed,
    "job.retry_scheduled": Retry,
    "extension.failed": Mishap,
    "provider.call_failed": Mishap,
    "run.completed": Completed,
    "run.failed": Failed,
    "run.crashed": Crashed,
    "run.cancelled": Cancelled,
}


def _event(payload: Any) -> Any:
    member = ("payload", payload, field(default_factory=payload))
    return defstruct(payload.__name__, [member], bases=(Fields,))


class Reader(Producer):
    EVENTS: ClassVar = {"run.started": RunStarted} | {k: _event(p) for k, p in _PAYLOADS.items()}
    FIGURES_NEED: ClassVar = {
        "session.update": (("payload", "update", "tool_call_id"), partial(is_not, None))
    }
    UNSAID = frozenset({"denials", "compactions"})

    def __init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        self._updates = Updates()
        self._jobs: dict[Hashable, Totals] = {}
        self._of_jobs = self._of_run = self._duration = NOTHING
        self._end: End | None = None

    def facts(self, event: Any) -> Iterable[Fact]:
        payload = getattr(event, "payload", event)
        if type(payload) is SessionUpdate and type(payload.update) is Update:  # As most are.
            return self._updates.facts(payload.update, payload.index, self.detail)
        return self._other_facts(payload)

    def _other_facts(self, payload: Any) -> Iterator[Fact]:
        is_work = isinstance(payload, (JobStarted, SessionStarted))
        if isinstance(payload, RunStarted) or (is_work and self._end):
            self._reset()
            yield facts.Start()
        match payload:
            case RunStarted() if count(payload.seq):
                yield facts.Identity(payload.seq)
            case JobStarted() if text(payload.model):
                yield facts.Context(payload.model)
            case SessionStarted():
                yield self._updates.begin_session(payload.index)
            case SessionCompleted() | SessionFailed():
                yield from self._set_usage(payload.index, tokens(payload.usage))
                error = text(payload.error) if isinstance(payload, SessionFailed) else None
                yield facts.TurnEnd(error, agent=payload.index)
            case UsageUpdated():
                so_far = self._jobs.get(payload.index, NOTHING)
                yield from self._set_usage(payload.index, so_far + tokens(payload.usage))
            case UsageAggregated() if (used := tokens(payload.usage)).figures:
                self._of_run = used
                yield self._usage()
            case CallStarted(tool_call_id=str(call), index=job):
                yield from self._updates.started(call, payload.name, payload.input, job)
            case CallUpdated(tool_call_id=str(call), index=job):
                yield from self._updates.moved_on(call, payload.state, "", job)
            case CallFailed(tool_call_id=str(call), index=job):
                yield from self._updates.moved_on(call, "failed", text(payload.error), job)
            case Retry():
                said = text(payload.reason) or "a job is retried"
                yield facts.Problem(said, is_retry=True, agent=payload.index)
            case Mishap():
                yield facts.Problem(text(payload.error) or "an extension or a provider failed")
            case Ended():
                yield from self._ended(payload)

    def _usage(self) -> Fact:
        """The run's own total, where there is one, covers every job."""
        return facts.Usage(
            (self._of_run if self._of_run.figures else self._of_jobs) + self._duration
        )

    def _set_usage(self, job: Hashable, used: Totals) -> Iterator[Fact]:
        if used.figures:
            self._of_jobs = self._of_jobs - self._jobs.get(job, NOTHING) + used
            self._jobs[job] = used
            yield self._usage()

    def _ended(self, payload: Ended) -> Iterator[Fact]:
        end = _ending(payload)
        # The daemon writes a second terminal event. That counts only if it takes back a success.
        if self._end and (self._end.outcome != "succeeded" or end.outcome == "succeeded"):
            return
        self._end = end
        if payload.duration_ms:
            self._duration = Totals.of(duration_ms=payload.duration_ms)
            yield self._usage()
        if isinstance(payload, Failed) and end.outcome == "failed":
            yield facts.TurnEnd(text(payload.error))
        yield end


def _ending(payload: Ended) -> End:
    match payload:
        case Completed() if payload.jobs_failed:
            return End("failed", "job failed")
        case Completed() if not payload.jobs_canceled:
            return End("succeeded")
        case Failed():
            return failure(payload.error)
        case Crashed():
            return End("failed", "crashed")
    return End("cancelled", "interrupted")
