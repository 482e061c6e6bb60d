"""What an object says of its members beyond the fields of its case.

A condition can declare fields: under `{"if": ..., "then": {"properties": {"n": N}}}` a writer may
write `n`, though the case has no such field. The same goes for a union that stays a limit.

`unevaluatedProperties` sees only what its own schema brings in. So in `{"allOf": [A, B]}`, where A
has `"unevaluatedProperties": false`, the fields of B are refused, though the case has them.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from runwire.documents import keywords
from runwire.documents.nodes import Nodes, SchemaNode, allowed_types, reachable
from runwire.documents.validators import matcher
from runwire.model.cases import Case

_UNEVALUATED = "unevaluatedProperties"
_FOR_THE_REST = ("additionalProperties", _UNEVALUATED)


class UnevaluatedRule(NamedTuple):
    """An `unevaluatedProperties`, with the schemas whose members it leaves alone."""

    owner: SchemaNode
    always: list[SchemaNode]
    """Those that apply to every value of the case."""
    sometimes: list[SchemaNode]
    """Those under a condition, or in another branch."""

    @property
    def schema(self) -> SchemaNode:
        return self.owner.child(_UNEVALUATED)

    def evaluating(self, nodes: Iterable[SchemaNode], name: str | None) -> Nodes:
        """Return those of some schemas that evaluate a member or, for None, any member."""
        return tuple(
            node
            for node in nodes
            if "additionalProperties" in node.schema
            or (_UNEVALUATED in node.schema and node is not self.owner)
            or (name is not None and _declarations(node, name))
        )


@lru_cache(maxsize=64)
def unevaluated_rules(case: Case) -> list[UnevaluatedRule]:
    owners = [n.whole for n in case.flat if _UNEVALUATED in n.schema]
    applying = {node.whole for node in case.flat} if owners else set()
    rules = []
    for owner in owners:
        if owner.child(_UNEVALUATED).asserting:
            direct = reachable([owner], ("$ref", "allOf", *keywords.UNIONS))
            always = [node for node in direct if node in applying]
            seen = reachable([owner], keywords.ADDING | {"if"})
            rules.append(UnevaluatedRule(owner, always, [n for n in seen if n not in always]))
    return rules


@lru_cache(maxsize=64)
def conditional_schemas(case: Case) -> list[SchemaNode]:
    """Return the schemas in a case's limits that apply to the object itself, at times."""
    limits = [limit for keyword, limit in case.limits if keyword in keywords.IN_PLACE]
    return reachable(limits, keywords.ADDING) if limits else []


@lru_cache(maxsize=64)
def conditional_names(case: Case) -> dict[str, None]:
    return dict.fromkeys(
        name
        for node in conditional_schemas(case)
        for name in (*node.fields, *node.schema.get("required", ()))
    )


def is_patterned(case: Case, name: str) -> bool:
    return any(matcher(pattern)(name) for pattern in case.patterns)


def demanded(case: Case, name: str) -> Nodes:
    """Return what a member is sure to be held to. `Case.member` can say more than that."""
    nodes = case.member(name)
    if name in case.fields:
        return nodes
    rules = unevaluated_rules(case)
    lifted = [r.schema for r in rules if r.evaluating([*r.always, *r.sometimes], name)]
    return tuple(node for node in nodes if node not in lifted)


@lru_cache(maxsize=256)
def written_as(case: Case, name: str) -> list[Nodes]:
    """Return each way in which a writer can write a member. With none, it never does."""
    nodes = demanded(case, name)
    if not allowed_types(nodes):
        return []
    ways = [nodes] if name in case.fields or case.is_map or is_patterned(case, name) else []
    conditional = conditional_schemas(case)
    for node in conditional:
        if own := _declarations(node, name) or _typed_rest(node):
            ways.append((*nodes, *own))
        elif name in node.schema.get("required", ()):
            ways.append(nodes)
    return list(dict.fromkeys(ways))


@lru_cache(maxsize=64)
def unnamed_conditional(case: Case) -> list[Nodes]:
    """Return the schemas of members that a condition declares by a pattern, or as a map."""
    ways: list[Nodes] = []
    for node in conditional_schemas(case):
        patterned = node.schema.get("patternProperties", {}).values()
        ways += [(each,) for each in (*patterned, *_typed_rest(node))]
    return ways


def _declarations(node: SchemaNode, name: str) -> Nodes:
    patterns = node.schema.get("patternProperties", {})
    matching = tuple(schema for pattern, schema in patterns.items() if matcher(pattern)(name))
    return (node.fields[name], *matching) if name in node.fields else matching


def _typed_rest(node: SchemaNode) -> Nodes:
    rest = (node.child(keyword) for keyword in _FOR_THE_REST if keyword in node.schema)
    return tuple(each for each in rest if each.asserting and allowed_types([each]))
