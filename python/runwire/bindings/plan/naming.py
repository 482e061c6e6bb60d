"""Makes identifiers of a schema's words, and settles which of two rivals gets a name."""

import keyword
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from enum import IntEnum
from itertools import count
from typing import NamedTuple

_INITIALISMS = frozenset(
    {"acp", "api", "cpu", "html", "http", "id", "ide", "ip", "json", "mcp", "os", "pid", "pr"}
    | {"sha", "sql", "ts", "ttft", "uri", "url", "usd", "utc", "uuid"}
)
RESERVED_TYPES = frozenset(
    {"ABSENT", "Absent", "ClassVar", "Customary", "Decode", "DecodeError", "Encode", "Extra"}
    | {"False", "Json", "KindOf", "Literal", "None", "Null", "Nullable", "Raw", "Record"}
    | {"Timestamp", "True", "TypeAlias", "Unlisted", "Envelope", "Event", "KnownEvent"}
)
"""Adding to these would rename classes in every language. A target has a list of its own."""
_RESERVED_IN_PYTHON = frozenset(
    {*keyword.kwlist, "bool", "dict", "extra", "field", "float", "int", "list", "property", "str"}
)
_CASE_CHANGE = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SIGN = re.compile(r"[^\w ]|_")
_MOST_SIGNS = 2
_SIGNS = {
    **{"-": "minus", "+": "plus", ".": "dot", "_": "underscore", "/": "slash", "\\": "backslash"},
    **{"*": "star", "@": "at", "#": "hash", "$": "dollar", "&": "and", "|": "bar", "!": "not"},
}


class Rank(IntEnum):
    """Of two that prefer one name, the lower gets it."""

    FIXED = 0
    GIVEN = 1
    DEFINITION = 2
    KIND = 3
    TITLE = 4
    DERIVED = 5
    MERGED = 6
    MINOR = 7


class Name(NamedTuple):
    """The name that a declaration prefers, and a longer one in case that is taken."""

    text: str
    longer: str
    """What to take if another has a better claim."""
    rank: Rank
    source: str
    """The schema's own words. Between equals they decide, so that order never does."""

    def child(self, label: str) -> "Name":
        longer = self.text + pascal(_longer(label))
        return Name(self.text + pascal(label), longer, Rank.DERIVED, f"{self.source} {label}")


def words(text: str) -> list[str]:
    # Python folds identifiers to NFKC, and Go allows only letters and decimal digits in them.
    folded = unicodedata.normalize("NFKC", _CASE_CHANGE.sub(" ", text)).lower()
    return "".join(c if c.isalpha() or c.isdecimal() else " " for c in folded).split()


def _spelt_out(text: str) -> str:
    """Put words for the signs in a text: `x-y` gives `x minus y`."""

    def word(sign: re.Match[str]) -> str:
        name = _SIGNS.get(sign[0]) or unicodedata.name(sign[0], "").lower().removesuffix(" sign")
        return f" {name} "

    return _SIGN.sub(word, text)


def _longer(text: str) -> str:
    """Words for many signs would be harder to read than a number."""
    return _spelt_out(text) if len(_SIGN.findall(text)) <= _MOST_SIGNS else text


def _legible(text: str) -> list[str]:
    """Keep the signs of a text that is nothing without them, such as `+1` or `*`."""
    if words(text) and not re.match(r"[+-][0-9]", text):
        return words(text)
    return words(_spelt_out(text)) or ["empty"]


def _capitalised(word: str) -> str:
    if word in _INITIALISMS:
        return word.upper()
    return "IDs" if word == "ids" else word[0].upper()[0] + word[1:]


def pascal(text: str) -> str:
    return "".join(map(_capitalised, _legible(text)))


def exported(name: str) -> str:
    """Go exports a name only if it starts with a capital, which many scripts lack."""
    return name if name[:1].isupper() else f"X{name}"


def unreserved(name: str, reserved: Collection[str] = ()) -> str:
    return f"{name}Type" if name in RESERVED_TYPES or name in reserved else name


def type_name(text: str) -> str:
    return unreserved(exported(pascal(text)))


def payload_name(kind: str) -> str:
    return exported(pascal(kind) + "Payload")


def event_name(kind: str, prefix: str = "") -> str:
    """Name the class of a whole event. The prefix is that of its envelope."""
    says_event = words(kind)[1:][-1:] == ["event"]
    return unreserved(exported(prefix + pascal(kind) + ("" if says_event else "Event")))


def preferred(text: str, rank: Rank, style: Callable[[str], str] = type_name) -> Name:
    return Name(style(text), style(_longer(text)), rank, text)


def fixed(text: str) -> Name:
    return Name(text, text, Rank.FIXED, text)


def snake(text: str) -> str:
    name = "_".join(_legible(text))
    return name if name[:1].isalpha() else f"x_{name}"


def python_field(text: str) -> str:
    name = snake(text)
    return f"{name}_" if name in _RESERVED_IN_PYTHON else name


def settled(
    preferred_names: Sequence[Name], taken: Collection[str] = (), joint: str = ""
) -> list[str]:
    """Give each its preferred_name, else its longer name, else that with a number."""

    def offers(name: Name) -> Iterator[str]:
        yield from (name.text, name.longer)
        yield from (f"{name.longer.rstrip('_')}{joint}{number}" for number in count(2))

    def claim(index: int) -> tuple[Rank, bool, bool, str]:
        text, _, rank, source = preferred_names[index]
        is_usual = "." in source if rank == Rank.KIND else snake(source) == source
        return rank, not is_usual, text != source, source

    names, used = dict[int, str](), set(taken)
    waiting = dict(enumerate(map(offers, preferred_names)))
    while waiting:
        rivals = defaultdict(list)
        for index, own in waiting.items():
            rivals[next(own)].append(index)
        for name in rivals.keys() - used:
            winner = min(rivals[name], key=claim) if len(rivals[name]) > 1 else rivals[name][0]
            names[winner] = name
            used.add(name)
            del waiting[winner]
    return [names[index] for index in range(len(preferred_names))]
