"""Keeps the requests and calls of a run by their ids, so that each counts once and has its time."""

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
_ESTIMATED = frozenset(["cost_usd"])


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
        old = self.items.get(key)
        if isinstance(old, Spent) and isinstance(item, Spent):
            was, now = old.request, item.request
            if was.output > now.output or (was.output == now.output and now.is_short):
                return
        elif isinstance(old, Call) and isinstance(item, Call) and old.has_ended > item.has_ended:
            return
        self.items[key] = item

    def _call(self, key: Hashable, time: datetime | None) -> Call:
        call = self.items.setdefault((Call, key), Call(time))
        assert isinstance(call, Call)
        return call


def totals_of(items: Iterable[Item], counted: Iterable[str]) -> Totals:
    """Add up some items. The figures in `counted` are 0 where nothing adds to them."""
    requests: list[Spent] = []
    calls: list[Call] = []
    figures: dict[str, float] = dict.fromkeys(counted, 0)
    for item in items:
        if isinstance(item, Spent):
            requests.append(item)
        elif isinstance(item, Call):
            calls.append(item)
        else:
            figures[item.figure] = figures.get(item.figure, 0) + 1
    short: set[str] = set()
    if requests:
        counts = [(r.input, r.cached, r.output, r.is_short) for r in (e.request for e in requests)]
        *tokens, are_short = map(sum, zip(*counts, strict=True))
        figures.update(zip(TOKENS, tokens, strict=True))
        if costs := [each.cost for each in requests if each.cost is not None]:
            figures["cost_usd"] = sum(costs)
        short.update(USAGE if are_short else ["cost_usd"] * (len(costs) < len(requests)))
    if calls:
        figures["tool_calls"] = len([call for call in calls if call.tool is not None])
        figures["tool_failures"] = len([call for call in calls if call.has_failed])
        short.update(["tool_calls"] * (figures["tool_calls"] < len(calls)))
        short.update(["tool_failures"] * (not all(call.has_ended for call in calls)))
    return Totals(figures, _ESTIMATED, frozenset(short))
