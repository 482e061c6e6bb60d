"""Finds which case of the old union became which of the new one, and what to call each.

Order counts for nothing. Cases are paired by one key after another, the strictest first: the
definitions that they refer to, their constants and their fields, and then the tag alone. What is
left is paired by how many fields it shares, and the rest was removed or added. Two cases whose
tags differ are not paired, so changing `"a"` to `"b"` removes one variant and adds another.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from runwire.documents.nodes import SchemaNode, flatten
from runwire.documents.origins import Origin
from runwire.model import tags, unions
from runwire.model.cases import Case
from runwire.model.schema import written_cases
from runwire.model.structural import type_source
from runwire.validation.explain.faults import one_of

_MOST_COMPARISONS = 10_000
_BRANCH = re.compile(r"(.*)/(?:oneOf|anyOf)/[0-9]+")
_ALIKE = 0.5
_MOST_TAGS = 200


class VariantLabel(NamedTuple):
    """What to call a variant."""

    key: str
    """For an id."""
    words: str
    """For a sentence."""


class UnpairedVariant(NamedTuple):
    """The cases that only one side has, and that one branch brought."""

    label: VariantLabel
    branch: SchemaNode | None
    union: Origin | None
    cases: list[Case]


class CaseMatching:
    """Sorts cases into `pairs`, `removed` and `added`. They are all objects, or all arrays."""

    def __init__(self, old: Sequence[Case], new: Sequence[Case]) -> None:
        self.tag = _tag_field(new) or _tag_field(old)
        self.old, self.new = _regrouped(old, new, self.tag), _regrouped(new, old, self.tag)
        self.pairs: list[tuple[Case, Case]] = []
        self.removed, self.added = list(self.old), list(self.new)
        if len(self.old) == len(self.new) == 1:
            self._take([(self.old[0], self.new[0])])
        for key in _KEYS:
            self._by(key)
        self._by(lambda case: case.constants.get(self.tag or ""))
        self._by_likeness()

    def by_branch(self, cases: Sequence[Case]) -> Iterator[UnpairedVariant]:
        """Group unpaired cases by the branch that brought them."""
        kept = {branch for pair in self.pairs for case in pair for branch in case.trail}
        groups: dict[SchemaNode | None, list[Case]] = defaultdict(list)
        for case in cases:
            groups[next((b for b in case.trail if b not in kept), None)].append(case)
        for branch, group in groups.items():
            place = branch and _BRANCH.fullmatch(branch.origin.pointer)
            union = Origin(branch.origin.file, place[1]) if branch and place else None
            if branch and len(group) > 1 and (name := _name(branch)):
                yield UnpairedVariant(VariantLabel(name, name), branch, union, group)
            else:
                yield from (
                    UnpairedVariant(self.label(each), branch, union, [each]) for each in group
                )

    def label(self, case: Case) -> VariantLabel:
        among = self.old if case in self.old else self.new
        others = [each for each in among if each is not case]
        name, own = definition(case), case.constants.get(self.tag or "")
        if own and not any(each.constants.get(self.tag or "") == own for each in others):
            is_telling = name and name.lower() not in {tag.lower() for tag in own}
            return VariantLabel(
                min(own), one_of(sorted(own)) + (f" ({name})" if is_telling else "")
            )
        if name:
            return VariantLabel(name, name)
        for field, values in case.constants.items():
            if len(values) == 1 and all(each.constants.get(field) != values for each in others):
                return VariantLabel(min(values), f"whose {field} is {one_of(values)}")
        if case.type == "array":
            types = dict.fromkeys(each.type for each in written_cases(case.item(0)))
            return VariantLabel("array", f"that is an array of {' or '.join(types) or 'nothing'}")
        shared = {field for each in others for field in each.fields}
        names = [n for n in case.fields if n not in shared] or list(case.required or case.fields)
        if not names:
            return VariantLabel("object", "with no fields")
        return VariantLabel(names[0], f"with {one_of(names, 'and')}")

    def _by(self, key: Callable[[Case], Hashable]) -> None:
        groups: dict[Hashable, tuple[list[Case], list[Case]]] = defaultdict(lambda: ([], []))
        for side, left in enumerate((self.removed, self.added)):
            for case in left:
                groups[key(case)][side].append(case)
        groups.pop(None, None)
        self._take(
            [
                pair
                for old, new in groups.values()
                if len(old) == len(new)
                for pair in zip(old, new, strict=True)
                if (len(old) == 1 or key is _KEYS[0]) and not self._differ_in_tag(*pair)
            ]
        )

    def _by_likeness(self) -> None:
        if len(self.removed) * len(self.added) > _MOST_COMPARISONS:
            return
        scores = {
            (old, new): _likeness(old, new)
            for old in self.removed
            for new in self.added
            if not self._differ_in_tag(old, new)
        }
        taken: set[Case] = set()
        for pair in sorted(scores, key=scores.__getitem__, reverse=True):
            if scores[pair] >= _ALIKE and taken.isdisjoint(pair):
                taken.update(pair)
                self._take([pair])

    def _differ_in_tag(self, old: Case, new: Case) -> bool:
        was, now = (each.constants.get(self.tag or "") for each in (old, new))
        return bool(was and now and was.isdisjoint(now))

    def _take(self, pairs: list[tuple[Case, Case]]) -> None:
        taken = {case for pair in pairs for case in pair}
        self.pairs += pairs
        self.removed = [case for case in self.removed if case not in taken]
        self.added = [case for case in self.added if case not in taken]


def definition(case: Case) -> str | None:
    return _name(case.trail[-1]) if case.trail else None


def _name(branch: SchemaNode) -> str | None:
    """Return the name of the definition that a branch refers to, or else its title."""
    if (target := type_source(branch)) is not branch:
        return target.origin.name
    title = branch.schema.get("title")
    return title if isinstance(title, str) else None


def _constants(case: Case) -> Hashable:
    required = (item for item in case.constants.items() if item[0] in case.required)
    return frozenset(item for item in required if len(item[1]) == 1) or None


def _outline(case: Case) -> Hashable:
    if case.type == "array":
        return len(case.items.prefix), tuple(each.type for each in written_cases(case.item(0)))
    return frozenset(case.fields), frozenset(case.required)


def _names(case: Case) -> Hashable:
    """Several unions can share a definition, so the way to it counts too."""
    return tuple(map(_name, case.trail))


_KEYS: list[Callable[[Case], Hashable]] = [
    lambda case: (_names(case), _constants(case), _outline(case)),
    lambda case: _names(case) if definition(case) else None,
    definition,
    lambda case: (_constants(case), _outline(case)),
    _constants,
]


def _likeness(old: Case, new: Case) -> float:
    if old.type == "array":
        return 1.0
    both, either = old.fields.keys() & new.fields.keys(), old.fields.keys() | new.fields.keys()
    if not either:
        return 1.0
    share = len(both) / len(either)
    is_grown = both and len(both) == min(len(old.fields), len(new.fields))
    return max(share, _ALIKE) if is_grown else share


def _tag_field(cases: Sequence[Case]) -> str | None:
    path = tags.find_among([case for case in cases if case.type == "object"])
    return path[0] if path and len(path) == 1 else None


def _regrouped(own: Sequence[Case], others: Sequence[Case], tag: str | None) -> list[Case]:
    """Split a variant with several tags, where the other side has several variants for them."""
    if tag is None:
        return list(own)
    lists = [other.constants.get(tag, frozenset()) for other in others]
    group_of = {value: values for values in lists for value in values}
    found = []
    for case in own:
        values = case.constants.get(tag, frozenset())
        if len({group_of[v] for v in values if v in group_of}) < 2 or len(values) > _MOST_TAGS:
            found.append(case)
            continue
        listed = flatten(case.fields[tag])
        stated = {n: v for node in listed for n, v in (unions.tags(node, ()) or {}).items()}
        for name in sorted(values):
            pin = SchemaNode(case.origin, {"const": stated[name]})
            pinned = SchemaNode(case.origin, {"properties": {tag: pin}})
            found.append(case.narrowed_by(pinned))
    return found
