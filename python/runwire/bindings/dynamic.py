"""Builds the Python classes of a catalog in memory, for one with no generated bindings."""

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
    Plan,
    Primitive,
    Struct,
    Tagged,
    Type,
)
from runwire.bindings.naming import python_field
from runwire.bindings.planner import survey
from runwire.catalog import Catalog
from runwire.catalog.bundle import UniqueNames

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
def event_reader(catalog: Catalog, class_name: str | None = None) -> codec.Reader:
    """Return a function from a parsed line to an event. What has no class is plain JSON."""
    plan = survey(catalog, (), requires_tags=False)[0]
    # The codec looks annotations up in the module of a class, so the classes need one.
    module = ModuleType(f"runwire.events.{catalog.name}@{len(sys.modules)}")
    sys.modules[module.__name__] = module
    namespace = vars(module)
    namespace.update(Json=codec.Json, Literal=Literal, Timestamp=codec.Timestamp)
    for declaration in plan.by_name.values():
        if isinstance(declaration, Struct):
            names = UniqueNames()
            members = [_field(member, names) for member in plan.members(declaration)]
            cls = make_dataclass(
                declaration.name, members, bases=(codec.Record,), slots=True, kw_only=True
            )
            cls.__module__, cls.__doc__ = module.__name__, declaration.description
            cls.TAG = declaration.open_tag  # type: ignore[attr-defined]
            namespace[declaration.name] = cls
        else:
            namespace[declaration.name] = " | ".join(alternatives(declaration))
    if class_name:
        return codec.event_reader(namespace.get(class_name, codec.Record))
    if not catalog.has_source and all(len(e.kind or ()) == 1 for e in catalog.envelopes.values()):
        return codec.event_reader(*(eval(namespace[g.union.name], namespace) for g in plan.groups))
    return _by_kind(catalog, plan, namespace)


def _by_kind(catalog: Catalog, plan: Plan, classes: dict[str, Any]) -> codec.Reader:
    """Let the catalog tell the kind, which the codec can do only by a tag at the top level."""
    tables = []
    for envelope, group in zip(catalog.envelopes.values(), plan.groups, strict=True):
        keys = [*catalog.kinds, *catalog.splits, None]
        readers = (codec.event_reader(classes[name]) for name in group.union.variants)
        tables.append((envelope, dict(zip(keys, readers, strict=False))))
    untyped = codec.event_reader(codec.Record)

    def read(value: Any) -> Any:
        names = value.keys() if isinstance(value, dict) else set()
        fitting = (table for table in tables if names >= set(table[0].record.required))
        envelope, readers = next(fitting, tables[0]) if tables[1:] else tables[0]
        kind = catalog.kind_of(envelope, value)
        if kind not in readers and kind is not None:
            kind = kind.partition("/")[0] if kind.partition("/")[0] in catalog.splits else None
        return readers.get(kind, untyped)(value)

    return read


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


def _field(member: Member, names: UniqueNames) -> tuple[str, str, Any]:
    details = field(default=default(member), metadata={"wire": member.wire})
    return names.claim(python_field(member.label)), hint(member.type), details
