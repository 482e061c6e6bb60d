"""Keeps the requests and calls of a run by their ids, so that each counts once and has its time.

A log can state one request several times, as its reply grows. Only the latest state is kept:

    Request r1, output 5      an early snapshot
    Request r1, output 40     replaces it
    Request r2, output 10

That is 50 output tokens, not 55. A call and its result are one item too. As each item has a time,
a ledger can be split by day as well as by model or tool.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from datetime import datetime
from itertools import chain
from operator import attrgetter
from sys import intern
from typing import Any, TypeAlias, TypeVar

from msgspec import Struct, msgpack
from msgspec.structs import replace

from runwire.agents import facts
from runwire.agents.facts import USAGE, Fact, Request, ToolCall, ToolResult, Totals, marks
from runwire.agents.reading.moments import milliseconds_between

Key = TypeVar("Key")

NOTICES: dict[type, str] = {
    facts.Denial: "denials",
    facts.AgentWarning: "warnings",
    facts.Compaction: "compactions",
}
"""The facts that only add one to a figure."""
ENTERED = {Request, ToolCall, ToolResult, *NOTICES}
"""The facts that a ledger keeps."""
_ESTIMATED = marks("cost_usd")


class _TimedItem(Struct, array_like=True, gc=False):
    time: datetime | None


class RequestItem(_TimedItem):
    """What a `Request` used."""

    model: str | None
    input: int
    cached: int
    output: int
    cache_write: int
    cache_write_1h: int
    searches: int
    cost: float | None
    is_lower_bound: bool
    terms: facts.Terms | None = None
    is_underpriced: bool = False
    """Its cost leaves out something that has no known price."""

    def outdates(self, other: "RequestItem") -> bool:
        """A reply's output only grows."""
        return self.output > other.output or (
            self.output == other.output and not self.is_lower_bound
        )

    def applied_to(self, request: Request) -> Request:
        """Return an earlier state of the request with these figures."""
        return replace(request, **{name: getattr(self, name) for name in _OF_REQUEST})


_OF_REQUEST = RequestItem.__struct_fields__[1:-1]
_figures_of = attrgetter(*_OF_REQUEST)


class CallItem(_TimedItem):
    """A tool call, with its result if that has come."""

    tool: str | None = None
    """None where only its result was seen."""
    has_failed: bool = False
    has_ended: bool = False
    duration_ms: int | None = None

    def outdates(self, other: "CallItem") -> bool:
        return self.has_ended >= other.has_ended


class NoticeItem(_TimedItem):
    """A denial, a warning or a compaction."""

    figure: str

    def outdates(self, other: "NoticeItem") -> bool:
        return True


LedgerItem: TypeAlias = RequestItem | CallItem | NoticeItem
ItemTable: TypeAlias = dict[Hashable, Any]
"""Items of one type, by their ids."""


def put(table: ItemTable, key: Hashable, item: LedgerItem) -> None:
    """Of two states of one thing, keep the later."""
    if key not in table or item.outdates(table[key]):
        table[key] = item


