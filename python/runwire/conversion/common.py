"""Writes the facts of any stream in the runtime-events envelope."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import chain
from typing import Any

from runwire.agents import facts
from runwire.agents.facts import Fact
from runwire.agents.runs import Meaning, Run, meanings
from runwire.agents.runtime_events import CONVERTER
from runwire.bindings.codec import dump
from runwire.conversion.ids import Ids, bare
from runwire.reading import Line

COMMON = "runtime-events"
NO_TIME = "1970-01-01T00:00:00Z"

_PASSTHROUGH = Fact("runwire.passthrough", {})
_TURN_ENDS = ("turn.completed", "turn.failed")


def to_common(lines: Iterator[Line]) -> Iterator[bytes]:
    first = next(lines, None)
    if first is None:
        return
    lines = chain([first], lines)
    if first.format.catalog.name == COMMON:
        yield from (bare(line.text) for line in lines)
        return
    ids = Ids()
    sessions: dict[Run, _Session] = {}
    for meaning in meanings(lines):
        if meaning.line:
            ids.absorb(meaning.line.text)
        if meaning.run not in sessions:
            sessions[meaning.run] = _Session(meaning.run, ids)
        yield from map(dump, sessions[meaning.run].events(meaning))


class _Session:
    """Keeps one run well-formed: it has a start, and each turn starts and ends once."""

    def __init__(self, run: Run, ids: Ids) -> None:
        self._ids = ids
        self._catalog = run.catalog
        self._id = ids.new("ses_") if run.id is None else run.id
        self._sequence = 0
        self._time: str | None = None
        self._is_running = False
        self._turns: dict[Hashable, str] = {}
        self._calls: dict[tuple[Hashable, str], str] = {}

    def events(self, meaning: Meaning) -> Iterator[dict[str, Any]]:
        self._time = meaning.time or self._time
        mark = {} if meaning.time else {"time_source": "carried" if self._time else "none"}
        events = [self._event(fact, mark) for fact in self._completed(meaning.facts)]
        if meaning.line:
            events = events or [self._event(_PASSTHROUGH, mark)]
            events[-1]["payload"]["origin"] = meaning.line.value
            events[-1]["source"]["confidence"] = "exact"
        return iter(events)

    def _completed(self, stated: Iterable[Fact]) -> Iterator[Fact]:
        """Add the starts and ends that the source leaves out, and drop those that it repeats."""
        for fact in stated:
            if fact.kind in ("session.ready", "turn.started") and not self._is_running:
                self._is_running = True
                yield facts.run_started()
            if fact.kind in ("turn.started", "process.exited"):
                lanes = [
                    lane for lane in self._turns if fact.kind != "turn.started" or lane == fact.lane
                ]
                yield from (facts.turn_failed("the turn has no end", lane) for lane in lanes)
            self._is_running &= fact.kind != "process.exited"
            is_idle = fact.kind in _TURN_ENDS and fact.lane not in self._turns
            if fact.kind != "session.ready" and not is_idle:
                yield fact

    def _event(self, fact: Fact, mark: dict[str, str]) -> dict[str, Any]:
        self._sequence += 1
        event_id = self._ids.new("evt_")
        if fact.kind == "turn.started":
            self._turns[fact.lane] = self._ids.new("turn_")
        links = {"turn_id": self._turns.get(fact.lane), "parent_id": self._parent(fact, event_id)}
        if fact.kind in _TURN_ENDS:
            del self._turns[fact.lane]
        return {
            "schema_version": "1",
            "id": event_id,
            "kind": fact.kind,
            "time": self._time or NO_TIME,
            "app": CONVERTER,
            "session_id": self._id,
            "sequence": self._sequence,
            **{name: link for name, link in links.items() if link},
            "process": {"provider": self._catalog},
            "source": {"channel": "stdio", "confidence": "derived"},
            "payload": fact.payload | mark,
        }

    def _parent(self, fact: Fact, event_id: str) -> str | None:
        match fact.payload:
            case {"tool_use": {"id": call}}:
                self._calls[fact.lane, call] = event_id
            case {"tool_result": {"id": call}} | {"tool_use_id": call}:
                return self._calls.get((fact.lane, call))
        return None
