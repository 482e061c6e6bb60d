"""Finds each fault and each piece of drift in a value that failed the fast check.

A schema is compiled to a function that walks a value beside the model. For the event
`{"type": "log", "blocks": [{"type": "text", "text": 1, "txet": ""}]}` it follows both tags, and
so gives one error at `/blocks/0/text` and one note at `/blocks/0/txet`.

These faults only word a verdict, and never decide it: see `event_checks`.
"""

from collections.abc import Callable
from functools import cache
from itertools import islice
from typing import Any, TypeAlias

from runwire.documents.nodes import Nodes, SchemaNode, as_node
from runwire.model.cases import Case, Others
from runwire.model.schema import Schema
from runwire.text.wording import counted
from runwire.validation.explain.choosing import Chooser, Test
from runwire.validation.explain.faults import (
    MAX_FAULTS,
    Branch,
    Fault,
    Key,
    forbidden_field,
    gather,
    missing_among,
    step_to,
    unlisted,
)
from runwire.validation.explain.limits import Limits

Check: TypeAlias = Callable[[Any], list[Fault] | None]

_CALLS_BEFORE_COMPILING = 300
"""Where an object is explained so often, it pays to skip its sound members in one call each."""
_PYTHON_TYPES: dict[str, type] = {
    "string": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "null": type(None),
    "array": list,
    "object": dict,
}


class Explainer:
    """Compiles each check on its first use, and keeps it."""

    def __init__(self) -> None:
        self.chooser = Chooser()
        self.limits = Limits(self.chooser, self._faults_under)
        self.check_of: Callable[[Schema], Check] = cache(self._check_of_schema)
        self._check_of_case: Callable[[Case], Check] = cache(self._compile_case)

    def _faults_under(self, node: SchemaNode, value: Any) -> list[Fault]:
        return self.check_of(Schema.of([node]))(value) or []

    def _check_of_nodes(self, nodes: Nodes) -> Check:
        return self.check_of(Schema.of(nodes))

    def _check_of_schema(self, schema: Schema) -> Check:
        check = self._choosing(schema)
        if schema.convention is None:
            return check
        check_convention = self._choosing(schema.convention)

        def check_both(value: Any) -> list[Fault] | None:
            if errors := [fault for fault in check(value) or () if fault.is_error]:
                return errors
            faults = check_convention(value)
            for fault in faults or ():
                if fault.is_error:
                    fault.rule, fault.is_error = "payload-convention", False
            return faults

        return check_both

    def _choosing(self, schema: Schema) -> Check:
        choose = self.chooser.choose
        tag = schema.tag
        tag_name = tag.path[0] if tag and len(tag.path) == 1 else None
        direct: dict[object, Check] = {}
        """For the Python types, and the tags, that leave no choice."""

        def check(value: Any) -> list[Fault] | None:
            key: object = type(value)
            if key is dict and tag_name and type(value.get(tag_name)) is str:
                key = value[tag_name]
            if quick := direct.get(key):
                return quick(value)
            chosen = choose(schema, value)
            if chosen.case is None:
                return [*chosen.faults] or self.limits.by_library(as_node(schema.nodes), value)
            if chosen.is_clean:
                return None
            check_case = _behind_tags(chosen.tags, self._check_of_case(chosen.case))
            is_told_by_key = chosen.tags == (key,) if chosen.tags else key is not float
            if chosen.is_only and is_told_by_key:
                direct[key] = check_case
            return [*chosen.faults, *(check_case(value) or ())]

        return check

    def _compile_case(self, case: Case) -> Check:
        if case.type == "object":
            structure = self._object(case)
        elif case.type == "array":
            structure = self._array(case)
        else:
            structure = _scalar(case)
        limits = [node for keyword, node in case.limits if keyword != "unevaluatedItems"]
        if not limits:
            return structure
        fits = self.chooser.test_of(as_node(limits))

        def check(value: Any) -> list[Fault] | None:
            faults = structure(value)
            if fits(value) or (faults and faults[0].is_error and not faults[0].steps):
                return faults
            return _joined(faults or [], self.limits.faults(limits, value))

        return check

    def _object(self, case: Case) -> Check:
        required = frozenset(case.required)
        fields = {name: case.member(name) for name in case.fields}
        checks: dict[str, Check] = {}
        plain = {name: _plain_type(nodes) for name, nodes in fields.items()}
        is_clean: dict[str, Test] = {}
        limit = MAX_FAULTS if case.others is Others.UNKNOWN else 2 * MAX_FAULTS
        says_nothing = not (fields or case.patterns or case.conditional_fields)
        is_free = says_nothing and case.others is Others.EXPECTED and _is_anything(case.rest)
        calls = 0

        def check(value: Any) -> list[Fault] | None:
            nonlocal calls
            if (calls := calls + 1) == _CALLS_BEFORE_COMPILING:
                tested = (name for name in fields if not plain[name])
                closed_test_of = self.chooser.closed_test_of
                is_clean.update({name: closed_test_of(Schema.of(fields[name])) for name in tested})
            faults = [] if value.keys() >= required else _missing(case, value)
            if is_free:
                return faults
            for name, member in value.items():
                if plain.get(name) is type(member) or (name in is_clean and is_clean[name](member)):
                    continue
                if name not in fields:
                    if len(faults) < limit:
                        self._check_other(case, name, member, faults)
                    continue
                if name not in checks:
                    checks[name] = self._check_of_nodes(fields[name])
                if found := checks[name](member):
                    gather(faults, found, name)
            if case.fillings:
                self._check_fillings(case, value, faults)
            return faults

        return check

    def _check_fillings(self, case: Case, value: Any, faults: list[Fault]) -> None:
        """Add the drift in fields that a condition gives a shape. Its limit words any error."""
        for name in case.fillings:
            if name in value and (nodes := self.chooser.filled_in(case, name, value)):
                found = self._check_of_nodes(nodes)(value[name]) or ()
                gather(faults, [fault for fault in found if not fault.is_error], name)

    def _check_other(self, case: Case, name: str, member: Any, faults: list[Fault]) -> None:
        """Add the faults of a member that is no field, or only a conditional one."""
        if case.others is Others.UNKNOWN and not case.declares(name):
            problem = "unknown field {name}"
            faults.append(
                Fault("unknown-field", problem, step_to(name), key=name, choices=case.fields)
            )
            return
        schema = Schema.of(case.member(name))
        if not schema.cases:
            faults.append(forbidden_field(name, case.fields))
            return
        found = self.check_of(schema)(member)
        if name not in case.conditional_fields:
            gather(faults, found or [], Key(name))
            return
        # Its condition is a limit, which words any error. Drift counts where the value fits.
        nodes = case.conditional_fields[name]
        if not found and self.chooser.test_of(nodes[0])(member):
            found = [f for f in self._check_of_nodes(nodes)(member) or () if not f.is_error]
        gather(faults, found or [], name)

    def _array(self, case: Case) -> Check:
        length = len(case.items.prefix)
        checks = [self._check_of_nodes(case.item(index)) for index in range(length + 1)]
        plain = None if length else _plain_type(case.item(0))
        is_free = not length and _is_anything(case.item(0))

        def check(value: Any) -> list[Fault] | None:
            faults: list[Fault] = []
            for index, item in enumerate(() if is_free else value):
                if length and index == length and case.items.rest is None:
                    if not any(keyword == "maxItems" for keyword, _ in case.limits):
                        faults.append(
                            Fault("schema", f"must have at most {counted(length, 'item')}")
                        )
                    break
                if type(item) is not plain and (found := checks[min(index, length)](item)):
                    gather(faults, found, index)
                    is_full = len(faults) >= MAX_FAULTS and faults[-1].is_error
                    if is_full or len(faults) >= 2 * MAX_FAULTS:
                        break
            return faults

        return check


