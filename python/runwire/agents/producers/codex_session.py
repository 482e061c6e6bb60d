"""Codex's rollouts. The last turn of the main thread decides the outcome."""

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any, ClassVar

from runwire.agents import facts
from runwire.agents.facts import USAGE, Fact, LegEnd, Request, ended
from runwire.agents.producers.base import (
    TRACE,
    Fields,
    Producer,
    as_list,
    lacks_counts,
    member,
    text,
    whole,
)
from runwire.agents.reasons import cause
from runwire.input import syntax

_EXIT_CODE = re.compile(
    r'^(?:Process exited with code|Exit code:) (-?\d+)$|"exit_code": ?(-?\d+)', re.M
)
_HEADING = 200
"""How much of an output Codex's own lines can take."""
_TOOL_ITEMS = ("CommandExecution", "FileChange", "McpToolCall", "CollabAgentToolCall")


class CodexLogPayload(Fields):
    """The fields that are read, of whichever kind has them."""

    type: Any = None
    id: Any = None
    cwd: Any = None
    model: Any = None
    model_provider: Any = None
    source: Any = None
    forked_from_id: Any = None
    parent_thread_id: Any = None
    history_base: Any = None
    subagent_history_start_ordinal: Any = None
    response_id: Any = None
    usage: Any = None
    info: Any = None
    error: Any = None
    item: Any = None
    role: Any = None
    content: Any = None
    call_id: Any = None
    name: Any = None
    arguments: Any = None
    input: Any = None
    output: Any = None
    success: Any = None
    exit_code: Any = None
    result: Any = None
    message: Any = None
    last_agent_message: Any = None
    summary: Any = None
    changes: Any = None
    action: Any = None
    agent_nickname: Any = None


class CodexLogLine(Fields):
    type: str
    payload: CodexLogPayload
    ordinal: Any = None


_MESSAGES = (
    *("token_count", "task_started", "task_complete", "turn_aborted", "item_completed"),
    *("user_message", "patch_apply_end", "exec_command_end", "mcp_tool_call_end", "error"),
)
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_SEARCHES = ("web_search_call", "tool_search_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")


