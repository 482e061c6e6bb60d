"""Compares the scopes of two catalogs by the streams that they allow.

A scope that is written otherwise is only a suspect. Streams are made of its events and those of its
relatives, and judged by all the rules of each side. So a scope that is renamed, or an expression
that is rewritten to the same effect, is no change, and a break comes with a stream that shows it.
"""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from msgspec import structs

from runwire.catalog import Catalog, Envelope
from runwire.documents.bundle import bundled
from runwire.order.compiler import kinds_taken, possible_rules
from runwire.order.interpreter import Violation
from runwire.order.scopes import OrderScope
from runwire.order.tables import LEVELS, ScopeTable
from runwire_generator.diff.changes import OLD_READERS, OLD_STREAMS, ON_THE_WIRE, Change
from runwire_generator.diff.constant_keys import without_constant_keys
from runwire_generator.diff.outlines import EventOutline, outlines
from runwire_generator.diff.stream_search import SEVERITY_ONLY, StreamWitness, search
from runwire_generator.diff.whole_streams import whole_stream


class _RuledEnvelope(NamedTuple):
    """One side of the comparison."""

    catalog: Catalog
    envelope: Envelope

    @property
    def scopes(self) -> dict[str, OrderScope]:
        return {scope.name: scope for scope in self.envelope.rules.scopes}

    def table(self, name: str) -> ScopeTable:
        return self.envelope.rules.tables.scopes[list(self.scopes).index(name)]

    def has_errors(self, name: str) -> bool:
        """Tell whether a scope can refuse a stream. Warnings break nobody."""
        if (scope := self.scopes.get(name)) is None:
            return False
        return "error" in map(scope.severities.get, possible_rules(scope, self.table(name)))


def scope_changes(old: Catalog, new: Catalog) -> Iterator[Change]:
    shared = [name for name in new.envelopes if name in old.envelopes]
    pairs = [(old.envelopes[name], new.envelopes[name]) for name in shared]
    changes: dict[str, Change] = {}
    for before, after in pairs or [(old.main_envelope, new.main_envelope)]:
        comparer = _ScopeComparer(
            _RuledEnvelope(old, without_constant_keys((old, before), (new, after))),
            _RuledEnvelope(new, without_constant_keys((new, after), (old, before))),
        )
        for change in comparer.changes():
            known = changes.setdefault(change.id, change)
            if len(change.breaks) > len(known.breaks):
                changes[change.id] = change
    yield from changes.values()


class _ScopeComparer:
    def __init__(self, old: _RuledEnvelope, new: _RuledEnvelope) -> None:
        self._old, self._new = old, new
        self._shared_kinds = old.catalog.kinds.keys() & new.catalog.kinds.keys()
        self._suspects = [
            name
            for name in {**old.scopes, **new.scopes}
            if self._definition(old, name) != self._definition(new, name)
        ]
        self._witnesses: dict[str, dict[str, StreamWitness]] = {n: {} for n in self._suspects}

    def changes(self) -> Iterator[Change]:
        decided = {name: self._search(name) for name in self._suspects}
        for name, is_decided in decided.items():
            witnesses = self._witnesses[name]
            assumed = [] if is_decided else self._possible_breaks(name)
            breaks = [whom for whom in ON_THE_WIRE if whom in witnesses or whom in assumed]
            if breaks or witnesses:
                yield self._change(name, breaks, witnesses)
        if self._old.envelope.rules.run != self._new.envelope.rules.run:
            yield from self._run_field_change()

    def _search(self, name: str) -> bool:
        """Take note of witnesses, and tell whether their lack proves anything."""
        is_exhaustive = self._search_among(name, self._outlines(name))
        if not is_exhaustive and self._witnesses[name].keys().isdisjoint(ON_THE_WIRE):
            # Fewer events reach longer streams. They can show a break, but not rule one out.
            self._search_among(name, self._outlines(name, only_usual=True))
        return is_exhaustive and not self._differs_unseen(name)

    def _differs_unseen(self, name: str) -> bool:
        """The search tries hardly any values against a schema, or as the key of an `inherit`."""
        was, now = self._old.scopes.get(name), self._new.scopes.get(name)
        if was and now and _inherits(was) != _inherits(now):
            return True
        is_renamed_heir = not (was and now) and any(map(_inherits, filter(None, (was, now))))
        if is_renamed_heir and _inherited_keys(self._old) != _inherited_keys(self._new):
            return True
        return _schemas(self._old, name) != _schemas(self._new, name)

    def _search_among(self, name: str, events: list[EventOutline]) -> bool:
        rules = self._old.envelope.rules, self._new.envelope.rules
        result = search(*rules, events, is_one_change=len(self._suspects) == 1)
        for difference, witness in result.witnesses.items():
            # Relatives share events, so the stream may show the change of another suspect.
            side, violation = self._stricter(witness)
            blamed = side.envelope.rules.scopes[violation.scope].name
            owner = blamed if blamed in self._witnesses else name
            self._witnesses[owner].setdefault(difference, witness)
        return result.is_exhaustive

    def _outlines(self, name: str, *, only_usual: bool = False) -> list[EventOutline]:
        """Return the events of a scope, and those that its relatives need to be complete."""
        sides = (self._old, self._new)
        counts = {} if only_usual else _key_counts(sides, name)
        own: list[EventOutline] = []
        for side in sides:
            if name in side.scopes:
                own += outlines(*side, side.scopes[name], counts, only_usual=only_usual)
        others: list[EventOutline] = []
        for side in sides:
            for scope in _relatives(side, name, own):
                # A relative's further values would only multiply the states.
                others += outlines(*side, scope, counts, only_usual=True)
        return own + others

    def _possible_breaks(self, name: str) -> list[str]:
        sides = {OLD_STREAMS: self._new, OLD_READERS: self._old}
        return [whom for whom, side in sides.items() if side.has_errors(name)]

    def _change(self, name: str, breaks: list[str], witnesses: dict[str, StreamWitness]) -> Change:
        was, now = self._old.scopes.get(name), self._new.scopes.get(name)
        what = "changed" if was and now else "added" if now else "removed"
        message = f'the scope "{name}" {"changes" if was and now else f"is {what}"}'
        shown = [witnesses[each] for each in (*ON_THE_WIRE, SEVERITY_ONLY) if each in witnesses]
        return Change(
            f"rule-{what}:stream/scopes/{name.replace(' ', '-')}",
            message,
            now.origin if now else self._new.catalog.files.manifest.child("stream"),
            breaks=breaks,
            witnesses={w: self._stream(w, witnesses[w]) for w in breaks if w in witnesses},
            has_stream_witnesses=True,
            why="; ".join(map(self._verdicts, shown[: max(len(breaks), 1)])),
        )

    def _stream(self, whom: str, witness: StreamWitness) -> list[Any]:
        writer, reader = (self._old, self._new) if whom == OLD_STREAMS else (self._new, self._old)
        return whole_stream(witness.events, *writer, reader.catalog)

    def _run_field_change(self) -> Iterator[Change]:
        sides = {OLD_STREAMS: self._new, OLD_READERS: self._old}
        if any(side.scopes for side in sides.values()):
            yield Change(
                "rule-changed:stream/run",
                "the field that identifies a run changes",
                self._new.catalog.files.manifest.child("stream"),
                breaks=[w for w, side in sides.items() if any(map(side.has_errors, side.scopes))],
            )

    def _stricter(self, witness: StreamWitness) -> tuple[_RuledEnvelope, Violation]:
        if witness.new and (not witness.old or witness.new.level > witness.old.level):
            return self._new, witness.new
        assert witness.old
        return self._old, witness.old

    def _verdicts(self, witness: StreamWitness) -> str:
        side, violation = self._stricter(witness)
        which, other = ("new", "old") if side is self._new else ("old", "new")
        finding = f"the {LEVELS[violation.level]} {violation.rule}"
        return f"the {which} rules give {finding} where the {other} ones do not"

    def _definition(self, side: _RuledEnvelope, name: str) -> object:
        """Return what decides a scope's findings. A pattern may take new kinds unnoticed."""
        if (scope := side.scopes.get(name)) is None:
            return None
        rules = side.envelope.rules
        table = side.table(name)
        selectors: set[Hashable] = {
            (event, kind, selector.where, selector.key, selector.each)
            for event, named in scope.events.items()
            for selector in named
            for kind in kinds_taken(scope, selector, rules.tables.by_kind)
            if kind in self._shared_kinds or (kind in selector.kinds and _is_listed(scope, event))
        }
        cells = [[cell._replace(due_children=()) for cell in row.cells] for row in table.rows]
        return (
            (table.columns, cells, [row.is_complete for row in table.rows], table.levels),
            (scope.parent, scope.first_number, scope.is_duplex, scope.join, selectors),
            [structs.replace(match, origin=None) for match in scope.matches],
            _schemas(side, name),
        )


