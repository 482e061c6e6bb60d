"""Prices requests by the table that comes with genai-prices. It is never updated.

The library is too slow to ask about each request. Between the moments at which a model's prices
change, and within a tier of size, a price is linear. So a few calculations give rates for all.
"""

import re
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from functools import cache
from importlib import import_module
from typing import Any

from msgspec import Struct

from runwire.agents.facts import Request, Terms
from runwire.agents.reading.ledger import RequestItem
from runwire.agents.usage.own_prices import OwnPrices
from runwire.errors import StreamWarning
from runwire.text.escaping import printable
from runwire.text.wording import listed, shorten

_ORDINARY = ("", "standard", "default", "auto", "on_demand", "global", "not_available")
"""The speeds, tiers of service and regions that have the list price."""
_DEARER = ("fast", "ultrafast", "priority")
_ON_BEDROCK = r"(^|[/.])[a-z]+\.[a-z]"
"""Its names have the maker before a dot, as in `us.anthropic.claude-opus-5`."""


class Prices:
    """Prices the requests of one job, and keeps the models that have no price."""

    def __init__(
        self,
        own: OwnPrices | None = None,
        default_model: str | None = None,
        *,
        are_wanted: bool = True,
    ) -> None:
        self._own = own or OwnPrices()
        self.default_model = default_model
        """The model of a stream that names none."""
        self.are_users = bool(own or default_model)
        """Whether the user has given rates or a model."""
        self._are_wanted, self.is_prepared = are_wanted, False
        self._unknown: set[tuple[str, Terms | None]] = set()

    def prepare(self) -> None:
        """Load the table now, as there is time to spare."""
        self.is_prepared = True
        if self._are_wanted:
            import_module("genai_prices.data")

    def overrides(self, model: str | None) -> bool:
        """Tell whether the user has rates or an alias for a model. Those replace a stated cost."""
        return model in self._own.models or model in self._own.aliases

    def of(
        self, request: Request | RequestItem, when: datetime | None, *, has_tiers: bool = True
    ) -> float | None:
        """Return US dollars, or None if there is no price. A sum of requests has no tiers."""
        return self.quote(request, when, has_tiers=has_tiers)[0]

    def quote(
        self, request: Request | RequestItem, when: datetime | None, *, has_tiers: bool = True
    ) -> tuple[float | None, bool]:
        """Return the same, and whether it leaves out something that the table has no price for."""
        if not (self._are_wanted and request.model):
            return None, False
        model = self._own.aliases.get(request.model, request.model)
        if own := self._own.models.get(model):
            return own.cost(
                request.input, request.cached, request.cache_write, request.output
            ), False
        when = when.astimezone(UTC) if when else datetime.now(UTC)
        changes, tariffs = _day(model, request.terms, when.date())
        tariff = tariffs[bisect_right(changes, when.time()) if changes else 0]
        if tariff is None:
            self._unknown.add((model, request.terms))
            return None, False
        rates = tariff.rates[bisect_left(tariff.starts, request.input) if has_tiers else 0]
        plain = request.input - request.cached - request.cache_write
        brief = request.cache_write - request.cache_write_1h
        cost = (
            rates.request
            + rates.plain * (plain if plain > 0 else 0)
            + rates.cached * request.cached
            + rates.brief_write * (brief if brief > 0 else 0)
            + rates.hour_write * request.cache_write_1h
            + rates.output * request.output
            + rates.search * request.searches
        )
        return cost, (
            tariff.lacks_surcharge
            or (tariff.lacks_search and request.searches > 0)
            or (tariff.lacks_hour_write and request.cache_write_1h > 0)
        )

    def warn(self) -> None:
        if self._unknown:
            unknown = sorted({_described(model, terms) for model, terms in self._unknown})
            warnings.warn(
                f"no price is known for {listed(unknown, 'and')}", StreamWarning, stacklevel=3
            )


def _described(model: str, terms: Terms | None) -> str:
    name = printable(shorten(model, 80))
    is_listed = _listing(model, terms.provider if terms else "") is not None
    return f"{name} at its speed or tier of service" if is_listed else name


class _Listing(Struct):
    """Where the table has a model."""

    name: str
    provider: str
    changes: list[time]
    """The times of day, in UTC, at which its prices change."""

    def prices(self, when: datetime, context: dict[str, str]) -> Any:
        return _look_up(self.name, self.provider, when, context).model_price


