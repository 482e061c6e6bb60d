"""Where each schema is written: inside which other, and under what label."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from runwire.bindings.plan import naming
from runwire.documents import keywords
from runwire.documents.nodes import SchemaNode
from runwire.documents.origins import Origin
from runwire.model import members
from runwire.model.structural import type_source

_LONGEST_TITLE = 5
_REFERENCES = ("$ref", keywords.KIND)


class Position(NamedTuple):
    """Where a schema stands in its parent: under which keyword, and by which key."""

    parent: SchemaNode
    keyword: str
    key: str

    @property
    def is_in_place(self) -> bool:
        """Whether the schema describes the same value as its parent."""
        return self.keyword in keywords.IN_PLACE


class Nesting:
    """Knows the parent of each schema, and which definitions refer to which."""

    def __init__(self, roots: Iterable[SchemaNode]) -> None:
        self.positions: dict[Origin, Position] = {}
        """Definitions and files have none."""
        self.nodes: dict[Origin, SchemaNode] = {}
        references = []
        pending = list(roots)
        seen = set(pending)
        for node in pending:
            self.nodes.setdefault(node.origin, node)
            for child, keyword, key in _children(node):
                if keyword == "$ref":
                    references.append((node.origin, child.origin))
                elif child.origin != node.origin:
                    self.positions.setdefault(child.origin, Position(node, keyword, key))
                if child not in seen:
                    seen.add(child)
                    pending.append(child)
        self.definition_of = cache(self._definition_of)
        self._refers_to: dict[Origin, set[Origin]] = defaultdict(set)
        for source, target in references:
            self._refers_to[self.definition_of(source)].add(self.definition_of(target))
        self.builds_on = cache(self._builds_on)
        self._first_of: dict[str, SchemaNode] = {}

    def title(self, node: SchemaNode) -> str | None:
        """Return a title that can name a class: no sentence, and no echo of a field's name."""
        title = node.schema.get("title")
        if not isinstance(title, str) or title.endswith("."):
            return None
        words, position = naming.words(title), self.positions.get(node.origin)
        is_echo = position and "".join(naming.words(position.key)) == "".join(words)
        is_name = 0 < len(words) <= _LONGEST_TITLE and words[0] not in ("the", "a", "an")
        return title if is_name and not is_echo else None

    def original(self, node: SchemaNode) -> SchemaNode:
        """Take copies of a titled object for one type. Zod writes a copy for each use."""
        source = type_source(node)
        if source.fields and source.origin in self.positions and self.title(source):
            first = self._first_of.setdefault(repr(content(source)), source)
            return node if first is source else first
        return node

    def _definition_of(self, origin: Origin) -> Origin:
        while origin in self.positions:
            origin = self.positions[origin].parent.origin
        return origin

    def _builds_on(self, definition: Origin) -> set[Origin]:
        found, pending = {definition}, [definition]
        while pending:
            new = self._refers_to[pending.pop()] - found
            found |= new
            pending += new
        return found


def _children(node: SchemaNode) -> Iterator[tuple[SchemaNode, str, str]]:
    for (keyword, *key), child in keywords.subschemas(node.schema):
        is_of_rest = keyword in members.REST_KEYWORDS and "patternProperties" in node.schema
        if keyword in keywords.APPLYING and not is_of_rest:
            yield child, keyword, str(*key)
    if "patternProperties" in node.schema:
        yield members.patterned_rest(node), "additionalProperties", ""


def content(value: object) -> object:
    """Return what some schemas say, apart from where they stand."""
    if isinstance(value, SchemaNode):
        return {k: v.origin if k in _REFERENCES else content(v) for k, v in value.schema.items()}
    if isinstance(value, dict):
        return {key: content(member) for key, member in value.items()}
    return list(map(content, value)) if isinstance(value, list) else value
