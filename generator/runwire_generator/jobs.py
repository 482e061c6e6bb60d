"""What to generate: one target from the command line, or those that a project lists."""

import tomllib
from pathlib import Path
from typing import Any, Literal

import msgspec

from runwire.catalog import built_in_names, load_catalog
from runwire.errors import RunwireError
from runwire.paths import resolved
from runwire_generator import projects, targets
from runwire_generator.output import GeneratedFiles


class Target(msgspec.Struct, forbid_unknown_fields=True):
    """One thing to generate, as `runwire.toml` lists it."""

    lang: targets.Language | Literal["docs"]
    out: str
    catalog: str | list[str] = []
    """Several only for docs, where none means every built-in one."""
    standalone: bool = True
    """Python only. If false, the package uses the codec in runwire instead of a copy."""
    strict: bool = False
    """Fail where bindings would have plain JSON in place of a type."""
    package: str | None = None
    """With a name, `out` is a project that can be published under it."""


class _Settings(msgspec.Struct, forbid_unknown_fields=True):
    targets: list[Target]


def project_outputs(start: Path, *, strict: bool = False) -> list[GeneratedFiles]:
    """Render the targets of the nearest runwire.toml, or pyproject.toml with `[tool.runwire]`."""
    file, table = _find_settings(start)
    try:
        listed = msgspec.convert(table, _Settings).targets
    except msgspec.ValidationError as error:
        raise RunwireError(f"{file}: {error}") from None
    places = [(target.lang, resolved(file.parent / target.out)) for target in listed]
    if not listed or len(set(places)) < len(places):
        problem = "two targets have the same lang and out" if listed else "lists no targets"
        raise RunwireError(f"{file}: {problem}")
    return [render(target, file.parent, strict=strict) for target in listed]


def render(target: Target, base: Path, *, strict: bool = False) -> GeneratedFiles:
    """Render a target whose paths are relative to `base`."""
    names = [target.catalog] if isinstance(target.catalog, str) else target.catalog
    catalogs = [load_catalog(n if n in built_in_names() else base / n) for n in names]
    folder = base / target.out
    if target.lang == "docs":
        if target.package is not None:
            raise RunwireError(f"the docs target for {folder} cannot have a package")
        from runwire_generator.targets import docs

        pages = docs.render(catalogs or [load_catalog(name) for name in built_in_names()])
        return GeneratedFiles(target.lang, folder, pages)
    if len(catalogs) != 1:
        raise RunwireError(f"the {target.lang} target for {folder} needs exactly one catalog")
    project = projects.Project("", {})
    if target.package is not None:
        facts = projects.facts_of(catalogs[0], target.package, is_standalone=target.standalone)
        project = targets.project(target.lang, facts)
    source = folder / project.source_folder
    package = targets.Package(resolved(source).name, target.standalone, target.package)
    files, remarks = targets.render(target.lang, catalogs[0], package)
    if target.package is not None:
        files[projects.SCHEMA_FILE] = projects.schema_text(catalogs[0], target.lang)
    notes = [f"{catalogs[0].files.place(each.origin)}: {each.message}" for each in remarks]
    if notes and (strict or target.strict):
        more = f" (and {len(notes) - 1} more; `runwire lint` lists all)" if len(notes) > 1 else ""
        raise RunwireError(f"{notes[0]}; strict generation does not allow that{more}")
    prefix = f"{project.source_folder}/" if project.source_folder else ""
    placed = {prefix + name: text for name, text in files.items()}
    return GeneratedFiles(target.lang, folder, placed, notes, project)


def _find_settings(start: Path) -> tuple[Path, Any]:
    for depth in range(len(start.resolve().parents) + 1):
        folder = start.joinpath(*[".."] * depth)
        if (file := folder / "runwire.toml").is_file():
            document = _read_toml(file)
            return file, document.get("tool", {}).get("runwire", document)
        if (file := folder / "pyproject.toml").is_file():
            table = _read_toml(file).get("tool", {}).get("runwire")
            if table is not None:
                return file, table
    raise RunwireError(
        "nothing to generate: give CATALOG --lang LANG --out DIR, "
        "or list targets in runwire.toml or under [tool.runwire] in pyproject.toml"
    )


def _read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise RunwireError(f"{file}: {error}") from None