def _is_listed(scope: OrderScope, event: str) -> bool:
    """A lifecycle's `early` and `late` kinds are worked out from all that the catalog has."""
    return bool(scope.order_text) or event not in ("early", "late")


def _key_counts(sides: Iterable[_RuledEnvelope], suspect: str) -> dict[str, int]:
    """Say how many keys each scope needs. Most can use one again and again.

    With `once` or `from`, `start block block stop` takes two. To show that a changed expression
    allows no third takes one more.
    """
    counts = {suspect: 2}
    for side in sides:
        for scope in side.scopes.values():
            if scope.parent and (scope.is_once or scope.first_number is not None):
                count = side.scopes[scope.parent].order_text.count(scope.name)
                count += 1 if suspect in (scope.name, scope.parent) else 0
                counts[scope.name] = max(count, counts.get(scope.name, 1))
    return counts


def _relatives(side: _RuledEnvelope, name: str, events: list[EventOutline]) -> list[OrderScope]:
    """Return the scopes that can refuse some events, with their parents, and a scope's children."""
    scopes, kinds = side.scopes, {event.kind for event in events}
    names = {name} & scopes.keys()
    for scope in scopes.values():
        takes = any(kinds.intersection(selector.kinds) for selector in scope.selectors)
        if scope.is_run or (
            takes and side.has_errors(scope.name) and not scopes.get(name, scope).is_run
        ):
            names.add(scope.name)
    for scope in reversed(scopes.values()):
        if scope.name in names and scope.parent:
            names.add(scope.parent)
    for scope in scopes.values():
        if scope.parent in names and side.has_errors(scope.parent):
            is_named = scope.name in scopes[scope.parent].order_text
            names |= {scope.name} if is_named else set()
    return [scope for scope in scopes.values() if scope.name in names]


def _inherits(scope: OrderScope) -> list[object]:
    return [(m.inherited_scope, m.inherited_key) for m in scope.matches if m.inherited_scope]


def _inherited_keys(side: _RuledEnvelope) -> list[object]:
    """Return all, without the names of their scopes."""
    matches = (match for scope in side.scopes.values() for match in scope.matches)
    return [match.inherited_key for match in matches if match.inherited_scope]


def _schemas(side: _RuledEnvelope, name: str) -> dict[str, object]:
    scope, schemas = side.scopes.get(name), side.envelope.rules.schemas
    cases = [case for m in scope.matches for case in (m.cases or {}).items()] if scope else []
    return {value: bundled(schemas[case]) for value, case in cases if isinstance(case, str)}
