"""Finds each fault and each piece of drift in a value that failed the fast check.

A shape is compiled to a function that follows tags, so a bad field inside a union gives one
fault at that field. Shapes are approximate, so these faults only word a verdict: see `events`.
"""

from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from itertools import islice
from typing import Any, TypeAlias

from runwire import pointers
from runwire.catalog.compiler import Compiler
from runwire.catalog.shapes import (
    Array,
    Customary,
    Either,
    Nothing,
    Record,
    Ref,
    Scalar,
    Shape,
    Variants,
    is_anything,
    options,
    resolve,
)
from runwire.documents.bundle import bundled
from runwire.documents.keywords import json_type
from runwire.documents.nodes import SchemaNode
from runwire.documents.validators import value_validator
from runwire.model.unions import tag_name
from runwire.text.names import is_field_name
from runwire.text.quoting import quote
from runwire.text.wording import suggestion
from runwire.validation.closed_form import NO_DRIFT, closed_form
from runwire.validation.explain.constraints import Constraints
from runwire.validation.explain.faults import (
    MAX_FAULTS,
    Branch,
    Fault,
    Key,
    forbidden_field,
    gather,
    is_among,
    missing_field,
    one_of,
    step_to,
    type_names,
    unlisted,
    wrong_type,
)

Check: TypeAlias = Callable[[Any], list[Fault] | None]

_CALLS_BEFORE_COMPILING = 300
"""Where an object is explained so often, it pays to pass over its sound members in one call."""
_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (float, int),
    "boolean": (bool,),
    "null": (type(None),),
}


class Explainer:
    def __init__(self, types: Mapping[str, Shape]) -> None:
        # Shapes that only a fault needs are kept apart, or they would turn up in bindings.
        self._compiler = Compiler()
        self.constraints = Constraints(self._faults_under)
        self._of_nodes = _Checks(self._compiler, self.constraints)
        self.check_of = _Checks(types, self.constraints).of

    def _faults_under(self, node: SchemaNode, value: Any) -> list[Fault]:
        return self._of_nodes.of(self._compiler.compile([node]))(value) or []


