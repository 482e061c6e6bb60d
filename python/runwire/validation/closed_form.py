"""The closed form: a catalog's schemas with demands added, so that drift fails them too.

    {"properties": {"level": {"x-extensible-enum": ["low"]}}}                       as written
    {"properties": {"level": {"enum": ["low"]}}, "additionalProperties": false}     closed

An event that passes it needs no second look, so it must never pass what the verdict would not. It
is a choice among the cases of the model, and each case keeps all of its schemas. Only `oneOf` says
more than that choice does, so where two of its cases may overlap, the schema as written is added.
"""

from collections.abc import Iterator, Sequence
from math import inf
from typing import Any

from runwire.documents import keywords
from runwire.documents.keywords import JsonSchema
from runwire.documents.nodes import (
    ANYTHING,
    NOTHING,
    Nodes,
    SchemaNode,
    as_node,
    at_path,
    flatten,
    per_node,
)
from runwire.model import unions
from runwire.model.cases import Case, Others
from runwire.model.schema import Schema
from runwire.model.tags import Tag


class Drift:
    """What one stream has added at a place, and at the places inside it."""

    def __init__(self) -> None:
        self.fields: set[str] = set()
        self.values: set[Any] = set()
        """Of an open enum."""
        self.tags: set[Any] = set()
        """Of an open union."""
        self.inside: dict[str | None, Drift] = {}
        """By field or tag. None stands for every item of an array or value of a map."""

    def at(self, step: str | None) -> "Drift":
        return self.inside.get(step, NO_DRIFT)


NO_DRIFT = Drift()

_STANDALONE = keywords.ASSERTING - keywords.APPLYING - {"minContains", "maxContains"}
"""Keywords that mean the same whatever stands beside them."""
_OF_OBJECTS = (*keywords.OBJECT_SHAPING, "patternProperties")
_OF_ARRAYS = ("items", "prefixItems", "unevaluatedItems")
_MOST_RECOMBINED = 50
"""Merging recursive types can have exponentially many results, each of nodes that were seen."""


def closed_form(schema: Schema, drift: Drift = NO_DRIFT, budget: float = inf) -> SchemaNode:
    """Return a schema for the values that fit `schema`, and have no drift but this.

    Only `budget` members are closed, nearest first. What is left out lets no value pass, which is
    safe: such a value is then judged and explained the slow way.
    """
    closer = _Closer(budget)
    closed = closer.close(schema, drift)
    closer.finish()
    return closed


