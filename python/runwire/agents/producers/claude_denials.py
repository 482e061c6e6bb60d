"""Tells whether a call in a Claude Code log was denied. Older versions say so only in words."""

from typing import Literal

from runwire.agents.producers.base import blocks_text, member
from runwire.agents.producers.claude_log_events import ClaudeLogUser
from runwire.agents.producers.claude_messages import ClaudeBlock
from runwire.input.syntax import parse
from runwire.text.patterns import on_first_use

DENIAL_KINDS = ("permission-rule", "automode-blocked")
"""Those values of `toolDenialKind` that an interrupted call does not have too."""
DENIED = (
    "Claude requested permissions to ",
    "Permission to use ",
    "Permission for this action was denied",
    "This command requires approval",
    "This Bash command contains multiple operations",
    "This PowerShell command contains multiple operations",
    "<tool_use_error>File is in a directory that is denied",
)
BLOCKED = on_first_use(
    r"(?!Exit code ).{,1000}?( was blocked\. For security, Claude Code may only)"
)
"""This follows the command and its path."""
MAY_BE_DENIED = ("The user doesn't want to proceed with this tool use", "PreToolUse:")
"""The first is also said of an interrupted call, and the second of a hook that is broken."""


def was_denied(line: ClaudeLogUser, result: ClaudeBlock) -> Literal["yes", "no", "perhaps"]:
    if member(line.permission_decision, "decision") == "reject":
        return "yes"
    if result.is_error is not True:
        return "no"
    if line.tool_denial_kind in DENIAL_KINDS:
        return "yes"
    if line.permission_decision:
        return "no"
    output = blocks_text(parse(result.content))
    if output.startswith(DENIED) or BLOCKED.match(output):
        return "yes"
    is_doubtful = output.startswith(MAY_BE_DENIED) and not line.tool_call_ended
    return "perhaps" if is_doubtful else "no"
