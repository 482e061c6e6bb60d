"""Finds the tag of a union: the field whose constants tell its objects apart.

    A  {"jsonrpc": "2.0", "method": "open"}           "method" is the tag. "jsonrpc" is constant
    B  {"jsonrpc": "2.0", "method": "close" | "drop"}  too, but all have the same value
    C  {"jsonrpc": "2.0", "method": any string}

`find` rates each field that the branches declare, unless a manifest or a `discriminator` names one.
A `Tag` then lists the cases by value: A for "open", B for "close" and "drop", and C as a catch-all.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from runwire.documents import keywords
from runwire.documents.keywords import json_type
from runwire.documents.nodes import SchemaNode, allowed_types, flatten, note, reachable
from runwire.lazy import cached_property
from runwire.model import unions
from runwire.model.cases import Case
from runwire.model.unions import Tags
from runwire.pointers import FieldPath

KIND_DEPTH = 3
"""How far below the top of an event its kind is looked for."""
USUAL_NAMES = ("type", "kind", "event", "event_type", "eventType", "method", "op")

_MOST_CANDIDATES = 2000
_BRANCHES_TO_SAMPLE = 3
"""A tag is in most branches, so the first few show every candidate."""


class _Merit(NamedTuple):
    """How good a tag a field is. Each member counts for more than all after it."""

    is_stated: bool
    tells_apart: bool
    branches_with_it: int
    is_text: bool
    usualness: int
    groups: int
    fewness_of_values: int
    is_required: bool


def find(
    branches: Sequence[SchemaNode], stated: str | None, *, depth: int = 1, of_kinds: bool = False
) -> FieldPath | None:
    """Find the field, at most so many levels down, whose constants best tell branches apart.

    `stated` is the name in a `discriminator`. With `of_kinds`, the usual names are preferred.
    """
    preferred = [stated, *USUAL_NAMES] if of_kinds else [stated]
    sample = branches[:_BRANCHES_TO_SAMPLE]
    for level in range(1, depth + 1):
        paths = (islice(_paths(branch, level), _MOST_CANDIDATES) for branch in sample)
        merits = {}
        for path in dict.fromkeys(chain.from_iterable(paths)):
            is_likely = path[-1] in preferred or any(
                unions.tags(branch, path, listed=True) for branch in (*sample, branches[-1])
            )
            if is_likely and (merit := _merit(branches, path, preferred)):
                merits[path] = merit
        if merits:
            return max(merits, key=merits.__getitem__)
    return None


def find_in_union(
    owner: SchemaNode, keyword: str, *, depth: int = 1, of_kinds: bool = False
) -> FieldPath | None:
    """Find the tag of a union as it is written."""
    branches = unions.object_branches(owner, keyword)
    if len(branches) == 1:
        for inner in unions.unions_in(flatten(branches)):
            if path := find_in_union(*inner, depth=depth, of_kinds=of_kinds):
                return path
    return _mapped_path(branches) or find(
        branches, stated_name(owner), depth=depth, of_kinds=of_kinds
    )


def find_kind(root: SchemaNode) -> FieldPath | None:
    """Find the field that holds an event's kind."""
    found = unions.unions_in(flatten([root]))
    for owner, keyword in found:
        path = unions.unknown_variant(owner, keyword) or find_in_union(
            owner, keyword, depth=KIND_DEPTH, of_kinds=True
        )
        if path and unions.tags(root, path, listed=True):
            return path
    # A lone object has a tag if a field of a usual name is constant.
    paths = [] if found else [(name,) for name in USUAL_NAMES]
    return next((path for path in paths if len(unions.tags(root, path) or ()) == 1), None)


def find_among(objects: Sequence[Case]) -> FieldPath | None:
    """Find the tag of some cases of one schema."""
    if len(objects) < 2:
        return None
    for case in objects:
        if case.open_tag and _is_of_union_around(case, objects):
            return case.open_tag
    if path := _mapped_path([branch for case in objects for branch in case.trail]):
        return path
    holder = note(objects[0].via[0].nodes, "discriminator")
    found = find([case.type_node for case in objects], stated_name(holder) if holder else None)
    return found or next((case.open_tag for case in objects if case.open_tag), None)


