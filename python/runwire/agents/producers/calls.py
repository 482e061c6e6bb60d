"""Puts the calls of every agent in one vocabulary.

In the project `/app`:

    Tool and arguments                                category    command      paths
    Bash     {"command": "make test"}                 shell       make test
    shell    {"command": ["sh", "-c", "make test"]}   shell       make test
    replace  {"file_path": "/app/src/a.py", ...}      edit                     src/a.py
    mcp__db  {"command": "DROP", "path": "users"}     other

Only a tool's name shows what its arguments mean, so those of an unknown tool are not read.
"""

import re
import shlex
from collections.abc import Iterator

from runwire.agents.facts import Category, ToolCall
from runwire.agents.producers.base import as_list, member, text
from runwire.agents.producers.tools import PATH_ARGUMENTS, arguments_of
from runwire.agents.project_paths import in_project
from runwire.text.patterns import on_first_use

_TOOLS: dict[Category, str] = {
    "shell": """Bash PowerShell bash powershell run_shell_command command_execution
        shell shell_command local_shell container.exec exec_command unified_exec write_stdin""",
    "read": "Read FileRead NotebookRead read read_file read_many_files view_image",
    "edit": """Edit MultiEdit Write NotebookEdit FileEdit FileWrite ApplyPatch Delete
        edit multiedit write patch apply_patch file_change replace write_file""",
    "search": """Grep Glob LS grep glob find ls list
        grep_search search_file_content list_directory grep_files list_dir""",
    "web": "WebFetch WebSearch webfetch websearch web_fetch web_search google_web_search",
    "agent": """Task Agent task invoke_agent delegate_to_agent
        spawn_agent send_input wait_agent resume_agent close_agent""",
}
"""The agents' own tools. They copy one another's names, and no name has two meanings."""
_CATEGORIES = {name: category for category, names in _TOOLS.items() for name in names.split()}
BUILT_IN_TOOLS = _CATEGORIES.keys()
_ACP_KINDS: dict[str, Category] = {
    "execute": "shell",
    "read": "read",
    **dict.fromkeys(("edit", "delete", "move"), "edit"),
    "search": "search",
    "fetch": "web",
}

_SHELL = on_first_use(r"(?i)(?:.*[\\/])?(?:(?:ba|z|da|k|fi)?sh|pwsh|powershell|cmd)(?:\.exe)?")
_SHELL_OPTIONS = ("-c", "-lc", "-command", "/c")
_WORD = on_first_use(r"""(?s)(?:'[^']*+'|"(?:[^"\\]++|\\.)*+"|\\.|[\w@%+=:,./-]++)++""")
_QUOTED = on_first_use(r"""(?s)'([^']*+)'|"((?:[^"\\]++|\\.)*+)"|\\(.)""")
_ESCAPED_IN_QUOTES = on_first_use(r'\\([$`"\\])')
_PATCH_COMMAND = on_first_use(r"""\s*(?:cd ('[^']*'|"[^"]*"|\S+) && )?apply_?patch\s""")
_PATCHED_PATH = on_first_use(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*)")


def describe(
    call: ToolCall,
    project: str | None,
    folder: str | None = None,
    category: Category | None = None,
) -> ToolCall:
    """Fill in a call's category, command and paths, and return it.

    `folder` is where the agent is at work. `category` is for a format that states one.
    """
    call.category = category or (category_of_tool(call.name) if call.name else None)
    arguments = arguments_of(call.input)
    if call.category == "shell":
        stated = member(arguments, "command") or member(arguments, "cmd")
        call.command = command_of(stated)
        # Codex does not run this command: it applies the patch itself.
        if call.command and (patch := _PATCH_COMMAND.match(call.command)):
            steps = (folder, text(member(arguments, "workdir")), _unquoted(patch[1] or ""))
            call.category = "edit"
            unquoted = "\n".join(stated) if isinstance(stated, list) else call.command
            call.paths = in_project(_patched_paths(unquoted), project, *steps)
    elif call.category in ("read", "edit", "search"):
        call.paths = in_project(_named_paths(arguments, call.category), project, folder)
    return call


def describe_custom(call: ToolCall, project: str | None = None) -> ToolCall:
    """The same for a tool that an application has defined, and could have given any name.

    A name such as `find` counts only if the arguments bear it out, with a command or a path.
    """
    describe(call, project)
    if call.category and not (call.command or call.paths):
        call.category = "other"
    return call


def category_of_tool(name: str) -> Category:
    return _CATEGORIES.get(name, "other")


def category_of_acp_kind(kind: object) -> Category | None:
    """Translate the `kind` of a call in the Agent Client Protocol, if it has one."""
    return _ACP_KINDS.get(text(kind), "other") if text(kind) else None


def exit_code_of(stated: object) -> int | None:
    """Return a number that can be an exit code. Those of Windows have 32 bits."""
    if type(stated) is not int and type(stated) is not float:
        return None
    return int(stated) if abs(stated) < 2**32 and stated == int(stated) else None


def exit_code_in(found: re.Match[str] | None) -> int | None:
    """Return the exit code that is the first group of a match."""
    return exit_code_of(float(found[1])) if found else None


def command_of(stated: object) -> str | None:
    """Return a command as one text, and without the shell that a list of words starts it with."""
    if not isinstance(stated, list):
        return text(stated) or None
    if not all(isinstance(word, str) for word in stated):
        return None
    return _script_in(stated) or shlex.join(stated) or None


def is_search(action: object) -> bool:
    """Tell whether a `web_search` is paid for. To open a page, or to look within one, is free."""
    return member(action, "type") in (None, "search")


def without_shell(line: str) -> str:
    """Undo how Codex quotes a command: `/bin/bash -lc 'make test'` is `make test`."""
    words, position = [], 0
    while word := _WORD.match(line, position):
        words.append(_unquoted(word[0]))
        if position == 0 and not _SHELL.fullmatch(words[0]):
            break
        if word.end() == len(line):
            return _script_in(words) or line
        if line[word.end()] != " ":
            break
        position = word.end() + 1
    return line


def _script_in(words: list[str]) -> str | None:
    if len(words) < 3 or not _SHELL.fullmatch(words[0]):
        return None
    *others, option, script = words[1:]
    is_plain = option.lower() in _SHELL_OPTIONS and all(word.startswith("-") for word in others)
    return script if is_plain else None


def _unquoted(word: str) -> str:
    """`shlex` does this too, but in a time that grows with the square of a word's length."""
    return _QUOTED.sub(_without_quotes, word)


def _without_quotes(part: re.Match[str]) -> str:
    return part[1] or part[3] or _ESCAPED_IN_QUOTES.sub(r"\1", part[2] or "")


def _named_paths(arguments: object, category: Category) -> list[object]:
    stated = arguments if isinstance(arguments, dict) else {"input": arguments}
    paths = list(filter(None, map(stated.get, PATH_ARGUMENTS)))
    if category == "read":  # Several files, perhaps by patterns.
        paths += as_list(stated.get("paths")) + as_list(stated.get("include"))
    if category == "edit":
        for change in (*as_list(stated.get("changes")), *as_list(stated.get("edits"))):
            paths += (member(change, name) for name in PATH_ARGUMENTS)
        for name in ("input", "patch", "patchText"):
            paths += _patched_paths(text(stated.get(name)))
    return paths


def _patched_paths(patch: str) -> Iterator[str]:
    return map(str.strip, _PATCHED_PATH.findall(patch))
