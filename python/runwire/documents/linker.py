"""Turns documents into nodes: follows each reference, and respells what older drafts say.

Nothing is interpreted here. A keyword that a schema's draft knows is copied, and any other is left
out, so the verdict on a node is the standard's on the document. Only what can be reached is linked.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

from runwire.documents import drafts, keywords
from runwire.documents.keywords import JsonSchema
from runwire.documents.nodes import SchemaNode
from runwire.documents.one_way import OneWayFields
from runwire.documents.origins import Origin
from runwire.documents.resolver import RECURSIVE_ANCHOR, Documents, Resource
from runwire.documents.validators import strict_pattern
from runwire.model import unions

MAX_NODES = 1_000_000

Scope: TypeAlias = frozenset[tuple[str, Origin]]
"""The outermost dynamic anchor of each name on the way here. A schema is a node for each scope."""

_OUR_KEYWORDS: dict[str, tuple[str, Callable[[Any], object]]] = {
    "x-extensible": ("true or false", lambda value: isinstance(value, bool)),
    "x-name": ("a name", lambda value: isinstance(value, str) and value),
    "x-extensible-enum": (
        "a list of strings or integers",
        lambda value: isinstance(value, list) and all(type(v) in (str, int) for v in value),
    ),
}


class Linker:
    def __init__(self, documents: Documents) -> None:
        self.documents = documents
        self.ignored: dict[Origin, str] = {}
        """Keywords of other drafts in schemas that do not state theirs, each with a message."""
        self._nodes: dict[tuple[Origin, Scope], SchemaNode] = {}
        self._pending: list[tuple[SchemaNode, Any, Resource, Scope]] = []
        self._sound: set[SchemaNode] = set()
        self._one_way = OneWayFields()

    @property
    def origins(self) -> set[Origin]:
        """The places of all the schemas that have been linked."""
        return {origin for origin, _ in self._nodes}

    def link_file(self, file: str) -> SchemaNode:
        return self.link(self.documents.open(file))

    def link(self, origin: Origin) -> SchemaNode:
        root = self._enter(origin, frozenset())
        linked = []
        while self._pending:
            node, schema, resource, scope = self._pending.pop()
            node.schema = self._keywords(node.origin, schema, resource, scope)
            linked.append(node)
        for node in linked:
            self._refuse_cycles(node, [])
        for node in linked:
            for each in (node, *node.branches("anyOf")):  # `nullable` moves a schema down.
                if each.schema.get("x-extensible"):
                    unions.open_up(each)
        return self._one_way.relaxed(root)

    def _enter(self, origin: Origin, scope: Scope) -> SchemaNode:
        self.documents.check(origin)
        schema, resource = self.documents.schema(origin), self.documents.resource(origin)
        return self._node(origin, schema, resource, scope)

    def _node(self, origin: Origin, schema: Any, resource: Resource, scope: Scope) -> SchemaNode:
        if resource.dynamic_anchors:
            scope = frozenset((resource.dynamic_anchors | dict(scope)).items())
        if (origin, scope) not in self._nodes:
            if len(self._nodes) >= MAX_NODES:
                self.documents.files.fail(origin, f"there are over {MAX_NODES:,} schemas")
            self._nodes[origin, scope] = node = SchemaNode(origin, {})
            self._pending.append((node, schema, resource, scope))
            if drafts.is_one_way(schema, resource.draft):
                self._one_way.marked.add(node)
        return self._nodes[origin, scope]

    def _keywords(
        self, origin: Origin, written: Any, resource: Resource, scope: Scope
    ) -> JsonSchema:
        if isinstance(written, bool):
            return {} if written else {"type": []}
        if not resource.is_draft_stated:
            self.ignored |= ignored_keywords(origin, written, resource)
        known = resource.draft.keywords
        is_only_ref = "$ref" in written and resource.draft.ignores_ref_siblings
        schema = dict(written)
        for keyword in () if is_only_ref else written.keys() & known & keywords.APPLYING - {"$ref"}:
            inside = partial(self._inside, resource, scope)
            schema[keyword] = _linked(origin.child(keyword), keyword, written[keyword], inside)
        schema = drafts.respelt(schema, resource.draft)

        if "$ref" in schema:
            schema["$ref"] = self._enter(self._target(origin, "$ref", schema), scope)
        for keyword in schema.keys() & {"$dynamicRef", "$recursiveRef"}:
            target = self._dynamic_target(origin, keyword, schema, scope)
            reference = SchemaNode(origin, {"$ref": self._enter(target, scope)})
            schema["allOf"] = [*schema.get("allOf", ()), reference]
        self._check_patterns(origin, schema)
        self._check_our_keywords(origin, schema)
        return _or_null(origin, schema) if schema.pop("nullable", None) is True else schema

    def _inside(self, resource: Resource, scope: Scope, origin: Origin, schema: Any) -> SchemaNode:
        if origin in self.documents.resources:
            return self._enter(origin, scope)
        return self._node(origin, schema, resource, scope)

    def _target(self, origin: Origin, keyword: str, schema: JsonSchema) -> Origin:
        if not isinstance(schema[keyword], str):
            self.documents.files.fail(origin.child(keyword), "must be a string")
        return self.documents.target(origin.child(keyword), schema[keyword])

    def _dynamic_target(
        self, origin: Origin, keyword: str, schema: JsonSchema, scope: Scope
    ) -> Origin:
        """A reference that lands on a dynamic anchor goes on to the outermost of that name."""
        target = self._target(origin, keyword, schema)
        name = RECURSIVE_ANCHOR if keyword == "$recursiveRef" else schema[keyword].partition("#")[2]
        if self.documents.resource(target).dynamic_anchors.get(name) == target:
            return dict(scope).get(name, target)
        return target

    def _check_patterns(self, origin: Origin, schema: JsonSchema) -> None:
        def checked(pattern: str, *tokens: str) -> str:
            try:
                return strict_pattern(pattern)
            except ValueError:
                self.documents.files.fail(origin.child(*tokens), "is not a regular expression")

        if "pattern" in schema:
            schema["pattern"] = checked(schema["pattern"], "pattern")
        if "patternProperties" in schema:
            schema["patternProperties"] = {
                checked(pattern, "patternProperties", pattern): node
                for pattern, node in schema["patternProperties"].items()
            }

    def _check_our_keywords(self, origin: Origin, schema: JsonSchema) -> None:
        """In a schema that was not written for runwire, these names may mean something else."""
        for keyword in schema.keys() & _OUR_KEYWORDS.keys():
            expected, is_right = _OUR_KEYWORDS[keyword]
            if not is_right(schema[keyword]):
                if self.documents.files.source is None:
                    self.documents.files.fail(origin.child(keyword), f"must be {expected}")
                del schema[keyword]

    def _refuse_cycles(self, node: SchemaNode, trail: list[SchemaNode]) -> None:
        """Refuse a schema that comes back to itself without moving into a member or an item."""
        if node in self._sound:
            return
        if node in trail:
            cycle = " -> ".join(str(each.origin) for each in (*trail[trail.index(node) :], node))
            self.documents.files.fail(trail[-1].origin.child("$ref"), f"reference cycle: {cycle}")
        for child in node.children(keywords.IN_PLACE):
            self._refuse_cycles(child, [*trail, node])
        self._sound.add(node)


def ignored_keywords(origin: Origin, schema: JsonSchema, resource: Resource) -> dict[Origin, str]:
    """Return a message for each keyword of a schema that its draft does not know."""
    own = resource.draft.name
    why = "" if resource.is_draft_stated else ', which a schema without "$schema" is read as'
    ignored = f"is ignored in {own}{why}"
    return {
        origin.child(keyword): f'"{keyword}" is a keyword of {other.name}, and {ignored}'
        for keyword, other in drafts.foreign_keywords(schema, resource.draft)
    }


def _or_null(origin: Origin, schema: JsonSchema) -> JsonSchema:
    """Let `nullable` work beside a reference or a union: OpenAPI 3.0 has no other way to say it."""
    if schema.keys().isdisjoint(("$ref", "allOf", *keywords.UNIONS)):
        return schema
    notes: JsonSchema = {k: schema[k] for k in ("description", "x-name", "examples") if k in schema}
    null = SchemaNode(origin.child("nullable"), {"type": "null"})
    return {**notes, "anyOf": [SchemaNode(origin, schema), null]}


def _linked(
    origin: Origin, keyword: str, value: Any, link: Callable[[Origin, Any], SchemaNode]
) -> Any:
    """Replace each schema in the value of a keyword by its node."""
    if isinstance(value, list):
        return [link(origin.child(index), item) for index, item in enumerate(value)]
    if keyword in keywords.BY_NAME:
        return {
            name: item if isinstance(item, list) else link(origin.child(name), item)
            for name, item in value.items()
        }
    return link(origin, value)
