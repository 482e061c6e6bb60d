"""Makes a function for each annotation, which checks a parsed value and types it."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache, partial
from types import NoneType, SimpleNamespace
from typing import Any, Literal, NamedTuple, NoReturn, cast, get_args, get_origin

from ._fitting import Reader, attempt, first_fit, trial
from ._layouts import (
    RecordLayout,
    RecordMember,
    Scope,
    is_record,
    layout_of,
    tag_name,
    tags_of,
)
from ._values import ABSENT, Absent, DecodeError, ErrorCode, Json, OtherJson, Timestamp

_NAMES: dict[Any, str] = {
    str: "a string",
    int: "an integer",
    float: "a number",
    bool: "a boolean",
    list: "an array",
    dict: "an object",
    NoneType: "null",
}


def refuse(expected: str, value: Any, code: ErrorCode = "other") -> NoReturn:
    if value is ABSENT:
        raise DecodeError("a required field is missing", "", "missing-field")
    got = _NAMES.get(type(value), type(value).__name__)
    raise DecodeError(f"expected {expected}, got {got}", "", code)


class Readers(NamedTuple):
    """A reader for any value, and a shortcut for the commonest type."""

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
    first = next(iter(choices.items()), ())
    for kind, reader in choices.items():
        _store(choices, kind, reader)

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
    return Readers(read, *first)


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
            found = {list: _Late(partial(_tuple, arguments, scope))}
        elif origin is Literal:
            found = {t: _listed(listed, t) for t in map(type, arguments)}
        elif hint in records:
            is_tagged = bool(layout_of(records[-1]).tag)
            if is_tagged and hint is not records[0]:
                continue
            found = {dict: _Late(partial(_one_of, records if is_tagged else (hint,)))}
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
    if kind not in (list, dict) or len(readers) == 1:
        return None if None in readers else readers[0]
    return first_fit([read or kind for read in readers])


class _Late:
    """Puts off making a reader, which may be for a type that is still being made."""

    def __init__(self, make: Callable[[], Reader]) -> None:
        self.made = cache(make)

    def __call__(self, value: Any) -> Any:
        return self.made()(value)


def _store(table: dict[Any, Any], key: object, reader: Reader | None) -> None:
    """Store a reader. At its first call, a late one gives its place to what it made."""

    def read_first(value: Any) -> Any:
        table[key] = made = cast(_Late, reader).made()
        return made(value)

    table[key] = read_first if isinstance(reader, _Late) else reader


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

    @cache
    def item_readers() -> tuple[Reader, type | None, Reader | None]:
        read, likeliest, quick = reader_of(scope.alternatives(hint), scope)
        return read, likeliest, quick.made() if isinstance(quick, _Late) else quick

    def read(value: Any) -> Any:
        read_item, likeliest, quick = item_readers()
        result = value.copy()
        step = None
        try:
            for step, item in enumerate(value) if kind is list else value.items():
                if type(item) is not likeliest:
                    result[step] = read_item(item)
                elif quick:
                    result[step] = quick(item)
        except DecodeError as error:
            raise error.inside(step) from None
        return result

    return read


def _tuple(hints: tuple[Any, ...], scope: Scope) -> Reader:
    """Read a tuple such as `tuple[int, str]` or `tuple[int, *tuple[str, ...]]`."""
    is_open = bool(hints) and getattr(hints[-1], "__unpacked__", False)
    least = len(hints) - 1 if is_open else len(hints)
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
        return first_fit([_Late(partial(record_reader, cls)) for cls in classes])
    groups: dict[str | None, list[Any]] = {}
    free = []
    for cls in known:
        if (tags := tags_of(cls, path)) is None:
            free.append(_Late(partial(record_reader, cls)))
        for name in tags or ():
            groups.setdefault(name, []).append(cls)
    read_unlisted = first_fit([*free, _Late(partial(record_reader, last))])

    def reader_for(name: str | None) -> Reader:
        listed = [_one_of(tuple(groups[name]))] if name in groups else []
        return first_fit([*listed, *free] or [record_reader(last)])

    by_tag: dict[str | None, Reader] = {}
    for name in (*groups, None):
        _store(by_tag, name, _Late(partial(reader_for, name)))

    def read(value: Any) -> Any:
        tag = value
        for step in path:
            tag = tag.get(step) if type(tag) is dict else None
        name = tag if type(tag) is str else tag_name(tag)
        return by_tag.get(name, read_unlisted)(value)

    return read


_RECORD_SOURCE = """
def read(value):
    if type(value) is not dict:
        refuse("an object", value)
    self, unread = new(cls), len(value)
    try:
        {members}
    except DecodeError as error:
        raise error.inside(step) from None
    self.extra = rest = others(value) if unread else {{}}
    {ending}
