"""Regroups chunks into blocks of whole lines, holding no more of a line than the limit allows."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from runwire.input.items import Pause

MAX_LINE_BYTES = 64 << 20
ARRAY = re.compile(rb'(?:\xef\xbb\xbf)?\s*\[\s*\{\s*["}]')
"""The start of an array of objects."""
_LONG_ARRAY = 1 << 17


class Fragment(NamedTuple):
    """A line with no newline: the last one, or part of a long array."""

    text: bytes
    is_last: bool


class Unreadable(NamedTuple):
    """Stands in for a line that could not be read."""

    rule: str
    message: str


Block: TypeAlias = bytes | Fragment | Unreadable | Pause
"""As bytes, one or more lines, each with its newline."""


def too_long(limit: int) -> Unreadable:
    message = f"the line is longer than {limit:,} bytes; --max-line-bytes raises that"
    return Unreadable("line-too-long", message)


def blocks(chunks: Iterable[bytes], limit: int, *, splits_arrays: bool) -> Iterator[Block]:
    """Yield the lines that each chunk completes. An empty chunk is a pause, unless in mid-line.

    With `splits_arrays`, a line that is an array has no limit, and comes in fragments.
    """
    pieces: list[bytes] = []
    size = 0
    in_array = False

    def within_limit(line: bytes) -> bool:
        # The CR of a CRLF is left out, so that line endings never decide a verdict.
        return len(line) - line.endswith(b"\r") <= limit or bool(
            splits_arrays and ARRAY.match(line)
        )

    try:
        for chunk in chunks:
            end = chunk.rfind(b"\n") + 1
            if end:
                start = 0
                if in_array or size > limit + 1:
                    start = chunk.index(b"\n") + 1
                    yield chunk[:start] if in_array else too_long(limit)
                block = b"".join([*pieces, memoryview(chunk)[start:end]])
                pieces, size, in_array = [], 0, False
                if len(block) > limit:
                    for line in block.split(b"\n")[:-1]:
                        yield line + b"\n" if within_limit(line) else too_long(limit)
                elif block:
                    yield block
            elif not chunk and not size and not in_array:
                yield Pause()
            if end == len(chunk):
                continue
            was_short = size <= min(limit, _LONG_ARRAY)
            pieces.append(chunk[end:])
            size += len(chunk) - end
            if splits_arrays and was_short and size > min(limit, _LONG_ARRAY):
                in_array = in_array or bool(ARRAY.match(b"".join(pieces)))
            if in_array:
                yield Fragment(b"".join(pieces), is_last=False)
                size = 0
            if in_array or size > limit + 1:
                pieces.clear()
    except EOFError:
        yield Unreadable("truncated-line", "the compressed data is cut off here")
        return
    if size:
        last = b"".join(pieces)
        is_whole = size <= limit + 1 and within_limit(last)
        yield Fragment(last, is_last=True) if is_whole else too_long(limit)
