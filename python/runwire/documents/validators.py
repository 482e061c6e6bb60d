"""Builds jsonschema-rs validators. Left to itself, it skips formats and fetches references."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import jsonschema_rs

from runwire.documents.keywords import JsonSchema

_OPTIONS: dict[str, Any] = {
    "validate_formats": True,
    "offline": True,
    "pattern_options": jsonschema_rs.FancyRegexOptions(backtrack_limit=100_000),
}


def text_validator(schema: JsonSchema) -> jsonschema_rs.JsonTextValidator:
    return jsonschema_rs.JsonTextValidator(schema, **_OPTIONS)


def value_validator(schema: JsonSchema) -> jsonschema_rs.Validator:
    return jsonschema_rs.Draft202012Validator(schema, **_OPTIONS)


_is_date_time = value_validator({"format": "date-time"}).is_valid


def is_time(value: object) -> bool:
    return isinstance(value, str) and value.isascii() and _is_date_time(str(value))


@lru_cache(maxsize=1024)
def matcher(pattern: str) -> Callable[[str], bool]:
    """Return a test of a text against a pattern. Raises ValueError if the pattern is none."""
    return value_validator({"pattern": pattern}).is_valid


_TOKEN = r"(?s)\\[pPu]\{\w[\w=]*\}|\\.|\{[0-9]+(?:,[0-9]*)?\}|\[(?:\\.|[^\]])*\]|[{}]"
_IN_CLASS = r"(?s)(\\[dDsSwW])-|-(\\[dDsSwW])|\\."


def strict_pattern(pattern: str) -> str:
    r"""Rewrite what JavaScript takes only without its `u` flag, such as `[\w-.]` and `^{a}`."""

    def in_class(match: re.Match[str]) -> str:
        if match[1]:
            return rf"{match[1]}\-"
        return rf"\-{match[2]}" if match[2] else match[0]

    def token(match: re.Match[str]) -> str:
        text = match[0]
        if text in "{}":
            return "\\" + text
        return re.sub(_IN_CLASS, in_class, text) if text.startswith("[") else text

    try:
        matcher(pattern)
    except ValueError:
        pattern = re.sub(_TOKEN, token, pattern)
        matcher(pattern)
    return pattern
