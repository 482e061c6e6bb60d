"""What all producers share.

A producer declares a struct for each kind that it reads, with only the fields that it needs. A
field that decides an outcome, or holds others, has its true type, and a fault in it makes the event
unreadable. Any other is `Any`, so that a fault there loses only that field.
"""

from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime, timedelta
from enum import IntEnum
from functools import lru_cache
from typing import Any, ClassVar, TypeAlias

import msgspec

from runwire.agents.facts import Fact, count
from runwire.pointers import FieldPath

Scalar: TypeAlias = str | int | float | bool | None
"""In a union with an optional object or array: what may stand there by mistake."""


_LAST_MILLISECOND = 2e14


class Fields(msgspec.Struct, gc=False):
    """The base of the structs into which a producer's events are decoded."""


class Detail(IntEnum):
    """How much anyone wants to know. A producer may leave out the facts of a higher level."""

    FIGURES = 0
    TEXT = 1
    """Also what was said, and the arguments and results of calls."""
    TRACE = 2
    """Also prompts, edits and each request."""


TRACE = Detail.TRACE
"""For code that runs on each event: Python 3.11 is slow to look a member up."""


class Producer:
    """Says what the events of one run, in one file, mean."""

    EVENTS: ClassVar[Mapping[str, type[Fields]]]
    """By kind."""
    FIGURES_NEED: ClassVar[Mapping[str, tuple[FieldPath, Callable[[object], bool]]]] = {}
    """For a common kind, a test of a field. For figures, an event that fails it is not read."""
    NOT_REPORTED: ClassVar[frozenset[str]] = frozenset()
    """The counts of a summary for which the format has no event."""
    PRELUDE: ClassVar[frozenset[str]] = frozenset()
    """Kinds that can come before a run with an id that is not the run's."""
    TIME_FIELDS: ClassVar[tuple[FieldPath, ...]] = ()
    """Where an event may state its time outside the envelope, in RFC 3339 or milliseconds."""

    HAS_IDS: ClassVar[bool] = False
    """Each request is a fact, with an id. A file is then one leg, and copies are known by ids."""
    LISTS_REQUESTS: ClassVar[bool] = False
    """Each request is a fact, even though totals do not come from those."""
    STATES_END: ClassVar[bool] = True
    """False where the last reply looks like any other that calls no tool."""
    PROVIDER: ClassVar[str | None] = None
    """Whose models it calls by default, as OpenTelemetry names them."""

    detail = Detail.TRACE

    @classmethod
    def run_of(
        cls, path: str, kind: str, stated: str | None, line: bytes, is_first: bool
    ) -> str | None:
        """Return the id of an event's run, or None if it is of the latest. For `HAS_IDS` only."""
        return stated

    def facts(self, event: Any) -> Iterable[Fact]:
        """Yield what an event means, the main point last."""
        raise NotImplementedError

    def finish(self) -> Iterable[Fact]:
        """Yield what is known only once the file has ended."""
        return ()

    def time_of(self, event: Any, stamped: Any) -> Any:
        """Return the time of an event, given the one in its envelope."""
        return stamped

    @property
    def expects_more(self) -> bool:
        """Whether work is still under way, though the latest turn has ended."""
        return False

    def agent_of(self, event: Any) -> str | None:
        """Return the sub-agent whose event this is. It is asked after `facts`."""
        return None


def whole(value: object) -> int:
    """Return a count as an integer, or 0 if it is none."""
    return value if type(value) is int and 0 <= value < 1e18 else int(count(value) or 0)


def added(*values: object) -> object:
    """Add up the parts of a count that are stated. Where one is no count, the sum is none."""
    total = None
    for value in values:
        if (number := count(value)) is not None:
            total = number if total is None else total + number
        elif value is not None:
            return values
    return total


def lacks_counts(counts: object, *required: str) -> bool:
    """Tell whether a required count is missing, or one of the cache is stated but is no count."""
    if not isinstance(counts, dict):
        return bool(required)
    if None in map(count, map(counts.get, required)):
        return True
    return any(
        "cache" in name and not isinstance(value, dict | None) and count(value) is None
        for name, value in counts.items()
        if type(value) is not int or not 0 <= value < 1e18
    )


def member(value: Any, *path: str) -> Any:
    """Return what is at a path of objects, or None."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def as_list(value: object) -> list[Any]:
    """Return an array, or an empty one in place of anything else."""
    return value if isinstance(value, list) else []


def from_milliseconds(value: object) -> str | None:
    """Write a Unix time in RFC 3339."""
    since = count(value)
    if since is None or since > _LAST_MILLISECOND:
        return None
    minute, rest = divmod(int(since), 60_000)
    return f"{_minute(minute)}:{rest // 1000:02}.{rest % 1000:03}Z"


@lru_cache(maxsize=16)
def _minute(number: int) -> str:
    return f"{datetime.fromtimestamp(0, UTC) + timedelta(minutes=number):%Y-%m-%dT%H:%M}"


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def blocks_text(content: object) -> str:
    """Return a text, or that of a list of content blocks, with a line for each."""
    if not isinstance(content, list):
        return text(content)

    def of(block: object, name: str) -> object:
        return block.get(name) if isinstance(block, dict) else getattr(block, name, None)

    each = ("[image]" if of(b, "type") == "image" else text(of(b, "text")) for b in content)
    return "\n".join(filter(None, each))
