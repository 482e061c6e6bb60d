"""Turns JSON Schema into shapes. What no shape can say stays on as a constraint."""

import copy
import re
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from runwire import pointers
from runwire.catalog import keywords, parts
from runwire.catalog.files import Files
from runwire.catalog.parts import Part
from runwire.catalog.shapes import (
    Array,
    Either,
    Nothing,
    Origin,
    Record,
    Ref,
    Scalar,
    Schema,
    Shape,
    Variants,
    json_type,
)


class Compiler:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._names: dict[tuple[Origin, ...], str] = {}
        self._pending: dict[str, Sequence[Part]] = {}
        self._shapes: dict[tuple[Origin, ...], Shape] = {}
        self._in_progress: set[tuple[Origin, ...]] = set()
        self._sound: set[Origin] = set()

    def compile(self, file: str) -> Shape:
        return self._shape([self._root(file)])

    def declare(self, file: str) -> str:
        """Make a file a named type, whether or not anything refers to it."""
        return self._name([self._root(file)])

    def types(self) -> dict[str, Shape]:
        """Compile every type that has been named, and those that they name in turn."""
        compiled = {}
        while self._pending:
            name = next(iter(self._pending))
            compiled[name] = self._shape(self._pending.pop(name))
        return compiled

    def _root(self, file: str) -> Part:
        return Part.of(Origin(file), self._files.schema(Origin(file)))

    def _name(self, given: Sequence[Part]) -> str:
        key = tuple(part.origin for part in given)
        if key not in self._names:
            file, pointer = key[0]
            words = [file.rpartition("/")[2].removesuffix(".json"), *pointers.split(pointer)[-1:]]
            name = re.sub(r"[^A-Za-z0-9_.-]", "_", ".".join(words))
            while name in self._names.values():
                name += "_"
            self._names[key] = name
            self._pending[name] = given
        return self._names[key]

    def _shape(self, given: Sequence[Part]) -> Shape:
        key = tuple(part.origin for part in given)
        if key in self._shapes:
            return self._shapes[key]
        for part in given:
            parts.refuse_cycles(self._files, part, self._sound)
        first = given[0]
        notes: dict[str, Any] = {
            "origin": first.origin,
            "description": next(filter(None, (p.schema.get("description") for p in given)), ""),
            "name": first.schema.get("x-name"),
            "examples": tuple(first.schema.get("examples", ())),
        }
        asserting = [part for part in given if part.asserting]
        if len(asserting) == 1 and asserting[0].asserting == {"$ref"}:
            return Ref(target=self._name([parts.referent(self._files, asserting[0])]), **notes)
        if key in self._in_progress:  # Merging a recursive type into itself would never end.
            return Ref(target=self._name(given), **notes)
        self._in_progress.add(key)
        flat = parts.flatten(self._files, given)
        shape = self._union(flat) or self._by_type(flat)
        self._in_progress.remove(key)
        self._shapes[key] = replace(shape, **notes)
        return self._shapes[key]

    def _union(self, flat: list[Part]) -> Shape | None:
        """Compile a `oneOf` or `anyOf` whose branches differ in JSON type or in a tag."""
        found = [(part, k) for part in flat for k in ("oneOf", "anyOf") if k in part.schema]
        if len(found) != 1:
            return None
        owner, keyword = found[0]
        shared = [part.without(keyword) for part in flat]
        shared_types = parts.allowed_types(self._files, shared)
        only_types = all(part.asserting <= {"type"} for part in shared)

        objects: list[list[Part]] = []
        others: list[list[Part]] = []
        taken: set[str] = set()
        branches = owner.branches(keyword)
        typed = [
            parts.allowed_types(self._files, parts.flatten(self._files, [b])) for b in branches
        ]
        # A value that is no object would match all of these branches, which `oneOf` forbids.
        all_untyped = (
            keyword == "oneOf" and typed[1:] and all(len(t) == len(keywords.TYPES) for t in typed)
        )
        for branch, types in zip(branches, typed, strict=True):
            whole = [branch] if only_types and types <= shared_types else [branch, *shared]
            types &= shared_types
            if types == {"object"} or all_untyped:
                objects.append(whole)
            elif types & taken:
                return None
            else:
                others.append(whole)
                taken |= types
        if objects and "object" in taken:
            return None

        extensible = owner.schema.get("x-extensible", False)
        variants = self._variants(objects, owner.origin, extensible) if objects else None
        if variants is None and len(objects) > 1:
            return None
        options: list[Shape] = [variants] if variants else [self._shape(whole) for whole in objects]
        options += map(self._shape, others)
        return options[0] if len(options) == 1 else Either(origin=owner.origin, options=(*options,))

    def _tags(self, whole: list[Part]) -> dict[str, str]:
        return parts.constants(self._files, parts.flatten(self._files, whole))

    def _variants(
        self, objects: list[list[Part]], origin: Origin, extensible: bool
    ) -> Variants | None:
        if len(objects) == 1 and not extensible:
            return None
        tags = [self._tags(whole) for whole in objects]
        for tag in tags[0]:
            values = [constants[tag] for constants in tags if tag in constants]
            if len(set(values)) == len(objects):
                fields = {tag: Scalar(origin=origin, type="string")}
                fallback = Record(
                    origin=origin, fields=fields, required=(tag,), rest=Shape(origin=origin)
                )
                return Variants(
                    origin=origin,
                    tag=tag,
                    variants=dict(zip(values, map(self._shape, objects), strict=True)),
                    fallback=fallback if extensible else None,
                )
        return None

    def _by_type(self, flat: list[Part]) -> Shape:
        types = parts.allowed_types(self._files, flat)
        if len(types) == len(keywords.TYPES) and not any("type" in part.schema for part in flat):
            return self._untyped(flat)
        if "number" in types:
            types.discard("integer")
        options = [self._typed(flat, name) for name in keywords.TYPES if name in types]
        if len(options) > 1:
            return Either(origin=flat[0].origin, options=tuple(options))
        return options[0] if options else Nothing(origin=flat[0].origin)

    def _untyped(self, flat: list[Part]) -> Shape:
        used = {keyword for part in flat for keyword in part.asserting}
        common = self._constraints(flat, "any")
        if used.intersection(keywords.OBJECT_SHAPING):
            return replace(self._typed(flat, "object"), implied=True, **common)
        if "items" in used:
            return replace(self._typed(flat, "array"), implied=True, **common)
        if "x-extensible-enum" in used:
            return replace(self._typed(flat, "string"), implied=True, **common)
        return Shape(origin=flat[0].origin, **common)

    def _typed(self, flat: list[Part], name: str) -> Shape:
        origin = flat[0].origin
        common = {"origin": origin, **self._constraints(flat, name)}
        if name == "object":
            return self._record(flat, common)
        if name == "array":
            items = [part.child("items") for part in flat if "items" in part.schema]
            anything = Shape(origin=origin.child("items"))
            if not items or any("prefixItems" in part.schema for part in flat):
                return Array(items=anything, **common)
            return Array(items=self._shape(items), **common)
        closed = parts.allowed_values(flat)
        known = [value for part in flat for value in part.schema.get("x-extensible-enum", ())]
        fitting = (name, "integer") if name == "number" else (name,)
        values = tuple(dict.fromkeys(v for v in closed or known if json_type(v) in fitting))
        if not values or name == "null":
            return Scalar(type=name, **common)
        return Scalar(type=name, values=values, extensible=closed is None, **common)

    def _record(self, flat: list[Part], common: dict[str, Any]) -> Record:
        # Fields that come in by reference go first, as those of a base class would.
        declared = [name for part in reversed(flat) for name in part.schema.get("properties", ())]
        required = [name for part in reversed(flat) for name in part.schema.get("required", ())]
        fields = {
            name: self._shape(parts.field_parts(flat, name)) for name in dict.fromkeys(declared)
        }
        limits = [
            part.child(keyword)
            for part in flat
            for keyword in ("additionalProperties", "unevaluatedProperties")
            if keyword in part.schema and "patternProperties" not in part.schema
            if keyword == "additionalProperties" or not common["unbindable"]
        ]
        rest = self._shape(limits) if limits else None
        is_free = common["unbindable"] or not any("properties" in part.schema for part in flat)
        if rest is None and is_free:
            rest = Shape(origin=flat[0].origin.child("additionalProperties"))
        return Record(fields=fields, required=tuple(dict.fromkeys(required)), rest=rest, **common)

    def _constraints(self, flat: list[Part], name: str) -> dict[str, Any]:
        groups: list[Schema] = []
        uses: list[str] = []
        unbindable = None
        for part in flat:
            kept = {k: part.schema[k] for k in keywords.CONSTRAINTS[name] if k in part.schema}
            if not kept:
                continue
            if name in ("object", "array", "any"):
                structural = (k for k, value in kept.items() if keywords.adds_structure({k: value}))
                unbindable = unbindable or next(map(part.origin.child, structural), None)
            groups.append(self._relinked(Part(part.origin, _with_context(kept, part)), uses))
        if any("unevaluatedProperties" in part.schema for part in flat) and unbindable:
            owner = next(part for part in flat if "unevaluatedProperties" in part.schema)
            limit = {"unevaluatedProperties": owner.schema["unevaluatedProperties"]}
            groups[0] |= self._relinked(Part(owner.origin, limit), uses)
        constraints = {**groups[0], "allOf": groups[1:]} if len(groups) > 1 else dict(*groups)
        return {"constraints": constraints, "uses": tuple(uses), "unbindable": unbindable}

    def _relinked(self, part: Part, uses: list[str]) -> Schema:
        """Copy a schema, with each `$ref` pointing into the `$defs` of a bundle."""
        parts.refuse_cycles(self._files, part, self._sound)
        schema = {k: copy.copy(v) for k, v in part.schema.items() if k in keywords.ASSERTING}
        if "$ref" in schema:
            uses.append(self._name([parts.referent(self._files, part)]))
            schema["$ref"] = f"#/$defs/{uses[-1]}"
        for path, child in keywords.subschemas(part.schema):
            if isinstance(child, dict):
                parent = schema[path[0]] if len(path) == 2 else schema
                parent[path[-1]] = self._relinked(part.child(*path), uses)
        return schema


def _with_context(kept: Schema, part: Part) -> Schema:
    """Add the siblings whose meaning depends on a kept keyword."""
    schema = part.schema
    if "prefixItems" in kept and "items" in schema:
        kept["items"] = schema["items"]
    if "patternProperties" in kept and "additionalProperties" in schema:
        kept["properties"] = dict.fromkeys(schema.get("properties", ()), True)
        kept["additionalProperties"] = schema["additionalProperties"]
    return kept
