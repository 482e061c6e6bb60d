"""The span tree of a run, which the page, the live view and traces all render.

An agent has steps in order. A call that started sub-agents holds them:

    Agent
      Words (prompt)
      Reply            one request to the model
      Words (text)
      Call
        Agent
          ...
      Notice (retry)
"""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Literal, TypeAlias

from msgspec import Struct, field

from runwire.agents.facts import FileEdit, Request
from runwire.agents.moments import JITTER
from runwire.agents.reading.call_content import CallContent

Status: TypeAlias = Literal["open", "succeeded", "failed", "denied"]
NoticeKind: TypeAlias = Literal["warning", "retry", "compaction", "denial", "failure"]


class Span(Struct, kw_only=True, eq=False, gc=False):
    """Something that happened in a run, with when it did and the line that it began on."""

    start: datetime | None = None
    end: datetime | None = None
    first: int = 0
    last: int = 0
    """Where it began and ended in the order of all the run's facts. Times can be missing."""
    path: str = ""
    line: int = 0

    @property
    def duration_ms(self) -> float | None:
        if not (self.start and self.end) or self.start - self.end > JITTER:
            return None
        return max(0, (self.end - self.start).total_seconds() * 1000)

    @property
    def has_failed(self) -> bool:
        return False


class Words(Span):
    """A prompt, or what the model said or thought."""

    role: Literal["prompt", "text", "reasoning"]
    parts: list[str]
    may_go_on: bool = False

    @property
    def text(self) -> str:
        return "".join(self.parts)


class Reply(Span):
    """One request to the model. What it said and called follows as further steps."""

    request: Request | None = None
    """None where the stream shows only that the model spoke."""
    model: str | None = None
    cost: float | None = None
    provider: str | None = None
    finish: str | None = None
    """Why the model stopped. Both are in the producer's words, where it states them."""


class Notice(Span):
    """Something that went wrong, or a compaction."""

    kind: NoticeKind
    text: str

    @property
    def has_failed(self) -> bool:
        return self.kind in ("failure", "denial")


class Call(Span):
    """A tool call with its result."""

    id: str
    name: str
    arguments: object = None
    content: CallContent = field(default_factory=partial(CallContent, None))
    gist: str = ""
    edits: tuple[FileEdit, ...] = ()
    has_detail: bool = False
    """Its edits are those that were made, and not those that were asked for."""
    status: Status = "open"
    is_answered: bool = False
    is_unsure: bool = False
    """Its result may be that of another call of the same tool, made with it."""
    output: str = ""
    agents: "list[Agent]" = []

    @property
    def has_failed(self) -> bool:
        return self.status in ("failed", "denied")


class Agent(Span):
    """The main agent, a sub-agent or a job."""

    name: str = ""
    depth: int = 0
    steps: list[Span] = []
    is_job: bool = False
    has_error: bool = False

    @property
    def has_failed(self) -> bool:
        return self.has_error

    def walk(self) -> "Iterator[tuple[Agent, Span]]":
        """Yield every span below this one, each with its agent, in the order of a transcript."""
        for step in self.steps:
            yield self, step
            if isinstance(step, Agent):
                yield from step.walk()
            elif isinstance(step, Call):
                for agent in step.agents:
                    yield self, agent
                    yield from agent.walk()


class Tree(Struct):
    """The spans of one run."""

    root: Agent
    times: dict[int, datetime] = {}
    """Of the facts that have one, by their place in the order."""
    provider: str | None = None
    """Who serves the main agent, where that is stated."""
    wrong_times: set[datetime] = set()
    """Those that the stream states, and that are left out as they run backwards."""

    @property
    def has_times(self) -> bool:
        """One time alone says when a run was, and nothing about its steps."""
        first = next(iter(self.times.values()), None)
        return any(time != first for time in self.times.values())