class _Closer:
    """Defines each closed schema once, and fills it in from a queue, which ends a recursion."""

    def __init__(self, budget: float) -> None:
        self._budget = budget
        self._closed: dict[tuple[Nodes, Drift], SchemaNode] = {}
        self._defined: dict[tuple[object, ...], SchemaNode] = {}
        self._pending: list[tuple[SchemaNode, Schema, Drift]] = []
        self._seen: set[SchemaNode] = set()
        self._recombined: set[Nodes] = set()

    def close(self, schema: Schema, drift: Drift) -> SchemaNode:
        schema = schema.convention or schema
        origin = schema.nodes[0].origin
        asserting = [node for node in flatten(schema.nodes) if node.asserting]
        key = (drift, *asserting)
        if key not in self._defined:
            if len(schema.nodes) > 1 and self._seen.issuperset(schema.nodes) and drift is NO_DRIFT:
                self._recombined.add(schema.nodes)
                if len(self._recombined) > _MOST_RECOMBINED:
                    return NOTHING[0]
            self._seen.update(schema.nodes)
            self._defined[key] = SchemaNode(origin, {})
            self._pending.append((self._defined[key], schema, drift))
        return SchemaNode(origin, {"$ref": self._defined[key]})

    def finish(self) -> None:
        for node, schema, drift in self._pending:
            node.schema = _any_of(list(self._branches(schema, drift)) if self._budget > 0 else [])

    def _member(self, nodes: Nodes, drift: Drift) -> SchemaNode:
        self._budget -= 1
        if (nodes, drift) not in self._closed:  # Each kind asks for the fields of its envelope.
            if nodes and _can_drift(nodes):
                self._closed[nodes, drift] = self.close(Schema.of(nodes), drift)
            else:
                self._closed[nodes, drift] = _all_of(nodes)
        return self._closed[nodes, drift]

    def _branches(self, schema: Schema, drift: Drift) -> Iterator[SchemaNode]:
        by_type = dict(schema.by_type)
        if schema.tag:
            del by_type["object"]
            yield from self._tagged(schema.tag, schema.nodes, drift)
        if "number" in by_type:  # The cases of an integer include those of a number.
            by_type["number"] = by_type.pop("integer")
        plain = []
        for type, cases in by_type.items():
            if len(cases) == 1 and _is_only_a_type(cases[0]):
                plain.append(type)
            else:
                yield from self._rivals(cases, len(cases), schema.nodes, drift)
        if plain:
            yield SchemaNode(schema.nodes[0].origin, {"type": plain})

    def _tagged(self, tag: Tag, written: Nodes, drift: Drift) -> Iterator[SchemaNode]:
        """Each value gets a branch with a `const`, by which jsonschema-rs jumps to it."""
        origin = written[0].origin
        learnt = {value: [tag.unknown] for value in drift.tags if tag.unknown}
        groups = [(value, tag.listed[name]) for name, value in tag.values.items()]
        for value, cases in (*groups, *learnt.items()):
            name = unions.tag_name(value) or ""
            pin = at_path(tag.path, SchemaNode(origin, {"const": value}), required=True)
            rivals = [case for case in tag.rivals(value) if case not in cases]
            inner = tag.inner(name) if name in tag.listed else None
            if inner or rivals or len(cases) > 1:
                narrowed = tuple(unions.narrowed(node, tag.path, value) for node in written)
            else:
                narrowed = ()
            if inner:
                guards = (
                    [pin, *narrowed] if _may_clash([*cases, *rivals], len(rivals) + 1) else [pin]
                )
                for branch in self._tagged(inner, narrowed, drift.at(name)):
                    yield _with(branch, guards)
            else:
                count = len(cases) + len(rivals)
                for branch in self._rivals(cases, count, narrowed, drift.at(name), rivals):
                    yield _with(branch, [pin])

        has_tag = at_path(tag.path, ANYTHING, required=True)
        for branch in self._rivals(tag.untagged, len(tag.untagged), written, drift):
            yield _with(branch, [SchemaNode(origin, {"not": has_tag})])
        if tag.catch_alls:
            listed = SchemaNode(origin, {"enum": list(tag.values.values())})
            is_unlisted = at_path(tag.path, SchemaNode(origin, {"not": listed}), required=True)
            for branch in self._rivals(tag.catch_alls, len(tag.objects), written, drift):
                yield _with(branch, [is_unlisted])

    def _rivals(
        self,
        cases: Sequence[Case],
        count: int,
        written: Nodes,
        drift: Drift,
        others: Sequence[Case] = (),
    ) -> Iterator[SchemaNode]:
        """Close some of the `count` cases that one value may fit."""
        may_clash = _may_clash([*cases, *others], count)
        for index, case in enumerate(cases):
            closed = SchemaNode(case.origin, self._case(case, drift))
            demands = list(self._fillings(case, drift))
            for earlier in filter(case.gives_way_to, cases[:index]):
                demands.append(SchemaNode(case.origin, {"not": earlier.alone}))
            if may_clash:
                demands += (SchemaNode(node.origin, {"$ref": node}) for node in written)
            if demands:
                closed.schema["allOf"] = [*closed.branches("allOf"), *demands]
            yield closed

    def _fillings(self, case: Case, drift: Drift) -> Iterator[SchemaNode]:
        for name, fillings in case.fillings.items():
            for test, node in fillings:
                member = self._member((*case.member(name), node), drift.at(name))
                then = SchemaNode(node.origin, {"properties": {name: member}})
                yield SchemaNode(node.origin, {"if": test, "then": then})

    def _case(self, case: Case, drift: Drift) -> JsonSchema:
        if case.type == "object":
            return self._object(case, drift)
        if case.type == "array":
            return self._array(case, drift)
        closed: JsonSchema = {"type": case.type}
        if case.values is not None and not case.is_closed_list:
            closed["enum"] = [*case.values, *drift.values]
        return _merged(case.flat, closed, dropped=(*_OF_OBJECTS, *_OF_ARRAYS))

    def _array(self, case: Case, drift: Drift) -> JsonSchema:
        prefix, _, rest = case.items
        closed: JsonSchema = {"type": "array"}
        if prefix:
            closed["prefixItems"] = [self._member((*each,), drift.at(None)) for each in prefix]
        if rest != []:
            closed["items"] = self._member(case.item(len(prefix)), drift.at(None))
        return _merged(case.flat, closed, dropped=(*_OF_OBJECTS, "items", "prefixItems"))

    def _object(self, case: Case, drift: Drift) -> JsonSchema:
        names = [*case.fields, *case.conditional_fields, *drift.fields]
        fields = {name: self._member(case.member(name), drift.at(name)) for name in names}
        for name, nodes in case.conditional_fields.items():
            fields[name] = as_node([fields[name], self._if_it_fits(nodes, drift.at(name))])
        closed: JsonSchema = {"type": "object", "properties": fields}
        patterns = dict.fromkeys(case.conditional_patterns, ANYTHING)
        for pattern, nodes in case.patterns.items():
            patterns[pattern] = self._member(nodes, drift.at(None))
        if patterns:
            closed["patternProperties"] = patterns
        if case.others is not Others.EXPECTED:
            closed["additionalProperties"] = NOTHING[0]
        elif case.rest:
            closed["additionalProperties"] = self._member(case.rest, drift.at(None))

        dropped = [*_OF_ARRAYS]
        if _sees_every_field(case):
            dropped.append("unevaluatedProperties")
        if not patterns:
            return _merged(
                case.flat, closed, dropped=(*dropped, "properties", "additionalProperties")
            )
        # Which members a node's `additionalProperties` is for depends on its own patterns.
        return _merged(list(map(_without_field_schemas, case.flat)), closed, dropped=dropped)

    def _if_it_fits(self, nodes: Nodes, drift: Drift) -> SchemaNode:
        if not _can_drift(nodes):
            return ANYTHING
        origin = nodes[0].origin
        misfit = SchemaNode(origin, {"not": as_node(nodes)})
        return SchemaNode(origin, {"anyOf": [self._member(nodes, drift), misfit]})


