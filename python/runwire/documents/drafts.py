"""The drafts of JSON Schema: the keywords that each knows, and how to say the same in 2020-12."""

import re
from functools import cache, lru_cache
from typing import Literal, NamedTuple

import jsonschema_rs

from runwire.documents.keywords import NO_FRACTION, UNSIGNED_FORMATS, JsonSchema


class Draft(NamedTuple):
    """A version of JSON Schema, or the variant of one that OpenAPI or AsyncAPI has."""

    name: str
    uri: str
    """Of its metaschema."""
    keywords: frozenset[str]
    """Those that bear on a verdict."""
    formats: int
    """The library's number for the draft whose formats this one has."""
    one_way_markers: tuple[str, ...] = ()
    """The keywords that make a field required in only one direction."""

    @property
    def id_keyword(self) -> str:
        return "id" if "id" in self.keywords else "$id"

    @property
    def ignores_ref_siblings(self) -> bool:
        return "$anchor" not in self.keywords

    @property
    def has_boolean_bounds(self) -> bool:
        """Whether `exclusiveMinimum: true` says that the `minimum` beside it is excluded."""
        return self in (DRAFT_4, OPENAPI_3_0, SWAGGER)


class Dialect(NamedTuple):
    """The draft that a schema is read in, and why."""

    draft: Draft
    basis: Literal["stated", "implied", "default"]
    """Stated by `$schema`, implied by an OpenAPI or AsyncAPI document, or for want of either."""


