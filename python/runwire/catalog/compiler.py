"""Turns nodes into shapes. What no shape can say stays on as a constraint, so none is refused.

The parts of a value are flattened through `$ref` and `allOf`. A lone union whose branches differ in
a tag becomes `Variants`, and one whose branches differ in JSON type an `Either`. Anything else gets
a shape for each type that it allows: `{"type": ["string", "null"], "minLength": 1}` is an `Either`
of two scalars, the first with the constraint `minLength`.

A schema that only refers to another becomes a `Ref` to a named type, which is compiled when it is
first looked up. So does one that is met inside itself, which ends a recursion.
"""

import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from runwire.catalog.shapes import Array, Either, Nothing, Record, Ref, Scalar, Shape, Variants
from runwire.documents import keywords
from runwire.documents.bundle import UniqueNames, definition_name
from runwire.documents.keywords import JsonSchema
from runwire.documents.nodes import (
    ALL_TYPES,
    SchemaNode,
    allowed_types,
    allowed_values,
    declared_names,
    field_nodes,
    flatten,
    item_nodes,
    listed_values,
    reachable,
    referent,
    required_names,
    rest_nodes,
)
from runwire.documents.origins import Origin
from runwire.model import unions

_MAX_INLINE_DEPTH = 24
"""Deeper shapes become named types, so that no walk of a shape runs out of stack."""
_MAX_INLINE_SIZE = 100
"""So do larger ones that are used again, since a walk would meet them once for each use."""
_MAX_MERGES = 50_000
"""Merging recursive types can have exponentially many results. Past this, they stay constraints."""
_INLINE = keywords.APPLYING - {"$ref"}
_DECLARING = ("properties", "patternProperties", "items", "prefixItems", "$ref")
_ADDING_INLINE = keywords.ADDING - {"$ref"}


