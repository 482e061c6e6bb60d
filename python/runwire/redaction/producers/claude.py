"""Claude Code's streams and logs."""

import re
from typing import Any

from runwire.agents.producers.base import as_list, member
from runwire.agents.producers.claude_background import NOTIFICATION, statuses_in
from runwire.agents.producers.claude_code_session import MODEL_COMMAND, STOP_HOOK
from runwire.agents.producers.claude_denials import BLOCKED, DENIAL_KINDS, DENIED, MAY_BE_DENIED
from runwire.agents.producers.claude_messages import GO_ON
from runwire.agents.producers.claude_queue import COMMAND
from runwire.redaction.knowledge import Knowledge, Marker, Rewrite, keeping
from runwire.redaction.producers.common import (
    failure,
    mark_failures,
    models_at,
    of_agent,
    starting_with,
)
from runwire.redaction.pseudonyms import Pseudonyms, mask

_STATUSES = ("running", "completed", "failed", "killed", "stopped")
_WORDS = f"{' '.join(_STATUSES)} <synthetic> error_code"
_OF_STREAMS = "SessionStart UserPromptSubmit can_use_tool customEndpoint stop_hook_prevented"
_OF_LOGS = """
    user assistant advisor_message agentType async_launched isAsync task task_id
    budget_usd max_turns_reached model_call model-calls queued_command sent came
    total decision reject enqueue dequeue remove popAll ephemeral_1h_input_tokens
    web_search_requests to
"""
SERVER_TOOLS = [
    ("/message/content/*/type", {"pattern": "_tool_result$"}),
    ("/message/content/*/content/type", {"pattern": "_error$"}),
]

_exit_code = keeping(re.compile(r"Exit code -?[0-9]{1,10}(?:\n|\Z)").match)
_error_start = starting_with(*DENIED, *MAY_BE_DENIED, otherwise=_exit_code)
_own_start = starting_with(
    GO_ON,
    STOP_HOOK,
    MODEL_COMMAND,
    "[Request interrupted by user",
    "<command-",
    "<local-command",
    "<bash-",
)


def claude_code() -> Knowledge:
    demands = [*SERVER_TOOLS, ("/task_type", {"pattern": "agent"})]
    return of_agent(_mark_in_stream, f"{_WORDS} {_OF_STREAMS}", demands)


def claude_code_session() -> Knowledge:
    replies = ("/message", "/data/message/message", "/attachment/came")
    models = models_at(
        "/attachment/sent/model",
        "/data/message/message/model",
        *(f"{reply}/usage/iterations/*/model" for reply in replies),
    )
    demands = [*SERVER_TOOLS, *models, ("/reason", {"pattern": "absorbed"})]
    return of_agent(_mark_in_log, " ".join([_WORDS, _OF_LOGS, *DENIAL_KINDS]), demands)


def _mark_in_stream(event: dict[str, Any], marker: Marker) -> None:
    match event.get("type"):
        case "user":
            _mark_results(event, marker)
            if event.get("isSynthetic"):
                _mark_content(event, marker, "/message/content", _own_start)
        case "assistant" if "error" in event:
            mark_failures(event, marker, "/error")
        case "result":
            mark_failures(event, marker, "/errors/*", "/api_error_status")
            if event.get("is_error"):
                mark_failures(event, marker, "/result")
        case "stream_event":
            step = event.get("event")
            key = repr(
                [*map(event.get, ("session_id", "parent_tool_use_id")), member(step, "index")]
            )
            if member(step, "type") == "content_block_delta":
                marker.continue_json(event, "/event/delta/partial_json", key)
            else:
                marker.end_json(key)


def _mark_in_log(event: dict[str, Any], marker: Marker) -> None:
    match event.get("type"):
        case "user":
            _mark_results(event, marker)
            _mark_content(event, marker, "/message/content", _prompt)
        case "assistant" if event.get("isApiErrorMessage"):
            mark_failures(event, marker, "/error", "/apiErrorStatus")
            _mark_content(event, marker, "/message/content", failure)
        case "assistant":
            for block in as_list(member(event, "message", "content")):
                if member(block, "name") == "SendMessage":
                    marker.rewrite(block, "/input/to", lambda agent, names: names.of(agent))
        case "queue-operation":
            _mark_content(event, marker, "/content", _queued)
        case "attachment":
            _mark_content(event, marker, "/attachment/prompt", _prompt)


def _queued(text: str, names: Pseudonyms) -> str:
    """Keep that it is a command, and not which."""
    return f"/command {mask(text)}" if COMMAND.match(text) else _prompt(text, names)


def _mark_content(event: dict[str, Any], marker: Marker, pointer: str, how: Rewrite) -> None:
    """Content is a text, or a list of blocks."""
    marker.rewrite(event, pointer, how)
    marker.rewrite(event, f"{pointer}/*/text", how)


def _mark_results(event: dict[str, Any], marker: Marker) -> None:
    blocks = as_list(member(event, "message", "content"))
    if any(member(block, "is_error") is True for block in blocks):
        _mark_content(event, marker, "/message/content/*/content", _error)


def _error(text: str, pseudonyms: Pseudonyms) -> str:
    blocked = BLOCKED.match(text)
    return f"x{blocked[1]}" if blocked else _error_start(text, pseudonyms)


def _prompt(text: str, pseudonyms: Pseudonyms) -> str:
    """A notification keeps which tasks have ended, and how."""
    masked = _own_start(text, pseudonyms)
    if NOTIFICATION not in text:
        return masked
    tasks = "".join(
        f"<task-id>{pseudonyms.of(task)}</task-id>"
        f"<status>{status if status in _STATUSES else 'other'}</status>"
        for task, status in statuses_in(text)
    )
    return masked.rstrip("x") + NOTIFICATION + tasks
