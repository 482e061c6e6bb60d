"""Makes the `readOnly` and `writeOnly` fields of OpenAPI 3.0 optional.

OpenAPI 3.0 requires a `readOnly` field only in responses, and a `writeOnly` one only in requests.
A stream can go either way, so neither is required. The marker and the `required` may be far apart:

    Stored:  {properties: {id: {readOnly: true}}}
    HasId:   {required: [id]}
    Pet:     {allOf: [Stored, HasId]}    `id` becomes optional
    Owner:   {allOf: [HasId]}            `id` stays required

`HasId` means one thing in `Pet` and another in `Owner`, so no node is changed in place. The graph
is walked as *uses*: a node, with what the schemas around it say of its fields. A use whose
`required` changes gets a copy of its node, and so does every use that leads to it. `not` and `if`
only test a value, so they keep the nodes as written.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import combinations
from typing import NamedTuple, TypeAlias

from runwire.documents import keywords
from runwire.documents.nodes import (
    SchemaNode,
    allowed_values,
    field_nodes,
    reachable,
    required_names,
)

_TESTING = ("not", "if", "propertyNames")
_MAX_DEPTH = 4
"""How many levels down two schemas of one value are compared. Both may be recursive."""

Step: TypeAlias = str | None
"""The way into a value: the name of a field, or None for the items of an array."""
Path: TypeAlias = tuple[Step, ...]


class _Use(NamedTuple):
    """A node, with what the schemas around it change in it."""

    node: SchemaNode
    optional: frozenset[Path] = frozenset()
    """The fields that it requires, but that are marked outside it."""
    moved: frozenset[str] = frozenset()
    """Fields required beside a union. Each branch that does not mark one has to require it."""


class _Plan(NamedTuple):
    """What a use requires, and the use of each of its subschemas, by keyword and key."""

    required: list[str]
    children: dict[tuple[str | int, ...], _Use]


class OneWayFields:
    """Gathers the marked schemas while they are linked, and then relaxes what requires them."""

    def __init__(self) -> None:
        self.marked: set[SchemaNode] = set()
        """The nodes that say `readOnly` or `writeOnly`, in a draft where that counts."""
        self.copies: list[SchemaNode] = []
        """Each has the origin of the node that it stands for."""
        self._results: dict[_Use, SchemaNode] = {}
        self._conjuncts: Callable[[SchemaNode], list[SchemaNode]] = cache(_conjuncts)
        self._in_place: Callable[[SchemaNode], list[SchemaNode]] = cache(_in_place)

    def relaxed(self, root: SchemaNode) -> SchemaNode:
        """Return a schema that requires no marked field. It shares the nodes that do not change."""
        if not self.marked:
            return root
        plans: dict[_Use, _Plan] = {}
        pending = [_Use(root)]
        while pending:
            use = pending.pop()
            if use not in plans and use not in self._results:
                plans[use] = self._plan(use)
                pending += plans[use].children.values()

        changed = self._changed(plans)
        for use in plans:
            if use in changed:
                self._results[use] = SchemaNode(use.node.origin, {})
                self.copies.append(self._results[use])
            else:
                self._results[use] = use.node
        for use in changed:
            self._fill(self._results[use], use.node, plans[use])
        for use in changed:
            _allow_new_overlap(self._results[use], use.node)
        return self._results[_Use(root)]

    def _plan(self, use: _Use) -> _Plan:
        node = use.node
        peers = self._conjuncts(node)
        optional, moved, required_here = set(use.optional), set(), []
        for name in dict.fromkeys([*required_names(peers), *sorted(use.moved)]):
            if self._marks(node, (name,), all):
                optional.add((name,))
            elif name in use.moved or (name,) not in use.optional:
                if self._marks(node, (name,), any):
                    optional.add((name,))
                    moved.add(name)
                elif name in use.moved:
                    required_here.append(name)
        required = [name for name in node.schema.get("required", ()) if (name,) not in optional]
        required += [name for name in required_here if name not in required]

        children = {}
        for place, child in keywords.subschemas(node.schema):
            keyword = place[0]
            if keyword in _TESTING:
                continue
            if keyword in keywords.ADDING:
                inherited = self._inherited(child, optional, [node])
                rivals = node.branches(keyword) if keyword in keywords.UNIONS else [child]
                names = (n for n in moved if any(self._marks(r, (n,), any) for r in rivals))
                children[place] = _Use(child, inherited, frozenset(names))
            elif keyword in ("properties", "items"):
                step = place[1] if keyword == "properties" else None
                inner = {path[1:] for path in optional if len(path) > 1 and path[0] == step}
                children[place] = _Use(child, self._inherited(child, inner, _inside(peers, step)))
            else:
                children[place] = _Use(child)
        return _Plan(required, children)

    def _inherited(
        self, node: SchemaNode, optional: set[Path], peers: list[SchemaNode]
    ) -> frozenset[Path]:
        """Return the fields that a node requires, and that only the schemas around it mark.

        All else is left out, so that the users of a shared schema share one copy where they can.
        """
        found = {path for path in optional if self._requires(node, path)}
        for path in self._required_paths([node], peers, _MAX_DEPTH):
            if any(self._marks(peer, path, all) for peer in peers):
                found.add(path)
        return frozenset(path for path in found if not self._marks(node, path, all))

    def _required_paths(
        self, nodes: list[SchemaNode], peers: list[SchemaNode], depth: int
    ) -> Iterator[Path]:
        """Yield what some nodes require, as far down as other schemas describe the same value."""
        peers = [peer for peer in peers if peer not in nodes]
        if not peers or depth == 0:
            return
        own = [each for node in nodes for each in self._in_place(node)]
        others = [each for peer in peers for each in self._in_place(peer)]
        for name in required_names(own):
            yield (name,)
        steps: set[Step] = {None, *(name for each in own for name in each.fields)}
        for step in steps:
            if inner := _inside(own, step):
                for path in self._required_paths(inner, _inside(others, step), depth - 1):
                    yield (step, *path)

    def _requires(self, node: SchemaNode, path: Path) -> bool:
        nodes = self._in_place(node)
        if len(path) == 1:
            return path[0] in required_names(nodes)
        return any(self._requires(inner, path[1:]) for inner in _inside(nodes, path[0]))

    def _marks(
        self, node: SchemaNode, path: Path, quantifier: Callable[[Iterable[bool]], bool]
    ) -> bool:
        """Tell whether a node marks the value at a path, in `all` or `any` branches of a union."""
        for each in self._conjuncts(node):
            if not path and each in self.marked:
                return True
            if path and any(self._marks(n, path[1:], all) for n in _inside([each], path[0])):
                return True
            for keyword in keywords.UNIONS:
                branches = [b for b in each.branches(keyword) if b.schema.get("type") != "null"]
                if branches and quantifier(self._marks(b, path, quantifier) for b in branches):
                    return True
        return False

    def _changed(self, plans: dict[_Use, _Plan]) -> set[_Use]:
        """Return the uses whose `required` changes, and all that lead to one."""
        users: dict[_Use, list[_Use]] = {}
        pending = []
        for use, plan in plans.items():
            if plan.required != use.node.schema.get("required", []):
                pending.append(use)
            for child in plan.children.values():
                users.setdefault(child, []).append(use)
                if self._results.get(child, child.node) is not child.node:  # Of an earlier root.
                    pending.append(use)
        changed = set()
        while pending:
            use = pending.pop()
            if use not in changed:
                changed.add(use)
                pending += users.get(use, ())
        return changed

    def _fill(self, copy: SchemaNode, written: SchemaNode, plan: _Plan) -> None:
        for keyword, value in written.schema.items():
            copy.schema[keyword] = keywords.map_subschemas(keyword, value, lambda node: node)
        for place, child in plan.children.items():
            if len(place) == 1:
                copy.schema[str(place[0])] = self._results[child]
            else:
                copy.schema[str(place[0])][place[1]] = self._results[child]
        if plan.required:
            copy.schema["required"] = plan.required
        else:
            copy.schema.pop("required", None)


def _conjuncts(node: SchemaNode) -> list[SchemaNode]:
    """Return a node and those that apply whenever it does. `flatten` would give copies of them."""
    return reachable([node], keywords.CONJOINING)


def _in_place(node: SchemaNode) -> list[SchemaNode]:
    """Return a node and all those that may describe the same value."""
    return reachable([node], keywords.ADDING)


def _inside(nodes: list[SchemaNode], step: Step) -> list[SchemaNode]:
    """Return the schemas that some nodes have for a field, or for their items."""
    if step is None:
        found = [node.child("items") for node in nodes if "items" in node.schema]
    else:
        found = [node.fields[step] for node in nodes if step in node.fields]
    return list(dict.fromkeys(found))


def _allow_new_overlap(copy: SchemaNode, written: SchemaNode) -> None:
    """Keep a `oneOf` from refusing a value only because a second branch now requires less.

    With `a` marked, `oneOf: [{required: [a]}, {required: [b]}]` has to go on accepting `{"b": 1}`.
    So it becomes an `anyOf`, and a `not` refuses what fits two branches as they are written.
    """
    before, after = written.branches("oneOf"), copy.branches("oneOf")
    if before == after or _are_disjoint(after):
        return
    origin, added = copy.origin, []
    del copy.schema["oneOf"]
    if "anyOf" in copy.schema:
        added.append(SchemaNode(origin, {"anyOf": after}))
    else:
        copy.schema["anyOf"] = after
    # A tag tells only objects apart. Any other value fits all the branches that have no `type`.
    if not _are_disjoint(before) or written.types != {"object"}:
        place = origin.child("oneOf")
        several = SchemaNode(place, {"anyOf": before, "not": SchemaNode(place, {"oneOf": before})})
        if "not" in copy.schema:
            added.append(SchemaNode(origin, {"not": several}))
        else:
            copy.schema["not"] = several
    if added:
        copy.schema["allOf"] = [*copy.branches("allOf"), *added]


def _are_disjoint(branches: list[SchemaNode]) -> bool:
    """Tell whether types or tags show that no object fits two branches."""
    described = [(branch.types, _conjuncts(branch)) for branch in branches]
    for (types, first), (other_types, second) in combinations(described, 2):
        shared = types & other_types
        if shared and not ("object" in shared and _differ_in_a_tag(first, second)):
            return False
    return True


def _differ_in_a_tag(first: list[SchemaNode], second: list[SchemaNode]) -> bool:
    for name in required_names([*first, *second]):
        ours, theirs = (
            allowed_values(reachable(field_nodes(nodes, name), keywords.CONJOINING))
            for nodes in (first, second)
        )
        if ours is not None and theirs is not None and not any(v in theirs for v in ours):
            return True
    return False
