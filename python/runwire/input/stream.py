"""Opens a source for every command: whatever form it was saved in, and whatever formats it has."""

import io
import threading
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from itertools import repeat
from typing import Any, TypeAlias

from runwire.catalog import Catalog
from runwire.input import following, logs, sources, syntax
from runwire.input.batches import Events
from runwire.input.blocks import MAX_LINE_BYTES, Block, Fragment, LineBuffer
from runwire.input.detection import Router, detect
from runwire.input.formats import Format
from runwire.input.framing import OBJECT, Framer, Item
from runwire.input.items import BadRecord, DecodedBlock, Lines, Pause, Sentinel, stretches
from runwire.input.noise import any_event
from runwire.input.sources import Source

FastPath: TypeAlias = Callable[[bytes], list[Any] | None]
"""Takes a block of JSON Lines whole, with a value for each line, or returns None."""

_LARGE_BLOCK = 1 << 20
"""A larger block is mostly one line, which should not be copied and parsed a second time."""
_SILENCE_SECONDS = 2


class Stream:
    """An open source, which yields its events once."""

    def __init__(
        self, path: str, content: Iterator[Block], router: Router | None, limit: int
    ) -> None:
        self.path = path
        self.router = router
        """None where the stream has no format, since it has no event or none was looked for."""
        self.content = content
        """Its lines as they were written, for a caller that does not ask for `items`."""
        self._pushed: deque[Block] = deque()
        self.goes_on = False
        """Whether more will be pushed. If so, `items` stops at what has come, for now."""
        format = router.format if router else None
        types = format.envelope.schema.types if format else OBJECT
        self._are_events = syntax.are_values if "array" in types else syntax.are_objects
        self._framer = Framer(router.role_of if router else any_event, limit, types, format)

    @property
    def last_line(self) -> int:
        return self._framer.line

    @property
    def is_array(self) -> bool:
        """Whether events so far were the items of a JSON array."""
        return self._framer.has_array

    def is_at_rest(self, item: object) -> bool:
        """Tell whether the latest item is a pause with no event half written."""
        return isinstance(item, Pause) and not self._framer.is_mid_event

    def items(self, fast_path: FastPath | None = None) -> Iterator[Item | DecodedBlock]:
        """Offer each block to a reader's fast path, and yield the rest of the stream in detail."""
        for block in self.content:
            yield from self._items_in(block, fast_path)
        while self._pushed:
            yield from self._items_in(self._pushed.popleft(), fast_path)
        if not self.goes_on:
            yield from _offered(self._framer.finish(), fast_path)

    def push(self, block: Block) -> None:
        self._pushed.append(block)

    def _items_in(self, block: Block, fast_path: FastPath | None) -> Iterator[Item | DecodedBlock]:
        framer = self._framer
        if isinstance(block, bytes) and len(block) <= _LARGE_BLOCK and framer.may_be_plain(block):
            if fast_path and (values := fast_path(block)):
                yield DecodedBlock(values, framer.skip(block, len(values)), block)
                return
            if texts := syntax.split_if(self._are_events, block):
                yield Lines(texts, list(framer.skip(block, len(texts))))
                return
        if not self._is_being_written(block):
            yield from _offered(framer.feed(block), fast_path)

    def _is_being_written(self, block: Block) -> bool:
        """A log may be read in the middle of a write, so half a last line is no fault there."""
        if not (isinstance(block, Fragment) and block.is_last and self.router):
            return False
        is_log = "logs" in self.router.format.catalog.manifest
        is_start = block.text.startswith(b"{") and b"\r" not in block.text.rstrip()
        return (
            is_log and is_start and not self._framer.is_holding and not syntax.is_object(block.text)
        )

    def events(
        self, decoder_of: Callable[[Format], syntax.DecodeLines] | None = None
    ) -> Iterator[Events | BadRecord | Pause | Sentinel]:
        """Yield the events with their formats.

        msgspec has to read each block anyway, so a reader may say what it should decode then.
        """
        router = self.router
        for item in self.items(partial(_decoded, router, decoder_of) if router else None):
            if isinstance(item, DecodedBlock) and router:
                texts, decoded = syntax.lines_of(item.block), item.values if decoder_of else None
                events = Events(router.format, item.numbers, texts, texts, decoded=decoded)
                formats = repeat(router.format)
                yield from (
                    _sorted_out(events, formats, item.channels) if item.channels else [events]
                )
            elif isinstance(item, Lines) and router:
                originals = [item.originals.get(n, text) for n, text in enumerate(item.texts)]
                events = Events(router.format, item.numbers, item.texts, originals)
                yield from _sorted_out(events, map(router.route, item.texts), item.channels)
            elif isinstance(item, Lines):
                yield BadRecord(item.numbers[0], "not-json", "no catalog matches this line")
            elif isinstance(item, BadRecord | Pause | Sentinel):
                yield item