def _look_up(
    model: str,
    provider: str | None,
    when: datetime | None = None,
    context: dict[str, str] | None = None,
) -> Any:
    import genai_prices  # It takes longer to import than most summaries take.

    return genai_prices.calc_price(
        genai_prices.Usage(),
        model,
        provider_id=provider,
        genai_request_timestamp=when,
        price_context=context,
    )


@cache
def _listing(model: str, stated_provider: str) -> _Listing | None:
    for name, provider in _readings(model, stated_provider):
        try:
            found = _look_up(name, provider)
        except LookupError:
            continue
        return _Listing(name, found.provider.id, _changes(found.model))
    return None


def _readings(model: str, stated_provider: str) -> Iterator[tuple[str, str | None]]:
    """Yield the names and providers under which the table may have a model, the likeliest first."""
    prefix, _, rest = model.partition("/")
    last = model.rpartition("/")[2]
    if stated_provider:
        yield model, stated_provider
    if rest:
        yield model, "openrouter"
        yield rest, prefix  # As gateways write it: `bedrock/...`, `openrouter/openai/...`.
    if re.search(_ON_BEDROCK, model):
        yield last, "aws"
    if "@20" in model or "publishers/" in model:
        yield last, "google"
    yield model, None


def _changes(model: Any) -> list[time]:
    dated = model.prices if isinstance(model.prices, list) else []
    moments = set()
    for each in [*dated, *(model.price_variants or ())]:
        if hasattr(each.constraint, "start_time"):
            for edge in (each.constraint.start_time, each.constraint.end_time):
                moment = datetime.combine(date(2000, 1, 1), edge, edge.tzinfo or UTC)
                moments.add(moment.astimezone(UTC).time())
    return sorted(moments)


class _Rates(Struct):
    """In US dollars, for one request, token or search."""

    request: float
    plain: float
    cached: float
    brief_write: float
    hour_write: float
    output: float
    search: float


class _Tariff(Struct):
    """One set of a model's prices, and what the table leaves out of it."""

    starts: list[int]
    """The input sizes above which the next rates hold."""
    rates: list[_Rates]
    lacks_surcharge: bool
    lacks_search: bool
    lacks_hour_write: bool


@cache
def _day(model: str, terms: Terms | None, day: date) -> tuple[list[time], list[_Tariff | None]]:
    """Return the times at which prices change, and the tariffs before, between and after them."""
    terms = terms or Terms()
    if (listing := _listing(model, terms.provider)) is None:
        return [], [None]
    moments = (datetime.combine(day, start, UTC) for start in (time.min, *listing.changes))
    return listing.changes, [_tariff(listing, _context(terms), moment) for moment in moments]


def _context(terms: Terms) -> dict[str, str]:
    """Return what is out of the ordinary, in the table's words."""
    stated = {
        "speed": terms.speed,
        "processing" if terms.service_tier == "batch" else "service_tier": terms.service_tier,
        "inference_geo": terms.inference_geo,
    }
    return {name: value for name, value in stated.items() if value not in _ORDINARY}


_tariffs: dict[tuple[str, bool], _Tariff] = {}
"""By their prices, which most days share."""


def _tariff(listing: _Listing, context: dict[str, str], when: datetime) -> _Tariff | None:
    lacks_surcharge = False
    for name, value in context.items():
        if listing.prices(when, {name: value}) == listing.prices(when, {}):
            if name != "inference_geo" and value not in _DEARER:
                return None  # It may be a discount, so the list price is not even a lower bound.
            lacks_surcharge = True
    prices = listing.prices(when, context)
    key = (repr(prices), lacks_surcharge)
    if key not in _tariffs:
        tiered = (getattr(each, "tiers", ()) for each in vars(prices).values())
        starts = sorted({tier.start for tiers in tiered for tier in tiers})
        _tariffs[key] = _Tariff(
            starts,
            [_rates(prices, start + 1) for start in (0, *starts)],
            lacks_surcharge,
            lacks_search=prices.web_searches_kcount is None,
            lacks_hour_write=bool(prices.cache_write_mtok) and prices.cache_write_1h_mtok is None,
        )
    return _tariffs[key]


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
