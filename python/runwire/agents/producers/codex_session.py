"""Codex's rollouts. The last turn of the main thread decides the outcome."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any, ClassVar

from runwire.agents import facts
from runwire.agents.facts import SUBAGENT_RUNNING, Fact, LegEnd, ended
from runwire.agents.figures import COST, OF_SUBAGENT, USAGE, WARNINGS
from runwire.agents.moments import moment_of
from runwire.agents.producers.base import (
    TRACE,
    Producer,
    as_list,
    member,
    text,
    whole,
)
from runwire.agents.producers.calls import is_search
from runwire.agents.producers.codex_calls import SCRIPTS, CodexCalls
from runwire.agents.producers.codex_log_events import CodexLogLine, CodexLogPayload
from runwire.agents.producers.codex_log_usage import CodexLogUsage
from runwire.agents.producers.codex_outputs import verdict_of
from runwire.agents.reasons import cause
from runwire.input import syntax

_TOOL_ITEMS = (
    *("CommandExecution", "FileChange", "McpToolCall", "DynamicToolCall"),
    "CollabAgentToolCall",
)
_BY_USER = "user_shell"
"""The source of a command that the user typed, which is no call of the agent's."""


_CALL_ENDS = (
    *("patch_apply_end", "exec_command_end", "mcp_tool_call_end", "image_generation_end"),
    "dynamic_tool_call_response",
)
_MESSAGES = (
    *("token_count", "task_started", "task_complete", "turn_aborted", "item_completed"),
    *("user_message", "error", "sub_agent_activity", "collab_agent_spawn_end", *_CALL_ENDS),
    "thread_settings_applied",
)
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_WHOLE_CALLS = ("web_search_call", "tool_search_call", "image_generation_call")
"""One event is both the call and its result."""
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_PAYLOAD_TYPES = {
    "event_msg": frozenset(_MESSAGES),
    "response_item": frozenset(["message", "reasoning", *_CALLS, *_WHOLE_CALLS, *_OUTPUTS]),
}
"""By the first tag of a kind, the second tags that are read."""
_AGENT_ENDS = ("completed", "errored", "interrupted", "shutdown")
_BEFORE_RECORD = frozenset(["task_started", "turn_context", "message", "reasoning", *_CALLS])


