"""Joins the lines that a container runtime has split, as in the log files of Kubernetes.

A line of over 16 KiB becomes records tagged P, for partial, and a last one tagged F. Those of
standard output and standard error can alternate:

    2026-03-14T09:26:53Z stdout P {"text": "The first ha
    2026-03-14T09:26:53Z stderr F a warning
    2026-03-14T09:26:53Z stdout F lf, and the rest."}
"""

from collections.abc import Iterator
from typing import NamedTuple

from runwire.input.prefixes import TIME
from runwire.text.patterns import on_first_use

_RECORD = on_first_use(
    rb"(?:\xef\xbb\xbf)?(?P<prefix>%b (?P<output>std(?:out|err))) "
    rb"(?P<tag>[PF])(?: |\r?$)" % TIME
)


class Joined(NamedTuple):
    """A whole line."""

    line: int
    """Where its first record is."""
    text: bytes | None
    """As one record tagged F. None if it is over the limit."""


class _Unfinished:
    def __init__(self, prefix: bytes, line: int) -> None:
        self.prefix, self.line = prefix, line
        self.text: bytearray | None = bytearray()

    def joined(self) -> Joined:
        if self.text is None:
            return Joined(self.line, None)
        return Joined(self.line, self.prefix + b" F " + self.text)


class PartialLines:
    """Holds the records of each output until its last one comes."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._unfinished: dict[bytes, _Unfinished] = {}
        """By `stdout` or `stderr`."""

    @property
    def is_holding(self) -> bool:
        return bool(self._unfinished)

    def feed(self, text: bytes, line: int) -> Joined | None:
        """Return the whole line that a line ends, which for most is the line itself."""
        record = _RECORD.match(text)
        if not record or (record["tag"] == b"F" and record["output"] not in self._unfinished):
            return Joined(line, text)
        held = self._unfinished.setdefault(record["output"], _Unfinished(record["prefix"], line))
        if held.text is not None:
            held.text += text[record.end() :].removesuffix(b"\r")
            if len(held.text) > self._limit:
                held.text = None
        if record["tag"] == b"P":
            return None
        return self._unfinished.pop(record["output"]).joined()

    def finish(self) -> Iterator[Joined]:
        """Yield the lines whose last record never came."""
        unfinished, self._unfinished = self._unfinished, {}
        return (held.joined() for held in unfinished.values())
