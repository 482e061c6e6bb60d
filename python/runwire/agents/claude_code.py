"""Claude Code."""

from collections.abc import Iterator

from runwire.agents import facts
from runwire.agents.facts import TOKENS, Fact, Interpreter, RunningTotals, Totals
from runwire.events import claude_code as e


class Run(Interpreter):
    def __init__(self) -> None:
        self._ending: Fact | None = None
        self._calls: set[str] = set()
        self._denied: set[str] = set()
        self._meter = _Meter()

    def facts(self, event: e.Event) -> Iterator[Fact]:
        match event:
            case e.SystemInitEvent():
                self._ending = None
                yield facts.turn_started()
            case e.AssistantEvent():
                yield from self._assistant(event)
            case e.UserEvent(message=e.UserMessage(content=list(blocks))):
                for block in blocks:
                    if isinstance(block, e.ToolResultBlock):
                        output = _text(block.content)
                        yield facts.tool_result(block.tool_use_id, bool(block.is_error), output)
            case e.ResultEvent():
                yield from self._result(event)
            case e.StreamEvent():
                self._meter.stream(event)
            case e.SystemPermissionDeniedEvent():
                yield from self._denial(event.tool_name, event.tool_use_id)
            case e.SystemCompactBoundaryEvent(compact_metadata=sizes):
                after = sizes.post_tokens
                yield facts.compaction(None if after is None else sizes.pre_tokens - after)
            case e.SystemAPIRetryEvent():
                yield facts.warning(f"API call failed and is retried: {event.error}")
            case e.SystemInformationalEvent(level="warning") | e.SystemModelRefusalFallbackEvent():
                yield facts.warning(event.content)
            case e.RateLimitEvent(rate_limit_info=e.RateLimit(status="rejected")):
                yield facts.warning("blocked by a rate limit")

    def finish(self) -> Iterator[Fact]:
        # A result ends a turn. Only the end of the input shows that it was the last.
        if self._ending is None or self._meter.has_unsettled_calls:
            totals = self._meter.totals().marked(lower_bound=Totals.FIGURES)
            if totals.figures:
                yield facts.usage(totals)
        if self._ending:
            yield self._ending

    def time_of(self, event: e.Event, stamped: str | None) -> str | None:
        return event.timestamp if isinstance(event, e.AssistantEvent | e.UserEvent) else None

    def _assistant(self, event: e.AssistantEvent) -> Iterator[Fact]:
        if event.error:
            yield facts.warning(_text(event.message.content) or event.error)
            return
        self._meter.call(event.message.id, _tokens(event.message.usage))
        for block in event.message.content:
            match block:
                case e.TextBlock():
                    yield facts.text(block.text)
                case e.ThinkingBlock():
                    yield facts.reasoning(block.thinking)
                case e.ToolUseBlock() | e.ServerToolUseBlock() if block.id not in self._calls:
                    self._calls.add(block.id)
                    yield facts.tool_call(block.id, block.name, block.input)

    def _denial(self, tool: str, call: str) -> Iterator[Fact]:
        if call not in self._denied:  # The result lists those that had an event of their own too.
            self._denied.add(call)
            yield facts.denial(tool, call)

    def _result(self, event: e.ResultEvent) -> Iterator[Fact]:
        for denied in event.permission_denials or ():
            yield from self._denial(denied.tool_name, denied.tool_use_id)
        self._meter.settle(event)
        yield facts.usage(self._meter.totals())
        if event.subtype == "success" and not event.is_error:
            self._ending = facts.run_ended("succeeded")
            yield facts.turn_completed()
            return
        reason = "API error" if event.subtype == "success" else _REASONS.get(event.subtype)
        was_aborted = event.terminal_reason in ("aborted_streaming", "aborted_tools")
        self._ending = (
            facts.run_ended("cancelled") if was_aborted else facts.run_ended("failed", reason)
        )
        yield facts.turn_failed(event.result or "; ".join(event.errors or ()) or event.subtype)


_REASONS = {
    "error_max_turns": "turn limit",
    "error_max_budget_usd": "budget",
    "error_max_structured_output_retries": "output retries",
}


class _Meter:
    """Counts each token once, from the best source that covers it."""

    def __init__(self) -> None:
        self._by_model = RunningTotals()
        self._cost = RunningTotals()
        self._duration = Totals()
        self._turns_since = Totals()
        """Of results without `modelUsage`, since the last one with it."""
        self._calls: dict[str, Totals] = {}
        """By message id, since the last result."""
        self._settled: set[str] = set()
        self._streaming: dict[object, str] = {}

    @property
    def has_unsettled_calls(self) -> bool:
        return bool(self._calls)

    def call(self, message: str, tokens: Totals) -> None:
        if message not in self._settled:
            # A message's counts are repeated on each of its blocks, and only grow.
            known = self._calls.get(message, Totals()).figures
            grown = {name: max(value, known.get(name, 0)) for name, value in tokens.figures.items()}
            self._calls[message] = Totals(**known | grown)

    def stream(self, event: e.StreamEvent) -> None:
        step, agent = event.event, event.parent_tool_use_id or None
        if isinstance(step, e.MessageStart):
            self._streaming[agent] = step.message.id
            self.call(step.message.id, _tokens(step.message.usage))
        elif isinstance(step, e.MessageDelta) and agent in self._streaming:
            self.call(self._streaming[agent], _tokens(step.usage))

    def settle(self, result: e.ResultEvent) -> None:
        if result.model_usage:
            self._by_model.update(sum(map(_model_tokens, result.model_usage.values()), Totals()))
            self._turns_since = Totals()
        elif result.usage:
            self._turns_since += _tokens(result.usage)
        if result.model_usage or result.usage:
            self._settled = set(self._calls)
            self._calls.clear()
        costs = (result.total_cost_usd, result.total_cost, result.cost_usd)
        if (cost := next((cost for cost in costs if cost is not None), None)) is not None:
            self._cost.update(Totals(cost_usd=cost).marked(estimated=["cost_usd"]))
        self._duration += Totals(duration_ms=result.duration_ms)

    def totals(self) -> Totals:
        settled = self._by_model.total + self._turns_since + self._cost.total + self._duration
        return sum(self._calls.values(), settled).marked(lower_bound=TOKENS if self._calls else ())


def _tokens(usage: e.Usage | e.DeltaUsage) -> Totals:
    read, written = usage.cache_read_input_tokens, usage.cache_creation_input_tokens
    return Totals(
        input_tokens=(usage.input_tokens or 0) + (read or 0) + (written or 0),
        cached_tokens=read if isinstance(read, int) else None,
        output_tokens=usage.output_tokens,
    )


def _model_tokens(usage: e.ModelUsage) -> Totals:
    cached = usage.cache_read_input_tokens
    whole = usage.input_tokens + cached + usage.cache_creation_input_tokens
    return Totals(input_tokens=whole, cached_tokens=cached, output_tokens=usage.output_tokens)


def _text(content: str | list[e.Block] | None) -> str:
    if isinstance(content, list):
        return "".join(block.text for block in content if isinstance(block, e.TextBlock))
    return content or ""
