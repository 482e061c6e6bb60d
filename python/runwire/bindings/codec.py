"""Lossless JSON for event dataclasses, driven by their annotations. Standard library only.

An optional field that is absent reads as None. Where null is a value of its own, the field reads
as ABSENT instead. Members that no field names are kept in `extra`.
"""

from __future__ import annotations

import enum
import json
import math
import sys
from collections.abc import Callable
from dataclasses import MISSING, dataclass, field, fields
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache, partial
from types import NoneType, UnionType
from typing import (
    TYPE_CHECKING,
    Any,
    Final,
    ForwardRef,
    Literal,
    NamedTuple,
    NoReturn,
    TypeAlias,
    Union,
    cast,
    get_args,
    get_origin,
)

if TYPE_CHECKING:
    Json: TypeAlias = "bool | int | float | str | list[Json] | dict[str, Json] | None"
else:

    class Json:
        """Any JSON value."""


class Absent(enum.Enum):
    ABSENT = "absent"

    def __bool__(self) -> Literal[False]:
        return False

    def __repr__(self) -> str:
        return "ABSENT"


ABSENT: Final = Absent.ABSENT


class Timestamp(str):
    """An RFC 3339 time. It stays the text that it was, so it keeps its nanoseconds."""

    __slots__ = ()

    @classmethod
    def of(cls, moment: datetime) -> Timestamp:
        """Write a time in UTC. One without a zone is taken as local."""
        return cls(moment.astimezone(UTC).isoformat()[:-6] + "Z")

    @property
    def datetime(self) -> datetime:
        """The time to the microsecond. A leap second reads as the second before it."""
        text = self[:17] + "59" + self[19:] if self[17:19] == "60" else self
        return datetime.fromisoformat(text.upper())


@dataclass(slots=True, kw_only=True)
class Record:
    extra: dict[str, Json] = field(default_factory=dict)
    """Members that the catalog does not name."""


