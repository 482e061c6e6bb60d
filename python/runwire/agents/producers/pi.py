"""pi. The last reply decides the outcome, once the agent has stopped."""

from collections.abc import Iterator
from typing import Any, ClassVar

from runwire.agents import facts
from runwire.agents.facts import Fact, Request, Terms, ended
from runwire.agents.figures import DENIALS, USAGE, count
from runwire.agents.moments import from_milliseconds, milliseconds_as_text
from runwire.agents.producers.base import (
    TRACE,
    EventFields,
    Fields,
    Producer,
    as_list,
    lacks_counts,
    member,
    text,
    whole,
)
from runwire.agents.producers.calls import describe, exit_code_in, exit_code_of
from runwire.agents.reasons import cause
from runwire.input import syntax
from runwire.text.patterns import on_first_use

_EXIT_CODE = on_first_use(r"Command exited with code (-?[0-9]+)")
_NO_ANSWER = ended("incomplete", "no answer")
_STOPS = {
    "stop": ended("succeeded"),
    "length": ended("incomplete", "output limit"),
    "aborted": ended("cancelled", "interrupted"),
}


class PiMessage(Fields, rename="camel"):
    role: Any = None
    timestamp: Any = None
    content: Any = None
    provider: Any = None
    model: Any = None
    usage: Any = None
    stop_reason: str | None = None
    error_message: Any = None
    response_id: Any = None
    tool_call_id: Any = None


class PiLine(EventFields, rename="camel"):
    cwd: Any = None
    timestamp: Any = None
    message: PiMessage | None = None
    tool_call_id: Any = None
    tool_name: Any = None
    args: Any = None
    result: Any = None
    is_error: Any = None
    duration_ms: Any = None
    aborted: Any = None
    will_retry: Any = None
    error_message: Any = None
    entry: Any = None


_KINDS = """session agent_start message_end tool_execution_start tool_execution_end agent_end
agent_settled auto_retry_start compaction_start compaction_end entry_appended"""


