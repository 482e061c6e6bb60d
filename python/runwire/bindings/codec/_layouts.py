"""What the annotations of a class say about its JSON."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import MISSING, Field, fields
from functools import cache
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    ForwardRef,
    Literal,
    NamedTuple,
    Union,
    get_args,
    get_origin,
)

from ._values import Absent, ClosedObject, Json, OtherJson, Record


class RecordMember(NamedTuple):
    """A field of a record class, and the JSON member that it stands for."""

    name: str
    wire: str
    annotation: Any
    unset: Any
    """What it holds when it is absent: None or ABSENT. MISSING if it is required."""
    constant: str | None
    is_lenient: bool
    """A value that does not fit stays among the extra members."""

    @property
    def is_required(self) -> bool:
        return self.unset is MISSING


class RecordLayout(NamedTuple):
    """All that is needed to read and write one record class."""

    members: list[RecordMember]
    extra: Any
    """The annotation of the members that no field names."""
    tag: tuple[str, ...]
    """For the class that takes the unknown variants of a union, the tag's path."""
    is_closed: bool
    scope: Scope
    build: Callable[[dict[str, Any], set[str], dict[str, Any]], Any] | None = None
    """Makes an instance that is no dataclass.

    It takes all fields, the names of those that are present, and the extra members.
    """


def is_record(hint: Any) -> bool:
    return hasattr(hint, "__layout__") or (
        isinstance(hint, type) and issubclass(hint, Record)
    )


@cache
def layout_of(cls: Any) -> RecordLayout:
    if not issubclass(cls, Record):
        own: RecordLayout = cls.__layout__()
        return own
    extra, *named = fields(cls)
    tag = getattr(cls, "TAG", None)
    return RecordLayout(
        [_member(each) for each in named],
        extra.type,
        (tag,) if isinstance(tag, str) else tag or (),
        issubclass(cls, ClosedObject),
        Scope.of(*(base.__module__ for base in cls.__mro__)),
    )


def _member(field: Field[Any]) -> RecordMember:
    unset: Any = field.default
    constant = unset if isinstance(unset, str) else None
    if constant is not None:
        unset = None if str(field.type).endswith("None") else MISSING
    wire = field.metadata.get("wire", field.name)
    is_lenient = "lenient" in field.metadata
    return RecordMember(field.name, wire, field.type, unset, constant, is_lenient)


class Scope:
    """Evaluates annotations in some modules, or else in their packages."""

    def __init__(self, modules: tuple[str, ...]) -> None:
        packages = (name.rpartition(".")[0] for name in modules)
        names = (name for name in (*modules, *packages) if name in sys.modules)
        self._modules = [vars(sys.modules[name]) for name in names]

    @staticmethod
    @cache
    def of(*modules: str) -> Scope:
        return Scope(modules)

    def __getitem__(self, name: str) -> Any:
        for module in self._modules:
            if name in module:
                found = module[name]
                return ForwardRef(found) if isinstance(found, str) else found
        raise KeyError(name)

    def alternatives(self, hint: Any) -> tuple[Any, ...]:
        """Return the hints that a hint is the union of."""
        if isinstance(hint, ForwardRef | str):
            text = hint if isinstance(hint, str) else hint.__forward_arg__
            names: Any = self
            return self.alternatives(eval(text, {}, names))
        if get_origin(hint) is Annotated:
            inner, note, *_ = get_args(hint)
            return (note,) if note in (Json, OtherJson) else self.alternatives(inner)
        if get_origin(hint) in (Union, UnionType):
            parts = map(self.alternatives, get_args(hint))
            return tuple(each for part in parts for each in part)
        if hasattr(hint, "__value__"):
            return self.alternatives(hint.__value__)
        return (NoneType if hint is None else hint,)


def tag_name(value: Any) -> str | None:
    """Return the name that a value has as a tag, or None if it cannot be one."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int):
        return str(value).lower()
    return value if isinstance(value, str) else None


def tags_of(cls: Any, path: tuple[str, ...]) -> set[str | None] | None:
    """List the tags that a class can have, where None is no tag. None if it is any."""
    layout = layout_of(cls)
    member = next((each for each in layout.members if each.wire == path[0]), None)
    if member is None or member.is_lenient:
        return {None} if layout.is_closed and not member else None
    found: set[str | None] = set() if member.is_required else {None}
    is_nested = len(path) > 1
    if member.constant is not None and not is_nested:
        return found | {member.constant}
    hints = layout.scope.alternatives(member.annotation)
    for hint in hints:
        if hint in (NoneType, Absent) or (hint is OtherJson and is_nested):
            found.add(None)
        elif get_origin(hint) is Literal and not is_nested:
            found.update(map(tag_name, get_args(hint)))
        elif is_nested and is_record(hint) and sum(map(is_record, hints)) == 1:
            if (inner := tags_of(hint, path[1:])) is None:
                return None
            found |= inner
        else:
            return None
    return found
