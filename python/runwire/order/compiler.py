"""Compiles scopes into tables. `rows` fills each scope's cells, and this module adds the actions.

Every selector becomes an action, whose pointers are resolved for the items that it goes through:
under `each: /choices/*/calls`, `/id` is a field of a call, and `../index` is one of its choice.

A kind's actions are sorted once, here. Parents see an event before their children, so that a child
finds its parent open. Names that can end an instance come last, children first, so that one event
can close a child and then its parent.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from runwire import pointers
from runwire.order.rows import rows_of
from runwire.order.scopes import (
    SCOPE_RULES,
    SENTINEL,
    KeyPointer,
    MatchRule,
    OrderScope,
    Selector,
)
from runwire.order.tables import (
    LEVELS,
    Action,
    FieldRef,
    JoinCheck,
    KeyField,
    MatchCheck,
    OrderTables,
    PatternAction,
    ScopeTable,
    StateRow,
    ValueTest,
)
from runwire.order.values import fits_any

_NESTING = r"/\*(?=/)"
"""Stands between two arrays in `each`."""


def compile_scopes(
    scopes: Sequence[OrderScope],
    kinds: Collection[str],
    *,
    lists_all_kinds: bool,
    keys: Mapping[str, str],
) -> OrderTables:
    """With `lists_all_kinds`, any other kind is drift.

    `keys` has the kinds that a member tells, each with that member.
    """
    compiler = _ScopeCompiler(scopes, keys)
    tables = compiler.tables
    entries = [entry for index in range(len(scopes)) for entry in compiler.entries(index)]
    entries.sort(key=lambda entry: entry.rank)

    by_kind: dict[str, list[Action]] = {kind: [] for kind in kinds}
    if any(SENTINEL in selector.kinds for scope in scopes for selector in scope.selectors):
        by_kind.setdefault(SENTINEL, [])
    by_pattern = []
    for _, selector, action in entries:
        for kind in kinds_taken(scopes[action.scope], selector, by_kind):
            by_kind[kind].append(action)
        patterns = tuple(kind for kind in selector.kinds if kind not in by_kind)
        if patterns or not selector.kinds:
            tentative = action._replace(is_tentative=lists_all_kinds)
            by_pattern.append(PatternAction(patterns, tentative))
    return OrderTables(
        scopes=tuple(tables),
        run_scope=next((index for index, scope in enumerate(scopes) if scope.is_run), None),
        fields=tuple(compiler.fields),
        by_kind={kind: tuple(actions) for kind, actions in by_kind.items()},
        by_pattern=tuple(by_pattern),
    )


def kinds_taken(scope: OrderScope, selector: Selector, kinds: Collection[str]) -> list[str]:
    """Return those of some kinds that a selector takes, whatever its conditions."""
    if not selector.kinds:
        return list(kinds)
    taken = [kind for kind in dict.fromkeys(selector.kinds) if kind in kinds]
    if patterns := [k for k in selector.kinds if "*" in k and k not in kinds]:
        named = {kind for each in scope.selectors for kind in each.kinds}
        taken += [kind for kind in kinds if kind not in named and fits_any(patterns, kind)]
    return taken


def possible_rules(scope: OrderScope, table: ScopeTable) -> list[str]:
    """Return the rules that some stream can break in a scope."""
    rules = {cell.rule for row in table.rows for cell in row.cells}
    if any(not row.is_complete for row in table.rows[0 if scope.is_run else 1 :]):
        rules.add("missing-end" if scope.is_run else "unclosed")
    if scope.first_number is not None:
        rules |= {"sequence-gap", "sequence-order"}
    if scope.matches:
        rules.add("mismatch")
    if scope.join:
        rules.add("bad-join")
    return [rule for rule in SCOPE_RULES if rule in rules]


def resolve(pointer: str, each: str | None) -> tuple[tuple[str, ...], ...] | None:
    """Return the paths from an event to a value: one for each array on the way, and a last one.

    None if `../` goes up further than `each` goes down.
    """
    arrays = re.split(_NESTING, each) if each else []
    levels_up = 0
    while pointer.startswith("../"):
        levels_up += 1
        pointer = pointer[3:] if pointer.startswith("../../") else pointer[2:]
    if levels_up > len(arrays):
        return None
    parts = [*arrays[: len(arrays) - levels_up], pointer]
    return tuple(tuple(pointers.split(part)) for part in parts)


class _RankedAction(NamedTuple):
    rank: tuple[bool, int]
    selector: Selector
    action: Action


class _ScopeCompiler:
    def __init__(self, scopes: Sequence[OrderScope], keys: Mapping[str, str]) -> None:
        self._scopes, self._keys = scopes, keys
        self._indexes = {scope.name: index for index, scope in enumerate(scopes)}
        self.fields: dict[FieldRef, int] = {}
        self.tables: list[ScopeTable] = []
        for scope in scopes:
            self.tables.append(self._table(scope))

    def entries(self, index: int) -> Iterable[_RankedAction]:
        scope, table = self._scopes[index], self.tables[index]
        depth = self._depth(scope)
        for name, selectors in scope.events.items():
            column = table.columns.index(name)
            can_end = any(_ends(table.rows, row, column) for row in table.rows)
            for selector in selectors:
                action = Action(index, column, can_end=can_end)
                action = self._with_fields(action, scope, name, selector)
                yield _RankedAction((can_end, -depth if can_end else depth), selector, action)

    def _depth(self, scope: OrderScope) -> int:
        if scope.parent is None:
            return -1 if scope.is_run else 0
        return self._depth(self._scopes[self._indexes[scope.parent]]) + 1

    def _table(self, scope: OrderScope) -> ScopeTable:
        def words(names: Iterable[str]) -> tuple[str, ...]:
            return tuple(dict.fromkeys(word for name in names for word in _words(scope, name)))

        children = {s.name: i for i, s in enumerate(self._scopes) if s.parent == scope.name}
        columns, rows = rows_of(scope, children, words)
        ending = [
            name
            for column, name in enumerate(columns)
            if any(_completes(rows, row, column) for row in rows)
        ]
        in_parent, is_duplex = None, scope.is_duplex
        if scope.parent is not None:
            index = self._indexes[scope.parent]
            in_parent = Action(index, self.tables[index].columns.index(scope.name))
            is_duplex |= self.tables[index].is_duplex
        return ScopeTable(
            name=scope.name,
            columns=columns,
            rows=tuple(_with_awaited(scope, columns, *each) for each in enumerate(rows)),
            levels={r: LEVELS.index(scope.severities.get(r, "none")) for r in SCOPE_RULES},
            ending=words(ending),
            in_parent=in_parent,
            key_length=len(scope.key),
            first_number=scope.first_number,
            is_kept=scope.is_run or scope.is_once,
            overlaps=scope.overlaps,
            needs_no_end=not (scope.overlaps or scope.join)
            and all(r.is_complete for r in rows[1:]),
            joined_json=scope.join.json if scope.join else None,
            is_duplex=is_duplex,
        )

    def _with_fields(
        self, action: Action, scope: OrderScope, name: str, selector: Selector
    ) -> Action:
        each, join = selector.each, None
        if rule := scope.join:
            parts = () if name in rule.excepted else rule.parts
            # Where one field holds both, it is the whole only for the names that add no part.
            equals = [pointer for pointer in rule.equals if pointer not in parts]
            if parts or equals:
                join = JoinCheck(self._fields(parts, each), self._fields(equals, each))
        return action._replace(
            each=self._arrays(each),
            where=tuple(
                ValueTest(field, condition.values, condition.is_negated)
                for condition in selector.where
                for field in self._fields([condition.pointer], each)
            ),
            key=self._key(selector.key, each),
            matches=tuple(self._match(match, name, selector) for match in scope.matches),
            join=join,
            pointer=_key_pointer(selector),
            name=scope.words.get(name, "" if selector.kinds else name),
        )

    def _match(self, match: MatchRule, name: str, selector: Selector) -> MatchCheck:
        each = selector.each
        telling = {pointers.join([self._keys.get(kind, "")]) for kind in selector.kinds}
        tells_kind = not each and len(telling) == 1 and telling <= set(match.field)
        key = self._key(match.inherited_key, each)
        inherited = match.inherited_scope if len(key) == len(match.inherited_key) else None
        return MatchCheck(
            fields=self._fields(match.field, each),
            opener_fields=self._fields(match.opener, each),
            cases=match.cases,
            is_compared=name not in match.excepted,
            inherited_scope=None if inherited is None else self._indexes[inherited],
            inherited_key=key,
            is_always_there=match.is_required or tells_kind,
        )

    def _key(self, key: Iterable[KeyPointer], each: str | None) -> tuple[KeyField, ...]:
        return tuple(
            KeyField(field, part.is_optional)
            for part in key
            for field in self._fields([part.pointer], each)
        )

    def _fields(self, written: Iterable[str], each: str | None) -> tuple[int, ...]:
        """A pointer that goes up too far for this selector reads nothing, and is left out."""
        resolved = (resolve(pointer, each) for pointer in written)
        return tuple(self._intern(paths)[-1] for paths in resolved if paths)

    def _arrays(self, each: str | None) -> tuple[int, ...]:
        paths = resolve("", each)
        assert paths
        return self._intern(paths[:-1])

    def _intern(self, paths: Iterable[tuple[str, ...]]) -> tuple[int, ...]:
        indexes: tuple[int, ...] = ()
        pointer = ""
        for path in paths:
            pointer += pointers.join(("*", *path) if indexes else path)
            field = FieldRef(indexes, path, pointer)
            indexes += (self.fields.setdefault(field, len(self.fields)),)
        return indexes


def _key_pointer(selector: Selector) -> str:
    """Return the outermost array, or else the last part of the key."""
    if selector.each:
        return re.split(_NESTING, selector.each)[0]
    return selector.key[-1].pointer if selector.key else ""


def _words(scope: OrderScope, name: str) -> list[str]:
    """A finding spells out the kinds behind a name, unless that has a pattern or no kind."""
    if name in scope.words:
        return [scope.words[name]]
    kinds = [kind for selector in scope.events.get(name, ()) for kind in selector.kinds]
    return kinds if kinds and not any("*" in kind for kind in kinds) else [name]


def _with_awaited(scope: OrderScope, columns: Sequence[str], state: int, row: StateRow) -> StateRow:
    if row.is_complete or not scope.words:
        return row
    cells = zip(columns, row.cells, strict=True)
    onward = (name for name, cell in cells if not (cell.rule or cell.aborts or cell.state == state))
    return row._replace(awaited=tuple(scope.words[name] for name in onward if name in scope.words))


def _ends(rows: Sequence[StateRow], row: StateRow, column: int) -> bool:
    cell = row.cells[column]
    return not row.has_ended and not cell.rule and rows[cell.state].has_ended


def _completes(rows: Sequence[StateRow], row: StateRow, column: int) -> bool:
    cell = row.cells[column]
    is_regular = not cell.rule and not cell.aborts and not row.has_ended
    return is_regular and not row.is_complete and rows[cell.state].is_complete
