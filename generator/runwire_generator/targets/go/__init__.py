"""Go bindings: structs whose tags tell a small reflective codec what to do."""

import json
import re
from collections import defaultdict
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
    Member,
    Nullable,
    Option,
    Plan,
    Primitive,
    Struct,
    Tuple,
    Type,
    Union,
    resolved,
    unwrapped,
)
from runwire.bindings.plan.dispatch import selection
from runwire.bindings.plan.field_names import field_names, option_names
from runwire.sdk.description import SdkDescription
from runwire.text.wording import listed
from runwire_generator.rendering import banner, copied, environment, paragraph, prose, wrapped
from runwire_generator.targets import Package
from runwire_generator.targets.go.literals import literal
from runwire_generator.targets.go.packaging import package_name, project
from runwire_generator.targets.go.sdk import sdk_files

__all__ = ["RESERVED", "project", "render"]

RESERVED = ("Loose", "NonObjectEvent")
_WIDTH = 92
_TYPES = {
    **{"string": "string", "timestamp": "Timestamp", "integer": "int64", "unsigned": "uint64"},
    **{"number": "float64", "boolean": "bool", "null": "Null", "json": "json.RawMessage"},
}
_FORMS = {
    **{ListOf: "[]{}", MapOf: "map[string]{}", Nullable: "*{}"},
    **{Customary: "Customary[{}]", Loose: "Loose[{}]"},
}
_RESERVED_FIELDS = ("Extra", "MarshalJSON", "UnmarshalJSON")
_RUNTIME = (
    *("codec", "choose", "decode", "document", "encode"),
    *("escape", "fields", "layout", "parse"),
)


class _GoField(NamedTuple):
    line: str
    comment: str = ""


def render(plan: Plan, package: Package, sdk: SdkDescription) -> dict[str, str]:
    constants = _constant_names(plan)
    files = _declared(plan, constants)
    taken = _type_names(plan).union(*constants.values())
    case_types = {each.name: _type(each) for each in plan.case_types.values()}
    files |= sdk_files(sdk, case_types, taken, embeds_schema=package.name is not None)
    for name in _RUNTIME:
        files[f"{name}.go"] = copied("go", f"{name}.go").removeprefix("package events\n")
    name = package_name(package.folder_name, package.name)
    about = _comment(f"Package {name} reads and writes {plan.catalog} events. {plan.description}")
    head = banner("go", plan.catalog, "//")
    return {
        file: f"{head}\n{about if file == 'codec.go' else ''}package {name}\n{text}"
        for file, text in files.items()
    }


def _declared(plan: Plan, constants: dict[Enum, list[str]]) -> dict[str, str]:
    """Return the files that depend on the catalog, without their package clause."""
    # The unions of all envelopes are one interface. Another union may have events as variants too.
    of_envelopes = {group.union for group in plan.groups}.intersection(plan.events)
    events = [each for each in plan.events if each not in of_envelopes]
    # Go seals an interface by a method that each of its variants has.
    unions_of: dict[Declaration, list[str]] = defaultdict(list)
    if (root := plan.groups[0]).others:
        doc = Doc("An event that is no object. One field is set.")
        others = Choice(
            preferred_name=root.union.preferred_name,
            origin=root.union.origin,
            doc=doc,
            options=root.others,
        )
        others.name = "NonObjectEvent"
        events.append(others)
        unions_of[others].append("Event")
    for union in (each for each in plan.declarations if isinstance(each, Union)):
        for variant in union.variants:
            unions_of[variant].append("Event" if union in of_envelopes else union.name)

    templates = environment(
        "go",
        about=_about,
        comment=_comment,
        fields=_GoFields(plan).of,
        literal=literal,
        method=_method,
        selection=selection,
        type=_type,
    )
    templates.globals.update(unions_of=unions_of, constants=constants)
    declarations = templates.get_template("declarations.go.j2")
    bodies = {
        "types.go": declarations.render(declarations=plan.types),
        "events.go": declarations.render(declarations=events),
    }
    files = {
        name: ('\nimport "encoding/json"\n' if _uses_raw_json(body) else "") + body
        for name, body in bodies.items()
        if body
    }
    files["unions.go"] = templates.get_template("unions.go.j2").render(
        plan=plan, declarations=[*plan.types, *events]
    )
    coded = [each for each in (*plan.types, *events) if _has_methods(each, unions_of[each])]
    files["methods.go"] = templates.get_template("methods.go.j2").render(declarations=coded)
    return files


