"""Holds the pointers of a catalog's `facts` to its schemas.

Such a fault raises nothing when a stream is read: a figure is just missing, or an entry never
applies. Loading has refused whatever can be told without the schemas.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from runwire import pointers
from runwire.catalog import Catalog
from runwire.catalog.fact_rules import FACTS, FactRule, MemberType, Pointers
from runwire.documents.nodes import Nodes
from runwire.documents.origins import Origin
from runwire.model.cases import Case
from runwire.order.scopes import Condition
from runwire.order.values import is_among
from runwire.text.wording import listed, shorten, suggestion
from runwire_generator.lint.places import cases_at, from_event, kind_groups, places_at
from runwire_generator.lint.problems import Problem

_TYPES_OF_VALUE = {
    str: ("string",),
    bool: ("boolean",),
    int: ("integer", "number"),
    float: ("integer", "number"),
}


def bad_facts(catalog: Catalog) -> Iterator[Problem]:
    for rule in catalog.facts:
        for name, kinds in kind_groups(rule.selector, rule.kinds).items():
            events = [
                catalog.event(envelope, kind)
                for envelope in catalog.envelopes.values()
                for kind in kinds
            ]
            for origin, message in _EntryChecker(rule, name, events).faults():
                yield Problem(origin, "bad-fact", message)
    if catalog.facts and not any(rule.fact == "end" for rule in catalog.facts):
        message = 'no entry has the fact "end", so every run counts as cut off'
        yield Problem(catalog.files.manifest.child("facts"), "bad-fact", message)


class _EntryChecker:
    """Checks one entry against some events that it takes, which messages call `name`."""

    def __init__(self, rule: FactRule, name: str, events: Sequence[Nodes]) -> None:
        self._rule, self._name, self._events = rule, name, events

    def faults(self) -> Iterator[tuple[Origin, str]]:
        rule, selector = self._rule, self._rule.selector
        if selector.each and not self._cases(""):
            yield selector.origin.child("each"), f"{self._name} has no array {selector.each}"
            return
        for condition in selector.where:
            if fault := self._missing(condition.pointer) or self._impossible_value(condition):
                yield selector.origin.child("where", condition.pointer), fault
        for name, member in rule.members.items():
            expected = FACTS[rule.fact][name]
            for pointer in member.pointers if isinstance(member, Pointers) else ():
                fault = (
                    self._missing(pointer)
                    or self._wrong_type(pointer, name, expected)
                    or self._wrong_choice(pointer, expected)
                )
                if fault:
                    yield selector.origin.child(name), fault

    def _whole(self, pointer: str) -> str:
        return from_event(self._rule.selector, pointer) or ""

    def _cases(self, pointer: str) -> list[Case]:
        return list(cases_at(places_at(self._events, self._whole(pointer))))

    def _missing(self, pointer: str) -> str | None:
        if self._cases(pointer):
            return None
        whole = self._whole(pointer)
        *parent, last = pointers.split(whole)
        holders = cases_at(places_at(self._events, pointers.join(parent)))
        names = [name for case in holders if case.type == "object" for name in case.fields]
        return f"{self._name} has no field {whole}{suggestion(last, names)}"

    def _impossible_value(self, condition: Condition) -> str | None:
        cases = self._cases(condition.pointer)
        for value in condition.values:
            # Null also stands for a field that is absent.
            if value is not None and not any(_allows(case, value) for case in cases):
                names = [each for each in _listed_values(cases) if isinstance(each, str)]
                hint = suggestion(value, names) if isinstance(value, str) else ""
                hint = hint or ("" if names else f": it is {_types(cases)}")
                return f"{condition.pointer} of {self._name} is never {_shown(value)}{hint}"
        return None

    def _wrong_type(self, pointer: str, member: str, expected: MemberType) -> str | None:
        cases = self._cases(pointer)
        if expected.json_types is None or any(_fits(case, expected.json_types) for case in cases):
            return None
        found = f"{pointer} of {self._name} is {_types(cases)}"
        return f'{found}, but "{member}" takes {expected.description}'

    def _wrong_choice(self, pointer: str, expected: MemberType) -> str | None:
        if expected.choices is None:
            return None
        conditions = [each for each in self._rule.selector.where if each.pointer == pointer]
        for value in _listed_values(self._cases(pointer)):
            is_taken = all(is_among(value, each.values) != each.is_negated for each in conditions)
            if is_taken and value is not None and value not in expected.choices:
                return (
                    f"{pointer} of {self._name} can be {_shown(value)}, which is not "
                    f'{expected.description}; give that value an entry with "where" and a constant'
                )
        return None


def _allows(case: Case, value: Any) -> bool:
    if case.type != "any" and case.type not in _TYPES_OF_VALUE[type(value)]:
        return False
    return not case.is_closed_list or is_among(value, case.values or ())


def _fits(case: Case, types: Sequence[str]) -> bool:
    """Wherever a member takes an array, that is one of strings."""
    if case.type == "array" and "array" in types:
        return any(item.type in ("string", "any") for item in cases_at([case.item(0)]))
    return case.type == "any" or case.type in types


def _listed_values(cases: Sequence[Case]) -> list[Any]:
    return [value for case in cases for value in case.values or ()]


def _types(cases: Sequence[Case]) -> str:
    return listed(dict.fromkeys(map(_type_words, cases)))


def _type_words(case: Case) -> str:
    if case.type == "array" and (
        items := {each.type for each in cases_at([case.item(0)])} - {"any"}
    ):
        return f"an array of {listed(f'{each}s' for each in sorted(items))}"
    article = "an" if case.type[0] in "aeiou" else "a"
    return case.type if case.type == "null" else f"{article} {case.type}"


def _shown(value: Any) -> str:
    return shorten(json.dumps(value, ensure_ascii=False), 60)
