"""Reads `stream.scopes`, and refuses a scope that contradicts itself or another."""

from collections.abc import Collection, Mapping
from typing import Any, NoReturn

from runwire.catalog.selectors import (
    as_tuple,
    read_key,
    read_selectors,
    read_severities,
    with_origins,
)
from runwire.documents.files import Files
from runwire.documents.origins import BrokenRule, Origin
from runwire.order.compiler import resolve
from runwire.order.expressions import Automaton, ExpressionError, automaton_of
from runwire.order.scopes import SCOPE_RULES, JoinRule, MatchRule, OrderScope, Selector
from runwire.text.wording import suggestion

_RUN = "run"
_MAX_DEPTH = 50


def refuse_rule(files: Files, origin: Origin, message: str) -> NoReturn:
    raise BrokenRule(files.place(origin), origin, message)


class ScopeReader:
    """Reads the scopes of a manifest that has passed its schema, as they apply to one envelope."""

    def __init__(self, files: Files, written: Mapping[str, Any], envelope: str) -> None:
        self._files, self._written, self._envelope = files, written, envelope
        self._scopes: dict[str, OrderScope] = {}

    def read(self) -> tuple[OrderScope, ...]:
        for name, entry in self._written.items():
            self._check_parent(name, entry)
        for name, entry in self._written.items():
            self._scopes[name] = self._scope(name, entry, self._origin(name))
        for scope in self._scopes.values():
            self._check_keys(scope)
            for match in scope.matches:
                self._check_match(scope, match)
            if scope.join:
                self._check_excepted(scope, scope.join.excepted, scope.origin.child("join"))
        return tuple(self._scopes.values())

    def _origin(self, name: str) -> Origin:
        return self._files.manifest.child("stream", "scopes", name)

    def _scope(self, name: str, entry: Mapping[str, Any], origin: Origin) -> OrderScope:
        self._check_members(name, entry, origin)
        key = read_key(entry.get("key", ()))
        automata = {
            m: self._automaton(entry[m], origin.child(m)) for m in ("order", "abort") if m in entry
        }
        used = [(n, origin.child(m)) for m, each in automata.items() for n in each.names]
        for member in ("leading", "trailing"):
            used += with_origins(entry.get(member, ()), origin.child(member))
        children = [child for child, other in self._written.items() if other.get("in") == name]
        events = {
            event: read_selectors(written, origin.child("events", event), key)
            for event, written in entry.get("events", {}).items()
        }
        self._check_events(events, [each for each, _ in used], children, origin)
        for each in entry.get("words", ()):
            if each not in events:
                message = f'"events" has no such entry{suggestion(each, events)}'
                self._refuse(origin.child("words", each), message)
        for each, place in used:
            if each in children and each in as_tuple(entry.get("leading", ())):
                self._refuse(place, f'"{each}" is a child, and cannot come before its parent')
            if each not in events and each not in children:
                events[each] = (Selector(place, (each,), key=key),)
        return OrderScope(
            name=name,
            origin=origin,
            severities=read_severities(entry, self._envelope, dict.fromkeys(SCOPE_RULES, "error")),
            events=events,
            order=automata["order"],
            abort=automata.get("abort"),
            order_text=" ".join(entry["order"].split()),
            abort_text=" ".join(entry.get("abort", "").split()),
            description=entry.get("description", ""),
            words=entry.get("words", {}),
            is_run=name == _RUN,
            parent=entry.get("in"),
            key=key,
            leading=as_tuple(entry.get("leading", ())),
            trailing=as_tuple(entry.get("trailing", ())),
            first_number=int(entry["from"]) if "from" in entry else None,
            is_once=entry.get("once", False),
            overlaps=entry.get("overlap", False),
            is_duplex=entry.get("duplex", False),
            matches=tuple(
                _match(*each)
                for each in with_origins(entry.get("match", ()), origin.child("match"))
            ),
            join=_join(entry["join"]) if "join" in entry else None,
        )

    def _automaton(self, expression: str, origin: Origin) -> Automaton:
        try:
            return automaton_of(expression)
        except ExpressionError as error:
            self._refuse(origin, f"the expression {error}")

    def _check_parent(self, name: str, entry: Mapping[str, Any]) -> None:
        if "in" not in entry:
            return
        parent, origin, names = entry["in"], self._origin(name).child("in"), list(self._written)
        self._check_scope_exists(parent, origin)
        if names.index(parent) >= names.index(name):
            self._refuse(origin, f'the parent "{parent}" must be declared before its child')
        for _ in range(_MAX_DEPTH):
            if (parent := self._written[parent].get("in")) is None:
                return
        self._refuse(origin, f"scopes nest more than {_MAX_DEPTH} levels deep")

    def _check_members(self, name: str, entry: Mapping[str, Any], origin: Origin) -> None:
        if name == _RUN:
            for member in ("in", "key", "from", "overlap"):
                if member in entry:
                    self._refuse(origin.child(member), 'does not go with the scope "run"')
        else:
            for member in ("leading", "trailing"):
                if member in entry:
                    self._refuse(origin.child(member), 'goes only with the scope "run"')
        if "from" in entry and not entry.get("key"):
            self._refuse(origin.child("from"), 'needs a "key", whose last part it counts')
        if entry.get("once") and entry.get("overlap"):
            self._refuse(origin.child("once"), 'does not go with "overlap"')

    def _check_events(
        self, events: Collection[str], used: list[str], children: list[str], origin: Origin
    ) -> None:
        for event in events:
            place = origin.child("events", event)
            if event in children:
                self._refuse(place, "has the name of a child of this scope")
            if event not in used:
                unknown = [name for name in used if name not in events]
                self._refuse(place, f"no expression uses this name{suggestion(event, unknown)}")

    def _check_keys(self, scope: OrderScope) -> None:
        parent = None if scope.parent is None else self._scopes[scope.parent]
        has_children = any(other.parent == scope.name for other in self._scopes.values())
        for selector in scope.selectors:
            if parent and min(len(selector.key), len(scope.key)) < len(parent.key):
                place = scope.origin if len(scope.key) < len(parent.key) else selector.origin
                self._refuse(place, f'the key must begin with that of the parent "{parent.name}"')
            if (has_children or scope.is_run) and len(selector.key) != len(scope.key):
                self._refuse(selector.origin, "the key must be as long as that of its scope")
            conditions = [condition.pointer for condition in selector.where]
            for pointer in [part.pointer for part in selector.key] + conditions:
                if resolve(pointer, selector.each) is None:
                    message = f'{pointer} goes up further than "each" goes down'
                    self._refuse(selector.origin, message)

    def _check_excepted(self, scope: OrderScope, names: Collection[str], origin: Origin) -> None:
        for name in names:
            if name not in scope.events:
                message = f'the scope has no name "{name}"{suggestion(name, scope.events)}'
                self._refuse(origin.child("except"), message)

    def _check_match(self, scope: OrderScope, match: MatchRule) -> None:
        self._check_excepted(scope, match.excepted, match.origin)
        if match.inherited_scope is not None:
            origin = match.origin.child("inherit")
            self._check_scope_exists(match.inherited_scope, origin.child("scope"))
            other = self._scopes[match.inherited_scope]
            if not other.matches:
                self._refuse(origin, f'the scope "{other.name}" has no "match" to inherit from')
            if other.key and len(match.inherited_key) != len(other.key):
                self._refuse(origin, f'the key must be as long as that of "{other.name}"')

    def _check_scope_exists(self, name: str, origin: Origin) -> None:
        if name not in self._written:
            self._refuse(origin, f'there is no scope "{name}"{suggestion(name, self._written)}')

    def _refuse(self, origin: Origin, message: str) -> NoReturn:
        refuse_rule(self._files, origin, message)


def _join(entry: Mapping[str, Any]) -> JoinRule:
    demand: Any = "whole" if entry.get("json") is True else entry.get("json") or None
    parts, equals, excepted = (as_tuple(entry.get(m, ())) for m in ("parts", "equals", "except"))
    return JoinRule(parts, equals, demand, excepted)


def _match(written: Any, origin: Origin) -> MatchRule:
    entry: dict[str, Any] = {"field": written} if isinstance(written, str) else written
    inherit = entry.get("inherit", {})
    cases = None
    if "cases" in entry:
        cases = {v: c if isinstance(c, str) else tuple(c) for v, c in entry["cases"].items()}
    return MatchRule(
        origin=origin,
        field=as_tuple(entry["field"]),
        opener=as_tuple(entry.get("opener", entry["field"])),
        cases=cases,
        excepted=as_tuple(entry.get("except", ())),
        inherited_scope=inherit.get("scope"),
        inherited_key=read_key(inherit.get("key", ())),
        is_required=entry.get("required", False),
    )
