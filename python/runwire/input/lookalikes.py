"""Knows the formats that only look like that of a catalog."""

import warnings
from collections.abc import Iterator

from runwire.catalog import Catalog
from runwire.errors import StreamWarning
from runwire.input import syntax
from runwire.input.blocks import Block, Fragment
from runwire.input.formats import Candidates, Claim, candidates, outline
from runwire.input.framing import OBJECT, Framer
from runwire.input.items import Lines
from runwire.input.noise import any_event

LOOKALIKE_LINES = 20
_PIECE_BYTES = 1 << 14
_MAX_WATCHED_BYTES = 1 << 20


def lookalike(among: Candidates, objects: list[bytes], found: Claim | None) -> Claim | None:
    """Return the look-alike that some objects show: of the format that was found, or of any."""
    for claim in among.lookalikes:
        if (found is None or claim.catalog == found.catalog) and any(map(claim.matches, objects)):
            return claim
    return None


def warning_of_lookalike(
    path: str, blocks: Iterator[Block], catalog: Catalog, limit: int
) -> Iterator[Block]:
    """Pass on a stream whose catalog was named, and warn if detection would have refused it.

    It looks only at what passes, so that a live stream is never held back.
    """
    among = candidates(None if catalog.is_built_in else catalog)
    if among.lookalikes:
        framer = Framer(any_event, limit, OBJECT)
        objects: list[bytes] = []
        size = 0
        for block in blocks:
            for texts in _objects_in(block, framer):
                objects += map(outline, texts[: LOOKALIKE_LINES - len(objects)])
                if len(objects) == LOOKALIKE_LINES:
                    break
            claim = _shown_by(objects, among)
            if claim:
                message = f'{path}: read as "{catalog.name}", but it looks like {claim.name}'
                warnings.warn(message, StreamWarning, stacklevel=2)
            yield block
            text = block.text if isinstance(block, Fragment) else block
            size += len(text) if isinstance(text, bytes) else 0
            if claim or len(objects) == LOOKALIKE_LINES or size > _MAX_WATCHED_BYTES:
                break
    yield from blocks


def _objects_in(block: Block, framer: Framer) -> Iterator[list[bytes]]:
    for piece in _pieces(block):
        if (
            isinstance(piece, bytes)
            and not framer.is_holding
            and (texts := syntax.split_if(syntax.are_objects, piece))
        ):
            framer.skip(piece, len(texts))
            yield texts
        else:
            yield from (item.texts for item in framer.feed(piece) if isinstance(item, Lines))


def _pieces(block: Block) -> Iterator[Block]:
    """Cut a block at the ends of lines, as its first few are nearly always enough."""
    if not isinstance(block, bytes):
        yield block
        return
    start = 0
    while start < len(block):
        end = block.find(b"\n", start + _PIECE_BYTES) + 1 or len(block)
        yield block[start:end]
        start = end


def _shown_by(objects: list[bytes], among: Candidates) -> Claim | None:
    if not among.may_have_lookalike(objects):
        return None
    return lookalike(among, objects, next(filter(None, map(among.claimant, objects)), None))
