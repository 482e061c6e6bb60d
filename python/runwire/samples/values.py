"""Makes up a random, plausible value that fits a schema and meets some demands.

A demand says what must stand at a path. For a union of text and image blocks, the demands

    ("index",)          Demand(among=(2,))
    ("block", "type")   Demand(among=("text",))

give `{"index": 2, "block": {"type": "text", "text": "Three files match the pattern."}}`: the cases
of each schema are tried in random order, until one can meet all the demands below it. Only declared
fields and listed values are used, as others are drift. Where no guess fits, `Sampler` searches.
"""

import json
from collections.abc import Collection, Iterator, Mapping
from itertools import chain, islice
from random import Random
from typing import Any, NamedTuple, TypeAlias

from runwire.documents.keywords import json_type
from runwire.documents.nodes import Nodes, SchemaNode, examples_of, is_deprecated
from runwire.model.cases import Case, Others
from runwire.model.schema import Schema, written_cases
from runwire.order.values import is_among
from runwire.pointers import FieldPath
from runwire.samples.plausible import (
    ARGUMENTS,
    PlausibleScalars,
    changes_with_time,
    has_text,
    is_id,
    is_lasting,
    is_usual,
    token_totals,
    usual_type,
    words_of,
)
from runwire.samples.sampler import NO_VALUE, Sampler, ways

ANY_VALUE: Any = object()
"""In a template, a place that has a value, which is to be made up."""

_MAX_STEPS = 3000
_MAX_DEPTH = 7
"""Below it, values are as small as they can be."""
_MAX_WAYS = 12
_USUAL_OPTIONAL_FIELDS = 4
_INPUT_WORDS = ("input", "arguments", "args", "params", "parameters")
_STREAMED_NAMES = ("text", "thinking", "signature", "arguments", "input", "code", "refusal")
"""Inside something that has only begun, these strings are yet to come."""


class IfListed(str):
    """In a template, a string that is kept only where the schema lists it."""

    __slots__ = ()


class Demand(NamedTuple):
    """What must stand at one path. As in a selector, None also stands for an absent field."""

    among: tuple[Any, ...] | None = None
    never: tuple[Any, ...] = (None,)
    is_new: bool = False
    """No event has had the value before."""
    schema: SchemaNode | None = None
    if_declared: bool = False
    """It is void where the schema has no such field, or refuses the value."""

    @property
    def can_be_absent(self) -> bool:
        return None in self.among if self.among is not None else None not in self.never


Demands: TypeAlias = Mapping[FieldPath, Demand]


class _Place(NamedTuple):
    """Where a value is wanted."""

    path: FieldPath
    demands: Demands
    """By their paths from here."""
    template: Any

    def inside(self, step: str) -> "_Place":
        demands = {path[1:]: each for path, each in self.demands.items() if path[:1] == (step,)}
        template = ANY_VALUE
        if isinstance(self.template, dict):
            template = self.template.get(step, ANY_VALUE)
        elif isinstance(self.template, list) and int(step) < len(self.template):
            template = self.template[int(step)]
        return _Place((*self.path, step), demands, template)

    @property
    def name(self) -> str:
        return self.path[-1] if self.path else ""

    @property
    def is_needed(self) -> bool:
        return any(not (d.if_declared or d.can_be_absent) for d in self.demands.values())


