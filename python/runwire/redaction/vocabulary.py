"""Collects the words of a format, which are no secret as its catalog has them."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from runwire import pointers
from runwire.documents import keywords
from runwire.documents.nodes import NOWHERE, SchemaNode, per_node, reachable
from runwire.input.formats import Format
from runwire.redaction import demands
from runwire.redaction.fitting import limits_in
from runwire.redaction.knowledge import Knowledge
from runwire.redaction.producers import knowledge_of


class Vocabulary:
    """All that is known of a format before any stream is read. Without one, that is little."""

    def __init__(self, format: Format | None) -> None:
        self.knowledge = knowledge = knowledge_of(format.catalog) if format else Knowledge()
        self.of_names = demands.of_names(format)
        """The schema for the name of a server-sent event."""
        self.kind = pointers.join(format.envelope.kind) if format and format.envelope.kind else ""
        self.of_events = [format.envelope.schema] if format else []
        """The schemas for a whole event."""
        self.of_events += demands.schemas_of(format, knowledge)
        if self.kind:
            self.of_events.append(demands.at_pointer(self.kind, self.of_names.schema))
        everything = applying([*self.of_events, self.of_names], keywords.APPLYING)
        self.field_names = {name for node in everything for name in _names_in(node)}
        self.field_names |= knowledge.words
        self.words = {text for node in everything for text in listed_in(node)}
        self.words |= {"", *knowledge.words}
        """The values that stay wherever they are no text."""
        self.limits = limits_in(node for node in everything if node.origin is not NOWHERE)


vocabulary_of = lru_cache(maxsize=32)(Vocabulary)


def applying(roots: Iterable[SchemaNode], among: Iterable[str]) -> list[SchemaNode]:
    """Like `reachable`, but also with what schemas imply."""
    found = reachable(roots, among)
    while implied := {each for node in found for each in _implied(node)}.difference(found):
        found = reachable([*found, *implied], among)
    return found


@per_node
def _implied(node: SchemaNode) -> list[SchemaNode]:
    """Return a payload's convention, and schemas for the parts of listed objects and arrays."""
    found = [node.child(keywords.CONVENTION)] if keywords.CONVENTION in node.schema else []
    for value in _constants(node):
        if isinstance(value, list):
            found.append(SchemaNode(NOWHERE, {"items": SchemaNode(NOWHERE, {"enum": value})}))
        elif isinstance(value, dict):
            fields = {key: SchemaNode(NOWHERE, {"const": each}) for key, each in value.items()}
            found.append(SchemaNode(NOWHERE, {"properties": fields}))
    return found


def _names_in(node: SchemaNode) -> Iterator[str]:
    schema = node.schema
    for keyword in ("properties", "required", "dependentSchemas", "dependentRequired"):
        yield from schema.get(keyword, ())
    for names in schema.get("dependentRequired", {}).values():
        yield from names


def listed_in(node: SchemaNode) -> Iterator[str]:
    yield from (value for value in _constants(node) if isinstance(value, str))


def _constants(node: SchemaNode) -> list[Any]:
    schema = node.schema
    mapped = schema[keywords.MAPPED_TAG][1] if keywords.MAPPED_TAG in schema else ()
    return [
        schema.get("const"),
        *schema.get("enum", ()),
        *schema.get("x-extensible-enum", ()),
        *mapped,
    ]
