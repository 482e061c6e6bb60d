"""TypeScript bindings: interfaces, a table of checks for the run time to follow, and the SDK."""

import json
import re

from runwire.bindings.plan.declarations import (
    JSON,
    Customary,
    Declaration,
    Doc,
    Enum,
    ListOf,
    Loose,
    MapOf,
    Member,
    Nullable,
    Plan,
    Primitive,
    Struct,
    Tuple,
    Type,
    json_type_of,
)
from runwire.bindings.plan.dispatch import selection
from runwire.sdk.description import SdkDescription
from runwire_generator.rendering import banner, default_of, environment, paragraph, wrapped
from runwire_generator.sdk_description import as_json
from runwire_generator.targets import Package
from runwire_generator.targets.typescript.bundling import joined_modules
from runwire_generator.targets.typescript.packaging import project

__all__ = ["RESERVED", "project", "render"]

RESERVED = ()
_WIDTH = 100
_PIECE_LENGTH = 92
_SDK_VALUES = ["Kind", "OrderError", "ReadError", "Reader", "Verifier", "Writer"]
_SDK_TYPES = ["Draft", "Finding", "ReaderOptions", "Results", "Severity", "StreamFormat", "Types"]
_SDK_TYPES += ["VerifierOptions", "WriterOptions"]
_FUNCTIONS = ["decode", "decodeAs", "decodeResult", "encode", "fromValue", "kindOf"]
_TYPES = {"timestamp": "Timestamp", "integer": "number", "unsigned": "number", "json": "Json"}
_CHECKS = {"timestamp": "string", "unsigned": "integer", "null": "nothing", "json": "anything"}
_WRAPPER_CHECKS = {ListOf: "list", MapOf: "map", Nullable: "nullable", Customary: "customary"}
_INHERITED = frozenset(
    {"__defineGetter__", "__defineSetter__", "__lookupGetter__", "__lookupSetter__", "__proto__"}
    | {"constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString"}
    | {"toString", "valueOf"}
)


def render(plan: Plan, package: Package, sdk: SdkDescription) -> dict[str, str]:
    events = {variant for group in plan.groups for variant in group.union.variants}

    def foreign_tags(struct: Struct) -> list[str]:
        """The other envelopes' kind fields, declared absent so that a switch on any compiles."""
        if struct not in events or len(plan.groups) == 1:
            return []
        tags = {group.kind[0] for group in plan.groups}
        return sorted(tag for tag in tags if not struct.member(tag))

    templates = environment(
        "typescript",
        comment=_comment,
        literal=_literal,
        key=_key,
        type=_type,
        member_type=_member_type,
        rest_type=_rest_type,
        tuple_type=_tuple_type,
        enum_type=_enum_type,
        check=_check,
        member_check=_member_check,
        in_checking_order=_in_checking_order,
        read=_read,
        foreign_tags=foreign_tags,
        selection=selection,
    )
    templates.globals.update(made_once=_made_once(plan))
    others = {group.union: group.others for group in plan.groups}
    type_names = [each.name for each in plan.declarations if not _is_inline(each)]
    if len(plan.groups) > 1:
        type_names.append("Event")

    def filled(name: str, **more: object) -> str:
        template = templates.get_template(f"{name}.ts.j2")
        return template.render(plan=plan, others=others, JSON=JSON, type_names=type_names, **more)

    catalog = filled(
        "catalog",
        sdk=sdk,
        results=_results(plan, sdk),
        numbered=_numbered_members(sdk),
        description=_description_pieces(sdk),
    )
    index = filled(
        "index",
        modules=joined_modules({"checks": filled("checks"), "catalog": catalog}),
        functions=_FUNCTIONS,
        values=_SDK_VALUES,
        only_types=_SDK_TYPES,
        free_values=[name for name in _SDK_VALUES if name not in type_names],
        free_types=[name for name in _SDK_TYPES if name not in type_names],
    )
    files = {"index.ts": index, "types.ts": filled("types")}
    # Importing what is not used fails under `noUnusedLocals`.
    code = re.sub(r"/\*.*?\*/|\"(?:\\.|[^\"\\])*\"|\w+\??:", "", files["types.ts"], flags=re.DOTALL)
    if used := sorted({"Json", "Raw", "Timestamp", "Unlisted"} & {*re.findall(r"\w+", code)}):
        imports = f'import type {{ {", ".join(used)} }} from "./index.js";\n'
        files["types.ts"] = imports + files["types.ts"]
    head = banner("typescript", plan.catalog, "//")
    return {name: f"{head}\n{text.lstrip()}" for name, text in files.items()}


def _is_inline(declaration: Declaration) -> bool:
    return isinstance(declaration, Enum) and declaration.is_inline


def _results(plan: Plan, sdk: SdkDescription) -> dict[str, str]:
    """By JSON-RPC method, the type of its result."""
    written = {
        each.name: _type(each) if _is_inline(each) else f"types.{each.name}"
        for each in plan.case_types.values()
    }
    return {method: written[name] for method, name in sdk.result_types.items()}


def _numbered_members(sdk: SdkDescription) -> list[str]:
    """The members of an event itself that a writer fills in with a sequence number."""
    fields = (each.sequence.field for each in sdk.envelopes if each.sequence)
    return sorted({field[0] for field in fields if len(field) == 1})


