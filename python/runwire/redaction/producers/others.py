"""The agents that have one format each, and Productize."""

import re
from typing import Any

from runwire.agents.producers.agent_code import FALLBACK, STOPS
from runwire.agents.producers.base import member
from runwire.redaction.knowledge import Knowledge, Marker, keeping
from runwire.redaction.producers.common import (
    failure,
    mark_failures,
    models_at,
    of_agent,
    starting_with,
)
from runwire.redaction.pseudonyms import Pseudonyms

_agent_code_stop = starting_with(*STOPS, FALLBACK, otherwise=failure)
_agent_code_output = starting_with("Blocked by pre-tool-use hook")
_opencode_denial = keeping(re.compile("rejected permission|prevents you from using").search)
_pi_exit_code = keeping(re.compile(r"(?:\A|\n)Command exited with code -?[0-9]{1,10}\Z").search)


def agent_code() -> Knowledge:
    return of_agent(_mark_agent_code)


def _mark_agent_code(event: dict[str, Any], marker: Marker) -> None:
    match event.get("type"):
        case "warning" | "error":
            marker.rewrite(event, "/message", _agent_code_warning)
        case "tool_result" if event.get("is_error") is True:
            marker.rewrite(event, "/output", _agent_code_failed_call)


def _agent_code_warning(text: str, pseudonyms: Pseudonyms) -> str:
    return _agent_code_stop(text, pseudonyms) + (", retry" if "retry" in text.lower() else "")


def _agent_code_failed_call(text: str, pseudonyms: Pseudonyms) -> str:
    is_cancelled = text.strip() in ("Operation cancelled", "(cancelled)")
    return text.strip() if is_cancelled else _agent_code_output(text, pseudonyms)


def opencode() -> Knowledge:
    return of_agent(_mark_opencode, "compaction_continue content-filter exit statusCode")


def _mark_opencode(event: dict[str, Any], marker: Marker) -> None:
    match event.get("type"):
        case "tool_use":
            marker.rewrite(event, "/part/state/error", _opencode_denial)
        case "error":
            mark_failures(event, marker, "/error/data/message", "/error/data/statusCode")


def pi() -> Knowledge:
    return of_agent(_mark_pi, "structuredContent exit_code", models_at("/entry/model"))


def _mark_pi(event: dict[str, Any], marker: Marker) -> None:
    match event.get("type"):
        case "message_end":
            mark_failures(event, marker, "/message/errorMessage")
        case "tool_execution_end" if event.get("isError") is True:
            marker.rewrite(event, "/result/content/*/text", _pi_exit_code)
        case "message_update":
            step = event.get("assistantMessageEvent")
            key = repr(member(step, "contentIndex"))
            if member(step, "type") == "toolcall_delta":
                marker.continue_json(event, "/assistantMessageEvent/delta", key)
            else:
                marker.end_json(key)


def productize() -> Knowledge:
    return of_agent(_mark_productize)


productize_exec = productize


def _mark_productize(event: dict[str, Any], marker: Marker) -> None:
    if (event.get("kind") or event.get("type")) == "run.failed":
        marker.rewrite(event, "/payload/error", _productize_failure)
        marker.rewrite(event, "/error", _productize_failure)


def _productize_failure(text: str, pseudonyms: Pseudonyms) -> str:
    """Only its first line tells the cause."""
    return (
        text
        if text == "context canceled"
        else failure(text.partition("\n")[0] or text[:1], pseudonyms)
    )
