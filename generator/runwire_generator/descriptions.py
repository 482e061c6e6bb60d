"""Renders the Markdown in a description as HTML on one line, so that it fits a table's cell.

Paragraphs, lists, code, bold text and links to the web are kept. All else stays text: raw HTML,
images, headings, and the `*` and `_` that patterns and names are full of.
"""

import re
from collections.abc import Iterator
from functools import cache
from html import escape
from typing import TYPE_CHECKING

from runwire_generator import markdown
from runwire_generator.rendering import paragraph

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_MAY_HAVE_MARKUP = re.compile(r"\n|\*\*|https?://|mailto:|^(?:[-*+]|[0-9]+[.)]) ")
_ADDRESS = re.compile(r"(https?://[^\s<>\"'`()\[\]{}]*[^\s<>\"'`()\[\]{}.,;:!?*])")
_WEB = re.compile(r"(https?://|mailto:)", re.IGNORECASE)
_TAGS = {"bullet_list": "ul", "ordered_list": "ol", "list_item": "li", "paragraph": "p"}
_LONGEST = 8000


def described(description: str) -> str:
    if len(description) > _LONGEST:
        description = f"{description[:_LONGEST]} [...]"
    if not _MAY_HAVE_MARKUP.search(description):
        return markdown.text(description)
    tokens = _parser().parse(description)
    html = "".join(_blocks(tokens))
    is_one_paragraph = len(tokens) == 3 and html.startswith("<p>")
    return html.removeprefix("<p>").removesuffix("</p>") if is_one_paragraph else html


def summary(description: str) -> str:
    """Return the first paragraph, for a list in which each has a line."""
    first = description.strip().partition("\n\n")[0]
    return described(first) if len(first) <= 300 else markdown.text(f"{first[:300]} [...]")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    rules = ["list", "fence", "reference", "newline", "backticks", "link", "autolink", "emphasis"]
    parser = MarkdownIt("zero").enable(rules)
    parser.validateLink = lambda url: bool(_WEB.match(url))  # type: ignore[method-assign]
    return parser


def _blocks(tokens: list["Token"]) -> Iterator[str]:
    for token in tokens:
        if token.type == "inline":
            yield from _inline(token.children or [])
        elif token.type == "fence":
            lines = (_text(line, keeps_indent=True) for line in token.content.splitlines())
            yield f"<p><code>{'<br>'.join(lines)}</code></p>"
        elif (tag := _TAGS.get(token.type.rpartition("_")[0])) and not token.hidden:
            start = f' start="{int(token.attrs["start"])}"' if "start" in token.attrs else ""
            yield f"<{tag}{start}>" if token.nesting > 0 else f"</{tag}>"


def _inline(tokens: list["Token"]) -> Iterator[str]:
    is_in_link = False
    for token in tokens:
        match token.type:
            case "text":
                for index, piece in enumerate(_ADDRESS.split(token.content)):
                    is_link = index % 2 and not is_in_link
                    yield f"{_anchor(piece)}{_text(piece)}</a>" if is_link else _text(piece)
            case "code_inline":
                yield f"<code>{_text(token.content)}</code>"
            case "link_open" | "link_close":
                is_in_link = token.nesting > 0
                yield _anchor(str(token.attrs["href"])) if is_in_link else "</a>"
            case "strong_open" | "strong_close" if token.markup == "**":
                yield "<strong>" if token.nesting > 0 else "</strong>"
            case "softbreak" | "hardbreak":
                yield " "
            case _:
                yield _text(token.markup)


def _anchor(address: str) -> str:
    quoted = re.sub(r"[^\w%:/?=&#@.,;+~-]", lambda c: f"%{ord(c[0]) % 256:02X}", address)
    return f'<a href="{escape(quoted)}">'


def _text(content: str, *, keeps_indent: bool = False) -> str:
    indent = len(content) - len(content.lstrip(" ")) if keeps_indent else 0
    # Stand-ins keep the spaces at its ends, and keep it from being taken for the start of a line.
    return "&#160;" * indent + markdown.escaped(paragraph(f"x{content[indent:]}x"))[1:-1]
