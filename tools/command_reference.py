"""Makes the reference of the commands from their parsers, so that it says what `--help` says."""

import argparse
import re
import textwrap
from collections.abc import Iterator

from runwire_cli import COMMANDS, COMMANDS_BY_JOB, parser_of

_GUIDES = {
    "validate": "validating.md",
    "catalogs": "input.md#formats",
    "infer": "evolving.md#infer",
    "lint": "evolving.md#lint",
    "diff": "evolving.md#diff",
    "schema": "validating.md#with-another-validator",
    "generate": "bindings.md#generating-bindings",
    "sample": "sampling.md",
    "conformance": "conformance.md",
    "docs": "publishing.md",
    "summary": "summary.md",
    "answer": "runs.md#the-answer",
    "watch": "runs.md#the-live-view",
    "view": "runs.md#the-page",
    "convert": "agents.md",
    "redact": "redacting.md",
}
_CODE = re.compile(r"(?<![\w-])--[a-z][\w-]*|FILE\[#/pointer\]|''")
"""What is typed as it stands, in the plain text of the help."""


def body() -> str:
    blocks = ["\n".join(_overview())]
    for name in COMMANDS:
        blocks += _section(name)
    return "\n\n".join(blocks) + "\n"


def _overview() -> Iterator[str]:
    yield "| To | Use |\n|---|---|"
    for job, commands in COMMANDS_BY_JOB.items():
        links = ", ".join(f"[`{name}`](#{name})" for name in commands)
        yield f"| {job[0].upper()}{job[1:]} | {links} |"


def _section(name: str) -> Iterator[str]:
    parser = parser_of(name)
    yield f"## {name}"
    yield f"{COMMANDS[name]} See [its guide]({_GUIDES[name]})."
    yield f"```sh\n{parser.format_usage().removeprefix('usage: ').strip()}\n```"
    if actions := [action for action in parser._actions if action.dest != "help"]:
        yield "\n".join(["| Argument | Meaning |", "|---|---|", *map(_row, actions)])
    for paragraph in (parser.epilog or "").strip().split("\n\n"):
        heading, _, examples = paragraph.partition("\n")
        if heading.startswith("example"):
            yield heading.capitalize()
            yield f"```sh\n{textwrap.dedent(examples)}\n```"
        else:
            yield _prose(paragraph)


def _row(action: argparse.Action) -> str:
    value = action.metavar or "\\|".join(action.choices or ()) or action.dest.upper()
    if action.nargs == 0:
        value = ""
    spelling = " ".join(map(str, filter(None, [*action.option_strings, value])))
    return f"| `{spelling}` | {_prose((action.help or '') % vars(action))} |"


def _prose(text: str) -> str:
    return _CODE.sub(r"`\g<0>`", text)
