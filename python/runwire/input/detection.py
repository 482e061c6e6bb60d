"""Tells the format of a stream from its first events, and of each line where formats are mixed."""

import io
import re
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import chain, islice

from runwire import pointers
from runwire.catalog import Catalog, load_catalog
from runwire.documents.nodes import declared_names, flatten, required_names
from runwire.documents.validators import text_validator
from runwire.errors import DetectionError
from runwire.input import syntax
from runwire.input.blocks import Block, Fragment, Unreadable
from runwire.input.formats import OWN_FORMAT_GUIDE, Candidates, Claim, Format, candidates, outline
from runwire.input.framing import OBJECT, Framer, Item
from runwire.input.items import Lines, Pause
from runwire.input.lookalikes import LOOKALIKE_LINES, lookalike, warning_of_lookalike
from runwire.input.noise import Role
from runwire.lazy import cached_property

MAX_OBJECTS = 1000
MAX_NOISE_BYTES = 32 << 20
_HEAD_BYTES = 1 << 14
_LONE_OBJECT = " of its one JSON object, which may be an HTTP error or a reply without streaming"
_KEY = re.compile(rb'\{"\w+":')


def detect(
    path: str,
    blocks: Iterator[Block],
    catalog: Catalog | None,
    limit: int,
    expected: str | None = None,
) -> tuple["Router | None", Iterator[Block]]:
    """Return a router that is at a stream's first format, and the blocks from the start.

    The first event that matches just one envelope decides. There is no router where the stream
    has no object to tell by, so that what is wrong with its lines can still be reported.

    `expected` is the built-in catalog whose logs are kept where this file is. It is taken as if the
    user had named it, unless the content shows otherwise.
    """
    if expected:
        of_logs, first = load_catalog(expected), list(islice(blocks, 1))
        among, blocks = candidates(of_logs), chain(first, blocks)
        # A home has thousands of small logs, and for nearly all a look at a few lines is enough.
        if first and (claim := _first_claim(among, first[0])):
            return Router(among, among.format(claim)), blocks
        is_log, blocks = _is_log_of(of_logs, blocks, limit)
        catalog = of_logs if is_log else None
    elif catalog:
        blocks = warning_of_lookalike(path, blocks, catalog, limit)
    if format := _only_format(catalog):
        return Router(candidates(catalog), format), blocks
    detector = Detector(path, catalog, limit)
    detector.read(blocks)
    router, held = detector.finish()
    return router, chain(held, blocks)


