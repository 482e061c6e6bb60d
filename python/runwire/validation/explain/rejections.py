"""Words the errors of jsonschema-rs from the schema's side alone: its messages quote the value."""

from collections.abc import Iterable, Iterator
from typing import Any

from jsonschema_rs import ValidationError
from jsonschema_rs import ValidationErrorKind as Kinds

from runwire.text.wording import counted, shorten
from runwire.validation.explain.faults import (
    Fault,
    Key,
    forbidden_field,
    missing_field,
    step_to,
    type_names,
    unlisted,
    wrong_type,
)

_DEMANDS = {
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be more than {}",
    "exclusiveMaximum": "must be less than {}",
    "multipleOf": "must be a multiple of {}",
    "minLength": "must have a length of at least {}",
    "maxLength": "must have a length of at most {}",
    "uniqueItems": "must not repeat an item",
    "pattern": "must match the pattern {}",
    "format": "is not a valid {}",
    "contains": 'has no item that fits its "contains"',
    "falseSchema": "is not allowed here",
    "not": 'fits a schema that its "not" rules out',
    "oneOf": "fits several of its alternatives, but must fit exactly one",
}
_COUNTS = {
    "minItems": ("must have at least {}", "item"),
    "maxItems": ("must have at most {}", "item"),
    "minProperties": ("must have at least {}", "field"),
    "maxProperties": ("must have at most {}", "field"),
    "minContains": ('must have at least {} fitting its "contains"', "item"),
    "maxContains": ('must have at most {} fitting its "contains"', "item"),
}


def worded(errors: Iterable[ValidationError]) -> Iterator[Fault]:
    for error in errors:
        if isinstance(error.kind, Kinds.AnyOf | Kinds.OneOfNotValid) and error.kind.context:
            yield from worded(min(error.kind.context, key=_remoteness))
            continue
        for fault in _faults(error):
            fault.steps += map(_step, reversed(error.instance_path))
            yield fault


def _step(token: str | int) -> str | int:
    return step_to(token) if isinstance(token, str) else token


def _remoteness(errors: list[ValidationError]) -> tuple[bool, int, int]:
    is_other_variant = any(error.kind.name == "const" for error in errors)
    return is_other_variant, -max((len(e.instance_path) for e in errors), default=0), len(errors)


def _faults(error: ValidationError) -> list[Fault]:
    value: Any = error.instance
    match kind := error.kind:
        case Kinds.Type() if (
            isinstance(value, float) and value.is_integer() and "integer" in kind.types
        ):
            return [Fault("schema", "must be written without a fraction, as draft 4 demands")]
        case Kinds.Type():
            return wrong_type(type_names(frozenset(kind.types)), value)
        case Kinds.Enum():
            return [unlisted(_plain(value), kind.options)]
        case Kinds.Constant():
            return [unlisted(_plain(value), [kind.expected_value])]
        case Kinds.Required():
            return [missing_field(kind.property)]
        case Kinds.AdditionalProperties() | Kinds.UnevaluatedProperties():
            return [forbidden_field(name) for name in kind.unexpected]
        case Kinds.UnevaluatedItems():
            return [Fault("schema", "has an item that its schema does not allow")]
        case Kinds.PropertyNames():
            return [bad_name(str(kind.error.instance), next(worded([kind.error])))]
        case Kinds.BacktrackLimitExceeded():
            problem = "could not be checked: the catalog's pattern backtracks too much"
        case Kinds.Format(format="date-time"):
            problem = "is not an RFC 3339 date-time, such as 2026-01-02T03:04:05Z"
        case _ if kind.name in _COUNTS:
            demand, noun = _COUNTS[kind.name]
            problem = demand.format(counted(kind.value, noun))
        case _:
            demand = _DEMANDS.get(kind.name, f'breaks the "{kind.name}" of its schema')
            problem = demand.format(shorten(str(kind.value), 100) if "{}" in demand else "")
    return [Fault("schema", problem)]


def _plain(value: Any) -> Any:
    """The library gives a number that no double holds exactly as a `Decimal`."""
    return value if isinstance(value, str | int | list | dict | None) else float(value)


def bad_name(name: str, cause: Fault) -> Fault:
    """Word a fault of a field's name, given the fault that it would be as a value."""
    why = cause.problem.removeprefix("got {name}, ")
    why = why if why.startswith("expected") else f"it {why}"
    problem = f"the field name {{name}} is not allowed: {why}"
    return Fault("schema", problem, Key(name), key=name, choices=cause.choices)