class ValueMaker:
    """Serves one stream."""

    def __init__(
        self, random: Random, scalars: PlausibleScalars, ruled: Collection[FieldPath] = ()
    ) -> None:
        """The optional fields among `ruled`, where `*` is an item, are set only on demand."""
        self.sampler = Sampler()
        self._random, self._scalars, self._ruled = random, scalars, ruled
        self._steps_left = 0
        self._is_opening = self._has_all_fields = self._is_event_free = False

    def make(
        self,
        nodes: Nodes,
        demands: Demands,
        template: Any = ANY_VALUE,
        *,
        is_opening: bool = False,
        has_all_fields: bool = False,
    ) -> Any:
        """Return a value, which is likely to fit, or else `NO_VALUE`.

        It keeps as much of `template` as the schema and the demands allow. With `is_opening` it
        tells of something that has only begun, so its arrays are empty and it has null where it
        can. With `has_all_fields`, the template lacks no optional field by accident.
        """
        self._steps_left = _MAX_STEPS
        self._is_opening, self._has_all_fields = is_opening, has_all_fields
        return self._value(nodes, _Place((), demands, template))

    def _value(self, nodes: Nodes, place: _Place) -> Any:
        self._steps_left -= 1
        demand = place.demands.get(())
        if demand and demand.among is not None:
            for value in sorted(self._shuffled(demand.among), key=lambda v: v != place.template):
                if self.sampler.fits(nodes, value) and not _is_unlisted(nodes, value):
                    return value
            if not demand.if_declared:
                return NO_VALUE
            demand = None
        if demand and demand.schema:
            nodes = (*nodes, demand.schema)
        schema = Schema.of(nodes)
        schema = schema.convention or schema
        if self._steps_left > 0 and (place.demands or len(place.path) < _MAX_DEPTH):
            cases = self._ranked(written_cases(schema.nodes), place)
            for case in cases:
                has_rival = case.is_exclusive and len(cases) > 1 and not schema.tag
                for value in self._values(case, place):
                    if demand and is_among(value, demand.never):
                        continue
                    if not has_rival or self.sampler.fits(nodes, value):
                        return value
        return NO_VALUE if place.is_needed else self.sampler.one(schema.nodes)

    def _ranked(self, cases: list[Case], place: _Place) -> list[Case]:
        """Put the cases in the order in which to try them."""
        if any(path and not d.if_declared for path, d in place.demands.items()) and place.is_needed:
            cases = [case for case in cases if case.type in ("object", "array")]
            if all(path[0].isdecimal() for path in place.demands if path):
                cases = [case for case in cases if case.type == "array"] or cases
        if len(cases) < 2:
            return cases
        # What the rules test, such as a reason to stop, is not known yet. Keys are.
        wants_null = self._is_opening and self._is_ruled(place) and not place.demands
        wants_null = wants_null and not is_lasting(place.name)

        def rank(case: Case) -> int:
            if place.template is not ANY_VALUE and _resembles(case, place.template):
                return 0
            if case.type == "null":
                return 1 if wants_null and not case.is_any else 4
            if case.is_any:
                return (
                    2 if case.type == usual_type(place.name, is_scalar=self._is_ruled(place)) else 3
                )
            return 3 if case.type == "object" and not case.fields else 2

        # Ids that are now numbers and now strings would look odd.
        return sorted(cases if is_id(place.name) else self._shuffled(cases), key=rank)

    def _values(self, case: Case, place: _Place) -> Iterator[Any]:
        if case.values is not None:
            if is_among(place.template, case.values):
                yield case.values[case.values.index(place.template)]
            usual = [value for value in case.values if is_usual(place.name, value)]
            guesses: Iterator[Any] = iter((*usual, *self._shuffled(case.values)))
        elif case.type in ("object", "array"):
            guesses = self._containers(case, place)
        else:
            guesses = self._scalar_guesses(case, place)
        for value in guesses:
            if value is not NO_VALUE and (not case.limits or self._fits(case, value)):
                yield value

    def _scalar_guesses(self, case: Case, place: _Place) -> Iterator[Any]:
        is_new = () in place.demands and place.demands[()].is_new
        stated = [] if is_new else [each for node in case.flat for each in examples_of(node)]
        stated = self._shuffled(stated)
        if place.template is not ANY_VALUE and not isinstance(place.template, IfListed):
            stated = [place.template]
        elif self._is_opening and len(place.path) > 1 and place.name in _STREAMED_NAMES:
            stated = [""]
        guesses = chain(stated, self._scalars.guesses(case, place.path, is_new=is_new))
        yield from (guess for guess in guesses if _has_type(guess, case))
        yield from (guess for guess in self._scalars.within_limits(case) if _has_type(guess, case))
        found = list(islice(self.sampler.values(case), 20 if is_new else 2))
        yield from self._shuffled(found) if is_new else found

    def _containers(self, case: Case, place: _Place) -> Iterator[Any]:
        build = self._object if case.type == "object" else self._array
        yield build(case, place, is_least=False)
        if not case.limits:
            return
        for way in self._shuffled(list(islice(ways(case), _MAX_WAYS))):
            if self._steps_left > 0:
                yield self._value(way, place)
        yield build(case, place, is_least=True)
        if not place.is_needed:
            yield self.sampler.of(case)

    def _object(self, case: Case, place: _Place, *, is_least: bool) -> Any:
        demanded = dict.fromkeys(path[0] for path in place.demands if path)
        if not case.fields and not demanded and not is_least and case.is_map:
            return self._map(case, place)
        members, is_free = {}, case.others is Others.EXPECTED
        if not place.path:
            self._is_event_free = is_free
        # Demanded members go first, as they are what rules a variant out.
        for name in demanded | dict.fromkeys(case.fields):
            inner = place.inside(name)
            if not inner.is_needed and name not in case.required:
                # Where a schema leaves events free-form, the rules are all that declares fields.
                is_declared = case.declares(name) or (is_free and self._is_event_free)
                if is_least or not is_declared or not self._has_field(case, place, inner):
                    continue
            elif not (case.declares(name) or is_free):
                return NO_VALUE
            value = self._value(case.member(name), inner)
            if value is not NO_VALUE:
                members[name] = value
            elif inner.is_needed or name in case.required:
                return NO_VALUE
        for name, total in list(token_totals(members)):
            if name not in demanded and self.sampler.fits(case.member(name), total):
                members[name] = total
        return {name: members[name] for name in (*case.fields, *members) if name in members}

    def _has_field(self, case: Case, place: _Place, inner: _Place) -> bool:
        """Decide on an optional field."""
        name = inner.name
        if any(not demand.can_be_absent for demand in inner.demands.values()):
            return True
        if () in inner.demands:
            return False
        has_template = isinstance(place.template, dict)
        if has_template and self._has_all_fields:
            return name in place.template
        if self._is_ruled(inner):
            return False
        if has_template and name in place.template:
            return True
        if is_deprecated(case.member(name)) or _is_rare(name):
            return False
        if changes_with_time(name) or (is_lasting(name) and len(words_of(name)) == 1):
            return True
        if is_id(name) and self._is_opening:
            return False  # It would be that of an earlier instance.
        if _is_free_form(case.member(name)):
            return words_of(name)[-1] in _INPUT_WORDS
        if _is_any_text(case.member(name)) and not has_text(name):
            return False  # Nothing says what it might hold.
        optional = len(case.fields) - len(case.required)
        chance = min(0.9, _USUAL_OPTIONAL_FIELDS / max(optional, 1)) / max(len(place.path), 1)
        return self._random.random() < (chance / 2 if has_template else chance)

    def _map(self, case: Case, place: _Place) -> Any:
        if not any(node.asserting for node in case.rest) and not case.patterns:
            if isinstance(place.template, dict) and self._has_all_fields:
                return place.template
            is_input = words_of(place.name)[-1] in _INPUT_WORDS and not self._is_opening
            return json.loads(self._random.choice(ARGUMENTS)) if is_input else {}
        has_template = isinstance(place.template, dict)
        names = list(place.template) if has_template else self.sampler.keys(case, 1)
        members = {name: self._value(case.member(name), place.inside(name)) for name in names}
        return {name: value for name, value in members.items() if value is not NO_VALUE}

    def _array(self, case: Case, place: _Place, *, is_least: bool) -> Any:
        steps = {path[0] for path in place.demands if path and place.inside(path[0]).is_needed}
        if not all(step.isdecimal() for step in steps):
            return NO_VALUE
        if steps:
            length = max(map(int, steps)) + 1
        elif is_least:
            length = 0
        elif isinstance(place.template, list) and self._has_all_fields:
            length = len(place.template)
        elif self._is_opening:
            length = 0
        elif isinstance(place.template, list):
            length = len(place.template)
        else:
            length = len(case.items.prefix) or self._random.choice((1, 1, 2))
        least = [int(limit.schema[k]) for k, limit in case.limits if k == "minItems"]
        items: list[Any] = []
        for index in range(min(max(length, *least, 0), _MAX_STEPS)):
            inner = place.inside(str(index))
            item = self._value(case.item(index), inner)
            if item is NO_VALUE:
                return NO_VALUE if steps else items
            items.append(item)
        return items

    def _is_ruled(self, place: _Place) -> bool:
        return tuple("*" if step.isdecimal() else step for step in place.path) in self._ruled

    def _fits(self, case: Case, value: Any) -> bool:
        return self.sampler.fits((*case.flat,), value)

    def _shuffled(self, items: Collection[Any]) -> list[Any]:
        return self._random.sample(list(items), len(items))