def _decoded(
    router: Router, decoder_of: Callable[[Format], syntax.DecodeLines] | None, block: bytes
) -> list[Any] | None:
    """Decode a block in one call, if all of it is in the format at hand."""
    decode_lines = decoder_of(router.format) if decoder_of else syntax.skip_lines
    return syntax.decoded_if(router.are_all_current, decode_lines, block)


def _sorted_out(
    events: Events, formats: Iterable[Format], channels: Mapping[int, Hashable]
) -> Iterator[Events]:
    """Split events wherever the format or the channel changes."""
    origins = zip(formats, map(channels.get, range(len(events.texts))), strict=False)
    for origin, start, end in stretches(origins):
        part = events.part(start, end)
        part.format, part.channel = origin
        yield part


def _offered(items: list[Item], fast_path: FastPath | None) -> Iterator[Item | DecodedBlock]:
    for item in items:
        if fast_path and isinstance(item, Lines) and not item.originals:
            is_small = sum(map(len, item.texts)) <= _LARGE_BLOCK
            if is_small and (values := fast_path(block := b"\n".join([*item.texts, b""]))):
                yield DecodedBlock(values, item.numbers, block, item.channels, item.names)
                continue
        yield item


@contextmanager
def open_stream(
    source: Source,
    catalog: Catalog | None = None,
    *,
    detects: bool = True,
    follow: Callable[[str], object] | None = None,
    tells_idle: bool = False,
    until_interrupted: Callable[[], None] | None = None,
    max_line_bytes: int = MAX_LINE_BYTES,
    on_progress: Callable[[int], None] | None = None,
) -> Iterator[Stream]:
    """Open a source, and detect its first format among a catalog's or the built-in ones.

    With `follow`, a file is read as it grows, and that is told if its format is slow to show.
    With `until_interrupted`, Ctrl+C calls that and ends the input, so that what was read is judged.
    """
    path = sources.name_of(source)
    new_buffer = partial(line_buffer, catalog, max_line_bytes, is_followed=bool(follow))
    with closing(_blocks(source, new_buffer, bool(follow), tells_idle, on_progress)) as blocks:
        content: Iterator[Block] = blocks
        if until_interrupted:
            content = _until_interrupted(content, until_interrupted)
        router = None
        if detects:
            with _if_slow(follow, path, catalog) if follow else nullcontext():
                expected = None if catalog else logs.catalog_of(path)
                router, content = detect(path, content, catalog, max_line_bytes, expected)
        yield Stream(path, content, router, max_line_bytes)


def line_buffer(catalog: Catalog | None, limit: int, *, is_followed: bool = False) -> LineBuffer:
    takes_arrays = bool(catalog and "array" in catalog.main_envelope.schema.types)
    return LineBuffer(limit, splits_arrays=not takes_arrays, is_followed=is_followed)


def _blocks(
    source: Source,
    new_buffer: Callable[[], LineBuffer],
    follows: bool,
    tells_idle: bool,
    on_progress: Callable[[int], None] | None,
) -> Generator[Block, None, None]:
    with sources.opened(source) as content:
        if follows and isinstance(content, io.BufferedIOBase) and following.can_grow(content):
            yield from following.follow(content, sources.path_of(source), new_buffer)
        else:
            chunks = sources.chunks(content, tells_idle=tells_idle, on_progress=on_progress)
            yield from new_buffer().split(chunks)


@contextmanager
def _if_slow(tell: Callable[[str], object], path: str, catalog: Catalog | None) -> Iterator[None]:
    """A timer, as a read from a silent pipe never comes back to say that it is waiting."""
    hint = "" if catalog else "; --catalog names one"
    message = f"{path}: waiting for an event that shows the format{hint}"
    timer = threading.Timer(_SILENCE_SECONDS, tell, [message])
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _until_interrupted(content: Iterator[Block], notify: Callable[[], None]) -> Iterator[Block]:
    try:
        yield from content
    except KeyboardInterrupt:
        notify()
