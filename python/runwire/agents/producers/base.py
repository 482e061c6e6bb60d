"""What all producers share.

A producer declares a struct for each kind that it reads, with only the fields that it needs. A
field that decides an outcome, or holds others, has its true type, and a fault in it makes the event
unreadable. Any other is `Any`, so that a fault there loses only that field.
"""

from collections.abc import Iterable, Mapping
from enum import IntEnum
from typing import Any, ClassVar, Protocol, TypeAlias

import msgspec

from runwire.agents.facts import Fact
from runwire.agents.figures import TOO_LARGE, FigureSet, count
from runwire.pointers import FieldPath

Scalar: TypeAlias = str | int | float | bool | None
"""In a union with an optional object or array: what may stand there by mistake."""


class Fields(msgspec.Struct, gc=False):
    """The base of the structs into which a producer's events are decoded."""


class EventFields(Fields):
    """The same for a whole event. It has no field for its tag: the decoder sets `kind`."""

    kind: ClassVar[str]
    is_read: ClassVar = True
    """To ask for this is quicker than `isinstance`, which is slow with structs."""


NOT_THERE = msgspec.Raw(b"null")
"""The default of a bulky field, which is parsed only on demand as figures do not need it."""


class Detail(IntEnum):
    """How much anyone wants to know. A producer may leave out the facts of a higher level."""

    FIGURES = 0
    TEXT = 1
    """Also what was said, and the arguments and results of calls."""
    TRACE = 2
    """Also prompts, edits and each request."""


TRACE = Detail.TRACE
"""For code that runs on each event: Python 3.11 is slow to look a member up."""


class RunNamer(Protocol):
    """Tells the runs of one file apart, where that takes a memory of its earlier events."""

    def run_of(self, event: Any) -> str | None:
        """Return the id of an event's run, or None if it is of the latest.

        It gets each event that the producer reads, in order, before the producer of any run does.
        """


class Producer:
    """Says what the events of one run, in one file, mean."""

    EVENTS: ClassVar[Mapping[str, type[EventFields]]]
    """By kind or, for all the kinds that share a first tag, by that."""
    NOT_REPORTED: ClassVar[FigureSet] = 0
    """The counts of a summary for which the format has no event."""
    RUN_KINDS: ClassVar[frozenset[str]] = frozenset()
    """The kinds whose run `run_of` finds."""
    RUN_NAMER: ClassVar[type[RunNamer] | None] = None
    PRELUDE: ClassVar[frozenset[str]] = frozenset()
    """Kinds that can come before a run with an id that is not the run's."""
    TIME_FIELDS: ClassVar[tuple[FieldPath, ...]] = ()
    """Where an event may state its time outside the envelope, in RFC 3339 or milliseconds."""
    NEEDS_HEADER: ClassVar[bool] = False
    """Its structs cannot be the members of a tagged union, so each event's kind is found first."""

    HAS_IDS: ClassVar[bool] = False
    """Each request and call is a fact, with an id that its copies in other files share."""
    LISTS_REQUESTS: ClassVar[bool] = False
    """Each request is a fact, even though totals do not come from those."""
    STATES_END: ClassVar[bool] = True
    """False where the last reply looks like any other that calls no tool."""
    PROVIDER: ClassVar[str | None] = None
    """Whose models it calls by default, as OpenTelemetry names them."""

    detail = Detail.TRACE

    @classmethod
    def struct_of(cls, kind: str) -> type[EventFields] | None:
        """Return what a kind is decoded into, or None if it is not read."""
        return cls.EVENTS.get(kind) or cls.EVENTS.get(kind.partition("/")[0])

    @classmethod
    def leads_in(cls, kind: str, run: str | None) -> bool:
        """Tell whether an event cannot begin a run, and so is of the one that follows."""
        return kind in cls.PRELUDE or (run is None and cls.struct_of(kind) is None)

    @classmethod
    def run_of_file(cls, path: str) -> str | None:
        """Return the id of the run that all of a file is, whatever its events state."""
        return None

    @classmethod
    def run_of(cls, path: str, stated: str | None, line: bytes, after: str | None) -> str | None:
        """Return the id of an event's run, or None if it is of the latest.

        `after` is the kind of the latest event that is read, or None if this is the first.
        """
        return stated

    def facts(self, event: Any) -> Iterable[Fact]:
        """Yield what an event means, the main point last."""
        raise NotImplementedError

    def finish(self) -> Iterable[Fact]:
        """Yield what is known only once the file has ended."""
        return ()

    def times_of(self, events: list[Any], stamped: list[Any]) -> list[Any]:
        """Return the times of the next events, read or not, given those in their envelopes."""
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
    return value if type(value) is int and 0 <= value < TOO_LARGE else int(count(value) or 0)


def are_whole(a: Any, b: Any, c: Any, d: Any) -> bool:
    """Tell in one step that the four counts of a request need no mending, as nearly always."""
    return type(a) is type(b) is type(c) is type(d) is int and 0 <= a | b | c | d < TOO_LARGE


def added(*values: object) -> object:
    """Add up the parts of a count that are stated. Where one is no count, the sum is none."""
    total = None
    for value in values:
        if (number := count(value)) is not None:
            total = number if total is None else total + number
        elif value is not None:
            return values
    return total


def stated_counts(by_figure: Mapping[FigureSet, object]) -> dict[FigureSet, float | None]:
    """Return the `others` of a `Total`."""
    return {figure: count(value) for figure, value in by_figure.items() if value is not None}


def lacks_counts(counts: object, *required: str) -> bool:
    """Tell whether a required count is missing, or one of the cache is stated but is no count."""
    if not isinstance(counts, dict):
        return bool(required)
    if None in map(count, map(counts.get, required)):
        return True
    return any(
        "cache" in name and not isinstance(value, dict | None) and count(value) is None
        for name, value in counts.items()
        if type(value) is not int or not 0 <= value < TOO_LARGE
    )


def member(value: Any, *path: str) -> Any:
    """Return what is at a path of objects, or None."""
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def as_list(value: object) -> list[Any]:
    """Return an array, or an empty one in place of anything else."""
    return value if isinstance(value, list) else []


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def blocks_text(content: object) -> str:
    """Return a text, or that of a list of content blocks, with a line for each."""
    if not isinstance(content, list):
        return text(content)
    return "\n".join(filter(None, map(_block_text, content)))


def _block_text(block: object) -> str:
    if isinstance(block, dict):
        type, said = block.get("type"), block.get("text")
    else:
        type, said = getattr(block, "type", None), getattr(block, "text", None)
    return "[image]" if type == "image" else text(said)
