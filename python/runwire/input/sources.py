"""Opens sources, and yields their content as chunks of UTF-8."""

import codecs
import errno
import io
import os
import select
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any, TypeAlias

from runwire.errors import SourceError
from runwire.input.compression import decompressed

Source: TypeAlias = str | os.PathLike[str] | bytes | IO[Any] | Iterable[str | bytes]
"""A path, `-` for standard input, the content itself, an open file, or lines."""
Sources: TypeAlias = Source | Iterable[str | os.PathLike[str]]
"""One source, or several paths."""

STDIN = "-"
_PATHS = (str, os.PathLike)
CHUNK_BYTES = 1 << 17  # Small enough for a chunk and its lines to stay in the CPU's cache.
_BUFFER_BYTES = 1 << 15  # Most session logs come in one read.
_IDLE_SECONDS = 0.25


def name_of(source: Sources) -> str:
    if isinstance(source, _PATHS):
        return "<stdin>" if source == STDIN else os.fspath(source)
    name = getattr(source, "name", None)
    return name if isinstance(name, str) else "<stream>"


def path_of(source: Source) -> str | None:
    if isinstance(source, _PATHS) and source != STDIN:
        return os.fspath(source)
    return None


def size_of(source: Source) -> int:
    """Return the size of a file, and 0 for anything whose size is unknown."""
    try:
        return os.path.getsize(source) if isinstance(source, _PATHS) else 0  # noqa: PTH202
    except OSError:
        return 0


def is_pipe(source: Source) -> bool:
    """Tell whether the bytes come straight from their writer, and were never saved."""
    try:
        file: Any = sys.stdin if source == STDIN else source
        mode = os.stat(path_of(source) or file.fileno()).st_mode  # noqa: PTH116
    except (OSError, ValueError, AttributeError):  # It is only in memory.
        return False
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


@contextmanager
def opened(source: Source) -> Iterator[io.BufferedIOBase | Iterable[str | bytes]]:
    """Give a binary file, or lines. Whatever goes wrong in reading them is a `SourceError`."""
    try:
        if source == STDIN:
            if sys.stdin is None:
                raise OSError(errno.EBADF, "standard input is closed")
            yield sys.stdin.buffer
        elif isinstance(source, _PATHS):
            with open(source, "rb", _BUFFER_BYTES) as file:  # noqa: PTH123
                yield file
        elif isinstance(source, bytes):
            yield io.BytesIO(source)
        else:
            yield source
    except OSError as error:
        raise SourceError(f"{name_of(source)}: {error.strerror or error}") from None
    except UnicodeDecodeError as error:
        message = f"not valid {error.encoding}: {error.reason}"
        raise SourceError(f"{name_of(source)}: {message}") from None


def chunks(
    content: io.BufferedIOBase | Iterable[str | bytes],
    *,
    tells_idle: bool = False,
    on_progress: Callable[[int], None] | None = None,
) -> Iterator[bytes]:
    """Yield what `opened` gave, as UTF-8. Raises EOFError where compressed data is cut off.

    With `tells_idle`, an empty chunk comes before the first wait for live input.
    """
    raw: Iterator[bytes]
    if isinstance(content, io.BufferedIOBase):
        raw = _read(content, tells_idle, on_progress)
    else:
        raw = map(as_line, content)
        if tells_idle and _may_keep_waiting(content):
            yield b""
    recode = Utf8Recoder()
    for chunk in raw:
        if (text := recode(chunk)) or not chunk:
            yield text
    if recode.undecided:
        yield recode.undecided


class Utf8Recoder:
    """Turns UTF-16, which PowerShell's `>` writes with a byte order mark, into UTF-8."""

    def __init__(self) -> None:
        self.undecided = b""
        """A first byte, while there is no second to tell the encoding by."""
        self._is_decided = False
        self._decoder: codecs.IncrementalDecoder | None = None

    def __call__(self, chunk: bytes) -> bytes:
        if not self._is_decided:
            chunk, self.undecided = self.undecided + chunk, b""
            if len(chunk) < 2:
                self.undecided = chunk
                return b""
            self._is_decided = True
            if chunk.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                self._decoder = codecs.getincrementaldecoder("utf-16")(errors="surrogatepass")
        if self._decoder is None:
            return chunk
        return self._decoder.decode(chunk).encode(errors="surrogatepass")


def _may_keep_waiting(lines: Iterable[str | bytes]) -> bool:
    """Only a list or a file is sure to be at hand. Any other lines may be a program's output."""
    if isinstance(lines, io.IOBase):
        return not lines.seekable()
    return not isinstance(lines, Sequence)


def as_line(line: str | bytes) -> bytes:
    if not isinstance(line, str | bytes | bytearray):
        raise TypeError(f"a source has lines or paths, not {type(line).__name__}")
    data = line.encode(errors="surrogatepass") if isinstance(line, str) else line
    return data if data.endswith(b"\n") else data + b"\n"


def _read(
    file: io.BufferedIOBase, tells_idle: bool, on_progress: Callable[[int], None] | None
) -> Iterator[bytes]:
    unpacked = decompressed(file, CHUNK_BYTES)
    is_file = file.seekable()
    # A file gives whole chunks, so that workers see the same blocks.
    read = file.read if is_file else file.read1
    done = 0
    while True:
        chunk = next(unpacked, b"") if unpacked else read(CHUNK_BYTES)
        if on_progress and is_file:
            on_progress(file.tell() - done)
            done = file.tell()
        if not chunk:
            return
        yield chunk
        if tells_idle and not is_file and _is_idle(file):
            tells_idle = not chunk.endswith(b"\n")
            yield b""


def _is_idle(pipe: io.BufferedIOBase) -> bool:
    try:
        return not select.select([pipe], [], [], _IDLE_SECONDS)[0]
    except (OSError, ValueError):  # Windows cannot wait on a pipe, and some files have no number.
        return True
