"""Finds the tag of a union, and narrows a schema to the branches that one tag leaves possible.

Given `{"oneOf": [A, B]}`, where A has `"type": {"const": "a"}` and B has `"b"`, `find_tag` returns
`("type",)` and `narrowed` with `"a"` returns `{"allOf": [A]}`. For an object whose type is `"a"`
that gives the same verdict, since only branches that must fail were taken out.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain, islice
from typing import Any, TypeAlias

from runwire.documents import keywords
from runwire.documents.nodes import (
    SchemaNode,
    allowed_values,
    at_path,
    changed,
    field_nodes,
    flatten,
    reachable,
)
from runwire.documents.origins import Origin
from runwire.pointers import FieldPath

Tags: TypeAlias = dict[str, Any]
"""Values of a tag, by `tag_name`."""

TAG_DEPTH = 3
"""How far below the top of an event its kind is looked for."""

_MOST_CANDIDATES = 2000
_CONJUNCTIONS = ("$ref", "allOf")
USUAL_NAMES = ("type", "kind", "event", "event_type", "eventType", "method", "op")


def tag_name(value: object) -> str | None:
    """Return the name that a value has as a tag, or None if it cannot be one."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return json.dumps(value) if isinstance(value, int) else None


def tags(node: SchemaNode, path: FieldPath, *, listed: bool = False) -> Tags | None:
    """Return the values that a tag can have, or None if the schema does not confine it to a list.

    With `listed`, a branch that takes any value, such as a catch-all, is passed over.
    """
    if (path, listed) not in node.memo:
        found = None
        for values in _tag_lists(node, path, listed):
            if values is not None:
                found = values if found is None else {n: found[n] for n in found if n in values}
        node.memo[path, listed] = found
    known: Tags | None = node.memo[path, listed]
    return known


def _tag_lists(node: SchemaNode, path: FieldPath, listed: bool) -> Iterator[Tags | None]:
    schema = node.schema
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
        if not path[1:] or (inner.types == {"object"} and requires(inner, path[1:])):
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


def find_tag(
    owner: SchemaNode, keyword: str, *, depth: int = 1, of_kinds: bool = False
) -> FieldPath | None:
    """Find the field, at most so many levels down, whose constants best tell the branches apart."""
    branches = object_branches(owner, keyword)
    if len(branches) == 1:
        for inner in unions_in(flatten(branches)):
            if path := find_tag(*inner, depth=depth, of_kinds=of_kinds):
                return path
    stated = owner.schema.get("discriminator")
    stated = stated.get("propertyName") if isinstance(stated, dict) else stated
    preferred = [stated, *(USUAL_NAMES if of_kinds else ())]
    for level in range(1, depth + 1):
        # A tag is in most branches, so the first few show every candidate.
        paths = (islice(_paths(branch, level), _MOST_CANDIDATES) for branch in branches[:3])
        candidates = dict.fromkeys(chain.from_iterable(paths))
        likely = (
            path
            for path in candidates
            if path[-1] in preferred
            or any(tags(branch, path, listed=True) for branch in (*branches[:3], branches[-1]))
        )
        merits = {path: _merit(branches, path, preferred) for path in likely}
        if usable := {path: merit for path, merit in merits.items() if merit}:
            return max(usable, key=usable.__getitem__)
    return None


def _paths(node: SchemaNode, level: int) -> Iterator[FieldPath]:
    """Yield the paths of one length that a schema declares, required fields first."""
    alike = reachable([node], (*_CONJUNCTIONS, *keywords.UNIONS))
    if level == 1:
        yield from ((name,) for each in alike for name in each.schema.get("required", ()))
    for each in alike:
        for name, member in each.fields.items():
            yield from (
                (name, *rest) for rest in (_paths(member, level - 1) if level > 1 else [()])
            )


def _merit(branches: list[SchemaNode], path: FieldPath, preferred: list[Any]) -> tuple[int, ...]:
    """Rate a field as a tag. Greater is better, and empty means that it is none."""
    found = [values for branch in branches if (values := tags(branch, path, listed=True))]
    groups = set(map(frozenset, found))
    names = frozenset().union(*groups)
    is_preferred = path[-1] in preferred
    is_partition = sum(map(len, groups)) == len(names)
    if len(found) == len(branches):
        is_tag = len(groups) > 1 if branches[1:] and not is_preferred else bool(groups)
        is_tag &= is_preferred or (is_partition and bool(branches[1:] or len(names) == 1))
    else:  # The others are catch-alls, or are told by what they lack.
        is_most = len(found) > len(branches) / 2 or (is_preferred and bool(found) and not path[1:])
        is_tag = is_most and is_partition and len(groups) >= min(2, len(found))
    if not is_tag:
        return ()
    is_text = all(isinstance(value, str) for values in found for value in values.values())
    is_stated = path == (preferred[0],)
    is_telling = len(groups) > 1
    is_required = all(requires(branch, path) for branch in branches[:3])
    rank = -preferred.index(path[-1]) if is_preferred else -len(preferred)
    return (is_stated, is_telling, len(found), is_text, rank, len(groups), -len(names), is_required)


