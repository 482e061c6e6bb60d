"""Checks what a loaded catalog has for its readers: examples, descriptions and bindings."""

import json
from collections.abc import Iterator
from typing import Any

from runwire.bindings.plan.planner import plan_bindings
from runwire.catalog import Catalog, Kind
from runwire.documents import keywords
from runwire.documents.nodes import (
    SchemaNode,
    declared_names,
    description_of,
    examples_of,
    reachable,
)
from runwire.documents.origins import Origin
from runwire.model.cases import Case
from runwire.model.schema import Schema, all_values
from runwire.samples import events
from runwire.validation.event_checks import EventChecks
from runwire.validation.explain.explainer import Explainer
from runwire.validation.explain.faults import Fault
from runwire_generator.lint.problems import Problem

_TO_VALUES = (
    "$ref",
    "properties",
    "additionalProperties",
    "patternProperties",
    "items",
    "prefixItems",
)
"""These lead to the whole schema of a value. Under `allOf` or `then` there is only a piece."""
_CONDITIONS = frozenset(["if", "then", "else", "dependentSchemas", "not"])
"""What these say of a field is mostly said, and described, beside them too."""


def _value_schemas(catalog: Catalog) -> list[SchemaNode]:
    """Return each schema that describes a value by itself. Its `cases` have its unions' objects."""
    envelopes = [envelope.written for envelope in catalog.envelopes.values()]
    kinds = [] if catalog.has_source else [kind.nodes[0] for kind in catalog.kinds.values()]
    roots = [*envelopes, *kinds, *catalog.types]
    described = reachable(roots, keywords.APPLYING - _CONDITIONS)
    written = (node for node in described if keywords.UNKNOWN_VARIANT not in node.schema)
    inside = (child for node in written for child in node.children(_TO_VALUES))
    return list(dict.fromkeys([*roots, *inside]))


def bad_examples(catalog: Catalog) -> Iterator[Problem]:
    envelope, explainer = catalog.main_envelope, Explainer()
    checks = EventChecks(catalog, envelope)

    def of_value(node: SchemaNode, example: Any) -> list[Fault]:
        found = explainer.check_of(Schema.of([node]))(example) or []
        return explainer.limits.errors(node, example) + [f for f in found if not f.is_error]

    def of_kind(kind: Kind, example: Any) -> list[Fault]:
        if envelope.body:
            return of_value(kind.nodes[0], example)
        # It may rely on the envelope's fields.
        event = events.wrap(catalog, envelope, kind.name, example)
        return checks.faults(event, is_valid=checks.is_valid(json.dumps(event).encode()))

    for kind in catalog.kinds.values():
        if not kind.examples:
            yield Problem(kind.origin, "missing-example", 'the kind has no "examples"')
        for index, example in enumerate(kind.examples):
            yield from _bad_example(kind.origin, index, of_kind(kind, example))
    of_kinds = {kind.origin for kind in catalog.kinds.values()}
    for node in _value_schemas(catalog):
        # An example in a branch is one of the whole union, with the fields beside that.
        branches = (branch for keyword in keywords.UNIONS for branch in node.branches(keyword))
        for holder in (node, *branches):
            if holder.origin not in of_kinds:
                for index, example in enumerate(examples_of(holder)):
                    yield from _bad_example(holder.origin, index, of_value(node, example))


def _bad_example(origin: Origin, index: int, faults: list[Fault]) -> Iterator[Problem]:
    file, pointer = origin.child("examples", index)
    for fault in faults:
        if fault.rule != "unknown-value":
            yield Problem(Origin(file, pointer + fault.pointer), "bad-example", fault.message)


def missing_descriptions(catalog: Catalog) -> Iterator[Problem]:
    nodes = _value_schemas(catalog)
    for node in nodes:
        is_union_of_kinds = catalog.has_source and node is nodes[0] and catalog.main_envelope.kind
        if not (node.origin.pointer or description_of([node]) or is_union_of_kinds):
            yield Problem(node.origin, "missing-description", 'the file has no "description"')
        for case in Schema.of([node]).cases:
            if case.type == "object" and not case.is_unknown:
                yield from _undescribed_fields(case)


def _undescribed_fields(record: Case) -> Iterator[Problem]:
    for name in declared_names(record.flat):
        nodes = record.fields[name]
        values = all_values(Schema.of(nodes).every_case)
        is_tag = len(values) == 1 and isinstance(values[0], str)
        if not (description_of(nodes) or is_tag):
            yield Problem(nodes[0].origin, "missing-description", f'"{name}" has no "description"')


def unused_types(catalog: Catalog) -> Iterator[Problem]:
    envelopes = [*catalog.envelopes.values(), *catalog.documents.values()]
    kinds = (node for kind in catalog.kinds.values() for node in kind.nodes)
    starts = [*(e.schema for e in envelopes), *kinds, *catalog.main_envelope.rules.schemas.values()]
    used = {node.origin.file for node in reachable(starts)}
    for node in catalog.types:
        if node.origin.file not in used:
            yield Problem(node.origin, "unused-type", "nothing uses it")


def binding_remarks(catalog: Catalog) -> Iterator[Problem]:
    return (Problem(*remark) for remark in plan_bindings(catalog).remarks)
