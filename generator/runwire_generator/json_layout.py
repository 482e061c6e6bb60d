"""Writes JSON as people do: what fits on a line stays on one."""

import json
from typing import Any

from runwire_generator.rendering import wrapped

_WIDTH = 100


def layout(value: Any, indent: int = 0, used: int = 0) -> str:
    line = json.dumps(value, ensure_ascii=False)
    if (
        not isinstance(value, dict | list)
        or not value
        or (indent and indent + used + len(line) < _WIDTH)
    ):
        return line if line.isprintable() else json.dumps(value)
    if isinstance(value, dict):
        keys = {key: layout(key) for key in value}
        rows = [
            f"{text}: {layout(value[key], indent + 2, len(text) + 2)},"
            for key, text in keys.items()
        ]
    elif len(value) > 6 and all(isinstance(item, str) and " " not in item for item in value):
        rows = wrapped(" ".join(f"{layout(item)}," for item in value), _WIDTH - indent - 3)
    else:
        rows = [f"{layout(item, indent + 2)}," for item in value]
    body = "\n".join(" " * (indent + 2) + row for row in rows).removesuffix(",")
    return f"{line[0]}\n{body}\n{' ' * indent}{line[-1]}"
