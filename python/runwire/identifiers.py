"""Tells a name that a programmer wrote, such as `tool_use.started`, from a stream's data.

A name is a few words in one of the usual casings, joined by the usual marks. A key or a token can
have that outline too, but its letters and digits fall at random. So each part between two marks
gets a score, which pairs of letters that are common in words lower, and which odd pairs, digits and
stray letters raise. Any stretch of parts as long as a token has to score as words do. A shorter one
gets the benefit of the doubt, as abbreviations such as `ttft` look random.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

from runwire.patterns import on_first_use

LONGEST_NAME = 64
_MAX_WORDS = 9
_LONGEST_WORD = 26
_MAX_SIGNS = 4
"""In a script that has no case. Chinese and others need no spaces, so more may be a sentence."""

_OUTLINE = on_first_use(
    r"""(?: \$/ | [$@#_-]{0,2} | [0-9]{1,2} ) [a-z]
        (?: (?: :: | _{1,3} | [-.:/+$][_$]? | (?:/\.\.)+/ )? [a-z0-9] | \[ \w* \] )* _{0,2}""",
    re.VERBOSE | re.IGNORECASE,
)
_SMALL_NUMBER = on_first_use(r"[+-]?[0-9]{1,3}(?:\.[0-9]{1,3}){0,2}")
_PLACE = on_first_use(
    r"""  (?: [0-9a-f]{1,4} [:-] ){5,} [0-9a-f]{1,4}  # A network address.
        | [0-9a-f:]* :: [0-9a-f:]*
        | .* (?: \.(?: com | io | net | org ) | :[0-9]{2,} )  # A host.
        | .* / .* \.(?:[ch]|csv|env|go|java|json|md|pdf|pem|py|rs|[jt]sx?|toml|txt|ya?ml)  # A file.
    """,
    re.VERBOSE | re.IGNORECASE,
)
_DATE = on_first_use(r"20[2-9][0-9][01][0-9][0-3][0-9]")  # Versions of models and APIs have one.
_PART = on_first_use(r"[^A-Za-z0-9]*[A-Za-z0-9]+(?:[^A-Za-z0-9]+$)?")
_PIECE = on_first_use(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")

# After each letter, the letters that follow it in most words of programs.
_FOLLOWERS = dict(
    entry.split(":")
    for entry in """
    a:bcdfgiklmnprstuvwxy b:aeijlorsuy c:acehiklorstu d:adeiloprsu e:abcdefgilmnopqrstvwxy
    f:aefilortuy g:aehilnorsu h:aeiortu i:abcdefgklmnoprstvxz j:eos k:aeis l:adeilostuy m:abeimlopsu
    n:acdefgiklnopstuvy o:abcdfgiklmnoprstuvw p:adeiloprstuy q:u r:acdefgiklmnoprstuvy
    s:acehiklopstuy t:acdehiloprstuy u:abcdegilmnprst v:aeio w:aehinors x:ceiptx y:lmnpst z:aez
    """.split()  # noqa: SIM905
)
_ABBREVIATION = on_first_use(  # Common in programs, but spelt like no word.
    r"[^a-z0-9]*(?:a11y|amz|e2e|i18n|k8s|l10n|mcp|ttf[bt]|utf8|(?:ip)?v[0-9]|p[59][059])",
    re.IGNORECASE,
)
_LIMITS = ((16, -7), (11, 6), (0, 14))
"""From each length on, the score that a stretch must stay below."""


def is_name(text: str) -> bool:
    """Tell whether `text` looks like a kind, field, tag or enum value rather than data."""
    return len(text) <= LONGEST_NAME and _is_name(text.strip(" "))


@lru_cache(maxsize=1024)
def _is_name(text: str) -> bool:
    if not text.isascii():
        text = _in_ascii(text)
    if _SMALL_NUMBER.fullmatch(text):
        return True
    if not _OUTLINE.fullmatch(text) or _PLACE.fullmatch(text):
        return False
    words = _PIECE.findall(text)
    if len(words) > _MAX_WORDS or max(map(len, words)) > _LONGEST_WORD:
        return False
    parts = [(len(part), _score(part)) for part in _PART.findall(text)]
    # Marks seldom cut random text into words, unless they are put in at even steps.
    is_grouped = len(parts) > 2 and len(set(map(len, re.split("[-_]", text)))) == 1
    is_grouped &= len(text) >= _LIMITS[0][0] and not re.search("[./:]", text)
    bonus = -1 if is_grouped else 4
    parts = [(size, score - bonus if score <= 1 else score) for size, score in parts]
    for start in range(len(parts)):
        length = total = 0
        for size, score in parts[start:]:
            length, total = length + size, total + score
            if total >= next(limit for least, limit in _LIMITS if length >= least):
                return False
    return True


def _score(part: str) -> int:
    if _ABBREVIATION.fullmatch(part):
        return 0
    score = 0
    for piece in _PIECE.findall(part):
        if piece.isdigit():
            score += 0 if _DATE.fullmatch(piece) else 1 + len(piece)
            continue
        score += 2 * (len(piece) < 3) + max(0, len(piece) - 10)
        score += sum(-1 if b in _FOLLOWERS[a] else 3 for a, b in pairwise(piece.lower()))
    return score


def _in_ascii(text: str) -> str:
    """Drop accents, and put `e` for any other letter, whose likely followers are not known."""
    letters = [c for c in unicodedata.normalize("NFD", text) if unicodedata.category(c)[0] != "M"]
    if sum(unicodedata.category(c) in ("Lo", "Lm") for c in text) > _MAX_SIGNS:
        return ""
    return "".join(
        c if c.isascii() else "!" if not c.isalpha() else "E" if c.isupper() else "e"
        for c in letters
    )
