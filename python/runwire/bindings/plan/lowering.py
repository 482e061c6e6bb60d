"""Turns schemas into declarations.

A declaration is made empty and filled in later, from a queue. So a type can refer to itself, and a
long chain of references needs no stack.
"""

from collections import deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import TypeVar

from runwire.bindings.plan import scalars, variants
from runwire.bindings.plan.declarations import (
    JSON,
    NULL,
    STRING,
    Alias,
    Choice,
    Customary,
    Declaration,
    Doc,
    Enum,
    ListOf,
    Loose,
    MapOf,
    Member,
    Nullable,
    Option,
    Remark,
    Struct,
    Tuple,
    Type,
    Union,
    tightened,
)
from runwire.bindings.plan.naming import Name, Rank
from runwire.bindings.plan.nesting import Nesting
from runwire.bindings.plan.scalars import doc_of
from runwire.bindings.plan.type_names import TypeNames
from runwire.documents.nodes import SchemaNode, allowed_types, flatten
from runwire.documents.origins import Origin
from runwire.model import members, tags
from runwire.model.cases import Case, Others
from runwire.model.members import Field
from runwire.model.splitting import split
from runwire.model.structural import Structure, structure_of, type_source
from runwire.pointers import FieldPath

D = TypeVar("D", bound=Declaration)
Cases = Sequence[Case]

_SPARE_MERGES = 1000
"""Merging recursive types can have exponentially many results, so they are limited."""
_DEEPEST_INLINE = 12
_UNTYPED_KEYWORDS = ("not", "then", "else", "contains", "const", "enum")


