"""Regroups chunks into blocks of whole lines, holding no more of a line than the limit allows."""

import codecs
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from runwire.input import noise, syntax
from runwire.input.items import FileBoundary, Pause, SameLine
from runwire.input.prefixes import split_prefix
from runwire.text.patterns import on_first_use

MAX_LINE_BYTES = 64 << 20
ARRAY = on_first_use(rb'(?:\xef\xbb\xbf)?\s*\[\s*\{\s*["}]')
"""The start of an array of objects."""
_LONG_ARRAY = 1 << 17
_FIELD_ENDED_BY_CR = on_first_use(rb"(?:\xef\xbb\xbf)?\r*(?:data|event|id|retry|):[^\r\n]*\r[^\n]")
"""Server-sent events may end their lines so. JSON Lines may not."""


class Fragment(NamedTuple):
    """A line with no newline: the last one, or part of a long array."""

    text: bytes
    is_last: bool


class Unreadable(NamedTuple):
    """Stands in for a line that could not be read."""

    rule: str
    message: str


Block: TypeAlias = bytes | Fragment | Unreadable | Pause | FileBoundary | SameLine
"""As bytes, one or more lines, each with its newline."""


def too_long(limit: int) -> Unreadable:
    message = f"the line is longer than {limit:,} bytes; --max-line-bytes raises that"
    return Unreadable("line-too-long", message)


class LineBuffer:
    """Is fed the chunks of one file, and yields the lines that each completes."""

    def __init__(self, limit: int, *, splits_arrays: bool, is_followed: bool = False) -> None:
        """With `splits_arrays`, a line that is an array has no limit, and comes in fragments.

        With `is_followed`, a pause ends a line that is a whole event: its newline may never come.
        """
        self.limit = limit
        self._splits_arrays, self._is_followed = splits_arrays, is_followed
        self._pieces: list[bytes] = []
        self._size = 0
        """Of the unfinished line. Past the limit, its pieces are dropped and only this grows."""
        self._in_array = False
        self._was_ended_early = False
        self._has_grown = False
        """Since the unfinished line was last tested for being whole."""
        self._is_first_line = True
        self._cr_ends_lines = self._follows_cr = False

    @property
    def is_mid_line(self) -> bool:
        return self._size > 0 or self._in_array

    @property
    def unfinished_line(self) -> bytes:
        return b"".join(self._pieces)

    def split(self, chunks: Iterable[bytes]) -> Iterator[Block]:
        """Feed all of a file, and end it."""
        try:
            for chunk in chunks:
                yield from self.feed(chunk)
        except EOFError:
            yield Unreadable("truncated-line", "the compressed data is cut off here")
        else:
            yield from self.end()

    def feed(self, chunk: bytes) -> Iterator[Block]:
        """An empty chunk is a pause, which is passed on unless it comes in mid-line."""
        if not chunk:
            if self._is_followed:
                yield from self.end_whole_event()
            if not self._size:
                yield Pause()
            return
        self._has_grown = True
        if self._is_first_line:
            chunk = self._look_for_cr(chunk)
        if self._cr_ends_lines:
            chunk = self._with_newlines(chunk)
        if self._was_ended_early:
            chunk = chunk.lstrip(b" \t\r")
            self._was_ended_early = not chunk
            if chunk and not chunk.startswith(b"\n"):
                yield SameLine()
            chunk = chunk.removeprefix(b"\n")
        end = chunk.rfind(b"\n") + 1
        if end:
            yield from self._whole_lines(chunk, end)
        if end < len(chunk):
            yield from self._hold(chunk[end:])

    def end_whole_event(self) -> Iterator[Block]:
        """Yield the unfinished line, if it lacks nothing but its newline."""
        if self._size and self._has_grown and ends_event(self.unfinished_line):
            yield from self.end()
            self._was_ended_early = True
        self._has_grown = False

    def end(self) -> Iterator[Block]:
        """Yield the unfinished line, if there is one."""
        line, size = self.unfinished_line, self._size
        self._pieces, self._size, self._in_array = [], 0, False
        if size > self.limit + 1 or not self._is_within_limit(line):
            yield too_long(self.limit)
        elif size:
            yield Fragment(line, is_last=True)

    def _look_for_cr(self, chunk: bytes) -> bytes:
        start = self.unfinished_line + chunk
        self._cr_ends_lines = b"\r" in start and bool(_FIELD_ENDED_BY_CR.match(start))
        is_decided = self._cr_ends_lines or b"\n" in chunk or len(start) > _LONG_ARRAY
        self._is_first_line = not is_decided and len(start) <= self.limit
        if not self._cr_ends_lines:
            return chunk
        self._pieces, self._size = [], 0
        return start

    def _with_newlines(self, chunk: bytes) -> bytes:
        rest = chunk.removeprefix(b"\n") if self._follows_cr else chunk
        self._follows_cr = chunk.endswith(b"\r")
        return rest.replace(b"\r\n", b"\n").replace(b"\r", b"\n")

    def _whole_lines(self, chunk: bytes, end: int) -> Iterator[Block]:
        start = 0
        if self._in_array or self._size > self.limit + 1:
            start = chunk.index(b"\n") + 1
            yield chunk[:start] if self._in_array else too_long(self.limit)
        block = b"".join([*self._pieces, memoryview(chunk)[start:end]])
        self._pieces, self._size, self._in_array = [], 0, False
        if len(block) > self.limit:
            for line in block.split(b"\n")[:-1]:
                yield line + b"\n" if self._is_within_limit(line) else too_long(self.limit)
        elif block:
            yield block

    def _hold(self, piece: bytes) -> Iterator[Block]:
        long = min(self.limit, _LONG_ARRAY)
        was_short = self._size <= long
        self._pieces.append(piece)
        self._size += len(piece)
        if self._splits_arrays and not self._in_array and was_short and self._size > long:
            self._in_array = bool(ARRAY.match(self.unfinished_line))
        if self._in_array:
            yield Fragment(self.unfinished_line, is_last=False)
            self._size = 0
        if self._in_array or self._size > self.limit + 1:
            self._pieces.clear()

    def _is_within_limit(self, line: bytes) -> bool:
        # The CR of a CRLF is left out, so that line endings never decide a verdict.
        if len(line) - line.endswith(b"\r") <= self.limit:
            return True
        return self._splits_arrays and bool(ARRAY.match(line))


def starts_afresh(line: bytes) -> bool:
    """Tell whether a file's first line is no continuation of what the file before it held."""
    if line.startswith(codecs.BOM_UTF8) or line.rstrip() in (b"{", b"["):
        return True
    if ARRAY.match(line):
        return True
    return b"{" in line and line.rstrip().endswith(b"}") and ends_event(line)


def continues(unfinished: bytes, line: bytes) -> bool:
    """Tell whether a file's first line is the rest of the last line of the file before it."""
    joined = (unfinished + line).rstrip(b", \r")
    if ends_event(joined) or ends_event(joined.removeprefix(b"[")) or not starts_afresh(line):
        return True
    awaits_value = not unfinished.strip() or unfinished.rstrip().endswith((b":", b",", b"["))
    return awaits_value and line.rstrip() in (b"{", b"[")


def ends_event(line: bytes) -> bool:
    """Tell whether a line that lacks its newline is a whole event, or the end of one."""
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
