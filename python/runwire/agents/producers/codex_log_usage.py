"""Reads the requests in a Codex rollout, which can state each one twice.

    token_usage_record   resp_1, 1,107 tokens     a request
    token_count          1,107, total 1,107       the same again, so nothing
    token_count          2,114, total 3,221       a request, as older versions write no record
    token_count          2,114, total 3,221       the total has not moved, so nothing

That is two requests, of 3,221 tokens in all.
"""

from typing import TypeAlias

from runwire.agents.facts import CountedId, Request, Terms
from runwire.agents.figures import USAGE
from runwire.agents.ids import looks_random
from runwire.agents.producers.base import lacks_counts, member, text, whole
from runwire.agents.producers.codex_log_events import CodexLogPayload

_Counts: TypeAlias = tuple[int, int, int]
"""Input, cached and output tokens."""


class CodexLogUsage:
    """Has what the next request of one file will be booked under."""

    def __init__(self) -> None:
        self.model: str | None = None
        self.terms = Terms()
        self.turn_id: str | None = None
        self.searches = 0
        """Those since the last request. They are paid for with the next."""
        self.has_records = False
        self._uncounted: int | None = None
        """The input of the latest record, while its `token_count` has yet to come."""
        self._total: _Counts = (0, 0, 0)
        self._restarts = 0

    @property
    def counter(self) -> int:
        """The input in the running total."""
        return self._total[0] + (self._uncounted or 0)

    def set_terms(self, provider: object, service_tier: object) -> None:
        self.terms = Terms(text(provider) or self.terms.provider, service_tier=text(service_tier))

    def recorded(self, record: CodexLogPayload) -> Request:
        """A gateway can give every response one id, but each has more input than the last."""
        stated, counts = text(record.response_id), _counts(record.usage)
        self.has_records, self._uncounted = True, counts[0]
        is_unique = looks_random(stated)
        id = f"{stated} {counts[0]} {'' if is_unique else self.turn_id}"
        request = self._request(id, text(record.model), counts, record.usage)
        request.stated_id, request.is_id_unique = stated, is_unique
        return request

    def counted(self, info: object, thread: str | None) -> Request | None:
        """A legacy fork replays these, so a request goes by its counts and the total after."""
        usage = member(info, "last_token_usage")
        total, last = _counts(member(info, "total_token_usage")), _counts(usage)
        if total == self._total or not any(last):
            return None
        if total < self._total:
            self._restarts += 1
        self._total = total
        if self._uncounted is not None:
            self._uncounted = None
            return None
        counted = CountedId(self.turn_id, f"{self._restarts} {total} {last}")
        request = self._request(f"{thread} {counted.turn} {counted.counts}", None, last, usage)
        request.counted_id, request.is_id_unique = counted, False
        return request

    def _request(self, id: str, model: str | None, counts: _Counts, usage: object) -> Request:
        searches, self.searches = self.searches, 0
        return Request(
            id,
            model or self.model,
            *counts,
            cache_write=whole(member(usage, "cache_write_input_tokens")),
            searches=searches,
            lower_bound=USAGE if lacks_counts(usage, "input_tokens", "output_tokens") else 0,
            terms=self.terms,
        )


def _counts(usage: object) -> _Counts:
    if not isinstance(usage, dict):
        return 0, 0, 0
    get = usage.get
    return (
        whole(get("input_tokens")),
        whole(get("cached_input_tokens")),
        whole(get("output_tokens")),
    )
