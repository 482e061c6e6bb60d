"""Finds the events in a line that has something else on it too, and tells noise from damage."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias

from runwire.input.splitter import Splitter
from runwire.text.patterns import on_first_use

Role: TypeAlias = Literal["start", "end", "event"] | None
"""What an object would be in this stream: a run's start or end, another event, or none."""

_ESCAPES = on_first_use(
    rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[ -/]*[0-~])"
    rb"|^\^D\x08\x08"  # What `script` writes first on macOS.
)
_OBJECT = on_first_use(rb'\{\s*"')
_KEY = on_first_use(rb'"\s*:')
_BEFORE_QUOTED = on_first_use(rb"""[\s=:,(\["'`>-]""")
_SENTENCE_ENDS = (b".", b"!", "\u2026".encode())
_PROGRESS = on_first_use(rb"(?:%|\A[^\w\[(]*)\s*\Z")
"""A percentage, or a spinner with no word."""


class Salvage(NamedTuple):
    """The events that were found in a bad line, and whether another may be lost."""

    objects: list[bytes]
    is_damaged: bool


def any_event(text: bytes) -> Role:
    """Give the role of an object in a stream whose format is not known."""
    return "event"


def without_escapes(line: bytes) -> bytes:
    return _ESCAPES.sub(b"", line) if b"\x1b" in line or b"\x08" in line else line


def has_key(text: bytes) -> bool:
    return bool(_KEY.search(text))


def is_banner_before_brace(line: bytes) -> bool:
    """Tell whether a sentence runs into the first line of an indented document."""
    return line.endswith(b"{") and line[:-1].rstrip().endswith(_SENTENCE_ENDS) and not has_key(line)


def _is_banner(before: bytes) -> bool:
    """A banner runs into the event, or ends its sentence. A log line leads up to what it quotes."""
    is_ended = before.rstrip().endswith(_SENTENCE_ENDS) or _PROGRESS.search(before[-80:])
    return bool(is_ended or not _BEFORE_QUOTED.match(before[-1:]))


def salvage(line: bytes, role_of: Callable[[bytes], Role], *, is_first: bool) -> Salvage:
    """Take apart a line that is not one JSON value. `is_first` says that no event came before."""
    opening = _OBJECT.search(line)
    before = line[: opening.start()] if opening else line
    ends_like_json = line.rstrip().endswith(b"}")
    if b"\0" in line or (has_key(before) and ends_like_json and not line[:1].isspace()):
        return Salvage([], True)
    if not opening:
        return Salvage([], False)

    splitter = Splitter(len(line))
    objects = [piece.text for piece in splitter.feed(line[opening.start() :], 0) if piece.text]
    after, is_torn = splitter.rest.strip(), splitter.is_busy
    if after.startswith((b"}", b"]", b'"')) and ends_like_json:
        return Salvage([], True)  # These lie inside an object whose start is cut off.
    if not before.strip():
        return Salvage(objects, is_torn)

    is_banner = _is_banner(before)
    role = role_of(objects[0]) if objects and not after else None
    if role and (is_banner or (is_first and role == "start")):
        return Salvage(objects, is_torn)
    return Salvage([], is_banner and is_torn)