"""
_MEMBER_SOURCE = """
        if {wire!r} in value:
            v, step, unread = value[{wire!r}], {wire!r}, unread - 1
            self.{name} = {present}
        else:
            {absent}
"""


@cache
def record_reader(cls: Any) -> Reader:
    """Write a reader as straight-line code, several times faster than a loop.

    For a class with the fields `id: str` and `note: str | None = None`, it is:

        def read(value):
            if type(value) is not dict:
                refuse("an object", value)
            self, unread = new(cls), len(value)
            try:
                if 'id' in value:
                    v, step, unread = value['id'], 'id', unread - 1
                    self.id = v if type(v) is type0 else read0(v)
                else:
                    step = 'id'; self.id = read0(ABSENT)
                if 'note' in value:
                    v, step, unread = value['note'], 'note', unread - 1
                    self.note = v if type(v) is type1 else read1(v)
                else:
                    self.note = unset1
            except DecodeError as error:
                raise error.inside(step) from None
            self.extra = rest = others(value) if unread else {}
            return self

    Its globals are `names`, where `type0` is `str` and `read0` refuses any other type.
    """
    layout = layout_of(cls)
    known = {member.wire for member in layout.members}
    names: dict[str, Any] = {
        "ABSENT": ABSENT,
        "DecodeError": DecodeError,
        "refuse": refuse,
        "trial": trial,
        "lenient": _lenient,
        "others": lambda value: {k: v for k, v in value.items() if k not in known},
        "build": layout.build,
        "cls": SimpleNamespace if layout.build else cls,
        "new": SimpleNamespace.__new__ if layout.build else object.__new__,
        "read_extra": extra_reader(layout),
    }
    steps, lenient = [], []
    # Constants go first, so that a variant which is not meant fails at once.
    for n, member in enumerate(sorted(layout.members, key=lambda m: not m.constant)):
        read, likeliest, quick = member_readers(member, layout.scope)
        own: dict[str, Any] = {"read": read, "type": likeliest}
        own |= {"unset": member.unset, "constant": member.constant}
        names.update({f"{name}{n}": each for name, each in own.items()})
        _store(names, f"quick{n}", quick)
        name, wire = member.name, member.wire
        if member.is_lenient:
            present = "v"
            fitted = f"lenient(read{n}, value[{wire!r}], rest, {wire!r}, unset{n})"
            lenient.append(f"if {wire!r} in value: self.{name} = {fitted}")
        elif member.constant is not None:
            present = f"v if v == constant{n} else read{n}(v)"
        else:
            usual = f"quick{n}(v)" if quick else "v"
            present = f"{usual} if type(v) is type{n} else read{n}(v)"
        absent = f"self.{name} = unset{n}"
        if member.is_required:
            absent = f"step = {wire!r}; self.{name} = read{n}(ABSENT)"
        steps.append(
            _MEMBER_SOURCE.format(name=name, wire=wire, present=present, absent=absent)
        )
    ending = [*lenient]
    if names["read_extra"]:
        ending.append("self.extra = read_extra(rest)")
    if layout.is_closed:
        ending.append("if rest: trial.doubts += len(rest)")
    if layout.tag:  # The class for unknown variants gives way to a known one that fits.
        ending.append("trial.doubts += 1")
    ending.append("return build(self)" if layout.build else "return self")
    members = "".join(steps) or "pass"
    source = _RECORD_SOURCE.format(members=members, ending="\n    ".join(ending))
    exec(source, names)  # noqa: S102
    return cast(Reader, names["read"])


def extra_reader(layout: RecordLayout) -> Reader | None:
    (hint,) = layout.scope.alternatives(layout.extra)
    return _container(dict, get_args(hint)[-1], layout.scope)


def member_readers(member: RecordMember, scope: Scope) -> Readers:
    if (constant := member.constant) is not None:
        expected = json.dumps(constant)
        return Readers(
            lambda v: v if v == constant else refuse(expected, v, "wrong-constant")
        )
    dropped = NoneType if member.unset is None else Absent
    hints = scope.alternatives(member.annotation)
    return reader_of(tuple(hint for hint in hints if hint is not dropped), scope)


def _lenient(read: Reader, value: Any, rest: Any, wire: str, unset: Any) -> Any:
    if (result := attempt(read, value, ABSENT)) is ABSENT:
        rest[wire] = value
        return unset
    return result
