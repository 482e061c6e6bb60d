"""What the commands share in talking to a terminal."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice, repeat
from typing import TYPE_CHECKING, Any
from unicodedata import east_asian_width

from runwire.errors import LineError
from runwire.text.escaping import harmless, is_plain, printable, printable_json

if TYPE_CHECKING:
    from rich.progress import Progress

_COLOURS = {
    "error": "1;31",
    "warning": "1;33",
    "note": "36",
    "good": "32",
    "faint": "2",
    "name": "1",
}
_PROGRESS_DELAY_SECONDS = 0.5
_ROWS_AT_ONCE = 500


def complain(message: object) -> None:
    print(f"runwire: {printable(str(message))}", file=sys.stderr)


class BadLines:
    """Reports the lines that a command skips, on standard error."""

    def __init__(self) -> None:
        self.count = 0

    def __call__(self, error: LineError) -> None:
        self.count += 1
        print(printable(str(error)), file=sys.stderr)


def coloured(text: str, tone: str) -> str:
    if text and sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        return f"\x1b[{_COLOURS[tone]}m{text}\x1b[0m"
    return text


def printable_lines(text: str) -> list[str]:
    """Keep the lines and tabs of a text, and escape whatever else could steer its reader."""
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    return [harmless(line) for line in lines]


def print_json(document: Any) -> None:
    print(_indented(document))


def print_json_rows(name: str, rows: Iterable[object], others: dict[str, Any]) -> None:
    """Print an object whose first member is an array, without holding all of that."""
    head, tail = _indented({name: [], **others}).split("[]", 1)
    rows, opening = iter(rows), "["
    sys.stdout.write(head)
    while batch := list(islice(rows, _ROWS_AT_ONCE)):
        items = _indented(batch).removeprefix("[").removesuffix("\n]")
        sys.stdout.write(opening + items.replace("\n", "\n  "))
        opening = ","
    print("[]" if opening == "[" else "\n  ]", tail, sep="")


def _indented(document: Any) -> str:
    """`json` is slow when it indents, and msgspec cannot write ASCII."""
    import msgspec  # `--help` starts sooner without it.

    try:
        text = msgspec.json.format(json.dumps(document), indent=2)
    except msgspec.DecodeError:  # It refuses half a surrogate pair, as in a path that is no UTF-8.
        text = json.dumps(document, indent=2)
    return printable_json(text)


def width_of(text: str) -> int:
    """Count the columns of a terminal that a text takes."""
    return len(text) + (0 if text.isascii() else sum(east_asian_width(c) in "WF" for c in text))


def print_table(rows: Sequence[Sequence[str]], *, right: Sequence[int] = ()) -> None:
    """Print rows in columns. Those whose index is in `right` are aligned right."""
    columns = [
        _padded(cells, str.rjust if index in right else str.ljust)
        for index, cells in enumerate(zip(*rows, strict=True))
    ]
    lines = map(str.rstrip, map("  ".join, zip(*columns, strict=True)))
    while batch := list(islice(lines, _ROWS_AT_ONCE)):
        print("\n".join(batch))


def _padded(cells: Sequence[str], pad: Callable[[str, int], str]) -> Iterable[str]:
    """Make the cells of a column equally wide. Most are plain, and need no closer look."""
    if is_plain("".join(cells)):
        return map(pad, cells, repeat(max(map(len, cells))))
    texts = list(map(printable, cells))
    widest = max(map(width_of, texts))
    return [pad(text, len(text) + widest - width_of(text)) for text in texts]


@contextmanager
def progress_bar(total: Callable[[], int]) -> Iterator[Callable[[int], None] | None]:
    """Give a function that counts bytes, and shows a bar once the work proves to be long."""
    if not sys.stderr.isatty():
        yield None
        return
    due = time.monotonic() + _PROGRESS_DELAY_SECONDS
    bar: Progress | None = None
    done = 0

    def advance(count: int) -> None:
        nonlocal bar, done
        done += count
        if bar is None and time.monotonic() > due:
            bar = _start_bar(total())
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.stop()


def _start_bar(total: int) -> "Progress":
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("", total=total or None)
    bar.start()
    return bar
