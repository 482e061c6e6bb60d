"""Lowers shapes to declarations, and notes what cannot be expressed, with its place."""

from collections.abc import Collection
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
    ListOf,
    MapOf,
    Member,
    Named,
    Nullable,
    Primitive,
    Struct,
    Tagged,
    Type,
)
from runwire.catalog import Catalog, Kind
from runwire.catalog.origins import Origin
from runwire.catalog.shapes import (
    Array,
    Convention,
    Nothing,
    Record,
    Ref,
    Scalar,
    Shape,
    Variants,
    is_anything,
    options,
)

_INT64_MAX = 2**63 - 1
_MAX_DEPTH = 40
"""Types further down a chain of references are put off, or the stack would run out."""


class Obstacle(NamedTuple):
    origin: Origin
    message: str
    rival: Origin | None = None
    """For a collision of names, the other place."""


class Lowering:
    def __init__(self, catalog: Catalog) -> None:
        self.obstacles: list[Obstacle] = []
        self._catalog = catalog
        self.declared: dict[str, Declaration] = {}
        self._claims: dict[str, Origin] = {}
        self._named: dict[object, str] = {}
        self.by_origin: dict[Origin, str] = {}
        self._depth = 0
        self._put_off: list[tuple[Shape, dict[str, Shape], str]] = []
        with_files = () if catalog.has_source else catalog.kinds.values()
        self._kinds = {kind.shape.origin: kind for kind in with_files}
        self._has_payloads = any(envelope.body for envelope in catalog.envelopes.values())

    def payload(self, kind: Kind) -> Type | None:
        """Give a kind whose payload is a shared type a class of its own, to tell it by."""
        shape = kind.shape
        if not isinstance(shape, Ref):
            return None
        if shape.origin not in self._named:
            base = self.lower(shape, "")
            if not isinstance(base, Named) or not isinstance(self.declared.get(base.name), Struct):
                return None
            name = self.claim(self._name_of(shape), shape.origin)
            self._named[shape.origin] = self.by_origin[shape.origin] = name
            self.add(Struct(name, shape.description, shape.origin, (), base.name, kind.name))
        own = Named(self._named[shape.origin])
        return Customary(own) if self._catalog.conventions else own

    def refuse(self, origin: Origin, what: str) -> Type:
        self.obstacles.append(Obstacle(origin, f"bindings cannot express {what}"))
        return JSON

    def claim(self, name: str, origin: Origin) -> str:
        if name in self._claims:
            message = f'this and {self._claims[name]} would both be {name}; give one an "x-name"'
            self.obstacles.append(Obstacle(origin, message, self._claims[name]))
            return self.claim(f"{name}_", origin)
        self._claims[name] = origin
        return name

    def add(self, declaration: Declaration) -> str:
        self.declared[declaration.name] = declaration
        return declaration.name

    def lower(self, shape: Shape, name: str) -> Type:
        """Lower a shape. `name` is for its declaration, should it need one."""
        if isinstance(shape, Convention):
            inner = self.lower(shape.shape, name)
            return inner if inner == JSON else Customary(inner)
        target = self._catalog.resolve(shape)
        choices = options(target, self._catalog.types)
        places = (self._catalog.resolve(each).unbindable for each in (target, *choices.values()))
        if unbindable := next(filter(None, places), None):
            keyword = pointers.split(unbindable.pointer or "/schema")[-1]
            hint = (
                '; its objects need "type": "object" and a required constant tag'
                if keyword.endswith("Of")
                else ""
            )
            return self.refuse(unbindable, f'this "{keyword}"{hint}')
        if not choices:
            return self.refuse(shape.origin, "a schema that nothing matches")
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
        words = pointers.split(pointer)[-1:]
        if not self._catalog.has_source:
            words.insert(
                0, file.removesuffix(".json").removeprefix("kinds/").rpartition("types/")[2]
            )
        return naming.type_name(shape.name or " ".join(words) or shape.origin.stem)

    def _declare(self, shape: Shape, choices: dict[str, Shape], name: str) -> Type:
        kind = self._kinds.get(shape.origin)
        key = shape.origin if kind else shape
        if key in self._named:
            return Named(self._named[key])
        name = self._named[key] = self.claim(name, shape.origin)
        self.by_origin.setdefault(shape.origin, name)
        if self._depth >= _MAX_DEPTH:
            self._put_off.append((shape, choices, name))
            return Named(name)
        self._depth += 1
        self._define(shape, choices, name)
        while self._depth == 1 and self._put_off:
            self._define(*self._put_off.pop())
        self._depth -= 1
        return Named(name)

    def _define(self, shape: Shape, choices: dict[str, Shape], name: str) -> None:
        kind = self._kinds.get(shape.origin)
        common = (name, shape.description, shape.origin)
        only = next(iter(choices.values())) if len(choices) == 1 else None
        if only is None:
            lowered = {t: self._option(s, name + naming.pascal(t)) for t, s in choices.items()}
            self.add(Choice(*common, lowered))
        elif isinstance(only, Variants):
            self.add(Tagged(*common, self._variants(only, name)))
        elif isinstance(only, Record) and (_needs_declaration(only) or (kind and _is_free(only))):
            payload_of = kind.name if kind and self._has_payloads else None
            self.add(Struct(*common, self.members(only, name), payload_of=payload_of))
        else:
            self.add(Alias(*common, self._inline(only, name)))

    def _option(self, shape: Shape, name: str) -> Type:
        if _needs_declaration(shape):
            return self._declare(shape, {"object": shape}, name)
        return self._inline(shape, name)

    def _inline(self, shape: Shape, name: str) -> Type:
        match shape:
            case Scalar():
                return primitive(shape)
            case Array():
                return ListOf(self.lower(shape.items, f"{name}Item"))
            case Record(rest=Shape() as values):
                return MapOf(self.lower(values, f"{name}Value"))
        referent = self.lower(shape, name)
        return referent.inner if isinstance(referent, Nullable) else referent

    def _variants(self, shape: Variants, name: str) -> tuple[str, ...]:
        names = []
        for tag, variant in shape.variants.items():
            label = naming.type_name(variant.name) if variant.name else name + naming.pascal(tag)
            lowered = self.lower(variant, label)
            if isinstance(lowered, Named) and self._has_constant(variant, shape.tag):
                names.append(lowered.name)
            else:
                self.refuse(variant.origin, "this variant; it must be a plain object")
        tag_member = Member(
            shape.tag, shape.tag, Primitive("string"), True, "Its tag.", shape.origin, is_tag=True
        )
        unknown = self.claim(f"Unknown{name}", shape.origin)
        description = f"A variant of {name} that the catalog does not list."
        return (*names, self.add(Struct(unknown, description, shape.origin, (tag_member,))))

    def _has_constant(self, variant: Shape, tag: str) -> bool:
        record = self._catalog.resolve(variant)
        member = record.fields.get(tag) if isinstance(record, Record) else None
        target = member and self._catalog.resolve(member)
        return isinstance(target, Scalar) and target.constant is not None

    def members(
        self, record: Record, owner: str, *, skip: Collection[str] = (), tags: Collection[str] = ()
    ) -> tuple[Member, ...]:
        if record.unbindable:
            self.refuse(record.unbindable, "this keyword")
        elif record.map_values and not _is_free(record):
            self.refuse(
                record.map_values.origin, "an object that has both fields and a map's values"
            )
        undeclared = Shape(origin=record.origin.child("required"))
        shapes = {
            **record.fields,
            **{n: undeclared for n in record.required if n not in record.fields},
        }
        return tuple(
            self._member(wire, shape, owner, wire in record.required, wire in tags)
            for wire, shape in shapes.items()
            if wire not in skip and not isinstance(shape, Nothing)
        )

    def _member(self, wire: str, shape: Shape, owner: str, required: bool, is_tag: bool) -> Member:
        target = self._catalog.resolve(shape)
        constant = target.constant if required and isinstance(target, Scalar) else None
        is_payload = shape.origin in self._kinds  # Its name and description are its class's.
        label = wire if is_payload else shape.name or wire
        type = Primitive("string") if constant else self.lower(shape, owner + naming.pascal(label))
        description = "" if is_payload else shape.description or target.description
        return Member(wire, label, type, required, description, shape.origin, constant, is_tag)


def _is_free(record: Record) -> bool:
    return is_anything(record.rest)


def _needs_declaration(shape: Shape) -> bool:
    if isinstance(shape, Record):
        return bool(shape.fields or shape.required) or not shape.map_values
    return isinstance(shape, Variants)


def primitive(shape: Scalar) -> Primitive:
    limits = shape.constraints
    if shape.type == "string":
        is_time = limits.get("format") == "date-time"
        return Primitive("timestamp") if is_time else Primitive("string", shape.values or ())
    is_unsigned = limits.get("minimum", -1) >= 0 and limits.get("maximum", 0) > _INT64_MAX
    return Primitive("unsigned" if shape.type == "integer" and is_unsigned else shape.type)