class Compiler(Mapping[str, Shape]):
    """As a mapping, it holds the named types that its shapes refer to."""

    def __init__(self, source: str | None = None) -> None:
        """Definitions in the file `source` are named without it."""
        self._source = source
        self._unique = UniqueNames()
        self._names: dict[tuple[SchemaNode, ...], str] = {}
        self._named: dict[str, tuple[SchemaNode, ...]] = {}
        self._shapes: dict[tuple[SchemaNode, ...], Shape] = {}
        self._in_progress: set[tuple[SchemaNode, ...]] = set()
        self._sizes: dict[tuple[SchemaNode, ...], int] = {}
        self._size = self._merges = 0
        self._lock = threading.RLock()

    def __getitem__(self, name: str) -> Shape:
        return self._shapes.get(self._named[name]) or self.compile(self._named[name])

    def __iter__(self) -> Iterator[str]:
        done = 0
        while names := list(self._named)[done:]:  # A type can name further ones.
            done += len([self[name] for name in names])
        return iter(list(self._named))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def compile(self, given: Sequence[SchemaNode]) -> Shape:
        """Return the shape of a value that fits all of these nodes."""
        with self._lock:
            return self._shape(given)

    def record(self, given: Sequence[SchemaNode]) -> Record:
        """Return the shape of an object that fits these nodes. A union stays a constraint."""
        with self._lock:
            flat = flatten(given)
            record = self._record(flat, self._constraints(flat, "object"))
            return replace(record, **_notes(given))

    def declare(self, *given: SchemaNode) -> str:
        """Make a named type, whether or not anything refers to it."""
        if given not in self._names:
            origin = given[0].origin
            name = definition_name(origin, with_file=origin.file != self._source)
            self._names[given] = name = self._unique.claim(name)
            self._named[name] = given
        return self._names[given]

    def _shape(self, given: Sequence[SchemaNode]) -> Shape:
        key = tuple(dict.fromkeys(given))
        if key in self._shapes:
            if self._sizes[key] > _MAX_INLINE_SIZE and self._in_progress:
                return Ref(target=self.declare(*key), **_notes(key))
            self._size += self._sizes[key]
            return self._shapes[key]
        size_before = self._size
        asserting = [node for node in key if node.asserting]
        if len(asserting) == 1 and (target := referent(asserting[0])):
            shape: Shape = Ref(origin=target.origin, target=self.declare(target))
        elif key in self._in_progress or len(self._in_progress) > _MAX_INLINE_DEPTH:
            return Ref(target=self.declare(*key), **_notes(key))
        elif key[1:] and self._merges > _MAX_MERGES:
            origin = key[0].origin
            shape = Shape(origin=origin, constraints={"allOf": list(key)}, hidden_structure=origin)
        else:
            self._merges += bool(key[1:])
            self._in_progress.add(key)
            try:
                flat = flatten(key)
                shape = self._union(flat) or self._by_type(flat)
            finally:
                self._in_progress.remove(key)
        self._size += 1
        self._sizes[key] = self._size - size_before
        self._shapes[key] = replace(shape, **_notes(key))
        return self._shapes[key]

    def _union(self, flat: list[SchemaNode]) -> Shape | None:
        """Compile a `oneOf` or `anyOf` whose branches differ in JSON type or in a tag."""
        found = unions.unions_in(flat)
        if len(found) != 1:
            return None
        owner, keyword = found[0]
        shared = [node.without(keyword) if node is owner else node for node in flat]
        shared_types = allowed_types(shared)
        only_types = all(node.asserting <= {"type"} for node in shared)

        objects: list[list[SchemaNode]] = []
        others: list[list[SchemaNode]] = []
        taken: set[str] = set()
        branches = unions.written_branches(owner, keyword)
        # A value that is no object would match all of these branches, which `oneOf` forbids.
        all_untyped = (
            keyword == "oneOf" and branches[1:] and all(b.types == ALL_TYPES for b in branches)
        )
        for branch in branches:
            whole = [branch] if only_types and branch.types <= shared_types else [branch, *shared]
            types = branch.types & shared_types
            if types == {"object"} or (all_untyped and "object" in types):
                objects.append(whole)
            elif types & taken:
                return None
            else:
                others.append(whole)
                taken |= types
        if objects and "object" in taken:
            return None

        open_tag = unions.unknown_variant(owner, keyword)
        variants = None
        if objects[1:] or (objects and open_tag):
            variants = self._variants(objects, owner.origin, open_tag)
            if variants is None:
                return None
        options: list[Shape] = [variants] if variants else [self._shape(whole) for whole in objects]
        options += map(self._shape, others)
        return options[0] if len(options) == 1 else Either(origin=owner.origin, options=(*options,))

    def _variants(
        self, objects: list[list[SchemaNode]], origin: Origin, open_tag: tuple[str, ...] | None
    ) -> Variants | None:
        constants = [_constants(flatten(whole)) for whole in objects]
        for tag in constants[0]:
            values = [each[tag] for each in constants if tag in each]
            if len(set(values)) == len(objects) and open_tag in (None, (tag,)):
                fields = {tag: Scalar(origin=origin, type="string")}
                fallback = Record(
                    origin=origin, fields=fields, required=(tag,), rest=Shape(origin=origin)
                )
                return Variants(
                    origin=origin,
                    tag=tag,
                    variants=dict(zip(values, map(self._shape, objects), strict=True)),
                    fallback=fallback if open_tag else None,
                )
        return None

    def _by_type(self, flat: list[SchemaNode]) -> Shape:
        types = allowed_types(flat)
        if types == ALL_TYPES and not any("type" in node.schema for node in flat):
            return self._untyped(flat)
        if "number" in types:
            types.discard("integer")
        options = [self._typed(flat, name) for name in keywords.TYPES if name in types]
        if len(options) > 1:
            return Either(origin=flat[0].origin, options=tuple(options))
        return options[0] if options else Nothing(origin=flat[0].origin)

    def _untyped(self, flat: list[SchemaNode]) -> Shape:
        used = {keyword for node in flat for keyword in node.asserting}
        common = self._constraints(flat, "any")
        if used.intersection(keywords.OBJECT_SHAPING):
            return replace(self._record(flat, common), implied=True)
        if "items" in used:
            return replace(self._typed(flat, "array"), implied=True, **common)
        if "x-extensible-enum" in used:
            return replace(self._typed(flat, "string"), implied=True, **common)
        return Shape(**common)

    def _typed(self, flat: list[SchemaNode], name: str) -> Shape:
        common = self._constraints(flat, name)
        if name == "object":
            return self._record(flat, common)
        if name == "array":
            items = item_nodes(flat)
            anything = None if items else Shape(origin=flat[0].origin.child("items"))
            return Array(items=anything or self._shape(items), **common)
        values, is_closed = listed_values(flat, name)
        if not values or name == "null":
            return Scalar(type=name, **common)
        distinct = tuple(dict.fromkeys(values))
        return Scalar(type=name, values=distinct, extensible=not is_closed, **common)

    def _record(self, flat: list[SchemaNode], common: dict[str, Any]) -> Record:
        fields = {n: self._shape(field_nodes(flat, n)) for n in declared_names(flat)}
        limits = rest_nodes(flat)
        is_free = common["hidden_structure"] or not any(
            "properties" in node.schema for node in flat
        )
        for node in flat:
            if limit := node.schema.get("unevaluatedProperties"):
                if not limits and not common["hidden_structure"] and _sees_every_field(node, flat):
                    limits = [limit]
                else:
                    is_free = True
                    common["constraints"].setdefault("unevaluatedProperties", limit)
        rest = self._shape(limits) if limits else None
        if rest is None and is_free:
            rest = Shape(origin=flat[0].origin.child("additionalProperties"))
        return Record(fields=fields, required=tuple(required_names(flat)), rest=rest, **common)

    def _constraints(self, flat: list[SchemaNode], name: str) -> dict[str, Any]:
        groups: list[SchemaNode] = []
        hidden_structure = None
        for node in flat:
            if node.schema.keys().isdisjoint(keywords.CONSTRAINTS[name]):
                continue
            kept = {k: node.schema[k] for k in keywords.CONSTRAINTS[name] if k in node.schema}
            if name in ("object", "array", "any"):
                alone = {k: SchemaNode(node.origin, {k: value}) for k, value in kept.items()}
                structural = (k for k, each in alone.items() if _adds_structure(each))
                hidden_structure = hidden_structure or next(
                    map(node.origin.child, structural), None
                )
            groups.append(SchemaNode(node.origin, _with_context(kept, node)))
        for inner in reachable(groups, _INLINE):
            if "$ref" in inner.schema:
                self.declare(inner.child("$ref"))
        constraints = dict(groups[0].schema) if groups else {}
        if groups[1:]:
            constraints["allOf"] = groups[1:]
        return {
            "origin": flat[0].origin,
            "constraints": constraints,
            "hidden_structure": hidden_structure,
        }


