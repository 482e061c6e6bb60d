"""Declares the classes of whole events: from one schema for them all, or from a file for each.

One schema is lowered like any union, and `of_source` then finds each kind's classes by their tags.
For a folder, `FolderEvents` makes a class of each kind in each envelope: `job.started` gives
`JobStartedEvent`, which inherits the shared fields from `Envelope`, has the tag as a constant, and
holds a `JobStartedPayload` or, in a flat format, the kind's own fields.
"""

from collections.abc import Sequence
from functools import partial

from runwire.bindings.plan import naming
from runwire.bindings.plan.declarations import (
    JSON,
    STRING,
    Alias,
    Customary,
    Declaration,
    Doc,
    Enum,
    EventGroup,
    Loose,
    MapOf,
    Struct,
    Type,
    Union,
    resolved,
    tightened,
)
from runwire.bindings.plan.dispatch import tags_of
from runwire.bindings.plan.lowering import Lowering
from runwire.bindings.plan.naming import Name, Rank
from runwire.bindings.plan.scalars import doc_of
from runwire.bindings.plan.type_names import TypeNames
from runwire.bindings.plan.variants import unknown_event
from runwire.catalog import Catalog, Envelope, Kind
from runwire.catalog.catalog import kind_tags
from runwire.documents.keywords import WAY
from runwire.documents.nodes import (
    ALL_TYPES,
    ANYTHING,
    SchemaNode,
    at_path,
    description_of,
    flatten,
)
from runwire.model import members, tags, unions
from runwire.model.cases import Case
from runwire.model.members import Field
from runwire.model.splitting import split
from runwire.model.structural import structure_of, type_source
from runwire.pointers import FieldPath

_OBJECT = frozenset(["object"])


def _prefix_of(catalog: Catalog, envelope: Envelope) -> str:
    return "" if envelope is catalog.main_envelope else naming.pascal(envelope.name)


def envelope_name(catalog: Catalog, envelope: Envelope) -> Name:
    return naming.fixed(f"{_prefix_of(catalog, envelope)}Envelope")


def payload_name(kind: Kind) -> Name:
    return naming.preferred(kind.given_name or kind.name, Rank.KIND, naming.payload_name)


def kind_name(kind: Kind, prefix: str = "") -> Name:
    rank = Rank.GIVEN if kind.given_name else Rank.KIND
    return naming.preferred(
        kind.given_name or kind.name, rank, partial(naming.event_name, prefix=prefix)
    )


def _union(catalog: Catalog, envelope: Envelope) -> Union:
    name = f"{naming.pascal(envelope.name) if len(catalog.envelopes) > 1 else ''}Event"
    where = "" if catalog.has_source else f" in the {envelope.name} envelope"
    return Union(
        preferred_name=naming.fixed(name),
        doc=Doc(f"Any event{where}."),
        origin=envelope.written.origin,
    )


def _mark_tag(struct: Struct, path: FieldPath) -> None:
    """A kind that the schema lets an event leave out is still written, unless a program objects."""
    if not (member := struct.member(path[0])) or member.is_lenient:
        return
    member.is_tag = True
    if member.is_suggested:
        return
    type = resolved(member.type)
    if isinstance(type, Struct) and len(path) > 1:
        _mark_tag(type, path[1:])
    elif (
        isinstance(type, Enum)
        and type.base == "string"
        and not (len(type.values) > 1 or type.is_open)
    ):
        member.type, member.constant = STRING, str(type.values[0].value)


def of_source(catalog: Catalog, lowering: Lowering) -> EventGroup:
    envelope = catalog.main_envelope
    root, path = envelope.written, envelope.kind or ()
    union = _union(catalog, envelope)
    objects = split(structure_of([root], _OBJECT))
    lowering.fill_union(objects, union, envelope.kind, catalog.splits)
    elsewhere = structure_of([root], ALL_TYPES - _OBJECT)
    others = lowering.options(elsewhere, split(elsewhere))
    if not objects and not others:
        lowering.unmatchable(elsewhere)
        union.variants = [Struct(preferred_name=unknown_event("")[0], origin=root.origin)]
    lowering.finish()

    by_tag: dict[str | None, list[Struct]] = {}
    for struct in union.variants:
        if path:
            _mark_tag(struct, path)
        if struct.open_tag:
            continue
        names = tags_of(struct, path) if path else None
        for name in names or [None]:
            by_tag.setdefault(name, []).append(struct)
    by_kind = {name: _of_kind(catalog, kind, by_tag) for name, kind in catalog.kinds.items()}
    if union.variants and (last := union.variants[-1]).preferred_name.rank == Rank.FIXED:
        shared = members.typed_fields(flatten([root]))
        own = {n: f for n, f in shared.items() if not f.is_conditional and not last.member(n)}
        last.members += lowering.members(own)
    return EventGroup(union, others, path, (), by_kind)


