"""Python bindings: datamodel-code-generator renders the classes, and our templates the rest."""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import MISSING
from pathlib import Path
from typing import Any

import black
import datamodel_code_generator as dmcg
from datamodel_code_generator.format import PythonVersion

from runwire.bindings import codec, dynamic
from runwire.bindings.declarations import (
    Customary,
    EventGroup,
    ListOf,
    MapOf,
    Member,
    Named,
    Plan,
    Primitive,
    Struct,
    Type,
)
from runwire.bindings.naming import python_field
from runwire.catalog.keywords import Schema
from runwire_generator.rendering import TEMPLATES, banner, environment, paragraph, wrapped

_WIDTH = 88
_CLASS_BREAK = "# class: "
_FROM_CODEC = ("ABSENT", "Absent", "Json", "Record", "Timestamp")
_NULL = {"type": "null"}


def render(plan: Plan, *, standalone: bool = True) -> dict[str, str]:
    """Render a package. Unless it is standalone, it imports its codec from runwire."""
    templates = environment("python", docstring=_docstring)
    classes = _classes(plan)
    aliases = _aliases(plan)
    events = [struct for group in plan.groups for struct in group.structs]
    shared = {"plan": plan, "codec": "._codec" if standalone else codec.__name__}

    def module(description: str, body: str, siblings: list[str]) -> str:
        used = set(_names_used(body))
        return templates.get_template("module.py.j2").render(
            description=description,
            body=body,
            dataclasses=sorted(used & {"dataclass", "field"}),
            typing=sorted(used & {"ClassVar", "Literal", "TypeAlias"}),
            runtime=[name for name in _FROM_CODEC if name in used],
            siblings=sorted(used.intersection(siblings), key=_import_order),
            **shared,
        )

    type_names = [declaration.name for declaration in plan.types]
    types = "\n\n".join(
        [*(classes[name] for name in type_names if name in classes), *aliases.values()]
    )
    known = [struct.name for struct in events if struct.event_of]
    unions = templates.get_template("unions.py.j2").render(known=known, **shared)
    event_names = {"Event", *["KnownEvent"] * bool(known), *(g.union.name for g in plan.groups)}
    event_names |= {struct.name for struct in events}
    files = {
        "__init__.py": templates.get_template("__init__.py.j2").render(
            types=sorted(type_names, key=_import_order),
            events=sorted(event_names, key=_import_order),
            exported=sorted(
                {*type_names, *event_names, *_FROM_CODEC, "DecodeError", "decode", "encode"},
                key=_import_order,
            ),
            **shared,
        ),
        "_events.py": module(
            "A class for each kind of event.",
            "\n\n".join([*(classes[struct.name] for struct in events), unions]),
            type_names,
        ),
    }
    if types:
        files["_types.py"] = module("Payloads, and the types that kinds share.", types, [])
    mode = black.Mode(line_length=_WIDTH)
    files = {name: black.format_str(source, mode=mode) for name, source in files.items()}
    if standalone:
        files["_codec.py"] = Path(codec.__file__).read_text(encoding="utf-8")
    return {name: banner("python", plan.catalog, "#") + text for name, text in files.items()}