def stated_name(node: SchemaNode) -> str | None:
    """Return the field that a `discriminator` names, in OpenAPI's form or in Swagger's."""
    stated = node.schema.get("discriminator")
    name = stated.get("propertyName") if isinstance(stated, dict) else stated
    return name if isinstance(name, str) else None


def common_parent(owner: SchemaNode, keyword: str) -> SchemaNode | None:
    """Return a schema with a `discriminator` that all the objects of a union take in."""
    flats = [flatten([branch]) for branch in unions.object_branches(owner, keyword)]
    if len(flats) < 2:
        return None
    # By place, as `readOnly` can make two nodes of one schema.
    shared = set.intersection(*({node.origin for node in flat} for flat in flats))
    return next((node for node in flats[0] if node.origin in shared and stated_name(node)), None)


def _mapped_path(branches: Sequence[SchemaNode]) -> FieldPath | None:
    marks = (branch.schema.get(keywords.MAPPED_TAG) for branch in branches)
    return next((mark[0] for mark in marks if mark), None)


def _is_of_union_around(case: Case, objects: Sequence[Case]) -> bool:
    """Tell whether all the objects are of the union that a case's last turn is in."""
    owners = [turn.owner for turn in case.turns[-1:]]
    return all(any(turn.owner in owners for turn in each.turns) for each in objects)


def _paths(node: SchemaNode, level: int) -> Iterator[FieldPath]:
    """Yield the paths of one length that a schema declares, required fields first."""
    alike = reachable([node], ("$ref", "allOf", *keywords.UNIONS))
    if level == 1:
        yield from ((name,) for each in alike for name in each.schema.get("required", ()))
    for each in alike:
        for name, member in each.fields.items():
            if level == 1:
                yield (name,)
            else:
                yield from ((name, *rest) for rest in _paths(member, level - 1))


def _merit(
    branches: Sequence[SchemaNode], path: FieldPath, preferred: list[str | None]
) -> _Merit | None:
    found = [values for branch in branches if (values := unions.tags(branch, path, listed=True))]
    groups = set(map(frozenset, found))
    if not _is_tag(len(branches), found, groups, path, is_preferred=path[-1] in preferred):
        return None
    return _Merit(
        is_stated=path == (preferred[0],),
        tells_apart=len(groups) > 1,
        branches_with_it=len(found),
        is_text=all(isinstance(value, str) for values in found for value in values.values()),
        usualness=-preferred.index(path[-1]) if path[-1] in preferred else -len(preferred),
        groups=len(groups),
        fewness_of_values=-len(frozenset().union(*groups)),
        is_required=all(unions.requires(b, path) for b in branches[:_BRANCHES_TO_SAMPLE]),
    )


def _is_tag(
    count: int,
    found: list[Tags],
    groups: set[frozenset[str]],
    path: FieldPath,
    *,
    is_preferred: bool,
) -> bool:
    """`found` has the values of those among `count` branches that list any."""
    names = frozenset().union(*groups)
    if not names:
        return False
    if count == 1:  # There is nothing to tell apart, and "2.0" is a version.
        return is_preferred or (len(names) == 1 and any(map(str.isalpha, min(names))))
    if len(found) > 1 and len(names) == 1:  # A constant that they share, such as a version.
        return False
    is_partition = sum(map(len, groups)) == len(names)
    if len(found) == count:
        return is_preferred or (is_partition and len(groups) > 1)
    # The others are catch-alls, or are told by what they lack.
    is_most = len(found) > count / 2 or (is_preferred and len(path) == 1)
    return is_most and is_partition and len(groups) >= min(2, len(found))


def confined(case: Case, path: FieldPath | None) -> Tags:
    """Return the only values that a tag can have in a case. With none, it is not confined."""
    return (unions.tags(case.type_node, path) if path else None) or {}


