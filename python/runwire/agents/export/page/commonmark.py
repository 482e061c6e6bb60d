"""Renders a model's Markdown so that nothing in it runs, or is fetched.

pulldown-cmark parses it into events. Only the tags named here are written, and all else is escaped.
So raw HTML and images show as they are written, and only a link to the web can be followed.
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
_DEEPEST = 50


def render(text: str) -> str:
    pieces: list[str] = []
    elements = _Elements()
    event: Any
    for event in pyromark.events(text, options=_OPTIONS):
        kind, value = (event, "") if type(event) is str else event.popitem()
        if kind == "Start":
            pieces.append(elements.start(*(value.popitem() if type(value) is dict else [value])))
            # A table's short rows are filled up, so a small text can make very many cells.
            if len(elements.ends) > _DEEPEST or len(pieces) > 4 * len(text):
                return f"<pre>{escape(text)}</pre>"
        elif kind == "End":
            pieces.append(elements.ends.pop())
        elif kind == "Code":
            pieces.append(f"<code>{escape(value)}</code>")
        elif kind == "TaskListMarker":
            pieces.append("☑ " if value else "☐ ")
        else:
            pieces.append(_EMPTY.get(kind) or escape(value))
    # A link's definition makes no event, and a line such as `[error]: timeout` is taken for one.
    encoded = text.encode()
    for definition in pyromark.reference_definitions(text).values():
        source = encoded[definition["span"]["start"] : definition["span"]["end"]]
        pieces.append(f"<p>{escape(source.decode())}</p>")
    return "".join(pieces)


class _Elements:
    """The elements that are open."""

    def __init__(self) -> None:
        self.ends: list[str] = []
        self._alignments = cycle(["None"])
        self._cell = "td"

    def start(self, name: str, details: Any = None) -> str:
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
