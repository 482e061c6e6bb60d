"""The Markdown reference: an index, the rules, and a `book` for each catalog."""

from collections.abc import Sequence
from typing import NamedTuple

from runwire.catalog import Catalog
from runwire.errors import RunwireError
from runwire.validation.rules import RULES
from runwire_generator.descriptions import summary
from runwire_generator.lint import LINTS
from runwire_generator.markdown import text
from runwire_generator.rendering import mark
from runwire_generator.targets.docs.book import Book
from runwire_generator.targets.docs.layout import Layout, Row, SearchEntry, Section, Table
from runwire_generator.targets.docs.titles import folder_of, title_of

_SEVERITIES = """\
An error means that the stream breaks its format, a warning that something is amiss, and a note
that the producer is newer than the catalog. Each catalog sets the severity of its stream rules."""


class Reference(NamedTuple):
    pages: dict[str, str]
    entries: list[SearchEntry]


def render(catalogs: Sequence[Catalog]) -> dict[str, str]:
    return reference(catalogs, is_for_site=False).pages


def reference(catalogs: Sequence[Catalog], *, is_for_site: bool) -> Reference:
    """On a site each row has an anchor, and each overview links to a schema file beside it."""
    by_folder: dict[str, int] = {}
    for index, catalog in enumerate(catalogs):
        if (first := by_folder.setdefault(folder_of(catalog).lower(), index)) != index:
            raise RunwireError(
                f"{catalogs[first].location} and {catalog.location} have the same name, or differ "
                "only in its case: rename one, or give it a manifest with a `name`"
            )
    layouts = [Layout(marks_rows=is_for_site) for _ in range(len(catalogs) + 1)]
    layouts[0].add("index.md", "Reference", [_index(catalogs)])
    layouts[0].add("rules.md", "Rules", _rules())
    for catalog, layout in zip(catalogs, layouts[1:], strict=True):
        Book(catalog, layout, has_schema=is_for_site).write()
    return Reference(
        {
            path: f"<!-- {mark('docs')} -->\n\n{page}\n"
            for layout in layouts
            for path, page in layout.pages().items()
        },
        [entry for layout in layouts for entry in layout.entries],
    )


def _index(catalogs: Sequence[Catalog]) -> Section:
    rows = [
        Row(
            [
                f"[{text(title_of(c))}]({folder_of(c)}/index.md)",
                str(len(c.kinds)),
                summary(c.description),
            ],
            is_plain=True,
        )
        for c in catalogs
    ]
    rules = "The [rules](rules.md) page lists what `runwire validate` and `runwire lint` report."
    return Section("", [Table(["Catalog", "Kinds", "Description"], rows), rules])


def _rules() -> list[Section]:
    checks = [
        Row(
            [f"`{name}`", rule.severity or "set by the catalog", rule.purpose],
            SearchEntry(name, rule.purpose, ("Rules",)),
            anchor=name,
        )
        for name, rule in RULES.items()
    ]
    lints = [
        Row([f"`{name}`", said], SearchEntry(name, said, ("Rules",)))
        for name, said in LINTS.items()
    ]
    return [
        Section(
            "Validation",
            [_SEVERITIES, Table(["Rule", "Severity", "Reported when"], checks)],
            "Validation",
        ),
        Section("Lint", [Table(["Rule", "Reported when"], lints)], "Lint"),
    ]
