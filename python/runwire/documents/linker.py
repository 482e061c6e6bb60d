"""Turns documents into nodes: follows each reference, and rewrites older drafts as 2020-12.

Draft 7's `{"items": [{"$ref": "#/definitions/n"}]}` gives a node `{"prefixItems": [a]}`, where `a`
is a node `{"$ref": n}` and `n` is the node of that definition. A node is made empty and filled
later, from a list of pending ones, so references may go round and chains may be long.

A keyword that a schema's draft knows is copied, and any other is left out, so the verdict on a node
is the standard's on the document. Only what can be reached is linked.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from runwire.documents import drafts, keywords
from runwire.documents.drafts import Draft
from runwire.documents.keywords import JsonSchema
from runwire.documents.nodes import SchemaNode
from runwire.documents.one_way import OneWayFields
from runwire.documents.origins import Origin
from runwire.documents.resolver import RECURSIVE_ANCHOR, Documents, Resource
from runwire.documents.validators import strict_pattern

MAX_NODES = 1_000_000


class LinkScope(NamedTuple):
    """What the way to a schema adds to its meaning. A schema is a node for each scope."""

    anchors: frozenset[tuple[str, Origin]] = frozenset()
    """The outermost dynamic anchor of each name."""
    payload_draft: Draft | None = None
    """In AsyncAPI, the draft that a schema has unless it states its own."""


_OUR_KEYWORDS: dict[str, tuple[str, Callable[[Any], object]]] = {
    "x-extensible": ("true or false", lambda value: isinstance(value, bool)),
    "x-name": ("a name", lambda value: isinstance(value, str) and value),
    "x-extensible-enum": (
        "a list of strings or integers",
        lambda value: isinstance(value, list) and all(type(v) in (str, int) for v in value),
    ),
}


class Linker:
    """Makes the nodes of one catalog. Those that several roots reach are made once."""

    def __init__(self, documents: Documents) -> None:
        self.documents = documents
        self.ignored: dict[Origin, str] = {}
        """Keywords of other drafts in schemas that do not state theirs, each with a message."""
        self._nodes: dict[tuple[Origin, LinkScope], SchemaNode] = {}
        self._pending: list[tuple[SchemaNode, Any, Resource, LinkScope]] = []
        self._sound: set[SchemaNode] = set()
        self._one_way = OneWayFields()

    @property
    def origins(self) -> set[Origin]:
        """The places of all the schemas that have been linked."""
        return {origin for origin, _ in self._nodes}

    @property
    def nodes(self) -> list[SchemaNode]:
        """All that have been linked, and the copies in which fewer fields are required."""
        return [*self._nodes.values(), *self._one_way.copies]

    def link_file(self, file: str) -> SchemaNode:
        return self.link(self.documents.open(file))

    def link(self, origin: Origin) -> SchemaNode:
        root = self._enter(origin, LinkScope())
        linked = []
        while self._pending:
            node, schema, resource, scope = self._pending.pop()
            node.schema = self._keywords(node.origin, schema, resource, scope)
            linked.append(node)
        for node in linked:
            self._refuse_cycles(node, [])
        return self._one_way.relaxed(root)

    def _enter(self, origin: Origin, scope: LinkScope) -> SchemaNode:
        """Return the node of a schema that a reference leads to, or that starts a resource."""
        if self.documents.resource(origin).is_in_asyncapi:
            origin = self.documents.schema_in_asyncapi(origin)
        self.documents.check(origin, scope.payload_draft)
        schema, resource = self.documents.schema(origin), self.documents.resource(origin)
        if resource.is_in_asyncapi or scope.payload_draft:
            draft = resource.dialect_under(scope.payload_draft).draft
            # AsyncAPI's dialect only adds to draft 7, so payloads of both can share their nodes.
            draft = drafts.ASYNCAPI if draft is drafts.DRAFT_7 else draft
            scope = scope._replace(payload_draft=draft)
        return self._node(origin, schema, resource, scope)

    def _node(
        self, origin: Origin, schema: Any, resource: Resource, scope: LinkScope
    ) -> SchemaNode:
        if resource.dynamic_anchors:
            outermost = resource.dynamic_anchors | dict(scope.anchors)
            scope = scope._replace(anchors=frozenset(outermost.items()))
        if (origin, scope) not in self._nodes:
            if len(self._nodes) >= MAX_NODES:
                self.documents.files.fail(origin, f"there are over {MAX_NODES:,} schemas")
            self._nodes[origin, scope] = node = SchemaNode(origin, {})
            self._pending.append((node, schema, resource, scope))
            if drafts.is_one_way(schema, resource.dialect_under(scope.payload_draft).draft):
                self._one_way.marked.add(node)
        return self._nodes[origin, scope]

    def _keywords(
        self, origin: Origin, written: Any, resource: Resource, scope: LinkScope
    ) -> JsonSchema:
        if isinstance(written, bool):
            return {} if written else {"type": []}
        dialect = resource.dialect_under(scope.payload_draft)
        if scope.payload_draft:
            resource.linked_in.setdefault(origin, set()).add(dialect)
        schema = dict(written)
        if dialect.basis != "stated":
            for keyword, message in drafts.ignored(written, dialect).items():
                self.ignored[origin.child(keyword)] = message
                del schema[keyword]
        draft = dialect.draft
        is_only_ref = "$ref" in schema and draft.ignores_ref_siblings
        if not is_only_ref:
            inside = partial(self._inside, resource, scope)
            for keyword in schema.keys() & draft.keywords & keywords.APPLYING - {"$ref"}:
                schema[keyword] = _linked(origin.child(keyword), keyword, schema[keyword], inside)
        schema = drafts.rewritten(schema, draft)

        if "$ref" in schema:
            schema["$ref"] = self._enter(self._target(origin, "$ref", schema), scope)
        for keyword in schema.keys() & {"$dynamicRef", "$recursiveRef"}:
            target = self._dynamic_target(origin, keyword, schema, scope)
            reference = SchemaNode(origin, {"$ref": self._enter(target, scope)})
            schema["allOf"] = [*schema.get("allOf", ()), reference]
        self._check_patterns(origin, schema)
        self._check_our_keywords(origin, schema)
        return _or_null(origin, schema) if schema.pop("nullable", None) is True else schema

    def _inside(
        self, resource: Resource, scope: LinkScope, origin: Origin, schema: Any
    ) -> SchemaNode:
        if origin in self.documents.resources:
            return self._enter(origin, scope)
        return self._node(origin, schema, resource, scope)

    def _target(self, origin: Origin, keyword: str, schema: JsonSchema) -> Origin:
        if not isinstance(schema[keyword], str):
            self.documents.files.fail(origin.child(keyword), "must be a string")
        return self.documents.target(origin.child(keyword), schema[keyword])

    def _dynamic_target(
        self, origin: Origin, keyword: str, schema: JsonSchema, scope: LinkScope
    ) -> Origin:
        """A reference that lands on a dynamic anchor goes on to the outermost of that name."""
        target = self._target(origin, keyword, schema)
        name = RECURSIVE_ANCHOR if keyword == "$recursiveRef" else schema[keyword].partition("#")[2]
        if self.documents.resource(target).dynamic_anchors.get(name) == target:
            return dict(scope.anchors).get(name, target)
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
    """Return a message for each keyword that a schema has from another draft than its own."""
    dialects = resource.linked_in.get(origin, {resource.dialect})
    return {
        origin.child(keyword): message
        for dialect in sorted(dialects, key=lambda each: each.draft.name)
        for keyword, message in drafts.ignored(schema, dialect).items()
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
