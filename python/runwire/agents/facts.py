"""What events mean, in words that every producer shares.

A run is made of legs: each is the work of one process, or of one prompt where the producer reports
on each. A leg begins with `LegStart`, and has finished only once a `LegEnd` follows that.
A Codex turn that runs one command comes to:

    thread.started    LegStart
    turn.started      TurnStart
    item.started      ToolCall
    item.completed    ToolResult
    turn.completed    Identity, Total, TurnEnd, LegEnd

Usage is stated by a `Request` for each call of a model, or by a `Total` for all of a leg's.
"""

from datetime import datetime
from typing import Any, Literal, TypeAlias

from msgspec import Struct

from runwire.agents.figures import NOTHING, OUTPUT, TOKENS, FigureSet, Usage

Outcome: TypeAlias = Literal["succeeded", "failed", "cancelled", "incomplete"]
Category: TypeAlias = Literal["shell", "read", "edit", "search", "web", "agent", "other"]
"""What a tool does, whatever its producer calls it."""
Pricing: TypeAlias = Literal["list", "on request", "included", "unlisted"]
"""What becomes of a row without a cost. It gets the list price, or gets that only if the user gives
rates or a model. Or it gets none, as another row has its cost, or the list lacks its model."""


class Fact(Struct, kw_only=True, array_like=True, gc=False):
    """One thing that an event means."""

    agent: Any = None
    """The job, where a run is made of several. Each has its own turns and call ids."""
    at: datetime | None = None
    """When it happened, if that is not the time of its event."""


class WorkStart(Fact):
    """The agent is at work, so an earlier end of its leg no longer holds."""


class LegStart(WorkStart):
    """The same, in a leg of its own."""

    is_inferred: bool = False
    """The event could as well be from the middle of a leg whose start was lost."""


class Identity(Fact):
    """Something that no other leg of the run has, so that every copy of this one shows itself."""

    key: str


class LegEnd(Fact):
    """Work has stopped, with this outcome."""

    outcome: Outcome
    reason: str | None = None
    """In our own words, for any outcome but success."""
    is_final: bool = True
    """False where only the end of the input shows that nothing follows."""
    needs_usage: bool = False
    """Nothing shows that the model was called, so this holds only if the leg used tokens."""

    @property
    def severity(self) -> int:
        return ("succeeded", "incomplete", "cancelled", "failed").index(self.outcome)


def ended(outcome: Outcome, reason: str | None = None) -> LegEnd:
    """Return an end that holds unless more work follows."""
    return LegEnd(outcome, reason, is_final=False)


CUT_OFF = LegEnd("incomplete", "cut off")
NO_MODEL_CALL = LegEnd("incomplete", "no model call")
SUBAGENT_RUNNING = ended("incomplete", "sub-agent still running")


class TurnStart(Fact):
    """The agent takes up a turn, as its producer counts them."""


class TurnEnd(Fact):
    """The turn is over. It failed if there is an error."""

    error: str | None = None


class Prompt(Fact):
    """What the agent was asked."""

    content: str


class Text(Fact):
    """What the model said or thought."""

    content: str
    is_reasoning: bool = False
    is_fragment: bool = False
    """It goes on from the text before it, with nothing between them."""
    reply: object = None
    """What it is part of, where nothing else shows that one reply has followed another."""


class Continuation(Fact):
    """The output limit cut a reply short, and the next text goes on from it."""

    reply: object = None
    """The one that was cut, as its `Text` names it."""


class Answer(Fact):
    """The final answer so far, where that is not simply the last text."""

    content: str


class ToolCall(Fact):
    """The model asks for a tool to be run.

    `category`, `command` and `paths` are the same for every agent. Each is None where the stream
    does not show it, and a producer may leave them out if only figures are wanted.
    """

    id: str
    name: str
    input: Any
    category: Category | None = None
    command: str | None = None
    """What a shell was given to run."""
    paths: tuple[str, ...] | None = None
    """The files and folders that it names, as `project_paths.in_project` gives them."""


class ToolResult(Fact):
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
    exit_code: int | None = None
    """That of its command, where the stream states it."""


class FileEdit(Struct, frozen=True):
    """A change to a file: as its text before and after, or as a diff."""

    path: str
    old: str = ""
    new: str = ""
    diff: str | None = None
    is_applied: bool = False
    """It is known to have been made, even if the rest of its call fails."""
    is_deletion: bool = False
    moved_to: str = ""


class CallDetail(Fact):
    """What another event tells of a call."""

    id: str
    gist: str = ""
    edits: tuple[FileEdit, ...] = ()
    times: tuple[datetime | None, datetime | None] | None = None
    """When it really began and ended."""

    # One more thing that the call did. `reading/call_content` adds these to what is known of it.
    category: Category | None = None
    command: str | None = None
    paths: tuple[str, ...] | None = None
    exit_code: int | None = None


