"""Makes a request of counts that a stream may state only in part."""

from runwire.agents.facts import Request
from runwire.agents.figures import CACHED, COST, INPUT, OUTPUT, TOKENS, count
from runwire.agents.producers.base import whole


def request_from(
    id: str,
    model: str | None,
    input: object = None,
    cached: object = None,
    output: object = None,
    cache_write: object = None,
    cost: object = None,
) -> Request:
    """A value that is no count is unknown, and so are zeros throughout: no call uses no tokens."""
    input_tokens, cached_tokens, output_tokens = count(input), count(cached), count(output)
    request = Request(
        id, model, int(input_tokens or 0), int(cached_tokens or 0), int(output_tokens or 0)
    )
    if cache_write is not None:
        request.cache_write = whole(cache_write)
    if cost is not None:
        request.cost = count(cost)
    if not (input_tokens or output_tokens):
        request.stated, request.cached, request.pricing = 0, 0, "on request"
    elif input_tokens is None or cached_tokens is None or output_tokens is None:
        by_figure = {INPUT: input_tokens, CACHED: cached_tokens, OUTPUT: output_tokens}
        missing = sum(figure for figure, tokens in by_figure.items() if tokens is None)
        request.stated = TOKENS & ~missing
        request.lower_bound = missing & ~CACHED  # So that its price is marked too.
    if cost is not None and request.cost is None:
        request.lower_bound |= COST
    return request
