"""Finds the schema that an edit was made in, and the words for it.

Say that 28 kinds each give `id` a description, and get its type from `Base`. If that type changes,
all 28 pairs of `id` differ. Each blames `Base/properties/id`, so they make one change.
"""

from collections.abc import Collection, Iterable

from runwire import pointers
from runwire.documents import keywords
from runwire.documents.nodes import NOWHERE, SchemaNode, reachable
from runwire.documents.origins import Origin
from runwire_generator.diff.sameness import json_key

THE_EVENT = "the event"
_WORDS = {"items": "an item", "additionalProperties": "a member"}


def subject_of(origin: Origin) -> str:
    """Name a schema by the field or the definition that it is written in."""
    tokens = pointers.split(origin.pointer)

    def outer(depth: int) -> str:
        return subject_of(Origin(origin.file, pointers.join(tokens[:-depth])))

    while tokens:
        last = tokens[-1]
        holder = tokens[-2] if len(tokens) > 1 else None
        if holder == "patternProperties":
            return f'a member of {outer(2)} that matches "{last}"'
        if holder == "properties":
            return f'"{last}"'
        if holder in ("$defs", "definitions", "schemas"):
            return last
        if holder == "prefixItems":
            return f"item {last} of {outer(2)}"
        if last in _WORDS:
            return f"{_WORDS[last]} of {outer(1)}"
        tokens.pop()
    return origin.stem if origin.file.startswith(("types/", "../")) else THE_EVENT


def identity(origin: Origin) -> tuple[str, str]:
    """Two versions of one schema can be files of different names."""
    return ("", origin.pointer) if origin.pointer else (origin.file, "")


def edited_origin(
    old: Iterable[SchemaNode],
    new: Iterable[SchemaNode],
    default: Origin,
    among: Collection[str] = keywords.ASSERTING,
) -> Origin:
    """Return the schema, of those merged for one value, in which some keywords were edited.

    That is the default, unless it is itself as it was and another is not.
    """
    before, after = _stated(old, among), _stated(new, among)
    edited = [
        origin
        for own, other in ((after, before), (before, after))
        for key, origin in own.items()
        if key not in other
    ]
    if not edited or default.pointer in (origin.pointer for origin in edited):
        return default
    return edited[0]


def _stated(nodes: Iterable[SchemaNode], among: Collection[str]) -> dict[object, Origin]:
    """Key each schema by its pointer and by what it says, but for what its subschemas say."""
    found: dict[object, Origin] = {}
    for node in reachable(nodes, keywords.CONJOINING):
        said = frozenset((k, _shallow(k, node)) for k in node.schema if k in among)
        if said and node.origin != NOWHERE:
            found.setdefault((node.origin.pointer, said), node.origin)
    return found


def _shallow(keyword: str, node: SchemaNode) -> object:
    value = node.schema[keyword]
    if keyword == "$ref":
        return identity(value.origin)
    if isinstance(value, SchemaNode):
        return value.types
    return len(value) if keyword in keywords.APPLYING else json_key(value)
