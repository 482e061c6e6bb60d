"""What an id shows: who gave it, and whether it is one that a gateway may give to everything."""

import re

BEDROCK_REPLY, VERTEX_REPLY = "msg_bdrk_", "msg_vrtx_"
"""How the id of a reply begins there."""
_LONG_WORD = re.compile("[0-9A-Za-z]{12}")


def looks_random(id: str) -> bool:
    return len(id) >= 20 and _LONG_WORD.search(id) is not None and len(set(id)) >= 10
