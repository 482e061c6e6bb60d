"""The closed form: a catalog's schemas with demands added, so that drift fails them too.

An event that passes it needs no second look, so it must never pass what the verdict would not.
Shapes only say where to add a demand: no field but these, no value but those, this tag. What the
user wrote is all kept, and is moved by just two rules, for the sake of speed:

- Schemas that apply to one value are merged, field by field.
- Where a tag or a JSON type is demanded, the branches that it rules out are dropped.

Nothing is added under `not`, `if` or an untagged `oneOf`, where less can make more valid.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from runwire.catalog.shapes import (
    Array,
    Customary,
    Either,
    Record,
    Ref,
    Scalar,
    Shape,
    Variants,
    options,
    resolve,
)
from runwire.documents import keywords, parts
from runwire.documents.keywords import Schema
from runwire.documents.parts import Part
from runwire.model import unions

Excuse: TypeAlias = Schema | str
"""Lets a field have one fault: by a schema in place of its own, or by the keyword to leave out."""


class Drift:
    """What one stream has added to a shape, and to the shapes inside it."""

    def __init__(self) -> None:
        self.fields: set[str] = set()
        self.values: set[Any] = set()
        """Of an open enum."""
        self.tags: set[Any] = set()
        """Of an open union."""
        self.excused: dict[str, Excuse] = {}
        """By field. A form with any of these gives no verdict: it only knows an error again."""
        self.inside: dict[str | None, Drift] = {}
        """By field or tag. None stands for every item of an array or value of a map."""


NO_DRIFT = Drift()

_STANDALONE = keywords.ASSERTING - keywords.APPLYING - {"minContains", "maxContains"}
"""Keywords that mean the same whatever stands beside them."""


def closed_form(schema: Part, shape: Shape, types: Mapping[str, Shape], drift: Drift) -> Part:
    """Return a schema for values that fit `schema`, and have no drift from `shape` but this."""
    closer = _Closer(types)
    closed = closer.close([schema], shape, drift)
    closer.finish()
    return closed


class _Closer:
    def __init__(self, types: Mapping[str, Shape]) -> None:
        self._types = types
        self._closed: dict[tuple[Any, ...], Part] = {}
        self._defined: dict[tuple[Any, ...], Part] = {}
        self._pending: list[tuple[Part, Sequence[Part], Shape, Drift]] = []

    def close(self, given: Sequence[Part], declared: Shape, drift: Drift) -> Part:
        key = (declared, drift, *given)  # Each kind asks for the fields of its envelope.
        if key not in self._closed:
            self._closed[key] = self._close(given, declared, drift)
        return self._closed[key]

    def _close(self, given: Sequence[Part], declared: Shape, drift: Drift) -> Part:
        if isinstance(declared, Customary):
            return self.close([*given, *declared.shape.parts], declared.shape, drift)
        shape = resolve(declared, self._types)
        if not self._can_drift(shape):
            return _all_of(shape, given)
        if not isinstance(declared, Ref) and isinstance(shape, Scalar | Array):
            return Part(shape.origin, self._by_type(given, shape, drift))
        # Each of the others is defined once, which also ends a recursion.
        key = (shape, drift, *(part for part in parts.flatten(given) if part.asserting))
        if key not in self._defined:
            self._defined[key] = Part(shape.origin, {})
            self._pending.append((self._defined[key], given, shape, drift))
        return Part(shape.origin, {"$ref": self._defined[key]})

    def finish(self) -> None:
        for part, given, shape, drift in self._pending:
            part.schema = self._by_type(given, shape, drift)

    def _can_drift(self, shape: Shape) -> bool:
        if isinstance(shape, Either):
            return any(self._can_drift(resolve(option, self._types)) for option in shape.options)
        if isinstance(shape, Scalar):
            return shape.extensible
        return isinstance(shape, Record | Array | Variants)

    def _by_type(self, given: Sequence[Part], shape: Shape, drift: Drift) -> Schema:
        if isinstance(shape, Variants):
            return _any_of(list(self._variants(given, shape, drift)))
        by_type = options(shape, self._types)
        flat = parts.flatten(given)
        if not by_type or "any" in by_type or shape.implied:
            return self._typed(flat, shape, drift)
        if not isinstance(shape, Either) and not unions.unions_in(flat):
            return self._typed(flat, shape, drift)

        def only(name: str) -> list[Part]:
            types = {name, "integer"} if name == "number" else {name}
            narrowed = (unions.narrowed_to_types(part, types) for part in given)
            return [Part(shape.origin, {"type": name}), *narrowed]

        if isinstance(shape, Either):
            return _any_of([self.close(only(name), each, drift) for name, each in by_type.items()])
        return self._typed(parts.flatten(only(*by_type)), shape, drift)

    def _variants(self, given: Sequence[Part], shape: Variants, drift: Drift) -> Iterator[Part]:
        origin, path = shape.origin, shape.path
        known = [(shape.values.get(name, name), each) for name, each in shape.variants.items()]
        learnt = [(tag, shape.fallback) for tag in drift.tags] if shape.fallback else []
        for tag, declared in (*known, *learnt):
            pin = parts.at_path(path, Part(origin, {"const": tag}), required=True)
            whole = [pin, *(unions.narrowed(part, path, tag) for part in given)]
            inside = drift.inside.get(unions.tag_name(tag), NO_DRIFT)
            variant = resolve(declared, self._types)
            if isinstance(variant, Variants):  # Its branches join the outer ones.
                yield from self._variants(whole, variant, inside)
            else:
                yield Part(origin, self._by_type(whole, variant, inside))
        if shape.is_tag_optional or shape.has_catch_all:
            listed = {"enum": [tag for tag, _ in known]} if shape.has_catch_all else {}
            tagged = parts.at_path(path, Part(origin, listed), required=True)
            yield Part(origin, {"not": tagged, "allOf": list(given)})

    def _typed(self, flat: list[Part], shape: Shape, drift: Drift) -> Schema:
        if isinstance(shape, Record):
            schema = _merged([_without_fields(p) for p in flat], self._fields(flat, shape, drift))
            for name, excuse in drift.excused.items():
                schema |= _excusing(schema, name, excuse, parts.field_parts(flat, name), shape)
            return schema
        if isinstance(shape, Array) and (items := parts.item_parts(flat)):
            closed = self.close(items, shape.items, drift.inside.get(None, NO_DRIFT))
            rest = [p if "prefixItems" in p.schema else p.without("items") for p in flat]
            return _merged(rest, {"items": closed})
        if isinstance(shape, Scalar) and shape.extensible:
            return _merged(flat, {"enum": [*(shape.values or ()), *drift.values]})
        return _merged(flat, {})

    def _fields(self, flat: list[Part], shape: Record, drift: Drift) -> Schema:
        anything = Shape(origin=shape.origin)
        names = [*shape.fields, *(name for part in flat for name in part.fields)]
        names += [*shape.required, *drift.fields] if shape.rest is None else []
        fields = {
            name: self.close(
                parts.field_parts(flat, name),
                shape.fields.get(name, anything),
                drift.inside.get(name, NO_DRIFT),
            )
            for name in dict.fromkeys(names)
        }
        schema: Schema = {"properties": fields} if fields else {}
        if shape.rest is None:
            schema["additionalProperties"] = Part(shape.origin, {"type": []})
        elif rest := parts.rest_parts(flat):
            inside = drift.inside.get(None, NO_DRIFT)
            schema["additionalProperties"] = self.close(rest, shape.rest, inside)
        return schema


def _excusing(record: Schema, name: str, excuse: Excuse, given: list[Part], shape: Shape) -> Schema:
    """Return the keywords of a record that change, so that one field may have a fault."""
    if excuse == "required":
        return {"required": [each for each in record.get("required", ()) if each != name]}
    if isinstance(excuse, str):
        flat = parts.flatten(given)
        if sum(excuse in part.schema for part in flat) > 1:  # Each would have its own finding.
            return {}
        field = _all_of(shape, [part.without(excuse) for part in flat])
    else:
        field = Part(shape.origin, excuse)
    return {"properties": {**record.get("properties", {}), name: field}}


def _without_fields(part: Part) -> Part:
    """Take out of a part what `_fields` has said."""
    if "patternProperties" not in part.schema:
        return part.without("properties", "additionalProperties")
    rest = part.without()
    rest.schema["properties"] = dict.fromkeys(part.fields, Part(part.origin, {}))
    return rest


def _merged(flat: Sequence[Part], merged: Schema) -> Schema:
    """Add the keywords of some parts to a schema. What does not fit in goes under `allOf`."""
    apart = []
    for part in flat:
        left = {}
        for keyword, value in part.schema.items():
            if keyword == "required":
                merged[keyword] = list(dict.fromkeys([*merged.get(keyword, ()), *value]))
            elif keyword in _STANDALONE and keyword not in merged:
                merged[keyword] = value
            elif keyword in keywords.UNEVALUATED:  # It needs its own neighbours, all of them.
                apart.append(part.whole)
            elif isinstance(value, str) and value == merged.get(keyword):
                continue
            elif keyword in keywords.ASSERTING:
                left[keyword] = value
        if left.keys() - {"x-extensible-enum"}:
            apart.append(Part(part.origin, left))
    return {**merged, "allOf": apart} if apart else merged


def _all_of(shape: Shape, given: Sequence[Part]) -> Part:
    if len(given) == 1 and not given[0].conjuncts:
        return given[0]
    flat = parts.flatten(given)
    if all(part.asserting <= _STANDALONE for part in flat):
        return Part(shape.origin, _merged(flat, {}))
    # jsonschema-rs jumps to the branch of a union only by a `const` at the top of the tag's schema.
    tag = next(({"const": part.schema["const"]} for part in flat if "const" in part.schema), {})
    return Part(shape.origin, {**tag, "allOf": list(given)})


def _any_of(branches: list[Part]) -> Schema:
    return {"anyOf": branches} if branches else {"type": []}
