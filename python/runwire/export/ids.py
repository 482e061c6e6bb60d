"""Ids that follow from the input, so that converting twice gives the same bytes."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

import msgspec

from runwire.input import syntax
from runwire.input.formats import outline
from runwire.input.items import BadRecord, Pause
from runwire.input.stream import Event

_MAX_AHEAD_BYTES = 1 << 20
_SPACING = re.compile(rb'("(?:[^"\\]++|\\.)*+")|\s+')


def compact(event: Event) -> bytes:
    """Return an event's JSON without what depends only on how its file was saved."""
    if event.original is event.text:
        return msgspec.json.format(event.text, indent=-1)
    return _SPACING.sub(rb"\1", event.original)  # msgspec refuses half a surrogate pair.


class Ids:
    """Each id depends on all of its file so far, so equal lines still get different ids.

    Two files of a format without times can begin alike, as those of a resumed thread do. So there
    the ids depend on the whole first turn, as far as it can be read without waiting.
    """

    def __init__(self) -> None:
        self._digest = hashlib.blake2b(digest_size=16)
        self._seeds: Counter[bytes] = Counter()

    def begin_file(
        self, items: Iterator[Event | BadRecord | Pause]
    ) -> Iterator[Event | BadRecord | Pause]:
        """Return the items of a file, once its ids can be made."""
        self._digest = hashlib.blake2b(digest_size=16)
        ahead: list[Event | BadRecord | Pause] = []
        size = 0
        for item in items:
            ahead.append(item)
            if isinstance(item, Event):
                self.absorb(compact(item))
                size += len(item.text)
                if size > _MAX_AHEAD_BYTES or _tells_its_file(item):
                    break
            elif (isinstance(item, Pause) and size) or len(ahead) > _MAX_AHEAD_BYTES >> 6:
                break
        seed = self._digest.digest()
        self._digest.update(b"%d" % self._seeds[seed])  # Even a copy of a file has its own ids.
        self._seeds[seed] += 1
        return chain(ahead, items)

    def absorb(self, text: bytes) -> None:
        self._digest.update(text)

    def new(self, prefix: str = "") -> str:
        self._digest.update(b"\n")
        return prefix + self._digest.hexdigest()


def _tells_its_file(event: Event) -> bool:
    catalog, envelope = event.format
    if envelope.time:
        return True
    return (
        catalog.kind_of(envelope, syntax.parse(outline(event.text))) in envelope.rules.lifecycle.end
    )
