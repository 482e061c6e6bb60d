"""Writes a catalog again, with what streams add to it."""

import posixpath
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from runwire.catalog import Catalog
from runwire.catalog.catalog import split_head
from runwire.documents.files import YAML_SUFFIXES
from runwire.documents.origins import Origin
from runwire.errors import OnError, RunwireError
from runwire.input.blocks import MAX_LINE_BYTES
from runwire.paths import entries_under, resolved
from runwire_generator.infer.additions import Additions
from runwire_generator.infer.branches import add_branch
from runwire_generator.infer.observing import observe
from runwire_generator.infer.sharing import names_in_use
from runwire_generator.infer.sketch import DESCRIPTION, pinned
from runwire_generator.infer.workspace import Workspace, refuse_occupied


def extend(
    catalog: Catalog,
    streams: Sequence[str],
    out: Path,
    on_error: OnError,
    *,
    values: bool = False,
    max_line_bytes: int = MAX_LINE_BYTES,
) -> list[Path]:
    """Write the catalog with its additions, in place or to a new place. Returns what changed."""
    folder, file = _destination(catalog, out)
    additions = Additions(catalog, values)
    for observed in observe(streams, catalog, on_error, max_line_bytes):
        assert observed.envelope
        additions.take(observed.envelope, observed, on_error)
    workspace = Workspace(_contents(catalog), catalog.location)
    _apply(additions, catalog, workspace)
    return workspace.save(folder, renamed={catalog.location.file: file} if file else {})


def _destination(catalog: Catalog, out: Path) -> tuple[Path, str | None]:
    """Return the folder to write to and, for a schema that is written alone, its new name."""
    files, read = catalog.files, catalog.files.read_so_far
    schemas = [name for name in read if name != files.manifest.file]
    if any(name.startswith("../") and not files.is_borrowed(name) for name in read):
        raise RunwireError(f"{catalog.location}: --extend needs all its files inside its folder")
    if "patch" in catalog.manifest:
        raise RunwireError(f"{catalog.location}: --extend would change a source that has a patch")
    if any(name.lower().endswith(YAML_SUFFIXES) for name in schemas):
        raise RunwireError(
            f"{catalog.location}: --extend would lose YAML's comments; it needs JSON"
        )
    if resolved(out) in (resolved(catalog.folder), resolved(files.path(catalog.location.file))):
        return catalog.folder, None
    if not (catalog.has_source and out.suffix == ".json"):
        refuse_occupied(out)
        return out, None
    if out.exists():
        raise RunwireError(f"{out}: already exists; give --out a new file, or the schema's own")
    if len(schemas) > 1:
        raise RunwireError(f"{catalog.location}: has several files, so give --out a folder")
    return out.parent, out.name


def _contents(catalog: Catalog) -> dict[str, bytes]:
    files = catalog.files
    if catalog.has_source:  # Its folder can be a whole project.
        names = {*files.read_so_far, catalog.location.file}
        return {n: files.path(n).read_bytes() for n in names if not files.is_borrowed(n)}
    return {
        name: Path(entry).read_bytes()
        for name, entry in entries_under(catalog.folder)
        if not name.startswith(".git/")
        and (name in files.read_so_far if entry.is_symlink() else entry.is_file())
    }


def _apply(additions: Additions, catalog: Catalog, workspace: Workspace) -> None:
    def edit(origin: Origin) -> dict[str, Any]:
        if origin.file.startswith("../"):
            origin = Origin(origin.file.split("/", 2)[2], origin.pointer)
        return workspace.edit(origin)

    changed = [*additions.fields, *additions.opened, *additions.values]
    changed += (key[0] for key in additions.variants)
    if any(origin.file.startswith("../") for origin in changed):
        _adopt_built_in_types(catalog, workspace)
    in_use = names_in_use(catalog) if additions.fields else {}
    for origin, fields in additions.fields.items():
        for name, sketch in fields.items():
            schema = {"description": DESCRIPTION}
            if name not in in_use.get(origin, ()):
                schema |= sketch.schema()
            edit(origin).setdefault("properties", {})[name] = schema
    for origin in additions.opened:
        edit(origin)["additionalProperties"] = True
    for origin, values in additions.values.items():
        edit(origin).setdefault("x-extensible-enum", []).extend(values)
    for (origin, tag, name), sketch in additions.variants.items():
        union = edit(origin)
        branch = pinned(sketch.schema(), (tag,), {"const": name})
        union["oneOf" if "oneOf" in union else "anyOf"].append(branch)
    for kind, sketch in additions.kinds.items():
        if catalog.has_source:
            add_branch(catalog, workspace, kind, sketch)
        else:
            is_split = split_head(catalog.splits, kind) is not None
            workspace.add_kind(kind, sketch.schema(), sketch.count, is_split=is_split)


def _adopt_built_in_types(catalog: Catalog, workspace: Workspace) -> None:
    """Copy the built-in files that the catalog refers to, since one of them must change."""
    folder, files = catalog.folder, catalog.files
    for file in files.read_so_far:
        if not files.is_borrowed(file):
            continue
        own = file.split("/", 2)[2]
        if own in workspace.files:
            raise RunwireError(f"{folder / own}: is in the way of a copy of the built-in {file}")
        workspace.files[own] = files.path(file).read_bytes()
        for name, data in workspace.files.items():
            before, after = (f'"{_relative(to, name)}'.encode() for to in (file, own))
            workspace.files[name] = data.replace(before, after)


def _relative(target: str, file: str) -> str:
    return posixpath.relpath(f"/catalog/{target}", posixpath.dirname(f"/catalog/{file}"))
