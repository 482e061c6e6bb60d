"""Gives the totals of a stream's run as it grows, in the same time however many legs it has.

It takes legs as they come. Only `settle` sees whether they are copies, or out of order.
"""

from typing import NamedTuple, Self

from msgspec import Struct
from msgspec.structs import replace

from runwire.agents.facts import Request
from runwire.agents.reading.ledger import Leg
from runwire.agents.reading.sums import Totals
from runwire.agents.usage.condensing import summed
from runwire.agents.usage.meter import Meter, has_tokens
from runwire.agents.usage.prices import Prices
from runwire.agents.usage.stream_accounts import Elsewhere, LegShare, share_of


class _UsageUpTo(NamedTuple):
    """The requests up to the end of a leg, added up. A later leg can replace the latest ones.

    It is a tuple, as Python frees a long chain of those without running out of stack.
    """

    sums: list[Request]
    before: "_UsageUpTo | None"


_NO_USAGE = _UsageUpTo([], None)


class RunningUsage(Struct, gc=False):
    """Has the legs that are over, and is asked about the one that goes on."""

    _prices: Prices
    _elsewhere: Elsewhere
    _meter: Meter
    _usage: _UsageUpTo
    _rest: Totals
    """All but the requests."""

    @classmethod
    def begin(cls, prices: Prices, elsewhere: Elsewhere, models: tuple[str, ...]) -> Self:
        """`models` are those that legs are taken to use, until one names its own."""
        return cls(prices, elsewhere, Meter(elsewhere.readings, models), _NO_USAGE, Totals())

    def add(self, leg: Leg) -> LegShare:
        share = share_of(leg, self._meter, self._elsewhere, self._prices)
        kept = self._usage
        for _ in range(share.replaces):
            kept = kept.before or kept
        self._usage = _UsageUpTo(summed(kept.sums + share.rows.requests), kept)
        rest = self._rest
        if share.rows.calls:
            rest.add_calls(share.rows.calls)
        if share.rows.notices:
            rest.add_notices(share.rows.notices)
        rest.stated |= share.stated
        rest.lower_bound |= share.lower_bound
        rest.estimated |= share.estimated
        return share

    def branch(self) -> Self:
        """Return a copy, to which legs can be added that may yet change."""
        return replace(self, _meter=replace(self._meter), _rest=replace(self._rest))

    def totals(self) -> Totals:
        totals = replace(self._rest)
        totals.add_requests(self._usage.sums)
        return totals

    def totals_with(self, leg: Leg) -> Totals:
        (branch := self.branch()).add(leg)
        return branch.totals()

    def grows_with(self, leg: Leg) -> bool:
        return has_tokens(replace(self._meter).add(leg, self._elsewhere.had_reading).requests)
