"""Pairs the kinds and envelopes of two catalogs, and reports those that only one has."""

from collections.abc import Iterator
from typing import Any

from runwire.bindings.plan import naming
from runwire.catalog import Catalog, Envelope
from runwire.documents.files import MANIFEST
from runwire.documents.nodes import SchemaNode
from runwire.documents.origins import Origin
from runwire.model.options import NOTHING, Nodes, written_cases
from runwire_generator.diff.changes import BINDINGS, OLD_READERS, OLD_STREAMS, Change
from runwire_generator.diff.comparison import Comparison
from runwire_generator.diff.edits import is_taken
from runwire_generator.diff.graph import SchemaPair
from runwire_generator.diff.verdicts import EventRoot, WireJudge
from runwire_generator.samples import events

_STRICT = "validating against the old schema refuses it, as that union is not x-extensible"


def have_like_kinds(old: Catalog, new: Catalog) -> bool:
    """Otherwise kinds cannot be paired by name, and whole events are compared."""
    before, after = old.main_envelope, new.main_envelope
    is_nameless = not before.kind and len(old.kinds) == len(new.kinds) == 1
    is_nameless |= not before.kind and old.kinds.keys().isdisjoint(new.kinds)
    return not (old.has_source and new.has_source) or (
        before.kind == after.kind and not is_nameless
    )


def roots(old: Catalog, new: Catalog, comparison: Comparison) -> dict[SchemaPair, EventRoot]:
    found: dict[SchemaPair, EventRoot] = {}

    def add(was: Nodes, now: Nodes, root: EventRoot) -> SchemaPair:
        pair = comparison.pair(was, now)
        earlier = found[pair].kinds if pair in found else ()
        found[pair] = root._replace(kinds=(*earlier, *root.kinds))
        return pair

    if not have_like_kinds(old, new):
        add((old.main_envelope.schema,), (new.main_envelope.schema,), EventRoot((), ""))
        return found
    for before, after in envelope_pairs(old, new):
        for kind in (kind for kind in old.kinds if kind in new.kinds):
            sides = {OLD_STREAMS: (old, before, kind), OLD_READERS: (new, after, kind)}
            examples = {whom: _bases(*side) for whom, side in sides.items()}
            was, now = (events.event_nodes(*side) for side in sides.values())
            pair = add(was, now, EventRoot((kind,), after.name, examples))
            if old.conventions and new.conventions and after.body:
                was, now = old.kinds[kind].shape.nodes, new.kinds[kind].shape.nodes
                comparison.link(pair, was, now, "custom", after.body[-1])
        if (untagged := _untagged(old, before), _untagged(new, after)) != (NOTHING, NOTHING):
            add(untagged, _untagged(new, after), EventRoot((), after.name))
    for name in old.documents.keys() & new.documents.keys():
        add((old.documents[name].schema,), (new.documents[name].schema,), EventRoot((), name))
    return found


def envelope_pairs(old: Catalog, new: Catalog) -> list[tuple[Envelope, Envelope]]:
    if old.has_source or new.has_source:
        return [(old.main_envelope, new.main_envelope)]
    return [
        (each, new.envelopes[name]) for name, each in old.envelopes.items() if name in new.envelopes
    ]


def added_kind(catalog: Catalog, name: str, why: str = "") -> Change:
    origin = catalog.kinds[name].shape.origin
    return Change(f"kind-added:{name}", f"the kind {name} is added", origin, [name], why=why)


def kind_changes(
    old: Catalog, new: Catalog, comparison: Comparison, judge: WireJudge
) -> Iterator[Change]:
    if not have_like_kinds(old, new):
        return
    before, after = old.main_envelope, new.main_envelope
    is_strict = not before.takes_unknown_kinds
    yield from (added_kind(new, k, _STRICT * is_strict) for k in new.kinds if k not in old.kinds)
    for name in old.kinds:
        if name not in new.kinds:
            yield _removed_kind(old, new, name, comparison, judge)
        elif not new.has_source:
            was, now = (naming.event_name(c.kinds[name].shape.name or name) for c in (old, new))
            if was != now:
                comparison.renamed.add(was)
                message, origin = f"{was} is renamed to {now}", new.kinds[name].shape.origin
                yield Change(f"renamed:{name}", message, origin, [name], breaks=[BINDINGS])
    if not (old.has_source or new.has_source):
        yield from _envelope_changes(old, new, comparison, judge)
    elif before.kind and before.takes_unknown_kinds != after.takes_unknown_kinds:
        if after.takes_unknown_kinds:
            yield Change("union-opened:events", "an unknown kind is now valid", top_of(new))
        else:
            message = "an unknown kind is an error"
            yield Change("union-closed:events", message, top_of(new), breaks=[BINDINGS])


def top_of(catalog: Catalog) -> Origin:
    """Return where to report what the catalog no longer has."""
    return catalog.main_envelope.written.origin if catalog.has_source else Origin(MANIFEST)


def _removed_kind(
    old: Catalog, new: Catalog, name: str, comparison: Comparison, judge: WireJudge
) -> Change:
    change = Change(f"kind-removed:{name}", f"the kind {name} is removed", top_of(new), [name])
    cases = written_cases(events.event_nodes(old, old.main_envelope, name))
    is_read = not new.has_source or all(
        is_taken(comparison, each, (new.main_envelope.schema,), OLD_STREAMS) for each in cases
    )
    event = events.made_up_event(old, old.main_envelope, name, comparison.sampler)
    if judge.is_witness(event, OLD_STREAMS) or not is_read:
        _mark(change, OLD_STREAMS, event, judge)
    change.breaks.append(BINDINGS)
    return change


def _envelope_changes(
    old: Catalog, new: Catalog, comparison: Comparison, judge: WireJudge
) -> Iterator[Change]:
    sides = (new, old, "added", OLD_READERS), (old, new, "removed", OLD_STREAMS)
    for owner, other, what, whom in sides:
        for name in (name for name in owner.envelopes if name not in other.envelopes):
            id, message = f"envelope-{what}:envelopes/{name}", f"the {name} envelope is {what}"
            change = Change(id, message, Origin(MANIFEST, "/envelopes"), list(owner.kinds)[:1])
            for kind in change.kinds:
                event = events.made_up_event(owner, owner.envelopes[name], kind, comparison.sampler)
                _mark(change, whom, event, judge)
            change.breaks += [BINDINGS] * (what == "removed")
            yield change


def _mark(change: Change, whom: str, event: Any, judge: WireJudge) -> None:
    change.breaks.append(whom)
    if judge.is_witness(event, whom):
        change.witnesses[whom] = event


def _bases(catalog: Catalog, envelope: Envelope, kind: str) -> list[Any]:
    """An envelope's example reads better than made-up values."""
    is_shown = not catalog.has_source and envelope.body and envelope.record.examples
    return [events.wrap(catalog, envelope, kind, {})] if is_shown else []


def _untagged(catalog: Catalog, envelope: Envelope) -> Nodes:
    are_kinds = not all(kind.is_tagged for kind in catalog.kinds.values())  # As messages are.
    if are_kinds or not envelope.untagged:
        return NOTHING
    return (SchemaNode(envelope.schema.origin, {"anyOf": list(envelope.untagged)}),)
