"""Converts streams to the common envelope, to CloudEvents, or to a lean envelope."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Literal, TypeAlias

from runwire.agents import interpretable
from runwire.bindings.codec import dump
from runwire.catalog import CatalogLike, load_catalog
from runwire.conversion.cloudevents import to_cloudevents
from runwire.conversion.common import to_common
from runwire.errors import RunwireError
from runwire.lines import sources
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
    streams = (read_lines(stream, loaded, on_error) for stream in sources.expand([source]))
    return (line + b"\n" for line in chain.from_iterable(map(_CONVERTERS[to], streams)))


def _to_lean(lines: Iterable[Line]) -> Iterator[bytes]:
    for line in lines:
        catalog, envelope = line.format
        if "lean" not in catalog.envelopes:
            raise RunwireError(f'cannot convert to lean: "{catalog.name}" has no lean envelope')
        if event := project(catalog, envelope, catalog.envelopes["lean"], line.value):
            yield dump(event)


_CONVERTERS = {"runtime-events": to_common, "cloudevents": to_cloudevents, "lean": _to_lean}
