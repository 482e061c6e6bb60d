"""Spreads sections over pages, so that none is too heavy for a browser, and links them up."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

_BUDGET = 150_000
"""In bytes of HTML, which leaves room for a site's navigation below 200 kB."""
_HEADING_WEIGHT = 700
_ROW_WEIGHT = 150
_TOKEN_WEIGHT = 24
_JSON_TOKEN = re.compile(r'"[^"]*"|[\w.]+|.')
_TARGET = re.compile("\0([^\0]*)\0")
_LONGEST_SLUG = 120


class SearchEntry(NamedTuple):
    """A row that a search should lead to."""

    name: str
    text: str
    within: tuple[str, ...] = ()
    page: str = ""
    anchor: str = ""


class Row(NamedTuple):
    cells: Sequence[str]
    entry: SearchEntry | None = None
    is_plain: bool = False
    """It stays a row on a phone, where others become cards."""
    anchor: str = ""
    """For a row that other pages link to, which must have one in plain Markdown too."""


class Table(NamedTuple):
    head: Sequence[str]
    rows: Sequence[Row]


@dataclass
class Section:
    """A heading with its paragraphs and tables."""

    heading: str
    """As Markdown. The opening words of a page have none."""
    blocks: list[str | Table]
    name: str = ""
    anchor: str = ""
    key: str = ""
    """What `link` knows it by."""


@dataclass
class Page:
    path: str
    title: str
    lines: list[str] = field(default_factory=list)
    weight: int = 0


def link(text: str, key: str) -> str:
    """Link to a section whose page is not known yet."""
    return f"[{text}](\0{key}\0)"


class Slugs:
    """Makes names for pages and anchors, none of them twice."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def new(self, name: str) -> str:
        slug = re.sub(r"[^a-z0-9_]+", "-", name.lower())[:_LONGEST_SLUG].strip("-") or "x"
        slug = f"{slug}--{len(self._taken)}" if slug in self._taken else slug
        self._taken.add(slug)
        return slug


class Layout:
    """Collects sections, breaks them into pages, and resolves the links between them."""

    def __init__(self, *, marks_rows: bool) -> None:
        """With `marks_rows`, each row has an anchor, and is listed in `entries`."""
        self.entries: list[SearchEntry] = []
        self._marks_rows = marks_rows
        self._pages: list[Page] = []
        self._targets: dict[str, tuple[str, str]] = {}
        self._row_slugs = Slugs()

    def add(self, path: str, title: str, sections: Sequence[Section]) -> None:
        """What does not fit `NAME.md` goes on in `NAME.2.md`."""
        pages = [Page(path, title)]

        def room_for(weight: int) -> bool:
            if is_full := pages[-1].weight > 0 and pages[-1].weight + weight > _BUDGET:
                pages.append(
                    Page(f"{path[:-3]}.{len(pages) + 1}.md", f"{title}, page {len(pages) + 1}")
                )
            pages[-1].weight += weight
            return not is_full

        for section in sections:
            pieces = list(_pieces(section))
            whole = _HEADING_WEIGHT + sum(weight for weight, _, _ in pieces)
            room_for(min(whole, _BUDGET // 2))  # Only a very long section is split.
            pages[-1].weight += _HEADING_WEIGHT - min(whole, _BUDGET // 2)
            self._open(pages[-1], section)
            head = None
            for weight, table, piece in pieces:
                if not room_for(weight):
                    pages[-1].lines += ["", f"## {section.heading or title}, continued"]
                    head = None
                if table is None or table is not head:
                    pages[-1].lines += ["", *(_head(table) if table else ())]
                head = table
                pages[-1].lines.append(
                    piece if isinstance(piece, str) else self._row(pages[-1], section, piece)
                )
        if len(pages) > 1:
            for index, page in enumerate(pages):
                page.lines[:0] = ["", _pager(pages, index)]
        self._pages += pages

    def pages(self) -> dict[str, str]:
        return {page.path: self._linked(page) for page in self._pages}

    def _open(self, page: Page, section: Section) -> None:
        if section.anchor:
            page.lines += ["", f'<a id="{section.anchor}"></a>']
        if section.heading:
            page.lines += ["", f"## {section.heading}"]
        self._targets[section.key] = page.path, section.anchor

    def _row(self, page: Page, section: Section, row: Row) -> str:
        mark = f'<a id="{row.anchor}"></a>' if row.anchor else ""
        if self._marks_rows and not row.is_plain:
            anchor = row.anchor
            if row.entry and not anchor:
                anchor = self._row_slugs.new(f"row {section.anchor} {row.entry.name}")
            mark = f'<a class="row" id="{anchor}"></a>' if anchor else '<a class="row"></a>'
            if row.entry and anchor:
                within = (*row.entry.within, *filter(None, [section.name]))
                self.entries.append(
                    row.entry._replace(within=within, page=page.path, anchor=anchor)
                )
        return f"| {mark}{' | '.join(row.cells)} |"

    def _linked(self, page: Page) -> str:
        def address(found: re.Match[str]) -> str:
            path, anchor = self._targets[found[1]]
            return f"{posixpath.relpath(path, posixpath.dirname(page.path))}#{anchor}"

        return _TARGET.sub(address, "\n".join([f"# {page.title}", *page.lines]))


def _pieces(section: Section) -> Iterator[tuple[int, Table | None, str | Row]]:
    """Yield each paragraph and row, with about its size as HTML."""
    for block in section.blocks:
        if isinstance(block, Table):
            for row in block.rows:
                yield _ROW_WEIGHT + sum(map(_weight, row.cells)), block, row
        elif block:
            tokens = len(_JSON_TOKEN.findall(block)) if block.startswith("```json") else 0
            yield _weight(block) + _TOKEN_WEIGHT * tokens, None, block


def _weight(text: str) -> int:
    return len(text.encode()) + 7 * text.count("`") + 25 * text.count("\0") + 5 * text.count('"')


def _head(table: Table) -> list[str]:
    return [f"| {' | '.join(table.head)} |", "|---" * len(table.head) + "|"]


def _pager(pages: Sequence[Page], index: int) -> str:
    near = sorted({0, *range(max(0, index - 10), min(len(pages), index + 11)), len(pages) - 1})
    links = (
        f"**{n + 1}**" if n == index else f"[{n + 1}]({posixpath.basename(pages[n].path)})"
        for n in near
    )
    return f"Pages: {', '.join(links)}."
