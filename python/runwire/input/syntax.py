"""Decides whether a line is one JSON object and, if it is not, names the cause."""

import codecs
import io
import json
import math
import re
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn, TypeAlias

import jsonschema_rs
import msgspec

from runwire.text.patterns import on_first_use

MAX_DEPTH = 127  # The limit of jsonschema-rs's parser.

DecodeLines: TypeAlias = Callable[[bytes], list[Any]]
"""The `decode_lines` of a msgspec decoder."""

_parses = jsonschema_rs.JsonTextValidator(True).is_valid
_decode = msgspec.json.Decoder().decode
are_objects = jsonschema_rs.JsonTextValidator({"items": {"type": "object"}}).is_valid
are_values = _parses
skip_lines = msgspec.json.Decoder(msgspec.Raw).decode_lines
_ESCAPE = on_first_use(
    rb"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(?P<lone>u[dD][89a-fA-F][0-9a-fA-F]{2}))"
)
_FRAGMENT = on_first_use(
    rb'\s*(?:[\[\]{}]+,?|\[\s*\{.*|\{.*\}\s*[,\]])\s*|\s+(?:".*|-?[0-9.eE+-]+,?|true,?|false,?|null,?)\s*',
    re.DOTALL,
)
_STRAY = "a piece of an indented document or of an array, among the events"
_NO_OBJECT = "not an object"
_FIRST_KEY = on_first_use(rb'\{\s*"')


class BadLine(Exception):
    """A line is not one JSON object."""

    def __init__(self, rule: str, message: str, detail: str = "") -> None:
        self.rule = rule
        self.message = message
        self.detail = detail
        """What sets this line apart from others with the same fault."""

    def __str__(self) -> str:
        return self.message + self.detail


class ObjectLine(NamedTuple):
    """A line that is one JSON value."""

    text: bytes
    """The line as every parser accepts it."""
    had_lone_surrogate: bool = False


def object_line(
    line: bytes, *, any_value: bool = False, is_last: bool = False
) -> ObjectLine | None:
    """Return a line that holds one JSON object, or None for a blank one. Raises `BadLine`.

    With `any_value`, an array or a scalar will do as well. `is_last` says that no newline follows.
    """
    text = line.removeprefix(codecs.BOM_UTF8)  # On any line, since files get concatenated.
    if not text or text.isspace():
        return None
    problem = _problem(text)
    fixed = text
    if problem and b"\\u" in text:
        fixed = _ESCAPE.sub(lambda match: rb"\ufffd" if match["lone"] else match[0], text)
        problem = _problem(fixed)
    if problem and not (any_value and problem == _NO_OBJECT):
        _diagnose(fixed, problem, is_last)
    return ObjectLine(fixed, fixed != text)


def is_object(line: bytes) -> bool:
    """Tell quickly whether a line is one JSON object as it stands."""
    return line.startswith(b"{") and _problem(line) is None


def as_array(lines: bytes) -> bytes:
    """Put commas for the newlines of a block, so that it can be judged in one call.

    If that is JSON, and msgspec reads the block as lines too, each line is exactly one value.
    """
    return b"".join((b"[", memoryview(lines.replace(b"\n", b","))[:-1], b"]"))


def split_if(is_valid: Callable[[bytes], bool], block: bytes) -> list[bytes] | None:
    """Return the lines of a block, if each is one JSON value and together they pass a test."""
    return lines_of(block) if decoded_if(is_valid, skip_lines, block) else None


def decoded_if(
    is_valid: Callable[[bytes], bool], decode_lines: DecodeLines, block: bytes
) -> list[Any] | None:
    """Decode the lines of a block, if each is one JSON value and together they pass a test."""
    try:
        return decode_lines(block) if is_valid(as_array(block)) else None
    except ValueError:
        return None


def lines_of(block: bytes) -> list[bytes]:
    """A file finds the ends of lines several times as fast as `bytes.split`."""
    return list(map(bytes.rstrip, io.BytesIO(block)))


def parse(text: bytes | msgspec.Raw) -> Any:
    """Parse the text of an `ObjectLine`. Numbers too large to hold become the largest double."""
    try:
        return _decode(text)
    except ValueError:
        return json.loads(bytes(text), parse_int=_bounded, parse_float=_bounded)


def brackets(text: bytes) -> int:
    """Return an upper bound on the objects and arrays in a text, and so on its depth."""
    return text.count(b"{") + text.count(b"[")


def _bounded(literal: str) -> float:
    number = float(literal)
    if math.isinf(number):
        return math.copysign(sys.float_info.max, number)
    return int(literal) if literal.lstrip("-").isdigit() else number


def _problem(text: bytes) -> str | None:
    if b"\0" in text[:4]:  # jsonschema-rs would read this as UTF-16.
        return "NUL"
    try:
        _parses(text)
    except ValueError as error:
        return str(error)
    return None if text.lstrip()[:1] == b"{" else _NO_OBJECT


def _diagnose(text: bytes, problem: str, is_last: bool) -> NoReturn:
    begins_object = text.lstrip().startswith(b"{")
    is_unfinished = "EOF while" in problem
    if "recursion limit" in problem:
        raise BadLine("too-deep", f"the line nests more than {MAX_DEPTH} levels deep")
    if begins_object and is_unfinished and is_last:
        raise BadLine("truncated-line", "the last line is cut off")
    if problem == _NO_OBJECT and text.startswith(b"["):
        raise BadLine("not-json", "a JSON array, but not of events")
    if _FRAGMENT.fullmatch(text) and not (begins_object and is_unfinished and text.strip() != b"{"):
        raise BadLine("not-json", _STRAY)
    if b"\0" in text:
        raise BadLine("not-json", "NUL bytes: binary data, or UTF-16 with no byte order mark")
    if begins_object and is_unfinished:
        raise BadLine("not-json", "the line is cut off in the middle of an object")
    try:
        text.decode()
    except UnicodeDecodeError as error:
        raise BadLine("not-json", "invalid UTF-8", f" at byte {error.start + 1}") from None
    if problem == _NO_OBJECT:
        raise BadLine("not-json", "a JSON value, but not an object")
    if not begins_object:
        key = _FIRST_KEY.search(text)
        if key and not _problem(text[key.start() :]):
            raise BadLine("not-json", "text before the object", f" ({key.start()} bytes)")
        if b'":' in text and text.rstrip().endswith(b"}"):
            raise BadLine("not-json", "the end of an object whose start is cut off")
        raise BadLine("not-json", "plain text, such as a log line, among the events")

    found = re.fullmatch(r"Invalid JSON: (.*) at line \d+ column (\d+)", problem)
    cause, column = (found[1], int(found[2])) if found else ("malformed", 1)
    at = f" at byte {column}"
    if cause == "trailing characters":
        if text[column - 1 :].lstrip(b", ").startswith(b"{"):
            raise BadLine("not-json", "two objects on one line", f", the second{at}")
        raise BadLine("not-json", "text after the object", at)
    constant = re.match(rb"NaN|Infinity", text[column - 1 : column + 7])
    if constant:
        raise BadLine("not-json", f"{constant[0].decode()} is not a JSON number", at)
    raise BadLine("not-json", f"invalid JSON: {cause}", at)
