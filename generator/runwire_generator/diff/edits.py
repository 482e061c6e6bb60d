"""Finds the edits at one pair of schemas.

The cases of both sides are grouped by JSON type. `scalars` compares the scalars of a type all
together. Objects and arrays are paired by `matching`, and each two become a pair of their own, for
`containers`. An edit does not say whom it breaks, but only how to find suspects: where `minimum`
rises from 0 to 1, the suspect for old streams is 0.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

from runwire.documents.nodes import NOWHERE, Nodes, referent
from runwire.documents.origins import Origin
from runwire.model.cases import Case
from runwire.model.schema import cases_of, written_cases
from runwire_generator.diff import annotations
from runwire_generator.diff.blame import THE_EVENT, edited_origin, identity, subject_of
from runwire_generator.diff.changes import ON_THE_WIRE
from runwire_generator.diff.comparison import Comparison
from runwire_generator.diff.containers import ArrayComparer, ObjectComparer
from runwire_generator.diff.coverage import CONTAINER_TYPES
from runwire_generator.diff.graph import SchemaEdit, SchemaPair
from runwire_generator.diff.matching import CaseMatching
from runwire_generator.diff.scalars import ScalarSet, scalar_edits
from runwire_generator.diff.variants import UnionComparer


def edits_at(comparison: Comparison, pair: SchemaPair) -> Iterator[SchemaEdit]:
    """Yield a pair's own edits, and link it to the pairs inside it."""
    if not isinstance(pair.new, Case):
        return _ValueComparer(comparison, pair).edits()
    comparer = ArrayComparer if pair.new.type == "array" else ObjectComparer
    return comparer(comparison, pair).edits()


class _ValueComparer:
    """Compares all that one value can be, type by type."""

    def __init__(self, comparison: Comparison, pair: SchemaPair) -> None:
        assert not isinstance(pair.old, Case)
        assert not isinstance(pair.new, Case)
        self._comparison, self._pair = comparison, pair
        self._old, self._new = pair.old, pair.new
        self._origin = _origin_of(pair.old, pair.new)
        self._unions = UnionComparer(comparison, pair, self._origin)

    def edits(self) -> Iterator[SchemaEdit]:
        yield from annotations.default_edits(self._old, self._new, self._origin)
        yield from annotations.deprecation_edits(self._old, self._new, self._origin)
        yield from self._unions.overlap_edits()
        old, new = _by_type(self._old), _by_type(self._new)
        before, after = _type_names(self._old), _type_names(self._new)
        if old.keys() != new.keys() or ("any" in before) != ("any" in after):
            yield self._retyped(before, after)
            if "any" in before or "any" in after:
                return
        else:
            yield from annotations.name_edits(self._comparison, self._old, self._new)
            yield from self._implied_type()
        for type in old:
            if type not in new:
                continue
            if type in CONTAINER_TYPES:
                yield from self._unions.edits(CaseMatching(old[type], new[type]))
            else:
                was, now = ScalarSet(old[type], self._old), ScalarSet(new[type], self._new)
                yield from scalar_edits(self._comparison, was, now, self._edited_origin())

    def _edited_origin(self) -> Origin:
        return edited_origin(self._old, self._new, self._origin)

    def _retyped(self, before: list[str], after: list[str]) -> SchemaEdit:
        origin = self._edited_origin()
        subject, when = subject_of(origin), "now" if after else "no longer"
        if before and after:
            message = f"{subject} changes from {' or '.join(before)} to {' or '.join(after)}"
        elif subject == THE_EVENT:
            message = f"an event can {when} be without a kind"
        else:
            message = f"{subject} can {when} be {' or '.join(before or after)}"
        has_any = "any" in before or "any" in after
        suspects = {whom: partial(self._of_other_types, whom, has_any) for whom in ON_THE_WIRE}
        return SchemaEdit("retyped", origin, message, suspects, breaks_bindings=bool(before))

    def _of_other_types(self, whom: str, has_any: bool) -> list[Any] | None:
        """Where a side takes any value, no type is compared further, so all are judged here."""
        writer, reader = self._pair.sides(whom)
        compared = {} if has_any else _by_type(reader)
        groups = (cases for type, cases in _by_type(writer).items() if type not in compared)
        return self._unions.untaken(whom, [case for cases in groups for case in cases])

    def _implied_type(self) -> Iterator[SchemaEdit]:
        """A schema with `properties` and no `type` lets every other type by."""
        was, now = (all(c.is_meant for c in cases_of(nodes)) for nodes in (self._old, self._new))
        if was != now:
            origin = self._edited_origin()
            message = f"{subject_of(origin)} {'now' if now else 'no longer'} states its type"
            yield SchemaEdit("retyped", origin, message, breaks_bindings=True)


def _by_type(nodes: Nodes) -> dict[str, list[Case]]:
    found: dict[str, list[Case]] = {}
    for case in written_cases(nodes):
        found.setdefault("number" if case.type == "integer" else case.type, []).append(case)
    return found


def _type_names(nodes: Nodes) -> list[str]:
    return list(dict.fromkeys("any" if c.is_any else c.type for c in written_cases(nodes)))


def _origin_of(old: Nodes, new: Nodes) -> Origin:
    """Where only the reference changed, the type that it led to is not to blame."""
    was, now = _target(old), _target(new)
    if was and now and identity(was) == identity(now):
        return now
    return next((node.origin for node in (*new, *old) if node.origin != NOWHERE), NOWHERE)


def _target(nodes: Nodes) -> Origin | None:
    """Return where the schema is that some nodes only refer to, or else their own origin."""
    node = nodes[0] if nodes else None
    while node and (inner := referent(node)):
        node = inner
    return node.origin if node else None
