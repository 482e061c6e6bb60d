"""Reads the objects of streams, whatever their format."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from runwire.errors import LineError
from runwire.lines import framing, sources, syntax
from runwire.reading import OnError
from runwire.wording import is_name


class Observed(NamedTuple):
    path: str
    line: int
    text: bytes
    value: dict[str, Any]

    def error(self, pointer: str, message: str) -> LineError:
        return LineError(self.path, self.line, pointer, message)


def observe(source: str, blocks: Iterable[bytes], on_error: OnError) -> Iterator[Observed]:
    path = sources.name_of(source)
    for number, line in enumerate((x for block in blocks for x in framing.lines_of(block)), 1):
        try:
            if found := syntax.object_line(line):
                yield Observed(path, number, found.text, syntax.parse(found.text))
        except syntax.BadLine as bad:
            on_error(LineError(path, number, "", str(bad)))


def is_kind(value: object) -> bool:
    return isinstance(value, str) and is_name(value)
