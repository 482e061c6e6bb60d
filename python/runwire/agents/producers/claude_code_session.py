"""Claude Code's session logs. The main agent's last prompt, reply or result decides the outcome."""

import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, ClassVar

from msgspec import UNSET, convert

from runwire.agents import facts
from runwire.agents.facts import USAGE, Fact, LegEnd, Request, count, ended
from runwire.agents.producers.base import TRACE, Fields, Producer, Scalar, member, text, whole
from runwire.agents.producers.claude_messages import (
    CALLS,
    Content,
    blocks_of,
    call_in,
    result_in,
    said_in,
    words_of,
)
from runwire.agents.reasons import cause

_NAMED = re.compile(r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.jsonl(?:\.\w+)?$")
_SLASH_COMMAND = ("<command-", "<local-command", "<bash-")
_OF_AGENT = (*USAGE, "tool_calls", "tool_failures")
"""The figures that a sub-agent adds to."""
_SUCCESS = ended("succeeded")
_STOPS = {
    "end_turn": _SUCCESS,
    "stop_sequence": _SUCCESS,
    "refusal": ended("failed", "refusal"),
    "model_context_window_exceeded": ended("failed", "context limit"),
    "max_tokens": ended("incomplete", "output limit"),
}
_STATES_EVERY_STOP = (2, 1, 64)


class ClaudeLogWrites(Fields):
    ephemeral_1h_input_tokens: Any = None


class ClaudeLogServerUse(Fields):
    web_search_requests: Any = None


class ClaudeLogUsage(Fields):
    input_tokens: Any = None
    cache_read_input_tokens: Any = None
    cache_creation_input_tokens: Any = None
    output_tokens: Any = None
    cache_creation: ClaudeLogWrites | list[Any] | Scalar = None
    server_tool_use: ClaudeLogServerUse | list[Any] | Scalar = None
    iterations: Any = None


class ClaudeLogMessage(Fields):
    id: Any = None
    model: Any = None
    content: Content = None
    stop_reason: str | None = None
    usage: ClaudeLogUsage | list[Any] | Scalar = None


class ClaudeLogResult(Fields, rename="camel"):
    agent_id: Any = None
    agent_type: Any = None


class ClaudeLogLine(Fields, rename="camel", kw_only=True):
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


class ClaudeLogUser(ClaudeLogLine):
    message: ClaudeLogMessage
    is_compact_summary: Any = None
    permission_decision: Any = None
    tool_use_result: ClaudeLogResult | list[Any] | Scalar = None


class ClaudeLogAssistant(
    ClaudeLogLine,
    rename={"cost": "costUSD", "is_error": "isApiErrorMessage", "status": "apiErrorStatus"},
):
    message: ClaudeLogMessage
    cost: Any = None
    is_error: Any = None
    status: Any = None
    error: Any = None


class ClaudeLogDetails(Fields):
    type: Any = None
    sent: Any = None
    came: Any = None
    total: Any = None


class ClaudeLogAttachment(ClaudeLogLine):
    attachment: ClaudeLogDetails | Scalar = None


class ClaudeLogProgress(ClaudeLogLine):
    data: Any = None


class ClaudeLogRetry(ClaudeLogLine):
    pass


class ClaudeLogCompacted(ClaudeLogLine):
    pass


class ClaudeLogCostState(ClaudeLogLine, rename={"cost": "totalCostUSD"}):
    cost: Any = None


def _matters(attachment_type: object) -> bool:
    """It is UNSET in what is no object, which has to be reported."""
    return attachment_type in ("max_turns_reached", "budget_usd", "model_call", UNSET)


class ClaudeCodeSessionProducer(Producer):
    EVENTS: ClassVar = {
        "user": ClaudeLogUser,
        "assistant": ClaudeLogAssistant,
        "attachment": ClaudeLogAttachment,
        "system/api_error": ClaudeLogRetry,
        "system/compact_boundary": ClaudeLogCompacted,
        "progress": ClaudeLogProgress,
        "cost-state": ClaudeLogCostState,
    }
    FIGURES_NEED: ClassVar = {"attachment": (("attachment", "type"), _matters)}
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

    def facts(self, event: Any) -> list[Fact]:
        if type(event) is ClaudeLogAttachment and not _matters(
            getattr(event.attachment, "type", None)
        ):
            return []
        if is_reply := type(event) is ClaudeLogAssistant:
            self._is_copying = event.request_session_id not in (None, event.session_id)
        if event.forked_from or (is_reply and self._is_copying):
            if isinstance(event, (ClaudeLogAssistant, ClaudeLogUser)):
                self._copied.update(text(block.id) for block in blocks_of(event.message.content))
            return [facts.Copy()]
        found: list[Fact] = []
        if not self._has_context and text(event.cwd):
            self._has_context = True
            found.append(facts.RunContext(project=event.cwd))
        if event.is_sidechain and (agent := text(event.agent_id)) and agent not in self._agents:
            self._agents.add(agent)
            found.append(facts.Identity(agent))
        if is_reply:
            found += self._failure(event) if event.is_error else self._reply(event)
        else:
            found += self._user(event) if type(event) is ClaudeLogUser else self._other(event)
        return found

    def _other(self, event: ClaudeLogLine) -> Iterator[Fact]:
        match event:
            case ClaudeLogAttachment(attachment=ClaudeLogDetails() as details):
                yield from self._attachment(event, details)
            case ClaudeLogProgress():  # A sub-agent's reply, which its own file may have too.
                reply = member(event.data, "message", "message")
                if id := text(member(reply, "id")):
                    model, usage = text(reply.get("model")), reply.get("usage")
                    yield from _requests(
                        id, model, usage, is_lower_bound=not reply.get("stop_reason")
                    )
            case ClaudeLogRetry():
                yield facts.AgentWarning("API call failed and is retried", is_retry=True)
            case ClaudeLogCompacted():
                yield facts.MissingFigures(USAGE, unless="model-calls")
                yield facts.Compaction(None)
            case ClaudeLogCostState() if self._is_open and isinstance(self._budget, (int, float)):
                if isinstance(event.cost, (int, float)) and event.cost >= self._budget:
                    yield from self._turn(event, ended("failed", "budget"))

    def finish(self) -> Iterator[Fact]:
        if self._is_agent_at_work:
            yield facts.MissingFigures(_OF_AGENT)

    def agent_of(self, event: Any) -> str | None:
        if isinstance(event, ClaudeLogProgress):
            return text(member(event.data, "agentId")) or "progress"
        if not event.is_sidechain or text(event.agent_id):
            return text(event.agent_id) if event.is_sidechain else None
        first = self._chains.get(text(event.parent_uuid)) or text(event.uuid) or "sidechain"
        self._chains[text(event.uuid)] = first
        return first

    def _turn(self, line: ClaudeLogLine, end: LegEnd | None) -> list[Fact]:
        """Take note that the main agent is at work or, with an end, has stopped."""
        self._is_agent_at_work = end is None and bool(line.is_sidechain)
        if line.is_sidechain or (end is None and self._is_open):
            return []
        self._is_open = end is None
        return [end or facts.LegStart()]

    def _failure(self, event: ClaudeLogAssistant) -> list[Fact]:
        said = words_of(event.message.content)
        end = ended("failed", cause(event.error, event.status, said, default="API error"))
        is_refusal = event.message.stop_reason == "refusal"
        return [
            facts.AgentWarning(said),
            *self._turn(event, _STOPS["refusal"] if is_refusal else end),
        ]

    def _reply(self, event: ClaudeLogAssistant) -> list[Fact]:
        message = event.message
        if message.model == "<synthetic>":
            return []
        id, stop = text(message.id), message.stop_reason
        cost = count(event.cost) or None
        found = _requests(id, text(message.model), message.usage, cost, is_lower_bound=stop is None)
        if self.detail is TRACE and stop:
            found += [facts.ReplyEnd(stop, each.id) for each in found[:1] if type(each) is Request]
        end = _STOPS.get(stop or "")
        for block in blocks_of(message.content):
            if block.type in CALLS:
                found.append(call := call_in(block, self.detail))
                self._tools[call.id] = call.name
                if block.type == "tool_use":
                    self._calling = id
            elif said := said_in(block, self.detail, id):
                found.append(said)
            if stop is None and block.type == "text" and _is_old(text(event.version)):
                end = _SUCCESS
        if end is None or (end is _SUCCESS and id == self._calling):
            return self._turn(event, None) + found
        return found + self._turn(event, end)

    def _user(self, event: ClaudeLogUser) -> list[Fact]:
        content = event.message.content
        results = [block for block in blocks_of(content) if block.type == "tool_result"]
        said = "" if results == content else words_of(content)
        if said.startswith("[Request interrupted by user"):
            found = self._turn(event, ended("cancelled", "interrupted"))
        elif results:
            found = self._turn(event, None)
        elif event.is_meta or event.is_compact_summary or said.startswith(_SLASH_COMMAND):
            return []
        else:
            return [*self._turn(event, None), facts.Prompt(said)]
        about, decision = event.tool_use_result, event.permission_decision
        for block in results:
            result = result_in(block, self.detail)
            if (call := result.id or "") in self._copied:
                continue
            if (
                type(about) is ClaudeLogResult
                and about.agent_id
                and (agent := text(about.agent_id))
            ):
                found.append(facts.MissingFigures(_OF_AGENT, unless=agent))
                found.append(facts.Spawn(agent, call, text(about.agent_type)))
            if decision and member(decision, "decision") == "reject":
                found.append(facts.Denial(self._tools.get(call, ""), call))
            found.append(result)
        return found

    def _attachment(self, line: ClaudeLogLine, details: ClaudeLogDetails) -> Iterator[Fact]:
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
    id: str,
    model: str | None,
    usage: object,
    cost: float | None = None,
    *,
    is_lower_bound: bool = False,
) -> list[Fact]:
    usage = convert(usage, ClaudeLogUsage) if type(usage) is dict else usage
    if type(usage) is not ClaudeLogUsage:
        return []
    cached = usage.cache_read_input_tokens, usage.cache_creation_input_tokens
    counts = [count(usage.input_tokens), count(usage.output_tokens)]
    counts += [0 if each is None else count(each) for each in cached]
    is_lower_bound = is_lower_bound or None in counts
    plain, output, read, written = [int(each or 0) for each in counts]
    writes, server = usage.cache_creation, usage.server_tool_use
    for_hour = whole(writes.ephemeral_1h_input_tokens) if type(writes) is ClaudeLogWrites else 0
    searches = whole(server.web_search_requests) if type(server) is ClaudeLogServerUse else 0
    model = model and sys.intern(model)  # Each request is kept to the end.
    input = plain + read + written
    found: list[Fact] = [
        Request(id, model, input, read, output, written, for_hour, searches, cost, is_lower_bound)
    ]
    if type(usage.iterations) is list:
        for index, step in enumerate(usage.iterations):
            if member(step, "type") == "advisor_message":  # Other steps are in the counts already.
                found += _requests(f"{id}/{index}", text(step.get("model")), step)
    return found


@lru_cache(maxsize=16)
def _is_old(version: str) -> bool:
    return tuple(map(int, re.findall("[0-9]{1,9}", version))) < _STATES_EVERY_STOP
