"""Keeps the rows of a session log packed, so that a year of logs is quick to load and to hold.

Most logs share no row with another, and most reports need only their sums. So a leg that comes from
a worker or the cache has an `Overview` in place of its rows:

    leg.overview.totals    3 requests came to 392 output tokens
    leg.requests           r1, r2, r3, decoded anew each time
    leg.unpack()           from now on it holds them, as any other leg does

Code that only reads rows need know nothing of this. Code that changes them calls `unpack` first.
"""

from operator import attrgetter
from sys import intern
from typing import Any

from msgspec import msgpack

from runwire.agents.facts import Request
from runwire.agents.reading.items import CallItem, NoticeItem
from runwire.agents.reading.ledger import Leg, Overview, Rows
from runwire.agents.reading.sums import Totals

_encode = msgpack.Encoder().encode
_cost_of, _counted_id_of, _model_of = map(attrgetter, ("cost", "counted_id", "model"))


def pack_rows(leg: Leg) -> None:
    """Pack a priced leg that is or will be a `PackedLeg`, unless settling needs its rows."""
    if not leg.has_ids or leg.is_empty:
        return
    if None in map(_cost_of, leg.requests) or any(map(_counted_id_of, leg.requests)):
        return
    totals = Totals()
    leg.add_to(totals)
    models = tuple(dict.fromkeys(map(_model_of, leg.requests)))
    leg.overview = Overview(totals, models, leg.id_checksums, *map(_encode, leg.tables))
    leg.requests, leg.calls, leg.notices = [], [], []


def _packed_table(name: str, type: Any) -> Any:
    """Return a property that stands before the field of that name."""
    field, decode = getattr(Rows, name), msgpack.Decoder(type).decode

    def rows(leg: Leg) -> Any:
        return decode(getattr(leg.overview, name)) if leg.overview else field.__get__(leg)

    return property(rows, field.__set__)


class PackedLeg(Leg):
    """Takes its rows from its `overview`, while it has one."""

    requests = _packed_table("requests", list[Request])
    calls = _packed_table("calls", list[CallItem])
    notices = _packed_table("notices", list[NoticeItem])

    def unpack(self) -> None:
        if not self.overview:
            return
        self.requests, self.calls, self.notices = self.tables
        self.overview = None
        for request in self.requests:  # These are held to the end, so they share their names.
            request.model = request.model and intern(request.model)
        for call in self.calls:
            call.tool = call.tool and intern(call.tool)
