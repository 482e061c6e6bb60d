"""Decides whom an edit breaks, by set algebra with the writer closed and the reader open."""

from functools import cache

import jsonschema_rs
from jsonschema_rs.canonical import Containment

from runwire.catalog import Catalog
from runwire.catalog.forms import closed_form, open_form
from runwire.catalog.shapes import Record, Schema, Shape
from runwire_generator.diff.changes import BINDINGS, OLD_READERS, OLD_STREAMS, Change
from runwire_generator.diff.edits import Edit, Side
from runwire_generator.diff.witnesses import WitnessFinder

_WITNESS_PLACES = 5
"""Of the kinds that share an edit, how many are searched for a witness."""


class _Direction:
    def __init__(self, name: str, writer: Catalog, reader: Catalog) -> None:
        self.name = name
        self._writer, self._reader = writer, reader
        self.finder = WitnessFinder(writer, reader)
        self.of_kind = cache(self._of_kind)

    def sides(self, old: Side, new: Side) -> tuple[Side, Side]:
        """Return the writer's side, then the reader's."""
        return (old, new) if self.name == OLD_STREAMS else (new, old)

    def reads_place(self, writer: Side, reader: Side) -> bool:
        def slot(shape: Shape, is_required: bool) -> Record:
            return Record(origin=shape.origin, fields={"_": shape}, required=("_",) * is_required)

        answer = _containment(
            open_form(self._reader, slot(reader.reads, reader.required)),
            closed_form(self._writer, slot(writer.writes, writer.required)),
        )
        return answer == Containment.YES  # Every answer is truthy, even NO.

    def _of_kind(self, envelope: str, kind: str) -> object:
        writer, reader = self._writer, self._reader
        if envelope not in writer.envelopes or kind not in writer.kinds:
            return Containment.YES
        if envelope not in reader.envelopes:
            return Containment.NO
        return _containment(
            open_form(reader, reader.event(reader.envelopes[envelope], kind)),
            closed_form(writer, writer.event(writer.envelopes[envelope], kind)),
        )


class Judge:
    def __init__(self, old: Catalog, new: Catalog) -> None:
        self._directions = _Direction(OLD_STREAMS, old, new), _Direction(OLD_READERS, new, old)

    def changes(self, groups: list[list[Edit]]) -> list[Change]:
        """Judge each group of edits, which is one change seen from several kinds."""
        changes = [
            Change(g[0].id, g[0].message, list({e.place.kind: 0 for e in g}), g[0].place.pointer)
            for g in groups
        ]
        for direction in self._directions:
            # The kind decides whether anything breaks. The places say which edit is to blame.
            failing = [
                [e for e in g if e.sides and direction.of_kind(*e.place[:2]) != Containment.YES]
                for g in groups
            ]
            for change, edits in zip(changes, failing, strict=True):
                self._blame(direction, change, edits)
            explained = {
                k for change in changes if direction.name in change.breaks for k in change.kinds
            }
            for change, edits in zip(changes, failing, strict=True):
                rest = (edit.place[:2] for edit in edits if edit.place.kind not in explained)
                if any(direction.of_kind(*event) == Containment.NO for event in rest):
                    change.breaks.append(direction.name)  # Edits that break only together.
        for change, group in zip(changes, groups, strict=True):
            change.breaks += [BINDINGS] * any(edit.breaks_bindings for edit in group)
        return changes

    def _blame(self, direction: _Direction, change: Change, edits: list[Edit]) -> None:
        sided = ((edit, *direction.sides(*edit.sides)) for edit in edits if edit.sides)
        culprits = [found for found in sided if not direction.reads_place(*found[1:])]
        if culprits:
            change.breaks.append(direction.name)
        for edit, writer, reader in culprits[:_WITNESS_PLACES]:
            if (witness := direction.finder.find(edit.place, writer, reader)) is not None:
                change.witnesses[direction.name] = witness
                return


def _containment(reader: Schema, writer: Schema) -> object:
    def canonical(schema: Schema) -> jsonschema_rs.CanonicalSchema:
        inlined = jsonschema_rs.dereference(schema, offline=True)
        return jsonschema_rs.canonicalize(inlined, validate_formats=True, offline=True)

    try:
        return canonical(reader).covers(canonical(writer))
    except ValueError:
        return None
