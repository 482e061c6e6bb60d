"""Prices requests by a user's own rates, or by the table of genai-prices. That is never updated."""

import os
import warnings
from bisect import bisect_left
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache

from runwire.agents.facts import Request, Terms
from runwire.agents.figures import COST, INPUT, TOKENS
from runwire.agents.moments import EARLIEST
from runwire.agents.usage.own_prices import OwnPrices, read_prices
from runwire.agents.usage.price_table import listing_of
from runwire.agents.usage.tariffs import Tariff, TariffSlot, context_of, own_tariff, slot_at
from runwire.errors import StreamWarning
from runwire.text.escaping import printable
from runwire.text.wording import listed, shorten


class Prices:
    """Gives the rows of one job their costs."""

    def __init__(
        self,
        own: OwnPrices | None = None,
        default_model: str | None = None,
        *,
        are_wanted: bool = True,
    ) -> None:
        stated = own or OwnPrices()
        self._priced_as, self._rates_of = cache(stated.priced_as), cache(stated.rates_of)
        self.default_model = default_model
        """The model of a stream that names none."""
        self.are_users = bool(own or default_model)
        """Whether the user has given any, which can replace a cost."""
        self._lists_missing = are_wanted and not self.are_users
        """Whether a missing cost simply gets the list price."""
        self._latest = TariffSlot("", None, EARLIEST, EARLIEST, None)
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
        if rates := self._rates_of(model):
            _price(request, own_tariff(rates, request.terms))
        else:
            request.cost = None
            self._price_by_list(request, model)

    def _price_by_list(self, request: Request, model: str) -> None:
        when, slot = request.at or datetime.now(UTC), self._latest
        is_same = model == slot.model and request.terms == slot.terms
        if not (is_same and slot.start <= when < slot.end):
            slot = self._latest = slot_at(model, request.terms, when)
        if slot.tariff is None:
            request.pricing = "unlisted"
        else:
            _price(request, slot.tariff)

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


def _price(request: Request, tariff: Tariff) -> None:
    tier = bisect_left(tariff.starts, request.input)
    rates = tariff.rates[0 if request.is_total else tier]  # A sum does not show how large each was.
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
        or (tier and request.is_total)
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
    is_listed = terms and context_of(terms) and listing_of(model, terms.provider)
    return f"{name} at its speed or tier of service" if is_listed else name
