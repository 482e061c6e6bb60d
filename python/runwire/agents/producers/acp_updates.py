"""The session updates and token counts that both Productize formats carry."""

from collections import defaultdict
from collections.abc import Hashable
from contextlib import suppress
from typing import Any

from msgspec import Raw, ValidationError, json

from runwire.agents import facts
from runwire.agents.facts import Fact, LegEnd
from runwire.agents.figures import INPUT, NOTHING, Usage
from runwire.agents.producers.base import NOT_THERE, Detail, Fields, Scalar, as_list, text, whole
from runwire.agents.producers.calls import describe
from runwire.agents.project_paths import in_project
from runwire.agents.reasons import cause
from runwire.input.syntax import parse

_ENDED = ("completed", "failed")


class AcpBlock(Fields):
    type: Any = None
    text: Any = None
    name: Any = None
    input: Raw = NOT_THERE
    content: Any = None
    output: Any = None
    file_path: Any = None
    old_text: Any = None
    new_text: Any = None


class AcpUpdate(Fields):
    kind: Any = None
    tool_call_id: Any = None
    tool_call_state: Any = None
    blocks: Raw = NOT_THERE
    thought_blocks: Raw = NOT_THERE


class AcpTokens(Fields):
    input_tokens: Any = None
    output_tokens: Any = None
    total_tokens: Any = None
    cache_reads: Any = None
    cache_writes: Any = None


class AcpUpdateReader:
    """Turns updates into facts. A call starts and ends once, however often it is updated.

    No result has an exit code: Productize writes 0 for every command, even one that failed.
    """

    def __init__(self) -> None:
        self.project: str | None = None
        self._lack_input: dict[tuple[Hashable, str], str] = {}
        """By job and id, the tools of the calls that began before their arguments were known."""
        self._is_open: dict[Hashable, dict[str, bool]] = defaultdict(dict)
        """By job, each call of its session."""

    def begin_session(self, job: Hashable) -> Fact:
        self._is_open.pop(job, None)  # Call ids start again.
        return facts.TurnStart(agent=job)

    def facts(self, update: AcpUpdate, job: Hashable, detail: Detail) -> list[Fact]:
        found = _said(update, job) if detail else []
        if not (call := update.tool_call_id) or type(call) is not str:
            return found
        is_start = update.kind == "tool_call_started"
        blocks = _blocks(update.blocks) if is_start or detail else []
        if is_start:
            use = _first_use(blocks)
            found += self.started(call, use.name, parse(use.input) if detail else None, job, detail)
        elif (job, call) in self._lack_input:
            found += self.given_input(call, parse(_first_use(blocks).input), job)
        if detail and (edits := tuple([_edit(each) for each in blocks if each.type == "diff"])):
            paths = in_project((edit.path for edit in edits), self.project)
            found.append(
                facts.CallDetail(call, edits=edits, category="edit", paths=paths, agent=job)
            )
        if update.tool_call_state in _ENDED:
            output = _output(blocks) if detail else ""
            found += self.moved_on(call, update.tool_call_state, output, job)
        return found

    def started(
        self, call: str, name: object, arguments: object, job: Hashable, detail: Detail
    ) -> list[Fact]:
        if call in self._is_open[job]:  # An agent can announce a call twice.
            return self.given_input(call, arguments, job)
        self._is_open[job][call] = True
        asked = facts.ToolCall(call, text(name), arguments, agent=job)
        if detail:
            describe(asked, self.project)
            if asked.command or asked.paths:
                self._lack_input.pop((job, call), None)
            else:
                self._lack_input[job, call] = asked.name
        return [asked]

    def given_input(self, call: str, arguments: object, job: Hashable) -> list[Fact]:
        if (tool := self._lack_input.get((job, call))) is None:
            return []
        late = describe(facts.ToolCall(call, tool, arguments), self.project)
        if not (late.command or late.paths):
            return []
        del self._lack_input[job, call]
        return [facts.CallDetail(call, command=late.command, paths=late.paths, agent=job)]

    def moved_on(self, call: str, state: object, output: str, job: Hashable) -> list[Fact]:
        if state not in _ENDED or not self._is_open[job].get(call):
            return []
        self._is_open[job][call] = False
        return [facts.ToolResult(call, state == "failed", output, agent=job)]


def tokens(usage: object) -> Usage:
    """Read token counts. `{}` says nothing: Productize writes it for agents that do not report."""
    if not isinstance(usage, AcpTokens):
        return NOTHING
    counts = (usage.input_tokens, usage.output_tokens, usage.cache_reads, usage.cache_writes)
    if not any(counts):
        return NOTHING
    stated, output, read, written = map(whole, counts)
    # Whether the cache counts are part of `input_tokens` is unpublished. The total may show it.
    is_inside = usage.total_tokens == stated + output and read + written <= stated
    input = stated if is_inside else stated + read + written
    used = Usage.of(input, read, output, cache_write=written)
    return used.marked(estimated=INPUT if read + written else 0)


def failure(error: object) -> LegEnd:
    """An interrupt is reported as a failure, whose message is that of Go's cancelled context."""
    if error == "context canceled":
        return LegEnd("cancelled", "interrupted")
    return LegEnd("failed", cause(text(error).partition("\n")[0]))


def _edit(block: AcpBlock) -> facts.FileEdit:
    return facts.FileEdit(text(block.file_path), text(block.old_text), text(block.new_text))


_decode_blocks = json.Decoder(list[AcpBlock]).decode
_decode_items = json.Decoder(list[AcpBlock | Scalar] | Scalar).decode


def _blocks(stated: Raw) -> list[AcpBlock]:
    try:
        return [] if stated is NOT_THERE else _decode_blocks(stated)
    except ValidationError:  # Keep the items that are objects, if it is an array at all.
        with suppress(ValidationError):
            return [each for each in as_list(_decode_items(stated)) if type(each) is AcpBlock]
        return []


def _said(update: AcpUpdate, job: Hashable) -> list[Fact]:
    found: list[Fact] = []
    if update.kind == "agent_message_chunk" and (said := _joined(_blocks(update.blocks))):
        found.append(facts.Text(said, is_fragment=True, agent=job))
    if update.thought_blocks is not NOT_THERE and (said := _joined(_blocks(update.thought_blocks))):
        found.append(facts.Text(said, is_reasoning=True, is_fragment=True, agent=job))
    return found


def _first_use(blocks: list[AcpBlock]) -> AcpBlock:
    for block in blocks:
        if block.type == "tool_use":
            return block
    return AcpBlock()


def _joined(blocks: list[AcpBlock], type: str = "text", field: str = "text") -> str:
    joined = ""
    for block in blocks:
        if block.type == type and isinstance(part := getattr(block, field), str):
            joined += part
    return joined


def _output(blocks: list[AcpBlock]) -> str:
    results = _joined(blocks, "tool_result", "content")
    return results or _joined(blocks) or _joined(blocks, "terminal_output", "output")
