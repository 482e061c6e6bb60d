"""Decides whom an edit breaks on the wire, and shows it with a whole event.

An edit knows which values may be refused at its own pair: 0, say, where the `minimum` of `n` rises
to 1. That breaks a whole event only if some path leads there on which no other branch of a union
takes the value anyway. So a path is searched for backwards, from the pair to a kind. The value is
wrapped along it, to `{"type": "a", "data": {"n": 0}}`, and both catalogs' validators confirm it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from runwire import pointers
from runwire.catalog import Catalog, event_schema
from runwire.documents.validators import matcher, value_validator
from runwire.model.cases import Case
from runwire.model.schema import cases_of, written_cases
from runwire.samples.sampler import NO_VALUE, Sampler
from runwire_generator.diff.changes import OLD_STREAMS
from runwire_generator.diff.comparison import Comparison
from runwire_generator.diff.coverage import is_taken
from runwire_generator.diff.graph import EventRoot, PairLink, SchemaEdit, SchemaPair
from runwire_generator.diff.roots import untagged_nodes

_MOST_PATHS = 8
_MOST_VALUES = 20


class WireVerdict(NamedTuple):
    """Whether one edit breaks old streams, or old readers. With no witness, it is assumed to."""

    breaks: bool
    witness: Any = NO_VALUE
    is_absorbed: bool = False
    """It would break, but for another branch that takes the value."""


class _RootPath(NamedTuple):
    root: SchemaPair
    links: list[PairLink]
    """From the root down."""


class WireJudge:
    """Holds the whole graph of pairs, and judges the edits in it."""

    def __init__(
        self,
        old: Catalog,
        new: Catalog,
        comparison: Comparison,
        roots: Mapping[SchemaPair, EventRoot],
    ) -> None:
        self._old, self._new, self._comparison, self._roots = old, new, comparison, roots
        self._pairs = list(comparison.below(roots))
        self._links_to: dict[SchemaPair, list[PairLink]] = defaultdict(list)
        for pair in self._pairs:
            for link in pair.inner:
                self._links_to[link.inner].append(link)
        self._is_absorbed = cache(self._another_branch_takes)
        self._validator = cache(_validator)

    def kinds(self) -> dict[SchemaPair, list[str]]:
        """Return the kinds that lead to each pair that has edits."""
        # Sets of kinds are bit masks, as there can be thousands of both kinds and pairs.
        names = list(dict.fromkeys(kind for root in self._roots.values() for kind in root.kinds))
        bit = {name: 1 << index for index, name in enumerate(names)}
        masks: dict[SchemaPair, int] = defaultdict(int)
        for pair, root in self._roots.items():
            for kind in root.kinds:
                masks[pair] |= bit[kind]
        pending = dict.fromkeys(reversed(self._pairs))
        while pending:
            pair, _ = pending.popitem()
            for link in pair.inner:
                if masks[pair] & ~masks[link.inner]:
                    masks[link.inner] |= masks[pair]
                    pending[link.inner] = None
        return {p: [names[i] for i in _set_bits(masks[p])] for p in self._pairs if p.edits}

    def pointer(self, pair: SchemaPair, edit: SchemaEdit) -> str:
        tokens = [token for link in self._first_path(pair).links for token in link.tokens]
        return pointers.join(tokens if edit.field is None else [*tokens, edit.field])

    def verdict(self, pair: SchemaPair, edit: SchemaEdit, whom: str) -> WireVerdict:
        suspects = edit.suspects[whom]() if whom in edit.suspects else None
        if suspects is None:
            return WireVerdict(breaks=False)
        values = list(islice(suspects, _MOST_VALUES))
        is_exposed = False
        for path in islice(self._open_paths(pair, whom), _MOST_PATHS):
            is_exposed = True
            for event in self._events(path, values, whom):
                if self.is_witness(event, whom):
                    return WireVerdict(breaks=True, witness=event)
        return WireVerdict(breaks=is_exposed, is_absorbed=not is_exposed)

    def plain_witness(self, root: SchemaPair, whom: str) -> Any:
        """Try the plainest events of a root that has changed. Return `NO_VALUE` if all pass."""
        if not (root.inner or root.edits):
            return NO_VALUE
        return self.witness_among(written_cases(root.sides(whom)[0]), whom)

    def witness_among(self, cases: Sequence[Case], whom: str) -> Any:
        events = (event for case in cases for event in self._comparison.some(case))
        return next((event for event in events if self.is_witness(event, whom)), NO_VALUE)

    def is_witness(self, event: Any, whom: str) -> bool:
        if event is NO_VALUE or not self._comparison.sampler.is_small(event):
            return False
        writer, reader = (self._old, self._new) if whom == OLD_STREAMS else (self._new, self._old)
        return self._validator(writer)(event) and not self._validator(reader)(event)

    def _first_path(self, pair: SchemaPair) -> _RootPath:
        """Return the path by which a pair was first reached."""
        links = []
        while pair not in self._roots:
            links.append(self._links_to[pair][0])
            pair = links[-1].outer
        return _RootPath(pair, links[::-1])

    def _open_paths(self, pair: SchemaPair, whom: str) -> Iterator[_RootPath]:
        """Yield the shortest path from each root on which no other branch takes the value."""
        first = self._first_path(pair)  # It mostly serves, and takes no search.
        is_absorbed = any(self._is_absorbed(link, whom) for link in first.links)
        if not (is_absorbed or self._catch_all_takes(first.root, whom)):
            yield first
        onward: dict[SchemaPair, PairLink | None] = {pair: None}
        pending = [pair]
        for each in pending:
            if each in self._roots and not self._catch_all_takes(each, whom):
                links, at = [], each
                while link := onward[at]:
                    links.append(link)
                    at = link.inner
                yield _RootPath(each, links)
            for link in self._links_to[each]:
                if link.outer not in onward and not self._is_absorbed(link, whom):
                    onward[link.outer] = link
                    pending.append(link.outer)

    def _another_branch_takes(self, link: PairLink, whom: str) -> bool:
        if link.how != "case":
            return link.how == "convention"  # No validator holds a payload to a convention.
        writer, partner = link.inner.sides(whom)
        reader = link.outer.sides(whom)[1]
        if partner.is_exclusive or partner not in cases_of(reader):  # It may be split by its tags.
            return False
        return is_taken(self._comparison, writer, reader, whom, ignoring=partner)

    def _catch_all_takes(self, root: SchemaPair, whom: str) -> bool:
        """Tell whether a branch without a tag takes every event of a kind."""
        catalog = self._new if whom == OLD_STREAMS else self._old
        reader = catalog.envelopes.get(self._roots[root].envelope)
        if not (reader and reader.untagged and self._roots[root].kinds):
            return False
        cases = written_cases(root.sides(whom)[0])
        catch_alls = untagged_nodes(reader)
        return bool(cases) and all(is_taken(self._comparison, c, catch_alls, whom) for c in cases)

    def _events(self, path: _RootPath, values: list[Any], whom: str) -> Iterator[Any]:
        sampler = self._comparison.sampler
        links = [link for link in path.links if link.how in ("field", "key", "item")]
        for example in self._roots[path.root].examples.get(whom, ()):
            for value in values:
                if links or not isinstance(value, dict):
                    yield _wrapped(value, links, whom, sampler, example=example)
        for full in (False, True):
            for value in values:
                yield _wrapped(value, links, whom, sampler, full=full)


def _validator(catalog: Catalog) -> Callable[[Any], bool]:
    return value_validator(event_schema(catalog)).is_valid


def _wrapped(
    value: Any,
    links: list[PairLink],
    whom: str,
    sampler: Sampler,
    *,
    example: Any = None,
    full: bool = False,
) -> Any:
    """Put a value at the end of some links, with made-up values, or an example's, around it."""
    for link in reversed(links):
        case: Case = link.outer.sides(whom)[0]
        around = example if example and link is links[0] else sampler.of(case, full=full)
        if around is NO_VALUE:
            return NO_VALUE
        if link.how == "item":
            index = int(link.key or 0)
            padding = [sampler.one(case.item(n)) for n in range(len(around), index)]
            if any(item is NO_VALUE for item in padding):
                return NO_VALUE
            value = [*around[:index], *padding, value, *around[index + 1 :]]
        else:
            key = link.key if link.how == "field" else _made_up_key(link, case, sampler)
            value = {**around, key: value}
    return value


def _made_up_key(link: PairLink, case: Case, sampler: Sampler) -> str:
    """Return a name that a link's pattern matches or, if it has none, that no pattern does."""
    for key in sampler.keys(case, 30):
        matching = [pattern for pattern in case.patterns if matcher(pattern)(key)]
        if link.key in matching or not (link.key or matching):
            return key
    return "key"


def _set_bits(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest
