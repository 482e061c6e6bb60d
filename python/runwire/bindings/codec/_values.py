"""The values that events are made of, and their JSON text."""

from __future__ import annotations

import enum
import json
import math
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Final, Literal, TypeAlias

if TYPE_CHECKING:
    Json: TypeAlias = "bool | int | float | str | list[Json] | dict[str, Json] | None"
    OtherJson: TypeAlias = Json
else:

    class Json:
        """Any JSON value."""

    class OtherJson:
        """A value of another JSON type than the one that its schema describes."""


class Absent(enum.Enum):
    """The type of ABSENT: a field that is not there, where null is a value."""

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
    """The base of every class that stands for a JSON object."""

    extra: dict[str, Json] = field(default_factory=dict)
    """Members that the catalog does not name."""


class ClosedObject:
    """Marks a record whose schema allows no other members. Any that come are kept."""

    __slots__ = ()


ErrorCode: TypeAlias = Literal["wrong-constant", "missing-field", "other"]


class DecodeError(ValueError):
    """Why a line is no event. `pointer` is the JSON pointer of the fault."""

    def __init__(
        self, message: str, pointer: str = "", code: ErrorCode = "other"
    ) -> None:
        super().__init__(message)
        self.message = message
        self.pointer = pointer
        self.code = code

    def __str__(self) -> str:
        return f"{self.pointer}: {self.message}" if self.pointer else self.message

    def inside(self, step: object) -> DecodeError:
        token = str(step).replace("~", "~0").replace("/", "~1")
        return DecodeError(self.message, f"/{token}{self.pointer}", self.code)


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


def exact_number(text: str) -> float:
    """Read a number with a fraction or an exponent, rounding no 64-bit integer."""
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


_parse = json.JSONDecoder(parse_float=exact_number, parse_constant=exact_number).decode
