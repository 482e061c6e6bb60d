"""Tells from the output of a Codex call whether it failed, or was denied, and its exit code.

A rollout keeps no flag for that, and many calls have no event that says so. Only Codex's own words
count: they open the output, and what a command printed comes after them.
"""

import re
from typing import Literal, TypeAlias

from runwire.agents.producers.calls import category_of_tool, exit_code_in

CallVerdict: TypeAlias = Literal["ok", "failed", "denied"]

_OF_SCRIPTS = ("exec", "js_repl", "wait", "CommandExecution", "FileChange")
"""What a script's call is known as, before and after it has run something."""
_HEADING = 200
"""How much of an output Codex's own lines can take."""
_STATED_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)
_CODE_IN_SCRIPT = re.compile(
    r"^(?:Process exited with code|Exit code:(?= -?\d+\nWall time)) (-?\d+)$", re.MULTILINE
)
_JSON_CODE = re.compile(r'"exit_code": ?(-?\d+)')
_SESSION = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_FAILED_IN_SCRIPT = re.compile(r'"wall_time_seconds":[-+.\de]+,"exit_code":-?[1-9]')

_COULD_NOT_RUN = (
    r"(?:(?:exec_command|write_stdin|unified exec) failed(?: for `.*?`)?|execution error): "
)
_DENIALS = (
    r"(?:exec command|patch) rejected\b",
    r"rejected by (?:user|configuration)\b",
    r"user (?:rejected|cancelled) MCP tool call",
    r'Rejected\("',
    r"This action was rejected\b",
    r"approval policy is [^\n]*; reject command",
    r"approval request failed",
    r"(?:Command|Tool call) blocked by PreToolUse hook",
    r"failed in sandbox[^\n:]*: (?:sandbox denied|Denied)",
    r"(?:sandbox error: )?sandbox denied exec error",
    # Rust's notation for an error, which may be wrapped in others.
    _COULD_NOT_RUN + r'(?:\w+\(|\w+ \{ message: ")*(?:SandboxDenied|Sandbox\(Denied|Rejected\()',
)
_FAILURES = (
    _COULD_NOT_RUN,
    r"apply_patch (?:verification failed|handler received)",
    r"failed in sandbox\b",
    r"failed to (?:parse (?:function|tool) arguments|spawn code-mode host)",
    r"unsupported (?:custom tool )?call: ",
    r"(?:collab (?:spawn|tool)|resources/\w+(?:/list)?) failed: ",
    r"tool call (?:error:|failed for) ",
    r"unable to (?:locate|process|read) image at ",
    r"Agent depth limit reached\b",
    r"agent with id \S+ (?:not found|is closed)\Z",
    r"collab manager unavailable\Z",
    r"update_plan is a TODO/checklist tool and is not allowed\b",
    r"request_user_input is unavailable in \w+ mode",
    r"view_image is not allowed because ",
    r"command timed out after \d",
    r"(?:Wall time: [\d.]+ seconds\n)?aborted(?: by user\b|\Z)",
)
_is_denial = re.compile("|".join(_DENIALS), re.DOTALL).match
_is_failure = re.compile("|".join(_FAILURES), re.DOTALL).match


def verdict_of(output: str, tool: str) -> CallVerdict:
    """`tool` is empty if it is not known."""
    # What any other tool returns is data, even if it looks like these words.
    has_exit_code = not tool or tool in _OF_SCRIPTS or category_of_tool(tool) in ("shell", "edit")
    if output.startswith("{"):
        return _by_code(_JSON_CODE.search(output[-_HEADING:])) if has_exit_code else "ok"
    if output.startswith("Script ") and has_exit_code:
        return _of_script(output)
    if _is_denial(output):
        return "denied"
    if _is_failure(output) or output.startswith(f"{tool} failed: "):
        return "failed"
    return _by_code(_STATED_CODE.search(_heading(output))) if has_exit_code else "ok"


def stated_exit_code(output: str) -> int | None:
    """Return that of a call of a shell."""
    if output.startswith("{"):
        return exit_code_in(_JSON_CODE.search(output[-_HEADING:]))
    return exit_code_in(_STATED_CODE.search(_heading(output)))


def running_session(output: str) -> str | None:
    """Return the session in which the command of a call goes on."""
    stated = _SESSION.search(_heading(output))
    return stated[1] if stated else None


def _heading(output: str) -> str:
    return output[:_HEADING].partition("\nOutput:\n")[0]


def _of_script(output: str) -> CallVerdict:
    """A script completes even if a command in it fails, which shows only if it prints that."""
    if output.startswith("Script failed\n"):
        error = output.rpartition("Script error:\n")[2]
        return "denied" if _is_denial(error) else "failed"
    if _FAILED_IN_SCRIPT.search(output):
        return "failed"
    start = output[:_HEADING]
    return _by_code(_CODE_IN_SCRIPT.search(start) or _JSON_CODE.search(start))


def _by_code(stated: re.Match[str] | None) -> CallVerdict:
    return "failed" if stated and stated[1] != "0" else "ok"
