"""Makes the schema of an event from a folder's envelope and kinds, mostly as `$ref`s to them.

It is a `oneOf` with a branch for each kind: the tag pinned by `const`, the envelope, and the kind's
own schema, at the payload's field if there is one. A last branch takes any other tag. A split kind,
such as `system/init`, is a branch of a second such union inside the branch for `system`.

This is the only place where envelope and kind are joined. It differs from a plain `allOf` of the
two in three ways: see `_payload`, `_joined` and `_opened`.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from runwire.catalog.catalog import Version, kind_tags
from runwire.documents import keywords
from runwire.documents.nodes import (
    ANYTHING,
    SchemaNode,
    at_path,
    changed,
    declared_names,
    flatten,
    reachable,
)
from runwire.documents.origins import Origin
from runwire.model import unions
from runwire.pointers import FieldPath

_CLOSING = ("additionalProperties", "unevaluatedProperties")


def event_schema(
    envelope: SchemaNode,
    kinds: Mapping[str, SchemaNode],
    *,
    kind: FieldPath,
    payload: FieldPath | None,
    splits: Mapping[str, FieldPath],
    keys: Mapping[str, str],
    conventions: bool,
) -> SchemaNode:
    def pinned(path: FieldPath, value: str, schema: dict[str, Any]) -> SchemaNode:
        pin = at_path(path, SchemaNode(envelope.origin, {"const": value}), required=True)
        return SchemaNode(envelope.origin, pin.schema | schema)

    def union(path: FieldPath, branches: dict[str, SchemaNode]) -> dict[str, Any]:
        """An unknown kind is drift: it has a branch, which demands only the envelope."""
        unknown = unions.unknown_branch(envelope.origin, path, list(branches))
        unknown.schema["allOf"] = [_reference(envelope) if payload else _opened(envelope)]
        if payload:  # Its own fields are in the payload, so any other beside that is drift.
            del unknown.schema["additionalProperties"]
        return {"type": "object", "oneOf": [*branches.values(), unknown]}

    branches: dict[str, SchemaNode] = {}
    keyed: list[SchemaNode] = []
    of_split: dict[str, dict[str, SchemaNode]] = {head: {} for head in splits}
    for name, body in kinds.items():
        notes = {keywords.KIND: body} if payload is None else {}
        if payload is None:
            both = _joined(envelope, body, [tag[0] for tag in kind_tags(kind, splits, name)])
        else:
            both = [_reference(envelope), _payload(payload, body, conventions)]
        if name in keys:
            order = list(keys.values())
            earlier = order[: order.index(keys[name])]
            demands = told_by_key(envelope.origin, keys[name], [kind[0], *earlier])
            keyed.append(SchemaNode(envelope.origin, {**notes, **demands, "allOf": both}))
            continue
        *head, (path, value) = kind_tags(kind, splits, name).items()
        siblings = of_split[head[0][1]] if head else branches
        if "description" in body.schema:
            notes["description"] = body.schema["description"]
        siblings[value] = pinned(path, value, {**notes, "allOf": both})
    for value, field in splits.items():
        branches[value] = pinned(kind, value, union(field, of_split[value]))
    events = union(kind, branches)
    return SchemaNode(envelope.origin, events | {"oneOf": [*events["oneOf"], *keyed]})


def told_by_key(origin: Origin, key: str, absent: list[str]) -> dict[str, Any]:
    """An event is of the first kind whose key it has, so it lacks the tag and the earlier keys."""
    fields = dict.fromkeys(absent, SchemaNode(origin, {"type": []}))
    return {"required": [key], "properties": fields, keywords.WAY: True}


def with_version(schema: SchemaNode, version: Version | None) -> SchemaNode:
    if version is None:
        return schema
    supported = SchemaNode(schema.origin, {"pattern": version.pattern})
    demand = at_path((version.field,), supported, required=False)
    return SchemaNode(schema.origin, {"allOf": [_reference(schema), demand]})


def _payload(path: FieldPath, body: SchemaNode, conventions: bool) -> SchemaNode:
    """With `conventions`, a payload gives notes only, so the verdict leaves it out."""
    payload = _reference(body)
    if body.asserting:
        payload.schema[keywords.KIND] = body
    if conventions:
        payload = SchemaNode(body.origin, {keywords.CONVENTION: payload})
    return at_path(path, payload, required=False)


def _joined(envelope: SchemaNode, kind: SchemaNode, tags: list[str]) -> list[SchemaNode]:
    """In a flat format the fields of both are joined, and the kind's declaration of one wins.

    If either is closed, it takes the other's fields, and so the whole is closed.
    """
    own = set(declared_names(flatten([kind])))
    return [_beside(envelope, kind, tags, own), _beside(kind, envelope, tags, set())]


def _beside(
    schema: SchemaNode, other: SchemaNode, tags: list[str], overridden: set[str]
) -> SchemaNode:
    def change(node: SchemaNode) -> SchemaNode:
        free = dict.fromkeys(overridden.intersection(node.fields), ANYTHING)
        if node.schema.keys().isdisjoint(_CLOSING):
            if not free:
                return node
            return SchemaNode(node.origin, node.schema | {"properties": node.fields | free})
        others = reachable([other], keywords.ADDING)
        names = [*tags, *(name for each in others for name in each.fields)]
        widened = {"properties": dict.fromkeys(names, ANYTHING) | node.fields | free}
        if patterns := [p for each in others for p in each.schema.get("patternProperties", ())]:
            declared = node.schema.get("patternProperties", {})
            widened["patternProperties"] = dict.fromkeys(patterns, ANYTHING) | declared
        return SchemaNode(node.origin, node.schema | widened)

    return _at_top(schema, change)


def _opened(envelope: SchemaNode) -> SchemaNode:
    """An unknown kind of a flat format has fields that no closed envelope can list."""

    def change(node: SchemaNode) -> SchemaNode:
        if node.schema.keys().isdisjoint(_CLOSING):
            return node
        return SchemaNode(node.origin, node.without(*_CLOSING).schema)

    return _at_top(envelope, change)


def _at_top(schema: SchemaNode, change: Callable[[SchemaNode], SchemaNode]) -> SchemaNode:
    """Change the nodes that describe the top level of an event. Other uses of them stay."""

    @cache
    def visit(node: SchemaNode) -> SchemaNode:
        return change(changed(node, visit, keywords.ADDING))

    return _reference(schema) if visit(schema) is schema else visit(schema)


def _reference(node: SchemaNode) -> SchemaNode:
    return SchemaNode(node.origin, {"$ref": node})