def mapped(case: Case, path: FieldPath | None) -> Tags:
    """Return the values that a `discriminator` maps to a case. Others may be valid too."""
    found = (unions.mapped_tags(branch, path) for branch in reversed(case.trail) if path)
    return next(filter(None, found), {})


def catch_all(objects: Sequence[Case], path: FieldPath) -> Case | None:
    """Return the object that has a tag, but none of those that the others list."""
    known = {(type(tag), tag) for case in objects for tag in confined(case, path).values()}
    for case in reversed(objects):
        is_free = not confined(case, path) and unions.requires(case.type_node, path)
        if is_free and known <= unions.ruled_out(case.type_node, path):
            return case
    return None


class Tag:
    """The objects of a schema, sorted by the value of the field that tells them apart."""

    def __init__(
        self, path: FieldPath, objects: Sequence[Case], later: Sequence[FieldPath] = ()
    ) -> None:
        self.path, self.objects = path, objects
        self.values: Tags = {}
        """Those that are listed, by name."""
        self.listed: dict[str, list[Case]] = {}
        """By name, the cases that a value stands for."""
        self.unknown: Case | None = None
        """In an open union, the case of any other value."""
        self._others: dict[str, list[Case]] = {}
        self._free: list[Case] = []
        self._rivals: dict[tuple[type, Any], list[Case]] = {}
        self._later = later
        self._inner: dict[str, Tag | None] = {}
        for case in objects:
            self._add(case)

    def _add(self, case: Case) -> None:
        only = confined(case, self.path)
        own = mapped(case, self.path) or only
        for name, value in own.items():
            self.values.setdefault(name, value)
            self.listed.setdefault(name, []).append(case)
        for name in only.keys() - own.keys():
            self._others.setdefault(name, []).append(case)
        if not only:
            self._free.append(case)
        if case.open_tag == self.path and not only:
            self.unknown = case

    def rivals(self, value: Any) -> list[Case]:
        """Return the cases that do not list a value, but that an object with it may fit."""
        name = unions.tag_name(value)
        if name is None:  # No list is known for such a value as null.
            return [case for case in self.objects if self._may_have(case, value)]
        if (key := (type(value), value)) in self._rivals:
            return self._rivals[key]
        own = self.listed.get(name, ())
        free = (case for case in self._free if case not in own and self._may_have(case, value))
        found = [*self._others.get(name, ()), *free]
        if own:  # Other values come from streams, and have no end.
            self._rivals[key] = found
        return found

    @cached_property
    def catch_alls(self) -> list[Case]:
        """The cases that the user wrote, and that do not confine the tag to a list."""
        free = (case for case in self._free if case is not self.unknown)
        return [case for case in free if allowed_types(case.member(self.path[0]))]

    @cached_property
    def untagged(self) -> list[Case]:
        """The cases that an object without the tag may fit."""
        return [case for case in self.objects if not unions.requires(case.type_node, self.path)]

    def inner(self, name: str) -> "Tag | None":
        """Return what tells apart the cases that share a value, if something does."""
        if name not in self._inner:
            objects = self.listed[name]
            found = tag_of(objects, self._later)
            tells_more = found and (
                found.unknown or any(len(each) < len(objects) for each in found.listed.values())
            )
            self._inner[name] = found if found and tells_more and found.path != self.path else None
        return self._inner[name]

    def _may_have(self, case: Case, value: Any) -> bool:
        if len(self.path) == 1 and json_type(value) not in allowed_types(case.member(self.path[0])):
            return False
        if isinstance(value, dict | list):
            return True
        return (type(value), value) not in unions.ruled_out(case.type_node, self.path)


def tag_of(objects: Sequence[Case], known: Sequence[FieldPath] = ()) -> Tag | None:
    """Sort objects by the first of the known tags that they have, or else by the best one."""
    for index, path in enumerate(known):
        is_open = any(case.open_tag == path for case in objects)
        if is_open or (
            len(objects) > 1 and any(confined(c, path) or mapped(c, path) for c in objects)
        ):
            return Tag(path, objects, known[index + 1 :])
    found = find_among(objects)
    return Tag(found, objects) if found else None
