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
from runwire.documents import keywords
from runwire.documents.keywords import JsonSchema
from runwire.documents.nodes import (
    SchemaNode,
    at_path,
    field_nodes,
    flatten,
    item_nodes,
    rest_nodes,
)
from runwire.model import unions

Excuse: TypeAlias = JsonSchema | str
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


def closed_form(
    schema: SchemaNode, shape: Shape, types: Mapping[str, Shape], drift: Drift
) -> SchemaNode:
    """Return a schema for values that fit `schema`, and have no drift from `shape` but this."""
    closer = _Closer(types)
    closed = closer.close([schema], shape, drift)
    closer.finish()
    return closed


class _Closer:
    def __init__(self, types: Mapping[str, Shape]) -> None:
        self._types = types
        self._closed: dict[tuple[Any, ...], SchemaNode] = {}
        self._defined: dict[tuple[Any, ...], SchemaNode] = {}
        self._pending: list[tuple[SchemaNode, Sequence[SchemaNode], Shape, Drift]] = []

    def close(self, given: Sequence[SchemaNode], declared: Shape, drift: Drift) -> SchemaNode:
        key = (declared, drift, *given)  # Each kind asks for the fields of its envelope.
        if key not in self._closed:
            self._closed[key] = self._close(given, declared, drift)
        return self._closed[key]

    def _close(self, given: Sequence[SchemaNode], declared: Shape, drift: Drift) -> SchemaNode:
        if isinstance(declared, Customary):
            return self.close([*given, *declared.shape.nodes], declared.shape, drift)
        shape = resolve(declared, self._types)
        if not self._can_drift(shape):
            return _all_of(shape, given)
        if not isinstance(declared, Ref) and isinstance(shape, Scalar | Array):
            return SchemaNode(shape.origin, self._by_type(given, shape, drift))
        # Each of the others is defined once, which also ends a recursion.
        key = (shape, drift, *(node for node in flatten(given) if node.asserting))
        if key not in self._defined:
            self._defined[key] = SchemaNode(shape.origin, {})
            self._pending.append((self._defined[key], given, shape, drift))
        return SchemaNode(shape.origin, {"$ref": self._defined[key]})

    def finish(self) -> None:
        for node, given, shape, drift in self._pending:
            node.schema = self._by_type(given, shape, drift)

    def _can_drift(self, shape: Shape) -> bool:
        if isinstance(shape, Either):
            return any(self._can_drift(resolve(option, self._types)) for option in shape.options)
        if isinstance(shape, Scalar):
            return shape.extensible
        return isinstance(shape, Record | Array | Variants)

    def _by_type(self, given: Sequence[SchemaNode], shape: Shape, drift: Drift) -> JsonSchema:
        if isinstance(shape, Variants):
            return _any_of(list(self._variants(given, shape, drift)))
        by_type = options(shape, self._types)
        flat = flatten(given)
        if not by_type or "any" in by_type or shape.implied:
            return self._typed(flat, shape, drift)
        if not isinstance(shape, Either) and not unions.unions_in(flat):
            return self._typed(flat, shape, drift)

        def only(name: str) -> list[SchemaNode]:
            types = {name, "integer"} if name == "number" else {name}
            narrowed = (unions.narrowed_to_types(node, types) for node in given)
            return [SchemaNode(shape.origin, {"type": name}), *narrowed]

        if isinstance(shape, Either):
            return _any_of([self.close(only(name), each, drift) for name, each in by_type.items()])
        return self._typed(flatten(only(*by_type)), shape, drift)

    def _variants(
        self, given: Sequence[SchemaNode], shape: Variants, drift: Drift
    ) -> Iterator[SchemaNode]:
        origin, path = shape.origin, shape.path
        known = [(shape.values.get(name, name), each) for name, each in shape.variants.items()]
        learnt = [(tag, shape.fallback) for tag in drift.tags] if shape.fallback else []
        for tag, declared in (*known, *learnt):
            pin = at_path(path, SchemaNode(origin, {"const": tag}), required=True)
            whole = [pin, *(unions.narrowed(node, path, tag) for node in given)]
            inside = drift.inside.get(unions.tag_name(tag), NO_DRIFT)
            variant = resolve(declared, self._types)
            if isinstance(variant, Variants):  # Its branches join the outer ones.
                yield from self._variants(whole, variant, inside)
            else:
                yield SchemaNode(origin, self._by_type(whole, variant, inside))
        if shape.is_tag_optional or shape.has_catch_all:
            listed = {"enum": [tag for tag, _ in known]} if shape.has_catch_all else {}
            tagged = at_path(path, SchemaNode(origin, listed), required=True)
            yield SchemaNode(origin, {"not": tagged, "allOf": list(given)})

    def _typed(self, flat: list[SchemaNode], shape: Shape, drift: Drift) -> JsonSchema:
        if isinstance(shape, Record):
            schema = _merged([_without_fields(p) for p in flat], self._fields(flat, shape, drift))
            for name, excuse in drift.excused.items():
                schema |= _excusing(schema, name, excuse, field_nodes(flat, name), shape)
            return schema
        if isinstance(shape, Array) and (items := item_nodes(flat)):
            closed = self.close(items, shape.items, drift.inside.get(None, NO_DRIFT))
            rest = [p if "prefixItems" in p.schema else p.without("items") for p in flat]
            return _merged(rest, {"items": closed})
        if isinstance(shape, Scalar) and shape.extensible:
            return _merged(flat, {"enum": [*(shape.values or ()), *drift.values]})
        return _merged(flat, {})

    def _fields(self, flat: list[SchemaNode], shape: Record, drift: Drift) -> JsonSchema:
        anything = Shape(origin=shape.origin)
        names = [*shape.fields, *(name for node in flat for name in node.fields)]
        names += [*shape.required, *drift.fields] if shape.rest is None else []
        fields = {
            name: self.close(
                field_nodes(flat, name),
                shape.fields.get(name, anything),
                drift.inside.get(name, NO_DRIFT),
            )
            for name in dict.fromkeys(names)
        }
        schema: JsonSchema = {"properties": fields} if fields else {}
        if shape.rest is None:
            schema["additionalProperties"] = SchemaNode(shape.origin, {"type": []})
        elif rest := rest_nodes(flat):
            inside = drift.inside.get(None, NO_DRIFT)
            schema["additionalProperties"] = self.close(rest, shape.rest, inside)
        return schema


