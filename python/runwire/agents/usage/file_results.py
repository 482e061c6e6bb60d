"""What one file adds to the ledger, packed to pass from a worker or to be kept in the cache."""

from collections.abc import Hashable
from sys import intern
from typing import Any

from msgspec import Struct, msgpack
from msgspec.structs import astuple

from runwire.agents.facts import LegEnd
from runwire.agents.reading.ledger import Leg
from runwire.agents.reading.streams import StreamReader
from runwire.agents.usage.groups import shown_tool


class FileResult(Struct, array_like=True, gc=False):
    """It has no text by default, and never the file's path."""

    legs: list[Leg]
    skipped: dict[str, tuple[int, int]]
    """For each sort of line, the first and their number."""

    @classmethod
    def taken_from(cls, reader: StreamReader) -> "FileResult":
        """Take all that a reader has, so that it begins anew."""
        legs, skipped = reader.hand_over(), reader.intake.skipped
        for leg in legs:
            leg.path = ""  # It need not be UTF-8.
            if not leg.setback_ms:  # Nothing else needs them.
                leg.first_time = leg.last_time = None
            for call in leg.calls:
                call.tool = call.tool and (shown_tool(call.tool) or "")
        lines = {what: (line, count) for what, (_, line, count) in skipped.items()}
        skipped.clear()
        return cls(legs, lines)

    def add_to(self, reader: StreamReader, path: str) -> None:
        for leg in self.legs:
            leg.path = path
        reader.adopt(self.legs)
        for what, (line, count) in self.skipped.items():
            reader.intake.skip(path, line, what, count)


packed = msgpack.Encoder().encode
_decode = msgpack.Decoder(FileResult).decode
_EMPTY: list[Any] = []
_NO_CHECKSUMS = bytearray()
_ends: dict[Hashable, LegEnd] = {}


def unpacked(content: bytes) -> FileResult:
    """All legs are kept to the end, and none grows any more. So they share what they repeat."""
    result = _decode(content)
    for leg in result.legs:
        leg.catalog, leg.project = intern(leg.catalog), leg.project and intern(leg.project)
        leg.notices, leg.lines = leg.notices or _EMPTY, leg.lines or _EMPTY
        leg.identities, leg.gaps = leg.identities or _EMPTY, leg.gaps or _EMPTY
        leg.checksums = leg.checksums or _NO_CHECKSUMS
        if leg.end and leg.end.at is None:
            leg.end = _ends.setdefault(astuple(leg.end), leg.end)
        for request in leg.requests:
            request.model = request.model and intern(request.model)
        for call in leg.calls:
            call.tool = call.tool and intern(call.tool)
    return result
