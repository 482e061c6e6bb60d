"""OpenCode. A step is one request, and only the end of the input shows that one was the last."""

from collections.abc import Iterator
from typing import Any, ClassVar

from runwire.agents import facts
from runwire.agents.facts import Fact, Request, ended
from runwire.agents.figures import COUNTS, USAGE, count
from runwire.agents.moments import from_milliseconds, milliseconds_as_text
from runwire.agents.producers.base import (
    TRACE,
    EventFields,
    Fields,
    Producer,
    lacks_counts,
    member,
    text,
    whole,
)
from runwire.agents.producers.calls import describe, exit_code_of
from runwire.agents.reasons import cause

_REASONS = {
    "stop": ended("succeeded"),
    "length": ended("incomplete", "output limit"),
    "content-filter": ended("failed", "refusal"),
}
_ERRORS = {
    "MessageAbortedError": ended("cancelled", "interrupted"),
    "MessageOutputLengthError": ended("incomplete", "output limit"),
    "ContextOverflowError": ended("failed", "context limit"),
    "ProviderAuthError": ended("failed", "authentication"),
    "ContentFilterError": ended("failed", "refusal"),
    "StructuredOutputError": ended("failed", "output retries"),
}
_FINISHES = {"MessageOutputLengthError": "length", "ContentFilterError": "content-filter"}


class OpencodePart(Fields, rename={"call": "callID"}):
    id: Any = None
    text: Any = None
    synthetic: Any = None
    metadata: Any = None
    tool: Any = None
    call: Any = None
    state: Any = None
    reason: str | None = None
    tokens: Any = None
    cost: Any = None


class OpencodeLine(EventFields):
    timestamp: Any = None
    part: OpencodePart | None = None
    error: Any = None


class OpencodeProducer(Producer):
    EVENTS: ClassVar = dict.fromkeys(
        ["step_start", "reasoning", "text", "tool_use", "step_finish", "error"], OpencodeLine
    )
    TIME_FIELDS = (("timestamp",),)
    HAS_IDS = True
    STATES_END = False

    def __init__(self) -> None:
        self._is_in_step = self._was_denied = False

    def times_of(self, events: list[Any], stamped: list[Any]) -> list[Any]:
        return [milliseconds_as_text(getattr(event, "timestamp", None)) for event in events]

    def facts(self, event: OpencodeLine) -> Iterator[Fact]:
        part = event.part or OpencodePart()
        match event.kind:
            case "step_start":
                # The request for a session's title is never printed.
                yield facts.MissingFigures(USAGE)
                if self._is_in_step:
                    yield facts.AgentWarning("a reply broke off, and is retried", is_retry=True)
                self._is_in_step, self._was_denied = True, False
                yield facts.WorkStart()
            case "text" if part.synthetic:
                yield facts.WorkStart()
                if member(part.metadata, "compaction_continue"):
                    yield facts.Compaction(None)
            case "text" | "reasoning":
                yield facts.Text(text(part.text), is_reasoning=event.kind == "reasoning")
            case "tool_use":
                yield from self._call(part)
            case "step_finish":
                yield from self._finish(part)
            case "error":
                name, data = (member(event.error, key) for key in ("name", "data"))
                if self.detail is TRACE and self._is_in_step:
                    yield facts.ReplyEnd(_FINISHES.get(text(name), "error"))
                self._is_in_step = False
                said = member(data, "statusCode"), member(data, "message")
                yield facts.AgentWarning(text(said[1]))
                yield _ERRORS.get(text(name)) or ended("failed", cause(*said))

    def _call(self, part: OpencodePart) -> Iterator[Fact]:
        # A provider's ids for calls can repeat, and those of parts cannot.
        id, tool, state = text(part.id), text(part.tool), part.state
        start, end = (from_milliseconds(member(state, "time", n)) for n in ("start", "end"))
        call = facts.ToolCall(id, tool, member(state, "input"), at=start)
        yield describe(call, None) if self.detail else call
        if tool == "task":
            yield facts.MissingFigures(COUNTS)  # A sub-agent's lines are left out.
        error = text(member(state, "error"))
        if "rejected permission" in error or "prevents you from using" in error:
            self._was_denied = True
            yield facts.Denial(tool, id)
        metadata = member(state, "metadata")
        exit = member(metadata, "exit")
        # A command that was killed, as at its timeout, is `completed` with null for its code.
        was_killed = isinstance(metadata, dict) and "exit" in metadata and exit is None
        has_failed = member(state, "status") == "error" or bool(exit) or was_killed
        result = facts.ToolResult(id, has_failed, error or text(member(state, "output")), at=end)
        if call.category == "shell":
            result.exit_code = exit_code_of(exit)
        yield result

    def _finish(self, part: OpencodePart) -> Iterator[Fact]:
        self._is_in_step = False
        plain, output, reasoning = (
            whole(member(part.tokens, n)) for n in ("input", "output", "reasoning")
        )
        read, written = (whole(member(part.tokens, "cache", n)) for n in ("read", "write"))
        has_counts = bool(plain or read or written or output)
        if has_counts:
            is_faulty = lacks_counts(part.tokens, "input", "output", "reasoning")
            yield Request(
                text(part.id),
                None,
                plain + read + written,
                read,
                output + reasoning,
                written,
                cost=count(part.cost) or None,
                lower_bound=USAGE if is_faulty else 0,
                stated_id=text(part.id),
            )
        if self.detail is TRACE and part.reason:
            yield facts.ReplyEnd(part.reason, text(part.id) if has_counts else None)
        if part.reason in _REASONS:
            yield _REASONS[part.reason]
        elif self._was_denied:
            yield ended("incomplete", "no answer")
