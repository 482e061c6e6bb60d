"""Derives the cases from a catalog: its examples, and each of them with one thing changed."""

import json
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from runwire import pointers
from runwire.catalog import Catalog, Envelope, event_schema
from runwire.catalog.shapes import (
    Array,
    Customary,
    Either,
    Record,
    Scalar,
    Shape,
    Variants,
    options,
)
from runwire.documents.keywords import json_type
from runwire.documents.nodes import ALL_TYPES, SchemaNode, allowed_types
from runwire.documents.validators import value_validator
from runwire.model.options import NOWHERE
from runwire_generator.samples.events import example_events, made_up_event, wrap
from runwire_generator.samples.sampler import NO_VALUE, Sampler
from runwire_generator.samples.scalars import TIME

Path = tuple[str | int, ...]

UNKNOWN = "x_unlisted"
_REMOVED = object()
_ONE_OF_EACH_TYPE: list[Any] = ["text", 1, 0.5, True, [], {}, None]
_AWKWARD_TEXT = 'caf\u00e9 \U0001f600 "\\/\n\t\u0000\u2028<&>'
_AWKWARD_VALUE = {"null": None, "list": [1, 0.1, 1e-7, False, [], {}], "__proto__": _AWKWARD_TEXT}


Expected = Literal["kept", "refused", "kept or refused"]


class ConformanceCase(NamedTuple):
    name: str
    line: str
    expected: Expected
    pointer: str = ""
    """What a refusal must name."""


class _Change(NamedTuple):
    what: str
    path: Path
    value: Any
    is_fault: bool = False
    if_valid: Expected = "kept"


def cases(catalog: Catalog) -> list[ConformanceCase]:
    found = [case for envelope in catalog.envelopes.values() for case in _cases(catalog, envelope)]
    broken = {"cut off": '{"a": [1', "an array": "[]", "two objects": "{}{}", "no kind": "{}"}
    if "array" in catalog.main_envelope.schema.types:
        del broken["an array"]
    if catalog.main_envelope.may_lack_tag:
        del broken["no kind"]
    return [
        *found,
        *(
            ConformanceCase(f"a line that is {name}", line, "refused")
            for name, line in broken.items()
        ),
    ]


def _cases(catalog: Catalog, envelope: Envelope) -> Iterator[ConformanceCase]:
    is_valid = value_validator(event_schema(catalog, envelope)).is_valid
    prefix = f"{envelope.name} " if len(catalog.envelopes) > 1 else ""
    tried: set[object] = set()
    last_valid, sampler = None, Sampler()
    for kind in [*catalog.kinds, *(f"{head}/{UNKNOWN}" for head in catalog.splits), UNKNOWN]:
        record = catalog.event(envelope, kind)
        for event in filter(is_valid, _events(catalog, envelope, kind, sampler)):
            last_valid = event if event and isinstance(event, dict) else last_valid
            yield ConformanceCase(f"{prefix}{kind}", _line(event), "kept")
            for owner, change in _changes(catalog, sampler, record, event, ()):
                key = (owner, change.what, change.path[-1:])
                if key in tried:
                    continue
                changed = _with(event, change.path, change.value)
                name = f"{prefix}{kind} with {change.what} at {pointers.join(change.path)}"
                if is_valid(changed):
                    tried.add(key)
                    yield ConformanceCase(name, _line(changed), change.if_valid)
                elif change.is_fault:
                    tried.add(key)
                    yield ConformanceCase(
                        name, _line(changed), *_refusal(catalog, envelope, record, change.path)
                    )
    if last_valid:
        opening = f'{_line(last_valid)[:-1]},"{UNKNOWN}":'
        yield ConformanceCase(
            f"{prefix}a huge integer", opening + f"{2**64 + 1}}}", "kept or refused"
        )
        yield ConformanceCase(f"{prefix}a number that overflows", opening + "1e999}", "refused")
        yield ConformanceCase(f"{prefix}NaN", opening + "NaN}", "refused")


def _events(catalog: Catalog, envelope: Envelope, kind: str, sampler: Sampler) -> list[Any]:
    if kind not in catalog.kinds:
        return [wrap(catalog, envelope, kind, _AWKWARD_VALUE)]
    full = made_up_event(catalog, envelope, kind, sampler, full=True)
    return [*example_events(catalog, envelope, kind), *[full] * (full is not NO_VALUE)]


