"""The flat lines of `productize exec`."""

from collections.abc import Iterator

from runwire.agents import facts
from runwire.agents.acp_updates import Updates, tokens
from runwire.agents.facts import Fact, Interpreter, Totals
from runwire.events import productize_exec as e


class Run(Interpreter):
    UNSAID = frozenset({"denials", "warnings", "compactions"})

    def __init__(self) -> None:
        self._updates = Updates()
        self._totals = Totals()
        self._has_failed = False

    def facts(self, event: e.Event) -> Iterator[Fact]:
        match event:
            case e.RunStartedEvent():
                self._has_failed = False
                yield facts.run_started()
            case e.SessionAttachedEvent():
                yield facts.turn_started()
            case e.SessionUpdateEvent():
                if (used := tokens(event.usage)).figures:
                    self._totals += used
                    yield facts.usage(self._totals)
                yield from self._updates.facts(event.update, None)
            case e.RunSucceededEvent():
                yield facts.turn_completed()
                yield facts.run_ended("succeeded")
            case e.RunFailedEvent() if not self._has_failed:  # The command's own error repeats it.
                self._has_failed = True
                yield facts.turn_failed(event.error)
                yield facts.run_ended("cancelled" if event.status == "canceled" else "failed")
