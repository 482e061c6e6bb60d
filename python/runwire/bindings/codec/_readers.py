"""Makes a function for each annotation, which checks a parsed value and types it."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache, partial
from types import NoneType, SimpleNamespace
from typing import Any, Literal, NamedTuple, NoReturn, cast, get_args, get_origin

from ._fitting import Reader, attempt, first_fit, trial
from ._layouts import Layout, Member, Scope, is_record, layout_of, tag_name, tags_of
from ._values import ABSENT, Absent, DecodeError, Json, OtherJson, Timestamp

_NAMES: dict[Any, str] = {
    str: "a string",
    int: "an integer",
    float: "a number",
    bool: "a boolean",
    list: "an array",
    dict: "an object",
    NoneType: "null",
}


def refuse(expected: str, value: Any) -> NoReturn:
    if value is ABSENT:
        raise DecodeError("a required field is missing")
    got = _NAMES.get(type(value), type(value).__name__)
    raise DecodeError(f"expected {expected}, got {got}")


class Readers(NamedTuple):
    read: Reader
    likeliest: type | None = None
    """The Python type that most values have."""
    quick: Reader | None = None
    """A reader for just that type, or None if such a value is kept as it is."""


@cache
def reader_of(hints: tuple[Any, ...], scope: Scope) -> Readers:
    """Return the readers for a union of hints."""
    choices = _by_python_type(hints, scope)
    shown = {*choices} - {float if float not in hints else int}
    expected = " or ".join(_NAMES[each] for each in choices if each in shown)
    takes_others = Json in hints or OtherJson in hints

    def read(value: Any) -> Any:
        if type(value) not in choices:
            if takes_others and value is not ABSENT:
                return value
            refuse(expected or "a value", value)
        quick = choices[type(value)]
        return quick(value) if quick else value

    if not choices:
        return Readers(read)
    if Json in hints:
        return Readers(lambda v: read(v) if v is ABSENT else attempt(read, v, v))
    return Readers(read, *next(iter(choices.items())))


def _by_python_type(hints: tuple[Any, ...], scope: Scope) -> dict[type, Reader | None]:
    """Map each type that JSON may give to its reader, or to None if it needs none."""
    options: dict[type, list[Reader | None]] = {}
    records = tuple(filter(is_record, hints))
    listed = [v for h in hints if get_origin(h) is Literal for v in get_args(h)]
    for hint in hints:
        origin, arguments = get_origin(hint), get_args(hint)
        if origin in (list, dict):
            found = {origin: _container(origin, arguments[-1], scope)}
        elif origin is tuple:
            found = {list: _late(partial(_tuple, arguments, scope))}
        elif origin is Literal:
            found = {t: _listed(listed, t) for t in map(type, arguments)}
        elif hint in records:
            is_tagged = bool(layout_of(records[-1]).tag)
            if is_tagged and hint is not records[0]:
                continue
            found = {dict: _late(partial(_one_of, records if is_tagged else (hint,)))}
        elif isinstance(hint, type) and issubclass(hint, Timestamp):
            found = {str: hint}
        else:
            types = (float, int) if hint is float else (hint,)
            found = dict.fromkeys(each for each in types if each in _NAMES)
        for kind, read in found.items():
            options.setdefault(kind, []).append(read)
    choices = {kind: _merged(kind, readers) for kind, readers in options.items()}
    if int in choices and float not in choices:
        read_int = choices[int] or int
        choices[float] = lambda number: read_int(_whole(number))
    return choices


def _merged(kind: type, readers: list[Reader | None]) -> Reader | None:
    if kind not in (list, dict) or not readers[1:]:
        return None if None in readers else readers[0]
    return first_fit([read or kind for read in readers])


def _late(make: Callable[[], Reader]) -> Reader:
    """Put off making a reader, which may be for a type that is still being made."""
    made: Reader | None = None

    def read(value: Any) -> Any:
        nonlocal made
        made = made or make()
        return made(value)

    return read


def _listed(values: Sequence[Any], kind: type) -> Reader:
    known = {value for value in values if type(value) is kind}

    def read(value: Any) -> Any:
        if value not in known:
            trial.doubts += 1
        return value

    return read


def _whole(number: float) -> int:
    if not number.is_integer():
        refuse("an integer", number)
    if abs(number) > 2**64:
        raise DecodeError("an integer written as a double is too large to be exact")
    return int(Decimal(repr(number)))


def _container(kind: type, hint: Any, scope: Scope) -> Reader | None:
    if hint is Json:
        return None
    read_item = _late(lambda: reader_of(scope.alternatives(hint), scope).read)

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


def _tuple(hints: tuple[Any, ...], scope: Scope) -> Reader:
    """Read a tuple such as `tuple[int, str]` or `tuple[int, *tuple[str, ...]]`."""
    is_open = bool(hints) and getattr(hints[-1], "__unpacked__", False)
    least = len(hints) - is_open
    hints = (*hints[:-1], get_args(hints[-1])[0]) if is_open else hints
    readers = [reader_of(scope.alternatives(hint), scope).read for hint in hints]

    def read(value: Any) -> Any:
        if len(value) < least or (len(value) > least and not is_open):
            bound = "at least " if is_open else ""
            raise DecodeError(f"expected {bound}{least} items, got {len(value)}")
        items: list[Any] = []
        try:
            for item in value:
                items.append(readers[min(len(items), least)](item))
        except DecodeError as error:
            raise error.inside(len(items)) from None
        return tuple(items)

    return read


@cache
def _one_of(classes: tuple[Any, ...]) -> Reader:
    """Read one of some classes. If the last names a tag, it takes the unknown ones."""
    *known, last = classes
    if not known:
        return record_reader(last)
    if not (path := layout_of(last).tag):
        return first_fit([_late(partial(record_reader, cls)) for cls in classes])
    groups: dict[str | None, list[Any]] = {}
    free = []
    for cls in known:
        if (tags := tags_of(cls, path)) is None:
            free.append(_late(partial(record_reader, cls)))
        for name in tags or ():
            groups.setdefault(name, []).append(cls)
    read_unlisted = first_fit([*free, _late(partial(record_reader, last))])

    @cache
    def reader_for(name: str | None) -> Reader:
        listed = [_one_of(tuple(groups[name]))] if name in groups else []
        return first_fit([*listed, *free] or [record_reader(last)])

    def read(value: Any) -> Any:
        tag = value
        for step in path:
            tag = tag.get(step) if type(tag) is dict else None
        name = tag if type(tag) is str else tag_name(tag)
        is_listed = name in groups or name is None
        return (reader_for(name) if is_listed else read_unlisted)(value)

    return read


_RECORD_SOURCE = """
def read(value):
    if type(value) is not dict:
        refuse("an object", value)
    self = new(cls)
    self.extra = rest = value.copy()
    try:
        {members}
    except DecodeError as error:
        raise error.inside(step) from None
    {ending}
