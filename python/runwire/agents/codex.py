"""Codex."""

from collections.abc import Iterator
from typing import Any

from runwire.agents import facts
from runwire.agents.facts import TOKENS, Fact, Interpreter, RunningTotals, Totals
from runwire.bindings.codec import members
from runwire.events import codex as e

_Tool = (
    e.CommandExecutionItem
    | e.FileChangeItem
    | e.MCPToolCallItem
    | e.CollabToolCallItem
    | e.WebSearchItem
)


class Run(Interpreter):
    UNSAID = frozenset({"compactions"})

    def __init__(self) -> None:
        self._ending: Fact | None = None
        self._open: set[str] = set()
        self._tokens = RunningTotals()
        self._turns = self._counted_turns = 0

    def facts(self, event: e.Event) -> Iterator[Fact]:
        match event:
            case e.ThreadStartedEvent():
                self._ending = None
                self._open.clear()  # Item ids start again.
                yield facts.run_started()
            case e.TurnStartedEvent():
                self._ending = None
                self._turns += 1
                yield facts.turn_started()
            case e.TurnCompletedEvent(usage=usage):
                self._ending = facts.run_ended("succeeded")
                self._counted_turns += 1
                self._tokens.update(
                    Totals(usage.input_tokens, usage.cached_input_tokens, usage.output_tokens)
                )
                yield facts.usage(self._totals())
                yield facts.turn_completed()
            case e.TurnFailedEvent():
                self._ending = facts.run_ended("failed")
                yield facts.turn_failed(event.error.message)
            case e.ErrorEvent():  # Often only a retry. If it is final, `turn.failed` follows.
                yield facts.warning(event.message)
            case e.ItemStartedEvent(item=item) if isinstance(item, _Tool):
                self._open.add(item.id)
                yield _call(item)
            case e.ItemCompletedEvent():
                yield from self._completed(event.item)

    def finish(self) -> Iterator[Fact]:
        if 0 < self._counted_turns < self._turns:
            yield facts.usage(self._totals())
        if self._ending:
            yield self._ending

    def _totals(self) -> Totals:
        # Whether a resumed thread's counter includes earlier turns depends on an unstated version.
        return self._tokens.total.marked(
            estimated=TOKENS if self._counted_turns > 1 else (),
            lower_bound=TOKENS if self._counted_turns < self._turns else (),
        )

    def _completed(self, item: e.Item) -> Iterator[Fact]:
        if isinstance(item, e.AgentMessageItem):
            yield facts.text(item.text)
        elif isinstance(item, e.ReasoningItem):
            yield facts.reasoning(item.text)
        elif isinstance(item, e.ErrorItem):
            yield facts.warning(item.message)
        elif isinstance(item, _Tool):
            if item.id not in self._open:
                yield _call(item)
            self._open.discard(item.id)
            status = None if isinstance(item, e.WebSearchItem) else item.status
            if status == "declined":
                yield facts.denial(item.type, item.id)
            yield facts.tool_result(item.id, status in ("failed", "declined"), _output(item))


def _call(item: _Tool) -> Fact:
    name: str = item.type
    arguments: Any
    match item:
        case e.CommandExecutionItem():
            arguments = {"command": item.command}
        case e.FileChangeItem():
            arguments = {"changes": [members(change) for change in item.changes]}
        case e.MCPToolCallItem():
            name = f"{item.server}.{item.tool}"
            arguments = None if item.arguments is e.ABSENT else item.arguments
        case e.CollabToolCallItem():
            name, arguments = item.tool, {"prompt": item.prompt or None}
        case e.WebSearchItem():
            arguments = {"query": item.query}
    return facts.tool_call(item.id, name, arguments)


def _output(item: _Tool) -> str:
    match item:
        case e.CommandExecutionItem():
            return item.aggregated_output
        case e.MCPToolCallItem(error=e.Failure(message=message)):
            return message
        case e.MCPToolCallItem(result=e.MCPResult(content=blocks)):
            return "".join(text for block in blocks if isinstance(text := block.get("text"), str))
    return ""
