"""Tells an id that proves something from one that a gateway may give to everything."""

import re

_LONG_WORD = re.compile("[0-9A-Za-z]{12}")


def looks_random(id: str) -> bool:
    return len(id) >= 20 and _LONG_WORD.search(id) is not None and len(set(id)) >= 10
