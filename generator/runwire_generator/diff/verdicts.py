"""Decides whom an edit breaks, and shows it with a whole event.

An edit knows which values may be refused at its own place. That breaks a whole event only if some
way leads there on which no other branch of a union takes the value anyway. So a break is searched
for backwards, from the place to a kind, and is confirmed by both catalogs' validators.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from runwire import pointers
from runwire.catalog import Catalog, event_schema
from runwire.documents.validators import matcher, value_validator
from runwire.model.cases import Case
from runwire.model.schema import cases_of, written_cases
from runwire_generator.diff.changes import OLD_STREAMS, ON_THE_WIRE, Change
from runwire_generator.diff.context import Context
from runwire_generator.diff.edits import is_taken
from runwire_generator.diff.graph import Edit, Place, Step
from runwire_generator.samples.sampler import NO_VALUE, Sampler

_MOST_WAYS = 8
_MOST_VALUES = 20


class Root(NamedTuple):
    kinds: tuple[str, ...]
    envelope: str
    examples: Mapping[str, Sequence[Any]] = {}
    """For each break, events of the writer's to start from."""


class Verdict(NamedTuple):
    breaks: bool
    witness: Any = NO_VALUE
    is_absorbed: bool = False
    """It would break, but for another branch that takes the value."""


class Judge:
    def __init__(
        self, old: Catalog, new: Catalog, context: Context, roots: Mapping[Place, Root]
    ) -> None:
        self._catalogs, self._context, self._roots = (old, new), context, roots
        self._places = list(context.below(roots))
        self._steps_to: dict[Place, list[Step]] = defaultdict(list)
        for step in (step for place in self._places for step in place.inner):
            self._steps_to[step.inner].append(step)
        self._is_shielded = cache(self._shields)
        self._test = cache(self._validator)

    def kinds(self) -> dict[Place, list[str]]:
        """Return the kinds that lead to each place that has edits."""
        names = list(dict.fromkeys(kind for root in self._roots.values() for kind in root.kinds))
        bit = {name: 1 << index for index, name in enumerate(names)}
        bits: dict[Place, int] = defaultdict(int)
        bits.update(
            {place: sum(map(bit.__getitem__, root.kinds)) for place, root in self._roots.items()}
        )
        pending = dict.fromkeys(reversed(self._places))
        while pending:
            place, _ = pending.popitem()
            for step in place.inner:
                if bits[place] & ~bits[step.inner]:
                    bits[step.inner] |= bits[place]
                    pending[step.inner] = None
        return {p: [names[i] for i in _ones(bits[p])] for p in self._places if p.edits}

    def pointer(self, place: Place, edit: Edit) -> str:
        tokens = [] if edit.field is None else [edit.field]
        tokens += (token for step in self._first_way(place)[1][::-1] for token in step.tokens)
        return pointers.join(reversed(tokens))

    def verdict(self, place: Place, edit: Edit, whom: str) -> Verdict:
        suspects = edit.suspects[whom]() if whom in edit.suspects else None
        if suspects is None:
            return Verdict(False)
        values = list(islice(suspects, _MOST_VALUES))
        is_exposed = False
        for root, way in islice(self._ways(place, whom), _MOST_WAYS):
            is_exposed = True
            for event in self._events(root, way, values, whom):
                if self.is_witness(event, whom):
                    return Verdict(True, event)
        return Verdict(is_exposed and not edit.needs_witness, is_absorbed=not is_exposed)

    def unexplained(self, changes: Sequence[Change]) -> Iterator[tuple[Root, str, Any]]:
        """Try plain events of each kind that has changed, and that no edit is said to break.

        Each edit is judged alone, which misses a branch of a `oneOf` that swallows a distant one.
        """
        for whom in ON_THE_WIRE:
            known = (c for c in changes if whom in c.breaks or c.id.startswith("kind-added:"))
            broken = {kind for change in known for kind in change.kinds or [""]}
            for place, root in self._roots.items():
                if (place.inner or place.edits) and broken.isdisjoint(root.kinds or [""]):
                    choices = written_cases(place.sides(whom)[0])
                    events = (event for each in choices for event in self._context.some(each))
                    for event in islice((e for e in events if self.is_witness(e, whom)), 1):
                        yield root, whom, event

    def is_witness(self, event: Any, whom: str) -> bool:
        writer, reader = self._catalogs if whom == OLD_STREAMS else self._catalogs[::-1]
        is_whole = event is not NO_VALUE and self._context.sampler.is_small(event)
        return is_whole and self._test(writer)(event) and not self._test(reader)(event)

    def _validator(self, catalog: Catalog) -> Any:
        return value_validator(event_schema(catalog)).is_valid

    def _first_way(self, place: Place) -> tuple[Place, list[Step]]:
        """Return the root from which a place was first reached, and the steps from there."""
        way = []
        while place not in self._roots:
            way.append(self._steps_to[place][0])
            place = way[-1].outer
        return place, way[::-1]

    def _ways(self, place: Place, whom: str) -> Iterator[tuple[Root, list[Step]]]:
        """Yield the shortest open way to each root, as steps from the top."""
        root, way = self._first_way(place)  # It mostly serves, and takes no search.
        if not (self._is_caught(root, whom) or any(self._is_shielded(s, whom) for s in way)):
            yield self._roots[root], way
        onward: dict[Place, Step | None] = {place: None}
        pending = [place]
        for each in pending:
            if each in self._roots and not self._is_caught(each, whom):
                way, at = [], each
                while step := onward[at]:
                    way.append(step)
                    at = step.inner
                yield self._roots[each], way
            for step in self._steps_to[each]:
                if step.outer not in onward and not self._is_shielded(step, whom):
                    onward[step.outer] = step
                    pending.append(step.outer)

    def _shields(self, step: Step, whom: str) -> bool:
        if step.how != "case":
            return step.how == "custom"
        writer, partner = step.inner.sides(whom)
        reader = step.outer.sides(whom)[1]
        if partner not in cases_of(reader):  # It was split by its tags.
            return False
        return not partner.is_exclusive and is_taken(self._context, writer, reader, whom, partner)

    def _is_caught(self, root: Place, whom: str) -> bool:
        """Tell whether a branch without a tag takes every event of a kind."""
        reader = self._catalogs[whom == OLD_STREAMS].envelopes.get(self._roots[root].envelope)
        if not (reader and reader.untagged and self._roots[root].kinds):
            return False
        choices = [each for each in cases_of(root.sides(whom)[0]) if not each.is_exclusive]
        return bool(choices) and all(
            any(is_taken(self._context, each, (branch,), whom) for branch in reader.untagged)
            for each in choices
        )

    def _events(self, root: Root, way: list[Step], values: list[Any], whom: str) -> Iterator[Any]:
        examples = ((event, False) for event in root.examples.get(whom, ()))
        for base, is_full in (*examples, (None, False), (None, True)):
            yield from (self._embedded(way, value, base, is_full, whom) for value in values)

    def _embedded(self, way: list[Step], value: Any, base: Any, is_full: bool, whom: str) -> Any:
        """Put a value at the end of a way, with made-up values, or an example's, around it."""
        sampler = self._context.sampler
        steps = [step for step in way if step.how in ("field", "key", "item")]
        if base and not steps and isinstance(value, dict):
            return NO_VALUE
        for step in reversed(steps):
            case: Case = step.outer.sides(whom)[0]
            around: Any = base if base and step is steps[0] else sampler.of(case, full=is_full)
            if around is NO_VALUE:
                return NO_VALUE
            if step.how == "item":
                index = int(step.key or 0)
                padding = [sampler.one(case.item(n)) for n in range(len(around), index)]
                if any(item is NO_VALUE for item in padding):
                    return NO_VALUE
                value = [*around[:index], *padding, value, *around[index + 1 :]]
                continue
            keys: Iterable[Any] = [step.key] if step.how == "field" else _keys(step, case, sampler)
            value = {**around, next(iter(keys), "key"): value}
        return value


def _keys(step: Step, case: Case, sampler: Sampler) -> Iterator[str]:
    """Yield the names that a step's pattern matches or, if it has none, that no pattern does."""
    for key in sampler.keys(case, 30):
        matching = [pattern for pattern in case.patterns if matcher(pattern)(key)]
        if step.key in matching or not (step.key or matching):
            yield key


def _ones(bits: int) -> Iterator[int]:
    while bits:
        yield (bits & -bits).bit_length() - 1
        bits &= bits - 1
