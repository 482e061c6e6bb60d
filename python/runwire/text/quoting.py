"""What of a stream may appear in a message. Streams hold secrets, and messages reach logs."""

import json
import re
from collections.abc import Iterable

from runwire import pointers
from runwire.text.names import is_field_name, is_name
from runwire.text.wording import shorten

_WITHHELD = "(text withheld)"
_VERSION = re.compile(r"v?[0-9]+(?:[.-][0-9]+){0,2}(?:-[a-z]+)?")


def quote(value: object) -> str:
    """Quote a name or a number, and withhold any other text."""
    if isinstance(value, str):
        return f'"{shorten(value, 48)}"' if not value or is_name(value) else _WITHHELD
    return shorten(json.dumps(value), 24)


def quote_key(key: str) -> str:
    """Quote the key of a member that no schema names, if it looks like a field's name."""
    return quote(key) if not key or is_field_name(key) else _WITHHELD


def quote_version(value: object) -> str:
    """A version can be a date too."""
    is_version = isinstance(value, str) and len(value) <= 15 and _VERSION.fullmatch(value)
    return f'"{value}"' if is_version else quote(value)


def safe_pointer(steps: Iterable[str | int]) -> str:
    """Write a JSON pointer, with `*` for any key that is not a name."""
    return pointers.join(
        s if isinstance(s, int) or not s or is_field_name(s) else "*" for s in steps
    )
