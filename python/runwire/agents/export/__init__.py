"""Converts streams to the common envelope, to CloudEvents, to a lean envelope or to traces."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Literal, Protocol, TypeAlias, get_args

from runwire.agents.export.cloudevents import CloudEvents
from runwire.agents.export.lean import Lean
from runwire.agents.export.runtime_events import RuntimeEvents
from runwire.agents.producers import interpretable
from runwire.agents.reading.intake import Intake, Wanted
from runwire.agents.usage.prices import Prices, prices_of
from runwire.catalog import Catalog, CatalogLike, load_catalog
from runwire.errors import OnError, RunwireError
from runwire.input import folders
from runwire.input.batches import Item
from runwire.input.blocks import MAX_LINE_BYTES
from runwire.input.sources import Source, Sources
from runwire.input.stream import open_stream
from runwire.text.patterns import on_first_use

Target: TypeAlias = Literal["runtime-events", "cloudevents", "lean", "otlp"]

_CONVERTED = on_first_use(
    rb'\{"schema_version":"1","id":"evt_\w+","kind":"[^"]+","time":"[^"]+","app":"runwire",'
    rb'|\{"specversion":"1\.0","id":"\w+","source":"[^"]+","type":"runwire\.'
    rb'|\{"resourceSpans":\[(?:\]|\{"resource":.{,300}"scope":\{"name":"runwire"\})'
)
"""The start of a line of runtime-events, of CloudEvents, and of traces."""
_START_BYTES = 1 << 16


class Exporter(Protocol):
    """Writes one target format, file by file."""

    def lines(self, path: str, items: Iterator[Item]) -> Iterator[bytes]:
        """Convert one file. Each piece is any number of whole lines."""

    def finish(self) -> Iterator[bytes]:
        """Yield what is known only after the last file."""


_WRAPPERS: dict[str, tuple[Callable[[Intake], Exporter], Wanted]] = {
    "cloudevents": (CloudEvents, "headers and times"),
    "lean": (Lean, "headers"),
}
"""The targets that only wrap each event, and so have no costs."""


def convert(
    source: Sources,
    to: Target = "runtime-events",
    catalog: CatalogLike | None = None,
    *,
    on_error: OnError | None = None,
    content: bool = False,
    prices: str | os.PathLike[str] | None = None,
    model: str | None = None,
    max_line_bytes: int = MAX_LINE_BYTES,
) -> Iterator[bytes]:
    """Yield the lines of a converted stream, in UTF-8 and with their newlines, as it is read.

    A damaged line raises `LineError`, unless `on_error` is given: then the rest is converted.
    Noise between the events gives a `StreamWarning`. Traces have text only with `content`.
    `prices` and `model` are those of `summarize`.
    """
    loaded = None if catalog is None else load_catalog(catalog)
    files = folders.streams_of(source, loaded)
    output = convert_files(
        files, to, loaded, on_error, content, max_line_bytes, prices_of(prices, model)
    )
    return _whole_lines(output)


def _whole_lines(pieces: Iterator[bytes]) -> Iterator[bytes]:
    unfinished: list[bytes] = []
    for piece in pieces:
        unfinished.append(piece)
        if piece.endswith(b"\n"):
            yield from io.BytesIO(b"".join(unfinished))
            unfinished.clear()


def convert_files(
    files: Iterable[Source],
    to: Target,
    catalog: Catalog | None,
    on_error: OnError | None,
    content: bool,
    max_line_bytes: int,
    prices: Prices,
) -> Iterator[bytes]:
    """Yield what some files convert to, in pieces. Only those of traces can end in mid-line."""
    if to not in get_args(Target):
        choices = ", ".join(get_args(Target))
        raise RunwireError(f'cannot convert to "{to}": expected one of {choices}')
    if to == "otlp":
        from runwire.agents.export import otlp

        return otlp.export(files, interpretable(catalog), on_error, content, max_line_bytes, prices)
    if to == "runtime-events":
        intake = Intake(on_error, "fields", checks_types=True, is_wrapping=True)
        common = RuntimeEvents(intake, prices)
        return _convert(files, common, interpretable(catalog), intake, max_line_bytes)
    if prices.are_users:
        raise RunwireError(f"prices and a model are for runtime-events and otlp; {to} has no costs")
    wrapper, wanted = _WRAPPERS[to]
    intake = Intake(on_error, wanted, checks_types=True, is_wrapping=True)
    return _convert(files, wrapper(intake), catalog, intake, max_line_bytes)


def is_converted(file: Path) -> bool:
    """Tell whether each line of a file shows that `convert` wrote it. A lean one cannot."""
    with file.open("rb") as lines:
        while start := lines.readline(_START_BYTES):
            if not _CONVERTED.match(start):
                return False
            while start and not start.endswith(b"\n"):
                start = lines.readline(_START_BYTES)
    return True


def _convert(
    files: Iterable[Source], exporter: Exporter, catalog: Catalog | None, intake: Intake, limit: int
) -> Iterator[bytes]:
    for file in files:
        with open_stream(file, catalog, tells_idle=True, max_line_bytes=limit) as stream:
            yield from filter(None, exporter.lines(stream.path, intake.events(stream)))
    yield from filter(None, exporter.finish())
    intake.finish()
