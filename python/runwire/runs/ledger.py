"""Keeps the requests and calls of a run by their ids, so that each counts once and has its time."""

from collections import Counter
from collections.abc import Hashable, Iterable
from datetime import datetime
from typing import TypeAlias

from msgspec import Struct

from runwire.runs import facts
from runwire.runs.facts import Fact, Request
from runwire.runs.totals import TOKENS, USAGE, Totals

MARKS: dict[type, str] = {
    facts.Denial: "denials",
    facts.Problem: "warnings",
    facts.Compaction: "compactions",
}
"""The facts that only add one to a figure."""


class Spent(Struct, gc=False):
    time: datetime | None
    request: Request
    cost: float | None


class Call(Struct, gc=False):
    time: datetime | None
    tool: str | None = None
    """None where only its result was seen."""
    has_failed: bool = False
    has_ended: bool = False
    ended: datetime | None = None

    @property
    def duration_ms(self) -> float | None:
        if not (self.time and self.ended):
            return None
        return max(0, round((self.ended - self.time).total_seconds() * 1000))


class Mark(Struct, gc=False):
    """A denial, a warning or a compaction."""

    time: datetime | None
    figure: str


Item: TypeAlias = Spent | Call | Mark


class Ledger:
    def __init__(self) -> None:
        self.items: dict[tuple[type, Hashable], Item] = {}
        self.gaps: set[facts.Gap] = set()
        self.replays: set[str] = set()

    def add(self, fact: Fact, time: datetime | None) -> None:
        if isinstance(fact, Request):
            self.put((Spent, fact.id), Spent(time, fact, fact.cost))
        elif isinstance(fact, facts.ToolCall):
            self._call((fact.agent, fact.id), time).tool = fact.name
        elif isinstance(fact, facts.ToolResult):
            call = self._call((fact.agent, fact.id or len(self.items)), time)
            call.tool, call.has_failed = fact.tool or call.tool, fact.is_error
            call.has_ended, call.ended = True, time if fact.is_timed else None
        elif isinstance(fact, facts.Gap):
            self.gaps.add(fact)
        elif isinstance(fact, facts.Replay):
            self.replays.add(fact.of)
        elif figure := MARKS.get(type(fact)):
            self.items[Mark, (figure, getattr(fact, "call", None) or time or len(self.items))] = (
                Mark(time, figure)
            )

    def put(self, key: tuple[type, Hashable], item: Item) -> None:
        """Of two states of one thing, keep the later: a reply's output only grows."""
        match self.items.get(key), item:
            case Spent() as old, Spent() if old.request.output > item.request.output:
                return
            case Spent() as old, Spent() if (
                old.request.output == item.request.output and item.request.is_short
            ):
                return
            case Call(has_ended=True), Call(has_ended=False):
                return
        self.items[key] = item

    def _call(self, key: Hashable, time: datetime | None) -> Call:
        call = self.items.setdefault((Call, key), Call(time))
        assert isinstance(call, Call)
        return call


def totals_of(items: Iterable[Item], counted: Iterable[str]) -> Totals:
    """Add up some items. The figures in `counted` are 0 where nothing adds to them."""
    figures: Counter[str] = Counter(dict.fromkeys(counted, 0))
    short: set[str] = set()
    cost = None
    for item in items:
        if isinstance(item, Spent):
            request = item.request
            for name, value in zip(
                TOKENS, (request.input, request.cached, request.output), strict=True
            ):
                figures[name] += value
            short.update(USAGE if request.is_short else ["cost_usd"] * (item.cost is None))
            cost = cost if item.cost is None else (cost or 0) + item.cost
        elif isinstance(item, Call):
            figures["tool_calls"] += item.tool is not None
            figures["tool_failures"] += item.has_failed
            short.update(
                ["tool_calls"] * (item.tool is None), ["tool_failures"] * (not item.has_ended)
            )
        else:
            figures[item.figure] += 1
    priced = {} if cost is None else {"cost_usd": cost}
    return Totals({**figures, **priced}, frozenset(["cost_usd"]), frozenset(short))
