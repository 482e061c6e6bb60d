"""The session updates and token counts that both Productize formats carry."""

from collections.abc import Hashable, Iterator, Sequence

from runwire.agents import facts
from runwire.agents.facts import Fact, Totals
from runwire.events import productize as full
from runwire.events import productize_exec as flat

_Block = full.ContentBlock | flat.ContentBlock


class Updates:
    def __init__(self) -> None:
        self._open: set[tuple[Hashable, str]] = set()

    def facts(
        self, update: full.SessionUpdate | flat.SessionUpdate, lane: Hashable
    ) -> Iterator[Fact]:
        blocks = update.blocks or ()
        if update.kind == "agent_message_chunk" and (text := _text(blocks)):
            yield facts.text(text, lane)
        if text := _text(update.thought_blocks or ()):
            yield facts.reasoning(text, lane)
        if call := update.tool_call_id:
            if update.kind == "tool_call_started":
                uses = [b for b in blocks if isinstance(b, full.ToolUseBlock | flat.ToolUseBlock)]
                name, arguments = (uses[0].name, uses[0].input) if uses else ("", None)
                yield from self.started(call, name, arguments, lane)
            yield from self.moved_on(call, update.tool_call_state, _output(blocks), lane)

    def started(self, call: str, name: str, arguments: object, lane: Hashable) -> Iterator[Fact]:
        self._open.add((lane, call))
        yield facts.tool_call(call, name, None if arguments is full.ABSENT else arguments, lane)

    def moved_on(self, call: str, state: str | None, output: str, lane: Hashable) -> Iterator[Fact]:
        if state in ("completed", "failed") and (lane, call) in self._open:
            self._open.remove((lane, call))
            yield facts.tool_result(call, state == "failed", output, lane)


def tokens(usage: full.Usage | flat.Usage) -> Totals:
    """Read token counts. `{}` says nothing: Productize writes it for agents that do not report."""
    cache = (usage.cache_reads or 0) + (usage.cache_writes or 0)
    if not (usage.input_tokens or usage.output_tokens or cache):
        return Totals()
    # Whether the cache counts are part of `input_tokens` is unpublished. The total may show it.
    stated, output = usage.input_tokens or 0, usage.output_tokens or 0
    is_inside = usage.total_tokens == stated + output and cache <= stated
    totals = Totals(stated if is_inside else stated + cache, usage.cache_reads or 0, output)
    return totals.marked(estimated=["input_tokens"] if cache else ())


def _text(blocks: Sequence[_Block]) -> str:
    return "".join(b.text for b in blocks if isinstance(b, full.TextBlock | flat.TextBlock))


def _output(blocks: Sequence[_Block]) -> str:
    results = (
        b.content for b in blocks if isinstance(b, full.ToolResultBlock | flat.ToolResultBlock)
    )
    return "".join(results) or _text(blocks)
