"""Gathers the kinds, fields, variants and values that streams have and a catalog lacks.

It walks each event beside the model, with the chooser of `validate`. So it adds a field just where
`validate` notes one.
"""

from collections import defaultdict
from functools import cache, lru_cache, partial
from typing import Any

import msgspec

from runwire import pointers
from runwire.catalog import Catalog, Envelope
from runwire.documents import keywords
from runwire.documents.nodes import SchemaNode, declared_names, flatten, reachable, required_names
from runwire.documents.origins import Origin
from runwire.errors import OnError
from runwire.model.cases import Case, Others
from runwire.model.schema import Schema
from runwire.model.structural import is_shaping, type_source
from runwire.text.names import is_name
from runwire.validation.event_checks import EventChecks
from runwire.validation.explain.choosing import Chooser
from runwire_generator.infer.branches import extendable_union
from runwire_generator.infer.observing import Observed, is_kind
from runwire_generator.infer.sketch import MAX_FIELDS, Sketch, is_draftable
from runwire_generator.infer.workspace import refuse_too_many

_MAX_NEW_VALUES = 200


class Additions:
    """What the events so far add to a catalog, by the place in its files where each belongs."""

    def __init__(self, catalog: Catalog, with_values: bool) -> None:
        self._catalog = catalog
        self._with_values = with_values
        self._checks = cache(partial(EventChecks, catalog))
        self._chooser = Chooser()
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
        if errors and not (
            catalog.has_source and self._is_valid_once_extended(envelope, kind, event)
        ):
            on_error(observed.error(errors[0].pointer, errors[0].message))
        elif kind in envelope.kinds:
            self._walk(envelope.events, event, is_event=True)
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
            known = {*envelope.shared.fields, *(path[0] for path in catalog.tags(envelope, kind))}
            if catalog.has_source:  # A branch inherits only what stands beside its union.
                known = set(declared_names(flatten([envelope.written])))
            sketch.add({name: value for name, value in event.items() if name not in known})
        if not catalog.has_source:  # The envelope may have grown too.
            self._walk(envelope.events, event, is_event=True)

    def _is_valid_once_extended(self, envelope: Envelope, kind: str, event: Any) -> bool:
        """A schema's file is often closed, so that a new kind or field is an error there."""
        if kind not in envelope.kinds:
            union = extendable_union(self._catalog)
            required = required_names(flatten([envelope.written]))
            return bool(kind and union) and all(name in event for name in required)
        known = self._without_forbidden(envelope.events, event)
        return self._checks(envelope).is_valid(msgspec.json.encode(known))

    def _without_forbidden(self, schema: Schema, value: Any) -> Any:
        """Return a value without the fields that its closed objects lack."""
        case = self._chooser.choose(schema, value).case
        if case and isinstance(value, list):
            items = enumerate(value)
            return [self._without_forbidden(Schema.of(case.item(n)), item) for n, item in items]
        if not (case and isinstance(value, dict)):
            return value
        return {
            name: self._without_forbidden(Schema.of(case.member(name)), member)
            for name, member in value.items()
            if case.declares(name) or not (case.is_closed and is_draftable(name))
        }

    def _walk(self, schema: Schema, value: Any, *, is_event: bool = False) -> None:
        chosen = self._chooser.choose(schema.convention or schema, value)
        case = chosen.case
        if case is None or chosen.is_clean:
            return
        if case.open_tag and not is_event:
            self._add_variant(case, chosen.tags[-1:], value)
        elif isinstance(value, dict):
            for name, member in value.items():
                if filled_in := self._chooser.filled_in(case, name, value):
                    self._walk(Schema.of(filled_in[::-1]), member)  # New fields go to the first.
                else:
                    self._walk_member(case, name, member)
        elif isinstance(value, list):
            for index, item in enumerate(value):
                self._walk(Schema.of(case.item(index)), item)
        elif self._with_values and isinstance(value, str) and not case.is_closed_list:
            self._add_value(case, value)

    def _walk_member(self, record: Case, name: str, member: Any) -> None:
        if conditional := record.conditional_fields.get(name):
            if self._chooser.test_of(conditional[0])(member):
                self._walk(Schema.of(conditional), member)
        elif record.declares(name) or record.others is Others.EXPECTED:
            if nodes := record.member(name):
                self._walk(Schema.of(nodes), member)
        elif is_draftable(name) and len(self.fields[_home(record)]) < MAX_FIELDS:
            self.fields[_home(record)][name].add(member)
        else:
            self.opened.add(_home(record))

    def _add_variant(self, unknown: Case, tags: tuple[str, ...], value: Any) -> None:
        path = unknown.open_tag or ()
        is_text = len(path) == 1 and isinstance(value.get(path[0]), str)
        if is_text and tags and is_name(tags[0]) and len(self.variants) < _MAX_NEW_VALUES:
            self.variants[unknown.turns[-1].owner.origin, path[0], tags[0]].add(value)

    def _add_value(self, case: Case, value: str) -> None:
        if case.values is None or value in case.values or not is_name(value):
            return
        origin = next(node.origin for node in case.flat if "x-extensible-enum" in node.schema)
        if len(self.values[origin]) < _MAX_NEW_VALUES:
            self.values[origin][value] = None


@lru_cache(maxsize=1024)
def _home(record: Case) -> Origin:
    """Return the schema that a new field of an object goes into."""
    own = _own_schema(record)
    # One that is closed has to have it, since any other could not allow it.
    closed = [node for node in record.flat if "additionalProperties" in node.schema]
    if record.is_closed and closed:
        inside = {node.origin for node in flatten([own])}
        return next((node.origin for node in closed if node.origin in inside), closed[0].origin)
    return own.origin


def _own_schema(record: Case) -> SchemaNode:
    """Return the variant, kind or definition that an object is, and not a base that it shares."""
    kinds = [node.schema[keywords.KIND] for node in record.flat if keywords.KIND in node.schema]
    branches = [b for b in record.trail if keywords.WAY not in b.schema and is_shaping(b)]
    if kinds:
        inside = {node.origin for node in reachable(kinds[:1], keywords.ADDING)}
        branches = [branch for branch in branches if branch.origin in inside]
    if branches or kinds:
        return type_source((branches or kinds)[-1])
    written = (node for node in record.via[0].nodes if keywords.WAY not in node.schema)
    listing = (node for node in record.flat if node.fields and keywords.WAY not in node.schema)
    return next(listing if record.turns else written, record.flat[0])
