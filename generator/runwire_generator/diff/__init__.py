"""Compares two versions of a catalog, and says whom each change breaks.

Say that the `minimum` of a field `n` rises from 0 to 1, in a type that two kinds share:

1. `roots` pairs the old and the new schema of each kind.
2. `edits` compares each pair once, and links it to the pairs inside it. Both kinds lead to the pair
   for `n`, which has one edit. Its suspect for old streams is 0.
3. `verdicts` wraps 0 in a whole event, which the old catalog accepts and the new one refuses.
4. `bindings` finds that the generated type is the same.
5. The edit becomes one `Change`, with both kinds, that breaks `old-streams`.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from runwire.bindings.plan.planner import plan_bindings
from runwire.catalog import Catalog
from runwire.documents.origins import Origin
from runwire.model.cases import Case
from runwire.samples.sampler import NO_VALUE
from runwire_generator.diff import kinds, roots
from runwire_generator.diff.bindings import BindingsJudge
from runwire_generator.diff.changes import (
    BINDINGS,
    BREAKS,
    OLD_READERS,
    ON_THE_WIRE,
    Change,
    change_id,
)
from runwire_generator.diff.comparison import Comparison
from runwire_generator.diff.coverage import is_taken
from runwire_generator.diff.edits import edits_at
from runwire_generator.diff.facts import fact_changes
from runwire_generator.diff.graph import SchemaEdit, SchemaPair
from runwire_generator.diff.manifest import manifest_changes
from runwire_generator.diff.scopes import scope_changes
from runwire_generator.diff.verdicts import WireJudge

__all__ = ["Change", "diff", "merged"]

_ABSORBED = "it would break on the wire, but a catch-all branch around it takes the value"


def diff(old: Catalog | None, new: Catalog, *, lenient_readers: bool = False) -> list[Change]:
    """Without an old catalog, all is new."""
    if old is None:
        return [kinds.added_kind(new, name) for name in new.kinds]
    changes = _CatalogComparer(old, new, lenient_readers).changes()
    seen: Counter[str] = Counter()
    for change in changes:  # An approval must not cover a second change by accident.
        seen[change.id] += 1
        if seen[change.id] > 1:
            change.id += f"~{seen[change.id]}"
    return _most_severe_first(changes)


def merged(by_revision: Mapping[str, Sequence[Change]]) -> list[Change]:
    """List once what is the same change since several revisions."""
    found: dict[object, Change] = {}
    for revision, changes in by_revision.items():
        for change in changes:
            key = (change.id, change.message, *change.breaks)
            found.setdefault(key, change).against.append(revision)
    return _most_severe_first(list(found.values()))


def _most_severe_first(changes: list[Change]) -> list[Change]:
    def severity(change: Change) -> int:
        return min(map(BREAKS.index, change.breaks), default=len(BREAKS))

    return sorted(changes, key=lambda change: (severity(change), change.id.partition(":")[2]))


class _CatalogComparer:
    """Runs the steps above for two catalogs."""

    def __init__(self, old: Catalog, new: Catalog, is_lenient: bool) -> None:
        self._old, self._new = old, new
        self._old_plan = plan_bindings(old)
        new_plan = plan_bindings(new)
        self._comparison = Comparison(
            new, self._old_plan, new_plan, edits_at, is_lenient=is_lenient
        )
        self._roots = roots.event_roots(old, new, self._comparison)
        self._wire = WireJudge(old, new, self._comparison, self._roots)
        self._bindings = BindingsJudge(self._old_plan, new_plan, self._roots)

    def changes(self) -> list[Change]:
        old, new = self._old, self._new
        found = list(self._from_edits())
        found += kinds.KindComparer(
            old, new, self._comparison, self._wire, self._bindings
        ).changes()
        found += self._removed_types()
        for whom in ON_THE_WIRE:
            found += list(self._unexplained(found, whom))
        for compare in (scope_changes, manifest_changes, fact_changes):
            found += compare(old, new)
        return found

    def _from_edits(self) -> Iterator[Change]:
        """One edit to a schema turns up at every pair that merges it with another."""
        found: dict[tuple[str, str], Change] = {}
        for pair, names in self._wire.kinds().items():
            for edit in pair.edits:
                if edit.only_if_breaking and not self._can_break(pair, edit):
                    continue
                key = change_id(edit.what, edit.origin), edit.message
                if key not in found:
                    pointer = self._wire.pointer(pair, edit)
                    found[key] = Change(*key, self._origin_in_new(pair, edit), pointer=pointer)
                found[key].kinds += names
                self._add_breaks(found[key], pair, edit)
        for change in found.values():
            change.kinds = list(dict.fromkeys(change.kinds))
            change.breaks = [name for name in BREAKS if name in change.breaks]
            witnesses = change.witnesses
            change.witnesses = {whom: witnesses[whom] for whom in ON_THE_WIRE if whom in witnesses}
            if change.why == _ABSORBED and set(ON_THE_WIRE) & set(change.breaks):
                change.why = ""
            yield change

    def _can_break(self, pair: SchemaPair, edit: SchemaEdit) -> bool:
        return any(self._wire.verdict(pair, edit, whom).breaks for whom in ON_THE_WIRE)

    def _origin_in_new(self, pair: SchemaPair, edit: SchemaEdit) -> Origin:
        is_gone = edit.what.endswith("-removed") or edit.what == "renamed"
        if is_gone or edit.origin.file not in self._new.files.read_so_far:
            return pair.origin or self._new.main_envelope.written.origin
        return edit.origin

    def _add_breaks(self, change: Change, pair: SchemaPair, edit: SchemaEdit) -> None:
        if BINDINGS not in change.breaks and self._bindings.breaks(pair, edit):
            change.breaks.append(BINDINGS)
        for whom in ON_THE_WIRE:
            if whom in change.witnesses:
                continue
            verdict = self._wire.verdict(pair, edit, whom)
            if verdict.breaks:
                change.breaks.append(whom)
                change.why = edit.notes.get(whom, change.why)
            elif verdict.is_absorbed and not self._new.conventions:
                change.why = change.why or _ABSORBED
            if verdict.witness is not NO_VALUE:
                change.witnesses[whom] = verdict.witness

    def _removed_types(self) -> Iterator[Change]:
        """A type that was written inside another goes with the field or variant that had it."""
        comparison, top = self._comparison, kinds.top_of(self._new)
        for origin, name in self._old_plan.by_origin.items():
            is_gone = name not in comparison.new_names.taken and name not in comparison.renamed
            if origin.is_definition and is_gone:
                message = f"the type {name} is no longer generated"
                yield Change(change_id("type-removed", origin), message, top, breaks=[BINDINGS])

    def _unexplained(self, changes: Sequence[Change], whom: str) -> Iterator[Change]:
        """Check the events that no change is said to break, as each edit is judged alone."""
        breaking = [change for change in changes if whom in change.breaks]
        witnesses = self._plain_witnesses(breaking, whom)
        if not (breaking or witnesses) and (cases := self._untaken_outside_roots(whom)):
            witnesses[()] = self._wire.witness_among(cases, whom)
        if not witnesses:
            return
        names = list(dict.fromkeys(kind for each in witnesses for kind in each))
        id = f"combined:{names[0] if len(names) == 1 else 'events'}"
        origin = self._new.main_envelope.written.origin
        change = Change(id, "together, the changes refuse an event", origin, names, breaks=[whom])
        if (event := next(iter(witnesses.values()))) is not NO_VALUE:
            change.witnesses[whom] = event
        yield change

    def _plain_witnesses(self, breaking: list[Change], whom: str) -> dict[tuple[str, ...], Any]:
        """Return a refused event for the kinds of each root, unless they are known to break."""
        if self._comparison.is_lenient:  # The validators that would judge are not.
            return {}
        broken = {kind for change in breaking for kind in change.kinds or [""]}
        found = {}
        for pair, root in self._roots.items():
            if broken.isdisjoint(root.kinds or [""]):
                event = self._wire.plain_witness(pair, whom)
                if event is not NO_VALUE:
                    found[root.kinds] = event
        return found

    def _untaken_outside_roots(self, whom: str) -> list[Case]:
        writer, reader = (self._new, self._old) if whom == OLD_READERS else (self._old, self._new)
        written, read = (writer.main_envelope.schema,), (reader.main_envelope.schema,)
        is_unchanged = self._comparison.is_unchanged(written, read, whom)
        if is_unchanged or not roots.have_like_kinds(self._old, self._new):
            return []
        cases = roots.cases_outside_roots(writer)
        return [case for case in cases if not is_taken(self._comparison, case, read, whom)]