def _is_rare(name: str) -> bool:
    """Tell the optional fields that make an ordinary event look odd."""
    return name.startswith("_") or not {"error", "raw", "parent", "previous"}.isdisjoint(
        words_of(name)
    )


def _is_unlisted(nodes: Nodes, value: Any) -> bool:
    """An open enum takes any value, but one that it does not list is drift."""
    cases = [case for case in written_cases(nodes) if _has_type(value, case)]
    return bool(cases) and all(c.values and not is_among(value, c.values) for c in cases)


def _has_type(value: Any, case: Case) -> bool:
    found = "string" if isinstance(value, IfListed) else json_type(value)
    return found == case.type or (found, case.type) == ("integer", "number")


def _resembles(case: Case, template: Any) -> bool:
    if not _has_type(template, case):
        return False
    if not isinstance(template, dict):
        return case.values is None or is_among(template, case.values)
    tags = [(template.get(name), values) for name, values in case.constants.items()]
    return all(tag in values for tag, values in tags if isinstance(tag, str))


def _is_free_form(nodes: Nodes) -> bool:
    def is_free(case: Case) -> bool:
        if case.type == "array" and not case.is_any:
            return all(c.type == "object" and not c.fields for c in written_cases(case.item(0)))
        return case.is_any or (case.type == "object" and not (case.fields or case.patterns))

    return all(is_free(case) for case in written_cases(nodes) if case.type != "null")


def _is_any_text(nodes: Nodes) -> bool:
    return all(
        case.type == "string"
        and not (case.values or case.limits or any(map(examples_of, case.flat)))
        for case in written_cases(nodes)
        if case.type != "null"
    )