class _Checks:
    def __init__(self, types: Mapping[str, Shape], constraints: Constraints) -> None:
        self._types = types
        self._constraints = constraints
        self.of = cache(self._compile)
        self._test_of = cache(self._closed_test)

    def _compile(self, shape: Shape) -> Check:
        check = self._structure(shape)
        if shape.implied:
            check = _only_for(next(iter(options(shape, self._types))), check)
        return self._constrained(shape, check) if shape.constraints else check

    def _structure(self, shape: Shape) -> Check:
        match shape:
            case Scalar():
                return _scalar(shape)
            case Record():
                return self._record(shape)
            case Array():
                return self._array(shape)
            case Variants():
                return self._variants(shape)
            case Either():
                return self._either(shape)
            case Ref():
                target = resolve(shape, self._types)
                return lambda value: self.of(target)(value)  # Late, as types can be recursive.
            case Customary():
                return _as_convention(self.of(shape.shape))
            case Nothing():
                return lambda _: [Fault("schema", "is not allowed here")]
        return lambda _: None

    def _constrained(self, shape: Shape, structure: Check) -> Check:
        node = SchemaNode(shape.origin, shape.constraints)
        fits = self._constraints.test_of(node)

        def check(value: Any) -> list[Fault] | None:
            faults = structure(value)
            if fits(value) or (faults and faults[0].is_error and not faults[0].steps):
                return faults
            return _joined(faults or [], self._constraints.faults(node, value))

        return check

    def _closed_test(self, shape: Shape) -> Callable[[Any], bool]:
        """Return a quick test that a value passes only if its check would find nothing."""
        written = SchemaNode(shape.origin, {"allOf": list(shape.nodes)})
        return value_validator(bundled(closed_form(written, shape, self._types, NO_DRIFT))).is_valid

    def _plain_type(self, shape: Shape) -> type | None:
        """Return a Python type whose every value fits the shape, to spare a call."""
        shape = resolve(shape, self._types)
        if isinstance(shape, Scalar) and shape.values is None and not shape.constraints:
            return _PYTHON_TYPES[shape.type][0]
        return None

    def _record(self, shape: Record) -> Check:
        checks = {name: self.of(member) for name, member in shape.fields.items()}
        plain = {name: self._plain_type(member) for name, member in shape.fields.items()}
        required = frozenset(shape.required)
        limit = 2 * MAX_FAULTS if shape.rest else MAX_FAULTS
        rest = self.of(shape.map_values) if shape.map_values else None
        is_free = shape.rest and is_anything(shape.rest) and not shape.rest.constraints

        is_clean: dict[str, Callable[[Any], bool]] = {}
        calls = 0

        def check(value: Any) -> list[Fault] | None:
            nonlocal calls
            if type(value) is not dict:
                return wrong_type("an object", value)
            if (calls := calls + 1) == _CALLS_BEFORE_COMPILING:
                tested = (n for n, member in shape.fields.items() if member.nodes and not plain[n])
                is_clean.update({name: self._test_of(shape.fields[name]) for name in tested})
            faults = [] if value.keys() >= required else _missing(shape, value)
            if is_free and not checks:
                return faults
            for name, member in value.items():
                if plain.get(name) is type(member) or (name in is_clean and is_clean[name](member)):
                    continue
                if name in checks:
                    if found := checks[name](member):
                        gather(faults, found, name)
                elif rest:
                    if found := rest(member):
                        gather(faults, found, Key(name))
                elif len(faults) < limit and (shape.rest or name not in required):
                    faults.append(_stranger(shape, name))
            return faults

        return check

    def _array(self, shape: Array) -> Check:
        check_item = self.of(shape.items)
        plain = self._plain_type(shape.items)

        def check(value: Any) -> list[Fault] | None:
            if type(value) is not list:
                return wrong_type("an array", value)
            faults: list[Fault] = []
            for index, item in enumerate(value):
                if type(item) is not plain and (found := check_item(item)):
                    gather(faults, found, index)
                    if len(faults) >= 2 * MAX_FAULTS or (
                        len(faults) >= MAX_FAULTS and faults[-1].is_error
                    ):
                        break
            return faults

        return check

    def _either(self, shape: Either) -> Check:
        by_type = options(shape, self._types)
        expected = type_names(by_type) if "any" not in by_type else ""
        scalars = [resolve(option, self._types) for option in by_type.values()]
        values = _all_values(scalars)
        if "number" in by_type:
            by_type.setdefault("integer", by_type["number"])

        def check(value: Any) -> list[Fault] | None:
            option = by_type.get(json_type(value)) or by_type.get("any")
            if option and (not values or is_among(value, values)):
                return self.of(option)(value)
            return [unlisted(value, values)] if values else wrong_type(expected, value)

        return check

    def _variants(self, shape: Variants) -> Check:
        within, name = shape.within, shape.tag
        if_untagged = _untagged(shape)

        def check(value: Any) -> list[Fault] | None:
            holder = pointers.field_at(value, within) if within else value
            stated = holder.get(name) if type(holder) is dict else None
            tag = stated if type(stated) is str else tag_name(stated) if shape.values else None
            if tag is None:
                return if_untagged(value)
            faults: list[Fault] = []
            variant = shape.variants.get(tag)
            if variant is None and not shape.has_catch_all:
                faults.append(_unknown_tag(shape, stated))
                variant = shape.fallback
            if variant and (found := self.of(variant)(value)):
                gather(faults, found, Branch(tag))
            return faults

        return check


def _all_values(choices: list[Shape]) -> list[Any]:
    """Return every value of some shapes, if each is a closed list. Else return none."""
    values: list[Any] = []
    for shape in choices:
        if not isinstance(shape, Scalar) or shape.extensible:
            return []
        if shape.type != "null" and not shape.values:
            return []
        values += shape.values or [None]
    return values


