"""The common vocabulary: each fact is a runtime-events kind with the one payload shape we write."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

Outcome: TypeAlias = Literal["succeeded", "failed", "cancelled", "incomplete"]

PREVIEW_LENGTH = 200
TOKENS = ("input_tokens", "cached_tokens", "output_tokens")


class Fact(NamedTuple):
    kind: str
    payload: dict[str, Any]
    lane: Hashable = None
    """Tells apart the turns, and their calls, of a run that has several at once."""


@dataclass(frozen=True)
class Totals:
    """What a run has used. None is what the stream does not say."""

    input_tokens: int | None = None
    """The whole input, cached tokens included."""
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    duration_ms: float | None = None
    estimated: frozenset[str] = frozenset()
    lower_bound: frozenset[str] = frozenset()

    FIGURES: ClassVar = (*TOKENS, "cost_usd", "duration_ms")

    @property
    def figures(self) -> dict[str, Any]:
        return {name: v for name in self.FIGURES if (v := getattr(self, name)) is not None}

    def __add__(self, other: "Totals") -> "Totals":
        mine, theirs = self.figures, other.figures
        return Totals(
            **{name: mine.get(name, 0) + theirs.get(name, 0) for name in mine | theirs},
            estimated=self.estimated | other.estimated,
            lower_bound=self.lower_bound | other.lower_bound,
        )

    def marked(self, *, estimated: Iterable[str] = (), lower_bound: Iterable[str] = ()) -> "Totals":
        return replace(
            self,
            estimated=self.estimated.union(estimated),
            lower_bound=self.lower_bound.union(lower_bound),
        )


class RunningTotals:
    """Follows a counter that is cumulative, but may start again after a resume or a reset."""

    def __init__(self) -> None:
        self._earlier = self._latest = Totals()

    def update(self, latest: Totals) -> None:
        before = self._latest.figures
        if any(value < before.get(name, 0) for name, value in latest.figures.items()):
            self._earlier = (self._earlier + self._latest).marked(estimated=before)
        self._latest = latest

    @property
    def total(self) -> Totals:
        return self._earlier + self._latest


class Interpreter:
    """Says what the events of one run mean. Each producer has a subclass."""

    UNSAID: ClassVar[frozenset[str]] = frozenset()
    """The counts of a summary for which the format has no event."""

    def facts(self, event: Any) -> Iterable[Fact]:
        """Yield what an event means, the main point last."""
        raise NotImplementedError

    def finish(self) -> Iterable[Fact]:
        """Yield what is known only once the input has ended."""
        return ()

    def time_of(self, event: Any, stamped: str | None) -> str | None:
        """Return the time of an event, given the one in its envelope."""
        return stamped

    def unsaid(self) -> frozenset[str]:
        return self.UNSAID


def run_started() -> Fact:
    return Fact("session.ready", {})


def run_ended(outcome: Outcome, reason: str | None = None) -> Fact:
    return Fact("process.exited", _stated(outcome=outcome, reason=reason))


def turn_started(lane: Hashable = None) -> Fact:
    return Fact("turn.started", {}, lane)


def turn_completed(lane: Hashable = None) -> Fact:
    return Fact("turn.completed", {}, lane)


def turn_failed(error: str, lane: Hashable = None) -> Fact:
    return Fact("turn.failed", {"error": error}, lane)


def text(content: str, lane: Hashable = None) -> Fact:
    return Fact("agent.delta", {"content": content, "phase": "message"}, lane)


def reasoning(content: str, lane: Hashable = None) -> Fact:
    return Fact("agent.delta", {"content": content, "phase": "thought"}, lane)


def tool_call(id: str, name: str, input: Any, lane: Hashable = None) -> Fact:
    return Fact("agent.tool_use", {"tool_use": {"id": id, "name": name, "input": input}}, lane)


def tool_result(id: str, is_error: bool, output: str, lane: Hashable = None) -> Fact:
    result = {"id": id, "is_error": is_error, "content_preview": output[:PREVIEW_LENGTH]}
    return Fact("agent.tool_result", {"tool_result": result}, lane)


def denial(tool: str, call: str | None) -> Fact:
    payload = _stated(action=tool, display_name=tool, tool_use_id=call)
    return Fact("agent.permission_denied", payload)


def warning(message: str, lane: Hashable = None) -> Fact:
    return Fact("runwire.warning", {"message": message}, lane)


def compaction(freed_tokens: int | None) -> Fact:
    return Fact("runwire.compaction", _stated(freed_tokens=freed_tokens))


def usage(totals: Totals) -> Fact:
    figures = totals.figures
    marks = {"estimated": totals.estimated, "lower_bound": totals.lower_bound}
    named = {mark: [name for name in figures if name in names] for mark, names in marks.items()}
    return Fact("runwire.usage", figures | {mark: names for mark, names in named.items() if names})


def _stated(**members: Any) -> dict[str, Any]:
    return {name: value for name, value in members.items() if value is not None}
