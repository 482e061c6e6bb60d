"""What a `Tracker` reports: the same few facts for every agent."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar

import msgspec

from runwire.agents.facts import Category, Outcome


@dataclass(slots=True)
class TrackedFact:
    """One thing that happened in a run."""

    kind: ClassVar[str]

    line: int
    """The line of its event. No later fact has an earlier one."""
    run_id: str | None
    subagent: str | None
    """The sub-agent or job, or None for the main agent."""
    time: datetime | None
    """None where the stream does not say."""

    def to_json(self) -> str:
        """Return one line of JSON with its `kind` and all its fields."""
        return msgspec.json.encode({"kind": self.kind, **msgspec.to_builtins(self)}).decode()


@dataclass(slots=True)
class StartFact(TrackedFact):
    """The run begins, or goes on after an end."""

    kind = "start"


@dataclass(slots=True)
class PromptFact(TrackedFact):
    """What the agent was asked."""

    kind = "prompt"
    text: str


@dataclass(slots=True)
class TextFact(TrackedFact):
    """What the model said or thought."""

    kind = "text"
    text: str
    is_reasoning: bool
    is_fragment: bool
    """It goes on from the text before it, with nothing between them."""


@dataclass(slots=True)
class CallFact(TrackedFact):
    """The model asks for a tool to be run."""

    kind = "call"
    id: str
    tool: str
    input: Any
    category: Category | None
    command: str | None
    paths: tuple[str, ...] | None


@dataclass(slots=True)
class CallDetailFact(TrackedFact):
    """One more thing that a call did, such as an edit that its script made."""

    kind = "call_detail"
    call_id: str
    category: Category | None
    command: str | None
    paths: tuple[str, ...] | None
    exit_code: int | None


@dataclass(slots=True)
class ResultFact(TrackedFact):
    """What came of a call."""

    kind = "result"
    call_id: str | None
    """None where the stream does not say which call it answers."""
    is_error: bool
    output: str
    exit_code: int | None


@dataclass(slots=True)
class DenialFact(TrackedFact):
    """A call was not permitted."""

    kind = "denial"
    call_id: str | None
    tool: str


@dataclass(slots=True)
class RequestFact(TrackedFact):
    """One call of a model. A later one with the same `id` has newer counts, and replaces it."""

    kind = "request"
    id: str
    model: str | None
    input_tokens: int | None
    """The whole input, cached tokens included. Each count is None if the stream lacks it."""
    cached_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None


@dataclass(slots=True)
class WarningFact(TrackedFact):
    """Something went wrong, and did not end the run."""

    kind = "warning"
    message: str


@dataclass(slots=True)
class CompactionFact(TrackedFact):
    """The conversation was shortened to fit the model's context."""

    kind = "compaction"


@dataclass(slots=True)
class EndFact(TrackedFact):
    """The agent has stopped. Where more work follows, so does another end."""

    kind = "end"
    outcome: Outcome
    reason: str | None
    answer: str | None
    """Its final answer, if it succeeded with one."""


@dataclass(slots=True)
class DamageFact(TrackedFact):
    """A line could not be read, and may have been an event."""

    kind = "damage"
    message: str
