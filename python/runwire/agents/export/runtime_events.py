"""Writes the facts of any stream in the runtime-events envelope."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from copy import copy
from functools import cache
from itertools import chain
from typing import Any

import msgspec
from msgspec import Raw

from runwire.agents import facts
from runwire.agents.export.call_payloads import CallPayloads, HeldEvent, OpenCall, in_order
from runwire.agents.export.ids import Ids
from runwire.agents.export.request_usage import RequestUsage, stated_figures
from runwire.agents.facts import Fact, LegEnd
from runwire.agents.figures import COUNTS, DURATION, USAGE, FigureSet
from runwire.agents.producers import COMMON, CONVERTER
from runwire.agents.producers.base import Detail
from runwire.agents.reading.carried_facts import facts_to_carry
from runwire.agents.reading.files import LegReader
from runwire.agents.reading.intake import Entries, Intake, LostLine
from runwire.agents.reading.ledger import Leg
from runwire.agents.reading.run_reader import ReaderStep
from runwire.agents.usage.accounts import Account
from runwire.agents.usage.condensing import Condenser
from runwire.agents.usage.families import age_of
from runwire.agents.usage.prices import Prices
from runwire.agents.usage.running import RunningUsage
from runwire.agents.usage.settlement import settle
from runwire.agents.usage.stream_accounts import ending
from runwire.agents.usage.sums import Totals
from runwire.documents.validators import is_time
from runwire.input.batches import Item

NO_TIME = "1970-01-01T00:00:00Z"
_PASSTHROUGH = "runwire.passthrough"
_encode = msgspec.json.Encoder().encode
_EXACT, _DERIVED = (
    Raw(_encode({"channel": "stdio", "confidence": each})) for each in ("exact", "derived")
)


class _EventDraft(msgspec.Struct, gc=False):
    """An event that has no id, number or time yet."""

    kind: str
    payload: dict[str, Any]
    agent: Hashable = None
    call: str | None = None
    held: OpenCall | None = None


class _WrittenEvent(msgspec.Struct, omit_defaults=True, gc=False):
    schema_version: str
    id: str
    kind: str
    time: str
    app: str
    session_id: str
    sequence: int
    turn_id: str | None = None
    parent_id: str | None = None
    process: Raw | None = None
    source: Raw | None = None
    payload: dict[str, Any] | None = None


class RuntimeEvents:
    """The exporter for `runtime-events`. It writes each run as one session."""

    def __init__(self, intake: Intake) -> None:
        self._intake = intake
        self._reader = LegReader(intake, Detail.TRACE)
        self._reader.compacts = True
        self._ids, self._prices = Ids(), Prices()
        self._sessions: dict[Hashable, _SessionWriter] = {}
        self._request_owners: dict[tuple[str, str], RequestUsage] = {}
        self._files = self._empty_files = 0
        self._facts: Raw | None = None
        """Those of a user's catalog. A job that has one has no other catalog."""

    def lines(self, path: str, items: Iterator[Item]) -> Iterator[bytes]:
        return in_order(self._lines(path, items))

    def _lines(self, path: str, items: Iterator[Item]) -> Iterator[bytes | HeldEvent]:
        is_first = is_empty = True
        lost_before_runs, leg = 0, None

        def entries() -> Iterator[Entries | LostLine]:
            """Count the damaged lines that no run can take, and so no step will show."""
            nonlocal lost_before_runs
            for each in self._intake.entries(path, self._ids.begin_file(items)):
                if is_empty and isinstance(each, LostLine):
                    lost_before_runs += 1
                elif isinstance(each, Entries):
                    self._facts = facts_to_carry(each.events.format.catalog)
                yield each

        for step in self._reader.read(path, entries()):
            if is_empty:
                is_empty = False
                yield from self._leading_damage(lost_before_runs)
            if step.leg.catalog == COMMON:
                if step.text:
                    yield step.original.strip()
                elif step.is_lost:
                    yield self._remark({"lost_event": True})
                continue
            self._ids.absorb(step.text)
            if step.leg is not leg:
                leg = step.leg
                session = self._session_of(leg)
            yield from session.lines(step, is_first)
            is_first = is_first and not step.text
        self._files += 1
        if is_empty:
            self._empty_files += 1
            yield from self._leading_damage(lost_before_runs)

    def _session_of(self, leg: Leg) -> "_SessionWriter":
        if (session := self._sessions.get(leg.run_key)) is None:
            session = self._sessions[leg.run_key] = self._new_session(leg)
            session.facts = self._facts
        return session

    def _new_session(self, first: Leg) -> "_SessionWriter":
        requests = RequestUsage(self._prices, self._request_owners)
        return _SessionWriter(first, self._ids, self._prices, requests)

    def finish(self) -> Iterator[bytes]:
        """Settle the runs as a summary does: any file can continue, repeat or fork another."""
        settled = settle([leg for leg in self._reader.legs if leg.catalog != COMMON], self._prices)
        logs = [key for key in settled if self._sessions[key].leg.has_ids]
        for key in sorted(logs, key=lambda key: age_of(settled[key].legs)):
            yield from self._sessions[key].close(settled[key])
        for key, account in settled.items():
            if not self._sessions[key].leg.has_ids:
                yield from self._sessions[key].correction(account)
        # Among other files, one without events would leave no trace, and so pass a gate.
        if self._files > 1:
            for _ in range(self._empty_files):
                yield self._remark({"empty_file": True})

    def _leading_damage(self, lines: int) -> Iterator[bytes]:
        """`starts_file` keeps it from being laid to the last run of the file before."""
        for _ in range(lines):
            yield self._remark({"lost_event": True, "starts_file": True})

    def _remark(self, payload: dict[str, Any]) -> bytes:
        """It has a session of its own, and so takes no number of a session that passes through."""
        return self._new_session(Leg(path="", part=0, catalog=COMMON)).remark(payload)


