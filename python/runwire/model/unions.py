"""Reads the values of a tag off unions as they are written, and narrows them to one value.

Given `{"oneOf": [A, B]}`, where A has `"type": {"const": "a"}` and B has `"b"`, `tags` returns both
values, and `narrowed` with `"a"` returns `{"allOf": [A]}`. For an object whose type is `"a"` that
gives the same verdict, since only branches that must fail were taken out.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, TypeAlias

from runwire.documents import keywords
from runwire.documents.nodes import (
    SchemaNode,
    allowed_types,
    allowed_values,
    at_path,
    changed,
    field_nodes,
    flatten,
    per_node,
    reachable,
)
from runwire.documents.origins import Origin
from runwire.pointers import FieldPath

Tags: TypeAlias = dict[str, Any]
"""Values of a tag, by `tag_name`."""


def tag_name(value: object) -> str | None:
    """Return the name that a value has as a tag, or None if it cannot be one."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return json.dumps(value) if isinstance(value, int) else None


@per_node
def tags(node: SchemaNode, path: FieldPath, *, listed: bool = False) -> Tags | None:
    """Return the values that a tag can have, or None if the schema does not confine it to a list.

    With `listed`, they are the values that it lists, whether or not others are valid: a catch-all
    is skipped, and the mapping of a `discriminator` counts.
    """
    found = None
    for values in _tag_lists(node, path, listed):
        if values is not None:
            found = values if found is None else {n: found[n] for n in found if n in values}
    return found


def only_tags(nodes: Sequence[SchemaNode]) -> frozenset[str]:
    """Return the values of a field as tags, if it can have no other."""
    lists = (found for node in nodes if (found := tags(node, ())) is not None)
    first = next(lists, None)
    if first and allowed_types(nodes) <= {"string", "integer", "boolean"}:
        return frozenset(first).intersection(*lists)
    return frozenset()


def mapped_tags(branch: SchemaNode, path: FieldPath) -> Tags | None:
    """Return the values that a `discriminator` maps to a branch."""
    mapped_path, values = branch.schema.get(keywords.MAPPED_TAG, (None, ()))
    return {value: value for value in values} if mapped_path == path else None


def _tag_lists(node: SchemaNode, path: FieldPath, listed: bool) -> Iterator[Tags | None]:
    schema = node.schema
    if listed and keywords.MAPPED_TAG in schema:
        yield mapped_tags(node, path)
    if path:
        if member := node.fields.get(path[0]):
            yield tags(member, path[1:], listed=listed)
    elif (values := allowed_values([node])) is not None:
        yield {name: value for value in values if (name := tag_name(value)) is not None}
    for conjunct in node.conjuncts:
        yield tags(conjunct, path, listed=listed)
    for keyword in keywords.UNIONS:
        if keyword in schema and (listed or not schema.get("x-extensible")):
            branches = [b for b in schema[keyword] if not path or "object" in b.types]
            each = [tags(branch, path, listed=listed) for branch in branches]
            if any(found is not None for found in each) and (listed or None not in each):
                yield {name: value for found in each for name, value in (found or {}).items()}


def requires(node: SchemaNode, path: FieldPath) -> bool:
    """Tell whether every object that fits a schema has the field at a path."""
    flat = flatten([node])
    if any(path[0] in each.schema.get("required", ()) for each in flat):
        inner = SchemaNode(node.origin, {"allOf": field_nodes(flat, path[0])})
        if len(path) == 1 or (inner.types == {"object"} and requires(inner, path[1:])):
            return True
    return any(
        all(requires(branch, path) for branch in object_branches(owner, keyword))
        for owner, keyword in unions_in(flat)
    )


def unions_in(flat: Iterable[SchemaNode]) -> list[tuple[SchemaNode, str]]:
    return [
        (node, keyword) for node in flat for keyword in keywords.UNIONS if keyword in node.schema
    ]


def written_branches(owner: SchemaNode, keyword: str) -> list[SchemaNode]:
    """Return the branches without the one that `x-extensible` adds."""
    return [b for b in owner.branches(keyword) if keywords.UNKNOWN_VARIANT not in b.schema]


def object_branches(owner: SchemaNode, keyword: str) -> list[SchemaNode]:
    """Return the branches that the user wrote and an object may fit."""
    return [branch for branch in written_branches(owner, keyword) if "object" in branch.types]


def unknown_variant(owner: SchemaNode, keyword: str) -> FieldPath | None:
    """Return the tag of an open union."""
    marks = (branch.schema.get(keywords.UNKNOWN_VARIANT) for branch in owner.branches(keyword))
    return next((tag for tag in marks if tag is not None), None)


def takes_any_tag(node: SchemaNode, path: FieldPath) -> bool:
    """Tell whether a branch declares the tag, and leaves it free. One that lacks it does not."""
    if tags(node, path) is not None:
        return False
    flat = flatten([node])
    branches = [branch for union in unions_in(flat) for branch in object_branches(*union)]
    if not branches:
        return any(path[0] in each.fields for each in flat) or not any(n.fields for n in flat)
    return not tags(node, path, listed=True) or any(takes_any_tag(b, path) for b in branches)


