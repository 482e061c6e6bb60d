"""A fault in one event: where it is, and how to word it without giving away the stream's text."""

import json
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from typing import Any

from runwire import pointers
from runwire.documents.keywords import json_type
from runwire.text.names import is_field_name
from runwire.text.quoting import quote, quote_key
from runwire.text.wording import counted, listed, shorten, suggestion

MAX_FAULTS = 100
"""An object or array gives at most this many errors, and this many notes."""


class Key(str):
    """A step into a map. Like an index, it does not make a fault a different one."""

    __slots__ = ()


class Branch(str):
    """A step into the variant with this tag. It is no part of a pointer."""

    __slots__ = ()


class Fault:
    """Cheap to make, since most faults are repeats that are only counted."""

    __slots__ = (
        "choices",
        "is_about_key",
        "is_error",
        "is_missing",
        "is_unlisted",
        "name",
        "problem",
        "rule",
        "steps",
        "tag_depth",
    )

    def __init__(
        self,
        rule: str,
        problem: str,
        *steps: str | int,
        name: Any = None,
        key: str | None = None,
        choices: Collection[Any] = (),
    ) -> None:
        self.rule = rule
        self.is_error = rule == "schema"
        self.is_missing = False
        self.problem = problem
        """The message, in which `{name}` stands for the quoted name."""
        self.steps = list(steps)
        """The way from the event to the fault, innermost step first."""
        self.name = name if key is None else key
        """The kind, tag, enum value or key at fault."""
        self.is_about_key = key is not None
        self.choices = choices
        self.is_unlisted = False
        """The value is not among those of an enum or a tag."""
        self.tag_depth = 0
        """For an unknown tag, how many of the steps lead from its union to it."""

    @property
    def pointer(self) -> str:
        """With `*` for a key that is no name. Any other step is the catalog's, or a name."""
        steps = reversed(self.place)
        return pointers.join(
            "*" if type(s) is Key and s and not is_field_name(s) else s for s in steps
        )

    @property
    def place(self) -> tuple[str | int, ...]:
        return tuple(step for step in self.steps if type(step) is not Branch)

    @property
    def quoted_name(self) -> str:
        return quote_key(self.name) if self.is_about_key else quote(self.name)

    @property
    def message(self) -> str:
        if self.name is None:
            return self.problem
        text = self.problem.replace("{name}", self.quoted_name, 1)
        if len(self.choices) == 1 and text.endswith(f"expected {one_of(self.choices)}"):
            return text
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


@cache
def type_names(types: frozenset[str]) -> str:
    shown = [name for name in _ARTICLES if name in types]
    if "number" in shown and "integer" in shown:
        shown.remove("integer")
    return listed([_ARTICLES[name] for name in shown] or ["nothing"])


def wrong_type(expected: str, value: Any) -> list[Fault]:
    got = json_type(value)
    return [Fault("schema", f"expected {expected}, got {_ARTICLES[got]}")]


def one_of(values: Collection[Any], conjunction: str = "or") -> str:
    shown = [shorten(json.dumps(value, ensure_ascii=False), 40) for value in list(values)[:8]]
    rest = len(values) - len(shown)
    return listed([*shown, counted(rest, "other")] if rest else shown or ["nothing"], conjunction)


def is_among(value: Any, allowed: Iterable[Any]) -> bool:
    """Compare as JSON does, where `true` is not 1."""
    return any(value == each and json_type(value) == json_type(each) for each in allowed)


def unlisted(value: Any, allowed: Collection[Any]) -> Fault:
    if isinstance(value, dict | list) or value is None:
        return Fault("schema", f"got {_ARTICLES[json_type(value)]}, expected {one_of(allowed)}")
    fault = Fault(
        "schema", f"got {{name}}, expected {one_of(allowed)}", name=value, choices=allowed
    )
    fault.is_unlisted = True
    return fault


def missing_field(name: str, hint: str = "") -> Fault:
    fault = Fault("schema", f'the required field "{name}" is missing{hint}', name)
    fault.is_missing = True
    return fault


def missing_among(name: str, strangers: tuple[str, ...]) -> Fault:
    """Word a missing field, which may be there under a misspelt name."""
    return missing_field(name, _typo_hint(name, strangers))


@lru_cache(maxsize=256)
def _typo_hint(name: str, strangers: tuple[str, ...]) -> str:
    typo = next(
        (each for each in strangers if is_field_name(each) and suggestion(each, [name])), None
    )
    return f'; found {quote(typo)}: did you mean "{name}"?' if typo else ""


def forbidden_field(name: str, choices: Collection[str] = ()) -> Fault:
    problem = "the field {name} is not allowed"
    return Fault("schema", problem, step_to(name), key=name, choices=choices)


def step_to(name: str) -> str:
    """Return the step to a member that the schema does not name."""
    return name if is_field_name(name) else Key(name)


def gather(faults: list[Fault], found: list[Fault], step: str | int) -> None:
    """Take over the faults of a member. Notes have a limit of their own, so as to hide no error."""
    for fault in found:
        if len(faults) < (2 * MAX_FAULTS if fault.is_error else MAX_FAULTS):
            fault.steps.append(step)
            faults.append(fault)
