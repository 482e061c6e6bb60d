"""Rust bindings: plain structs and enums, and apart from them a macro call for the JSON of each."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from runwire.bindings.plan import graph, naming
from runwire.bindings.plan.declarations import (
    JSON,
    Alias,
    Choice,
    Customary,
    Declaration,
    Doc,
    Enum,
    ListOf,
    Loose,
    MapOf,
    Nullable,
    Option,
    Plan,
    Primitive,
    Struct,
    Tuple,
    Type,
    Union,
    Wrapper,
    used_by,
)
from runwire.bindings.plan.dispatch import selection
from runwire.bindings.plan.field_names import (
    field_names,
    option_names,
    short_name,
    unique,
    value_names,
)
from runwire.model.unions import tag_name
from runwire.sdk.description import SdkDescription
from runwire_generator.rendering import banner, copied, environment, prose, wrapped
from runwire_generator.targets import Package
from runwire_generator.targets.rust.packaging import project
from runwire_generator.targets.rust.spellings import KEYWORDS, literal, spelling
from runwire_generator.targets.rust.streams import free_names, sdk_files

__all__ = ["RESERVED", "project", "render", "spelling"]

RESERVED = ("BTreeMap", "Box", "Error", "Loose", "Option", "Result", "Self", "String", "Vec")
_WIDTH = 100
_USUAL_BYTES = 24
_LARGEST_INLINE = 1024
_TYPES = {
    **{"string": "String", "timestamp": "Timestamp", "integer": "i64", "unsigned": "u64"},
    **{"number": "f64", "boolean": "bool", "null": "()", "json": "Json"},
}
_FORMS = {
    **{ListOf: "Vec<{}>", MapOf: "BTreeMap<String, {}>", Nullable: "Option<{}>"},
    **{Customary: "Customary<{}>", Loose: "Loose<{}>"},
}
_RUNTIME = (
    *("choose", "escape", "macros", "parse", "raw", "read", "scan", "transcode", "values"),
    *("view", "write"),
)


class _RustField(NamedTuple):
    name: str
    type: str
    doc: Doc
    how: str
    """The method that reads and writes it, with its arguments."""


class _RustVariant(NamedTuple):
    name: str
    json_type: str
    type: Type


def render(plan: Plan, package: Package, sdk: SdkDescription) -> dict[str, str]:
    types = _RustTypes(plan)
    templates = environment(
        "rust",
        comment=_comment,
        literal=literal,
        selection=selection,
        type=_type,
        value_names=lambda enum: value_names(enum, _variant_name, ["Unlisted"]),
    )
    sdk_names = free_names(sdk, {each.name for each in types.declarations})
    templates.globals.update(plan=plan, types=types, Doc=Doc, sdk_names=sdk_names)
    files = {
        name: templates.get_template(f"{name}.j2").render()
        for name in ("mod.rs", "types.rs", "wire.rs")
    }
    files |= {f"{name}.rs": copied("rust", f"{name}.rs") for name in _RUNTIME}
    variants = {
        name: type.name if isinstance(type, Struct) else None
        for name, _, type in types.variants(types.event)
    }
    files |= sdk_files(sdk, variants)
    if package.name is not None:
        files["lib.rs"] = files.pop("mod.rs")
    return {name: f"{banner('rust', plan.catalog, '//')}\n{text}" for name, text in files.items()}


class _RustTypes:
    """What the templates need to know of each declaration."""

    def __init__(self, plan: Plan) -> None:
        first = plan.groups[0]
        variants = [variant for group in plan.groups for variant in group.union.variants]
        self.event = Union(
            preferred_name=first.union.preferred_name, origin=first.union.origin, variants=variants
        )
        self.event.name, self.event.doc = "Event", Doc("Any event.")
        self._others = first.others
        # `Event` stands for the envelopes' unions, and a struct repeats the fields of its base.
        bases = {each.base for each in plan.events if isinstance(each, Struct)}
        unions = {group.union for group in plan.groups}
        needed = set(plan.case_types.values())
        parts = (
            each
            for each in plan.events
            if each in needed or (each not in bases and each not in unions)
        )
        self.declarations = [self.event, *parts, *plan.types]
        self._cycles = graph.cycles(plan.declarations, _held_by_value)
        self._alias_cycles = graph.cycles(plan.declarations, _aliases_in)
        self._with_default: set[Declaration] = set()
        self._sizes: dict[Declaration, int] = {}
        for each in graph.leaves_first(plan.declarations, _held_by_value):
            sizes = [self._size(type, each) for type in _held_types(each)]
            self._sizes[each] = (
                sum(sizes) if isinstance(each, Struct | Tuple) else max(sizes, default=_USUAL_BYTES)
            )
        for each in plan.declarations:
            can_derive = isinstance(each, Struct | Tuple | Alias)
            if can_derive and all(map(self._has_default, _needed(each))):
                self._with_default.add(each)

    def derives(self, declaration: Declaration) -> str:
        traits = ["Clone", "Debug", "PartialEq"]
        if isinstance(declaration, Enum):
            traits += ["Eq", "Hash"]
        elif declaration in self._with_default:
            traits.append("Default")
        return f"#[derive({', '.join(traits)})]"

    def is_recursive(self, alias: Alias) -> bool:
        return any(
            self._alias_cycles[each] is self._alias_cycles[alias] for each in _aliases_in(alias)
        )

    def is_alias(self, struct: Struct) -> bool:
        return bool(struct.base) and not struct.members

    def fields(self, struct: Struct) -> Iterator[_RustField]:
        names = field_names(struct, _field_name)
        for member, name in names.items():
            wire, constant = literal(member.wire), member.constant
            if constant is None:
                type = self._held(member.type, struct)
                presence = "required" if member.required else "optional"
                how = "lenient" if member.is_lenient else presence
                only = member.type.only if isinstance(member.type, Primitive) else None
                argument = "" if only is None else f' = "{tag_name(only)}"'
                type = type if member.required else f"Option<{type}>"
                yield _RustField(name, type, member.doc, f"{how} {wire}{argument}")
            elif not member.required:
                preferred_name = naming.preferred(
                    f"omit {name.removeprefix('r#')}", naming.Rank.MINOR, _field_name
                )
                doc = Doc(f"Leaves out `{member.wire}`, which is `{constant}` otherwise.")
                flag = naming.settled([preferred_name], names.values(), "_")[0]
                yield _RustField(flag, "bool", doc, f"omitted {wire} = {literal(constant)}")

    def extra(self, struct: Struct) -> str:
        return "Extra" if struct.rest == JSON else _type(MapOf(struct.rest))

    def items(self, declaration: Tuple) -> list[tuple[str, str]]:
        """Return the type of each item, and the method that reads and writes it."""
        held = [self._held(item, declaration) for item in declaration.items]
        items = [(type, "required") for type in held[: declaration.least]]
        items += [(f"Option<{type}>", "optional") for type in held[declaration.least :]]
        return items + ([(_type(ListOf(declaration.rest)), "rest")] if declaration.rest else [])

    def variants(self, owner: Union | Choice) -> list[_RustVariant]:
        structs = owner.variants if isinstance(owner, Union) else []
        others: Sequence[Option] = self._others if owner is self.event else []
        others = owner.options if isinstance(owner, Choice) else others
        labels = [
            *(short_name(owner.name, each) for each in structs),
            *option_names(owner.name, others),
        ]
        options = [*(Option("object", each) for each in structs), *others]
        names = unique("Self2" if label == "Self" else label for label in labels)
        return [_RustVariant(name, *option) for name, option in zip(names, options, strict=True)]

    def by_struct(self, variants: Sequence[_RustVariant]) -> dict[Type, str]:
        return {variant.type: variant.name for variant in variants}

    def _held(self, type: Type, owner: Declaration) -> str:
        """Box what would otherwise hold itself, or be too large for the stack."""
        if isinstance(type, Nullable | Customary | Loose):
            return _FORMS[type.__class__].format(self._held(type.inner, owner))
        return f"Box<{_type(type)}>" if self._is_boxed(type, owner) else _type(type)

    def _is_boxed(self, type: Type, owner: Declaration) -> bool:
        if not isinstance(type, Declaration) or not isinstance(owner, Struct | Tuple):
            return False
        return (
            self._cycles[type] is self._cycles[owner] or self._sizes.get(type, 0) > _LARGEST_INLINE
        )

    def _size(self, type: Type, owner: Declaration) -> int:
        if isinstance(type, Declaration) and not self._is_boxed(type, owner):
            return self._sizes.get(type, _USUAL_BYTES)
        return _USUAL_BYTES

    def _has_default(self, type: Type) -> bool:
        return type in self._with_default or isinstance(type, Primitive | ListOf | MapOf | Nullable)


def _needed(declaration: Declaration) -> list[Type]:
    if isinstance(declaration, Struct):
        return [member.type for member in declaration.all_members if member.required]
    if isinstance(declaration, Tuple):
        return declaration.items[: declaration.least]
    return declaration.uses()


def _held_types(declaration: Declaration) -> Iterator[Type]:
    types = declaration.items if isinstance(declaration, Tuple) else declaration.uses()
    if isinstance(declaration, Struct):
        types = [*(member.type for member in declaration.all_members), JSON]
    for type in types:
        while isinstance(type, Nullable | Customary | Loose):
            type = type.inner
        yield type


def _held_by_value(declaration: Declaration) -> Iterator[Declaration]:
    return (type for type in _held_types(declaration) if isinstance(type, Declaration))


def _aliases_in(declaration: Declaration) -> list[Declaration]:
    used = used_by(declaration) if isinstance(declaration, Alias) else ()
    return [each for each in used if isinstance(each, Alias)]


def _field_name(text: str) -> str:
    name = spelling(naming.snake(text)).lower()
    if name in ("crate", "extra", "self", "super"):
        return f"{name}_"
    return f"r#{name}" if name in KEYWORDS else name


def _variant_name(text: str) -> str:
    name = spelling(naming.exported(naming.pascal(text)))
    return "SelfValue" if name == "Self" else name


def _type(type: Type) -> str:
    if isinstance(type, Wrapper):
        return _FORMS[type.__class__].format(_type(type.inner))
    return type.name if isinstance(type, Declaration) else _TYPES[type.name]


def _comment(doc: Doc, indent: int = 0, mark: str = "///") -> str:
    """Write a doc comment that stays one paragraph of text: no list, link, HTML or doctest."""
    pieces = re.split(r"((?<!`)`[^`]+`(?!`))", prose(doc))
    pieces[::2] = [re.sub(r"[\\`<\[\]]", r"\\\g<0>", piece) for piece in pieces[::2]]
    lines = wrapped("".join(pieces), _WIDTH - indent - 5)
    lines = [re.sub(r"^([0-9]+(?=[.)])|(?=[-+*>#=~|!]))", r"\1\\", line) for line in lines]
    return "".join(f"{' ' * indent}{mark} {line}\n" for line in lines)
