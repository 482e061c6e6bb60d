"""Python bindings: dataclasses, whose annotations tell the codec what to do."""

from collections.abc import Iterable, Sequence
from dataclasses import MISSING
from pathlib import Path

from runwire.bindings import codec, python_hints
from runwire.bindings.plan import graph
from runwire.bindings.plan.declarations import (
    Declaration,
    Enum,
    Member,
    Plan,
    Struct,
    Union,
    is_inline_enum,
)
from runwire.bindings.plan.field_names import field_names
from runwire.bindings.plan.naming import python_field
from runwire.bindings.python_hints import RESERVED, Hint, Subscript, literal, literal_type
from runwire.sdk.description import SdkDescription
from runwire_generator.rendering import banner, environment, prose
from runwire_generator.targets import Package
from runwire_generator.targets.python import layout
from runwire_generator.targets.python.packaging import project
from runwire_generator.targets.python.sdk import lazy_sdk, sdk_files

__all__ = ["RESERVED", "project", "render"]

_FROM_CODEC = ("ABSENT", "Absent", "ClosedObject", "Json", "OtherJson", "Record", "Timestamp")
_ALWAYS_EXPORTED = ("ABSENT", "Absent", "DecodeError", "Json", "Record", "Timestamp")
TEMPLATES = environment(
    "python",
    docstring=layout.docstring,
    imports=layout.imports,
    literal=literal,
    prose=prose,
    statement=layout.statement,
)


def render(plan: Plan, package: Package, sdk: SdkDescription) -> dict[str, str]:
    """Render a package. Unless it is standalone, it imports its run time from runwire."""
    codec_module = "._codec" if package.is_standalone else codec.__name__
    types, events = _Module(plan), _Module(plan)
    types.declare(plan.types)
    events.declare(plan.events)
    if len(plan.groups) > 1:
        unions = tuple(group.union.name for group in plan.groups)
        events.alias("Event", unions, "Any event, in any envelope.")
    if known := [v.name for g in plan.groups for v in g.union.variants if not v.open_tag]:
        about = "An event of a listed kind. Comparing its kind with a string narrows it."
        events.alias("KnownEvent", tuple(known), about)

    exported = [*types.names, *events.names, *_ALWAYS_EXPORTED, "decode", "encode"]
    readers = [group.union.name for group in plan.groups]
    if any(group.others for group in plan.groups):  # Their hints can have names in quotes.
        readers.append("module=__name__")
    files = {
        "__init__.py": TEMPLATES.get_template("__init__.py.j2").render(
            plan=plan,
            codec=codec_module,
            runtime=[*_ALWAYS_EXPORTED, "dump", "event_reader", "parse"],
            types=types.names,
            events=events.names,
            exported=layout.in_import_order(exported, ignores_case=False),
            readers=readers,
            lazy_sdk=lazy_sdk(sdk, taken=exported),
        ),
        "_events.py": events.source("A class for each kind of event.", codec_module, types.names),
    }
    if types.names:
        about = "Payloads, and the types that kinds share."
        files["_types.py"] = types.source(about, codec_module, [])
    files |= sdk_files(sdk, "._events", is_standalone=package.is_standalone)
    if package.is_standalone:
        files |= codec_files()
    return {name: banner("python", plan.catalog, "#") + text for name, text in files.items()}


def codec_files() -> dict[str, str]:
    files = sorted(Path(codec.__file__).parent.glob("*.py"))
    return {f.name.replace("__init__", "_codec"): f.read_text(encoding="utf-8") for f in files}


def value_comments(declaration: Declaration) -> list[str]:
    values = declaration.values if isinstance(declaration, Enum) else ()
    return [f"`{each.value}`: {prose(each.doc)}" for each in values if prose(each.doc)]


