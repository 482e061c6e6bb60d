"""The session updates and token counts that both Productize formats carry."""

from collections import defaultdict
from collections.abc import Hashable
from typing import Any

from runwire.agents import facts
from runwire.agents.facts import NOTHING, Fact, LegEnd, Totals, count
from runwire.agents.producers.base import TRACE, Detail, Fields, Scalar, as_list, text, whole
from runwire.agents.reasons import cause

_ENDED = ("completed", "failed")


class AcpBlock(Fields):
    type: Any = None
    text: Any = None
    name: Any = None
    input: Any = None
    content: Any = None
    output: Any = None
    file_path: Any = None
    old_text: Any = None
    new_text: Any = None


class AcpUpdate(Fields):
    kind: Any = None
    tool_call_id: Any = None
    tool_call_state: Any = None
    blocks: list[AcpBlock | Scalar] | Scalar = None
    thought_blocks: list[AcpBlock | Scalar] | Scalar = None


class AcpTokens(Fields):
    input_tokens: Any = None
    output_tokens: Any = None
    total_tokens: Any = None
    cache_reads: Any = None
    cache_writes: Any = None


class AcpUpdateReader:
    """Turns updates into facts. A call starts and ends once, however often it is updated."""

    def __init__(self) -> None:
        self._is_open: dict[Hashable, dict[str, bool]] = defaultdict(dict)
        """By job, each call of its session."""

    def begin_session(self, job: Hashable) -> Fact:
        self._is_open.pop(job, None)  # Call ids start again.
        return facts.TurnStart(agent=job)

    def facts(self, update: AcpUpdate, job: Hashable, detail: Detail) -> list[Fact]:
        found: list[Fact] = []
        if detail and update.kind == "agent_message_chunk" and (said := _joined(update.blocks)):
            found.append(facts.Text(said, is_fragment=True, agent=job))
        if detail and update.thought_blocks and (thought := _joined(update.thought_blocks)):
            found.append(facts.Text(thought, is_reasoning=True, is_fragment=True, agent=job))
        if not (call := update.tool_call_id) or type(call) is not str:
            return found
        if update.kind == "tool_call_started":
            use = (_of_type(update.blocks, "tool_use") or [AcpBlock()])[0]
            found += self.started(call, use.name, use.input, job)
        if detail is TRACE and (edits := _of_type(update.blocks, "diff")):
            found.append(facts.CallDetail(call, edits=tuple(map(_edit, edits)), agent=job))
        if update.tool_call_state in _ENDED:
            output = _output(update.blocks) if detail else ""
            found += self.moved_on(call, update.tool_call_state, output, job)
        return found

    def started(self, call: str, name: object, arguments: object, job: Hashable) -> list[Fact]:
        if call in self._is_open[job]:  # An agent can announce a call twice.
            return []
        self._is_open[job][call] = True
        return [facts.ToolCall(call, text(name), arguments, agent=job)]

    def moved_on(self, call: str, state: object, output: str, job: Hashable) -> list[Fact]:
        if state not in _ENDED or not self._is_open[job].get(call):
            return []
        self._is_open[job][call] = False
        return [facts.ToolResult(call, state == "failed", output, agent=job)]


def tokens(usage: object) -> Totals:
    """Read token counts. `{}` says nothing: Productize writes it for agents that do not report."""
    if not isinstance(usage, AcpTokens):
        return NOTHING
    counts = (usage.input_tokens, usage.output_tokens, usage.cache_reads, usage.cache_writes)
    stated, output, read, written = (count(each) or 0 for each in counts)
    # Whether the cache counts are part of `input_tokens` is unpublished. The total may show it.
    is_inside = usage.total_tokens == stated + output and read + written <= stated
    input = stated if is_inside else stated + read + written
    totals = Totals.of(input_tokens=input, cached_tokens=read, output_tokens=output).unless_zero()
    return totals.marked(estimated=["input_tokens"]) if read + written else totals


def cache_writes(usage: object) -> int:
    return whole(usage.cache_writes) if isinstance(usage, AcpTokens) else 0


def failure(error: object) -> LegEnd:
    """An interrupt is reported as a failure, whose message is that of Go's cancelled context."""
    if error == "context canceled":
        return LegEnd("cancelled", "interrupted")
    return LegEnd("failed", cause(text(error).partition("\n")[0]))


def _edit(block: AcpBlock) -> facts.FileEdit:
    return facts.FileEdit(text(block.file_path), text(block.old_text), text(block.new_text))


def _of_type(blocks: object, type: str) -> list[AcpBlock]:
    return [each for each in as_list(blocks) if isinstance(each, AcpBlock) and each.type == type]


def _joined(blocks: object, type: str = "text", field: str = "text") -> str:
    if not isinstance(blocks, list):
        return ""
    joined = ""
    for block in blocks:
        if isinstance(block, AcpBlock) and block.type == type:
            joined += text(getattr(block, field))
    return joined


def _output(blocks: object) -> str:
    results = _joined(blocks, "tool_result", "content")
    return results or _joined(blocks) or _joined(blocks, "terminal_output", "output")
