"""Go bindings: structs whose tags tell a small reflective codec what to do."""

import re
from collections import defaultdict

from runwire.bindings import naming
from runwire.bindings.declarations import (
    JSON,
    Alias,
    Customary,
    ListOf,
    MapOf,
    Member,
    Named,
    Nullable,
    Plan,
    Primitive,
    Tagged,
    Type,
)
from runwire_generator.rendering import (
    TEMPLATES,
    banner,
    environment,
    known_values,
    paragraph,
    wrapped,
)

_WIDTH = 92
_TYPES = {
    "string": "string",
    "timestamp": "Timestamp",
    "integer": "int64",
    "unsigned": "uint64",
    "number": "float64",
    "boolean": "bool",
    "null": "Null",
    "json": "json.RawMessage",
}
_RESERVED_PACKAGES = frozenset(
    {"break", "case", "chan", "const", "continue", "default", "defer", "else", "fallthrough"}
    | {"for", "func", "go", "goto", "if", "import", "init", "interface", "main", "map", "package"}
    | {"range", "return", "select", "struct", "switch", "type", "var"}
)


def render(plan: Plan, folder_name: str) -> dict[str, str]:
    def optional_type(type: Type) -> str:
        if isinstance(type, Nullable):
            return f"Nullable[{_type(type.inner)}]"
        return _type(type) if _has_nil(plan, type) else f"*{_type(type)}"

    def field(member: Member) -> str:
        if member.constant is not None:
            return f"_ constant {_tags(member)}"
        type = _type(member.type) if member.required else optional_type(member.type)
        return f"{naming.go_field(member.label)} {type} {_tags(member)}"

    # Go seals an interface by a method that each of its variants has.
    unions_of: dict[str, list[str]] = defaultdict(list)
    for union in plan.by_name.values():
        if isinstance(union, Tagged):
            is_events = any(union is group.union for group in plan.groups)
            for variant in union.variants:
                unions_of[variant].append("Event" if is_events else union.name)

    templates = environment(
        "go",
        comment=_comment,
        field=field,
        known_values=known_values,
        literal=_literal,
        optional_type=optional_type,
        pascal=naming.pascal,
        type=_type,
    )
    events = [struct for group in plan.groups for struct in group.structs]
    templates.globals.update(unions_of=unions_of, embedded={struct.base for struct in events})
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
    files["unions.go"] = templates.get_template("unions.go.j2").render(plan=plan)
    for name in ("codec", "decode", "encode", "parse"):
        text = (TEMPLATES / f"go/{name}.go").read_text(encoding="utf-8")
        files[f"{name}.go"] = text.removeprefix("package events\n")

    package = _package_name(folder_name)
    about = _comment(
        f"Package {package} reads and writes {plan.catalog} events. {plan.description}"
    )
    head = banner("go", plan.catalog, "//")
    return {
        name: f"{head}\n{about if name == 'codec.go' else ''}package {package}\n{text}"
        for name, text in files.items()
    }


def _package_name(folder_name: str) -> str:
    name = re.sub(r"[^a-z0-9_]", "", folder_name.lower())
    return name if name[:1].isalpha() and name not in _RESERVED_PACKAGES else f"events{name}"


def _uses_raw_json(source: str) -> bool:
    return _TYPES["json"] in re.sub(r'//.*|[`"].*', "", source)


def _comment(text: str, indent: int = 0) -> str:
    """Write a comment as gofmt would leave it, with its line ending, or nothing."""
    text = paragraph(text).replace("``", "\u201c").replace("''", "\u201d")
    text = text.replace("+build", "+ build")  # Or go vet takes it for a build constraint.
    return "".join("\t" * indent + f"// {line}\n" for line in wrapped(text, _WIDTH - 4 * indent))


def _literal(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in escaped) + '"'


def _tags(member: Member) -> str:
    tags = [f"{'required' if member.required else 'optional'}:{_literal(member.wire)}"]
    if member.constant is not None:
        tags.append(f"is:{_literal(member.constant)}")
    if member.is_tag:
        tags.append('tag:"true"')
    text = " ".join(tags)
    return _literal(text) if "`" in text else f"`{text}`"


def _type(type: Type) -> str:
    if isinstance(type, Named):
        return type.name
    if isinstance(type, Primitive):
        return _TYPES[type.name]
    forms = {ListOf: "[]{}", MapOf: "map[string]{}", Nullable: "*{}", Customary: "Customary[{}]"}
    return forms[type.__class__].format(_type(type.inner))


def _has_nil(plan: Plan, type: Type) -> bool:
    """Tell whether the zero value of a type can stand for an absent member."""
    if isinstance(type, Named):
        declaration = plan.by_name[type.name]
        is_alias = isinstance(declaration, Alias) and _has_nil(plan, declaration.type)
        return is_alias or isinstance(declaration, Tagged)
    return isinstance(type, ListOf | MapOf | Customary) or type == JSON
