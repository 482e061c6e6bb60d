"""A loaded catalog. Everything that runwire does starts from this model."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NoReturn, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from runwire import pointers
from runwire.catalog import files
from runwire.catalog.shapes import (
    Convention,
    Origin,
    Record,
    Scalar,
    Shape,
    Variants,
    is_anything,
    resolve,
)

Severity: TypeAlias = Literal["error", "warning", "note"]
Severities: TypeAlias = Mapping[str, Severity]
"""The severity of each rule that is switched on, by rule id."""


class Selector(Struct, frozen=True):
    """Picks events of a kind or, with `each`, items of an array in them."""

    kind: str
    where: Mapping[str, tuple[Any, ...]]
    key: tuple[str, ...]
    each: str | None
    origin: Origin

    def matches(self, kind: str, event: Any) -> bool:
        return kind == self.kind and all(
            pointers.lookup(event, pointer) in values for pointer, values in self.where.items()
        )


class Sequence(Struct, frozen=True):
    """A field that numbers the events of a run, or those of some kinds, from 1."""

    field: str
    kinds: tuple[str, ...]
    severities: Severities


class Counter(Struct, frozen=True):
    """A number that never falls within a run."""

    pointer: str
    severities: Severities


class Lifecycle(Struct, frozen=True):
    start: tuple[str, ...]
    end: tuple[str, ...]
    inside: tuple[str, ...]
    """Kinds that must come after a start."""
    trailing: tuple[str, ...]
    """Kinds that may come after an end."""
    severities: Severities


class Pair(Struct, frozen=True):
    name: str
    open: tuple[Selector, ...]
    inside: tuple[Selector, ...]
    close: tuple[Selector, ...]
    severities: Severities


class StreamRules(Struct, frozen=True):
    run: str | None
    sequence: Sequence | None
    counters: tuple[Counter, ...]
    lifecycle: Lifecycle
    pairs: tuple[Pair, ...]


class Version(Struct, frozen=True):
    field: str
    pattern: str
    current: str


class Envelope(Struct, frozen=True, eq=False):
    name: str
    record: Record
    kind_field: str
    payload_field: str | None
    time_field: str | None
    version: Version | None
    filter: tuple[Selector, ...] | None
    """The events that writers put in this envelope. None means all."""
    rules: StreamRules


class Kind(Struct, frozen=True, eq=False):
    name: str
    shape: Shape


class Catalog(Struct, frozen=True, eq=False, dict=True):
    name: str
    version: str
    description: str
    folder: Path
    manifest: Mapping[str, Any]
    envelopes: Mapping[str, Envelope]
    kinds: Mapping[str, Kind]
    types: Mapping[str, Shape]
    splits: Mapping[str, str]
    """For each kind that is split, the field that splits it."""
    conventions: bool
    """Payload schemas are customs, not promises."""

    def __repr__(self) -> str:
        return f"<Catalog {self.name} in {self.folder}>"

    @property
    def main_envelope(self) -> Envelope:
        return next(iter(self.envelopes.values()))

    @property
    def is_built_in(self) -> bool:
        return self.folder.parent == files.BUILT_IN

    def resolve(self, shape: Shape) -> Shape:
        return resolve(shape, self.types)

    def fail(self, origin: Origin, message: str) -> NoReturn:
        raise files.BrokenCatalog(self.folder, origin, message)

    def tags(self, envelope: Envelope, kind: str) -> dict[str, str]:
        """Return the members that give an event its kind."""
        head, slash, tail = kind.partition("/")
        if slash and head in self.splits:
            return {envelope.kind_field: head, self.splits[head]: tail}
        return {envelope.kind_field: kind}

    def kind_of(self, envelope: Envelope, event: Mapping[str, Any]) -> str | None:
        kind = event.get(envelope.kind_field)
        if not isinstance(kind, str):
            return None
        part = event.get(self.splits[kind]) if kind in self.splits else None
        return f"{kind}/{part}" if isinstance(part, str) else kind

    def events(self, envelope: Envelope) -> Variants:
        """Return the shape of any event in an envelope."""
        return self._events[envelope.name]

    def event(self, envelope: Envelope, kind: str) -> Record:
        """Return the shape of a whole event of a kind, known or not."""
        shape: Shape = self.events(envelope)
        for value in self.tags(envelope, kind).values():
            if isinstance(shape, Variants) and shape.fallback:
                shape = shape.variants.get(value, shape.fallback)
        shape = shape.fallback or shape if isinstance(shape, Variants) else shape
        assert isinstance(shape, Record)
        return shape

    @cached_property
    def _events(self) -> dict[str, Variants]:
        return {name: self._union(envelope) for name, envelope in self.envelopes.items()}

    def _union(self, envelope: Envelope) -> Variants:
        origin = envelope.record.origin
        unknown = envelope.record
        if envelope.payload_field is None:
            unknown = replace(unknown, rest=Shape(origin=origin))

        groups: dict[str, dict[str, Shape]] = {head: {} for head in self.splits}
        variants: dict[str, Shape] = {}
        for kind in self.kinds.values():
            tags = self.tags(envelope, kind.name)
            head, *tail = tags.values()
            siblings = groups[head] if tail else variants
            siblings[tail[0] if tail else head] = _tagged(self._wrap(envelope, kind), tags)
        for head, tag in self.splits.items():
            fallback = _tagged(unknown, {envelope.kind_field: head, tag: None})
            variants[head] = Variants(
                origin=origin, tag=tag, variants=groups[head], fallback=fallback, of_kinds=True
            )
        return Variants(
            origin=origin,
            tag=envelope.kind_field,
            variants=variants,
            fallback=unknown,
            of_kinds=True,
        )

    def _wrap(self, envelope: Envelope, kind: Kind) -> Record:
        outer, body = envelope.record, self.resolve(kind.shape)
        if envelope.payload_field is not None:
            payload = kind.shape
            if self.conventions:
                payload = Convention(origin=payload.origin, shape=payload)
            elif is_anything(body) and not body.constraints:
                payload = outer.fields[envelope.payload_field]
            return replace(outer, fields={**outer.fields, envelope.payload_field: payload})
        if not isinstance(body, Record):
            self.fail(kind.shape.origin, 'a kind of a flat format must have "type": "object"')
        both = [shape.constraints for shape in (outer, body) if shape.constraints]
        return replace(
            body,
            fields={**outer.fields, **body.fields},
            required=tuple(dict.fromkeys((*outer.required, *body.required))),
            constraints={"allOf": both} if len(both) == 2 else dict(*both),
            uses=outer.uses + body.uses,
            implied=False,
        )


def _tagged(record: Record, tags: Mapping[str, str | None]) -> Record:
    """Pin the tags of a record. None stands for any string."""
    fields = dict(record.fields)
    for name, value in tags.items():
        declared = fields.get(name)
        fields[name] = Scalar(
            origin=declared.origin if declared else record.origin.child("properties", name),
            description=declared.description if declared else "",
            type="string",
            values=None if value is None else (value,),
        )
    return replace(record, fields=fields, required=tuple(dict.fromkeys((*record.required, *tags))))
