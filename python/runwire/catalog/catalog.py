"""A loaded catalog. Everything that runwire does starts from this model."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from runwire import pointers
from runwire.catalog.fact_rules import FactRule
from runwire.catalog.rules import Selector, StreamRules
from runwire.catalog.server_framing import Framing
from runwire.documents.bundle import bundled
from runwire.documents.files import Files, Location
from runwire.documents.nodes import Nodes, SchemaNode, as_node, at_path
from runwire.documents.origins import Origin
from runwire.documents.validators import matcher, value_validator
from runwire.lazy import cached_property
from runwire.model import unions
from runwire.model.cases import Case
from runwire.model.schema import Schema
from runwire.model.unions import tag_name
from runwire.pointers import FieldPath
from runwire.text.quoting import quote_version


class Version(Struct, frozen=True):
    """The field in which events state the version of their format."""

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


class Kind(Struct, frozen=True, eq=False, kw_only=True):
    """One sort of event."""

    name: str
    nodes: Nodes
    """Its own schema: a file under `kinds/`, or its branch with what stands beside the union."""
    origin: Origin
    description: str = ""
    given_name: str | None = None
    """Its `x-name`."""
    examples: tuple[Any, ...] = ()
    is_tagged: bool = True
    tag: Any = None
    """The value of its tag, where that is no string."""
    key: str | None = None
    """For a kind without a tag, the member that tells it, if one does."""


class Envelope(Struct, frozen=True, eq=False, dict=True, kw_only=True):
    """One way in which a catalog's events are written. Most catalogs have just one."""

    name: str
    schema: SchemaNode
    """The schema of a whole event of any kind. It alone decides whether one is valid."""
    written: SchemaNode
    """The user's schema for the envelope or, with a source, for the whole event."""
    outer: SchemaNode | None
    """The schema of what stands around every kind, where the catalog has one."""
    kinds: Mapping[str, Nodes]
    """By kind, its own schema."""
    splits: Mapping[str, FieldPath]
    kind: FieldPath | None
    payload: FieldPath | None
    """The field that the manifest names so."""
    body: FieldPath = ()
    """Where in an event the schema of its kind applies: the payload of a folder, or the top."""
    time: FieldPath | None
    version: Version | None
    filter: tuple[Selector, ...] | None
    """The events that writers put in this envelope. None means all."""
    rules: StreamRules
    framing: Framing | None
    """None where the catalog does not say that its events are server-sent."""
    untagged: Nodes = ()
    """The branches beside the tagged ones, in a schema that has both."""
    needs_known_kind: bool = False
    """An unknown kind has to fit very little, so a stream of only those is of another format."""

    @property
    def kind_paths(self) -> tuple[FieldPath, ...]:
        """The field that holds the kind, and those that split one."""
        return (self.kind, *dict.fromkeys(self.splits.values())) if self.kind else ()

    @cached_property
    def events(self) -> Schema:
        """The model of `schema`."""
        return Schema.of([self.schema], self.kind_paths)

    @cached_property
    def shared(self) -> Case:
        """What every event has, whatever its kind."""
        objects = Schema.of([self.outer or _shared_by_kinds(self)]).by_type["object"]
        return objects[0]

    @cached_property
    def takes_unknown_kinds(self) -> bool:
        if self.kind is None:
            return False
        is_open = any(case.open_tag == self.kind for case in self.events.cases)
        return is_open or unions.takes_any_tag(self.schema, self.kind)

    @cached_property
    def may_lack_tag(self) -> bool:
        return self.kind is None or not unions.requires(self.schema, self.kind)


def _shared_by_kinds(envelope: Envelope) -> SchemaNode:
    """Write the tag, and the fields that all kinds have from one place, as a schema."""
    origin, path = envelope.written.origin, envelope.kind
    if path is None:
        return SchemaNode(origin, {"type": "object"})
    cases = [
        c for nodes in envelope.kinds.values() for c in Schema.of(nodes).by_type.get("object", ())
    ]
    fields: dict[str, SchemaNode] = {}
    if len(envelope.kinds) > 1 and cases:
        for name, nodes in cases[0].fields.items():
            if nodes and all(case.fields.get(name) == nodes for case in cases):
                fields[name] = as_node(nodes)
    required = [name for name in fields if all(name in case.required for case in cases)]
    fields[path[0]] = SchemaNode(origin, {"type": "string" if len(path) == 1 else "object"})
    if not envelope.may_lack_tag:
        required.append(path[0])
    return SchemaNode(origin, {"type": "object", "properties": fields, "required": required})


