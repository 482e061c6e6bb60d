"""Decides whom an edit breaks, and shows it with a whole event.

An edit knows which values may be refused at its own pair. That breaks a whole event only if some
way leads there on which no other branch of a union takes the value anyway. So a break is searched
for backwards, from the pair to a kind, and is confirmed by both catalogs' validators.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from runwire import pointers
from runwire.catalog import Catalog, event_schema
from runwire.documents.validators import matcher, value_validator
from runwire.model.options import Case, cases_of, written_cases
from runwire_generator.diff.changes import OLD_STREAMS, ON_THE_WIRE, Change
from runwire_generator.diff.comparison import Comparison
from runwire_generator.diff.edits import is_taken
from runwire_generator.diff.graph import PairLink, SchemaEdit, SchemaPair
from runwire_generator.samples.sampler import NO_VALUE, Sampler

_MOST_WAYS = 8
_MOST_VALUES = 20


class EventRoot(NamedTuple):
    kinds: tuple[str, ...]
    envelope: str
    examples: Mapping[str, Sequence[Any]] = {}
    """For each break, events of the writer's to start from."""


class WireVerdict(NamedTuple):
    breaks: bool
    witness: Any = NO_VALUE
    is_absorbed: bool = False
    """It would break, but for another branch that takes the value."""