"""


@cache
def record_reader(cls: Any) -> Reader:
    """Write a reader as straight-line code, several times faster than a loop."""
    layout = layout_of(cls)
    names: dict[str, Any] = {
        "ABSENT": ABSENT,
        "DecodeError": DecodeError,
        "refuse": refuse,
        "trial": trial,
        "lenient": _lenient,
        "build": layout.build,
        "cls": SimpleNamespace if layout.build else cls,
        "new": SimpleNamespace.__new__ if layout.build else object.__new__,
        "read_extra": extra_reader(layout),
    }
    steps = []
    # Constants go first, so that a variant which is not meant fails at once.
    for n, member in enumerate(sorted(layout.members, key=lambda m: not m.constant)):
        read, likeliest, quick = member_readers(member, layout.scope)
        own: dict[str, Any] = {"read": read, "type": likeliest, "quick": quick}
        own |= {"unset": member.unset, "constant": member.constant}
        names.update({f"{name}{n}": each for name, each in own.items()})
        value = f"quick{n}(v)" if quick else "v"
        if member.is_lenient:
            value = f"lenient(read{n}, v, rest, step, unset{n})"
        elif member.constant is not None:
            value = f"v if v == constant{n} else read{n}(v)"
        else:
            value = f"{value} if type(v) is type{n} else read{n}(v)"
        if not member.is_required:
            value = f"unset{n} if v is ABSENT else {value}"
        take = f"v = rest.pop(step := {member.wire!r}, ABSENT)"
        steps.append(f"{take}; self.{member.name} = {value}")
    ending = [
        *["self.extra = read_extra(rest)"] * bool(names["read_extra"]),
        *["if rest: trial.doubts += len(rest)"] * layout.is_closed,
        *["trial.doubts += 1"] * bool(layout.tag),
        "return build(self)" if layout.build else "return self",
    ]
    members = "\n        ".join(steps) or "pass"
    source = _RECORD_SOURCE.format(members=members, ending="\n    ".join(ending))
    exec(source, names)  # noqa: S102
    return cast(Reader, names["read"])


def extra_reader(layout: Layout) -> Reader | None:
    (hint,) = layout.scope.alternatives(layout.extra)
    return _container(dict, get_args(hint)[-1], layout.scope)


def member_readers(member: Member, scope: Scope) -> Readers:
    if (constant := member.constant) is not None:
        expected = json.dumps(constant)
        return Readers(lambda v: v if v == constant else refuse(expected, v))
    dropped = NoneType if member.unset is None else Absent
    hints = scope.alternatives(member.annotation)
    return reader_of(tuple(hint for hint in hints if hint is not dropped), scope)


def _lenient(read: Reader, value: Any, rest: Any, wire: str, unset: Any) -> Any:
    if (result := attempt(read, value, ABSENT)) is ABSENT:
        rest[wire] = value
        return unset
    return result
