"""Recognises gzip and zstd by their first bytes."""

import io
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

_GZIP = b"\x1f\x8b"
_ZSTD = (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")  # A frame, or the skippable one of pzstd.


def is_compressed(file: io.BufferedIOBase) -> bool:
    return _head(file).startswith((_GZIP, *_ZSTD))


def decompressed(file: io.BufferedIOBase, size: int) -> Iterator[bytes] | None:
    """Return the chunks of a compressed file, or None for any other.

    They raise OSError where the data is damaged, and EOFError where it is cut off.
    """
    head = _head(file)
    if 0 < len(head) < 4 and _may_be_cut(head) and not file.seekable():
        file = io.BufferedReader(_Rejoined(file.read(4), file))
        if not (head := file.peek(4)).startswith((_GZIP, *_ZSTD)):
            return iter(partial(file.read1, size), b"")
    if head.startswith(_GZIP):
        import gzip
        import zlib

        return _chunks(gzip.GzipFile(fileobj=file), size, "gzip", (gzip.BadGzipFile, zlib.error))
    if head.startswith(_ZSTD):
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        return _chunks(zstd.ZstdFile(file), size, "zstd", (zstd.ZstdError,))
    return None


def _may_be_cut(head: bytes) -> bool:
    """A pipe can give less than is asked for."""
    return any(len(head) < len(mark) and mark.startswith(head) for mark in (_GZIP, *_ZSTD))


def _head(file: io.BufferedIOBase) -> bytes:
    if isinstance(file, io.BytesIO):
        return bytes(file.getbuffer()[file.tell() :][:4])
    return file.peek(4) if isinstance(file, io.BufferedReader) else b""


class _Rejoined(io.RawIOBase):
    """A pipe, with what has been read from it put back."""

    def __init__(self, head: bytes, rest: io.BufferedIOBase) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or self._rest.readinto1(buffer)


def _chunks(
    file: io.BufferedIOBase, size: int, name: str, errors: tuple[type[Exception], ...]
) -> Iterator[bytes]:
    try:
        while chunk := file.read1(size):
            yield chunk
    except errors as error:
        raise OSError(f"damaged {name} data: {error}") from None