class Detector:
    """Is fed the first blocks of a stream, and holds them until it can tell the format."""

    def __init__(self, path: str, catalog: Catalog | None, limit: int) -> None:
        self._path, self._catalog, self._limit = path, catalog, limit
        self._among = candidates(catalog)
        self.claim: Claim | None = None
        """The first that an object matches."""
        self.objects: list[bytes] = []
        """Those up to a little after that one."""
        self.held: list[Block] = []
        self._main = Format(catalog, catalog.main_envelope) if catalog else None
        self._only_format = _only_format(catalog)
        self.is_done = self._only_format is not None
        self._size = 0

    @cached_property
    def _framer(self) -> Framer:
        return Framer(partial(_role_of, self._among), self._limit, OBJECT, self._main)

    def read(self, blocks: Iterator[Block]) -> None:
        """Take as many blocks as are needed."""
        while not self.is_done:
            if (block := next(blocks, None)) is None:
                self._end()
            else:
                self.feed(block)

    def feed(self, block: Block) -> None:
        if not (isinstance(block, Pause) and self.held[-1:] == [block]):
            self.held.append(block)
        if self.is_done or isinstance(block, Pause):
            return
        pieces = [block]
        if isinstance(block, bytes):  # Its first lines are nearly always enough.
            end = block.find(b"\n", _HEAD_BYTES) + 1 or len(block)
            pieces = [block[:end], block[end:]]
        for piece in pieces:
            self._look_at(self._objects_in(piece))
            if self.is_done:
                return
        self._size += len(_text_of(block))
        if self._size > MAX_NOISE_BYTES + (self._limit if self._framer.is_holding else 0):
            self.is_done = True

    def finish(self) -> tuple["Router | None", Iterator[Block]]:
        """Decide by what has come, and give back the blocks."""
        if not self.is_done:
            self._end()
        format = self._only_format or self._format()
        return format and Router(self._among, format), _drained(self.held)

    def _format(self) -> Format | None:
        path = self._path
        if self._catalog is None:
            _refuse_lookalikes(path, self._among, self.objects, self.claim)
        if claim := self.claim or self._among.fallback(self.objects):
            return self._among.format(claim)
        if self._catalog:
            return _best_fit(self._catalog, self.objects)
        if self.objects:
            raise DetectionError(
                f"{path}: cannot tell the format{_LONE_OBJECT if len(self.objects) == 1 else ''}; "
                "name one with --catalog, "
                f"or draft one with `runwire infer` ({OWN_FORMAT_GUIDE} leads on to a summary)"
            )
        if _is_all_text(self.held):
            raise DetectionError(
                f"{path}: cannot tell the format: found no JSON, only text or binary"
            )
        return None

    def _end(self) -> None:
        self._look_at(_texts_in(self._framer.finish()))
        self.is_done = True

    def _objects_in(self, piece: Block) -> list[bytes]:
        if (
            isinstance(piece, bytes)
            and len(piece) < 2 * _HEAD_BYTES
            and self._framer.may_be_plain(piece)
            and (texts := syntax.split_if(syntax.are_objects, piece))
        ):
            self._framer.skip(piece, len(texts))
            return texts
        return _texts_in(self._framer.feed(piece))

    def _look_at(self, texts: list[bytes]) -> None:
        for index, text in enumerate(texts):
            self.objects.append(outline(text))
            self.claim = self._among.claimant(self.objects[-1])
            if self.claim:
                self.objects += map(outline, texts[index + 1 :][:LOOKALIKE_LINES])
                break
        self.is_done = self.claim is not None or len(self.objects) >= MAX_OBJECTS


def _only_format(catalog: Catalog | None) -> Format | None:
    if catalog and len(catalog.envelopes) + len(catalog.documents) == 1:
        return Format(catalog, catalog.main_envelope)
    return None


def _role_of(among: Candidates, text: bytes) -> Role:
    """As a method it would make a cycle, which keeps each file's first block until a collection."""
    return "start" if syntax.is_object(text) and among.claimant(text) else None


def _texts_in(items: list[Item]) -> list[bytes]:
    return [text for item in items if isinstance(item, Lines) for text in item.texts]


def _first_claim(among: Candidates, block: Block) -> Claim | None:
    lines = io.BytesIO(block if isinstance(block, bytes) else b"")
    try:
        return next(filter(None, map(among.claimant, islice(lines, LOOKALIKE_LINES))), None)
    except ValueError:  # A line is no JSON.
        return None


def _is_log_of(
    catalog: Catalog, blocks: Iterator[Block], limit: int
) -> tuple[bool, Iterator[Block]]:
    """A log that has just begun may be empty, or have no event that is claimed."""
    detector = Detector("", None, limit)
    detector.read(blocks)
    found, objects = detector.claim, detector.objects
    if found:
        is_log = found.catalog == catalog.name
    elif lookalike(candidates(None), objects, None):
        is_log = False
    else:
        run = catalog.main_envelope.rules.run
        is_log = not objects or any(
            has_known_kind(catalog, event) or pointers.field_at(event, run)
            for event in map(syntax.parse, objects)
        )
    return is_log, chain(_drained(detector.held), blocks)


def has_known_kind(catalog: Catalog, event: object) -> bool:
    envelopes = catalog.envelopes.values()
    return any(catalog.kind_of(envelope, event) in envelope.kinds for envelope in envelopes)


