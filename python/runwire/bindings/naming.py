"""Decides the names of classes and fields, for every target and for lint, diff and the docs."""

import keyword
import re
import unicodedata

_INITIALISMS = frozenset(
    {"acp", "api", "cpu", "html", "http", "id", "ide", "ip", "json", "mcp", "os", "pid", "pr"}
    | {"sha", "sql", "ts", "ttft", "uri", "url", "usd", "utc", "uuid"}
)
_RESERVED_TYPES = frozenset(
    {"ABSENT", "Absent", "ClassVar", "Customary", "Decode", "DecodeError", "Encode", "Extra"}
    | {"False", "Json", "KindOf", "Literal", "None", "Null", "Nullable", "Raw", "Record"}
    | {"Timestamp", "True", "TypeAlias", "Unlisted", "Envelope", "Event", "KnownEvent"}
)
_RESERVED_IN_PYTHON = frozenset(
    {*keyword.kwlist, "bool", "dict", "extra", "field", "float", "int", "list", "property", "str"}
)
_CASE_CHANGE = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def words(text: str) -> list[str]:
    # Python folds identifiers to NFKC, and Go allows only letters and decimal digits in them.
    folded = unicodedata.normalize("NFKC", _CASE_CHANGE.sub(" ", text)).lower()
    return "".join(c if c.isalpha() or c.isdecimal() else " " for c in folded).split()


def _capitalised(word: str) -> str:
    if word in _INITIALISMS:
        return word.upper()
    return "IDs" if word == "ids" else word[0].upper()[0] + word[1:]


def pascal(text: str) -> str:
    return "".join(map(_capitalised, words(text)))


def _exported(name: str) -> str:
    """Go exports a name only if it starts with a capital, which many scripts lack."""
    return name if name[:1].isupper() else f"X{name}"


def type_name(text: str) -> str:
    name = _exported(pascal(text))
    return f"{name}Type" if name in _RESERVED_TYPES else name


def payload_name(kind: str) -> str:
    return _exported(pascal(kind) + "Payload")


def event_name(kind: str, prefix: str = "") -> str:
    """Name the class of a whole event. The prefix is that of its envelope."""
    says_event = words(kind)[1:][-1:] == ["event"]
    return type_name(f"{prefix} {kind} {'' if says_event else 'event'}")


def python_field(text: str) -> str:
    name = "_".join(words(text))
    name = name if name[:1].isalpha() else f"x_{name}"
    return f"{name}_" if name in _RESERVED_IN_PYTHON else name


def go_field(text: str) -> str:
    name = _exported(pascal(text))
    return f"{name}Field" if name == "Extra" or name.endswith("Envelope") else name


FIELD_NAMERS = {"python": python_field, "typescript": None, "go": go_field}
"""TypeScript keeps the names on the wire."""
