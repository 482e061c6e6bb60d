"""Finds stream rules and filters that name what the catalog does not have."""

from collections.abc import Iterator, Sequence
from typing import Any

from runwire import pointers
from runwire.catalog import Catalog, Envelope
from runwire.documents import keywords
from runwire.documents.nodes import SchemaNode, reachable
from runwire.documents.origins import Origin
from runwire.order.compiler import kinds_taken
from runwire.order.scopes import OrderScope, Selector
from runwire.order.tables import LEVELS
from runwire.pointers import FieldPath
from runwire.text.wording import suggestion
from runwire_generator.lint.places import from_event, kind_groups, places_at
from runwire_generator.lint.problems import Problem


def bad_rules(catalog: Catalog) -> Iterator[Problem]:
    """Loading has refused a stream rule that names no kind, so this is mostly about fields."""
    for envelope in catalog.envelopes.values():
        yield from _missing_fields(catalog, envelope)
        for scope in envelope.rules.scopes:
            yield from _scope(catalog, envelope, scope)
        for selector in envelope.filter or ():
            for kind in selector.kinds:
                yield from _kind_exists(catalog, selector.origin, kind)
            yield from _selector(catalog, envelope, selector, selector.kinds)
    for member in ("framing", "stream"):
        origin = catalog.files.manifest.child(member)
        yield from _envelope_names(catalog, origin, catalog.manifest.get(member, {}))


def _missing_fields(catalog: Catalog, envelope: Envelope) -> Iterator[Problem]:
    rules, at = envelope.rules, catalog.files.manifest.child("envelopes", envelope.name)
    stream = catalog.files.manifest.child("stream")
    fields = {
        stream.child("run"): rules.run,
        stream.child("sequence", "field"): rules.sequence.field if rules.sequence else None,
        **{at.child(role): getattr(envelope, role) for role in ("kind", "payload", "time")},
    }
    places = {origin: pointers.join(field) for origin, field in fields.items() if field}
    for index, counter in enumerate(rules.counters):
        places[stream.child("counters", index, "pointer")] = counter.pointer
    events = [catalog.event(envelope, kind) for kind in catalog.kinds] or [(envelope.schema,)]
    events.append(envelope.shared.given)
    for origin, pointer in places.items():
        if not places_at(events, pointer):
            yield Problem(origin, "bad-rule", f"no kind has the field {pointer}")
    if envelope.kind and not catalog.kinds and not _is_declared(envelope.schema, envelope.kind):
        pointer = pointers.join(envelope.kind)
        yield Problem(at.child("kind"), "bad-rule", f"the schema has no field {pointer}")


def _is_declared(schema: SchemaNode, path: FieldPath) -> bool:
    alike = reachable([schema], keywords.IN_PLACE)
    members = (node.fields[path[0]] for node in alike if path[0] in node.fields)
    return any(len(path) == 1 or _is_declared(member, path[1:]) for member in members)


def _kind_exists(catalog: Catalog, origin: Origin, kind: str) -> Iterator[Problem]:
    if kind not in catalog.kinds:
        yield Problem(
            origin, "bad-rule", f'there is no kind "{kind}"{suggestion(kind, catalog.kinds)}'
        )


def _scope(catalog: Catalog, envelope: Envelope, scope: OrderScope) -> Iterator[Problem]:
    taken = [(each, kinds_taken(scope, each, catalog.kinds)) for each in scope.selectors]
    for selector, kinds in taken:
        yield from _selector(catalog, envelope, selector, kinds)
    compared = [(m.origin, pointer) for m in scope.matches for pointer in (*m.field, *m.opener)]
    if join := scope.join:
        compared += [(scope.origin.child("join"), each) for each in (*join.parts, *join.equals)]
    for origin, pointer in compared:
        if not any(_has_field(catalog, envelope, kinds, s, pointer) for s, kinds in taken):
            yield Problem(origin, "bad-rule", f"no event of the scope has the field {pointer}")


def _selector(
    catalog: Catalog, envelope: Envelope, selector: Selector, kinds: Sequence[str]
) -> Iterator[Problem]:
    groups = kind_groups(selector, [kind for kind in kinds if kind in catalog.kinds])
    written = [each.pointer for each in selector.where]
    written += [part.pointer for part in selector.key if not part.is_optional]
    if selector.each and not written:
        written.append("")
    for name, group in groups.items():
        for pointer in written:
            if not _has_field(catalog, envelope, group, selector, pointer):
                message = f"{name} has no field {from_event(selector, pointer)}"
                yield Problem(selector.origin, "bad-rule", message)


def _has_field(
    catalog: Catalog, envelope: Envelope, kinds: Sequence[str], selector: Selector, pointer: str
) -> bool:
    whole = from_event(selector, pointer)
    return whole is not None and bool(places_at([catalog.event(envelope, k) for k in kinds], whole))


def _envelope_names(catalog: Catalog, origin: Origin, value: Any) -> Iterator[Problem]:
    if not isinstance(value, dict | list):
        return
    is_by_envelope = pointers.split(origin.pointer)[-2:-1] == ["report"]
    is_by_envelope &= isinstance(value, dict) and all(v in LEVELS for v in value.values())
    for key, member in value.items() if isinstance(value, dict) else enumerate(value):
        if is_by_envelope and key not in catalog.envelopes:
            yield Problem(origin.child(key), "bad-rule", f'there is no envelope "{key}"')
        yield from _envelope_names(catalog, origin.child(key), member)
