"""Compares two versions of a catalog, and says whom each change breaks.

Both are walked side by side from each kind, and each pair of schemas is compared once, which gives
a `graph` of pairs and edits. `verdicts` then decides which of those a whole event can show.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from runwire.bindings.plan.declarations import Plan
from runwire.bindings.plan.planner import plan_bindings
from runwire.catalog import Catalog
from runwire_generator.diff import kinds
from runwire_generator.diff.changes import BINDINGS, BREAKS, ON_THE_WIRE, Change, change_id
from runwire_generator.diff.comparison import Comparison
from runwire_generator.diff.edits import edits_at
from runwire_generator.diff.graph import SchemaEdit, SchemaPair
from runwire_generator.diff.manifest import manifest_changes
from runwire_generator.diff.verdicts import WireJudge
from runwire_generator.samples.sampler import NO_VALUE

__all__ = ["Change", "diff", "merged"]

_ABSORBED = "it would break on the wire, but a catch-all branch around it takes the value"


def diff(old: Catalog | None, new: Catalog, *, lenient_readers: bool = False) -> list[Change]:
    """Without an old catalog, all is new."""
    if old is None:
        return [kinds.added_kind(new, name) for name in new.kinds]
    plans = plan_bindings(old), plan_bindings(new)
    comparison = Comparison(new, plans, edits_at, is_lenient=lenient_readers)
    judge = WireJudge(old, new, comparison, kinds.roots(old, new, comparison))
    changes = [*_judged(judge, new), *kinds.kind_changes(old, new, comparison, judge)]
    changes += [*_removed_types(*plans, new, comparison), *manifest_changes(old, new)]
    for root, whom, event in () if lenient_readers else list(judge.unexplained(changes)):
        id = f"combined:{next(iter(root.kinds), 'events')}"
        message = "together, the changes refuse an event"
        origin = new.main_envelope.written.origin
        changes.append(Change(id, message, origin, [*root.kinds], "", [whom], {whom: event}))
    seen: Counter[str] = Counter()
    for change in changes:  # An approval must not cover a second change by accident.
        seen[change.id] += 1
        change.id += f"~{seen[change.id]}" if seen[change.id] > 1 else ""
    return _in_order(changes)


def merged(by_revision: Mapping[str, Sequence[Change]]) -> list[Change]:
    """List once what is the same change since several revisions."""
    found: dict[object, Change] = {}
    for revision, changes in by_revision.items():
        for change in changes:
            key = (change.id, change.message, *change.breaks)
            found.setdefault(key, change).against.append(revision)
    return _in_order(list(found.values()))


def _in_order(changes: list[Change]) -> list[Change]:
    def gravity(change: Change) -> tuple[int, str]:
        gravest = min(map(BREAKS.index, change.breaks), default=len(BREAKS))
        return gravest, change.id.partition(":")[2]

    return sorted(changes, key=gravity)


def _judged(judge: WireJudge, new: Catalog) -> Iterator[Change]:
    """One edit to a schema turns up at every pair that merges it with another."""
    found: dict[tuple[str, str], Change] = {}
    doubtful: set[tuple[str, str]] = set()
    for pair, names in judge.kinds().items():
        for edit in pair.edits:
            key = change_id(edit.what, edit.origin), edit.message
            if key not in found:
                is_gone = edit.what.endswith("-removed") or edit.what == "renamed"
                origin = pair.origin if is_gone else edit.origin
                origin = origin or new.main_envelope.written.origin
                found[key] = Change(*key, origin, pointer=judge.pointer(pair, edit))
            found[key].kinds += names
            if edit.needs_witness:
                doubtful.add(key)
            _add_breaks(found[key], edit, pair, judge, new)
    for key, change in found.items():
        change.kinds = list(dict.fromkeys(change.kinds))
        change.breaks = [name for name in BREAKS if name in change.breaks]
        change.witnesses = {w: change.witnesses[w] for w in ON_THE_WIRE if w in change.witnesses}
        if change.why == _ABSORBED and set(ON_THE_WIRE) & set(change.breaks):
            change.why = ""
        if change.breaks or key not in doubtful:
            yield change


def _add_breaks(
    change: Change, edit: SchemaEdit, pair: SchemaPair, judge: WireJudge, new: Catalog
) -> None:
    if edit.breaks_bindings:
        change.breaks.append(BINDINGS)
    for whom in (whom for whom in ON_THE_WIRE if whom not in change.witnesses):
        verdict = judge.verdict(pair, edit, whom)
        if verdict.breaks:
            change.breaks.append(whom)
        if verdict.witness is not NO_VALUE:
            change.witnesses[whom] = verdict.witness
        if verdict.breaks and edit.why and edit.why[0] == whom:
            change.why = edit.why[1]
        elif verdict.is_absorbed and not new.conventions:
            change.why = change.why or _ABSORBED


def _removed_types(
    old: Plan, new: Plan, catalog: Catalog, comparison: Comparison
) -> Iterator[Change]:
    """A type that was written inside another goes with the field or variant that had it."""
    top = kinds.top_of(catalog)
    for origin, name in old.by_origin.items():
        if (
            origin.is_definition
            and name not in comparison.taken[1]
            and name not in comparison.renamed
        ):
            message = f"the type {name} is no longer generated"
            yield Change(change_id("type-removed", origin), message, top, breaks=[BINDINGS])
