"""Writes the facts of any stream in the runtime-events envelope."""

from collections.abc import Hashable, Iterable, Iterator
from copy import copy
from typing import Any, NamedTuple

import msgspec

from runwire.catalog.validators import is_time
from runwire.export.ids import Ids, compact
from runwire.input.items import BadRecord, Pause
from runwire.input.stream import Event
from runwire.producers import COMMON, CONVERTER, producer_of
from runwire.runs import facts
from runwire.runs.facts import End, Fact
from runwire.runs.identity import Run, Runs, Step
from runwire.runs.intake import Entry, Intake, Lost
from runwire.runs.ledger import totals_of
from runwire.runs.meter import Meter
from runwire.runs.sessions import sessions
from runwire.runs.settlement import ending, settle
from runwire.runs.totals import USAGE, Totals, rounded

NO_TIME = "1970-01-01T00:00:00Z"
PREVIEW_LENGTH = 200


class _Draft(NamedTuple):
    kind: str
    payload: dict[str, Any]
    agent: Hashable = None


class RuntimeEvents:
    def __init__(self, intake: Intake) -> None:
        self._intake = intake
        self._runs = Runs(intake)
        self._ids = Ids()
        self._sessions: dict[Run, _Session] = {}
        self._files = self._empty_files = 0

    def lines(self, path: str, items: Iterator[Event | BadRecord | Pause]) -> Iterator[bytes]:
        is_first = is_empty = True
        entries = self._intake.entries(path, self._ids.begin_file(items))
        for step in self._runs.read(path, entries):
            entry, is_empty = step.entry, False
            if step.run.catalog == COMMON:
                yield from [entry.event.original.strip()] if isinstance(entry, Entry) else ()
                continue
            extra: dict[str, Any] = {"lost_event": True} if isinstance(entry, Lost) else {}
            if isinstance(entry, Entry):
                self._ids.absorb(text := compact(entry.event))
                extra = {"origin": msgspec.Raw(text), **({"starts_file": True} if is_first else {})}
                is_first = False
            if step.run not in self._sessions:
                self._sessions[step.run] = _Session(step.run, self._ids)
            yield from self._sessions[step.run].lines(step, extra)
        self._files += 1
        self._empty_files += is_empty

    def finish(self) -> Iterator[bytes]:
        """Correct the totals of runs whose files came in another order, or twice."""
        itemised = [run for run in self._sessions if producer_of(run.catalog).HAS_IDS]
        for run, whole in sessions(itemised).items():
            totals = totals_of(whole.items, ()).marked(lower_bound=whole.lower_bound)
            yield from self._sessions[run].close(totals, whole.end)
        others = (run for run in self._sessions if not producer_of(run.catalog).HAS_IDS)
        for run, settlement in settle(others).items():
            if run.legs[1:]:
                yield from self._sessions[run].correction(settlement.totals)
        # Among other files, one without events would leave no trace, and so pass a gate.
        for _ in range(self._empty_files if self._files > 1 else 0):
            session = _Session(Run(COMMON, None), self._ids)
            yield session.remark({"empty_file": True})


