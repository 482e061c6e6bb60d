"""Claude Code's session logs. The main agent's last prompt, reply or result decides the outcome."""

import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, ClassVar

from runwire.producers.base import (
    Fields,
    Producer,
    Scalar,
    blocks_text,
    lacks_counts,
    member,
    server_result,
    text,
    whole,
)
from runwire.runs import facts
from runwire.runs.facts import End, Fact, Request, ended
from runwire.runs.reasons import cause
from runwire.runs.totals import USAGE

_NAMED = re.compile(r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.jsonl(?:\.\w+)?$")
_SLASH_COMMAND = ("<command-", "<local-command", "<bash-")
_STOPS = {
    "end_turn": ended("succeeded"),
    "stop_sequence": ended("succeeded"),
    "refusal": ended("failed", "refusal"),
    "model_context_window_exceeded": ended("failed", "context limit"),
    "max_tokens": ended("incomplete", "output limit"),
}
_STATES_EVERY_STOP = (2, 1, 64)


class Block(Fields):
    type: Any = None
    id: Any = None
    name: Any = None
    input: Any = None
    text: Any = None
    thinking: Any = None
    tool_use_id: Any = None
    is_error: Any = None
    content: Any = None


class Message(Fields):
    id: Any = None
    model: Any = None
    content: list[Block | Scalar] | Scalar = None
    stop_reason: str | None = None
    usage: Any = None


class Result(Fields, rename="camel"):
    agent_id: Any = None
    agent_type: Any = None


class Line(Fields, rename="camel", kw_only=True):
    uuid: Any = None
    parent_uuid: Any = None
    session_id: Any = None
    request_session_id: Any = None
    forked_from: Any = None
    is_sidechain: Any = None
    is_meta: Any = None
    agent_id: Any = None
    cwd: Any = None
    version: Any = None


class User(Line):
    message: Message
    is_compact_summary: Any = None
    permission_decision: Any = None
    tool_use_result: Result | list[Any] | Scalar = None


class Assistant(
    Line, rename={"cost": "costUSD", "is_error": "isApiErrorMessage", "status": "apiErrorStatus"}
):
    message: Message
    cost: Any = None
    is_error: Any = None
    status: Any = None
    error: Any = None


class Details(Fields):
    type: Any = None
    sent: Any = None
    came: Any = None
    total: Any = None


class Attachment(Line):
    attachment: Details | Scalar = None


class Progress(Line):
    data: Any = None


class Retry(Line):
    pass


class Compacted(Line):
    pass


class CostState(Line, rename={"cost": "totalCostUSD"}):
    cost: Any = None


class Reader(Producer):
    EVENTS: ClassVar = {
        "user": User,
        "assistant": Assistant,
        "attachment": Attachment,
        "system/api_error": Retry,
        "system/compact_boundary": Compacted,
        "progress": Progress,
        "cost-state": CostState,
    }
    HAS_IDS = True
    STATES_END = False
    PROVIDER = "anthropic"

    def __init__(self) -> None:
        self._is_open = self._has_context = self._is_copying = False
        self._tools: dict[str, str] = {}
        self._copied: set[str] = set()
        self._agents: set[str] = set()
        self._side_model: str | None = None
        self._budget: object = None
        self._is_agent_at_work = False
        self._calling = ""
        """The latest reply with a call. Its other lines end nothing."""
        self._chains: dict[str, str] = {}
        """By line, the first of its sub-agent. Old versions give those no id."""

    @classmethod
    def run_of(
        cls, path: str, kind: str, stated: str | None, line: bytes, is_first: bool
    ) -> str | None:
        """Old files mix several ids, so one that is named after a session is that session."""
        return _session_in(path) or stated

    def facts(self, event: Any) -> Iterator[Fact]:
        if isinstance(event, Assistant):
            self._is_copying = event.request_session_id not in (None, event.session_id)
        if event.forked_from or (self._is_copying and isinstance(event, Assistant)):
            self._copied.update(text(block.id) for block in _blocks(event))
            yield facts.Copy()
            return
        if not self._has_context and text(event.cwd):
            self._has_context = True
            yield facts.Context(project=event.cwd)
        if (agent := text(event.agent_id)) and event.is_sidechain and agent not in self._agents:
            self._agents.add(agent)
            yield facts.Identity(agent)
        match event:
            case Assistant():
                yield from self._reply(event)
            case User():
                yield from self._user(event)
            case Attachment(attachment=Details() as details):
                yield from self._attachment(event, details)
            case Progress():  # A sub-agent's reply, which its own file may have too.
                reply = member(event.data, "message", "message")
                if id := text(member(reply, "id")):
                    yield from _requests(
                        id,
                        text(reply.get("model")),
                        reply.get("usage"),
                        None,
                        not reply.get("stop_reason"),
                    )
            case Retry():
                yield facts.Problem("API call failed and is retried", is_retry=True)
            case Compacted():
                yield facts.Gap(USAGE, unless="model-calls")
                yield facts.Compaction(None)
            case CostState() if self._is_open and isinstance(self._budget, int | float):
                if isinstance(event.cost, int | float) and event.cost >= self._budget:
                    yield from self._turn(event, ended("failed", "budget"))

    def finish(self) -> Iterator[Fact]:
        if self._is_agent_at_work:
            yield facts.Gap((*USAGE, "tool_calls", "tool_failures"))

    def agent_of(self, event: Any) -> str | None:
        if isinstance(event, Progress):
            return text(member(event.data, "agentId")) or "progress"
        if not event.is_sidechain or text(event.agent_id):
            return text(event.agent_id) if event.is_sidechain else None
        first = self._chains.get(text(event.parent_uuid)) or text(event.uuid) or "sidechain"
        self._chains[text(event.uuid)] = first
        return first

    def _turn(self, line: Line, end: End | None) -> Iterator[Fact]:
        """Take note that the main agent is at work or, with an end, has stopped."""
        self._is_agent_at_work = bool(line.is_sidechain) and end is None
        if not line.is_sidechain and (end or not self._is_open):
            self._is_open = end is None
            yield end or facts.Start()

    def _reply(self, event: Assistant) -> Iterator[Fact]:
        message, blocks = event.message, _blocks(event)
        if event.is_error:
            said = blocks_text(message.content)
            yield facts.Problem(said)
            reason = cause(event.error, event.status, said, default="API error")
            yield from self._turn(
                event,
                _STOPS["refusal"] if message.stop_reason == "refusal" else ended("failed", reason),
            )
        if event.is_error or message.model == "<synthetic>":
            return
        end = _STOPS.get(message.stop_reason or "")
        types = [block.type for block in blocks]
        if message.stop_reason is None and "text" in types and _is_old(text(event.version)):
            end = _STOPS["end_turn"]
        if "tool_use" in types:
            self._calling = text(message.id)
        if text(message.id) == self._calling and end == _STOPS["end_turn"]:
            end = None
        yield from self._turn(event, None) if end is None else ()
        cost = event.cost if isinstance(event.cost, int | float) and event.cost > 0 else None
        is_short = message.stop_reason is None
        yield from _requests(text(message.id), text(message.model), message.usage, cost, is_short)
        for block in blocks:
            if block.type in ("text", "thinking"):
                if self.detail:
                    said = text(block.text or block.thinking)
                    yield facts.Text(said, block.type == "thinking", reply=text(message.id))
            elif block.type in ("tool_use", "server_tool_use"):
                self._tools[text(block.id)] = text(block.name)
                yield facts.ToolCall(text(block.id), text(block.name), block.input)
            elif text(block.type).endswith("_tool_result"):
                yield server_result(text(block.tool_use_id), block.content)
        yield from self._turn(event, end) if end else ()

    def _user(self, event: User) -> Iterator[Fact]:
        results = [block for block in _blocks(event) if block.type == "tool_result"]
        is_only_results = results and results == event.message.content
        said = "" if is_only_results else blocks_text(event.message.content)
        if said.startswith("[Request interrupted by user"):
            yield from self._turn(event, ended("cancelled", "interrupted"))
        elif results or not (
            event.is_meta or event.is_compact_summary or said.startswith(_SLASH_COMMAND)
        ):
            yield from self._turn(event, None)
            yield from () if results else [facts.Prompt(said)]
        for block in results:
            if (call := text(block.tool_use_id)) in self._copied:
                continue
            if agent := text(getattr(event.tool_use_result, "agent_id", None)):
                yield facts.Gap((*USAGE, "tool_calls", "tool_failures"), unless=agent)
                name = getattr(event.tool_use_result, "agent_type", None)
                yield facts.Spawn(agent, call, text(name))
            if member(event.permission_decision, "decision") == "reject":
                yield facts.Denial(self._tools.get(call, ""), call)
            output = blocks_text(block.content) if self.detail else ""
            yield facts.ToolResult(call, block.is_error is True, output)

    def _attachment(self, line: Line, details: Details) -> Iterator[Fact]:
        if details.type == "max_turns_reached":
            yield from self._turn(line, ended("failed", "turn limit"))
        elif details.type == "budget_usd":
            self._budget = details.total
        elif details.type == "model_call":
            self._side_model = text(member(details.sent, "model")) or self._side_model
            id, usage = text(member(details.came, "requestId")), member(details.came, "usage")
            yield from _requests(id, self._side_model, usage)


@lru_cache(maxsize=16)
def _session_in(path: str) -> str | None:
    return named[1] if (named := _NAMED.search(path)) else None


def _requests(
    id: str, model: str | None, usage: Any, cost: float | None = None, is_short: bool = False
) -> Iterator[Request]:
    if not isinstance(usage, dict):
        return
    read = whole(usage.get("cache_read_input_tokens"))
    written = whole(usage.get("cache_creation_input_tokens"))
    yield Request(
        id,
        model and sys.intern(model),  # Each request is kept to the end.
        whole(usage.get("input_tokens")) + read + written,
        read,
        whole(usage.get("output_tokens")),
        cache_write=written,
        cache_write_1h=whole(member(usage, "cache_creation", "ephemeral_1h_input_tokens")),
        searches=whole(member(usage, "server_tool_use", "web_search_requests")),
        cost=cost,
        is_short=is_short or lacks_counts(usage, "input_tokens", "output_tokens"),
    )
    steps = usage.get("iterations")
    for index, step in enumerate(steps if isinstance(steps, list) else ()):
        if member(step, "type") == "advisor_message":  # Other steps are in the counts already.
            yield from _requests(f"{id}/{index}", text(step.get("model")), step)


@lru_cache(maxsize=16)
def _is_old(version: str) -> bool:
    return tuple(map(int, re.findall("[0-9]{1,9}", version))) < _STATES_EVERY_STOP


def _blocks(event: object) -> list[Block]:
    content = event.message.content if isinstance(event, (User, Assistant)) else None
    return [b for b in content if isinstance(b, Block)] if isinstance(content, list) else []
