"""The messages of Anthropic's API, which Claude Code's streams and its logs both carry."""

from typing import Any, TypeAlias

from msgspec import Raw

from runwire.agents.facts import CallDetail, Fact, FileEdit, Text, ToolCall, ToolResult
from runwire.agents.producers.base import (
    NOT_THERE,
    Detail,
    Fields,
    Scalar,
    as_list,
    blocks_text,
    member,
    text,
)
from runwire.agents.producers.calls import describe, exit_code_in
from runwire.input.syntax import parse
from runwire.text.patterns import on_first_use

CALLS = ("tool_use", "server_tool_use")
GO_ON = "Output token limit hit"
"""How Claude Code begins to ask for the rest of a reply."""
_EXIT_CODE = on_first_use(r"Exit code (-?[0-9]+)(?:\n|\Z)")


class ClaudeBlock(Fields):
    type: Any = None
    id: Any = None
    name: Any = None
    tool_use_id: Any = None
    is_error: Any = None
    input: Raw = NOT_THERE
    text: Raw = NOT_THERE
    thinking: Raw = NOT_THERE
    content: Raw = NOT_THERE


class ClaudeChange(Fields, rename="camel"):
    """What a tool that edits reports beside its result."""

    file_path: Raw = NOT_THERE
    structured_patch: Raw = NOT_THERE
    replace_all: Any = None
    user_modified: Any = None


Content: TypeAlias = list[ClaudeBlock | Scalar] | Scalar


def blocks_of(content: Any) -> list[ClaudeBlock]:
    if type(content) is not list:
        return []
    if len(content) == 1 and type(content[0]) is ClaudeBlock:  # As on nearly every line.
        return content
    return [block for block in content if type(block) is ClaudeBlock]


def words_of(content: Content) -> str:
    """Return the text of a message, with a line for each block."""
    if type(content) is not list:
        return text(content)
    said = [b for b in blocks_of(content) if b.text is not NOT_THERE or b.type == "image"]
    return blocks_text([{"type": b.type, "text": parse(b.text)} for b in said]) if said else ""


class ClaudeCalls:
    """Reads the calls of one run, and their results."""

    def __init__(self) -> None:
        self.project: str | None = None
        self._commands: set[str] = set()
        """The calls of a shell that have no result yet."""

    def call_in(self, block: ClaudeBlock, detail: Detail, folder: object = None) -> ToolCall:
        call = ToolCall(text(block.id), text(block.name), None)
        if detail:
            call.input = parse(block.input)
            if describe(call, self.project, text(folder)).category == "shell":
                self._commands.add(call.id)
        return call

    def result_in(self, block: ClaudeBlock, detail: Detail) -> ToolResult:
        result = ToolResult(text(block.tool_use_id), block.is_error is True, "")
        if detail:
            result.output = blocks_text(parse(block.content))
            if result.id in self._commands:
                self._commands.remove(result.id)
                # A success states no code, and need not be 0: `grep` may have found nothing.
                if result.is_error:
                    result.exit_code = exit_code_in(_EXIT_CODE.match(result.output))
        return result


def change_in(report: object, call: str) -> list[Fact]:
    """Return the diff of an edit whose arguments do not tell it, such as a write over a file."""
    if not isinstance(report, ClaudeChange) or report.structured_patch is NOT_THERE:
        return []
    if report.replace_all is False and not report.user_modified:
        return []
    hunks = (as_list(member(hunk, "lines")) for hunk in as_list(parse(report.structured_patch)))
    diff = "\n@@\n".join("\n".join(map(text, lines)) for lines in hunks)
    if diff and (path := text(parse(report.file_path))):
        return [CallDetail(call, edits=(FileEdit(path, diff=diff),))]
    return []


def said_in(block: ClaudeBlock, detail: Detail, reply: str | None = None) -> Fact | None:
    """Return what a block of a reply means, if it is no call."""
    if block.type == "text" or block.type == "thinking":
        if not detail:
            return None
        is_reasoning = block.type == "thinking"
        return Text(
            text(parse(block.thinking if is_reasoning else block.text)), is_reasoning, reply=reply
        )
    if text(block.type).endswith("_tool_result"):
        # A tool that the model's own server runs reports a failure in place of its result.
        content = parse(block.content)
        has_failed = text(member(content, "type")).endswith("_error")
        return ToolResult(text(block.tool_use_id), has_failed, text(member(content, "error_code")))
    return None