def _behind_tags(tags: tuple[str, ...], check: Check) -> Check:
    if not tags:
        return check
    steps = [Branch(tag) for tag in reversed(tags)]

    def check_variant(value: Any) -> list[Fault] | None:
        faults = check(value)
        for fault in faults or ():
            fault.steps += steps
        return faults

    return check_variant


def _is_anything(nodes: Nodes) -> bool:
    return not any(node.asserting for node in nodes)


def _plain_type(nodes: Nodes) -> type | None:
    """Return a Python type whose every value fits some nodes, to spare a call."""
    if not nodes or any("object" in node.types and node.asserting for node in nodes):
        return None
    schema = Schema.of(nodes)
    if len(schema.cases) != 1 or schema.convention:
        return None
    case = schema.cases[0]
    is_plain = case.type not in ("object", "array", "any") and not case.limits
    return _PYTHON_TYPES[case.type] if is_plain and case.values is None else None


def _scalar(case: Case) -> Check:
    values = case.values
    if values is None or case.type == "null":
        return lambda _: None
    known = frozenset(values)

    def check(value: Any) -> list[Fault] | None:
        if value in known:
            return None
        if case.is_closed_list:
            return [unlisted(value, dict.fromkeys(values))]
        fault = Fault("unknown-value", "unknown value {name}", name=value, choices=values)
        fault.is_unlisted = True
        return [fault]

    return check


def _missing(case: Case, value: dict[str, Any]) -> list[Fault]:
    strangers = tuple(islice((name for name in value if name not in case.fields), MAX_FAULTS))
    return [missing_among(name, strangers) for name in case.required if name not in value]


def _joined(structural: list[Fault], others: list[Fault]) -> list[Fault]:
    """Add faults, but none at a place that has an error already. An error outdoes a note."""
    taken = {fault.place for fault in structural if fault.is_error}
    added = [fault for fault in others if fault.place not in taken]
    outdone = {fault.place for fault in added}
    return [fault for fault in structural if fault.place not in outdone] + added
