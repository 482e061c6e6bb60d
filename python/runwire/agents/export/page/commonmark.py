"""Renders a model's Markdown so that nothing in it runs, or is fetched.

pulldown-cmark parses it into events. Only the tags named here are written, and all else is escaped.
So raw HTML and images show as they are written, and only a link to the web can be followed.

Models do not escape what they quote, so what Markdown would drop from it is put back:

    src/__init__.py          keeps its underscores
    C:\\Users\\me\\.config      keeps its last backslash
    | `a | b` | c |          keeps `c`, though the table has two columns
    [error]: timeout         stays a line of text
"""

import re
from html import escape
from itertools import cycle
from typing import Any

import pyromark
from pyromark import Options

_OPTIONS = Options.ENABLE_TABLES | Options.ENABLE_TASKLISTS | Options.ENABLE_STRIKETHROUGH
_TAGS = {
    "Paragraph": "p",
    "BlockQuote": "blockquote",
    "CodeBlock": "pre",
    "HtmlBlock": "pre",
    "Item": "li",
    "Emphasis": "em",
    "Strong": "strong",
    "Strikethrough": "del",
    "Table": "table",
    "TableHead": "tr",
    "TableRow": "tr",
}
_EMPTY = {"SoftBreak": "<br>\n", "HardBreak": "<br>\n", "Rule": "<hr>"}
_WEB = re.compile(r"https?://|mailto:", re.IGNORECASE)
_STYLES = ("Emphasis", "Strong", "Strikethrough")
_JOINED = re.compile(rb"[A-Za-z0-9/\\]")
_GOES_ON = re.compile(rb"\.?[A-Za-z0-9]|[/\\]")
_WINDOWS_PATH = re.compile(rb"(?:\b[A-Za-z]:|\\[A-Za-z0-9][^\s\\]*|\\\.[A-Za-z]+)\\\Z")
_DEEPEST = 50


def render(text: str) -> str:
    source = text.encode()  # The parser counts bytes.
    pieces: list[str] = []
    elements = _Elements()
    shown = 0  # How far the source is accounted for.
    event: Any
    for event, span in pyromark.events_with_range(text, options=_OPTIONS):
        kind, value = _named(event)
        start, end = span["start"], span["end"]
        if kind != "End" and start > shown:
            pieces.append(_definitions(source[shown:start]))
        if kind == "Start":
            name, details = _named(value)
            if name in _STYLES and (marks := _marks_of_a_word(source, start, end, name)):
                pieces.append(marks)
                elements.ends.append(marks)
            else:
                pieces.append(elements.start(name, details))
            # A table's short rows are filled up, so a small text can make very many cells.
            if len(elements.ends) > _DEEPEST or len(pieces) > 6 * len(text):
                return f"<pre>{escape(text)}</pre>"
        elif kind == "End":
            name, _ = _named(value)
            if name == "TableRow":  # Cells past those of the head make no event.
                pieces.insert(-1, _surplus(source[shown:end]))
            elif name in ("Item", "BlockQuote"):
                pieces.append(_definitions(source[shown:end]))
            elif name == "List":  # It can reach over the definitions after it.
                end = shown
            pieces.append(elements.ends.pop())
        elif kind == "Code":
            pieces.append(f"<code>{escape(value)}</code>")
        elif kind == "TaskListMarker":
            pieces.append("☑ " if value else "☐ ")
        else:
            if start > shown and _WINDOWS_PATH.search(source, max(0, start - 200), start):
                pieces.append("\\")
            pieces.append(_EMPTY.get(kind) or escape(value))
        shown = start if kind == "Start" else end
    return "".join(pieces) + _definitions(source[shown:])


def _named(variant: Any) -> tuple[str, Any]:
    """The parser gives a name alone, or an object with that name as its only key."""
    return (variant, None) if type(variant) is str else variant.popitem()


def _definitions(skipped: bytes) -> str:
    """A link's definition makes no event, and a line such as `[error]: timeout` passes for one."""
    if b"]:" not in skipped:
        return ""
    lines = skipped[max(0, skipped.find(b"[")) :].decode().rstrip("> \t\r\n").split("\n")
    return f"<p>{_EMPTY['SoftBreak'].join(map(escape, lines))}</p>"


def _surplus(skipped: bytes) -> str:
    cells = skipped.decode().strip("| \t\r\n")
    return escape(f" | {cells}") if cells else ""


def _marks_of_a_word(source: bytes, start: int, end: int, style: str) -> str:
    """Return the marks around an emphasis if they belong to a name, as those in `__init__.py`."""
    if not (start and _JOINED.match(source, start - 1)) and not _GOES_ON.match(source, end):
        return ""
    marks = source[start : start + 2].decode(errors="ignore")
    return marks if style != "Emphasis" and marks == marks[0] * 2 else marks[0]


class _Elements:
    """The elements that are open."""

    def __init__(self) -> None:
        self.ends: list[str] = []
        self._alignments = cycle(["None"])
        self._cell = "td"

    def start(self, name: str, details: Any) -> str:
        """Return the start tag of an element, and keep its end tag."""
        if name == "Image":
            self.ends.append(escape(f"]({details['dest_url']})"))
            return "!["
        tag, attributes = _TAGS.get(name, "span"), ""
        match name:
            case "Heading":  # The first two levels are the page's own.
                tag = f"h{min(6, int(details['level'][1]) + 2)}"
            case "List":
                tag, attributes = ("ul", "") if details is None else ("ol", f' start="{details}"')
            case "Link":
                address = escape(details["dest_url"])
                tag, attributes = "a", f' title="{address}"'
                if _WEB.match(address):  # Most others name a file on the agent's machine.
                    attributes += f' href="{address}" target="_blank" rel="noreferrer"'
            case "Table":
                self._alignments = cycle(details)
            case "TableHead" | "TableRow":
                self._cell = "th" if name == "TableHead" else "td"
            case "TableCell":
                tag, attributes = self._cell, f' class="align-{next(self._alignments).lower()}"'
        # The line break keeps words apart for the search.
        self.ends.append(f"</{tag}>\n" if tag in ("p", "li", "th", "td") else f"</{tag}>")
        return f"<{tag}{attributes}>"
