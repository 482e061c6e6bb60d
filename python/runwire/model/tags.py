"""Finds the tag that tells some objects apart, and the one among them that takes all other tags."""

from collections.abc import Sequence

from runwire.documents import keywords, parts
from runwire.documents.parts import Part
from runwire.model import unions
from runwire.model.alternatives import Alternative
from runwire.pointers import FieldPath


def open_tag(record: Alternative) -> FieldPath | None:
    """Return the tag if this is the branch that `x-extensible` adds."""
    marks = (part.schema.get(keywords.UNKNOWN_VARIANT) for part in record.flat)
    return next(filter(None, marks), None)


def find(objects: Sequence[Alternative]) -> FieldPath | None:
    stated = next(filter(None, map(open_tag, objects)), None)
    if stated or not objects[1:]:
        return stated if objects[1:] else None
    around = parts.flatten(objects[0].via[0].parts)
    notes = {k: part.schema[k] for part in around for k in part.schema if k == "discriminator"}
    union = Part(around[0].origin, {**notes, "oneOf": [each.part for each in objects]})
    return unions.find_tag(union, "oneOf")


def listed(record: Alternative, path: FieldPath | None) -> unions.Tags:
    return (unions.tags(record.part, path) if path else None) or {}


def catch_all(objects: Sequence[Alternative], path: FieldPath) -> Alternative | None:
    """Return the object that has a tag, but none of those that the others list."""
    known = {(type(tag), tag) for each in objects for tag in listed(each, path).values()}
    free = (a for a in reversed(objects) if not listed(a, path) and unions.requires(a.part, path))
    return next((each for each in free if known <= unions.ruled_out(each.part, path)), None)
