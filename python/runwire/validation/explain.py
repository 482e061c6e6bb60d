"""Finds each fault and each piece of drift in an event that failed the fast check.

A shape is compiled to a function that follows tags, so a bad field inside a union gives one
fault at that field.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from itertools import islice
from typing import Any, TypeAlias

from msgspec.structs import replace

from runwire.catalog import Catalog, Envelope
from runwire.catalog.forms import open_form, value_validator
from runwire.catalog.shapes import (
    Array,
    Convention,
    Either,
    Nothing,
    Record,
    Ref,
    Scalar,
    Shape,
    Variants,
    is_anything,
    json_type,
    options,
)
from runwire.validation.faults import (
    Branch,
    Fault,
    Key,
    broken_constraint,
    one_of,
    type_names,
    wrong_type,
)
from runwire.wording import is_name, quote, suggestion

MAX_FAULTS = 100
"""An object or array gives at most this many errors, and this many notes."""

Check: TypeAlias = Callable[[Any], list[Fault] | None]

_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (float, int),
    "boolean": (bool,),
    "null": (type(None),),
}


def shape_explainer(catalog: Catalog, shape: Shape) -> Check:
    return _Checks(catalog).of(shape)


def explainer(catalog: Catalog, envelope: Envelope) -> Check:
    """Return a function that lists the faults of a parsed event."""
    check = shape_explainer(catalog, catalog.events(envelope))
    version = envelope.version
    if version is None:
        return check
    is_supported = value_validator({"pattern": version.pattern}).is_valid

    def check_version_first(event: Any) -> list[Fault] | None:
        stated = event.get(version.field)
        if type(stated) is not str or is_supported(stated):
            return check(event)
        problem = f'version {{name}} is not supported; the catalog describes "{version.current}"'
        return [Fault("unsupported-version", problem, envelope.record, version.field, name=stated)]

    return check_version_first


class _Checks:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self.of = cache(self._compile)

    def _compile(self, shape: Shape) -> Check:
        check = self._structure(shape)
        if shape.implied:
            check = _only_for(next(iter(options(shape, self._catalog.types))), check)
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
                target = self._catalog.resolve(shape)
                return lambda value: self.of(target)(value)  # Late, as types can be recursive.
            case Convention():
                return _as_convention(self.of(shape.shape))
            case Nothing():
                return lambda _: [Fault("schema", "is not allowed here", shape)]
        return lambda _: None

    def _constrained(self, shape: Shape, structure: Check) -> Check:
        bare = Shape(origin=shape.origin, constraints=shape.constraints, uses=shape.uses)
        if "unevaluatedProperties" in shape.constraints and isinstance(shape, Record):
            bare = replace(shape, fields=dict.fromkeys(shape.fields, Shape(origin=shape.origin)))
        validator = value_validator(open_form(self._catalog, bare))

        def check(value: Any) -> list[Fault] | None:
            faults = structure(value)
            if validator.is_valid(value) or (faults and not faults[0].steps):
                return faults
            errors = islice(validator.iter_errors(value), MAX_FAULTS)
            return [*(faults or ()), *(broken_constraint(error, shape) for error in errors)]

        return check

    def _plain_type(self, shape: Shape) -> type | None:
        """Return a Python type whose every value fits the shape, to spare a call."""
        shape = self._catalog.resolve(shape)
        if isinstance(shape, Scalar) and shape.values is None and not shape.constraints:
            return _PYTHON_TYPES[shape.type][0]
        return None

    def _record(self, shape: Record) -> Check:
        checks = {name: self.of(member) for name, member in shape.fields.items()}
        plain = {name: self._plain_type(member) for name, member in shape.fields.items()}
        required = frozenset(shape.required)
        rest = self.of(shape.map_values) if shape.map_values else None
        is_free = shape.rest and is_anything(shape.rest) and not shape.rest.constraints

        def check(value: Any) -> list[Fault] | None:
            if type(value) is not dict:
                return wrong_type("an object", value, shape)
            faults = [] if value.keys() >= required else _missing(shape, value)
            if is_free and not checks:
                return faults
            for name, member in value.items():
                if plain.get(name) is type(member):
                    continue
                if name in checks:
                    if found := checks[name](member):
                        _gather(faults, found, name)
                elif rest:
                    if found := rest(member):
                        _gather(faults, found, Key(name))
                elif shape.rest or (name not in required and len(faults) < MAX_FAULTS):
                    step = name if is_name(name) else Key(name)
                    _gather(faults, [_stranger(shape, name, member)], step)
            return faults

        return check

    def _array(self, shape: Array) -> Check:
        check_item = self.of(shape.items)
        plain = self._plain_type(shape.items)

        def check(value: Any) -> list[Fault] | None:
            if type(value) is not list:
                return wrong_type("an array", value, shape)
            faults: list[Fault] = []
            for index, item in enumerate(value):
                if type(item) is not plain and (found := check_item(item)):
                    _gather(faults, found, index)
                    if len(faults) >= 2 * MAX_FAULTS or (
                        len(faults) >= MAX_FAULTS and faults[-1].rule == "schema"
                    ):
                        break
            return faults

        return check

    def _either(self, shape: Either) -> Check:
        by_type = options(shape, self._catalog.types)
        expected = type_names(by_type) if "any" not in by_type else ""
        if "number" in by_type:
            by_type.setdefault("integer", by_type["number"])

        def check(value: Any) -> list[Fault] | None:
            option = by_type.get(json_type(value)) or by_type.get("any")
            return self.of(option)(value) if option else wrong_type(expected, value, shape)

        return check

    def _variants(self, shape: Variants) -> Check:
        tag_check = _scalar(Scalar(origin=shape.origin, type="string"))
        tag_only = Record(origin=shape.origin, fields={}, required=(shape.tag,))

        def check(value: Any) -> list[Fault] | None:
            if type(value) is not dict:
                return wrong_type("an object", value, shape)
            if shape.tag not in value:
                return _missing(tag_only, value)
            tag = value[shape.tag]
            faults: list[Fault] = []
            if type(tag) is not str:
                _gather(faults, tag_check(tag) or [], shape.tag)
                return faults
            variant = shape.variants.get(tag)
            if variant is None:
                faults.append(_unknown_tag(shape, tag, value))
                variant = shape.fallback
            if variant and (found := self.of(variant)(value)):
                _gather(faults, found, Branch(tag))
            return faults

        return check


def _gather(faults: list[Fault], found: list[Fault], step: str | int) -> None:
    """Take over the faults of a member. Notes have a limit of their own, so as to hide no error."""
    for fault in found:
        if len(faults) < (2 * MAX_FAULTS if fault.rule == "schema" else MAX_FAULTS):
            fault.steps.append(step)
            faults.append(fault)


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
            return wrong_type(expected, value, shape)
        if values and value not in values:
            return [Fault(rule, problem, shape, name=value, choices=shape.values or ())]
        return None

    return check


def _missing(shape: Record, value: dict[str, Any]) -> list[Fault]:
    strangers = list(islice((n for n in value if n not in shape.fields), MAX_FAULTS))
    return [
        Fault("schema", _missing_problem(name, tuple(strangers)), shape, name)
        for name in shape.required
        if name not in value
    ]


@lru_cache(maxsize=256)
def _missing_problem(name: str, strangers: tuple[str, ...]) -> str:
    typo = next((s for s in strangers if is_name(s) and suggestion(s, [name])), None)
    hint = f'; found {quote(typo)}: did you mean "{name}"?' if typo else ""
    return f'the required field "{name}" is missing{hint}'


def _stranger(shape: Record, name: str, value: Any) -> Fault:
    rule, problem = (
        ("schema", "the field {name} is not allowed")
        if shape.rest
        else ("unknown-field", "unknown field {name}")
    )
    return Fault(rule, problem, shape, name=name, value=value, choices=shape.fields)


def _unknown_tag(shape: Variants, tag: str, value: Any) -> Fault:
    if shape.fallback is None:
        rule, problem = "schema", f"got {{name}}, expected {one_of(shape.variants)}"
    elif shape.of_kinds:
        rule, problem = "unknown-kind", "unknown kind {name}"
    else:
        rule, problem = "unknown-value", "unknown variant {name}"
    return Fault(rule, problem, shape, shape.tag, name=tag, value=value, choices=shape.variants)


def _only_for(type_name: str, check: Check) -> Check:
    return lambda value: check(value) if json_type(value) == type_name else None


def _as_convention(check: Check) -> Check:
    def lenient(value: Any) -> list[Fault] | None:
        faults = check(value)
        for fault in faults or ():
            if fault.rule == "schema":
                fault.rule = "payload-convention"
        return faults

    return lenient
