"""Writes one action as Python source that does the common cases without the interpreter.

A cell is plain if it reports nothing and touches no other instance. Nearly every event of a sound
stream meets such a cell. For the `delta` of `start delta* stop`, that is:

    try:
        key = (0, part0) if type(part0 := event.f1) is int or ... else None
    except AttributeError:
        key = None
    if key:
        found = instances.get(key)
        if found is not None and found.state == 1:
            pass
        else:
            checker.step(run, value123, key, (event,), kind, line)
    elif key is None:
        checker.apply_to(run, value123, (event,), kind, line)

Whatever is unusual goes to the interpreter, which alone reports anything. Source is written, as
`dataclasses` does, because closures took twice the time. It holds no text of the catalog: values
come in by name.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from textwrap import indent
from typing import Any, NamedTuple

import msgspec

from runwire.order import interpreter
from runwire.order.instances import MAX_KEPT_LENGTH, Instance
from runwire.order.tables import Action, Cell, MatchCheck, OrderTables

INDENT = "    "
_BY_KEY = """\
try:
    key = {key}
except AttributeError:
    key = None
if key:
{body}
elif key is None:
    checker.apply_to(run, {action}, {subject}, kind, line)"""
_EACH = """\
try:
    items = {array}
except AttributeError:
    items = None
if type(items) is list:
    for {item} in items:
{body}"""
_SHARED_EACH = """\
try:
    items = {array}
except AttributeError:
    items = None
