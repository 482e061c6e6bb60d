"""Writes one action as Python source that does the common cases without the interpreter.

A cell is plain if it reports nothing, checks no value and touches no other instance. Nearly every
event of a sound stream meets such a cell. For the `delta` of `start delta* stop`, that is:

    try:
        key = (0, part0) if type(part0 := event.f1) is int or ... else None
    except AttributeError:
        key = None
    if key:
        found = run.instances.get(key)
        if found is not None and found.state in {1}:
            pass
        else:
            checker.step(run, value0, key, (event,), kind, line)
    elif key is None:
        checker.apply_to(run, value0, (event,), kind, line)

Whatever is unusual goes to the interpreter, which alone reports anything. Source is written, as
`dataclasses` does, because closures took twice the time. It holds no text of the catalog: values
come in by name.
"""

from collections.abc import Iterator
from textwrap import indent
from typing import Any, NamedTuple

from runwire.order import interpreter
from runwire.order.instances import MAX_KEPT_LENGTH, Instance
from runwire.order.tables import Action, Cell, OrderTables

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
    items = event.{array}
except AttributeError:
    items = None
if type(items) is list:
    for item in items:
{body}"""


class _Shortcut(NamedTuple):
    """Source that tests `found`, the instance with the `key` at hand, and source that acts."""

    test: str
    statements: list[str]


class ShortcutWriter:
    """Writes the actions of some tables. Their source runs with `namespace` as its globals."""

    def __init__(self, tables: OrderTables, attributes: list[str] | None) -> None:
        """`attributes` leads to each field. Without it, only the interpreter can read events."""
        self._tables, self._attributes = tables, attributes
        self.namespace: dict[str, Any] = {"Instance": Instance}
        self._names: dict[int, str] = {}

    def named(self, value: Any) -> str:
        name = self._names.setdefault(id(value), f"value{len(self._names)}")
        self.namespace[name] = value
        return name

    def idle_states(self, action: Action) -> set[int]:
        """Return the states in which an action neither moves, checks nor reports anything."""
        if action.matches or action.join:
            return set()
        return {state for state, cell in enumerate(self._cells(action)) if cell == Cell(state)}

    def source(self, action: Action) -> str:
        # Python's `in` takes `true` for 1, so only text and null are compared here.
        tests_text = all(v is None or isinstance(v, str) for t in action.where for v in t.values)
        if self._attributes is None or len(action.each) > 1 or not tests_text:
            return f"checker.apply(run, {self.named(action)}, event, kind, line)"
        subject = "(event, item)" if action.each else "(event,)"
        source = self._by_instance(action, subject)
        if action.key or action.where:
            body, name = indent(source, INDENT), self.named(action)
            source = _BY_KEY.format(key=self._key(action), body=body, action=name, subject=subject)
        else:
            source = f"key = ({action.scope},)\n{source}"
        if action.each:
            return _EACH.format(
                array=self._attributes[action.each[0]], body=indent(source, INDENT * 2)
            )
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
        holder = "item" if self._tables.fields[field].arrays else "event"
        return f"{holder}.{self._attributes[field]}"

    def _by_instance(self, action: Action, subject: str) -> str:
        step = f"checker.step(run, {self.named(action)}, key, {subject}, kind, line)"
        if action.matches or action.join:
            return step
        lines = ["found = run.instances.get(key)"]
        for test, statements in (*self._going_on(action), *self._beginning(action)):
            lines.append(f"{'if' if len(lines) == 1 else 'elif'} {test}:")
            lines += [INDENT + statement for statement in statements or ["pass"]]
        return "\n".join([*lines, "else:", INDENT + step]) if len(lines) > 1 else step

    def _going_on(self, action: Action) -> Iterator[_Shortcut]:
        scope = self._tables.scopes[action.scope]
        if idle := self.idle_states(action) - {0}:
            yield _Shortcut(f"found is not None and found.state in {idle}", [])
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
                yield _Shortcut(test, ["del run.instances[key]", *leaving])

    def _beginning(self, action: Action) -> Iterator[_Shortcut]:
        scope, cell = self._tables.scopes[action.scope], self._cells(action)[0]
        if cell == Cell(0) or (cell.rule == "unopened" and not scope.levels["unopened"]):
            yield _Shortcut("found is None", [])
        is_plain = cell == Cell(cell.state, begins=True) and scope.first_number is None
        if not is_plain or scope.rows[cell.state].is_final:
            return
        test = f"found is None and len(run.instances) + run.stacked < {interpreter.MAX_INSTANCES}"
        parent, joining = "None", []
        if in_parent := scope.in_parent:
            length = self._tables.scopes[in_parent.scope].key_length
            parts = [str(in_parent.scope), *(f"key[{index + 1}]" for index in range(length))]
            test += f" and (parent := run.instances.get(({', '.join(parts)},))) is not None"
            test += f" and parent.state in {tuple(self.idle_states(in_parent))} and parent.children"
            parent, joining = "parent", ["parent.children[found] = None"]
        creating = f"found = run.instances[key] = Instance(key, {parent}, kind, line)"
        yield _Shortcut(test, [creating, *self._moving(action, cell), *joining])

    def _moving(self, action: Action, cell: Cell) -> list[str]:
        is_run = action.scope == self._tables.run_scope
        return [f"found.state = {'run.state = ' if is_run else ''}{cell.state}"]

    def _cells(self, action: Action) -> list[Cell]:
        return [row.cells[action.column] for row in self._tables.scopes[action.scope].rows]
