"""What events mean, in words that every producer shares.

A run is made of legs: each is the work of one process, or of one prompt where the producer reports
on each. A leg begins with `LegStart`, and has finished only once a `LegEnd` follows that.
A Codex turn that runs one command comes to:

    thread.started    LegStart
    turn.started      TurnStart
    item.started      ToolCall
    item.completed    ToolResult
    turn.completed    Identity, Usage, TurnEnd, LegEnd

Usage is stated as `Totals`: figures that know whether they are estimates or lower bounds.
"""

import re
from collections.abc import Hashable, Iterable
from functools import cache, lru_cache
from operator import ge
from typing import Any, Literal, TypeAlias

from msgspec import Struct

Outcome: TypeAlias = Literal["succeeded", "failed", "cancelled", "incomplete"]

TOKENS = ("input_tokens", "cached_tokens", "output_tokens")
USAGE = (*TOKENS, "cost_usd")
COUNTS = ("tool_calls", "tool_failures", "denials", "warnings", "compactions")
FIGURES = (*USAGE, "duration_ms", *COUNTS)
CACHE_WRITES = "cache_write_tokens"
"""No figure of a summary. Only the share of one model has it, to be priced by."""

_LARGEST = 10**18
_NUMERAL = re.compile(r"[0-9]+(\.[0-9]+)?")


class Totals(Struct, frozen=True, gc=False):
    """Some figures, and which of them are estimates or lower bounds."""

    figures: dict[str, float] = {}
    """By a name in `FIGURES`, and never changed. What the stream does not say is left out."""
    estimated: frozenset[str] = frozenset()
    lower_bound: frozenset[str] = frozenset()
    by_model: "dict[str, Totals] | None" = None
    """As much of the usage as is known to be of a model. One without a name is under ""."""

    @classmethod
    def of(cls, **stated: object) -> "Totals":
        """Keep the values that are counts. Any other but None makes its figure a lower bound."""
        figures, faulty = {}, []
        for name, value in stated.items():
            if (number := count(value)) is not None:
                figures[name] = number
            elif value is not None:
                faulty.append(name)
        return cls(figures, lower_bound=marks(*faulty))

    def __add__(self, other: "Totals") -> "Totals":
        if self.figures and other.figures:
            figures = {**self.figures}
            for name, value in other.figures.items():
                figures[name] = figures.get(name, 0) + value
        else:
            figures = self.figures or other.figures
        return Totals(
            figures,
            _joined(self.estimated, other.estimated),
            _joined(self.lower_bound, other.lower_bound),
            _added_by_model(self.by_model, other.by_model) if other.by_model else self.by_model,
        )

    def __sub__(self, other: "Totals") -> "Totals":
        if not other.figures:
            return self
        figures = {n: max(0, value - other.figures.get(n, 0)) for n, value in self.figures.items()}
        by_model = self.by_model
        if by_model and (taken := other.by_model):
            by_model = {name: own - taken.get(name, NOTHING) for name, own in by_model.items()}
        return Totals(figures, self.estimated, self.lower_bound, by_model)

    def of_model(self, model: str | None, cache_writes: int = 0) -> "Totals":
        """Return the same usage, as that of one model."""
        if not (self.figures and (model or cache_writes)):
            return self
        share = Totals({**self.figures, CACHE_WRITES: cache_writes})
        return Totals(self.figures, self.estimated, self.lower_bound, {model or "": share})

    def marked(self, *, estimated: Iterable[str] = (), lower_bound: Iterable[str] = ()) -> "Totals":
        return Totals(
            self.figures,
            _joined(self.estimated, frozenset(estimated)) if estimated else self.estimated,
            _joined(self.lower_bound, frozenset(lower_bound)) if lower_bound else self.lower_bound,
            self.by_model,
        )

    @property
    def tokens(self) -> tuple[float, ...]:
        get = self.figures.get
        return get("input_tokens", 0), get("cached_tokens", 0), get("output_tokens", 0)

    def covers(self, other: "Totals") -> bool:
        """Tell whether no token count is below the other's."""
        return all(map(ge, self.tokens, other.tokens))

    def unless_zero(self) -> "Totals":
        """No model call uses no tokens at all, so zeros throughout stand for "no count"."""
        return self if any(self.tokens) else NOTHING