def _can_drift(nodes: Nodes) -> bool:
    """Most fields are plain scalars, for which no model needs to be built."""
    types = frozenset.intersection(*(node.types for node in nodes))
    if "object" in types or "array" in types:
        return any(map(_says_something, nodes))
    return any(map(_has_open_list, nodes))


@per_node
def _says_something(node: SchemaNode) -> bool:
    return bool(node.asserting - {"type"}) or keywords.CONVENTION in node.schema


@per_node
def _has_open_list(node: SchemaNode) -> bool:
    if "x-extensible-enum" in node.schema:
        return True
    if keywords.APPLYING.isdisjoint(node.schema):
        return False
    return any(map(_has_open_list, node.children(keywords.ADDING)))


def _is_only_a_type(case: Case) -> bool:
    if case.limits or case.values is not None:
        return False
    structural = {"object": _OF_OBJECTS, "array": _OF_ARRAYS}.get(case.type, ())
    return not any(keyword in node.schema for node in case.flat for keyword in structural)


def _may_clash(cases: Sequence[Case], count: int) -> bool:
    return count > 1 and any(case.is_exclusive for case in cases)


def _sees_every_field(case: Case) -> bool:
    """Tell whether an `unevaluatedProperties` means what `additionalProperties` would.

    It is far slower, and knows only the fields of the schemas inside its own.
    """
    owners = [node for node in case.flat if "unevaluatedProperties" in node.schema]
    if len(owners) != 1 or any("additionalProperties" in node.schema for node in case.flat):
        return False
    if any(keyword in keywords.ADDING or keyword == "if" for keyword, _ in case.limits):
        return False
    inside = {node.whole for node in flatten([owners[0].whole])}
    for turn in case.turns:
        if turn.owner.whole in inside:
            inside.update(node.whole for node in flatten([turn.branch]))
    naming = (node for node in case.flat if node.fields or "patternProperties" in node.schema)
    return all(node.whole in inside for node in naming)


def _without_field_schemas(node: SchemaNode) -> SchemaNode:
    rest = node.without()
    if node.fields:
        rest.schema["properties"] = dict.fromkeys(node.fields, ANYTHING)
    return rest


def _with(branch: SchemaNode, demands: Sequence[SchemaNode]) -> SchemaNode:
    """Add demands to a closed object. A tag's `const` goes to the top of its field's schema."""
    schema = dict(branch.schema)
    for demand in demands:
        name, field = next(iter(demand.fields.items()), ("", ANYTHING))
        if (
            keywords.WAY in demand.schema
            and "const" in field.schema
            and name in schema["properties"]
        ):
            pinned = _all_of((field, schema["properties"][name]))
            schema["properties"] = {**schema["properties"], name: pinned}
            schema["required"] = list(dict.fromkeys([*schema.get("required", ()), name]))
        else:
            schema["allOf"] = [*schema.get("allOf", ()), demand]
    return SchemaNode(branch.origin, schema)


def _merged(flat: Sequence[SchemaNode], merged: JsonSchema, dropped: Sequence[str]) -> JsonSchema:
    """Add the keywords of some nodes to a schema. What does not fit in goes under `allOf`."""
    has_type = "type" in merged
    apart = []
    for node in flat:
        left = {}
        for keyword, value in node.schema.items():
            if keyword not in keywords.ASSERTING or keyword == "x-extensible-enum":
                continue
            if keyword == "required" and (merged.get("type") == "object" or not has_type):
                merged[keyword] = list(dict.fromkeys([*merged.get(keyword, ()), *value]))
            elif keyword in dropped or (keyword == "type" and has_type):
                continue
            elif keyword in _STANDALONE and keyword not in merged:
                merged[keyword] = value
            elif keyword in keywords.UNEVALUATED:  # It needs its own neighbours, all of them.
                apart.append(SchemaNode(node.origin, {"$ref": node.whole}))
            elif not (isinstance(value, str) and value == merged.get(keyword)):
                left[keyword] = value
        if left:
            apart.append(SchemaNode(node.origin, left))
    return {**merged, "allOf": apart} if apart else merged


def _all_of(nodes: Nodes) -> SchemaNode:
    if not nodes:
        return ANYTHING
    if len(nodes) == 1 and not nodes[0].conjuncts:
        return nodes[0]
    flat = flatten(nodes)
    origin = nodes[0].origin
    if all(node.asserting <= _STANDALONE for node in flat):
        return SchemaNode(origin, _merged(flat, {}, dropped=()))
    tag = next(({"const": node.schema["const"]} for node in flat if "const" in node.schema), {})
    return SchemaNode(origin, {**tag, "allOf": list(nodes)})


def _any_of(branches: list[SchemaNode]) -> JsonSchema:
    if len(branches) == 1:
        return branches[0].schema
    return {"anyOf": branches} if branches else {"type": []}
