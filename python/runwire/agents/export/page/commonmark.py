"""Renders a model's Markdown so that nothing in it runs, or is fetched.

Raw HTML and images are shown as they are written, and only a link to the web can be followed.
"""

import re
from collections.abc import Sequence
from html import escape

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markdown_it.utils import EnvType, OptionsDict

_WEB = re.compile(r"https?://|mailto:", re.IGNORECASE)
_DEEPEST = 40


class _Renderer(RendererHTML):
    """Each method replaces the library's for the token of its name."""

    def image(self, tokens: Sequence[Token], idx: int, options: OptionsDict, env: EnvType) -> str:
        return escape(f"![{tokens[idx].content}]({tokens[idx].attrs['src']})")

    def link_open(self, tokens: Sequence[Token], idx: int, *_: object) -> str:
        address = escape(str(tokens[idx].attrs["href"]))
        if not _WEB.match(address):  # Most often a file on the agent's machine.
            return f'<a title="{address}">'
        return f'<a href="{address}" title="{address}" target="_blank" rel="noreferrer">'

    def heading_open(self, tokens: Sequence[Token], idx: int, *_: object) -> str:
        """The first two levels are the page's own."""
        token = tokens[idx]
        return f"<{'/' if token.nesting < 0 else ''}h{min(6, int(token.tag[1]) + 2)}>"

    def td_open(self, tokens: Sequence[Token], idx: int, *_: object) -> str:
        """The page's security policy allows no `style` attribute."""
        side = str(tokens[idx].attrs.get("style", "")).removeprefix("text-align:")
        return f'<{tokens[idx].tag} class="{side}">' if side else f"<{tokens[idx].tag}>"

    heading_close = heading_open
    th_open = td_open


_parser = MarkdownIt(
    "js-default", {"html": False, "breaks": True, "maxNesting": _DEEPEST}, renderer_cls=_Renderer
)
# A definition would vanish from the text, and could repeat a long address without limit.
_parser.disable("reference")


def render(text: str) -> str:
    tokens = _parser.parse(text)
    if any(token.level >= _DEEPEST - 1 for token in tokens):  # The parser drops what is deeper.
        return f"<pre>{escape(text)}</pre>"
    html: str = _parser.renderer.render(tokens, _parser.options, {})
    return html
