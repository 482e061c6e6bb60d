"""Finds JSON objects in any text, and writes them again with other strings but the same spacing."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec

from runwire.input.splitter import Splitter
from runwire.input.syntax import BadLine, object_line

OPENING = re.compile(rb'\{[ \t]*(?:["}]|$)')

_STRING = re.compile(rb'("(?:[^"\\]++|\\.)*+")')
_FIRST_WINDOW = 1 << 11
_LONGEST_TOKEN = len("-Infinity")
"""An error this near the end of a text may be only that the text ends."""
_scan = json.JSONDecoder(parse_int=len, parse_float=len).raw_decode


class Extent(NamedTuple):
    """How far an object goes."""

    end: int | None
    """None if it is no JSON."""
    may_go_on: bool = False
    """It is JSON as far as the text goes."""


def extent(text: bytes, start: int) -> Extent:
    """The window grows, so that the work follows the size of the object and not of the text."""
    size = _FIRST_WINDOW
    while True:
        window = text[start : start + size].decode("latin-1")
        try:
            return Extent(start + _scan(window)[1])
        except RecursionError:
            return Extent(None)
        except json.JSONDecodeError as error:
            if error.pos < len(window) - _LONGEST_TOKEN and not error.msg.startswith("Unterm"):
                return Extent(None)
        if start + size >= len(text):
            return Extent(None, may_go_on=True)
        size *= 4


def end_by_brackets(text: bytes, start: int, end_of_line: int) -> int:
    """Return where something that begins like an object ends, or else the end of its line."""
    size = _FIRST_WINDOW
    while True:
        window = text[start : min(start + size, end_of_line)]
        if piece := next(Splitter(len(window)).feed(window, 0), None):
            return start + len(piece.text or b"")
        if start + size >= end_of_line:
            return end_of_line
        size *= 4


def respelt(text: bytes, value: Any, has_lone_surrogate: bool) -> bytes:
    """Put the keys and strings of a value in the places of those in the text that it came from."""
    compact = msgspec.json.encode(value)
    pieces, strings = _STRING.split(text), _STRING.findall(compact)
    if len(strings) != len(pieces) // 2:  # A key was there twice.
        return compact[:1] + b"\n" * text.count(b"\n") + compact[1:]
    if has_lone_surrogate:
        strings = list(map(_with_lone_surrogate, pieces[1::2], strings))
    pieces[1::2] = strings
    return b"".join(pieces)


def _with_lone_surrogate(old: bytes, new: bytes) -> bytes:
    with suppress(BadLine):
        if (found := object_line(old, any_value=True)) and found.had_lone_surrogate:
            return (new[:-2] if new.endswith(b'x"') else new[:-1]) + rb'\ud83d"'
    return new