def _notes(given: Sequence[SchemaNode]) -> dict[str, Any]:
    first = given[0]
    examples = first.schema.get("examples")
    return {
        "origin": first.origin,
        "nodes": tuple(given),
        "description": next(filter(None, (p.schema.get("description") for p in given)), ""),
        "name": first.schema.get("x-name"),
        "examples": tuple(examples) if isinstance(examples, list) else (),
    }


def _constants(flat: Sequence[SchemaNode]) -> dict[str, str]:
    """Return the required members that can hold only one string."""
    found = {}
    for name in (name for node in flat for name in node.schema.get("required", ())):
        values = allowed_values(flatten(field_nodes(flat, name)))
        if values and len(values) == 1 and isinstance(values[0], str):
            found[name] = values[0]
    return found


def _adds_structure(node: SchemaNode) -> bool:
    """Tell whether a schema declares members or items, rather than only ruling values out."""
    inside = reachable([node], _ADDING_INLINE)
    return any(keyword in each.schema for each in inside for keyword in _DECLARING)


def _sees_every_field(owner: SchemaNode, flat: list[SchemaNode]) -> bool:
    """`unevaluatedProperties` knows the fields of the schemas inside its own, and no others."""
    inside = {node.origin for node in reachable([owner.whole], keywords.IN_PLACE)}
    return all(node.origin in inside for node in flat if node.fields)


def _with_context(kept: JsonSchema, node: SchemaNode) -> JsonSchema:
    """Add the siblings whose meaning depends on a kept keyword."""
    schema = node.schema
    if "prefixItems" in kept and "items" in schema:
        kept["items"] = schema["items"]
    if "patternProperties" in kept and "additionalProperties" in schema:
        kept["properties"] = dict.fromkeys(node.fields, SchemaNode(node.origin, {}))
        kept["additionalProperties"] = schema["additionalProperties"]
    return kept
