"""Finds a replacement that passes and fails the same limits as the original.

For `{"pattern": "^ord-[0-9]{6}$", "maxLength": 8}`, the string `ord-314159` fits the pattern and is
too long. So is its replacement, `ord-802741`, which is made from the pattern.

An id can stand both where a schema limits it and where none does. To be the same in both, its
replacement is first made to fit every limit of the catalog that the id fits.
"""

import re
import string
import warnings
from collections.abc import Callable, Iterable, Iterator, Set
from functools import cache, lru_cache
from itertools import chain, islice
from random import Random
from typing import Any, NamedTuple

from runwire.documents.nodes import SchemaNode
from runwire.documents.validators import value_validator
from runwire.errors import StreamWarning
from runwire.redaction.pseudonyms import Pseudonyms, as_uuid, is_path
from runwire.samples.scalars import matching

_KEYWORDS = ("minLength", "maxLength", "pattern", "format")
_COMMON_TRIES, _OWN_TRIES = 60, 3000
_LONGEST_REPETITION = 12
"""Enough for no two ids to meet, where a pattern leaves their length open."""
_HEX = "0123456789abcdef"
_ALPHABETS = (string.digits, "abcdef", "ABCDEF", string.ascii_lowercase, string.ascii_uppercase)
_SPOILERS = (" ", "!", "A", "a", "0", "_", "-", ".", "\u00e9", "\n", "%", "\\", "(")
"""For a limit that has to stay broken."""


class StringLimit(NamedTuple):
    """One keyword that rules some strings out."""

    keyword: str
    value: Any

    def holds(self, text: str) -> bool:
        return _test(self)(text)


@cache
def _test(limit: StringLimit) -> Callable[[str], bool]:
    return value_validator({limit.keyword: limit.value}).is_valid


def limits_in(nodes: Iterable[SchemaNode]) -> list[StringLimit]:
    """Leave out what every replacement keeps: that a string is empty, and that it is a time."""
    found = (StringLimit(k, n.schema[k]) for n in nodes for k in _KEYWORDS if k in n.schema)
    kept = (("minLength", 0), ("minLength", 1), ("format", "date-time"))
    return [limit for limit in dict.fromkeys(found) if limit not in kept]


def agree(limits: Iterable[StringLimit], one: str, other: str) -> bool:
    return all(limit.holds(one) == limit.holds(other) for limit in limits)


