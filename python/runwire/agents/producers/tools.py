"""How agents' tools spell their arguments. They copy one another, so one table serves them all."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from runwire.agents.facts import FileEdit
from runwire.agents.producers.base import member, text

PATH_ARGUMENTS = ("file_path", "filePath", "path", "absolute_path", "notebook_path", "dir_path")
_GISTS = ("command", "cmd", "pattern", "query", "url", *PATH_ARGUMENTS, "description", "prompt")
_REPLACEMENTS = (
    ("old_string", "new_string"),
    ("oldString", "newString"),
    ("oldText", "newText"),
    ("old_str", "new_str"),
)
_PATCHED_FILE = re.compile(
    r"^\*\*\* (Add|Update|Delete) File: (.*)\n?(?:\*\*\* Move to: (.*)\n?)?", re.MULTILINE
)


def arguments_of(stated: object) -> object:
    """Some producers write the arguments as JSON in a string."""
    if isinstance(stated, str) and stated.startswith("{"):
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(stated)
    return stated


def gist_of(arguments: object) -> str:
    """Return the argument that best says what a call does."""
    if not isinstance(arguments, dict):
        return text(arguments)
    if isinstance(changes := arguments.get("changes"), list):
        return ", ".join(text(member(change, "path")) for change in changes)
    for value in (*map(arguments.get, _GISTS), *arguments.values()):
        if said := " ".join(map(text, value)).strip() if isinstance(value, list) else text(value):
            return said
    return ""


def edits_of(arguments: object) -> Iterator[FileEdit]:
    """Yield the changes to files that a call asks for."""
    stated: dict[str, Any] = arguments if isinstance(arguments, dict) else {"input": arguments}
    path = next(filter(None, (text(stated.get(name)) for name in PATH_ARGUMENTS)), "")
    several = stated.get("edits")
    for each in several if isinstance(several, list) else [stated]:
        for old, new in _REPLACEMENTS:
            if isinstance(member(each, old), str) and isinstance(member(each, new), str):
                yield FileEdit(path, each[old], each[new])
    if path and isinstance(stated.get("content"), str):
        yield FileEdit(path, new=stated["content"])
    for patch in map(text, stated.values()):
        if patch.startswith("*** Begin Patch"):
            _, *parts = _PATCHED_FILE.split(patch.rstrip().removesuffix("*** End Patch"))
            for at in range(0, len(parts), 4):
                verb, file, target, diff = parts[at : at + 4]
                yield FileEdit(file, diff=diff, is_deletion=verb == "Delete", moved_to=target or "")


def subagent_name(arguments: object) -> str:
    names = (member(arguments, name) for name in ("subagent_type", "agent_name", "task_name"))
    return next(filter(None, map(text, names)), "")


def subagent_prompt(arguments: object) -> str:
    return text(member(arguments, "prompt"))
