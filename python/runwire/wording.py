"""How text from a stream may appear in a message. Streams hold secrets, and messages reach logs."""

import json
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from runwire import pointers

_LONGEST_NAME = 64
_WORDS = re.compile(r"[\w$@][\w$@.:/~+\[\]-]*( [\w.-]+){0,2}")
# Keys and tokens: a long unbroken run that mixes letters with digits, an address, or a URL.
_SECRET = re.compile(r"(?=[A-Za-z]*[0-9])(?=[0-9]*[A-Za-z])[A-Za-z0-9]{16}|\w@\w|://")


@lru_cache(maxsize=256)
def _is_plain(text: str) -> bool:
    letters = text.strip(" ")
    if not letters.isascii():  # `\w` leaves out accents and vowel signs.
        letters = "".join(c for c in letters if not unicodedata.category(c).startswith("M"))
    return bool(_WORDS.fullmatch(letters)) and not _SECRET.search(letters)


def is_name(text: str) -> bool:
    """Tell whether `text` looks like a kind, field, tag or enum value rather than free text."""
    return len(text) <= _LONGEST_NAME and _is_plain(text)


def quote(value: object) -> str:
    """Quote a name or a number, and withhold any other text."""
    if isinstance(value, str):
        return f'"{shorten(value, 48)}"' if not value or is_name(value) else "(text withheld)"
    return shorten(json.dumps(value), 24)


def safe_pointer(steps: Iterable[str | int]) -> str:
    """Write a JSON pointer, with `*` for any key that is not a name."""
    return pointers.join(s if isinstance(s, int) or not s or is_name(s) else "*" for s in steps)


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def suggestion(name: str, choices: Iterable[str]) -> str:
    """Return a "did you mean" clause for a misspelt name, or nothing."""
    if len(name) > _LONGEST_NAME:
        return ""
    from difflib import get_close_matches

    by_lower = {choice.lower(): choice for choice in choices}
    matches = get_close_matches(name.lower(), by_lower, n=1, cutoff=0.75)
    return f'; did you mean "{by_lower[matches[0]]}"?' if matches else ""


def printable(text: str) -> str:
    """Escape whatever could steer a terminal or start a new line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(words: Iterable[str], conjunction: str = "or") -> str:
    *rest, last = words
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last