class _GoFields:
    """Writes the fields of structs. One that would hold its own struct becomes a pointer."""

    def __init__(self, plan: Plan) -> None:
        self._cycles = graph.cycles(plan.declarations, _held_by_value)

    def of(self, declaration: Struct | Choice | Tuple) -> list[_GoField]:
        if isinstance(declaration, Struct):
            return list(self._of_struct(declaration))
        if isinstance(declaration, Choice):
            return _of_options(declaration.name, declaration.options)
        fields = [
            _GoField(
                f"Item{n} {self._required(item, declaration)} {_tags(item=n, only=_only(item))}"
            )
            if n < declaration.least
            else _GoField(f"Item{n} {_optional(item)} {_tags(maybe=n, only=_only(item))}")
            for n, item in enumerate(declaration.items)
        ]
        rest = declaration.rest
        return fields + (
            [_GoField(f"Rest []{_type(rest)} {_tags(further='true')}")] if rest else []
        )

    def _of_struct(self, struct: Struct) -> Iterator[_GoField]:
        embedded = [struct.base.name] if struct.base else []
        names = field_names(struct, _field_name, "")
        yield from map(_GoField, embedded)
        for member in struct.members:
            name, doc = names[member], member.doc
            if name in embedded:
                name += "Field"
            if member.constant is None:
                type = (
                    self._required(member.type, struct)
                    if member.required
                    else _optional(member.type)
                )
                values = _known_values(member.type)
                yield _GoField(f"{name} {type} {_member_tags(member)}", _about(doc, "", 1, values))
            elif member.required:
                yield _GoField(f"_ constant {_member_tags(member)}")
            else:
                wire, constant = literal(member.wire), literal(member.constant)
                about = f"Leaves out {wire}, which is {constant} otherwise."
                preferred_name = naming.preferred(f"omit {name}", naming.Rank.MINOR)
                name = naming.settled([preferred_name], names.values())[0]
                yield _GoField(f"{name} bool {_member_tags(member)}", _comment(about, 1))
        extra = "Extra" if struct.rest == JSON else _type(MapOf(struct.rest))
        tags = _tags(closed=struct.is_closed or None, unlisted=bool(struct.open_tag) or None)
        yield _GoField(f"Extra {extra} {tags}".rstrip())

    def _required(self, type: Type, owner: Declaration) -> str:
        held = resolved(type)
        is_cyclic = isinstance(held, Struct | Tuple) and self._cycles[held] is self._cycles[owner]
        return f"*{_type(type)}" if is_cyclic else _type(type)


def _held_by_value(declaration: Declaration) -> list[Declaration]:
    types: Sequence[Type] = []
    if isinstance(declaration, Struct):
        types = [member.type for member in declaration.all_members if member.required]
    elif isinstance(declaration, Tuple):
        types = declaration.items[: declaration.least]
    return [type for type in map(resolved, types) if isinstance(type, Struct | Tuple)]


def _of_options(owner: str, options: Sequence[Option]) -> list[_GoField]:
    names = option_names(owner, options, _field_name)
    return [
        _GoField(f"{name} {_optional(type)} {_tags(option=json_type, only=_only(type))}")
        for name, (json_type, type) in zip(names, options, strict=True)
    ]


def _field_name(text: str) -> str:
    name = naming.exported(naming.pascal(text))
    return f"{name}Field" if name in _RESERVED_FIELDS or name.endswith("Envelope") else name


def _type_names(plan: Plan) -> set[str]:
    return {each.name for each in plan.declarations} | {*RESERVED, *naming.RESERVED_TYPES}


