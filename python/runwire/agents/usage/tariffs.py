"""Turns a model's prices, from the table or the user, into rates for each token.

genai-prices is too slow to ask about each request. Between the moments at which a model's prices
change, and within a tier of size, a price is linear. So a few calculations give rates for all.
"""

import warnings
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from itertools import pairwise
from typing import Any

from msgspec import Struct

from runwire.agents.facts import SOME_BEDROCK_REGION, Terms
from runwire.agents.usage.own_prices import OwnRates
from runwire.agents.usage.price_table import PriceListing, listing_of

_ORDINARY = ("", "standard", "default", "auto", "on_demand", "global", "not_available")
"""The speeds, tiers of service and regions that have the list price."""
_DEARER = ("fast", "ultrafast", "priority")


class _Rates(Struct):
    """In US dollars, for one request, token or search."""

    request: float
    plain: float
    cached: float
    brief_write: float
    hour_write: float
    output: float
    search: float


class Tariff(Struct):
    """One set of a model's prices, and what the table leaves out of it."""

    starts: list[int]
    """The input sizes above which the next rates hold."""
    rates: list[_Rates]
    lacks_surcharge: bool
    lacks_search: bool
    lacks_hour_write: bool


@cache
def own_tariff(own: OwnRates, terms: Terms | None) -> Tariff:
    """A user's rates are those of ordinary service, and may leave out what few requests have."""
    read = own.input_mtok if own.cache_read_mtok is None else own.cache_read_mtok
    write = own.input_mtok if own.cache_write_mtok is None else own.cache_write_mtok
    hour_write = write if own.cache_write_1h_mtok is None else own.cache_write_1h_mtok
    rates = _Rates(
        request=0,
        plain=own.input_mtok / 1e6,
        cached=read / 1e6,
        brief_write=write / 1e6,
        hour_write=hour_write / 1e6,
        output=own.output_mtok / 1e6,
        search=(own.web_searches_kcount or 0) / 1e3,
    )
    return Tariff(
        starts=[],
        rates=[rates],
        lacks_surcharge=bool(terms and (terms.speed in _DEARER or terms.service_tier in _DEARER)),
        lacks_search=own.web_searches_kcount is None,
        lacks_hour_write=own.cache_write_1h_mtok is None,
    )


class TariffSlot(Struct):
    """A time within which a model's prices stay the same."""

    model: str
    terms: Terms | None
    start: datetime
    end: datetime
    tariff: Tariff | None


def slot_at(model: str, terms: Terms | None, when: datetime) -> TariffSlot:
    slots = _day(model, terms, when.astimezone(UTC).date())
    return next(each for each in slots if when < each.end)


@cache
def _day(model: str, terms: Terms | None, day: date) -> list[TariffSlot]:
    stated = terms or Terms()
    listing, context = listing_of(model, stated.provider), context_of(stated)
    changes = listing.changes if listing else []
    edges = [datetime.combine(day, start, UTC) for start in (time.min, *changes)]
    return [
        TariffSlot(model, terms, start, end, _tariff(listing, context, start) if listing else None)
        for start, end in pairwise([*edges, edges[0] + timedelta(days=1)])
    ]


def context_of(terms: Terms) -> dict[str, str]:
    """Return what is out of the ordinary, in the table's words."""
    stated = {
        "speed": terms.speed,
        "processing" if terms.service_tier == "batch" else "service_tier": terms.service_tier,
        "inference_geo": terms.inference_geo,
    }
    return {name: value for name, value in stated.items() if value not in _ORDINARY}


_tariffs: dict[tuple[str, bool], Tariff] = {}
"""By their prices, which most days share."""


def _tariff(listing: PriceListing, context: dict[str, str], when: datetime) -> Tariff | None:
    lacks_surcharge = False
    for name, value in context.items():
        if value == SOME_BEDROCK_REGION:
            lacks_surcharge |= _costs_more_in_a_region(listing, when)
        elif listing.prices(when, {name: value}) == listing.prices(when, {}):
            if name != "inference_geo" and value not in _DEARER:
                return None  # It may be a discount, so the list price is not even a lower bound.
            lacks_surcharge = True
    prices = listing.prices(when, context)
    key = (repr(prices), lacks_surcharge)
    if key not in _tariffs:
        tiered = (getattr(each, "tiers", ()) for each in vars(prices).values())
        starts = sorted({tier.start for tiers in tiered for tier in tiers})
        _tariffs[key] = Tariff(
            starts,
            [_rates(prices, start + 1) for start in (0, *starts)],
            lacks_surcharge,
            lacks_search=prices.web_searches_kcount is None,
            lacks_hour_write=bool(prices.cache_write_mtok) and prices.cache_write_1h_mtok is None,
        )
    return _tariffs[key]


def _costs_more_in_a_region(listing: PriceListing, when: datetime) -> bool:
    """Where the table lists Bedrock, a model's plain name has the price of the regions."""
    regional = listing_of(listing.name, "aws") or listing
    return _input_rate(regional, when) > _input_rate(listing, when)


def _input_rate(listing: PriceListing, when: datetime) -> float:
    return _rates(listing.prices(when, {}), 1).plain


def _rates(prices: Any, size: int) -> _Rates:
    """Return those for a request with this much input."""
    from genai_prices import Usage

    def cost(input_tokens: int = size, **usage: int) -> Any:
        with warnings.catch_warnings(action="ignore"):  # Of counts that a model has no price for.
            return prices.calc_price(Usage(input_tokens=input_tokens, **usage))["total_price"]

    fee, plain = cost(0), cost()
    rates = (
        fee,
        (plain - fee) / size,
        (cost(cache_read_tokens=size) - fee) / size,
        (cost(cache_write_tokens=size) - fee) / size,
        (cost(cache_write_tokens=size, cache_write_1h_tokens=size) - fee) / size,
        cost(output_tokens=1) - plain,
        cost(web_searches=1) - plain,
    )
    return _Rates(*map(float, rates))
