"""Finds which option of the old union became which of the new one, and what to call each.

Order counts for nothing. Options are paired by one key after another, the strictest first: the
definitions that they refer to, their constants and their fields, and then the tag alone. What is
left is paired by how many fields it shares, and the rest was removed or added. Two options whose
tags differ are not paired, so changing `"a"` to `"b"` removes one variant and adds another.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from runwire.documents import parts
from runwire.documents.origins import Origin
from runwire.documents.parts import Part
from runwire.model import unions
from runwire.model.options import Option, options, written
from runwire.model.structural import type_source
from runwire.validation.explain.faults import one_of

_MOST_COMPARISONS = 10_000
_BRANCH = re.compile(r"(.*)/(?:oneOf|anyOf)/[0-9]+")
_ALIKE = 0.5
_MOST_TAGS = 200


class Unpaired(NamedTuple):
    key: str
    words: str
    union: Origin | None
    options: list[Option]


class Matching:
    """The options are all objects, or all arrays."""

    def __init__(self, old: Sequence[Option], new: Sequence[Option]) -> None:
        self.tag = _tag([*old, *new]) if old[1:] or new[1:] else None
        self.old, self.new = _regrouped(old, new, self.tag), _regrouped(new, old, self.tag)
        self.pairs: list[tuple[Option, Option]] = []
        self.removed, self.added = list(self.old), list(self.new)
        if len(self.old) == len(self.new) == 1:
            self._take([(self.old[0], self.new[0])])
        for key in _KEYS:
            self._by(key)
        self._by(lambda option: option.constants.get(self.tag or ""))
        self._by_likeness()

    def by_branch(self, choices: Sequence[Option]) -> Iterator[Unpaired]:
        """Group unpaired options by the branch that brought them."""
        kept = {branch for pair in self.pairs for option in pair for branch in option.trail}
        groups: dict[Part | None, list[Option]] = defaultdict(list)
        for option in choices:
            groups[next((b for b in option.trail if b not in kept), None)].append(option)
        for branch, group in groups.items():
            place = branch and _BRANCH.fullmatch(branch.origin.pointer)
            union = Origin(branch.origin.file, place[1]) if branch and place else None
            if branch and group[1:] and (name := _name(branch)):
                yield Unpaired(name, name, union, group)
            else:
                yield from (Unpaired(*self.label(each), union, [each]) for each in group)

    def label(self, option: Option) -> tuple[str, str]:
        """Return a word for an id, and words for a sentence."""
        among = self.old if option in self.old else self.new
        others = [each for each in among if each is not option]
        name, tags = definition(option), option.constants.get(self.tag or "")
        if tags and not any(each.constants.get(self.tag or "") == tags for each in others):
            is_telling = name and name.lower() not in {tag.lower() for tag in tags}
            return min(tags), one_of(sorted(tags)) + (f" ({name})" if is_telling else "")
        if name:
            return name, name
        for field, values in option.constants.items():
            if len(values) == 1 and all(each.constants.get(field) != values for each in others):
                return min(values), f"whose {field} is {one_of(values)}"
        if option.type == "array":
            types = dict.fromkeys(each.type for each in written(option.item(0)))
            return "array", f"that is an array of {' or '.join(types) or 'nothing'}"
        shared = {field for each in others for field in each.fields}
        names = [n for n in option.fields if n not in shared] or list(
            option.required or option.fields
        )
        return (names or ["object"])[0], f"with {one_of(names, 'and') if names else 'no fields'}"

    def _by(self, key: Callable[[Option], Hashable]) -> None:
        groups: dict[Hashable, tuple[list[Option], list[Option]]] = defaultdict(lambda: ([], []))
        for side, left in enumerate((self.removed, self.added)):
            for option in left:
                groups[key(option)][side].append(option)
        groups.pop(None, None)
        self._take(
            [
                pair
                for old, new in groups.values()
                if len(old) == len(new)
                for pair in zip(old, new, strict=True)
                if (not old[1:] or key is _KEYS[0]) and not self._differ_in_tag(*pair)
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
        taken: set[Option] = set()
        for pair in sorted(scores, key=scores.__getitem__, reverse=True):
            if scores[pair] >= _ALIKE and taken.isdisjoint(pair):
                taken.update(pair)
                self._take([pair])

    def _differ_in_tag(self, old: Option, new: Option) -> bool:
        was, now = (each.constants.get(self.tag or "") for each in (old, new))
        return bool(was and now and was.isdisjoint(now))

    def _take(self, pairs: list[tuple[Option, Option]]) -> None:
        taken = {option for pair in pairs for option in pair}
        self.pairs += pairs
        self.removed = [option for option in self.removed if option not in taken]
        self.added = [option for option in self.added if option not in taken]


def definition(option: Option) -> str | None:
    return _name(option.trail[-1]) if option.trail else None


def _name(branch: Part) -> str | None:
    """Return the name of the definition that a branch refers to, or else its title."""
    if (target := type_source(branch)) is not branch:
        return target.origin.name
    title = branch.schema.get("title")
    return title if isinstance(title, str) else None


def _constants(option: Option) -> Hashable:
    tags = (item for item in option.constants.items() if item[0] in option.required)
    return frozenset(item for item in tags if len(item[1]) == 1) or None


def _outline(option: Option) -> Hashable:
    if option.type == "array":
        return len(option.items.prefix), tuple(each.type for each in written(option.item(0)))
    return frozenset(option.fields), frozenset(option.required)


def _names(option: Option) -> Hashable:
    """Several unions can share a definition, so the way to it counts too."""
    return tuple(map(_name, option.trail))


_KEYS: list[Callable[[Option], Hashable]] = [
    lambda option: (_names(option), _constants(option), _outline(option)),
    lambda option: _names(option) if definition(option) else None,
    definition,
    lambda option: (_constants(option), _outline(option)),
    _constants,
]


def _likeness(old: Option, new: Option) -> float:
    if old.type == "array":
        return 1.0
    both, either = old.fields.keys() & new.fields.keys(), old.fields.keys() | new.fields.keys()
    is_grown = both and len(both) == min(len(old.fields), len(new.fields))
    return max(len(both) / len(either), _ALIKE * bool(is_grown)) if either else 1.0


def _tag(choices: Sequence[Option]) -> str | None:
    """Return the field whose listed values tell the most options apart."""
    groups: dict[str, Counter[frozenset[str]]] = defaultdict(Counter)
    for option in choices:
        for name, values in option.constants.items():
            groups[name].update([values] * (len(values) == 1 or name in option.required))
    usable = [name for name, found in groups.items() if found.total() > len(choices) / 2]
    best = max(usable, key=lambda name: (len(groups[name]), groups[name].total()), default=None)
    return best if best and len(groups[best]) > 1 else None


def _regrouped(own: Sequence[Option], others: Sequence[Option], tag: str | None) -> list[Option]:
    """Split a variant with several tags, where the other side has several variants for them."""
    if tag is None:
        return list(own)
    group_of = {v: values for o in others for values in [o.constants.get(tag, ())] for v in values}
    found = []
    for option in own:
        values = option.constants.get(tag, frozenset())
        if len({group_of[v] for v in values if v in group_of}) < 2 or len(values) > _MOST_TAGS:
            found.append(option)
            continue
        listed = parts.flatten(option.fields[tag])
        stated = {n: v for part in listed for n, v in (unions.tags(part, ()) or {}).items()}
        for name in sorted(values):
            pin = Part(option.origin, {"const": stated[name]})
            pinned = Part(option.origin, {"properties": {tag: pin}})
            found.append(replace(option, flat=[*option.flat, pinned]))
    return found


def are_apart(writer: Option, reader: Option, depth: int = 3) -> bool:
    """Tell whether no value that a writer writes for one option fits another."""
    if writer.type != reader.type:
        return {writer.type, reader.type} != {"integer", "number"}
    if writer.type != "object":
        if writer.values is None or not reader.is_closed_list:
            return False
        return not any(value in (reader.values or ()) for value in writer.values)
    if writer.has_only_fields and not reader.required.keys() <= writer.fields.keys():
        return True
    present = [*writer.required, *(name for name in reader.required if name in writer.fields)]
    for name in sorted(present, key=lambda name: name not in writer.constants) if depth else ():
        mine, theirs = written(writer.member(name)), options(reader.member(name))
        if len(mine) * len(theirs) <= 100 and all(
            are_apart(a, b, depth - 1) for a in mine for b in theirs
        ):
            return True
    return False