NOTHING = Totals()


def _added_by_model(some: dict[str, Totals] | None, more: dict[str, Totals]) -> dict[str, Totals]:
    if not some:
        return more
    return some | {name: some.get(name, NOTHING) + share for name, share in more.items()}


@cache
def marks(*names: str) -> frozenset[str]:
    """Return a shared set of figures: even an empty one takes 200 bytes, and runs keep several."""
    return frozenset(names)


@cache
def _joined(some: frozenset[str], more: frozenset[str]) -> frozenset[str]:
    return some | more


def count(value: object) -> float | None:
    """Return a value as a number that can be added up, or None if it is negative or no number."""
    if type(value) is int:
        return value if 0 <= value < _LARGEST else None
    if value is None:
        return None
    if isinstance(value, str) and _NUMERAL.fullmatch(value):  # Protobuf's JSON quotes integers.
        value = float(value)
    if isinstance(value, bool) or not isinstance(value, (int, float)) or not 0 <= value < _LARGEST:
        return None
    return int(value) if value == int(value) else value


class Fact(Struct, frozen=True, kw_only=True, gc=False):
    """One thing that an event means."""

    agent: Hashable = None
    """The job, where a run is made of several. Each has its own turns and call ids."""
    at: Any = None
    """When it happened, in RFC 3339, if that is not the time of its event."""


class LegStart(Fact, frozen=True):
    """Work begins, or begins again after an end."""


class Identity(Fact, frozen=True):
    """Something that no other leg of the run has, so that every copy of this one shows itself."""

    key: Hashable


class LegEnd(Fact, frozen=True):
    """Work has stopped, with this outcome."""

    outcome: Outcome
    reason: str | None = None
    """In our own words, for any outcome but success."""
    is_final: bool = True
    """False where only the end of the input shows that nothing follows."""
    needs_usage: bool = False
    """Nothing shows that the model was called, so this holds only if the leg used tokens."""


def ended(outcome: Outcome, reason: str | None = None) -> LegEnd:
    """Return an end that holds unless more work follows."""
    return LegEnd(outcome, reason, is_final=False)


NO_MODEL_CALL = LegEnd("incomplete", "no model call")


class TurnStart(Fact, frozen=True):
    """The agent takes up a turn, as its producer counts them."""


class TurnEnd(Fact, frozen=True):
    """The turn is over. It failed if there is an error."""

    error: str | None = None


class Prompt(Fact, frozen=True):
    """What the agent was asked."""

    content: str


class Text(Fact, frozen=True):
    """What the model said or thought."""

    content: str
    is_reasoning: bool = False
    is_fragment: bool = False
    """It goes on from the text before it, with nothing between them."""
    reply: Hashable = None
    """What it is part of, where nothing else shows that one reply has followed another."""


class Continuation(Fact, frozen=True):
    """The output limit cut a reply short, and the next text goes on from it."""

    reply: Hashable = None
    """The one that was cut, as its `Text` names it."""


class Answer(Fact, frozen=True):
    """The final answer so far, where that is not simply the last text."""

    content: str


class ToolCall(Fact, frozen=True):
    """The model asks for a tool to be run."""

    id: str
    name: str
    input: Any


class ToolResult(Fact, frozen=True):
    """What came of a call."""

    id: str | None
    """None where the stream does not say which call it answers."""
    is_error: bool
    output: str
    tool: str | None = None
    """A better name for the tool than its call had."""
    is_timed: bool = True
    likely_id: str = ""
    """Without an id, the first of the calls that it can answer."""