def _names_used(source: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                yield name
            case ast.AnnAssign(annotation=ast.Name("TypeAlias"), value=ast.Constant(str(quoted))):
                yield from _names_used(quoted)


def _import_order(name: str) -> tuple[bool, bool, str]:
    return not name.isupper(), name[0].islower(), name


def _docstring(text: str, indent: int = 0) -> str:
    escaped = paragraph(text).replace("\\", "\\\\").replace('"""', '\\"\\"\\"')
    escaped = re.sub(r'(?<!\\)((?:\\\\)*)"$', r'\1\\"', escaped)
    lines = wrapped(escaped, _WIDTH - indent - 6)
    if len(lines) < 2:
        return f'"""{escaped}"""' if escaped else ""
    return ("\n" + " " * indent).join(['"""' + lines[0], *lines[1:], '"""'])


def _aliases(plan: Plan) -> dict[str, str]:
    """Write each alias. One that uses a later alias is quoted, and so is any that uses it."""
    declarations = [d for d in plan.types if not isinstance(d, Struct)]
    late = {declaration.name for declaration in declarations}
    written = {}
    for declaration in declarations:
        value = " | ".join(dynamic.alternatives(declaration))
        if late.intersection(re.findall(r"\w+", value)):
            value = repr(value)
        else:
            late.remove(declaration.name)
        docstring = _docstring(declaration.description)
        written[declaration.name] = f"{declaration.name}: TypeAlias = {value}\n{docstring}"
    return written


def _classes(plan: Plan) -> dict[str, str]:
    structs = [d for d in plan.by_name.values() if isinstance(d, Struct)]
    group_of = {struct.name: group for group in plan.groups for struct in group.structs}
    definitions: Schema = {
        key: {"type": "object", "properties": {}} for key in [*plan.by_name, *_FROM_CODEC]
    }
    for struct in structs:
        definitions[struct.name]["properties"] = {
            f"field{index}": _member_schema(member) for index, member in enumerate(struct.members)
        }
    details = {
        struct.name: {"ours": _class_details(plan, struct, group_of.get(struct.name))}
        for struct in structs
    }
    # It warns about its jinja2 extra even where, as here, the extra is declared.
    warnings.filterwarnings("ignore", "Jinja2 will become optional", FutureWarning)
    source = dmcg.generate(
        {"$defs": {k: {**s, "required": list(s["properties"])} for k, s in definitions.items()}},
        input_file_type=dmcg.InputFileType.JsonSchema,
        output_model_type=dmcg.DataModelType.DataclassesDataclass,
        target_python_version=PythonVersion.PY_311,
        custom_template_dir=TEMPLATES / "python",
        extra_template_data=defaultdict(dict, details),
        enum_field_as_literal=dmcg.LiteralType.All,
        custom_class_name_generator=lambda name: name,
        skip_root_model=True,
        strict_nullable=True,
        strict_refs=True,
        allow_remote_refs=False,
        disable_timestamp=True,
        formatters=[],
    )
    assert isinstance(source, str)
    parts = (part.split("\n", 1) for part in source.split(f"\n{_CLASS_BREAK}")[1:])
    return {name: text.strip() for name, text in parts}


def _member_schema(member: Member) -> Schema:
    if member.constant is not None:
        return {"type": "string", "enum": [member.constant]}
    options = _options(member.type)
    if not member.required:
        options.append({"$ref": "#/$defs/Absent"} if member.can_be_null else _NULL)
    return _any_of(options)


def _any_of(options: list[Schema]) -> Schema:
    return {"anyOf": options} if options[1:] else options[0]


def _options(type: Type) -> list[Schema]:
    def reference(name: str) -> Schema:
        return {"$ref": f"#/$defs/{name}"}

    if isinstance(type, Named):
        return [reference(type.name)]
    if isinstance(type, Primitive):
        if type.name in ("json", "timestamp"):
            return [reference(dynamic.PRIMITIVES[type.name])]
        plain = {"type": "integer" if type.name == "unsigned" else type.name}
        return [{**plain, "enum": list(type.known)}, plain] if type.known else [plain]
    inner = _options(type.inner)
    if isinstance(type, ListOf):
        return [{"type": "array", "items": _any_of(inner)}]
    if isinstance(type, MapOf):
        return [{"type": "object", "additionalProperties": _any_of(inner)}]
    return [*inner, reference("Json") if isinstance(type, Customary) else _NULL]


def _class_details(plan: Plan, struct: Struct, group: EventGroup | None) -> dict[str, Any]:
    constants = {"KIND": struct.payload_of, "TAG": struct.open_tag}
    return {
        "break": _CLASS_BREAK,
        "base": struct.base or "Record",
        "docstring": _docstring(struct.description, 4),
        "constants": {name: repr(value) for name, value in constants.items() if value is not None},
        "fields": {f"field{index}": _field_details(m) for index, m in enumerate(struct.members)},
        "kind": _kind_alias(plan, struct, group) if group else None,
    }


def _field_details(member: Member) -> dict[str, str]:
    name = python_field(member.label)
    default = dynamic.default(member)
    value = "" if default is MISSING else repr(default)
    if name != member.wire:
        arguments = [f"default={value}"] * bool(value) + [f"metadata={{'wire': {member.wire!r}}}"]
        value = f"field({', '.join(arguments)})"
    description = member.description if member.constant is None else ""
    return {"name": name, "default": value, "docstring": _docstring(description, 4)}


def _kind_alias(plan: Plan, struct: Struct, group: EventGroup) -> dict[str, str | None] | None:
    """Let an event of a further envelope answer to the main envelope's name for its kind."""
    name = python_field(plan.groups[0].kind_field)
    tag = next((member for member in struct.members if member.wire == group.kind_field), None)
    if tag is None or any(python_field(member.label) == name for member in plan.members(struct)):
        return None
    if any(member.wire == plan.groups[0].kind_field for member in plan.members(struct)):
        return None
    constant = None if tag.constant is None else repr(tag.constant)
    return {"name": name, "constant": constant, "field": python_field(tag.label)}