class _Module:
    """Collects the classes and aliases of a module, and the names that they use."""

    def __init__(self, plan: Plan) -> None:
        self.names: list[str] = []
        self._plan = plan
        self._group_of = {v: group for group in plan.groups for v in group.union.variants}
        self._classes: list[dict[str, object]] = []
        self._aliases: list[dict[str, object]] = []
        self._used: set[str] = set()

    def declare(self, declarations: Sequence[Declaration]) -> None:
        structs = [each for each in declarations if isinstance(each, Struct)]
        for struct in dict.fromkeys(each for s in structs for each in _bases_first(s, structs)):
            self._class(struct)
        aliases = [d for d in declarations if not isinstance(d, Struct) and not is_inline_enum(d)]
        later = set(aliases)
        for alias in _operands_first(aliases):
            hint = python_hints.value_of(alias, later)
            later.remove(alias)
            group = next((group for group in self._plan.groups if group.union is alias), None)
            hint = python_hints.event_hint(group) if group else hint
            closed = alias.variants if isinstance(alias, Union) and not alias.is_open else ()
            unknown = tuple(variant.name for variant in closed if variant.open_tag)
            hint = tuple(each for each in hint if each not in unknown)
            self.alias(alias.name, hint, prose(alias.doc), value_comments(alias), unknown)

    def alias(
        self,
        name: str,
        hint: Hint,
        about: str,
        items: Sequence[str] = (),
        unknown: Hint = (),
    ) -> None:
        self.names.append(name)
        self._use(hint + unknown, ["TypeAlias", "TYPE_CHECKING"] if unknown else ["TypeAlias"])
        self._aliases.append(
            {
                "name": name,
                "hint": hint,
                "docstring": layout.docstring(about, 0, items),
                "unknown": unknown,
            }
        )

    def source(self, description: str, codec_module: str, siblings: Sequence[str]) -> str:
        def used(names: Iterable[str]) -> list[str]:
            return [name for name in names if name in self._used]

        return TEMPLATES.get_template("module.py.j2").render(
            description=description,
            classes=self._classes,
            aliases=self._aliases,
            has_ambiguous_name="l" in self._used,
            dataclasses=used(["dataclass", "field"]),
            typing=used(["TYPE_CHECKING", "ClassVar", "Literal", "TypeAlias"]),
            codec=codec_module,
            runtime=used(_FROM_CODEC),
            siblings=used(siblings),
        )

    def _use(self, hint: Hint, more: Iterable[str] = ()) -> None:
        self._used.update(python_hints.names_in(hint), more)

    def _class(self, struct: Struct) -> None:
        self.names.append(struct.name)
        bases = [struct.base.name if struct.base else "Record"]
        if struct.is_closed and not (struct.base and struct.base.is_closed):
            bases.append("ClosedObject")
        self._use(tuple(bases), ["dataclass"])
        names = field_names(struct, python_field)
        fields = [self._field(member, names[member]) for member in struct.members]
        if extra := python_hints.extra_hint(struct):
            self._use(extra, ["field"])
            line = layout.field("extra", extra, None, ["default_factory=dict"])
            first, newline, rest = line.partition("\n")
            fields.append(
                (f"{first}  # type: ignore[assignment, unused-ignore]{newline}{rest}", "")
            )
        self._classes.append(
            {
                "head": layout.call(f"class {struct.name}(", bases, "):"),
                "docstring": layout.docstring(prose(struct.doc), 4),
                "constants": self._constants(struct),
                "fields": fields,
                "kind": self._kind_alias(struct, names),
            }
        )

    def _constants(self, struct: Struct) -> list[str]:
        lines = []
        if struct.payload_of is not None:
            lines.append(f"KIND: ClassVar[str] = {literal(struct.payload_of)}")
        if tag := struct.open_tag:
            steps = ", ".join(map(literal, tag))
            value = f"[tuple[str, ...]] = ({steps})" if len(tag) > 1 else f"[str] = {steps}"
            lines.append(f"TAG: ClassVar{value}")
        if lines:
            self._used.add("ClassVar")
        return lines

    def _field(self, member: Member, name: str) -> tuple[str, str]:
        hint, value = python_hints.member_hint(member), python_hints.field_default(member)
        default = None if value is MISSING else literal(value)
        self._use(hint, [default or ""])
        notes, options = [], []
        if name != member.wire:
            notes.append(f'"wire": {literal(member.wire)}')
        if member.is_lenient:
            notes.append('"lenient": True')
        if notes:
            options.append(f"metadata={{{', '.join(notes)}}}")
            self._used.add("field")
        if name == "l":  # Linters take it for ambiguous.
            self._used.add("l")
        about = prose(member.doc) if member.constant is None else ""
        return layout.field(name, hint, default, options), layout.docstring(about, 4)

    def _kind_alias(self, struct: Struct, names: dict[Member, str]) -> dict[str, str | None] | None:
        """Let an event of a further envelope answer to the main envelope's name for its kind."""
        main, own = self._plan.groups[0], self._group_of.get(struct)
        if not own or own is main or len(main.kind) != 1 or len(own.kind) != 1:
            return None
        name, tag = python_field(main.kind[0]), struct.member(own.kind[0])
        if not tag or name in names.values() or struct.member(main.kind[0]):
            return None
        if tag.constant is None:
            return {"name": name, "line": None, "field": names[tag]}
        hint = (Subscript("ClassVar", ((literal_type([tag.constant]),),)),)
        self._use(hint)
        return {"line": layout.field(name, hint, literal(tag.constant), ())}


def _bases_first(struct: Struct, among: Sequence[Struct]) -> list[Struct]:
    return [struct.base, struct] if struct.base and struct.base in among else [struct]


def _operands_first(aliases: Sequence[Declaration]) -> list[Declaration]:
    """An alias can be quoted inside brackets, but needs a value to stand beside a `|`."""
    by_name = {alias.name: alias for alias in aliases}

    def operands(alias: Declaration) -> list[Declaration]:
        return [by_name[n] for n in python_hints.value_of(alias) if n in by_name]

    return graph.leaves_first(aliases, operands)
