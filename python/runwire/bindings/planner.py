"""Plans the bindings of a catalog: its types, and a class for each kind in each envelope."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from msgspec import structs

from runwire.bindings import naming
from runwire.bindings.declarations import (
    Declaration,
    EventGroup,
    Member,
    Plan,
    Struct,
    Tagged,
)
from runwire.bindings.lowering import Lowering, Obstacle
from runwire.catalog import Catalog, Envelope, Kind
from runwire.catalog.origins import Origin
from runwire.catalog.shapes import Record, Ref, Variants


def plan_bindings(catalog: Catalog, language: str) -> Plan:
    """Plan the bindings of a catalog in a language, or raise `CatalogError`."""
    plan, obstacles = survey(catalog, [language])
    if obstacles:
        catalog.fail(obstacles[0].origin, obstacles[0].message)
    return plan


def survey(
    catalog: Catalog,
    languages: Collection[str] = tuple(naming.FIELD_NAMERS),
    *,
    requires_tags: bool = True,
) -> tuple[Plan, list[Obstacle]]:
    """Plan as much as can be planned, and list what is in the way.

    Generated decoders tell a kind by its tag alone, so they require one that has a default.
    """
    lowering = Lowering(catalog)
    for target, shape in () if catalog.has_source else catalog.types.items():
        if shape.origin.is_shared_type:
            lowering.lower(Ref(origin=shape.origin, target=target), "")
    envelopes = catalog.envelopes.values()
    groups = tuple(_Events(catalog, e, lowering, requires_tags).group() for e in envelopes)
    of_events = {d.name: d for group in groups for d in (*group.structs, group.union)}
    types = tuple(lowering.declared.values())
    by_name = lowering.declared | of_events
    plan = Plan(catalog.name, catalog.description, types, groups, by_name, lowering.by_origin)

    first_at: dict[Origin, Obstacle] = {}
    for obstacle in (*lowering.obstacles, *_field_collisions(plan, languages)):
        first_at.setdefault(obstacle.origin, obstacle)
    return plan, list(first_at.values())


def _field_collisions(plan: Plan, languages: Collection[str]) -> Iterable[Obstacle]:
    for namer in filter(None, (naming.FIELD_NAMERS[language] for language in languages)):
        for struct in plan.by_name.values():
            taken: dict[str, Member] = {}
            for member in plan.members(struct) if isinstance(struct, Struct) else ():
                name = namer(member.label)
                if (other := taken.setdefault(name, member)) is not member:
                    message = f'the fields "{other.wire}" and "{member.wire}" would both be {name}'
                    yield Obstacle(member.origin, f'{message}; give one an "x-name"', other.origin)


class _Events:
    def __init__(
        self, catalog: Catalog, envelope: Envelope, lowering: Lowering, requires_tags: bool
    ) -> None:
        self._catalog, self._envelope, self._lowering = catalog, envelope, lowering
        self._requires_tags = requires_tags
        self._prefix = "" if envelope is catalog.main_envelope else naming.pascal(envelope.name)
        outer = envelope.record
        name = lowering.claim(f"{self._prefix}Envelope", outer.origin)
        own = [*(envelope.kind or ())[:1], *envelope.body[:1]]
        members = lowering.members(outer, name, skip=own)
        self._base = Struct(name, outer.description, outer.origin, members)

    def group(self) -> EventGroup:
        catalog, envelope, origin = self._catalog, self._envelope, self._base.origin
        known = map(self._known, catalog.kinds.values())
        unknown = map(self._unknown, [*catalog.splits, ""]) if envelope.kind else ()
        events = [*known, *unknown]
        self._refuse_other_dispatch()
        prefix = naming.pascal(envelope.name) if len(catalog.envelopes) > 1 else ""
        name = self._lowering.claim(f"{prefix}Event", origin)
        description = f"Any event in the {envelope.name} envelope."
        union = Tagged(name, description, origin, tuple(event.name for event in events))
        classes = (self._base, *events) if self._base.members else tuple(events)
        kind_field = envelope.kind[0] if envelope.kind else ""
        return EventGroup(union, kind_field, envelope.record.required, classes)

    def _refuse_other_dispatch(self) -> None:
        envelope, origin = self._envelope, self._envelope.schema.origin
        if "object" not in envelope.schema.types:
            self._lowering.refuse(origin, "events that are not objects")
        elif not envelope.kind and len(self._catalog.kinds) > 1:
            self._lowering.refuse(origin, "kinds that no tag tells apart")
        elif envelope.kind and envelope.kind[1:]:
            self._lowering.refuse(origin, "a kind below the top level of an event")
        elif isinstance(envelope.events, Variants) and envelope.events.values:
            self._lowering.refuse(origin, "a kind that is not a string")
        elif not envelope.takes_unknown_kinds:
            for branch in envelope.untagged:
                if branch.types - {"null"}:
                    self._lowering.refuse(branch.origin, "a branch without the tag of the others")

    def _known(self, kind: Kind) -> Struct:
        shape, body = kind.shape, self._envelope.body
        field = body[0] if len(body) == 1 else None
        payload = self._lowering.payload(kind) if field else None
        name = naming.event_name(shape.name or kind.name, self._prefix)
        record = self._catalog.event(self._envelope, kind.name)
        struct = self._event(Declaration(name, shape.description, shape.origin), kind.name, record)
        members = [
            replace(m, type=payload) if payload and m.wire == field else m for m in struct.members
        ]
        return replace(struct, members=tuple(members), event_of=kind.name)

    def _unknown(self, head: str) -> Struct:
        """Declare the class for unknown parts of a split kind or, without one, unknown kinds."""
        record = self._envelope.unknown[head]
        name = f"{self._prefix}Unknown{naming.pascal(head)}Event"
        what = f'A "{head}" event' if head else "An event"
        description = f"{what} of a kind that the catalog does not list."
        return self._event(Declaration(name, description, self._base.origin), head, record)

    def _event(self, about: Declaration, kind: str, record: Record) -> Struct:
        """Inherit from the envelope, unless the kind changes what the envelope says."""
        name = self._lowering.claim(about.name, about.origin)
        outer, shared = self._envelope.record, [member.wire for member in self._base.members]
        inherits = bool(shared) and all(
            record.fields.get(wire) is outer.fields.get(wire)
            and (wire in record.required) == (wire in outer.required)
            for wire in shared
        )
        split = self._catalog.splits.get(kind.partition("/")[0])
        path = self._envelope.kind or ()
        tags = [*(() if path[1:] else path), *([split] if split else [])]
        if self._requires_tags:
            record = structs.replace(
                record, required=tuple(dict.fromkeys([*record.required, *tags]))
            )
        members = self._lowering.members(record, name, skip=shared if inherits else (), tags=tags)
        base = self._base.name if inherits else None
        return Struct(name, about.description, about.origin, members, base)
