"""Writes one run as a session of the common envelope.

An event of the source can give several. The last has it as its origin, unless that is only the
usage of a request, which follows what the model said. From Codex:

    thread.started    session.ready (origin)
    item.started      agent.tool_use (origin)
    item.updated      runwire.passthrough (origin)
    turn.completed    runwire.usage, turn.completed (origin)
"""

from collections.abc import Callable, Hashable, Iterable
from functools import cache
from typing import Any, TypeAlias

from msgspec import Raw, Struct, field, json
from msgspec.structs import replace

from runwire.agents import facts
from runwire.agents.export.call_payloads import CallPayloads
from runwire.agents.export.ids import Ids
from runwire.agents.export.outbox import Outbox
from runwire.agents.export.request_usage import RequestUsage
from runwire.agents.facts import LegEnd
from runwire.agents.figures import COUNTS, DURATION, USAGE, FigureSet, figures_named
from runwire.agents.producers import CONVERTER
from runwire.agents.reading.ledger import Leg
from runwire.agents.reading.run_reader import ReaderStep
from runwire.agents.reading.sums import Totals
from runwire.agents.usage.accounts import Account
from runwire.agents.usage.condensing import Condenser
from runwire.agents.usage.prices import Prices
from runwire.agents.usage.running import RunningUsage
from runwire.agents.usage.stream_accounts import Elsewhere, ending, first_models
from runwire.documents.validators import is_time

Payload: TypeAlias = dict[str, Any]

_NO_TIME = "1970-01-01T00:00:00Z"
_PASSTHROUGH = "runwire.passthrough"
_EXACT, _DERIVED = (
    Raw(json.encode({"channel": "stdio", "confidence": each})) for each in ("exact", "derived")
)


class Conversion(Struct):
    """What the sessions of one job share."""

    ids: Ids
    outbox: Outbox
    prices: Prices
    facts: Raw | None = None
    """Those of a user's catalog, which a reader of the origins needs. A job has at most one."""
    request_owners: dict[tuple[str, str], RequestUsage] = {}
    elsewhere: Elsewhere = field(default_factory=Elsewhere)
    """It stays empty: what other runs show is left to the settling at the end."""


class _WrittenEvent(Struct, omit_defaults=True, gc=False):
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
    payload: Any = None


