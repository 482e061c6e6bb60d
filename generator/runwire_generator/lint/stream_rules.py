"""Finds stream rules and filters that name what the catalog does not have."""

from collections.abc import Iterator
from typing import Any

from runwire import pointers
from runwire.catalog import Catalog, Envelope
from runwire.catalog.rules import Selector, StreamRules
from runwire.catalog.shapes import Array, Customary, Either, Record, Shape, Variants, is_anything
from runwire.documents import keywords
from runwire.documents.files import MANIFEST
from runwire.documents.nodes import SchemaNode, reachable
from runwire.documents.origins import Origin
from runwire.pointers import FieldPath
from runwire.text.wording import suggestion
from runwire_generator.lint.problems import Problem

_STREAM = Origin(MANIFEST, "/stream")


def bad_rules(catalog: Catalog) -> Iterator[Problem]:
    for envelope in catalog.envelopes.values():
        yield from _missing_kinds(catalog, envelope.rules)
        yield from _missing_fields(catalog, envelope)
        of_pairs = (selector for pair in envelope.rules.pairs for selector in pair.selectors)
        for selector in (*of_pairs, *(envelope.filter or ())):
            yield from _selector(catalog, envelope, selector)
    yield from _envelope_names(catalog, _STREAM, catalog.manifest.get("stream", {}))


def _missing_kinds(catalog: Catalog, rules: StreamRules) -> Iterator[Problem]:
    lists = {
        _STREAM.child("lifecycle", role): getattr(rules.lifecycle, role)
        for role in ("start", "end", "inside", "trailing")
    }
    lists[_STREAM.child("sequence", "kinds")] = rules.sequence.kinds if rules.sequence else ()
    for origin, kinds in lists.items():
        for index, kind in enumerate(kinds):
            yield from _kind_exists(catalog, origin.child(index), kind)


def _missing_fields(catalog: Catalog, envelope: Envelope) -> Iterator[Problem]:
    rules, at = envelope.rules, Origin(MANIFEST).child("envelopes", envelope.name)
    fields = {
        _STREAM.child("run"): rules.run,
        _STREAM.child("sequence", "field"): rules.sequence.field if rules.sequence else None,
        **{at.child(role): getattr(envelope, role) for role in ("kind", "payload", "time")},
    }
    places = {origin: pointers.join(field) for origin, field in fields.items() if field}
    for index, counter in enumerate(rules.counters):
        places[_STREAM.child("counters", index, "pointer")] = counter.pointer
    shapes = [envelope.record, envelope.events, *envelope.records.values()]
    for origin, pointer in places.items():
        if not _follow(catalog, shapes, pointer):
            yield Problem(origin, "bad-rule", f"no kind has the field {pointer}")
    if envelope.kind and not catalog.kinds and not _is_declared(envelope.schema, envelope.kind):
        pointer = pointers.join(envelope.kind)
        yield Problem(at.child("kind"), "bad-rule", f"the schema has no field {pointer}")


def _is_declared(schema: SchemaNode, path: FieldPath) -> bool:
    alike = reachable([schema], keywords.IN_PLACE)
    members = (node.fields[path[0]] for node in alike if path[0] in node.fields)
    return any(not path[1:] or _is_declared(member, path[1:]) for member in members)


def _kind_exists(catalog: Catalog, origin: Origin, kind: str) -> Iterator[Problem]:
    if kind not in catalog.kinds:
        yield Problem(
            origin, "bad-rule", f'there is no kind "{kind}"{suggestion(kind, catalog.kinds)}'
        )


def _selector(catalog: Catalog, envelope: Envelope, selector: Selector) -> Iterator[Problem]:
    yield from _kind_exists(catalog, selector.origin, selector.kind)
    if selector.kind in catalog.kinds:
        prefix = f"{selector.each}/0" if selector.each else ""
        for pointer in (prefix + each for each in (*selector.where, *selector.key)):
            if not _follow(catalog, [catalog.event(envelope, selector.kind)], pointer):
                yield Problem(
                    selector.origin, "bad-rule", f"{selector.kind} has no field {pointer}"
                )


def _envelope_names(catalog: Catalog, origin: Origin, value: Any) -> Iterator[Problem]:
    if not isinstance(value, dict | list):
        return
    is_by_envelope = pointers.split(origin.pointer)[-2:-1] == ["report"]
    for key, member in value.items() if isinstance(value, dict) else enumerate(value):
        if is_by_envelope and key not in catalog.envelopes:
            yield Problem(origin.child(key), "bad-rule", f'there is no envelope "{key}"')
        yield from _envelope_names(catalog, origin.child(key), member)


def _follow(catalog: Catalog, shapes: list[Shape], pointer: str) -> list[Shape]:
    """Return the shapes that a pointer can lead to."""
    for token in pointers.split(pointer):
        shapes = [member for shape in shapes for member in _members(catalog, shape, token)]
    return shapes


def _members(catalog: Catalog, shape: Shape, token: str) -> list[Shape]:
    match shape := catalog.resolve(shape):
        case Record():
            member = shape.fields.get(
                token, shape.rest if not shape.fields or shape.hidden_structure else None
            )
            return [member] if member else []
        case Array():
            return [shape.items] if token.isdigit() else []
        case Variants():
            inner = [*shape.variants.values()]
        case Either():
            inner = [*shape.options]
        case Customary():
            inner = [shape.shape]
        case _:
            return [shape] if is_anything(shape) else []
    return [member for each in inner for member in _members(catalog, each, token)]
