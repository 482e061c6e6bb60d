"""Tells whether a call in a Claude Code log was denied. Older versions say so only in words."""

from runwire.agents.facts import Denial, Fact, MissingFigures
from runwire.agents.figures import DENIALS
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


def denial_in(line: ClaudeLogUser, result: ClaudeBlock, tool: str, call: str) -> Fact | None:
    """Where the words fit something else too, only say that a denial may be missing."""
    if member(line.permission_decision, "decision") == "reject":
        return Denial(tool, call)
    if result.is_error is not True:
        return None
    if line.tool_denial_kind in DENIAL_KINDS:
        return Denial(tool, call)
    if line.permission_decision:
        return None
    output = blocks_text(parse(result.content))
    if output.startswith(DENIED) or BLOCKED.match(output):
        return Denial(tool, call)
    is_doubtful = output.startswith(MAY_BE_DENIED) and not line.tool_call_ended
    return MissingFigures(DENIALS) if is_doubtful else None
