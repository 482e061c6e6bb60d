"""Shapes: roughly what the schemas of a catalog say, once combinators are worked out.

They serve drift, wording, `lint` and `infer`, and never decide whether an event is valid.
These and the model are msgspec structs: defining as many dataclasses takes a tenth of start-up.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct, field

from runwire.documents.keywords import JsonSchema
from runwire.documents.nodes import SchemaNode
from runwire.documents.origins import Origin
from runwire.pointers import FieldPath


class Shape(Struct, frozen=True, eq=False, kw_only=True):
    """Any JSON value. Subclasses narrow it."""

    origin: Origin
    nodes: tuple[SchemaNode, ...] = ()
    """The schemas that it was compiled from."""
    description: str = ""
    name: str | None = None
    """The `x-name` that replaces the derived name in bindings."""
    examples: tuple[Any, ...] = ()
    implied: bool = False
    """The schema has no `type`, so values of other types pass."""
    constraints: JsonSchema = field(default_factory=dict)
    """The keywords that no shape can say, such as ranges and conditions. Subschemas are nodes."""
    hidden_structure: Origin | None = None
    """A keyword in `constraints` that declares members or items which the shape does not show."""


class Nothing(Shape, frozen=True, kw_only=True):
    """No value at all."""


class Scalar(Shape, frozen=True, kw_only=True):
    type: str
    values: tuple[Any, ...] | None = None
    extensible: bool = False

    @property
    def constant(self) -> str | None:
        """The one string that is allowed, if there is just one."""
        if self.type == "string" and self.values and len(self.values) == 1 and not self.extensible:
            return str(self.values[0])
        return None


class Array(Shape, frozen=True, kw_only=True):
    items: Shape


class Record(Shape, frozen=True, kw_only=True):
    fields: Mapping[str, Shape]
    required: tuple[str, ...] = ()
    rest: Shape | None = None
    """The shape of members that are not fields. Where it is None, they are drift."""

    @property
    def map_values(self) -> Shape | None:
        """`rest`, unless it forbids every other member."""
        return None if isinstance(self.rest, Nothing) else self.rest


class Variants(Shape, frozen=True, kw_only=True):
    """Objects told apart by a constant tag."""

    tag: str
    variants: Mapping[str, Shape]
    fallback: Record | None = None
    """The shape of an object with an unknown tag. Where it is None, that is an error."""
    of_kinds: bool = False
    """It is the union of events. Only that one has a use for the members below."""
    within: FieldPath = ()
    """The way to the object that holds the tag."""
    values: Mapping[str, Any] = field(default_factory=dict)
    """The tags that are not strings, by their names."""
    is_tag_optional: bool = False
    has_catch_all: bool = False

    @property
    def path(self) -> FieldPath:
        return (*self.within, self.tag)


class Either(Shape, frozen=True, kw_only=True):
    """Options told apart by their JSON type."""

    options: tuple[Shape, ...]


class Ref(Shape, frozen=True, kw_only=True):
    target: str


class Customary(Shape, frozen=True, kw_only=True):
    """Any value, which by custom has `shape`."""

    shape: Shape


def is_anything(shape: Shape | None) -> bool:
    return type(shape) is Shape


def resolve(shape: Shape, types: Mapping[str, Shape]) -> Shape:
    while isinstance(shape, Ref):
        shape = types[shape.target]
    return shape


def options(shape: Shape, types: Mapping[str, Shape]) -> dict[str, Shape]:
    """Split a shape by JSON type, keeping references. The key `any` stands for every type."""
    match resolve(shape, types):
        case Either(options=choices):
            return {name: s for choice in choices for name, s in options(choice, types).items()}
        case Scalar(type=name):
            return {name: shape}
        case Array():
            return {"array": shape}
        case Record() | Variants():
            return {"object": shape}
        case Nothing():
            return {}
    return {"any": shape}


def walk(shape: Shape) -> Iterator[Shape]:
    """Yield a shape and all those inside it, without following references."""
    yield shape
    children: list[Shape] = []
    match shape:
        case Array():
            children = [shape.items]
        case Record():
            children = [*shape.fields.values(), *([shape.rest] if shape.rest else [])]
        case Variants():
            children = [*shape.variants.values()]
        case Either():
            children = [*shape.options]
        case Customary():
            children = [shape.shape]
    for child in children:
        yield from walk(child)
