"""What one file adds to the ledger, packed to pass from a worker or to be kept in the cache."""

from typing import cast

from msgspec import Struct, msgpack

from runwire.agents.reading.streams import StreamReader
from runwire.agents.usage.groups import shown_tool
from runwire.agents.usage.packed_legs import PackedLeg, pack_rows
from runwire.agents.usage.prices import Prices


class FileResult(Struct, array_like=True, gc=False):
    """It has no text by default, and never the file's path."""

    legs: list[PackedLeg]
    skipped: dict[str, tuple[int, int]]
    """For each sort of line, the first and their number."""

    @classmethod
    def taken_from(cls, reader: StreamReader, prices: Prices) -> "FileResult":
        """Take all that a reader has, so that it begins anew."""
        legs, skipped = reader.hand_over(), reader.intake.skipped
        for leg in legs:
            leg.path = ""  # It need not be UTF-8.
            if not leg.setback_ms:  # Nothing else needs them.
                leg.first_time = leg.last_time = None
            for call in leg.calls:
                call.tool = call.tool and (shown_tool(call.tool) or "")
            prices.price(leg.requests)
            pack_rows(leg)
        lines = {what: (line, count) for what, (_, line, count) in skipped.items()}
        skipped.clear()
        return cls(cast(list[PackedLeg], legs), lines)

    def add_to(self, reader: StreamReader, path: str) -> None:
        for leg in self.legs:
            leg.path = path
        reader.adopt(self.legs)
        for what, (line, count) in self.skipped.items():
            reader.intake.skip(path, line, what, count)


packed = msgpack.Encoder().encode
unpacked = msgpack.Decoder(FileResult).decode
