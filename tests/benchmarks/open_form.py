"""Writes a kind as one flat schema, the form in which the peers are quickest."""

from runwire.catalog import Catalog
from runwire.catalog.shapes import (
    Array,
    Either,
    Nothing,
    Record,
    Ref,
    Scalar,
    Shape,
    Variants,
)
from runwire.documents.bundle import Bundle
from runwire.documents.keywords import JsonSchema
from runwire.documents.nodes import SchemaNode


def open_form(catalog: Catalog, shape: Shape) -> JsonSchema:
    return _Writer(catalog).bundle(shape)


class _Writer:
    def __init__(self, catalog: Catalog) -> None:
        self._types = catalog.types
        self._bundle = Bundle()
        self._names: dict[str, str] = {}
        self._targets: list[str] = []

    def bundle(self, shape: Shape) -> JsonSchema:
        schema = self._write(shape)
        definitions = {self._names[t]: self._write(self._types[t]) for t in self._targets}
        return self._bundle.finish({**schema, "$defs": definitions} if definitions else schema)

    def _write(self, shape: Shape) -> JsonSchema:
        schema = self._body(shape)
        if shape.implied:
            schema.pop("type", None)
        constraints = self._bundle.write(SchemaNode(shape.origin, shape.constraints))
        if schema.keys() & constraints.keys():
            return {**schema, "allOf": [constraints]}
        return schema | constraints

    def _body(self, shape: Shape) -> JsonSchema:
        match shape:
            case Scalar(values=tuple(values)) if not shape.extensible:
                listed = {"enum": list(values)} if values[1:] else {"const": values[0]}
                return {"type": shape.type, **listed}
            case Scalar():
                return {"type": shape.type}
            case Record():
                return self._record(shape)
            case Ref():
                if shape.target not in self._names:
                    self._names[shape.target] = self._bundle.claim(shape.target)
                    self._targets.append(shape.target)
                return {"$ref": f"#/$defs/{self._names[shape.target]}"}
            case Array():
                items = self._write(shape.items)
                return {"type": "array", "items": items} if items else {"type": "array"}
            case Variants():
                return self._variants(shape)
            case Either():
                return {"anyOf": list(map(self._write, shape.options))}
            case Nothing():
                return {"not": {}}
        return {}

    def _record(self, shape: Record) -> JsonSchema:
        schema: JsonSchema = {"type": "object"}
        properties = {name: self._write(member) for name, member in shape.fields.items()}
        if properties:
            schema["properties"] = properties
        if shape.required:
            schema["required"] = list(shape.required)
        if isinstance(shape.rest, Nothing):
            schema["additionalProperties"] = False
        elif shape.rest and (rest := self._write(shape.rest)):
            schema["additionalProperties"] = rest
        return schema

    def _variants(self, shape: Variants) -> JsonSchema:
        branches = list(map(self._write, shape.variants.values()))
        if shape.fallback:
            other = {"type": "string", "not": {"enum": list(shape.variants)}}
            unknown = self._write(shape.fallback)
            branches.append(unknown | {"properties": unknown["properties"] | {shape.tag: other}})
        return {"type": "object", "oneOf": branches} if branches else {"not": {}}
