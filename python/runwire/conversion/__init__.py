"""Converts streams to the common envelope, to CloudEvents, or to a lean envelope."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal, TypeAlias

from runwire.agents import interpretable
from runwire.bindings.codec import dump
from runwire.catalog import CatalogLike, load_catalog
from runwire.conversion.cloudevents import to_cloudevents
from runwire.conversion.common import to_common
from runwire.conversion.ids import bare
from runwire.errors import LineError, RunwireError
from runwire.lines import sources, syntax
from runwire.lines.sources import Source
from runwire.projection import project
from runwire.reading import Line, OnError, read_lines

Target: TypeAlias = Literal["runtime-events", "cloudevents", "lean"]


def convert(
    source: Source,
    to: Target = "runtime-events",
    catalog: CatalogLike | None = None,
    *,
    on_error: OnError | None = None,
) -> Iterator[bytes]:
    """Yield the lines of a converted stream, in UTF-8 and with their newlines, as it is read.

    A bad line raises `LineError`, unless `on_error` is given: then the rest is converted.
    """
    if to not in _CONVERTERS:
        raise RunwireError(f'cannot convert to "{to}": expected one of {", ".join(_CONVERTERS)}')
    loaded = None if catalog is None else load_catalog(catalog)
    if to == "runtime-events":
        loaded = interpretable(loaded)
    streams = (
        _wrappable(sources.name_of(stream), read_lines(stream, loaded, on_error), on_error)
        for stream in sources.expand([source])
    )
    return (line + b"\n" for line in chain.from_iterable(map(_CONVERTERS[to], streams)))


def _wrappable(path: str, lines: Iterable[Line], on_error: OnError | None) -> Iterator[Line]:
    """Refuse an event that, two levels further down, would nest too deep to be read again."""
    for line in lines:
        try:
            if syntax.brackets(line.text) > syntax.MAX_DEPTH - 2:
                syntax.object_line(b'{"":{"":%b}}' % bare(line.text))
        except syntax.BadLine:
            error = LineError(path, line.number, "", "the event nests too deep to be converted")
            if on_error is None:
                raise error from None
            on_error(error)
        else:
            yield line


def _to_lean(lines: Iterable[Line]) -> Iterator[bytes]:
    for line in lines:
        catalog, envelope = line.format
        if "lean" not in catalog.envelopes:
            raise RunwireError(f'cannot convert to lean: "{catalog.name}" has no lean envelope')
        if event := project(catalog, envelope, catalog.envelopes["lean"], line.value):
            yield dump(event)


_CONVERTERS = {"runtime-events": to_common, "cloudevents": to_cloudevents, "lean": _to_lean}
