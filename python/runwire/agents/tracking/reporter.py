"""Turns what events mean into the facts that users of a `Tracker` get, each once."""

from collections.abc import Callable, Hashable
from datetime import datetime
from typing import Any

from runwire import facts as public
from runwire.agents import facts
from runwire.agents.facts import LegEnd, Request
from runwire.agents.figures import CACHED, INPUT, OUTPUT
from runwire.agents.reading.ledger import Leg
from runwire.agents.reading.run_reader import ReaderStep
from runwire.agents.trace.answers import Answers
from runwire.agents.usage.prices import Prices
from runwire.errors import LineError
from runwire.facts import TrackedFact

_Head = tuple[int, str | None, str | None, datetime | None]
"""The fields that every fact has."""


class Reporter:
    """Collects the facts of one stream in `found`."""

    def __init__(self, prices: Prices, end_of: Callable[[Leg], LegEnd]) -> None:
        """`end_of` decides an end that holds only if its leg used tokens."""
        self._prices, self._end_of = prices, end_of
        self.found: list[TrackedFact] = []
        self._line = 1
        self._reported_line = 0
        self._answers = Answers()
        self._ends: dict[Hashable, tuple[object, ...] | None] = {}
        """By run, its latest end, or None while it is at work."""
        self._requests: dict[tuple[Leg, str], Request] = {}
        self._seen: set[int] = set()

    def take(self, step: ReaderStep) -> None:
        if step.line > self._line:
            self._line = step.line
        self._answers.take(step)
        leg = step.leg
        fact: Any
        for fact in step.facts:
            if report := _REPORTS.get(type(fact)):
                subagent = step.subagent if fact.agent is None else str(fact.agent)
                head = self._line, leg.run_id, subagent, fact.at or step.at
                if reported := report(self, head, fact, leg):
                    self.found.append(reported)
                    self._reported_line = self._line

    def end_input(self) -> None:
        """A service skips facts by their line, so those still to come need a later one."""
        self._line = max(self._line, self._reported_line + 1)

    def damage(self, error: LineError) -> None:
        self._line = self._reported_line = max(self._line, error.line)
        message = f"{error.pointer}: {error.message}" if error.pointer else error.message
        self.found.append(public.DamageFact(self._line, None, None, None, message))

    def _is_repeat(self, head: _Head, leg: Leg, *what: Hashable) -> bool:
        """A session log can have a line twice. Its time shows that."""
        if not (leg.has_ids and head[3]):
            return False
        mark = hash((head[1:], what))
        is_repeat = mark in self._seen
        self._seen.add(mark)
        return is_repeat

    def _start(self, head: _Head, fact: facts.WorkStart, leg: Leg) -> TrackedFact | None:
        if self._ends.get(leg.run_key, ()) is None:
            return None
        self._ends[leg.run_key] = None
        return public.StartFact(*head)

    def _end(self, head: _Head, end: LegEnd, leg: Leg) -> TrackedFact | None:
        if end.needs_usage:
            end = self._end_of(leg)
        answer = self._answers.last_words(leg) if end.outcome == "succeeded" else None
        stated = end.outcome, end.reason, answer
        if self._ends.get(leg.run_key) == stated:
            return None
        self._ends[leg.run_key] = stated
        return public.EndFact(*head, *stated)

    def _prompt(self, head: _Head, prompt: facts.Prompt, leg: Leg) -> TrackedFact | None:
        if not prompt.content or self._is_repeat(head, leg, "prompt", prompt.content):
            return None
        return public.PromptFact(*head, prompt.content)

    def _text(self, head: _Head, text: facts.Text, leg: Leg) -> TrackedFact | None:
        if not text.content or self._is_repeat(head, leg, "text", text.content):
            return None
        return public.TextFact(*head, text.content, text.is_reasoning, text.is_fragment)

    def _call(self, head: _Head, call: facts.ToolCall, leg: Leg) -> TrackedFact | None:
        if self._is_repeat(head, leg, "call", call.id):
            return None
        return public.CallFact(
            *head, call.id, call.name, call.input, call.category, call.command, call.paths
        )

    def _detail(self, head: _Head, detail: facts.CallDetail, leg: Leg) -> TrackedFact | None:
        did = detail.category, detail.command, detail.paths, detail.exit_code
        if did == (None, None, None, None) or self._is_repeat(head, leg, detail.id, did):
            return None
        return public.CallDetailFact(*head, detail.id, *did)

    def _result(self, head: _Head, result: facts.ToolResult, leg: Leg) -> TrackedFact | None:
        if self._is_repeat(head, leg, "result", result.id):
            return None
        return public.ResultFact(*head, result.id, result.is_error, result.output, result.exit_code)

    def _denial(self, head: _Head, denial: facts.Denial, leg: Leg) -> TrackedFact | None:
        if self._is_repeat(head, leg, "denial", denial.call):
            return None
        return public.DenialFact(*head, denial.call or None, denial.tool)

    def _warning(self, head: _Head, warning: facts.AgentWarning, leg: Leg) -> TrackedFact | None:
        if self._is_repeat(head, leg, "warning", warning.message):
            return None
        return public.WarningFact(*head, warning.message)

    def _compaction(self, head: _Head, fact: facts.Compaction, leg: Leg) -> TrackedFact | None:
        return None if self._is_repeat(head, leg, "compaction") else public.CompactionFact(*head)

    def _request(self, head: _Head, request: Request, leg: Leg) -> TrackedFact | None:
        counts = request.input, request.cached, request.output
        known = self._requests.get((leg, request.id))
        is_same = known and counts == (known.input, known.cached, known.output)
        if known and (is_same or not request.outdates(known)):
            return None
        self._requests[leg, request.id] = request
        self._prices.price([request])
        input, cached, output = (
            count if request.stated & figure else None
            for count, figure in zip(counts, (INPUT, CACHED, OUTPUT), strict=True)
        )
        return public.RequestFact(
            *head, request.id, request.model, input, cached, output, request.cost
        )


_REPORTS: dict[type, Callable[[Reporter, _Head, Any, Leg], TrackedFact | None]] = {
    facts.WorkStart: Reporter._start,
    facts.LegStart: Reporter._start,
    LegEnd: Reporter._end,
    facts.Prompt: Reporter._prompt,
    facts.Text: Reporter._text,
    facts.ToolCall: Reporter._call,
    facts.CallDetail: Reporter._detail,
    facts.ToolResult: Reporter._result,
    facts.Denial: Reporter._denial,
    facts.AgentWarning: Reporter._warning,
    facts.Compaction: Reporter._compaction,
    Request: Reporter._request,
}
