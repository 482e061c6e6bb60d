"""Codex's streams and rollouts."""

import json
import re
from typing import Any

from runwire.agents.producers.base import as_list, member, text
from runwire.agents.producers.codex_outputs import running_session, stated_exit_code, verdict_of
from runwire.redaction.demands import REWRITE
from runwire.redaction.knowledge import Knowledge, Marker
from runwire.redaction.producers.common import (
    TOOLS,
    mark_failures,
    models_at,
    of_agent,
    starting_with,
)
from runwire.redaction.producers.models import provider_name
from runwire.redaction.pseudonyms import Pseudonyms, mask

_OF_ROLLOUTS = """
    Err Ok isError action agent_nickname codex_error_info delete ids model_provider_id move_path
    receiver_thread_ids revised_prompt search service_tier subagent thread_settings thread_spawn
    unified_diff user_shell agents_states kind completed errored interrupted shutdown
"""
_DENIED = "rejected by user"
_TOOL_THAT_FAILED = re.compile(r"(\S{1,200}) failed: ")
_retry = starting_with("Reconnecting")


def codex() -> Knowledge:
    return of_agent(_mark_in_stream)


def codex_session() -> Knowledge:
    providers = ("/payload/model_provider", "/payload/thread_settings/model_provider_id")
    demands = [*models_at("/payload/model"), *((at, {REWRITE: provider_name}) for at in providers)]
    return of_agent(_mark_in_rollout, _OF_ROLLOUTS, demands)


def _mark_in_stream(event: dict[str, Any], marker: Marker) -> None:
    match event.get("type"):
        case "turn.failed":
            mark_failures(event, marker, "/error", "/error/message")
        case "error":
            marker.rewrite(event, "/message", _retry)


def _mark_in_rollout(event: dict[str, Any], marker: Marker) -> None:
    payload = event.get("payload")
    match member(payload, "type"):
        case "error":
            mark_failures(event, marker, "/payload/message")
        case "task_complete":
            fields = ("", "/message", "/codex_error_info")
            mark_failures(event, marker, *(f"/payload/error{field}" for field in fields))
        case "function_call_output" | "custom_tool_call_output":
            # The parts are read as one text, so the first says it all.
            parts = as_list(member(payload, "output"))
            rest = [part for part in parts if text(member(part, "text"))]
            if rest:
                rest[0]["text"] = "".join(part["text"] for part in rest)
                for part in rest[1:]:
                    part["text"] = ""
            marker.rewrite(event, "/payload/output", _output)
            marker.rewrite(event, "/payload/output/*/text", _output)
        case _:
            marker.rewrite(event, "/payload/result/Err", _output)


def _output(output: str, pseudonyms: Pseudonyms) -> str:
    """Write an output anew, with the same verdict and exit code in Codex's words."""
    verdict, code = verdict_of(output, ""), stated_exit_code(output)
    if output.startswith("{"):
        code = int(verdict == "failed") or None if code is None else code
        stated = {"output": mask(output), "metadata": {"exit_code": code}}
        return mask(output) if code is None else json.dumps(stated)
    if output.startswith("Script "):
        ending = {"ok": "completed\n", "failed": "failed\n"}
        return "Script " + ending.get(verdict, f"failed\nScript error:\n{_DENIED}\n") + mask(output)
    heading = []
    if verdict == "denied":
        heading.append(_DENIED)
    elif verdict == "failed" and not code:
        heading.append("execution error: ")
    elif tool := _TOOL_THAT_FAILED.match(output):
        heading.append(f"{tool[1] if tool[1] in TOOLS else pseudonyms.of(tool[1])} failed: ")
    if code is not None:
        heading.append(f"Exit code: {code}")
    if session := running_session(output):
        heading.append(f"Process running with session ID {session[:10]}")
    return "\n".join([*heading, "Output:", mask(output)]) if heading else mask(output)
