"""TypeScript bindings: interfaces, and a table of checks for the runtime to follow."""

import json
import re

from runwire.bindings.declarations import (
    Customary,
    ListOf,
    MapOf,
    Member,
    Named,
    Nullable,
    Plan,
    Primitive,
    Struct,
    Type,
)
from runwire_generator.rendering import TEMPLATES, banner, environment, paragraph, wrapped

_WIDTH = 100
_TYPES = {"timestamp": "Timestamp", "integer": "number", "unsigned": "number", "json": "Json"}
_CHECKS = {"timestamp": "string", "unsigned": "integer", "null": "nothing", "json": "anything"}
_WRAPPER_CHECKS = {ListOf: "list", MapOf: "map", Nullable: "nullable", Customary: "customary"}


def render(plan: Plan) -> dict[str, str]:
    def foreign_tags(struct: Struct) -> list[str]:
        """The other envelopes' kind fields, declared absent so that a switch on any compiles."""
        own = {member.wire for member in plan.members(struct)}
        return sorted({group.kind_field for group in plan.groups} - own)

    templates = environment(
        "typescript",
        comment=_comment,
        literal=_literal,
        key=_key,
        type=_type,
        member_type=_member_type,
        check=_check,
        member_check=_member_check,
        foreign_tags=foreign_tags,
    )
    files = {
        name: templates.get_template(f"{name}.j2").render(plan=plan)
        for name in ("index.ts", "types.ts", "checks.ts")
    }
    # Importing what is not used fails under `noUnusedLocals`.
    code = re.sub(r"/\*.*?\*/|\"(?:\\.|[^\"\\])*\"|\w+\??:", "", files["types.ts"], flags=re.DOTALL)
    used = sorted({"Json", "Raw", "Timestamp", "Unlisted"}.intersection(re.findall(r"\w+", code)))
    files["types.ts"] = (
        f'import type {{ {", ".join(used)} }} from "./runtime.js";\n{files["types.ts"]}'
    )
    files["runtime.ts"] = (TEMPLATES / "typescript/runtime.ts").read_text(encoding="utf-8")
    head = banner("typescript", plan.catalog, "//")
    return {name: f"{head}\n{text}" for name, text in files.items()}


def _comment(text: str, indent: int = 0) -> str:
    """Write a doc comment with its line ending, or nothing."""
    margin = " " * indent
    lines = wrapped(paragraph(text).replace("*/", "*\\/"), _WIDTH - indent - 7)
    if len(lines) < 2:
        return "".join(f"{margin}/** {line} */\n" for line in lines)
    return "".join(f"{margin}{line}\n" for line in ["/**", *(f" * {x}" for x in lines), " */"])


def _literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.isprintable())


def _key(name: str) -> str:
    if name == "__proto__":  # Any other spelling would set the prototype of an object literal.
        return '["__proto__"]'
    return name if re.fullmatch(r"[A-Za-z_$][A-Za-z0-9_$]*", name) else _literal(name)


def _type(type: Type) -> str:
    if isinstance(type, Named):
        return type.name
    if isinstance(type, Primitive):
        # `string & {}` keeps the known values from being swallowed by `string`.
        known = [*map(_literal, type.known), "(string & {})"] if type.known else []
        return " | ".join(known) or _TYPES.get(type.name, type.name)
    inner = _type(type.inner)
    if isinstance(type, ListOf):
        return f"({inner})[]" if " | " in inner else f"{inner}[]"
    if isinstance(type, MapOf):
        return f"{{ [key: string]: {inner} }}"
    return f"{inner} | {'Raw' if isinstance(type, Customary) else 'null'}"


def _member_type(member: Member) -> str:
    if member.constant is not None:
        return _literal(member.constant)
    return "Unlisted" if member.is_tag else _type(member.type)


def _check(type: Type) -> str:
    if isinstance(type, Named):
        return f'named("{type.name}")'
    if isinstance(type, Primitive):
        return f"is.{_CHECKS.get(type.name, type.name)}"
    return f"is.{_WRAPPER_CHECKS[type.__class__]}({_check(type.inner)})"


def _member_check(member: Member) -> str:
    if member.constant is not None:
        return f"is.constant({_literal(member.constant)})"
    return _check(member.type) if member.required else f"is.optional({_check(member.type)})"
