"""Turns a stream's text into HTML in which it stays text.

A tall text is shown in part, with a control below it that shows the rest. A text that is too long
for a browser loses its middle, and a mark says so.
"""

from collections.abc import Callable, Sequence

from markupsafe import Markup, escape

from runwire.agents.export.page import commonmark
from runwire.agents.usage import display
from runwire.text.escaping import CONTROLS
from runwire.text.wording import counted

MAX_CHARACTERS = 200_000
_LINE = 90
"""About how many characters fill a line."""
_TALL_OUTPUT, _TALL_ANSWER, _TALL_REPLY, _TALL_DIFF = 22, 36, 60, 60
"""In lines. Each is well above what the style sheet shows of a folded text."""


def visible(value: object) -> object:
    """Every value passes here on its way into the page."""
    return _without_controls(value) if type(value) is str else value


def plain(text: str, style: str) -> Markup:
    text = text.rstrip("\r\n")
    return _block(_cut(text, _escaped), style, _is_taller(text, _TALL_OUTPUT))


def markdown(text: str) -> Markup:
    return _block(_cut(text, _rendered), "markdown", _is_taller(text, _TALL_REPLY))


def whole_markdown(text: str) -> Markup:
    """For the answer, which is never cut, and must leave room for what is below it."""
    return _block(_rendered(text), "markdown", _is_taller(text, _TALL_ANSWER))


def stretches(styled: Sequence[tuple[str, str]]) -> Markup:
    """For the lines of a diff."""
    html = "".join(f'<div class="{style}">{_cut(lines, _escaped)}</div>' for style, lines in styled)
    return _block(html, "code", _is_taller("\n".join(lines for _, lines in styled), _TALL_DIFF))


def _block(html: str, style: str, is_tall: bool) -> Markup:
    if not is_tall:
        return Markup(f'<div class="{style}">{html}</div>')
    control = '<details class="more"><summary><span>Show all</span><span>Show less</span></summary>'
    return Markup(f'<div class="{style} tall">{html}</div>{control}</details>')


def _is_taller(text: str, lines: int) -> bool:
    return text.count("\n") + len(text) // _LINE > lines


def _cut(text: str, as_html: Callable[[str], str]) -> str:
    if len(text) <= MAX_CHARACTERS:
        return as_html(text)
    half, missing = MAX_CHARACTERS // 2, counted(len(text) - MAX_CHARACTERS, "character")
    return f"{as_html(text[:half])}<mark>[{missing} cut here]</mark>{as_html(text[-half:])}"


def _escaped(text: str) -> str:
    return escape(_without_controls(text))


def _rendered(text: str) -> str:
    # Once more afterwards, as Markdown can spell any character as an entity.
    return _without_controls(commonmark.render(_without_controls(text)))


def _without_controls(text: str) -> str:
    if text.isprintable():
        return text
    text = display.without_colours(text).replace("\r\n", "\n")
    return CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