def _of_kind(catalog: Catalog, kind: Kind, by_tag: dict[str | None, list[Struct]]) -> list[Struct]:
    pins = (
        kind_tags(catalog.main_envelope.kind, catalog.splits, kind.name) if kind.is_tagged else {}
    )
    found = by_tag.get(next(iter(pins.values()), None), [])
    if kind.key:
        return [struct for struct in found if struct.member(kind.key)]
    return [s for s in found if all(name in (tags_of(s, p) or ()) for p, name in pins.items())]


def kind_aliases(catalog: Catalog, group: EventGroup) -> list[Declaration]:
    """Let each kind answer to its usual name too, where its class has that of a definition."""
    aliases: list[Declaration] = []
    for name, (struct, *more) in ((n, found) for n, found in group.by_kind.items() if found):
        if catalog.kinds[name].is_tagged and not more:
            preferred_name = naming.preferred(name, Rank.MINOR, naming.event_name)
            doc = Doc(f'The class of the kind "{name}".')
            aliases.append(
                Alias(preferred_name=preferred_name, doc=doc, origin=struct.origin, type=struct)
            )
    return aliases


class FolderEvents:
    """Puts each kind of a folder in each envelope."""

    def __init__(self, catalog: Catalog, names: TypeNames, lowering: Lowering) -> None:
        self._catalog, self._names = catalog, names
        self._lowering = lowering
        self._payloads: dict[Kind, Type] = {}

    def group(self, envelope: Envelope) -> EventGroup:
        catalog, prefix = self._catalog, _prefix_of(self._catalog, envelope)
        outer = members.typed_fields(flatten([envelope.written]))
        own = [*(envelope.kind or ())[:1], *envelope.body[:1]]
        base = Struct(
            preferred_name=envelope_name(catalog, envelope),
            doc=Doc(description_of([envelope.written])),
            origin=envelope.written.origin,
            members=self._lowering.members({n: f for n, f in outer.items() if n not in own}),
        )
        event = partial(self._event, envelope, base, outer)
        by_kind: dict[str, list[Struct]] = {}
        for name, kind in catalog.kinds.items():
            by_kind[name] = []
            for preferred_name, body in self._bodies(envelope, kind, kind_name(kind, prefix)):
                struct = Struct(
                    preferred_name=preferred_name,
                    doc=Doc(kind.description),
                    origin=kind.origin,
                )
                by_kind[name].append(event(struct, catalog.tags(envelope, name), kind, body))
        union = _union(catalog, envelope)
        union.variants, union.is_open = [s for each in by_kind.values() for s in each], True
        path = envelope.kind or ()
        for head in [*catalog.splits, ""]:
            preferred_name, doc = unknown_event(head, prefix)
            tag = catalog.splits[head] if head else path
            struct = Struct(
                preferred_name=preferred_name, doc=doc, origin=base.origin, open_tag=tag
            )
            union.variants.append(event(struct, {path: head, tag: None}, None, None))
        return EventGroup(union, [], path, tuple(envelope.shared.required), by_kind)

    def _bodies(
        self, envelope: Envelope, kind: Kind, name: Name
    ) -> Sequence[tuple[Name, Case | None]]:
        """In a flat format, a kind that is a union has a class for each of its variants."""
        if envelope.body:
            return [(name, None)]
        found = split(structure_of(self._catalog.event(envelope, kind.name), _OBJECT))
        if not found:
            self._lowering.unmatchable(structure_of(kind.nodes))
        if len(found) < 2:
            return [(name, found[0] if found else None)]
        labels = self._names.labels(found, tags.find_among(found))
        return [(name.child(label), each) for label, each in zip(labels, found, strict=True)]

    def _event(
        self,
        envelope: Envelope,
        base: Struct,
        outer: dict[str, Field],
        struct: Struct,
        pins: dict[FieldPath, str | None],
        kind: Kind | None,
        body: Case | None,
    ) -> Struct:
        """Fill an event in. It inherits from the envelope, unless the kind changes that."""
        fields = dict(outer)
        if body:
            fields |= _written_fields(body, [path[0] for path in pins])
        for path, value in pins.items():
            # The class of the payload, or of an object that the kind declares, has this tag.
            if kind and (path[:1] == envelope.body or _declares_nested_tag(kind, path, value)):
                fields[path[0]] = fields[path[0]]._replace(required=True)
            else:
                fields[path[0]] = _pinned(fields.get(path[0]), path, value, struct)
        if kind and kind.key:
            # Without a tag of its own, this class would take any faulty event that has its key.
            for name in (envelope.kind or ())[:1]:
                absent = {"type": "null", "description": f"Absent: `{kind.key}` tells this kind."}
                fields[name] = Field([SchemaNode(kind.origin.child(name), absent)], required=False)
            key = fields.get(kind.key, Field((), required=True))
            fields[kind.key] = key._replace(required=True)
        if kind and len(envelope.body) > 1:
            holder = fields[envelope.body[0]]
            payload = at_path(envelope.body[1:], self._payload_node(kind), required=False)
            fields[envelope.body[0]] = holder._replace(nodes=[payload, *holder.nodes])

        shared = [member.wire for member in base.members]
        if shared and all(fields[wire] == outer[wire] for wire in shared):
            struct.base = base
            fields = {wire: field for wire, field in fields.items() if wire not in shared}
        struct.members = self._lowering.members(fields)
        for member in struct.members:
            member.is_tag = any(member.wire == path[0] for path in pins)
            if kind and (member.wire,) == envelope.body and (type := self._payload(kind)):
                member.type, member.doc, member.given_name = type, Doc(), None
        if body:
            self._lowering.fill_rest(struct, body)
        self._lowering.finish()
        for path in pins:
            _mark_tag(struct, path)
        return struct

    def _payload_node(self, kind: Kind) -> SchemaNode:
        origin = kind.origin.child("holder")
        branches = [SchemaNode(origin, {"$ref": kind.nodes[0]}), SchemaNode(origin, {})]
        return SchemaNode(origin, {"anyOf": branches}) if self._catalog.conventions else branches[0]

    def _payload(self, kind: Kind) -> Type | None:
        """Return None where the kind says nothing, so that the envelope's word stands."""
        says_nothing = all(not node.asserting for node in flatten(kind.nodes))
        if says_nothing and not self._catalog.conventions:
            return None
        if kind not in self._payloads:
            type = self._own_class(kind) or self._lowering.lower(kind.nodes)
            is_customary = self._catalog.conventions and type != JSON
            self._payloads[kind] = Customary(tightened(type)) if is_customary else type
        return self._payloads[kind]

    def _own_class(self, kind: Kind) -> Type | None:
        """Give a payload that is one object a class that knows its kind, which emitters go by."""
        node = kind.nodes[0]
        at = structure_of([node])
        found = split(at)
        if len(found) != 1 or found[0].type != "object":
            return None
        type = tightened(self._lowering.lower([node]))
        self._lowering.finish()
        type = resolved(type)
        if type == MapOf(JSON) and type_source(node) is node:
            type = self._lowering.struct(found[0])
        if not isinstance(type, Struct):
            return None
        if type.origin != node.origin:
            type = Struct(
                preferred_name=payload_name(kind),
                doc=Doc(kind.description),
                origin=node.origin,
                base=type,
                rest=type.rest,
                is_closed=type.is_closed,
            )
        type.payload_of = kind.name
        return Loose(type) if found[0].is_implied else type