class Catalog(Struct, frozen=True, eq=False, dict=True, kw_only=True):
    """The description of one format: its envelopes, its kinds, and the rules on their order."""

    name: str
    version: str
    description: str
    kinds: Mapping[str, Kind]
    """Its keys are the names of the kinds."""
    location: Location
    files: Files
    manifest: Mapping[str, Any]
    envelopes: Mapping[str, Envelope]
    documents: Mapping[str, Envelope]
    """Objects that stand for a whole stream. Each is an envelope with no tag, and one kind."""
    types: Nodes
    """The files under `types/`."""
    splits: Mapping[str, FieldPath]
    """For each kind that is split, the field that splits it."""
    conventions: bool
    """Payload schemas are customs, not promises."""
    facts: tuple[FactRule, ...] = ()
    """What its events mean for a run, if its manifest says so itself."""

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

    def tags(self, envelope: Envelope, kind: str) -> dict[FieldPath, Any]:
        """Return the fields that give an event its kind, with their values."""
        known = self.kinds.get(kind)
        if known and not known.is_tagged:
            return {}
        tags: dict[FieldPath, Any] = {**kind_tags(envelope.kind, self.splits, kind)}
        if known and known.tag is not None and envelope.kind:
            tags[envelope.kind] = known.tag
        return tags

    def kind_of(self, envelope: Envelope, event: Any) -> str | None:
        """Return the kind that an event states or, if it need not state one, the first it fits."""
        kind = tag_name(pointers.field_at(event, envelope.kind))
        if kind is None and envelope.may_lack_tag:
            if envelope.kind is None and len(envelope.kinds) == 1:
                return next(iter(envelope.kinds))
            return next((name for name, fits in self._tests.items() if fits(event)), None)
        tail = pointers.field_at(event, self.splits[kind]) if kind and kind in self.splits else None
        return f"{kind}/{tail}" if isinstance(tail, str) else kind

    def event(self, envelope: Envelope, kind: str) -> Nodes:
        """Return what a whole event of a kind must fit, without the catch-alls that it may fit."""
        schema, tags = envelope.schema, self.tags(envelope, kind)
        if len(envelope.kinds) == 1 and not tags:
            return (schema,)
        if not self.has_source and (key := self.kinds[kind].key):
            keyed = (branch for branch in schema.branches("oneOf") if "type" not in branch.schema)
            return tuple(branch for branch in keyed if branch.schema["required"] == [key])
        if not tags:
            return self.kinds[kind].nodes
        pins = []
        for path, tag in tags.items():
            schema = unions.narrowed(schema, path, tag, listed=True)
            pin = at_path(path, SchemaNode(schema.origin, {"const": tag}), required=False)
            pins.append(SchemaNode(schema.origin, {"type": "object", **pin.schema}))
        return (schema, *pins)

    @cached_property
    def _tests(self) -> dict[str, Callable[[Any], bool]]:
        if keyed := {name: kind.key for name, kind in self.kinds.items() if kind.key}:
            return {name: partial(_has_key, key) for name, key in keyed.items()}
        schemas = {name: as_node(kind.nodes) for name, kind in self.kinds.items()}
        return {name: value_validator(bundled(node)).is_valid for name, node in schemas.items()}


def _has_key(key: str, event: object) -> bool:
    return isinstance(event, dict) and key in event


def run_id(stated: object) -> str | None:
    """Return the id that the value of a run's field stands for, if it can be one."""
    if isinstance(stated, float) and not stated.is_integer():  # Such as the time that it began.
        return repr(stated)
    return None if isinstance(stated, bool) else tag_name(stated)


def kind_tags(
    path: FieldPath | None, splits: Mapping[str, FieldPath], kind: str
) -> dict[FieldPath, str]:
    if path is None:
        return {}
    if head := split_head(splits, kind):
        return {path: head, splits[head]: kind[len(head) + 1 :]}
    return {path: kind}


def split_head(splits: Mapping[str, FieldPath], kind: str) -> str | None:
    """Return the split kind that a kind is part of. Either part may have slashes of its own."""
    return next((head for head in splits if kind.startswith(f"{head}/")), None)
