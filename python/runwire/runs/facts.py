"""What events mean, in words that every producer shares.

A run is made of legs: each is the work of one process, or of one prompt where the producer reports
on each. A leg begins with `Start`, and has finished only if its last word on that is an `End`.
"""

from collections.abc import Hashable
from typing import Any, Literal, TypeAlias

from msgspec import Struct

from runwire.runs.totals import NOTHING, Totals

Outcome: TypeAlias = Literal["succeeded", "failed", "cancelled", "incomplete"]


class Fact(Struct, frozen=True, kw_only=True):
    agent: Hashable = None
    """None for the main one. Each of several has its own turns and call ids."""


class Start(Fact, frozen=True):
    pass


class Identity(Fact, frozen=True):
    """Something that no other leg of the run has, so that every copy of this one shows itself."""

    key: Hashable


class End(Fact, frozen=True):
    outcome: Outcome
    reason: str | None = None
    """In our own words, for any outcome but success."""
    is_final: bool = True
    """False where only the end of the input shows that nothing follows."""
    needs_usage: bool = False
    """Nothing shows that the model was called, so this holds only if the leg used tokens."""


NO_MODEL_CALL = End("incomplete", "no model call")


class TurnStart(Fact, frozen=True):
    pass


class TurnEnd(Fact, frozen=True):
    error: str | None = None


class Text(Fact, frozen=True):
    content: str
    is_reasoning: bool = False


class ToolCall(Fact, frozen=True):
    id: str
    name: str
    input: Any


class ToolResult(Fact, frozen=True):
    id: str | None
    """None where the stream does not say which call it answers."""
    is_error: bool
    output: str


class Denial(Fact, frozen=True):
    tool: str
    call: str | None


class Problem(Fact, frozen=True):
    """A warning: something that went wrong, and did not end the run."""

    message: str


class Compaction(Fact, frozen=True):
    freed_tokens: float | None


class Usage(Fact, frozen=True):
    """What the leg has used so far. It replaces any earlier one of the leg."""

    own: Totals = NOTHING
    """What is known to be of this leg alone. A count here replaces that of the facts."""
    running: Totals = NOTHING
    """A counter that may go on from earlier legs, or from a run that this one was forked from."""
    growth: Totals = NOTHING
    """By how much this leg raised the counter. A lower bound, if so marked."""
    unsaid: frozenset[str] = frozenset()
    """Counts that this leg cannot show, though its format can."""