def _excusing(
    record: JsonSchema, name: str, excuse: Excuse, given: list[SchemaNode], shape: Shape
) -> JsonSchema:
    """Return the keywords of a record that change, so that one field may have a fault."""
    if excuse == "required":
        return {"required": [each for each in record.get("required", ()) if each != name]}
    if isinstance(excuse, str):
        flat = flatten(given)
        if sum(excuse in node.schema for node in flat) > 1:  # Each would have its own finding.
            return {}
        field = _all_of(shape, [node.without(excuse) for node in flat])
    else:
        field = SchemaNode(shape.origin, excuse)
    return {"properties": {**record.get("properties", {}), name: field}}


def _without_fields(node: SchemaNode) -> SchemaNode:
    """Take out of a node what `_fields` has said."""
    if "patternProperties" not in node.schema:
        return node.without("properties", "additionalProperties")
    rest = node.without()
    rest.schema["properties"] = dict.fromkeys(node.fields, SchemaNode(node.origin, {}))
    return rest


def _merged(flat: Sequence[SchemaNode], merged: JsonSchema) -> JsonSchema:
    """Add the keywords of some nodes to a schema. What does not fit in goes under `allOf`."""
    apart = []
    for node in flat:
        left = {}
        for keyword, value in node.schema.items():
            if keyword == "required":
                merged[keyword] = list(dict.fromkeys([*merged.get(keyword, ()), *value]))
            elif keyword in _STANDALONE and keyword not in merged:
                merged[keyword] = value
            elif keyword in keywords.UNEVALUATED:  # It needs its own neighbours, all of them.
                apart.append(node.whole)
            elif isinstance(value, str) and value == merged.get(keyword):
                continue
            elif keyword in keywords.ASSERTING:
                left[keyword] = value
        if left.keys() - {"x-extensible-enum"}:
            apart.append(SchemaNode(node.origin, left))
    return {**merged, "allOf": apart} if apart else merged


def _all_of(shape: Shape, given: Sequence[SchemaNode]) -> SchemaNode:
    if len(given) == 1 and not given[0].conjuncts:
        return given[0]
    flat = flatten(given)
    if all(node.asserting <= _STANDALONE for node in flat):
        return SchemaNode(shape.origin, _merged(flat, {}))
    # jsonschema-rs jumps to the branch of a union only by a `const` at the top of the tag's schema.
    tag = next(({"const": node.schema["const"]} for node in flat if "const" in node.schema), {})
    return SchemaNode(shape.origin, {**tag, "allOf": list(given)})


def _any_of(branches: list[SchemaNode]) -> JsonSchema:
    return {"anyOf": branches} if branches else {"type": []}