def _constant_names(plan: Plan) -> dict[Enum, list[str]]:
    """Constants share the package's scope with the types, and so give way to them."""
    enums = [each for each in plan.declarations if isinstance(each, Enum)]
    preferred_names = [
        naming.Name(enum.name, enum.name, naming.Rank.DERIVED, enum.name).child(value.label)
        for enum in enums
        for value in enum.values
    ]
    taken = _type_names(plan)
    preferred_names = [
        w._replace(longer=w.longer + "Value") if w.longer in taken else w for w in preferred_names
    ]
    names = iter(naming.settled(preferred_names, taken))
    return {enum: [next(names) for _ in enum.values] for enum in enums}


def _has_methods(declaration: Declaration, unions: Sequence[str]) -> bool:
    if isinstance(declaration, Struct):
        return bool(declaration.members or unions or not declaration.base)
    if isinstance(declaration, Alias):
        return isinstance(declaration.type, ListOf | MapOf)
    return isinstance(declaration, Choice | Tuple)


def _uses_raw_json(source: str) -> bool:
    return _TYPES["json"] in re.sub(r'//.*|[`"].*', "", source)


def _comment(text: str, indent: int = 0) -> str:
    """Write a comment as gofmt would leave it, with its line ending, or nothing."""
    text = paragraph(text).replace("``", "\u201c").replace("''", "\u201d")
    text = text.replace("+build", "+ build")  # Or go vet takes it for a build constraint.
    return "".join("\t" * indent + f"// {line}\n" for line in wrapped(text, _WIDTH - 4 * indent))


def _about(doc: Doc, name: str, indent: int = 0, more: str = "") -> str:
    text = f"{prose(doc._replace(is_deprecated=False))} {more}".strip()
    paragraphs = []
    if text:
        paragraphs.append(f"{name}: {text}" if name else text)
    if doc.is_deprecated:
        paragraphs.append("Deprecated: the schema says so.")
    return ("\t" * indent + "//\n").join(_comment(each, indent) for each in paragraphs)


def _known_values(type: Type) -> str:
    enum = unwrapped(type)
    if not isinstance(enum, Enum) or not (enum.is_inline and enum.is_open):
        return ""
    values = (json.dumps(each.value, ensure_ascii=False) for each in enum.values)
    return f"Known values: {listed(values, 'and')}."


def _method(signature: str, body: str = "") -> str:
    """Write a function of one statement. gofmt allows it one line only if that is short."""
    if not body:
        return signature + (" {}" if len(signature.encode()) < 100 else " {\n}")
    return f"{signature} {{\n\t{body}\n}}"


def _only(type: Type) -> int | None:
    type = resolved(type.inner if isinstance(type, Nullable) else type)
    return type.only if isinstance(type, Primitive) else None


def _member_tags(member: Member) -> str:
    return _tags(
        **{"required" if member.required else "optional": member.wire, "is": member.constant},
        only=_only(member.type),
        tag=member.is_tag or None,
        lenient=member.is_lenient or None,
    )


def _tags(**given: str | int | None) -> str:
    texts = {
        k: v if isinstance(v, str) else json.dumps(v) for k, v in given.items() if v is not None
    }
    text = " ".join(f"{key}:{literal(value)}" for key, value in texts.items())
    return literal(text) if "`" in text else text and f"`{text}`"


def _type(type: Type) -> str:
    if isinstance(type, Enum) and type.is_inline and type.is_open:
        return _TYPES[type.base]
    if isinstance(type, Declaration):
        return type.name
    if isinstance(type, Primitive):
        return _TYPES[type.name]
    return _FORMS[type.__class__].format(_type(type.inner))


def _optional(type: Type) -> str:
    """Return a type whose zero value can stand for what is absent."""
    if isinstance(type, Nullable):
        return f"Nullable[{_type(type.inner)}]"
    has_nil = isinstance(resolved(type), Union | ListOf | MapOf | Customary | Loose)
    return _type(type) if has_nil or type == JSON else f"*{_type(type)}"
