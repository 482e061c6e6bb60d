"""The values that events are made of."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Final, Literal, TypeAlias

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
        self.masked_pointer = pointer
        """The pointer with `*` for each key of a map, which is text from the stream."""
        self.code = code

    def __str__(self) -> str:
        return f"{self.pointer}: {self.message}" if self.pointer else self.message

    def inside(self, step: object, *, is_key: bool = False) -> DecodeError:
        """Return the error of the enclosing value. `is_key` if no field is so named."""
        token = str(step).replace("~", "~0").replace("/", "~1")
        outer = DecodeError(self.message, f"/{token}{self.pointer}", self.code)
        outer.masked_pointer = f"/{'*' if is_key else token}{self.masked_pointer}"
        return outer
