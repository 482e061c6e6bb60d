"""Writes nodes as one self-contained JSON Schema 2020-12."""

import re
from typing import Any

from runwire import pointers
from runwire.documents import drafts, keywords
from runwire.documents.keywords import JsonSchema
from runwire.documents.nodes import SchemaNode
from runwire.documents.origins import Origin

_WRITTEN = keywords.ASSERTING - {"x-extensible-enum", keywords.NO_FRACTION}
_DESCRIBING = frozenset({"title", "description", "default"})


def bundled(node: SchemaNode, *, described: bool = False) -> JsonSchema:
    bundle = Bundle(described=described)
    return bundle.finish(bundle.write(node))


def definition_name(origin: Origin, *, with_file: bool = True) -> str:
    last = pointers.split(origin.pointer)[-1:]
    words = [origin.stem, *last] if with_file or not last else last
    return re.sub(r"[^A-Za-z0-9_.-]", "_", ".".join(words)) or "_"


class UniqueNames:
    """Adds a number to a name that is taken."""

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
        self._names: dict[SchemaNode, str] = {}
        self._pending: list[SchemaNode] = []

    def write(self, node: SchemaNode) -> JsonSchema:
        if node.schema.get("type") == []:
            return {"not": {}}
        schema: JsonSchema = {}
        for keyword, value in node.schema.items():
            if keyword == "$ref":
                schema[keyword] = self._reference(value)
            elif keyword in self._kept:
                schema[keyword] = keywords.map_subschemas(keyword, value, self._subschema)
        if node.schema.get(keywords.NO_FRACTION):
            types = [name for name in keywords.TYPES if name != "number"]
            whole = {"$schema": drafts.DRAFT_4.uri, "type": types}
            schema["allOf"] = [*schema.get("allOf", ()), whole]
        if self._described and "x-extensible-enum" in node.schema:
            # Strict validators refuse `x-` keywords.
            schema["examples"] = node.schema["x-extensible-enum"]
        return schema

    def finish(self, schema: JsonSchema) -> JsonSchema:
        definitions = dict(schema.get("$defs", ()))
        for node in self._pending:
            definitions[self._names[node]] = self.write(node)
        return {**schema, "$defs": definitions} if definitions else schema

    def claim(self, name: str) -> str:
        """Take a name in `$defs` for a schema that is not a node."""
        return self._unique.claim(name)

    def _subschema(self, node: SchemaNode) -> Any:
        # The library is quickest with the booleans.
        return False if node.schema.get("type") == [] else self.write(node) or True

    def _reference(self, node: SchemaNode) -> str:
        if node not in self._names:
            self._names[node] = self.claim(definition_name(node.origin, with_file=False))
            self._pending.append(node)
        return f"#/$defs/{self._names[node]}"
