"""The state of one agent while its part of a span tree is being built."""

from datetime import datetime

from runwire.agents.trace.disorder import wrong_times
from runwire.agents.trace.spans import Agent, Call, Reply, Span, Words


class Speaker:
    """An agent, with what is going on in it."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.since = agent.start
        self.reply: Reply | None = None
        self.provider: str | None = None
        self.has_input = False
        """Whether anything came in after the reply began."""
        self.open: dict[str, Call] = {}
        self.said: int | None = 0
        """The hash of its last text. None for one that came in fragments."""
        self.times: list[datetime] = []
        """Those of its facts, in order."""

    @property
    def last_step(self) -> Span | None:
        return self.agent.steps[-1] if self.agent.steps else None

    def give_up_calls(self) -> None:
        """A call without a result lasted as long as its agent was heard."""
        for call in self.open.values():
            call.last = self.agent.last
        self.open.clear()

    def forget_wrong_times(self) -> set[datetime]:
        """Take the times that run backwards from its spans, and return them."""
        if self.times == sorted(self.times):
            return set()
        steps = self.agent.steps
        prompts = (step for step in steps if type(step) is Words and step.role == "prompt")
        typed = {step.start for step in prompts if step.start}
        if wrong := wrong_times(list(dict.fromkeys(self.times)), typed):
            for span in (self.agent, *steps):
                span.start = None if span.start in wrong else span.start
                span.end = None if span.end in wrong else span.end
        return wrong