def _refusal(
    catalog: Catalog, envelope: Envelope, record: Record, path: Path
) -> tuple[Expected, str]:
    """Say what a decoder must do about a fault at a path, and which pointer it must name."""
    union = envelope.events
    # A faulty event may fit another class but for a range or a list, which decoders leave alone.
    has_rivals = bool(envelope.untagged) or (isinstance(union, Variants) and union.has_catch_all)
    telling = {*(envelope.kind or ())[:1], *(kind.key for kind in catalog.kinds.values())}
    if has_rivals or (envelope.may_lack_tag and path[0] in telling):
        return "kept or refused", ""
    # Without its kind, nothing says which envelope an event was meant for.
    lacks_envelope = len(catalog.envelopes) > 1 and path == envelope.kind
    is_union = record.hidden_structure is not None
    return "refused", "" if lacks_envelope or is_union else pointers.join(path)


def _changes(
    catalog: Catalog,
    sampler: Sampler,
    declared: Shape,
    value: Any,
    path: Path,
    *,
    is_option: bool = False,
) -> Iterator[tuple[object, _Change]]:
    """Yield changes to a value and its nodes, each with the place in the catalog that it tests."""
    shape = catalog.resolve(declared)
    inner: list[tuple[Shape | None, Any, Path]] = []
    changes: list[_Change] = []
    if isinstance(shape, Customary):
        inner = [(shape.shape, value, path)]
    elif path and not is_option:
        allowed = allowed_types(shape.nodes) if shape.nodes else _types(catalog, shape)
        changes.append(_Change("null", path, None, is_fault="null" not in allowed))
        wrong = [value for value in _ONE_OF_EACH_TYPE if json_type(value) not in allowed]
        changes += [_Change("a wrong type", path, v, is_fault=True) for v in wrong[:1]]

    match shape, value:
        case Either(), _:
            typed = (
                SchemaNode(NOWHERE, {"type": name})
                for name in options(shape, catalog.types).keys() - {"any"}
            )
            found = (sampler.one((*shape.nodes, each), full=True) for each in typed)
            others = sorted((v for v in found if v is not NO_VALUE), key=json_type)
            changes += [_Change(f"the type {json_type(v)}", path, v) for v in others]
            inner = [(options(shape, catalog.types).get(json_type(value)), value, path)]
        case Variants(), dict():
            changes.append(
                _Change("an unknown variant", path, {shape.tag: UNKNOWN, **_AWKWARD_VALUE})
            )
            for tag, variant in shape.variants.items():
                if (other := sampler.one(variant.nodes, full=True)) is not NO_VALUE:
                    changes.append(_Change(f"the variant {tag}", path, other))
            inner = [(shape.variants.get(str(value.get(shape.tag))), value, path)]
        case Record(), dict():
            changes.append(_Change("an unknown field", (*path, UNKNOWN), _AWKWARD_VALUE))
            for name, member in value.items():
                is_required = name in shape.required
                changes.append(_Change("nothing", (*path, name), _REMOVED, is_required))
                inner.append((shape.fields.get(name, shape.rest), member, (*path, name)))
        case Array(), list():
            changes.append(_Change("an empty array", path, []))
            inner = [(shape.items, item, (*path, index)) for index, item in enumerate(value)]
        case Scalar(), _:
            changes += _scalar_changes(shape, value, path)

    yield from ((declared.origin, change) for change in changes)
    for member_shape, member, member_path in inner:
        if member_shape:
            yield from _changes(
                catalog, sampler, member_shape, member, member_path, is_option=member_path == path
            )


def _scalar_changes(shape: Scalar, value: Any, path: Path) -> Iterator[_Change]:
    match shape, value:
        case Scalar(type="string", constant=None), str():
            if shape.constraints.get("format") == "date-time":
                yield _Change("nanoseconds", path, TIME)
            else:
                yield _Change(
                    "an unknown value" if shape.values else "odd text", path, _AWKWARD_TEXT
                )
            yield _Change("no text", path, "")
        case Scalar(type="integer"), int():
            yield _Change("a fraction", path, value + 0.5, is_fault=True)
            yield _Change("zero", path, 0)
            yield _Change("a whole double", path, float(value))
            yield _Change("a huge integer", path, 2**53 + 1, if_valid="kept or refused")
        case Scalar(type="boolean"), bool():
            yield _Change("false", path, False)


def _types(catalog: Catalog, shape: Shape) -> set[str]:
    types = {*options(shape, catalog.types)}
    if "any" in types:
        return {*ALL_TYPES}
    return types | {"integer"} if "number" in types else types


def _with(document: Any, path: Path, value: Any) -> Any:
    if not path:
        return value
    changed = document.copy()
    step, *rest = path
    if value is _REMOVED and not rest:
        del changed[step]
    else:
        changed[step] = _with(document[step] if rest else None, tuple(rest), value)
    return changed


def _line(event: Any) -> str:
    return json.dumps(event, ensure_ascii=False, separators=(",", ":"))