def _description_pieces(sdk: SdkDescription) -> list[str]:
    """Each is ready to stand between single quotes."""
    text = as_json(sdk)
    pieces = (text[start : start + _PIECE_LENGTH] for start in range(0, len(text), _PIECE_LENGTH))
    return [re.sub(r"[\\']", r"\\\g<0>", piece) for piece in pieces]


def _comment(doc: Doc, indent: int = 0) -> str:
    """Write a doc comment with its line ending, or nothing."""
    margin = " " * indent
    texts = [paragraph(doc.text).replace("@", "\\@")]
    if doc.default:
        texts.append(f"@default {paragraph(default_of(doc))}")
    if doc.is_deprecated:
        texts.append("@deprecated")
    lines = [
        line for text in texts for line in wrapped(text.replace("*/", "*\\/"), _WIDTH - indent - 7)
    ]
    if len(lines) < 2:
        return "".join(f"{margin}/** {line} */\n" for line in lines)
    return "".join(f"{margin}{line}\n" for line in ["/**", *(f" * {x}" for x in lines), " */"])


def _literal(value: str | int) -> str:
    return json.dumps(value, ensure_ascii=not str(value).isprintable())


def _key(name: str) -> str:
    if name == "__proto__":  # Any other spelling would set the prototype of an object literal.
        return '["__proto__"]'
    return name if re.fullmatch(r"[A-Za-z_$][A-Za-z0-9_$]*", name) else _literal(name)


def _enum_type(enum: Enum) -> list[tuple[str, Doc]]:
    types = [(_literal(each.value), each.doc) for each in enum.values]
    if enum.is_open:  # `string & {}` keeps the known values from being swallowed by `string`.
        types.append((f"({_type(Primitive(enum.base))} & {{}})", Doc()))
    return types


def _type(type: Type) -> str:
    match type:
        case Enum(is_inline=True):
            return " | ".join(text for text, _ in _enum_type(type))
        case Declaration(name=name):
            return name
        case Primitive(name=name, only=only):
            return _TYPES.get(name, name) if only is None else _literal(only)
        case ListOf(inner=inner):
            return f"{_operand(inner)}[]"
        case MapOf(inner=inner):
            return f"{{ [key: string]: {_type(inner)} }}"
    return f"{_type(type.inner)} | {'null' if isinstance(type, Nullable) else 'Raw'}"


def _operand(type: Type) -> str:
    return f"({_type(type)})" if " | " in _type(type) or _type(type)[0] == "-" else _type(type)


def _tuple_type(declaration: Tuple) -> str:
    items = [_type(item) for item in declaration.items[: declaration.least]]
    items += [f"{_operand(item)}?" for item in declaration.items[declaration.least :]]
    if declaration.rest:
        items.append(f"...{_operand(declaration.rest)}[]")
    return f"[{', '.join(items)}]"


def _member_type(member: Member, owner: Struct) -> str:
    if member.constant is not None:
        return _literal(member.constant)
    return "Unlisted" if owner.open_tag == (member.wire,) else _type(member.type)


def _rest_type(struct: Struct) -> str | None:
    """An index signature has to cover the fields too."""
    if struct.rest == JSON:
        return "unknown" if struct.open_tag or not struct.all_members else None
    types = [_type(struct.rest), *(_member_type(each, struct) for each in struct.all_members)]
    if any(not each.required for each in struct.all_members):
        types.append("undefined")
    return " | ".join(dict.fromkeys(types))


def _check(type: Type) -> str:
    match type:
        case Enum(is_open=True, base=base):
            return f"is.{base}"
        case Declaration(name=name):
            return f'named("{name}")'
        case Primitive(name=name, only=only):
            check = f"is.{_CHECKS.get(name, name)}"
            return check if only is None else f"is.listed({check}, [{_literal(only)}])"
        case Loose(inner=inner):
            return f'is.loose("{json_type_of(inner)}", {_check(inner)})'
    return f"is.{_WRAPPER_CHECKS[type.__class__]}({_check(type.inner)})"


def _member_check(member: Member) -> str:
    is_constant = member.constant is not None
    check = (
        f"is.constant({_literal(member.constant or '')})" if is_constant else _check(member.type)
    )
    return f"is.lenient({check})" if member.is_lenient else check


def _made_once(plan: Plan) -> dict[str, str]:
    """Name the members' checks that a call makes, so that it is not repeated for each object."""
    structs = (each for each in plan.declarations if isinstance(each, Struct))
    checks = (_member_check(member) for struct in structs for member in struct.all_members)
    calls = dict.fromkeys(check for check in checks if check.endswith(")"))
    return {call: f"check{number}" for number, call in enumerate(calls, 1)}


def _in_checking_order(struct: Struct) -> list[Member]:
    """Constants go early, as they rule a variant out. An object's keys start with its indexes."""

    def rank(member: Member) -> tuple[int, int]:
        is_index = re.fullmatch("0|[1-9][0-9]{0,8}", member.wire)
        return (0, int(member.wire)) if is_index else (1, member.constant is None)

    return sorted(struct.all_members, key=rank)


def _read(name: str) -> str:
    return f"is.own(o, {_literal(name)})" if name in _INHERITED else f"o[{_literal(name)}]"
