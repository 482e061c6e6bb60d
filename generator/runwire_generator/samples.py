"""Makes up values and events that fit a catalog."""

import re
import string
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from runwire import pointers
from runwire.catalog import Catalog, Envelope
from runwire.catalog.keywords import Schema
from runwire.catalog.shapes import (
    Array,
    Convention,
    Either,
    Nothing,
    Record,
    Scalar,
    Shape,
    Variants,
    is_anything,
)
from runwire.catalog.validators import value_validator
from runwire_generator.forms import closed_form

TIME = "2026-01-02T03:04:05.123456789Z"
_FORMATS = {
    "date-time": TIME,
    "date": "2026-01-02",
    "time": "03:04:05Z",
    "duration": "PT1S",
    "email": "name@example.com",
    "hostname": "example.com",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uri": "https://example.com/",
    "uuid": "00000000-0000-4000-8000-000000000000",
}
ONE_OF_EACH_TYPE: list[Any] = ["text", 1, 0.5, True, [], {}, None]
_LONGEST = 100_000
_DEEPEST = 8
_MANY_FIELDS = 40


def example_events(catalog: Catalog, envelope: Envelope, kind: str) -> list[dict[str, Any]]:
    """Put each example of a kind in an envelope."""
    events = [wrap(catalog, envelope, kind, body) for body in catalog.kinds[kind].shape.examples]
    # Several kinds can share a branch of a union, and with it its examples.
    return [e for e in events if not catalog.has_source or catalog.kind_of(envelope, e) == kind]


def wrap(catalog: Catalog, envelope: Envelope, kind: str, body: Any) -> Any:
    event = {} if catalog.has_source else _envelope_members(catalog, envelope)
    if kind in catalog.kinds and catalog.kinds[kind].key:
        event = {name: value for name, value in event.items() if (name,) != envelope.kind}
    for path, tag in catalog.tags(envelope, kind).items():
        event = pointers.with_field(event, path, tag)
    if envelope.body:
        return pointers.with_field(event, envelope.body, body)
    return _overlaid(event, body)


def _overlaid(base: Any, value: Any) -> Any:
    if not isinstance(base, dict) or not isinstance(value, dict):
        return value
    return base | {name: _overlaid(base.get(name), member) for name, member in value.items()}


@lru_cache(maxsize=32)
def _envelope_members(catalog: Catalog, envelope: Envelope) -> dict[str, Any]:
    members = sample(catalog, envelope.record) or {}
    for example in envelope.record.examples[:1]:
        members = {**example, **{k: v for k, v in members.items() if k not in example}}
    return (
        {**members, envelope.version.field: envelope.version.current}
        if envelope.version
        else members
    )


def sample(catalog: Catalog, shape: Shape, *, full: bool = False, depth: int = 0) -> Any:
    """Return one value: the smallest or, if `full`, one with every field. None if there is none."""
    shape = catalog.resolve(shape)
    values = _candidates(catalog, shape, (), full, depth)
    if shape.constraints:
        values = filter(value_validator(closed_form(catalog, shape)).is_valid, values)
    return next(values, None)


def candidates(catalog: Catalog, shape: Shape, bounds: Sequence[Schema]) -> Iterator[Any]:
    """Yield values that may fit a shape, among them those at the edges of some constraints."""
    return _candidates(catalog, catalog.resolve(shape), bounds, False, 0)


