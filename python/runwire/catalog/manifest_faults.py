"""Words the faults of a manifest, for which the validator's own messages are of little help."""

import json
import re
from typing import Any

from jsonschema_rs import ValidationError

from runwire import pointers
from runwire.text.wording import listed, shorten, suggestion


def cause_of(schema: Any, error: ValidationError) -> str | None:
    """Return better words for an error against the manifest's `schema`, if there are any."""
    keyword, value = error.kind.name, error.instance
    kind: Any = error.kind
    if keyword == "propertyNames":
        return cause_of(schema, kind.error)
    if keyword == "additionalProperties":
        name = kind.unexpected[0]
        members = pointers.lookup(schema, pointers.join([*error.schema_path[:-1], "properties"]))
        return f"there is no member {_shown(name)}{suggestion(name, members or ())}"
    if keyword == "enum":
        names = [option for option in kind.options if isinstance(option, str)]
        hint = suggestion(value, names) if isinstance(value, str) else ""
        return f"{_shown(value)} is not one of {listed(map(_shown, kind.options))}{hint}"
    if keyword == "pattern" and isinstance(value, str) and re.search(kind.pattern, "/a"):
        fits = not re.search(kind.pattern, "a") and re.search(kind.pattern, f"/{value}")
        if fits:
            return f"{_shown(value)} is no JSON pointer; did you mean {_shown(f'/{value}')}?"
    is_bracketed = isinstance(value, list) and len(value) == 1 and isinstance(value[0], str)
    if keyword == "type" and is_bracketed and "sentinel" in error.instance_path:
        assert isinstance(value, list)
        return f"is a list; for the text, put it in quotes: {_shown(f'[{value[0]}]')}"
    return None


def _shown(value: Any) -> str:
    return shorten(json.dumps(value, ensure_ascii=False), 60)
