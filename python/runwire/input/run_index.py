"""Finds the run that an event is of, for validating and for summing up alike."""

from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

Run = TypeVar("Run")


class RunIndex(Generic[Run]):
    """The runs of one format in one stream. An event without an id is of its channel's latest."""

    def __init__(self) -> None:
        self._by_key: dict[Hashable, Run] = {}
        self._latest: dict[Hashable, Run] = {}

    @property
    def runs(self) -> Iterable[Run]:
        return self._by_key.values()

    def __len__(self) -> int:
        return len(self._by_key)

    def find(self, id: str | None, channel: Hashable) -> Run | None:
        return self._latest.get(channel) if id is None else self._by_key.get(id)

    def add(self, run: Run, id: str | None, channel: Hashable) -> Run:
        self._by_key[(channel,) if id is None else id] = run
        return run

    def hear(self, run: Run, channel: Hashable) -> None:
        """Take note that a run has had an event."""
        self._latest[channel] = run
