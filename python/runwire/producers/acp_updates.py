"""The session updates and token counts that both Productize formats carry."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import Any

from runwire.producers.base import Fields, Scalar, text
from runwire.runs import facts
from runwire.runs.facts import End, Fact
from runwire.runs.reasons import cause
from runwire.runs.totals import NOTHING, Totals, count


class Block(Fields):
    type: Any = None
    text: Any = None
    name: Any = None
    input: Any = None
    content: Any = None
    output: Any = None
    file_path: Any = None
    old_text: Any = None
    new_text: Any = None


class Update(Fields):
    kind: Any = None
    tool_call_id: Any = None
    tool_call_state: Any = None
    blocks: list[Block | Scalar] | Scalar = None
    thought_blocks: list[Block | Scalar] | Scalar = None


class Tokens(Fields):
    input_tokens: Any = None
    output_tokens: Any = None
    total_tokens: Any = None
    cache_reads: Any = None
    cache_writes: Any = None


class Updates:
    def __init__(self) -> None:
        self._is_open: dict[Hashable, dict[str, bool]] = defaultdict(dict)
        """By job, each call of its session."""

    def begin_session(self, job: Hashable) -> Fact:
        self._is_open.pop(job, None)  # Call ids start again.
        return facts.TurnStart(agent=job)

    def facts(self, update: Update, job: Hashable) -> Iterator[Fact]:
        if update.kind == "agent_message_chunk" and (said := _joined(update.blocks)):
            yield facts.Text(said, is_fragment=True, agent=job)
        if update.thought_blocks and (thought := _joined(update.thought_blocks)):
            yield facts.Text(thought, is_reasoning=True, is_fragment=True, agent=job)
        if call := text(update.tool_call_id):
            if update.kind == "tool_call_started":
                use = next(iter(_of_type(update.blocks, "tool_use")), Block())
                yield from self.started(call, use.name, use.input, job)
            if edits := tuple(map(_edit, _of_type(update.blocks, "diff"))):
                yield facts.CallDetail(call, edits=edits, agent=job)
            results = (text(block.content) for block in _of_type(update.blocks, "tool_result"))
            printed = (text(block.output) for block in _of_type(update.blocks, "terminal_output"))
            output = "".join(results) or _joined(update.blocks) or "".join(printed)
            yield from self.moved_on(call, update.tool_call_state, output, job)

    def started(self, call: str, name: object, arguments: object, job: Hashable) -> Iterator[Fact]:
        if call not in self._is_open[job]:  # An agent can announce a call twice.
            self._is_open[job][call] = True
            yield facts.ToolCall(call, text(name), arguments, agent=job)

    def moved_on(self, call: str, state: object, output: str, job: Hashable) -> Iterator[Fact]:
        if state in ("completed", "failed") and self._is_open[job].get(call):
            self._is_open[job][call] = False
            yield facts.ToolResult(call, state == "failed", output, agent=job)


def tokens(usage: object) -> Totals:
    """Read token counts. `{}` says nothing: Productize writes it for agents that do not report."""
    if not isinstance(usage, Tokens):
        return NOTHING
    counts = (usage.input_tokens, usage.output_tokens, usage.cache_reads, usage.cache_writes)
    stated, output, read, written = (count(each) or 0 for each in counts)
    # Whether the cache counts are part of `input_tokens` is unpublished. The total may show it.
    is_inside = usage.total_tokens == stated + output and read + written <= stated
    whole = stated if is_inside else stated + read + written
    totals = Totals.of(input_tokens=whole, cached_tokens=read, output_tokens=output).unless_zero()
    return totals.marked(estimated=["input_tokens"]) if read + written else totals


def failure(error: object) -> End:
    """An interrupt is reported as a failure, whose message is that of Go's cancelled context."""
    if error == "context canceled":
        return End("cancelled", "interrupted")
    return End("failed", cause(text(error).partition("\n")[0]))


def _edit(block: Block) -> facts.Edit:
    return facts.Edit(text(block.file_path), text(block.old_text), text(block.new_text))


def _of_type(blocks: object, type: str) -> list[Block]:
    each = blocks if isinstance(blocks, list) else ()
    return [block for block in each if isinstance(block, Block) and block.type == type]


def _joined(blocks: object) -> str:
    return "".join(text(block.text) for block in _of_type(blocks, "text"))
