"""Reads streams as typed events."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple, TypeAlias

from runwire import pointers
from runwire.bindings.codec import DecodeError, Record, parse
from runwire.catalog import Catalog, CatalogLike, event_schema, load_catalog
from runwire.catalog.model import Version
from runwire.catalog.validators import matcher, value_validator
from runwire.errors import LineError
from runwire.lines import framing, sources, syntax
from runwire.lines.detection import Format, detect
from runwire.lines.sources import Source
from runwire.validation.checker import Checker, Options
from runwire.validation.streams import refuse_endless
from runwire.wording import quote, safe_pointer

OnError: TypeAlias = Callable[[LineError], object]


class Line(NamedTuple):
    format: Format
    number: int
    text: bytes
    value: Any
    """The line as plain JSON values."""
    event: Any


def read(
    source: Source,
    catalog: CatalogLike | None = None,
    *,
    on_error: OnError | None = None,
    follow: bool = False,
    until_end: bool = False,
    max_line_bytes: int = framing.MAX_LINE_BYTES,
) -> Iterator[Any]:
    """Yield the events of a stream, or of each stream in a folder, as dataclasses.

    A bad line raises `LineError`, unless `on_error` is given: then it gets the error, and reading
    goes on. With `follow`, wait for a file to grow; `until_end` does so until every run has ended.
    """
    loaded = None if catalog is None else load_catalog(catalog)
    streams = [source] if follow or until_end else sources.expand([source])
    return (
        line.event
        for stream in streams
        for line in read_lines(stream, loaded, on_error, follow, until_end, max_line_bytes)
    )


def read_lines(
    source: Source,
    catalog: Catalog | None,
    on_error: OnError | None,
    follow: bool = False,
    until_end: bool = False,
    max_line_bytes: int = framing.MAX_LINE_BYTES,
) -> Iterator[Line]:
    path = sources.name_of(source)
    with closing(sources.chunks(source, follow=follow or until_end)) as chunks:
        format, blocks = detect(path, framing.blocks(chunks, max_line_bytes), catalog)
        read_event = event_reader(format.catalog) if format else _no_catalog
        check_version = _version_check(format.envelope.version if format else None)
        runs = None
        if format and until_end:
            refuse_endless(format)
            runs = Checker(path, format, Options())
        number = 0
        for block in blocks:
            if runs:
                runs.feed(block)
                if not block and runs.all_ended:
                    return
            for text in framing.lines_of(block):
                number += 1
                try:
                    value = parse(text)
                    event = read_event(value)
                    check_version(value)
                except DecodeError as refusal:
                    error = _explain(path, number, text, refusal, format)
                    if error and on_error is None:
                        raise error from None
                    if error and on_error:
                        on_error(error)
                else:
                    assert format
                    yield Line(format, number, text, value, event)


def event_reader(catalog: Catalog) -> Callable[[Any], Any]:
    if catalog.is_built_in:
        package = import_module(f"runwire.events.{catalog.name.replace('-', '_')}")
        return package.read_parsed  # type: ignore[no-any-return]
    from runwire.bindings import dynamic

    read_typed = dynamic.event_reader(catalog)
    is_valid = cache(lambda: value_validator(event_schema(catalog)).is_valid)

    def read_any(value: Any) -> Any:
        """Classes are approximate. A valid event that fits none is kept all the same."""
        try:
            return read_typed(value)
        except DecodeError:
            if not is_valid()(value):
                raise
            return Record(extra=value) if isinstance(value, dict) else value

    return read_any


def _version_check(version: Version | None) -> Callable[[Any], None]:
    def check(event: Any) -> None:
        stated = event.get(version.field) if version and type(event) is dict else None
        if version and not is_supported(stated):
            raise DecodeError(f"version {quote(stated)} is not supported").inside(version.field)

    is_supported: Callable[[Any], bool] = matcher(version.pattern if version else "")
    return check


def _no_catalog(value: Any) -> Any:
    raise DecodeError("no catalog matches this line")


def _explain(
    path: str, number: int, text: bytes, refusal: DecodeError, format: Format | None
) -> LineError | None:
    """Word a refusal as `validate` would. A blank line is no error."""
    pointer, message = refusal.pointer, refusal.message
    any_value = bool(format and format.envelope.takes_any_value)
    try:
        if syntax.object_line(text, any_value=any_value) is None:
            return None
    except syntax.BadLine as bad:
        pointer, message = "", str(bad)
    return LineError(path, number, safe_pointer(pointers.split(pointer)), message)
