"""Rewrites what `x-extensible` and OpenAPI's `discriminator` say into branches of unions.

    {"oneOf": [A, B], "x-extensible": true}     gains a branch for every other tag
    {"oneOf": [A, B], "discriminator": ...}     has A and B marked with the tags that map to them
    {"$ref": Parent}, with a discriminator      becomes {"anyOf": [ChildA, ChildB, Parent]}

Only the first changes a verdict. A child is a parent too, so the last allows just what it did.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from runwire import pointers
from runwire.documents import keywords
from runwire.documents.linker import Linker
from runwire.documents.nodes import SchemaNode, flatten, reachable, referent
from runwire.documents.origins import BrokenCatalog, Origin
from runwire.model import tags, unions


def apply(linker: Linker, root: SchemaNode | None = None) -> SchemaNode | None:
    """Rewrite all that has been linked. Return the root, which is a new one if it is a parent."""
    if any("discriminator" in node.schema for node in linker.nodes):
        root = _Discriminators(linker).apply(root)
    for node in _written(linker):
        if node.schema.get("x-extensible"):
            _open_up(node)
    return root


def _written(linker: Linker) -> Iterator[SchemaNode]:
    for node in linker.nodes:
        yield node
        for branch in node.branches("anyOf"):
            if branch.origin == node.origin:  # `nullable` moves a schema down.
                yield branch


def _open_up(node: SchemaNode) -> None:
    for owner, keyword in unions.unions_in([node]):
        path = tags.find_in_union(owner, keyword, depth=tags.KIND_DEPTH)
        if path is None or unions.unknown_variant(owner, keyword) is not None:
            continue
        lists = [unions.tags(b, path, listed=True) for b in unions.object_branches(owner, keyword)]
        if None not in lists:  # Or there is a catch-all already.
            known = {name: value for found in lists for name, value in (found or {}).items()}
            owner.schema[keyword].append(
                unions.unknown_branch(owner.origin, path, [*known.values()])
            )


class _Discriminators:
    def __init__(self, linker: Linker) -> None:
        self._linker, self._documents = linker, linker.documents
        self._children: dict[SchemaNode, dict[SchemaNode, list[str]]] = {}
        """By parent, each child with its tags."""

    def apply(self, root: SchemaNode | None) -> SchemaNode | None:
        if root and _is_parent(root):
            root = SchemaNode(root.origin.child("discriminator"), {"$ref": root})
        roots = [root] if root else []
        uses = self._uses_of_parents(roots)
        for node in _written(self._linker):
            for union in unions.unions_in([node]):
                self._mark_branches(*union)
        for node, parent in uses.items():
            if not _is_marked(node) and self._children[parent]:
                self._widen(node, parent)
        if root and root.origin.name == "discriminator" and "$ref" in root.schema:
            return root.child("$ref")  # It has no children.
        return root

    def _uses_of_parents(self, roots: list[SchemaNode]) -> dict[SchemaNode, SchemaNode]:
        """Return the nodes that refer to a parent, other than to inherit from it."""
        while True:
            nodes = [*roots, *_written(self._linker)]
            inherited = set(reachable(self._heirs(nodes), keywords.CONJOINING))
            # There, the fields of a child would count as evaluated, and so change the verdict.
            sensitive = (node for node in nodes if "unevaluatedProperties" in node.schema)
            inherited.update(reachable(sensitive, keywords.IN_PLACE))
            inherited.update(item for node in nodes for item in node.branches("allOf"))
            targets = {node: referent(node) for node in nodes if node not in inherited}
            uses = {node: each for node, each in targets.items() if each and _is_parent(each)}
            new = [parent for parent in uses.values() if parent not in self._children]
            if not new:
                return uses
            for parent in new:  # Linking a child can bring in further parents.
                self._children[parent] = self._find_children(parent)

    def _heirs(self, nodes: Sequence[SchemaNode]) -> list[SchemaNode]:
        children = [child for each in self._children.values() for child in each]
        return [*children, *(node for node in nodes if node.conjuncts and not referent(node))]

    def _find_children(self, parent: SchemaNode) -> dict[SchemaNode, list[str]]:
        """A schema that inherits from the parent has its name for a tag, unless it is mapped."""
        found = self._mapping(parent)
        for origin in self._descendants(parent.origin):
            found.setdefault(origin, [origin.name])
        found.pop(parent.origin, None)
        return {self._linker.link(origin): values for origin, values in found.items()}

    def _descendants(self, parent: Origin) -> list[Origin]:
        """Search the definitions beside a parent as they are written, so as to link no others."""
        if not parent.is_definition or not parent.pointer:
            return []
        holder = Origin(parent.file, parent.pointer.rpartition("/")[0])
        bases = {
            holder.child(name): list(self._bases(holder.child(name), schema))
            for name, schema in self._documents.schema(holder).items()
        }
        family = [parent]
        for member in family:
            family += [each for each in bases if member in bases[each] and each not in family]
        return family[1:]

    def _bases(self, origin: Origin, schema: Any) -> Iterator[Origin | None]:
        items = schema.get("allOf") if isinstance(schema, dict) else None
        if not isinstance(items, list):
            return
        for item in items:
            if isinstance(item, dict) and isinstance(item.get("$ref"), str):
                yield self._target(origin, item["$ref"])

    def _mapping(self, holder: SchemaNode) -> dict[Origin, list[str]]:
        """An entry is a reference, or the name of a schema under `components`."""
        found: dict[Origin, list[str]] = {}
        mapping = pointers.lookup(holder.schema, "/discriminator/mapping")
        if not isinstance(mapping, dict):
            return found
        for value, reference in mapping.items():
            target = self._target(holder.origin, f"#/components/schemas/{reference}")
            # A plain name is never a file's, so no folder is searched for one that is misspelt.
            if target is None and any(sign in str(reference) for sign in "#/.:"):
                target = self._target(holder.origin, str(reference))
            if target:
                found.setdefault(target, []).append(value)
        return found

    def _target(self, here: Origin, reference: str) -> Origin | None:
        """A discriminator is a hint, so one that leads nowhere refuses no document."""
        try:
            return self._documents.target(here, reference)
        except BrokenCatalog:
            return None

    def _mark_branches(self, owner: SchemaNode, keyword: str) -> None:
        branches = unions.object_branches(owner, keyword)
        holder = owner if tags.stated_name(owner) else tags.common_parent(owner, keyword)
        if holder is None:
            return
        path = (tags.stated_name(holder) or "",)
        mapping = self._mapping(holder)
        lists = [unions.tags(branch, path) for branch in branches]
        vague = [each for each in lists if each is None or len(each) != 1]
        # One vague branch among constants is a catch-all, or has several tags.
        are_alike = len(vague) >= min(2, len(lists)) and all(each == vague[0] for each in vague)
        for branch, own in zip(branches, lists, strict=True):
            target = referent(branch)
            is_told = own is not None and (len(own) == 1 or not are_alike)
            if target is None or is_told or not (are_alike or target.origin in mapping):
                continue
            values = mapping.get(target.origin, [target.origin.name])
            if allowed := [value for value in values if own is None or value in own]:
                branch.schema[keywords.MAPPED_TAG] = (path, allowed)

    def _widen(self, node: SchemaNode, parent: SchemaNode) -> None:
        path = (tags.stated_name(parent) or "",)
        schemas: list[dict[str, Any]] = []
        for child, values in self._children[parent].items():
            schema: dict[str, Any] = {"$ref": child, keywords.MAPPED_TAG: (path, values)}
            if parent.own not in flatten([child]):
                schema["allOf"] = [SchemaNode(parent.origin, {"$ref": parent})]
            schemas.append(schema)
        schemas.append({"$ref": parent})
        branches = [SchemaNode(node.origin.child("anyOf", n), s) for n, s in enumerate(schemas)]
        node.rewrite(node.without(*keywords.CONJOINING).schema | {"anyOf": branches})


def _is_parent(node: SchemaNode) -> bool:
    return tags.stated_name(node) is not None and not unions.unions_in(flatten([node]))


def _is_marked(node: SchemaNode) -> bool:
    return keywords.MAPPED_TAG in node.schema
