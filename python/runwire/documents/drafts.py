"""The drafts of JSON Schema: the keywords that each knows, and their spelling in 2020-12."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

import jsonschema_rs

from runwire.documents.keywords import NO_FRACTION, JsonSchema


class Draft(NamedTuple):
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
STANDARD = (
    LATEST,
    Draft("2019-09", DIALECT.replace("2020-12", "2019-09"), _2019, jsonschema_rs.Draft201909),
    DRAFT_7,
    Draft("draft 6", "http://json-schema.org/draft-06/schema#", _6, jsonschema_rs.Draft6),
    DRAFT_4,
)
OPENAPI_3_0 = Draft(
    "OpenAPI 3.0", DRAFT_7.uri, _7 | {"nullable"}, LATEST.formats, ("readOnly", "writeOnly")
)
SWAGGER = OPENAPI_3_0._replace(name="Swagger 2", one_way_markers=("readOnly",))
ASYNCAPI = Draft("AsyncAPI", DRAFT_7.uri, _7, LATEST.formats)
ASYNCAPI_WITH_OPENAPI = ASYNCAPI._replace(keywords=OPENAPI_3_0.keywords)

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


def foreign_keywords(schema: JsonSchema, draft: Draft) -> Iterator[tuple[str, Draft]]:
    """Yield the keywords that only other drafts know, each with the latest of those."""
    for keyword in schema.keys() & KEYWORDS - draft.keywords:
        yield keyword, _KNOWN_TO[keyword]


def is_one_way(schema: JsonSchema | bool, draft: Draft) -> bool:
    """Tell the schema of a field that only requests have, or only responses."""
    return isinstance(schema, dict) and any(schema.get(k) is True for k in draft.one_way_markers)


def respelt(schema: JsonSchema, draft: Draft) -> JsonSchema:
    """Say in the keywords of 2020-12 what one schema says, and leave its subschemas alone.

    Draft 7's `{"items": [a], "additionalItems": b}` gives `{"prefixItems": [a], "items": b}`.
    """
    known = draft.keywords
    if "$ref" in schema and draft.ignores_ref_siblings:
        known &= {"$ref", "nullable"}
    new = {k: v for k, v in schema.items() if k in known or k in _ANNOTATIONS}
    if "format" in new and new["format"] not in _formats(draft.formats):
        del new["format"]
    if draft is LATEST:
        return new

    rest = new.pop("additionalItems", None)
    if isinstance(new.get("items"), list):
        new["prefixItems"] = new.pop("items")
        if rest is not None:
            new["items"] = rest
    for name, dependent in new.pop("dependencies", {}).items():
        keyword = "dependentRequired" if isinstance(dependent, list) else "dependentSchemas"
        new.setdefault(keyword, {})[name] = dependent
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(new.get(exclusive), bool) and new.pop(exclusive) and bound in new:
            new[exclusive] = new.pop(bound)
    types = new.get("type", ())
    types = [types] if isinstance(types, str) else types
    if draft is DRAFT_4 and "integer" in types and "number" not in types:
        new[NO_FRACTION] = True
    if new.get("nullable") is True and types and "null" not in types:
        new["type"] = [*types, "null"]
    return new


@cache
def _formats(draft: int) -> frozenset[str]:
    return frozenset(jsonschema_rs.known_formats(draft))
