"""Finds where objects end in text that is not cut into lines by them, such as a large array."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import msgspec

from runwire.input import syntax
from runwire.text.patterns import on_first_use

_STRING_BODY = rb'(?:[^"\\]++|\\.)*+'
_TO_BRACKET = on_first_use(rb'(?:[^"{}\[\]]++|"%b")*+' % _STRING_BODY, re.DOTALL)
_TO_QUOTE = on_first_use(_STRING_BODY, re.DOTALL)
_BETWEEN = on_first_use(rb"[\s,]*")
_FIRST_KEY = on_first_use(rb'[\s,]*(\{\s*"[^"]{0,40})')
_JOINT = on_first_use(rb"\}\s*,\s*\Z")
_LONGEST_JOINT = 20
_MOST_GUESSES = 4
_raw_items = msgspec.json.Decoder(list[msgspec.Raw]).decode


class Piece(NamedTuple):
    """The text from an opening brace to its match. Nothing says that it is JSON."""

    text: bytes | None
    """None if it is over the limit."""
    line: int


class Splitter:
    """Is fed text in any parts, and yields each outermost object, or each of an outermost array."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.rest = b""
        """What the last `feed` left, from the first thing that is no object or array of them."""
        self.reset()

    def reset(self) -> None:
        self.in_array = False
        self.drop_object()

    def drop_object(self) -> None:
        self.in_string = False
        self.depth = self.line = self.size = 0
        self._parts: list[bytes] = []
        self._is_escaped = False

    @property
    def is_busy(self) -> bool:
        return self.in_array or self.depth > 0

    @property
    def held(self) -> bytes:
        return b"".join(self._parts)

    @property
    def ends_as_array(self) -> bool:
        """Whether the open object may hold the end of the array."""
        return self.size > self._limit or self.held.rstrip().endswith(b"]")

    def feed(self, text: bytes, line: int) -> Iterator[Piece]:
        self.rest, at = b"", 0
        while at < len(text):
            start = at
            if not self.depth:
                start = at = _end_of(_BETWEEN, text, at)
                first = text[at : at + 1]
                if first == (b"]" if self.in_array else b"["):
                    self.in_array, at = not self.in_array, at + 1
                    continue
                if first != b"{":
                    self.rest = text[at:]
                    return
                self.line = line
            at = self._scan(text, at)
            self.size += at - start
            if self.size <= self._limit:
                self._parts.append(text[start:at])
            if not self.depth:
                whole = self.held if self.size <= self._limit else None
                self._parts, self.size = [], 0
                yield Piece(whole, self.line)

    def _scan(self, text: bytes, at: int) -> int:
        """Go on to the end of the open object, or of the text."""
        at, self._is_escaped = at + self._is_escaped, False
        while at < len(text):
            at = _end_of(_TO_QUOTE if self.in_string else _TO_BRACKET, text, at)
            if at == len(text):
                break
            mark, at = text[at], at + 1
            if mark in b"{[":
                self.depth += 1
            elif mark in b"}]":
                self.depth -= 1
                if not self.depth:
                    break
            elif mark in b'"':
                self.in_string = not self.in_string
            else:  # A backslash at the very end, which escapes whatever comes next.
                self._is_escaped = True
        return at


class Indented(NamedTuple):
    text: bytes
    """Without its spacing."""
    end: int
    """Where the next line begins."""


def indented_object(block: bytes, start: int, limit: int) -> Indented | None:
    """Take an object in one step, by the closing brace that stands under its opening one."""
    indent = block[start : block.index(b"{", start)]
    closing = block.find(b"\n%b}" % indent, start, start + limit)
    if closing < 0 or indent.strip():
        return None
    end = block.index(b"\n", closing + 1) + 1
    text = block[start:end].strip().removesuffix(b",")
    return Indented(msgspec.json.format(text, indent=-1), end) if syntax.is_object(text) else None


class ArrayItems(NamedTuple):
    texts: list[bytes]
    """Without their spacing."""
    newlines: list[int]
    """How many come before each."""
    end: int
    """Where the next item begins."""


def array_items(text: bytes, start: int) -> ArrayItems | None:
    """Take many items of an array in one step, from a place between two of them.

    The last place where the first item's first key follows a comma and a brace is likely to be
    between two items as well. It is, if all before it is JSON.
    """
    if not (first := _FIRST_KEY.match(text, start)):
        return None
    end, guesses = len(text), _MOST_GUESSES
    while guesses and (end := text.rfind(first[1], first.end(), end)) > 0:
        if not (joint := _JOINT.search(text, max(0, end - _LONGEST_JOINT), end)):
            continue
        guesses -= 1
        array = b"[%b]" % text[first.start(1) : joint.start() + 1]
        with suppress(ValueError):
            if (items := _raw_items(array)) and syntax.are_objects(array):
                compact = msgspec.json.format(array, indent=-1)
                texts = list(map(bytes, items if compact == array else _raw_items(compact)))
                return ArrayItems(texts, list(_newlines_before(items, text, start)), end)
    return None


def _newlines_before(items: list[msgspec.Raw], text: bytes, start: int) -> Iterator[int]:
    if text.find(b"\n", start) < 0:
        yield from [0] * len(items)
        return
    count, at = 0, start
    for item in items:
        begins = text.index(b"{", at)
        count += text.count(b"\n", start, begins)
        yield count
        start, at = begins, begins + len(item)


def _end_of(pattern: re.Pattern[bytes], text: bytes, start: int) -> int:
    match = pattern.match(text, start)
    assert match, "these patterns match an empty text too"
    return match.end()
