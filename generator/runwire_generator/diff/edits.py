"""Walks two catalogs side by side, and finds the smallest places where they differ."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from runwire import pointers
from runwire.bindings import naming
from runwire.bindings.declarations import Plan
from runwire.bindings.scalars import primitive_name
from runwire.catalog import Catalog
from runwire.catalog.origins import Origin
from runwire.catalog.shapes import (
    Array,
    Convention,
    Either,
    Nothing,
    Record,
    Scalar,
    Shape,
    Variants,
    options,
)
from runwire.validation.faults import one_of
from runwire.wording import shorten
from runwire_generator.forms import open_form

_NOWHERE = Origin("")
ANYTHING = Shape(origin=_NOWHERE)
NOTHING = Nothing(origin=_NOWHERE)


class Step(NamedTuple):
    how: str
    """field, item, value (of a map), variant or option."""
    name: str = ""


class Side(NamedTuple):
    """One catalog's view of a place, with whatever other edits cover left out."""

    writes: Shape
    reads: Shape
    required: bool = True
    whole: Shape | None = None
    """The shape to make values from, where `writes` has been cut down."""


class Place(NamedTuple):
    envelope: str
    kind: str
    steps: tuple[Step, ...] = ()

    def into(self, how: str, name: str = "") -> "Place":
        return self._replace(steps=(*self.steps, Step(how, name)))

    @property
    def pointer(self) -> str:
        moves = (step for step in self.steps if step.how in ("field", "item", "value"))
        return pointers.join(step.name if step.how == "field" else "*" for step in moves)


class Edit(Struct, frozen=True):
    what: str
    origin: Origin
    message: str
    place: Place
    sides: tuple[Side, Side] | None = None
    """Old and new. None if the wire cannot be affected."""
    breaks_bindings: bool = False

    @property
    def id(self) -> str:
        file, pointer = self.origin
        stem = file.removesuffix(".json").removeprefix("kinds/").removeprefix("../")
        return f"{self.what}:{stem}{pointer.replace('/properties/', '/')}"


