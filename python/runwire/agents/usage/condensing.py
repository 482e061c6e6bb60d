"""Makes a growing leg look short, so that to sum it up again costs the same each time.

Only the latest rows are still replaced or completed. Older ones are added up once, into a few rows
that come to the same figures. With a window of 2:

    requests   r1 100, r2 200, r3 300, r4 400    gives    a sum of 300, r3 300, r4 400
    calls      c1 open, c2 failed, c3, c4        gives    c1, c3, c4, and sums of 1 call, 1 failure

What a row gains after it has left the window shows only when the whole ledger is settled.
"""

from collections.abc import Hashable, Iterable

from msgspec.structs import replace

from runwire.agents.facts import Request
from runwire.agents.figures import FIGURES_BY_NAME, FigureSet
from runwire.agents.reading.items import CallItem, NoticeItem
from runwire.agents.reading.ledger import Leg
from runwire.agents.reading.sums import Totals
from runwire.agents.usage.prices import Prices

WINDOW = 64


def summed(requests: Iterable[Request]) -> list[Request]:
    """Add up priced requests into one row for each way in which they are marked."""
    sums: dict[Hashable, Request] = {}
    for each in requests:
        is_empty = not (each.input or each.output)
        marks = each.stated, each.lower_bound, each.pricing, each.cost is None, is_empty
        if (row := sums.get(marks)) is None:
            # As a total without a model, it is not priced again.
            sums[marks] = replace(each, model=None, is_total=True, at=None)
            continue
        row.input += each.input
        row.cached += each.cached
        row.output += each.output
        if row.cost is not None and each.cost is not None:
            row.cost += each.cost
    return list(sums.values())


class Condenser:
    """Follows one leg."""

    def __init__(self, leg: Leg, prices: Prices) -> None:
        self.leg, self._prices = leg, prices
        self._is_long = False
        self._requests = leg.requests
        self._request_sums: list[Request] = []
        self.models: set[str | None] = set()
        """Those of the requests that were added up."""
        self._counts = Totals()
        self._open_calls: list[CallItem] = []
        """Those that have left the window. A sub-agent's call can outlast many others."""
        self._requests_done = self._calls_done = self._notices_done = 0

    @property
    def lower_bound(self) -> FigureSet:
        """The figures that may be too low for the calls that were added up."""
        return self._counts.lower_bound

    def condensed(self) -> Leg:
        """Return the leg as it is now, with few rows."""
        leg = self.leg
        self._is_long |= len(leg.requests) + len(leg.calls) + len(leg.notices) > WINDOW
        if not self._is_long:
            self._prices.price(leg.requests)
            return leg
        requests, calls = self._few_requests(), self._few_calls()
        counts = self._counts
        counts.add_notices(self.leg.notices[self._notices_done :])
        self._notices_done = len(self.leg.notices)
        notices = [
            NoticeItem("", None, figure, counts.amount_of(figure))
            for figure in (FIGURES_BY_NAME.values() if counts.stated else ())
            if figure & counts.stated
        ]
        return replace(self.leg, requests=requests, calls=calls, notices=notices)

    def _few_requests(self) -> list[Request]:
        if self._requests is not self.leg.requests:  # A total has taken their place.
            self._requests, self._requests_done = self.leg.requests, 0
            self._request_sums, self.models = [], set()
        recent = self._requests[self._requests_done :]
        self._prices.price(recent)
        if old := recent[:-WINDOW]:
            self._request_sums = summed(self._request_sums + old)
            self.models.update(each.model for each in old)
            self._requests_done += len(old)
        return self._request_sums + recent[-WINDOW:]

    def _few_calls(self) -> list[CallItem]:
        recent = self.leg.calls[self._calls_done :]
        if old := recent[:-WINDOW]:
            self._calls_done += len(old)
            old = self._open_calls + old
            still_open = [call for call in old if not call.has_ended]
            self._counts.add_calls([call for call in old if call.has_ended] + still_open[:-WINDOW])
            self._open_calls = still_open[-WINDOW:]
        return self._open_calls + recent[-WINDOW:]