def _joined(structural: list[Fault], others: list[Fault]) -> list[Fault]:
    """Add faults, but none at a place that has an error already. An error outdoes a note."""
    taken = {fault.place for fault in structural if fault.is_error}
    added = [fault for fault in others if fault.place not in taken]
    outdone = {fault.place for fault in added}
    return [fault for fault in structural if fault.place not in outdone] + added


def _untagged(shape: Variants) -> Check:
    """Say why a value has no tag. Where it needs none, something else is wrong."""

    def check(value: Any) -> list[Fault] | None:
        steps: list[str] = []
        for name in shape.path:
            if type(value) is not dict:
                faults = wrong_type("an object", value)
                break
            if name not in value:
                faults = [_missing_field(name, tuple(islice(value, MAX_FAULTS)))]
                break
            steps.append(name)
            value = value[name]
        else:
            known = [shape.values.get(name, name) for name in shape.variants]
            faults = [unlisted(value, known)] if shape.values else wrong_type("a string", value)
        is_absent = len(steps) < len(shape.path)
        faults[0].steps += reversed(steps)
        return None if shape.has_catch_all or (is_absent and shape.is_tag_optional) else faults

    return check


def _scalar(shape: Scalar) -> Check:
    types = _PYTHON_TYPES[shape.type]
    expected = type_names([shape.type])
    values = frozenset(shape.values or ())
    rule, problem = (
        ("unknown-value", "unknown value {name}")
        if shape.extensible
        else ("schema", f"got {{name}}, expected {one_of(shape.values or ())}")
    )

    def check(value: Any) -> list[Fault] | None:
        if type(value) not in types and json_type(value) != shape.type:
            return wrong_type(expected, value)
        if values and value not in values:
            return [
                Fault(
                    rule, problem, name=value, choices=shape.values or (), excuse={"const": value}
                )
            ]
        return None

    return check


def _missing(shape: Record, value: dict[str, Any]) -> list[Fault]:
    strangers = tuple(islice((n for n in value if n not in shape.fields), MAX_FAULTS))
    return [_missing_field(name, strangers) for name in shape.required if name not in value]


def _missing_field(name: str, strangers: tuple[str, ...]) -> Fault:
    return missing_field(name, _typo_hint(name, strangers))


@lru_cache(maxsize=256)
def _typo_hint(name: str, strangers: tuple[str, ...]) -> str:
    typo = next((s for s in strangers if is_field_name(s) and suggestion(s, [name])), None)
    return f'; found {quote(typo)}: did you mean "{name}"?' if typo else ""


def _stranger(shape: Record, name: str) -> Fault:
    if shape.rest:
        return forbidden_field(name, shape.fields)
    problem = "unknown field {name}"
    return Fault("unknown-field", problem, step_to(name), key=name, choices=shape.fields)


def _unknown_tag(shape: Variants, tag: Any) -> Fault:
    if shape.of_kinds:
        rule, problem = "unknown-kind", "unknown kind {name}"
    elif shape.fallback:
        rule, problem = "unknown-value", "unknown variant {name}"
    else:
        rule, problem = "schema", f"got {{name}}, expected {one_of(shape.variants)}"
    fault = Fault(rule, problem, *reversed(shape.path), name=tag, choices=shape.variants)
    fault.is_error, fault.tag_depth = shape.fallback is None, len(shape.path)
    return fault


def _only_for(type_name: str, check: Check) -> Check:
    return lambda value: check(value) if json_type(value) == type_name else None


def _as_convention(check: Check) -> Check:
    def lenient(value: Any) -> list[Fault] | None:
        faults = check(value)
        for fault in faults or ():
            if fault.is_error:
                fault.rule, fault.is_error = "payload-convention", False
        return faults

    return lenient