class Lowering:
    """Gives the cases of a schema a type, and declares each type once."""

    def __init__(self, nesting: Nesting, names: TypeNames) -> None:
        self.remarks: dict[Remark, None] = {}
        self._nesting, self._names = nesting, names
        self._merges_left = _SPARE_MERGES + len(nesting.nodes)
        self._types: dict[Structure, Type] = {}
        self._declared: dict[Hashable, Declaration] = {}
        self._unfilled: deque[Callable[[], None]] = deque()
        self._open: list[Hashable] = []

    def finish(self) -> None:
        while self._unfilled:
            self._unfilled.popleft()()

    def lower(self, given: Sequence[SchemaNode]) -> Type:
        """Return the type of a value that fits all of these nodes."""
        if not given:
            return JSON
        at = structure_of(list(map(self._nesting.original, given)))
        if at not in self._types:
            self._types[at] = self._lower(at)
        return self._types[at]

    def _lower(self, at: Structure) -> Type:
        self._merges_left -= len(at.nodes) > 1
        if len(at.nodes) > 1 and self._merges_left < 0:
            return self._plain(at.nodes[0].origin, "it merges too many recursive types")
        found = split(at)
        typed, types = _typed(found), {each.type for each in found}
        if not found:
            self.unmatchable(at)
            return JSON
        if not typed:
            self._note_untyped(found)
            return JSON if "any" in types else NULL
        inner = self._whole(at, typed)
        if "any" in types:
            return Customary(inner)
        if any(each.is_implied for each in found):
            return Loose(inner) if len({each.type for each in typed}) == 1 else Customary(inner)
        return Nullable(inner) if "null" in types else inner

    def unmatchable(self, at: Structure) -> None:
        message = "no value can match this, so bindings keep it as plain JSON"
        self.remarks[Remark(at.nodes[0].origin, "unsatisfiable", message)] = None

    def _plain(self, origin: Origin, why: str) -> Type:
        message = f"bindings keep this as plain JSON, as {why}"
        self.remarks[Remark(origin, "not-bindable", message)] = None
        return JSON

    def _note_untyped(self, found: Cases) -> None:
        for node in (node for each in found if each.type != "null" for node in each.type_nodes):
            if keyword := next((k for k in _UNTYPED_KEYWORDS if k in node.schema), None):
                self._plain(node.origin, f'no type can say what its "{keyword}" does')

    def _is_all_of(self, at: Structure, found: Cases) -> bool:
        whole = _typed(split(structure_of(at.nodes)))
        return [each.identity for each in whole] == [each.identity for each in found]

    def _whole(self, at: Structure, found: Cases) -> Type:
        """Return the type of some cases: that of a definition, if one has just those."""
        via = found[0].via
        homes = filter(self._names.is_definition, via[via.index(at) :] if at in via else [at])
        home, *inner = [h for h in homes if self._is_all_of(h, found)] or [at]
        key = (frozenset(home.nodes), tuple(each.identity for each in found))
        is_named = self._names.is_definition(home) and self._is_all_of(home, found)
        if inner:
            return self._alias(key, home, found, partial(self._whole, inner[0], found))
        if declaration := self._declaration(key, home, found, is_named):
            return declaration
        if is_named or key in self._open or len(self._open) > _DEEPEST_INLINE:
            return self._alias(key, home, found, partial(self._inline, found))
        self._open.append(key)
        inline = self._inline(found)
        self._open.pop()
        return inline

    def _declare(self, key: Hashable, make: Callable[[], D], fill: Callable[[D], object]) -> D:
        if key not in self._declared:
            self._declared[key] = new = make()
            self._unfilled.append(partial(fill, new))  # type: ignore[arg-type]
        return self._declared[key]  # type: ignore[return-value]

    def _name(self, at: Structure, found: Cases) -> Name:
        name = self._names.of(at)
        if self._is_all_of(at, found):
            return name
        return name.child(" or ".join(dict.fromkeys(each.type for each in found)))

    def _new(self, cls: type[D], at: Structure, found: Cases) -> Callable[[], D]:
        return lambda: cls(
            preferred_name=self._name(at, found), doc=_about(at.nodes), origin=at.nodes[0].origin
        )

    def _alias(self, key: Hashable, at: Structure, found: Cases, make: Callable[[], Type]) -> Type:
        return self._declare(key, self._new(Alias, at, found), lambda a: setattr(a, "type", make()))

    def _declaration(
        self, key: Hashable, at: Structure, found: Cases, is_named: bool
    ) -> Declaration | None:
        """Return None for what needs no declaration: a list, a map or a primitive."""

        def fill_union(union: Union) -> None:
            self.fill_union(found, union)

        def fill_choice(choice: Choice) -> None:
            choice.options = self.options(at, found)

        first, groups = found[0], _grouped(found)
        if first.type == "object" and len(groups) < 2 and len(found) > 1:
            return self._declare(key, self._new(Union, at, found), fill_union)
        if len(groups) > 1:
            return self._declare(key, self._new(Choice, at, found), fill_choice)
        if first.type == "object":
            return None if _is_map(first) else self.struct(first)
        if first.type == "array":
            return self._tuple(first) if members.items(first.shaping).prefix else None
        values, is_open = scalars.values(found)
        plain = scalars.primitive(found)
        if not values or plain.name not in ("string", "integer"):
            return None
        if plain.only is not None and not is_named:
            return None
        name = self._name(at, found)
        enum = Enum(
            preferred_name=name if is_named else name._replace(rank=Rank.MINOR),
            doc=_about(at.nodes),
            origin=at.nodes[0].origin,
            base=plain.name,
            values=values,
            is_open=is_open,
            is_inline=not is_named and all(value.doc == Doc() for value in values),
        )
        return self._declared.setdefault(key, enum)

    def _inline(self, found: Cases) -> Type:
        first = found[0]
        if first.type not in ("object", "array"):
            return scalars.primitive(found)
        is_map = first.type == "object"
        inner = members.typed_rest(first.shaping) if is_map else members.items(first.shaping).rest
        if not inner:
            self._note_untyped(found)
        return (MapOf if is_map else ListOf)(self.lower(inner or ()))

    def options(self, at: Structure, found: Cases) -> list[Option]:
        options = (
            Option(_json_type(group), NULL if group[0].type == "null" else self._whole(at, group))
            for group in _grouped(found, keeps_objects=False)
        )
        return list(dict.fromkeys(options))

    def _tuple(self, each: Case) -> Tuple:
        def fill(new: Tuple) -> None:
            prefix, new.least, rest = members.items(each.shaping)
            new.items = [self.lower(item) for item in prefix]
            new.rest = None if rest is None else self.lower(rest)

        return self._declare(each.identity, partial(self._of_case, Tuple, each), fill)

    def _of_case(self, cls: type[D], each: Case) -> D:
        home = each.via[-1]
        is_all = self._is_all_of(home, [each])
        own = [
            *each.inline_trail[::-1],
            *map(type_source, each.inline_trail[-1:]),
            *(home.nodes if is_all else ()),
        ]
        origin = (home.nodes if is_all or not own else own)[0].origin
        return cls(preferred_name=self._names.of_case(each), doc=_about(own), origin=origin)

    def struct(self, each: Case, open_tag: FieldPath | None = None) -> Struct:
        each = self._original(each)

        def fill(new: Struct) -> None:
            new.members = self.members(each.typed_fields)
            self.fill_rest(new, each)
            new.open_tag = open_tag

        key = (each.identity, open_tag)
        return self._declare(key, partial(self._of_case, Struct, each), fill)

    def _original(self, record: Case) -> Case:
        """Return the case of the first copy, where a record is nothing but a titled object."""
        own = record.shaping[0].whole if len(record.shaping) == 1 else None
        if own is None or (first := self._nesting.original(own)) is own:
            return record
        objects = split(structure_of([first], frozenset(["object"])))
        return objects[0] if len(objects) == 1 else record

    def fill_rest(self, struct: Struct, record: Case) -> None:
        struct.is_closed = _takes_no_extra(record)
        struct.rest = JSON if struct.is_closed else self.lower(members.typed_rest(record.shaping))
        # A key that no pattern matches may be a field of a later version.
        if record.patterns and struct.rest != JSON:
            struct.rest = Customary(tightened(struct.rest))

    def members(self, fields: Mapping[str, Field]) -> list[Member]:
        return [
            self._member(wire, field)
            for wire, field in fields.items()
            if field.required or not any(map(_is_forbidden, field.nodes))
        ]

    def _member(self, wire: str, field: Field) -> Member:
        given = field.nodes
        doc = doc_of([*given, *map(type_source, given)])
        name = members.given_name(given)
        member = Member(wire=wire, type=STRING, required=field.required, doc=doc, given_name=name)
        if field.required or (doc.default and not field.is_conditional):
            member.constant = self._constant(given)
        if member.constant is None:
            member.type = self.lower(given)
        if field.is_conditional and member.type != JSON:
            member.is_lenient, member.type = True, tightened(member.type)
        return member

    def _constant(self, given: Sequence[SchemaNode]) -> str | None:
        found = split(structure_of(given)) if given else []
        if len(found) != 1 or found[0].type != "string":
            return None
        values, is_open = scalars.values(found)
        return str(values[0].value) if len(values) == 1 and not is_open else None

    def fill_union(
        self,
        found: Cases,
        union: Union,
        tag: FieldPath | None = None,
        splits: Mapping[str, FieldPath] | None = None,
    ) -> None:
        tag = tag or tags.find_among(found)
        if tag and any(tags.mapped(each, tag) for each in found):
            for each in found:  # After their members, which are filled in from the same queue.
                values = list(tags.mapped(each, tag))
                self._unfilled.append(
                    partial(variants.suggest_tag, self.struct(each), tag[0], values)
                )
            tag = None  # Any variant is valid with any value, so each has to be tried.
        if not tag or not any(tags.confined(each, tag) for each in found):
            union.variants = list(dict.fromkeys(map(self.struct, found)))
            return
        other = tags.catch_all(found, tag)
        known = [each for each in found if each is not other]
        union.variants = [
            *map(self.struct, known),
            *variants.unknown_parts(union, known, tag, splits or {}),
        ]
        union.is_open = other is not None
        if other and not other.open_tag:
            union.variants.append(self.struct(other, tag))
        else:
            union.variants.append(variants.unknown(union, known, tag))


