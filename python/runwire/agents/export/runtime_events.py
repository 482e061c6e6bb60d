"""Writes the facts of any stream in the runtime-events envelope."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from copy import copy
from typing import Any

import msgspec
from msgspec import Raw

from runwire.agents import facts
from runwire.agents.export.ids import Ids
from runwire.agents.facts import NOTHING, USAGE, Fact, LegEnd, Totals
from runwire.agents.producers import COMMON, CONVERTER
from runwire.agents.producers.base import Detail
from runwire.agents.reading.identity import Runs
from runwire.agents.reading.intake import Entries, Intake, LostLine
from runwire.agents.reading.run_reader import ReaderStep, Run
from runwire.agents.usage.accounts import accounts
from runwire.agents.usage.meter import Meter
from runwire.agents.usage.periods import Period
from runwire.agents.usage.prices import Prices
from runwire.agents.usage.sessions import age_of
from runwire.agents.usage.settlement import cost_of, ending
from runwire.agents.usage.sums import rounded
from runwire.documents.validators import is_time
from runwire.input.batches import Item

NO_TIME = "1970-01-01T00:00:00Z"
PREVIEW_LENGTH = 200
_ALL_TIME = Period()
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
        self._runs = Runs(intake, Detail.TEXT)
        self._ids, self._prices = Ids(), Prices()
        self._sessions: dict[Run, _SessionWriter] = {}
        self._files = self._empty_files = 0

    def lines(self, path: str, items: Iterator[Item]) -> Iterator[bytes]:
        is_first = is_empty = True
        lost_before_runs = 0

        def entries() -> Iterator[Entries | LostLine]:
            """Count the damaged lines that no run can take, and so no step will show."""
            nonlocal lost_before_runs
            for each in self._intake.entries(path, self._ids.begin_file(items)):
                if is_empty and isinstance(each, LostLine):
                    lost_before_runs += 1
                yield each

        for step in self._runs.read(path, entries()):
            if is_empty:
                is_empty = False
                yield from self._leading_damage(lost_before_runs)
            if step.run.catalog == COMMON:
                if step.text:
                    yield step.original.strip()
                elif step.is_lost:
                    yield self._remark({"lost_event": True})
                continue
            self._ids.absorb(step.text)
            if (session := self._sessions.get(step.run)) is None:
                session = self._sessions[step.run] = _SessionWriter(
                    step.run, self._ids, self._prices
                )
            yield from session.lines(step, is_first)
            is_first = is_first and not step.text
        self._files += 1
        if is_empty:
            self._empty_files += 1
            yield from self._leading_damage(lost_before_runs)

    def finish(self) -> Iterator[bytes]:
        """Settle the runs as a summary does: any file can continue, repeat or fork another."""
        settled = accounts(self._sessions, _ALL_TIME, self._prices)
        itemised = [run for run in settled if run.has_ids]
        for run in sorted(itemised, key=lambda run: age_of(run, settled[run].legs)):
            yield from self._sessions[run].close(settled[run].totals, settled[run].end)
        for run, account in settled.items():
            if not run.has_ids:
                yield from self._sessions[run].correction(account.totals)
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
        return _SessionWriter(Run(COMMON, None), self._ids, self._prices).remark(payload)


class _SessionWriter:
    """Keeps one run well-formed: it has a start, and each turn starts and ends once."""

    def __init__(self, run: Run, ids: Ids, prices: Prices) -> None:
        self._run, self._ids, self._prices = run, ids, prices
        self._id = ids.new("ses_") if run.id is None else run.id
        self._process = Raw(_encode({"provider": run.catalog}))
        self._sequence = 0
        self._time: str | None = None
        self._is_running = self._states_duration = False
        self._in_turn: dict[Hashable, None] = {}
        self._turns: dict[Hashable, str] = {}
        self._calls: dict[tuple[Hashable, str], str] = {}
        self._meter, self._metered = Meter(), 0
        self._totals = NOTHING
        self._usage: dict[str, Any] = {}
        """The latest totals, and the payload that was made of them."""

    def lines(self, step: ReaderStep, starts_file: bool) -> list[bytes]:
        if has_time := is_time(step.time):
            self._time = step.time
        drafts: list[_EventDraft] = []
        for fact in step.facts:
            if plain := _PLAIN.get(type(fact)):
                drafts.append(plain(fact))
            else:
                drafts += self._drafts(fact)
        if not (step.text or step.is_lost):  # The file has ended.
            end = self._run.legs[-1].end
            if end and not end.is_final and not self._run.has_ids:
                drafts += self._exit()
            return [self._line(draft, has_time) for draft in drafts]
        last = drafts.pop() if drafts else _EventDraft(_PASSTHROUGH, {})
        lines = [self._line(draft, has_time) for draft in drafts] if drafts else []
        if step.is_lost:
            last.payload["lost_event"] = True
        lines.append(self._line(last, has_time, step.text, starts_file))
        return lines

    def remark(self, payload: dict[str, Any]) -> bytes:
        return self._line(_EventDraft(_PASSTHROUGH, payload))

    def correction(self, totals: Totals) -> list[bytes]:
        if totals == self._totals:  # As for most runs.
            return []
        before = self._usage
        drafts = self._usage_drafts(totals)
        return [self._line(draft) for draft in drafts if self._usage != before]

    def close(self, totals: Totals, end: LegEnd) -> list[bytes]:
        """End a run that any later file could have added to."""
        return list(map(self._line, self._usage_drafts(totals) + self._exit(end)))

    def _drafts(self, fact: Fact) -> Iterable[_EventDraft]:
        """Add the starts and ends that the source leaves out, and drop those that it repeats."""
        agent = fact.agent
        match fact:
            case facts.LegStart():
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
            case facts.Usage(own=own):
                self._states_duration |= "duration_ms" in own.figures
                return self._usage_drafts(self._meter_so_far().totals)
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
        leg = self._run.legs[-1]
        is_in_doubt = bool(leg.end and leg.end.needs_usage)
        end = end or ending(leg, has_grown=is_in_doubt and self._meter_so_far().has_grown)
        if end.outcome == "incomplete":
            return []
        self._is_running = False
        payload = _stated(outcome=end.outcome, reason=end.reason)
        return [*self._unended(list(self._in_turn)), _EventDraft("process.exited", payload)]

    def _meter_so_far(self) -> Meter:
        *done, latest = self._run.legs[self._metered :]
        for leg in done:
            self._meter.add(leg, cost_of(leg, self._prices))
        self._metered += len(done)
        meter = copy(self._meter)
        meter.add(latest, cost_of(latest, self._prices))
        return meter

    def _usage_drafts(self, totals: Totals) -> list[_EventDraft]:
        self._totals = totals
        names = (*USAGE, "duration_ms") if self._states_duration else USAGE
        figures = rounded({n: totals.figures[n] for n in names if n in totals.figures})
        marks = {"estimated": totals.estimated, "lower_bound": totals.lower_bound}
        named = {mark: [name for name in figures if name in among] for mark, among in marks.items()}
        self._usage = figures | {mark: among for mark, among in named.items() if among}
        return [_EventDraft("runwire.usage", dict(self._usage))] if figures else []

    def _line(
        self,
        draft: _EventDraft,
        has_time: bool = False,
        origin: bytes = b"",
        starts_file: bool = False,
    ) -> bytes:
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
        event = _WrittenEvent(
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
        return _encode(event)

    def _parent(self, draft: _EventDraft, call: str, event_id: str) -> str | None:
        if draft.kind != "agent.tool_use":
            return self._calls.get((draft.agent, call))
        self._calls[draft.agent, call] = event_id
        return None


def _delta(fact: facts.Text) -> _EventDraft:
    phase = "thought" if fact.is_reasoning else "message"
    return _EventDraft("agent.delta", {"content": fact.content, "phase": phase}, fact.agent)


def _tool_use(fact: facts.ToolCall) -> _EventDraft:
    call = {"id": fact.id, "name": fact.name, "input": fact.input}
    return _EventDraft("agent.tool_use", {"tool_use": call}, fact.agent, fact.id)


def _tool_result(fact: facts.ToolResult) -> _EventDraft:
    preview = fact.output[:PREVIEW_LENGTH]
    result = _stated(id=fact.id, is_error=fact.is_error, content_preview=preview)
    return _EventDraft("agent.tool_result", {"tool_result": result}, fact.agent, fact.id)


def _denied(fact: facts.Denial) -> _EventDraft:
    denied = _stated(action=fact.tool, display_name=fact.tool, tool_use_id=fact.call)
    return _EventDraft("agent.permission_denied", denied, fact.agent, fact.call)


def _warning(fact: facts.AgentWarning) -> _EventDraft:
    return _EventDraft("runwire.warning", {"message": fact.message}, fact.agent)


def _compaction(fact: facts.Compaction) -> _EventDraft:
    return _EventDraft("runwire.compaction", _stated(freed_tokens=fact.freed_tokens), fact.agent)


_PLAIN: dict[type, Callable[[Any], _EventDraft]] = {
    facts.Text: _delta,
    facts.ToolCall: _tool_use,
    facts.ToolResult: _tool_result,
    facts.Denial: _denied,
    facts.AgentWarning: _warning,
    facts.Compaction: _compaction,
}
"""The facts that need nothing from earlier ones."""


def _stated(**members: Any) -> dict[str, Any]:
    return {name: value for name, value in members.items() if value is not None}
