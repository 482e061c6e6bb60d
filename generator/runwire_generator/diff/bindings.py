"""Tells whether the generated code differs where an edit was made.

Many edits can break bindings, but not every time. If `{"type": "object"}` gains
`"patternProperties": {"^x": {}}`, it is a map of raw JSON before and after. So the links from an
event to a pair are followed through both plans as well, and the types at the end are compared.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from runwire.bindings.plan import naming
from runwire.bindings.plan.declarations import (
    JSON,
    Alias,
    Choice,
    Enum,
    ListOf,
    MapOf,
    Plan,
    Primitive,
    Struct,
    Tuple,
    Type,
    Union,
    Wrapper,
)
from runwire.bindings.plan.dispatch import tags_of
from runwire.bindings.plan.field_names import field_names
from runwire.documents.nodes import reachable
from runwire.model.cases import Case
from runwire_generator.diff.changes import OLD_STREAMS
from runwire_generator.diff.graph import EventRoot, PairLink, SchemaEdit, SchemaPair

_Types = frozenset[Type]
_DEEPEST = 4


class _GeneratedTypes(NamedTuple):
    """What one value can be in the old bindings, and in the new."""

    old: _Types
    new: _Types


class BindingsJudge:
    """Decides whether an edit that can break bindings does."""

    def __init__(self, old: Plan, new: Plan, roots: Mapping[SchemaPair, EventRoot]) -> None:
        self._old, self._new, self._roots = old, new, roots
        self._types: dict[SchemaPair, set[_GeneratedTypes]] = defaultdict(set)
        self._attributes = cache(lambda struct: field_names(struct, naming.python_field))

    def breaks(self, pair: SchemaPair, edit: SchemaEdit) -> bool:
        if not edit.breaks_bindings:
            return False
        if not self._types:
            self._follow_links()
        return any(self._differ(types, edit.field) for types in self._types[pair])

    def keeps_kind(self, kind: str) -> bool:
        """Tell whether the code for a kind of the old catalog is all still generated."""
        names = {declaration.name for declaration in self._new.declarations}
        is_tagged = any(group.kind and group.by_kind.get(kind) for group in self._old.groups)
        own = _events(self._old, EventRoot((kind,), ""))
        if is_tagged or not all(each.name in names for each in self._old.events):
            return False
        return _signatures(_leaves(own)) <= _signatures(_leaves(_events(self._new, None)))

    def keeps_unions(self) -> bool:
        """Tell whether the unions of all events are as open as they were."""
        old, new = ([group.union.is_open for group in p.groups] for p in (self._old, self._new))
        return old == new

    def _follow_links(self) -> None:
        pending = [
            (pair, _GeneratedTypes(_events(self._old, root), _events(self._new, root)))
            for pair, root in self._roots.items()
        ]
        shared = [
            {each.origin: each for each in plan.types if each.origin.is_definition}
            for plan in (self._old, self._new)
        ]
        for pair, types in pending:
            if types in self._types[pair]:
                continue
            if not self._types[pair] and not isinstance(pair.new, Case):
                # A definition has code of its own, even where this way to it is raw JSON.
                old, new = (
                    frozenset(by[n.origin] for n in reachable(nodes, ["$ref"]) if n.origin in by)
                    for by, nodes in zip(shared, pair.sides(OLD_STREAMS), strict=True)
                )
                if old and new:
                    pending.append((pair, _GeneratedTypes(old, new)))
            self._types[pair].add(types)
            for link in pair.inner:
                if link.inner.edits or link.inner.inner:
                    inner = _GeneratedTypes(_inside(types.old, link), _inside(types.new, link))
                    pending.append((link.inner, inner))

    def _differ(self, types: _GeneratedTypes, field: str | None) -> bool:
        if field is None:
            return _signatures(types.old) != _signatures(types.new)
        old, new = ([t for t in _leaves(side) if isinstance(t, Struct)] for side in types)
        if len(old) == len(new) == 1:  # The class may be named after its file.
            return self._member(old[0], field) != self._member(new[0], field)
        before, after = ({(s.name, self._member(s, field)) for s in side} for side in (old, new))
        return bool(before) != bool(after) or not before <= after

    def _member(self, struct: Struct, wire: str) -> Hashable:
        member = struct.member(wire)
        if member is None:
            return None
        name = self._attributes(struct)[member]
        return name, member.required, member.constant, member.is_lenient, _signature(member.type)


def _events(plan: Plan, root: EventRoot | None) -> _Types:
    """Return the classes of a root's kinds or, if it has none with classes, all events."""
    kinds = root.kinds if root else ()
    own: list[Type] = [
        s for group in plan.groups for kind in kinds for s in group.by_kind.get(kind, ())
    ]
    others = [option.type for group in plan.groups for option in group.others]
    return frozenset(own or [*(group.union for group in plan.groups), *others])


def _leaves(types: Iterable[Type]) -> Iterator[Type]:
    """Look through aliases, unions and wrappers, to types that stand for one JSON type."""
    pending = list(types)
    seen = set(pending)
    for type in pending:
        if isinstance(type, Alias | Choice | Union):
            inner = type.uses()
        elif isinstance(type, Wrapper) and not isinstance(type, ListOf | MapOf):
            inner = [type.inner]
        else:
            yield type
            continue
        pending += [each for each in inner if each not in seen]
        seen.update(inner)


def _inside(types: _Types, link: PairLink) -> _Types:
    """Return the types of the member or item that a link leads to."""
    if not link.tokens:
        return types
    found: list[Type] = []
    for type in _leaves(types):
        if type == JSON:
            found.append(type)
        elif link.how == "item":
            if isinstance(type, ListOf | Tuple):
                found += type.uses() if isinstance(type, Tuple) else [type.inner]
        elif isinstance(type, MapOf):
            found.append(type.inner)
        elif isinstance(type, Struct):
            member = None if link.how == "key" else type.member(str(link.key))
            found.append(member.type if member else type.rest)
            if member and member.constant is not None:  # It is part of the type in the code.
                found.append(Primitive(repr(member.constant)))
    return frozenset(found)


def _tags(variant: Struct) -> Hashable:
    """Return the values by which a decoder tells a class from the others of its union."""
    return frozenset(
        (member.wire, member.constant or tuple(tags or ()))
        for member in variant.all_members
        if (tags := tags_of(member.type, ())) or member.constant
    )


def _signatures(types: Iterable[Type]) -> set[Hashable]:
    return set(map(_signature, types))


def _signature(type: Type, around: tuple[Type, ...] = ()) -> Hashable:
    """Return what code that uses a type can see of it, but for the members of classes."""
    if isinstance(type, Primitive):
        return type
    if isinstance(type, Wrapper):
        return type.__class__.__name__, _signature(type.inner, around)
    if type in around or len(around) > _DEEPEST:
        return type.name
    own: Hashable = None
    inner = type.uses()
    if isinstance(type, Struct):
        own, inner = (type.is_closed, type.open_tag, _tags(type) if around else None), [type.rest]
    elif isinstance(type, Enum):
        values = frozenset((each.value, each.label) for each in type.values)
        own = type.base, type.is_open, type.is_inline, values
    elif isinstance(type, Tuple):
        own = type.least, len(type.items)
    elif isinstance(type, Union):
        own = type.is_open
    return (
        type.__class__.__name__,
        type.name,
        own,
        tuple(_signature(t, (*around, type)) for t in inner),
    )
