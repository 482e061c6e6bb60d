"""Puts together the shapes of whole events: each kind in its envelope, and their union."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from runwire.catalog.catalog import kind_tags
from runwire.catalog.shapes import Record, Scalar, Shape, Variants, resolve
from runwire.documents.keywords import json_type
from runwire.documents.origins import Origin
from runwire.pointers import FieldPath


def field_at(record: Shape, path: FieldPath, types: Mapping[str, Shape]) -> Shape | None:
    shape: Shape | None = record
    for name in path:
        holder = shape and resolve(shape, types)
        shape = holder.fields.get(name) if isinstance(holder, Record) else None
    return shape


def with_field(
    record: Record, path: FieldPath, shape: Shape, types: Mapping[str, Shape], *, required: bool
) -> Record:
    """Return a record in which the field at a path has this shape."""
    name = path[0]
    if path[1:]:
        inner = resolve(record.fields.get(name, Shape(origin=record.origin)), types)
        if not isinstance(inner, Record):
            inner = Record(origin=inner.origin, fields={}, rest=Shape(origin=inner.origin))
        shape = with_field(inner, path[1:], shape, types, required=required)
    names = tuple(dict.fromkeys((*record.required, *[name] * required)))
    return replace(record, fields={**record.fields, name: shape}, required=names)


def tagged(
    record: Record,
    tags: Mapping[FieldPath, Any],
    types: Mapping[str, Shape],
    *,
    required: bool = True,
) -> Record:
    """Pin the tags of a record. None stands for any string."""
    for path, value in tags.items():
        declared = field_at(record, path, types)
        tag = Scalar(
            origin=declared.origin if declared else record.origin.child("properties", path[-1]),
            description=declared.description if declared else "",
            type="string" if value is None else json_type(value),
            values=None if value is None else (value,),
        )
        record = with_field(record, path, tag, types, required=required)
    return record


def unknown_records(
    unknown: Record,
    kind: FieldPath | None,
    splits: Mapping[str, FieldPath],
    types: Mapping[str, Shape],
) -> dict[str, Record]:
    """Return the shapes for `Envelope.unknown`."""
    of_splits = {
        head: tagged(unknown, {kind: head, field: None}, types)
        for head, field in splits.items()
        if kind
    }
    return {"": unknown, **of_splits}


def union_of_kinds(
    origin: Origin,
    kind: FieldPath,
    splits: Mapping[str, FieldPath],
    shapes: Mapping[str, Shape],
    fallbacks: Mapping[str, Record],
) -> Variants:
    variants: dict[str, Shape] = {}
    of_split: dict[str, dict[str, Shape]] = {head: {} for head in splits}
    for name, shape in shapes.items():
        *head, value = kind_tags(kind, splits, name).values()
        (of_split[head[0]] if head else variants)[value] = shape

    def union(path: FieldPath, members: dict[str, Shape], head: str) -> Variants:
        return Variants(
            origin=origin,
            tag=path[-1],
            within=path[:-1],
            variants=members,
            fallback=fallbacks.get(head),
            of_kinds=True,
        )

    variants |= {head: union(field, of_split[head], head) for head, field in splits.items()}
    return union(kind, variants, "")