def _text_of(block: Block) -> bytes:
    return block if isinstance(block, bytes) else block.text if isinstance(block, Fragment) else b""


def _drained(seen: list[Block]) -> Iterator[Block]:
    seen.reverse()
    while seen:
        yield seen.pop()


def _is_all_text(seen: list[Block]) -> bool:
    """Tell whether there is content, and none of it even tries to be JSON."""
    texts = list(map(_text_of, seen))
    first = next(filter(None, (text.lstrip(b"\xef\xbb\xbf \t\r\n") for text in texts)), None)
    if first is None or any(isinstance(block, Unreadable) for block in seen):
        return False
    return not first.startswith((b"{", b"[")) and not any(map(_KEY.search, texts))


def _best_fit(catalog: Catalog, objects: list[bytes]) -> Format:
    def fit(format: Format) -> int:
        tests = [text_validator({"required": [name]}) for name in format.envelope.shared.required]
        return sum(test.is_valid(text) for test in tests for text in objects[:LOOKALIKE_LINES])

    return max((Format(catalog, envelope) for envelope in catalog.envelopes.values()), key=fit)


def _refuse_lookalikes(
    path: str, among: Candidates, objects: list[bytes], found: Claim | None
) -> None:
    if claim := lookalike(among, objects, found):
        raise DetectionError(
            f"{path}: cannot tell the format: it looks like {claim.name}, "
            "which no built-in catalog covers"
        )


@lru_cache(maxsize=256)
def _fields_of(format: Format, kind: str) -> tuple[set[str], set[str]]:
    """Return the fields that an event of a kind can have, and those that it must."""
    flat = flatten(format.catalog.event(format.envelope, kind))
    return set(declared_names(flat)), set(required_names(flat))


class Router:
    """Follows a stream from one format to another. An unclaimed line goes where it fits best."""

    def __init__(self, among: Candidates, first: Format) -> None:
        self._candidates = among
        self.format = first
        self.seen = [first]
        """The latest last."""

    def are_all_current(self, array: bytes) -> bool:
        """Tell whether `route` would leave every event of a JSON array where it is."""
        if len(self.seen) > 1 and not self._candidates.claims_all(self.format)(array):
            return False  # An unclaimed one may fit an earlier format better.
        return self._candidates.has_no_other(self.format)(array)

    def route(self, text: bytes) -> Format:
        format = self._format_of(text)
        if format != self.format:
            self.seen = [*(other for other in self.seen if other != format), format]
            self.format = format
        return format

    def role_of(self, text: bytes) -> Role:
        try:
            found = syntax.object_line(text)
        except syntax.BadLine:
            return None
        assert found
        catalog, envelope = self._format_of(found.text)
        kind = catalog.kind_of(envelope, syntax.parse(outline(found.text)))
        if kind in envelope.rules.starts:
            return "start"
        if kind in envelope.rules.ends:
            return "end"
        return "event" if kind in envelope.kinds else None

    def _format_of(self, text: bytes) -> Format:
        text = outline(text)
        # Inside an array, an event at the limit of depth would be over it.
        if syntax.brackets(text) < syntax.MAX_DEPTH and self.are_all_current(b"[%b]" % text):
            return self.format
        if claim := self._candidates.claimant(text, self.format):
            return self._candidates.format(claim)
        if len(self.seen) < 2:
            return self.format
        value = syntax.parse(text)
        fits = {}
        for format in reversed(self.seen):
            catalog, envelope = format
            kind = catalog.kind_of(envelope, value) if envelope.kind else None
            if kind and kind in envelope.kinds and isinstance(value, dict):
                fields, required = _fields_of(format, kind)
                fits[format] = len(fields & value.keys()) - len(required - value.keys())
        return max(fits, key=fits.__getitem__, default=self.format)
