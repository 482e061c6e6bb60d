"""Recognises gzip and zstd by their first bytes."""

import io
import sys
from collections.abc import Iterator

_GZIP = b"\x1f\x8b"
_ZSTD = (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18")  # A frame, or the skippable one of pzstd.


def decompressed(file: io.BufferedIOBase, size: int) -> Iterator[bytes] | None:
    """Return the chunks of a compressed file, or None for any other.

    They raise OSError where the data is damaged, and EOFError where it is cut off.
    """
    head = file.peek(4) if isinstance(file, io.BufferedReader) else b""
    if isinstance(file, io.BytesIO):
        head = bytes(file.getbuffer()[file.tell() :][:4])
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


def _chunks(
    file: io.BufferedIOBase, size: int, name: str, errors: tuple[type[Exception], ...]
) -> Iterator[bytes]:
    try:
        while chunk := file.read1(size):
            yield chunk
    except errors as error:
        raise OSError(f"damaged {name} data: {error}") from None
