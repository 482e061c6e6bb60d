"""Parts: the user's schemas, keyword for keyword, with each reference leading to its schema."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from runwire.documents import keywords
from runwire.documents.keywords import Schema, json_type
from runwire.documents.origins import Origin
from runwire.pointers import FieldPath

ALL_TYPES = frozenset(keywords.TYPES)


class Part:
    """One schema in the keywords of 2020-12. Its subschemas, and its `$ref`, are parts too."""

    __slots__ = ("_own", "_types", "memo", "origin", "schema", "whole")

    def __init__(self, origin: Origin, schema: Schema) -> None:
        self.origin = origin
        self.schema = schema
        self.whole = self
        """The part that this one was cut from."""
        self.memo: dict[Any, Any] = {}
        """What other modules have worked out from it, each under keys of its own."""
        self._own: Part | None = None
        self._types: frozenset[str] | None = None

    def __repr__(self) -> str:
        return f"<Part {self.origin}>"

    def without(self, *dropped: str) -> "Part":
        rest = Part(self.origin, {k: v for k, v in self.schema.items() if k not in dropped})
        rest.whole = self.whole
        return rest

    def child(self, keyword: str) -> "Part":
        part: Part = self.schema[keyword]
        return part

    def branches(self, keyword: str) -> list["Part"]:
        parts: list[Part] = self.schema.get(keyword, [])
        return parts

    @property
    def fields(self) -> dict[str, "Part"]:
        parts: dict[str, Part] = self.schema.get("properties", {})
        return parts

    @property
    def conjuncts(self) -> list["Part"]:
        """The schemas that `$ref` and `allOf` bring in."""
        others: list[Part] = self.schema.get("allOf", [])
        return [self.schema["$ref"], *others] if "$ref" in self.schema else others

    @property
    def own(self) -> "Part":
        """This part without its conjuncts."""
        if "$ref" not in self.schema and "allOf" not in self.schema:
            return self
        self._own = self._own or self.without("$ref", "allOf")
        return self._own

    @property
    def asserting(self) -> set[str]:
        return self.schema.keys() & keywords.ASSERTING

    @property
    def types(self) -> frozenset[str]:
        """The JSON types that are not plainly ruled out. `number` comes with `integer`."""
        if self._types is None:
            declared = self.schema.get("type", keywords.TYPES)
            types = frozenset([declared] if isinstance(declared, str) else declared)
            types |= {"integer"} if "number" in types else set()
            if "not" in self.schema and not self.schema["not"].asserting:
                types = frozenset()
            for conjunct in self.conjuncts:
                types &= conjunct.types
            for keyword in keywords.UNIONS:
                if keyword in self.schema:
                    types &= {name for branch in self.schema[keyword] for name in branch.types}
            values = allowed_values([self])
            self._types = types if values is None else types.intersection(map(json_type, values))
        return self._types

    def children(self, among: Iterable[str] = keywords.APPLYING) -> Iterator["Part"]:
        return (part for path, part in keywords.subschemas(self.schema) if path[0] in among)


def flatten(parts: Iterable[Part]) -> list[Part]:
    """Replace each `$ref` and `allOf` by the parts that it brings in."""
    flat: dict[Part, None] = {}
    pending = list(parts)
    for part in pending:
        if "$ref" not in part.schema and "allOf" not in part.schema:
            flat[part] = None
        elif part.own not in flat:
            flat[part.own] = None
            pending += part.conjuncts
    return list(flat)


def reachable(roots: Iterable[Part], among: Iterable[str] = keywords.APPLYING) -> list[Part]:
    """Return some parts and all those that these keywords lead to, nearest first."""
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for part in found:
        for child in part.children(among):
            if child not in seen:
                seen.add(child)
                found.append(child)
    return found


def referent(part: Part) -> Part | None:
    """Return the schema that a part only refers to, perhaps through an `allOf` of one."""
    asserting = part.asserting
    if asserting == {"$ref"}:
        return part.child("$ref")
    if asserting == {"allOf"}:
        inner = [each for each in part.branches("allOf") if each.asserting]
        return referent(inner[0]) if len(inner) == 1 else None
    return None


def allowed_types(parts: Iterable[Part]) -> set[str]:
    parts = list(parts)
    types = set(ALL_TYPES.intersection(*(part.types for part in parts)))
    values = allowed_values(parts)
    return types if values is None else types.intersection(map(json_type, values))


def allowed_values(flat: Sequence[Part]) -> list[Any] | None:
    """Return the values that every `enum` and `const` allows, or None if there are none."""
    lists: list[list[Any]] = []
    for part in flat:
        if "enum" in part.schema:
            lists.append(part.schema["enum"])
        if "const" in part.schema:
            lists.append([part.schema["const"]])
    if len(lists) < 2:
        return lists[0] if lists else None
    typed = [[(json_type(value), value) for value in values] for values in lists]
    return [pair[1] for pair in typed[0] if all(pair in other for other in typed[1:])]


def listed_values(flat: Sequence[Part], type: str) -> tuple[list[Any], bool]:
    """Return the values of a JSON type that are listed, and whether no others are valid."""
    closed = allowed_values(flat)
    known = [value for part in flat for value in part.schema.get("x-extensible-enum", ())]
    fitting = (type, "integer") if type == "number" else (type,)
    return [value for value in closed or known if json_type(value) in fitting], closed is not None


def declared_names(flat: Sequence[Part]) -> dict[str, None]:
    """Return the fields in order. Those that come by reference go first, as a base class's do."""
    return dict.fromkeys(name for part in reversed(flat) for name in part.fields)


def required_names(flat: Sequence[Part]) -> dict[str, None]:
    return dict.fromkeys(n for part in reversed(flat) for n in part.schema.get("required", ()))


def field_parts(flat: Sequence[Part], name: str) -> list[Part]:
    """Return the parts that apply to one member of an object, patterns apart."""
    declared, others = [], []
    for part in flat:
        if name in part.schema.get("properties", ()):
            declared.append(part.schema["properties"][name])
        elif "additionalProperties" in part.schema:
            others.append(part)
    return declared + rest_parts(others) if others else declared


def rest_parts(flat: Sequence[Part]) -> list[Part]:
    """Return the parts that apply to the members which no part names, patterns apart."""
    return [
        part.child("additionalProperties")
        for part in flat
        if "additionalProperties" in part.schema and "patternProperties" not in part.schema
    ]


def item_parts(flat: Sequence[Part]) -> list[Part]:
    """Return the parts that apply to every item of an array."""
    return [p.child("items") for p in flat if "items" in p.schema and "prefixItems" not in p.schema]


def at_path(path: FieldPath, part: Part, *, required: bool) -> Part:
    """Return a schema that applies a part to the field at a path."""
    for name in reversed(path):
        demands = {"type": "object", "required": [name]} if required else {}
        part = Part(part.origin, {**demands, "properties": {name: part}})
    return part


def changed(part: Part, change: Callable[[Part], Part], among: Iterable[str]) -> Part:
    """Return a part with its subschemas under some keywords changed, or itself if none is."""
    new = {
        keyword: keywords.map_subschemas(keyword, part.schema[keyword], change)
        for keyword in among
        if keyword in part.schema
    }
    is_same = all(value == part.schema[keyword] for keyword, value in new.items())
    return part if is_same else Part(part.origin, part.schema | new)
