"""Adds to zensical's search index, which by itself knows only headings and the text below them.

Each field, rule, option and keyword becomes an item whose title is its name. The search ranks a
match in a title first, then one early in the text, and among equals the earlier item.
"""

import json
import re
from collections.abc import Iterator, Sequence
from html import escape, unescape
from typing import Any

from runwire_generator.site.manual import ManualPage
from runwire_generator.targets.docs.layout import SearchEntry

# Two dashes are a word of their own, so that `--out` does not find each field named `output`.
_SEPARATOR = r'[\s_,:!=\[\]()\\"`/]+|\.(?!\d)|(?<!-)-(?!-)|(?<=--)'
_OPTION = re.compile(r"(?<![\w-])--[a-z][\w-]*")
_CODE = re.compile(r"<code>(.*?)</code>", re.DOTALL)
_ROW = re.compile(r"<tr>(\s*<td\b[^>]*>(.*?)</td>(.*?)</tr>)", re.DOTALL)
_LONGEST_TEXT = 200


def extend(
    files: dict[str, bytes], reference: Sequence[SearchEntry], manual: Sequence[ManualPage]
) -> None:
    index = json.loads(files["search.json"])
    index["config"]["separator"] = _SEPARATOR
    for item in index["items"]:
        item["location"] = re.sub(r"^((?:[^#]*/)?)(?=#|$)", r"\1index.html", item["location"])
    guides = [
        SearchEntry(keyword, page.title, (page.title,), page.path)
        for page in manual
        for keyword in page.keywords
        if not _OPTION.match(keyword)
    ]
    rows = [entry for page in manual for entry in _mark_option_rows(files, page)]
    items = [_item(entry) for entry in (*guides, *rows, *reference)]
    items += _options_in_prose(index["items"], manual, {entry.name for entry in rows})
    # The shortest name is the most exact match.
    index["items"][:0] = sorted(items, key=lambda item: len(item["title"]))
    files["search.json"] = json.dumps(index, separators=(",", ":")).encode()
    files["search.js"] = b"var __index = %b;\n" % files["search.json"]


def _mark_option_rows(files: dict[str, bytes], page: ManualPage) -> list[SearchEntry]:
    """Give an anchor to each row of a table that has an option in its first cell."""
    entries: list[SearchEntry] = []

    def marked(row: re.Match[str]) -> str:
        if not (options := _options_in(row[2])):
            return row[0]
        anchor = f"option-{len(entries) + 1}"
        for option in options:
            entries.append(SearchEntry(option, _plain(row[3]), (page.title,), page.path, anchor))
        return f'<tr id="{anchor}">{row[1]}'

    name = _built_name(page.path)
    if name in files:
        files[name] = _ROW.sub(marked, files[name].decode()).encode()
    return entries


def _options_in_prose(
    sections: list[dict[str, Any]], manual: Sequence[ManualPage], have_rows: set[str]
) -> Iterator[dict[str, Any]]:
    """An option that no table lists leads to each section of the manual that names it."""
    pages = {_built_name(page.path) for page in manual}
    for section in sections:
        if section["location"].partition("#")[0] in pages:
            for option in _options_in(section["text"]):
                if option not in have_rows:
                    text = f"<p>{option}: see {section['title']}</p>"
                    yield section | {"level": 3, "title": option, "text": text}


def _options_in(html: str) -> list[str]:
    return list(dict.fromkeys(_OPTION.findall(" ".join(_CODE.findall(html)))))


def _plain(html: str) -> str:
    return " ".join(unescape(re.sub("<[^>]*>", "", html)).split())


def _built_name(page: str) -> str:
    return re.sub(r"(/index|/README)?\.md$", "/index.html", page)


def _item(entry: SearchEntry) -> dict[str, Any]:
    # With the name in its text too, a longer name cannot outrank it by having more matches.
    text = f"{entry.name}: {entry.text[:_LONGEST_TEXT]}" if entry.text else entry.name
    return {
        "location": f"{_built_name(entry.page)}#{entry.anchor}".removesuffix("#"),
        "level": 3,
        "title": escape(entry.name),
        "text": f"<p>{escape(text)}</p>",
        "path": [escape(each) for each in entry.within],
        "tags": [],
    }
