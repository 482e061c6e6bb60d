"""The languages that bindings come in. Each has a folder, with its renderer and its templates.

A renderer has `render(plan, package)`, and `RESERVED`, the type names that it cannot use. It may
have `spelling`, which changes a type's name to one that its language allows.
"""

from importlib import import_module
from typing import Literal, NamedTuple

from runwire.bindings.plan.declarations import Plan, Remark
from runwire.bindings.plan.planner import plan_bindings
from runwire.catalog import Catalog

Language = Literal["python", "pydantic", "typescript", "go", "rust"]


class Package(NamedTuple):
    """Where bindings go, and whether Python ones get a copy of the codec."""

    folder_name: str
    is_standalone: bool


def render(
    language: Language, catalog: Catalog, package: Package
) -> tuple[dict[str, str], list[Remark]]:
    planned = plan(language, catalog)
    return import_module(f"{__name__}.{language}").render(planned, package), planned.remarks


def plan(language: Language, catalog: Catalog) -> Plan:
    renderer = import_module(f"{__name__}.{language}")
    return plan_bindings(catalog, renderer.RESERVED, getattr(renderer, "spelling", str))
