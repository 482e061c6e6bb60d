"""Finds the values that a writer writes and that fit two branches of a reader's `oneOf`.

When `{"anyOf": [{"type": "string"}, {"enum": ["a"]}]}` becomes a `oneOf`, each case is as it was,
and yet "a" is now refused. So for each case of the writer's, and each `oneOf` of the reader's:

1. Branches that the case cannot fit are left out. In a tagged union one remains, and that is all.
2. Branches that the writer's own `oneOf` already keeps its values out of are left out.
3. For each two that remain, a value that fits both is looked for. If there is none, and set algebra
   cannot rule one out, the overlap is undecided.

This reads the unions from the schemas, so it is the same whether or not cases multiply them out.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations, islice
from typing import Any, NamedTuple

from runwire.documents import keywords
from runwire.documents.nodes import NOTHING, Nodes, SchemaNode, as_node, flatten, reachable
from runwire.documents.origins import Origin
from runwire.lazy import cached_property
from runwire.model import tags, unions
from runwire.model.cases import Case
from runwire.model.schema import cases_of, written_cases
from runwire_generator.diff import limits, members
from runwire_generator.diff.blame import THE_EVENT, subject_of
from runwire_generator.diff.changes import OLD_STREAMS
from runwire_generator.diff.comparison import SAME_VALUE, Comparison
from runwire_generator.diff.coverage import CONTAINER_TYPES, are_apart, is_taken
from runwire_generator.diff.graph import SchemaEdit, Suspects

_MOST_PAIRS = 100
_MOST_VALUES = 20
_MOST_PROOFS = 3


class Overlap(NamedTuple):
    """Two branches of a reader's `oneOf` that one written value may fit."""

    union: Origin
    branches: Nodes
    values: list[Any]
    """Values that fit both. It is empty if none was found, and none ruled out."""


class _ExclusiveUnion(NamedTuple):
    """A `oneOf` that a writer's case has passed."""

    by_pointer: dict[str, SchemaNode]
    """The branches that the case may fit."""
    taken: SchemaNode | None
    """None if that depends on the value."""


def overlap_edit(union: Origin, whom: str, suspects: Suspects) -> SchemaEdit:
    subject = subject_of(union)
    value = "an event" if subject == THE_EVENT else f"a value of {subject}"
    if whom == OLD_STREAMS:
        what, message = "overlap-added", f"{value} can now fit two branches of a oneOf"
    else:
        what, message = "overlap-removed", f"{value} that fitted two branches of a oneOf is valid"
    notes = {whom: "a oneOf refuses a value that fits more than one of its branches"}
    return SchemaEdit(what, union, message, {whom: suspects}, notes=notes, only_if_breaking=True)


def suspects_of(overlaps: Iterable[Overlap]) -> list[Any] | None:
    found = list(overlaps)
    return [value for each in found for value in each.values] if found else None


class OverlapFinder:
    """Searches one reader's schema for one writer's values."""

    def __init__(self, comparison: Comparison, writer: Nodes, reader: Nodes, whom: str) -> None:
        self.comparison, self.writer, self.reader, self.whom = comparison, writer, reader, whom
        self.index = cache(_BranchIndex)

    @cached_property
    def all(self) -> list[Overlap]:
        return self.of(written_cases(self.writer))

    def of(self, cases: Iterable[Case]) -> list[Overlap]:
        if not self.comparison.one_ofs(self.reader):
            return []
        return [each for case in cases for each in _CaseSearch(self, case).inside(self.reader)]


