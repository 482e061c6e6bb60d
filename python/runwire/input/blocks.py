"""Regroups chunks into blocks of whole lines, holding no more of a line than the limit allows."""

import codecs
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from runwire.input import noise, syntax
from runwire.input.items import Pause, Seam
from runwire.input.prefixes import split_prefix
from runwire.patterns import on_first_use

MAX_LINE_BYTES = 64 << 20
ARRAY = on_first_use(rb'(?:\xef\xbb\xbf)?\s*\[\s*\{\s*["}]')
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


Block: TypeAlias = bytes | Fragment | Unreadable | Pause | Seam
"""As bytes, one or more lines, each with its newline."""


def too_long(limit: int) -> Unreadable:
    message = f"the line is longer than {limit:,} bytes; --max-line-bytes raises that"
    return Unreadable("line-too-long", message)


def blocks(
    chunks: Iterable[bytes | Seam], limit: int, *, splits_arrays: bool, is_followed: bool = False
) -> Iterator[Block]:
    """Yield the lines that each chunk completes. An empty chunk is a pause, unless in mid-line.

    With `splits_arrays`, a line that is an array has no limit, and comes in fragments. With
    `is_followed`, a pause also ends a line that is a whole event, as its newline may never come.
    """
    pieces: list[bytes] = []
    size = 0
    in_array = was_ended_early = is_judged = False

    def within_limit(line: bytes) -> bool:
        # The CR of a CRLF is left out, so that line endings never decide a verdict.
        return len(line) - line.endswith(b"\r") <= limit or bool(
            splits_arrays and ARRAY.match(line)
        )

    def last_line() -> Block:
        last = b"".join(pieces)
        is_whole = size <= limit + 1 and within_limit(last)
        return Fragment(last, is_last=True) if is_whole else too_long(limit)

    try:
        for chunk in chunks:
            if isinstance(chunk, Seam):
                yield from [last_line(), chunk] if size else [chunk]
                pieces, size, in_array, was_ended_early = [], 0, False, False
                continue
            if (
                is_followed
                and size
                and not chunk
                and not is_judged
                and _ends_event(b"".join(pieces))
            ):
                yield last_line()
                pieces, size, was_ended_early = [], 0, True
            is_judged = not chunk
            if was_ended_early and chunk:
                chunk = chunk.lstrip(b" \t\r")
                was_ended_early = not chunk
                if chunk and not chunk.startswith(b"\n"):
                    yield Seam.SAME_LINE
                if not (chunk := chunk.removeprefix(b"\n")):
                    continue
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
            elif not chunk and not size:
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
        yield last_line()


def _ends_event(line: bytes) -> bool:
    text = noise.without_escapes(line.removeprefix(codecs.BOM_UTF8)).strip()
    text = split[1] if (split := split_prefix(text)) else text
    text = text.removeprefix(b"data:").strip()
    if not text.endswith((b"}", b"]")):
        return False
    if text in (b"}", b"]", b"}]"):  # Outside any string, where a line can end anywhere.
        return True
    try:
        syntax.object_line(b'{"":%b}' % text if ARRAY.match(text) else text.removesuffix(b"]"))
    except syntax.BadLine:
        return False
    return True
