"""Gemini CLI's chat logs. Each change writes a message again, and a rewind refunds nothing."""

import os
import re
from collections.abc import Iterator
from datetime import datetime
from hashlib import sha256
from typing import Any, ClassVar

from msgspec import field

from runwire.agents import facts
from runwire.agents.facts import Fact, LegEnd, Request, ended
from runwire.agents.figures import CALLS, FAILURES, OF_SUBAGENT, USAGE
from runwire.agents.moments import moment_of
from runwire.agents.producers.base import (
    EventFields,
    Fields,
    Producer,
    Scalar,
    as_list,
    lacks_counts,
    member,
    text,
    whole,
)
from runwire.agents.producers.calls import describe, exit_code_in
from runwire.agents.producers.gemini_denials import denial_in
from runwire.agents.producers.tools import PATH_ARGUMENTS
from runwire.agents.reasons import cause
from runwire.input import syntax

_SESSION = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_FAILED_COMMAND = re.compile(
    r"^Exit Code: -?[1-9][0-9]*"
    r"(?=\n(?:Signal|Background PIDs|Process Group PGID): |\n</untrusted_context>|\s*\Z)",
    re.MULTILINE,
)
_EXIT_CODE = re.compile(
    r"^Exit Code: (-?[0-9]+)(?:\n(?:Signal|Background PIDs|Process Group PGID): .*)*"
    r"(?:\n</untrusted_context>)?\s*\Z",
    re.MULTILINE,
)
"""Gemini CLI's own lines end an output. What the command printed comes before them."""
_LAST_LINES = 1000
"""How much of an output those can take."""
_LOOP = "System: Potential loop detected"
_NO_PROMPTS = ("<session_context>", "<state_snapshot>", _LOOP)


class GeminiLogCall(Fields, rename="camel"):
    id: Any = None
    name: Any = None
    args: Any = None
    status: Any = None
    result: Any = None
    timestamp: Any = None
    agent_id: Any = None


class GeminiLogMessage(EventFields, rename="camel"):
    id: Any = None
    timestamp: Any = None
    content: Any = None
    model: Any = None
    tokens: Any = None
    thoughts: Any = None
    tool_calls: list[GeminiLogCall] | None = None


class GeminiListedMessage(GeminiLogMessage):
    type: Any = None


class GeminiLogHeader(EventFields, rename="camel"):
    session_id: Any = None
    start_time: Any = None
    project_hash: Any = None
    session_kind: Any = field(default=None, name="kind")
    messages: list[GeminiListedMessage] | None = None


class GeminiLogSet(EventFields, rename={"changes": "$set"}):
    changes: GeminiLogHeader | Scalar = None


class GeminiLogPatch(EventFields, rename={"changes": "$patch"}):
    changes: Any = None


class GeminiLogRewind(EventFields):
    pass


class GeminiCliSessionProducer(Producer):
    EVENTS: ClassVar = {
        **dict.fromkeys(["header", "conversation"], GeminiLogHeader),
        **dict.fromkeys(["user", "gemini", "info", "warning", "error"], GeminiLogMessage),
        "$set": GeminiLogSet,
        "$patch": GeminiLogPatch,
        "$rewindTo": GeminiLogRewind,
    }
    RUN_KINDS = frozenset({"header", "conversation"})
    TIME_FIELDS = (("startTime",),)
    HAS_IDS = True
    STATES_END = False
    PROVIDER = "gcp.gemini"

    def __init__(self) -> None:
        self._subagent: str | None = None
        self._seen: set[object] = set()
        self._latest: object = None
        self._project_hash = ""
        self._project: str | None = None

    @classmethod
    def run_of(cls, path: str, stated: str | None, line: bytes, after: str | None) -> str | None:
        """A sub-agent's log is in a folder named after its parent."""
        folder = stated and _parent_session(path)
        return folder if folder and member(syntax.parse(line), "kind") == "subagent" else stated

    def times_of(self, events: list[Any], stamped: list[Any]) -> list[Any]:
        pairs = zip(events, stamped, strict=True)
        return [time or getattr(event, "start_time", None) for event, time in pairs]

    def facts(self, event: Any) -> Iterator[Fact]:
        match event:
            case GeminiLogHeader():
                is_subagent = event.session_kind == "subagent"
                self._subagent = text(event.session_id) if is_subagent else None
                self._project_hash = text(event.project_hash)
                yield facts.Identity(text(event.session_id))
                # Requests for routing and summaries never reach the log.
                yield facts.MissingFigures(USAGE)
                yield from self._listed(event.messages or [])
            case GeminiLogSet(changes=GeminiLogHeader(messages=list(messages))):
                yield from self._listed(messages)
                if all(message.id != self._latest for message in messages):
                    yield from self._turn(None)
            case GeminiLogPatch() if isinstance(
                removed := member(event.changes, "removeIds"), list
            ):
                if self._latest in removed:
                    yield from self._turn(None)
            case GeminiLogMessage():
                yield from self._message(event, event.kind, None)
            case GeminiLogRewind():
                yield facts.MissingFigures(CALLS | FAILURES)
                yield from self._turn(None)

    def agent_of(self, event: Any) -> str | None:
        return self._subagent

    def _turn(self, end: LegEnd | None) -> Iterator[Fact]:
        if self._subagent is None:
            yield end or facts.WorkStart()

    def _is_new(self, *key: object) -> bool:
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def _listed(self, messages: list[GeminiListedMessage]) -> Iterator[Fact]:
        for message in messages:
            yield from self._message(message, message.type, moment_of(message.timestamp))

    def _message(
        self, message: GeminiLogMessage, type: object, at: datetime | None
    ) -> Iterator[Fact]:
        """`at` is for a message that has no line, and so no event's time, of its own."""
        id, said = text(message.id), _text(message.content)
        if (is_new := self._is_new(id)) and type in ("user", "gemini"):
            self._latest = id
        if type == "gemini":
            yield from self._reply(message, said, at)
        elif not is_new:
            return
        elif type == "info" and said.startswith("Request cancelled"):
            yield from self._turn(ended("cancelled", "interrupted"))
        elif type == "error":
            yield facts.AgentWarning(said, at=at)
            yield from self._turn(ended("failed", cause(said)))
        elif type == "warning" or said.startswith(_LOOP):
            yield facts.AgentWarning(said, at=at)
        elif said.startswith("<state_snapshot>"):
            yield facts.Compaction(None, at=at)
        if type == "user" and not said.startswith(_NO_PROMPTS):
            yield from self._turn(None)
            if said:
                yield facts.Prompt(said, at=at)

    def _reply(self, message: GeminiLogMessage, said: str, at: datetime | None) -> Iterator[Fact]:
        id, tokens = text(message.id), message.tokens
        if isinstance(tokens, dict):
            count = {
                name: whole(tokens.get(name))
                for name in ("input", "tool", "cached", "output", "thoughts")
            }
            input, output = count["input"] + count["tool"], count["output"] + count["thoughts"]
            yield Request(
                id,
                text(message.model) or None,
                input,
                count["cached"],
                output,
                lower_bound=USAGE if lacks_counts(tokens, "input", "output") else 0,
                stated_id=id,
                at=at,
            )
        thoughts = as_list(message.thoughts)
        if thoughts and self._is_new(id, "thoughts"):
            for thought in thoughts:
                parts = (text(member(thought, name)) for name in ("subject", "description"))
                yield facts.Text("\n".join(filter(None, parts)), is_reasoning=True, at=at)
        if said and self._is_new(id, "text"):
            yield facts.Text(said, reply=id, at=at)
        for call in message.tool_calls or ():
            yield from self._call(call, at)
        if id == self._latest:  # A new state of an earlier reply decides nothing.
            is_answer = message.model and said and not message.tool_calls
            if is_answer:
                yield facts.Answer(said)
            yield from self._turn(ended("succeeded") if is_answer else None)

    def _call(self, call: GeminiLogCall, at: datetime | None) -> Iterator[Fact]:
        id, name = text(call.id), text(call.name)
        if self._is_new(id, "call"):
            asked = facts.ToolCall(id, name, call.args, at=at)
            if self.detail:
                self._project = self._project or _folder_by_hash(self._project_hash, call.args)
                describe(asked, self._project)
            yield asked
        if text(call.agent_id):
            yield facts.MissingFigures(OF_SUBAGENT, unless=call.agent_id)
            yield facts.Spawn(call.agent_id, id, text(member(call.args, "agent_name")))
        if call.status not in ("success", "error", "cancelled") or not self._is_new(id, "result"):
            return
        responses = [member(part, "functionResponse", "response") for part in as_list(call.result)]
        output = "".join(
            text(member(each, "output") or member(each, "error")) for each in responses
        )
        ended_at = moment_of(call.timestamp)
        if call.status != "success" and (denial := denial_in(output, name, id)):
            denial.at = ended_at
            yield denial
        has_exit_code = name == "run_shell_command" and states_failure(output)
        has_failed = call.status != "success" or has_exit_code
        result = facts.ToolResult(id, has_failed, output, at=ended_at)
        if self.detail and name == "run_shell_command":
            result.exit_code = stated_exit_code(output)
        yield result


def states_failure(output: str) -> bool:
    """Tell whether Gemini CLI's own lines have a code other than 0, even if more text follows."""
    return _FAILED_COMMAND.search(output) is not None and stated_exit_code(output) != 0


def stated_exit_code(output: str) -> int | None:
    return exit_code_in(_EXIT_CODE.search(output, len(output) - _LAST_LINES))


def _folder_by_hash(hash: str, arguments: object) -> str | None:
    """A log names its project only by a SHA-256, which can be tried on the folders of a path."""
    for name in PATH_ARGUMENTS:
        folder = sha256()
        steps = re.split(r"(?=[\\/])", text(member(arguments, name)))
        for depth, step in enumerate(steps, 1):
            folder.update(step.encode())
            if folder.hexdigest() == hash:
                return "".join(steps[:depth])
    return None


def _text(content: object) -> str:
    if not isinstance(content, list):
        return text(content)
    return "".join(text(member(part, "text")) for part in content if not member(part, "thought"))


def _parent_session(path: str) -> str | None:
    folder = os.path.basename(os.path.dirname(path))  # noqa: PTH119, PTH120
    return folder if _SESSION.fullmatch(folder) else None