class _BranchIndex:
    """Finds the branches that a case may fit, without trying each one of a large union."""

    def __init__(self, owner: SchemaNode, keyword: str) -> None:
        self._branches = owner.branches(keyword)
        self._cases = [cases_of((branch,)) for branch in self._branches]
        path = tags.find_in_union(owner, keyword)
        self._tag = path[0] if path else ""
        self._by_key: dict[Hashable, set[int]] = defaultdict(set)
        for number, cases in enumerate(self._cases):
            for case in cases:
                for key in self._keys(case) or [None]:
                    self._by_key[key].add(number)

    @cached_property
    def is_tagged(self) -> bool:
        """Whether a required tag leaves every object one branch at most."""
        objects = [
            (number, case)
            for number, cases in enumerate(self._cases)
            for case in cases
            if case.type == "object"
        ]
        return all(
            self._tag in case.required
            and self._keys(case)
            and all(self._by_key[key] == {number} for key in self._keys(case))
            for number, case in objects
        )

    def _keys(self, case: Case) -> Iterable[Hashable]:
        if case.type == "object":
            return case.constants.get(self._tag, ())
        return (case.values or ()) if case.is_closed_list and case.type != "array" else ()

    def candidates(self, writer: Case) -> list[SchemaNode]:
        numbers: Iterable[int] = range(len(self._branches))
        keys = list(self._keys(writer))
        if keys and (writer.type != "object" or self._tag in writer.required):
            numbers = sorted({number for key in (None, *keys) for number in self._by_key[key]})
        return [
            self._branches[number]
            for number in numbers
            if not all(are_apart(writer, case) for case in self._cases[number])
        ]


