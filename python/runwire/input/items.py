"""What an open stream yields."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, TypeVar

from msgspec import Struct, field

from runwire.errors import LineError

Key = TypeVar("Key")


class Lines(Struct):
    """Events as JSON texts that every parser accepts."""

    texts: list[bytes]
    numbers: list[int]
    """The line of the real file on which each begins."""
    originals: dict[int, bytes] = field(default_factory=dict)
    """By index, the texts in which half a surrogate pair was replaced."""
    channels: dict[int, Hashable] = field(default_factory=dict)
    """By index, the service that wrote an event, where the log names one."""
    names: list[bytes] | None = None
    """For server-sent events, what the `event:` line of each says, or nothing if it has none."""


class DecodedBlock(Struct):
    """What a reader's fast path made of some events."""

    values: list[Any]
    numbers: Sequence[int]
    block: bytes
    """The events themselves, as JSON Lines."""
    channels: dict[int, Hashable] = field(default_factory=dict)
    names: list[bytes] | None = None


class BadRecord(Struct):
    """A line that is no event, and why."""

    line: int
    rule: str
    message: str
    detail: str = ""
    """What sets it apart from others with the same fault."""
    is_noise: bool = False
    """It only stands between events. Anything else may be an event that is lost."""

    def error(self, path: str) -> LineError:
        return LineError(path, self.line, "", self.message + self.detail)


class Form(Struct):
    """The events were not saved as JSON Lines."""

    line: int
    name: str


class Sentinel(Struct):
    """The server-sent event that ends a stream, such as `data: [DONE]`."""

    line: int
    name: bytes | None
    """None if it is not known, as in a log."""


class FramingFault(Struct):
    """Something that a client of server-sent events reads otherwise than we do."""

    line: int
    rule: str
    message: str
    may_be_from_saving: bool = False
    """A shell or an editor may have caused it."""


class Pause(Struct):
    """No more input is at hand."""


class FileBoundary(Struct):
    """What follows is from another file: the one that replaced a rotated log, or an older one."""

    file: int
    """The files that have had the followed path are numbered from 0."""


class SameLine(Struct):
    """A followed line that seemed to be whole goes on."""


def stretches(keys: Iterable[Key]) -> Iterator[tuple[Key, int, int]]:
    """Yield each stretch of equal keys, with its start and end."""
    start = 0
    for key, alike in groupby(keys):
        yield key, start, (start := start + len(list(alike)))


def by_channel(channels: Mapping[int, Hashable], count: int) -> Iterable[tuple[Hashable, int, int]]:
    return stretches(map(channels.get, range(count))) if channels else [(None, 0, count)]