class Walker:
    def __init__(self, old: Catalog, new: Catalog, old_plan: Plan, new_plan: Plan) -> None:
        self.renamed: set[str] = set()
        self._old, self._new = old, new
        self._names = old_plan.by_origin, new_plan.by_origin
        self._visited: set[tuple[Shape, Shape]] = set()

    def edits(self) -> Iterator[Edit]:
        old, new = self._old, self._new
        for name in {**old.envelopes, **new.envelopes}:
            if name not in old.envelopes or name not in new.envelopes:
                yield self._envelope(name)
                continue
            for kind in {**old.kinds, **new.kinds}:
                self._visited.clear()
                yield from self._kind(Place(name, kind))

    def _envelope(self, name: str) -> Edit:
        is_new = name in self._new.envelopes
        owner = self._new if is_new else self._old
        place = Place(name, next(iter(owner.kinds), ""))
        event = owner.event(owner.envelopes[name], place.kind)
        sides = (Side(NOTHING, NOTHING), Side(event, event))
        what = "added" if is_new else "removed"
        origin = Origin(f"envelopes/{name}")
        message = f"the {name} envelope is {what}"
        return Edit(
            f"envelope-{what}", origin, message, place, sides if is_new else sides[::-1], not is_new
        )

    def _kind(self, place: Place) -> Iterator[Edit]:
        before, after = self._old.kinds.get(place.kind), self._new.kinds.get(place.kind)
        origin = Origin(place.kind)
        if before and after:
            was, now = (naming.event_name(k.shape.name or k.name) for k in (before, after))
            yield from self._renamed(was, now, origin, place)
            old, new = (
                c.event(c.envelopes[place.envelope], place.kind) for c in (self._old, self._new)
            )
            yield from self._records(old, new, place)
            return
        owner = self._new if after else self._old
        envelope = owner.envelopes[place.envelope]
        other = self._old if after else self._new
        is_open = other.envelopes[place.envelope].takes_unknown_kinds
        event, unknown = owner.event(envelope, place.kind), envelope.unknown[""]
        sides = (Side(NOTHING, unknown if is_open else NOTHING), Side(event, event))
        what = "added" if after else "removed"
        yield Edit(
            f"kind-{what}",
            origin,
            f"the kind {place.kind} is {what}",
            place,
            sides if after else sides[::-1],
            not after,
        )

    def _renamed(
        self, before: str | None, after: str | None, origin: Origin, place: Place
    ) -> Iterator[Edit]:
        if before and before != after:
            self.renamed.add(before)
            message = f"{before} is renamed to {after}" if after else f"the name {before} is gone"
            yield Edit("renamed", origin, message, place, breaks_bindings=True)

    def _compare(self, declared_old: Shape, declared_new: Shape, place: Place) -> Iterator[Edit]:
        old, new = self._old.resolve(declared_old), self._new.resolve(declared_new)
        if (old, new) in self._visited:
            return
        self._visited.add((old, new))
        was, now = options(old, self._old.types), options(new, self._new.types)
        if was.keys() == now.keys():
            # A payload has its kind's class, even where its shape is a shared type.
            before, after = (
                names.get(declared.origin) or names.get(shape.origin)
                for names, declared, shape in zip(
                    self._names, (declared_old, declared_new), (old, new), strict=True
                )
            )
            yield from self._renamed(before, after, old.origin, place)

        if isinstance(old, Convention) and isinstance(new, Convention):
            yield from self._compare(old.shape, new.shape, place)
        elif isinstance(old, Either) or isinstance(new, Either) or was.keys() != now.keys():
            # Where only the reference changed, the type that it led to is not to blame.
            origin = new.origin if old.origin == new.origin else declared_new.origin
            yield from self._options(was, now, origin, place)
        elif isinstance(old, Record) and isinstance(new, Record):
            yield from self._records(old, new, place)
        elif isinstance(old, Variants) and isinstance(new, Variants) and old.tag == new.tag:
            yield from self._variants(old, new, place)
        elif isinstance(old, Array) and isinstance(new, Array):
            yield from self._limits(
                old, new, replace(old, items=ANYTHING), replace(new, items=ANYTHING), place
            )
            yield from self._compare(old.items, new.items, place.into("item"))
        elif isinstance(old, Scalar) and isinstance(new, Scalar):
            yield from self._scalars(old, new, place)
        elif type(old) is type(new) and not isinstance(old, Variants):
            yield from self._limits(old, new, old, new, place)
        else:
            sides = (Side(old, old), Side(new, new))
            yield Edit("retyped", new.origin, "the structure changes", place, sides, True)

    def _options(
        self, was: dict[str, Shape], now: dict[str, Shape], origin: Origin, place: Place
    ) -> Iterator[Edit]:
        def side(own: dict[str, Shape], other: dict[str, Shape]) -> Side:
            only = tuple(shape for name, shape in own.items() if name not in other)
            return Side(_either(only), _either(tuple(own.values())))

        if was.keys() != now.keys():
            before, after = (" or ".join(names) or "nothing" for names in (was, now))
            message = f"the type changes from {before} to {after}"
            yield Edit("retyped", origin, message, place, (side(was, now), side(now, was)), True)
        for name in was:
            if name in now:
                yield from self._compare(was[name], now[name], place.into("option", name))

    def _records(self, old: Record, new: Record, place: Place) -> Iterator[Edit]:
        def outline(record: Record, other: Record) -> Record:
            # The values of a map are compared below, and fields one by one.
            rest = ANYTHING if record.map_values and other.map_values else record.rest
            fields = dict.fromkeys(sorted({*old.fields, *new.fields}), ANYTHING)
            return replace(record, fields=fields, required=(), rest=rest)

        yield from self._limits(old, new, outline(old, new), outline(new, old), place)
        if old.map_values and new.map_values:
            yield from self._compare(old.map_values, new.map_values, place.into("value"))
        for name in dict.fromkeys((*old.fields, *old.required, *new.fields, *new.required)):
            yield from self._field(old, new, name, place.into("field", name))

    def _field(self, old: Record, new: Record, name: str, place: Place) -> Iterator[Edit]:
        def side(record: Record, cut_down: bool) -> Side:
            is_required, shape = name in record.required, record.fields.get(name)
            if shape:
                local = ANYTHING if cut_down else shape
                return Side(local, local, is_required, shape)
            rest = record.rest or ANYTHING
            return Side(rest if record.rest or is_required else NOTHING, rest, is_required)

        before, after = old.fields.get(name), new.fields.get(name)
        known = after or before
        origin = known.origin if known else new.origin.child("properties", name)
        is_required = name in new.required
        if bool(before) != bool(after):
            adjective = "required" if name in (new if after else old).required else "optional"
            what = "added" if after else "removed"
            sides = (side(old, False), side(new, False))
            yield Edit(
                f"field-{what}",
                origin,
                f'the {adjective} field "{name}" is {what}',
                place,
                sides,
                not after,
            )
            return
        if is_required != (name in old.required):
            what = "required" if is_required else "optional"
            sides = (side(old, True), side(new, True))
            yield Edit(
                f"field-{what}", origin, f'the field "{name}" becomes {what}', place, sides, True
            )
        if before and after:
            if before.origin.pointer:  # At the root of a file, `x-name` names a class.
                labels = [naming.python_field(shape.name or name) for shape in (before, after)]
                yield from self._renamed(labels[0], labels[1], origin, place)
            yield from self._compare(before, after, place)

    def _variants(self, old: Variants, new: Variants, place: Place) -> Iterator[Edit]:
        def side(union: Variants, tag: str) -> Side:
            variant = union.variants.get(tag)
            return Side(variant or NOTHING, variant or union.fallback or NOTHING)

        if bool(old.fallback) != bool(new.fallback):
            yield Edit(
                "union-changed",
                new.origin,
                f"the union becomes {'open' if new.fallback else 'closed'}",
                place,
            )
        for tag in {**old.variants, **new.variants}:
            inside = place.into("variant", tag)
            if tag in old.variants and tag in new.variants:
                yield from self._compare(old.variants[tag], new.variants[tag], inside)
                continue
            what = "added" if tag in new.variants else "removed"
            sides = (side(old, tag), side(new, tag))
            message = f'the variant "{tag}" is {what}'
            yield Edit(
                f"variant-{what}", new.origin.child(tag), message, inside, sides, what == "removed"
            )

    def _scalars(self, old: Scalar, new: Scalar, place: Place) -> Iterator[Edit]:
        was, now = old.values or (), new.values or ()
        phrases = []
        if _openness(old) != _openness(new):
            phrases.append(f"changes from {_openness(old)} to {_openness(new)}")
        if added := [value for value in now if was and value not in was]:
            phrases.append(f"gains {one_of(added, 'and')}")
        if removed := [value for value in was if now and value not in now]:
            phrases.append(f"loses {one_of(removed, 'and')}")
        if phrases:
            bare = [replace(shape, constraints={}) for shape in (old, new)]
            sides = (Side(bare[0], bare[0], whole=old), Side(bare[1], bare[1], whole=new))
            message = f"the value {'; '.join(phrases)}"
            # A closed list is an exact type, and Go and Rust have a name for each value.
            breaks = old.constant != new.constant or bool(removed or (was and not now))
            breaks |= _openness(old) != _openness(new) and bool(now) and not new.extensible
            yield Edit("values-changed", new.origin, message, place, sides, breaks)
        bare = [replace(shape, values=None) for shape in (old, new)]
        for edit in self._limits(old, new, bare[0], bare[1], place):
            types = {primitive_name(shape.type, shape.constraints) for shape in (old, new)}
            yield replace(edit, breaks_bindings=len(types) > 1)

    def _limits(
        self, old: Shape, new: Shape, old_bare: Shape, new_bare: Shape, place: Place
    ) -> Iterator[Edit]:
        """Compare what two shapes demand of a value itself, rather than of its parts."""
        was, now = open_form(self._old, old_bare), open_form(self._new, new_bare)
        phrases = [
            f"{keyword} changes from {_shown(was, keyword)} to {_shown(now, keyword)}"
            for keyword in {**was, **now}
            if _shown(was, keyword, None) != _shown(now, keyword, None)
        ]
        if phrases:
            sides = (Side(old_bare, old_bare, whole=old), Side(new_bare, new_bare, whole=new))
            yield Edit("limits-changed", new.origin, "; ".join(phrases), place, sides)


def _either(choices: tuple[Shape, ...]) -> Shape:
    return Either(origin=_NOWHERE, options=choices) if choices else NOTHING


def _openness(shape: Scalar) -> str:
    if shape.values is None:
        return f"any {shape.type}"
    return "an open list" if shape.extensible else "a closed list"


def _shown(schema: dict[str, object], keyword: str, width: int | None = 40) -> str:
    text = json.dumps(schema[keyword], sort_keys=True) if keyword in schema else "unset"
    return shorten(text, width) if width else text