class CodexSessionProducer(Producer):
    EVENTS: ClassVar = dict.fromkeys(
        ["session_meta", "turn_context", "token_usage_record", "compacted", *_PAYLOAD_TYPES],
        CodexLogLine,
    )
    NOT_REPORTED = WARNINGS
    RUN_KINDS = frozenset({"session_meta"})
    HAS_IDS = True
    STATES_END = False
    PROVIDER = "openai"

    def __init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        self._thread: str | None = None
        self._replayed_threads: set[str] = set()
        self._time: object = None
        self._usage = CodexLogUsage()
        self._is_subagent = self._is_agent_at_work = self._has_turns = False
        self._ended_agents: dict[str, None] = {}
        self._own_from = 0
        self._whole_calls = self._messages = self._compactions = 0
        self._setbacks: list[int] = []
        self._failures: list[int] = []
        self._has_worked = False
        self._has_replied = False
        """Whether the file has a turn's start or a reply, which come before a request's record."""
        self._error: object = None
        self._calls: dict[str, str] = {}
        self._latest_call = ""
        self._is_in_script = False
        """Whether that runs a script."""
        self._content = CodexCalls()
        self._failed: set[str] = set()
        self._denied: set[str] = set()
        self._answered: set[str] = set()

    @classmethod
    def run_of(cls, path: str, stated: str | None, line: bytes, after: str | None) -> str | None:
        """A thread's own head can be followed by those of the history that it inherits."""
        head = syntax.parse(line)
        may_be_inherited = after is not None and member(head, "ordinal") != 0
        if may_be_inherited and (
            after == "session_meta" or PurePath(path).name.startswith("rollout-")
        ):
            return None
        payload = member(head, "payload")
        names = (
            member(payload, "parent_thread_id"),
            _spawner(member(payload, "source")),
            member(payload, "id"),
        )
        return next(filter(None, map(text, names)), None)

    def facts(self, event: CodexLogLine) -> Iterator[Fact]:
        kind, payload = event.kind, event.payload
        if (
            kind in _PAYLOAD_TYPES
            and (kind := text(payload.type)) not in _PAYLOAD_TYPES[event.kind]
        ):
            return
        if kind == "session_meta" and self._begins_next_file(event):
            yield from self.finish()
            self._reset()
            yield facts.NextLog()
        self._time = event.timestamp
        if isinstance(event.ordinal, int) and event.ordinal < self._own_from:
            return
        self._has_replied |= kind in _BEFORE_RECORD
        usage = self._usage
        match kind:
            case "session_meta" if self._thread is None:
                yield from self._open(payload)
            case "session_meta" if self._opens_replay(payload):
                self._replayed_threads.add(text(payload.id))
                yield facts.Replay(text(payload.id))
            case "turn_context":
                usage.turn_id = text(payload.turn_id) or usage.turn_id
                usage.model = text(payload.model) or usage.model
                self._content.folder = text(payload.cwd)
                usage.set_terms(None, payload.service_tier or usage.terms.service_tier)
            case "thread_settings_applied":
                settings = payload.thread_settings
                usage.set_terms(
                    member(settings, "model_provider_id"), member(settings, "service_tier")
                )
            case "token_usage_record":
                self._has_worked = True
                yield usage.recorded(payload)
            case "token_count" if request := usage.counted(payload.info, self._thread):
                self._has_worked = True
                # Its record may be in the piece before this one.
                may_repeat = self._thread is None and not self._has_replied
                yield facts.MissingFigures(USAGE) if may_repeat else request
            case "compacted":
                if not usage.has_records:
                    yield facts.MissingFigures(USAGE)
                self._compactions += 1
                place = f"{usage.turn_id}/{self._compactions}" if usage.turn_id else ""
                yield facts.Compaction(None, place)
            case "task_started":
                self._has_turns, self._has_worked, self._error = True, False, None
                usage.turn_id, self._compactions = text(payload.turn_id) or None, 0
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
            case "sub_agent_activity":
                self._note_agent(text(payload.agent_thread_id), payload.kind)
                yield from _spawn(text(payload.agent_thread_id), text(payload.event_id))
            case "collab_agent_spawn_end":
                yield from _spawn(text(payload.new_thread_id), text(payload.call_id))
            case _ if kind in _CALL_ENDS:
                yield from self._call_end(kind, payload)
            case _ if kind in _CALLS:
                self._latest_call = call = text(payload.call_id)
                self._calls[call] = text(payload.name) or "shell"
                self._is_in_script = payload.name in SCRIPTS
                arguments = payload.arguments or payload.input or payload.action
                yield self._call(call, self._calls[call], arguments)
            case _ if kind in _WHOLE_CALLS:
                yield from self._whole_call(kind.removesuffix("_call"), payload)
            case _ if kind in _OUTPUTS:
                yield from self._result(text(payload.call_id), _text(payload.output))

    def agent_of(self, event: Any) -> str | None:
        return self._thread if self._is_subagent else None

    def _ending(self, done: CodexLogPayload) -> LegEnd:
        error = done.error or (None if done.last_agent_message else self._error)
        if error:
            said = member(error, "codex_error_info"), member(error, "message"), error
            return ended("failed", cause(*said))
        is_idle = not (self._has_worked or done.last_agent_message)
        return ended("incomplete", "no model call") if is_idle else ended("succeeded")

    def _call(self, id: str, tool: str, arguments: object) -> Fact:
        call = facts.ToolCall(id, tool, arguments)
        return self._content.described(call) if self.detail else call

    def _whole_call(self, tool: str, made: CodexLogPayload) -> Iterator[Fact]:
        self._whole_calls += 1
        turn = self._usage.turn_id or self._thread  # A replay keeps the turn.
        call = text(made.call_id or made.id) or f"{turn}/{self._whole_calls}"
        has_failed = made.status == "failed" or call in self._failed
        if tool == "image_generation" and not has_failed:
            yield facts.MissingFigures(COST)  # Another model's tokens, and not logged.
        if tool == "web_search" and not has_failed and is_search(made.action):
            self._usage.searches += 1
        yield self._call(call, tool, made.arguments or made.action or made.revised_prompt)
        yield facts.ToolResult(call, has_failed, "", is_timed=False)

    def _call_end(self, kind: str, end: CodexLogPayload) -> Iterator[Fact]:
        """What a script ran has an id of its own here too."""
        if end.source == _BY_USER:
            return
        call = id = text(end.call_id)
        if id not in self._calls and self._is_in_script and kind != "image_generation_end":
            call = self._latest_call
        lacks_call = kind == "patch_apply_end" and call not in self._calls
        if lacks_call:  # Its edits must show all the same, so it stands for its call.
            self._calls[call] = "apply_patch"
            yield self._call(call, "apply_patch", None)
        if self.detail and call in self._calls:
            yield self._content.detail(
                call,
                kind,
                is_part=call != id,
                command=end.command,
                changes=end.changes,
                exit_code=None if end.status == "declined" else end.exit_code,
                has_succeeded=end.success is True,
            )
        error = member(end.result, "Err")
        if end.status == "declined" or (error and verdict_of(text(error), "") == "denied"):
            yield from self._deny(call)
        is_error = error or member(end.result, "Ok", "isError") or end.success is False
        if is_error or end.exit_code or end.status in ("failed", "declined"):
            yield from self._fail(call)
        if lacks_call:
            yield facts.ToolResult(call, call in self._failed, "", is_timed=False)

    def _deny(self, call: str) -> Iterator[Fact]:
        """Both an event and the call's output may tell of it."""
        if call not in self._denied:
            self._denied.add(call)
            yield facts.Denial(self._calls.get(call, ""), call)

    def _fail(self, call: str) -> Iterator[Fact]:
        """The news can come before the call's output, or after it."""
        if call not in self._failed:
            self._failed.add(call)
            if call in self._answered:
                yield from self._result(call, "")

    def _open(self, meta: CodexLogPayload) -> Iterator[Fact]:
        self._thread = text(meta.id)
        self._usage.set_terms(meta.model_provider, None)
        self._is_subagent = _is_of_subagent(meta)
        self._own_from = whole(meta.subagent_history_start_ordinal)
        if meta.forked_from_id and not (meta.history_base or self._own_from):
            yield facts.Replay(text(meta.forked_from_id))
        yield facts.Identity(self._thread)
        if self._is_subagent:
            yield facts.Spawn(self._thread, None, text(meta.agent_nickname))
        self._content.project = text(meta.cwd) or None
        yield facts.RunContext(project=self._content.project)
        if self.detail is TRACE and text(meta.model_provider):
            yield facts.ModelProvider(meta.model_provider)

    def _begins_next_file(self, head: CodexLogLine) -> bool:
        """Tell whether the files of a session were joined here, as by `cat`."""
        if self._thread is None:
            return False
        if head.ordinal == 0:
            return True
        if not (self._has_turns or self._has_worked):
            return False
        now, before = moment_of(head.timestamp), moment_of(self._time)
        is_known = text(head.payload.id) in (self._thread, *self._replayed_threads)
        is_new_subagent = not is_known and _is_of_subagent(head.payload)
        return is_new_subagent or bool(now and before and now < before)

    def _opens_replay(self, meta: CodexLogPayload) -> bool:
        """Not every fork names its parent, but a copy of that one's file begins with its head."""
        is_at_start = not (self._has_turns or self._has_worked or self._own_from)
        return is_at_start and text(meta.id) not in ("", self._thread)

    def _turn(self, end: LegEnd | None) -> Iterator[Fact]:
        if self._is_subagent:
            self._is_agent_at_work = end is None
        elif end is None:
            self._setbacks.append(self._usage.counter)  # Until it succeeds, as it may be killed.
            yield facts.WorkStart()
        else:
            if end.outcome == "succeeded":
                del self._setbacks[-1:]
            elif end.outcome == "failed":
                self._failures += self._setbacks[-1:]
            yield end

    def finish(self) -> Iterator[Fact]:
        if self._thread is not None and not self._is_subagent:
            yield facts.LogProgress(self._usage.counter, self._setbacks, self._failures)
        if self._is_agent_at_work:
            yield facts.MissingFigures(OF_SUBAGENT)
            yield facts.MissingFigures(0, unless=f"{self._thread} ended", end=SUBAGENT_RUNNING)
        for thread in self._ended_agents:
            yield facts.Identity(f"{thread} ended")

    def _note_agent(self, thread: str, state: object) -> None:
        """The parent's word on a sub-agent counts even if that one's file is cut off."""
        if not thread:
            return
        word = next(iter(state), None) if isinstance(state, dict) else state
        if word in _AGENT_ENDS:
            self._ended_agents[thread] = None
        else:
            self._ended_agents.pop(thread, None)

    def _item(self, item: object) -> Iterator[Fact]:
        """What a script ran has an id of its own, and belongs to the latest call."""
        id, type, status = (text(member(item, name)) for name in ("id", "type", "status"))
        spawned = member(item, "receiver_thread_ids") or [member(item, "agent_thread_id")]
        for thread in filter(text, as_list(spawned)):
            yield from _spawn(thread, id)
        if type == "SubAgentActivity":
            self._note_agent(text(member(item, "agent_thread_id")), member(item, "kind"))
        if isinstance(states := member(item, "agents_states"), dict):
            for thread, state in states.items():
                self._note_agent(thread, state)
        if type == "UserMessage":
            yield facts.Prompt(_text(member(item, "content")))
        call = id if id in self._calls else self._latest_call
        if type not in _TOOL_ITEMS or not call or member(item, "source") == _BY_USER:
            return
        if self.detail:
            yield self._content.detail(
                call,
                type,
                is_part=call != id,
                command=member(item, "command"),
                changes=member(item, "changes"),
                exit_code=None if status == "declined" else member(item, "exit_code"),
                has_succeeded=status == "completed",
            )
        if self._calls[call] == "exec":
            self._calls[call] = type
        if status in ("failed", "declined"):
            if status == "declined":
                yield from self._deny(call)
            yield from self._fail(call)

    def _result(self, call: str, output: str) -> Iterator[Fact]:
        self._answered.add(call)
        tool = self._calls.get(call)
        verdict = verdict_of(output, tool or "")
        if verdict == "denied":
            yield from self._deny(call)
        if verdict != "ok":
            self._failed.add(call)
        result = facts.ToolResult(call, call in self._failed, output, tool)
        if self.detail:
            yield from self._content.with_exit_code(call, result)
        else:
            yield result


def _spawn(thread: str, call: str) -> Iterator[Fact]:
    if thread:
        yield facts.MissingFigures(OF_SUBAGENT, unless=thread)
        yield facts.Spawn(thread, call)


def _is_of_subagent(meta: CodexLogPayload) -> bool:
    return bool(meta.parent_thread_id or _spawner(meta.source))


def _spawner(source: object) -> object:
    return member(source, "subagent", "thread_spawn", "parent_thread_id")


def _text(content: object) -> str:
    if not isinstance(content, list):
        return text(content)
    return "".join(text(member(part, "text")) for part in content)