class FileEdit(Struct, frozen=True):
    """A change to a file: as its text before and after, or as a diff."""

    path: str
    old: str = ""
    new: str = ""
    diff: str | None = None


class CallDetail(Fact, frozen=True):
    """What another event tells of a call."""

    id: str
    gist: str = ""
    edits: tuple[FileEdit, ...] = ()
    times: tuple[Any, Any] | None = None
    """When it really began and ended."""


class Spawn(Fact, frozen=True):
    """A sub-agent, by what `Producer.agent_of` gives for it, and the call that started it."""

    subagent: str
    call: str | None
    name: str = ""


class Denial(Fact, frozen=True):
    """A call was not permitted."""

    tool: str
    call: str | None


class AgentWarning(Fact, frozen=True):
    """A warning: something that went wrong, and did not end the run."""

    message: str
    is_retry: bool = False


class Compaction(Fact, frozen=True):
    """The conversation was shortened to fit the model's context."""

    freed_tokens: float | None


class RunContext(Fact, frozen=True):
    """The model that the run uses, or the folder that it works in."""

    model: str | None = None
    project: str | None = None


class Terms(Struct, frozen=True, array_like=True, cache_hash=True, gc=False):
    """How a request was served, in the words of its log. Each of these can change its price."""

    provider: str = ""
    speed: str = ""
    service_tier: str = ""
    inference_geo: str = ""


@lru_cache(maxsize=256)
def shared(terms: Terms) -> Terms:
    """Return one object for equal terms, as each request is kept to the end."""
    return terms


class Request(Fact, frozen=True):
    """One call of a model. Another with its id is a later state of it, or a copy."""

    id: Hashable
    model: str | None
    input: int
    """The whole input, with what was read from the cache or written to it."""
    cached: int
    output: int
    cache_write: int = 0
    cache_write_1h: int = 0
    """The part of `cache_write` that is kept for an hour, which costs more."""
    searches: int = 0
    cost: float | None = None
    """As the producer states it."""
    is_lower_bound: bool = False
    """Its output may be an early snapshot, or a count is faulty."""
    is_timed: bool = True
    """False where its time is that of its start."""
    terms: Terms | None = None
    stated_id: str | None = None
    """The id in the log, where `id` needs more than that to be unique."""


class ModelTotal(Request, frozen=True):
    """Requests of a leg to one model, where nothing states their cost. It only prices."""

    is_one_request: bool = False
    """Its size then decides its tier."""


class ReplyEnd(Fact, frozen=True):
    """Why the model stopped, in the producer's word. Only traces show it."""

    reason: str
    request: Hashable = None
    """None for the agent's latest reply, unless that has had input or an end since."""


class ModelProvider(Fact, frozen=True):
    """Who serves the agent's requests from here on, or those to one model. Only traces show it."""

    name: str
    model: str | None = None


class CacheWrites(Fact, frozen=True):
    """The part of a `Usage`'s input that was written to the cache. Only traces show it."""

    tokens: int
    input: int


class MissingFigures(Fact, frozen=True):
    """Something is missing from some figures, unless a file has this `Identity`."""

    figures: tuple[str, ...]
    unless: str | None = None
    end: LegEnd | None = None
    """What then becomes of a run that would have succeeded."""


class Replay(Fact, frozen=True):
    """The file may repeat requests of this `Identity`, which only that one's file can show."""

    of: str


class Copy(Fact, frozen=True):
    """Stands for a reply that was copied here from another session."""


class Usage(Fact, frozen=True):
    """What the leg has used so far. It replaces any earlier one of the leg."""

    own: Totals = NOTHING
    """What is known to be of this leg alone. A count here replaces that of the facts."""
    running: Totals = NOTHING
    """A counter that may go on from earlier legs, or from a run that this one was forked from."""
    growth: Totals = NOTHING
    """By how much this leg raised the counter. A lower bound, if so marked."""
    not_reported: frozenset[str] = frozenset()
    """Counts that this leg cannot show, though its format can."""
