"""Redacts JSON that stands in a string, even if it comes in pieces that end anywhere.

    {"pa   th": "a.p   y", "n": 25}
    {"     path": "    7be04a11-90c2f3d5", "n": 25}

A string is held until it ends, as only then is it known. So what has been written depends only on
what has been read, and the pieces add up to the redacted whole. JSON that is cut short stays so,
and broken JSON stays broken.
"""

import json
import re
from typing import Protocol

from runwire.redaction.pseudonyms import mask

_STRING_BODY = re.compile(r'(?:[^"\\\0-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+')
_CUT_ESCAPE = re.compile(r"(?:\\(?:u[0-9a-fA-F]{0,3})?)?")
_LITERALS = ("true", "false", "null")
_BREAK = "\x1f"
"""JSON allows it nowhere."""


class Replacements(Protocol):
    """A `Place`."""

    def replace(self, text: str) -> str: ...

    def member(self, key: str) -> "tuple[str, Replacements]": ...


class JsonText:
    """Is fed the pieces of one text."""

    def __init__(self, place: Replacements) -> None:
        self._top = self._place = place
        self._open: list[str] = []
        self._awaits_key = self._is_broken = False
        self._string: list[str] | None = None
        """The pieces of one that has not ended."""
        self._cut_escape = self._word = ""

    def feed(self, piece: str) -> str:
        text, self._cut_escape = self._cut_escape + piece, ""
        written, at = [], 0
        while at < len(text) and not self._is_broken:
            if self._string is None:
                new, at = self._sign(text[at]), at + 1
            else:
                new, at = self._in_string(self._string, text, at)
            written.append(new)
        return "".join(written) + mask(text[at:])

    def _in_string(self, held: list[str], text: str, start: int) -> tuple[str, int]:
        body = _STRING_BODY.match(text, start)
        assert body
        held.append(body[0])
        if _CUT_ESCAPE.fullmatch(text, body.end()):
            self._cut_escape = text[body.end() :]
            return "", len(text)
        if text[body.end()] != '"':
            self._is_broken = True
            return _BREAK, body.end() + 1
        self._string = None
        # Half a surrogate pair cannot be hashed.
        old = json.loads(f'"{"".join(held)}"').encode(errors="replace").decode()
        if self._awaits_key:
            new, self._place = self._top.member(old)
        else:
            new = self._place.replace(old)
        return json.dumps(new, ensure_ascii=False)[1:], body.end() + 1

    def _sign(self, sign: str) -> str:
        if sign not in ' \t\r\n"{}[],:':
            return self._in_word(sign)
        self._word = ""
        if sign == '"':
            self._string = []
        elif sign in "{[":
            self._open.append(sign)
        elif sign in "}]":
            del self._open[-1:]
        if sign in "{}[],:":
            self._awaits_key = sign in "{," and self._open[-1:] == ["{"]
        return sign

    def _in_word(self, sign: str) -> str:
        """Take a sign of a number or of a literal. Only the first few of a word matter."""
        before, self._word = self._word, (self._word + sign)[:6]
        if any(literal.startswith(self._word) for literal in _LITERALS):
            return sign
        if self._word[0] in "-0123456789" and sign in "0123456789+-.eE":
            # Digits that stand alone are likelier to be text, and those of an array may spell one.
            is_member = self._open[-1:] == ["{"]
            is_kept = is_member or not sign.isdigit() or (sign == "0" and before in ("", "-"))
            return sign if is_kept else "1"
        self._is_broken = True
        return "x"
