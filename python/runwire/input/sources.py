"""Opens sources, and yields their content as chunks of UTF-8."""

import codecs
import errno
import io
import os
import select
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO, Any, TypeAlias

from runwire.errors import SourceError
from runwire.input import following, logs
from runwire.input.compression import decompressed
from runwire.input.items import Seam
from runwire.paths import entries_under

Source: TypeAlias = str | os.PathLike[str] | bytes | IO[Any] | Iterable[str | bytes]
"""A path, `-` for standard input, the content itself, an open file, or lines."""

STDIN = "-"
SUFFIXES = tuple(a + b for a in (".jsonl", ".ndjson") for b in ("", ".gz", ".zst"))
CHUNK_BYTES = 1 << 17  # Small enough for a chunk and its lines to stay in the CPU's cache.
_IDLE_SECONDS = 0.25


def name_of(source: Source) -> str:
    if isinstance(source, str | os.PathLike):
        return "<stdin>" if source == STDIN else os.fspath(source)
    name = getattr(source, "name", None)
    return name if isinstance(name, str) else "<stream>"


def expand(sources: Iterable[Source]) -> list[Source]:
    """Replace each folder by the streams in it, at any depth, in order of name."""
    found: list[Source] = []
    for source in sources:
        if not isinstance(source, str | os.PathLike) or not os.path.isdir(source):  # noqa: PTH112
            found.append(source)
        elif streams := _streams_in(os.fspath(source)):
            found += streams
        else:
            raise SourceError(f"{name_of(source)}: no .jsonl or .ndjson files in this folder")
    return found


def local() -> list[str]:
    """Return the session logs of this user."""
    folders = logs.local_folders()
    present = filter(os.path.isdir, folders)
    if found := [file for folder in present for file in _streams_in(folder, suffixes=())]:
        return found
    raise logs.none_found(folders)


def _streams_in(folder: str, suffixes: tuple[str, ...] = SUFFIXES) -> list[str]:
    """Return the logs in a folder, and the other files that have these suffixes."""
    try:
        named = (entry for _, entry in entries_under(folder) if "json" in entry.name.lower())
        return logs.among([entry.path for entry in named if _is_stream(entry)], suffixes)
    except OSError as error:
        raise SourceError(f"{error.filename}: {error.strerror}") from None


def _is_stream(entry: os.DirEntry[str]) -> bool:
    """A named pipe could block for ever. A broken link stays, so that it fails to open."""
    return entry.is_file() or (entry.is_symlink() and not Path(entry).exists())


def size_of(source: Source) -> int:
    """Return the size of a file, and 0 for anything whose size is unknown."""
    try:
        return os.path.getsize(source) if isinstance(source, str | os.PathLike) else 0  # noqa: PTH202
    except OSError:
        return 0


def chunks(
    source: Source,
    *,
    follow: bool = False,
    tells_idle: bool = False,
    on_progress: Callable[[int], None] | None = None,
) -> Generator[bytes | Seam, None, None]:
    """Yield the content of a source. An empty chunk means that a followed file has no more yet.

    With `tells_idle`, one also comes before waiting on a pipe or on lines that a program yields.
    Raises EOFError where compressed data is cut off.
    """
    name, path = name_of(source), None
    try:
        with ExitStack() as stack:
            if source == STDIN:
                if sys.stdin is None:
                    raise OSError(errno.EBADF, "standard input is closed")
                source = sys.stdin.buffer
            elif isinstance(source, str | os.PathLike):
                path = name
                source = stack.enter_context(open(source, "rb"))  # noqa: PTH123
            elif isinstance(source, bytes):
                source = io.BytesIO(source)
            if not isinstance(source, io.BufferedIOBase):
                if tells_idle and not isinstance(source, Sequence | io.TextIOBase):
                    yield b""
                yield from _without_mark(map(_as_line, source))
                return
            unpacked = decompressed(source, CHUNK_BYTES)
            if follow and not unpacked and following.can_grow(source):
                for content in following.follow(source, path, CHUNK_BYTES):
                    yield from _without_mark(content)
                    yield Seam.NEW_FILE
            else:
                yield from _without_mark(_read(source, unpacked, tells_idle, on_progress))
    except OSError as error:
        raise SourceError(f"{name}: {error.strerror or error}") from None
    except UnicodeDecodeError as error:
        raise SourceError(f"{name}: not valid {error.encoding}: {error.reason}") from None


def _as_line(line: str | bytes) -> bytes:
    data = line.encode(errors="surrogatepass") if isinstance(line, str) else line
    return data if data.endswith(b"\n") else data + b"\n"


def _read(
    file: io.BufferedIOBase,
    unpacked: Iterator[bytes] | None,
    tells_idle: bool,
    on_progress: Callable[[int], None] | None,
) -> Iterator[bytes]:
    is_file = file.seekable()
    read = (
        file.read if is_file else file.read1
    )  # Whole chunks, so that workers see the same blocks.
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


def _without_mark(content: Iterator[bytes]) -> Iterator[bytes]:
    """Turn UTF-16, which PowerShell's `>` writes with a byte order mark, into UTF-8."""
    head = b""
    for chunk in content:
        head += chunk
        if len(head) >= 2:
            break
        if not head:
            yield b""
    content = chain([head] if head else [], content)
    if not head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        yield from content
        return
    decoder = codecs.getincrementaldecoder("utf-16")(errors="surrogatepass")
    for chunk in content:
        text = decoder.decode(chunk)
        if text or not chunk:
            yield text.encode(errors="surrogatepass")