class PiProducer(Producer):
    EVENTS: ClassVar = dict.fromkeys(_KINDS.split(), PiLine)
    NOT_REPORTED = DENIALS
    RUN_KINDS = frozenset({"session"})
    TIME_FIELDS = (("timestamp",), ("message", "timestamp"), ("entry", "timestamp"))
    HAS_IDS = True

    def __init__(self) -> None:
        self._end = _NO_ANSWER
        self._model: str | None = None
        self._provider = ""
        self._project: str | None = None
        self._now = 0
        """When the latest message began. Only messages have a time."""
        self._time: str | None = None
        """The same for `times_of`, which is ahead."""
        self._reply_ended = 0
        self._is_compacting = False
        self._took: dict[str, float | None] = {}

    @classmethod
    def run_of(cls, path: str, stated: str | None, line: bytes, after: str | None) -> str | None:
        return text(member(syntax.parse(line), "id")) or None

    def times_of(self, events: list[Any], stamped: list[Any]) -> list[Any]:
        times = []
        for event in events:
            if event.kind == "message_end" and isinstance(event, PiLine) and event.message:
                began = whole(event.message.timestamp) or None
                self._time = milliseconds_as_text(began) or self._time
            times.append(self._time or event.timestamp if isinstance(event, PiLine) else None)
        return times

    @property
    def expects_more(self) -> bool:
        return self._is_compacting

    def facts(self, event: PiLine) -> Iterator[Fact]:
        # Providers number their calls afresh in each reply.
        call = f"{self._reply_ended}/{text(event.tool_call_id)}"
        self._is_compacting = event.kind == "compaction_start"
        match event.kind:
            case "session":
                self._project = text(event.cwd) or None
                yield facts.RunContext(project=self._project)
                yield facts.WorkStart()
            case "agent_start":
                self._end = _NO_ANSWER
                yield facts.WorkStart()
            case "message_end" if event.message:
                yield from self._message(event.message)
            case "tool_execution_start":
                asked = facts.ToolCall(call, text(event.tool_name), event.args)
                yield describe(asked, self._project) if self.detail else asked
            case "tool_execution_end":
                took = self._took[call] = count(event.duration_ms)
                at = (
                    from_milliseconds(self._reply_ended + (took or 0))
                    if self._reply_ended
                    else None
                )
                output = _text(member(event.result, "content"), "text")
                result = facts.ToolResult(
                    call, event.is_error is True, output, at=at, is_timed=took is not None
                )
                if self.detail and event.tool_name in ("bash", "powershell"):
                    result.exit_code = _exit_code(event, output)
                yield result
            case "auto_retry_start":
                yield facts.AgentWarning(text(event.error_message), is_retry=True)
                yield facts.WorkStart()
            case "compaction_end" if event.result:
                yield from self._request(
                    f"compaction {self._now}",
                    self._model,
                    self._provider,
                    member(event.result, "usage"),
                )
                yield facts.Compaction(None)
                if event.will_retry:
                    yield facts.WorkStart()
            case "entry_appended" if member(event.entry, "type") == "usage":
                entry = event.entry
                if self.detail is TRACE and text(entry.get("provider")):
                    yield facts.ModelProvider(entry["provider"])
                yield from self._request(
                    text(entry.get("id")),
                    text(entry.get("model")),
                    text(entry.get("provider")),
                    entry.get("usage"),
                )
            case "agent_end" if not event.will_retry:
                yield self._end
            case "agent_settled":
                yield _STOPS["aborted"] if event.aborted else self._end

    def _message(self, message: PiMessage) -> Iterator[Fact]:
        self._now = whole(message.timestamp) or self._now
        if message.role == "assistant":
            self._model, self._reply_ended = text(message.model) or None, self._now
            self._provider = text(message.provider)
            failed = ended("failed", cause(message.error_message, default="API error"))
            self._end = (_STOPS | {"error": failed}).get(message.stop_reason or "", _NO_ANSWER)
            if self.detail is TRACE and text(message.provider):
                yield facts.ModelProvider(message.provider)
            for name in ("thinking", "text"):
                if said := _text(message.content, name):
                    yield facts.Text(said, is_reasoning=name == "thinking", reply=self._now)
            if message.stop_reason == "error":
                yield facts.TurnEnd(text(message.error_message))
        elif message.role == "user":
            yield facts.Prompt(text(message.content) or _text(message.content, "text"))
        elif message.role == "toolResult":
            call = f"{self._reply_ended}/{text(message.tool_call_id)}"
            took = self._took.pop(call, None)
            began = None if took is None else from_milliseconds(self._now - took)
            yield facts.CallDetail(call, times=(began, from_milliseconds(self._now)))
        model = self._model if message.role == "assistant" else None
        id = f"{text(message.response_id)} {self._now}"
        yield from self._request(id, model, self._provider, message.usage)
        if self.detail is TRACE and message.stop_reason:
            yield facts.ReplyEnd(message.stop_reason)

    def _request(
        self, id: str, model: str | None, provider: str, usage: object
    ) -> Iterator[Request]:
        names = ("input", "cacheRead", "cacheWrite", "cacheWrite1h", "output")
        plain, read, written, for_an_hour, output = (whole(member(usage, name)) for name in names)
        if tokens := plain + read + written:
            cost = count(member(usage, "cost", "total")) or None
            yield Request(
                f"{id} {tokens} {output}",
                model,
                tokens,
                read,
                output,
                written,
                for_an_hour,
                cost=cost,
                lower_bound=USAGE if lacks_counts(usage, "input", "output") else 0,
                terms=Terms(provider),
                is_id_unique=False,
                is_timed=False,
            )


def _exit_code(end: PiLine, output: str) -> int | None:
    """Older versions state only that of a failure, as the last line of its output."""
    stated = exit_code_of(member(end.result, "structuredContent", "exit_code"))
    if stated is None and end.is_error is True:
        return exit_code_in(_EXIT_CODE.fullmatch(output.rpartition("\n")[2]))
    return stated


def _text(blocks: object, name: str) -> str:
    return "".join(text(member(block, name)) for block in as_list(blocks))
