"""Decides when a request gets its `runwire.usage`, and keeps the run's totals up to it.

A source can state one request several times, as its reply grows. An early state waits, as a later
one most often follows:

    Request r1, output 1, a snapshot     waits
    Request r1, output 40                request 1: 40 tokens, 40 in all
    Request r1, output 40                nothing new
    Request r2, output 2, a snapshot     waits
    ToolResult                           request 2: at least 2 tokens, at least 42 in all
"""

from collections.abc import Hashable, Iterator
from operator import attrgetter
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from runwire.agents.facts import Request
from runwire.agents.reading.ledger import Leg
from runwire.agents.reading.sums import Totals
from runwire.agents.usage.prices import Prices

_state = attrgetter("input", "cached", "output", "may_lack_output")


class _Reported(Struct, gc=False):
    number: int
    request: Request
    subagent: str | None


class RequestUsage:
    """Has the requests of one run. Each method yields the `request` members of new events."""

    def __init__(self, prices: Prices, owners: dict[tuple[str, str], "RequestUsage"]) -> None:
        """`owners` is shared by all runs: by catalog and id, the first that had each request."""
        self._prices, self._owners = prices, owners
        self.totals = Totals()
        """Up to the latest request that was yielded. A source's own total may replace them."""
        self._count = 0
        self._reported: dict[str, _Reported] = {}
        self.waiting: dict[tuple[Hashable, str | None], Request] = {}
        """By job and sub-agent, the latest request if that may still grow."""

    def take(self, request: Request, subagent: str | None, leg: Leg) -> Iterator[dict[str, Any]]:
        may_be_copy = leg.has_ids and request.is_id_unique
        if may_be_copy and self._owners.setdefault((leg.catalog, request.id), self) is not self:
            return
        if subagent:  # The reply that started it is not kept waiting for all of its work.
            yield from self.end_reply(request.agent, None)
        speaker = request.agent, subagent
        if (before := self.waiting.pop(speaker, None)) and before.id != request.id:
            yield from self._report(before, subagent)
        if request.may_lack_output:
            self.waiting[speaker] = request
        else:
            yield from self._report(request, subagent)

    def end_reply(self, job: Hashable, subagent: str | None) -> Iterator[dict[str, Any]]:
        if waiting := self.waiting.pop((job, subagent), None):
            yield from self._report(waiting, subagent)

    def end_replies(self) -> Iterator[dict[str, Any]]:
        for job, subagent in list(self.waiting):
            yield from self.end_reply(job, subagent)

    def forget_ids(self) -> None:
        """In a stream without lasting ids, those of the next leg can be the same."""
        self._reported.clear()

    def _report(self, request: Request, subagent: str | None) -> Iterator[dict[str, Any]]:
        known = self._reported.get(request.id)
        if known and not _is_later_state(request, known.request):
            return
        request = replace(request)  # The ledger's own row is priced as its run is settled.
        self._prices.price([request])
        if known:
            self._take_off(known.request)
            known.request = request
        else:
            self._count += 1
            known = self._reported[request.id] = _Reported(self._count, request, subagent)
        self.totals.add_requests([request])
        own = Totals()
        own.add_requests([request])
        yield {
            "number": known.number,
            "model": request.model,
            "subagent": known.subagent,
            **own.stated_figures(),
        }

    def _take_off(self, request: Request) -> None:
        self.totals.input_tokens -= request.input
        self.totals.cached_tokens -= request.cached
        self.totals.output_tokens -= request.output
        self.totals.cost_usd -= request.cost or 0


def _is_later_state(request: Request, known: Request) -> bool:
    return _state(request) != _state(known) and request.outdates(known)
