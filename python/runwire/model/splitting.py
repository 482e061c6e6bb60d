"""Multiplies unions out, into cases of one JSON type each.

`{"required": ["id"], "oneOf": [A, B, {"type": "null"}]}` gives A with `id`, B with `id`, and null.
Each branch is split in its turn, together with all that stands beside its union.

A union stays a limit of a case, and the fields of its branches count as conditional ones, where:

- its branches say nothing of types, or only which of an object's known fields go together;
- they differ only in limits, as two uses of one definition may;
- it is in a folder's envelope, and would multiply every kind;
- multiplying it out would pass the budget.
"""

from collections.abc import Iterator, Sequence
from math import prod

from msgspec.structs import replace

from runwire.documents import keywords
from runwire.documents.nodes import (
    ALL_TYPES,
    Nodes,
    SchemaNode,
    allowed_types,
    declared_names,
    field_nodes,
    flatten,
    per_node,
    reachable,
    required_names,
)
from runwire.model import members, tags, unions
from runwire.model.cases import Case, Turn, without_turns
from runwire.model.structural import (
    Structure,
    is_shaping,
    shapes_by_itself,
    structure_of,
    tells_types,
    type_source,
)

_MOST_COMBINATIONS = 32
"""The budget for unions side by side, whose cases multiply."""
_MOST_VARIANTS = 1000
"""The budget for unions inside each other's branches, whose cases only add up."""
_STRUCTURE = ("$ref", "properties", "items", "prefixItems", *members.REST_KEYWORDS)


def split(structure: Structure) -> list[Case]:
    """Return the cases, each with an identity of its own."""
    return _distinct_cases(structure.nodes[0], structure)


@per_node
def _distinct_cases(_: SchemaNode, structure: Structure) -> list[Case]:
    cases = list(_split(structure, structure.nodes, structure.types, ()))
    if len(cases) < 2:
        return cases
    found: dict[object, Case] = {}
    for case in cases:
        twin = found.get(case.identity)
        found[case.identity] = case if twin is None else _as_one(twin, case)
    return list(found.values())


def _as_one(first: Case, second: Case) -> Case:
    """Merge cases that differ only in limits. The union between them becomes a limit itself."""
    # Where one branch states the type and its twin does not, the looser one counts.
    kept = second if second.is_implied and not first.is_implied else first
    turns = tuple(turn for turn in first.turns if turn in second.turns)
    common = tuple(node.whole for node in kept.shaping or kept.type_nodes[:1])
    return replace(kept, turns=turns, common=common)


def _split(
    whole: Structure, given: Nodes, types: frozenset[str], turns: tuple[Turn, ...]
) -> Iterator[Case]:
    flat = flatten(given)
    types = types.intersection(allowed_types(flat))
    union = _next_union(flat, types, turns) if types else None
    if union is None:
        yield from _by_type(whole, flat, types, turns)
        return
    owner, keyword = union
    branches = _branches(owner, keyword)
    if keyword == "oneOf" and sum(map(_is_only_of_objects, branches)) > 1:
        types &= {"object"}  # Any other value would match all of those.
    beside = []
    if keyword != "if":
        others = (node.without(keyword) if node is owner else node for node in flat)
        beside = list(filter(shapes_by_itself, others))
    for branch in branches:
        turn = Turn(owner, keyword, branch)
        if not turns and all(_adds_nothing(node, branch) for node in beside):
            yield from _cases_of_branch(whole, turn, types)
        else:
            yield from _split(whole, (branch, *given), types, (*turns, turn))


def _cases_of_branch(whole: Structure, turn: Turn, types: frozenset[str]) -> Iterator[Case]:
    """With nothing beside the union, a branch has the same cases as it has anywhere else."""
    branch = turn.branch
    is_inline = type_source(branch) is branch and members.GATHERED not in turn.owner.schema
    for case in split(structure_of([branch], types)):
        is_own = is_inline and len(case.via) == 1
        yield replace(
            case,
            given=whole.nodes,
            turns=(turn, *case.turns),
            via=(whole, *(case.via[1:] if is_inline else case.via)),
            inline_trail=(branch, *case.inline_trail) if is_own else case.inline_trail,
        )


def _branches(owner: SchemaNode, keyword: str) -> list[SchemaNode]:
    return [*owner.children(("then", "else"))] if keyword == "if" else owner.branches(keyword)


