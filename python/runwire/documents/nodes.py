"""Nodes: the user's schemas, keyword for keyword, with each reference leading to its schema."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeAlias, TypeVar

from runwire.documents import keywords
from runwire.documents.keywords import JsonSchema, json_type
from runwire.documents.origins import Origin
from runwire.pointers import FieldPath

ALL_TYPES = frozenset(keywords.TYPES)
NOWHERE = Origin("")

P = ParamSpec("P")
T = TypeVar("T")


class SchemaNode:
    """One schema in the keywords of 2020-12. Its subschemas, and its `$ref`, are nodes too."""

    __slots__ = ("_own", "_results", "_types", "origin", "schema", "whole")

    def __init__(self, origin: Origin, schema: JsonSchema) -> None:
        self.origin = origin
        self.schema = schema
        self.whole = self
        """The node that this one was cut from."""
        self._results: dict[object, Any] = {}
        self._own: SchemaNode | None = None
        self._types: frozenset[str] | None = None

    def __repr__(self) -> str:
        return f"<SchemaNode {self.origin}>"

    def without(self, *dropped: str) -> "SchemaNode":
        rest = SchemaNode(self.origin, {k: v for k, v in self.schema.items() if k not in dropped})
        rest.whole = self.whole
        return rest

    def rewrite(self, schema: JsonSchema) -> None:
        """Put other keywords in place, while a catalog is loaded. They must allow the same."""
        self.schema, self._own, self._results = schema, None, {}

    def child(self, keyword: str) -> "SchemaNode":
        node: SchemaNode = self.schema[keyword]
        return node

    def branches(self, keyword: str) -> list["SchemaNode"]:
        nodes: list[SchemaNode] = self.schema.get(keyword, [])
        return nodes

    @property
    def fields(self) -> dict[str, "SchemaNode"]:
        nodes: dict[str, SchemaNode] = self.schema.get("properties", {})
        return nodes

    @property
    def conjuncts(self) -> list["SchemaNode"]:
        """The schemas that `$ref` and `allOf` bring in."""
        others: list[SchemaNode] = self.schema.get("allOf", [])
        return [self.schema["$ref"], *others] if "$ref" in self.schema else others

    @property
    def own(self) -> "SchemaNode":
        """This node without its conjuncts."""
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

    def children(self, among: Iterable[str] = keywords.APPLYING) -> Iterator["SchemaNode"]:
        return (node for path, node in keywords.subschemas(self.schema) if path[0] in among)


Nodes: TypeAlias = tuple[SchemaNode, ...]
"""The schemas that all apply to one value. With none, it can be anything."""

ANYTHING = SchemaNode(NOWHERE, {})
NOTHING: Nodes = (SchemaNode(NOWHERE, {"type": []}),)


def per_node(
    function: Callable[Concatenate[SchemaNode, P], T],
) -> Callable[Concatenate[SchemaNode, P], T]:
    """Cache a function's results in its first argument, so that they go when the catalog does."""

    @wraps(function)
    def cached(node: SchemaNode, /, *args: P.args, **named: P.kwargs) -> T:
        key = (function, *args, *named.items()) if args or named else function
        if key not in node._results:
            node._results[key] = function(node, *args, **named)
        result: T = node._results[key]
        return result

    return cached


@per_node
def without(node: SchemaNode, *dropped: str) -> SchemaNode:
    """Give the same node each time, so that a recursive type comes round to what was seen."""
    return node.without(*dropped)


def as_node(nodes: Sequence[SchemaNode]) -> SchemaNode:
    return SchemaNode(nodes[0].origin, {"allOf": list(nodes)}) if nodes else ANYTHING


def note(nodes: Sequence[SchemaNode], keyword: str) -> SchemaNode | None:
    """Return the nearest schema with an annotation, through references but not into unions."""
    return next((node for node in flatten(nodes) if keyword in node.schema), None)


def description_of(nodes: Sequence[SchemaNode]) -> str:
    texts = (node.schema.get("description") for node in flatten(nodes))
    return next((text for text in texts if text and isinstance(text, str)), "")


def examples_of(node: SchemaNode) -> tuple[Any, ...]:
    examples = node.schema.get("examples")
    return tuple(examples) if isinstance(examples, list) else ()


def is_deprecated(nodes: Sequence[SchemaNode]) -> bool:
    found = note(nodes, "deprecated")
    return bool(found and found.schema["deprecated"] is True)


