"""JSON pointers (RFC 6901)."""

from collections.abc import Iterable
from typing import Any


def join(tokens: Iterable[str | int]) -> str:
    return "".join("/" + str(token).replace("~", "~0").replace("/", "~1") for token in tokens)


def split(pointer: str) -> list[str]:
    return [token.replace("~1", "/").replace("~0", "~") for token in pointer.split("/")[1:]]


def lookup(document: Any, pointer: str) -> Any:
    """Return the value at `pointer`, or None where there is none."""
    try:
        for token in split(pointer):
            document = document[int(token) if isinstance(document, list) else token]
    except (LookupError, TypeError, ValueError):
        return None
    return document
