"""What to generate: one target from the command line, or those that a project lists."""

import tomllib
from pathlib import Path
from typing import Any, Literal

import msgspec

from runwire.bindings.planner import plan_bindings
from runwire.catalog import Catalog, built_in_names, load_catalog
from runwire.errors import RunwireError
from runwire.paths import resolved
from runwire_generator.output import Output

Language = Literal["python", "typescript", "go", "docs"]


class Target(msgspec.Struct, forbid_unknown_fields=True):
    lang: Language
    out: str
    catalog: str | list[str] = []
    """Several only for docs, where none means every built-in one."""
    standalone: bool = True
    """Python only. If false, the package uses the codec in runwire instead of a copy."""


class _Settings(msgspec.Struct, forbid_unknown_fields=True):
    targets: list[Target]


def project_outputs(start: Path) -> list[Output]:
    """Render the targets of the nearest runwire.toml, or pyproject.toml with `[tool.runwire]`."""
    file, table = _find_settings(start)
    try:
        targets = msgspec.convert(table, _Settings).targets
    except msgspec.ValidationError as error:
        raise RunwireError(f"{file}: {error}") from None
    places = [(target.lang, resolved(file.parent / target.out)) for target in targets]
    if not targets or len(set(places)) < len(places):
        problem = "two targets have the same lang and out" if targets else "lists no targets"
        raise RunwireError(f"{file}: {problem}")
    return [render(target, file.parent) for target in targets]


def render(target: Target, base: Path) -> Output:
    """Render a target whose paths are relative to `base`."""
    names = [target.catalog] if isinstance(target.catalog, str) else target.catalog
    catalogs = [load_catalog(n if n in built_in_names() else base / n) for n in names]
    folder = base / target.out
    if target.lang != "docs" and len(catalogs) != 1:
        raise RunwireError(f"the {target.lang} target for {folder} needs exactly one catalog")
    return Output(target.lang, folder, _files(target, catalogs, folder))


def _files(target: Target, catalogs: list[Catalog], folder: Path) -> dict[str, str]:
    # Imported one by one, since the Python target alone loads hundreds of modules.
    if target.lang == "docs":
        from runwire_generator.targets import docs

        return docs.render(catalogs or [load_catalog(name) for name in built_in_names()])
    plan = plan_bindings(catalogs[0], target.lang)
    if target.lang == "python":
        from runwire_generator.targets import python

        return python.render(plan, standalone=target.standalone)
    from runwire_generator.targets import go, typescript

    return (
        go.render(plan, resolved(folder).name) if target.lang == "go" else typescript.render(plan)
    )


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