def _about(given: Sequence[SchemaNode]) -> Doc:
    """A default belongs to the field, and not to its type."""
    return doc_of(given)._replace(default=None)


def _typed(found: Cases) -> list[Case]:
    return [each for each in found if each.type not in ("any", "null")]


def _is_forbidden(node: SchemaNode) -> bool:
    """Tell whether a schema is `false`, by design and not by a contradiction."""
    flat = flatten([node])
    return any(p.schema.get("type") == [] or ("not" in p.schema and not p.types) for p in flat)


def _takes_no_extra(record: Case) -> bool:
    patterns = record.patterns.values()
    has_patterns = record.conditional_patterns or any(map(allowed_types, patterns))
    return record.is_closed and not has_patterns


def _is_map(record: Case) -> bool:
    if record.typed_fields or _takes_no_extra(record):
        return False
    return record.others is Others.EXPECTED or bool(record.patterns)


def _json_type(group: Cases) -> str:
    return "number" if any(each.type == "number" for each in group) else group[0].type


def _grouped(found: Cases, *, keeps_objects: bool = True) -> list[list[Case]]:
    """Put together what makes one type: the scalars of a JSON type, and objects with a tag.

    With `keeps_objects`, so do structs without one, if there is nothing else.
    """
    objects = [each for each in found if each.type == "object"]
    is_union = keeps_objects and len(objects) == len(found) and not any(map(_is_map, objects))
    is_union = is_union or tags.find_among(objects) is not None
    groups: dict[object, list[Case]] = {}
    for each in found:
        is_apart = each.type == "array" or (each.type == "object" and not is_union)
        key = each if is_apart else "number" if each.type == "integer" else each.type
        groups.setdefault(key, []).append(each)
    return list(groups.values())
