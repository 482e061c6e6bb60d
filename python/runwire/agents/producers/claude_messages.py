"""The messages of Anthropic's API, which Claude Code's streams and its logs both carry."""

from typing import Any, TypeAlias

from msgspec import Raw

from runwire.agents.facts import Fact, Text, ToolCall, ToolResult
from runwire.agents.producers.base import (
    NOT_THERE,
    Detail,
    Fields,
    Scalar,
    blocks_text,
    member,
    text,
)
from runwire.input.syntax import parse

CALLS = ("tool_use", "server_tool_use")
GO_ON = "Output token limit hit"
"""How Claude Code begins to ask for the rest of a reply."""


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
    return blocks_text([{"type": b.type, "text": parse(b.text)} for b in blocks_of(content)])


def call_in(block: ClaudeBlock, detail: Detail) -> ToolCall:
    return ToolCall(text(block.id), text(block.name), parse(block.input) if detail else None)


def result_in(block: ClaudeBlock, detail: Detail) -> ToolResult:
    output = blocks_text(parse(block.content)) if detail else ""
    return ToolResult(text(block.tool_use_id), block.is_error is True, output)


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
