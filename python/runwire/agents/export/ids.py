"""Ids that follow from the input, so that converting twice gives the same bytes."""

import hashlib
import os
import struct
from collections import Counter
from collections.abc import Iterator
from itertools import chain, repeat
from zlib import crc32

from runwire.input import syntax
from runwire.input.batches import Events, Item, compacted
from runwire.input.formats import Format, outline
from runwire.input.items import Pause

_MAX_AHEAD_BYTES = 1 << 20
_pack = struct.Struct(">II8s").pack


class Ids:
    """An id is a checksum of its file so far, a number, and a hash of how the file begins.

    Two files of a format without times can begin alike, as those of a resumed thread do. So there
    the hash is of the whole first turn, or is random if that cannot be read without waiting.
    """

    def __init__(self) -> None:
        self._checksum = self._count = 0
        self._file = b""
        self._beginnings: Counter[bytes] = Counter()

    def begin_file(self, items: Iterator[Item]) -> Iterator[Item]:
        """Return the items of a file, once its ids can be made."""
        digest = hashlib.blake2b(digest_size=8)
        ahead: list[Item] = []
        size = 0
        for format, text, compact in _first_events(items, ahead):
            digest.update(compact)
            size += len(text)
            if size > _MAX_AHEAD_BYTES or _tells_its_file(format, text):
                break
        else:
            if ahead and isinstance(ahead[-1], Pause):
                digest.update(os.urandom(16))
        beginning = digest.digest()
        digest.update(b"%d" % self._beginnings[beginning])  # Even a copy of a file has its own ids.
        self._beginnings[beginning] += 1
        self._file, self._checksum, self._count = digest.digest(), crc32(digest.digest()), 0
        return chain(ahead, items)

    def absorb(self, text: bytes) -> None:
        """To hash every event would take a tenth of the time to convert it."""
        self._checksum = crc32(text, self._checksum)

    def new(self, prefix: str = "") -> str:
        self._count += 1
        return prefix + _pack(self._checksum, self._count & 0xFFFFFFFF, self._file).hex()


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
