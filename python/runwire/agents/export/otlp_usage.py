"""Shares out a run's tokens among its `chat` spans, as backends add those up.

summary     1,000 of model A, 300 of model B
requests    600 of A                            a span of 600
left over   400 of A, 300 of B                  a span for each, marked as unattributed
"""

from collections.abc import Iterable
from operator import attrgetter, sub
from typing import NamedTuple

from runwire.agents.facts import Request
from runwire.agents.model_names import closest


class SpanTokens(NamedTuple):
    """The counts that a span can have."""

    input: int
    cached: int
    output: int
    cache_write: int


_tokens_of = attrgetter(*SpanTokens._fields)


class TokenShares:
    """Gives no span more than the summary has left, as that has the last word."""

    def __init__(self, rows: list[Request], listed: list[Request]) -> None:
        """`rows` are those of the ledger, and `listed` the requests that get a span."""
        self._rows, self._listed = rows, listed
        input, cached, output, written = _sum(rows)
        written = max(written, _sum(listed).cache_write)
        self.left = SpanTokens(input, cached, output, min(written, input))

    def take(self, request: Request) -> SpanTokens:
        input, cached, output, written = map(min, _tokens_of(request), self.left)
        taken = SpanTokens(input, cached, output, min(written, input))
        self.left = SpanTokens(*map(sub, self.left, taken))
        return taken

    def rest(self) -> dict[str | None, SpanTokens]:
        """Return what no request has taken, by model as far as that is known."""
        if not any(self.left[:3]):
            return {}
        if len(models := dict.fromkeys(row.model for row in self._rows)) > 1:
            named = list(filter(None, models))
            taken: dict[str | None, list[Request]] = {model: [] for model in models}
            for request in self._listed:
                taken.get(closest(request.model or "", named), []).append(request)
            shares = {model: self._rest_of(model, taken[model]) for model in models}
            adds_up = tuple(map(sum, zip(*shares.values(), strict=True))) == self.left
            if adds_up and min(map(min, shares.values())) >= 0:
                return {model: share for model, share in shares.items() if any(share)}
        return {None: self.left}

    def _rest_of(self, model: str | None, taken: list[Request]) -> SpanTokens:
        whole = _sum(row for row in self._rows if row.model == model)
        return SpanTokens(*map(sub, whole, _sum(taken)))


def _sum(requests: Iterable[Request]) -> SpanTokens:
    return SpanTokens(*map(sum, zip((0, 0, 0, 0), *map(_tokens_of, requests), strict=True)))
