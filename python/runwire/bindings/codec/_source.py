"""Writes the reader of a class as straight-line code, several times faster than a loop.

For a dataclass with the fields `id: str` and `note: str | None = None`, it is:

    def read(value):
        self = new(cls)
        unread = len(value) - 1
        try:
            try: v = value['id']
            except KeyError: v = ABSENT
            if type(v) is not type0: step = 'id'; v = read0(v)
            self.id = v
            if 'note' in value:
                v = value['note']; unread -= 1
                if type(v) is not type1: step = 'note'; v = read1(v)
                self.note = v
            else: self.note = unset1
        except DecodeError as error:
            raise error.inside(step) from None
        extra = others(value) if unread else {}
        self.extra = extra
        return self

`record_reader` supplies its globals: `type0` is `str`, and `read0` refuses any other
type. For a Pydantic model the fields go into a dict, which the layout's `build` takes.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ._layouts import RecordLayout, RecordMember


class _Statements(NamedTuple):
    """How one sort of class is filled in."""

    start: str
    required: str
    present: str
    absent: str
    end: str


_OF_DATACLASS = _Statements(
    start="self = new(cls)",
    required="self.{name} = v",
    present="self.{name} = v",
    absent="self.{name} = unset{n}",
    end="self.extra = extra; return self",
)
_OF_MODEL = _Statements(
    start="fields = blank.copy(); present = required.copy()",
    required="fields[{name!r}] = v",
    present="fields[{name!r}] = v; present.add({name!r})",
    absent="pass",
    end="return build(fields, present, extra)",
)


def reader_source(
    layout: RecordLayout, shortcuts: Sequence[bool], *, checks_extra: bool
) -> str:
    """`shortcuts` says for each member whether its likeliest type has a reader."""
    statements = _OF_MODEL if layout.build else _OF_DATACLASS
    # Constants go first, so that a variant which is not meant fails at once.
    numbered = sorted(enumerate(layout.members), key=lambda each: not each[1].constant)
    members: list[str] = []
    lenient: list[str] = []
    for n, member in numbered:
        check = [] if member.is_lenient else _check(member, n, shortcuts[n])
        members += _member(member, n, check, statements)
        if member.is_lenient:
            lenient += _lenient(member, n, statements)
    body = [
        statements.start,
        f"unread = len(value) - {sum(each.is_required for each in layout.members)}",
        "try:",
        *_indented(members or ["pass"]),
        "except DecodeError as error:",
        "    raise error.inside(step) from None",
        "extra = others(value) if unread else {}",
        *lenient,
    ]
    if checks_extra:
        body.append("extra = read_extra(extra)")
    if layout.is_closed:
        body.append("if extra: trial.doubts += len(extra)")
    if layout.tag:  # The class for unknown variants gives way to a known one that fits.
        body.append("trial.doubts += 1")
    return "\n".join(["def read(value):", *_indented([*body, statements.end])])


def _check(member: RecordMember, n: int, has_shortcut: bool) -> list[str]:
    step = f"step = {member.wire!r}"
    if member.constant is not None:
        return [f"if v != {member.constant!r}: {step}; v = read{n}(v)"]
    if has_shortcut:
        return [f"{step}; v = quick{n}(v) if type(v) is type{n} else read{n}(v)"]
    return [f"if type(v) is not type{n}: {step}; v = read{n}(v)"]


def _member(
    member: RecordMember, n: int, check: list[str], statements: _Statements
) -> Iterator[str]:
    name, wire = member.name, member.wire
    if member.is_required:
        yield f"try: v = value[{wire!r}]"
        if member.is_lenient:
            yield f"except KeyError: step = {wire!r}; v = read{n}(ABSENT)"
        else:
            yield "except KeyError: v = ABSENT"
        yield from check
        yield statements.required.format(name=name)
        return
    yield f"if {wire!r} in value:"
    yield f"    v = value[{wire!r}]; unread -= 1"
    if not member.is_lenient:
        yield from _indented([*check, statements.present.format(name=name)])
    yield "else: " + statements.absent.format(name=name, n=n)


def _lenient(member: RecordMember, n: int, statements: _Statements) -> Iterator[str]:
    """A value that does not fit joins the extra members."""
    name, wire = member.name, member.wire
    absent = statements.absent.format(name=name, n=n)
    yield f"if {wire!r} in value:"
    yield f"    v = attempt(read{n}, value[{wire!r}], ABSENT)"
    yield f"    if v is ABSENT: extra[{wire!r}] = value[{wire!r}]; {absent}"
    yield "    else: " + statements.present.format(name=name)


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"    {line}" for line in lines)
