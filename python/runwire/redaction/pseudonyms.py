"""Makes the two sorts of replacement.

A **mask** stands for text. It has only the length, so masked deltas add up to the masked whole.

A **pseudonym** stands for anything that may be compared. It is cut from a keyed hash, so equal
strings get equal ones, and nobody without the key can try guesses. runwire treats a name, and an id
that looks random, otherwise than other strings, so each keeps its sort:

    get_weather                 mesorilabo_tinadelise
    toolu_01A09q90qw90lq917835  redacted-5f0c1d...
    ann@example.com             7be04a11-90c2f3d5
    /home/ann/../a.py           /PSEUDONYM/PSEUDONYM/../PSEUDONYM
"""

import re
from functools import lru_cache
from hashlib import blake2s

from runwire.agents.ids import BEDROCK_REPLY, looks_random
from runwire.text.names import is_field_name

KEY_BYTES = 32
LONGEST_CACHED = 256

_LONGEST_PATH = 1024
_SEPARATOR = re.compile(r"([/\\])")
_is_part_of_any_path = re.compile(r"\.{0,2}|~|[A-Za-z]:|(?:file|https?):").fullmatch
_is_uuid = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}").fullmatch
_may_be_name = re.compile(r"\D*+(?:\d\D*+){0,3}").fullmatch
"""Spares most ids the slow test for a name."""
_VERSION = re.compile(r"v?\d{1,4}(?:\.\d{1,4}){0,2}(?![\w.])", re.ASCII)
_LONG_WORD = "replacements_"
"""With it, a name looks random and is still a name."""
_CONSONANTS, _VOWELS = b"bdlmnrst" * 32, b"aeio" * 64
"""Tables for `bytes.translate`."""
_TO_FEW_DIGITS = str.maketrans("79abcdef", "01234568")
"""With eight different digits and its hyphen, a UUID does not look random."""


def mask(text: str) -> str:
    return "x" * len(text)


class Pseudonyms:
    """The pseudonyms under one key."""

    def __init__(self, key: bytes) -> None:
        self._keyed = blake2s(key=key, digest_size=20)
        self._cached = lru_cache(maxsize=1 << 14)(self._of_any)
        self._of_folder = lru_cache(maxsize=1 << 10)(self._of_parts)

    def digest(self, text: str) -> bytes:
        hash = self._keyed.copy()
        hash.update(text.encode())
        return hash.digest()

    def of(self, text: str) -> str:
        return self._cached(text) if len(text) <= LONGEST_CACHED else self._of_any(text)

    def name(self, text: str) -> str:
        """Return two words of five syllables, which hold 50 bits."""
        letters = bytearray(self.digest(text))
        letters[0::2] = letters[0::2].translate(_CONSONANTS)
        letters[1::2] = letters[1::2].translate(_VOWELS)
        letters.insert(10, ord("_"))
        return letters.decode()

    def _of_parts(self, path: str) -> str:
        parts = _SEPARATOR.split(path)
        parts[::2] = map(self.of, parts[::2])
        return "".join(parts)

    def _of_any(self, text: str) -> str:
        if text.startswith(BEDROCK_REPLY):  # The price depends on it.
            return BEDROCK_REPLY + self._by_shape(text)
        return self._by_shape(text)

    def _by_shape(self, text: str) -> str:
        if is_path(text):
            end = max(text.rfind("/"), text.rfind("\\")) + 1
            return self._of_folder(text[:end]) + self.of(text[end:])
        if " " in text:
            return self.digest(text)[:8].hex("-", 4)
        if _is_uuid(text):
            digits = self.digest(text).hex()
            return as_uuid(digits if looks_random(text) else digits.translate(_TO_FEW_DIGITS))
        if _may_be_name(text) and is_field_name(text):
            return (_LONG_WORD if looks_random(text) else "") + self.name(text)
        if looks_random(text):
            return "redacted-" + self.digest(text)[:12].hex()
        return text if _is_part_of_any_path(text) else self.digest(text)[:8].hex("-", 4)


def is_path(text: str) -> bool:
    return ("/" in text or "\\" in text) and len(text) <= _LONGEST_PATH and "\n" not in text


def as_uuid(digits: str) -> str:
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-8{digits[17:20]}-{digits[20:32]}"


def version_of(text: str, pseudonyms: Pseudonyms) -> str:
    """Keep the numbers that a version begins with."""
    numbers = found[0] if (found := _VERSION.match(text)) else ""
    return text if numbers == text else f"{numbers}-{pseudonyms.name(text)}".lstrip("-")
