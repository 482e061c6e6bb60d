"""Gathers the kinds, fields, variants and values that streams have and a catalog lacks."""

from collections import defaultdict
from functools import cache, partial
from typing import Any

import msgspec

from runwire import pointers
from runwire.catalog import Catalog, Envelope
from runwire.catalog.shapes import (
    Array,
    Customary,
    Either,
    Nothing,
    Record,
    Scalar,
    Shape,
    Variants,
    options,
)
from runwire.documents.keywords import json_type
from runwire.documents.nodes import declared_names, flatten, required_names
from runwire.documents.origins import Origin
from runwire.errors import OnError
from runwire.text.names import is_name
from runwire.validation.events import EventChecks
from runwire_generator.infer.branches import extendable_union
from runwire_generator.infer.events import Observed, is_kind
from runwire_generator.infer.sketch import MAX_FIELDS, Sketch, is_draftable
from runwire_generator.infer.workspace import refuse_too_many

_MAX_NEW_VALUES = 200


class Additions:
    def __init__(self, catalog: Catalog, with_values: bool) -> None:
        self._catalog = catalog
        self._with_values = with_values
        self._checks = cache(partial(EventChecks, catalog))
        self.kinds: dict[str, Sketch] = defaultdict(lambda: Sketch(is_event=True))
        self.fields: dict[Origin, dict[str, Sketch]] = defaultdict(lambda: defaultdict(Sketch))
        self.variants: dict[tuple[Origin, str, str], Sketch] = defaultdict(
            lambda: Sketch(is_event=True)
        )
        self.values: dict[Origin, dict[Any, None]] = defaultdict(dict)
        self.opened: set[Origin] = set()
        """Records that turn out to have keys that are data."""

    def take(self, envelope: Envelope, observed: Observed, on_error: OnError) -> None:
        catalog, event = self._catalog, observed.value
        checks = self._checks(envelope)
        kind = catalog.kind_of(envelope, event) or ""
        errors = [] if checks.is_valid(observed.text) else checks.errors(observed.text, event)
        if errors and not (catalog.has_source and self._can_mend(envelope, kind, event)):
            on_error(observed.error(errors[0].pointer, errors[0].message))
        elif kind in envelope.records:
            self._walk(catalog.event(envelope, kind), event)
        elif catalog.has_source and not (kind and extendable_union(catalog)):
            return
        elif is_kind(kind):
            self._take_new_kind(envelope, kind, event)
        else:
            on_error(observed.error(pointers.join(envelope.kind or ()), "the kind is no name"))

    def _take_new_kind(self, envelope: Envelope, kind: str, event: dict[str, Any]) -> None:
        catalog, sketch = self._catalog, self.kinds[kind]
        refuse_too_many(len(self.kinds))
        if envelope.body:
            holder = pointers.field_at(event, envelope.body[:-1])
            if isinstance(holder, dict) and envelope.body[-1] in holder:
                sketch.add(holder[envelope.body[-1]])
        else:
            known = {*envelope.record.fields, *(path[0] for path in catalog.tags(envelope, kind))}
            if catalog.has_source:  # A branch inherits only what stands beside its union.
                known = set(declared_names(flatten([envelope.written])))
            sketch.add({name: value for name, value in event.items() if name not in known})
        if not catalog.has_source:  # The envelope may have grown too.
            self._walk(catalog.event(envelope, kind), event)

    def _can_mend(self, envelope: Envelope, kind: str, event: Any) -> bool:
        """A schema's file is often closed, so that a new kind or field is an error there."""
        if kind not in envelope.records:
            union = extendable_union(self._catalog)
            required = required_names(flatten([envelope.written]))
            return bool(kind and union) and all(name in event for name in required)
        known = self._known_node(self._catalog.event(envelope, kind), event)
        return self._checks(envelope).is_valid(msgspec.json.encode(known))

    def _known_node(self, declared: Shape | None, value: Any) -> Any:
        """Return a value without the fields that its closed objects lack."""
        shape = self._shape_of(declared, value)
        if isinstance(shape, Array) and isinstance(value, list):
            return [self._known_node(shape.items, item) for item in value]
        if not (isinstance(shape, Record) and isinstance(value, dict)):
            return value
        return {
            name: self._known_node(shape.fields.get(name, shape.rest), member)
            for name, member in value.items()
            if name in shape.fields or not (isinstance(shape.rest, Nothing) and is_draftable(name))
        }

    def _shape_of(self, declared: Shape | None, value: Any) -> Shape | None:
        """Follow references, and the branch of a union that a value takes."""
        match shape := self._catalog.resolve(declared) if declared else None:
            case Customary():
                return self._shape_of(shape.shape, value)
            case Either():
                typed = options(shape, self._catalog.types)
                return self._shape_of(typed.get(json_type(value)), value)
            case Variants() if isinstance(value, dict) and isinstance(value.get(shape.tag), str):
                variant = shape.variants.get(value[shape.tag])
                return self._shape_of(variant, value) if variant else shape
        return shape

    def _walk(self, declared: Shape | None, value: Any) -> None:
        match self._shape_of(declared, value), value:
            case Array() as array, list():
                for item in value:
                    self._walk(array.items, item)
            case Record() as record, dict():
                for name, member in value.items():
                    if name in record.fields or record.map_values:
                        self._walk(record.fields.get(name, record.rest), member)
                    elif record.rest and record.hidden_structure:
                        continue
                    elif is_draftable(name) and len(self.fields[_home(record)]) < MAX_FIELDS:
                        self.fields[_home(record)][name].add(member)
                    else:
                        self.opened.add(_home(record))
            case Variants() as union, dict() if isinstance(tag := value.get(union.tag), str):
                if union.fallback and is_name(tag) and len(self.variants) < _MAX_NEW_VALUES:
                    self.variants[union.fallback.origin, union.tag, tag].add(value)
            case Scalar(extensible=True) as scalar, str() if self._with_values and is_name(value):
                if (
                    value not in (scalar.values or ())
                    and len(self.values[scalar.origin]) < _MAX_NEW_VALUES
                ):
                    self.values[scalar.origin][value] = None


def _home(record: Record) -> Origin:
    """A new field goes into the schema that is closed, since any other could not allow it."""
    closed = (p for p in flatten(record.nodes) if "additionalProperties" in p.schema)
    return next((node.origin for node in closed if record.rest), record.origin)
