"""Events in batches, so that what is the same for a thousand of them is worked out once."""

from collections.abc import Hashable, Sequence
from typing import Any, TypeAlias

import msgspec
from msgspec.structs import replace

from runwire.input.formats import Format
from runwire.input.items import BadRecord, Pause, Sentinel
from runwire.text.patterns import on_first_use

_SPACING = on_first_use(rb'("(?:[^"\\]++|\\.)*+")|\s+')


class Events(msgspec.Struct):
    """Consecutive events of one format, from one program."""

    format: Format
    lines: Sequence[int]
    texts: list[bytes]
    """JSON that every parser accepts."""
    originals: list[bytes]
    """The same, but with any half of a surrogate pair still in it."""
    channel: Hashable = None
    """Tells apart the programs that wrote to one log, where something does."""
    decoded: list[Any] | None = None
    """What the reader's own decoder made of each, if they could be decoded together."""

    def part(self, start: int, end: int) -> "Events":
        own = slice(start, end)
        lines, decoded = self.lines[own], self.decoded and self.decoded[own]
        texts, originals = self.texts[own], self.originals[own]
        return replace(self, lines=lines, texts=texts, originals=originals, decoded=decoded)


def compacted(originals: list[bytes]) -> list[bytes]:
    """Return events without what depends only on how their file was saved."""
    array = b"[%b]" % b",".join(originals)
    return originals if len(compact(array)) == len(array) else list(map(compact, originals))


def compact(text: bytes) -> bytes:
    try:
        return msgspec.json.format(text, indent=-1)
    except msgspec.DecodeError:  # It refuses half a surrogate pair.
        return _SPACING.sub(rb"\1", text)


Item: TypeAlias = Events | BadRecord | Pause | Sentinel
