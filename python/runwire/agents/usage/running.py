"""Gives the usage of a stream's run as it grows, in the same time however many legs it has.

It takes legs as they come. Only `settle` sees whether they are copies, or out of order.
"""

from copy import copy

from runwire.agents.figures import DURATION
from runwire.agents.reading.ledger import Leg
from runwire.agents.usage.meter import Meter
from runwire.agents.usage.prices import Prices
from runwire.agents.usage.stream_accounts import duration_of, lost_figures
from runwire.agents.usage.sums import Totals


class RunningUsage:
    """Has the legs that are over, and is asked about the one that goes on."""

    def __init__(self, prices: Prices) -> None:
        self._prices = prices
        self._meter = Meter({}, ())
        self._sums = [Totals()]
        """Before the first leg, and after each whose requests no later one has replaced."""

    def add(self, leg: Leg) -> None:
        totals, replaces = self._with(leg, self._meter)
        self._sums[len(self._sums) - replaces :] = [totals]

    def totals_with(self, leg: Leg) -> Totals:
        return self._with(leg, copy(self._meter))[0]

    def grows_with(self, leg: Leg) -> bool:
        return copy(self._meter).add(leg).has_tokens

    def _with(self, leg: Leg, meter: Meter) -> tuple[Totals, int]:
        metered, latest = meter.add(leg), self._sums[-1]
        self._prices.price(metered.requests)
        totals = copy(self._sums[-1 - metered.replaces])
        totals.add_requests(metered.requests)
        totals.stated |= metered.stated | (latest.stated & DURATION)
        totals.lower_bound |= latest.lower_bound | metered.lower_bound | lost_figures(leg)
        totals.estimated |= latest.estimated | metered.estimated
        totals.duration_ms = latest.duration_ms
        if (duration := duration_of(leg)) is not None:
            totals.add_amount(DURATION, duration)
        return totals, metered.replaces
