"""Adds to a catalog the kinds, fields and variants that streams have and it lacks."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

from runwire import pointers
from runwire.catalog import Catalog, Envelope
from runwire.catalog.keywords import json_type
from runwire.catalog.origins import Origin
from runwire.catalog.shapes import (
    Array,
    Convention,
    Either,
    Record,
    Scalar,
    Shape,
    Variants,
    options,
)
from runwire.errors import OnError, RunwireError
from runwire.identifiers import is_name
from runwire.paths import entries_under, resolved
from runwire.validation.events import EventChecks
from runwire_generator.infer.events import Observed, is_kind, observe
from runwire_generator.infer.sketch import DESCRIPTION, MAX_FIELDS, Sketch, is_field_name, tagged
from runwire_generator.infer.workspace import Workspace, refuse_occupied, refuse_too_many

_MAX_NEW_VALUES = 200


def extend(
    catalog: Catalog, streams: Sequence[str], out: Path, on_error: OnError, *, values: bool = False
) -> list[Path]:
    """Write the catalog with its additions, in place or to a new folder. Returns what changed."""
    files = catalog.files
    if catalog.has_source or any(
        f.startswith("../") and not files.is_borrowed(f) for f in files.read_so_far
    ):
        raise RunwireError(
            f"{catalog.location}: --extend needs a folder with kinds/ and all that they use"
        )
    if resolved(out) != resolved(catalog.folder):
        refuse_occupied(out)
    additions = _Additions(catalog, values)
    for stream in streams:
        for observed in observe(stream, catalog, on_error):
            assert observed.envelope
            additions.take(observed.envelope, observed, on_error)

    contents = {
        name: Path(entry).read_bytes()
        for name, entry in entries_under(catalog.folder)
        if not name.startswith(".git/")
        and (name in files.read_so_far if entry.is_symlink() else entry.is_file())
    }
    workspace = Workspace(contents)
    additions.apply(workspace)
    return workspace.save(out)


class _Additions:
    def __init__(self, catalog: Catalog, with_values: bool) -> None:
        self._catalog = catalog
        self._with_values = with_values
        self._checks = cache(partial(EventChecks, catalog))
        self._kinds: dict[str, Sketch] = defaultdict(lambda: Sketch(is_event=True))
        self._fields: dict[Origin, dict[str, Sketch]] = defaultdict(lambda: defaultdict(Sketch))
        self._variants: dict[tuple[Origin, str, str], Sketch] = defaultdict(
            lambda: Sketch(is_event=True)
        )
        self._values: dict[Origin, dict[Any, None]] = defaultdict(dict)
        self._opened: set[Origin] = set()
        """Records that turn out to have keys that are data."""

    def take(self, envelope: Envelope, observed: Observed, on_error: OnError) -> None:
        catalog, event = self._catalog, observed.value
        checks = self._checks(envelope)
        if not checks.is_valid(observed.text) and (errors := checks.errors(observed.text, event)):
            on_error(observed.error(errors[0].pointer, errors[0].message))
            return  # No addition can mend an error.
        kind = catalog.kind_of(envelope, event) or ""
        if kind not in envelope.records:
            if not is_kind(kind):
                on_error(observed.error(pointers.join(envelope.kind or ()), "the kind is no name"))
                return
            sketch = self._kinds[kind]
            refuse_too_many(len(self._kinds))
            known = {*envelope.record.fields, *(path[0] for path in catalog.tags(envelope, kind))}
            if not envelope.body:
                sketch.add({name: value for name, value in event.items() if name not in known})
            else:
                holder = pointers.field_at(event, envelope.body[:-1])
                if isinstance(holder, dict) and envelope.body[-1] in holder:
                    sketch.add(holder[envelope.body[-1]])
        self._walk(catalog.event(envelope, kind), event)

    def _walk(self, declared: Shape | None, value: Any) -> None:
        match self._catalog.resolve(declared) if declared else None, value:
            case Convention() as custom, _:
                self._walk(custom.shape, value)
            case Either() as either, _:
                self._walk(options(either, self._catalog.types).get(json_type(value)), value)
            case Array() as array, list():
                for item in value:
                    self._walk(array.items, item)
            case Record() as record, dict():
                for name, member in value.items():
                    if name in record.fields or record.rest:
                        self._walk(record.fields.get(name, record.rest), member)
                    elif is_field_name(name) and len(self._fields[record.origin]) < MAX_FIELDS:
                        self._fields[record.origin][name].add(member)
                    else:
                        self._opened.add(record.origin)
            case Variants() as union, dict() if isinstance(tag := value.get(union.tag), str):
                if tag in union.variants:
                    self._walk(union.variants[tag], value)
                elif union.fallback and is_name(tag) and len(self._variants) < _MAX_NEW_VALUES:
                    self._variants[union.fallback.origin, union.tag, tag].add(value)
            case Scalar(extensible=True) as scalar, str() if self._with_values and is_name(value):
                if (
                    value not in (scalar.values or ())
                    and len(self._values[scalar.origin]) < _MAX_NEW_VALUES
                ):
                    self._values[scalar.origin][value] = None

    def apply(self, workspace: Workspace) -> None:
        def edit(origin: Origin) -> dict[str, Any]:
            if origin.file.startswith("../"):
                origin = Origin(origin.file.split("/", 2)[2], origin.pointer)
            return workspace.edit(origin)

        changed = [*self._fields, *self._opened, *self._values, *(key[0] for key in self._variants)]
        if any(origin.file.startswith("../") for origin in changed):
            self._adopt_built_in_types(workspace)
        for origin, fields in self._fields.items():
            for name, sketch in fields.items():
                schema = {"description": DESCRIPTION, **sketch.schema()}
                edit(origin).setdefault("properties", {})[name] = schema
        for origin in self._opened:
            edit(origin)["additionalProperties"] = True
        for origin, values in self._values.items():
            edit(origin).setdefault("x-extensible-enum", []).extend(values)
        for (origin, tag, name), sketch in self._variants.items():
            union = edit(origin)
            union["oneOf" if "oneOf" in union else "anyOf"].append(
                tagged(sketch.schema(), tag, name)
            )
        for kind, sketch in self._kinds.items():
            is_split = kind.partition("/")[0] in self._catalog.splits
            workspace.add_kind(kind, sketch.schema(), sketch.count, is_split=is_split)

    def _adopt_built_in_types(self, workspace: Workspace) -> None:
        """Copy the built-in files that the catalog refers to, since one of them must change."""
        folder, files = self._catalog.folder, self._catalog.files
        for file in files.read_so_far:
            if not files.is_borrowed(file):
                continue
            own = file.split("/", 2)[2]
            if own in workspace.files:
                raise RunwireError(
                    f"{folder / own}: is in the way of a copy of the built-in {file}"
                )
            workspace.files[own] = files.path(file).read_bytes()
            for name, data in workspace.files.items():
                before, after = (f'"{_relative(to, name)}'.encode() for to in (file, own))
                workspace.files[name] = data.replace(before, after)


def _relative(target: str, file: str) -> str:
    return posixpath.relpath(f"/catalog/{target}", posixpath.dirname(f"/catalog/{file}"))
