"""Finds the edits to a union: the variants that come and go, and the branches that overlap."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from runwire.documents.keywords import MAPPED_TAG
from runwire.documents.nodes import Nodes, SchemaNode
from runwire.documents.origins import Origin
from runwire.model.cases import Case
from runwire.model.schema import cases_of
from runwire.model.structural import type_source
from runwire.validation.explain.faults import one_of
from runwire_generator.diff import annotations, overlaps
from runwire_generator.diff.blame import THE_EVENT, subject_of
from runwire_generator.diff.changes import CLOSED_UNION, OLD_READERS, OLD_STREAMS, ON_THE_WIRE
from runwire_generator.diff.comparison import Comparison
from runwire_generator.diff.coverage import is_taken
from runwire_generator.diff.graph import SchemaEdit, SchemaPair, Suspects
from runwire_generator.diff.matching import CaseMatching, UnpairedVariant


class UnionComparer:
    """Compares the cases of one value, once they are matched."""

    def __init__(self, comparison: Comparison, pair: SchemaPair, origin: Origin) -> None:
        assert not isinstance(pair.old, Case)
        assert not isinstance(pair.new, Case)
        self._comparison, self._pair, self._origin = comparison, pair, origin
        self._old, self._new = pair.old, pair.new
        self._finders = {}
        for whom in ON_THE_WIRE:
            writer, reader = pair.sides(whom)
            self._finders[whom] = overlaps.OverlapFinder(comparison, writer, reader, whom)
        self._reported: set[SchemaNode] = set()
        """The branches that were added or removed. An overlap with one is part of that edit."""

    def edits(self, matching: CaseMatching) -> Iterator[SchemaEdit]:
        was_open, is_open = _is_open(self._old), _is_open(self._new)
        if was_open != is_open and matching.old[0].type == "object":
            when = "now" if is_open else "no longer"
            message = f"{subject_of(self._origin)} {when} takes unknown variants"
            yield SchemaEdit("union-changed", self._origin, message, breaks_bindings=was_open)
        # Bindings have a class for one variant, and a union for several.
        is_reshaped = (len(matching.old) > 1 or was_open) != (len(matching.new) > 1 or is_open)
        for variant in matching.by_branch(matching.added):
            yield self._added(variant)._replace(breaks_bindings=is_reshaped)
        for variant in matching.by_branch(matching.removed):
            origin, message = self._about(variant, "removed", "from")
            suspects = self._suspects(variant, written_for=OLD_STREAMS, read_for=OLD_READERS)
            yield SchemaEdit("variant-removed", origin, message, suspects, breaks_bindings=True)
        yield from self._paired(matching)

    def overlap_edits(self) -> Iterator[SchemaEdit]:
        for whom, finder in self._finders.items():
            for union in self._comparison.one_ofs(finder.reader):
                yield overlaps.overlap_edit(union, whom, partial(self._overlaps_in, union, whom))

    def untaken(self, whom: str, cases: Sequence[Case]) -> list[Any] | None:
        """Find suspects among the writer's cases that have no partner."""
        comparison, reader = self._comparison, self._pair.sides(whom)[1]
        left = [case for case in cases if not is_taken(comparison, case, reader, whom)]
        if not left:
            return None
        values: list[Any] = []
        for case in left:
            values += comparison.some(case)
            values += comparison.refused(tuple(case.flat), reader)
        return values

    def _added(self, variant: UnpairedVariant) -> SchemaEdit:
        origin, message = self._about(variant, "added", "to")
        suspects = self._suspects(variant, written_for=OLD_READERS, read_for=OLD_STREAMS)
        tags = [tag for case in variant.cases for tag in _tags_of(case)]
        if not (tags and self._comparison.is_whole_event(self._new)):
            return SchemaEdit("variant-added", origin, message, suspects)
        if self._comparison.is_lenient:
            del suspects[OLD_READERS]
        message = f"the kind {tags[0]} is added"
        notes = {OLD_READERS: CLOSED_UNION}
        return SchemaEdit("kind-added", origin, message, suspects, notes=notes)

    def _suspects(
        self, variant: UnpairedVariant, *, written_for: str, read_for: str
    ) -> dict[str, Suspects]:
        """The side that has a variant writes new values, and may find old ones ambiguous."""
        suspects: dict[str, Suspects] = {
            written_for: partial(self.untaken, written_for, variant.cases)
        }
        if variant.branch:
            self._reported.add(variant.branch)
            suspects[read_for] = partial(self._overlaps_with, variant.branch, read_for)
        return suspects

    def _overlaps_with(self, branch: SchemaNode, whom: str) -> list[Any] | None:
        return overlaps.suspects_of(o for o in self._finders[whom].all if branch in o.branches)

    def _overlaps_in(self, union: Origin, whom: str) -> list[Any] | None:
        found = (each for each in self._finders[whom].all if each.union == union)
        return overlaps.suspects_of(o for o in found if self._reported.isdisjoint(o.branches))

    def _paired(self, matching: CaseMatching) -> Iterator[SchemaEdit]:
        for old, new in matching.pairs:
            self._comparison.link(self._pair, old, new, "case")
            was, now = old.trail[-1:], new.trail[-1:]
            if was and now:
                for edit in annotations.deprecation_edits(was, now, self._origin):
                    yield self._of_variant(edit, matching, new)
            yield from annotations.name_edits(self._comparison, was, now)
            before, after = _tags_of(old), _tags_of(new)
            if set(before) != set(after):
                label = matching.label(new)
                given, earlier = (one_of(tags, "and") or "no tag" for tags in (after, before))
                yield SchemaEdit(
                    "mapping-changed",
                    self._origin.child(label.key),
                    f"the discriminator gives {label.words} {given} in place of {earlier}",
                    breaks_bindings=not before or not set(before) <= set(after),
                )

    def _of_variant(self, edit: SchemaEdit, matching: CaseMatching, case: Case) -> SchemaEdit:
        """Name the variant that is deprecated, unless it has that from a base."""
        branch = case.trail[-1]
        if edit.origin not in (self._origin, branch.origin, type_source(branch).origin):
            return edit
        subject = f"the variant {matching.label(case).words}"
        return edit._replace(message=annotations.deprecation_message(subject, (branch,)))

    def _about(self, variant: UnpairedVariant, verb: str, preposition: str) -> tuple[Origin, str]:
        union = variant.union or self._origin
        subject = subject_of(union)
        where = "" if subject == THE_EVENT else f" {preposition} {subject}"
        return union.child(variant.label.key), f"the variant {variant.label.words} is {verb}{where}"


def _is_open(nodes: Nodes) -> bool:
    return any(case.is_unknown for case in cases_of(nodes))


def _tags_of(case: Case) -> list[str]:
    """Return the tags that a discriminator maps to a case."""
    marked = (branch for branch in case.trail if MAPPED_TAG in branch.schema)
    return [tag for branch in marked for tag in branch.schema[MAPPED_TAG][1]]
