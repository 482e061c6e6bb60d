"""The Markdown reference: for each catalog an overview, a page per family of kinds, and types."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from runwire import pointers
from runwire.bindings import naming
from runwire.bindings.planner import plan_bindings
from runwire.catalog import Catalog, Kind
from runwire.catalog.keywords import NO_FRACTION
from runwire.catalog.shapes import (
    Array,
    Convention,
    Either,
    Nothing,
    Record,
    Ref,
    Scalar,
    Shape,
    Variants,
    is_anything,
)
from runwire.errors import RunwireError
from runwire.paths import is_device_name
from runwire.validation.rules import RULES
from runwire.wording import listed
from runwire_generator import markdown, samples
from runwire_generator.json_layout import layout
from runwire_generator.lint import LINTS
from runwire_generator.rendering import environment, mark
from runwire_generator.targets.docs.plain_words import filter_lines, rule_lines

SCHEMA_FILE = "schema.json"
_LONGEST_SLUG = 120


class Row(NamedTuple):
    field: str
    type: str
    required: bool
    description: str


def render(catalogs: Sequence[Catalog], *, with_schemas: bool = False) -> dict[str, str]:
    """Render the pages. `with_schemas` links each overview to a schema file beside it."""
    if len({folder_of(catalog).lower() for catalog in catalogs}) < len(catalogs):
        raise RunwireError("two of the catalogs have the same name, or differ only in its case")
    templates = environment(
        "docs",
        folder=folder_of,
        text=markdown.text,
        code=markdown.code,
        field=lambda path: markdown.code(pointers.label(path)),
        example=lambda v: markdown.fenced(layout(v), "json"),
    )
    pages = {
        "index.md": templates.get_template("index.md.j2").render(catalogs=catalogs),
        "rules.md": templates.get_template("rules.md.j2").render(rules=RULES, lints=LINTS),
    }
    for catalog in catalogs:
        book = Book(catalog)
        jobs: list[tuple[str, str, dict[str, object]]] = [
            ("index.md", "overview", {"schema": with_schemas and SCHEMA_FILE})
        ]
        jobs += [
            (book.page_of[kinds[0].name], "family", {"family": family, "kinds": kinds})
            for family, kinds in book.families.items()
        ]
        jobs += [("types.md", "types", {})] if catalog.types else []
        for page, template, context in jobs:
            pages[f"{folder_of(catalog)}/{page}"] = templates.get_template(
                f"{template}.md.j2"
            ).render(
                catalog=catalog,
                book=book,
                rows=partial(book.rows, page),
                type_of=partial(book.type_of, page),
                rule_lines=rule_lines,
                filter_lines=filter_lines,
                **context,
            )
    return {name: f"<!-- {mark('docs')} -->\n\n{text.rstrip()}\n" for name, text in pages.items()}


class Book:
    """Where each part of a catalog is in the reference, and how it is worded."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._plan = plan_bindings(catalog)
        self.families: dict[str, list[Kind]] = {}
        for kind in catalog.kinds.values():
            family, *rest = re.split(r"[./]", kind.name)
            self.families.setdefault(family if rest else "", []).append(kind)
        pages = _slugs([_portable(family) or "events" for family in self.families])
        self.page_of = {
            kind.name: f"kinds/{_portable(page)}.md"
            for page, kinds in zip(pages, self.families.values(), strict=True)
            for kind in kinds
        }
        self.anchor_of = dict(zip(catalog.kinds, _slugs(list(catalog.kinds)), strict=True))
        self.types = {name: catalog.types[name] for name in sorted(catalog.types)}
        self.type_anchor = dict(zip(self.types, _slugs(list(self.types)), strict=True))

    def type_name(self, target: str) -> str:
        return self._plan.by_origin.get(self.types[target].origin) or naming.type_name(target)

    def classes(self, kind: Kind) -> dict[str, str]:
        events = [s.name for group in self._plan.groups for s in group.by_kind[kind.name]]
        payload = (
            self._plan.by_origin.get(kind.shape.origin)
            if self._catalog.main_envelope.body
            else None
        )
        plain = [*events, *filter(None, [payload])]
        in_go = [*(f"*{name}" for name in events), *plain[len(events) :]]
        by_language = {"Python": plain, "TypeScript": plain, "Go": in_go}
        return {
            language: ", ".join(f"`{name}`" for name in names)
            for language, names in by_language.items()
        }

    def example(self, kind: Kind) -> object:
        catalog, envelope = self._catalog, self._catalog.main_envelope
        examples = samples.example_events(catalog, envelope, kind.name)
        return (
            examples[0] if examples else samples.sample(catalog, catalog.event(envelope, kind.name))
        )

    def body(self, kind: Kind) -> Shape:
        """Return what the table of a kind shows, with any envelope field that it insists on."""
        body, outer = self._catalog.resolve(kind.shape), self._catalog.main_envelope
        if isinstance(body, Record) and not outer.body:
            insisted = {
                n: outer.record.fields[n] for n in body.required if n in outer.record.fields
            }
            return replace(body, fields={**insisted, **body.fields})
        return body

    def rows(self, page: str, shape: Shape, prefix: str = "") -> list[Row]:
        return list(self._rows(page, shape, prefix))

    def _rows(self, page: str, shape: Shape, prefix: str) -> Iterator[Row]:
        """List the fields of a shape, and of those written inline in it."""
        match shape:
            case Record():
                for name, member in shape.fields.items():
                    path = f"{prefix}.{name}" if prefix else name
                    description = member.description or self._catalog.resolve(member).description
                    yield Row(path, self.type_of(page, member), name in shape.required, description)
                    yield from self._rows(page, member, path)
                yield from self._rows(page, shape.rest, f"{prefix}.*") if shape.rest else ()
            case Array():
                yield from self._rows(page, shape.items, f"{prefix}[]")
            case Either():
                yield from (
                    row for option in shape.options for row in self._rows(page, option, prefix)
                )
            case Variants():
                for tag, variant in shape.variants.items():
                    yield from self._rows(page, variant, f"{prefix}({tag})")

    def type_of(self, page: str, shape: Shape) -> str:
        describe = partial(self.type_of, page)
        match shape:
            case Ref():
                link = posixpath.relpath("types.md", posixpath.dirname(page) or ".")
                return f"[{self.type_name(shape.target)}]({link}#{self.type_anchor[shape.target]})"
            case Scalar(constant=str(constant)):
                return markdown.code(json.dumps(constant, ensure_ascii=False))
            case Scalar():
                values = [markdown.code(str(value)) for value in shape.values or ()]
                values += ["another"] * shape.extensible
                text = f"{shape.type}: {listed(values)}" if values else shape.type
            case Array():
                text = "array" if is_anything(shape.items) else f"array of {describe(shape.items)}"
            case Record(map_values=Shape() as rest) if not shape.fields:
                text = "any object" if is_anything(rest) else f"map of {describe(rest)}"
            case Record():
                text = "object"
            case Variants():
                names = [
                    describe(v) if isinstance(v, Ref) else markdown.code(tag)
                    for tag, v in shape.variants.items()
                ]
                names += ["another"] * bool(shape.fallback)
                text = f"by {markdown.code(shape.tag)}: {listed(names)}"
            case Either():
                text = ", or ".join(map(describe, shape.options))
            case Convention():
                text = describe(shape.shape)
            case _:
                text = "not allowed" if isinstance(shape, Nothing) else "any"
        limits = [
            markdown.text(str(value))
            if keyword == "format"
            else f"{keyword} {markdown.code(str(value))}"
            for keyword, value in shape.constraints.items()
            if isinstance(value, str | int | float) and keyword != NO_FRACTION
        ]
        return f"{text} ({', '.join(limits)})" if limits else text


def folder_of(catalog: Catalog) -> str:
    return _portable(catalog.name)


def _portable(name: str) -> str:
    """Make a name that Windows can give to a file, and that is no way out of the folder."""
    name = f"_{name}" if is_device_name(name) else name
    return f"{name}_" if name.endswith(".") else name


def _slugs(names: list[str]) -> list[str]:
    slugs: dict[str, None] = {}
    for name in names:
        slug = re.sub(r"[^a-z0-9_]+", "-", name.lower())[:_LONGEST_SLUG].strip("-") or "x"
        slugs[slug if slug not in slugs else f"{slug}--{len(slugs)}"] = None
    return list(slugs)
