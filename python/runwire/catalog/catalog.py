"""A loaded catalog. Everything that runwire does starts from this model."""

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import Struct

from runwire import pointers
from runwire.catalog.rules import Selector, StreamRules
from runwire.catalog.shapes import Record, Shape, Variants, resolve
from runwire.documents.bundle import bundled
from runwire.documents.files import Files, Location
from runwire.documents.nodes import SchemaNode
from runwire.documents.validators import matcher, value_validator
from runwire.model.unions import tag_name
from runwire.pointers import FieldPath
from runwire.text.quoting import quote_version


class Version(Struct, frozen=True):
    field: str
    pattern: str
    current: str

    def refusal(self, stated: object) -> str | None:
        """Say why a version is not read. Anything but a text is for the schema to refuse."""
        if stated == self.current or not isinstance(stated, str):
            return None
        if matcher(self.pattern)(stated.encode(errors="replace").decode()):
            return None
        return f"version {quote_version(stated)} is not supported"


class Envelope(Struct, frozen=True, eq=False, kw_only=True):
    name: str
    schema: SchemaNode
    """What decides whether an event is valid."""
    written: SchemaNode
    """The user's schema for the envelope or, with a source, for the whole event."""
    record: Record
    """The fields that every event has."""
    events: Shape
    """The shape of any event: a union of kinds, if a tag tells them."""
    records: Mapping[str, Record]
    """The shape of a whole event, by kind."""
    unknown: Mapping[str, Record]
    """The shape of an unknown kind: of each split kind by its name, and of any other by `""`."""
    kind: FieldPath | None
    payload: FieldPath | None
    """The field that the manifest names so."""
    body: FieldPath
    """Where in an event the shape of its kind stands: the payload of a folder, or else the top."""
    time: FieldPath | None
    version: Version | None
    filter: tuple[Selector, ...] | None
    """The events that writers put in this envelope. None means all."""
    rules: StreamRules
    untagged: tuple[SchemaNode, ...] = ()
    """The branches beside the tagged ones, in a schema that has both."""

    @property
    def takes_unknown_kinds(self) -> bool:
        union = self.events
        return isinstance(union, Variants) and bool(union.fallback or union.has_catch_all)

    @property
    def may_lack_tag(self) -> bool:
        return not isinstance(self.events, Variants) or self.events.is_tag_optional


class Kind(Struct, frozen=True, eq=False):
    name: str
    shape: Shape
    is_tagged: bool = True
    key: str | None = None
    """For a kind without a tag, the member that tells it, if one does."""

    @property
    def description(self) -> str:
        return self.shape.description


class Catalog(Struct, frozen=True, eq=False, dict=True, kw_only=True):
    name: str
    version: str
    description: str
    kinds: Mapping[str, Kind]
    """By name."""
    location: Location
    files: Files
    manifest: Mapping[str, Any]
    envelopes: Mapping[str, Envelope]
    documents: Mapping[str, Envelope]
    """Objects that stand for a whole stream. Each is an envelope with no tag, and one kind."""
    types: Mapping[str, Shape]
    splits: Mapping[str, FieldPath]
    """For each kind that is split, the field that splits it."""
    conventions: bool
    """Payload schemas are customs, not promises."""

    def __repr__(self) -> str:
        return f"<Catalog {self.name} at {self.location}>"

    @property
    def folder(self) -> Path:
        return self.location.folder

    @property
    def main_envelope(self) -> Envelope:
        return next(iter(self.envelopes.values()))

    @property
    def is_built_in(self) -> bool:
        return self.files.is_built_in

    @property
    def has_source(self) -> bool:
        """Whether one schema describes whole events, in place of an envelope and `kinds/`."""
        return self.files.source is not None

    def resolve(self, shape: Shape) -> Shape:
        return resolve(shape, self.types)

    def tags(self, envelope: Envelope, kind: str) -> dict[FieldPath, Any]:
        """Return the fields that give an event its kind, with their values."""
        values = envelope.events.values if isinstance(envelope.events, Variants) else {}
        tags = kind_tags(envelope.kind, self.splits, kind)
        if kind in self.kinds and not self.kinds[kind].is_tagged:
            return {}
        return {path: values.get(name, name) for path, name in tags.items()}

    def kind_of(self, envelope: Envelope, event: Any) -> str | None:
        """Return the kind that an event states or, if it need not state one, the first it fits."""
        kind = tag_name(pointers.field_at(event, envelope.kind))
        if kind is None and envelope.may_lack_tag:
            if envelope.kind is None and len(envelope.records) == 1:
                return next(iter(envelope.records))
            return next((name for name, fits in self._tests.items() if fits(event)), None)
        node = pointers.field_at(event, self.splits[kind]) if kind and kind in self.splits else None
        return f"{kind}/{node}" if isinstance(node, str) else kind

    def event(self, envelope: Envelope, kind: str) -> Record:
        """Return the shape of a whole event of a kind, known or not."""
        unknown = envelope.unknown
        return envelope.records.get(kind) or unknown.get(kind.partition("/")[0], unknown[""])

    @cached_property
    def _tests(self) -> dict[str, Callable[[Any], bool]]:
        kinds = self.kinds.items()
        schemas = {
            name: SchemaNode(kind.shape.origin, {"type": "object", "required": [kind.key]})
            for name, kind in kinds
            if kind.key
        } or {
            name: SchemaNode(kind.shape.origin, {"allOf": kind.shape.nodes}) for name, kind in kinds
        }
        return {name: value_validator(bundled(node)).is_valid for name, node in schemas.items()}


def run_id(stated: object) -> str | None:
    """Return the id that the value of a run's field stands for, if it can be one."""
    if isinstance(stated, float) and not stated.is_integer():  # Such as the time that it began.
        return repr(stated)
    return None if isinstance(stated, bool) else tag_name(stated)


def kind_tags(
    path: FieldPath | None, splits: Mapping[str, FieldPath], kind: str
) -> dict[FieldPath, str]:
    head, slash, tail = kind.partition("/")
    if path is None:
        return {}
    return {path: head, splits[head]: tail} if slash and head in splits else {path: kind}