def _next_union(
    flat: list[SchemaNode], types: frozenset[str], turns: Sequence[Turn]
) -> tuple[SchemaNode, str] | None:
    """Return a union that is still to be multiplied out."""
    found = [union for union in unions.unions_in(flat) if tells_types(*union)]
    if not found and (turns or not any("if" in node.schema for node in flat)):
        return None
    shaping = list(filter(shapes_by_itself, flat))
    if not found:
        is_switch = len(shaping) == 1 and _is_type_switch(shaping[0])
        return (shaping[0], "if") if is_switch else None
    taken = {(turn.owner, turn.keyword) for turn in turns}
    found = [u for u in found if u not in taken and keywords.UNSPLIT not in u[0].schema]
    found = [union for union in found if not _only_constrains(*union, flat, types)]
    is_alone = not turns and len(found) == len(shaping) == 1 and not shaping[0].fields
    if is_alone:
        return found[0]
    so_far = prod(len(_branches(*union)) for union in taken)
    inside_turns = flatten(turn.branch for turn in turns)
    for owner, keyword in found:
        is_nested = not turns or owner in inside_turns
        budget = _MOST_VARIANTS if is_nested else _MOST_COMBINATIONS
        if so_far * sum(map(_width, owner.branches(keyword))) <= budget:
            return owner, keyword
    return None


@per_node
def _width(node: SchemaNode) -> int:
    """Count the cases that multiplying out would give."""
    found = (union for union in unions.unions_in(flatten([node])) if tells_types(*union))
    return prod(sum(map(_width, owner.branches(keyword))) for owner, keyword in found)


def _is_type_switch(node: SchemaNode) -> bool:
    """Tell whether `then` and `else` say all that is said, and for more than objects."""
    sides = _branches(node, "if")
    return (
        "if" in node.schema
        and len(sides) == 2
        and not shapes_by_itself(node.without("then", "else"))
        and all(side.types != ALL_TYPES for side in sides)
        and any(side.types != {"object"} for side in sides)
    )


def _only_constrains(
    owner: SchemaNode, keyword: str, flat: list[SchemaNode], types: frozenset[str]
) -> bool:
    """Tell whether a union just says which of an object's known fields go together."""
    known = declared_names(flat).keys()
    branches = owner.branches(keyword)
    if not known or any(b.types != ALL_TYPES and b.types & types - {"object"} for b in branches):
        return False
    for node in reachable(branches, keywords.IN_PLACE):
        if keywords.UNKNOWN_VARIANT in node.schema or not node.fields.keys() <= known:
            return False
        if any(k in field.schema for field in node.fields.values() for k in _STRUCTURE):
            return False
    return tags.find_in_union(owner, keyword) is None


def _is_only_of_objects(branch: SchemaNode) -> bool:
    return all(node.asserting <= keywords.IMPLYING["object"] for node in flatten([branch]))


def _adds_nothing(beside: SchemaNode, branch: SchemaNode) -> bool:
    """Tell whether a branch restates what stands beside its union, as in much OpenAPI."""
    if shapes_by_itself(beside.without("properties", "required")):
        return False
    own = members.typed_fields(flatten([branch]))
    return all(
        name in own and own[name].nodes and not own[name].is_conditional and not is_shaping(node)
        for name, node in beside.fields.items()
    ) and all(name in own and own[name].required for name in beside.schema.get("required", ()))


def _by_type(
    whole: Structure, flat: list[SchemaNode], types: frozenset[str], turns: tuple[Turn, ...]
) -> Iterator[Case]:
    plain = Case(
        type="any",
        given=whole.nodes,
        turns=turns,
        type_nodes=tuple(without_turns(flat, turns) if turns else flat),
        via=(whole,),
        inline_trail=tuple(turn.branch for turn in turns),
    )
    is_implied = types == ALL_TYPES
    names = [name for name in keywords.TYPES if name in types]
    if is_implied:
        used = {keyword for node in flat for keyword in node.schema}
        if plain.typed_fields:  # A condition may be all that has any.
            used.add("properties")
        names = [name for name, signs in keywords.IMPLYING.items() if used & signs] or ["any"]
    elif "number" in types and "integer" in types:
        names.remove("integer")
    for name in names:
        if name != "object" or _is_possible(plain.shaping):
            yield replace(plain, type=name, is_implied=is_implied)
        elif is_implied:
            yield plain  # No object fits, but a value of any other type does.


def _is_possible(flat: Sequence[SchemaNode]) -> bool:
    """Tell whether each field that an object requires can have a value."""
    for name in required_names(flat):
        nodes = field_nodes(flat, name)
        is_plain = len(nodes) == 1
        if not (nodes[0].types if is_plain else allowed_types(flatten(nodes))):
            return False
    return True