class Fitter:
    """Gives out the pseudonyms for one catalog."""

    def __init__(self, pseudonyms: Pseudonyms, limits: list[StringLimit], listed: Set[str]) -> None:
        """`limits` and `listed` are all those of the catalog."""
        self._pseudonyms, self._limits, self._listed = pseudonyms, limits, listed
        self._owners: dict[str, bytes] = {}
        """A limit may leave few strings. By each that is taken, the digest of its original."""
        self.common: Callable[[str], str] = pseudonyms.of
        """Returns the pseudonym for a place without limits."""
        if limits:
            self.common = lru_cache(maxsize=1 << 12)(self._common)

    def fitted(self, text: str, proposal: str, limits: list[StringLimit]) -> str:
        """Return the proposal, or else something that these limits treat as they do the text."""
        if agree(limits, text, proposal):
            return proposal
        candidates = self._candidates(text, limits)
        for candidate in islice(candidates, _OWN_TRIES):
            if agree(limits, text, candidate) and self._is_free(candidate, text):
                return self._take(candidate, text)
        message = "found no replacement that fits a pattern or a format, so findings may differ"
        warnings.warn(message, StreamWarning, stacklevel=2)
        return proposal

    def _common(self, text: str) -> str:
        plain = self._pseudonyms.of(text)
        if is_path(text):  # It is worth more with its parts.
            return plain
        wanted = [each for each in self._limits if "Length" in each.keyword or each.holds(text)]
        if agree(wanted, text, plain):
            return plain

        def misses(candidate: str) -> int:
            return sum(each.holds(text) != each.holds(candidate) for each in wanted)

        best, fewest = plain, misses(plain)
        for candidate in islice(self._candidates(text, wanted), _COMMON_TRIES):
            if (count := misses(candidate)) < fewest and self._is_free(candidate, text):
                best, fewest = candidate, count
                if not count:
                    break
        return self._take(best, text)

    def _is_free(self, candidate: str, text: str) -> bool:
        owner = self._owners.get(candidate)
        is_taken = owner is not None and owner != self._pseudonyms.digest(text)
        return bool(candidate) and not is_taken and candidate not in self._listed

    def _take(self, candidate: str, text: str) -> str:
        self._owners[candidate] = self._pseudonyms.digest(text)
        return candidate

    def _candidates(self, text: str, limits: list[StringLimit]) -> Iterator[str]:
        """Yield strings without end. In each round, those that tell least of the text are first."""
        dice = Random(self._pseudonyms.digest(text))
        held = [limit for limit in limits if limit.holds(text)]
        patterns = [limit.value for limit in limits if limit.keyword == "pattern"]
        length = _length_like(text, limits)
        while True:
            plain = self._pseudonyms.name(str(dice.random()))
            made = [*_made_to_fit(held, plain, length, len(text), dice)]
            made += [
                "".join(dice.choices(each, k=length)) for each in (string.ascii_lowercase, _HEX)
            ]
            yield from made
            yield from (each.ljust(length, each[-1:] or "a")[:length] for each in made)
            yield (shaped := _same_shape(text, patterns, dice))
            for each in chain(made, [shaped]):
                at, spoiler = dice.choice((0, len(each) // 2, len(each))), dice.choice(_SPOILERS)
                yield each[:at] + spoiler + each[at + dice.randrange(2) :]


def _length_like(text: str, limits: list[StringLimit]) -> int:
    """Return the length nearest to 20 that is on the text's side of each bound."""
    length = 20
    for keyword, bound in limits:
        if keyword in ("minLength", "maxLength"):
            longer = int(bound) + (keyword == "maxLength")
            length = max(length, longer) if len(text) >= longer else min(length, longer - 1)
    return length


def _made_to_fit(
    limits: list[StringLimit], word: str, length: int, own_length: int, dice: Random
) -> Iterator[str]:
    word = word.replace("_", "")
    for keyword, value in limits:
        if keyword == "format" and value in _FORMATS:
            yield _FORMATS[value](word, dice)
            yield _FORMATS[value](word[: dice.randint(1, 6)], dice)
            yield _FORMATS[value]((word * length)[: min(length, 60)], dice)
        elif keyword == "pattern":
            for repeats in (_LONGEST_REPETITION, length, dice.randint(1, min(own_length, 64))):
                for made in matching(value, repeats, dice.choice):
                    # One that is open at an end has few matches of its own.
                    yield from (made + word, word + made, made)


def _same_shape(text: str, patterns: list[str], dice: Random) -> str:
    """Put a digit for each digit and a letter for each letter, but for the patterns' own words."""
    own = {word for pattern in patterns for word in re.findall(r"(?<!\\)[A-Za-z0-9]{2,}", pattern)}

    def other(character: str) -> str:
        if not character.isascii():
            return dice.choice(
                "\u00c9\u00d6\u00dc" if character.isupper() else "\u00e9\u00f6\u00fc"
            )
        return dice.choice(next((each for each in _ALPHABETS if character in each), character))

    def replaced(word: re.Match[str]) -> str:
        return word[0] if word[0] in own else "".join(map(other, word[0]))

    return re.sub(r"[A-Za-z0-9]+|[^\0-\x7f]+", replaced, text)


def _address(word: str, dice: Random) -> str:
    return f"https://example.com/{word}" if len(word) > 6 else f"x:{word}"


_FORMATS: dict[str, Callable[[str, Random], str]] = {
    "date": lambda _, d: f"{d.randint(1970, 2099)}-{d.randint(1, 12):02}-{d.randint(1, 28):02}",
    "time": lambda _, d: f"{d.randrange(24):02}:{d.randrange(60):02}:{d.randrange(60):02}Z",
    "duration": lambda _, dice: f"PT{dice.randrange(10**6)}S",
    "uuid": lambda _, dice: as_uuid(dice.randbytes(16).hex()),
    "ipv4": lambda _, dice: "10." + ".".join(map(str, dice.randbytes(3))),
    "ipv6": lambda _, dice: "2001:db8::" + dice.randbytes(8).hex(":", 2),
    "json-pointer": lambda word, _: f"/{word}",
    "relative-json-pointer": lambda word, _: f"0/{word}",
    **dict.fromkeys(["email", "idn-email"], lambda word, _: f"{word}@example.com"),
    **dict.fromkeys(["hostname", "idn-hostname"], lambda word, _: f"{word}.example"),
    **dict.fromkeys(["uri", "iri"], _address),
}
"""Plain letters fit the others."""
