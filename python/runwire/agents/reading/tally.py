"""Enters the facts of one run, as far as one file has it, in the ledger.

A log can state one request several times, as its reply grows. Only the latest state is kept, and a
call and its result are one row too:

    Request r1, output 5      an early snapshot
    Request r1, output 40     replaces it
    ToolCall c1               a row of calls
    ToolResult c1 (error)     completes it
    Request r2, output 10

That is 50 output tokens, not 55. A `Total` after these would replace both requests.
"""

from collections.abc import Callable, Hashable, Iterable
from datetime import datetime
from typing import Any

from runwire.agents import facts
from runwire.agents.facts import Fact, LegEnd, LegStart, Request, ToolCall, ToolResult
from runwire.agents.figures import COMPACTIONS, DENIALS, WARNINGS
from runwire.agents.reading.call_content import CallContent
from runwire.agents.reading.items import CallItem, NoticeItem
from runwire.agents.reading.ledger import DAMAGED, Leg

_NOTICES = {facts.Denial: DENIALS, facts.AgentWarning: WARNINGS, facts.Compaction: COMPACTIONS}


class Tally:
    """Fills one leg after another, and adds each to `legs`."""

    def __init__(self, first: Leg, legs: list[Leg]) -> None:
        self.leg, self._legs = first, legs
        legs.append(first)
        self._requests: dict[str, int] = {}
        """By id, the index of its row."""
        self._calls: dict[Hashable, CallItem] = {}
        self._seen: dict[Hashable, None] = {}
        """There is a tally for each run, and an empty set is three times as large."""
        self._earlier_end: LegEnd | None = None

    @property
    def end(self) -> LegEnd | None:
        """How the run stands. The log of a sub-agent, which can come last, does not say."""
        return self.leg.end if self.leg.has_begun else self._earlier_end

    def take(self, found: Iterable[Fact], line: int, time: datetime | None) -> None:
        """Take the facts of one event. This is where `summary` spends its time."""
        leg = self.leg
        fact: Any
        for fact in found:
            kind, at = type(fact), fact.at
            if at is None:
                at = time
            else:
                leg.include(at, at)
            if kind is Request:
                fact.at = at
                if leg.is_piece:
                    fact.line = line
                index = self._requests.setdefault(fact.id, len(leg.requests))
                if index == len(leg.requests):
                    leg.requests.append(fact)
                    leg.has_request_in_last_turn = True
                elif fact.outdates(leg.requests[index]):
                    leg.requests[index] = fact
            elif kind is ToolCall:
                key = fact.id if fact.agent is None else (fact.agent, fact.id)
                known = self._calls.get(key) if leg.has_ids else None
                # A line can be written twice, and a gateway can use one id again and again.
                if known and (not known.has_ended or known.at == at or known.tool is None):
                    known.tool = fact.name
                else:
                    self._calls[key] = call = CallItem(fact.id, at, fact.name, line)
                    leg.calls.append(call)
            elif kind is ToolResult:
                self._result(fact, at, line)
            elif kind is LegEnd:
                leg.end, leg.line = fact, line
            elif kind is LegStart or kind is facts.WorkStart:
                if kind is LegStart and leg.has_begun:
                    leg = self._next_leg()
                leg.has_start, leg.end, leg.line = True, None, line
                leg.last_turn_began, leg.has_request_in_last_turn = at, False
                leg.is_piece = kind is LegStart and fact.is_inferred and leg.is_piece
            elif kind in _NOTICES:
                self._notice(fact, at, line)
            elif enter := _OTHERS.get(kind):
                enter(self, fact, at)
                leg = self.leg

    def _next_leg(self) -> Leg:
        """The calls stay known, as a result can be late."""
        last = self.leg
        self.leg = Leg(
            path=last.path,
            part=last.part,
            catalog=last.catalog,
            run_id=last.run_id,
            has_ids=last.has_ids,
            not_reported=last.not_reported,
            is_converted=last.is_converted,
            is_piece=False,
        )
        self._legs.append(self.leg)
        self._requests.clear()
        self._seen.clear()
        return self.leg

    def lose(self, line: int) -> None:
        """Take note of a line that may have been an event of this leg, or the start of another."""
        leg = self.leg
        leg.is_damaged = True
        if leg.end and leg.end.outcome == "succeeded" and not leg.end.is_final:
            leg.end, leg.line = DAMAGED, line

    def _result(self, result: ToolResult, at: datetime | None, line: int) -> None:
        id = result.id or result.likely_id
        key = id if result.agent is None else (result.agent, id)
        asked = call = self._calls.get(key) if id else None
        if call is None:
            self._calls[key] = call = CallItem(id or f"#{len(self.leg.calls)}", at, None, line)
            self.leg.calls.append(call)
        call.has_ended, call.has_failed, call.ended_line = True, result.is_error, line
        if result.likely_id:
            call.is_unsure = True
        elif result.is_timed and asked:
            call.ended_at = at
        if result.tool:
            call.tool = result.tool

    def _is_new(self, *key: Hashable) -> bool:
        is_new = key not in self._seen
        self._seen[key] = None
        return is_new

    def _total(self, total: facts.Total, at: datetime | None) -> None:
        self.leg.total = total
        if self._requests:
            self.leg.requests, self._requests = [], {}
            self.leg.has_request_in_last_turn = False

    def _notice(self, fact: Fact, at: datetime | None, line: int) -> None:
        leg, figure = self.leg, _NOTICES[type(fact)]
        mark = getattr(fact, "call", None) or getattr(fact, "place", None) or at
        id = f"{figure} {mark or len(leg.notices)} {getattr(fact, 'id', '')}"
        if not leg.has_ids or self._is_new("notice", id):
            leg.notices.append(NoticeItem(id, at, figure, line=line))

    def _context(self, context: facts.RunContext, at: datetime | None) -> None:
        leg = self.leg
        if context.model and context.model not in leg.models:
            leg.models += (context.model,)
        leg.project = leg.project or context.project

    def _identity(self, identity: facts.Identity, at: datetime | None) -> None:
        self.leg.identities.append(identity.key)

    def _gap(self, gap: facts.MissingFigures, at: datetime | None) -> None:
        if self._is_new("gap", gap.figures, gap.unless):
            self.leg.gaps.append(gap)

    def _lost_head(self, fact: facts.LostHead, at: datetime | None) -> None:
        self.leg.has_lost_head = True

    def _next_log(self, fact: facts.NextLog, at: datetime | None) -> None:
        self._earlier_end = self.end
        self._next_leg()
        self._calls.clear()

    def _replay(self, replay: facts.Replay, at: datetime | None) -> None:
        if replay.of not in self.leg.replays:
            self.leg.replays += (replay.of,)

    def _copy(self, copy: facts.Copy, at: datetime | None) -> None:
        self.leg.first_copy = self.leg.first_copy or at

    def _progress(self, progress: facts.LogProgress, at: datetime | None) -> None:
        self.leg.progress = progress


class ContentTally(Tally):
    """Also keeps what each call did, which is the user's text."""

    def take(self, found: Iterable[Fact], line: int, time: datetime | None) -> None:
        for fact in found:
            super().take((fact,), line, time)
            if isinstance(fact, ToolCall | ToolResult | facts.CallDetail):
                call = self._calls.get(fact.id if fact.agent is None else (fact.agent, fact.id))
                if call is None:
                    continue
                content = call.content = call.content or CallContent(self.leg.project)
                is_repeat = isinstance(fact, ToolCall) and (content.commands or content.paths)
                if not is_repeat:
                    content.add(fact)


_OTHERS: dict[type, Callable[[Tally, Any, datetime | None], None]] = {
    facts.Total: Tally._total,
    facts.RunContext: Tally._context,
    facts.Identity: Tally._identity,
    facts.MissingFigures: Tally._gap,
    facts.LostHead: Tally._lost_head,
    facts.NextLog: Tally._next_log,
    facts.Replay: Tally._replay,
    facts.Copy: Tally._copy,
    facts.LogProgress: Tally._progress,
}
