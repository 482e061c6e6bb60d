"""Copies the user's own pages into the site, and reads their menu from `index.md`."""

import posixpath
import re
import shutil
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token

from runwire.errors import RunwireError
from runwire.paths import MAX_FOLDER_DEPTH, resolved

_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)


class ManualPage(NamedTuple):
    path: str
    title: str
    keywords: list[str]
    """The names in code beside the link to it, such as the commands that it covers."""


def copy_manual(manual: Path, source: Path, out: Path) -> list[ManualPage]:
    """Copy a manual, and return its pages in the order in which its index links to them."""
    if not (manual / "index.md").is_file():
        raise RunwireError(f"{manual}: a manual needs an index.md")
    left_out = {resolved(manual / "reference"), resolved(out)}

    def ignored(folder: str, names: list[str]) -> list[str]:
        way = Path(folder).relative_to(manual)
        if len(way.parts) > MAX_FOLDER_DEPTH:
            raise RunwireError(f"{manual}: folders nest more than {MAX_FOLDER_DEPTH} deep")
        if resolved(Path(folder)) in (resolved(manual / above) for above in way.parents):
            raise RunwireError(f"{folder}: a link leads round in a loop")
        return [name for name in names if resolved(Path(folder, name)) in left_out]

    shutil.copytree(manual, source, ignore=ignored)
    copied = {page.relative_to(source).as_posix() for page in source.rglob("*.md")} - {"index.md"}
    pages: dict[str, ManualPage] = {}
    for tokens in _entries(_text(source / "index.md")):
        addresses = (str(token.attrs["href"]) for token in tokens if token.type == "link_open")
        linked = [path for path in map(_path, addresses) if path in copied]
        for path in linked:
            if path not in pages:
                pages[path] = ManualPage(path, heading_of(source / path), [])
        if len(linked) == 1:
            names = (token.content for token in tokens if token.type == "code_inline")
            pages[linked[0]].keywords.extend(names)
    return list(pages.values())


def heading_of(page: Path) -> str:
    markdown = _FRONT_MATTER.sub("", _text(page))
    for start, inline in pairwise(MarkdownIt("js-default").parse(markdown)):
        if start.type == "heading_open" and start.tag == "h1":
            return "".join(token.content for token in inline.children or []) or page.stem
    return page.stem


def _text(page: Path) -> str:
    try:
        return page.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise RunwireError(f"{page.name}: a page of the manual must be saved as UTF-8") from None


def _entries(markdown: str) -> Iterator[list[Token]]:
    """Yield the inline tokens of each paragraph, item of a list, or row of a table."""
    entry: list[Token] = []
    for block in MarkdownIt("js-default").parse(markdown):
        entry += block.children or []
        if block.type in ("paragraph_close", "heading_close", "tr_close"):
            yield entry
            entry = []


def _path(address: str) -> str:
    parts = urlsplit(address)
    return "" if parts.scheme else posixpath.normpath(unquote(parts.path))
