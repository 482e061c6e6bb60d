"""Reports the kinds and envelopes that only one of two catalogs has."""

from collections.abc import Iterator
from typing import Any

from runwire.bindings.plan import naming
from runwire.catalog import Catalog
from runwire.documents.origins import Origin
from runwire.model.schema import written_cases
from runwire.samples import events
from runwire.samples.sampler import NO_VALUE
from runwire_generator.diff.bindings import BindingsJudge
from runwire_generator.diff.changes import BINDINGS, CLOSED_UNION, OLD_READERS, OLD_STREAMS, Change
from runwire_generator.diff.comparison import Comparison
from runwire_generator.diff.coverage import is_taken
from runwire_generator.diff.roots import have_like_kinds
from runwire_generator.diff.verdicts import WireJudge

_LENIENT = "the old schema refuses it, but --lenient-readers judges as if readers skipped it"
_STILL_REFUSED = "the old catalog takes unknown kinds, but not this one"


def added_kind(catalog: Catalog, name: str) -> Change:
    origin = catalog.kinds[name].origin
    return Change(f"kind-added:{name}", f"the kind {name} is added", origin, [name])


def top_of(catalog: Catalog) -> Origin:
    """Return where to report what the catalog no longer has."""
    return catalog.main_envelope.written.origin if catalog.has_source else catalog.files.manifest


class KindComparer:
    """Compares which kinds and envelopes there are, and not what is in them."""

    def __init__(
        self,
        old: Catalog,
        new: Catalog,
        comparison: Comparison,
        wire: WireJudge,
        bindings: BindingsJudge,
    ) -> None:
        self._old, self._new, self._comparison = old, new, comparison
        self._wire, self._bindings = wire, bindings

    def changes(self) -> Iterator[Change]:
        old, new = self._old, self._new
        if not have_like_kinds(old, new):
            return
        yield from (self._added(name) for name in new.kinds if name not in old.kinds)
        for name in old.kinds:
            if name not in new.kinds:
                yield self._removed(name)
            elif not new.has_source:
                yield from self._renamed(name)
        if old.has_source or new.has_source:
            yield from self._openness()
        else:
            yield from self._envelopes()

    def _added(self, name: str) -> Change:
        change = added_kind(self._new, name)
        self._judge(change, name, OLD_READERS)
        if change.breaks and self._comparison.is_lenient:
            change.breaks, change.witnesses, change.why = [], {}, _LENIENT
        elif change.breaks:
            is_open = self._old.main_envelope.takes_unknown_kinds
            change.why = _STILL_REFUSED if is_open else CLOSED_UNION
        return change

    def _removed(self, name: str) -> Change:
        message = f"the kind {name} is removed"
        change = Change(f"kind-removed:{name}", message, top_of(self._new), [name])
        self._judge(change, name, OLD_STREAMS)
        if not self._bindings.keeps_kind(name):
            change.breaks.append(BINDINGS)
        return change

    def _judge(self, change: Change, kind: str, whom: str) -> None:
        """Add a break if the reader may refuse the events of a kind that it does not have."""
        comparison = self._comparison
        writer, reader = (self._old, self._new) if whom == OLD_STREAMS else (self._new, self._old)
        envelope, read = writer.main_envelope, reader.main_envelope
        cases = written_cases(writer.event(envelope, kind))
        if reader.has_source:
            cases = [c for c in cases if not is_taken(comparison, c, (read.schema,), whom)]
            if not cases:
                return
        elif not writer.has_source:
            # A folder asks only its envelope of an unknown kind, and edits to that are listed.
            is_same = comparison.is_unchanged((envelope.written,), (read.written,), whom)
            if writer.kinds[kind].is_tagged and not is_same:
                return
        event = events.made_up_event(writer, envelope, kind, comparison.sampler)
        if not self._wire.is_witness(event, whom):
            event = self._wire.witness_among(cases, whom)
        if reader.has_source or event is not NO_VALUE:
            self._add_break(change, whom, event)

    def _renamed(self, name: str) -> Iterator[Change]:
        old, new = self._old.kinds[name], self._new.kinds[name]
        was = naming.event_name(old.given_name or name)
        now = naming.event_name(new.given_name or name)
        if was != now:
            self._comparison.renamed.add(was)
            message = f"{was} is renamed to {now}"
            yield Change(f"renamed:{name}", message, new.origin, [name], breaks=[BINDINGS])

    def _openness(self) -> Iterator[Change]:
        before, after = self._old.main_envelope, self._new.main_envelope
        if not before.kind or before.takes_unknown_kinds == after.takes_unknown_kinds:
            return
        top = top_of(self._new)
        if after.takes_unknown_kinds:
            yield Change("union-opened:events", "an unknown kind is now valid", top)
        else:
            breaks = [] if self._bindings.keeps_unions() else [BINDINGS]
            yield Change("union-closed:events", "an unknown kind is an error", top, breaks=breaks)

    def _envelopes(self) -> Iterator[Change]:
        old, new = self._old, self._new
        for name in new.envelopes:
            if name not in old.envelopes:
                yield self._envelope(new, name, "added", OLD_READERS)
        for name in old.envelopes:
            if name not in new.envelopes:
                change = self._envelope(old, name, "removed", OLD_STREAMS)
                change.breaks.append(BINDINGS)
                yield change

    def _envelope(self, owner: Catalog, name: str, what: str, whom: str) -> Change:
        id, message = f"envelope-{what}:envelopes/{name}", f"the {name} envelope is {what}"
        change = Change(
            id, message, self._new.files.manifest.child("envelopes"), list(owner.kinds)[:1]
        )
        for kind in change.kinds:
            sampler = self._comparison.sampler
            event = events.made_up_event(owner, owner.envelopes[name], kind, sampler)
            self._add_break(change, whom, event)
        return change

    def _add_break(self, change: Change, whom: str, event: Any) -> None:
        change.breaks.append(whom)
        if self._wire.is_witness(event, whom):
            change.witnesses[whom] = event
