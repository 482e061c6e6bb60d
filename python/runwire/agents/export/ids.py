"""Ids that follow from the input, so that converting twice gives the same bytes."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from itertools import chain, repeat

from runwire.input import syntax
from runwire.input.batches import Events, Item, compacted
from runwire.input.formats import Format, outline
from runwire.input.items import Pause

_MAX_AHEAD_BYTES = 1 << 20


class Ids:
    """Each id depends on all of its file so far, so equal lines still get different ids.

    Two files of a format without times can begin alike, as those of a resumed thread do. So there
    the ids depend on the whole first turn, or on chance if that cannot be read without waiting.
    """

    def __init__(self) -> None:
        self._digest = hashlib.blake2b(digest_size=16)
        self._seeds: Counter[bytes] = Counter()

    def begin_file(self, items: Iterator[Item]) -> Iterator[Item]:
        """Return the items of a file, once its ids can be made."""
        self._digest = hashlib.blake2b(digest_size=16)
        ahead: list[Item] = []
        size = 0
        for format, text, compact in _first_events(items, ahead):
            self.absorb(compact)
            size += len(text)
            if size > _MAX_AHEAD_BYTES or _tells_its_file(format, text):
                break
        else:
            if ahead and isinstance(ahead[-1], Pause):
                self.absorb(os.urandom(16))  # What would tell it from others has yet to come.
        seed = self._digest.digest()
        self._digest.update(b"%d" % self._seeds[seed])  # Even a copy of a file has its own ids.
        self._seeds[seed] += 1
        return chain(ahead, items)

    def absorb(self, text: bytes) -> None:
        self._digest.update(text)

    def new(self, prefix: str = "") -> str:
        self._digest.update(b"\n")
        return prefix + self._digest.hexdigest()


def _first_events(items: Iterator[Item], seen: list[Item]) -> Iterator[tuple[Format, bytes, bytes]]:
    has_events = is_live = False
    for item in items:
        seen.append(item)
        if isinstance(item, Events):
            has_events = True
            yield from zip(repeat(item.format), item.texts, compacted(item.originals))
        elif isinstance(item, Pause):
            is_live = True
        if (is_live and has_events) or len(seen) > _MAX_AHEAD_BYTES >> 6:
            return


def _tells_its_file(format: Format, text: bytes) -> bool:
    catalog, envelope = format
    if envelope.time:
        return True
    return catalog.kind_of(envelope, syntax.parse(outline(text))) in envelope.rules.ends
