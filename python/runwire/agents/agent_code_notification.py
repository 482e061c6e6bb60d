"""The Notification hook of agent-code."""

from collections.abc import Iterator

from runwire.agents import facts
from runwire.agents.facts import Fact, Interpreter
from runwire.events import agent_code_notification as e


class Run(Interpreter):
    UNSAID = frozenset({"tool_calls", "tool_failures", "denials", "compactions"})

    def facts(self, event: e.Event) -> Iterator[Fact]:
        if not isinstance(event, e.UnknownEvent):
            yield facts.warning(event.message)
