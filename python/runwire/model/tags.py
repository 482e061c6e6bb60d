"""Finds the tag that tells some objects apart, and the one among them that takes all other tags."""

from collections.abc import Sequence

from runwire.documents import keywords
from runwire.documents.nodes import SchemaNode, flatten
from runwire.model import unions
from runwire.model.alternatives import Alternative
from runwire.pointers import FieldPath


def open_tag(record: Alternative) -> FieldPath | None:
    """Return the tag if this is the branch that `x-extensible` adds."""
    marks = (node.schema.get(keywords.UNKNOWN_VARIANT) for node in record.flat)
    return next(filter(None, marks), None)


def find(objects: Sequence[Alternative]) -> FieldPath | None:
    stated = next(filter(None, map(open_tag, objects)), None)
    if stated or not objects[1:]:
        return stated if objects[1:] else None
    around = flatten(objects[0].via[0].nodes)
    notes = {k: node.schema[k] for node in around for k in node.schema if k == "discriminator"}
    union = SchemaNode(around[0].origin, {**notes, "oneOf": [each.node for each in objects]})
    return unions.find_tag(union, "oneOf")


def listed(record: Alternative, path: FieldPath | None) -> unions.Tags:
    return (unions.tags(record.node, path) if path else None) or {}


def catch_all(objects: Sequence[Alternative], path: FieldPath) -> Alternative | None:
    """Return the object that has a tag, but none of those that the others list."""
    known = {(type(tag), tag) for each in objects for tag in listed(each, path).values()}
    free = (a for a in reversed(objects) if not listed(a, path) and unions.requires(a.node, path))
    return next((each for each in free if known <= unions.ruled_out(each.node, path)), None)