if type(items) is list:
    if len(items) == 1:
        {item} = items[0]
{single}
    else:
{several}"""


_BLANK = Instance((), None, None, 0)
_FIRST_SLOTS = ("key", "parent", "kind", "line", "state")
_QuickInstance = msgspec.defstruct(
    "Instance",
    [
        (name, Any, getattr(_BLANK, name))
        for name in dict.fromkeys(_FIRST_SLOTS + Instance.__slots__)
    ],
    eq=False,
)
"""An `Instance` that native code makes, and so sooner. The interpreter does without msgspec."""


class _Shortcut(NamedTuple):
    """Source that tests `found`, the instance with the `key` at hand, and source that acts."""

    test: str
    statements: list[str]


class ShortcutWriter:
    """Writes the actions of some tables. Their source runs with `namespace` as its globals."""

    def __init__(self, tables: OrderTables, attributes: list[str] | None) -> None:
        """`attributes` leads to each field. Without it, only the interpreter can read events."""
        self._tables, self._attributes = tables, attributes
        self.namespace: dict[str, Any] = {"Instance": _QuickInstance}

    def named(self, value: Any) -> str:
        name = f"value{id(value)}"
        self.namespace[name] = value
        return name

    def idle_states(self, action: Action) -> set[int]:
        """Return the states in which an action neither moves, checks nor reports anything."""
        return set() if action.matches or action.join else self._staying_states(action)

    def sources(self, actions: Sequence[Action], depth: int = 0) -> Iterator[str]:
        """Write actions in a row, inside the items at hand of their first `depth` arrays.

        An array mostly has one item or none, so actions that share it also share one look at it.
        """
        for array, group in groupby(actions, lambda action: action.each[depth : depth + 1]):
            alike = list(group)
            looping = [self.source(action, depth) for action in alike]
            if not array or len(alike) < 2 or not all(map(self._has_shortcuts, alike)):
                yield from looping
                continue
            yield _SHARED_EACH.format(
                array=self._field(array[0]),
                item=_holder(depth + 1),
                single=indent("\n".join(self.sources(alike, depth + 1)), INDENT * 2),
                several=indent("\n".join(looping), INDENT * 2),
            )

    def _has_shortcuts(self, action: Action) -> bool:
        # Python's `in` takes `true` for 1, so only text and null are compared here.
        tests_text = all(v is None or isinstance(v, str) for t in action.where for v in t.values)
        return self._attributes is not None and tests_text

    def source(self, action: Action, outer_arrays: int = 0) -> str:
        if not self._has_shortcuts(action):
            return f"checker.apply(run, {self.named(action)}, event, kind, line)"
        subject = f"({', '.join(map(_holder, range(len(action.each) + 1)))},)"
        source = self._by_instance(action, subject)
        if action.key or action.where:
            body, name = indent(source, INDENT), self.named(action)
            source = _BY_KEY.format(key=self._key(action), body=body, action=name, subject=subject)
        else:
            source = f"key = ({action.scope},)\n{source}"
        for depth, array in reversed(list(enumerate(action.each, 1))[outer_arrays:]):
            body = indent(source, INDENT * 2)
            source = _EACH.format(array=self._field(array), item=_holder(depth), body=body)
        return source

    def _key(self, action: Action) -> str:
        """The key is `()` if a condition fails, and None if a part is not a plain id."""
        parts = [f"part{index}" for index in range(len(action.key))]
        key = f"({', '.join([str(action.scope), *parts])},)"
        plain = [
            f"(type({part} := {self._field(field)}) is int"
            f" or type({part}) is str and len({part}) <= {MAX_KEPT_LENGTH})"
            for part, (field, _) in zip(parts, action.key, strict=True)
        ]
        if plain:
            key = f"({key} if {' and '.join(plain)} else None)"
        tests = [
            f"{self._field(field)} {'not in' if is_negated else 'in'} {self.named(values)}"
            for field, values, is_negated in action.where
        ]
        return f"{key} if {' and '.join(tests)} else ()" if tests else key

    def _field(self, field: int) -> str:
        assert self._attributes
        return f"{_holder(len(self._tables.fields[field].arrays))}.{self._attributes[field]}"

    def _first(self, fields: Sequence[int]) -> str:
        """Read the first of some fields that is there. Most events lack them, so nothing raises."""
        assert self._attributes
        if not fields:
            return "None"
        source = _holder(len(self._tables.fields[fields[0]].arrays))
        for attribute in self._attributes[fields[0]].split("."):
            is_sure = source == "event"
            source = f"event.{attribute}" if is_sure else f"getattr({source}, {attribute!r}, None)"
        if len(fields) == 1:
            return source
        return f"(first if (first := {source}) is not None else {self._first(fields[1:])})"

    def _by_instance(self, action: Action, subject: str) -> str:
        step = f"checker.step(run, {self.named(action)}, key, {subject}, kind, line)"
        if action.matches or action.join:
            shortcuts = [*self._with_sound_values(action), *self._unopened(action)]
        else:
            shortcuts = [*self._going_on(action), *self._unopened(action), *self._beginning(action)]
        lines = ["found = instances.get(key)"]
        for test, statements in shortcuts:
            lines.append(f"{'if' if len(lines) == 1 else 'elif'} {test}:")
            lines += [INDENT + statement for statement in statements or ["pass"]]
        return "\n".join([*lines, "else:", INDENT + step]) if len(lines) > 1 else step

    def _with_sound_values(self, action: Action) -> Iterator[_Shortcut]:
        """An event that leaves the state as it is, and whose values plainly match."""
        if not (states := self._staying_states(action) - {0}):
            return
        tests = [f"found is not None and found.state {_among(states)} and not found.below"]
        tests += [self._match(*each) for each in enumerate(action.matches) if each[1].is_compared]
        statements = []
        if join := action.join:
            tests.append(f"{self._first(join.equals)} is None")
            statements.append(f"if type(part := {self._first(join.parts)}) is str:")
            statements.append(f"{INDENT}checker.add_part(found, part, kind, line)")
        yield _Shortcut(" and ".join(tests), statements)

    def _match(self, index: int, match: MatchCheck) -> str:
        opener = f"found.values[{index}]"
        if match.cases is None:
            fits = f"value == {opener}"
        else:  # Only the interpreter applies a schema.
            lists = {name: () if type(case) is str else case for name, case in match.cases.items()}
            fits = f"type({opener}) is str and value in {self.named(lists)}.get({opener}, (value,))"
        test = f"type(value := {self._first(match.fields)}) is str and found.values and {fits}"
        may_be_absent = match.inherited_scope is None and not match.is_always_there
        return f"({test} or value is None)" if may_be_absent else test

    def _going_on(self, action: Action) -> Iterator[_Shortcut]:
        scope = self._tables.scopes[action.scope]
        if idle := self.idle_states(action) - {0}:
            yield _Shortcut(f"found is not None and found.state {_among(idle)}", [])
        for state, cell in enumerate(self._cells(action)):
            is_move = cell == Cell(cell.state, due_children=cell.due_children)
            if state in (0, cell.state) or not is_move:
                continue
            test = f"found is not None and found.state == {state}"
            is_final = scope.rows[cell.state].is_final
            if is_final or cell.due_children:
                test += " and not (found.children or found.below or found.silence)"
            if not is_final or scope.is_kept:
                yield _Shortcut(test, self._moving(action, cell))
            else:
                leaving = ["del found.parent.children[found]"] if scope.in_parent else []
                yield _Shortcut(test, ["del instances[key]", *leaving])

    def _unopened(self, action: Action) -> Iterator[_Shortcut]:
        scope, cell = self._tables.scopes[action.scope], self._cells(action)[0]
        if cell == Cell(0) or (cell.rule == "unopened" and not scope.levels["unopened"]):
            yield _Shortcut("found is None", [])

    def _beginning(self, action: Action) -> Iterator[_Shortcut]:
        scope, cell = self._tables.scopes[action.scope], self._cells(action)[0]
        is_plain = cell == Cell(cell.state, begins=True) and scope.first_number is None
        if not is_plain or scope.rows[cell.state].is_final:
            return
        test = f"found is None and len(instances) + run.stacked < {interpreter.MAX_INSTANCES}"
        parent, joining = "None", []
        if in_parent := scope.in_parent:
            length = self._tables.scopes[in_parent.scope].key_length
            parts = [str(in_parent.scope), *(f"key[{index + 1}]" for index in range(length))]
            test += f" and (parent := instances.get(({', '.join(parts)},))) is not None"
            test += (
                f" and parent.state {_among(self.idle_states(in_parent) - {0})} and parent.children"
            )
            parent, joining = "parent", ["parent.children[found] = None"]
        creating = f"found = instances[key] = Instance(key, {parent}, kind, line, {cell.state})"
        moving = self._moving(action, cell) if action.scope == self._tables.run_scope else []
        yield _Shortcut(test, [creating, *moving, *joining])

    def _moving(self, action: Action, cell: Cell) -> list[str]:
        is_run = action.scope == self._tables.run_scope
        return [f"found.state = {'run.state = ' if is_run else ''}{cell.state}"]

    def _staying_states(self, action: Action) -> set[int]:
        return {state for state, cell in enumerate(self._cells(action)) if cell == Cell(state)}

    def _cells(self, action: Action) -> list[Cell]:
        return [row.cells[action.column] for row in self._tables.scopes[action.scope].rows]


def _among(states: set[int]) -> str:
    return f"== {min(states)}" if len(states) == 1 else f"in {tuple(states)}"


def _holder(depth: int) -> str:
    """Name the event, or the item at hand of an array so many levels down."""
    return f"item{depth}" if depth else "event"
