"""Builds the Python classes of a catalog in memory, for one with no generated bindings."""

import sys
from dataclasses import field, make_dataclass
from functools import lru_cache
from types import ModuleType
from typing import Any, Literal

from runwire.bindings import codec, python_hints
from runwire.bindings.plan.declarations import Member, Struct
from runwire.bindings.plan.field_names import field_names
from runwire.bindings.plan.naming import python_field
from runwire.bindings.plan.planner import plan_bindings
from runwire.bindings.python_hints import text_of
from runwire.catalog import Catalog


@lru_cache(maxsize=16)
def event_reader(catalog: Catalog, class_name: str | None = None) -> codec.Reader:
    """Return a function from a parsed line to an event or, if one is named, to that class."""
    plan = plan_bindings(catalog, python_hints.RESERVED)
    # The codec looks annotations up in the module of a class, so the classes need one.
    module = ModuleType(f"{__name__}@{len(sys.modules)}")
    sys.modules[module.__name__] = module
    namespace = vars(module)
    namespace.update({name: getattr(codec, name) for name in codec.__all__}, Literal=Literal)
    for declaration in plan.declarations:
        if isinstance(declaration, Struct):
            namespace[declaration.name] = _class(declaration, module.__name__)
        else:
            namespace[declaration.name] = text_of(python_hints.value_of(declaration))
    if class_name:
        return codec.event_reader(namespace.get(class_name, codec.Record), module=module.__name__)
    unions = (text_of(python_hints.event_hint(group)) for group in plan.groups)
    return codec.event_reader(*unions, module=module.__name__)


def _class(struct: Struct, module: str) -> type:
    members = [_field(*each) for each in field_names(struct, python_field).items()]
    if extra := python_hints.extra_hint(struct):
        members.append(("extra", text_of(extra), field(default_factory=dict)))
    bases = (codec.Record, codec.ClosedObject) if struct.is_closed else (codec.Record,)
    cls = make_dataclass(struct.name, members, bases=bases, slots=True, kw_only=True)
    cls.__module__, cls.__doc__ = module, struct.doc.text
    cls.TAG = struct.open_tag  # type: ignore[attr-defined]
    return cls


def _field(member: Member, name: str) -> tuple[str, str, Any]:
    hint, default = python_hints.member_hint(member), python_hints.field_default(member)
    metadata = {"wire": member.wire} | ({"lenient": True} if member.is_lenient else {})
    return name, text_of(hint), field(default=default, metadata=metadata)
