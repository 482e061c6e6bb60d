"""Splits what runs used by day, model, tool and the like."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Literal, TypeAlias, get_args

from msgspec.structs import replace

from runwire.agents.facts import COUNTS, Totals
from runwire.agents.reading.ledger import Ledger
from runwire.agents.usage.accounts import Account
from runwire.agents.usage.periods import Period
from runwire.errors import RunwireError
from runwire.text.names import is_tool_name

By: TypeAlias = Literal["day", "week", "month", "model", "project", "agent", "tool", "outcome"]
Keys: TypeAlias = tuple[str | None, ...]
"""A value for each thing that is grouped by. It is None where the run does not say."""

_DATES = ("day", "week", "month")


def checked(by: By | Sequence[By]) -> tuple[By, ...]:
    """Return the things to group by, each once."""
    names = tuple(dict.fromkeys([by] if isinstance(by, str) else by))
    for name in names or [None]:
        if name not in get_args(By):
            raise RunwireError(f"cannot group by {name!r}; give one of {', '.join(get_args(By))}")
    if "model" in names and "tool" in names:
        raise RunwireError("cannot group by both model and tool, as a call states no model")
    return names


class Shares:
    """The parts of one run, by their keys."""

    def __init__(self, by: Sequence[By], agent: str, account: Account, period: Period) -> None:
        self._by, self._agent, self._account, self._period = by, agent, account, period

    def __iter__(self) -> Iterator[tuple[Keys, Totals]]:
        account = self._account
        is_dated = any(name in _DATES for name in self._by)
        if "tool" in self._by:
            yield from self._of_calls()
        elif "model" in self._by and account.is_itemised:
            requests = Ledger(account.ledger.requests)
            yield from self._added(requests.split(lambda r: self._keys(r.time, r.model)), ())
        elif "model" in self._by:
            yield from self._of_stated_models()
        elif is_dated and account.is_itemised and account.ledger:
            yield from self._of_dates()
        else:
            yield self._keys(None), account.totals

    def _keys(self, time: datetime | None, model_or_tool: str | None = None) -> Keys:
        """What has no time of its own falls on the start of its run."""
        return tuple([self._key(name, time, model_or_tool) for name in self._by])

    def _key(self, by: By, time: datetime | None, model_or_tool: str | None) -> str | None:
        account = self._account
        if by in _DATES:
            moment = time if time and account.is_itemised else account.started
            return _name(by, self._period.day_of(moment)) if moment else None
        if by == "agent":
            return self._agent
        if by == "project":
            return account.project
        if by == "outcome":
            return account.end.outcome
        return model_or_tool

    def _added(
        self, parts: dict[Keys, Ledger], counted: tuple[str, ...]
    ) -> Iterator[tuple[Keys, Totals]]:
        lower_bound, estimated = self._account.lower_bound, self._account.totals.estimated
        for keys, part in parts.items():
            yield keys, part.totals(counted).marked(lower_bound=lower_bound, estimated=estimated)

    def _of_stated_models(self) -> Iterator[tuple[Keys, Totals]]:
        account = self._account
        if len(account.by_model) > 1:
            for model, usage in account.usage_by_model():
                yield self._keys(None, model), usage
        else:
            only = account.by_model or (account.models if len(account.models) == 1 else ())
            yield self._keys(None, next(iter(only), None)), account.totals

    def _of_dates(self) -> Iterator[tuple[Keys, Totals]]:
        totals, (first, last) = self._account.totals, self._account.extent or (None, None)
        if (keys := self._keys(first)) == self._keys(last):
            figures = {n: value for n, value in totals.figures.items() if n != "duration_ms"}
            yield keys, replace(totals, figures=figures)
        else:
            parts = self._account.ledger.split(lambda item: self._keys(item.time))
            yield from self._added(parts, tuple(n for n in COUNTS if n in totals.figures))

    def _of_calls(self) -> Iterator[tuple[Keys, Totals]]:
        calls = Ledger(calls=self._account.ledger.calls)
        parts = calls.split(lambda call: self._keys(call.time, shown_tool(call.tool)))
        for keys, totals in self._added(parts, ()):
            durations = [call.duration_ms for call in parts[keys].calls.values()]
            known = [each for each in durations if each is not None]
            time = Totals.of(duration_ms=sum(known) if known else None)
            lower_bound = ["duration_ms"] if None in durations else []
            yield keys, totals + time.marked(lower_bound=lower_bound)


@lru_cache(maxsize=1024)
def shown_tool(name: str | None) -> str | None:
    """A model can put any text where a tool's name belongs."""
    return name if name and is_tool_name(name) else None


@lru_cache(maxsize=1024)
def _name(by: By, day: date) -> str:
    """A week goes by its Monday."""
    if by == "week":
        day -= timedelta(days=day.weekday())
    return day.isoformat()[: 7 if by == "month" else None]
