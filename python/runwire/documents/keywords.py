"""What the keywords of JSON Schema apply to, and which of them hold schemas."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

JsonSchema: TypeAlias = dict[str, Any]

TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")

NO_FRACTION = "x-runwire-no-fraction"
"""Stands for draft 4's `integer`, which `1.0` is not. No later draft can say that."""
UNKNOWN_VARIANT = "x-runwire-unknown-variant"
"""Marks the branch that `x-extensible` adds to a union, and holds the path of its tag."""
MAPPED_TAG = "x-runwire-mapped-tag"
"""Holds the path of a tag, and the values that a `discriminator` maps to a branch."""
KIND = "x-runwire-kind"
"""Holds the schema of a folder's kind, which alone says whether other members are expected."""
WAY = "x-runwire-way"
"""Marks an object that runwire wrote only as the way to one field, and not as a list of fields."""
UNSPLIT = "x-runwire-unsplit"
"""Marks a schema whose unions stay limits. In an envelope they would multiply every kind."""
CONVENTION = "x-runwire-convention"
"""Holds a schema that a value is expected to fit, though it is valid if it does not."""

UNSIGNED_FORMATS = ("uint", "uint64", "uint128")
"""Formats of integers that are never negative, and can be too large for an int64."""

CONJOINING = ("$ref", "allOf")
"""These bring in schemas that always apply too."""
UNIONS = ("oneOf", "anyOf")
UNEVALUATED = ("unevaluatedProperties", "unevaluatedItems")
_NUMERIC = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_COMBINING = ("anyOf", "oneOf", "not", "if", "then", "else")
CONSTRAINTS: dict[str, tuple[str, ...]] = {
    "string": ("minLength", "maxLength", "pattern", "format", *_COMBINING),
    "integer": (*_NUMERIC, NO_FRACTION, *_COMBINING),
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
"""By type, the keywords that rule values out, but give them no structure."""
CONSTRAINTS["any"] = tuple(dict.fromkeys(k for group in CONSTRAINTS.values() for k in group))

OBJECT_SHAPING = ("properties", "required", "additionalProperties", "unevaluatedProperties")
ASSERTING = frozenset(
    [*CONSTRAINTS["any"], *OBJECT_SHAPING, "type", "items", "allOf", "$ref", "x-extensible-enum"]
)
"""Every keyword of 2020-12 that is more than an annotation, and ours that makes one a list."""

IN_PLACE = ("$ref", "allOf", "dependentSchemas", *_COMBINING)
"""Keywords whose subschemas apply to the same value as their parent."""
ADDING = frozenset(IN_PLACE) - {"if", "not"}
"""Those of them that can add fields to the value. The other two only test it."""

IMPLYING = {
    "object": frozenset([*OBJECT_SHAPING, "patternProperties"]),
    "array": frozenset(["items", "prefixItems"]),
    "string": frozenset(["x-extensible-enum"]),
}
"""By type, the keywords which show that a schema without `type` means it."""

_ONE = frozenset(
    ["$ref", "not", "if", "then", "else", "items", "additionalItems", "contains", "propertyNames"]
) | {"additionalProperties", *UNEVALUATED}
_LIST = frozenset(["allOf", "anyOf", "oneOf", "prefixItems", "items"])
BY_NAME = frozenset(["properties", "patternProperties", "dependentSchemas", "dependencies"])
DEFINITIONS = ("$defs", "definitions")
APPLYING = _ONE | _LIST | BY_NAME
"""The keywords of any draft that apply subschemas."""


def subschemas(schema: JsonSchema) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Yield the path and value of whatever stands in the place of a schema, in any draft."""
    for keyword, value in schema.items():
        if isinstance(value, list):
            if keyword in _LIST:
                yield from (((keyword, index), item) for index, item in enumerate(value))
        elif keyword in _ONE:
            yield (keyword,), value
        elif (keyword in BY_NAME or keyword in DEFINITIONS) and isinstance(value, dict):
            yield from (((keyword, key), item) for key, item in value.items())


def map_subschemas(keyword: str, value: Any, change: Callable[[Any], Any]) -> Any:
    """Return the value of a keyword of 2020-12, with each schema in it changed."""
    if keyword in _ONE:
        return change(value)
    if keyword in _LIST:
        return [change(item) for item in value]
    if keyword in BY_NAME:
        return {key: change(item) for key, item in value.items()}
    return value


def json_type(value: object) -> str:
    """Name the narrowest JSON Schema type of a value."""
    if isinstance(value, float) and value.is_integer():
        return "integer"
    return _JSON_TYPES[type(value)]


_JSON_TYPES: dict[type, str] = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    type(None): "null",
    list: "array",
    dict: "object",
}