_4 = frozenset(
    {"id", "$ref", "type", "enum", "format", "allOf", "anyOf", "oneOf", "not"}
    | {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
    | {"minLength", "maxLength", "pattern"}
    | {"items", "additionalItems", "minItems", "maxItems", "uniqueItems"}
    | {"properties", "patternProperties", "additionalProperties", "required", "dependencies"}
    | {"minProperties", "maxProperties"}
)
_6 = _4 - {"id"} | {"$id", "const", "contains", "propertyNames"}
_7 = _6 | {"if", "then", "else"}
_2019 = _7 - {"dependencies"} | {
    *("$anchor", "$recursiveRef", "$recursiveAnchor", "dependentRequired", "dependentSchemas"),
    *("minContains", "maxContains", "unevaluatedItems", "unevaluatedProperties"),
}
_2020 = _2019 - {"$recursiveRef", "$recursiveAnchor", "additionalItems"} | {
    *("$dynamicRef", "$dynamicAnchor", "prefixItems"),
}

DIALECT = "https://json-schema.org/draft/2020-12/schema"
LATEST = Draft("2020-12", DIALECT, _2020, jsonschema_rs.Draft202012)
DRAFT_4 = Draft("draft 4", "http://json-schema.org/draft-04/schema#", _4, jsonschema_rs.Draft4)
DRAFT_7 = Draft("draft 7", "http://json-schema.org/draft-07/schema#", _7, jsonschema_rs.Draft7)
DRAFT_6 = Draft("draft 6", "http://json-schema.org/draft-06/schema#", _6, jsonschema_rs.Draft6)
DRAFT_2019 = Draft(
    "2019-09", "https://json-schema.org/draft/2019-09/schema", _2019, jsonschema_rs.Draft201909
)
STANDARD = (LATEST, DRAFT_2019, DRAFT_7, DRAFT_6, DRAFT_4)
OPENAPI_3_0 = Draft(
    "OpenAPI 3.0", DRAFT_7.uri, _7 | {"nullable"}, LATEST.formats, ("readOnly", "writeOnly")
)
SWAGGER = OPENAPI_3_0._replace(name="Swagger 2", one_way_markers=("readOnly",))
ASYNCAPI = Draft("AsyncAPI", DRAFT_7.uri, _7, LATEST.formats)

_OF_FORMAT_VERSION = {
    "2020-12": LATEST,
    "2019-09": DRAFT_2019,
    "07": ASYNCAPI,  # It only adds formats, so schemas that both use need not be read twice.
    "06": DRAFT_6,
    "04": DRAFT_4,
}

_KNOWN_TO = {k: d for d in reversed((*STANDARD, OPENAPI_3_0)) for k in d.keywords}
KEYWORDS = frozenset(_KNOWN_TO)
"""Those of every draft."""
_ANNOTATIONS = frozenset(
    {"title", "description", "default", "deprecated", "examples", "discriminator"}
    | {"x-extensible", "x-extensible-enum", "x-name"}
)


@lru_cache(maxsize=64)
def by_uri(uri: str) -> Draft | None:
    """Return the draft that a `$schema` names. People write both schemes, with or without `#`."""
    address = uri.partition("://")[2].removesuffix("#").removeprefix("www.")
    if address == "json-schema.org/schema" or address.startswith("spec.openapis.org/oas/3."):
        return LATEST
    return next((d for d in STANDARD if d.uri.partition("://")[2].rstrip("#") == address), None)


def by_schema_format(media_type: str) -> Draft | None:
    """Return the draft that AsyncAPI's `schemaFormat` names, or None for Avro and the like."""
    name, _, parameters = media_type.lower().partition(";")
    stated = re.search(r'version\s*=\s*"?(?:draft[-/]?)?([\w.-]+)', parameters)
    version = stated[1] if stated else ""
    if "asyncapi" in name:
        return ASYNCAPI
    if "openapi" in name:
        if version.startswith("2"):
            return SWAGGER
        return OPENAPI_3_0 if version in ("", "3") or version.startswith("3.0") else LATEST
    if "schema+json" in name or "schema+yaml" in name:
        return _OF_FORMAT_VERSION.get(version.zfill(2)) if version else ASYNCAPI
    return None


def ignored(schema: JsonSchema, dialect: Dialect) -> dict[str, str]:
    """Return a message for each keyword that a schema has from another draft than its own."""
    draft = dialect.draft
    found = {
        keyword: f'"{keyword}" is a keyword of {_KNOWN_TO[keyword].name}'
        for keyword in schema.keys() & KEYWORDS - draft.keywords
    }
    # Elsewhere these are refused, since one `$schema` at the top of the file fixes them.
    if dialect.basis == "implied":
        found |= _foreign_forms(schema, draft)
    why = {
        "stated": "",
        "implied": ", which its API document implies",
        "default": ', which a schema without "$schema" is read as',
    }[dialect.basis]
    return {k: f"{what}, and is ignored in {draft.name}{why}" for k, what in found.items()}


def _foreign_forms(schema: JsonSchema, draft: Draft) -> dict[str, str]:
    """Describe the keywords that a draft knows, but that have the form of another draft."""
    found = {}
    for keyword in ("exclusiveMinimum", "exclusiveMaximum"):
        if isinstance(schema.get(keyword), bool) and not draft.has_boolean_bounds:
            found[keyword] = f'"{keyword}" as a boolean belongs to {DRAFT_4.name}'
        elif type(schema.get(keyword)) in (int, float) and draft is DRAFT_4:
            found[keyword] = f'"{keyword}" as a number belongs to {LATEST.name}'
    if isinstance(schema.get("items"), list) and draft is LATEST:
        found["items"] = f'"items" as a list belongs to {DRAFT_2019.name}'
    identifier = schema.get("$id")
    if isinstance(identifier, str) and re.match("#.", identifier) and "$anchor" in draft.keywords:
        found["$id"] = f'"$id" as a fragment belongs to {DRAFT_7.name}'
    return found


def is_one_way(schema: JsonSchema | bool, draft: Draft) -> bool:
    """Tell the schema of a field that only requests have, or only responses."""
    return isinstance(schema, dict) and any(schema.get(k) is True for k in draft.one_way_markers)


def rewritten(schema: JsonSchema, draft: Draft) -> JsonSchema:
    """Say in the keywords of 2020-12 what one schema says, and leave its subschemas alone.

    Draft 7's `{"items": [a], "additionalItems": b}` gives `{"prefixItems": [a], "items": b}`.
    """
    known = draft.keywords
    if "$ref" in schema and draft.ignores_ref_siblings:
        known &= {"$ref", "nullable"}
    new = {k: v for k, v in schema.items() if k in known or k in _ANNOTATIONS}
    if "format" in new and new["format"] not in _formats(draft.formats) and not _is_unsigned(new):
        del new["format"]
    if draft is not LATEST:
        _rewrite_items(new)
        _rewrite_dependencies(new)
        _rewrite_bounds(new)
        _rewrite_type(new, draft)
    return new


def _is_unsigned(schema: JsonSchema) -> bool:
    """Such a format asserts nothing, but gives an integer its type in bindings."""
    types = schema.get("type")  # Without one, a `$ref` or an `allOf` may give it.
    may_be_integer = types in (None, "integer", ["integer", "null"], ["null", "integer"])
    return may_be_integer and schema["format"] in UNSIGNED_FORMATS


def _rewrite_items(schema: JsonSchema) -> None:
    rest = schema.pop("additionalItems", None)
    if isinstance(schema.get("items"), list):
        schema["prefixItems"] = schema.pop("items")
        if rest is not None:
            schema["items"] = rest


def _rewrite_dependencies(schema: JsonSchema) -> None:
    for name, dependent in schema.pop("dependencies", {}).items():
        keyword = "dependentRequired" if isinstance(dependent, list) else "dependentSchemas"
        schema.setdefault(keyword, {})[name] = dependent


def _rewrite_bounds(schema: JsonSchema) -> None:
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(schema.get(exclusive), bool):
            is_exclusive = schema.pop(exclusive)
            if is_exclusive and bound in schema:
                schema[exclusive] = schema.pop(bound)


def _rewrite_type(schema: JsonSchema, draft: Draft) -> None:
    declared = schema.get("type", ())
    types = [declared] if isinstance(declared, str) else declared
    if draft is DRAFT_4 and "integer" in types and "number" not in types:
        schema[NO_FRACTION] = True
    if schema.get("nullable") is True and types and "null" not in types:
        schema["type"] = [*types, "null"]


@cache
def _formats(draft: int) -> frozenset[str]:
    return frozenset(jsonschema_rs.known_formats(draft))
