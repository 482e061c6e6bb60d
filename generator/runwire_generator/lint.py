"""Finds what is wrong with a catalog, and what is missing from it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from jsonschema import Draft202012Validator

from runwire import pointers
from runwire.bindings.planner import survey
from runwire.catalog import Catalog, Envelope, keywords, load_catalog
from runwire.catalog.files import MANIFEST, BrokenCatalog, Files
from runwire.catalog.model import Selector
from runwire.catalog.shapes import (
    Array,
    Convention,
    Either,
    Origin,
    Record,
    Scalar,
    Shape,
    Variants,
    is_anything,
    walk,
)
from runwire.validation.explain import explainer, shape_explainer
from runwire.wording import suggestion
from runwire_generator import references, samples
from runwire_generator.reference_validator import reference_validator

LINTS = {
    "invalid-schema": "A file is not JSON, or breaks the metaschema or the catalog format.",
    "dangling-reference": "A `$ref` leads nowhere, out of bounds, or round in a circle.",
    "misspelt-keyword": "A keyword that validators ignore is close to one that they know.",
    "bad-example": "An example does not fit its schema, or has a field that the schema lacks.",
    "missing-example": "A kind has no example.",
    "missing-description": "A kind, type, envelope or field has no description.",
    "unused-type": "No kind or envelope uses a type.",
    "bad-rule": "A stream rule or filter names a kind, field or envelope that does not exist.",
    "name-collision": "Two classes, or two fields of a class, would get one name in a binding.",
    "not-bindable": "Bindings cannot express a construct.",
}
_KEYWORDS = keywords.ASSERTING | {"description", "examples", "x-extensible", "x-name", "$defs"}
_STREAM = Origin(MANIFEST, "/stream")


class Problem(NamedTuple):
    origin: Origin
    rule: str
    message: str


def lint(folder: Path) -> list[Problem]:
    files = Files(folder)
    try:
        problems = list(_files(files))
        if all(problem.rule == "misspelt-keyword" for problem in problems):
            catalog = load_catalog(folder)
            for check in (_examples, _descriptions, _rules, _bindings):
                problems += check(catalog)
            used = references.reachable(files)
            unused = (file for _, file in files.under("types") if file not in used)
            problems += [Problem(Origin(file), "unused-type", "nothing uses it") for file in unused]
    except BrokenCatalog as broken:
        return [_broken(broken)]
    return sorted({problem for problem in problems if not problem.origin.file.startswith("../")})


def _broken(error: BrokenCatalog) -> Problem:
    is_reference = error.origin.pointer.endswith("/$ref")
    return Problem(
        error.origin, "dangling-reference" if is_reference else "invalid-schema", error.message
    )


def _files(files: Files) -> Iterator[Problem]:
    """Check each file by itself, so that one broken file hides no other."""
    metaschema = reference_validator(dict(Draft202012Validator.META_SCHEMA)).evolve(
        format_checker=None
    )
    for file in [*references.root_files(files), *(file for _, file in files.under("types"))]:
        try:
            parts = list(references.every_schema(files, file))
        except BrokenCatalog as broken:
            yield _broken(broken)
            continue
        for error in metaschema.iter_errors(parts[0].schema):
            yield Problem(Origin(file).child(*error.absolute_path), "invalid-schema", error.message)
        for part in parts:
            for keyword in (
                part.schema.keys() - _KEYWORDS - {"default", "definitions", "deprecated"}
            ):
                if hint := suggestion(keyword, _KEYWORDS):
                    yield Problem(
                        part.origin.child(keyword), "misspelt-keyword", f"unknown keyword{hint}"
                    )
            try:
                if "$ref" in part.schema:
                    files.target(part.origin, part.schema["$ref"])
            except BrokenCatalog as broken:
                yield _broken(broken)


def _roots(catalog: Catalog) -> list[Shape]:
    envelopes = (envelope.record for envelope in catalog.envelopes.values())
    return [*envelopes, *(kind.shape for kind in catalog.kinds.values()), *catalog.types.values()]


def _shapes(catalog: Catalog) -> Iterator[Shape]:
    return (shape for root in _roots(catalog) for shape in walk(root))


def _examples(catalog: Catalog) -> Iterator[Problem]:
    envelope = catalog.main_envelope
    explain_event = explainer(catalog, envelope)
    kinds = {kind.shape.origin: kind.name for kind in catalog.kinds.values()}
    for shape in _shapes(catalog):
        kind = kinds.get(shape.origin)
        if kind and shape is not catalog.kinds[kind].shape:
            continue
        if kind and not shape.examples:
            yield Problem(shape.origin, "missing-example", 'the kind has no "examples"')
        for index, example in enumerate(shape.examples):
            if kind and not envelope.payload_field:  # It may rely on the envelope's fields.
                faults = explain_event(samples.wrap(catalog, envelope, kind, example))
            else:
                faults = shape_explainer(catalog, shape)(example)
            for fault in faults or ():
                if fault.rule != "unknown-value":
                    origin = Origin(
                        shape.origin.file, f"{shape.origin.pointer}/examples/{index}{fault.pointer}"
                    )
                    yield Problem(origin, "bad-example", fault.message)


def _descriptions(catalog: Catalog) -> Iterator[Problem]:
    for root in _roots(catalog):
        if not root.origin.pointer and not root.description:
            yield Problem(root.origin, "missing-description", 'the file has no "description"')
    for shape in _shapes(catalog):
        for name, member in shape.fields.items() if isinstance(shape, Record) else ():
            target = catalog.resolve(member)
            is_tag = isinstance(target, Scalar) and target.constant is not None
            if not (member.description or target.description or is_tag):
                yield Problem(
                    member.origin, "missing-description", f'"{name}" has no "description"'
                )


def _bindings(catalog: Catalog) -> Iterator[Problem]:
    for obstacle in survey(catalog)[1]:
        yield Problem(
            obstacle.origin,
            "name-collision" if obstacle.rival else "not-bindable",
            obstacle.message,
        )


def _rules(catalog: Catalog) -> Iterator[Problem]:
    for envelope in catalog.envelopes.values():
        rules = envelope.rules
        life, sequence = rules.lifecycle, rules.sequence
        lists = {
            _STREAM.child("lifecycle", role): getattr(life, role)
            for role in ("start", "end", "inside", "trailing")
        }
        lists[_STREAM.child("sequence", "kinds")] = sequence.kinds if sequence else ()
        for origin, kinds in lists.items():
            for index, kind in enumerate(kinds):
                yield from _kind_exists(catalog, origin.child(index), kind)

        fields = {
            _STREAM.child("run"): rules.run,
            _STREAM.child("sequence", "field"): sequence.field if sequence else None,
        }
        places = {origin: pointers.join([field]) for origin, field in fields.items() if field}
        places |= {
            _STREAM.child("counters", i, "pointer"): c.pointer for i, c in enumerate(rules.counters)
        }
        for origin, pointer in places.items():
            if not _follow(catalog, [catalog.events(envelope)], pointer):
                yield Problem(origin, "bad-rule", f"no kind has the field {pointer}")

        of_pairs = (s for pair in rules.pairs for s in (*pair.open, *pair.inside, *pair.close))
        for selector in (*of_pairs, *(envelope.filter or ())):
            yield from _selector(catalog, envelope, selector)
    yield from _envelope_names(catalog, _STREAM, catalog.manifest.get("stream", {}))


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
    entries = (
        enumerate(value)
        if isinstance(value, list)
        else value.items()
        if isinstance(value, dict)
        else ()
    )
    is_by_envelope = pointers.split(origin.pointer)[-2:-1] == ["report"]
    for key, member in entries:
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
            member = shape.fields.get(token, shape.rest if not shape.fields else None)
            return [member] if member else []
        case Array():
            return [shape.items] if token.isdigit() else []
        case Variants():
            inner = [*shape.variants.values()]
        case Either():
            inner = [*shape.options]
        case Convention():
            inner = [shape.shape]
        case _:
            return [shape] if is_anything(shape) else []
    return [member for each in inner for member in _members(catalog, each, token)]
