"""Claude Code's session logs. The main agent's last prompt, reply or result decides the outcome."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, ClassVar

from runwire.agents import facts
from runwire.agents.facts import Fact, LegEnd, ended
from runwire.agents.figures import OF_SUBAGENT, USAGE, count
from runwire.agents.producers.base import (
    TRACE,
    Producer,
    blocks_text,
    member,
    text,
)
from runwire.agents.producers.claude_background import NOTIFICATION, BackgroundAgents
from runwire.agents.producers.claude_denials import denial_in
from runwire.agents.producers.claude_log_events import (
    ClaudeLogAssistant,
    ClaudeLogAttachment,
    ClaudeLogCostState,
    ClaudeLogDetails,
    ClaudeLogLine,
    ClaudeLogProgress,
    ClaudeLogQueue,
    ClaudeLogResult,
    ClaudeLogUser,
)
from runwire.agents.producers.claude_log_usage import (
    ClaudeLogUsage,
    advisors_of,
    request_of,
    usage_in,
)
from runwire.agents.producers.claude_messages import (
    CALLS,
    GO_ON,
    ClaudeCalls,
    blocks_of,
    change_in,
    said_in,
    words_of,
)
from runwire.agents.producers.claude_queue import PromptQueue
from runwire.agents.producers.claude_replies import Replies, ReplyLine
from runwire.agents.reasons import cause
from runwire.input.syntax import parse

_NAMED = re.compile(r"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\.jsonl(?:\.\w+)?$")
_UUID_LENGTH = 36
_SLASH_COMMAND = ("<command-", "<local-command", "<bash-")
MODEL_COMMAND = "<command-message>"
"""Only a command that the model carries out begins so. One such as `/clear` does not."""
STOP_HOOK = "Stop hook feedback:"
"""A hook has refused the end of a turn, so the model goes on."""
_COMMAND_PART = re.compile(r"<command-(?:name|args)>([^<]*)")
_SUCCESS = ended("succeeded")
_WORK_START = facts.WorkStart()
_STOPS: dict[str | None, LegEnd] = {
    "end_turn": _SUCCESS,
    "stop_sequence": _SUCCESS,
    "refusal": ended("failed", "refusal"),
    "model_context_window_exceeded": ended("failed", "context limit"),
    "max_tokens": ended("incomplete", "output limit"),
}
_STATES_EVERY_STOP = (2, 1, 64)
_ATTACHMENTS = ("max_turns_reached", "budget_usd", "model_call", "queued_command")
_STOPPING_TOOLS = ("TaskStop", "KillShell")
_TOOLS_WITH_REQUESTS = ("WebSearch", "WebFetch")
"""Each asks a model, which only the `model-calls` record shows."""


class ClaudeCodeSessionProducer(Producer):
    EVENTS: ClassVar = {
        "user": ClaudeLogUser,
        "assistant": ClaudeLogAssistant,
        "attachment": ClaudeLogAttachment,
        "system/api_error": ClaudeLogLine,
        "system/compact_boundary": ClaudeLogLine,
        "progress": ClaudeLogProgress,
        "cost-state": ClaudeLogCostState,
        "queue-operation": ClaudeLogQueue,
    }
    HAS_IDS = True
    STATES_END = False
    PROVIDER = "anthropic"

    def __init__(self) -> None:
        self._is_open = self._has_context = self._has_messages = False
        self._calls = ClaudeCalls()
        self._tools: dict[str, str] = {}
        self._addressees: dict[str, str] = {}
        """By call, whom it sends a message to."""
        self._copied: set[str] = set()
        self._agents: set[str] = set()
        self._side_model: str | None = None
        self._budget: object = None
        self._is_agent_at_work = False
        self._replies = Replies()
        self._queue = PromptQueue()
        self._background = BackgroundAgents()
        self._latest_reply, self._is_cut = "", False
        """The main agent's, and whether the output limit ended it."""
        self._calling = ""
        """The latest reply with a call. Its other lines end nothing."""
        self._chains: dict[str, str] = {}
        """By line, the first of its sub-agent. Old versions give those no id."""

    @classmethod
    def run_of_file(cls, path: str) -> str | None:
        """Old files mix several ids, so one that is named after a session is that session."""
        named = _NAMED.search(path, max(0, path.rfind(".jsonl") - _UUID_LENGTH))
        return named[1] if named else None

    def facts(self, event: Any) -> Iterable[Fact]:
        kind = event.kind
        if not (is_message := kind == "assistant" or kind == "user"):
            if kind == "attachment" and getattr(event.attachment, "type", None) not in _ATTACHMENTS:
                return ()
            if kind == "queue-operation":
                return self._queued(event)
        is_copy = event.forked_from
        if kind == "assistant" and event.request_session_id is not None:
            is_copy = is_copy or event.request_session_id != event.session_id
        if is_copy:
            if is_message:
                self._has_messages = True
                self._copied.update(text(block.id) for block in blocks_of(event.message.content))
            return [facts.Copy()]
        found: list[Fact] = []
        if not self._has_context and text(event.cwd):
            self._has_context, self._calls.project = True, event.cwd
            found.append(facts.RunContext(None, event.cwd))
        if event.is_sidechain and (agent := text(event.agent_id)) and agent not in self._agents:
            self._agents.add(agent)
            found.append(facts.Identity(agent))
        if not self._has_messages and is_message:
            self._has_messages = True
            if _follows_lost_lines(event):
                found.append(facts.LostHead())
        if kind == "user":
            self._user(event, found)
        elif not is_message:
            found += self._other(event)
        elif event.is_error:
            self._failure(event, found)
        elif event.message.model != "<synthetic>":
            self._reply(event, found)
        return found

    def _other(self, event: Any) -> Iterable[Fact]:
        match event.kind:
            case "attachment":
                return self._attachment(event, event.attachment)
            case "progress":
                return self._progress(event)
            case "system/api_error":
                said = "API call failed and is retried"
                return [facts.AgentWarning(said, is_retry=True, id=text(event.uuid))]
            case "system/compact_boundary":
                return [facts.MissingFigures(USAGE, unless="model-calls"), facts.Compaction(None)]
            case "cost-state":
                self._background.note_exit()
                if self._is_open and _reaches(event.cost, self._budget):
                    return self._turn(event, ended("failed", "budget"))
        return ()

    def _queued(self, event: ClaudeLogQueue) -> list[Fact]:
        said = self._queue.apply(event.operation, blocks_text(event.content))
        if NOTIFICATION in said:
            self._background.note_notification(said, is_heard=event.operation != "enqueue")
        elif event.operation == "remove" and said and self.detail:
            is_absorbed = "absorbed" in text(event.reason) if event.reason else self._is_open
            if is_absorbed and self._queue.is_news("remove", said):
                return [facts.Prompt(said)]
        return []

    def _progress(self, event: ClaudeLogProgress) -> list[Fact]:
        """It repeats a line of a sub-agent, which that one's own file may have too."""
        nested, agent = member(event.data, "message"), self.agent_of(event)
        reply = member(nested, "message")
        if member(nested, "type") == "user":
            self._replies.note_result(agent)
        if not (id := text(member(reply, "id"))):
            return []
        usage, stop = usage_in(reply.get("usage")), text(reply.get("stop_reason")) or None
        line = ReplyLine(id, text(nested.get("uuid")), text(nested.get("requestId")), 0, stop)
        found: list[Fact] = []
        self._requests(line, agent, usage, reply.get("model"), None, found)
        return found

    def _requests(
        self,
        line: ReplyLine,
        agent: str | None,
        usage: object,
        model: object,
        cost: object,
        found: list[Fact],
    ) -> str:
        """Add the requests that a line of a reply states, and return the key of the reply."""
        if type(usage) is not ClaudeLogUsage:
            return self._replies.key_of(line, agent)
        request = request_of(usage, line.id, model)
        line.input, line.output = request.input, request.output
        request.id = self._replies.key_of(line, agent)
        if cost:
            request.cost = count(cost) or None
        if line.stop is None:
            request.lower_bound = USAGE
        if self.detail is TRACE:
            request.stated_id = line.id
        found.append(request)
        if usage.iterations:
            found += advisors_of(usage, request)
        return request.id

    def finish(self) -> Iterator[Fact]:
        if self._is_agent_at_work:
            yield facts.MissingFigures(OF_SUBAGENT)
        if self._queue.is_turn_due and not self._is_open:
            yield _WORK_START
        yield from self._background.finish()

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
        if line.is_sidechain and (agent := text(line.agent_id)):
            self._background.note_turn(agent, end)
        if line.is_sidechain or (end is None and self._is_open):
            return []
        self._is_open, self._queue.is_turn_due = end is None, False
        return [end or _WORK_START]

    def _failure(self, event: ClaudeLogAssistant, found: list[Fact]) -> None:
        said = words_of(event.message.content)
        end = ended("failed", cause(event.error, event.status, said, default="API error"))
        is_refusal = event.message.stop_reason == "refusal"
        found.append(facts.AgentWarning(said, id=text(event.uuid)))
        found += self._turn(event, _STOPS["refusal"] if is_refusal else end)

    def _reply(self, event: ClaudeLogAssistant, found: list[Fact]) -> None:
        message, detail, start = event.message, self.detail, len(found)
        stop, is_first = message.stop_reason, event.block_index == 0
        line = ReplyLine(
            text(message.id), text(event.uuid), text(event.request_id), 0, stop, is_first
        )
        agent = self.agent_of(event) if event.is_sidechain else None
        key = self._requests(line, agent, message.usage, message.model, event.cost, found)
        if detail is TRACE and stop and len(found) > start:
            found.append(facts.ReplyEnd(stop, key))
        end = _STOPS.get(stop)
        for block in blocks_of(message.content):
            if block.type in CALLS:
                found.append(call := self._calls.call_in(block, detail, event.cwd))
                self._tools[call.id] = call.name
                if call.name == "SendMessage":
                    self._addressees[call.id] = text(member(parse(block.input), "to"))
                if block.type == "tool_use":
                    self._calling = key
            elif said := said_in(block, detail, key):
                found.append(said)
            if stop is None and block.type == "text" and _is_old(text(event.version)):
                end = _SUCCESS
        if end is not None and not (end is _SUCCESS and key == self._calling):
            found += self._turn(event, end)
        elif began := self._turn(event, None):
            found[start:start] = began
        if detail and not event.is_sidechain:
            self._queue.note_reply()
            found[start:start] = self._continuation(key, stop)

    def _continuation(self, key: str, stop: str | None) -> list[Fact]:
        before, was_cut = self._latest_reply, self._is_cut
        self._latest_reply, self._is_cut = key, stop == "max_tokens"
        return [facts.Continuation(before)] if was_cut and key != before else []

    def _user(self, event: ClaudeLogUser, found: list[Fact]) -> None:
        content = event.message.content
        results = [block for block in blocks_of(content) if block.type == "tool_result"]
        said = "" if results == content else words_of(content)
        speaker = self.agent_of(event) if event.is_sidechain else None
        if said and NOTIFICATION in said:
            self._background.note_notification(said, is_heard=True)
        if said and said.startswith("[Request interrupted by user"):
            found += self._turn(event, ended("cancelled", "interrupted"))
        elif results:
            self._replies.note_result(speaker)
            found += self._turn(event, None)
        elif event.is_meta or event.is_compact_summary or said.startswith(_SLASH_COMMAND):
            self._replies.note_result(speaker)
            if said.startswith(_SLASH_COMMAND):
                self._queue.is_turn_due = False
            if said.startswith(GO_ON) and not event.is_sidechain:
                self._is_cut = True  # The reply's own lines need not say so.
            elif said.startswith(STOP_HOOK):
                found += self._turn(event, None)
            elif said.startswith(MODEL_COMMAND) and not event.is_meta:
                found += self._turn(event, None)
                if self.detail is TRACE:
                    found.append(facts.Prompt(" ".join(_COMMAND_PART.findall(said)).strip()))
        else:
            self._replies.note_prompt(speaker)
            self._background.note_prompt()
            self._is_open &= bool(event.is_sidechain)  # The turn before it may have been killed.
            found += self._turn(event, None)
            if self.detail and self._queue.is_news("user", said):
                found.append(facts.Prompt(said))
        about = event.tool_use_result
        for block in results:
            result = self._calls.result_in(block, self.detail)
            if (call := result.id or "") in self._copied:
                continue
            if type(about) is ClaudeLogResult and (
                about.agent_id or about.task or about.stopped_task
            ):
                found += self._task(call, about)
            if call in self._addressees and not result.is_error:
                self._background.note_message(self._addressees.pop(call))
            tool = self._tools.get(call, "")
            if denial := denial_in(event, block, tool, call):
                found.append(denial)
            if not result.is_error and tool in _TOOLS_WITH_REQUESTS:
                found.append(facts.MissingFigures(USAGE, unless="model-calls"))
            found.append(result)
            if self.detail is TRACE:
                found += change_in(about, call)

    def _task(self, call: str, about: ClaudeLogResult) -> Iterator[Fact]:
        is_stop = self._tools.get(call) in _STOPPING_TOOLS
        self._background.note_result(about.task, about.stopped_task if is_stop else None)
        if agent := text(about.agent_id):
            if about.is_async is True or about.status == "async_launched":
                self._background.launch(agent)
            elif about.status == "completed":
                self._background.note_turn(agent, _SUCCESS)
            yield facts.MissingFigures(OF_SUBAGENT, unless=agent)
            yield facts.Spawn(agent, call, text(about.agent_type))

    def _attachment(self, line: ClaudeLogLine, details: ClaudeLogDetails) -> Iterator[Fact]:
        if details.type == "max_turns_reached":
            yield from self._turn(line, ended("failed", "turn limit"))
        elif details.type == "budget_usd":
            self._budget = details.total
        elif details.type == "queued_command":
            if NOTIFICATION in (said := blocks_text(details.prompt)):
                self._background.note_notification(said, is_heard=True)
            elif said and not details.is_meta:
                yield from self._turn(line, None)
                if self.detail and self._queue.is_news("attachment", said):
                    yield facts.Prompt(said)
        elif details.type == "model_call":
            self._side_model = text(member(details.sent, "model")) or self._side_model
            id = text(member(details.came, "requestId"))
            if usage := usage_in(member(details.came, "usage")):
                request = request_of(usage, id or text(line.uuid), self._side_model)
                request.stated_id = id
                yield request
                yield from advisors_of(usage, request)


def _follows_lost_lines(first: ClaudeLogUser | ClaudeLogAssistant) -> bool:
    """A whole file begins with a prompt. A sub-agent's may go on from its parent's with a reply."""
    is_own_reply = first.kind == "assistant" and not first.is_sidechain
    is_result = any(block.type == "tool_result" for block in blocks_of(first.message.content))
    return bool(first.parent_uuid) and (is_own_reply or is_result)


def _reaches(cost: object, budget: object) -> bool:
    return isinstance(cost, (int, float)) and isinstance(budget, (int, float)) and cost >= budget


@lru_cache(maxsize=16)
def _is_old(version: str) -> bool:
    return tuple(map(int, re.findall("[0-9]{1,9}", version))) < _STATES_EVERY_STOP
