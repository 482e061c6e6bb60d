"""Finds stream rules and filters that name what the catalog does not have."""

from collections.abc import Iterator
from typing import Any

from runwire import pointers
from runwire.catalog import Catalog, Envelope
from runwire.catalog.rules import Selector, StreamRules
from runwire.documents import keywords
from runwire.documents.files import MANIFEST
from runwire.documents.nodes import Nodes, SchemaNode, reachable
from runwire.documents.origins import Origin
from runwire.model.cases import Case, Others
from runwire.model.schema import Schema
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
    events = [catalog.event(envelope, kind) for kind in catalog.kinds] or [(envelope.schema,)]
    events.append(envelope.shared.given)
    for origin, pointer in places.items():
        if not _can_reach(events, pointer):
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


def _selector(catalog: Catalog, envelope: Envelope, selector: Selector) -> Iterator[Problem]:
    yield from _kind_exists(catalog, selector.origin, selector.kind)
    if selector.kind in catalog.kinds:
        prefix = f"{selector.each}/0" if selector.each else ""
        for pointer in (prefix + each for each in (*selector.where, *selector.key)):
            if not _can_reach([catalog.event(envelope, selector.kind)], pointer):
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


def _can_reach(starts: list[Nodes], pointer: str) -> bool:
    """Tell whether a pointer leads somewhere in one of some schemas."""
    places = dict.fromkeys(starts)
    for token in pointers.split(pointer):
        schemas = (Schema.of(nodes) for nodes in places)
        cases = (case for each in schemas for case in (each.convention or each).cases)
        found = (_inside(case, token) for case in cases if not case.is_unknown)
        places = dict.fromkeys(nodes for nodes in found if nodes is not None)
    return bool(places)


def _inside(case: Case, token: str) -> Nodes | None:
    if case.type == "any":
        return ()
    if case.type == "array":
        return case.item(int(token)) if token.isdecimal() else None
    if case.type != "object":
        return None
    is_map = case.others is Others.EXPECTED and not case.fields
    return case.member(token) if is_map or case.declares(token) else None