def unknown_branch(origin: Origin, path: FieldPath, known: list[Any]) -> SchemaNode:
    """Make a branch for the objects whose tag is none of those that are known."""
    is_text = all(isinstance(value, str) for value in known)
    other = {"type": "string" if is_text else ["integer", "string"]}
    others = {"not": SchemaNode(origin, {"enum": known})} if known else {}
    branch = at_path(path, SchemaNode(origin, {**other, **others}), required=True)
    # Its fields count as evaluated, so that `unevaluatedProperties` beside the union lets it by.
    branch.schema["additionalProperties"] = SchemaNode(origin, {})
    branch.schema[keywords.UNKNOWN_VARIANT] = path
    return branch


def narrowed(node: SchemaNode, path: FieldPath, tag: Any, *, listed: bool = False) -> SchemaNode:
    """Leave out the branches that an object with this tag cannot fit.

    With `listed`, catch-alls go too, so the result describes the variant but is no verdict.
    """

    typed = (type(tag), tag)

    def possible(owner: SchemaNode, keyword: str) -> list[SchemaNode]:
        by_tag = _branches_by_tag(owner, keyword, path, listed)
        has_no_catch_all = listed and len(by_tag) > 1  # A union without this tag is left whole.
        others = (
            [] if has_no_catch_all else [b for b in by_tag[None] if typed not in ruled_out(b, path)]
        )
        return by_tag.get(tag_name(tag), []) + others

    @cache
    def narrow(each: SchemaNode) -> SchemaNode:
        if not _holds_union(each, path):
            return each
        each = _filtered(each, possible, narrow)
        if len(path) > 1 and path[0] in each.fields:
            member = narrowed(each.fields[path[0]], path[1:], tag, listed=listed)
            if member is not each.fields[path[0]]:
                fields = each.fields | {path[0]: member}
                return SchemaNode(each.origin, each.schema | {"properties": fields})
        return each

    return narrow(node)


def keyed(node: SchemaNode, key: str, absent: Sequence[str]) -> SchemaNode:
    """Leave out the branches that are not for an object with one member and without others."""

    def possible(owner: SchemaNode, keyword: str) -> list[SchemaNode]:
        branches = object_branches(owner, keyword)
        left = [b for b in branches if not any(requires(b, (name,)) for name in absent)]
        return [branch for branch in left if _declares(branch, key)] or left

    @cache
    def narrow(each: SchemaNode) -> SchemaNode:
        return _filtered(each, possible, narrow)

    return narrow(node)


def _declares(node: SchemaNode, name: str) -> bool:
    parts = reachable([node], keywords.ADDING)
    return any(name in part.fields or name in part.schema.get("required", ()) for part in parts)


@per_node
def _holds_union(node: SchemaNode, path: FieldPath) -> bool:
    """Tell whether there is a union on the way from a schema to its tag."""
    if not node.schema.keys().isdisjoint(keywords.UNIONS):
        return True
    if any(_holds_union(conjunct, path) for conjunct in node.conjuncts):
        return True
    member = node.fields.get(path[0]) if len(path) > 1 else None
    return member is not None and _holds_union(member, path[1:])


def _filtered(
    node: SchemaNode,
    possible: Callable[[SchemaNode, str], list[SchemaNode]],
    narrow: Callable[[SchemaNode], SchemaNode],
) -> SchemaNode:
    result = changed(node, narrow, keywords.CONJOINING)
    for _, keyword in unions_in([node]):
        left = list(map(narrow, possible(node, keyword))) or [SchemaNode(node.origin, {"type": []})]
        if len(left) > 1 and left == node.branches(keyword):
            continue
        schema = {k: v for k, v in result.schema.items() if k != keyword}
        schema |= {keyword: left} if len(left) > 1 else {"allOf": result.branches("allOf") + left}
        result = SchemaNode(node.origin, schema)
    return result


@per_node
def _branches_by_tag(
    owner: SchemaNode, keyword: str, path: FieldPath, listed: bool
) -> dict[str | None, list[SchemaNode]]:
    """Index the branches that an object may fit. Those that take any tag are under None."""
    index: dict[str | None, list[SchemaNode]] = {None: []}
    for branch in owner.branches(keyword):
        if "object" in branch.types:
            values = tags(branch, path, listed=listed)
            for name in [None] if values is None else values:
                index.setdefault(name, []).append(branch)
    return index


@per_node
def ruled_out(branch: SchemaNode, path: FieldPath) -> set[tuple[type, Any]]:
    """Return the tags that a catch-all is `not` for, each with its type."""
    found: set[tuple[type, Any]] = set()
    flat = flatten([branch])
    for depth in range(len(path) + 1):
        for node in flat:
            if "not" in node.schema and _asks_only_for_tag(node.child("not"), path[depth:]):
                values = (tags(node.child("not"), path[depth:]) or {}).values()
                found |= {(type(value), value) for value in values}
        if depth < len(path):
            flat = flatten(node.fields[path[depth]] for node in flat if path[depth] in node.fields)
    return found


def _asks_only_for_tag(node: SchemaNode, path: FieldPath) -> bool:
    """Tell whether every value with one of a schema's tags fits that schema."""
    if node.asserting == {"anyOf"}:
        return all(_asks_only_for_tag(branch, path) for branch in node.branches("anyOf"))
    if not path:
        values = allowed_values([node]) or ()
        is_list = node.asserting - {"type"} in ({"enum"}, {"const"})
        return is_list and all(keywords.json_type(value) in node.types for value in values)
    return (
        node.asserting <= {"type", "properties", "required"}
        and "object" in node.types
        and {*node.fields, *node.schema.get("required", ())} == node.fields.keys() == {path[0]}
        and _asks_only_for_tag(node.fields[path[0]], path[1:])
    )
