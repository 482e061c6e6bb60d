"""Turns usage that a stream states only as a total into a row for each model.

    total     3,000 tokens
    stated    1,000 of model A, 1,500 of model B

gives A 1,000 and B 1,500. The other 500 are of no known model, unless the leg names only one.
"""

from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from runwire.agents.facts import Pricing, Request, Total
from runwire.agents.figures import COST, NOTHING, OUTPUT, TOKENS, USAGE, Usage


def rows_of(used: Usage, total: Total, named: Sequence[str], at: datetime | None) -> list[Request]:
    """Return rows that add up to what a total adds. `named` are the models that its leg names."""
    pricing: Pricing = "list" if total.has_list_price else "on request"
    if used.stated & COST:
        pricing = "included"
    rows = [
        Request(
            "",
            model,
            share.input,
            share.cached,
            share.output,
            share.cache_write,
            share.cache_write_1h,
            share.searches,
            terms=total.terms,
            cost=share.cost if share.stated & COST else None,
            lower_bound=used.lower_bound & USAGE | (OUTPUT if share.hidden_output else 0),
            is_total=True,
            stated=used.stated & TOKENS,
            hidden_output=share.hidden_output,
            pricing=pricing,
            at=at,
        )
        for model, share in _shares(used, named).items()
        if _is_any(share)
    ]
    if total.cache_write_1h and not used.cache_write_1h:
        _book_hour_writes(
            sorted(rows, key=lambda row: row.model not in named), total.cache_write_1h
        )
    return rows


def _book_hour_writes(rows: list[Request], left: int) -> None:
    """They are the main agent's, so the rows of its models come first."""
    for row in rows:
        row.cache_write_1h = min(left, row.cache_write)
        left -= row.cache_write_1h


def _is_any(used: Usage) -> bool:
    return bool(used.input or used.cached or used.output or used.cost)


def _shares(used: Usage, named: Sequence[str]) -> dict[str | None, Usage]:
    if not used.by_model:
        return {named[0] if len(named) == 1 else None: used}
    shares: dict[str | None, Usage] = {
        model: share for model, share in used.by_model.items() if model and _is_any(share)
    }
    if len(models := {*named, *shares}) == 1:
        return {models.pop(): used}
    booked = sum(shares.values(), NOTHING)
    if not shares or not used.covers(booked):  # The stream contradicts itself.
        return {None: used}
    rest = used - booked
    has_all_costs = all(share.stated & COST for share in shares.values())
    if booked.cost > used.cost or (booked.cost and has_all_costs and not rest.has_tokens):
        # The total is rounded apart from its parts, and it is the one that counts.
        factor = used.cost / booked.cost
        shares = {model: _with_cost(share, share.cost * factor) for model, share in shares.items()}
        rest = _with_cost(rest, 0)
    return {**shares, None: rest}


def _with_cost(share: Usage, cost: float) -> Usage:
    return replace(share, cost=cost, stated=share.stated if cost else share.stated & ~COST)