class Ledger(Struct, gc=False):
    """The items of a leg or a session: a table of requests, one of calls, and one of notices."""

    requests: dict[Hashable, RequestItem] = {}
    calls: dict[Hashable, CallItem] = {}
    notices: dict[Hashable, NoticeItem] = {}

    @property
    def tables(self) -> tuple[ItemTable, ItemTable, ItemTable]:
        return self.requests, self.calls, self.notices

    def __bool__(self) -> bool:
        return bool(self.requests or self.calls or self.notices)

    def __iter__(self) -> Iterator[LedgerItem]:
        return chain(self.requests.values(), self.calls.values(), self.notices.values())

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers send many items, which pickle would take five times as long over."""
        items = msgpack.encode([[*table.values()] for table in self.tables])
        return _unpacked, ([*self.requests], [*self.calls], [*self.notices], items)

    def add(self, fact: Fact, time: datetime | None) -> None:
        if type(fact) is Request:
            put(self.requests, fact.id, RequestItem(time, *_figures_of(fact)))
        elif type(fact) is ToolCall:
            self._call(fact.agent, fact.id, time).tool = fact.name
        elif type(fact) is ToolResult:
            call = self._call(fact.agent, fact.id or len(self.calls), time)
            call.tool, call.has_failed = fact.tool or call.tool, fact.is_error
            call.has_ended, call.duration_ms = True, None
            if fact.is_timed and time and call.time:
                call.duration_ms = milliseconds_between(call.time, time)
        elif figure := NOTICES.get(type(fact)):
            key = (figure, getattr(fact, "call", None) or time or len(self.notices))
            self.notices[key] = NoticeItem(time, figure)

    def split(self, key_of: Callable[[Any], Key]) -> dict[Key, "Ledger"]:
        parts: dict[Key, Ledger] = defaultdict(Ledger)
        for index, table in enumerate(self.tables):
            for id, item in table.items():
                parts[key_of(item)].tables[index][id] = item
        return parts

    def totals(self, counted: Iterable[str]) -> Totals:
        """Add up the items. The figures in `counted` are 0 where nothing adds to them."""
        figures: dict[str, float] = dict.fromkeys(counted, 0)
        lower_bound: tuple[str, ...] = ()
        if self.requests:
            lower_bound += _add_requests(self.requests.values(), figures)
        if self.calls:
            lower_bound += _add_calls(self.calls.values(), figures)
        for notice in self.notices.values():
            figures[notice.figure] = figures.get(notice.figure, 0) + 1
        return Totals(figures, _ESTIMATED, marks(*lower_bound))

    def _call(self, agent: Hashable, id: Hashable, time: datetime | None) -> CallItem:
        return self.calls.setdefault(id if agent is None else (agent, id), CallItem(time))


_decode_items = msgpack.Decoder(tuple[list[RequestItem], list[CallItem], list[NoticeItem]]).decode


def _unpacked(
    request_ids: list[Hashable], call_ids: list[Hashable], notice_ids: list[Hashable], items: bytes
) -> Ledger:
    requests, calls, notices = _decode_items(items)
    for spent in requests:  # All are kept to the end.
        spent.model = spent.model and intern(spent.model)
        spent.terms = spent.terms and facts.shared(spent.terms)
    for call in calls:
        call.tool = call.tool and intern(call.tool)
    return Ledger(
        dict(zip(request_ids, requests, strict=True)),
        dict(zip(call_ids, calls, strict=True)),
        dict(zip(notice_ids, notices, strict=True)),
    )


def _add_requests(requests: Iterable[RequestItem], figures: dict[str, float]) -> tuple[str, ...]:
    """Return the names of the figures that may be too low, as `_add_calls` does."""
    input = cached = output = 0
    costs = []
    is_lower_bound = is_underpriced = False
    for spent in requests:
        input += spent.input
        cached += spent.cached
        output += spent.output
        is_lower_bound = is_lower_bound or spent.is_lower_bound
        is_underpriced = is_underpriced or spent.is_underpriced
        costs.append(spent.cost)
    figures.update(input_tokens=input, cached_tokens=cached, output_tokens=output)
    if known := [cost for cost in costs if cost is not None]:
        figures["cost_usd"] = sum(known)
    if is_lower_bound:
        return USAGE
    return ("cost_usd",) if is_underpriced or len(known) < len(costs) else ()


def _add_calls(calls: Iterable[CallItem], figures: dict[str, float]) -> tuple[str, ...]:
    named = failed = 0
    lacks_call = lacks_result = False
    for call in calls:
        named += call.tool is not None
        failed += call.has_failed
        lacks_call = lacks_call or call.tool is None
        lacks_result = lacks_result or not call.has_ended
    figures.update(tool_calls=named, tool_failures=failed)
    lower_bound: tuple[str, ...] = ("tool_calls",) if lacks_call else ()
    if lacks_result:
        lower_bound += ("tool_failures",)
    return lower_bound
