"""Reads the times that events state. What is no RFC 3339 time counts as none."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from msgspec import Meta, Struct, ValidationError, convert

from runwire.agents.figures import count
from runwire.bindings.codec import Timestamp
from runwire.documents.validators import is_time

EARLIEST = datetime.min.replace(tzinfo=UTC)
"""Stands for a missing time, so that it sorts first."""
JITTER = timedelta(seconds=1)
"""Events that are written together can be out of order by this much."""
# The years 0, 1 and 9999 are valid in RFC 3339, but Python cannot put them in every zone.
_FIRST, _TOO_LATE = datetime(2, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)
_EPOCH = datetime.fromtimestamp(0, UTC)
_MILLISECOND = timedelta(milliseconds=1)
_LAST_MILLISECOND = 2e14

_Zoned = Annotated[datetime, Meta(tz=True)]


class _Times(Struct, array_like=True):
    """msgspec works out how to convert a struct once, and a bare list on every call."""

    each: list[_Zoned | None]


class Moments(Struct, gc=False):
    """The times of some events."""

    each: list[datetime | None]
    stated: list[datetime]
    """The same, without the events that have none."""
    in_order: list[datetime]
    """They nearly are in order already, so to sort them beats `min` and `max`."""

    @classmethod
    def of(cls, each: list[datetime | None]) -> "Moments":
        stated = list(filter(None, each))
        return cls(each, stated, sorted(stated))

    def part(self, start: int, end: int) -> "Moments":
        return self if end - start == len(self.each) else Moments.of(self.each[start:end])


def moment_of(time: object) -> datetime | None:
    if not isinstance(time, str):
        return None
    moment: datetime | None = None
    try:
        moment = convert(time, _Zoned)
    except ValidationError:
        if is_time(time):  # A leap second.
            with suppress(ValueError):
                moment = Timestamp(time).datetime
    return moment if moment and _FIRST <= moment < _TOO_LATE else None


def moments_of(times: list[Any]) -> Moments:
    """Read many at once."""
    try:
        moments = Moments.of(convert([times], _Times).each)
        if not moments.stated or _FIRST <= moments.in_order[0] <= moments.in_order[-1] < _TOO_LATE:
            return moments
    except ValidationError:
        pass
    return Moments.of(list(map(moment_of, times)))


def from_milliseconds(value: object) -> datetime | None:
    """Read a Unix time."""
    since = count(value)
    if since is None or since > _LAST_MILLISECOND:
        return None
    return _EPOCH + int(since) * _MILLISECOND


def as_text(moment: datetime | None) -> str | None:
    """Write a time in RFC 3339, in UTC."""
    return str(Timestamp.of(moment)) if moment else None


def milliseconds_as_text(value: object) -> str | None:
    """Write a Unix time in RFC 3339."""
    moment = from_milliseconds(value)
    return f"{moment.isoformat(timespec='milliseconds')[:-6]}Z" if moment else None


def from_unix_time(value: object) -> datetime | None:
    """Read seconds, milliseconds, microseconds or nanoseconds: whichever gives a year to 5138."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < 1e20:
        return None
    per_second = next(unit for unit in (1, 10**3, 10**6, 10**9) if value < unit * 10**11)
    return _EPOCH + timedelta(seconds=value / per_second)


def unix_time_as_text(value: object) -> str | None:
    return as_text(from_unix_time(value))


def milliseconds_between(start: datetime, end: datetime) -> int:
    """Clocks can go back, and nothing takes less than no time."""
    return max(0, round((end - start).total_seconds() * 1000))