class _SessionWriter:
    """Keeps one run well-formed: it has a start, and each turn starts and ends once."""

    def __init__(self, first: Leg, ids: Ids, prices: Prices, requests: RequestUsage) -> None:
        self.leg, self._ids = first, ids
        """The latest."""
        self._id = ids.new("ses_") if first.run_id is None else first.run_id
        self._process = _process(first.catalog)
        self.facts: Raw | None = None
        """Those of a user's catalog, which a reader of the origins needs."""
        self._has_origin = False
        self._sequence = 0
        self._time: str | None = None
        self._is_running = False
        self._stated = 0
        """The figures beside usage that a total has stated."""
        self._in_turn: dict[Hashable, None] = {}
        self._turns: dict[Hashable, str] = {}
        self._calls: dict[tuple[Hashable, str], str] = {}
        self._call_payloads = CallPayloads()
        self._prices, self._requests = prices, requests
        self._running = RunningUsage(prices)
        self._condenser = Condenser(first, prices)
        self._usage: dict[str, Any] = {}
        """The totals in the latest `runwire.usage`."""

    def lines(self, step: ReaderStep, starts_file: bool) -> list[bytes | HeldEvent]:
        drafts: list[_EventDraft] = []
        if step.leg is not self.leg:
            drafts += self._request_drafts(self._requests.end_replies())
            if not self.leg.has_ids:
                self._running.add(self.leg)
                self._requests.forget_ids()
            self.leg = step.leg
            self._condenser = Condenser(self.leg, self._prices)
        if has_time := step.at is not None and is_time(step.time):
            self._time = step.time
        if self.leg.has_begun:  # Else the file is a sub-agent's.
            self._call_payloads.project = self.leg.project
        usages: list[_EventDraft] = []
        for fact in step.facts:
            if plain := _PLAIN.get(type(fact)):
                drafts.append(plain(fact))
            elif type(fact) is facts.Request:
                usages += self._request_drafts(self._requests.take(fact, step.subagent, self.leg))
            else:
                if _ends_work(fact):
                    drafts += usages + self._request_drafts(self._requests.end_replies())
                    usages = []
                drafts += self._drafts(fact, step.subagent)
        if not (step.text or step.is_lost):  # The file has ended.
            drafts += usages + self._request_drafts(self._requests.end_replies())
            end = self.leg.end
            if end and not end.is_final and not self.leg.has_ids:
                drafts += self._exit()
            return [self._line(draft, has_time) for draft in drafts]
        if not drafts:
            drafts, usages = usages or [_EventDraft(_PASSTHROUGH, {})], []
        main = drafts[-1]
        if step.is_lost:
            main.payload["lost_event"] = True
        elif self.facts:
            main.payload["origin_kind"] = step.kind
            if starts_file or not self._has_origin:
                main.payload["origin_facts"] = self.facts
            self._has_origin = True
        lines: list[bytes | HeldEvent] = []
        for draft in drafts + usages:  # A request's usage follows what the model said in it.
            event = self._event(draft, has_time, step.text if draft is main else b"", starts_file)
            lines.append(HeldEvent(event, draft.held) if draft.held else _encode(event))
        return lines

    def remark(self, payload: dict[str, Any]) -> bytes:
        return self._line(_EventDraft(_PASSTHROUGH, payload))

    def correction(self, account: Account) -> list[bytes]:
        before = self._usage
        drafts = self._usage_drafts(account.totals(), account.lower_bound)
        return [self._line(draft) for draft in drafts if self._usage != before]

    def close(self, account: Account) -> list[bytes]:
        """End a run that any later file could have added to."""
        drafts = self._usage_drafts(account.totals(), account.lower_bound)
        return list(map(self._line, drafts + self._exit(account.end)))

    def _drafts(self, fact: Fact, subagent: str | None) -> Iterable[_EventDraft]:
        """Add the starts and ends that the source leaves out, and drop those that it repeats."""
        agent = fact.agent
        match fact:
            case facts.ToolCall():
                call = self._call_payloads.opened(fact, self.leg.project)
                held = call if call.is_held else None
                return [
                    _EventDraft("agent.tool_use", {"tool_use": call.tool_use}, agent, fact.id, held)
                ]
            case facts.ToolResult():
                # A stream knows a sub-agent by the call that started it, which is now over too.
                replies = (self._requests.end_reply(agent, each) for each in (fact.id, subagent))
                payload = {"tool_result": self._call_payloads.result(fact)}
                result = _EventDraft("agent.tool_result", payload, agent, fact.id)
                return [*self._request_drafts(chain.from_iterable(replies)), result]
            case facts.CallDetail() if told := self._call_payloads.detail(fact, self.leg.project):
                return [_EventDraft("runwire.call_detail", told, agent, fact.id)]
            case facts.WorkStart():
                return self._ready()
            case facts.TurnStart():
                drafts = self._ready() + self._unended([agent])
                self._in_turn[agent] = None
                return [*drafts, _EventDraft("turn.started", {}, agent)]
            case facts.TurnEnd(error=error) if agent in self._in_turn:
                del self._in_turn[agent]
                if error is None:
                    return [_EventDraft("turn.completed", {}, agent)]
                return [_EventDraft("turn.failed", {"error": error}, agent)]
            case facts.Total(others=others):
                self._stated |= sum(figure for figure, amount in (others or {}).items() if amount)
                totals = self._running.totals_with(self._condenser.condensed())
                totals.lower_bound |= self._condenser.lower_bound
                self._requests.totals = copy(totals)
                return self._usage_drafts(totals, totals.lower_bound)
            case LegEnd(is_final=True):
                return self._exit()
        return []

    def _ready(self) -> list[_EventDraft]:
        was_running, self._is_running = self._is_running, True
        return [] if was_running else [_EventDraft("session.ready", {})]

    def _unended(self, agents: Iterable[Hashable]) -> list[_EventDraft]:
        unended = [agent for agent in agents if agent in self._in_turn]
        for agent in unended:
            del self._in_turn[agent]
        return [
            _EventDraft("turn.failed", {"error": "the turn has no end"}, each) for each in unended
        ]

    def _exit(self, end: LegEnd | None = None) -> list[_EventDraft]:
        leg = self.leg
        is_in_doubt = bool(leg.end and leg.end.needs_usage)
        end = end or ending(leg, has_tokens=is_in_doubt and self._running.grows_with(leg))
        if end.outcome == "incomplete":
            return []
        self._is_running = False
        payload = _stated(outcome=end.outcome, reason=end.reason)
        return [*self._unended(list(self._in_turn)), _EventDraft("process.exited", payload)]

    def _request_drafts(self, requests: Iterable[dict[str, Any]]) -> list[_EventDraft]:
        drafts = []
        for request in requests:
            totals = self._requests.totals
            for draft in self._usage_drafts(totals, totals.lower_bound):
                draft.payload["request"] = request
                drafts.append(draft)
        return drafts

    def _usage_drafts(self, totals: Totals, lost: FigureSet) -> list[_EventDraft]:
        """`lost` are the figures that may be too low though the events do not show it."""
        totals.stated &= USAGE | (self._stated & DURATION)
        self._usage = stated_figures(totals)
        if (lost | self._stated) & COUNTS & ~self.leg.not_reported:
            self._usage["counts_are_partial"] = True
        return [_EventDraft("runwire.usage", dict(self._usage))] if totals.stated else []

    def _line(self, draft: _EventDraft, has_time: bool = False) -> bytes:
        return _encode(self._event(draft, has_time, b"", starts_file=False))

    def _event(
        self, draft: _EventDraft, has_time: bool, origin: bytes, starts_file: bool
    ) -> _WrittenEvent:
        self._sequence += 1
        kind, agent, payload = draft.kind, draft.agent, draft.payload
        event_id = self._ids.new("evt_")
        if kind == "turn.started":
            self._turns[agent] = self._ids.new("turn_")
        has_ended = kind in {"turn.completed", "turn.failed"}
        if not has_time:
            payload["time_source"] = "carried" if self._time else "none"
        if origin:
            payload["origin"] = Raw(origin)
            if starts_file:
                payload["starts_file"] = True
        return _WrittenEvent(
            "1",
            event_id,
            kind,
            self._time or NO_TIME,
            CONVERTER,
            self._id,
            self._sequence,
            self._turns.pop(agent) if has_ended else self._turns.get(agent),
            None if draft.call is None else self._parent(draft, draft.call, event_id),
            self._process,
            _EXACT if origin else _DERIVED,
            payload,
        )

    def _parent(self, draft: _EventDraft, call: str, event_id: str) -> str | None:
        if draft.kind != "agent.tool_use":
            return self._calls.get((draft.agent, call))
        self._calls[draft.agent, call] = event_id
        return None


