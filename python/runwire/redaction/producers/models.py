"""Keeps the name of a model, but not the account or the token that may come with it.

openai/gpt-oss-120b                       stays
ft:gpt-4o-mini:acme:support:9aX3bQ1z      ft:gpt-4o-mini:PSEUDONYM
projects/acme/models/gemini-2.5-pro       projects/PSEUDONYM/models/gemini-2.5-pro
claude-opus-4-1-x8Fq0Lz7Pw3K              claude-opus-4-1-PSEUDONYM
"""

import re

from runwire.agents.export.gen_ai import is_known_provider
from runwire.agents.usage.price_table import listed_provider
from runwire.redaction.pseudonyms import Pseudonyms
from runwire.text.names import LONGEST_NAME, is_name

_MOST_PARTS = 8
_LOCAL_FILE = re.compile(r"[/\\~.]|[A-Za-z]:[/\\]|[a-z]+://")
_FINE_TUNED = re.compile(r"ft:[^:]*:|.*?:ft-")
_BEFORE_AN_OWNER = ("projects", "accounts")
_WORD = re.compile(r"(?:^|[-_.:]{1,2}|[@ \[](?=[0-9]))([A-Za-z0-9]+)\]?")
_is_size_or_date = re.compile(
    r"[A-Za-z]?[0-9]{1,4}(?:[A-Za-z][0-9]{0,2}[bB]?)?|20[2-9][0-9]{5}"
).fullmatch


def model_name(text: str, pseudonyms: Pseudonyms) -> str:
    parts = text.split("/")
    if len(parts) > _MOST_PARTS or _LOCAL_FILE.match(text):
        return pseudonyms.of(text)
    return "/".join(
        pseudonyms.name(part) if before in _BEFORE_AN_OWNER else _part(part, pseudonyms)
        for before, part in zip(["", *parts], parts, strict=False)
    )


def provider_name(text: str, pseudonyms: Pseudonyms) -> str:
    """Users name their own providers, so only a public one stays."""
    if is_known_provider(text):
        return text
    return listed_provider(text) or pseudonyms.of(text)


def _part(text: str, pseudonyms: Pseudonyms) -> str:
    """Keep as many words from the start as read like a name."""
    tuned = _FINE_TUNED.match(text, 0, LONGEST_NAME)
    own_words, end = [], 0
    while (word := _WORD.match(text, end)) and word.end() <= (
        tuned.end() if tuned else LONGEST_NAME
    ):
        if not _is_size_or_date(word[1]):
            own_words.append(word[1])
            if not (is_name(word[1]) and is_name("-".join(own_words))):
                break
        end = word.end()
    if end == len(text):
        return text
    if not any(map(str.isdigit, text[:end])):  # Without a version, the start may be anything.
        end = 0
    joint = ":" if text[end] == ":" else "-"
    return (text[:end] + joint if end else "") + pseudonyms.name(text)
