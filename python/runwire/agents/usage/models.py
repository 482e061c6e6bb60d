"""Shares out among its models what a stream states only as totals, and prices those shares.

    total     3,000 tokens
    stated    1,000 of model A, 1,500 of model B

gives A 1,000 and B 1,500. The other 500 are of no known model, unless the run names only one.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import TypeAlias

from runwire.agents.facts import CACHE_WRITES, NOTHING, TOKENS, USAGE, ModelTotal, Totals, marks
from runwire.agents.usage.prices import Prices

ModelShares: TypeAlias = dict[str | None, Totals]

_COST = "cost_usd"


def split_by_model(totals: Totals, models: Sequence[str]) -> ModelShares:
    """Return shares that add up to the usage in some totals."""
    used = Totals({name: totals.figures[name] for name in USAGE if name in totals.figures})
    stated = totals.by_model or {}
    if len(models) == 1:
        writes = sum(share.figures.get(CACHE_WRITES, 0) for share in stated.values())
        return {models[0]: Totals({**used.figures, CACHE_WRITES: writes})} if used.figures else {}
    shares: ModelShares = {
        m: each for m, each in stated.items() if m and any(each.figures.values())
    }
    booked = sum(shares.values(), NOTHING)
    if not shares or not used.covers(booked):  # The stream contradicts itself.
        return {None: used} if used.figures else {}
    rest = used - booked
    has_all_costs = all(_COST in share.figures for share in shares.values())
    cost, booked_cost = used.figures.get(_COST, 0), booked.figures.get(_COST, 0)
    if booked_cost > cost or (booked_cost and has_all_costs and not any(rest.tokens)):
        # The total is rounded apart from its parts, and it is the one that counts.
        shares = {model: _with_cost(share, cost / booked_cost) for model, share in shares.items()}
        rest = Totals({name: value for name, value in rest.figures.items() if name != _COST})
    if any(rest.figures.values()):
        shares[None] = rest
    return shares


def _with_cost(share: Totals, factor: float) -> Totals:
    figures = dict(share.figures)
    if cost := figures.pop(_COST, 0) * factor:
        figures[_COST] = cost
    return Totals(figures)


def priced_anew(
    totals: Totals, shares: ModelShares, prices: Prices, when: datetime | None
) -> tuple[Totals, ModelShares]:
    """Price the shares that have no cost, and those of models for which the user has prices."""
    priced = dict(shares)
    for model, share in shares.items():
        is_wanted = _COST not in totals.figures or prices.overrides(model)
        if model and is_wanted and any(share.tokens):
            input, cached, output = map(int, share.tokens)
            written = int(share.figures.get(CACHE_WRITES, 0))
            total = ModelTotal(None, model, input, cached, output, written)
            if (cost := prices.of(total, when, has_tiers=False)) is not None:
                priced[model] = Totals({**share.figures, _COST: cost})
    if priced == shares:
        return totals, shares
    costs = [share.figures[_COST] for share in priced.values() if _COST in share.figures]
    lower_bound = totals.lower_bound - {_COST}
    if len(costs) < len(priced) or not lower_bound.isdisjoint(TOKENS):
        lower_bound |= {_COST}
    figures = {**totals.figures, _COST: sum(costs)}
    return Totals(figures, totals.estimated | marks(_COST), lower_bound), priced