class _CaseSearch:
    """The search for one case of the writer's."""

    def __init__(self, finder: OverlapFinder, case: Case) -> None:
        self._finder, self._case = finder, case
        self._sampler = finder.comparison.sampler
        self._candidates = cache(self._find_candidates)
        self.inside: Callable[[Nodes], list[Overlap]] = cache(self._inside)

    def _inside(self, nodes: Nodes) -> list[Overlap]:
        found: list[Overlap] = []
        for owner, keyword in _unions(nodes):
            branches = self._candidates(owner, keyword)
            is_tagged = self._case.type == "object" and self._finder.index(owner, keyword).is_tagged
            if keyword == "oneOf" and len(branches) > 1 and not is_tagged:
                found += self._among(owner.origin, branches)
            nested = [each for branch in branches for each in self.inside((branch,))]
            if nested and not any(map(self._takes_all, branches)):
                found += nested
        return list({(each.union, each.branches): each for each in found}.values())

    def _find_candidates(self, owner: SchemaNode, keyword: str) -> list[SchemaNode]:
        return self._finder.index(owner, keyword).candidates(self._case)

    def _takes_all(self, branch: SchemaNode) -> bool:
        comparison, whom = self._finder.comparison, self._finder.whom
        return not self.inside((branch,)) and is_taken(comparison, self._case, (branch,), whom)

    def _among(self, union: Origin, branches: list[SchemaNode]) -> Iterator[Overlap]:
        pairs = self._unsettled_pairs(branches)
        for pair in islice(pairs, _MOST_PAIRS):
            values = self._fitting(pair)
            if values or not self._cannot_fit(pair):
                yield Overlap(union, pair, values)
        if untried := next(pairs, None):
            yield Overlap(union, untried, [])

    def _unsettled_pairs(self, branches: list[SchemaNode]) -> Iterator[Nodes]:
        """Yield each two branches, unless the writer's own `oneOf` rules out fitting both."""
        twins: list[dict[SchemaNode, SchemaNode | None]] = []
        pointer = branches[0].origin.pointer
        # The union in the same place is the likeliest to settle all.
        for union in sorted(self._passed_unions, key=lambda u: pointer not in u.by_pointer):
            twin = {branch: self._twin(branch, union) for branch in branches}
            twins.append(twin)
            if union.taken:
                branches = [each for each in branches if twin[each] in (None, union.taken)]
            if len(branches) < 2 or len({twin[b] for b in branches} - {None}) == len(branches):
                return
        for first, second in combinations(branches, 2):
            if not any(t[first] and t[second] and t[first] is not t[second] for t in twins):
                yield first, second

    @cached_property
    def _passed_unions(self) -> list[_ExclusiveUnion]:
        found = []
        pending = _unions(self._finder.writer)
        for owner, keyword in pending:
            branches = self._candidates(owner, keyword)
            taken = _branch_taken(self._case, branches)
            if keyword == "oneOf":
                found.append(_ExclusiveUnion({b.origin.pointer: b for b in branches}, taken))
            if taken and not _is_reached_otherwise(self._case, taken, branches):
                pending += [each for each in _unions((taken,)) if each not in pending]
        return found

    def _twin(self, branch: SchemaNode, union: _ExclusiveUnion) -> SchemaNode | None:
        """Return a branch of the writer's that takes all of the case's values that this does."""
        in_place = union.by_pointer.get(branch.origin.pointer)
        if in_place and self._plainly_includes(in_place, branch):
            return in_place
        others = [own for own in union.by_pointer.values() if own is not in_place]
        if moved := next((own for own in others if self._plainly_includes(own, branch)), None):
            return moved
        if in_place and in_place is union.taken:
            return None  # Most likely the case's own branch, which there is no ruling out.
        written = as_node([branch, *self._written])
        nearest = [own for own in (in_place, *others) if own and own is not union.taken]
        return next((own for own in nearest[:_MOST_PROOFS] if limits.covers(own, written)), None)

    def _plainly_includes(self, own: SchemaNode, branch: SchemaNode) -> bool:
        """Two branches that differ only in fields that the case lacks take the same values."""
        case, comparison, whom = self._case, self._finder.comparison, self._finder.whom
        if comparison.is_unchanged((own,), (branch,), whom):
            return True
        if case.type != "object" or case.is_map or case.patterns:
            return False
        if members.unnamed_conditional(case):
            return False
        mine, theirs = _object_cases(own), _object_cases(branch)
        if len(mine) != 1 or len(theirs) != 1:
            return False
        [wide], [narrow] = mine, theirs
        if wide.limits or wide.is_exclusive or members.unevaluated_rules(wide):
            return False
        return wide.required.keys() <= narrow.required.keys() | case.required.keys() and all(
            set(wide.member(name)) <= set(case.fields.get(name, ()))
            or comparison.is_unchanged(wide.member(name), members.demanded(narrow, name), whom)
            for name in {**case.fields, **members.conditional_names(case)}
        )

    @cached_property
    def _written(self) -> Nodes:
        """Schemas that every value of the case fits."""
        flat = (node.without(*keywords.UNEVALUATED) for node in self._case.flat)
        return (limits.outline(self._case), *flat)

    def _fitting(self, pair: Nodes) -> list[Any]:
        case, sampler = self._case, self._sampler
        values = list(case.values or self._finder.comparison.some(case))
        if case.values is None:
            for merged in written_cases((*pair, *case.flat))[:_MOST_VALUES]:
                if merged.type == case.type or case.type == "number":
                    is_scalar = merged.type not in CONTAINER_TYPES
                    values += islice(sampler.values(merged), _MOST_VALUES if is_scalar else 1)
        fitting = (value for value in values if sampler.fits(pair, value))
        return [value for value in fitting if sampler.fits(self._finder.writer, value)]

    def _cannot_fit(self, pair: Nodes) -> bool:
        if self._case.values is not None or self._differ_in_a_tag(pair):
            return True  # Each of the listed values has been tried.
        both = [*pair, *self._written]
        return any(
            limits.covers(NOTHING[0], as_node(nodes))
            for nodes in (both, [*both, *self._finder.writer])
        )

    def _differ_in_a_tag(self, pair: Nodes) -> bool:
        """A case with several tags may fit two branches, but never with one value."""
        if self._case.type != "object":
            return False
        first, second = map(_object_cases, pair)
        return all(
            any(
                name in other.constants and values.isdisjoint(other.constants[name])
                for name, values in own.constants.items()
                if name in own.required or name in other.required or name in self._case.required
            )
            for own in first
            for other in second
        )


def _object_cases(branch: SchemaNode) -> list[Case]:
    return [case for case in cases_of((branch,)) if case.type == "object"]


def _unions(nodes: Nodes) -> list[tuple[SchemaNode, str]]:
    return unions.unions_in(flatten(nodes))


def _branch_taken(case: Case, candidates: Sequence[SchemaNode]) -> SchemaNode | None:
    """Return the branch of a union that a case is of. With None, less is ruled out."""
    if len(candidates) == 1:
        return candidates[0]
    return next((branch for branch in candidates if branch in case.trail), None)


def _is_reached_otherwise(case: Case, taken: SchemaNode, branches: Sequence[SchemaNode]) -> bool:
    """One case stands for all the ways to the same schemas, and another way may pass no `oneOf`."""
    asserting = {node.whole for node in case.flat if node.asserting}
    own = asserting.intersection(reachable([taken], SAME_VALUE))
    others = (branch for branch in branches if branch is not taken)
    return any(own.issubset(reachable([branch], SAME_VALUE)) for branch in others)
