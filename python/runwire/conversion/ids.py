"""Ids that follow from the input, so that converting twice gives the same bytes."""

import codecs
import hashlib


def bare(line: bytes) -> bytes:
    """Return a line without what depends only on how its file was saved."""
    return line.removeprefix(codecs.BOM_UTF8).removesuffix(b"\r")


class Ids:
    """Each id depends on all the input so far, so equal lines still get different ids."""

    def __init__(self) -> None:
        self._digest = hashlib.blake2b(digest_size=16)

    def absorb(self, line: bytes) -> None:
        self._digest.update(bare(line))

    def new(self, prefix: str = "") -> str:
        self._digest.update(b"\n")
        return prefix + self._digest.hexdigest()