class SessionWriter:
    """Keeps one run well-formed: it has a start, and each turn starts and ends once."""

    def __init__(self, first: Leg, conversion: Conversion) -> None:
        self.leg, self._conversion = first, conversion
        """The latest."""
        self._id = conversion.ids.new("ses_") if first.run_id is None else first.run_id
        self._process = _process(first.catalog)
        self._has_origin = self._is_running = False
        self._sequence = 0
        self._time = _NO_TIME
        self._time_source: str | None = "none"
        """None while the source's event at hand states the time."""
        self._subagent: str | None = None
        """That of the same event."""
        self._latest: _WrittenEvent | None = None
        """The last that it has given so far."""
        self._later_usage: list[Payload] = []
        """That of its requests."""
        self._turns: dict[Hashable, str] = {}
        """By job, the id of its open turn."""
        self._call_events: dict[tuple[Hashable, str], str] = {}
        self._calls = CallPayloads()
        self._requests = RequestUsage(conversion.prices, conversion.request_owners)
        models = first_models((), conversion.prices)
        self._running = RunningUsage.begin(conversion.prices, conversion.elsewhere, models)
        self._condenser = Condenser(first, conversion.prices)
        self._stated = 0
        """The figures beside usage that a total has stated."""
        self._usage: Payload = {}
        """The totals in the latest `runwire.usage`."""

    def write(self, step: ReaderStep, starts_file: bool) -> None:
        leg, self._subagent = step.leg, step.subagent
        if step.at is not None and is_time(step.time):
            self._time, self._time_source = step.time, None
        elif self._time_source is None:
            self._time_source = "carried"
        if leg is not self.leg:
            self._begin_leg(leg)
        if leg.project is not self._calls.project and leg.has_begun:  # Else it is a sub-agent's.
            self._calls.project = leg.project
        for fact in step.facts:
            if write := _WRITERS.get(type(fact)):
                write(self, fact)
        if not (step.text or step.is_lost):
            self._end_file()
            return
        if self._latest is None and self._later_usage:
            self._write_later_usage()
        main = self._latest or self._event(_PASSTHROUGH, {})
        if step.is_lost:
            main.payload["lost_event"] = True
        else:
            if carried := self._conversion.facts:
                main.payload["origin_kind"] = step.kind
                if starts_file or not self._has_origin:
                    main.payload["origin_facts"] = carried
                self._has_origin = True
            main.source, main.payload["origin"] = _EXACT, Raw(step.text)
            if starts_file:
                main.payload["starts_file"] = True
        if self._later_usage:
            self._write_later_usage()
        self._latest = None

    def remark(self, payload: Payload) -> None:
        self._event(_PASSTHROUGH, payload)

    def correct(self, account: Account) -> None:
        """Write the usage again, if settling has changed it."""
        before = self._usage
        usage = self._usage_of(account.totals(), account.lower_bound)
        if usage and self._usage != before:
            self._event("runwire.usage", usage)

    def take_back_usage(self) -> None:
        """Settling has found that all of it counts for another run."""
        if stated := figures_named(self._usage):
            self._event("runwire.usage", Totals(stated).stated_figures())

    def close(self, account: Account) -> None:
        """End a run that any later file could have added to."""
        if usage := self._usage_of(account.totals(), account.lower_bound):
            self._event("runwire.usage", usage)
        self._exit(account.end)

    def _begin_leg(self, leg: Leg) -> None:
        self._end_replies()
        if not self.leg.has_ids:
            self._running.add(self.leg)
            self._requests.forget_ids()
        self.leg, self._condenser = leg, Condenser(leg, self._conversion.prices)

    def _end_file(self) -> None:
        self._end_replies()
        if (end := self.leg.end) and not end.is_final and not self.leg.has_ids:
            self._exit()
        self._latest = None

    def _event(self, kind: str, payload: Payload, agent: Hashable = None) -> _WrittenEvent:
        self._sequence += 1
        if self._time_source:
            payload["time_source"] = self._time_source
        self._latest = event = _WrittenEvent(
            "1",
            self._conversion.ids.new("evt_"),
            kind,
            self._time,
            CONVERTER,
            self._id,
            self._sequence,
            self._turns.get(agent),
            None,
            self._process,
            _DERIVED,
            payload,
        )
        self._conversion.outbox.events.append(event)
        return event

    def _event_of_call(self, kind: str, payload: Payload, agent: Hashable, call: Any) -> None:
        self._event(kind, payload, agent).parent_id = self._call_events.get((agent, call))

    # Starts and ends: those that the source leaves out are added, and repeated ones dropped.

    def _work_start(self, _: facts.WorkStart) -> None:
        self._calls.release_all()
        self._start()

    def _start(self) -> None:
        if not self._is_running:
            self._is_running = True
            self._event("session.ready", {})

    def _turn_start(self, fact: facts.TurnStart) -> None:
        self._start()
        if fact.agent in self._turns:
            self._give_up_turn(fact.agent)
        event = self._event("turn.started", {})
        event.turn_id = self._turns[fact.agent] = self._conversion.ids.new("turn_")

    def _turn_end(self, fact: facts.TurnEnd) -> None:
        if fact.agent in self._turns:
            if fact.error is None:
                self._event("turn.completed", {}, fact.agent)
            else:
                self._event("turn.failed", {"error": fact.error}, fact.agent)
            del self._turns[fact.agent]

    def _give_up_turn(self, agent: Hashable) -> None:
        self._turn_end(facts.TurnEnd("the turn has no end", agent=agent))

    def _leg_end(self, fact: LegEnd) -> None:
        self._calls.release_all()
        if fact.is_final:
            self._end_replies()
            self._exit()

    def _exit(self, end: LegEnd | None = None) -> None:
        leg = self.leg
        is_in_doubt = bool(leg.end and leg.end.needs_usage)
        end = end or ending(leg, has_tokens=is_in_doubt and self._running.grows_with(leg))
        if end.outcome == "incomplete":
            return
        self._is_running = False
        for agent in list(self._turns):
            self._give_up_turn(agent)
        self._event("process.exited", _stated(outcome=end.outcome, reason=end.reason))

    # What the agent says and does.

    def _text(self, fact: facts.Text) -> None:
        phase = "thought" if fact.is_reasoning else "message"
        self._event("agent.delta", {"content": fact.content, "phase": phase}, fact.agent)

    def _call(self, fact: facts.ToolCall) -> None:
        call = self._calls.opened(fact, self.leg.project)
        if call.is_held:
            self._conversion.outbox.hold_next(call)
        event = self._event("agent.tool_use", {"tool_use": call.tool_use}, fact.agent)
        self._call_events[fact.agent, fact.id] = event.id

    def _call_detail(self, fact: facts.CallDetail) -> None:
        if told := self._calls.detail(fact, self.leg.project):
            self._event_of_call("runwire.call_detail", told, fact.agent, fact.id)

    def _result(self, fact: facts.ToolResult) -> None:
        if self._requests.waiting:
            # A stream knows a sub-agent by the call that started it, which is now over too.
            for subagent in (fact.id, self._subagent):
                self._write_usage(self._usage_after(self._requests.end_reply(fact.agent, subagent)))
        payload = {"tool_result": self._calls.result(fact)}
        self._event_of_call("agent.tool_result", payload, fact.agent, fact.id)

    def _denial(self, fact: facts.Denial) -> None:
        denied = _stated(action=fact.tool, display_name=fact.tool, tool_use_id=fact.call)
        self._event_of_call("agent.permission_denied", denied, fact.agent, fact.call)

    def _warning(self, fact: facts.AgentWarning) -> None:
        self._event("runwire.warning", {"message": fact.message}, fact.agent)

    def _compaction(self, fact: facts.Compaction) -> None:
        self._event("runwire.compaction", _stated(freed_tokens=fact.freed_tokens), fact.agent)

    # Usage.

    def _request(self, fact: facts.Request) -> None:
        self._later_usage += self._usage_after(self._requests.take(fact, self._subagent, self.leg))

    def _total(self, fact: facts.Total) -> None:
        self._end_replies()
        if fact.others:
            self._stated |= sum(figure for figure, amount in fact.others.items() if amount)
        totals = self._running.totals_with(self._condenser.condensed())
        totals.lower_bound |= self._condenser.lower_bound
        self._requests.totals = replace(totals)
        if usage := self._usage_of(totals, totals.lower_bound):
            self._event("runwire.usage", usage)

    def _end_replies(self) -> None:
        """No reply can grow any more, so all usage so far is written."""
        if self._later_usage:
            self._write_later_usage()
        if self._requests.waiting:
            self._write_usage(self._usage_after(self._requests.end_replies()))

    def _write_later_usage(self) -> None:
        self._write_usage(self._later_usage)
        self._later_usage.clear()

    def _write_usage(self, payloads: list[Payload]) -> None:
        for payload in payloads:
            self._event("runwire.usage", payload)

    def _usage_after(self, requests: Iterable[Payload]) -> list[Payload]:
        """Return a payload for each request, with the totals up to it."""
        payloads = []
        for request in requests:
            totals = self._requests.totals
            if usage := self._usage_of(totals, totals.lower_bound):
                usage["request"] = request
                payloads.append(usage)
        return payloads

    def _usage_of(self, totals: Totals, lost: FigureSet) -> Payload | None:
        """`lost` are the figures that may be too low though the events do not show it."""
        totals.stated &= USAGE | (self._stated & DURATION)
        self._usage = totals.stated_figures()
        if (lost | self._stated) & COUNTS & ~self.leg.not_reported:
            self._usage["counts_are_partial"] = True
        return self._usage.copy() if totals.stated else None


_WRITERS: dict[type, Callable[[SessionWriter, Any], None]] = {
    facts.WorkStart: SessionWriter._work_start,
    facts.LegStart: SessionWriter._work_start,
    facts.TurnStart: SessionWriter._turn_start,
    facts.TurnEnd: SessionWriter._turn_end,
    facts.LegEnd: SessionWriter._leg_end,
    facts.Text: SessionWriter._text,
    facts.ToolCall: SessionWriter._call,
    facts.CallDetail: SessionWriter._call_detail,
    facts.ToolResult: SessionWriter._result,
    facts.Denial: SessionWriter._denial,
    facts.AgentWarning: SessionWriter._warning,
    facts.Compaction: SessionWriter._compaction,
    facts.Request: SessionWriter._request,
    facts.Total: SessionWriter._total,
}


@cache
def _process(catalog: str) -> Raw:
    return Raw(json.encode({"provider": catalog}))


def _stated(**members: Any) -> Payload:
    return {name: value for name, value in members.items() if value is not None}
