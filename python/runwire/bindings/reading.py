"""Reads streams as typed events."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from importlib import import_module
from typing import Any

from runwire import pointers
from runwire.bindings import codec
from runwire.bindings.codec import DecodeError, parse
from runwire.bindings.plan.naming import type_name
from runwire.catalog import Catalog, CatalogLike, event_schema, load_catalog
from runwire.documents.validators import value_validator
from runwire.errors import LineError, OnError, RunwireError, StreamWarning, raise_error
from runwire.input import folders
from runwire.input.batches import Events
from runwire.input.blocks import MAX_LINE_BYTES
from runwire.input.formats import Format
from runwire.input.items import BadRecord, Lines, Sentinel
from runwire.input.sources import Source, Sources
from runwire.input.stream import Stream, open_stream
from runwire.text.quoting import safe_pointer
from runwire.validation.checker import StreamChecker
from runwire.validation.options import Options
from runwire.validation.streams import refuse_endless


def read(
    source: Sources,
    catalog: CatalogLike | None = None,
    *,
    on_error: OnError | None = None,
    follow: bool = False,
    until_end: bool = False,
    max_line_bytes: int = MAX_LINE_BYTES,
) -> Iterator[Any]:
    """Yield the events of a stream, or of each in a folder or a list of paths, as dataclasses.

    A bad line raises `LineError`, unless `on_error` is given: then it gets the error, and reading
    goes on. With `follow`, wait for a file to grow; `until_end` does so until every run has ended.
    """
    loaded = None if catalog is None else load_catalog(catalog)
    streams: Iterable[Source]
    if not (follow or until_end):
        streams = folders.streams_of(source, loaded)
    elif len(streams := folders.each_of(source)) > 1:
        raise RunwireError("only one file can be followed, as the next would never get its turn")
    report = on_error or raise_error
    return _read(streams, loaded, report, follow or until_end, until_end, max_line_bytes)


def _read(
    sources: Iterable[Source],
    catalog: Catalog | None,
    on_error: OnError,
    follow: bool,
    until_end: bool,
    limit: int,
) -> Iterator[Any]:
    on_notice = partial(warnings.warn, category=StreamWarning) if follow else None
    for source in sources:
        with open_stream(source, catalog, follow=on_notice, max_line_bytes=limit) as stream:
            runs = None
            if stream.router and until_end:
                refuse_endless(stream.router.format)
                runs = StreamChecker(stream.path, stream.router, Options())
            yield from typed_events(stream, on_error, runs)


def typed_events(
    stream: Stream, on_error: OnError, runs: StreamChecker | None = None
) -> Iterator[Any]:
    """With `runs`, stop once that has seen every run end."""
    for item in stream.events():
        if type(item) is Events:
            decode = decoder(item.format)
            if runs:
                channels = dict.fromkeys(range(len(item.texts)), item.channel)
                runs.feed(Lines(item.texts, list(item.lines), channels=channels))
            for line, text in zip(item.lines, item.originals, strict=True):
                try:
                    event = decode(text)
                except DecodeError as refusal:
                    on_error(line_error(stream.path, line, refusal))
                else:
                    yield event
        elif isinstance(item, BadRecord):
            on_error(item.error(stream.path))
        elif runs and isinstance(item, Sentinel):
            runs.feed(item)
        elif runs and stream.is_at_rest(item) and runs.all_ended:
            return


def line_error(path: str, line: int, refusal: DecodeError) -> LineError:
    return LineError(path, line, safe_pointer(pointers.split(refusal.pointer)), refusal.message)


@lru_cache(maxsize=32)
def decoder(format: Format) -> Callable[[bytes], Any]:
    """Return a function from a line to its event, which raises `DecodeError`."""
    catalog, envelope = format
    is_document = envelope.name in catalog.documents
    read_event = event_reader(catalog, type_name(envelope.name) if is_document else None)
    version = envelope.version
    if version is None:
        return lambda text: read_event(parse(text))
    field, current = version.field, version.current

    def decode(text: bytes) -> Any:
        value = parse(text)
        event = read_event(value)
        stated = value.get(field) if type(value) is dict else None
        if stated != current and (why := version.refusal(stated)):
            raise DecodeError(why).inside(field)
        return event

    return decode


def event_reader(catalog: Catalog, class_name: str | None = None) -> codec.Reader:
    """Return a function from a parsed line to an event or, if one is named, to that class."""
    if catalog.is_built_in:
        package = import_module(f"runwire.events.{catalog.name.replace('-', '_')}")
        if class_name:
            return codec.event_reader(getattr(package, class_name))
        return package.read_parsed  # type: ignore[no-any-return]
    from runwire.bindings import dynamic

    read_typed = dynamic.event_reader(catalog, class_name)
    is_valid = lru_cache(lambda: value_validator(event_schema(catalog)).is_valid)

    def read_any(value: Any) -> Any:
        """Classes are approximate. A valid event that fits none is kept all the same."""
        try:
            return read_typed(value)
        except DecodeError:
            if not is_valid()(value):
                raise
            return codec.Record(extra=value) if isinstance(value, dict) else value

    return read_any
