"""Tells the schemas that shape a type from those that only rule values out, or only refer.

`{"$ref": Address, "minProperties": 1, "description": "Where to ship."}` has the structure of
`Address`. So all uses of a definition have the same cases, and one class in bindings.
"""

from collections.abc import Sequence
from typing import NamedTuple

from runwire.documents import keywords
from runwire.documents.nodes import ALL_TYPES, Nodes, SchemaNode, per_node, reachable
from runwire.model import unions

_SHAPING = frozenset(["enum", "const", "unevaluatedItems"]).union(*keywords.IMPLYING.values())
_SHAPING_FORMATS = ("date-time", *keywords.UNSIGNED_FORMATS)


class Structure(NamedTuple):
    """The schemas that apply to a value, without those that add nothing to its type."""

    nodes: Nodes
    types: frozenset[str]


def structure_of(given: Sequence[SchemaNode], types: frozenset[str] = ALL_TYPES) -> Structure:
    """`given` has at least one node. With `types`, values of other JSON types are left out."""
    found = list(dict.fromkeys(map(type_source, given)))
    kept = list(filter(is_shaping, found))
    if len(kept) > 1:
        included = {each for node in kept for each in _brought_in(node)}
        kept = [node for node in kept if node not in included]
    kept = kept or [node for node in found if node.types != ALL_TYPES][:1] or found[:1]
    return Structure(tuple(kept), types.intersection(*(node.types for node in given)))


def _brought_in(node: SchemaNode) -> list[SchemaNode]:
    return reachable(node.conjuncts, keywords.CONJOINING)


@per_node
def shapes_by_itself(node: SchemaNode) -> bool:
    """Tell whether a schema, without `$ref` and `allOf`, says more of a type than `type` does."""
    schema = node.schema
    if not _SHAPING.isdisjoint(schema) or schema.get("format") in _SHAPING_FORMATS:
        return True
    if keywords.APPLYING.isdisjoint(schema):
        return False
    if any(tells_types(*union) for union in unions.unions_in([node])):
        return True
    return any(map(_has_types, node.children(("then", "else", "dependentSchemas"))))


@per_node
def is_shaping(node: SchemaNode) -> bool:
    return shapes_by_itself(node) or any(map(is_shaping, node.conjuncts))


def tells_types(owner: SchemaNode, keyword: str) -> bool:
    return any(map(_has_types, owner.branches(keyword)))


@per_node
def _has_types(branch: SchemaNode) -> bool:
    """A branch that only requires fields, as in "one of these two", has none."""
    return (
        branch.types != ALL_TYPES
        or shapes_by_itself(branch.without("required"))
        or any(map(_has_types, branch.conjuncts))
    )


def type_source(node: SchemaNode) -> SchemaNode:
    """Follow references, perhaps through `allOf`, to the schema that gives a node its type.

    Unlike `referent`, this skips limits, such as a `minLength` beside a `$ref`.
    """
    while node.conjuncts and not shapes_by_itself(node):
        typed = [each for each in node.conjuncts if each.types != ALL_TYPES]
        inner = list(filter(is_shaping, node.conjuncts)) or (typed or node.conjuncts)[:1]
        target = inner[0] if inner[0] is node.schema.get("$ref") else type_source(inner[0])
        if len(inner) > 1 or target in node.branches("allOf"):
            break
        node = target
    return node