def flatten(nodes: Iterable[SchemaNode]) -> list[SchemaNode]:
    """Replace each `$ref` and `allOf` by the nodes that it brings in."""
    flat: dict[SchemaNode, None] = {}
    pending = list(nodes)
    for node in pending:
        if "$ref" not in node.schema and "allOf" not in node.schema:
            flat[node] = None
        elif node.own not in flat:
            flat[node.own] = None
            pending += node.conjuncts
    return list(flat)


def reachable(
    roots: Iterable[SchemaNode], among: Iterable[str] = keywords.APPLYING
) -> list[SchemaNode]:
    """Return some nodes and all those that these keywords lead to, nearest first."""
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for node in found:
        for child in node.children(among):
            if child not in seen:
                seen.add(child)
                found.append(child)
    return found


def referent(node: SchemaNode) -> SchemaNode | None:
    """Return the schema that a node only refers to, perhaps through an `allOf` of one."""
    asserting = node.asserting
    if asserting == {"$ref"}:
        return node.child("$ref")
    if asserting == {"allOf"}:
        inner = [each for each in node.branches("allOf") if each.asserting]
        return referent(inner[0]) if len(inner) == 1 else None
    return None


def allowed_types(nodes: Iterable[SchemaNode]) -> set[str]:
    nodes = list(nodes)
    types = set(ALL_TYPES.intersection(*(node.types for node in nodes)))
    values = allowed_values(nodes)
    return types if values is None else types.intersection(map(json_type, values))


def allowed_values(flat: Sequence[SchemaNode]) -> list[Any] | None:
    """Return the values that every `enum` and `const` allows, or None if there are none."""
    lists: list[list[Any]] = []
    for node in flat:
        if "enum" in node.schema:
            lists.append(node.schema["enum"])
        if "const" in node.schema:
            lists.append([node.schema["const"]])
    if len(lists) < 2:
        return lists[0] if lists else None
    typed = [[(json_type(value), value) for value in values] for values in lists]
    return [pair[1] for pair in typed[0] if all(pair in other for other in typed[1:])]


def listed_values(flat: Sequence[SchemaNode], type: str) -> tuple[list[Any], bool]:
    """Return the values of a JSON type that are listed, and whether no others are valid."""
    closed = allowed_values(flat)
    known = [value for node in flat for value in node.schema.get("x-extensible-enum", ())]
    fitting = (type, "integer") if type == "number" else (type,)
    return [value for value in closed or known if json_type(value) in fitting], closed is not None


def declared_names(flat: Sequence[SchemaNode]) -> dict[str, None]:
    """Return the fields in order. Those that come by reference go first, as a base class's do."""
    return dict.fromkeys(name for node in reversed(flat) for name in node.fields)


def required_names(flat: Sequence[SchemaNode]) -> dict[str, None]:
    return dict.fromkeys(n for node in reversed(flat) for n in node.schema.get("required", ()))


def field_nodes(flat: Sequence[SchemaNode], name: str) -> list[SchemaNode]:
    """Return the nodes that apply to one member of an object, patterns apart."""
    declared, others = [], []
    for node in flat:
        if name in node.schema.get("properties", ()):
            declared.append(node.schema["properties"][name])
        elif "additionalProperties" in node.schema:
            others.append(node)
    return declared + rest_nodes(others) if others else declared


def rest_nodes(flat: Sequence[SchemaNode]) -> list[SchemaNode]:
    """Return the nodes that apply to the members which no node names, patterns apart."""
    return [
        node.child("additionalProperties")
        for node in flat
        if "additionalProperties" in node.schema and "patternProperties" not in node.schema
    ]


def item_nodes(flat: Sequence[SchemaNode]) -> list[SchemaNode]:
    """Return the nodes that apply to every item of an array."""
    return [p.child("items") for p in flat if "items" in p.schema and "prefixItems" not in p.schema]


def at_path(path: FieldPath, node: SchemaNode, *, required: bool) -> SchemaNode:
    """Return a schema that applies a node to the field at a path."""
    for name in reversed(path):
        demands = {"type": "object", "required": [name]} if required else {}
        node = SchemaNode(node.origin, {**demands, "properties": {name: node}, keywords.WAY: True})
    return node


def changed(
    node: SchemaNode, change: Callable[[SchemaNode], SchemaNode], among: Iterable[str]
) -> SchemaNode:
    """Return a node with its subschemas under some keywords changed, or itself if none is."""
    new = {
        keyword: keywords.map_subschemas(keyword, node.schema[keyword], change)
        for keyword in among
        if keyword in node.schema
    }
    is_same = all(value == node.schema[keyword] for keyword, value in new.items())
    return node if is_same else SchemaNode(node.origin, node.schema | new)
