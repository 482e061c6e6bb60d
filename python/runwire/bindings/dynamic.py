"""Builds the Python classes of a catalog in memory, for a folder with no generated bindings."""

import sys
from dataclasses import MISSING, field, make_dataclass
from functools import lru_cache
from types import ModuleType
from typing import Any, Literal

from runwire.bindings import codec
from runwire.bindings.declarations import (
    Alias,
    Choice,
    Customary,
    Declaration,
    ListOf,
    MapOf,
    Member,
    Named,
    Primitive,
    Struct,
    Tagged,
    Type,
)
from runwire.bindings.naming import python_field
from runwire.bindings.planner import plan_bindings
from runwire.catalog import Catalog

PRIMITIVES = {
    "string": "str",
    "timestamp": "Timestamp",
    "integer": "int",
    "unsigned": "int",
    "number": "float",
    "boolean": "bool",
    "null": "None",
    "json": "Json",
}


@lru_cache(maxsize=16)
def event_reader(catalog: Catalog) -> codec.Reader:
    """Return a function from a parsed line to an event."""
    plan = plan_bindings(catalog, "python")
    # The codec looks annotations up in the module of a class, so the classes need one.
    module = ModuleType(f"runwire.events.{catalog.name}@{len(sys.modules)}")
    sys.modules[module.__name__] = module
    namespace = vars(module)
    namespace.update(Json=codec.Json, Literal=Literal, Timestamp=codec.Timestamp)
    for declaration in plan.by_name.values():
        if isinstance(declaration, Struct):
            members = [_field(member) for member in plan.members(declaration)]
            cls = make_dataclass(
                declaration.name, members, bases=(codec.Record,), slots=True, kw_only=True
            )
            cls.__module__, cls.__doc__ = module.__name__, declaration.description
            cls.TAG = declaration.open_tag  # type: ignore[attr-defined]
            namespace[declaration.name] = cls
        else:
            namespace[declaration.name] = " | ".join(alternatives(declaration))
    return codec.event_reader(*(eval(namespace[g.union.name], namespace) for g in plan.groups))


def alternatives(declaration: Declaration) -> list[str]:
    """Return the type hints whose union a declaration stands for."""
    if isinstance(declaration, Tagged):
        return list(declaration.variants)
    if isinstance(declaration, Choice):
        return [hint(option) for option in declaration.options.values()]
    assert isinstance(declaration, Alias)
    return [hint(declaration.type)]


def hint(type: Type) -> str:
    if isinstance(type, Primitive):
        known = f"Literal[{', '.join(map(repr, type.known))}] | " if type.known else ""
        return known + PRIMITIVES[type.name]
    if isinstance(type, Named):
        return type.name
    forms = {ListOf: "list[{}]", MapOf: "dict[str, {}]", Customary: "{} | Json"}
    return forms.get(type.__class__, "{} | None").format(hint(type.inner))


def default(member: Member) -> Any:
    """Return what a field holds unless it is set: its constant, None, ABSENT or MISSING."""
    if member.required:
        return MISSING if member.constant is None else member.constant
    return codec.ABSENT if member.can_be_null else None


def _field(member: Member) -> tuple[str, str, Any]:
    details = field(default=default(member), metadata={"wire": member.wire})
    return python_field(member.label), hint(member.type), details
