"""What the keywords of JSON Schema 2020-12 apply to."""

from collections.abc import Iterator
from typing import Any

from runwire.catalog.shapes import Schema

TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")

_NUMERIC = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_COMBINING = ("anyOf", "oneOf", "not", "if", "then", "else")
CONSTRAINTS: dict[str, tuple[str, ...]] = {
    "string": ("minLength", "maxLength", "pattern", "format", *_COMBINING),
    "integer": (*_NUMERIC, *_COMBINING),
    "number": (*_NUMERIC, *_COMBINING),
    "boolean": _COMBINING,
    "null": _COMBINING,
    "array": (
        *("minItems", "maxItems", "uniqueItems", "contains", "minContains", "maxContains"),
        *("prefixItems", "unevaluatedItems", "enum", "const", *_COMBINING),
    ),
    "object": (
        *("minProperties", "maxProperties", "propertyNames", "dependentRequired"),
        *("dependentSchemas", "patternProperties", "enum", "const", *_COMBINING),
    ),
}
"""By type, the keywords that a shape keeps as they are."""
CONSTRAINTS["any"] = tuple(dict.fromkeys(k for group in CONSTRAINTS.values() for k in group))

OBJECT_SHAPING = ("properties", "required", "additionalProperties", "unevaluatedProperties")
ASSERTING = frozenset(
    [*CONSTRAINTS["any"], *OBJECT_SHAPING, "type", "items", "allOf", "$ref", "x-extensible-enum"]
)
"""Every keyword that is more than an annotation."""

IN_PLACE = ("allOf", "dependentSchemas", *_COMBINING)
"""Keywords whose subschemas apply to the same value as their parent."""

_ONE = (
    *("not", "if", "then", "else", "items", "contains", "propertyNames"),
    *("additionalProperties", "unevaluatedProperties", "unevaluatedItems"),
)
_LIST = ("allOf", "anyOf", "oneOf", "prefixItems")
_MAP = ("properties", "patternProperties", "dependentSchemas")


def subschemas(schema: Schema) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Yield the path and value of each schema directly inside `schema`."""
    for keyword, value in schema.items():
        if keyword in _ONE:
            yield (keyword,), value
        elif keyword in _LIST:
            yield from (((keyword, index), item) for index, item in enumerate(value))
        elif keyword in _MAP:
            yield from (((keyword, key), item) for key, item in value.items())


def adds_structure(schema: Any) -> bool:
    """Tell whether a schema declares members or items, rather than only ruling values out."""
    if not isinstance(schema, dict):
        return False
    declaring = ("properties", "patternProperties", "items", "prefixItems", "$ref")
    return any(keyword in schema for keyword in declaring) or any(
        adds_structure(child)
        for path, child in subschemas(schema)
        if path[0] in IN_PLACE and path[0] not in ("if", "not")
    )
