"""Names each type after the place where its schema is written, and never after one of its users.

A definition has its own name. What is written inside it adds a label: the field `address` of `user`
gives `UserAddress`, and a variant of that with the tag `postal` gives `UserAddressPostal`.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache

from runwire import pointers
from runwire.bindings.plan import naming
from runwire.bindings.plan.naming import Name, Rank
from runwire.bindings.plan.nesting import Nesting, content
from runwire.documents.nodes import (
    SchemaNode,
    allowed_types,
    allowed_values,
    declared_names,
    flatten,
    item_nodes,
    required_names,
)
from runwire.documents.origins import Origin
from runwire.model import tags
from runwire.model.cases import Case
from runwire.model.splitting import split
from runwire.model.structural import Structure, structure_of, type_source
from runwire.pointers import FieldPath

_MOST_TRAITS = 3
_AROUND_PAYLOADS = ("schema", "payload", "message", "publish", "subscribe")
_LABELS = {"items": "item", "unevaluatedItems": "item", "contains": "item", "propertyNames": "key"}


class TypeNames:
    """Works out the preferred name of each type. Collisions are settled later."""

    def __init__(
        self,
        nesting: Nesting,
        given: Mapping[Origin, Name],
        root: SchemaNode | None,
        kind: FieldPath | None,
    ) -> None:
        """`root` is the schema of all events, where one schema describes them."""
        self._nesting, self._given = nesting, given
        self._root = structure_of([root]).nodes if root else None
        self._kind = kind
        self._of_origin: Callable[[Origin], Name] = cache(self._name_origin)
        self._of_cases = cache(self._name_cases)
        self._holders = cache(self._find_holders)

    def is_definition(self, at: Structure) -> bool:
        origin, nesting = at.nodes[0].origin, self._nesting
        return len(at.nodes) < 2 and origin in nesting.nodes and origin not in nesting.positions

    def of(self, at: Structure) -> Name:
        """Name a merger after the node whose definition builds on the others, or else after all."""
        names = [self._of_origin(node.origin) for node in at.nodes]
        if len(names) < 2:
            return names[0]
        homes = [self._nesting.definition_of(node.origin) for node in at.nodes]
        joined = names[0]
        for home in dict.fromkeys(home for home in homes if home != homes[0]):
            prefix = self._of_origin(home).text
            joined = Name(prefix + joined.text, prefix + joined.longer, joined.rank, joined.source)
        builders = (
            name
            for name, home, node in zip(names, homes, at.nodes, strict=True)
            if node.origin != home and self._nesting.builds_on(home).issuperset(homes)
        )
        return next(builders, joined)._replace(longer=joined.longer, rank=Rank.MERGED)

    def of_case(self, each: Case) -> Name:
        home = each.via[-1]
        named = self._of_cases(home.nodes).get(each.identity)
        return named or self.of(home).child(each.type)

    def _name_origin(self, origin: Origin) -> Name:
        if origin in self._given:
            return self._given[origin]
        node, position = self._nesting.nodes.get(origin), self._nesting.positions.get(origin)
        above, is_field, name = origin.pointer.rpartition("/properties/")
        owner = self._nesting.nodes.get(Origin(origin.file, above)) if is_field else None
        if node is None and owner:
            return self._holder(owner, "object").child(pointers.split(f"/{name}")[0])
        if node is None or position is None:
            return self._of_definition(origin, node or SchemaNode(origin, {}))
        if position.is_in_place:
            return self._holder(node, None)
        is_of_array = position.keyword == "prefixItems" or _LABELS.get(position.keyword) == "item"
        holder = self._holder(position.parent, "array" if is_of_array else "object")
        if position.keyword == "properties":
            if "x-name" in node.schema:
                return holder.child(node.schema["x-name"])
            return self._titled(node, holder.child(position.key))
        label = f"item {position.key}" if position.key else _LABELS.get(position.keyword, "value")
        return self._titled(node, holder.child(label))

    def _of_definition(self, origin: Origin, node: SchemaNode) -> Name:
        if "x-name" in node.schema:
            return naming.preferred(node.schema["x-name"], Rank.GIVEN)
        own = pointers.split(origin.pointer)[-1:]
        if self._root is None:
            file = origin.file.removesuffix(".json").removeprefix("kinds/").rpartition("types/")[2]
            return naming.preferred(" ".join([file, *own]), Rank.DEFINITION)
        if own in (["payload"], ["schema"]) and not origin.is_definition:  # Of an AsyncAPI message.
            keys = (t for t in pointers.split(origin.pointer)[::-1] if t not in _AROUND_PAYLOADS)
            return naming.preferred(f"{next(keys, '')} payload", Rank.DEFINITION)
        stem = origin.stem.removesuffix(".schema")
        name = naming.preferred(own[0] if own else stem, Rank.DEFINITION)
        if own and origin.file != self._root[0].origin.file:
            name = name._replace(
                longer=naming.preferred(stem, Rank.DEFINITION).child(own[0]).longer
            )
            name = name._replace(source=f"{own[0]} {origin.file}")
        is_made_up = not own or own[0].strip("_").removeprefix("schema").isdigit()
        return self._titled(node, name) if is_made_up else name

    def _titled(self, node: SchemaNode, otherwise: Name) -> Name:
        if "x-name" in node.schema:
            text, rank = node.schema["x-name"], Rank.GIVEN
        elif text := self._nesting.title(node):
            rank = Rank.TITLE
        else:
            return otherwise
        return Name(naming.type_name(text), otherwise.text, rank, otherwise.source)

    def _holder(self, node: SchemaNode, type: str | None) -> Name:
        """Name the type that a schema is a piece of: one case, or else the whole value."""
        top = node.origin
        condition: list[str] = []
        while (position := self._nesting.positions.get(top)) and position.is_in_place:
            if position.keyword == "then":
                condition += _condition(position.parent)
            elif position.keyword == "else" and node.origin == top:
                condition.append("else")
            top = position.parent.origin
        own = [a for a in self._holders(top).get(node.origin, ()) if type in (None, a.type)]
        name = self.of_case(own[0]) if len(own) == 1 else self._of_origin(top)
        return name.child(" ".join(condition)) if condition else name

    def _find_holders(self, top: Origin) -> dict[Origin, list[Case]]:
        found: dict[Origin, list[Case]] = {}
        at = structure_of([self._nesting.nodes[top]])
        if at.nodes[0].origin != top:
            return found
        for case in split(at):
            if len(case.via) == 1:  # Any other is named after the definition that it refers to.
                for origin in {node.origin for node in case.type_nodes}:
                    found.setdefault(origin, []).append(case)
        return found

    def _name_cases(self, given: tuple[SchemaNode, ...]) -> dict[object, Name]:
        at = structure_of(given)
        found = [each for each in split(at) if each.type not in ("null", "any")]
        whole, is_root = self.of(at), at.nodes == self._root
        if len(found) == 1 and not (is_root and self._kind and whole.rank != Rank.TITLE):
            is_named = self.is_definition(at) or not found[0].inline_trail
            return {
                found[0].identity: whole
                if is_named
                else self._titled(found[0].inline_trail[-1], whole)
            }
        names: dict[object, Name] = {}
        titles = Counter(
            self._nesting.title(each.inline_trail[-1]) for each in found if each.inline_trail
        )
        for type in {each.type for each in found}:
            alike = [each for each in found if each.type == type]
            tag = (is_root and self._kind) or tags.find_among(alike) if type == "object" else None
            is_mixed = len(alike) < len(found) and (tag or len(alike) < 2)
            counts = Counter(labels := self.labels(alike, tag))
            for each, label in zip(alike, labels, strict=True):
                if is_root and type == "object":
                    name = naming.preferred(label or whole.text, Rank.KIND, naming.event_name)
                else:
                    name = whole.child(type) if is_mixed else whole
                    name = name.child(label) if label else name
                if each.inline_trail:
                    # A title in lower case, or one that siblings share, only labels a variant.
                    title = self._nesting.title(branch := each.inline_trail[-1])
                    is_name = title and titles[title] == 1 and not title.islower()
                    name = self._titled(branch if is_name else branch.without("title"), name)
                if counts[label] > 1:  # What they say settles it, and not their order.
                    name = name._replace(source=f"{name.source} {content(list(each.inline_trail))}")
                names[each.identity] = name
        return names

    def labels(self, alike: Sequence[Case], tag: FieldPath | None) -> list[str]:
        """Label each by as many of its traits as it takes to tell it from the others."""
        if len(alike) < 2 and not tag:
            return [""]
        shared = _shared_constants(alike) - {tag}
        traits = [self._traits(each, tag, shared) for each in alike]
        labels = [own[:1] for own in traits]
        for _ in range(_MOST_TRAITS - 1):
            rivals = defaultdict(list)
            for label, own in zip(labels, traits, strict=True):
                rivals[(*label,)].append((label, own))
            for group in (group for group in rivals.values() if len(group) > 1):
                common = set.intersection(*({*own} for _, own in group))
                for label, own in group:
                    label += [trait for trait in own if trait not in {*common, *label}][:1]
        return [" ".join(label) for label in labels]

    def _traits(self, each: Case, tag: FieldPath | None, shared: set[FieldPath]) -> list[str]:
        own = flatten(each.inline_trail[::-1]) or each.type_nodes
        required = sorted(name for name in required_names(own) if (name,) not in shared)
        traits = sorted(tags.mapped(each, tag) or tags.confined(each, tag))[:1]
        if tag and not traits and tag[0] in each.typed_fields:
            traits.append("other")
        constants = (tags.confined(each, (name,)) for name in required if (name,) != tag)
        traits += [next(iter(found)) for found in constants if len(found) == 1]
        for branch in each.inline_trail:
            if title := self._nesting.title(branch):
                traits.append(title)
            elif (target := type_source(branch)) is not branch:
                traits.append(target.origin.name)
        if each.type == "array":
            item_types = allowed_types(item_nodes(each.type_nodes)) - {"integer"}
            return [*traits, f"{item_types.pop()} list" if len(item_types) == 1 else "list"]
        names = required or sorted(declared_names(own))
        return [*traits, *(name for name in names if (name,) not in (tag, *shared))] or ["other"]


def _shared_constants(alike: Sequence[Case]) -> set[FieldPath]:
    """Return the fields that have one and the same value in all, as `jsonrpc` has."""
    if len(alike) < 2:
        return set()
    firsts = {(name,): tags.confined(alike[0], (name,)) for name in alike[0].typed_fields}
    return {
        path
        for path, values in firsts.items()
        if len(values) == 1 and all(tags.confined(each, path) == values for each in alike)
    }


def _condition(node: SchemaNode) -> list[str]:
    """Return the constant that an `if` asks for, if it asks for one."""
    asked = node.child("if").fields.values() if "if" in node.schema else ()
    values = (allowed_values([field]) or () for field in asked)
    return [value for each in values for value in each if isinstance(value, str)][:1]
