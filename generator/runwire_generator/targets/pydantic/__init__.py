"""Pydantic bindings: datamodel-code-generator writes the models, from a schema of the plan.

That schema has the plan's names and merged objects, which the user's own would not give. A base
class then holds the models to the contract, with the codec of the Python bindings.
"""

import re
import warnings
from collections.abc import Iterable
from importlib.util import find_spec

from runwire.bindings import python_hints
from runwire.bindings.plan.declarations import (
    JSON,
    Alias,
    Choice,
    Customary,
    Declaration,
    Enum,
    ListOf,
    Loose,
    MapOf,
    Member,
    Plan,
    Primitive,
    Struct,
    Tuple,
    Type,
    Union,
    is_inline_enum,
)
from runwire.bindings.plan.field_names import field_names
from runwire.bindings.plan.naming import python_field
from runwire.bindings.python_hints import literal
from runwire.documents.keywords import JsonSchema
from runwire.errors import RunwireError
from runwire.sdk.description import SdkDescription
from runwire_generator.projects import Project, ProjectFacts
from runwire_generator.rendering import banner, copied, environment, prose
from runwire_generator.targets import Package
from runwire_generator.targets.python import codec_files, layout, value_comments
from runwire_generator.targets.python.packaging import project_needing
from runwire_generator.targets.python.sdk import lazy_sdk, sdk_files

RESERVED = (
    *("Annotated", "Any", "ConfigDict", "Field", "Model", "NOTES", "Notes", "OtherJson"),
    *("TypeAliasType", "Union", "WrapValidator"),
)
_BASE_MODULE = "runwire_model"
"""Stands in for a relative import, which datamodel-code-generator does not take."""
_OF_BASE_MODEL = re.compile(
    r"construct|copy|from_orm|json|parse_(file|obj|raw)|schema(_json)?|update_forward_refs|validate"
    r"|model_(computed_fields|config|construct|copy|dump.*|extra|fields.*|json_schema|post_init)"
    r"|model_(parametrized_name|rebuild|validate.*)|self"
)
_NULL = {"type": "null"}


def render(plan: Plan, package: Package, sdk: SdkDescription) -> dict[str, str]:
    if not find_spec("datamodel_code_generator"):
        raise RunwireError("the pydantic target needs an extra: pip install 'runwire[pydantic]'")
    of_events = [each for each in plan.events if not isinstance(each, Struct)]
    models = [d for d in plan.declarations if d not in of_events and not is_inline_enum(d)]
    unions: dict[Declaration, python_hints.Hint] = {
        group.union: python_hints.event_hint(group) for group in plan.groups
    }
    aliases = [
        ("_Event" if d.name == "Event" else d.name, unions.get(d) or python_hints.value_of(d))
        for d in of_events
    ]
    inner = (each for each in plan.types if isinstance(each, Union))
    unknown_in = {
        v: union.name
        for union in inner
        for v in union.variants
        if v.open_tag and v.origin == union.origin
    }
    names = [each.name for each in (*models, *of_events)]
    names += ["DecodeError", "Event", "Json", "OtherJson", "Timestamp", "decode", "encode"]
    templates = environment(
        "pydantic", docstring=layout.docstring, imports=layout.imports, statement=layout.statement
    )
    files = {
        "__init__.py": templates.get_template("__init__.py.j2").render(
            plan=plan,
            models=[each.name for each in models],
            exported=layout.in_import_order(names, ignores_case=False),
            notes=filter(
                None, (_notes(each, unknown_in) for each in models if isinstance(each, Struct))
            ),
            aliases=aliases,
            readers=[union.name for union in unions] if len(plan.groups) > 1 else ["_Event"],
            lazy_sdk=lazy_sdk(sdk, taken=names),
        ),
        "_model.py": copied("pydantic", "_model.py.txt"),
        **({"_models.py": _models(models)} if models else {}),
        **codec_files(),
        **sdk_files(sdk, ".", is_standalone=True),
    }
    return {name: banner("pydantic", plan.catalog, "#") + text for name, text in files.items()}


def project(facts: ProjectFacts) -> Project:
    return project_needing(facts, ["pydantic>=2.11,<3", "typing-extensions>=4.12"])


