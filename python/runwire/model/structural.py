"""Tells the schemas that shape a type from those that only rule values out, or only refer."""

from runwire.documents import keywords
from runwire.documents.parts import ALL_TYPES, Part
from runwire.model import unions

_SHAPING = frozenset(["enum", "const", "unevaluatedItems"]).union(*keywords.IMPLYING.values())


def shapes_by_itself(part: Part) -> bool:
    """Tell whether a schema, without `$ref` and `allOf`, says more of a type than `type` does."""
    if "shapes" not in part.memo:
        conditional = part.children(("then", "else", "dependentSchemas"))
        part.memo["shapes"] = (
            not _SHAPING.isdisjoint(part.schema)
            or part.schema.get("format") == "date-time"
            or any(tells_types(*union) for union in unions.unions_in([part]))
            or any(map(_has_types, conditional))
        )
    return bool(part.memo["shapes"])


def is_shaping(part: Part) -> bool:
    if "is shaping" not in part.memo:
        part.memo["is shaping"] = shapes_by_itself(part) or any(map(is_shaping, part.conjuncts))
    return bool(part.memo["is shaping"])


def tells_types(owner: Part, keyword: str) -> bool:
    return any(map(_has_types, owner.branches(keyword)))


def _has_types(branch: Part) -> bool:
    """A branch that only requires fields, as in "one of these two", has none."""
    if "has types" not in branch.memo:
        branch.memo["has types"] = (
            branch.types != ALL_TYPES
            or shapes_by_itself(branch.without("required"))
            or any(map(_has_types, branch.conjuncts))
        )
    return bool(branch.memo["has types"])


def type_source(part: Part) -> Part:
    """Follow references, perhaps through `allOf`, to the schema that gives a part its type.

    Unlike `parts.referent`, this passes over limits, such as a `minLength` beside a `$ref`.
    """
    while part.conjuncts and not shapes_by_itself(part):
        typed = [each for each in part.conjuncts if each.types != ALL_TYPES]
        inner = list(filter(is_shaping, part.conjuncts)) or (typed or part.conjuncts)[:1]
        target = inner[0] if inner[0] is part.schema.get("$ref") else type_source(inner[0])
        if inner[1:] or target in part.branches("allOf"):
            break
        part = target
    return part
