"""The stretch of time that a report covers, and the zone whose days it goes by."""

import re
from collections.abc import Collection
from datetime import date, datetime, time, timedelta, tzinfo

from runwire.errors import RunwireError

When = date | str | None
UNITS = ("day", "week", "month")


class Period:
    """The time from `since` to `until`, either of which may be open."""

    def __init__(
        self,
        since: When = None,
        until: When = None,
        timezone: tzinfo | str | None = None,
        *,
        units: Collection[str] = (),
    ) -> None:
        """A day as `until` is included. Without a zone, times are local.

        `units` are those of `UNITS` that the report tells apart.
        """
        self._units = units
        self._zone = _zone(timezone) if isinstance(timezone, str) else timezone
        self._start = self._moment("since", since, timedelta())
        self._end = self._moment("until", until, timedelta(days=1, microseconds=-1))
        if self._start and self._end and self._start > self._end:
            raise RunwireError("since is after until")
        self.has_bounds = bool(self._start or self._end)

    def __contains__(self, moment: datetime | None) -> bool:
        """What has no time is only in a period without bounds."""
        if moment is None:
            return not self.has_bounds
        return (self._start or moment) <= moment <= (self._end or moment)

    def overlaps(self, start: datetime | None, end: datetime | None) -> bool:
        if not (start and end):
            return not self.has_bounds
        return (self._start or end) <= end and start <= (self._end or start)

    def cuts(self, moments: Collection[datetime | None]) -> bool:
        """Tell whether some moments are not all in it, or not all on one date of the report."""
        units = self._units
        if units and len({moment and self.dates_of(moment, units) for moment in moments}) > 1:
            return True
        return not all(moment in self for moment in moments)

    def dates_of(self, moment: datetime, units: Collection[str]) -> tuple[str, ...]:
        """Name its day, week or month."""
        day = moment.astimezone(self._zone).date()
        return tuple(_name(unit, day) for unit in units)

    def _moment(self, name: str, given: When, into_day: timedelta) -> datetime | None:
        if given is None:
            return None
        try:
            if isinstance(given, str):
                is_day = re.fullmatch(r"[0-9]{4}-?[0-9]{2}-?[0-9]{2}", given)
                given = (date if is_day else datetime).fromisoformat(given)
            if not isinstance(given, datetime):
                given = datetime.combine(given, time()) + into_day
            if given.tzinfo:
                return given
            return given.replace(tzinfo=self._zone).astimezone(self._zone)
        except (ValueError, OverflowError):
            example = "2026-03-14 or 2026-03-14T09:30"
            raise RunwireError(f"{name}: expected a date or a time, such as {example}") from None


def _name(unit: str, day: date) -> str:
    """A week goes by its Monday."""
    if unit == "week":
        day -= timedelta(days=day.weekday())
    return day.isoformat()[: 7 if unit == "month" else None]


def _zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise RunwireError(
            f"{name}: unknown time zone; give one such as UTC or Asia/Tokyo"
        ) from None
