"""Prices requests by the table that comes with genai-prices. It is never updated.

The library is too slow to ask about each request. Between the moments at which a model's prices
change, and within a tier of size, a price is linear. So a few calculations give rates for all.
"""

import os
import re
import warnings
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time, timedelta
from functools import cache
from itertools import pairwise
from typing import Any

from msgspec import Struct

from runwire.agents.facts import Request, Terms
from runwire.agents.figures import COST, INPUT, TOKENS
from runwire.agents.moments import EARLIEST
from runwire.agents.usage.own_prices import OwnPrices, OwnRates, read_prices
from runwire.errors import StreamWarning
from runwire.text.escaping import printable
from runwire.text.wording import listed, shorten

_ORDINARY = ("", "standard", "default", "auto", "on_demand", "global", "not_available")
"""The speeds, tiers of service and regions that have the list price."""
_DEARER = ("fast", "ultrafast", "priority")
_ON_BEDROCK = r"(^|[/.])[a-z]+\.[a-z]"
"""Its names have the maker before a dot, as in `us.anthropic.claude-opus-5`."""
_LOCAL_PROVIDERS = ("ollama", "lmstudio")
_ON_OLLAMA = r"^[^/]*:(latest|(\d+x)?[\d.]+[bB]\b)"
"""Its names have a tag, as in `deepseek-r1:8b`. The table would take that for the maker's API."""
_ROUTES = r"^(litellm_proxy/|models/)+|(?<=/)responses/"
"""Parts of a name that say how a model is called, and not who serves it."""


class Prices:
    """Gives the rows of one job their costs."""

    def __init__(
        self,
        own: OwnPrices | None = None,
        default_model: str | None = None,
        *,
        are_wanted: bool = True,
    ) -> None:
        self._own = own or OwnPrices()
        self._priced_as = cache(self._own.priced_as)
        self.default_model = default_model
        """The model of a stream that names none."""
        self.are_users = bool(own or default_model)
        """Whether the user has given any, which can replace a cost."""
        self._lists_missing = are_wanted and not self.are_users
        """Whether a missing cost simply gets the list price."""
        self._latest = _Stretch("", None, EARLIEST, EARLIEST, None)
        """Most requests have the tariff of the one before."""
        self._has_unpriced = False

    def price(self, requests: list[Request]) -> None:
        """Fill in the missing costs of one leg, and those for which the user has rates."""
        if self.are_users:
            if any(map(self._is_in_shared_cost, requests)):
                _drop_shared_cost(requests)
            for request in requests:
                self._price_as_asked(request)
        for request in requests:
            if request.cost is None and request.model:
                if request.pricing == "list" and self._lists_missing:
                    self._price_by_list(request, request.model)
                if request.pricing == "unlisted":
                    self._has_unpriced = True

    def _is_users(self, model: str | None) -> bool:
        return bool(model and self._priced_as(model))

    def _is_in_shared_cost(self, row: Request) -> bool:
        return row.cost is None and row.pricing == "included" and self._is_users(row.model)

    def _price_as_asked(self, request: Request) -> None:
        if not request.is_total:
            request.model = request.model or self.default_model
        name = request.model
        is_missing = request.cost is None and request.pricing != "included"
        if not (name and request.stated and (is_missing or self._is_users(name))):
            return
        model = self._priced_as(name) or name
        if rates := self._own.models.get(model):
            _price(request, _own_tariff(rates, request.terms))
        else:
            request.cost = None
            self._price_by_list(request, model)

    def _price_by_list(self, request: Request, model: str) -> None:
        when, stretch = request.at or datetime.now(UTC), self._latest
        is_same = model == stretch.model and request.terms == stretch.terms
        if not (is_same and stretch.start <= when < stretch.end):
            stretch = self._latest = _stretch(model, request.terms, when)
        if stretch.tariff is None:
            request.pricing = "unlisted"
        else:
            _price(request, stretch.tariff)

    def warn(self, requests: Iterable[Request]) -> None:
        """Name the models that have no price, among some requests that it has been given."""
        if not self._has_unpriced:
            return
        unknown = {
            (self._priced_as(each.model) or each.model, each.terms)
            for each in requests
            if each.cost is None and each.pricing == "unlisted" and each.model
        }
        if names := sorted({_described(model, terms) for model, terms in unknown}):
            message = f"no price is known for {listed(names, 'and')}"
            warnings.warn(message, StreamWarning, stacklevel=3)


