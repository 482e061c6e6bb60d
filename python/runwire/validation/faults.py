"""A fault in one event: where it is, and how to word it without giving away the stream's text."""

import json
from collections.abc import Collection, Iterable
from typing import Any

import jsonschema_rs

from runwire.catalog.shapes import Shape, json_type
from runwire.wording import counted, listed, quote, safe_pointer, shorten, suggestion


class Key(str):
    """A step into a map. Like an index, it does not make a fault a different one."""

    __slots__ = ()


class Branch(str):
    """A step into the variant with this tag. It is no part of a pointer."""

    __slots__ = ()


class Fault:
    """Cheap to make, since most faults are repeats that are only counted."""

    __slots__ = ("choices", "name", "owner", "problem", "rule", "steps", "value")

    def __init__(
        self,
        rule: str,
        problem: str,
        owner: Shape,
        *steps: str | int,
        name: Any = None,
        value: Any = None,
        choices: Collection[Any] = (),
    ) -> None:
        self.rule = rule
        self.problem = problem
        """The message, in which `{name}` stands for the quoted name."""
        self.owner = owner
        self.steps = list(steps)
        """The way from the event to the fault, innermost step first."""
        self.name = name
        """The kind, field, tag or enum value at fault."""
        self.value = value
        self.choices = choices

    @property
    def pointer(self) -> str:
        return safe_pointer(step for step in reversed(self.steps) if type(step) is not Branch)

    @property
    def message(self) -> str:
        if self.name is None:
            return self.problem
        text = self.problem.replace("{name}", quote(self.name), 1)
        names = (choice for choice in self.choices if isinstance(choice, str))
        return text + suggestion(self.name, names) if isinstance(self.name, str) else text


_ARTICLES = {
    "string": "a string",
    "integer": "an integer",
    "number": "a number",
    "boolean": "a boolean",
    "array": "an array",
    "object": "an object",
    "null": "null",
}


def type_names(types: Iterable[str]) -> str:
    return listed([_ARTICLES[name] for name in types] or ["nothing"])


def wrong_type(expected: str, value: Any, owner: Shape) -> list[Fault]:
    return [Fault("schema", f"expected {expected}, got {_ARTICLES[json_type(value)]}", owner)]


def one_of(values: Collection[Any], conjunction: str = "or") -> str:
    shown = [shorten(json.dumps(value, ensure_ascii=False), 40) for value in list(values)[:8]]
    rest = len(values) - len(shown)
    return listed([*shown, counted(rest, "other")] if rest else shown or ["nothing"], conjunction)


_DEMANDS = {
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be more than {}",
    "exclusiveMaximum": "must be less than {}",
    "multipleOf": "must be a multiple of {}",
    "minLength": "must have a length of at least {}",
    "maxLength": "must have a length of at most {}",
    "minItems": "must have at least {} items",
    "maxItems": "must have at most {} items",
    "minProperties": "must have at least {} fields",
    "maxProperties": "must have at most {} fields",
    "uniqueItems": "must not repeat an item",
    "pattern": "must match the pattern {}",
    "format": "is not a valid {}",
    "required": 'lacks the required field "{}"',
    "backtrackLimitExceeded": "could not be checked: the catalog's pattern backtracks too much",
}


def broken_constraint(error: jsonschema_rs.ValidationError, owner: Shape) -> Fault:
    """Word an error from the schema's side alone: the library's messages quote the value."""
    kinds = jsonschema_rs.ValidationErrorKind
    keyword = error.kind.name
    if isinstance(error.kind, kinds.BacktrackLimitExceeded):
        problem = _DEMANDS["backtrackLimitExceeded"]
    elif isinstance(error.kind, kinds.Type):
        problem = wrong_type(type_names(error.kind.types), error.instance, owner)[0].problem
    elif isinstance(error.kind, kinds.Enum):
        problem = f"expected {one_of(error.kind.options)}"
    elif keyword == "format" and error.kind.value == "date-time":
        problem = "is not an RFC 3339 date-time, such as 2026-01-02T03:04:05Z"
    elif keyword in _DEMANDS:
        problem = _DEMANDS[keyword].format(error.kind.value)
    else:
        problem = f'breaks the "{keyword}" of its schema'
    return Fault("schema", problem, owner, *reversed(error.instance_path))
