"""Makes a function for each annotation, which checks a parsed value and types it."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cache, partial
from types import NoneType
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
from ._source import reader_source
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

    def for_objects(self) -> Reader:
        """Return the most direct reader for a value that is known to be an object."""
        if self.likeliest is not dict or self.quick is None:
            return self.read
        return self.quick.made() if isinstance(self.quick, _Late) else self.quick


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
    # The type of the items may still be in the making.
    read_item: Any = None
    likeliest = quick = None

    def prepare() -> None:
        nonlocal read_item, likeliest, quick
        read, likeliest, found = reader_of(scope.alternatives(hint), scope)
        quick = found.made() if isinstance(found, _Late) else found
        read_item = read

    def read_list(value: Any) -> Any:
        if not read_item:
            prepare()
        items: list[Any] = []
        try:
            for item in value:
                if type(item) is not likeliest:
                    items.append(read_item(item))
                else:
                    items.append(quick(item) if quick else item)
        except DecodeError as error:
            raise error.inside(len(items)) from None
        return items

    def read_map(value: Any) -> Any:
        if not read_item:
            prepare()
        result = value.copy()
        try:
            for key, item in value.items():
                if type(item) is not likeliest:
                    result[key] = read_item(item)
                elif quick:
                    result[key] = quick(item)
        except DecodeError as error:
            raise error.inside(key, is_key=True) from None
        return result

    return read_list if kind is list else read_map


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

    def read_by_member(value: Any) -> Any:
        try:
            read_variant = by_tag[value[key]]
        except (KeyError, TypeError):  # The tag is absent, unlisted, or no string.
            read_variant = read
        return read_variant(value)

    key = path[0]
    return read_by_member if len(path) == 1 else read


@cache
def record_reader(cls: Any) -> Reader:
    """Return a reader of one class, for a value that is known to be an object."""
    layout = layout_of(cls)
    known = {member.wire for member in layout.members}
    names: dict[str, Any] = {
        "ABSENT": ABSENT,
        "DecodeError": DecodeError,
        "trial": trial,
        "attempt": attempt,
        "others": lambda value: {k: v for k, v in value.items() if k not in known},
        "build": layout.build,
        "cls": cls,
        "new": object.__new__,
        "blank": dict.fromkeys(member.name for member in layout.members),
        "required": {member.name for member in layout.members if member.is_required},
        "read_extra": extra_reader(layout),
    }
    shortcuts = []
    for n, member in enumerate(layout.members):
        read, likeliest, quick = member_readers(member, layout.scope)
        names |= {f"read{n}": read, f"type{n}": likeliest, f"unset{n}": member.unset}
        _store(names, f"quick{n}", quick)
        shortcuts.append(quick is not None)
    source = reader_source(layout, shortcuts, checks_extra=bool(names["read_extra"]))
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
