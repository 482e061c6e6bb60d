"""Decides whom an edit breaks, by set algebra with the writer closed and the reader open."""

from collections.abc import Iterator
from functools import cache

import jsonschema_rs
from jsonschema_rs.canonical import Containment

from runwire.catalog import Catalog
from runwire.catalog.keywords import Schema
from runwire.catalog.shapes import Record, Shape
from runwire_generator.diff.changes import BINDINGS, OLD_READERS, OLD_STREAMS, Change
from runwire_generator.diff.edits import Edit, Place, Side
from runwire_generator.diff.witnesses import WitnessFinder
from runwire_generator.forms import closed_form, open_form

_WITNESS_PLACES = 5
"""Of the kinds that share an edit, how many are searched for a witness."""


def judge(old: Catalog, new: Catalog, groups: list[list[Edit]]) -> list[Change]:
    """Make a change of each group of edits, which is one edit as several kinds see it."""
    changes = []
    for group in groups:
        kinds = list(dict.fromkeys(edit.place.kind for edit in group))
        changes.append(Change(group[0].id, group[0].message, kinds, group[0].place.pointer))
    pairs = list(zip(changes, groups, strict=True))
    _Direction(OLD_STREAMS, old, new).mark_breaks(pairs)
    _Direction(OLD_READERS, new, old).mark_breaks(pairs)
    for change, group in pairs:
        if any(edit.breaks_bindings for edit in group):
            change.breaks.append(BINDINGS)
    return changes


class _Direction:
    """Whether one catalog reads what the other writes."""

    def __init__(self, name: str, writer: Catalog, reader: Catalog) -> None:
        self._name = name
        self._writer, self._reader = writer, reader
        self._finder = WitnessFinder(writer, reader)
        self._of_kind = cache(self._containment_of_kind)

    def mark_breaks(self, pairs: list[tuple[Change, list[Edit]]]) -> None:
        """The kind decides whether anything breaks, and the places say which edit is to blame."""
        explained: set[str] = set()
        for change, edits in pairs:
            culprits = list(self._culprits(edits))
            if culprits:
                change.breaks.append(self._name)
                explained.update(change.kinds)
            found = (self._finder.find(*culprit) for culprit in culprits[:_WITNESS_PLACES])
            if witness := next(filter(None, found), None):
                change.witnesses[self._name] = witness
        for change, edits in pairs:  # Edits that break only together.
            places = (e.place for e in edits if e.sides and e.place.kind not in explained)
            if any(self._of_kind(p.envelope, p.kind) == Containment.NO for p in places):
                change.breaks.append(self._name)

    def _culprits(self, edits: list[Edit]) -> Iterator[tuple[Place, Side, Side]]:
        # Compare with YES: every answer is truthy, even NO.
        for edit in edits:
            place = edit.place
            if edit.sides and self._of_kind(place.envelope, place.kind) != Containment.YES:
                writer, reader = edit.sides if self._name == OLD_STREAMS else edit.sides[::-1]
                if self._containment_of_place(writer, reader) != Containment.YES:
                    yield place, writer, reader

    def _containment_of_place(self, writer: Side, reader: Side) -> object:
        def slot(shape: Shape, is_required: bool) -> Record:
            return Record(origin=shape.origin, fields={"_": shape}, required=("_",) * is_required)

        return containment(
            open_form(self._reader, slot(reader.reads, reader.required)),
            closed_form(self._writer, slot(writer.writes, writer.required)),
        )

    def _containment_of_kind(self, envelope: str, kind: str) -> object:
        writer, reader = self._writer, self._reader
        if envelope not in writer.envelopes or kind not in writer.kinds:
            return Containment.YES
        if envelope not in reader.envelopes:
            return Containment.NO
        if kind not in reader.kinds and not reader.envelopes[envelope].takes_unknown_kinds:
            return Containment.NO
        return containment(
            open_form(reader, reader.event(reader.envelopes[envelope], kind)),
            closed_form(writer, writer.event(writer.envelopes[envelope], kind)),
        )


def containment(reader: Schema, writer: Schema) -> object:
    def canonical(schema: Schema) -> jsonschema_rs.CanonicalSchema:
        inlined = jsonschema_rs.dereference(schema, offline=True)
        return jsonschema_rs.canonicalize(inlined, validate_formats=True, offline=True)

    try:
        return canonical(reader).covers(canonical(writer))
    except ValueError:
        return None
