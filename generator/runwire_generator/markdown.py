"""Puts a catalog's text into Markdown so that it stays text, on GitHub and on the site."""

import re

from runwire_generator.rendering import paragraph

# Entities, unlike backslashes, mean the same to every renderer and to template engines.
_SPECIAL = re.compile(
    r"[<>&|{}\[\]*\\`~#^$]|(?<!\w)_|_(?!\w)|__|^[^\w\"]|(?<=^\d)[.)]|(?<=^\d\d)[.)]"
)
_SAFE_CODE = re.compile(r"[\w.,:;/=\"'()+@ -]+|\{\}|\[\]")


def escaped(text: str) -> str:
    return _SPECIAL.sub(lambda match: "".join(f"&#{ord(c)};" for c in match[0]), text)


def code(value: str) -> str:
    value = paragraph(value)
    return f"`{value}`" if _SAFE_CODE.fullmatch(value) else f"<code>{escaped(value)}</code>"


def text(description: str) -> str:
    """Escape all markup but code spans."""
    pieces = re.split(r"`([^`]+)`", paragraph(description))
    parts = [escaped(pieces[0])]
    for span, after in zip(pieces[1::2], pieces[2::2], strict=True):
        # A stand-in keeps what follows a span from being taken for the start of a line.
        parts += [code(span), escaped(f"x{after}").removeprefix("x")]
    return "".join(parts)


def fenced(content: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", content))])
    return f"{fence}{language}\n{content}\n{fence}"