class CodexSessionProducer(Producer):
    EVENTS: ClassVar = dict.fromkeys(
        [
            *("session_meta", "turn_context", "token_usage_record", "compacted"),
            *(f"event_msg/{name}" for name in _MESSAGES),
            *(
                f"response_item/{name}"
                for name in ("message", "reasoning", *_CALLS, *_SEARCHES, *_OUTPUTS)
            ),
        ],
        CodexLogLine,
    )
    NOT_REPORTED = frozenset({"warnings"})
    HAS_IDS = True
    STATES_END = False
    PROVIDER = "openai"

    def __init__(self) -> None:
        self._thread: str | None = None
        self._is_subagent = self._has_turns = False
        self._own_from = 0
        self._model: str | None = None
        self._total = (0, 0, 0)
        self._restarts = self._searches = self._messages = 0
        self._has_worked = False
        self._error: object = None
        self._recorded: tuple[int, ...] | None = None
        """The counts of a record whose `token_count` has not come yet."""
        self._has_records = False
        self._calls: dict[str, str] = {}
        self._latest_call = ""
        self._failed: set[str] = set()
        self._answered: set[str] = set()

    @classmethod
    def run_of(
        cls, path: str, kind: str, stated: str | None, line: bytes, is_first: bool
    ) -> str | None:
        if kind != "session_meta" or (PurePath(path).name.startswith("rollout-") and not is_first):
            return None
        payload = member(syntax.parse(line), "payload")
        names = (
            member(payload, "parent_thread_id"),
            _spawner(member(payload, "source")),
            member(payload, "id"),
        )
        return next(filter(None, map(text, names)), None)

    def facts(self, event: CodexLogLine) -> Iterator[Fact]:
        payload = event.payload
        if isinstance(event.ordinal, int) and event.ordinal < self._own_from:
            return
        match event.type if event.type not in ("event_msg", "response_item") else payload.type:
            case "session_meta" if self._thread is None:
                yield from self._open(payload)
            case "turn_context":
                self._model = text(payload.model) or self._model
            case "token_usage_record":
                self._has_worked = True
                self._has_records, self._recorded = True, _counts(payload.usage)
                yield Request(
                    text(payload.response_id),
                    text(payload.model) or self._model,
                    *self._recorded,
                    is_lower_bound=_is_lower_bound(payload.usage),
                )
            case "token_count":
                yield from self._count(payload.info)
            case "compacted":
                if not self._has_records:
                    yield facts.MissingFigures(USAGE)
                yield facts.Compaction(None)
            case "task_started":
                self._has_turns, self._has_worked, self._error = True, False, None
                yield from self._turn(None)
            case "user_message":
                if not self._has_turns:
                    yield from self._turn(None)
                yield facts.Prompt(text(payload.message))
            case "task_complete":
                if text(payload.last_agent_message):
                    yield facts.Answer(payload.last_agent_message)
                end = self._ending(payload)
                said = text(member(payload.error, "message") or self._error)
                if said and end.outcome == "failed":
                    yield facts.TurnEnd(said)
                yield from self._turn(end)
            case "error":
                self._error = payload.message or "error"
            case "turn_aborted":
                yield from self._turn(ended("cancelled", "interrupted"))
            case "message" if payload.role == "assistant":
                self._messages += 1
                yield facts.Text(_text(payload.content), reply=self._messages)
            case "reasoning" if thought := _text(payload.summary):
                yield facts.Text(thought, is_reasoning=True)
            case "item_completed":
                yield from self._item(payload.item)
            case "patch_apply_end" | "exec_command_end" | "mcp_tool_call_end":
                result = payload.result
                yield facts.CallDetail(text(payload.call_id), edits=_edits(payload.changes))
                is_error = member(result, "Err") or member(result, "Ok", "isError")
                if payload.success is False or payload.exit_code or is_error:
                    yield from self._fail(text(payload.call_id))
            case kind if kind in _CALLS:
                self._latest_call = call = text(payload.call_id)
                self._calls[call] = text(payload.name) or "shell"
                arguments = payload.arguments or payload.input or payload.action
                yield facts.ToolCall(call, self._calls[call], arguments)
            case kind if kind in _SEARCHES:
                self._searches += 1
                call = text(payload.call_id or payload.id) or f"{self._thread}/{self._searches}"
                yield facts.ToolCall(
                    call, kind.removesuffix("_call"), payload.arguments or payload.action
                )
                yield facts.ToolResult(call, False, "", is_timed=False)
            case kind if kind in _OUTPUTS:
                yield self._result(text(payload.call_id), _text(payload.output))

    def agent_of(self, event: Any) -> str | None:
        return self._thread if self._is_subagent else None

    def _ending(self, done: CodexLogPayload) -> LegEnd:
        error = done.error or (None if done.last_agent_message else self._error)
        if error:
            said = member(error, "codex_error_info"), member(error, "message"), error
            return ended("failed", cause(*said))
        is_idle = not (self._has_worked or done.last_agent_message)
        return ended("incomplete", "no model call") if is_idle else ended("succeeded")

    def _fail(self, call: str) -> Iterator[Fact]:
        """The news can come before the call's output, or after it."""
        self._failed.add(call)
        if call in self._answered:
            yield self._result(call, "")

    def _open(self, meta: CodexLogPayload) -> Iterator[Fact]:
        self._thread = text(meta.id)
        self._is_subagent = bool(meta.parent_thread_id or _spawner(meta.source))
        self._own_from = whole(meta.subagent_history_start_ordinal)
        if meta.forked_from_id and not (meta.history_base or self._own_from):
            yield facts.Replay(text(meta.forked_from_id))
        yield facts.Identity(self._thread)
        if self._is_subagent:
            yield facts.Spawn(self._thread, None, text(meta.agent_nickname))
        yield facts.RunContext(project=text(meta.cwd) or None)
        if self.detail is TRACE and text(meta.model_provider):
            yield facts.ModelProvider(meta.model_provider)

    def _turn(self, end: LegEnd | None) -> Iterator[Fact]:
        if not self._is_subagent:
            yield end or facts.LegStart()

    def _count(self, info: object) -> Iterator[Fact]:
        """A legacy fork replays these, so a request goes by its counts and the total after."""
        total, last = (
            _counts(member(info, name)) for name in ("total_token_usage", "last_token_usage")
        )
        if total == self._total or not any(last):
            return
        if total < self._total:
            self._restarts += 1
        self._has_worked = True
        self._total, recorded, self._recorded = total, self._recorded, None
        if recorded is None:
            yield Request(
                (self._restarts, total, last),
                self._model,
                *last,
                is_lower_bound=_is_lower_bound(member(info, "last_token_usage")),
            )

    def _item(self, item: object) -> Iterator[Fact]:
        """What a script ran has an id of its own, and belongs to the latest call."""
        id, type, status = (text(member(item, name)) for name in ("id", "type", "status"))
        spawned = member(item, "receiver_thread_ids") or [member(item, "agent_thread_id")]
        for thread in filter(text, as_list(spawned)):
            yield facts.MissingFigures((*USAGE, "tool_calls", "tool_failures"), unless=thread)
            yield facts.Spawn(thread, id)
        if type == "UserMessage":
            yield facts.Prompt(_text(member(item, "content")))
        call = id if id in self._calls else self._latest_call
        if type not in _TOOL_ITEMS or not call:
            return
        words = member(item, "command")
        command = text(words[-1] if words and isinstance(words, list) else words)
        gist = command if id != call else ""
        yield facts.CallDetail(call, gist, _edits(member(item, "changes")))
        if self._calls[call] == "exec":
            self._calls[call] = type
        if status in ("failed", "declined"):
            if status == "declined":
                yield facts.Denial(self._calls[call], call)
            yield from self._fail(call)

    def _result(self, call: str, output: str) -> Fact:
        self._answered.add(call)
        stated = (
            _EXIT_CODE.search(output[:_HEADING])
            if not output.startswith("{")
            else _EXIT_CODE.search(output[-_HEADING:])
        )
        has_failed = call in self._failed or bool(stated and (stated[1] or stated[2]) != "0")
        return facts.ToolResult(call, has_failed, output, self._calls.get(call))


def _edits(changes: object) -> tuple[facts.FileEdit, ...]:
    def edit(path: str, change: object) -> facts.FileEdit:
        if diff := text(member(change, "unified_diff")):
            return facts.FileEdit(path, diff=diff)
        content, is_gone = text(member(change, "content")), member(change, "type") == "delete"
        return facts.FileEdit(path, old=content) if is_gone else facts.FileEdit(path, new=content)

    return tuple(edit(*each) for each in changes.items()) if isinstance(changes, dict) else ()


def _spawner(source: object) -> object:
    return member(source, "subagent", "thread_spawn", "parent_thread_id")


def _is_lower_bound(usage: object) -> bool:
    return lacks_counts(usage, "input_tokens", "output_tokens")


def _counts(usage: object) -> tuple[int, int, int]:
    input, cached, output = (
        whole(member(usage, f"{n}_tokens")) for n in ("input", "cached_input", "output")
    )
    return input, cached, output


def _text(content: object) -> str:
    parts = content if isinstance(content, list) else [{"text": content}]
    return "".join(text(member(part, "text")) for part in parts)
