"""Tells the schemas that shape a type from those that only rule values out, or only refer."""

from runwire.documents import keywords
from runwire.documents.nodes import ALL_TYPES, SchemaNode
from runwire.model import unions

_SHAPING = frozenset(["enum", "const", "unevaluatedItems"]).union(*keywords.IMPLYING.values())


def shapes_by_itself(node: SchemaNode) -> bool:
    """Tell whether a schema, without `$ref` and `allOf`, says more of a type than `type` does."""
    if "shapes" not in node.memo:
        conditional = node.children(("then", "else", "dependentSchemas"))
        node.memo["shapes"] = (
            not _SHAPING.isdisjoint(node.schema)
            or node.schema.get("format") == "date-time"
            or any(tells_types(*union) for union in unions.unions_in([node]))
            or any(map(_has_types, conditional))
        )
    return bool(node.memo["shapes"])


def is_shaping(node: SchemaNode) -> bool:
    if "is shaping" not in node.memo:
        node.memo["is shaping"] = shapes_by_itself(node) or any(map(is_shaping, node.conjuncts))
    return bool(node.memo["is shaping"])


def tells_types(owner: SchemaNode, keyword: str) -> bool:
    return any(map(_has_types, owner.branches(keyword)))


def _has_types(branch: SchemaNode) -> bool:
    """A branch that only requires fields, as in "one of these two", has none."""
    if "has types" not in branch.memo:
        branch.memo["has types"] = (
            branch.types != ALL_TYPES
            or shapes_by_itself(branch.without("required"))
            or any(map(_has_types, branch.conjuncts))
        )
    return bool(branch.memo["has types"])


def type_source(node: SchemaNode) -> SchemaNode:
    """Follow references, perhaps through `allOf`, to the schema that gives a node its type.

    Unlike `referent`, this passes over limits, such as a `minLength` beside a `$ref`.
    """
    while node.conjuncts and not shapes_by_itself(node):
        typed = [each for each in node.conjuncts if each.types != ALL_TYPES]
        inner = list(filter(is_shaping, node.conjuncts)) or (typed or node.conjuncts)[:1]
        target = inner[0] if inner[0] is node.schema.get("$ref") else type_source(inner[0])
        if inner[1:] or target in node.branches("allOf"):
            break
        node = target
    return node