class _Session:
    """Keeps one run well-formed: it has a start, and each turn starts and ends once."""

    def __init__(self, run: Run, ids: Ids) -> None:
        self._run, self._ids = run, ids
        self._id = ids.new("ses_") if run.id is None else run.id
        self._sequence = 0
        self._time: str | None = None
        self._is_running = self._states_duration = False
        self._in_turn: dict[Hashable, None] = {}
        self._turns: dict[Hashable, str] = {}
        self._calls: dict[tuple[Hashable, str], str] = {}
        self._meter, self._metered = Meter(), 0
        self._usage: dict[str, Any] = {}

    def lines(self, step: Step, extra: dict[str, Any]) -> list[bytes]:
        has_time = is_time(step.time)
        self._time = step.time if has_time else self._time
        drafts = [draft for fact in step.facts for draft in self._drafts(fact)]
        end = self._run.legs[-1].end
        if (
            step.entry is None
            and end
            and not end.is_final
            and not producer_of(self._run.catalog).HAS_IDS
        ):
            drafts += self._exit()
        if extra and not drafts:
            drafts = [_Draft("runwire.passthrough", {})]
        last = len(drafts) - 1
        return [self._line(d, has_time, extra if n == last else {}) for n, d in enumerate(drafts)]

    def remark(self, payload: dict[str, Any]) -> bytes:
        return self._line(_Draft("runwire.passthrough", payload), False, {})

    def correction(self, totals: Totals) -> list[bytes]:
        before = self._usage
        drafts = self._usage_drafts(totals)
        return [self._line(draft, False, {}) for draft in drafts if self._usage != before]

    def close(self, totals: Totals, end: End) -> list[bytes]:
        """End a run that any later file could have added to."""
        drafts = self._usage_drafts(totals) + self._exit(end)
        return [self._line(draft, False, {}) for draft in drafts]

    def _drafts(self, fact: Fact) -> Iterable[_Draft]:
        """Add the starts and ends that the source leaves out, and drop those that it repeats."""
        agent = fact.agent
        match fact:
            case facts.Start():
                return self._ready()
            case facts.TurnStart():
                drafts = self._ready() + self._unended([agent])
                self._in_turn[agent] = None
                return [*drafts, _Draft("turn.started", {}, agent)]
            case facts.TurnEnd(error=error) if agent in self._in_turn:
                del self._in_turn[agent]
                if error is None:
                    return [_Draft("turn.completed", {}, agent)]
                return [_Draft("turn.failed", {"error": error}, agent)]
            case facts.Usage(own=own):
                self._states_duration |= "duration_ms" in own.figures
                return self._usage_drafts(self._meter_so_far().totals)
            case End(is_final=True):
                return self._exit()
        return [_Draft(*plain, agent)] if (plain := _plain(fact)) else []

    def _ready(self) -> list[_Draft]:
        was_running, self._is_running = self._is_running, True
        return [] if was_running else [_Draft("session.ready", {})]

    def _unended(self, agents: Iterable[Hashable]) -> list[_Draft]:
        unended = [agent for agent in agents if agent in self._in_turn]
        for agent in unended:
            del self._in_turn[agent]
        return [_Draft("turn.failed", {"error": "the turn has no end"}, each) for each in unended]

    def _exit(self, end: End | None = None) -> list[_Draft]:
        end = end or ending(self._run.legs[-1], has_grown=self._meter_so_far().has_grown)
        if end.outcome == "incomplete":
            return []
        self._is_running = False
        payload = _stated(outcome=end.outcome, reason=end.reason)
        return [*self._unended(list(self._in_turn)), _Draft("process.exited", payload)]

    def _meter_so_far(self) -> Meter:
        *done, latest = self._run.legs[self._metered :]
        for leg in done:
            self._meter.add(leg)
        self._metered += len(done)
        meter = copy(self._meter)
        meter.add(latest)
        return meter

    def _usage_drafts(self, totals: Totals) -> list[_Draft]:
        names = [*USAGE, *["duration_ms"] * self._states_duration]
        figures = rounded({n: totals.figures[n] for n in names if n in totals.figures})
        marks = {"estimated": totals.estimated, "lower_bound": totals.lower_bound}
        named = {mark: [name for name in figures if name in among] for mark, among in marks.items()}
        self._usage = figures | {mark: among for mark, among in named.items() if among}
        return [_Draft("runwire.usage", self._usage)] if figures else []

    def _line(self, draft: _Draft, has_time: bool, extra: dict[str, Any]) -> bytes:
        self._sequence += 1
        event_id = self._ids.new("evt_")
        if draft.kind == "turn.started":
            self._turns[draft.agent] = self._ids.new("turn_")
        links = _stated(
            turn_id=self._turns.get(draft.agent), parent_id=self._parent(draft, event_id)
        )
        if draft.kind in ("turn.completed", "turn.failed"):
            del self._turns[draft.agent]
        mark = {} if has_time else {"time_source": "carried" if self._time else "none"}
        event = {
            "schema_version": "1",
            "id": event_id,
            "kind": draft.kind,
            "time": self._time or NO_TIME,
            "app": CONVERTER,
            "session_id": self._id,
            "sequence": self._sequence,
            **links,
            "process": {"provider": self._run.catalog},
            "source": {
                "channel": "stdio",
                "confidence": "exact" if "origin" in extra else "derived",
            },
            "payload": draft.payload | mark | extra,
        }
        return msgspec.json.encode(event)

    def _parent(self, draft: _Draft, event_id: str) -> str | None:
        match draft.payload:
            case {"tool_use": {"id": call}}:
                self._calls[draft.agent, call] = event_id
            case {"tool_result": {"id": call}} | {"tool_use_id": call}:
                return self._calls.get((draft.agent, call))
        return None


def _plain(fact: Fact) -> tuple[str, dict[str, Any]] | None:
    """Return the kind and payload of a fact that needs nothing from earlier ones."""
    match fact:
        case facts.Text():
            phase = "thought" if fact.is_reasoning else "message"
            return "agent.delta", {"content": fact.content, "phase": phase}
        case facts.ToolCall():
            call = {"id": fact.id, "name": fact.name, "input": fact.input}
            return "agent.tool_use", {"tool_use": call}
        case facts.ToolResult():
            preview = fact.output[:PREVIEW_LENGTH]
            result = _stated(id=fact.id, is_error=fact.is_error, content_preview=preview)
            return "agent.tool_result", {"tool_result": result}
        case facts.Denial():
            denied = _stated(action=fact.tool, display_name=fact.tool, tool_use_id=fact.call)
            return "agent.permission_denied", denied
        case facts.Problem():
            return "runwire.warning", {"message": fact.message}
        case facts.Compaction():
            return "runwire.compaction", _stated(freed_tokens=fact.freed_tokens)
    return None


def _stated(**members: Any) -> dict[str, Any]:
    return {name: value for name, value in members.items() if value is not None}
