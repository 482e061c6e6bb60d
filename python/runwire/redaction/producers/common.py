"""What stays for every built-in producer: models, versions, built-in tools and causes."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from runwire.agents.producers.calls import BUILT_IN_TOOLS
from runwire.agents.producers.tools import PATH_ARGUMENTS
from runwire.agents.reasons import cause
from runwire.documents.keywords import JsonSchema
from runwire.redaction.demands import REWRITE
from runwire.redaction.knowledge import Knowledge, Marker, Rewrite, keeping
from runwire.redaction.producers.models import model_name, provider_name
from runwire.redaction.pseudonyms import Pseudonyms, mask, version_of

_OTHER_TOOLS = """
    TodoWrite TodoRead ExitPlanMode EnterPlanMode AskUserQuestion Skill SlashCommand ToolSearch
    BashOutput KillShell TaskStop TaskOutput TaskCreate TaskUpdate TaskList TaskGet SendMessage
    StructuredOutput EnterWorktree ExitWorktree CronCreate CronDelete CronList Monitor LSP
    ListMcpResourcesTool ReadMcpResourceTool code_execution
    exec js_repl wait update_plan request_user_input tool_search image_generation
    list_mcp_resources list_mcp_resource_templates read_mcp_resource
    save_memory write_todos ask_user activate_skill codebase_investigator complete_task
    todowrite todoread skill question
"""
"""Built-in tools whose category is `other`."""
TOOLS = {*BUILT_IN_TOOLS, *_OTHER_TOOLS.split()}
_ARGUMENTS = """
    command cmd workdir pattern query url description prompt content input patch patchText edits
    changes old_string new_string oldString newString oldText newText old_str new_str
    paths include subagent_type agent_name task_name sh zsh -c -lc
"""
TERMS = """
    standard default auto on_demand global not_available fast ultrafast priority batch flex scale us
"""
"""The speeds, tiers of service and regions that a price can depend on."""

_PATCH_COMMAND = re.compile(r"""\s*(?:cd ['"]?([^\n]{1,1000}?)['"]? && )?apply_?patch\s""")
_PATCH_HEADING = re.compile(r"(?m)^(\*\*\* (?:(?:Add|Update|Delete) File|Move to): )(.*)")


def of_agent(
    mark: Callable[[dict[str, Any], Marker], None] | None = None,
    words: str = "",
    demands: Iterable[tuple[str, JsonSchema]] = (),
) -> Knowledge:
    """`words` has those that the producer reads, and its catalog does not list."""
    listed = f"{_ARGUMENTS} {TERMS} {words}".split()
    return Knowledge(
        words={*TOOLS, *PATH_ARGUMENTS, *listed},
        fields={
            "model": model_name,
            **dict.fromkeys(["provider", "model_provider"], provider_name),
            **dict.fromkeys(["version", "cli_version", "claude_code_version"], version_of),
        },
        arguments=_PATCH_ARGUMENTS,
        keys=dict.fromkeys(["models", "modelUsage", "model_usage_since_last_result"], model_name),
        demands=list(demands),
        mark=mark,
    )


def of_calls(demands: Sequence[tuple[str, JsonSchema]]) -> Knowledge:
    """For a user's format: only what tells the category, command and paths of a call."""
    words = {*BUILT_IN_TOOLS, *PATH_ARGUMENTS, *_ARGUMENTS.split()}
    return Knowledge(words=words, arguments=_PATCH_ARGUMENTS, demands=demands)


def models_at(*pointers: str) -> Iterator[tuple[str, JsonSchema]]:
    """For those that the catalog does not declare."""
    return ((pointer, {REWRITE: model_name}) for pointer in pointers)


def failure(text: str, _: Pseudonyms) -> str:
    """Put our own word for the cause in the place of a message."""
    return cause(text, default="") or mask(text)


def mark_failures(event: Any, marker: Marker, *pointers: str) -> None:
    for pointer in pointers:
        marker.rewrite(event, pointer, failure)


def starting_with(*phrases: str, otherwise: Rewrite | None = None) -> Rewrite:
    """Keep the phrase of a program's own that a text begins with."""
    rewrite = keeping(re.compile("|".join(map(re.escape, phrases))).match)
    if otherwise is None:
        return rewrite
    return lambda text, names: (rewrite if text.startswith(phrases) else otherwise)(text, names)


def _patch(text: str, pseudonyms: Pseudonyms) -> str:
    """Keep which files a patch changes, in their pseudonyms."""
    if "*** " not in text or not (headings := _PATCH_HEADING.findall(text)):
        return pseudonyms.of(text)
    start = ""
    if command := _PATCH_COMMAND.match(text):
        start = f"cd {pseudonyms.of(command[1])} && " if command[1] else ""
        start += "apply_patch <<EOF\n"
    files = "".join(f"{words}{pseudonyms.of(path.strip())}\n" for words, path in headings)
    return f"{start}*** Begin Patch\n{files}*** End Patch"


_PATCH_ARGUMENTS = dict.fromkeys(["command", "cmd", "input", "patch", "patchText"], _patch)
