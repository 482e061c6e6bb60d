"""Checks what a loaded catalog has for its readers: examples, descriptions and bindings."""

import json
from collections.abc import Iterator
from typing import Any

from runwire.bindings.plan.planner import plan_bindings
from runwire.catalog import Catalog
from runwire.catalog.shapes import Record, Scalar, Shape, walk
from runwire.documents.nodes import SchemaNode, reachable
from runwire.documents.origins import Origin
from runwire.validation.events import EventChecks
from runwire.validation.explain.explainer import Explainer
from runwire.validation.explain.faults import Fault
from runwire_generator.lint.problems import Problem
from runwire_generator.samples import events


def _roots(catalog: Catalog) -> list[Shape]:
    envelopes = [] if catalog.has_source else [e.record for e in catalog.envelopes.values()]
    return [*envelopes, *(kind.shape for kind in catalog.kinds.values()), *catalog.types.values()]


def _shapes(catalog: Catalog) -> Iterator[Shape]:
    return (shape for root in _roots(catalog) for shape in walk(root))


def bad_examples(catalog: Catalog) -> Iterator[Problem]:
    envelope = catalog.main_envelope
    checks, explainer = EventChecks(catalog, envelope), Explainer(catalog.types)
    kinds = {kind.shape: kind.name for kind in catalog.kinds.values()}
    origins = {shape.origin for shape in kinds}

    def faults(shape: Shape, example: Any) -> list[Fault]:
        if shape in kinds and not envelope.body:  # It may rely on the envelope's fields.
            event = events.wrap(catalog, envelope, kinds[shape], example)
            return checks.faults(event, is_valid=checks.is_valid(json.dumps(event).encode()))
        errors = explainer.constraints.errors(
            SchemaNode(shape.origin, {"allOf": [*shape.nodes]}), example
        )
        return errors + [f for f in explainer.check_of(shape)(example) or () if not f.is_error]

    for shape in _shapes(catalog):
        if shape.origin in origins and shape not in kinds:
            continue
        if shape in kinds and not shape.examples:
            yield Problem(shape.origin, "missing-example", 'the kind has no "examples"')
        for index, example in enumerate(shape.examples):
            for fault in faults(shape, example):
                if fault.rule != "unknown-value":
                    file, pointer = shape.origin.child("examples", index)
                    yield Problem(
                        Origin(file, pointer + fault.pointer), "bad-example", fault.message
                    )


def missing_descriptions(catalog: Catalog) -> Iterator[Problem]:
    for root in _roots(catalog):
        if not root.origin.pointer and not root.description:
            yield Problem(root.origin, "missing-description", 'the file has no "description"')
    for shape in _shapes(catalog):
        for name, member in shape.fields.items() if isinstance(shape, Record) else ():
            target = catalog.resolve(member)
            is_tag = isinstance(target, Scalar) and target.constant is not None
            if not (member.description or target.description or is_tag):
                message = f'"{name}" has no "description"'
                yield Problem(member.origin, "missing-description", message)


def unused_types(catalog: Catalog) -> Iterator[Problem]:
    shapes = [kind.shape for kind in catalog.kinds.values()]
    envelopes = [*catalog.envelopes.values(), *catalog.documents.values()]
    roots = [*(e.schema for e in envelopes), *(p for s in shapes for p in s.nodes)]
    used = {node.origin.file for node in reachable(roots)}
    for _, file in () if catalog.has_source else catalog.files.under("types"):
        if file not in used:
            yield Problem(Origin(file), "unused-type", "nothing uses it")


def binding_remarks(catalog: Catalog) -> Iterator[Problem]:
    return (Problem(*remark) for remark in plan_bindings(catalog).remarks)