class DecodeError(ValueError):
    def __init__(self, message: str, pointer: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.pointer = pointer

    def __str__(self) -> str:
        return f"{self.pointer}: {self.message}" if self.pointer else self.message

    def inside(self, step: object) -> DecodeError:
        token = str(step).replace("~", "~0").replace("/", "~1")
        return DecodeError(self.message, f"/{token}{self.pointer}")


Reader: TypeAlias = Callable[[Any], Any]


def parse(line: str | bytes) -> Any:
    try:
        text = line if isinstance(line, str) else line.decode()
        return _parse(text.removeprefix("\ufeff"))
    except DecodeError:
        raise
    except UnicodeDecodeError:
        raise DecodeError("not JSON: invalid UTF-8") from None
    except RecursionError:
        raise DecodeError("the line nests too deeply") from None
    except ValueError as error:
        raise DecodeError(f"not JSON: {error}") from None


def dump(value: Any) -> bytes:
    """Write records, JSON values and datetimes as one line of UTF-8, without its newline."""
    # A lone surrogate becomes the escape that it was read from.
    return _dump(value).encode(errors="backslashreplace")


def event_reader(*envelopes: Any) -> Reader:
    """Return a function from a parsed line to an event, given a union for each envelope."""
    readers = []
    for union in envelopes:
        classes = get_args(union) or (union,)
        required = {m.wire for m in _members(classes[-1]) if m.default not in (None, ABSENT)}
        readers.append((required, getattr(classes[-1], "TAG", None), _tagged(classes)))

    def read(value: Any) -> Any:
        if type(value) is not dict:
            _refuse("an object", value)
        try:
            for required, _, read_event in readers:
                if value.keys() >= required:
                    return read_event(value)
            return next((r for _, tag, r in readers if tag in value), readers[0][2])(value)
        except RecursionError:
            raise DecodeError("the line nests too deeply") from None

    return read


def members(record: Any) -> dict[str, Any]:
    """Return the members of a record as they go on the wire. Records among them stay records."""
    if not isinstance(record, Record):
        raise TypeError(f"{type(record).__name__} is not a JSON value")
    cls: type = type(record)
    found = {}
    for name, wire, unset in _written(cls):
        if (value := getattr(record, name)) is not unset:
            found[wire] = value
    for name, value in record.extra.items():
        found.setdefault(name, value)
    return found


def _double(text: str) -> float:
    """Read a number with a fraction or an exponent. A 64-bit integer is never rounded."""
    number = float(text)
    if abs(number) < 2**53:
        return number
    if not math.isfinite(number):
        raise DecodeError("a number is not finite, or too large for a double")
    if abs(number) <= 2**64:
        exact = Decimal(text)
        if exact == int(exact) and exact != Decimal(repr(number)):
            return int(exact)
    return number


def _as_json(value: Any) -> Any:
    return Timestamp.of(value) if isinstance(value, datetime) else members(value)


_parse = json.JSONDecoder(parse_float=_double, parse_constant=_double).decode
_dump = json.JSONEncoder(
    ensure_ascii=False,
    check_circular=False,
    allow_nan=False,
    separators=(",", ":"),
    default=_as_json,
).encode

_NAMES: dict[Any, str] = {
    str: "a string",
    int: "an integer",
    float: "a number",
    bool: "a boolean",
    list: "an array",
    dict: "an object",
    NoneType: "null",
}


def _refuse(expected: str, value: Any) -> NoReturn:
    if value is ABSENT:
        raise DecodeError("a required field is missing")
    raise DecodeError(f"expected {expected}, got {_NAMES[type(value)]}")


class _Member(NamedTuple):
    name: str
    wire: str
    annotation: Any
    default: Any
    """None or ABSENT if the member is optional, and a string if it is a constant."""


@cache
def _members(cls: type) -> list[_Member]:
    return [
        _Member(f.name, f.metadata.get("wire", f.name), f.type, f.default)
        for f in fields(cls)
        if f.name != "extra"
    ]


@cache
def _written(cls: type) -> list[tuple[str, str, object]]:
    """For each member, its two names and the value that leaves it out."""
    return [(m.name, m.wire, None if m.default is None else ABSENT) for m in _members(cls)]


class _Scope(dict[str, Any]):
    """Evaluates the annotations of a class. A recursive alias is a string, and is read late."""

    def __init__(self, cls: type) -> None:
        self._modules = [vars(sys.modules[base.__module__]) for base in cls.__mro__]

    def __missing__(self, name: str) -> Any:
        for module in self._modules:
            if name in module:
                return ForwardRef(module[name]) if isinstance(module[name], str) else module[name]
        raise KeyError(name)

    def alternatives(self, hint: Any) -> list[Any]:
        if isinstance(hint, ForwardRef | str):
            text = hint if isinstance(hint, str) else hint.__forward_arg__
            return self.alternatives(eval(text, {}, self))
        if get_origin(hint) in (Union, UnionType):
            return [each for part in get_args(hint) for each in self.alternatives(part)]
        return [NoneType if hint is None else hint]


def _late(make: Callable[[], Reader]) -> Reader:
    """Put off making a reader, which may be for a type that is still being made."""
    made: Reader | None = None

    def read(value: Any) -> Any:
        nonlocal made
        made = made or make()
        return made(value)

    return read


def _choices(alternatives: list[Any], scope: _Scope) -> dict[type, Reader | None]:
    """Map each Python type that JSON may give to its reader, or to None if it is kept as it is."""
    choices: dict[type, Reader | None] = {}
    records = [hint for hint in alternatives if hasattr(hint, "__dataclass_fields__")]
    for hint in alternatives:
        origin = get_origin(hint)
        if origin in (list, dict):
            choices[origin] = _container(origin, get_args(hint)[-1], scope)
        elif origin is Literal or hint is Timestamp:
            choices[str] = Timestamp if hint is Timestamp else None
        elif hint is float:
            choices[int] = choices[float] = None
        elif hint in _NAMES:
            choices[hint] = None
    if int in choices:
        choices.setdefault(float, _whole)
    if records:
        choices[dict] = _late(lambda: _tagged(tuple(records)))
    return choices


def _reader(alternatives: list[Any], scope: _Scope) -> tuple[type | None, Reader | None, Reader]:
    """Return the likeliest Python type, a reader for just that type, and a reader for any."""
    choices = _choices(alternatives, scope)
    names = [_NAMES[t] for t, read in choices.items() if read is not _whole]
    expected = " or ".join(n for n in names if n != "an integer" or "a number" not in names)

    def strict(value: Any) -> Any:
        if type(value) not in choices:
            _refuse(expected or "a value", value)
        read = choices[type(value)]
        return read(value) if read else value

    def lenient(value: Any) -> Any:
        try:
            return strict(value) if type(value) in choices or value is ABSENT else value
        except DecodeError:
            if value is ABSENT:
                raise
            return value

    if Json in alternatives:
        return None, None, lenient
    likeliest = next(iter(choices))
    return likeliest, choices[likeliest], strict


def _whole(number: float) -> int:
    if not number.is_integer():
        _refuse("an integer", number)
    if abs(number) > 2**64:
        raise DecodeError("an integer written as a double is too large to be exact")
    return int(Decimal(repr(number)))


def _container(kind: type, hint: Any, scope: _Scope) -> Reader | None:
    if hint is Json:
        return None
    read_item = _late(lambda: _reader(scope.alternatives(hint), scope)[2])

    def read(value: Any) -> Any:
        result = value.copy()
        step = None
        try:
            for step, item in enumerate(value) if kind is list else value.items():
                result[step] = read_item(item)
        except DecodeError as error:
            raise error.inside(step) from None
        return result

    return read


def _tagged(classes: tuple[Any, ...]) -> Reader:
    """Read one of some classes. Of several, the last names the tag and takes unknown ones."""
    *known, last = classes
    if not known:
        return _record(last)
    tag = last.TAG
    groups: dict[str | None, list[Any]] = {None: [last]}
    for cls in known:
        groups.setdefault(next(m.default for m in _members(cls) if m.wire == tag), []).append(cls)
    reader_for = cache(lambda name: _tagged(tuple(groups[name])))

    def read(value: Any) -> Any:
        if type(value) is not dict:
            _refuse("an object", value)
        name = value.get(tag)
        return reader_for(name if type(name) is str and name in groups else None)(value)

    return read


_RECORD_SOURCE = """
def read(value):
    if type(value) is not dict:
        refuse("an object", value)
    self = object.__new__(cls)
    self.extra = rest = value.copy()
    try:
        {}
    except DecodeError as error:
        raise error.inside(step) from None
    return self
"""


@cache
def _record(cls: type) -> Reader:
    """Write a reader as straight-line code, which is several times faster than a loop."""
    namespace = {"ABSENT": ABSENT, "DecodeError": DecodeError, "cls": cls, "refuse": _refuse}
    scope = _Scope(cls)
    steps = []
    for n, member in enumerate(_members(cls)):
        dropped = NoneType if member.default is None else Absent
        hints = [hint for hint in scope.alternatives(member.annotation) if hint is not dropped]
        likeliest, quick, general = _reader(hints, scope)
        value = f"{f'quick{n}(v)' if quick else 'v'} if type(v) is type{n} else general{n}(v)"
        if isinstance(member.default, str):
            general = partial(_refuse, json.dumps(member.default))
            value = f"v if v == default{n} else general{n}(v)"
        elif member.default is not MISSING:
            value = f"default{n} if v is ABSENT else {value}"
        names = {"type": likeliest, "quick": quick, "general": general, "default": member.default}
        namespace.update({f"{name}{n}": each for name, each in names.items()})
        steps.append(f"v = rest.pop(step := {member.wire!r}, ABSENT); self.{member.name} = {value}")
    exec(_RECORD_SOURCE.format("\n        ".join(steps) or "pass"), namespace)
    return cast(Reader, namespace["read"])
