"""Gemini CLI's streams and logs."""

from typing import Any

from runwire.agents.producers.base import as_list, member
from runwire.agents.producers.gemini_cli_session import stated_exit_code, states_failure
from runwire.agents.producers.gemini_denials import DENIED, NOT_FOUND
from runwire.redaction.knowledge import Knowledge, Marker, Rewrite
from runwire.redaction.producers.common import (
    failure,
    mark_failures,
    models_at,
    of_agent,
    starting_with,
)
from runwire.redaction.pseudonyms import Pseudonyms, mask

_OF_STREAMS = """
    FatalAuthenticationError FatalCancellationError FatalTurnLimitedError policy_violation
    tool_not_registered
    stop_execution candidates thoughts cached tokens reject totalCalls totalDecisions totalFail
"""
_OF_LOGS = "user gemini info warning error removeIds functionResponse response output thought"
_STOPS = ("Loop detected", "Maximum session turns", "Agent execution stopped")

_warning = starting_with(*_STOPS, "Agent execution blocked", otherwise=failure)
_own_start = starting_with(
    "Request cancelled", "System: Potential loop detected", "<state_snapshot>", "<session_context>"
)


def gemini_cli() -> Knowledge:
    return of_agent(_mark_in_stream, _OF_STREAMS)


def gemini_cli_session() -> Knowledge:
    models = models_at("/model", "/messages/*/model", "/$set/messages/*/model")
    return of_agent(_mark_in_log, _OF_LOGS, models)


def _mark_in_stream(event: dict[str, Any], marker: Marker) -> None:
    match event.get("type"):
        case "message":
            marker.rewrite(event, "/content", _answer)
        case "error":
            marker.rewrite(event, "/message", _warning)
        case "result" | None:  # A single document has no type.
            mark_failures(event, marker, "/error", "/error/message", "/error/type")
            marker.rewrite(event, "/warnings/*", _warning)
            marker.rewrite(event, "/response", _answer)


def _answer(text: str, _: Pseudonyms) -> str:
    """One that is blank is none."""
    return " " * len(text) if text.isspace() else mask(text)


def _mark_in_log(event: dict[str, Any], marker: Marker) -> None:
    messages = [("", event)]
    for pointer, listed in (
        ("/messages", event.get("messages")),
        ("/$set/messages", member(event, "$set", "messages")),
    ):
        messages += ((f"{pointer}/{index}", each) for index, each in enumerate(as_list(listed)))
    for at, message in messages:
        how: Rewrite = failure if member(message, "type") == "error" else _own_start
        marker.rewrite(event, f"{at}/content", how)
        marker.rewrite(event, f"{at}/content/*/text", how)
        for name in ("output", "error"):
            response = f"{at}/toolCalls/*/result/*/functionResponse/response"
            marker.rewrite(event, f"{response}/{name}", _output)


def _output(output: str, _: Pseudonyms) -> str:
    lines = ['Tool "x" not found'] if NOT_FOUND.match(output) else []
    lines += [mask(output), *(words for words in DENIED if words in output)]
    code = stated_exit_code(output)
    if states_failure(output) and not code:
        # Before the end, where it is not taken for the call's code.
        lines += ["Exit Code: 1", "Signal: x", "x"]
    if code is not None:
        lines.append(f"Exit Code: {code}")
    return "\n".join(lines)