def _candidates(
    catalog: Catalog, shape: Shape, bounds: Sequence[Schema], full: bool, depth: int
) -> Iterator[Any]:
    def inner(member: Shape) -> Any:
        return sample(catalog, member, full=full and depth < 3, depth=depth + 1)

    if depth and isinstance(shape, Record) and len(shape.fields) > _MANY_FIELDS:
        full = False  # Each level multiplies the size by its number of fields.
    limits = [shape.constraints, *bounds]
    if depth > _DEEPEST * 4:
        return
    match shape:
        case Scalar(values=tuple() as values):
            yield from values
        case Scalar():
            yield from _scalars(shape, limits)
        case Either():  # The last options hold no further values, which ends any recursion.
            for option in reversed(shape.options) if depth > _DEEPEST else shape.options:
                yield from _candidates(catalog, catalog.resolve(option), bounds, full, depth)
        case Variants():
            by_size = sorted(shape.variants.values(), key=lambda v: _weight(catalog, v))
            yield from map(inner, by_size)
        case Convention():
            yield inner(shape.shape)
        case Array():
            for size in _edges(limits, ("minItems", "maxItems"), [int(full), 2]):
                if 0 <= size <= _LONGEST:
                    yield [inner(shape.items)] * int(size) if size else []
            if not is_anything(shape.items) and depth <= _DEEPEST:
                yield from ([item] for item in candidates(catalog, shape.items, bounds))
        case Record():
            allowed = [n for n, member in shape.fields.items() if not isinstance(member, Nothing)]
            anything = Shape(origin=shape.origin)
            names = dict.fromkeys((*allowed, *shape.required) if full else shape.required)
            members = {name: inner(shape.fields.get(name, anything)) for name in names}
            if not (full and shape.map_values and not shape.fields):
                yield members
            if shape.map_values:
                for size in _edges(limits, ("minProperties", "maxProperties"), [1]):
                    keys = [f"key{n or ''}" for n in range(min(int(size), _LONGEST))]
                    yield {**members, **dict.fromkeys(keys, inner(shape.map_values))}
            yield from ({**members, name: inner(shape.fields[name])} for name in allowed)
        case Nothing():
            return
        case _:
            yield from ONE_OF_EACH_TYPE
    yield from shape.examples


def _weight(catalog: Catalog, variant: Shape) -> int:
    """Count the required members that are not scalars. The lightest variant ends a recursion."""
    record = catalog.resolve(variant)
    members = [record.fields.get(n) for n in record.required] if isinstance(record, Record) else []
    return sum(not isinstance(catalog.resolve(member), Scalar) for member in members if member)


def _edges(limits: Sequence[Schema], keywords: Sequence[str], usual: list[Any]) -> list[Any]:
    stated = [limit[keyword] for limit in limits for keyword in keywords if keyword in limit]
    return [*usual, *(edge + step for edge in stated for step in (0, 1, -1))]


def _scalars(shape: Scalar, limits: Sequence[Schema]) -> Iterator[Any]:
    if shape.type == "string":
        seeds = [_FORMATS[limit["format"]] for limit in limits if limit.get("format") in _FORMATS]
        patterns = [limit["pattern"] for limit in limits if "pattern" in limit]
        yield from ["text", *seeds, "", "A", "0", "a b", "-"]
        for length in _edges(limits, ("minLength", "maxLength"), [1, 2, 40]):
            if 0 <= length <= _LONGEST:
                yield "a" * int(length)
                yield from (t for p in patterns for t in _matching(p, int(length)))
    elif shape.type in ("integer", "number"):
        keywords = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
        for number in _edges(limits, keywords, [1, 0, -1]):
            yield from (
                (number, number + 0.5, number - 0.5) if shape.type == "number" else [int(number)]
            )
    else:
        yield from [True, False] if shape.type == "boolean" else [None]


def _matching(pattern: str, repeats: int) -> Iterator[str]:
    """Yield strings that a simple pattern may match, by walking Python's parse of it."""
    parser = re._parser  # type: ignore[attr-defined]
    compiler = re._compiler  # type: ignore[attr-defined]

    def write(nodes: Any, pick: int) -> str:
        text = ""
        for code, argument in nodes:
            if code is parser.LITERAL:
                text += chr(argument)
            elif code in (parser.IN, parser.ANY, parser.NOT_LITERAL):
                matches = compiler.compile(
                    parser.SubPattern(parser.State(), [(code, argument)])
                ).match
                pool = string.ascii_lowercase + string.digits + string.ascii_uppercase + "-_ ."
                text += next(filter(matches, pool[::-1] if pick else pool), "")
            elif code in (parser.MAX_REPEAT, parser.MIN_REPEAT):
                least, most, body = argument
                piece = write(body, pick)
                text += piece * min(max(least, min(repeats, most)), _LONGEST // (len(piece) + 1))
            elif code is parser.SUBPATTERN:
                text += write(argument[-1], pick)
            elif code is parser.BRANCH:
                text += write(argument[1][pick], pick)
        return text

    try:
        yield from (write(parser.parse(pattern), pick) for pick in (0, -1))
    except re.error:  # JavaScript's syntax is wider than Python's.
        return
