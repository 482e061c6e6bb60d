"""Lowers a catalog to declarations. What cannot be expressed stops here, with its place."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from runwire import pointers
from runwire.bindings import naming
from runwire.bindings.declarations import (
    JSON,
    NULL,
    Alias,
    Choice,
    Customary,
    Declaration,
    EventGroup,
    ListOf,
    MapOf,
    Member,
    Named,
    Nullable,
    Plan,
    Primitive,
    Struct,
    Tagged,
    Type,
)
from runwire.catalog import Catalog, Envelope, Kind
from runwire.catalog.shapes import (
    Array,
    Convention,
    Nothing,
    Origin,
    Record,
    Ref,
    Scalar,
    Shape,
    Variants,
    is_anything,
    options,
)

_INT64_MAX = 2**63 - 1


class Obstacle(NamedTuple):
    origin: Origin
    message: str
    rival: Origin | None = None
    """For a collision of names, the other place."""


def plan_bindings(catalog: Catalog, language: str) -> Plan:
    """Plan the bindings of a catalog in a language, or raise `CatalogError`."""
    plan, obstacles = survey(catalog, [language])
    if obstacles:
        catalog.fail(obstacles[0].origin, obstacles[0].message)
    return plan


def survey(
    catalog: Catalog, languages: Collection[str] = tuple(naming.FIELD_NAMERS)
) -> tuple[Plan, list[Obstacle]]:
    """Plan as much as can be planned, and list what is in the way."""
    planner = _Planner(catalog)
    plan = planner.plan()
    obstacles = [*planner.obstacles, *_field_collisions(plan, languages)]
    return plan, list({obstacle.origin: obstacle for obstacle in reversed(obstacles)}.values())[
        ::-1
    ]


def _field_collisions(plan: Plan, languages: Collection[str]) -> Iterable[Obstacle]:
    for namer in filter(None, (naming.FIELD_NAMERS[language] for language in languages)):
        for struct in plan.by_name.values():
            taken: dict[str, Member] = {}
            for member in plan.members(struct) if isinstance(struct, Struct) else ():
                name = namer(member.label)
                if (other := taken.setdefault(name, member)) is not member:
                    message = f'the fields "{other.wire}" and "{member.wire}" would both be {name}'
                    yield Obstacle(member.origin, f'{message}; give one an "x-name"', other.origin)


class _Planner:
    def __init__(self, catalog: Catalog) -> None:
        self.obstacles: list[Obstacle] = []
        self._catalog = catalog
        self._declared: dict[str, Declaration] = {}
        self._claims: dict[str, Origin] = {}
        self._named: dict[object, str] = {}
        self._by_origin: dict[Origin, str] = {}
        self._kinds = {kind.shape.origin: kind for kind in catalog.kinds.values()}
        self._has_payloads = any(e.payload_field for e in catalog.envelopes.values())

    def plan(self) -> Plan:
        catalog = self._catalog
        for target, shape in catalog.types.items():
            if shape.origin.file.startswith("types/") and not shape.origin.pointer:
                self._type(Ref(origin=shape.origin, target=target), "")
        groups = tuple(map(self._group, catalog.envelopes.values()))
        of_events = {d.name for group in groups for d in (group.union, *group.structs)}
        types = tuple(d for d in self._declared.values() if d.name not in of_events)
        return Plan(
            catalog.name, catalog.description, types, groups, self._declared, self._by_origin
        )

    def _refuse(self, origin: Origin, what: str) -> Type:
        self.obstacles.append(Obstacle(origin, f"bindings cannot express {what}"))
        return JSON

    def _claim(self, name: str, origin: Origin) -> str:
        if name in self._claims:
            message = f'this and {self._claims[name]} would both be {name}; give one an "x-name"'
            self.obstacles.append(Obstacle(origin, message, self._claims[name]))
            return self._claim(f"{name}_", origin)
        self._claims[name] = origin
        return name

    def _add(self, declaration: Declaration) -> str:
        self._declared[declaration.name] = declaration
        return declaration.name

    def _type(self, shape: Shape, name: str) -> Type:
        """Lower a shape. `name` is for its declaration, should it need one."""
        if isinstance(shape, Convention):
            inner = self._type(shape.shape, name)
            return inner if inner == JSON else Customary(inner)
        target = self._catalog.resolve(shape)
        choices = options(target, self._catalog.types)
        if target.unbindable:
            keyword = pointers.split(target.unbindable.pointer)[-1]
            hint = (
                '; its objects need "type": "object" and a required constant tag'
                if keyword.endswith("Of")
                else ""
            )
            return self._refuse(target.unbindable, f'this "{keyword}"{hint}')
        if not choices:
            return self._refuse(shape.origin, "a schema that nothing matches")
        if "any" in choices:
            return JSON
        has_null = choices.pop("null", None) is not None
        if not choices:
            return NULL
        if isinstance(shape, Ref) or target.origin in self._kinds:
            inner = self._declare(target, choices, self._name_of(target))
        elif len(choices) > 1 or _needs_declaration(*choices.values()):
            inner = self._declare(target, choices, name)
        else:
            inner = self._inline(next(iter(choices.values())), name)
        return Nullable(inner) if has_null else inner

    def _name_of(self, shape: Shape) -> str:
        """Name a shape that is a file, or that a `$ref` points at."""
        if kind := self._kinds.get(shape.origin):
            label = shape.name or kind.name
            return naming.payload_name(label) if self._has_payloads else naming.type_name(label)
        file, pointer = shape.origin
        stem = file.removesuffix(".json").removeprefix("kinds/").rpartition("types/")[2]
        return naming.type_name(shape.name or " ".join([stem, *pointers.split(pointer)[-1:]]))

    def _declare(self, shape: Shape, choices: dict[str, Shape], name: str) -> Type:
        kind = self._kinds.get(shape.origin)
        key = shape.origin if kind else shape
        if key in self._named:
            return Named(self._named[key])
        name = self._named[key] = self._claim(name, shape.origin)
        self._by_origin.setdefault(shape.origin, name)
        common = (name, shape.description, shape.origin)
        only = next(iter(choices.values())) if len(choices) == 1 else None
        if only is None:
            lowered = {t: self._option(s, name + naming.pascal(t)) for t, s in choices.items()}
            self._add(Choice(*common, lowered))
        elif isinstance(only, Variants):
            self._add(Tagged(*common, self._variants(only, name)))
        elif isinstance(only, Record) and (_needs_declaration(only) or (kind and _is_free(only))):
            payload_of = kind.name if kind and self._has_payloads else None
            self._add(Struct(*common, self._members(only, name), payload_of=payload_of))
        else:
            self._add(Alias(*common, self._inline(only, name)))
        return Named(name)

    def _option(self, shape: Shape, name: str) -> Type:
        if _needs_declaration(shape):
            return self._declare(shape, {"object": shape}, name)
        return self._inline(shape, name)

    def _inline(self, shape: Shape, name: str) -> Type:
        if shape.unbindable:
            return self._refuse(shape.unbindable, "this keyword")
        match shape:
            case Scalar():
                return primitive(shape)
            case Array():
                return ListOf(self._type(shape.items, f"{name}Item"))
            case Record(rest=Shape() as values):
                return MapOf(self._type(values, f"{name}Value"))
        referent = self._type(shape, name)
        return referent.inner if isinstance(referent, Nullable) else referent

    def _variants(self, shape: Variants, name: str) -> tuple[str, ...]:
        names = []
        for tag, variant in shape.variants.items():
            label = naming.type_name(variant.name) if variant.name else name + naming.pascal(tag)
            lowered = self._type(variant, label)
            if isinstance(lowered, Named) and isinstance(self._catalog.resolve(variant), Record):
                names.append(lowered.name)
            else:
                self._refuse(variant.origin, "this variant; it must be a plain object")
        tag_member = Member(
            shape.tag, shape.tag, Primitive("string"), True, "Its tag.", shape.origin, is_tag=True
        )
        unknown = self._claim(f"Unknown{name}", shape.origin)
        description = f"A variant of {name} that the catalog does not list."
        return (*names, self._add(Struct(unknown, description, shape.origin, (tag_member,))))

    def _members(
        self, record: Record, owner: str, *, skip: Collection[str] = (), tags: Collection[str] = ()
    ) -> tuple[Member, ...]:
        if record.unbindable:
            self._refuse(record.unbindable, "this keyword")
        elif record.rest and not _is_free(record) and not isinstance(record.rest, Nothing):
            self._refuse(record.rest.origin, "an object that has both fields and a map's values")
        undeclared = Shape(origin=record.origin.child("required"))
        members = []
        for wire in dict.fromkeys((*record.fields, *record.required)):
            shape = record.fields.get(wire, undeclared)
            if wire in skip or isinstance(shape, Nothing):
                continue
            target = self._catalog.resolve(shape)
            required = wire in record.required
            constant = target.constant if required and isinstance(target, Scalar) else None
            label = wire if shape.origin in self._kinds else shape.name or wire
            lowered = (
                Primitive("string") if constant else self._type(shape, owner + naming.pascal(label))
            )
            description = shape.description or target.description
            members.append(
                Member(
                    wire,
                    label,
                    lowered,
                    required,
                    description,
                    shape.origin,
                    constant,
                    wire in tags,
                )
            )
        return tuple(members)

    def _group(self, envelope: Envelope) -> EventGroup:
        catalog, outer = self._catalog, envelope.record
        prefix = "" if envelope is catalog.main_envelope else naming.pascal(envelope.name)
        own = {envelope.kind_field, envelope.payload_field or envelope.kind_field}
        base_name = self._claim(f"{prefix}Envelope", outer.origin)
        shared = self._members(outer, base_name, skip=own)
        structs = [Struct(base_name, outer.description, outer.origin, shared)] if shared else []

        def event(name: str, description: str, origin: Origin, kind: str, record: Record) -> Struct:
            name = self._claim(name, origin)
            inherits = bool(shared) and all(
                record.fields.get(m.wire) is outer.fields.get(m.wire)
                and (m.wire in record.required) == m.required
                for m in shared
            )
            tags = [envelope.kind_field]
            head = kind.partition("/")[0]
            tags += [catalog.splits[head]] if head in catalog.splits else []
            skip = [m.wire for m in shared] if inherits else []
            members = self._members(record, name, skip=skip, tags=tags)
            return Struct(name, description, origin, members, base_name if inherits else None)

        events = []
        for kind in catalog.kinds.values():
            record = catalog.event(envelope, kind.name)
            name = naming.event_name(kind.shape.name or kind.name, prefix)
            if envelope.payload_field:
                self._declare_shared_payload(kind)
            struct = event(name, kind.shape.description, kind.shape.origin, kind.name, record)
            events.append(self._with_payload(replace(struct, event_of=kind.name), envelope, kind))
        union = catalog.events(envelope)
        for head, split in [
            *((head, union.variants[head]) for head in catalog.splits),
            ("", union),
        ]:
            assert isinstance(split, Variants) and split.fallback
            name = f"{prefix}Unknown{naming.pascal(head)}Event"
            what = f'A "{head}" event' if head else "An event"
            description = f"{what} of a kind that the catalog does not list."
            events.append(event(name, description, outer.origin, head, split.fallback))

        name = (
            f"{naming.pascal(envelope.name)}Event"
            if catalog.envelopes.keys() - {envelope.name}
            else "Event"
        )
        description = f"Any event in the {envelope.name} envelope."
        tagged = Tagged(
            self._claim(name, outer.origin),
            description,
            outer.origin,
            tuple(e.name for e in events),
        )
        for declaration in (*structs, *events, tagged):
            self._add(declaration)
        return EventGroup(tagged, envelope.kind_field, outer.required, (*structs, *events))

    def _declare_shared_payload(self, kind: Kind) -> None:
        """Give a kind whose payload is a shared type a class of its own, to tell it by."""
        shape = kind.shape
        if isinstance(shape, Ref) and shape.origin not in self._named:
            base = self._type(shape, "")
            if isinstance(base, Named) and isinstance(self._declared.get(base.name), Struct):
                name = self._named[shape.origin] = self._claim(self._name_of(shape), shape.origin)
                self._by_origin[shape.origin] = name
                self._add(Struct(name, shape.description, shape.origin, (), base.name, kind.name))

    def _with_payload(self, event: Struct, envelope: Envelope, kind: Kind) -> Struct:
        """Describe the payload member as the envelope does, and give it the kind's own class."""

        def adjusted(member: Member) -> Member:
            if member.wire != envelope.payload_field:
                return member
            if isinstance(kind.shape, Ref) and kind.shape.origin in self._named:
                own = Named(self._named[kind.shape.origin])
                member = replace(member, type=Customary(own) if self._catalog.conventions else own)
            return replace(member, description="")

        return replace(event, members=tuple(map(adjusted, event.members)))


def _is_free(record: Record) -> bool:
    return is_anything(record.rest)


def _needs_declaration(shape: Shape) -> bool:
    if isinstance(shape, Record):
        is_map = shape.rest is not None and not isinstance(shape.rest, Nothing)
        return bool(shape.fields or shape.required) or not is_map
    return isinstance(shape, Variants)


def primitive(shape: Scalar) -> Primitive:
    limits = shape.constraints
    if shape.type == "string":
        is_time = limits.get("format") == "date-time"
        return Primitive("timestamp") if is_time else Primitive("string", shape.values or ())
    is_unsigned = limits.get("minimum", -1) >= 0 and limits.get("maximum", 0) > _INT64_MAX
    return Primitive("unsigned" if shape.type == "integer" and is_unsigned else shape.type)
