"""Keeps text from steering a terminal or a CI runner."""

import re

# GitHub obeys `::name` at the start of a line. It and others obey `##[name` anywhere in one.
_COMMAND = re.compile(r"\A\s*:(?=:)|##(?=(?:vso|teamcity)?\[)", re.IGNORECASE)
CONTROLS = re.compile(
    "[\\x00-\\x08\\x0b-\\x1f\\x7f-\\x9f\\u2028-\\u202e\\u2066-\\u2069\\ud800-\\udfff]"
)
"""With the marks that make text read in another order than it has."""


def printable(text: str) -> str:
    """Escape whatever could steer a terminal or a CI runner, or start a new line."""
    if not text.isprintable():
        text = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    if "::" not in text and "##" not in text:
        return text
    return _COMMAND.sub(lambda mark: f"{mark[0][:-1]}\\x{ord(mark[0][-1]):02x}", text)


def is_plain(text: str) -> bool:
    """Tell whether a text is ASCII, and no part of it needs escaping."""
    return text.isascii() and text.isprintable() and "::" not in text and "##" not in text


def harmless(line: str) -> str:
    """Escape only controls and commands, and so that a line of JSON means what it did."""
    return _COMMAND.sub(_escaped, CONTROLS.sub(_escaped, line))


def printable_json(text: str) -> str:
    """Rewrite ASCII JSON so that no string in it is a command to a CI runner."""
    return _COMMAND.sub(_escaped, text) if "##" in text else text


def _escaped(found: re.Match[str]) -> str:
    return f"{found[0][:-1]}\\u{ord(found[0][-1]):04x}"


def annotation(level: str, path: str, line: int, title: str, message: str) -> str:
    """Write a workflow command of GitHub Actions, in which all that is given stays text."""

    def data(text: str) -> str:
        return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")

    file, name = (data(each).replace(":", "%3A").replace(",", "%2C") for each in (path, title))
    place = f"file={printable(file)},line={line},title={printable(name)}"
    return f"::{level} {place}::{printable(data(message))}"
