"""Shares out a run's tokens among its `chat` spans, as backends add those up.

    summary     1,000 of model A, 300 of model B
    requests    600 of A                            a span of 600
    left over   400 of A, 300 of B                  a span for each

No span gets more than the summary has left, as that has the last word.
"""

from operator import add, attrgetter, sub
from typing import TypeAlias

from runwire.agents.facts import Request
from runwire.agents.model_names import closest

SpanTokens: TypeAlias = tuple[int, ...]
"""Input, cached input, output and cache writes."""

_NONE = (0, 0, 0, 0)
_tokens_of = attrgetter("input", "cached", "output", "cache_write")


class TokenShares:
    """The tokens of one run that no span has yet."""

    def __init__(self, rows: list[Request], listed_writes: int) -> None:
        """`rows` are those of the ledger. A total may lack the cache writes of its requests."""
        self._by_model: dict[str | None, SpanTokens] = {}
        for row in rows:
            before = self._by_model.get(row.model, _NONE)
            self._by_model[row.model] = tuple(map(add, before, _tokens_of(row)))
        self._models = dict.fromkeys(filter(None, self._by_model))
        input, cached, output, written = self._sum_of_models()
        self.cache_writes = min(max(written, listed_writes), input)
        self._left: SpanTokens = input, cached, output, self.cache_writes

    def take(self, request: Request) -> SpanTokens:
        input, cached, output, written = map(min, _tokens_of(request), self._left)
        taken = input, cached, output, min(written, input)
        self._left = tuple(map(sub, self._left, taken))
        if len(self._by_model) > 1 and (model := closest(request.model or "", self._models)):
            self._by_model[model] = tuple(map(sub, self._by_model[model], taken))
        return taken

    def rest(self) -> dict[str | None, SpanTokens]:
        """Return what no request has taken, by model if that adds up."""
        shares = self._by_model
        if len(shares) == 1:
            shares = dict.fromkeys(shares, self._left)
        elif self._sum_of_models() != self._left or any(min(each) < 0 for each in shares.values()):
            shares = {None: self._left}
        return {model: share for model, share in shares.items() if any(share[:3])}

    def _sum_of_models(self) -> SpanTokens:
        return tuple(map(sum, zip(_NONE, *self._by_model.values(), strict=True)))
