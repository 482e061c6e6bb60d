"""Reads the usage in a Claude Code stream: that of each message, and the totals of a result."""

from collections.abc import Collection, Iterable
from itertools import groupby
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from runwire.agents.facts import Request, Total
from runwire.agents.figures import (
    COST,
    COUNTS,
    DENIALS,
    DURATION,
    NOTHING,
    OUTPUT,
    TOKENS,
    USAGE,
    Usage,
)
from runwire.agents.model_names import without_window
from runwire.agents.moments import moment_of
from runwire.agents.producers import claude_code_events as e
from runwire.agents.producers.base import added, are_whole, member, stated_counts, text, whole
from runwire.agents.producers.claude_replies import ReplyLine, is_another
from runwire.agents.producers.claude_terms import terms_of


class StreamedMessage(Struct, gc=False):
    """What the events of one message state. Its counts matter only if no result has any."""

    key: str
    """Its id, with a number if an earlier message had that too."""
    id: str
    request_id: object
    results: int
    """How many calls had been answered by its latest event."""
    model: object
    time: object
    usages: list[object]
    """Those that are not yet in `counts`."""
    stop: str | None = None
    is_final: bool = False
    """Until then, its output count is an early snapshot."""
    counts: tuple[int, ...] = (0, 0, 0, 0)
    """The highest so far: plain input, read from the cache, written to it, and output."""
    first_usage: e.ClaudeTokens | None = None
    """It has what else the price depends on."""

    def latest_counts(self) -> tuple[int, ...]:
        """The counts are repeated on each block, and only grow."""
        for usage in self.usages:
            if isinstance(usage, e.ClaudeTokens):
                counts = _counts_of(usage)
                if self.first_usage:
                    counts = tuple(map(max, counts, self.counts))
                self.counts, self.first_usage = counts, self.first_usage or usage
        self.usages.clear()
        return self.counts

    def is_followed_by(self, line: ReplyLine, results: int) -> bool:
        """Tell whether a line with its id is of the next message, as behind some gateways."""
        plain, read, written, _ = self.latest_counts()
        own = ReplyLine(self.id, "", text(self.request_id), plain + read + written, self.stop)
        return is_another(own, line, is_prompted=False, has_result=results > self.results)

    @property
    def request(self) -> Request:
        plain, read, written, output = self.latest_counts()
        model, input = text(self.model) or None, plain + read + written
        request = Request(self.key, model, input, read, output, written)
        if self.time:
            request.at = moment_of(self.time)
        request.stated_id, request.lower_bound = self.id, 0 if self.is_final else USAGE
        if first := self.first_usage:
            if first.cache_creation:
                request.cache_write_1h = whole(_hour_writes(first))
            request.terms = terms_of(first, self.id)
        return request


def _counts_of(usage: e.ClaudeTokens) -> tuple[int, ...]:
    plain, output = usage.input_tokens or 0, usage.output_tokens or 0
    read, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
    counts = plain, read, written, output
    return counts if are_whole(*counts) else tuple(map(whole, counts))


def _hour_writes(usage: e.ClaudeTokens) -> object:
    return member(usage.cache_creation, "ephemeral_1h_input_tokens")


def seen_in(messages: Iterable[StreamedMessage]) -> Usage:
    """Add up what some messages show."""
    seen = NOTHING
    for model, group in groupby(messages, attrgetter("model")):
        counts = map(StreamedMessage.latest_counts, group)
        plain, read, written, output = map(sum, zip(*counts, strict=True))
        used = Usage.of(plain + read + written, read, output, None, written)
        seen += used.of_model(text(model) or None)
    return seen.marked(lower_bound=USAGE)


def total_of(
    result: e.ClaudeResult,
    messages: Collection[StreamedMessage],
    *,
    follows_cut_turn: bool,
    was_reset: bool,
    has_start: bool,
) -> Total:
    """`modelUsage` and the cost are running totals. `usage` is this turn's, without sub-agents."""
    others = stated_counts({DURATION: result.duration_ms or None})
    if not has_start and isinstance(result.permission_denials, list):
        others[DENIALS] = len(result.permission_denials)  # It lists them all.
    is_alone = not has_start and not messages
    total = Total(others=others, not_reported=COUNTS & ~DENIALS if is_alone else 0)
    if isinstance(result.usage, e.ClaudeTokens):
        total.terms = terms_of(result.usage)
    cost = Usage.of(cost=result.total_cost_usd or result.total_cost or result.cost_usd or None)
    counter, main = _of_models(result.by_model), tokens_of(result.usage)
    if not counter.has_tokens:
        total.own, total.running = main if main.stated else seen_in(messages), cost
        return total
    total.cache_write_1h = main.cache_write_1h
    total.running = replace(counter, cost=0, stated=counter.stated & ~COST) + cost
    growth = total.running if was_reset else _of_models(result.model_usage_since_last_result)
    if has_start and result.model_usage_since_last_result == {} and not main.has_tokens:
        growth = Usage(stated=TOKENS)  # The counter is all of earlier processes, or of a parent.
    elif not growth.has_tokens:
        if counter.input > main.input and (seen := seen_in(messages)).input > main.input:
            main = replace(main, input=seen.input, cached=seen.cached)  # With its sub-agents'.
        growth = replace(main, stated=main.stated | OUTPUT).marked(lower_bound=TOKENS)
    elif follows_cut_turn or not has_start or growth.input > main.input:
        total.unexplained = growth - seen_in(messages)
    total.growth = growth
    return total


def has_room_for(total: Total, messages: Iterable[StreamedMessage]) -> bool:
    """Tell whether a result's counter, if it has one, can hold the input of some messages."""
    counted = total.running if total.growth.lower_bound & TOKENS else total.growth
    return not total.running.has_tokens or counted.input >= seen_in(messages).input


def tokens_of(usage: object, cost: object = None) -> Usage:
    if not isinstance(usage, e.ClaudeTokens):
        return NOTHING
    read, written = usage.cache_read_input_tokens, usage.cache_creation_input_tokens
    input = added(usage.input_tokens, read, written)
    used = Usage.of(input, read, usage.output_tokens, cost, whole(written))
    if isinstance(usage, e.ClaudeModelTokens):
        for_an_hour, searches = usage.written_for_an_hour, usage.web_search_requests
    else:
        for_an_hour = _hour_writes(usage)
        searches = member(usage.server_tool_use, "web_search_requests")
    if for_an_hour or searches:
        return replace(used, cache_write_1h=whole(for_an_hour), searches=whole(searches))
    return used


def _of_models(stated: object) -> Usage:
    total = NOTHING
    models = stated if isinstance(stated, dict) else {}
    for model, usage in models.items():
        if isinstance(usage, e.ClaudeModelTokens):
            total += tokens_of(usage, usage.cost).of_model(without_window(model))
    return total