class Spawn(Fact):
    """A sub-agent, by what `Producer.agent_of` gives for it, and the call that started it."""

    subagent: str
    call: str | None
    name: str = ""


class Denial(Fact):
    """A call was not permitted."""

    tool: str
    call: str | None


class AgentWarning(Fact):
    """A warning: something that went wrong, and did not end the run."""

    message: str
    is_retry: bool = False
    id: str = ""
    """Where a log has one that its copies keep. Parallel sessions can fail at the same time."""


class Compaction(Fact):
    """The conversation was shortened to fit the model's context."""

    freed_tokens: float | None
    place: str = ""
    """Where it came in its session, if a replay keeps that and not its time."""


class RunContext(Fact):
    """The model that the run uses, or the folder that it works in."""

    model: str | None = None
    project: str | None = None


class Terms(Struct, frozen=True, array_like=True, cache_hash=True, gc=False):
    """How a request was served, in the words of its log. Each of these can change its price."""

    provider: str = ""
    speed: str = ""
    service_tier: str = ""
    inference_geo: str = ""


SOME_BEDROCK_REGION = "bedrock"
"""The `inference_geo` of a reply that shows its host only by its id."""


class CountedId(Struct, frozen=True, array_like=True, gc=False):
    """What a request is known by where a log states no id for it.

    Another thread can have the same counts by chance, or because it replays this one.
    """

    turn: str | None
    """A replay keeps it, if it keeps the turn's events at all."""
    counts: str
    """What the request used, and the running total after it."""


class Request(Fact):
    """One call of a model, and its row in the ledger.

    Another with its id is a later state of it, or a copy.
    """

    id: str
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
    """As the producer states it, until the ledger has priced it."""
    lower_bound: FigureSet = 0
    terms: Terms | None = None
    stated_id: str | None = None
    """The provider's id for it. Only traces show it."""
    is_id_unique: bool = True
    """False where unrelated sessions can have the same id."""
    counted_id: CountedId | None = None
    is_timed: bool = True
    """False where its time is that of its start."""
    line: int = 0
    """That of its event, in a leg that is a piece."""

    # For the row that stands for one model's share of a `Total`:
    is_total: bool = False
    stated: FigureSet = TOKENS
    """Which of its token counts are known."""
    hidden_output: int = 0
    pricing: Pricing = "list"

    @property
    def may_lack_output(self) -> bool:
        return bool(self.lower_bound & OUTPUT)

    def outdates(self, other: "Request") -> bool:
        """A reply's output only grows."""
        if self.output == other.output:
            return not self.lower_bound & TOKENS
        return self.output > other.output


class ReplyEnd(Fact):
    """Why the model stopped, in the producer's word. Only traces show it."""

    reason: str
    request: str | None = None
    """None for the agent's latest reply, unless that has had input or an end since."""


class ModelProvider(Fact):
    """Who serves the agent's requests from here on, or those to one model. Only traces show it."""

    name: str
    model: str | None = None


class MissingFigures(Fact):
    """Something is missing from some figures, unless a file has this `Identity`."""

    figures: FigureSet
    unless: str | None = None
    end: LegEnd | None = None
    """What then becomes of a run that would have succeeded."""


class LostHead(Fact):
    """The file begins in the middle of a log."""


class NextLog(Fact):
    """Another log of the run begins, in a file that was joined from several."""


class Replay(Fact):
    """The file may repeat requests of this `Identity`, which only that one's file can show."""

    of: str


class LogProgress(Fact):
    """How far a log has come, for a program whose stream has no times to compare it by."""

    counter: int
    """The input on the running counter. That of a fork has its parent's too."""
    setbacks: list[int]
    """What the counter was before each turn that did not succeed."""
    failures: list[int]
    """The same for those of them that failed."""


class Copy(Fact):
    """Stands for a reply that was copied here from another session."""


class Total(Fact):
    """What the leg has used so far. It replaces the leg's earlier total and requests."""

    own: Usage = NOTHING
    """What is known to be of this leg alone."""
    running: Usage = NOTHING
    """A counter that may go on from earlier legs, or from a run that this one was forked from."""
    growth: Usage = NOTHING
    """By how much this leg raised the counter. A lower bound, if so marked."""
    unexplained: Usage = NOTHING
    """The part of that which the leg's own events do not show."""
    others: dict[FigureSet, int | float | None] | None = None
    """The duration and the counts that it states, by figure. One that is no number is None."""
    not_reported: FigureSet = 0
    """Counts that this leg cannot show, though its format can."""
    has_list_price: bool = False
    """Its counts are all that a price needs."""
    terms: Terms | None = None
    cache_write_1h: int = 0
    """This leg's, for a counter that does not tell those from other writes."""
    last_reply: str = ""
    """The id of the last reply in it. That of the same request in a log begins with this."""
