"""Regroups chunks into blocks of whole lines, holding no more of a line than the limit allows."""

from collections.abc import Iterable, Iterator

MAX_LINE_BYTES = 64 << 20


class Unterminated(bytes):
    """A last line that no newline follows."""


class Unreadable(bytes):
    """Stands in for a line that could not be read. No parser accepts it."""

    rule: str
    message: str

    @classmethod
    def because(cls, rule: str, message: str) -> "Unreadable":
        line = cls(b"\0")
        line.rule, line.message = rule, message
        return line


def blocks(chunks: Iterable[bytes], limit: int = MAX_LINE_BYTES) -> Iterator[bytes]:
    """Yield the lines that each chunk completes, or one `Unterminated` or `Unreadable` line.

    An empty chunk gives an empty block, unless a line is half-written.
    """
    too_long = Unreadable.because(
        "line-too-long", f"the line is longer than {limit:,} bytes; --max-line-bytes raises that"
    )
    pieces: list[bytes] = []
    size = 0
    try:
        for chunk in chunks:
            end = chunk.rfind(b"\n") + 1
            if end:
                start = 0
                if size > limit + 1:
                    start = chunk.index(b"\n") + 1
                    yield too_long
                block = b"".join([*pieces, memoryview(chunk)[start:end]])
                pieces, size = [], 0
                if len(block) > limit:
                    lines = lines_of(block)
                    yield from (too_long if _length(x) > limit else x + b"\n" for x in lines)
                elif block:
                    yield block
            elif not chunk and not size:
                yield b""
            size += len(chunk) - end
            if size > limit + 1:
                pieces.clear()
            elif end < len(chunk):
                pieces.append(chunk[end:])
    except EOFError:
        yield Unreadable.because("truncated-line", "the compressed data is cut off here")
        return
    if size:
        last = Unterminated(b"".join(pieces))
        yield too_long if size > limit + 1 or _length(last) > limit else last


def lines_of(block: bytes) -> list[bytes]:
    if isinstance(block, Unterminated | Unreadable):
        return [block]
    return block.split(b"\n")[:-1]


def _length(line: bytes) -> int:
    """Leave out the CR of a CRLF, so that line endings never decide a verdict."""
    return len(line) - line.endswith(b"\r")
