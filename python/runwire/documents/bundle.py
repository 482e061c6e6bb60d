"""Writes parts as one self-contained JSON Schema 2020-12."""

import re
from typing import Any

from runwire import pointers
from runwire.documents import drafts, keywords
from runwire.documents.keywords import Schema
from runwire.documents.origins import Origin
from runwire.documents.parts import Part

_WRITTEN = keywords.ASSERTING - {"x-extensible-enum", keywords.NO_FRACTION}
_DESCRIBING = frozenset({"title", "description", "default"})


def bundled(part: Part, *, described: bool = False) -> Schema:
    bundle = Bundle(described=described)
    return bundle.finish(bundle.write(part))


def definition_name(origin: Origin, *, with_file: bool = True) -> str:
    last = pointers.split(origin.pointer)[-1:]
    words = [origin.stem, *last] if with_file or not last else last
    return re.sub(r"[^A-Za-z0-9_.-]", "_", ".".join(words)) or "_"


class UniqueNames:
    def __init__(self) -> None:
        self._uses: dict[str, int] = {}

    def claim(self, name: str) -> str:
        while name in self._uses:
            self._uses[name] += 1
            name = f"{name}_{self._uses[name]}"
        self._uses[name] = 1
        return name


class Bundle:
    """Writes schemas, and gathers in `$defs` what their references lead to."""

    def __init__(self, *, described: bool = False) -> None:
        self._kept = _WRITTEN | _DESCRIBING if described else _WRITTEN
        self._described = described
        self._unique = UniqueNames()
        self._names: dict[Part, str] = {}
        self._pending: list[Part] = []

    def write(self, part: Part) -> Schema:
        if part.schema.get("type") == []:
            return {"not": {}}
        schema: Schema = {}
        for keyword, value in part.schema.items():
            if keyword == "$ref":
                schema[keyword] = self._reference(value)
            elif keyword in self._kept:
                schema[keyword] = keywords.map_subschemas(keyword, value, self._subschema)
        if part.schema.get(keywords.NO_FRACTION):
            types = [name for name in keywords.TYPES if name != "number"]
            whole = {"$schema": drafts.DRAFT_4.uri, "type": types}
            schema["allOf"] = [*schema.get("allOf", ()), whole]
        if self._described and "x-extensible-enum" in part.schema:
            # Strict validators refuse `x-` keywords.
            schema["examples"] = part.schema["x-extensible-enum"]
        return schema

    def finish(self, schema: Schema) -> Schema:
        definitions = dict(schema.get("$defs", ()))
        for part in self._pending:
            definitions[self._names[part]] = self.write(part)
        return {**schema, "$defs": definitions} if definitions else schema

    def claim(self, name: str) -> str:
        """Take a name in `$defs` for a schema that is not a part."""
        return self._unique.claim(name)

    def _subschema(self, part: Part) -> Any:
        # The library is quickest with the booleans.
        return False if part.schema.get("type") == [] else self.write(part) or True

    def _reference(self, part: Part) -> str:
        if part not in self._names:
            self._names[part] = self.claim(definition_name(part.origin, with_file=False))
            self._pending.append(part)
        return f"#/$defs/{self._names[part]}"
