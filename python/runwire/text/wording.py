"""Pieces of English that many messages share."""

from collections.abc import Iterable

from runwire.text.names import LONGEST_NAME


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


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(words: Iterable[str], conjunction: str = "or") -> str:
    *rest, last = words
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last
