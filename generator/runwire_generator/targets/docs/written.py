"""Takes a schema apart as it is written: what it refers to, its unions, and the rest."""

from collections.abc import Sequence
from typing import NamedTuple

from runwire.documents import keywords
from runwire.documents.nodes import Nodes, SchemaNode, per_node, reachable, without
from runwire.model import unions
from runwire.model.structural import tells_types
from runwire.model.tags import find_in_union


class Written(NamedTuple):
    """Some nodes, as the definitions that they refer to, their unions, and the rest."""

    references: list[SchemaNode]
    unions: list[tuple[SchemaNode, str]]
    own: Nodes


def take_apart(nodes: Nodes) -> Written:
    references, found, own = [], [], []
    pending = list(nodes)
    for node in pending:
        references += [node.child("$ref")] if "$ref" in node.schema else []
        pending += node.branches("allOf")
        dropped: list[str] = [keyword for keyword in keywords.CONJOINING if keyword in node.schema]
        for _, keyword in unions.unions_in([node]):
            if tells_types(node, keyword) and not _is_plain(node.branches(keyword)):
                found.append((node, keyword))
                dropped.append(keyword)
        own.append(without(node, *dropped) if dropped else node)
    return Written(list(dict.fromkeys(references)), found, (*own,))


def _is_plain(branches: Sequence[SchemaNode]) -> bool:
    """A union of scalars, such as documented constants, reads best as one type."""
    inside = reachable(branches, ("allOf", *keywords.UNIONS))
    has_containers = any(branch.types & {"object", "array"} for branch in branches)
    return not has_containers and not any("$ref" in node.schema for node in inside)


@per_node
def variants_of(
    owner: SchemaNode, keyword: str
) -> tuple[tuple[str, ...] | None, list[tuple[str, SchemaNode]]]:
    """Return the tag of a union, and each branch with a label."""
    tag = unions.unknown_variant(owner, keyword)
    if tag is None and len(unions.object_branches(owner, keyword)) > 1:
        tag = find_in_union(owner, keyword)
    labelled = []
    for number, branch in enumerate(unions.written_branches(owner, keyword), 1):
        tags = unions.tags(branch, tag, listed=True) if tag else None
        title = branch.schema.get("title")
        otherwise = title if isinstance(title, str) else str(number)
        labelled.append((next(iter(tags)) if tags else otherwise, branch))
    return tag, labelled


def are_rivals(variants: Sequence[tuple[str, SchemaNode]]) -> bool:
    return len(variants) > 2 or sum(branch.types != {"null"} for _, branch in variants) > 1


def has_rows(branch: SchemaNode) -> bool:
    return any(node.fields for node in take_apart((branch,)).own)


def without_tag(branch: SchemaNode, tag: tuple[str, ...] | None) -> SchemaNode:
    """The list of variants shows each one's tag, so it needs no row of its own."""
    if not tag or len(tag) > 1 or tag[0] not in branch.fields:
        return branch
    fields = {name: field for name, field in branch.fields.items() if name != tag[0]}
    required = [name for name in branch.schema.get("required", ()) if name != tag[0]]
    return SchemaNode(branch.origin, branch.schema | {"properties": fields, "required": required})
