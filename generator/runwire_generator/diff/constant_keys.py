"""Takes those parts out of the keys of scopes that tell no instances apart.

If every event of a scope must have `"v": 1`, the key `[/v, /id]` groups them just as `/id` does.
Without such parts the two scopes are equal, and need no search, which would try other values of `v`
than the schema allows.

Keys are compared by position. So a part goes only if it has one value wherever that position is
read: by each selector, by the children, whose keys begin with it, and by each `inherit`.
"""

from collections.abc import Hashable, Iterator, Sequence, Set
from typing import Any

from msgspec.structs import replace

from runwire.catalog import Catalog, Envelope
from runwire.documents.nodes import Nodes, SchemaNode, at_path
from runwire.model import unions
from runwire.model.schema import written_cases
from runwire.order.compiler import kinds_taken, resolve
from runwire.order.instances import comparable
from runwire.order.scopes import SENTINEL, KeyPointer, OrderScope, Selector
from runwire.pointers import FieldPath

_Side = tuple[Catalog, Envelope]
_Key = tuple[KeyPointer, ...]
_VARIES = object()
"""Stands for any values that the schema does not list, or that are no scalars."""


def without_constant_keys(own: _Side, other: _Side) -> Envelope:
    """Return an envelope whose rules give the same findings for valid events, with shorter keys."""
    envelope, finder = own[1], _ConstantFinder(own, other)
    dropped: dict[str, set[int]] = {scope.name: set() for scope in envelope.rules.scopes}
    for scope in envelope.rules.scopes:
        family = finder.family(scope)
        for position in finder.own_positions(scope):
            if finder.is_constant(family, position):
                for member in family:
                    dropped[member.name].add(position)
    if not any(dropped.values()):
        return envelope
    scopes = tuple(_shortened(scope, dropped) for scope in envelope.rules.scopes)
    return replace(envelope, rules=replace(envelope.rules, scopes=scopes))


class _ConstantFinder:
    def __init__(self, own: _Side, other: _Side) -> None:
        self._own, self._other = own, other
        self._scopes = {scope.name: scope for scope in own[1].rules.scopes}
        self._in_other_keys = {
            part.pointer
            for scope in other[1].rules.scopes
            for selector in scope.selectors
            for part in selector.key
        }

    def family(self, scope: OrderScope) -> list[OrderScope]:
        """Return a scope and all that are inside it. A parent is declared before its children."""
        found = {scope.name: scope}
        for each in self._scopes.values():
            if each.parent in found:
                found[each.name] = each
        return list(found.values())

    def own_positions(self, scope: OrderScope) -> range:
        """Return those of a scope's key that are not its parent's."""
        first = len(self._scopes[scope.parent].key) if scope.parent else 0
        return range(first, min((len(s.key) for s in scope.selectors), default=len(scope.key)))

    def is_constant(self, family: list[OrderScope], position: int) -> bool:
        values: set[Hashable] = set()
        for scope, selector, key, is_counted in self._keys_of(family):
            # `from` counts the last part, so that matters even if it never varies.
            if position >= len(key) - is_counted:
                return False
            part = key[position]
            values |= self._values(scope, selector, part.pointer)
            # An event without the part is skipped, unless it is optional.
            if len(values) > 1 or _VARIES in values or (None in values and not part.is_optional):
                return False
        return bool(values)

    def _keys_of(
        self, family: list[OrderScope]
    ) -> Iterator[tuple[OrderScope, Selector, _Key, bool]]:
        """Yield each key that leads to an instance of some scopes, and if `from` counts it."""
        names = {scope.name for scope in family}
        for scope in self._scopes.values():
            inherited = [m.inherited_key for m in scope.matches if m.inherited_scope in names]
            for selector in scope.selectors:
                if scope.name in names:
                    yield scope, selector, selector.key, scope.first_number is not None
                for key in inherited:
                    yield scope, selector, key, False

    def _values(self, scope: OrderScope, selector: Selector, pointer: str) -> set[Hashable]:
        """Return what the events of a selector can have at a pointer. None is absent or null."""
        paths = resolve(pointer, selector.each)
        if paths is None:
            return {_VARIES}
        events = self._events(scope, selector, is_shared=pointer in self._in_other_keys)
        values = {value for event in events for value in _values_at(event, paths)}
        for condition in selector.where:
            if condition.pointer == pointer:
                listed = set(map(comparable, condition.values))
                if condition.is_negated:
                    values -= listed
                else:
                    values = listed if _VARIES in values else values & listed
        return values

    def _events(self, scope: OrderScope, selector: Selector, *, is_shared: bool) -> Iterator[Nodes]:
        """Yield the schemas of the events that a selector takes.

        The other side's count for the kinds that only it has, and for a pointer that its keys have
        too: if that went from one side alone, a key that is unchanged would seem to differ.
        """
        rules, other_rules = self._own[1].rules, self._other[1].rules
        kinds = {**rules.tables.by_kind, **other_rules.tables.by_kind}
        for kind in kinds_taken(scope, selector, kinds):
            if kind == SENTINEL:
                yield (SchemaNode(selector.origin, {"const": SENTINEL}),)
                continue
            if kind in rules.kinds:
                yield _event(*self._own, kind)
            if kind in other_rules.kinds and (is_shared or kind not in rules.kinds):
                yield _event(*self._other, kind)
        if not selector.kinds or any("*" in kind for kind in selector.kinds):
            for _, envelope in (self._own, self._other):
                if not envelope.rules.lists_all_kinds:
                    yield (envelope.schema,)


def _event(catalog: Catalog, envelope: Envelope, kind: str) -> Nodes:
    """Unlike `Catalog.event`, this keeps the catch-alls, as the rules see their events too."""
    tags = catalog.tags(envelope, kind)
    if not tags:
        return catalog.event(envelope, kind) if catalog.kinds[kind].key else (envelope.schema,)
    schema, pins = envelope.schema, []
    for path, tag in tags.items():
        schema = unions.narrowed(schema, path, tag)
        pins.append(at_path(path, SchemaNode(schema.origin, {"const": tag}), required=True))
    return (schema, *pins)


def _values_at(nodes: Nodes, paths: Sequence[FieldPath]) -> Iterator[Hashable]:
    """Each path but the last leads to an array. Without that there is no item, and so no value."""
    path, *inner = paths
    for case in written_cases(nodes):
        if path and case.type == "object":
            if path[0] not in case.required and not inner:
                yield None
            yield from _values_at(case.member(path[0]), [path[1:], *inner])
        elif path and case.type == "array":
            yield _VARIES
        elif inner:
            if case.type == "array":
                for index in range(len(case.items[0]) + 1):
                    yield from _values_at(case.item(index), inner)
        elif path or case.type == "null":
            yield None
        elif case.is_closed_list:
            yield from map(_as_key_part, case.values or ())
        else:
            yield _VARIES


def _as_key_part(value: Any) -> Any:
    return _VARIES if isinstance(value, dict | list) else comparable(value)


def _shortened(scope: OrderScope, dropped: dict[str, set[int]]) -> OrderScope:
    own = dropped[scope.name]
    events = {
        name: tuple(replace(selector, key=_without(selector.key, own)) for selector in selectors)
        for name, selectors in scope.events.items()
    }
    matches = tuple(
        replace(match, inherited_key=_without(match.inherited_key, dropped[match.inherited_scope]))
        if match.inherited_scope
        else match
        for match in scope.matches
    )
    return replace(scope, key=_without(scope.key, own), events=events, matches=matches)


def _without(key: _Key, positions: Set[int]) -> _Key:
    return tuple(part for position, part in enumerate(key) if position not in positions)