def prices_of(file: str | os.PathLike[str] | None, model: str | None) -> Prices:
    """Return those that the options `prices` and `model` ask for."""
    return Prices(None if file is None else read_prices(file), model)


def _drop_shared_cost(rows: list[Request]) -> None:
    """A cost that is stated only for several models cannot stand beside the user's for one."""
    for row in rows:
        if row.pricing == "included" and row.model is None:
            row.cost = None if row.input or row.output else 0.0
        if row.pricing == "included" and row.cost is None:
            row.pricing = "list"


def _price(request: Request, tariff: "_Tariff") -> None:
    # A sum of requests has no tiers.
    rates = tariff.rates[0 if request.is_total else bisect_left(tariff.starts, request.input)]
    plain = request.input - request.cached - request.cache_write
    brief = request.cache_write - request.cache_write_1h
    request.cost = (
        rates.request
        + rates.plain * (plain if plain > 0 else 0)
        + rates.cached * request.cached
        + rates.brief_write * (brief if brief > 0 else 0)
        + rates.hour_write * request.cache_write_1h
        + rates.output * (request.output + request.hidden_output)
        + rates.search * request.searches
    )
    if (
        tariff.lacks_surcharge
        or (tariff.lacks_search and request.searches)
        or (tariff.lacks_hour_write and request.cache_write_1h)
    ):
        request.lower_bound |= COST
    elif request.lower_bound:
        # A cost is too low if a count is, unless what that lacks is priced as `hidden_output`.
        lacks_count = request.lower_bound & (INPUT if request.hidden_output else TOKENS)
        request.lower_bound = request.lower_bound & ~COST | (COST if lacks_count else 0)


def _described(model: str, terms: Terms | None) -> str:
    name = printable(shorten(model, 80))
    is_listed = terms and _context(terms) and _listing(model, terms.provider)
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


def listed_provider(stated: str) -> str | None:
    """Return the table's name for a provider, which has the same prices as the stated one."""
    from genai_prices.data_snapshot import get_snapshot

    try:
        return get_snapshot().find_provider(None, stated, None).id
    except LookupError:
        return None


def _readings(model: str, stated_provider: str) -> Iterator[tuple[str, str | None]]:
    """Yield the names and providers under which the table may have a model, the likeliest first."""
    if stated_provider.lower() in _LOCAL_PROVIDERS or re.search(_ON_OLLAMA, model):
        return
    model = re.sub(_ROUTES, "", model)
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
    if named := re.fullmatch(r"([\w-]+):(.+)", model):  # As libraries write it: `openai:gpt-5`.
        yield named[2], named[1]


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
def _own_tariff(own: OwnRates, terms: Terms | None) -> _Tariff:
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
    return _Tariff(
        starts=[],
        rates=[rates],
        lacks_surcharge=bool(terms and (terms.speed in _DEARER or terms.service_tier in _DEARER)),
        lacks_search=own.web_searches_kcount is None,
        lacks_hour_write=own.cache_write_1h_mtok is None,
    )


class _Stretch(Struct):
    """A time within which a model's prices stay the same."""

    model: str
    terms: Terms | None
    start: datetime
    end: datetime
    tariff: _Tariff | None


def _stretch(model: str, terms: Terms | None, when: datetime) -> _Stretch:
    stretches = _day(model, terms, when.astimezone(UTC).date())
    return next(each for each in stretches if when < each.end)


@cache
def _day(model: str, terms: Terms | None, day: date) -> list[_Stretch]:
    stated = terms or Terms()
    listing, context = _listing(model, stated.provider), _context(stated)
    changes = listing.changes if listing else []
    edges = [datetime.combine(day, start, UTC) for start in (time.min, *changes)]
    return [
        _Stretch(model, terms, start, end, _tariff(listing, context, start) if listing else None)
        for start, end in pairwise([*edges, edges[0] + timedelta(days=1)])
    ]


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
