"""Finds a whole event that a writer may write and a reader rejects."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from jsonschema.protocols import Validator

from runwire import pointers
from runwire.catalog import Catalog, event_schema
from runwire.catalog.shapes import Array, Convention, Record, Shape, Variants, options, walk
from runwire.catalog.validators import value_validator
from runwire_generator import samples
from runwire_generator.diff.edits import ANYTHING, Place, Side, Step
from runwire_generator.forms import closed_form, open_form
from runwire_generator.reference_validator import reference_validator

_LEFT_OUT = object()
_MAX_CANDIDATES = 500
_MAX_CONFIRMATIONS = 20


class WitnessFinder:
    def __init__(self, writer: Catalog, reader: Catalog) -> None:
        self._writer, self._reader = writer, reader

    @cached_property
    def _validators(self) -> list[Validator]:
        return [reference_validator(event_schema(c)) for c in (self._writer, self._reader)]

    def _is_witness(self, event: Any) -> bool:
        return [each.is_valid(event) for each in self._validators] == [True, False]

    def find(self, place: Place, writer: Side, reader: Side) -> Any:
        """Return an event that the reference validator confirms, or None."""
        catalog = self._writer
        envelope = catalog.envelopes[place.envelope]
        shape = catalog.event(envelope, place.kind)
        may_write = value_validator(closed_form(catalog, shape)).is_valid
        plain = samples.sample(catalog, shape) or {}
        body = pointers.field_at(plain, envelope.body) if envelope.body else {}
        # The envelope's example reads better than made-up values. A kind's example may be the
        # only way past a constraint elsewhere in the event.
        bases = [plain | samples.wrap(catalog, envelope, place.kind, body), plain]
        bases += samples.example_events(catalog, envelope, place.kind)[:2]
        for value in islice(self._offending(writer, reader), _MAX_CONFIRMATIONS):
            for base in bases:
                event = self._embed(shape, base, place.steps, value)
                if may_write(event) and self._is_witness(event):
                    return event
        return None

    def _offending(self, writer: Side, reader: Side) -> Iterator[Any]:
        if reader.required and not writer.required:
            yield _LEFT_OUT
        source = writer.whole or writer.writes
        fits_writer = value_validator(closed_form(self._writer, source)).is_valid
        fits_reader = value_validator(open_form(self._reader, reader.reads)).is_valid
        bounds = [shape.constraints for shape in walk(reader.reads)]
        for value in islice(samples.candidates(self._writer, source, bounds), _MAX_CANDIDATES):
            if fits_writer(value) and not fits_reader(value):
                yield value

    def _embed(self, declared: Shape, base: Any, steps: Sequence[Step], value: Any) -> Any:
        """Return `base`, or a made-up value of the shape, with `value` at the end of the steps."""
        if not steps:
            return value
        shape = self._writer.resolve(declared)
        (how, name), rest = steps[0], steps[1:]
        if isinstance(shape, Convention):
            return self._embed(shape.shape, base, steps, value)
        if how == "option":
            return self._embed(options(shape, self._writer.types)[name], None, rest, value)
        if isinstance(shape, Variants):
            return self._embed(shape.variants[name], None, rest, value)
        if isinstance(shape, Array):
            item = self._embed(shape.items, None, rest, value)
            return [item] * max(1, int(shape.constraints.get("minItems", 1)))
        assert isinstance(shape, Record)
        members = dict(
            base if isinstance(base, dict) else samples.sample(self._writer, shape) or {}
        )
        key = name if how == "field" else "key"
        member = shape.fields.get(key) or shape.rest or ANYTHING
        members[key] = self._embed(member, members.get(key), rest, value)
        return {key: member for key, member in members.items() if member is not _LEFT_OUT}
