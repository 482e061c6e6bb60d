"""The languages that bindings come in. Each has a folder, with its renderer and its templates.

A renderer has `render(plan, package, sdk)`, and `RESERVED`, the type names that it cannot use. It
may have `spelling`, which changes a type's name to one that its language allows, and
`project(facts)`, which gives the files that `--package` adds.
"""

from importlib import import_module
from typing import Literal, NamedTuple

from runwire.bindings.plan.declarations import Plan, Remark
from runwire.bindings.plan.planner import plan_bindings
from runwire.catalog import Catalog
from runwire.errors import RunwireError
from runwire_generator.projects import Project, ProjectFacts
from runwire_generator.sdk_description import describe

Language = Literal["python", "pydantic", "typescript", "go", "rust"]


class Package(NamedTuple):
    """Where bindings go, and whether Python ones get a copy of the codec."""

    folder_name: str
    is_standalone: bool
    name: str | None = None
    """The name that it is published under, if `--package` gave one."""


def render(
    language: Language, catalog: Catalog, package: Package
) -> tuple[dict[str, str], list[Remark]]:
    planned = plan(language, catalog)
    renderer = import_module(f"{__name__}.{language}")
    return renderer.render(planned, package, describe(catalog, planned)), planned.remarks


def project(language: Language, facts: ProjectFacts) -> Project:
    renderer = import_module(f"{__name__}.{language}")
    if not hasattr(renderer, "project"):
        raise RunwireError(f"the {language} target cannot write a package")
    made: Project = renderer.project(facts)
    return made


def plan(language: Language, catalog: Catalog) -> Plan:
    renderer = import_module(f"{__name__}.{language}")
    return plan_bindings(catalog, renderer.RESERVED, getattr(renderer, "spelling", str))