class WireJudge:
    def __init__(
        self,
        old: Catalog,
        new: Catalog,
        comparison: Comparison,
        roots: Mapping[SchemaPair, EventRoot],
    ) -> None:
        self._catalogs, self._comparison, self._roots = (old, new), comparison, roots
        self._pairs = list(comparison.below(roots))
        self._links_to: dict[SchemaPair, list[PairLink]] = defaultdict(list)
        for link in (link for pair in self._pairs for link in pair.inner):
            self._links_to[link.inner].append(link)
        self._is_shielded = cache(self._shields)
        self._test = cache(self._validator)

    def kinds(self) -> dict[SchemaPair, list[str]]:
        """Return the kinds that lead to each pair that has edits."""
        names = list(dict.fromkeys(kind for root in self._roots.values() for kind in root.kinds))
        bit = {name: 1 << index for index, name in enumerate(names)}
        bits: dict[SchemaPair, int] = defaultdict(int)
        bits.update(
            {pair: sum(map(bit.__getitem__, root.kinds)) for pair, root in self._roots.items()}
        )
        pending = dict.fromkeys(reversed(self._pairs))
        while pending:
            pair, _ = pending.popitem()
            for link in pair.inner:
                if bits[pair] & ~bits[link.inner]:
                    bits[link.inner] |= bits[pair]
                    pending[link.inner] = None
        return {p: [names[i] for i in _ones(bits[p])] for p in self._pairs if p.edits}

    def pointer(self, pair: SchemaPair, edit: SchemaEdit) -> str:
        tokens = [] if edit.field is None else [edit.field]
        tokens += (token for link in self._first_way(pair)[1][::-1] for token in link.tokens)
        return pointers.join(reversed(tokens))

    def verdict(self, pair: SchemaPair, edit: SchemaEdit, whom: str) -> WireVerdict:
        suspects = edit.suspects[whom]() if whom in edit.suspects else None
        if suspects is None:
            return WireVerdict(False)
        values = list(islice(suspects, _MOST_VALUES))
        is_exposed = False
        for root, way in islice(self._ways(pair, whom), _MOST_WAYS):
            is_exposed = True
            for event in self._events(root, way, values, whom):
                if self.is_witness(event, whom):
                    return WireVerdict(True, event)
        return WireVerdict(is_exposed and not edit.needs_witness, is_absorbed=not is_exposed)

    def unexplained(self, changes: Sequence[Change]) -> Iterator[tuple[EventRoot, str, Any]]:
        """Try plain events of each kind that has changed, and that no edit is said to break.

        Each edit is judged alone, which misses a branch of a `oneOf` that swallows a distant one.
        """
        for whom in ON_THE_WIRE:
            known = (c for c in changes if whom in c.breaks or c.id.startswith("kind-added:"))
            broken = {kind for change in known for kind in change.kinds or [""]}
            for pair, root in self._roots.items():
                if (pair.inner or pair.edits) and broken.isdisjoint(root.kinds or [""]):
                    cases = written_cases(pair.sides(whom)[0])
                    events = (event for each in cases for event in self._comparison.some(each))
                    for event in islice((e for e in events if self.is_witness(e, whom)), 1):
                        yield root, whom, event

    def is_witness(self, event: Any, whom: str) -> bool:
        writer, reader = self._catalogs if whom == OLD_STREAMS else self._catalogs[::-1]
        is_whole = event is not NO_VALUE and self._comparison.sampler.is_small(event)
        return is_whole and self._test(writer)(event) and not self._test(reader)(event)

    def _validator(self, catalog: Catalog) -> Any:
        return value_validator(event_schema(catalog)).is_valid

    def _first_way(self, pair: SchemaPair) -> tuple[SchemaPair, list[PairLink]]:
        """Return the root from which a pair was first reached, and the links from there."""
        way = []
        while pair not in self._roots:
            way.append(self._links_to[pair][0])
            pair = way[-1].outer
        return pair, way[::-1]

    def _ways(self, pair: SchemaPair, whom: str) -> Iterator[tuple[EventRoot, list[PairLink]]]:
        """Yield the shortest open way to each root, as links from the top."""
        root, way = self._first_way(pair)  # It mostly serves, and takes no search.
        if not (self._is_caught(root, whom) or any(self._is_shielded(s, whom) for s in way)):
            yield self._roots[root], way
        onward: dict[SchemaPair, PairLink | None] = {pair: None}
        pending = [pair]
        for each in pending:
            if each in self._roots and not self._is_caught(each, whom):
                way, at = [], each
                while link := onward[at]:
                    way.append(link)
                    at = link.inner
                yield self._roots[each], way
            for link in self._links_to[each]:
                if link.outer not in onward and not self._is_shielded(link, whom):
                    onward[link.outer] = link
                    pending.append(link.outer)

    def _shields(self, link: PairLink, whom: str) -> bool:
        if link.how != "case":
            return link.how == "custom"
        writer, partner = link.inner.sides(whom)
        reader = link.outer.sides(whom)[1]
        if partner not in cases_of(reader):  # It was split by its tags.
            return False
        return not partner.is_exclusive and is_taken(
            self._comparison, writer, reader, whom, partner
        )

    def _is_caught(self, root: SchemaPair, whom: str) -> bool:
        """Tell whether a branch without a tag takes every event of a kind."""
        reader = self._catalogs[whom == OLD_STREAMS].envelopes.get(self._roots[root].envelope)
        if not (reader and reader.untagged and self._roots[root].kinds):
            return False
        cases = [each for each in cases_of(root.sides(whom)[0]) if not each.is_exclusive]
        return bool(cases) and all(
            any(is_taken(self._comparison, each, (branch,), whom) for branch in reader.untagged)
            for each in cases
        )

    def _events(
        self, root: EventRoot, way: list[PairLink], values: list[Any], whom: str
    ) -> Iterator[Any]:
        examples = ((event, False) for event in root.examples.get(whom, ()))
        for base, is_full in (*examples, (None, False), (None, True)):
            yield from (self._embedded(way, value, base, is_full, whom) for value in values)

    def _embedded(
        self, way: list[PairLink], value: Any, base: Any, is_full: bool, whom: str
    ) -> Any:
        """Put a value at the end of a way, with made-up values, or an example's, around it."""
        sampler = self._comparison.sampler
        links = [link for link in way if link.how in ("field", "key", "item")]
        if base and not links and isinstance(value, dict):
            return NO_VALUE
        for link in reversed(links):
            case: Case = link.outer.sides(whom)[0]
            around: Any = base if base and link is links[0] else sampler.of(case, full=is_full)
            if around is NO_VALUE:
                return NO_VALUE
            if link.how == "item":
                index = int(link.key or 0)
                padding = [sampler.one(case.item(n)) for n in range(len(around), index)]
                if any(item is NO_VALUE for item in padding):
                    return NO_VALUE
                value = [*around[:index], *padding, value, *around[index + 1 :]]
                continue
            keys: Iterable[Any] = [link.key] if link.how == "field" else _keys(link, case, sampler)
            value = {**around, next(iter(keys), "key"): value}
        return value


def _keys(link: PairLink, case: Case, sampler: Sampler) -> Iterator[str]:
    """Yield the names that a link's pattern matches or, if it has none, that no pattern does."""
    for key in sampler.keys(case, 30):
        matching = [pattern for pattern in case.patterns if matcher(pattern)(key)]
        if link.key in matching or not (link.key or matching):
            yield key


def _ones(bits: int) -> Iterator[int]:
    while bits:
        yield (bits & -bits).bit_length() - 1
        bits &= bits - 1
