"""The Notification hook of agent-code. It never says how a run ended."""

from collections.abc import Iterator
from typing import Any, ClassVar

from runwire.agents import facts
from runwire.agents.producers.base import Fields, Producer, text


class Notification(Fields):
    message: Any = None


class Reader(Producer):
    EVENTS: ClassVar = dict.fromkeys(
        ("context_full", "budget_warning", "budget_limit", "permission_request"), Notification
    )
    UNSAID = frozenset({"tool_calls", "tool_failures", "denials", "compactions"})

    def facts(self, event: Notification) -> Iterator[facts.Fact]:
        yield facts.Problem(text(event.message))
