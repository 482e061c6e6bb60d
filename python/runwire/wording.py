"""How text from a stream may appear in a message. Streams hold secrets, and messages reach logs."""

import json
import re
from collections.abc import Iterable

from runwire import pointers
from runwire.identifiers import LONGEST_NAME, is_name

# GitHub obeys `::name` at the start of a line. It and others obey `##[name` anywhere in one.
_COMMAND = re.compile(r"\A\s*:(?=:)|##(?=(?:vso|teamcity)?\[)", re.IGNORECASE)
CONTROLS = re.compile(
    "[\\x00-\\x08\\x0b-\\x1f\\x7f-\\x9f\\u2028-\\u202e\\u2066-\\u2069\\ud800-\\udfff]"
)
"""With the marks that make text read in another order than it has."""
_VERSION = re.compile(r"v?[0-9]+(?:[.-][0-9]+){0,2}(?:-[a-z]+)?")


def quote(value: object) -> str:
    """Quote a name or a number, and withhold any other text."""
    if isinstance(value, str):
        return f'"{shorten(value, 48)}"' if not value or is_name(value) else "(text withheld)"
    return shorten(json.dumps(value), 24)


def quote_version(value: object) -> str:
    """A version can be a date too."""
    is_version = isinstance(value, str) and len(value) <= 15 and _VERSION.fullmatch(value)
    return f'"{value}"' if is_version else quote(value)


def safe_pointer(steps: Iterable[str | int]) -> str:
    """Write a JSON pointer, with `*` for any key that is not a name."""
    return pointers.join(s if isinstance(s, int) or not s or is_name(s) else "*" for s in steps)


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def suggestion(name: str, choices: Iterable[str]) -> str:
    """Return a "did you mean" clause for a misspelt name, or nothing."""
    if len(name) > LONGEST_NAME:
        return ""
    from difflib import get_close_matches

    by_lower = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(name.lower(), by_lower, n=1, cutoff=0.75)
    return f'; did you mean "{by_lower[matches[0]]}"?' if matches else ""


def printable(text: str) -> str:
    """Escape whatever could steer a terminal or a CI runner, or start a new line."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    return _COMMAND.sub(lambda mark: f"{mark[0][:-1]}\\x{ord(mark[0][-1]):02x}", text)


def harmless(line: str) -> str:
    """Escape only controls and commands, and so that a line of JSON means what it did."""

    def escaped(found: re.Match[str]) -> str:
        return f"{found[0][:-1]}\\u{ord(found[0][-1]):04x}"

    return _COMMAND.sub(escaped, CONTROLS.sub(escaped, line))


def printable_json(text: str) -> str:
    """Respell ASCII JSON so that no string in it is a command to a CI runner."""
    return _COMMAND.sub(lambda mark: f"{mark[0][:-1]}\\u{ord(mark[0][-1]):04x}", text)


def annotation(level: str, path: str, line: int, title: str, message: str) -> str:
    """Write a workflow command of GitHub Actions, in which all that is given stays text."""

    def data(text: str) -> str:
        return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")

    file, name = (data(each).replace(":", "%3A").replace(",", "%2C") for each in (path, title))
    place = f"file={printable(file)},line={line},title={printable(name)}"
    return f"::{level} {place}::{printable(data(message))}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(words: Iterable[str], conjunction: str = "or") -> str:
    *rest, last = words
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last
