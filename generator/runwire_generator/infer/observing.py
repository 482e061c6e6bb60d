"""Reads the objects of streams, whatever their format."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from runwire.catalog import Catalog, Envelope
from runwire.catalog.server_framing import DATA_FIELD, NAME_FIELD
from runwire.errors import LineError, OnError
from runwire.input import syntax
from runwire.input.items import BadRecord, Lines
from runwire.input.stream import open_stream
from runwire.text.names import is_name


class Observed(NamedTuple):
    """One event of a stream, parsed."""

    path: str
    line: int
    text: bytes
    value: dict[str, Any]
    envelope: Envelope | None
    """Known only where a catalog was given."""
    name: str = ""
    """What the `event:` line of a server-sent event says."""

    def with_name_as_kind(self) -> "Observed":
        return self._replace(value={NAME_FIELD: self.name, DATA_FIELD: self.value})

    def error(self, pointer: str, message: str) -> LineError:
        return LineError(self.path, self.line, pointer, message)


def observe(
    files: Iterable[str],
    catalog: Catalog | None,
    on_error: OnError,
    max_line_bytes: int,
) -> Iterator[Observed]:
    for file in files:
        with open_stream(
            file, catalog, detects=catalog is not None, max_line_bytes=max_line_bytes
        ) as stream:
            for item in stream.items():
                if isinstance(item, BadRecord):
                    on_error(item.error(stream.path))
                elif isinstance(item, Lines):
                    names = item.names or [b""] * len(item.texts)
                    for line, text, name in zip(item.numbers, item.texts, names, strict=True):
                        envelope = stream.router.route(text).envelope if stream.router else None
                        value, label = syntax.parse(text), name.decode(errors="replace")
                        yield Observed(stream.path, line, text, value, envelope, label)


def is_kind(value: object) -> bool:
    return isinstance(value, str) and is_name(value)
