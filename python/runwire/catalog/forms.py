"""Writes shapes as self-contained JSON Schema.

The open form allows whatever a newer producer may add, and so decides errors. The closed form
allows only what the catalog knows, and so finds drift.
"""

from dataclasses import dataclass, field
from typing import Any

import jsonschema_rs

from runwire.catalog.files import DIALECT
from runwire.catalog.model import Catalog, Envelope
from runwire.catalog.shapes import (
    Array,
    Convention,
    Either,
    Nothing,
    Record,
    Ref,
    Scalar,
    Schema,
    Shape,
    Variants,
)

VALIDATOR_OPTIONS: dict[str, Any] = {
    "validate_formats": True,
    "offline": True,
    "pattern_options": jsonschema_rs.FancyRegexOptions(backtrack_limit=100_000),
}
"""How every jsonschema-rs validator is built. By default it skips formats and fetches `$ref`."""


@dataclass
class Drift:
    """What one stream has added to a shape, and to the shapes inside it."""

    fields: set[str] = field(default_factory=set)
    values: set[Any] = field(default_factory=set)
    """Values of an open enum, or tags of an open union."""
    inside: dict[str | None, "Drift"] = field(default_factory=dict)
    """By field or tag. None stands for every item of an array or value of a map."""


_NO_DRIFT = Drift()


def open_form(catalog: Catalog, shape: Shape) -> Schema:
    return _Writer(catalog, described=False).bundle(shape, closed=False)


def closed_form(catalog: Catalog, shape: Shape, drift: Drift = _NO_DRIFT) -> Schema:
    return _Writer(catalog, described=False).bundle(shape, closed=True, drift=drift)


def event_schema(catalog: Catalog, envelope: Envelope | None = None) -> Schema:
    """Return the open form of an event, with descriptions, in one envelope or in any."""
    envelopes = [envelope] if envelope else catalog.envelopes.values()
    unions = tuple(map(catalog.events, envelopes))
    shape = Either(origin=unions[0].origin, options=unions) if unions[1:] else unions[0]
    body = _Writer(catalog, described=True).bundle(shape, closed=False)
    return {"$schema": DIALECT, "title": catalog.name, "description": catalog.description, **body}


def text_validator(schema: Schema) -> jsonschema_rs.JsonTextValidator:
    return jsonschema_rs.JsonTextValidator(schema, **VALIDATOR_OPTIONS)


def value_validator(schema: Schema) -> jsonschema_rs.Validator:
    return jsonschema_rs.Draft202012Validator(schema, **VALIDATOR_OPTIONS)


_TIME = value_validator({"format": "date-time"})


def is_time(value: object) -> bool:
    return isinstance(value, str) and value.isascii() and _TIME.is_valid(str(value))


class _Writer:
    def __init__(self, catalog: Catalog, *, described: bool) -> None:
        self._types = catalog.types
        self._described = described
        self._definitions: dict[str, Schema] = {}

    def bundle(self, shape: Shape, *, closed: bool, drift: Drift = _NO_DRIFT) -> Schema:
        schema = self._write(shape, closed, drift)
        return {**schema, "$defs": self._definitions} if self._definitions else schema

    def _define(self, target: str, closed: bool) -> str:
        name = f"closed:{target}" if closed else target
        if name not in self._definitions:
            self._definitions[name] = {}
            self._definitions[name] = self._write(self._types[target], closed, _NO_DRIFT)
        return f"#/$defs/{name}"

    def _write(self, shape: Shape, closed: bool, drift: Drift) -> Schema:
        schema = self._body(shape, closed, drift)
        if shape.implied:
            schema.pop("type", None)
        for target in shape.uses:  # Closing a type under `not` or `if` would change its meaning.
            self._define(target, closed=False)
        if schema.keys() & shape.constraints.keys():
            schema["allOf"] = [shape.constraints]
        else:
            schema.update(shape.constraints)
        if self._described and isinstance(shape, Scalar) and shape.extensible:
            schema["examples"] = list(shape.values or ())  # Strict validators refuse `x-` keywords.
        if self._described and shape.description:
            return {"description": shape.description, **schema}
        return schema

    def _body(self, shape: Shape, closed: bool, drift: Drift) -> Schema:
        match shape:
            case Scalar():
                return _scalar(shape, closed, drift)
            case Record():
                return self._record(shape, closed, drift)
            case Ref() if drift is _NO_DRIFT:
                return {"$ref": self._define(shape.target, closed)}
            case Ref():  # Drift seen here says nothing about other uses of the type.
                return self._write(self._types[shape.target], closed, drift)
            case Array():
                items = self._write(shape.items, closed, drift.inside.get(None, _NO_DRIFT))
                return {"type": "array", "items": items} if items else {"type": "array"}
            case Variants():
                return self._variants(shape, closed, drift)
            case Either():
                return {"anyOf": [self._write(option, closed, drift) for option in shape.options]}
            case Convention() if closed:
                return self._write(shape.shape, closed, drift)
            case Nothing():
                return {"not": {}}
        return {}

    def _record(self, shape: Record, closed: bool, drift: Drift) -> Schema:
        schema: Schema = {"type": "object"}
        # The options of an `Either` share their drift, and it must loosen only what is open.
        properties: Schema = {name: {} for name in drift.fields if shape.rest is None}
        properties |= {
            name: self._write(member, closed, drift.inside.get(name, _NO_DRIFT))
            for name, member in shape.fields.items()
        }
        if closed and shape.rest is None:
            properties |= {name: {} for name in shape.required if name not in properties}
        if properties:
            schema["properties"] = properties
        if shape.required:
            schema["required"] = list(shape.required)
        if isinstance(shape.rest, Nothing) or (closed and shape.rest is None):
            schema["additionalProperties"] = False
        elif shape.rest and (
            rest := self._write(shape.rest, closed, drift.inside.get(None, _NO_DRIFT))
        ):
            schema["additionalProperties"] = rest
        return schema

    def _variants(self, shape: Variants, closed: bool, drift: Drift) -> Schema:
        def unknown(fallback: Record, tag: Schema, inside: Drift) -> Schema:
            schema = self._write(fallback, closed, inside)
            declared = schema["properties"][shape.tag]
            schema["properties"][shape.tag] = {**declared, **tag}
            return schema

        branches = []
        for tag, variant in shape.variants.items():
            inside = drift.inside.get(tag, _NO_DRIFT)
            branch = self._write(variant, closed, inside)
            if isinstance(variant, Variants):  # A split kind: its branches join the outer ones.
                branches += branch.get("oneOf", ())
            else:
                branches.append(branch)
        if shape.fallback and closed:
            branches += [
                unknown(shape.fallback, {"const": tag}, drift.inside.get(tag, _NO_DRIFT))
                for tag in drift.values
            ]
        elif shape.fallback:
            others = {"not": {"enum": list(shape.variants)}} if shape.variants else {}
            branches.append(unknown(shape.fallback, others, _NO_DRIFT))
        return {"type": "object", "oneOf": branches} if branches else {"not": {}}


def _scalar(shape: Scalar, closed: bool, drift: Drift) -> Schema:
    if shape.values is None:
        return {"type": shape.type}
    if shape.extensible and not closed:
        return {"type": shape.type}
    values = [*shape.values, *(drift.values if shape.extensible else ())]
    if len(values) == 1:
        return {"type": shape.type, "const": values[0]}
    return {"type": shape.type, "enum": values}
