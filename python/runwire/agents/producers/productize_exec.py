"""The flat lines of `productize exec`. A leg runs from `run.started`."""

from collections.abc import Iterator
from typing import Any, ClassVar

from runwire.agents import facts
from runwire.agents.facts import Fact, LegEnd
from runwire.agents.figures import COMPACTIONS, DENIALS, NOTHING, WARNINGS
from runwire.agents.producers.acp_updates import (
    AcpTokens,
    AcpUpdate,
    AcpUpdateReader,
    failure,
    tokens,
)
from runwire.agents.producers.base import EventFields, Producer, Scalar, text


class ExecStarted(EventFields):
    time: Any = None


class ExecAttached(EventFields):
    pass


class ExecSessionUpdate(EventFields):
    update: AcpUpdate | Scalar = None
    usage: AcpTokens | Scalar = None


class ExecSucceeded(EventFields):
    output: Any = None


class ExecFailed(EventFields):
    status: Any = None
    error: Any = None


class ProductizeExecProducer(Producer):
    EVENTS: ClassVar = {
        "run.started": ExecStarted,
        "session.attached": ExecAttached,
        "session.update": ExecSessionUpdate,
        "run.succeeded": ExecSucceeded,
        "run.failed": ExecFailed,
    }
    NOT_REPORTED = DENIALS | WARNINGS | COMPACTIONS

    def __init__(self) -> None:
        self._updates = AcpUpdateReader()
        self._used = NOTHING
        self._end: LegEnd | None = None

    def facts(self, event: Any) -> Iterator[Fact]:
        if isinstance(event, ExecStarted) or (
            self._end and isinstance(event, (ExecAttached, ExecSessionUpdate))
        ):
            self._used, self._end = NOTHING, None
            yield facts.LegStart()
        match event:
            case ExecStarted():
                yield facts.Identity(text(event.time))
            case ExecAttached():
                yield self._updates.begin_session(None)
            case ExecSessionUpdate():
                if (used := tokens(event.usage)).stated:
                    self._used += used
                    yield facts.Total(self._used)
                if isinstance(event.update, AcpUpdate):
                    yield from self._updates.facts(event.update, None, self.detail)
            case ExecSucceeded() if not self._end:
                self._end = LegEnd("succeeded")
                if text(event.output):
                    yield facts.Answer(event.output)
                yield facts.TurnEnd()
                yield self._end
            # The command's own error repeats the run's.
            case ExecFailed() if not self._end or self._end.outcome == "succeeded":
                stated = {
                    "canceled": LegEnd("cancelled", "interrupted"),
                    "crashed": LegEnd("failed", "crashed"),
                }
                self._end = stated.get(text(event.status)) or failure(event.error)
                yield facts.TurnEnd(text(event.error))
                yield self._end
