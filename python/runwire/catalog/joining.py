"""Makes the schema of an event from a folder's envelope and kinds, mostly as `$ref`s to them.

It is a `oneOf` with a branch for each kind: the tag pinned by `const`, the envelope, and the kind's
own schema, at the payload's field if there is one. A last branch takes any other tag. A split kind,
such as `system/init`, is a branch of a second such union inside the branch for `system`.

It differs from a plain `allOf` of envelope and kind in three ways: see `_payload`, `_joined` and
`_opened`.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from runwire.catalog.catalog import Version, kind_tags
from runwire.documents import keywords, parts
from runwire.documents.parts import Part
from runwire.model import unions
from runwire.pointers import FieldPath

_CLOSING = ("additionalProperties", "unevaluatedProperties")


def event_part(
    envelope: Part,
    kinds: Mapping[str, Part],
    *,
    kind: FieldPath,
    payload: FieldPath | None,
    splits: Mapping[str, FieldPath],
    keys: Mapping[str, str],
    conventions: bool,
) -> Part:
    def pinned(path: FieldPath, value: str, schema: dict[str, Any]) -> Part:
        pin = parts.at_path(path, Part(envelope.origin, {"const": value}), required=True)
        return Part(envelope.origin, pin.schema | schema)

    def union(path: FieldPath, branches: dict[str, Part]) -> dict[str, Any]:
        """An unknown kind is drift: it has a branch, which demands only the envelope."""
        unknown = unions.unknown_branch(envelope.origin, path, list(branches))
        unknown.schema["allOf"] = [_reference(envelope) if payload else _opened(envelope)]
        return {"type": "object", "oneOf": [*branches.values(), unknown]}

    branches: dict[str, Part] = {}
    keyed: list[Part] = []
    of_split: dict[str, dict[str, Part]] = {head: {} for head in splits}
    for name, body in kinds.items():
        if payload is None:
            both = _joined(envelope, body, [tag[0] for tag in kind_tags(kind, splits, name)])
        else:
            both = [_reference(envelope), *_payload(payload, body, conventions)]
        if name in keys:
            keyed.append(_told_by_key(envelope, both, kind, [*keys.values()], keys[name]))
            continue
        *head, (path, value) = kind_tags(kind, splits, name).items()
        siblings = of_split[head[0][1]] if head else branches
        notes = {k: body.schema[k] for k in ["description"] if k in body.schema}
        siblings[value] = pinned(path, value, {**notes, "allOf": both})
    for value, field in splits.items():
        branches[value] = pinned(kind, value, union(field, of_split[value]))
    events = union(kind, branches)
    return Part(envelope.origin, events | {"oneOf": [*events["oneOf"], *keyed]})


def _told_by_key(
    envelope: Part, both: list[Part], kind: FieldPath, keys: list[str], key: str
) -> Part:
    """An event without a tag is of the first kind whose key it has."""
    earlier = [kind[0], *keys[: keys.index(key)]]
    absent = dict.fromkeys(earlier, Part(envelope.origin, {"type": []}))
    return Part(envelope.origin, {"required": [key], "properties": absent, "allOf": both})


def with_version(schema: Part, version: Version | None) -> Part:
    if version is None:
        return schema
    supported = Part(schema.origin, {"pattern": version.pattern})
    demand = parts.at_path((version.field,), supported, required=False)
    return Part(schema.origin, {"allOf": [_reference(schema), demand]})


def _payload(path: FieldPath, body: Part, conventions: bool) -> list[Part]:
    """With `conventions`, a payload gives notes only, so the verdict leaves it out."""
    return [] if conventions else [parts.at_path(path, _reference(body), required=False)]


def _joined(envelope: Part, kind: Part, tags: list[str]) -> list[Part]:
    """In a flat format the fields of both are joined, and the kind's declaration of one wins.

    If either is closed, it takes the other's fields, and so the whole is closed.
    """
    own = set(parts.declared_names(parts.flatten([kind])))
    return [_beside(envelope, kind, tags, own), _beside(kind, envelope, tags, set())]


def _beside(schema: Part, other: Part, tags: list[str], overridden: set[str]) -> Part:
    anything = Part(schema.origin, {})

    def change(part: Part) -> Part:
        free = dict.fromkeys(overridden.intersection(part.fields), anything)
        if part.schema.keys().isdisjoint(_CLOSING):
            if not free:
                return part
            return Part(part.origin, part.schema | {"properties": part.fields | free})
        others = parts.reachable([other], keywords.ADDING)
        names = [*tags, *(name for each in others for name in each.fields)]
        widened = {"properties": dict.fromkeys(names, anything) | part.fields | free}
        if patterns := [p for each in others for p in each.schema.get("patternProperties", ())]:
            declared = part.schema.get("patternProperties", {})
            widened["patternProperties"] = dict.fromkeys(patterns, anything) | declared
        return Part(part.origin, part.schema | widened)

    return _at_top(schema, change)


def _opened(envelope: Part) -> Part:
    """An unknown kind of a flat format has fields that no closed envelope can list."""

    def change(part: Part) -> Part:
        if part.schema.keys().isdisjoint(_CLOSING):
            return part
        return Part(part.origin, part.without(*_CLOSING).schema)

    return _at_top(envelope, change)


def _at_top(schema: Part, change: Callable[[Part], Part]) -> Part:
    """Change the parts that describe the top level of an event. Other uses of them stay."""

    @cache
    def visit(part: Part) -> Part:
        return change(parts.changed(part, visit, keywords.ADDING))

    return _reference(schema) if visit(schema) is schema else visit(schema)


def _reference(part: Part) -> Part:
    return Part(part.origin, {"$ref": part})