def _written_fields(event: Case, tag_names: Sequence[str]) -> dict[str, Field]:
    """Return the fields of a joined event, without what the join adds: pins and empty schemas."""
    ways = (node for node in event.shaping if WAY in node.schema)
    pins = {pin for node in ways for pin in node.fields.values() if pin.types}
    fields = {}
    for name, field in event.typed_fields.items():
        nodes = [node for node in field.nodes if node is not ANYTHING and node not in pins]
        if nodes or (field.required and name not in tag_names):
            fields[name] = field._replace(nodes=nodes)
    return fields


def _declares_nested_tag(kind: Kind, path: FieldPath, value: str | None) -> bool:
    node = kind.nodes[0]
    return (
        len(path) > 1 and unions.tags(node, path) == {value: value} and unions.requires(node, path)
    )


def _pinned(field: Field | None, path: FieldPath, value: str | None, event: Struct) -> Field:
    """Give a tag one value or, for None, any string."""
    declared = field.nodes if field else ()
    notes = {"description": doc_of(declared).text}
    tag = SchemaNode(
        event.origin.child(path[0]), {"type": "string"} if value is None else {"const": value}
    )
    if len(path) == 1:
        return Field([SchemaNode(tag.origin, tag.schema | notes)], required=True)
    return Field([at_path(path[1:], tag, required=True), *declared], required=True)
