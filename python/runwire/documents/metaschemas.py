"""The standard metaschemas, and checks of documents against them."""

import json
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import jsonschema_rs

from runwire.documents import drafts
from runwire.documents.drafts import Draft
from runwire.text.wording import shorten


class SchemaViolation(NamedTuple):
    """A place where a document does not fit its metaschema."""

    path: list[str | int]
    cause: str


def metaschema(uri: str) -> Any:
    """Return a standard metaschema or one of its vocabularies, from the library's own copies."""
    if draft := drafts.by_uri(uri):
        uri = draft.uri
    try:
        registry = jsonschema_rs.Registry([("urn:runwire", {"$ref": uri})])
        return registry.resolver("urn:runwire").lookup(uri).contents
    except (ValueError, jsonschema_rs.ReferencingError):
        return None


def schema_violations(schema: Any, draft: Draft) -> Iterator[SchemaViolation]:
    """Yield the faults in a schema, with advice where it has the form of an older draft."""
    for path, cause in violations(schema, _validator(draft)):
        value = schema
        for token in path:
            value = value[token]
        keyword = path[-1] if path else None
        if keyword == "items" and isinstance(value, list) and draft is drafts.LATEST:
            cause = (
                f'a list here, like "additionalItems", belongs to drafts before {draft.name}; '
                f'write "prefixItems", or declare "$schema": "{drafts.DRAFT_7.uri}"'
            )
        elif keyword in ("exclusiveMinimum", "exclusiveMaximum") and isinstance(value, bool):
            cause = (
                "a boolean here belongs to draft 4; write the bound itself, "
                f'or declare "$schema": "{drafts.DRAFT_4.uri}"'
            )
        yield SchemaViolation(path, cause)


def violations(
    document: Any,
    validator: jsonschema_rs.Validator,
    reword: Callable[[jsonschema_rs.ValidationError], str | None] = lambda _: None,
) -> Iterator[SchemaViolation]:
    try:
        errors = [] if validator.is_valid(document) else list(validator.iter_errors(document))
    except ValueError as unreadable:
        yield SchemaViolation([], str(unreadable))
        return
    for error in map(_deepest, errors):
        cause = shorten(error.message, 200)
        if error.kind.name in ("anyOf", "oneOf"):
            cause = f"{shorten(json.dumps(error.instance, default=float), 60)} is not allowed here"
        yield SchemaViolation(error.instance_path, reword(error) or cause)


def _deepest(error: jsonschema_rs.ValidationError) -> jsonschema_rs.ValidationError:
    """Go into the alternative that got furthest, as in "a schema, or a list of schemas"."""
    inner = [_deepest(each) for branch in getattr(error.kind, "context", ()) for each in branch]
    return max([error, *inner], key=lambda each: len(each.instance_path))


@cache
def _validator(draft: Draft) -> jsonschema_rs.Validator:
    schema = {"$schema": draft.uri, "$ref": draft.uri}
    if draft.has_boolean_bounds and draft is not drafts.DRAFT_4:  # OpenAPI's mix of 4 and 7.
        schema = metaschema(draft.uri) | {"$id": "urn:runwire:openapi"}
        bound = {"type": ["boolean", "number"]}
        schema["properties"] |= {"exclusiveMinimum": bound, "exclusiveMaximum": bound}
    # Formats stay off, since references such as `#/$defs/Page[int]` are common and clear.
    return jsonschema_rs.validator_for(schema, validate_formats=False, offline=True)