def _models(declarations: list[Declaration]) -> str:
    import datamodel_code_generator as generator
    from datamodel_code_generator.format import Formatter, PythonVersion

    structs = (each for each in declarations if isinstance(each, Struct))
    names = {
        f"{struct.name}.{member.wire}": name
        for struct in structs
        for member, name in field_names(struct, _field_name).items()
        if name != member.wire
    }
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        source = generator.generate(
            {"$defs": {each.name: _definition(each) for each in declarations}},
            input_file_type=generator.InputFileType.JsonSchema,
            output_model_type=generator.DataModelType.PydanticV2BaseModel,
            target_python_version=PythonVersion.PY_311,
            base_class=f"{_BASE_MODULE}.Model",
            aliases=names,
            custom_class_name_generator=str,
            enum_field_as_literal=generator.LiteralType.All,
            use_type_alias=True,
            use_annotated=False,
            use_default_kwarg=True,
            use_schema_description=True,
            use_inline_field_description=True,
            use_single_line_docstring=True,
            use_double_quotes=True,
            skip_root_model=True,
            strict_nullable=True,
            strict_refs=True,
            allow_remote_refs=False,
            disable_timestamp=True,
            custom_file_header='# ruff: noqa\n"""The models, and the types that they use."""',
            formatters=[Formatter.BUILTIN],
        )
    assert isinstance(source, str)
    return re.sub(f"(?m)^from {_BASE_MODULE} ", "from ._model ", source, count=1).rstrip() + "\n"


def _field_name(text: str) -> str:
    name = python_field(text)
    return f"{name}_" if _OF_BASE_MODEL.fullmatch(name) else name


def _notes(struct: Struct, unknown_in: dict[Struct, str]) -> str | None:
    def names(key: str, wires: Iterable[str]) -> list[str]:
        listed = ", ".join(map(literal, wires))
        return [f"{key}=({listed},)"] if listed else []

    members = struct.all_members
    arguments = [
        *names("nullable", (m.wire for m in members if m.can_be_null and not m.required)),
        *names("lenient", (member.wire for member in members if member.is_lenient)),
        *names("tag", struct.open_tag or ()),
    ]
    if struct.is_closed:
        arguments.append("is_closed=True")
    if struct in unknown_in:
        arguments.append(f"unknown_in={literal(unknown_in[struct])}")
    if extra := python_hints.extra_hint(struct):
        arguments.append(f"extra={literal(python_hints.text_of(extra))}")
    return layout.call(f"NOTES[{struct.name}] = Notes(", arguments, ")") if arguments else None


def _definition(declaration: Declaration) -> JsonSchema:
    text = " ".join([prose(declaration.doc), *value_comments(declaration)]).strip()
    about = {"description": text} if text else {}
    match declaration:
        case Struct():
            members = declaration.all_members
            return about | {
                "type": "object",
                "properties": {member.wire: _member(member) for member in members},
                "required": [
                    member.wire for member in members if member.required and member.constant is None
                ],
            }
        case Tuple(items=items, least=least, rest=None) if least == len(items):
            fixed = {"prefixItems": list(map(_schema, items)), "minItems": least, "maxItems": least}
            return about | {"type": "array", **fixed}
        case Tuple():  # The generator has no tuple of varying length.
            types = declaration.uses()
            options = [
                each for type in ([JSON] if JSON in types else types) for each in _options(type)
            ]
            return about | {"type": "array", "items": _any_of(options)}
        case Enum():
            return about | _any_of(_values(declaration))
    assert isinstance(declaration, Union | Choice | Alias)
    return about | {"anyOf": [each for type in declaration.uses() for each in _options(type)]}


def _member(member: Member) -> JsonSchema:
    about = {"description": prose(member.doc)} if prose(member.doc) else {}
    if member.constant is None:
        options = _options(member.type)
        return about | _any_of(options if member.required else [*options, _NULL])
    only = {"type": "string", "enum": [member.constant]}
    value: JsonSchema = only if member.required else {"anyOf": [only, _NULL]}
    return about | value | {"default": member.constant}


def _any_of(options: list[JsonSchema]) -> JsonSchema:
    distinct = [each for index, each in enumerate(options) if each not in options[:index]]
    return {"anyOf": distinct} if len(distinct) > 1 else distinct[0]


def _schema(type: Type) -> JsonSchema:
    return _any_of(_options(type))


def _values(enum: Enum) -> list[JsonSchema]:
    listed = {"type": enum.base, "enum": [each.value for each in enum.values]}
    return [listed, {"type": enum.base}] if enum.is_open else [listed]


def _ours(name: str) -> JsonSchema:
    return {"type": "object", "customTypePath": f"{_BASE_MODULE}.{name}"}


def _options(type: Type) -> list[JsonSchema]:
    match type:
        case Enum(is_inline=True):
            return _values(type)
        case Declaration(name=name):
            return [{"$ref": f"#/$defs/{name}"}]
        case Primitive(name="json" | "timestamp" as name):
            return [_ours(name.capitalize())]
        case Primitive(name=name, only=only):
            plain = {"type": "integer" if name == "unsigned" else name}
            return [plain if only is None else {**plain, "enum": [only]}]
        case ListOf(inner=inner):
            return [{"type": "array", "items": _schema(inner)}]
        case MapOf(inner=inner):
            return [{"type": "object", "additionalProperties": _schema(inner)}]
    beside = {Customary: _ours("Json"), Loose: _ours("OtherJson")}.get(type.__class__, _NULL)
    return [*_options(type.inner), beside]
