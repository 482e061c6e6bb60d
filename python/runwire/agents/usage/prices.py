"""Prices requests by the table that comes with genai-prices. It is never updated."""

import warnings
from bisect import bisect_left
from datetime import UTC, date, datetime, time
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from runwire.agents.facts import Request
from runwire.agents.reading.ledger import RequestItem
from runwire.agents.usage.own_prices import OwnPrices
from runwire.errors import StreamWarning
from runwire.text.escaping import printable
from runwire.text.wording import listed, shorten

_PROBE = 1000
_HOSTS = {"anthropic.claude": "aws", "@20": "google"}
"""Clouds that sell a model under an id of their own, by a part of such ids."""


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
        self._are_wanted = are_wanted
        self._unknown: set[str] = set()

    def prepare(self) -> None:
        """Load the table now, as there is time to spare."""
        if self._are_wanted:
            import_module("genai_prices.data")

    def has_own_rates(self, model: str | None) -> bool:
        """Such rates replace the cost that a producer states."""
        own = self._own
        return bool(own.models and model and own.aliases.get(model, model) in own.models)

    def of(
        self, request: Request | RequestItem, when: datetime | None, *, has_tiers: bool = True
    ) -> float | None:
        """Return US dollars, or None for an unknown model. A sum of requests has no tiers."""
        if not (self._are_wanted and request.model):
            return None
        if alias := self._own.aliases.get(request.model):
            request = replace(request, model=alias)
        assert request.model
        if own := self._own.models.get(request.model):
            return own.cost(request.input, request.cached, request.cache_write, request.output)
        day = (when.astimezone(UTC) if when else datetime.now(UTC)).date()
        if (tariff := _tariff(request.model, day)) is None:
            self._unknown.add(request.model)
            return None
        starts, since = tariff
        tier = bisect_left(starts, request.input) if has_tiers else 0
        rates = _rates(request.model, since, starts[tier - 1] + 1 if tier else _PROBE)
        plain = request.input - request.cached - request.cache_write
        brief = request.cache_write - request.cache_write_1h
        return (
            rates.plain * (plain if plain > 0 else 0)
            + rates.cached * request.cached
            + rates.brief_write * (brief if brief > 0 else 0)
            + rates.hour_write * request.cache_write_1h
            + rates.output * request.output
            + rates.search * request.searches
        )

    def warn(self) -> None:
        if self._unknown:
            names = listed((printable(shorten(name, 80)) for name in sorted(self._unknown)), "and")
            warnings.warn(f"no price is known for {names}", StreamWarning, stacklevel=3)


def _calculation(model: str, day: date, **usage: int) -> Any:
    import genai_prices  # It takes longer to import than most summaries take.

    host = next((name for mark, name in _HOSTS.items() if mark in model), None)
    noon = datetime.combine(day, time(12), UTC)
    with warnings.catch_warnings(action="ignore"):  # Of counts that a model has no price for.
        return genai_prices.calc_price(
            genai_prices.Usage(**usage), model, provider_id=host, genai_request_timestamp=noon
        )


class _Tariff(NamedTuple):
    """A model's prices over the days on which they did not change."""

    starts: list[int]
    """The input sizes above which another price holds."""
    since: date
    """The first day that was asked about, of those with these prices."""


_tariffs: dict[tuple[str, str], _Tariff] = {}


@cache
def _tariff(model: str, day: date) -> _Tariff | None:
    try:
        prices = vars(_calculation(model, day, input_tokens=_PROBE).model_price)
    except LookupError:
        return None
    tiered = (getattr(each, "tiers", ()) for each in prices.values())
    starts = sorted({tier.start for tiers in tiered for tier in tiers})
    return _tariffs.setdefault((model, repr(prices)), _Tariff(starts, day))


class _Rates(Struct):
    """In US dollars, for one token or search."""

    plain: float
    cached: float
    brief_write: float
    hour_write: float
    output: float
    search: float


@cache
def _rates(model: str, day: date, size: int) -> _Rates:
    """Within a tier a price is linear, so a few calculations serve every request."""

    def cost(**usage: int) -> Any:
        return _calculation(model, day, input_tokens=size, **usage).total_price

    plain = cost()
    rates = (
        plain / size,
        cost(cache_read_tokens=size) / size,
        cost(cache_write_tokens=size) / size,
        cost(cache_write_tokens=size, cache_write_1h_tokens=size) / size,
        (cost(output_tokens=_PROBE) - plain) / _PROBE,
        cost(web_searches=1) - plain,
    )
    return _Rates(*map(float, rates))
