"""The Notification hook of agent-code. It never says how a run ended."""

from collections.abc import Iterator
from typing import Any, ClassVar

from runwire.agents import facts
from runwire.agents.figures import COUNTS, WARNINGS
from runwire.agents.producers.base import EventFields, Producer, text


class AgentCodeNotification(EventFields):
    message: Any = None


class AgentCodeNotificationProducer(Producer):
    EVENTS: ClassVar = dict.fromkeys(
        ("context_full", "budget_warning", "budget_limit", "permission_request"),
        AgentCodeNotification,
    )
    NOT_REPORTED = COUNTS & ~WARNINGS

    def facts(self, event: AgentCodeNotification) -> Iterator[facts.Fact]:
        yield facts.AgentWarning(text(event.message))
