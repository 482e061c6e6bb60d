"""Turns a catalog's `facts` into structs to decode its events into, and functions that read them.

Only the top-level fields at which some pointer starts are decoded. The entry

    {kind: ret, where: {/ok: false}, fact: tool_result, id: /n, output: /out/text}

gives the kind `ret` a struct with the fields `ok`, `n` and `out`, and a rule whose
`read["output"]` takes such a struct and looks up `text` in its `out`.

A reader is handed a subject. That is the event or, under `each`, a tuple of the event and the item
at hand of each array.
"""

from collections.abc import Callable, Iterable, Mapping
from operator import attrgetter, itemgetter
from typing import Any, TypeAlias

from msgspec import Struct, defstruct

from runwire.agents.producers.base import EventFields, added, as_list
from runwire.catalog.fact_rules import FACTS, Constant, FactRule, Member
from runwire.order.compiler import resolve
from runwire.order.scopes import Condition
from runwire.pointers import FieldPath

Reader: TypeAlias = Callable[[Any], Any]
"""From a subject to a value, or to None where that is absent."""

_ONCE_FOR_AN_EVENT = ("tool_call", "tool_result", "end")
_PLACES = {"start": -2, "context": -1, "end": 1}
"""The other facts of an event lie between its start and its end, wherever their entries stand."""


class CompiledRule(Struct):
    """An entry of `facts`, for the struct of one kind."""

    fact: str
    read: Mapping[str, Reader]
    """For every member of the fact."""
    declared: frozenset[str]
    """The members that the entry has."""
    conditions: list[Callable[[Any], bool]]
    arrays: list[Reader]
    """Those that `each` goes through, the outermost first."""
    has_rivals: bool
    """Another entry may state the same call, result or end. Then only the first counts."""

    def subjects_in(self, event: EventFields) -> list[tuple[Any, ...]]:
        subjects: list[tuple[Any, ...]] = [(event,)]
        for array in self.arrays:
            subjects = [(*each, item) for each in subjects for item in as_list(array(each))]
        return subjects


class CompiledKind:
    """The rules that take one kind, and the struct that has what they read."""

    def __init__(self, rules: list[FactRule]) -> None:
        self._attributes: dict[str, str] = {}
        """By the name of a top-level field, which need not be one in Python."""
        stated = [rule.fact for rule in rules]
        rivals = {fact for fact in _ONCE_FOR_AN_EVENT if stated.count(fact) > 1}
        in_order = sorted(rules, key=lambda rule: _PLACES.get(rule.fact, 0))
        self.rules = [self._compiled(rule, rule.fact in rivals) for rule in in_order]
        self.struct: Any = defstruct(
            "DeclaredEvent",
            [(attribute, Any, None) for attribute in self._attributes.values()],
            bases=(EventFields,),
            rename={attribute: name for name, attribute in self._attributes.items()},
        )

    @property
    def fields(self) -> Iterable[str]:
        return self._attributes.keys()

    def _compiled(self, rule: FactRule, has_rivals: bool) -> CompiledRule:
        each = rule.selector.each
        read: dict[str, Reader] = dict.fromkeys(FACTS[rule.fact], _absent)
        for name, member in rule.members.items():
            read[name] = self._member(name, member, each)
        paths = _resolved("", each)[:-1]
        return CompiledRule(
            rule.fact,
            read,
            frozenset(rule.members),
            [self._test(condition, each) for condition in rule.selector.where],
            [self._in_subject(depth, path) for depth, path in enumerate(paths)],
            has_rivals,
        )

    def _member(self, name: str, member: Member, each: str | None) -> Reader:
        if isinstance(member, Constant):
            return lambda _: member.value
        readers = [self._reader(pointer, each) for pointer in member.pointers]
        if len(readers) == 1:
            return readers[0]
        if name == "paths":
            return lambda subject: [path for read in readers for path in as_paths(read(subject))]
        return lambda subject: added(*[read(subject) for read in readers])

    def _test(self, condition: Condition, each: str | None) -> Callable[[Any], bool]:
        read = self._reader(condition.pointer, each)
        # Python takes `true` for 1, so booleans are kept apart.
        flags = [value for value in condition.values if type(value) is bool]
        others = [value for value in condition.values if type(value) is not bool]

        def holds(subject: Any) -> bool:
            value = read(subject)
            return (value in (flags if type(value) is bool else others)) != condition.is_negated

        return holds

    def _reader(self, pointer: str, each: str | None) -> Reader:
        *arrays, path = _resolved(pointer, each)
        return self._in_subject(len(arrays), path) if each else self._in_event(path)

    def _in_subject(self, depth: int, path: FieldPath) -> Reader:
        if depth:
            return _below(itemgetter(depth), path)
        read = self._in_event(path)
        return lambda subject: read(subject[0])

    def _in_event(self, path: FieldPath) -> Reader:
        attribute = self._attributes.setdefault(path[0], f"f{len(self._attributes)}")
        return _below(attrgetter(attribute), path[1:])


def as_paths(stated: object) -> list[Any]:
    return stated if isinstance(stated, list) else [stated]


def _resolved(pointer: str, each: str | None) -> tuple[FieldPath, ...]:
    paths = resolve(pointer, each)
    assert paths is not None, "the loader has refused such a pointer"
    return paths


def _below(start: Reader, path: FieldPath) -> Reader:
    if not path:
        return start

    def read(subject: Any) -> Any:
        value = start(subject)
        for step in path:
            if type(value) is dict:
                value = value.get(step)
            elif type(value) is list and step.isdecimal() and int(step) < len(value):
                value = value[int(step)]
            else:
                return None
        return value

    return read


def _absent(subject: object) -> None:
    return None