@cache
def _process(catalog: str) -> Raw:
    return Raw(_encode({"provider": catalog}))


def _ends_work(fact: Fact) -> bool:
    """Tell whether no reply can grow after a fact, so that all usage so far goes before it."""
    return type(fact) is facts.Total or (type(fact) is LegEnd and fact.is_final)


def _delta(fact: facts.Text) -> _EventDraft:
    phase = "thought" if fact.is_reasoning else "message"
    return _EventDraft("agent.delta", {"content": fact.content, "phase": phase}, fact.agent)


def _denied(fact: facts.Denial) -> _EventDraft:
    denied = _stated(action=fact.tool, display_name=fact.tool, tool_use_id=fact.call)
    return _EventDraft("agent.permission_denied", denied, fact.agent, fact.call)


def _warning(fact: facts.AgentWarning) -> _EventDraft:
    return _EventDraft("runwire.warning", {"message": fact.message}, fact.agent)


def _compaction(fact: facts.Compaction) -> _EventDraft:
    return _EventDraft("runwire.compaction", _stated(freed_tokens=fact.freed_tokens), fact.agent)


_PLAIN: dict[type, Callable[[Any], _EventDraft]] = {
    facts.Text: _delta,
    facts.Denial: _denied,
    facts.AgentWarning: _warning,
    facts.Compaction: _compaction,
}
"""The facts that need nothing from earlier ones."""


def _stated(**members: Any) -> dict[str, Any]:
    return {name: value for name, value in members.items() if value is not None}
