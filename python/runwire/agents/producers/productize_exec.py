"""The flat lines of `productize exec`. A leg runs from `run.started`."""

from collections.abc import Iterator
from typing import Any, ClassVar

from runwire.agents import facts
from runwire.agents.facts import NOTHING, End, Fact
from runwire.agents.producers.acp_updates import Tokens, Update, Updates, failure, tokens
from runwire.agents.producers.base import Fields, Producer, Scalar, text


class Started(Fields):
    time: Any = None


class Attached(Fields):
    pass


class SessionUpdate(Fields):
    update: Update | Scalar = None
    usage: Tokens | Scalar = None


class Succeeded(Fields):
    output: Any = None


class Failed(Fields):
    status: Any = None
    error: Any = None


class Reader(Producer):
    EVENTS: ClassVar = {
        "run.started": Started,
        "session.attached": Attached,
        "session.update": SessionUpdate,
        "run.succeeded": Succeeded,
        "run.failed": Failed,
    }
    UNSAID = frozenset({"denials", "warnings", "compactions"})

    def __init__(self) -> None:
        self._updates = Updates()
        self._used = NOTHING
        self._end: End | None = None

    def facts(self, event: Any) -> Iterator[Fact]:
        if isinstance(event, Started) or (
            self._end and isinstance(event, (Attached, SessionUpdate))
        ):
            self._used, self._end = NOTHING, None
            yield facts.Start()
        match event:
            case Started():
                yield facts.Identity(text(event.time))
            case Attached():
                yield self._updates.begin_session(None)
            case SessionUpdate():
                if (used := tokens(event.usage)).figures:
                    self._used += used
                    yield facts.Usage(self._used)
                if isinstance(event.update, Update):
                    yield from self._updates.facts(event.update, None, self.detail)
            case Succeeded() if not self._end:
                self._end = End("succeeded")
                yield from [facts.Answer(event.output)] if text(event.output) else ()
                yield facts.TurnEnd()
                yield self._end
            # The command's own error repeats the run's.
            case Failed() if not self._end or self._end.outcome == "succeeded":
                stated = {
                    "canceled": End("cancelled", "interrupted"),
                    "crashed": End("failed", "crashed"),
                }
                self._end = stated.get(text(event.status)) or failure(event.error)
                yield facts.TurnEnd(text(event.error))
                yield self._end
