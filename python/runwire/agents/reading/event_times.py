"""Finds the time that each event itself states, whatever its kind, without interpreting it."""

from typing import Any

from msgspec import UNSET

from runwire.agents.moments import milliseconds_as_text
from runwire.agents.producers import COMMON, known_producer, producer_of
from runwire.catalog import Catalog
from runwire.input.headers import HeaderLayout


class EventTimes:
    """Adds to one format's headers the places where it keeps a time outside its envelope."""

    def __init__(self, catalog: Catalog, layout: HeaderLayout) -> None:
        producer = known_producer(catalog)
        fields = producer.TIME_FIELDS if producer else ()
        self._declared = producer() if producer and catalog.facts else None
        is_common = producer is producer_of(COMMON)
        self._columns = list(map(layout.column, fields))
        self._sources = layout.column(("payload", "time_source")) if is_common else None

    def of(self, headers: list[Any], stamped: list[Any]) -> list[Any]:
        """Return a time or None for each header, given those of their envelopes."""
        times = self._declared.times_of(headers, stamped) if self._declared else stamped
        for column in self._columns:
            times = [
                time or (milliseconds_as_text(own) if type(own) in (int, float) else own or None)
                for time, own in zip(times, column(headers), strict=True)
            ]
        if self._sources:  # `convert` made these times up, as its envelope needs one.
            pairs = zip(times, self._sources(headers), strict=True)
            times = [time if source in (None, UNSET) else None for time, source in pairs]
        return times