def open_up(node: SchemaNode) -> None:
    """`x-extensible: true` adds a branch, for objects whose tag no other branch has."""
    for owner, keyword in unions_in([node]):
        path = find_tag(owner, keyword, depth=TAG_DEPTH)
        branches = object_branches(owner, keyword)
        if path is None or unknown_variant(owner, keyword) is not None:
            continue
        lists = [tags(branch, path, listed=True) for branch in branches]
        if None not in lists:  # Or there is a catch-all already.
            known = {name: value for found in lists for name, value in (found or {}).items()}
            other = unknown_branch(owner.origin, path, list(known.values()))
            owner.schema[keyword].append(other)


def unknown_branch(origin: Origin, path: FieldPath, known: list[Any]) -> SchemaNode:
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
        if path[1:] and path[0] in each.fields:
            member = narrowed(each.fields[path[0]], path[1:], tag, listed=listed)
            if member is not each.fields[path[0]]:
                fields = each.fields | {path[0]: member}
                return SchemaNode(each.origin, each.schema | {"properties": fields})
        return each

    return narrow(node)


def _holds_union(node: SchemaNode, path: FieldPath) -> bool:
    """Tell whether there is a union on the way from a schema to its tag."""
    if ("holds", path) not in node.memo:
        member = node.fields.get(path[0]) if path[1:] else None
        node.memo["holds", path] = (
            not node.schema.keys().isdisjoint(keywords.UNIONS)
            or any(_holds_union(conjunct, path) for conjunct in node.conjuncts)
            or bool(member and _holds_union(member, path[1:]))
        )
    return bool(node.memo["holds", path])


def narrowed_to_types(node: SchemaNode, types: set[str]) -> SchemaNode:
    """Leave out the branches that no value of these JSON types can fit."""

    def possible(owner: SchemaNode, keyword: str) -> list[SchemaNode]:
        return [branch for branch in owner.branches(keyword) if branch.types & types]

    @cache
    def narrow(each: SchemaNode) -> SchemaNode:
        return _filtered(each, possible, narrow)

    return narrow(node)


def _filtered(
    node: SchemaNode,
    possible: Callable[[SchemaNode, str], list[SchemaNode]],
    narrow: Callable[[SchemaNode], SchemaNode],
) -> SchemaNode:
    result = changed(node, narrow, _CONJUNCTIONS)
    for _, keyword in unions_in([node]):
        left = list(map(narrow, possible(node, keyword))) or [SchemaNode(node.origin, {"type": []})]
        if left[1:] and left == node.branches(keyword):
            continue
        schema = {k: v for k, v in result.schema.items() if k != keyword}
        schema |= {keyword: left} if left[1:] else {"allOf": result.branches("allOf") + left}
        result = SchemaNode(node.origin, schema)
    return result


def _branches_by_tag(
    owner: SchemaNode, keyword: str, path: FieldPath, listed: bool
) -> dict[str | None, list[SchemaNode]]:
    """Index the branches that an object may fit. Those that take any tag are under None."""
    if (keyword, path, listed) not in owner.memo:
        index: dict[str | None, list[SchemaNode]] = {None: []}
        for branch in owner.branches(keyword):
            if "object" in branch.types:
                values = tags(branch, path, listed=listed)
                for name in [None] if values is None else values:
                    index.setdefault(name, []).append(branch)
        owner.memo[keyword, path, listed] = index
    found: dict[str | None, list[SchemaNode]] = owner.memo[keyword, path, listed]
    return found


def ruled_out(branch: SchemaNode, path: FieldPath) -> set[tuple[type, Any]]:
    """Return the tags that a catch-all is `not` for, each with its type."""
    if ("not", path) not in branch.memo:
        branch.memo["not", path] = set()
        flat = flatten([branch])
        for depth in range(len(path) + 1):
            for node in flat:
                if "not" in node.schema and _asks_only_for_tag(node.child("not"), path[depth:]):
                    values = (tags(node.child("not"), path[depth:]) or {}).values()
                    branch.memo["not", path] |= {(type(value), value) for value in values}
            steps = path[depth : depth + 1]
            flat = flatten(p.fields[step] for p in flat for step in steps if step in p.fields)
    found: set[tuple[type, Any]] = branch.memo["not", path]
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
