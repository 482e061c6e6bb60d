"""Reads the times that events state. What is no RFC 3339 time counts as none."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from runwire.bindings.codec import Timestamp
from runwire.documents.validators import are_times, is_time

# The years 0, 1 and 9999 are valid in RFC 3339, but Python cannot put them in every zone.
_FIRST, _TOO_LATE = "0002", "9999"

EARLIEST = datetime.min.replace(tzinfo=UTC)
"""Stands for a missing time, so that it sorts first."""


def moment_of(time: object) -> datetime | None:
    if not (isinstance(time, str) and _FIRST <= time < _TOO_LATE and is_time(time)):
        return None
    try:
        return datetime.fromisoformat(time)
    except ValueError:  # A leap second, or lower case.
        return Timestamp(time).datetime


def moments_among(times: Iterable[Any]) -> list[datetime]:
    """Read many at once, and leave out those that are none."""
    stated = list(filter(None, times))
    with suppress(ValueError):
        if are_times(stated) and min(stated) >= _FIRST and max(stated) < _TOO_LATE:
            return list(map(datetime.fromisoformat, stated))
    return list(filter(None, map(moment_of, stated)))


def milliseconds_between(start: datetime, end: datetime) -> int:
    """Clocks can go back, and nothing takes less than no time."""
    return max(0, round((end - start).total_seconds() * 1000))
